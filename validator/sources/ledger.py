"""Keeps account of a source's batches, for the faults that only all of them together show."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Self

import numpy as np
import polars as pl

from validator.batches.rows import MISSING, Batch, Labels, Rows
from validator.config.spelling import label_key, quoted
from validator.sources.cells.labels import encode, simplified
from validator.sources.cells.numbers import count_numbers
from validator.sources.normalise import MISSING_OUTCOME
from validator.sources.plan import MOST_LEVELS, Plan
from validator.sources.reading import CellError, too_many_levels
from validator.text import listing, plural

FEW = 50  # values that can be a column's groups, however few rows each has


class Ledger:
    lock = threading.Lock()  # shared, so that a ledger can be sent to another process

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.rows = 0
        self.read = Counter[str]()
        self.has_non_events = False
        self.excluded: dict[str, Counter[str]] = defaultdict(Counter)
        self.levels: dict[tuple[str, str], set[str]] = defaultdict(set)  # by use and column
        # For a table of counts, by sample: the sums of its events and non-events, and the largest of each.
        self.sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
        self.largest: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
        # The values that `where` asks for and has not yet met, by column; and some that it has met instead.
        self.unmet: dict[str, dict[str, str]] = defaultdict(dict)
        self.met: dict[str, set[str]] = defaultdict(set)
        for name in plan.samples:
            for column, values in plan.config.samples[name].where.items():
                self.unmet[column] |= {label_key(value): value for value in values}

    def add(self, raw: pl.DataFrame, batches: Mapping[str, Batch]) -> None:
        met = {column: encode(simplified(raw[column]))[1] for column, unmet in self.unmet.items() if unmet}
        with self.lock:
            self.rows += raw.height
            for column, levels in met.items():
                self.met[column].update(self.plan.shown(column, level) for level in levels[: FEW + 1])
                for key in set().union(*(self.plan.keys(column, level) for level in levels)):
                    self.unmet[column].pop(key, None)
            for name, batch in batches.items():
                self.read[name] += batch.rows_read
                self.excluded[name] += batch.excluded_rows
                rows = batch.rows
                self.has_non_events |= not rows.outcome.all()
                for use, column, labels in self._labels(rows):
                    self._add_levels(use, column, labels.levels)
                if self.plan.config.target.trials and rows.weight is not None:
                    classes = [rows.weight[rows.outcome], rows.weight[~rows.outcome]]
                    self.sums[name] += [weights.sum() for weights in classes]
                    self.largest[name] = np.maximum(self.largest[name], [w.max(initial=0) for w in classes])

    def __iadd__(self, other: Self) -> Self:
        """Takes in the account of other parts of the same source."""
        self.rows += other.rows
        self.has_non_events |= other.has_non_events
        for name in self.plan.samples:
            self.read[name] += other.read[name]
            self.excluded[name] += other.excluded[name]
            self.sums[name] += other.sums[name]
            self.largest[name] = np.maximum(self.largest[name], other.largest[name])
        for (use, column), levels in other.levels.items():
            self._add_levels(use, column, levels)
        for column, unmet in other.unmet.items():
            self.unmet[column] = {key: value for key, value in unmet.items() if key in self.unmet[column]}
            self.met[column] = set(sorted(self.met[column] | other.met[column])[: FEW + 1])
        return self

    def _add_levels(self, use: str, column: str, levels: Iterable[str]) -> None:
        self.levels[use, column].update(levels)
        if len(self.levels[use, column]) > MOST_LEVELS[use]:
            raise CellError(too_many_levels(column, use))

    def _labels(self, rows: Rows) -> Iterator[tuple[str, str, Labels]]:
        config = self.plan.config
        yield from (("segments", column, labels) for column, labels in rows.segments.items())
        yield from (("features", column, held) for column, held in rows.features.items() if isinstance(held, Labels))
        if config.date and rows.period:
            yield "date", config.date.column, rows.period
        if config.grade and rows.grade:
            yield "grade", config.grade.column, rows.grade
        if config.grade and config.grade.previous and rows.previous_grade:
            yield "grade", config.grade.previous, rows.previous_grade

    def faults(self) -> Iterator[str]:
        config = self.plan.config
        if not self.rows:
            yield "there are no rows of data, only the column names."
            return
        for name in self.plan.samples:
            if not self.read[name]:
                yield f"sample {quoted(name)} has no rows: none matches its `where`.{self._instead(name)}"
            elif self.read[name] == self.excluded[name].total():
                reasons = listing(f"{reason} ({count:,})" for reason, count in self.excluded[name].items())
                yield f"sample {quoted(name)} has no usable rows. All are excluded: {reasons}. Check those columns."
            elif self.read[name] > 3 and self.sums[name].all() and (2 * self.largest[name] == self.sums[name]).all():
                yield f"one row of sample {quoted(name)} has the sum of all the others' counts. Delete that total."
        missing = sum(self.excluded[name][MISSING_OUTCOME] for name in self.plan.samples)
        used = self.read.total() - sum(excluded.total() for excluded in self.excluded.values())
        if missing and used and config.target.column and not self.has_non_events:
            yield (
                f"column {quoted(config.target.column)} holds only events and {plural(missing, 'missing outcome')}. "
                'If a blank or a word such as None means no event, list it under target.non_event; a blank is "".'
            )
        undeclared = {feature.column for feature in config.features if not feature.kind} - self.plan.value_labels.keys()
        for (use, column), levels in self.levels.items():
            alone = len(levels) > max(FEW, 0.9 * self.rows) and not (config.target.trials or config.weight)
            if alone and use != "date":
                yield (
                    f"column {quoted(column)} has a different value in nearly every row, so it cannot be used in "
                    f"`{use}`. Is it an identifier? Name it under `id` instead."
                )
            elif use == "features" and column in undeclared:
                numbers, words = count_numbers(pl.Series(list(levels - {MISSING}), dtype=pl.String))
                if words and numbers > words:
                    yield (
                        f"feature {quoted(column)} starts with words but holds mostly numbers. "
                        "Give its kind: numeric to have the words pointed out, or category."
                    )

    def _instead(self, sample: str) -> str:
        """The values that the sample's `where` columns do hold, unless they could be identifiers."""
        return "".join(
            f" Column {quoted(column)} holds {listing(map(quoted, sorted(self.met[column])), 12)}."
            for column in self.plan.config.samples[sample].where
            if len(self.met[column]) <= FEW and column != self.plan.config.id
        )

    def notes(self) -> Iterator[str]:
        if self.read.total() < self.rows:
            yield f"The samples take {self.read.total():,} of its {plural(self.rows, 'row')}"
        for column, unmet in self.unmet.items():
            if unmet:
                yield f"No row has {column} {listing(map(quoted, unmet.values()))}, which a sample asks for"
