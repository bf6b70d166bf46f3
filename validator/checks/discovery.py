"""Finds the checks: every one below this package, and the entry points in the group `validator.checks`."""

import importlib
import pkgutil
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from validator.checks.base import Check
from validator.config.thresholds import Rules
from validator.errors import ConfigError
from validator.model_types import TYPES
from validator.results import AREAS


@cache
def catalogue() -> dict[str, Check]:
    """Every check by its id, in the order of the document."""
    checks: dict[str, Check] = {}
    for check in _built_in():
        if checks.setdefault(check.id, check) is not check:
            first, second = checks[check.id].run.__module__, check.run.__module__
            raise ValueError(f"Two checks have the id {check.id}: one in {first} and one in {second}.")
    for entry in sorted(entry_points(group="validator.checks"), key=lambda entry: entry.name):
        try:
            check = entry.load()
        except Exception as error:
            message = f"The plug-in check {entry.value} does not load: {error}. Mend or uninstall it."
            raise ConfigError(message) from error
        if not isinstance(check, Check) or check.id in checks:
            message = f"The plug-in {entry.value} must be made with @check, under an id that no other check has."
            raise ConfigError(message)
        checks[check.id] = check
    ordered = sorted(checks.values(), key=lambda check: (list(AREAS).index(check.area), check.order, check.id))
    return {check.id: check for check in ordered}


def rules() -> dict[str, Rules]:
    return {
        check.id: replace(check.rules, unserved=tuple(name for name in TYPES if not check.serves(name)))
        for check in catalogue().values()
    }


def _built_in() -> Iterator[Check]:
    below = pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}.")
    for name in [*(module.name for module in below), "validator.provisions.checks"]:
        members = vars(importlib.import_module(name)).values()
        yield from (member for member in members if isinstance(member, Check))
