"""How one status compares with another."""

from collections.abc import Iterable, Sequence

from validator.results import GRAVITY, Status


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=GRAVITY.__getitem__, default="not_assessed")


def of_table(rows: Sequence[Status]) -> Status:
    """A table takes its worst row, and is inconclusive only if no row passes."""
    return worst(status for status in rows if status != "inconclusive" or "pass" not in rows)


def broken(status: Status) -> bool:
    return status in ("warn", "fail")


def is_judged(status: Status) -> bool:
    """Whether a rule was applied."""
    return status in ("pass", "inconclusive") or broken(status)
