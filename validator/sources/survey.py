"""Looks at a data set's first rows, and further while something is in doubt, to settle its plan."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from validator.sources.cells import dates, numbers
from validator.sources.cells.labels import as_text, encode, split
from validator.sources.plan import Outcome, Plan, label_columns, numeric_columns
from validator.sources.reading import Reading

GLANCE_ROWS = 1000
MOST_PARTS = 16  # they are held until they are read, so the search is bounded


def is_category(votes: tuple[int, int]) -> bool:
    """By the counts of distinct numbers and distinct words. Among numbers, a few words are stray cells."""
    return votes[1] > votes[0]


class Survey:
    def __init__(self, plan: Plan, decimal: str | None, comma_separated: bool) -> None:
        """`plan` holds only what the config and the file declare."""
        self.plan, self.config = plan, plan.config
        self.decimal, self.comma_separated = decimal, comma_separated
        self.rows = 0
        self.marks: dict[str, Counter[str]] = defaultdict(Counter)
        self.votes = {feature.column: (0, 0) for feature in self.config.features if not feature.kind}
        self.other_outcomes = Counter[str]()
        self.date_orders = list(plan.date_orders)
        self.dates: set[str] = set()
        self.untidy: set[str] = set()  # the columns with a cell that is not a plain number

    def look(self, raw: pl.DataFrame) -> bool:
        """Takes in one more part, and says whether that settles everything."""
        reading = Reading.of(raw, self.plan)
        masks = list(reading.samples().values())
        frame = reading.only(None if any(mask is None for mask in masks) else np.any(np.array(masks), 0)).frame
        for rows in (frame.head(GLANCE_ROWS), frame.slice(GLANCE_ROWS)):
            if not rows.is_empty():
                self._take_in(rows)
            if self._settled():
                return True
        return False

    def _take_in(self, frame: pl.DataFrame) -> None:
        config, first = self.config, not self.rows
        self.rows += frame.height
        for column, votes in self.votes.items():
            if not any(votes):
                self.votes[column] = self._vote(frame[column])
        for column in self._numeric():
            text = split(frame[column])[1]
            if text is not None and (first or not self._own_mark(column)):
                self.marks[column] += numbers.marks_shown(text)
                if text.cast(pl.Float64, strict=False).null_count() > text.null_count():
                    self.untidy.add(column)
        if target := config.target.column:
            codes, levels = encode(frame[target])
            if not set(as_text(frame[target].unique())) <= {"0", "1", None}:
                self.untidy.add(target)
            for level, count in zip(levels, np.bincount(codes), strict=True):
                if self.plan.outcome(level) == Outcome.UNKNOWN:
                    self.other_outcomes[level] += int(count)
        if config.date and not self.plan.date_format:
            texts = encode(dates.without_time(frame[config.date.column]))[1]
            self.date_orders = dates.orders_left(texts, self.date_orders)
            self.dates.update(text for text in texts if dates.readings(text))

    def _vote(self, column: pl.Series) -> tuple[int, int]:
        distinct = as_text(column.unique()).drop_nulls()
        if labels := self.plan.value_labels.get(column.name):
            labelled = sum(code in labels for code in distinct)
            return len(distinct) - labelled, labelled
        return (len(distinct), 0) if column.dtype.is_numeric() else numbers.count_numbers(distinct)

    def _numeric(self) -> list[str]:
        features = [
            feature.column
            for feature in self.config.features
            if feature.kind == "numeric" or (not feature.kind and not is_category(self.votes[feature.column]))
        ]
        return list(dict.fromkeys([*numeric_columns(self.config), *features]))

    def _own_mark(self, column: str) -> str | None:
        shown = self.marks[column]
        return max(".,", key=lambda mark: shown[mark]) if shown["."] or shown[","] else None

    def decimal_marks(self) -> dict[str, str | None]:
        """A column's own evidence; else that of the file's other columns, if they agree."""
        own = {column: self._own_mark(column) for column in self._numeric()}
        shown = set(filter(None, own.values()))
        shared = shown.pop() if len(shown) == 1 else None
        marks = {column: self.decimal or mark or shared for column, mark in own.items()}
        if self.comma_separated:  # where 1.234 is no thousand
            marks |= {column: "." for column, mark in marks.items() if not mark and column not in self.untidy}
        return marks

    def _settled(self) -> bool:
        config, orders = self.config, self.date_orders
        return not (
            not self.rows
            or not all(any(votes) for votes in self.votes.values())
            or (config.target.event and not config.target.non_event and not self.other_outcomes)
            or any(not mark and self.marks[column] for column, mark in self.decimal_marks().items())
            or (config.date and not self.plan.date_format and not self.dates)
            or any(len(dates.readings(text).keys() & orders) > 1 for text in self.dates)
        )

    def plain_numbers(self, plan: Plan) -> frozenset[str]:
        """The columns that a text reader may parse as it reads: all seen of them were plain numbers."""
        columns = {column for column, mark in plan.marks.items() if mark == "."}
        if self.config.target.column and not self.config.target.event:
            columns.add(self.config.target.column)
        return frozenset(columns - self.untidy - plan.categories - label_columns(self.config, plan.samples).keys())


def agree(surveys: Sequence[Survey]) -> list[Plan]:
    """A plan for each data set. A feature's kind and the non-event are the same in all of them."""
    config = surveys[0].config
    categories = {feature.column for feature in config.features if feature.kind == "category"}
    for column in surveys[0].votes:
        votes = [survey.votes[column] for survey in surveys]
        if is_category((sum(count for count, _ in votes), sum(count for _, count in votes))):
            categories.add(column)
    non_event: set[str] = set()
    if config.target.column and config.target.event and not config.target.non_event:
        others = [(count, text, s.plan) for s in surveys for text, count in s.other_outcomes.items()]
        if others:  # the commonest: any other is refused when it is read
            _, text, plan = max(others, key=lambda other: other[:2])
            non_event = plan.keys(config.target.column, text)
    return [
        replace(
            survey.plan,
            marks=survey.decimal_marks(),
            date_orders=dates.settled_orders(survey.dates, survey.date_orders),
            categories=frozenset(categories),
            non_event=frozenset(non_event),
        )
        for survey in surveys
    ]
