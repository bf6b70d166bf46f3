"""Sorted, weighted values, and the pile in which they gather across batches."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from validator.stats.basics import Floats

EXACT = 52  # mantissa bits
PRECISIONS = (EXACT, 32, 24, 16, 12, 8, 4, 0)


@dataclass(frozen=True)
class Counts:
    """Values, which may repeat. They ascend, except while waiting in a `Pile`."""

    values: Floats
    weights: Floats | None = None  # None: one each
    squares: Floats | None = None  # of sampling weights; None: the weights are counts

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: np.ndarray | slice) -> "Counts":
        weights, squares = (None if array is None else array[index] for array in (self.weights, self.squares))
        return Counts(self.values[index], weights, squares)

    @property
    def variance_weights(self) -> Floats | None:
        return self.weights if self.squares is None else self.squares

    @cached_property
    def _cumulative(self) -> Floats:
        return np.r_[0, np.cumsum(self.weights)]  # type: ignore[arg-type]

    def before(self, positions: ArrayLike) -> Floats:
        """The weight of the values that stand before each position."""
        return np.asarray(positions, dtype=float) if self.weights is None else self._cumulative[positions]  # type: ignore[index]

    @property
    def total(self) -> float:
        return float(self.before(len(self)))

    def between(self, positions: np.ndarray, squared: bool = False) -> Floats:
        """The weight from each position up to the next. Positions ascend, and end at the last value."""
        weights = self.variance_weights if squared else self.weights
        sizes = (positions[1:] - positions[:-1]).astype(float)
        if weights is not None and (filled := sizes > 0).any():
            sizes[filled] = np.add.reduceat(weights, positions[:-1][filled])
        return sizes

    @cached_property
    def unit(self) -> float:
        """The weight that counts as one observation: the lightest row's, as sampling weights have no scale."""
        if self.weights is None or (self.squares is None and self.weights.min(initial=1) >= 1):
            return 1.0
        each = self.collapsed()  # so that the answer does not depend on how batches were merged
        assert each.weights is not None
        return float(each.weights.min(initial=1) if each.squares is None else (each.squares / each.weights).min())

    def ranked(self, ranks: Floats) -> Floats:
        """The values at these ranks, counted from zero, as if each were repeated by its weight."""
        if self.weights is None:
            return self.values[np.clip(ranks, 0, len(self) - 1).astype(int)]
        at = np.searchsorted(self._cumulative, (ranks + 1e-6) * self.unit, side="right") - 1
        return self.values[np.clip(at, 0, len(self) - 1)]

    def quantiles(self, parts: int) -> Floats:
        """The type 7 quantiles that bound `parts` equal shares, minimum and maximum included."""
        ranks = max(0, self.total / self.unit - 1) * np.arange(parts + 1) / parts
        low, high = self.ranked(np.floor(ranks)), self.ranked(np.floor(ranks) + 1)
        return np.r_[(low + ranks % 1 * (high - low))[:-1], self.values[-1]]

    def distinct(self) -> int:
        return int(np.count_nonzero(self.values[1:] != self.values[:-1])) + bool(len(self))

    def cells(self) -> np.ndarray:
        """How many distinct values there would be at each of the PRECISIONS."""
        pattern = self.values.view(np.uint64)
        changes = pattern[1:] ^ pattern[:-1]
        return np.array([np.count_nonzero(changes >= 1 << (EXACT - bits)) + bool(len(self)) for bits in PRECISIONS])

    def collapsed(self) -> "Counts":
        """Each value once."""
        if not len(self):
            return self
        positions = np.flatnonzero(np.r_[True, self.values[1:] != self.values[:-1], True])
        squares = None if self.squares is None else self.between(positions, squared=True)
        return Counts(self.values[positions[:-1]], self.between(positions), squares)

    def truncated(self, bits: int) -> "Counts":
        """Values cut towards zero to so many mantissa bits, which keeps their order."""
        if bits == EXACT:
            return self
        return Counts(truncate(self.values, bits), self.weights, self.squares)


def truncate(values: Floats, bits: int) -> Floats:
    return (values.view(np.int64) & np.int64(-1 << (EXACT - bits))).view(np.float64)


def sort_together(pieces: Sequence[Counts]) -> Counts:
    """Sorting bare values is several times faster than ordering weighted ones, so they are kept apart."""
    bare = np.concatenate([piece.values for piece in pieces if piece.weights is None] or [np.empty(0)])
    bare.sort()
    weighted = [piece for piece in pieces if piece.weights is not None]
    if not weighted:
        return Counts(bare)
    if len(bare):
        weighted.append(Counts(bare).collapsed())
    del bare
    columns = zip(*((piece.values, piece.weights, piece.squares) for piece in weighted), strict=True)
    joined = Counts(*(None if arrays[0] is None else np.concatenate(arrays) for arrays in columns))  # type: ignore[arg-type]
    # Two pieces are nearly always in order already, and the stable sort merges such runs in one sweep.
    return joined[np.argsort(joined.values, kind="stable" if len(weighted) == 2 else None)]


@dataclass
class Pile:
    """Values by level, exact up to `limit` distinct pairs of level and value and truncated beyond that.

    The final precision is the highest at which the whole fits, so it depends on the data and not on its order.
    """

    limit: int
    pieces: dict[str, list[Counts]] = field(default_factory=dict)
    size: int = 0
    bits: int = EXACT
    settled: int = 0  # the size when last shrunk

    def __iadd__(self, other: Self) -> Self:
        for level, pieces in other.pieces.items():
            self.pieces.setdefault(level, []).extend(pieces)
        self.size += other.size
        self.bits = min(self.bits, other.bits)
        if self.size > max(self.limit, 2 * self.settled, 1 << 18):
            self.settle()
        return self

    def settle(self) -> dict[str, Counts]:
        """Sort what has gathered, and shrink it to the limit."""
        levels = {level: sort_together(self.pieces.pop(level)) for level in sorted(self.pieces)}
        if self.size > self.limit or self.bits < EXACT:
            cells = sum((counts.cells() for counts in levels.values()), np.zeros(len(PRECISIONS)))
            fitting = (bits for bits, n in zip(PRECISIONS, cells, strict=True) if n <= self.limit)
            self.bits = min(self.bits, next(fitting, 0))
            levels = {level: counts.truncated(self.bits).collapsed() for level, counts in levels.items()}
            self.size = self.settled = sum(map(len, levels.values()))
        self.pieces = {level: [counts] for level, counts in levels.items()}
        return levels
