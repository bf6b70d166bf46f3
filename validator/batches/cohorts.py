"""Default flags from a monthly panel: each snapshot's accounts are followed through their outcome window.

Source: EBA guidelines on PD estimation (EBA/GL/2017/16), paragraphs 73 to 77.
"""

from dataclasses import replace
from enum import IntEnum

import numpy as np

from validator.batches.rows import CLOSED, DEFAULTED, MISSING, NEVER, VANISHED, Labels, Rows

# Why an account-month is not in the cohort, besides a window that is still open.
BETWEEN_SNAPSHOTS = "month between snapshots"
ALREADY_IN_DEFAULT = "default at the snapshot"
ALREADY_CLOSED = "closure by the snapshot"
IMPAIRED = "stage 3 at the start"  # in a panel or not
OUTSIDE_COHORT = (BETWEEN_SNAPSHOTS, ALREADY_IN_DEFAULT, ALREADY_CLOSED, IMPAIRED)

MONTHS_APART = 1 << 20  # on the line of all accounts' months, so that no window reaches the next account


class AccountState(IntEnum):
    PERFORMING = 0
    IN_DEFAULT = 1
    CLOSED = 2
    UNKNOWN = 3


def month_number(text: str) -> int:
    """Of a text that starts as 2025-03 does."""
    return 12 * int(text[:4]) + int(text[5:7]) - 1


def month_label(number: int) -> str:
    return f"{number // 12}-{number % 12 + 1:02d}"


def by_year_of_outcomes(rows: Rows, window: int) -> Rows:
    """Yearly snapshots, named for the year in which most of their first twelve months fall: 2023 for December 2022."""
    assert rows.month is not None
    years, codes = np.unique((rows.month + min(window, 12) // 2 + 1) // 12, return_inverse=True)
    return replace(rows, period=Labels(codes.astype(np.uint16), tuple(map(str, years))))


def history_name(sample: str) -> str:
    """The name under which a source gives all its account-months, in a sample or not. `sample` is its first."""
    return f"\0{sample}"


def set_aside_name(sample: str) -> str:
    """The name under which a sample's excluded snapshots wait to be followed."""
    return f"\0\0{sample}"


def is_history(name: str) -> bool:
    """Either of those."""
    return name.startswith("\0")


class AccountHistories:
    """All the months of some accounts on one line, account after account, so that a window is a stretch of it."""

    def __init__(self, history: Rows) -> None:
        """`history` is sorted by borrower, and its outcomes are `AccountState`s."""
        assert history.borrower is not None
        self._borrowers = history.borrower
        self._grade = history.grade
        points = self._points(history)
        self._order = np.argsort(points)
        self._line = points[self._order]
        self._states = history.outcome[self._order]

    def _points(self, rows: Rows) -> np.ndarray:
        assert rows.borrower is not None and rows.month is not None
        return np.searchsorted(self._borrowers, rows.borrower) * MONTHS_APART + rows.month

    def repeated_months(self) -> np.ndarray:
        """The month of each row that repeats an account and month."""
        return self._line[1:][np.diff(self._line) == 0] % MONTHS_APART

    def followed(self, cohort: Rows, window: int) -> Rows:
        """With their outcomes and destinations. They perform at their snapshots, and their windows are closed."""
        start = self._points(cohort)
        end = start + window
        account_end = start - start % MONTHS_APART + MONTHS_APART - 1
        default_age = self.default_ages(cohort, window)
        defaulted = default_age != NEVER
        closed = self._any(self._states == AccountState.CLOSED, start + 1, end)
        seen_later = self._any(self._states != AccountState.UNKNOWN, end, account_end)

        grades = self._grades_at(end)
        first = len(grades.levels)
        codes = np.select([defaulted, closed, ~seen_later], [first, first + 1, first + 2], grades.codes.astype(int))
        levels = (*grades.levels, DEFAULTED, CLOSED, VANISHED)
        destination = Labels(codes.astype(np.min_scalar_type(len(levels))), levels)
        return replace(cohort, outcome=defaulted, destination=destination, default_age=default_age)

    def default_ages(self, cohort: Rows, months: int | np.ndarray) -> np.ndarray:
        """From each snapshot to the first default after it, if that is within so many months."""
        start = self._points(cohort)
        defaults = np.append(self._line[self._states == AccountState.IN_DEFAULT], np.iinfo(np.int64).max)
        ages = defaults[np.searchsorted(defaults, start, side="right")] - start
        return np.where(ages <= months, ages, NEVER).astype(np.int16)

    def _any(self, chosen: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """Whether any chosen month lies in each stretch, both ends included."""
        points = self._line[chosen]
        return np.searchsorted(points, last, side="right") > np.searchsorted(points, first)

    def _grades_at(self, points: np.ndarray) -> Labels:
        """Blank where the account has no row in that very month."""
        if self._grade is None:
            return Labels(np.zeros(len(points), np.uint8), (MISSING,))
        levels = tuple(dict.fromkeys([*self._grade.levels, MISSING]))
        nearest = np.minimum(np.searchsorted(self._line, points), len(self._line) - 1)
        codes = self._grade.codes[self._order[nearest]].astype(np.uint32)
        return Labels(np.where(self._line[nearest] == points, codes, levels.index(MISSING)), levels)
