"""How a data set's columns are read. It is fixed before the first row is, and holds for them all."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from validator.config.model import Config
from validator.config.spelling import label_key
from validator.config.target import Target
from validator.errors import ConfigError
from validator.sources.cells.dates import ORDERS
from validator.sources.cells.numbers import NO_NUMBER

MOST_LEVELS = {"segments": 1000, "grade": 200, "date": 2000, "features": 10_000}


class Outcome(IntEnum):
    NON_EVENT = 0
    EVENT = 1
    INDETERMINATE = 2
    MISSING = 3
    UNKNOWN = 4


@dataclass(frozen=True)
class Plan:
    config: Config
    samples: tuple[str, ...]
    date_format: str | None = None
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by column, then by code
    marks: Mapping[str, str | None] = field(default_factory=dict)  # each column's decimal mark, where it is known
    date_orders: tuple[str, ...] = tuple(ORDERS)  # those that the dates leave open
    categories: frozenset[str] = frozenset()  # the features that are not numeric
    non_event: frozenset[str] = frozenset()  # the keys of the one other outcome, when the config names only the event

    def shown(self, column: str, text: str) -> str:
        return self.value_labels.get(column, {}).get(text, text)

    def keys(self, column: str, text: str) -> set[str]:
        """What the config may call a cell: its code or its value label, unless that label is another number."""
        label = label_key(self.shown(column, text))
        return {label} if label.isdigit() else {label, label_key(text)}

    def outcome(self, text: str) -> Outcome:
        target = self.config.target
        keys = self.keys(target.column or "", text)
        for outcome, labels in _meanings(target):
            if keys & set(map(label_key, labels)):
                return outcome
        if keys & self.non_event:
            return Outcome.NON_EVENT
        return Outcome.MISSING if label_key(text) in NO_NUMBER else Outcome.UNKNOWN


def _meanings(target: Target) -> list[tuple[Outcome, list[str]]]:
    neither = Outcome.INDETERMINATE if target.indeterminate_as == "excluded" else Outcome.NON_EVENT
    return [
        (Outcome.EVENT, target.event or ["1"]),
        (Outcome.NON_EVENT, target.non_event if target.event else ["0"]),
        (neither, target.indeterminate),
    ]


def numeric_columns(config: Config) -> dict[str, str]:
    """The columns that must hold numbers, features aside, each with the key that names it."""
    named = [
        (config.target.events, "target.events"),
        (config.target.trials, "target.trials"),
        (config.score and config.score.column, "score"),
        (config.weight and config.weight.column, "weight"),
        *((challenger.column, "challenger") for challenger in config.challenger),
    ]
    return {column: key for column, key in named if column}


def label_columns(config: Config, samples: Iterable[str]) -> dict[str, str]:
    """The columns that are read as typed, features and target aside."""
    named = [
        *((column, f"samples.{name}.where") for name in samples for column in config.samples[name].where),
        *((column, "segments") for column in config.segments),
        (config.grade and config.grade.column, "grade"),
        (config.grade and config.grade.previous, "grade.previous"),
        (config.date and config.date.column, "date"),
        (config.id, "id"),
    ]
    return {column: key for column, key in named if column}


def wanted_columns(config: Config, samples: Iterable[str]) -> dict[str, str]:
    target = {config.target.column: "target"} if config.target.column else {}
    features = {feature.column: "features" for feature in config.features}
    wanted = target | features | numeric_columns(config) | label_columns(config, samples)
    for column in wanted:
        if column.startswith("^") and column.endswith("$"):  # polars takes it for a pattern
            raise ConfigError(f"A column cannot be called {column!r}. Rename it in the data and in the config.")
    return wanted
