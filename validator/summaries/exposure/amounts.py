"""A sample's exposure, as a whole and by segment, period and grade: of its rows with an outcome, if it has any."""

from collections import Counter
from collections.abc import Mapping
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
from validator.summaries.cells import CountedCells, size_groups, withheld_across
from validator.summaries.census import most_rows_of_a_borrower
from validator.summaries.cuts import ScoreCuts, band_floors, given_cutoffs, score_cuts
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

    summed = {}
    for grouping, amounts in passes.run(task, sample).items():
        amounts = amounts.where(amounts.sums.n > 0)
        order = sorted(amounts, key=natural_order)
        if grouping == GRADE:
            order = [grade for grade in [*levels.published_scale(), MISSING] if grade in amounts]
        summed[grouping] = amounts.renamed(str, order)
    breakdowns = _published(gathering, passes, sample, summed, most_rows)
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
    return balances_of(rows) * rows.outcome


def _spared(rows: Rows) -> Floats:
    """What the non-events owe, which is the total less the events' amount. A continuous outcome has none."""
    return balances_of(rows) * (~rows.outcome if rows.outcome.dtype == bool else 0)


def expected_losses(scale: ScoreScale, rows: Rows) -> Floats:
    """Before any LGD."""
    assert rows.score is not None
    return balances_of(rows) * (scale.prediction(rows.score) if scale.has_prediction else 0)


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


def _published(
    gathering: Gathering, passes: Passes, sample: str, summed: Mapping[Grouping, AmountsByLevel], most_rows: int
) -> dict[Grouping, AmountsByLevel]:
    """Each amount can be a few borrowers' though the others are not."""
    amounts = balances_of, partial(expected_losses, score_scale(gathering.config)), _losses, _spared
    sizes = size_groups(gathering, passes, sample, _with_everyone, most_rows, amounts=amounts, sketched=True)
    cells = {key: CountedCells.of_amounts(gathering, sizes[key], own, len(amounts)) for key, own in summed.items()}
    no_total = withheld_across({key: own[:, :1] for key, own in cells.items()})
    # Either of these, with its rate by exposure, would give a withheld total back.
    no_expected = withheld_across({key: own[:, 1:2] for key, own in cells.items()}, anyway=no_total)
    no_split = withheld_across({key: own[:, 2:] for key, own in cells.items()}, anyway=no_total)

    def shown(key: Grouping, sums: Amounts) -> Amounts:
        return replace(
            sums,
            exposure=np.where(no_total[key][:, 0], np.nan, sums.exposure),
            expected_exposure=np.where(no_expected[key][:, 0], np.nan, sums.expected_exposure),
            event_exposure=np.where(no_split[key].any(axis=1), np.nan, sums.event_exposure),
        )

    return {key: SumsByLevel(own.levels, shown(key, own.sums)) for key, own in summed.items()}


def _by_grade(scale: list[str], batch: Batch) -> Floats:
    assert batch.rows.grade is not None
    return np.bincount(positions(batch.rows.grade, scale), owed(batch.rows), len(scale) + 1)[:-1].astype(float)


@dataclass(frozen=True)
class EventValues:
    """The events' exposure in each cell of the grid of cuts."""

    cuts: ScoreCuts
    cells: CountedCells  # with their amounts, and the events that owe anything
    edges: list[int]  # the cuts at which a table by grade, stage or segment already divides these amounts
    cutoffs: list[int]  # the config's, which come first in any table, so that no two tables show different ones

    def shares_beyond(self, risks: Floats) -> Floats:
        """For cut-offs on the grid. NaN for one that has few events, or one large one, between it and another."""
        places, amounts = self.cuts.places(risks).tolist(), self.cells.counts
        shown, shares = {0, *self.edges, len(amounts)}, {}
        for place in [*self.cutoffs, *places]:
            below = max((other for other in shown if other < place), default=place)
            above = min((other for other in shown if other > place), default=place)
            sides = self.cells[below:place], self.cells[place:above]
            if not (below < place < above and any(side.are_small for side in sides)):
                shown.add(place)
                shares[place] = ratio(amounts[place:].sum(), amounts.sum())
        return np.array([shares.get(place, np.nan) for place in places])


@summary()
def event_values(gathering: Gathering, sample: str) -> EventValues | None:
    if not gathering.config.exposure:
        return None
    cuts, levels = gathering.need(score_cuts, sample), levels_in(gathering, sample)
    floors = cuts.risks[1:]
    passes = passes_over(gathering.passes, lambda batch: take(batch.rows, batch.rows.outcome))

    def cells_of(rows: Rows) -> dict[str, Labels]:
        assert rows.score is not None
        return {"": Labels.numbered(np.searchsorted(floors, rows.score, side="right"), len(floors) + 1)}

    sized = size_groups(gathering, passes, sample, cells_of, amounts=[balances_of])[""]
    cells = CountedCells.of_amounts(gathering, sized, map(str, range(len(floors) + 1)), 1)
    edges = [floor for grouping in levels.sizes for floor in band_floors(levels, grouping, cuts.scores)]
    cutoffs = list(map(cuts.moved, given_cutoffs(gathering.config, score_scale(gathering.config), cuts.scores)))
    return EventValues(cuts, cells, cuts.places(np.array(edges)).tolist(), cuts.places(np.array(cutoffs)).tolist())
