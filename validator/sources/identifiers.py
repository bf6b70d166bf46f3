"""Tells a column of names or account numbers from a column of groups, whose values a report would print."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from validator.batches.reshape import population, positions
from validator.batches.rows import MISSING, Batch, Floats, Labels, Rows
from validator.config.model import Config
from validator.config.roles import ROLES, ReadAs
from validator.config.spelling import quoted
from validator.errors import DataError
from validator.sources.columns import label_fields
from validator.sources.spellings import LabelCounts

FEW_VALUES = 50  # so many can be a column's groups, however few rows each has
MOST_ROWS = 0.8  # the share of rows, in values that are one borrower's each, that marks an identifier
MOST_REPEATS = 24  # without `id`, up to so many rows that are all alike are taken for one borrower's
ENOUGH_MEETINGS = 20  # so many pairs of a value's rows must be expected to share a period, for their absence to tell


@dataclass(frozen=True)
class Span:
    """The least and the greatest of some numbers, for each value of a column."""

    least: np.ndarray
    greatest: np.ndarray

    @classmethod
    def of(cls, numbers: np.ndarray, codes: NDArray[np.intp], size: int) -> "Span":
        low, high = (-np.inf, np.inf) if numbers.dtype.kind == "f" else (0, np.iinfo(numbers.dtype).max)
        span = cls(np.full(size, high, numbers.dtype), np.full(size, low, numbers.dtype))
        np.minimum.at(span.least, codes, numbers)
        np.maximum.at(span.greatest, codes, numbers)
        return span

    def __add__(self, other: "Span") -> "Span":
        return Span(np.minimum(self.least, other.least), np.maximum(self.greatest, other.greatest))

    @property
    def all_equal(self) -> NDArray[np.bool_]:
        return self.least == self.greatest


@dataclass(frozen=True)
class IdentifierSearch:
    """A pass over the label columns that have many values, and the verdict on what it finds."""

    config: Config
    values: dict[str, list[str]]  # by column, without the blank
    periods: Sequence[str]
    may_be_panel: set[str]  # the columns that have few enough rows for each value to be in a period only once

    @classmethod
    def of(cls, config: Config, counts: LabelCounts) -> "IdentifierSearch":
        periods = sorted(counts.get(config.date.column, ())) if config.date else []
        values = {}
        may_be_panel = set()
        for column in counts.keys() & group_columns(config).keys():
            found = sorted(counts[column].keys() - {MISSING})
            if len(found) > FEW_VALUES:
                values[column] = found
                rows = counts[column].total() - counts[column][MISSING]
                if not config.id and rows <= 2 * len(found) * len(periods):  # twice, for a column in two roles
                    may_be_panel.add(column)
        return cls(config, values, periods, may_be_panel)

    def measure(self, batch: Batch) -> dict[str, dict]:
        rows = population(batch)
        fields = label_fields(self.config, rows)
        columns = {column: labels for role, column, labels in fields if role.read_as != ReadAs.PERIOD}
        return {column: self._measure(rows, column, columns[column]) for column in self.values}

    def _measure(self, rows: Rows, column: str, labels: Labels) -> dict:
        """Each array has an entry for each value, and a last one for the blank."""
        codes = positions(labels, self.values[column]).astype(np.intp)
        size = len(self.values[column]) + 1
        counted = self.config.is_table_of_counts
        # A weight may be anything, an amount included, so only a table of counts says how many a row stands for.
        observations = rows.weight if counted and rows.weight is not None else np.ones(len(rows))
        score = None if rows.score is None else np.nan_to_num(rows.score, nan=np.inf)
        traits = {"borrower": rows.borrower, "score": score, "weight": None if counted else rows.weight}
        found: dict = {name: Span.of(trait, codes, size) for name, trait in traits.items() if trait is not None}
        found["rows"] = np.bincount(codes, observations, size).astype(float)
        if column in self.may_be_panel and rows.period is not None:
            filled = codes < size - 1
            found["visits"] = [(codes[filled], positions(rows.period, self.periods)[filled], observations[filled])]
        return found

    def refuse(self, measured: dict[str, dict]) -> None:
        for column, key in group_columns(self.config).items():
            if column in measured and _is_identifier(measured[column]):
                raise DataError(
                    f"Column {quoted(column)} has a different value for nearly every borrower, so it cannot be used "
                    f"in `{key}`. Is it an identifier? Name it under `id` instead."
                )


def group_columns(config: Config) -> dict[str, str]:
    """The columns whose values may be printed, each with the key that names it."""
    roles = [role for role in ROLES if role.limit and role.read_as != ReadAs.PERIOD]
    return {column: role.key for role in roles for column in role.settings(config)}


def _is_identifier(found: dict) -> bool:
    rows = found["rows"]
    one_borrower = rows <= 1
    if "score" in found:
        alike = found["score"].all_equal
        if "weight" in found:
            alike &= found["weight"].all_equal
        one_borrower |= alike & (rows <= MOST_REPEATS)
    if "borrower" in found:
        identified = found["borrower"].greatest > 0
        one_borrower = np.where(identified, found["borrower"].all_equal, one_borrower)
    filled = rows[:-1]
    if filled[one_borrower[:-1]].sum() > MOST_ROWS * filled.sum():
        return True
    return "visits" in found and _once_a_period(found["visits"])


def _once_a_period(visits: list[tuple[np.ndarray, np.ndarray, Floats]]) -> bool:
    """Whether a value's rows avoid each other's periods, as one borrower's do and a group's do not."""
    values, periods, observations = map(np.concatenate, zip(*visits, strict=True))
    if not len(values):
        return False
    _, cells = np.unique(values * (int(periods.max()) + 1) + periods, return_inverse=True)
    period_shares = np.bincount(periods, observations) / observations.sum()
    expected = _pairs(np.bincount(values, observations)) * np.square(period_shares).sum()
    observed = _pairs(np.bincount(cells, observations))
    return bool(expected >= ENOUGH_MEETINGS and observed < (1 - MOST_ROWS) * expected)


def _pairs(sizes: np.ndarray) -> float:
    return float((sizes * (sizes - 1) / 2).sum())
