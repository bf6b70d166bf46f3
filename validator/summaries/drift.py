"""The population, with outcomes or without: how its scores, grades and inputs drift, in all and period by period."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from validator.batches.groupings import SumsByLevel, natural_order, range_label
from validator.batches.reshape import (
    crossed,
    placed,
    population,
    population_only,
    positions,
    scored,
    weights_by_label,
)
from validator.batches.rows import MISSING, OTHER, WHOLE, Batch, Floats, Labels, Rows
from validator.batches.scale import score_scale
from validator.batches.values import NO_VALUES, WeightedValues, sort_together
from validator.engines.passes import ChangedPasses, Passes, merge, passes_over
from validator.errors import Undefined
from validator.models.design import NumericProfile
from validator.stats.basics import places_of, ratio, starts_of_enough
from validator.stats.stability import Divergence, divergence, homogeneity_p
from validator.stats.sums import Weights
from validator.summaries.base import Gathering, summary
from validator.summaries.bins import bin_edges, binned, feature_profile, profile_of
from validator.summaries.cells import CountedCells, cells_in, size_groups
from validator.summaries.cuts import given_cutoffs, score_cuts
from validator.summaries.features import CategoryBins, interval_label, level_order
from validator.summaries.levels import grade_scale
from validator.summaries.regression import exact_passes
from validator.summaries.scores import population_effects, score_tally
from validator.summaries.totals import (
    has_others,
    most_rows_in_population,
    passes_scored_if_possible,
    sample_totals,
)

FEWEST_ROWS = 5  # a period with fewer has no distribution to speak of, and joins a neighbour


@dataclass(frozen=True)
class Timeline:
    """Its entries are the periods, and last the rows that have none."""

    labels: list[str]  # of the periods, in order
    periods: list[str]  # before any were joined
    places: np.ndarray  # the entry of each of those, and last of the undated

    def place(self, rows: Rows) -> Labels:
        """Each row's entry."""
        size = len(self.labels) + 1
        if rows.period is None:
            return Labels.numbered(np.zeros(len(rows), np.uint8), size)
        each_level = Labels(np.arange(len(rows.period.levels), dtype=np.uint32), rows.period.levels)
        entries = self.places[positions(each_level, self.periods)].astype(np.min_scalar_type(size))
        return Labels.numbered(entries.take(rows.period.codes), size)


@summary()
def population_timeline(gathering: Gathering, sample: str) -> Timeline:
    if not gathering.config.date:
        return Timeline([], [], np.zeros(1, np.intp))
    sampling = gathering.sampling

    def task(batch: Batch) -> SumsByLevel[str, Weights]:
        rows = scored(population(batch))
        assert rows.period is not None
        return SumsByLevel(rows.period.levels, weights_by_label(rows, rows.period, sampling))

    sizes = passes_scored_if_possible(gathering).run(task, sample)
    periods = sorted(sizes.where(sizes.sums.n > 0).keys() - {MISSING}, key=natural_order)
    worth = [float(sizes[period].effective_n) for period in periods]
    dated = places_of(starts_of_enough(len(periods), lambda run: sum(worth[run]) >= FEWEST_ROWS), len(periods))
    labels = [range_label(np.array(periods)[dated == place].tolist()) for place in np.unique(dated)]
    return Timeline(labels, periods, np.r_[dated, len(labels)])


@summary()
def repeat_effects(gathering: Gathering, sample: str) -> Floats:
    """The design effect of borrowers who repeat, on each entry of the timeline and then on the whole sample."""
    timeline = gathering.need(population_timeline, sample)
    effects = population_effects(gathering, sample, lambda rows: {"period": timeline.place(rows)})
    by_entry = [effects["period"][str(entry)] for entry in range(len(timeline.labels) + 1)]
    return np.array([*by_entry, effects[WHOLE][WHOLE]])


