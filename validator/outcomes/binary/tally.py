"""The tally: each score with its events and non-events. Ties, weights and row order are settled here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from validator.batches.collector import ValueCollector
from validator.batches.reshape import weighted
from validator.batches.rows import Labels, Rows
from validator.batches.scale import ScoreScale
from validator.batches.values import EXACT, NO_VALUES, WHOLE, WeightedValues, chain, sort_together, truncate
from validator.stats.bands import Bands
from validator.stats.basics import Floats, blocks
from validator.stats.calibration import Classes, Forecasts, Recalibration, brier_score, recalibration
from validator.stats.discrimination import Auc, Runs, auc, bessel
from validator.stats.sums import Spans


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
