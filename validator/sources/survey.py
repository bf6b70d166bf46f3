"""Looks at a data set's first rows, and further while something is in doubt, to settle its plan."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from validator.config.roles import NUMERIC, columns_read_as, label_columns
from validator.sources.cells import dates, numbers
from validator.sources.cells.labels import as_text, encode, split
from validator.sources.cells.numbers import ValueCount
from validator.sources.lines import RawLines
from validator.sources.plan import Plan

GLANCE_ROWS = 1000
MOST_PARTS = 16  # they are held until they are read, so the search is bounded


class Survey:
    def __init__(self, plan: Plan, decimal: str | None, comma_separated: bool) -> None:
        """`plan` holds only what the config and the file declare."""
        self.plan = plan
        self.config = plan.config
        self.decimal = decimal
        self.comma_separated = comma_separated
        self.rows = 0
        self.marks: dict[str, Counter[str]] = defaultdict(Counter)
        self.undeclared = {feature.column: ValueCount() for feature in self.config.features if not feature.kind}
        self.date_orders = list(plan.date_orders)
        self.dates: set[str] = set()
        self.untidy: set[str] = set()  # the columns with a cell that is not a plain number

    def look(self, raw: pl.DataFrame) -> bool:
        """Takes in one more part, and says whether that settles everything."""
        lines = RawLines.of(raw, self.plan)
        in_a_sample = np.logical_or.reduce(list(lines.samples().values()))
        lines = lines.only(in_a_sample)
        in_glance = np.arange(len(lines)) < GLANCE_ROWS
        for chosen in (in_glance, ~in_glance):
            if chosen.any():
                self._take_in(lines.only(chosen))
            if self._is_settled():
                return True
        return False

    def _take_in(self, lines: RawLines) -> None:
        frame = lines.frame
        for column, seen in self.undeclared.items():
            if not seen:
                self.undeclared[column] = self._count_values(frame[column])
        for column in self._numeric_columns():
            _, text = split(frame[column])
            if text is not None and not self._own_mark(column):
                self.marks[column] += numbers.marks_shown(text)
                if text.cast(pl.Float64, strict=False).null_count() > text.null_count():
                    self.untidy.add(column)
        if self.config.date and not self.plan.date_format:
            _, texts = encode(dates.without_time(frame[self.config.date.column]))
            self.date_orders = dates.orders_left(texts, self.date_orders)
            self.dates.update(text for text in texts if dates.readings(text))
        self.plan.decoder.survey(lines)
        self.rows += len(lines)

    def _count_values(self, column: pl.Series) -> ValueCount:
        distinct = as_text(column.unique()).drop_nulls()
        if labels := self.plan.value_labels.get(column.name):
            labelled = sum(code in labels for code in distinct)
            return ValueCount(numbers=len(distinct) - labelled, words=labelled)
        return ValueCount(numbers=len(distinct)) if column.dtype.is_numeric() else numbers.count_numbers(distinct)

    def _numeric_columns(self) -> list[str]:
        declared = [feature.column for feature in self.config.features if feature.kind == "numeric"]
        found = [column for column, seen in self.undeclared.items() if not seen.is_category]
        columns = [*self.plan.decoder.number_columns(), *columns_read_as(self.config, *NUMERIC), *declared, *found]
        return list(dict.fromkeys(columns))

    def _own_mark(self, column: str) -> str | None:
        shown = self.marks[column]
        return max(".,", key=lambda mark: shown[mark]) if shown["."] or shown[","] else None

    def decimal_marks(self) -> dict[str, str | None]:
        """A column's own evidence; else that of the file's other columns, if they agree."""
        own = {column: self._own_mark(column) for column in self._numeric_columns()}
        shown = set(filter(None, own.values()))
        shared = shown.pop() if len(shown) == 1 else None
        marks = {column: self.decimal or mark or shared for column, mark in own.items()}
        if self.comma_separated:  # where 1.234 is no thousand
            marks |= {column: "." for column, mark in marks.items() if not mark and column not in self.untidy}
        return marks

    def _is_settled(self) -> bool:
        kinds_known = all(self.undeclared.values())
        marks_known = all(mark or not self.marks[column] for column, mark in self.decimal_marks().items())
        return self.rows > 0 and kinds_known and marks_known and self._dates_known() and self.plan.decoder.is_settled()

    def _dates_known(self) -> bool:
        if not self.config.date or self.plan.date_format:
            return True
        orders = dates.settled_orders(self.dates, self.date_orders)
        return bool(self.dates) and all(len(dates.readings(text).keys() & orders) <= 1 for text in self.dates)

    def plain_numbers(self, plan: Plan) -> frozenset[str]:
        """The columns that a text reader may parse as it reads: all seen of them were plain numbers."""
        columns = {column for column, mark in plan.marks.items() if mark == "."} | plan.decoder.plain_columns()
        return frozenset(columns - self.untidy - plan.categories - label_columns(self.config, plan.samples).keys())


def agree(surveys: Sequence[Survey]) -> list[Plan]:
    """A plan for each data set. A feature's kind, and what the outcomes mean, are the same in all of them."""
    config = surveys[0].config
    categories = {feature.column for feature in config.features if feature.kind == "category"}
    for column in surveys[0].undeclared:
        if sum((survey.undeclared[column] for survey in surveys), ValueCount()).is_category:
            categories.add(column)
    decoders = [survey.plan.decoder for survey in surveys]
    for decoder in decoders:
        decoder.agree(decoders)
    return [
        replace(
            survey.plan,
            marks=survey.decimal_marks(),
            date_orders=dates.settled_orders(survey.dates, survey.date_orders),
            categories=frozenset(categories),
        )
        for survey in surveys
    ]