@dataclass(frozen=True)
class PopulationCounts:
    exact: Weights  # a column for each cell, and a row for each entry of the timeline
    with_outcome: Floats  # the rows of each entry that have one
    effects: Floats  # see `repeat_effects`
    cells: CountedCells  # in all periods together

    def places(self, in_order: bool = True) -> np.ndarray:
        """The bin that each cell is shown in, as a small one's label would tell of its rows. The blanks come last."""
        if in_order:
            return places_of(self.cells.starts(blanks_last=True), len(self.cells.counts))
        places, pooled = np.arange(len(self.cells.counts)), self.cells.pooled()
        places[pooled] = max(pooled, default=0)
        return places

    def shares_by_period(self, places: np.ndarray) -> Floats:
        """Each dated period's share in the bins of `places`."""
        sizes = np.array([np.bincount(places, row) for row in self.exact.n])
        return ratio(sizes, sizes.sum(1, keepdims=True))[:-1]

    def mostly_lack_outcomes(self, periods: slice) -> bool:
        return bool(self.with_outcome[periods].sum() < self.exact.n[periods].sum() / 2)

    def within(self, periods: slice = slice(None)) -> tuple[Floats, float]:
        """The exact counts in these periods together, and the number of independent rows that they are worth."""
        chosen = self.exact[periods]
        effects = self.effects[:-1][periods]
        effect = effects[0] if len(effects) == 1 else min(self.effects[-1], effects.sum())
        return chosen.n.sum(0), float(chosen.total().effective_n) / effect


def count_population(
    gathering: Gathering, passes: Passes, sample: str, cells_of: Callable[[Rows], Mapping[str, Labels]]
) -> dict[str, PopulationCounts]:
    """`cells_of` gives numbered cells for each column."""
    timeline = gathering.need(population_timeline, sample)
    height, sampling = len(timeline.labels) + 1, gathering.sampling

    def cells_by_period(rows: Rows) -> dict[str, Labels]:
        cells = dict(cells_of(rows))
        if height == 1:
            return cells
        period = timeline.place(rows)
        return {name: crossed(period, column) for name, column in cells.items()}

    def sums(rows: Rows) -> dict[str, Weights]:
        by_cell = {name: weights_by_label(rows, cells, sampling) for name, cells in cells_by_period(rows).items()}
        return {name: weights.each(lambda flat: flat.reshape(height, -1)) for name, weights in by_cell.items()}

    def task(batch: Batch) -> dict[str, dict]:
        own = sums(batch.rows)
        others = sums(batch.population_only) if batch.population_only else None
        with_outcome = {name: weights.n.sum(1) for name, weights in own.items()}
        return {"with_outcome": with_outcome, "all": merge(own, others)}

    merged = passes.run(task, sample)
    counts = {name: weights.n.sum(0) for name, weights in merged["all"].items()}
    most_rows, effects = most_rows_in_population(gathering, sample), gathering.need(repeat_effects, sample)
    cells = cells_in(gathering, passes_over(passes, population), sample, cells_of, counts, most_rows, alone=True)
    return {
        name: PopulationCounts(merged["all"][name], merged["with_outcome"][name], effects, cells[name])
        for name in counts
    }


OWN_BASELINE = 0.25  # the share of a sample's periods that the later ones are compared with, where nothing else serves


class DriftBaseline(NamedTuple):
    sample: str
    name: str  # as a sentence says it
    periods: int = 0  # where it is the sample itself: how many of its first periods


@summary()
def drift_baseline(gathering: Gathering, sample: str) -> DriftBaseline | None:
    """Development; for a sample that reads no outcomes, the reference sample; or else its own first periods."""
    gathered = gathering.gathered
    if sample != gathered.reference and (gathered.development or not gathering.config.reads_outcomes(sample)):
        return DriftBaseline(gathered.reference, gathered.reference)
    timeline = gathering.need(population_timeline, sample)
    if len(timeline.labels) < 2:
        return None
    first = max(1, int(OWN_BASELINE * len(timeline.labels)))
    names = [period for period, place in zip(timeline.periods, timeline.places, strict=False) if place < first]
    return DriftBaseline(sample, range_label(names), first)


class PeriodShift(NamedTuple):
    value: float  # of the index
    p_value: float  # the larger of two tests', as either alone can be rash with few rows
    leading_bin: int  # the published one that adds most to the index
    grew: bool  # whether that bin did
    awaits: bool  # whether most of the rows have no outcome
    counts: Floats  # in the published bins


@dataclass(frozen=True)
class Drift:
    baseline: DriftBaseline
    places: np.ndarray  # the published bin of each cell
    before: Floats  # counts in those bins
    now: Floats
    index: Divergence
    awaits: bool  # as in a period
    periods: Sequence[str]
    shifts: Sequence[PeriodShift | None]  # None where no row of the period has the column
    latest_quarter: PeriodShift | None  # the last three months together, where periods are months


