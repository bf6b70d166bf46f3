"""A monthly panel's lines: each account's state in each month, and which lines can start an outcome window."""

from dataclasses import replace
from typing import Literal

import numpy as np

from validator.batches.cohorts import ALREADY_CLOSED, ALREADY_IN_DEFAULT, BETWEEN_SNAPSHOTS, AccountState, month_number
from validator.batches.rows import Rows
from validator.config.days import days_of
from validator.config.roles import ROLES, ReadAs
from validator.config.target import Target
from validator.outcomes.decoding import MISSING_OUTCOME, Mask
from validator.sources.columns import read_borrowers, read_column
from validator.sources.lines import RawLines

YES, NO = {"1", "yes", "y"}, {"0", "no", "n"}
NO_MONTH = -1
(_AS_PREVIOUS_GRADE,) = (role for role in ROLES if role.read_as == ReadAs.PREVIOUS_GRADE)


def months_of(lines: RawLines) -> np.ndarray:
    """A quarter or a year stands for its last month."""
    date = lines.plan.config.date
    assert date is not None
    codes, periods = lines.periods(date.column, None)
    months = [month_number(str(days[1])) if days else NO_MONTH for days in map(days_of, periods)]
    return np.array(months, np.int32).take(codes)


def account_months(lines: RawLines, in_a_sample: Mask) -> Rows:
    """Every line, since a window may reach past its sample. The outcome is an `AccountState`."""
    config = lines.plan.config
    assert config.target and config.date and config.id
    month = months_of(lines)
    borrower = read_borrowers(lines, config.id)
    for column, blank in [(config.date.column, month == NO_MONTH), (config.id, borrower == 0)]:
        lines.refuse(column, blank & in_a_sample, "is blank, and each row of a panel needs its account and its month.")
    grade = None
    if config.grade:  # as a previous grade, which may be off the scale, as that of a defaulted account often is
        grade = read_column(replace(lines, lenient=True), _AS_PREVIOUS_GRADE, config.grade.column, None)
    return Rows(len(lines), outcome=_states(lines, config.target), grade=grade, borrower=borrower, month=month)


def is_placed(history: Rows) -> Mask:
    """Whether each line has an account and a month."""
    assert history.borrower is not None and history.month is not None
    return (history.borrower != 0) & (history.month != NO_MONTH)


def outside_cohort(history: Rows, target: Target, snapshots_only: bool) -> dict[str, Mask]:
    """The lines that start no window, by reason."""
    assert history.month is not None
    on_snapshot = np.isin(history.month % 12 + 1, target.snapshot_months)
    return {
        BETWEEN_SNAPSHOTS: ~on_snapshot & snapshots_only,
        ALREADY_IN_DEFAULT: history.outcome == AccountState.IN_DEFAULT,
        ALREADY_CLOSED: history.outcome == AccountState.CLOSED,
    }


def _states(lines: RawLines, target: Target) -> np.ndarray:
    """An account that closes in default, as by a write-off, is in default."""
    decoded = lines.plan.decoder.decode(lines, None)
    states = np.select(
        [decoded.outcome, is_flagged(lines, target, "closed"), decoded.excluded[MISSING_OUTCOME]],
        [AccountState.IN_DEFAULT, AccountState.CLOSED, AccountState.UNKNOWN],
        AccountState.PERFORMING,
    )
    return states.astype(np.uint8)


def is_flagged(lines: RawLines, target: Target, state: Literal["closed", "open"]) -> Mask:
    column, listed = getattr(target, state), getattr(target, f"{state}_when")
    if not column:
        return np.zeros(len(lines), bool)
    codes, values = lines.values(column)
    if not listed:
        unclear = np.array([not (value.is_missing or value.is_among(YES | NO)) for value in values], bool)
        fix = f"List the values that mean {state} under target.{state}_when."
        lines.refuse(column, unclear.take(codes), f"is not 0, 1, yes or no. {fix}")
    return np.array([value.is_among(listed or YES) for value in values], bool).take(codes)
