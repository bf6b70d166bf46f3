"""Choosing and joining rows, and summing them by label."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from validator.batches.rows import Floats, Labels, Rows
from validator.data.counts import Counts


def _combine(parts: Sequence[Rows], join: Callable[[list[Any]], Any], size: int) -> Rows:
    def column(values: list[Any]) -> Any:
        if isinstance(values[0], Mapping):
            return {name: join([value[name] for value in values]) for name in values[0]}
        return None if values[0] is None else join(values)

    names = [name for name in vars(parts[0]) if name != "size"]
    return Rows(size, **{name: column([getattr(part, name) for part in parts]) for name in names})


def take(rows: Rows, index: np.ndarray) -> Rows:
    """The rows at these positions, or where this mask is true."""

    def pick(columns: list[Any]) -> Any:
        (column,) = columns
        return Labels(column.codes[index], column.levels) if isinstance(column, Labels) else column[index]

    size = np.count_nonzero(index) if index.dtype == bool else len(index)
    return _combine([rows], pick, int(size))


def concat(parts: Sequence[Rows]) -> Rows:
    def join(columns: list[Any]) -> Any:
        if not isinstance(columns[0], Labels):
            return np.concatenate(columns)
        levels = tuple(dict.fromkeys(level for column in columns for level in column.levels))
        return Labels(np.concatenate([positions(column, levels) for column in columns]), levels)

    return _combine(parts, join, sum(map(len, parts)))


def by_borrower(rows: Rows) -> Rows:
    return rows if rows.borrower is None else take(rows, np.argsort(rows.borrower, kind="stable"))


def positions(labels: Labels, levels: Sequence[str]) -> np.ndarray:
    """Each row's place among `levels`, or len(levels) where its label is not one of them."""
    place = {level: index for index, level in enumerate(levels)}
    lookup = [place.get(level, len(levels)) for level in labels.levels]
    return np.array(lookup, dtype=np.min_scalar_type(len(levels))).take(labels.codes)


def weights_of(rows: Rows, sampling: bool) -> tuple[Floats, Floats]:
    """Each row's weight in a total, and in a variance."""
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    return weight, weight**2 if sampling else weight


def counts_of(values: Floats, rows: Rows, sampling: bool) -> Counts:
    return Counts(values, rows.weight, weights_of(rows, sampling)[1] if sampling else None)


def class_sums(codes: np.ndarray, size: int, rows: Rows, sampling: bool) -> Floats:
    """For each code: events, non-events, and the same by squared sampling weight."""
    keys = codes.astype(np.min_scalar_type(2 * size)) * 2 + ~rows.outcome
    sums = np.bincount(keys, rows.weight, 2 * size).reshape(size, 2).astype(float)
    squares = np.bincount(keys, weights_of(rows, sampling)[1], 2 * size).reshape(size, 2) if sampling else sums
    return np.hstack([sums, squares])
