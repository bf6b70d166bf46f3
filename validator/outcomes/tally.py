"""The tally: each score with its events and non-events, in a whole sample and in each of its groups.

Ties, weights and row order are settled here.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import pairwise
from operator import add
from statistics import NormalDist
from typing import Literal, NamedTuple, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from validator.batches.groupings import natural_order
from validator.batches.reshape import crossed, variance_weights_of, weights_of
from validator.batches.rows import WHOLE, Labels, Rows
from validator.batches.scale import ScoreScale
from validator.batches.values import (
    EXACT,
    NO_VALUES,
    ValueCollector,
    WeightedValues,
    chain,
    sort_together,
    truncate,
    weighted,
)
from validator.outcomes.kind import ErrorShares, GroupPass, Groups
from validator.stats.bands import Bands
from validator.stats.basics import CLIP, Floats, blocks, expit, logit
from validator.stats.calibration import Classes, Forecasts, Recalibration, brier_score, recalibration
from validator.stats.discrimination import Auc, Runs, auc, aucs, bessel
from validator.stats.logistic import Derivatives, Fit, derivatives, fit_one
from validator.stats.sums import ClassCounts, Spans
from validator.threads import is_large, threaded


@dataclass(frozen=True)
class StackedScores:
    scores: WeightedValues  # they ascend within each group
    groups: Spans

    @classmethod
    def of(cls, by_group: Sequence[WeightedValues]) -> Self:
        return cls(chain(by_group), Spans(np.cumsum([0, *map(len, by_group)])))

    def collapsed(self) -> "StackedScores":
        """Each score once in a group."""
        bounds = self.scores.distinct_bounds(breaks=self.groups.bounds)
        return StackedScores(self.scores.merged_between(bounds), self.groups.among(bounds))

    def weighted_sums(self) -> np.ndarray:
        scores = self.scores
        return self.groups.sums(scores.values if scores.weights is None else scores.values * scores.weights)

    def first_reaching(self, floors: np.ndarray, floor_groups: Spans) -> np.ndarray:
        """For each floor, the position of the first score of its own group that is not under it."""
        pairs = zip(self.groups.slices(), floor_groups.slices(), strict=True)
        within = np.concatenate([self.scores.values[group].searchsorted(floors[own]) for group, own in pairs])
        return within + floor_groups.spread(self.groups.starts)


def runs_of(events: StackedScores, others: StackedScores) -> tuple[Runs, Spans]:
    """Every group's cells, and where each group's lie.

    Cells alternate: the non-events below an event's score, which all rank alike, then that score itself. Last in a
    group come the non-events above all of its events.
    """
    events = events.collapsed()
    distinct = events.scores
    group_numbers = np.arange(len(events.groups.bounds))
    cells = Spans(2 * events.groups.bounds + group_numbers)
    event_cells = 2 * np.arange(len(distinct)) + events.groups.spread(group_numbers[1:])
    floors = np.full(cells.bounds[-1], -np.inf)
    floors[event_cells] = distinct.values
    floors[event_cells + 1] = np.nextafter(distinct.values, np.inf)
    cuts = np.append(others.first_reaching(floors, cells), len(others.scores))

    other_weights = others.scores.between(cuts)
    event_weights = np.zeros(len(floors))
    event_weights[event_cells] = distinct.weights
    filled = np.flatnonzero(event_weights + other_weights > 0)
    lowest = others.scores.values.take(cuts[:-1], mode="clip") if len(others.scores) else floors
    lowest[event_cells] = distinct.values
    counts = event_weights[filled], other_weights[filled]
    if distinct.squares is None and others.scores.squares is None:
        return Runs(lowest[filled], *counts, *counts), cells.among(filled)
    event_squares = np.zeros(len(floors))
    event_squares[event_cells] = distinct.variance_weights
    other_squares = others.scores.between(cuts, squared=True)
    return Runs(lowest[filled], *counts, event_squares[filled], other_squares[filled]), cells.among(filled)


@dataclass(frozen=True)
class AucInfluence:
    """What a later pass needs of a tally to place each row among the others."""

    scores: Floats  # the lowest in each cell
    by_class: Floats  # for a non-event and for an event in each cell
    bits: int
    corrections: tuple[float, float]  # Bessel's, for the events and for the non-events

    def of(self, score: Floats, event: np.ndarray) -> Floats:
        """Each row's placement less the AUC, over the size of its class: DeLong's variance sums their squares."""
        order = np.argsort(score)  # a search in order stays in the cache
        cell = np.empty(len(score), dtype=np.intp)
        cell[order] = np.searchsorted(self.scores, truncate(score[order], self.bits), side="right") - 1
        return self.by_class[event.view(np.uint8), cell]

    def correction(self, event: np.ndarray) -> Floats:
        """The factor on each row's squared share that a small sample calls for."""
        return np.where(event, *self.corrections)


