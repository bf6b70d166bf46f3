"""Borrowers: how many each sample has, how often they repeat, and how many it shares with development."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from typing import Self

import numpy as np

from validator.batches.reshape import by_borrower_and_level, first_rows, take
from validator.batches.rows import Rows
from validator.summaries.base import Gathering, summary


@dataclass(frozen=True)
class Census:
    rows: int
    borrowers: int
    blank: int  # rows without an identifier
    duplicates: int  # rows that repeat a borrower within a period or, with no date, at all
    shared: int  # borrowers who are in the development sample too
    most_rows: int  # of one borrower

    @property
    def repeats(self) -> bool:
        return self.rows > self.borrowers

    def __add__(self, other: Self) -> Self:
        added = type(self)(*(ours + theirs for ours, theirs in zip(astuple(self), astuple(other), strict=True)))
        return replace(added, most_rows=max(self.most_rows, other.most_rows))


@summary("once")
def census_by_sample(gathering: Gathering, _: str) -> dict[str, Census]:
    """Empty where the config has no `id`."""
    if not (gathering.config.id and any(map(gathering.config.reads_outcomes, gathering.gathered.samples))):
        return {}
    return gathering.unscored.run_by_borrower(census_task(gathering, gathering.config.is_table_of_counts)) or {}


def census_task(gathering: Gathering, counts_table: bool) -> Callable[[dict[str, Rows]], dict[str, Census]]:
    development = gathering.gathered.development

    def task(samples: dict[str, Rows]) -> dict[str, Census]:
        return {
            name: _count(rows, samples[development] if development and development != name else None, counts_table)
            for name, rows in samples.items()
        }

    return task


def has_repeats(gathering: Gathering, sample: str) -> bool:
    """Whether some borrower has several rows in the sample, so that errors must be clustered."""
    census = gathering.need(census_by_sample, sample).get(sample)
    return census is not None and census.repeats


def most_rows_of_a_borrower(gathering: Gathering, sample: str) -> int:
    census = gathering.need(census_by_sample, sample).get(sample)
    return max(1, census.most_rows) if census else 1


def _count(rows: Rows, development: Rows | None, counts_table: bool) -> Census:
    assert rows.borrower is not None
    starts = first_rows(rows)
    borrowers = rows.borrower[starts]
    known = borrowers[borrowers != 0]
    # A line of a table of counts is two rows, one for each class, and no duplicate of itself.
    parts = [take(rows, rows.outcome), take(rows, ~rows.outcome)] if counts_table else [rows]
    return Census(
        rows=len(rows),
        borrowers=len(borrowers),
        blank=len(borrowers) - len(known),
        duplicates=max(map(_duplicates, parts)) if rows.month is None else 0,  # a panel with any is refused
        shared=_count_among(known, development) if development else 0,
        most_rows=int(np.diff(starts, append=len(rows)).max(initial=0)),
    )


def _duplicates(rows: Rows) -> int:
    if rows.period is None:
        return len(rows) - len(first_rows(rows))
    _, starts = by_borrower_and_level(rows, rows.period)
    return len(rows) - len(starts)


def _count_among(borrowers: np.ndarray, rows: Rows) -> int:
    assert rows.borrower is not None
    nearest = np.searchsorted(rows.borrower, borrowers) % len(rows)
    return int(np.count_nonzero(rows.borrower[nearest] == borrowers))
