"""A sample's exposure, as a whole and by segment, period and grade: of its rows with an outcome, if it has any."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from validator.batches.groupings import EVERYONE, GRADE, PERIOD, Grouping, SumsByLevel, groupings, natural_order
from validator.batches.reshape import one_group, population, positions, scored, take, weights_of
from validator.batches.rows import MISSING, Batch, Floats, Labels, Rows
from validator.batches.scale import ScoreScale, score_scale
from validator.engines.passes import Passes, passes_over
from validator.stats.basics import ratio
from validator.stats.sums import Sums
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import CountedCells, GroupSize, Sized, size_groups, summands_of_amounts
from validator.summaries.census import most_rows_of_a_borrower
from validator.summaries.cuts import ScoreCuts, band_floors, score_cuts
from validator.summaries.exposure.largest import balances_of
from validator.summaries.exposure.snapshots import Snapshot, snapshots_of
from validator.summaries.levels import PublishedLevels, levels_in, levels_of_sizes
from validator.summaries.regression import exact_passes
from validator.summaries.totals import most_rows_in_population, sample_totals


@dataclass(frozen=True)
class Amounts(Sums):
    """Counts and amounts of the same rows. A missing or negative exposure is an amount of zero."""

    n: Floats
    events: Floats
    expected: Floats  # NaN where the score predicts no value
    missing: Floats
    negative: Floats
    exposure: Floats
    event_exposure: Floats
    expected_exposure: Floats

    @property
    def rate(self) -> Floats:
        return ratio(self.events, self.n)

    @property
    def mean_probability(self) -> Floats:
        return ratio(self.expected, self.n)

    @property
    def weighted_rate(self) -> Floats:
        return ratio(self.event_exposure, self.exposure)

    @property
    def weighted_probability(self) -> Floats:
        return ratio(self.expected_exposure, self.exposure)


AmountsByLevel = SumsByLevel[str, Amounts]


@dataclass(frozen=True)
class Exposure:
    """An amount that would tell what a few borrowers owe is NaN. Over several snapshots, each is their mean."""

    whole: Amounts
    breakdowns: Mapping[Grouping, AmountsByLevel]
    repeats: bool  # some borrower has several rows
    by_grade: Floats  # in every grade before pooling, for a measure of the whole scale
    counts_by_grade: Floats
    snapshots: set[Snapshot]
    snapshots_by_period: Counter[str]  # under the periods' published names

    @property
    def dates(self) -> int:
        """What the rows' amounts have been divided by."""
        return max(1, len(self.snapshots))


@summary()
def exposure_amounts(gathering: Gathering, sample: str) -> Exposure:
    scale = score_scale(gathering.config)
    unpooled, levels, most_rows = _book(gathering, sample)
    passes = passes_over(unpooled, lambda batch: levels.relabel(batch.rows))
    snapshots = snapshots_of(gathering, unpooled, sample, repeats=most_rows > 1)
    dates = max(1, len(snapshots))

    def task(batch: Batch) -> dict[Grouping, AmountsByLevel]:
        each = _amounts_of_rows(batch.rows, scale, dates)
        return {
            grouping: SumsByLevel(labels.levels, each.regrouped(labels.codes, len(labels.levels)))
            for grouping, labels in _with_everyone(batch.rows).items()
        }

    summed = passes.run(task, sample)

    def debtors_by(amount_of: Callable[[Rows], Floats]) -> dict[Grouping, dict[str, GroupSize]]:
        summands_of = summands_of_amounts(amount_of)
        return size_groups(gathering, passes, sample, _debtors_by_outcome, most_rows, summands_of, lacking=True)

    debtors = debtors_by(balances_of)
    losers = debtors_by(_losses) if gathering.config.model_type.is_continuous else debtors
    breakdowns = {}
    for grouping, amounts in summed.items():
        amounts = amounts.where(amounts.sums.n > 0)
        order = sorted(amounts, key=natural_order)
        if grouping == GRADE:
            order = [grade for grade in [*levels.published_scale(), MISSING] if grade in amounts]
        breakdowns[grouping] = _published(gathering, amounts.renamed(str, order), debtors[grouping], losers[grouping])
    whole = breakdowns.pop(EVERYONE).sums.total()
    by_grade = counts_by_grade = np.empty(0)
    if levels.scale:
        by_grade, counts_by_grade = unpooled.run(partial(_by_grade, levels.scale), sample), levels.grade_counts()
    by_period = Counter(levels.poolings[PERIOD].name(snapshot.period) for snapshot in snapshots)
    return Exposure(whole, breakdowns, most_rows > 1, by_grade, counts_by_grade, snapshots, by_period)


def _book(gathering: Gathering, sample: str) -> tuple[Passes, PublishedLevels, int]:
    """Passes over the rows whose exposure is summed, the names of their levels, and the most rows of one borrower."""
    passes = exact_passes(gathering)
    if gathering.need(sample_totals, sample).has_outcomes:
        if not gathering.config.model_type.has_one_rate:
            passes = passes_over(passes, lambda batch: _as_non_events(batch.rows))
        return passes, levels_in(gathering, sample), most_rows_of_a_borrower(gathering, sample)
    passes = passes_over(passes, lambda batch: _as_non_events(scored(population(batch))))
    most_rows = most_rows_in_population(gathering, sample)
    sizes = size_groups(gathering, passes, sample, groupings, most_rows)
    return passes, levels_of_sizes(gathering, sizes), most_rows


