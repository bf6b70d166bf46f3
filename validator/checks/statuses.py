"""How one status compares with another."""

from collections.abc import Iterable

from validator.results import Status

RANK: dict[Status, int] = {"not_assessed": 0, "info": 1, "pass": 2, "warn": 3, "error": 4, "fail": 5}


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=RANK.__getitem__, default="not_assessed")


def broken(status: Status) -> bool:
    return status in ("warn", "fail")


def is_judged(status: Status) -> bool:
    """Whether a rule was applied."""
    return status == "pass" or broken(status)
