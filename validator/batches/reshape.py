"""Choosing, joining, weighting and hashing rows, and finding each borrower's once they are sorted."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from validator.batches.rows import WHOLE, Batch, Floats, Labels, Rows
from validator.stats.sums import Weights


def _combine(parts: Sequence[Rows], join: Callable[[list[Any]], Any], size: int) -> Rows:
    def column(values: list[Any]) -> Any:
        if isinstance(values[0], Mapping):
            return {name: join([value[name] for value in values]) for name in values[0]}
        return None if values[0] is None else join(values)

    names = [name for name in vars(parts[0]) if name != "size"]
    return Rows(size, **{name: column([getattr(part, name) for part in parts]) for name in names})


def take(rows: Rows, index: np.ndarray) -> Rows:
    """The rows at these positions, or where this mask is true."""
    index = np.flatnonzero(index) if index.dtype == bool else index  # once, and not for each column

    def pick(columns: list[Any]) -> Any:
        (column,) = columns
        return column.at(index) if isinstance(column, Labels) else column[index]

    return _combine([rows], pick, len(index))


def no_rows(rows: Rows) -> Rows:
    """The same columns, empty."""
    return take(rows, np.arange(0))


def concat(parts: Sequence[Rows]) -> Rows:
    def join(columns: list[Any]) -> Any:
        return concat_labels(columns) if isinstance(columns[0], Labels) else np.concatenate(columns)

    return _combine(parts, join, sum(map(len, parts)))


def concat_labels(columns: Sequence[Labels]) -> Labels:
    levels = tuple(dict.fromkeys(level for column in columns for level in column.levels))
    return Labels(np.concatenate([positions(column, levels) for column in columns]), levels)


def population(batch: Batch) -> Rows:
    """Every row, with an outcome or without, and no outcomes."""
    rows = replace(batch.rows, outcome=None)
    return rows if batch.population_only is None else concat([rows, batch.population_only])


def population_only(batch: Batch) -> Rows:
    """With no rows where the batch has none."""
    return batch.population_only or replace(no_rows(batch.rows), outcome=None)


def emptied(batch: Batch) -> Batch:
    """With its counts and the rest of its population, and no `rows`."""
    return replace(batch, rows=no_rows(batch.rows))


def by_borrower(rows: Rows) -> Rows:
    return rows if rows.borrower is None else take(rows, np.argsort(rows.borrower, kind="stable"))


def positions(labels: Labels, levels: Sequence[str]) -> np.ndarray:
    """Each row's place among `levels`, or len(levels) where its label is not one of them."""
    place = dict(zip(levels, range(len(levels)), strict=True))
    lookup = map(place.get, labels.levels, repeat(len(levels)))
    return np.fromiter(lookup, np.min_scalar_type(len(levels))).take(labels.codes)


def placed(labels: Labels, levels: Sequence[str]) -> Labels:
    """Numbered by their `positions`."""
    return Labels.numbered(positions(labels, levels), len(levels) + 1)


def crossed(down: Labels, across: Labels) -> Labels:
    """Each row's cell in the table of two columns. The cells are numbered line by line."""
    width = len(across.levels)
    size = len(down.levels) * width
    narrow = np.min_scalar_type(max(size, width))
    return Labels.numbered(down.codes.astype(narrow) * width + across.codes.astype(narrow, copy=False), size)


def weights_of(rows: Rows) -> Floats:
    """Each row's weight in a total."""
    return np.ones(len(rows)) if rows.weight is None else rows.weight


def variance_weights_of(rows: Rows, sampling: bool) -> Floats:
    """Each row's weight in a variance. A sampling weight is squared; a frequency weight counts rows."""
    if rows.variance_weight is not None:
        return rows.variance_weight
    return weights_of(rows) ** 2 if sampling else weights_of(rows)


def weights_by_label(rows: Rows, labels: Labels, sampling: bool) -> Weights:
    n = labels.sums(rows.weight)
    return Weights(n, labels.sums(variance_weights_of(rows, sampling)) if sampling else n)


def one_group(rows: Rows) -> Labels:
    return Labels(np.zeros(len(rows), np.uint8), (WHOLE,))


def is_first_row(rows: Rows) -> np.ndarray:
    """A row without an identifier is a borrower of its own."""
    assert rows.borrower is not None
    first = rows.borrower == 0
    first[:1] = True
    first[1:] |= rows.borrower[1:] != rows.borrower[:-1]
    return first


def first_rows(rows: Rows) -> np.ndarray:
    return np.flatnonzero(is_first_row(rows))


def by_borrower_and_level(rows: Rows, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """The rows' order by borrower and level, and where in that order each pair of the two begins."""
    keys = is_first_row(rows).cumsum() * len(labels.levels) + labels.codes
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return order, starts


def heads_in_each_row(rows: Rows, sampling: bool, repeats: bool) -> Floats | None:
    """None for one each. Borrowers who may repeat count for nothing here, and are counted by their hashes."""
    if rows.weight is None and not repeats:
        return None
    weights = weights_of(rows)
    # A frequency weight counts people only if it is a whole number, and the row is not one known borrower.
    one_each = sampling or rows.variance_weight is not None
    heads = np.ones(len(rows)) if one_each else np.where(weights % 1 == 0, weights, 1)
    return heads if rows.borrower is None else np.where(rows.borrower == 0, heads, float(not repeats))


Hashes = NDArray[np.uint64]


def row_hashes(columns: Iterable[Floats | Labels], size: int) -> Hashes:
    """The same on any machine. Each column is stirred in with the mixing steps of SplitMix64."""
    hashes = np.zeros(size, np.uint64)
    for column in columns:
        if isinstance(column, Labels):
            digests = (hashlib.blake2b(level.encode(), digest_size=8).digest() for level in column.levels)
            bits = np.array([int.from_bytes(digest) for digest in digests], np.uint64).take(column.codes)
        else:
            bits = np.where(np.isnan(column), np.inf, column + 0.0).view(np.uint64)  # one NaN, and one zero
        hashes += bits + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            hashes ^= hashes >> np.uint64(shift)
            hashes *= np.uint64(factor)
    return hashes


def scored(rows: Rows) -> Rows:
    missing = np.zeros(0, bool) if rows.score is None else np.isnan(rows.score)
    return take(rows, ~missing) if missing.any() else rows
