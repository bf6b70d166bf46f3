"""Reads events and non-events, from a column of outcomes or a table of counts, and says how they were read."""

import calendar
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np

from validator.batches.reshape import take
from validator.batches.rows import Floats, Rows
from validator.config.spelling import quoted
from validator.config.target import Target, Words
from validator.outcomes.decoding import MISSING_OUTCOME, Cells, CellValue, DecodedLines, Decoder
from validator.text import listing, named, plural, with_article

INDETERMINATE = "indeterminate outcome"
MOST_SHOWN = 20  # a column with more values than this may hold borrowers' own, so a message lists none


def binary_decoder(target: Target) -> Decoder:
    if target.events and target.trials:
        return CountsDecoder(target.events, target.trials)
    return EventDecoder(target)


class Meaning(IntEnum):
    NON_EVENT = 0
    EVENT = 1
    INDETERMINATE = 2
    MISSING = 3
    UNKNOWN = 4


class EventDecoder(Decoder):
    """Each line is one observation, and the config says which values mean what."""

    def __init__(self, target: Target) -> None:
        column = target.column or target.in_default
        assert column
        self.target = target
        self.column = column
        self.infers_non_event = bool(target.event and not target.non_event)
        self.inferred_non_event: frozenset[str] = frozenset()  # the keys of the one other outcome
        self.unlisted = Counter[CellValue]()  # the surveyed values that the config does not account for
        self.labelled: list[CellValue] = []
        self.only_digits = True  # every surveyed cell is 0, 1 or blank

    def meaning(self, value: CellValue) -> Meaning:
        target = self.target
        neither = Meaning.INDETERMINATE if target.indeterminate_as == "excluded" else Meaning.NON_EVENT
        listed = [
            (Meaning.EVENT, target.event or ["1"]),
            (Meaning.NON_EVENT, target.non_event if target.event else ["0"]),
            (neither, target.indeterminate),
        ]
        for meaning, labels in listed:
            if value.is_among(labels):
                return meaning
        if value.keys & self.inferred_non_event:
            return Meaning.NON_EVENT
        return Meaning.MISSING if value.is_missing else Meaning.UNKNOWN

    def survey(self, cells: Cells) -> None:
        codes, values = cells.values(self.column)
        self.labelled = cells.labelled_values(self.column)
        self.only_digits &= all(value.text in ("0", "1", "") for value in values)
        for value, lines in zip(values, np.bincount(codes), strict=True):
            if self.meaning(value) == Meaning.UNKNOWN:
                self.unlisted[value] += int(lines)

    def is_settled(self) -> bool:
        return bool(self.unlisted) or not self.infers_non_event

    def agree(self, decoders: Sequence[Self]) -> None:
        """The non-event is the commonest unlisted value. Any other is refused when it is read."""
        candidates = [candidate for decoder in decoders for candidate in decoder.unlisted.items()]
        if self.infers_non_event and candidates:
            commonest, _ = max(candidates, key=lambda candidate: (candidate[1], candidate[0].text))
            self.inferred_non_event = commonest.keys

    def plain_columns(self) -> set[str]:
        return {self.column} if self.only_digits and not self.target.event else set()

    def decode(self, cells: Cells, weight: Floats | None) -> DecodedLines:
        codes, values = cells.values(self.column)
        meanings = {value: self.meaning(value) for value in values}
        by_line = np.array([meanings[value] for value in values], np.uint8).take(codes)
        if Meaning.UNKNOWN in meanings.values():
            cells.refuse(self.column, by_line == Meaning.UNKNOWN, self._why_unknown(meanings))
            by_line = np.where(by_line == Meaning.UNKNOWN, np.uint8(Meaning.MISSING), by_line)  # where it is lenient
        event = by_line == np.uint8(Meaning.EVENT)
        missing = by_line == np.uint8(Meaning.MISSING)
        indeterminate = by_line == np.uint8(Meaning.INDETERMINATE)
        excluded = {MISSING_OUTCOME: missing, INDETERMINATE: indeterminate}
        return DecodedLines(event, weight, excluded)

    def _why_unknown(self, meanings: Mapping[CellValue, Meaning]) -> str:
        event = self.target.event
        held = [value.shown for value, meaning in meanings.items() if meaning != Meaning.MISSING]
        if len(held) > MOST_SHOWN:
            return (
                "is not an outcome, and the column has many different values. Is it the right column? "
                "If it is a realised LGD, CCF or amount, set model.type to lgd, ccf or amount."
            )
        holds = f"The column holds {listing(map(quoted, held), 8)}."
        if not event and Meaning.NON_EVENT not in meanings.values():
            key = "column" if self.target.column else "in_default"
            return f"is not 0 or 1. {holds} Say which is the event: `target: {{{key}: {self.column}, event: ...}}`."
        if event and Meaning.EVENT not in meanings.values():
            holds += f" The event {quoted(event[0])} is not among them: is it misspelt?"
        others = " or target.non_event" if self.target.in_default else ", target.non_event or target.indeterminate"
        return (
            f"is neither the event nor the non-event. {holds} Correct the cell, "
            f"or list each value under target.event{others}."
        )

    def totals(self, rows: Rows) -> int:
        """The non-events."""
        return len(rows) - int(np.count_nonzero(rows.outcome))

    def faults(self, totals: Mapping[str, int], excluded: Counter[str]) -> Iterator[str]:
        missing = excluded[MISSING_OUTCOME]
        if missing and totals and not any(totals.values()):
            yield (
                f"column {quoted(self.column)} holds only events and {plural(missing, 'missing outcome')}. "
                'If a blank or a word such as None means no event, list it under target.non_event; a blank is "".'
            )

    def notes(self) -> Iterator[str]:
        events = [value for value in self.labelled if self.meaning(value) == Meaning.EVENT]
        if events:
            yield f"The event is {listing(f'{value.text} ({value.shown})' for value in events)}"
        if self.inferred_non_event and self.unlisted:
            other, _ = self.unlisted.most_common(1)[0]
            yield f"The non-event is {quoted(other.shown)}, the only other outcome"


