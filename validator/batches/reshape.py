"""Choosing, joining and weighting rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.batches.values import WHOLE, WeightedValues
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


def weighted(values: Floats, rows: Rows, sampling: bool) -> WeightedValues:
    """A column of these rows, with their weights."""
    return WeightedValues(
        values, rows.weight, variance_weights_of(rows, sampling) if sampling else rows.variance_weight
    )


def weights_by_label(rows: Rows, labels: Labels, sampling: bool) -> Weights:
    n = labels.sums(rows.weight)
    return Weights(n, labels.sums(variance_weights_of(rows, sampling)) if sampling else n)


def one_group(rows: Rows) -> Labels:
    return Labels(np.zeros(len(rows), np.uint8), (WHOLE,))
