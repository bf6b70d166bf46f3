"""The population's scores: their drift on the baseline's deciles, their mean by period, and cut-offs' approvals."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from validator.batches.collector import ValueCollector
from validator.batches.reshape import population_only, weighted
from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.batches.values import NO_VALUES, WeightedValues, sort_together
from validator.engines.passes import ChangedPasses, Passes
from validator.errors import Undefined
from validator.stats.basics import ratio
from validator.summaries.base import Gathering, summary
from validator.summaries.bins import binned
from validator.summaries.cells import cells_in
from validator.summaries.cuts import given_cutoffs, score_cuts
from validator.summaries.population.counts import PopulationCounts, count_population
from validator.summaries.population.drift import Drift, drift_baseline, drift_of
from validator.summaries.population.people import has_others, most_rows_in_population, passes_over, scored
from validator.summaries.population.timeline import Timeline, population_timeline
from validator.summaries.regression import exact_passes, score_scale
from validator.summaries.scores import score_tally
from validator.summaries.totals import sample_totals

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
    return _sorted_scores(gathering, sample, population_only)


def _scores_with_outcome(gathering: Gathering, sample: str) -> WeightedValues:
    if gathering.config.horizons:  # a lifetime PD's tally lacks the rows that were censored
        return _sorted_scores(gathering, sample, lambda batch: batch.rows)
    return gathering.need(score_tally, sample).pooled


def _sorted_scores(gathering: Gathering, sample: str, rows_of: Callable[[Batch], Rows]) -> WeightedValues:
    sampling = gathering.sampling

    def task(batch: Batch) -> ValueCollector:
        rows = rows_of(batch)
        assert rows.score is not None
        return ValueCollector.of_scores(weighted(rows.score, rows, sampling))

    return _with_scores(gathering).run(task, sample).sorted_whole()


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