@dataclass(frozen=True)
class TableTotals:
    """Of some lines of counts. Each field has the events' and then the non-events'."""

    lines: np.ndarray  # those with any
    total: Floats
    largest: Floats

    def __add__(self, other: "TableTotals") -> "TableTotals":
        return TableTotals(self.lines + other.lines, self.total + other.total, np.maximum(self.largest, other.largest))


class CountsDecoder(Decoder):
    """Each line counts events out of trials, and becomes a weighted row of events and one of non-events."""

    def __init__(self, events_column: str, trials_column: str) -> None:
        self.events_column = events_column
        self.trials_column = trials_column

    def number_columns(self) -> list[str]:
        return [self.events_column, self.trials_column]

    def decode(self, cells: Cells, weight: Floats | None) -> DecodedLines:
        """Until `expand`, a line's outcome is the weight of its events."""
        counts = {column: self._counts(cells, column) for column in self.number_columns()}
        events = counts[self.events_column]
        trials = counts[self.trials_column]
        name = quoted(self.trials_column)
        cells.refuse(self.events_column, events > trials, f"is more than this row's {name}. Are they swapped?")
        cells.refuse(
            self.events_column,
            np.isnan(events) & (trials > 0),  # pivot tables, outer joins and accountants write zero so
            f"gives no count, though the row has {name}. Write 0 if there were none, or delete the row.",
        )
        missing = np.isnan(events + trials)
        times = 1.0 if weight is None else weight
        return DecodedLines(events * times, trials * times, {MISSING_OUTCOME: missing}, counts=counts)

    def sizes(self, cells: Cells, weight: Floats | None) -> Floats:
        trials = self._counts(cells, self.trials_column)
        return trials if weight is None else trials * weight

    def _counts(self, cells: Cells, column: str) -> Floats:
        counts = cells.numbers(column)
        cells.refuse(column, (counts < 0) | (counts % 1 > 0), "is not a count. It must be a whole number, 0 or more.")
        return counts

    def expand(self, rows: Rows) -> Rows:
        assert rows.weight is not None
        if rows.exposure is not None:  # a line gives the total of its observations
            rows = replace(rows, exposure=rows.exposure / rows.weight)
        events = rows.outcome
        weight = np.concatenate([events, rows.weight - events])
        filled = np.flatnonzero(weight > 0)
        lines = filled % max(len(rows), 1)
        return replace(take(rows, lines), outcome=filled < len(rows), weight=weight[filled])

    def totals(self, rows: Rows) -> TableTotals:
        assert rows.weight is not None
        counts = np.array([rows.outcome, ~rows.outcome]) * rows.weight
        return TableTotals(np.count_nonzero(counts, axis=1), counts.sum(axis=1), counts.max(axis=1, initial=0))

    def faults(self, totals: Mapping[str, TableTotals], excluded: Counter[str]) -> Iterator[str]:
        for sample, table in totals.items():
            one_line_sums_the_rest = (table.total > 0) & (2 * table.largest == table.total)
            if table.lines.max() > 3 and one_line_sums_the_rest.all():
                yield f"one row of sample {quoted(sample)} has the sum of all the others' counts. Delete that total."


def values_in_words(values: Iterable[str]) -> str:
    return listing(f"“{value}”" for value in values)


def events_in_words(target: Target) -> str:
    return values_in_words(target.event) or "1 or true"


def describe_outcome(target: Target, words: Words) -> Iterator[str]:
    if target.in_default:
        yield from _describe_panel(target, words)
    elif target.column is None:
        events, trials = named(str(target.events)), named(str(target.trials))
        yield f"Each line counts {words.events} in the column {events} out of those in {trials}."
    else:
        others = values_in_words(target.non_event) or ("the one other value" if target.event else "0 or false")
        meanings = f"{events_in_words(target)} for {words.events} and {others} for {words.non_events}"
        yield f"The outcome is the column {named(target.column)}, with {meanings}."
    if target.indeterminate:
        treatment = f"counted as {words.non_events}"
        if target.indeterminate_as == "excluded":
            treatment = "excluded, except from the checks of stability"
        yield f"Indeterminate outcomes ({listing(target.indeterminate)}) are {treatment}."


def _describe_panel(target: Target, words: Words) -> Iterator[str]:
    months = listing(calendar.month_name[month] for month in target.snapshot_months)
    yield (
        f"The data is a panel, with a snapshot every {'month' if target.snapshots == 'month' else months}. "
        f"An account that performs then is {with_article(words.event)} if the column "
        f"{named(str(target.in_default))} is {events_in_words(target)} in any of the next {target.window} months."
    )
    if target.closed:
        yield f"Closures are read from the column {named(target.closed)}."
