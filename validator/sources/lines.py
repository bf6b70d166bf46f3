"""Some raw lines of a data set, and the plan by which their cells are read or refused."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from validator.batches.rows import MISSING, Floats
from validator.config.days import days_of
from validator.config.model import Config
from validator.config.roles import case_sensitive_columns
from validator.config.spelling import label_key, quoted, tidy
from validator.errors import DataError
from validator.outcomes.decoding import CellValue, Decoder, Mask
from validator.sources import dates, numbers
from validator.sources.cells import MIXED, Codes, as_text, encode, simplified, split
from validator.sources.numbers import NO_NUMBER

PERCENT_AMONG_NUMBERS = (
    "is text among numbers, which may be fractions: a cell that Excel shows as 2.5% holds 0.025. "
    "If they are, remove `kind: percent`. If not, retype this cell without its sign."
)


@dataclass(frozen=True)
class Plan:
    config: Config
    samples: tuple[str, ...]
    decoder: Decoder
    date_format: str | None = None
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by column, then by code
    marks: Mapping[str, str | None] = field(default_factory=dict)  # each column's decimal mark, where it is known
    date_orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # that each column of dates leaves open
    categories: frozenset[str] = frozenset()  # the features that are not numeric

    @cached_property
    def case_sensitive(self) -> set[str]:
        return case_sensitive_columns(self.config)

    def shown(self, column: str, text: str) -> str:
        return self.value_labels.get(column, {}).get(text, text)

    def key(self, column: str, text: str) -> str:
        """What a value in the config and a cell of this column must share to match."""
        return tidy(text) if column in self.case_sensitive else label_key(text)

    def keys(self, column: str, text: str) -> frozenset[str]:
        """What the config may call a cell: its code or its value label, unless that label is another number."""
        label = self.key(column, self.shown(column, text))
        return frozenset([label] if label.isdigit() else [label, self.key(column, text)])

    def value(self, column: str, text: str) -> CellValue:
        return CellValue(text, self.shown(column, text), self.keys(column, text), label_key(text) in NO_NUMBER)


class CellError(DataError):
    """A fault in a column, at `row` of the raw frame if it is in one cell. The caller knows the file and the line."""

    def __init__(self, message: str, row: int | None = None) -> None:
        super().__init__(message)
        self.row = row


@dataclass(frozen=True)
class RawLines:
    frame: pl.DataFrame
    plan: Plan
    positions: NDArray[np.intp] | None = None  # of these lines in the raw frame, if they are not all of it
    lenient: bool = False  # a cell that cannot be read counts as blank

    @classmethod
    def of(cls, raw: pl.DataFrame, plan: Plan) -> "RawLines":
        for column in raw:
            if column.dtype.is_nested() and column.dtype != MIXED:
                raise CellError(f"column {quoted(column.name)} holds lists or records. It needs one value in each row.")
        return cls(pl.DataFrame({column.name: simplified(column) for column in raw}), plan)

    def __len__(self) -> int:
        return self.frame.height

    def only(self, keep: Mask) -> "RawLines":
        if keep.all():
            return self
        positions = np.flatnonzero(keep) if self.positions is None else self.positions[keep]
        return replace(self, frame=self.frame.filter(pl.Series(keep)), positions=positions)

    def refuse(self, column: str, wrong: Mask, problem: str) -> None:
        """Raises for the first wrong cell, if there is one. An identifier is never shown."""
        if self.lenient or not wrong.any():
            return
        row = int(wrong.argmax())
        cell = as_text(self.frame[column].slice(row, 1))[0]
        value = "the cell" if column == self.plan.config.id or not cell else quoted(cell)
        position = row if self.positions is None else int(self.positions[row])
        raise CellError(f"column {quoted(column)}: {value} {problem}", position)

    def values(self, column: str) -> tuple[Codes, list[CellValue]]:
        codes, texts = encode(self.frame[column])
        return codes, [self.plan.value(column, text) for text in texts]

    def labelled_values(self, column: str) -> list[CellValue]:
        return [self.plan.value(column, code) for code in self.plan.value_labels.get(column, {})]

    def labelled(self, column: str, codes: Codes, texts: list[str], label_of: Callable[[str], str]) -> list[str]:
        """A label for each distinct text, where a ValueError says what is wrong with one."""
        labels = []
        problems = {}
        for code, text in enumerate(texts):
            try:
                labels.append(label_of(text) or MISSING)
            except ValueError as error:
                labels.append(MISSING)
                problems[code] = str(error)
        if problems:
            wrong = np.isin(codes, list(problems))
            self.refuse(column, wrong, problems[int(codes[wrong.argmax()])])
        return labels

    def periods(self, column: str, length: str | None) -> tuple[Codes, list[str]]:
        """A code for each line, and each code's period. With no `length`, the shortest that its date names."""
        cells = dates.without_time(self.frame[column])
        date_format = None if cells.dtype == pl.Date else self.plan.date_format  # true dates need none
        orders = self.plan.date_orders[column]

        def period_of(text: str) -> str:
            return "" if dates.is_blank(text) else dates.period(text, length, orders, date_format)

        codes, texts = encode(cells)
        return codes, self.labelled(column, codes, texts, period_of)

    def days(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last day that each line's date covers, which differ for a month. NaT where it is blank."""
        codes, periods = self.periods(column, None)
        spans = np.array([days_of(period) or (None, None) for period in periods], "datetime64[D]").reshape(-1, 2)
        return spans[:, 0].take(codes), spans[:, 1].take(codes)

    def numbers(self, column: str, *, in_percent: bool = False, other_fix: str = "") -> Floats:
        """NaN where a cell is missing."""
        cells = self.frame[column]
        typed, text = (cells, None) if cells.dtype == pl.Boolean else split(cells)
        if text is not None:
            parsed = self._parsed(column, text, in_percent, other_fix)
            if in_percent and typed is not None and typed.count():
                self.refuse(column, text.str.contains("%").fill_null(False).to_numpy(), PERCENT_AMONG_NUMBERS)
            cells = parsed if typed is None else parsed.fill_null(typed)
        values = cells.cast(pl.Float64).to_numpy()
        self.refuse(column, np.isinf(values), "is not a finite number. Correct or blank it.")
        return np.where(np.isinf(values), np.nan, values) if self.lenient else values

    def _parsed(self, column: str, text: pl.Series, in_percent: bool, other_fix: str) -> pl.Series:
        mark = self.plan.marks.get(column)
        parsed = numbers.parse(text, mark, in_percent=in_percent)
        if parsed.null_count() > text.null_count():
            unread = (parsed.is_null() & text.is_not_null()).to_numpy(writable=True)
            unread[unread] = ~numbers.is_missing(text.filter(unread)).to_numpy()
            if unread.any():
                self.refuse(column, unread, _not_a_number(text.filter(unread).head(1), mark, other_fix))
        return parsed


def _not_a_number(cell: pl.Series, mark: str | None, other_fix: str) -> str:
    if not numbers.count_numbers(cell).numbers:
        return f"is not a number. Correct or blank it{other_fix}."
    if mark is None:
        return (
            'could have a decimal mark or a thousands mark, and nothing shows which. Set dataset.decimal to "." or ",".'
        )
    name = "point" if mark == "." else "comma"
    return f"does not fit a column read with a decimal {name}. Write all its numbers one way, or set dataset.decimal."
