"""Tells a column of borrowers' names or account numbers from a column of groups, whose values a report would print.

A column that is plainly an identifier is refused. Without `id`, values that only may be borrowers' are pooled.
"""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from validator.batches.reshape import population, positions
from validator.batches.rows import MISSING, OTHER, STAND_IN, Batch, Floats, Labels, Rows
from validator.config.model import Config
from validator.config.roles import ROLES, ReadAs, only_segments
from validator.config.spelling import quoted, words_of
from validator.errors import DataError
from validator.sources.columns import label_fields
from validator.sources.spellings import LabelCounts

FEW_VALUES = 50  # so many can be a column's groups, however few rows each has
MOST_ROWS = 0.8  # the share of rows, in values that are one borrower's each, that marks an identifier
MOST_REPEATS = 24  # without `id`, up to so many rows that are all alike are taken for one borrower's
ENOUGH_MEETINGS = 20  # so many pairs of a value's rows must be expected to share a period, for their absence to tell

OF_BORROWERS = re.compile(  # a column's whole name
    r"((account|acct|applicant|borrower|client|counterparty|customer|cust|loan|member|obligor|first|full|last) ?)?"
    r"(name|id|key|no|nr|num|number|ref)?|surname|e ?mail"
)
OF_GROUPS = re.compile(  # a word in a column's name
    r"\b(band|bin|branch|broker|bucket|channel|city|class|cohort|collateral|country|county|dealer|district|form|grade"
    r"|industry|introducer|merchant|nace|naics|office|pool|product|province|purpose|rating|region|score|sector|sic"
    r"|state|store|type|vintage)\b"
)
A_NAME = re.compile(  # of a firm or a person, or an address for mail
    r"\w.*[ ,](ltd|limited|plc|llp|llc|lp|inc|corp|co|gmbh|ag|kg|sa|sas|sarl|srl|spa|sl|bv|nv|ab|as|oy|pty|pte)"
    r"|(mr|mrs|ms|miss|dr|herr|frau|mme) .+|\S+@\S+",
    re.IGNORECASE,
)
LEAST_VALUES = 5
MOST_OF_A_BORROWER = 2400  # rows: twenty facilities for ten years of months
USUAL_FACILITIES, USUAL_MONTHS = 3, 60  # the median borrower has no more. The months are for data without dates.
NAMED_FACILITIES = 10  # where the values read as names, which is a sign in itself
MONTHS = {"month": 1, "quarter": 3, "year": 12}
# The share of the variance that lies between values. Among groups of five borrowers it is near a fifth of a borrower's.
SCORES_ALIKE, OUTCOMES_ALIKE = 0.5, 0.25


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


class _Moments(NamedTuple):
    """For each value of a column."""

    rows: Floats
    sums: Floats
    squares: Floats

    @classmethod
    def of(cls, table: Floats) -> "_Moments":
        return cls(*table[:, table[0] > 0])

    @property
    def within(self) -> Floats:
        return np.maximum(self.squares - self.sums**2 / self.rows, 0)

    @property
    def share_between(self) -> float:
        rows, values = self.rows.sum(), len(self.rows)
        if values < LEAST_VALUES or rows < 2 * values:
            return 0.0
        in_all = self.squares.sum() - self.sums.sum() ** 2 / rows
        varies = in_all > 1e-9 * self.squares.sum()
        return 1 - self.within.sum() / (rows - values) * (rows - 1) / in_all if varies else 0.0

    @property
    def are_bands(self) -> bool:
        """Whether the values lie side by side, as bands and pools of the score do. Borrowers' scores cross."""
        return bool(np.sqrt(self.within / self.rows).sum() < np.ptp(self.sums / self.rows))


