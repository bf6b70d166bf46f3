"""Several groups' scores end to end, so that thousands of small groups are measured in a few calls."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from validator.batches.values import WeightedValues, chain
from validator.stats.discrimination import Runs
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
