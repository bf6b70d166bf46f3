"""Looks at a data set's first rows, and further while something is in doubt, to settle its plan."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from validator.config.roles import NUMERIC, columns_read_as, label_columns, wanted_columns
from validator.outcomes.decoding import Mask
from validator.sources import dates, numbers
from validator.sources.cells import as_text, split
from validator.sources.dates import DatesSeen
from validator.sources.filters import matching, windows_of
from validator.sources.lines import Plan, RawLines
from validator.sources.numbers import ValueCount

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
        self.wanted = wanted_columns(self.config, plan.samples)
        self.with_outcomes = [name for name in plan.samples if self.config.reads_outcomes(name)]
        self.marks: dict[str, Counter[str]] = defaultdict(Counter)
        self.undeclared = {feature.column: ValueCount() for feature in self.config.inputs if not feature.kind}
        self.dated = [column for column, key in self.wanted.items() if key == "target.defaulted"]
        self.dated += [self.config.date.column] if self.config.date else []
        self.dates = {column: DatesSeen() for column in self.dated}
        self.ranges = [pair for chosen in self.config.filters(plan.samples).values() for pair in chosen.ranges.items()]
        self.untidy: set[str] = set()  # the columns with a cell that is not a plain number

    def look(self, raw: pl.DataFrame) -> bool:
        """Takes in one more part, and says whether that settles everything."""
        lines = RawLines.of(raw, self.plan)
        self._take_in_ranges(lines.frame)
        lines = lines.only(self._in_samples(lines, self.plan.samples))
        in_glance = np.arange(len(lines)) < GLANCE_ROWS
        for chosen in (in_glance, ~in_glance):
            if chosen.any():
                self._take_in(lines.only(chosen))
            if self._is_settled():
                return True
        return False

    def _so_far(self, lines: RawLines) -> RawLines:
        """The lines as what has been seen would read them. A cell that is still in doubt is blank."""
        return replace(lines, plan=self.settled_plan(), lenient=True)

    def _in_samples(self, lines: RawLines, samples: Collection[str]) -> Mask:
        """And not excluded from them."""
        lines = self._so_far(lines)
        chosen = matching(lines, {name: self.config.samples[name] for name in samples})
        excluded = matching(lines, self.config.excluded)
        return np.logical_or.reduce([*chosen.values()]) & ~np.logical_or.reduce([*excluded.values()])

    def _take_in_ranges(self, frame: pl.DataFrame) -> None:
        """Ends such as 2024 are years where the column is the date, or holds dates that are no numbers."""
        for column, ends in self.ranges:
            cells = frame[column]
            if ends.days and (column in self.dates or not ends.numbers or _holds_dates(cells)):
                self._take_in_dates(column, cells)
            if ends.numbers and not (ends.days and column in self.dates):
                self._take_in_numbers(column, cells)

    def _take_in_dates(self, column: str, cells: pl.Series) -> None:
        seen = self.dates.setdefault(column, DatesSeen())
        if not self.plan.date_format:
            seen.take_in(cells)

    def _take_in_numbers(self, column: str, cells: pl.Series) -> None:
        _, text = split(cells)
        if text is not None and not self._own_mark(column):
            self.marks[column] += numbers.marks_shown(text)
            if text.cast(pl.Float64, strict=False).null_count() > text.null_count():
                self.untidy.add(column)

    def _take_in_outcomes(self, lines: RawLines) -> None:
        """Those that will be read: not a monitoring sample's, nor those in an open window."""
        if len(self.with_outcomes) < len(self.plan.samples):
            lines = lines.only(self._in_samples(lines, self.with_outcomes))
        if windows := windows_of(self._so_far(lines)):
            lines = lines.only(windows.closed)
        if len(lines):
            self.plan.decoder.survey(lines)

    def _take_in(self, lines: RawLines) -> None:
        frame = lines.frame
        for column, seen in self.undeclared.items():
            if not seen:
                self.undeclared[column] = self._count_values(frame[column])
        for column in self._numeric_columns():
            self._take_in_numbers(column, frame[column])
        for column in self.dated:
            self._take_in_dates(column, frame[column])
        if self.with_outcomes:
            self._take_in_outcomes(lines)
        self.rows += len(lines)

    def _count_values(self, column: pl.Series) -> ValueCount:
        distinct = as_text(column.unique()).drop_nulls()
        if labels := self.plan.value_labels.get(column.name):
            labelled = sum(code in labels for code in distinct)
            return ValueCount(numbers=len(distinct) - labelled, words=labelled)
        return ValueCount(numbers=len(distinct)) if column.dtype.is_numeric() else numbers.count_numbers(distinct)

    def _numeric_columns(self) -> list[str]:
        declared = [feature.column for feature in self.config.inputs if feature.kind == "numeric"]
        found = [column for column, seen in self.undeclared.items() if not seen.is_category]
        of_outcomes = [column for column in self.plan.decoder.number_columns() if column in self.wanted]
        in_ranges = [column for column, _ in self.ranges if column not in self.dates]
        columns = [*of_outcomes, *columns_read_as(self.config, *NUMERIC), *declared, *found, *in_ranges]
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
        dates_known = bool(self.plan.date_format) or all(seen.is_settled() for seen in self.dates.values())
        outcomes_known = not self.with_outcomes or self.plan.decoder.is_settled()
        return self.rows > 0 and kinds_known and marks_known and dates_known and outcomes_known

    def settled_plan(self) -> Plan:
        date_orders = {column: seen.settled_orders() for column, seen in self.dates.items()}
        return replace(self.plan, marks=self.decimal_marks(), date_orders=date_orders)

    def plain_numbers(self, plan: Plan) -> frozenset[str]:
        """The columns that a text reader may parse as it reads: all seen of them were plain numbers."""
        columns = {column for column, mark in plan.marks.items() if mark == "."} | plan.decoder.plain_columns()
        as_typed = plan.categories | label_columns(self.config, plan.samples).keys() | self.dates.keys()
        return frozenset((columns & self.wanted.keys()) - self.untidy - as_typed)


def _holds_dates(cells: pl.Series) -> bool:
    texts = as_text(dates.without_time(cells).drop_nulls().head(GLANCE_ROWS))
    return numbers.count_numbers(texts).is_category and any(map(dates.readings, texts.drop_nulls()))


def agree(surveys: Sequence[Survey]) -> list[Plan]:
    """A plan for each data set. A feature's kind, and what the outcomes mean, are the same in all of them."""
    config = surveys[0].config
    categories = {feature.column for feature in config.inputs if feature.kind == "category"}
    for column in surveys[0].undeclared:
        if sum((survey.undeclared[column] for survey in surveys), ValueCount()).is_category:
            categories.add(column)
    decoders = [survey.plan.decoder for survey in surveys]
    for decoder in decoders:
        decoder.agree(decoders)
    return [replace(survey.settled_plan(), categories=frozenset(categories)) for survey in surveys]