def drift_of(
    gathering: Gathering, sample: str, before: PopulationCounts, now: PopulationCounts, in_order: bool = True
) -> Drift:
    baseline = gathering.need(drift_baseline, sample)
    assert baseline is not None
    periods = gathering.need(population_timeline, sample).labels
    places = _common_places(before.places(in_order), now.places(in_order))
    bins = int(places.max()) + 1
    expected, expected_size = before.within(slice(baseline.periods or None))

    def shift_in(span: slice) -> PeriodShift | None:
        counts, size = now.within(span)
        if not size:
            return None
        index = divergence(expected, counts, (expected_size, size)).regrouped(places, bins)
        p_value = np.maximum(index.p_value, homogeneity_p(expected, counts, (expected_size, size)))
        leading = int(index.terms.argmax())
        grew, in_bins = bool(index.log_ratio[leading] > 0), np.bincount(places, counts).astype(float)
        return PeriodShift(index.value, float(p_value), leading, grew, now.mostly_lack_outcomes(span), in_bins)

    counts, size = now.within(slice(baseline.periods, len(periods)) if baseline.periods else slice(None))
    index = divergence(expected, counts, (expected_size, size)).regrouped(places, bins)
    is_monthly = gathering.config.date is not None and gathering.config.date.period == "month"
    has_quarter = is_monthly and len(periods) - baseline.periods > 3
    return Drift(
        baseline=baseline,
        places=places,
        before=np.bincount(places, expected).astype(float),
        now=np.bincount(places, counts).astype(float),
        index=index,
        awaits=now.mostly_lack_outcomes(slice(None)),
        periods=periods,
        shifts=[shift_in(slice(place, place + 1)) for place in range(len(periods))],
        latest_quarter=shift_in(slice(len(periods) - 3, len(periods))) if has_quarter else None,
    )