@dataclass(frozen=True)
class BorrowerSearch:
    """Finds the labels that may each be one borrower's. They are pooled and never refused, as no sign is a proof."""

    config: Config
    plain: dict[str, list[str]]  # by column, the values that their counts or their text give away
    doubtful: dict[str, list[str]]  # and those that are borrowers' if their rows are alike
    named: set[str]  # the doubtful columns that read like names

    @classmethod
    def of(cls, config: Config, counts: LabelCounts) -> "BorrowerSearch":
        search, least = cls(config, {}, {}, set()), config.privacy.least_rows
        counts_people = config.is_table_of_counts or (config.weight and config.weight.kind == "frequency")
        if config.id or least == 1:
            return search
        on_a_scale = set(config.grade.columns) if config.grade else set()
        periods = len(counts.get(config.date.column, ())) if config.date else 0
        months = periods * MONTHS[config.date.period] if config.date else 0
        for column in sorted(counts.keys() & group_columns(config).keys() - on_a_scale):
            sizes = {value: rows for value, rows in sorted(counts[column].items()) if value != MISSING and rows}
            is_of_groups = OF_GROUPS.search(words_of(column))
            search.plain[column] = [] if is_of_groups else list(filter(_reads_as_name, sizes))
            if counts_people:  # a value then stands for as many people as its count says
                continue
            if _is_heading_of_names(column):
                search.plain[column] += list(sizes)
            search.plain[column] += _with_few_rows(sizes, least)
            if len(sizes) >= LEAST_VALUES and not is_of_groups:
                search._weigh(column, sizes, periods, months)
        return search

    def _weigh(self, column: str, sizes: dict[str, int], periods: int, months: int) -> None:
        """Industries and products explain scores as well as borrowers do, so the sizes must be borrowers' too."""
        is_called_so = OF_BORROWERS.fullmatch(words_of(column))
        names = [value for value in sizes if is_called_so or _reads_as_name(value)]
        is_named = len(names) >= LEAST_VALUES
        usual, largest = median(sizes.values()), max(sizes.values())
        facilities = NAMED_FACILITIES if is_named else USUAL_FACILITIES
        if usual > facilities * (months or USUAL_MONTHS) and not is_called_so:
            return
        if len(names) > FEW_VALUES:
            self.plain[column] += names
        if is_named:
            self.named.add(column)
        possible = [value for value, rows in sizes.items() if rows <= MOST_OF_A_BORROWER]
        is_panel = any(largest <= length <= 2 * usual for length in (periods, months))
        if len(possible) > FEW_VALUES or is_named or is_panel:
            self.doubtful[column] = possible

    def measure(self, batch: Batch) -> dict[tuple[str, str], Floats]:
        """The moments of the scores, and of the outcomes, for each doubtful value."""
        score = self.config.score
        found: dict[tuple[str, str], Floats] = {}
        everyone = population(batch)
        if score and everyone.score is not None:
            found |= self._moments("scores", everyone, _spread_evenly(everyone.score, score.ceiling))
        if batch.rows.outcome is not None and not batch.rows.outcome.dtype.names:  # one number a row
            errors = batch.rows.outcome.astype(float)
            if score and score.kind in ("probability", "rate", "amount") and score.higher == "riskier":
                errors = errors - batch.rows.score
            found |= self._moments("outcomes", batch.rows, errors)
        return found

    def _moments(self, trait: str, rows: Rows, numbers: Floats) -> dict[tuple[str, str], Floats]:
        known = np.isfinite(numbers)
        terms = known, np.where(known, numbers, 0), np.where(known, numbers, 0) ** 2
        found = {}
        for _, column, labels in label_fields(self.config, rows):
            if values := self.doubtful.get(column):
                codes = positions(labels, values).astype(np.intp)
                sums = [np.bincount(codes, term, len(values) + 1) for term in terms]
                found[trait, column] = np.array(sums, float)[:, :-1]
        return found

    def pooled(self, measured: dict[tuple[str, str], Floats]) -> dict[str, dict[str, str]]:
        """By column, each value that is to be pooled. A segment keeps a stand-in, under which it is judged apart."""
        values = dict(self.plain)
        for (trait, column), table in measured.items():
            moments = _Moments.of(table)
            if trait == "scores":
                alike = moments.share_between > SCORES_ALIKE and (column in self.named or not moments.are_bands)
            else:
                alike = moments.share_between > OUTCOMES_ALIKE
            if alike:
                values[column] = values[column] + self.doubtful[column]
        apart = only_segments(self.config)
        return {
            column: {value: _stand_in(value) if column in apart else OTHER for value in own}
            for column, own in values.items()
            if own
        }


def _stand_in(name: str) -> str:
    """The same in every review, so that a finding keeps its identifier."""
    return f"{STAND_IN}{zlib.crc32(name.encode()):08x})"


def _reads_as_name(value: str) -> bool:
    return bool(A_NAME.fullmatch(value.replace(".", "")))


def _is_heading_of_names(column: str) -> bool:
    """As `customer_name` is. `customer` may hold kinds of customer, and `card_name` products."""
    heading = words_of(column)
    return bool(OF_BORROWERS.fullmatch(heading)) and heading.endswith(("name", "mail"))


def _with_few_rows(sizes: dict[str, int], least: int) -> list[str]:
    """Where most rows are in values that one borrower could fill, those that too few borrowers could."""
    in_few_rows = sum(rows for rows in sizes.values() if rows <= MOST_REPEATS)
    if len(sizes) <= FEW_VALUES or in_few_rows <= MOST_ROWS * sum(sizes.values()):
        return []
    return [value for value, rows in sizes.items() if rows <= (least - 1) * MOST_REPEATS]


def _spread_evenly(risks: Floats, ceiling: float | None) -> Floats:
    """Probabilities as log-odds, or a few months before a default would outweigh all the others."""
    if not ceiling:
        return risks
    shares = np.clip(np.abs(risks) / ceiling, 1e-6, 1 - 1e-6)
    return np.log(shares / (1 - shares))
