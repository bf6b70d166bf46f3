"""A whole sample's scores against its outcomes: the tally, its design effects, and its fit at each horizon."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from validator.batches.groupings import EVERYONE, USUAL_ROLES, Grouping, SumsByLevel, with_everyone
from validator.batches.reshape import by_borrower_and_level, one_group, variance_weights_of
from validator.batches.rows import WHOLE, Floats, Labels, Rows
from validator.batches.scale import score_scale
from validator.errors import Undefined
from validator.outcomes.kind import ErrorShares, Groups
from validator.outcomes.lifetime import HorizonView
from validator.outcomes.tally import Tally, TallyCollector, error_shares
from validator.stats.calibration import Brier, brier
from validator.stats.discrimination import Auc
from validator.stats.lifetime import censored_auc
from validator.stats.sums import Sums
from validator.summaries.base import Gathering, summary
from validator.summaries.census import has_repeats
from validator.summaries.follow_up import as_measured, follow_up, measured_passes, need_horizon, view_at
from validator.summaries.totals import any_has_others, most_rows_in_population, sample_totals


@summary()
def score_tally(gathering: Gathering, sample: str) -> Tally:
    passes = measured_passes(gathering)
    if not gathering.need(sample_totals, sample).counts.n:
        raise Undefined("no row can be scored")
    need_horizon(gathering, sample)
    collect, sampling = gathering.kind.collect, gathering.sampling
    collector = passes.run(lambda batch: collect(batch.rows, None, sampling), sample)
    return gathering.kind.tally(collector, score_scale(gathering.config))


@dataclass(frozen=True)
class SquaredErrors(Sums):
    by_borrower: Floats
    by_row: Floats

    @property
    def design_effect(self) -> float:
        return max(1.0, float(self.by_borrower / self.by_row)) if self.by_row > 0 else 1.0


Key = TypeVar("Key")
SharesOf = Callable[[Rows], ErrorShares]
Errors = dict[Grouping, dict[str, SumsByLevel[str, SquaredErrors]]]  # by grouping, then statistic, then level


@dataclass(frozen=True)
class DesignEffects:
    """How much borrowers who repeat inflate the variance of the sample's size and of each of `ErrorShares`.

    A design effect is the variance with rows summed by borrower, over that with rows taken singly, and is never under
    one. A frequency weight stands for so many independent borrowers, so rows are summed by the root of their weight.
    """

    size: float = 1.0
    auc: float = 1.0
    level: float = 1.0
    slope: float = 1.0
    errors: Errors = field(default_factory=dict)

    @classmethod
    def of(cls, errors: Errors) -> "DesignEffects":
        whole = {statistic: by_level[WHOLE].design_effect for statistic, by_level in errors[EVERYONE].items()}
        return cls(**whole, errors=errors)

    def of_level(self, grouping: Grouping, level: str, statistic: str = "level") -> float:
        errors = self.errors[grouping][statistic] if grouping in self.errors else None
        return errors[level].design_effect if errors and level in errors else 1.0

    def applied(self, groups: Groups, grouping: Grouping, levels: list[str] | None = None) -> Groups:
        """The groups with the effects of their own levels, or else of the given ones."""
        if grouping not in self.errors:
            return groups

        def effects(statistic: str) -> list[float]:
            return [self.of_level(grouping, level, statistic) for level in levels or groups.levels]

        return groups.clustered(effects("level"), effects("auc"))


@summary()
def design_effects(gathering: Gathering, sample: str) -> DesignEffects:
    return gathering.need(_effects_by_sample, sample).get(sample, DesignEffects())


@summary("once", by=USUAL_ROLES)
def _effects_by_sample(gathering: Gathering, _: str) -> dict[str, DesignEffects]:
    """Of those in which borrowers repeat."""
    shares = {}
    for sample in gathering.gathered.samples:
        if has_repeats(gathering, sample):
            with suppress(Undefined):  # a sample with no scores has no errors
                shares_of = gathering.kind.error_shares(gathering.need(score_tally, sample))
                shares[sample] = sample, as_measured(gathering, sample), shares_of
    return clustered_effects(gathering, shares)


def clustered_effects(
    gathering: Gathering, shares: Mapping[Key, tuple[str, Callable[[Rows], Rows], SharesOf]]
) -> dict[Key, DesignEffects]:
    """In one pass. Each of the `shares` has a sample's name, a view of its rows, and their shares in the errors."""
    sampling = gathering.sampling

    def errors_of(rows: Rows, shares_of: SharesOf) -> Errors:
        roots = np.sqrt(variance_weights_of(rows, sampling))
        of_whole = {"size": roots} | {name: roots * share for name, share in shares_of(rows)._asdict().items()}
        of_groups = {name: of_whole[name] for name in ("auc", "level")}
        columns = with_everyone(rows).items()
        return {by: _errors_by_level(rows, labels, of_whole if by == EVERYONE else of_groups) for by, labels in columns}

    def task(samples: dict[str, Rows]) -> dict[Key, Errors]:
        viewed = ((key, view(samples[name]), shares_of) for key, (name, view, shares_of) in shares.items())
        return {key: errors_of(rows, shares_of) for key, rows, shares_of in viewed if len(rows)}

    merged = gathering.passes.run_by_borrower(task) if shares else {}
    return {key: DesignEffects.of(errors) for key, errors in merged.items()}


