"""The gathered summaries as a check reads them. This is all that a check can see."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Literal, TypeVar, cast

import numpy as np

from validator.config.model import Config
from validator.engines.passes import Engine
from validator.errors import Undefined
from validator.outcomes.decoding import AWAITED
from validator.stats import discrimination
from validator.stats.bands import Bands
from validator.stats.basics import Floats
from validator.stats.sums import ClassCounts
from validator.summaries.base import Gathered, Gathering, Summary
from validator.summaries.breakdowns import Grid, grade_groups, period_groups, segment_groups, segment_period_grid
from validator.summaries.census import Census, census_by_sample
from validator.summaries.continuous import has_telling_amounts, within_bounds
from validator.summaries.cuts import score_cuts
from validator.summaries.disclosure.partitions import Pooling, category_partitions
from validator.summaries.disclosure.real_groups import RealGroups, real_groups
from validator.summaries.disclosure.sketches import gives_way_to
from validator.summaries.exposure.largest import with_largest_loans
from validator.summaries.features import feature_bins
from validator.summaries.grades import grade_moves
from validator.summaries.levels import PublishedLevels, published_levels, published_passes
from validator.summaries.maturity import (
    open_periods,
    with_mature_outcomes,
    workout_cohorts,
)
from validator.summaries.regression import fitted_regression
from validator.summaries.scores import design_effects, score_tally
from validator.summaries.totals import Excluded, sample_totals

T = TypeVar("T")

# Every review has the first. A check that names no summaries is given them all.
ALWAYS: list[Summary] = [sample_totals, open_periods, design_effects, gives_way_to, has_telling_amounts]
USUAL: list[Summary] = [
    score_tally,
    score_cuts,
    segment_groups,
    period_groups,
    grade_groups,
    segment_period_grid,
    grade_moves,
    feature_bins,
    census_by_sample,
    fitted_regression,
]


def _reads(summary: Summary[T]) -> T:
    """A property, under the type of its value."""
    return cast(T, property(lambda sample: sample[summary]))


class SampleSummaries:
    """One sample's summaries: `sample[summary]` reads any, and the usual ones have names of their own."""

    totals = _reads(sample_totals)
    workouts = _reads(workout_cohorts)
    effects = _reads(design_effects)
    tally = _reads(score_tally)
    cuts = _reads(score_cuts)
    segments = _reads(segment_groups)
    periods = _reads(period_groups)
    grades = _reads(grade_groups)
    migration = _reads(grade_moves)
    features = _reads(feature_bins)

    def __init__(self, name: str, gathered: Gathered) -> None:
        self.name = name
        self.development = name == gathered.development  # the model was built on these rows
        self.decides = gathered.decides(name)
        self._gathered = gathered

    def __getitem__(self, summary: Summary[T]) -> T:
        """Raises Undefined, with the reason, where the summary does not exist for this data."""
        return self._gathered.read(summary, self.name)

    @property
    def has_outcomes(self) -> bool:
        return self.totals.has_outcomes

    @property
    def open_since(self) -> str:
        """With no window declared: the first of the latest periods, if blank outcomes are confined to those."""
        periods = self[open_periods].get(self.name)
        return periods.blank[0] if periods else ""

    @property
    def is_immature(self) -> bool:
        """Whether its outcomes are those of closed workouts alone, in periods where many are still open."""
        return self.workouts is not None and not self.workouts.is_mature.any()

    @property
    def awaited(self) -> Excluded:
        """The rows that are left out only until their outcomes are complete."""
        waiting = [excluded for reason, excluded in self.excluded.items() if reason in AWAITED]
        return Excluded(sum(one.rows for one in waiting), sum(one.weight for one in waiting))

    @property
    def published_levels(self) -> PublishedLevels:
        """It is gathered with any summary by segment, period or grade."""
        return self[published_levels][self.name]

    @cached_property
    def pooled_names(self) -> set[str]:
        """Those under which its small segments, periods, grades and categories are published."""
        poolings: list[Pooling] = []
        with suppress(LookupError, Undefined):  # no check has divided its rows so
            poolings += self.published_levels.poolings.values()
        with suppress(LookupError, Undefined):
            poolings += [one.pooling for one in self[category_partitions][self.name]]
        return {name for pooling in poolings for name in pooling.names.values()}

    @property
    def withholds_amounts(self) -> bool:
        """Its own would tell of a few borrowers, or those of the reference sample would, which it is compared with."""
        return self[has_telling_amounts] or self._gathered.read(has_telling_amounts, self._gathered.reference)

    @property
    def gives_way_to(self) -> list[frozenset[str]]:
        """The samples, alone or together, whose tables could be subtracted from its own."""
        return self[gives_way_to][self.name]

    @property
    def grid(self) -> Grid | None:
        return self[segment_period_grid] if self.decides else None

    @property
    def census(self) -> Census | None:
        return self[census_by_sample].get(self.name)

    @property
    def rows_read(self) -> int:
        return self.totals.rows_read

    @property
    def excluded(self) -> Mapping[str, Excluded]:
        return self.totals.excluded

    @property
    def rows_used(self) -> int:
        return self.rows_read - sum(excluded.rows for excluded in self.excluded.values())

    @property
    def n(self) -> float:
        return float(self.totals.counts.n)

    @property
    def effective_n(self) -> float:
        return float(self.totals.counts.effective_n) / self.effects.size

    @property
    def has_events(self) -> bool:
        """Whether outcomes are of a kind that counts events. Only then have the next three a meaning."""
        return isinstance(self.totals.counts, ClassCounts)

    @property
    def events(self) -> float:
        return float(self.totals.counts.events)

    @property
    def non_events(self) -> float:
        return float(self.totals.counts.others)

    @property
    def effective_classes(self) -> tuple[float, float]:
        """How many independent events and non-events the sample is worth."""
        counts = self.totals.counts
        events = discrimination.effective_size(self.events, float(counts.events_sq))
        others = discrimination.effective_size(self.non_events, float(counts.others_sq))
        return events / self.effects.level, others / self.effects.level

    def need_mature(self) -> None:
        if self.is_immature:
            raise Undefined("too many workouts are still open")

    def need_both_classes(self) -> None:
        discrimination.need_both_classes(self.events, self.non_events)

    @cached_property
    def auc(self) -> discrimination.Auc:
        return self.tally.ranking().inflated(self.effects.auc)

    @cached_property
    def ks(self) -> discrimination.Ks:
        return discrimination.ks(self.tally.runs, self.effects.auc)

    @cached_property
    def published_runs(self) -> discrimination.Runs:
        """The cells between the cuts, from which a best cut-off or a fitted curve may be shown."""
        cells = self.tally.bands(self.cuts.risks[1:], closed="left", expected=False)
        return discrimination.Runs.of(cells, self.cuts.risks)

    @cached_property
    def published_peak(self) -> discrimination.Ks:
        """The cut with the widest KS gap. The exact peak lies at one event's own score."""
        return discrimination.ks(self.published_runs, self.effects.auc)

    @cached_property
    def whole(self) -> Bands:
        """The sample as one band."""
        return self.tally.bands().with_design_effect(self.effects.level)

    def bands(self, edges: Floats, closed: Literal["left", "right"] = "right", expected: bool = True) -> Bands:
        """The occupied bands between these scores, safest first."""
        bands = self.tally.bands(edges, closed, expected).with_design_effect(self.effects.level)
        return bands[np.flatnonzero(bands.n > 0)]