def _common_places(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of two ways to group the same cells, the finest grouping that splits no group of either."""
    places = first.copy()
    for group in np.unique(second):
        touched = places[second == group]
        places[np.isin(places, touched)] = touched.max()
    return np.unique(places, return_inverse=True)[1]


MOST_CUTOFFS = 4


@dataclass(frozen=True)
class ScoreDrift:
    drift: Drift
    edges: Floats  # the risk at which each published bin ends; infinite for the last


@summary("deciding")
def score_drift(gathering: Gathering, sample: str) -> ScoreDrift | None:
    baseline = gathering.need(drift_baseline, sample)
    if baseline is None:
        return None
    edges = gathering.need(_deciles, baseline.sample)
    before = gathering.need(_own_deciles, baseline.sample)
    now = before if baseline.periods else _count_between(gathering, sample, edges)
    drift = drift_of(gathering, sample, before, now)
    last_cells = np.flatnonzero(np.diff(drift.places, append=-1))
    return ScoreDrift(drift, np.r_[edges, np.inf, np.inf][last_cells])


def _with_scores(gathering: Gathering) -> Passes:
    def without_unscored(batch: Batch, _: str) -> Batch:
        return replace(batch, population_only=batch.population_only and scored(batch.population_only))

    return ChangedPasses(exact_passes(gathering), without_unscored, lambda rows, _: rows)


@summary()
def scores_without_outcome(gathering: Gathering, sample: str) -> WeightedValues:
    if not has_others(gathering, sample):
        return NO_VALUES
    return gathering.sorted_values(passes_over(_with_scores(gathering), population_only), sample)


def _scores_with_outcome(gathering: Gathering, sample: str) -> WeightedValues:
    if gathering.config.horizons:  # a lifetime PD's tally lacks the rows that were censored
        return gathering.sorted_values(exact_passes(gathering), sample)
    return gathering.need(score_tally, sample).pooled


@summary("once")
def reference_scores(gathering: Gathering, reference: str) -> WeightedValues:
    """Those with an outcome, if the reference sample has any."""
    if gathering.need(sample_totals, reference).counts.n:
        return _scores_with_outcome(gathering, reference)
    return gathering.need(scores_without_outcome, reference)


@summary()
def _deciles(gathering: Gathering, sample: str) -> Floats:
    parts: list[WeightedValues] = []
    if gathering.need(sample_totals, sample).counts.n:
        parts.append(_scores_with_outcome(gathering, sample))
    parts += filter(len, [gathering.need(scores_without_outcome, sample)])
    if not parts:
        raise Undefined(f"in {sample}, no row can be scored")
    scores = parts[0] if len(parts) == 1 else sort_together(parts, in_order=True)
    edges = np.unique(scores.quantiles(10)[1:-1])
    # One value holds nine tenths: it gets a bin of its own, so that a move either way shows.
    return np.r_[np.nextafter(edges, -np.inf), edges] if len(edges) == 1 else edges


@summary()
def _own_deciles(gathering: Gathering, sample: str) -> PopulationCounts:
    return _count_between(gathering, sample, gathering.need(_deciles, sample))


def _count_between(gathering: Gathering, sample: str, edges: Floats) -> PopulationCounts:
    def cells_of(rows: Rows) -> dict[str, Labels]:
        assert rows.score is not None
        return {"score": binned(rows.score, edges)}

    return count_population(gathering, _with_scores(gathering), sample, cells_of)["score"]


@dataclass(frozen=True)
class Volumes:
    """For each period. The mean is of the prediction where the score states one, and else of the score."""

    n: Floats
    means: Floats
    mean: float  # of the whole sample


@summary()
def score_volumes(gathering: Gathering, sample: str) -> Volumes | None:
    if not gathering.config.date:
        return None
    timeline = gathering.need(population_timeline, sample)
    scale = score_scale(gathering.config)

    def sums(rows: Rows) -> Floats:
        assert rows.score is not None
        values = scale.probability(rows.score) if scale.has_probability else scale.turn(rows.score)
        place = timeline.place(rows)
        return np.array([place.sums(rows.weight), place.sums(values if rows.weight is None else rows.weight * values)])

    def task(batch: Batch) -> Floats:
        return np.array([sums(batch.rows), sums(population_only(batch))])

    own, others = _with_scores(gathering).run(task, sample)
    n, totals = own + others
    if gathering.config.model_type.score_kind == "amount":
        totals[_tell_of_amounts(gathering, sample, timeline, np.array([own[0], others[0]]))] = np.nan
    return Volumes(n[:-1], ratio(totals, n)[:-1], float(ratio(totals.sum(), n.sum())))


def _tell_of_amounts(gathering: Gathering, sample: str, timeline: Timeline, counts: Floats) -> np.ndarray:
    """The periods whose mean estimate would give a few borrowers', alone or less that of the rows with an outcome."""

    def cells_of(rows: Rows) -> dict[str, Labels]:
        return {"": timeline.place(rows)}

    passes, most_rows = _with_scores(gathering), most_rows_in_population(gathering, sample)
    parts = passes, passes_over(passes, population_only)
    cells = [
        cells_in(gathering, part, sample, cells_of, {"": own[:, None]}, most_rows, of_means=True)[""]
        for part, own in zip(parts, counts, strict=True)
    ]
    return np.any([own.withheld()[:, 0] for own in cells], axis=0)


@dataclass(frozen=True)
class Approvals:
    """The share of scored rows that each cut-off leaves unflagged."""

    risks: Floats
    shares: Floats
    by_period: Floats  # a row for each period


@summary("deciding")
def approval_rates(gathering: Gathering, sample: str) -> Approvals | None:
    config = gathering.config
    if not config.cutoffs:
        return None
    cuts = gathering.need(score_cuts, sample) if gathering.need(sample_totals, sample).counts.n else None
    given = given_cutoffs(config, score_scale(config), cuts.scores if cuts else None)[:MOST_CUTOFFS]
    if not given:
        return None
    risks = np.unique([cuts.moved(risk) for risk in given] if cuts else given)  # where the other tables cut the rows
    counts = _count_between(gathering, sample, np.nextafter(risks, -np.inf))
    whole = counts.exact.n.sum(0)
    by_period = counts.shares_by_period(np.arange(len(whole)))
    return Approvals(risks, (whole.cumsum() / whole.sum())[: len(risks)], by_period.cumsum(1)[:, : len(risks)])


MOST_BANDS = 6  # of neighbouring grades, in the mix by period


@dataclass(frozen=True)
class GradeMix:
    drift: Drift
    labels: list[str]  # of its bins, safest first
    bands: list[str]
    shares: Floats  # a row for each period and a column for each band


@summary("deciding")
def grade_mix(gathering: Gathering, sample: str) -> GradeMix | None:
    baseline = gathering.need(drift_baseline, sample)
    if baseline is None:
        return None
    now = gathering.need(_grade_counts, sample)
    drift = drift_of(gathering, sample, gathering.need(_grade_counts, baseline.sample), now)
    names = np.array([*gathering.need(_grade_names, sample).values(), MISSING])

    def label(cells: np.ndarray) -> str:
        named = [name for name in names[cells].tolist() if name]
        if not named:
            return OTHER
        return range_label(named) + (" and others" if len(named) < cells.sum() else "")

    occupied = np.flatnonzero(drift.before + drift.now)
    bands = np.array_split(occupied, min(MOST_BANDS, len(occupied)))
    band_of_cell = np.searchsorted([band[-1] for band in bands[:-1]], drift.places)
    in_use = np.isin(drift.places, occupied)
    return GradeMix(
        drift=drift,
        labels=[label(drift.places == place) for place in range(len(drift.now))],
        bands=[label((band_of_cell == band) & in_use) for band in range(len(bands))],
        shares=now.shares_by_period(band_of_cell),
    )


@summary("once")
def _grade_names(gathering: Gathering, _: str) -> dict[str, str]:
    """Every grade, safest first, with its name. Off a declared scale, one that is small in every sample has none."""
    config = gathering.config
    assert config.grade is not None
    if config.grade.order:
        return {grade: grade for grade in config.grade.order}
    passes = passes_over(passes_scored_if_possible(gathering), lambda batch: scored(population(batch)))
    sizes = [
        size_groups(gathering, passes, sample, _grade, most_rows_in_population(gathering, sample), alone=True)["grade"]
        for sample in config.samples
    ]
    large = {grade for sized in sizes for grade, size in sized.items() if size.may_be_named}
    return {grade: grade if grade in large else "" for grade in grade_scale(config, sizes)}


def _grade(rows: Rows) -> dict[str, Labels]:
    assert rows.grade is not None
    return {"grade": rows.grade}


@summary()
def _grade_counts(gathering: Gathering, sample: str) -> PopulationCounts:
    scale = list(gathering.need(_grade_names, sample))

    def cells_of(rows: Rows) -> dict[str, Labels]:
        return {"grade": placed(_grade(rows)["grade"], scale)}

    return count_population(gathering, passes_scored_if_possible(gathering), sample, cells_of)["grade"]


Bins = Floats | CategoryBins  # a number's are known by their edges


@dataclass(frozen=True)
class InputDrift:
    drift: Drift
    labels: list[str]  # of its bins


@summary("deciding")
def input_drifts(gathering: Gathering, sample: str) -> dict[str, InputDrift] | None:
    baseline = gathering.need(drift_baseline, sample)
    if baseline is None:
        return None
    before, now = (gathering.need(_input_counts, name) for name in (baseline.sample, sample))
    drifts = {}
    for name, bins in gathering.need(_input_bins, sample).items():
        drift = drift_of(gathering, sample, before[name], now[name], in_order=not isinstance(bins, CategoryBins))
        cells = [np.flatnonzero(drift.places == place) for place in range(len(drift.now))]
        drifts[name] = InputDrift(drift, [_label(bins, group) for group in cells])
    return drifts


@summary()
def missing_shares(gathering: Gathering, sample: str) -> dict[str, float]:
    """By feature. Its last cell holds its blanks."""
    counts = {name: counted.exact.n for name, counted in gathering.need(_input_counts, sample).items()}
    return {name: float(cells[:, -1].sum() / cells.sum()) for name, cells in counts.items()}


def _label(bins: Bins, cells: np.ndarray) -> str:
    if isinstance(bins, CategoryBins):
        return bins.labels[cells[0]] if len(cells) == 1 else OTHER
    return interval_label(bins, cells[0], cells[-1] + 1)


@summary("once")
def _input_bins(gathering: Gathering, reference: str) -> dict[str, Bins]:
    """A number has the edges of its table of outcomes, as two tables cut slightly apart would show the rows between."""
    with_outcomes = gathering.need(sample_totals, reference).has_outcomes
    profile = dict(gathering.need(feature_profile, reference)) if with_outcomes else {}
    if has_others(gathering, reference):
        everyone = profile_of(gathering, passes_over(gathering.unscored, population), reference)
        profile = {**everyone, **{name: seen for name, seen in profile.items() if isinstance(seen, NumericProfile)}}
    return {
        name: bin_edges(seen)
        if isinstance(seen, NumericProfile)
        else CategoryBins.of(seen, level_order(gathering.config, name))
        for name, seen in profile.items()
    }


@summary()
def _input_counts(gathering: Gathering, sample: str) -> dict[str, PopulationCounts]:
    all_bins = gathering.need(_input_bins, sample)

    def cells_of(rows: Rows) -> dict[str, Labels]:
        return {name: _cells(rows.features[name], bins) for name, bins in all_bins.items()}

    return count_population(gathering, gathering.unscored, sample, cells_of)


def _cells(column: Floats | Labels, bins: Bins) -> Labels:
    if isinstance(column, Labels) and isinstance(bins, CategoryBins):
        cells = np.array([bins.labels.index(bins.bin_of(level)) for level in column.levels], np.uint8)
        return Labels.numbered(cells.take(column.codes), len(bins.labels))
    return binned(column, bins)  # type: ignore[arg-type]
