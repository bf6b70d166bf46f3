"""The collector in which values gather across batches."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from validator.batches.reshape import concat_labels
from validator.batches.rows import Labels
from validator.batches.values import EXACT, NO_VALUES, PRECISIONS, WHOLE, WeightedValues, chain, sort_together
from validator.threads import threaded_if_large

EXACT_SCORES = 10_000_000  # distinct scores that one collector keeps unrounded
SMALL_LEVEL = 200  # where a batch has fewer values to a level, it is quicker to split all the batches at once


@dataclass
class ValueCollector:
    """Values by level, exact up to `limit` distinct pairs of level and value and truncated beyond that.

    The final precision is the highest at which the whole fits, so it depends on the data and not on its order.
    """

    limit: int
    pieces: dict[str, list[WeightedValues]] = field(default_factory=dict)
    size: int = 0
    bits: int = EXACT
    size_when_shrunk: int = 0
    unsplit: list[tuple[WeightedValues, Labels]] = field(default_factory=list)

    @classmethod
    def of_scores(cls, scores: WeightedValues, by: Labels | None = None) -> Self:
        """One batch's scores, split by a column or else under the level WHOLE."""
        collector = cls(EXACT_SCORES, size=len(scores))
        if not len(scores):
            return collector
        if by is None:
            collector.pieces[WHOLE] = [scores]
        elif len(scores) < SMALL_LEVEL * len(by.levels):
            collector.unsplit.append((scores, by))
        else:
            collector._add_by_level(scores, by)
        return collector

    def _add_by_level(self, values: WeightedValues, by: Labels) -> None:
        for level, own in zip(by.levels, values.split(by.codes, len(by.levels)), strict=True):
            if len(own):
                self.pieces.setdefault(level, []).append(own)

    def __iadd__(self, other: Self) -> Self:
        for level, pieces in other.pieces.items():
            self.pieces.setdefault(level, []).extend(pieces)
        self.unsplit += other.unsplit
        self.size += other.size
        self.bits = min(self.bits, other.bits)
        if self.size > max(self.limit, 2 * self.size_when_shrunk, 1 << 18):
            self.sorted_by_level()
        return self

    def sorted_by_level(self) -> dict[str, WeightedValues]:
        """Sort what has gathered, and shrink it to the limit."""
        if self.unsplit:
            waiting, labels = zip(*self.unsplit, strict=True)
            self.unsplit = []
            self._add_by_level(chain(waiting), concat_labels(labels))
        names = sorted(self.pieces)
        in_order = threaded_if_large(lambda level: sort_together(self.pieces.pop(level)), names, self.size)
        levels = dict(zip(names, in_order, strict=True))
        if self.size > self.limit or self.bits < EXACT:
            distinct = sum((values.distinct_by_precision() for values in levels.values()), np.zeros(len(PRECISIONS)))
            fitting = (bits for bits, count in zip(PRECISIONS, distinct, strict=True) if count <= self.limit)
            self.bits = min(self.bits, next(fitting, 0))
            levels = {level: values.truncated(self.bits).collapsed() for level, values in levels.items()}
            self.size = self.size_when_shrunk = sum(map(len, levels.values()))
        self.pieces = {level: [values] for level, values in levels.items()}
        return levels

    def sorted_whole(self) -> WeightedValues:
        return self.sorted_by_level().get(WHOLE, NO_VALUES)