@dataclass(frozen=True)
class Tally:
    """Scores are turned so that higher is riskier."""

    events: WeightedValues
    others: WeightedValues
    scale: ScoreScale
    bits: int = EXACT

    @cached_property
    def pooled(self) -> WeightedValues:
        return sort_together([self.events, self.others], in_order=True)

    @cached_property
    def runs(self) -> Runs:
        runs, _ = runs_of(StackedScores.of([self.events]), StackedScores.of([self.others]))
        return runs

    def ranking(self) -> Auc:
        return auc(self.runs)

    def mean_squared_error(self) -> float:
        """The Brier score."""
        return brier_score(self.forecasts, sum(self.runs.classes())) if self.scale.has_probability else np.nan

    def auc_influence(self) -> AucInfluence:
        events, others = self.events.total, self.others.total
        by_class = np.zeros((2, len(self.runs.score)))
        sizes = self.runs.sizes() if events and others else (0, 0)
        if events and others:
            of_event, of_other = self.runs.placements()
            area = self.runs.events @ of_event / events
            by_class[:] = (of_other - area) / others, (of_event - area) / events
        return AucInfluence(self.runs.score, by_class, self.bits, (bessel(sizes[0]), bessel(sizes[1])))

    @cached_property
    def forecasts(self) -> Classes:
        def of_class(event: bool, scores: WeightedValues) -> Forecasts:
            return Forecasts(event, self.scale.probability(scores.values), scores.weights, scores.variance_weights)

        return of_class(True, self.events), of_class(False, self.others)

    @cached_property
    def recalibration(self) -> Recalibration:
        """The intercept and slope that would make the probabilities fit."""
        return recalibration(self.forecasts, sampling=self.events.squares is not None)

    def bands(self, edges: ArrayLike = (), closed: Literal["left", "right"] = "right", expected: bool = True) -> Bands:
        """The sums between these scores, safest band first. A score equal to an edge goes to the `closed` side."""
        event_cuts = self.events.cut_at(edges, closed)
        other_cuts = self.others.cut_at(edges, closed)
        return bands_between(self.events, event_cuts, self.others, other_cuts, self.scale if expected else None)

    def beyond(self, scores: Floats) -> tuple[Floats, Floats]:
        """The events and the non-events at or beyond each score."""
        events = self.events.total - self.events.before(np.searchsorted(self.events.values, scores))
        others = self.others.total - self.others.before(np.searchsorted(self.others.values, scores))
        return events, others


def bands_between(
    events: WeightedValues,
    event_cuts: np.ndarray,
    others: WeightedValues,
    other_cuts: np.ndarray,
    scale: ScoreScale | None,
) -> Bands:
    """The sums between these positions in each class. Without a scale that states probabilities, none is expected."""
    powers = np.zeros((len(event_cuts) - 1, 3))
    if scale and scale.has_probability:
        for scores, cuts in ((events, event_cuts), (others, other_cuts)):
            powers += [_powers(scores[start:stop], scale) for start, stop in pairwise(cuts.tolist())]
    p, p_squared, p_cubed = powers.T
    return Bands(
        events=events.between(event_cuts),
        others=others.between(other_cuts),
        events_sq=events.between(event_cuts, squared=True),
        others_sq=others.between(other_cuts, squared=True),
        expected=p,
        p_squared=p_squared,
        p_cubed=p_cubed,
        design_effect=np.ones(len(p)),
    )


def _powers(scores: WeightedValues, scale: ScoreScale) -> tuple[float, float, float]:
    """The weighted sums of p, p² and p³."""
    first = second = third = 0.0
    for part in blocks(len(scores)):
        p = scale.probability(scores.values[part])
        weighted_p = p if scores.weights is None else p * scores.weights[part]
        first += weighted_p.sum()
        second += weighted_p.dot(p)
        third += (weighted_p * p).dot(p)
    return first, second, third


@dataclass
class TallyCollector:
    """Tallies, one for each level of a column, while they are still being gathered."""

    events: ValueCollector
    others: ValueCollector

    @classmethod
    def of(cls, rows: Rows, by: Labels | None, sampling: bool) -> Self:
        assert rows.score is not None
        scores = weighted(rows.score, rows, sampling)

        def collect(in_class: np.ndarray) -> ValueCollector:
            chosen = np.flatnonzero(in_class)
            return ValueCollector.of_scores(scores[chosen], by and by.at(chosen))

        return cls(collect(rows.outcome), collect(~rows.outcome))

    def __iadd__(self, other: Self) -> Self:
        self.events += other.events
        self.others += other.others
        return self

    def by_level(self, scale: ScoreScale) -> dict[str, Tally]:
        events, others = self.events.sorted_by_level(), self.others.sorted_by_level()
        bits = self.bits
        return {
            level: Tally(
                events.get(level, NO_VALUES).truncated(bits), others.get(level, NO_VALUES).truncated(bits), scale, bits
            )
            for level in sorted(events.keys() | others.keys())
        }

    def whole(self, scale: ScoreScale) -> Tally:
        return self.by_level(scale).get(WHOLE, Tally(NO_VALUES, NO_VALUES, scale))

    @property
    def size(self) -> int:
        return self.events.size + self.others.size

    @property
    def bits(self) -> int:
        return min(self.events.bits, self.others.bits)