def _as_non_events(rows: Rows) -> Rows:
    """For rows of which no rate is shown."""
    return replace(rows, outcome=np.zeros(len(rows), bool))


def _with_everyone(rows: Rows) -> dict[Grouping, Labels]:
    return {EVERYONE: one_group(rows), **groupings(rows)}


def owed(rows: Rows) -> Floats:
    return balances_of(rows) * weights_of(rows)


def _losses(rows: Rows) -> Floats:
    return balances_of(rows) * np.abs(rows.outcome)


def _amounts_of_rows(rows: Rows, scale: ScoreScale, dates: int) -> Amounts:
    assert rows.exposure is not None and rows.score is not None
    weights = weights_of(rows)
    amounts = owed(rows) / dates
    probability = scale.prediction(rows.score) if scale.has_prediction else np.nan
    return Amounts(
        n=weights,
        events=weights * rows.outcome,
        expected=weights * probability,
        missing=weights * np.isnan(rows.exposure),
        negative=weights * (rows.exposure < 0),
        exposure=amounts,
        event_exposure=amounts * rows.outcome,
        expected_exposure=amounts * probability,
    )


def _cell(level: str, event: bool) -> str:
    return f"{int(event)} {level}"


def _debtors_by_outcome(rows: Rows) -> dict[Grouping, Labels]:
    """Each level's events and non-events. Those who owe nothing hide nobody in a sum, and fall in one more cell."""
    owes = owed(rows) > 0
    is_event = rows.outcome if rows.outcome.dtype == bool else False  # a continuous outcome has one class
    cells = {}
    for grouping, labels in _with_everyone(rows).items():
        names = [_cell(level, event) for level in labels.levels for event in (False, True)]
        codes = np.where(owes, 2 * labels.codes.astype(np.uint32) + is_event, len(names))
        cells[grouping] = Labels(codes, (*names, "nothing owed"))
    return cells


def _published(gathering: Gathering, by_level: AmountsByLevel, debtors: Sized, losers: Sized) -> AmountsByLevel:
    """The same borrowers are weighed twice: by what they owe, and by what they add to the events' amount."""
    amounts = by_level.sums
    names = [_cell(level, event) for level in by_level for event in (False, True)]
    split = np.column_stack([amounts.exposure - amounts.event_exposure, amounts.event_exposure])
    no_total = CountedCells.of(gathering, debtors, names, split).margin(axis=1)[:, None].withheld()
    # A rate and the defaulted amount would give a withheld total back.
    no_split = CountedCells.of(gathering, losers, names, split).withheld(anyway=no_total).any(axis=1)
    shown = replace(
        amounts,
        exposure=np.where(no_total[:, 0], np.nan, amounts.exposure),
        expected_exposure=np.where(no_total[:, 0], np.nan, amounts.expected_exposure),
        event_exposure=np.where(no_split, np.nan, amounts.event_exposure),
    )
    return SumsByLevel(by_level.levels, shown)


def _by_grade(scale: list[str], batch: Batch) -> Floats:
    assert batch.rows.grade is not None
    return np.bincount(positions(batch.rows.grade, scale), owed(batch.rows), len(scale) + 1)[:-1].astype(float)


@dataclass(frozen=True)
class EventValues:
    """The events' exposure in each cell of the grid of cuts."""

    cuts: ScoreCuts
    cells: CountedCells  # with their amounts, and the events that owe anything
    edges: list[int]  # the cuts at which a table by grade, stage or segment already divides these amounts

    def shares_beyond(self, risks: Floats) -> Floats:
        """For cut-offs on the grid. NaN for one that has few events, or one large one, between it and another."""
        places = self.cuts.places(risks).tolist()
        shown = {0, *self.edges, len(self.cells.counts)}
        shares = np.full(len(risks), np.nan)
        for index, place in enumerate(places):
            below = max((other for other in shown if other < place), default=place)
            above = min((other for other in shown if other > place), default=place)
            sides = self.cells[below:place], self.cells[place:above]
            if not (below < place < above and any(side.are_small for side in sides)):
                shown.add(place)
                shares[index] = ratio(self.cells.counts[place:].sum(), self.cells.counts.sum())
        return shares


@summary()
def event_values(gathering: Gathering, sample: str) -> EventValues | None:
    if not gathering.config.exposure:
        return None
    cuts, levels = gathering.need(score_cuts, sample), levels_in(gathering, sample)
    floors = cuts.risks[1:]
    passes = passes_over(gathering.passes, lambda batch: _owing_events(batch.rows))

    def cells_of(rows: Rows) -> dict[str, Labels]:
        assert rows.score is not None
        return {"": Labels.numbered(np.searchsorted(floors, rows.score, side="right"), len(floors) + 1)}

    amounts = passes.run(lambda batch: cells_of(batch.rows)[""].sums(owed(batch.rows)), sample)
    sizes = size_groups(
        gathering, passes, sample, cells_of, summands_of=summands_of_amounts(balances_of), lacking=True
    )[""]
    cells = CountedCells.of(gathering, sizes, map(str, range(len(amounts))), amounts)
    edges = [floor for grouping in levels.sizes for floor in band_floors(levels, grouping, cuts.scores)]
    return EventValues(cuts, cells, cuts.places(np.array(edges)).tolist())


def _owing_events(rows: Rows) -> Rows:
    assert rows.exposure is not None
    return take(rows, rows.outcome & (rows.exposure > 0))
