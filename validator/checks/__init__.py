"""The checks. Each is one module in this package, or an entry point in the group `validator.checks`."""

import importlib
import pkgutil
from functools import cache
from importlib.metadata import entry_points

from validator.checks.base import Case, Check, Concern, Result, check
from validator.checks.tables import column, table
from validator.config.thresholds import Rules
from validator.errors import ConfigError
from validator.results import AREAS

__all__ = ["Case", "Check", "Concern", "Result", "catalogue", "check", "column", "rules", "table"]


@cache
def catalogue() -> dict[str, Check]:
    """Every check by its id, in the order of the document."""
    modules = (importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    found = {one.id: one for module in modules for one in vars(module).values() if isinstance(one, Check)}
    for entry in sorted(entry_points(group="validator.checks"), key=lambda entry: entry.name):
        try:
            one = entry.load()
        except Exception as error:
            raise ConfigError(
                f"The plug-in check {entry.value} does not load: {error}. Mend or uninstall it."
            ) from error
        if not isinstance(one, Check) or one.id in found:
            raise ConfigError(
                f"The plug-in {entry.value} must be made with @check, under an id that no other check has."
            )
        found[one.id] = one
    return dict(sorted(found.items(), key=lambda item: (list(AREAS).index(item[1].area), item[1].order, item[0])))


def rules() -> dict[str, Rules]:
    return {name: one.rules for name, one in catalogue().items()}