class Evidence:
    """Every sample's summaries."""

    def __init__(self, gathered: Gathered, real_groups: RealGroups) -> None:
        self.real_groups = real_groups  # for the gate alone
        by_name = {name: SampleSummaries(name, gathered) for name in gathered.samples}
        self.samples = list(by_name.values())
        self.reference = by_name[gathered.reference]  # development, or else the first
        self.development = self.reference if self.reference.development else None


def gather_evidence(
    config: Config, engine: Engine, summaries: Sequence[Summary], of_population: Sequence[Summary] = ()
) -> Evidence:
    """Runs the passes that these summaries need, and no others. Only those `of_population` need no outcomes."""
    gathering = Gathering(config, engine, published_passes)
    gathering.as_read = with_mature_outcomes(gathering)
    gathering.unscored = within_bounds(gathering.as_read, config.target)
    gathering.unscored = with_largest_loans(gathering)
    if gathering.kind.settle:
        scores = gathering.sorted_values(gathering.unscored, gathering.gathered.reference)
        gathering.kind = gathering.kind.settle(scores)
    for number, name in enumerate(config.samples, 1):
        engine.progress(f"Summarising {name}, sample {number} of {len(config.samples)}")
        has_outcomes = gathering.need(sample_totals, name).has_outcomes
        gathering.gather([*ALWAYS, *(summaries if has_outcomes else ()), *of_population], name)
    for name in config.samples:
        if not gathering.need(sample_totals, name).has_outcomes:
            gathering.gathered.rule_out(summaries, name, "there are no outcomes")
    return Evidence(gathering.gathered, real_groups(gathering))
