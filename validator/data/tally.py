"""The tally: each score with its events and non-events. Ties, weights and row order are settled here."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from validator.batches.rows import Labels
from validator.data.counts import EXACT, Counts, Pile, sort_together, truncate
from validator.data.scale import Scale
from validator.stats.bands import SUMS, Bands
from validator.stats.basics import Floats, blocks
from validator.stats.calibration import Classes, Forecasts
from validator.stats.discrimination import Runs

EXACT_SCORES = 10_000_000  # distinct scores of each class
WHOLE = ""  # the one level of a tally that is not split
NOTHING = Counts(np.empty(0))


@dataclass(frozen=True)
class Ranking:
    """What a later pass needs of a tally to place each row among the others."""

    scores: Floats
    influences: Floats  # for a non-event and for an event in each cell
    rate: float
    scale: Scale
    bits: int

    def influence(self, score: Floats, event: np.ndarray) -> Floats:
        """Each row's placement less the AUC, over the size of its class: DeLong's variance sums their squares."""
        order = np.argsort(score)  # a search in order stays in the cache
        cell = np.empty(len(score), dtype=np.intp)
        cell[order] = np.searchsorted(self.scores, truncate(score[order], self.bits), side="right") - 1
        return self.influences[event.view(np.uint8), cell]


@dataclass(frozen=True)
class Tally:
    """Scores are turned so that higher is riskier."""

    events: Counts
    others: Counts
    scale: Scale
    bits: int = EXACT

    @cached_property
    def pooled(self) -> Counts:
        return sort_together([self.events, self.others])

    @cached_property
    def runs(self) -> Runs:
        """Non-events between two events' scores rank alike, so they share a cell."""
        events, scores = self.events.collapsed(), self.others.values
        cuts = np.empty(2 * len(events) + 2, dtype=np.intp)
        cuts[0], cuts[-1] = 0, len(scores)
        cuts[1:-1:2] = np.searchsorted(scores, events.values, side="left")
        cuts[2:-1:2] = np.searchsorted(scores, events.values, side="right")
        cells = np.zeros((5, len(cuts) - 1))
        if len(scores):
            cells[0, ::2] = scores[np.minimum(cuts[:-1:2], len(scores) - 1)]
        if len(events):
            cells[0, 1::2] = events.values
            cells[1, 1::2] = events.weights
            cells[3, 1::2] = events.variance_weights
        cells[2], cells[4] = self.others.between(cuts), self.others.between(cuts, squared=True)
        return Runs(*cells.compress(cells[1] + cells[2] > 0, axis=1))

    def ranking(self) -> Ranking:
        n1, n0 = self.events.total, self.others.total
        influences = np.zeros((2, len(self.runs.score)))
        if n1 and n0:
            of_event, of_other = self.runs.placements()
            area = self.runs.events @ of_event / n1
            influences[:] = (of_other - area) / n0, (of_event - area) / n1
        return Ranking(self.runs.score, influences, n1 / (n1 + n0 or 1), self.scale, self.bits)

    @cached_property
    def forecasts(self) -> Classes:
        events, others = (
            Forecasts(event, self.scale.probability(one.values), one.weights, one.variance_weights)
            for event, one in ((True, self.events), (False, self.others))
        )
        return events, others

    def bands(self, edges: ArrayLike = (), closed: Literal["left", "right"] = "right", expected: bool = True) -> Bands:
        """The sums between these scores, safest band first. A score equal to an edge goes to the `closed` side."""
        sums = np.zeros((np.size(edges) + 1, SUMS))
        for index, one in enumerate((self.events, self.others)):
            cuts = np.array([0, *np.searchsorted(one.values, edges, side=closed), len(one)])
            sums[:, index], sums[:, 2 + index] = one.between(cuts), one.between(cuts, squared=True)
            if expected and self.scale.has_probability:
                sums[:, 4:] += [self._powers(one[start:stop]) for start, stop in pairwise(cuts)]
        return Bands(sums)

    def _powers(self, counts: Counts) -> Floats:
        """The weighted sums of p, p² and p³."""
        sums = np.zeros(3)
        for part in blocks(len(counts)):
            p = self.scale.probability(counts.values[part])
            weighted = p if counts.weights is None else p * counts.weights[part]
            sums += weighted.sum(), weighted @ p, (weighted * p) @ p
        return sums

    def beyond(self, scores: Floats) -> tuple[Floats, Floats]:
        """The events and the non-events at or beyond each score."""
        events, others = (
            one.total - one.before(np.searchsorted(one.values, scores)) for one in (self.events, self.others)
        )
        return events, others

    def landmarks(self, parts: int = 80) -> Floats:
        """Scores, riskiest first, that are enough to draw a curve whatever the number of rows."""
        classes = [one for one in (self.events, self.others) if len(one)]
        picks = [one.ranked(np.linspace(0, one.total / one.unit - 1, parts).round()) for one in classes]
        return np.unique(np.concatenate(picks))[::-1]


@dataclass
class Piles:
    """Tallies, one for each level of a column, while they are still being gathered."""

    events: Pile
    others: Pile

    @classmethod
    def of(cls, scores: Counts, event: np.ndarray, by: Labels | None = None) -> Self:
        def pile(rows: np.ndarray) -> Pile:
            if by is None:
                return Pile(EXACT_SCORES, {WHOLE: [scores[rows]]} if len(rows) else {}, len(rows))
            codes = by.codes.take(rows)
            order = np.argsort(codes, kind="stable")
            ordered = scores[rows.take(order)]
            starts = np.searchsorted(codes.take(order), np.arange(len(by.levels), dtype=codes.dtype)).tolist()
            spans = zip(by.levels, pairwise([*starts, len(rows)]), strict=True)
            return Pile(EXACT_SCORES, {level: [ordered[a:b]] for level, (a, b) in spans if a < b}, len(rows))

        return cls(pile(np.flatnonzero(event)), pile(np.flatnonzero(~event)))

    def __iadd__(self, other: Self) -> Self:
        self.events += other.events
        self.others += other.others
        return self

    def tallies(self, scale: Scale) -> dict[str, Tally]:
        events, others = self.events.settle(), self.others.settle()
        bits = min(self.events.bits, self.others.bits)
        return {
            level: Tally(*(one.get(level, NOTHING).truncated(bits) for one in (events, others)), scale, bits)  # type: ignore[call-arg, arg-type]
            for level in sorted(events.keys() | others.keys())
        }

    def whole(self, scale: Scale) -> Tally:
        return self.tallies(scale).get(WHOLE, Tally(NOTHING, NOTHING, scale))