POINTS = 128  # that stand for one class of one group
# Finest in the tails, where most events are expected.
SLICE_EDGES = np.r_[0, [NormalDist().cdf(z) for z in np.linspace(-4, 4, POINTS - 1)], 1]
SLICE_MIDDLES = (SLICE_EDGES[:-1] + SLICE_EDGES[1:]) / 2
SLICE_SHARES = np.diff(SLICE_EDGES)
MANY_POINTS, ROUGH_STEP = 50_000, 17  # with more, a fit to every so many saves half of the steps


@dataclass(frozen=True)
class ScoreSketch:
    """A group's rows as a few weighted points, safest first."""

    risks: Floats
    weights: Floats
    is_event: np.ndarray

    @classmethod
    def of(cls, tally: Tally) -> Self:
        event_risks, event_weights = _points(tally.events)
        other_risks, other_weights = _points(tally.others)
        risks, weights = np.concatenate([event_risks, other_risks]), np.concatenate([event_weights, other_weights])
        order = risks.argsort(kind="stable")
        return cls(risks[order], weights[order], order < len(event_risks))


def _points(scores: WeightedValues) -> tuple[Floats, Floats]:
    """Each distinct score with its weight or, where there are many, the middle of each slice of them."""
    if len(scores) <= POINTS or scores.distinct() <= POINTS:
        bounds = scores.distinct_bounds()
        return scores.values[bounds[:-1]], scores.between(bounds)
    total = scores.total
    return scores.ranked(SLICE_MIDDLES * total / scores.unit), SLICE_SHARES * total


def implied_aucs(groups: Sequence[ScoreSketch], scale: ScoreScale) -> Floats:
    """What each group's AUC would be if the score worked there as it does on the whole. NaN if that lacks a class.

    A band of risk has a low AUC by construction, and so a low implied one. The scores are first recalibrated on all the
    groups together, so that a level or slope that is off everywhere is not laid at any one group's door.
    """
    if not groups:
        return np.empty(0)
    everyone = ScoreSketch(
        risks=np.concatenate([group.risks for group in groups]),
        weights=np.concatenate([group.weights for group in groups]),
        is_event=np.concatenate([group.is_event for group in groups]),
    )
    if everyone.is_event.all() or not everyone.is_event.any():
        return np.full(len(groups), np.nan)
    spans = Spans(np.cumsum([0, *(len(group.risks) for group in groups)]))
    return _expected_aucs(everyone, spans, _recalibrated(everyone, scale))


def _recalibrated(everyone: ScoreSketch, scale: ScoreScale) -> Floats:
    """Each point's probability, from a logistic line on the score's log-odds.

    Points with no scaling state none, so the line is on the points or on their normal scores, whichever fits better.
    """
    if scale.has_probability:
        readings = [logit(scale.probability(everyone.risks))]
    else:
        readings = [everyone.risks, _normal_scores(everyone)]
    fit, design = max((_line(reading, everyone) for reading in readings), key=lambda line: line[0].loglik)
    return np.clip(expit(fit.beta @ design), CLIP, 1 - CLIP)


def _normal_scores(everyone: ScoreSketch) -> Floats:
    _, place = np.unique(everyone.risks, return_inverse=True)
    weights = np.bincount(place, everyone.weights)
    middle_ranks = (weights.cumsum() - weights / 2) / weights.sum()
    return scipy.special.ndtri(np.clip(middle_ranks, CLIP, 1 - CLIP))[place]


def _line(reading: Floats, everyone: ScoreSketch) -> tuple[Fit, Floats]:
    """The fit, and the design matrix that it is on."""
    weights, is_event = everyone.weights, everyone.is_event
    centred = reading - np.average(reading, weights=weights)
    spread = np.sqrt(np.average(centred**2, weights=weights))
    standard = np.clip(centred / (spread or 1), -5, 5)  # or a few PDs of 0 or 1 would flatten the line
    design = np.array([np.ones(len(reading)), standard])
    start = np.array([logit(np.average(is_event, weights=weights)), 0.0])

    def fitted(points: slice, start: Floats) -> Fit:
        x, outcomes, sizes = design[:, points], is_event[points], weights[points]

        def in_block(beta: Floats, part: slice) -> Derivatives:
            block = np.ascontiguousarray(x[:, part])
            return derivatives(block, beta.dot(block), outcomes[part], sizes[part])

        return fit_one(lambda beta: reduce(add, (in_block(beta, part) for part in blocks(len(sizes)))), start)

    if len(reading) > MANY_POINTS:
        rough = fitted(slice(None, None, ROUGH_STEP), start)
        start = rough.beta if rough.ending == "converged" else start
    return fitted(slice(None), start), design


