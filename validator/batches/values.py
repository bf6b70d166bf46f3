"""Weighted values in order, and the collector in which they gather across batches."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from validator.batches.reshape import concat_labels, variance_weights_of
from validator.batches.rows import WHOLE, Floats, Labels, Rows
from validator.stats.sums import Spans
from validator.threads import threaded_if_large

EXACT = 52  # mantissa bits
PRECISIONS = (EXACT, 32, 24, 16, 12, 8, 4, 0)


@dataclass(frozen=True)
class WeightedValues:
    """Values, which may repeat. They ascend, except while they wait in a `ValueCollector`."""

    values: Floats
    weights: Floats | None = None  # None: one each
    squares: Floats | None = None  # of sampling weights; None: the weights are counts

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: np.ndarray | slice) -> "WeightedValues":
        weights = None if self.weights is None else self.weights[index]
        squares = None if self.squares is None else self.squares[index]
        return WeightedValues(self.values[index], weights, squares)

    @property
    def variance_weights(self) -> Floats | None:
        return self.weights if self.squares is None else self.squares

    @cached_property
    def _cumulative(self) -> Floats:
        assert self.weights is not None
        return np.r_[0, np.cumsum(self.weights)]

    def before(self, positions: ArrayLike) -> Floats:
        """The weight of the values that stand before each position."""
        if self.weights is None:
            return np.asarray(positions, dtype=float)
        return self._cumulative[np.asarray(positions)]

    @property
    def total(self) -> float:
        return float(self.before(len(self)))

    @property
    def weighted_sum(self) -> float:
        return float(self.values.sum() if self.weights is None else self.values.dot(self.weights))

    def between(self, positions: np.ndarray, squared: bool = False) -> Floats:
        """The weight from each position up to the next. Positions ascend, and end at the last value."""
        weights = self.variance_weights if squared else self.weights
        if weights is None:
            return np.subtract(positions[1:], positions[:-1], dtype=float)
        return Spans(positions).sums(weights)

    def split(self, codes: np.ndarray, size: int) -> list["WeightedValues"]:
        """The values that have each code from 0 up to `size`."""
        order = np.argsort(codes, kind="stable")
        ordered = self[order]
        starts = codes.searchsorted(np.arange(size, dtype=codes.dtype), sorter=order).tolist()
        return [ordered[start:stop] if start < stop else NO_VALUES for start, stop in pairwise([*starts, len(self)])]

    def cut_at(self, edges: ArrayLike, closed: Literal["left", "right"] = "right") -> np.ndarray:
        """The positions that bound the bins between these edges. A value on an edge goes to the `closed` side."""
        return np.array([0, *self.values.searchsorted(edges, side=closed).tolist(), len(self)])

    @cached_property
    def unit(self) -> float:
        """The weight that counts as one observation: the lightest row's, as sampling weights have no scale."""
        if self.weights is None or (self.squares is None and self.weights.min(initial=1) >= 1):
            return 1.0
        each = self.collapsed()  # so that the answer does not depend on how batches were merged
        assert each.weights is not None
        if each.squares is None:
            return float(each.weights.min(initial=1))
        return float((each.squares / each.weights).min())

    def ranked(self, ranks: Floats) -> Floats:
        """The values at these ranks, counted from zero, as if each were repeated by its weight."""
        if self.weights is None:
            return self.values.take(ranks.astype(int), mode="clip")
        positions = np.searchsorted(self._cumulative, (ranks + 1e-6) * self.unit, side="right") - 1
        return self.values.take(positions, mode="clip")

    def quantiles(self, parts: int) -> Floats:
        """The type 7 quantiles that bound `parts` equal shares, minimum and maximum included."""
        last_rank = max(0, self.total / self.unit - 1)
        ranks = last_rank * np.arange(parts + 1) / parts
        low = self.ranked(np.floor(ranks))
        high = self.ranked(np.floor(ranks) + 1)
        quantiles = low + ranks % 1 * (high - low)
        return np.r_[quantiles[:-1], self.values[-1]]

    def floors_above(self, edges: Floats) -> Floats:
        """The lowest value above each edge that has one."""
        positions = np.searchsorted(self.values, edges, side="right")
        return self.values[np.unique(positions[positions < len(self)])]

    def decile_floors(self) -> Floats:
        """The lowest value in each of ten equal bands, with any rows left over in the highest. Ties stay together."""
        size = round(self.total / self.unit)
        bands = np.arange(1.0, 11)
        return np.unique(self.ranked(size - (bands * (size // 10) + np.minimum(bands, size % 10))))

    def at_depths(self, shares: Floats) -> Floats:
        """The values down to which these shares of the weight reach, from the highest."""
        return self.ranked(np.floor((1 - shares) * self.total / self.unit))

    def distinct(self) -> int:
        return int(np.count_nonzero(self.values[1:] != self.values[:-1])) + bool(len(self))

    def distinct_by_precision(self) -> np.ndarray:
        """How many distinct values there would be at each of the PRECISIONS."""
        pattern = self.values.view(np.uint64)
        changed_bits = pattern[1:] ^ pattern[:-1]
        steps = [np.count_nonzero(changed_bits >= 1 << (EXACT - bits)) for bits in PRECISIONS]
        return np.array(steps) + bool(len(self))

    def collapsed(self) -> "WeightedValues":
        """Each value once."""
        return self.merged_between(self.distinct_bounds()) if len(self) else self

    def distinct_bounds(self, breaks: np.ndarray | None = None) -> np.ndarray:
        """Where each run of equal values begins, and then the end. A run also begins at each of the `breaks`."""
        is_bound = np.ones(len(self) + 1, bool)
        np.not_equal(self.values[1:], self.values[:-1], out=is_bound[1:-1])
        if breaks is not None:
            is_bound[breaks] = True
        return is_bound.nonzero()[0]

    def merged_between(self, positions: np.ndarray) -> "WeightedValues":
        """The value at each position, with all the weight from there up to the next."""
        squares = None if self.squares is None else self.between(positions, squared=True)
        return WeightedValues(self.values[positions[:-1]], self.between(positions), squares)

    def lowered_to(self, floors: Floats) -> "WeightedValues":
        """The weight from each floor up to the next. No value may lie under the first."""
        return WeightedValues(floors, self.between(self.cut_at(floors[1:], closed="left")))

    def truncated(self, bits: int) -> "WeightedValues":
        """Values cut towards zero to so many mantissa bits, which keeps their order."""
        if bits == EXACT:
            return self
        return WeightedValues(truncate(self.values, bits), self.weights, self.squares)


NO_VALUES = WeightedValues(np.empty(0))


def truncate(values: Floats, bits: int) -> Floats:
    return (values.view(np.int64) & np.int64(-1 << (EXACT - bits))).view(np.float64)


def chain(pieces: Sequence[WeightedValues]) -> WeightedValues:
    """End to end. Some may be bare and others not, as a level may first appear after a collector has shrunk."""
    filled = [piece for piece in pieces if len(piece)]
    if len(filled) < 2:
        return filled[0] if filled else NO_VALUES
    values = np.concatenate([piece.values for piece in filled])
    if all(piece.weights is None for piece in filled):
        return WeightedValues(values)
    squares = [piece.squares for piece in filled if piece.squares is not None]
    return WeightedValues(
        values,
        np.concatenate([np.ones(len(piece)) if piece.weights is None else piece.weights for piece in filled]),
        np.concatenate(squares) if squares else None,
    )


def sort_together(pieces: Sequence[WeightedValues], in_order: bool = False) -> WeightedValues:
    """Sorting bare values is several times faster than ordering weighted ones, so they are kept apart.

    For a few pieces that are each `in_order`, the stable sort is the faster, as it merges such runs in one sweep.
    """
    if len(pieces) == 1 and pieces[0].weights is None:  # spares each of many small levels the steps below
        return WeightedValues(np.sort(pieces[0].values))
    bare = np.concatenate([piece.values for piece in pieces if piece.weights is None] or [np.empty(0)])
    bare.sort(kind="stable" if in_order else None)
    weighted = [piece for piece in pieces if piece.weights is not None]
    if not weighted:
        return WeightedValues(bare)
    weighted.append(WeightedValues(bare).collapsed())
    del bare
    joined = chain(weighted)
    return joined[np.argsort(joined.values, kind="stable" if in_order else None)]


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


def weighted(values: Floats, rows: Rows, sampling: bool) -> WeightedValues:
    """A column of these rows, with their weights."""
    return WeightedValues(
        values, rows.weight, variance_weights_of(rows, sampling) if sampling else rows.variance_weight
    )