def population_effects(
    gathering: Gathering,
    sample: str,
    labels_of: Callable[[Rows], Mapping[str, Labels]],
    share_of: Callable[[Rows], Floats | float] = lambda rows: 1,
) -> dict[str, dict[str, float]]:
    """Of all rows, with an outcome or without: by column and level, and under WHOLE for everyone. The default is 1.

    Without `share_of` it is the effect on a group's size, Σk² ÷ Σk for borrowers of k rows.
    """
    sampling = gathering.sampling

    def task(samples: dict[str, Rows]) -> dict[str, SumsByLevel[str, SquaredErrors]]:
        rows = samples[sample]
        if not len(rows):
            return {}
        shares = {"": np.sqrt(variance_weights_of(rows, sampling)) * share_of(rows)}
        columns = {WHOLE: one_group(rows), **labels_of(rows)}
        return {name: _errors_by_level(rows, labels, shares)[""] for name, labels in columns.items()}

    effects: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(lambda: 1.0))
    if most_rows_in_population(gathering, sample) > 1:
        for name, errors in gathering.engine.run_by_borrower(task, everyone=any_has_others(gathering)).items():
            effects[name].update((level, own.design_effect) for level, own in errors.items())
    return effects


def _errors_by_level(
    rows: Rows, labels: Labels, shares: dict[str, Floats]
) -> dict[str, SumsByLevel[str, SquaredErrors]]:
    order, starts = by_borrower_and_level(rows, labels)
    level_of_borrower = labels.codes[order[starts]]
    size = len(labels.levels)
    errors = {}
    for statistic, share in shares.items():
        share_of_borrower = np.add.reduceat(share[order], starts)
        by_borrower = np.bincount(level_of_borrower, share_of_borrower**2, size).astype(float)
        by_row = labels.sums(share**2)
        errors[statistic] = SumsByLevel(labels.levels, SquaredErrors(by_borrower, by_row))
    return errors


@dataclass(frozen=True)
class HorizonFit:
    auc: Auc | None  # None where a class is absent
    brier: Brier
    bits: int  # the scores' precision
    effects: DesignEffects


@summary()
def horizon_fits(gathering: Gathering, sample: str) -> dict[int, HorizonFit]:
    """For each horizon that the sample reaches. It holds one horizon's tally at a time."""
    shortest = gathering.need(score_tally, sample)
    whole = gathering.need(follow_up, sample)[EVERYONE][WHOLE]
    effective_n = float(gathering.need(sample_totals, sample).counts.effective_n)
    repeats = has_repeats(gathering, sample)
    fits, shares = {}, {}
    for column, horizon in enumerate(gathering.config.horizons[: len(whole.predicted)]):
        view = view_at(gathering, sample, column)
        tally = _tally(gathering, sample, view) if column else shortest
        area = censored_auc(tally.runs, effective_n) if len(tally.events) and len(tally.others) else None
        scored = brier(tally.forecasts, whole.table.n, tally.events.total / whole.table.n)
        fits[horizon] = HorizonFit(area, scored, tally.bits, DesignEffects())
        if repeats:
            shares[horizon] = sample, view, error_shares(tally)
        del tally
    for horizon, effects in clustered_effects(gathering, shares).items():
        area = fits[horizon].auc
        fits[horizon] = replace(fits[horizon], auc=area and area.inflated(effects.auc), effects=effects)
    return fits


def _tally(gathering: Gathering, sample: str, view: HorizonView) -> Tally:
    sampling = gathering.sampling
    collector = gathering.passes.run(lambda batch: TallyCollector.of(view(batch.rows), None, sampling), sample)
    return collector.whole(score_scale(gathering.config))