def _expected_aucs(everyone: ScoreSketch, groups: Spans, p: Floats) -> Floats:
    """Each group's AUC where each point counts as p of an event and 1 - p of a non-event."""
    ties = Spans(WeightedValues(everyone.risks).distinct_bounds(breaks=groups.bounds))
    events = ties.sums(everyone.weights * p)
    others = ties.sums(everyone.weights * (1 - p))
    cells = groups.among(ties.bounds)
    of_events, _ = Runs(everyone.risks[ties.starts], events, others, events, others).placements(cells)
    return cells.sums(events * of_events) / cells.sums(events)


STACK_SIZE = 100_000  # groups are measured together until they hold so many scores


def class_counts(rows: Rows, labels: Labels, sampling: bool) -> ClassCounts:
    classes = Labels.numbered(rows.outcome.view(np.uint8), 2)
    cells = crossed(labels, classes)  # one count serves both classes
    others, events = cells.sums(rows.weight).reshape(-1, 2).T
    if not sampling:
        return ClassCounts(events, others, events, others)
    others_sq, events_sq = cells.sums(variance_weights_of(rows, sampling)).reshape(-1, 2).T
    return ClassCounts(events, others, events_sq, others_sq)


def bands_by_label(rows: Rows, labels: Labels, p: Floats, sampling: bool) -> Bands:
    """With the rows' probabilities p. Once batches are added up, the design effect must be set afresh."""
    expected = weights_of(rows) * p
    powers = labels.sums(expected), labels.sums(expected * p), labels.sums(expected * p * p)
    counts = class_counts(rows, labels, sampling)
    return Bands(counts.events, counts.others, counts.events_sq, counts.others_sq, *powers, np.ones(len(counts)))


def group_pass(tally: Tally, sampling: bool) -> GroupPass:
    return GroupPass(partial(TallyCollector.of, sampling=sampling), partial(measure_groups, scale=tally.scale))


def measure_groups(collector: TallyCollector, scale: ScoreScale) -> Groups:
    tallies = collector.by_level(scale)
    levels = sorted(tallies, key=natural_order)

    large = is_large(len(levels), collector.size)
    bands, rankings, sketches, total_risks = [Bands.empty(0)], [], [], []
    # Each tally is popped, so that its memory goes as soon as it is measured.
    for stack in (threaded if large else map)(_measure_stack, _stacks(map(tallies.pop, levels))):
        bands.append(stack.bands)
        rankings += stack.aucs
        sketches += stack.sketches
        total_risks += stack.total_risks
    joined = Bands.chain(bands)
    mean_risks = np.array(total_risks) / joined.n
    return Groups(levels, joined, rankings, implied_aucs(sketches, scale), mean_risks, collector.bits)


def _stacks(tallies: Iterator[Tally]) -> Iterator[list[Tally]]:
    stack: list[Tally] = []
    size = 0
    for tally in tallies:
        own_size = len(tally.events) + len(tally.others)
        if stack and size + own_size > STACK_SIZE:
            yield stack
            stack, size = [], 0
        stack.append(tally)
        size += own_size
    if stack:
        yield stack


class _MeasuredStack(NamedTuple):
    bands: Bands
    aucs: list[Auc | None]
    sketches: list[ScoreSketch]
    total_risks: list[float]


def _measure_stack(tallies: list[Tally]) -> _MeasuredStack:
    events = StackedScores.of([tally.events for tally in tallies])
    others = StackedScores.of([tally.others for tally in tallies])
    return _MeasuredStack(
        bands=bands_between(events.scores, events.groups.bounds, others.scores, others.groups.bounds, tallies[0].scale),
        aucs=aucs(*runs_of(events, others)),
        sketches=list(map(ScoreSketch.of, tallies)),
        total_risks=(events.weighted_sums() + others.weighted_sums()).tolist(),
    )


def error_shares(tally: Tally) -> Callable[[Rows], ErrorShares]:
    influence, scale = tally.auc_influence(), tally.scale
    rate = tally.events.total / (tally.events.total + tally.others.total or 1)

    def shares(rows: Rows) -> ErrorShares:
        assert rows.score is not None
        p = scale.probability_or(rate, rows)
        residual = rows.outcome - p
        return ErrorShares(
            auc=influence.of(rows.score, rows.outcome), level=residual, slope=residual * (logit(p) - logit(rate))
        )

    return shares
