"""How much borrowers who repeat inflate each variance.

A design effect is the variance with rows summed by borrower, over that with rows taken singly, and is never under
one. A frequency weight stands for so many independent borrowers, so rows are summed by the root of their weight.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from validator.batches.groupings import EVERYONE, USUAL_ROLES, Grouping, SumsByLevel, groupings
from validator.batches.reshape import by_borrower_and_level, one_group, variance_weights_of
from validator.batches.rows import WHOLE, Floats, Labels, Rows
from validator.errors import Undefined
from validator.outcomes.kind import ErrorShares, Groups
from validator.stats.sums import Sums
from validator.summaries.base import Gathering, summary
from validator.summaries.census import has_repeats
from validator.summaries.follow_up import measured_passes
from validator.summaries.scores import score_tally


@dataclass(frozen=True)
class SquaredErrors(Sums):
    by_borrower: Floats
    by_row: Floats

    @property
    def design_effect(self) -> float:
        return max(1.0, float(self.by_borrower / self.by_row)) if self.by_row > 0 else 1.0


Errors = dict[Grouping, dict[str, SumsByLevel[str, SquaredErrors]]]  # by grouping, then statistic, then level


@dataclass(frozen=True)
class DesignEffects:
    """The whole sample's, for its size and for each statistic of `ErrorShares`."""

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
    errors = gathering.need(_errors_by_sample, sample).get(sample)
    return DesignEffects() if errors is None else DesignEffects.of(errors)


@summary("once", by=USUAL_ROLES)
def _errors_by_sample(gathering: Gathering, _: str) -> dict[str, Errors]:
    """One pass serves every sample in which borrowers repeat."""
    shares_by_sample: dict[str, Callable[[Rows], ErrorShares]] = {}
    for sample in gathering.gathered.samples:
        if has_repeats(gathering, sample):
            with suppress(Undefined):  # a sample with no scores has no errors
                shares_by_sample[sample] = gathering.kind.error_shares(gathering.need(score_tally, sample))
    if not shares_by_sample:
        return {}
    sampling = gathering.sampling

    def task(samples: dict[str, Rows]) -> dict[str, Errors]:
        return {
            name: errors_of(samples[name], shares_of(samples[name]), sampling)
            for name, shares_of in shares_by_sample.items()
            if len(samples[name])
        }

    return measured_passes(gathering).run_by_borrower(task)


def errors_of(rows: Rows, shares: ErrorShares, sampling: bool) -> Errors:
    root_weights = np.sqrt(variance_weights_of(rows, sampling))
    of_whole = {"size": root_weights} | {name: root_weights * share for name, share in shares._asdict().items()}
    of_groups = {name: of_whole[name] for name in ("auc", "level")}
    errors = {EVERYONE: errors_by_level(rows, one_group(rows), of_whole)}
    for grouping, labels in groupings(rows).items():
        errors[grouping] = errors_by_level(rows, labels, of_groups)
    return errors


def errors_by_level(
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
