"""The columns that results are broken down by, and sums under the names of their levels."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np

from validator.batches.reshape import one_group
from validator.batches.rows import MISSING, Labels, Rows
from validator.stats.sums import Sums

# Fields of `Rows` whose labels say where a row came from or went, or that have tables of their own kind.
NOT_GROUPS = (
    "previous_grade",
    "model_grade",
    "destination",
    "next_stage",
    "membership",
    "inputs",
    "features",
    "attributes",
)


class Grouping(NamedTuple):
    role: str  # the field of `Rows`, but "segment" for `segments`
    column: str = ""  # where the field holds several


EVERYONE, PERIOD, GRADE, STAGE = Grouping("whole"), Grouping("period"), Grouping("grade"), Grouping("stage")
USUAL_ROLES = ("segment", "period", "grade", "stage")


def label_columns(rows: Rows) -> dict[Grouping, Labels]:
    """All that divide the rows into groups, so that a new field of `Rows` is among them."""
    columns = {}
    for field, held in vars(rows).items():
        role = "segment" if field == "segments" else field
        for column, labels in held.items() if isinstance(held, Mapping) else [("", held)]:
            if isinstance(labels, Labels) and field not in NOT_GROUPS:
                columns[Grouping(role, column)] = labels
    return columns


def groupings(rows: Rows) -> dict[Grouping, Labels]:
    """Those by which every measure is broken down."""
    return {grouping: labels for grouping, labels in label_columns(rows).items() if grouping.role in USUAL_ROLES}


def with_columns(rows: Rows, columns: Mapping[Grouping, Labels]) -> Rows:
    fields: dict[str, Any] = {}
    for (role, column), labels in columns.items():
        field = "segments" if role == "segment" else role
        fields[field] = {**fields.get(field, getattr(rows, field)), column: labels} if column else labels
    return replace(rows, **fields)


def band_names(bands: list[float]) -> list[str]:
    between = [f"{low:g} to under {high:g}" for low, high in pairwise(bands)]
    return [f"under {bands[0]:g}", *between, f"{bands[-1]:g} or over"]


def attribute_labels(column: str, bands: list[float], rows: Rows) -> Labels:
    if not bands:
        return rows.attributes[column]
    values = rows.attribute_numbers[column]
    codes = np.where(np.isnan(values), len(bands) + 1, np.searchsorted(bands, values, side="right"))
    return Labels(codes.astype(np.uint16), (*band_names(bands), MISSING))


def with_everyone(rows: Rows) -> dict[Grouping, Labels]:
    return {EVERYONE: one_group(rows), **groupings(rows)}


Level = TypeVar("Level", bound=Hashable)
S = TypeVar("S", bound=Sums)


class SumsByLevel(Mapping[Level, S], Generic[Level, S]):
    """`sums` has a group for each of `levels`."""

    def __init__(self, levels: Sequence[Level], sums: S) -> None:
        self.levels = list(levels)
        self.sums = sums

    @classmethod
    def of(cls, labels: Labels, of_rows: S) -> "SumsByLevel[str, S]":
        """`of_rows` has a group for each row."""
        return SumsByLevel(labels.levels, of_rows.regrouped(labels.codes, len(labels.levels)))

    @cached_property
    def _places(self) -> dict[Level, int]:
        return {level: place for place, level in enumerate(self.levels)}

    def __getitem__(self, level: Level) -> S:
        return self.sums[self._places[level]]

    def __iter__(self) -> Iterator[Level]:
        return iter(self.levels)

    def __len__(self) -> int:
        return len(self.levels)

    def __add__(self, other: Self) -> Self:
        if self.levels == other.levels:
            return type(self)(self.levels, self.sums + other.sums)
        places: dict[Level, int] = {}
        new_places = [places.setdefault(level, len(places)) for level in self.levels + other.levels]
        both = type(self.sums).chain([self.sums, other.sums])
        return type(self)(list(places), both.regrouped(new_places, len(places)))

    def renamed(self, name_of: Callable[[Level], Level], names: Sequence[Level]) -> Self:
        """Under `names`, with each level added into the one that `name_of` gives it."""
        places = {name: place for place, name in enumerate(names)}
        return type(self)(names, self.sums.regrouped([places[name_of(level)] for level in self.levels], len(names)))

    def where(self, keep: np.ndarray) -> Self:
        kept = np.flatnonzero(keep)
        return type(self)([self.levels[place] for place in kept], self.sums[kept])


def commonest(sizes: Mapping[str, float], most: int) -> list[str]:
    """The largest levels, in alphabetical order. Among equals the earlier in that order is taken."""
    return sorted(sorted(sizes, key=lambda level: (-sizes[level], level))[:most])


def natural_order(level: str) -> tuple[int, float, str, str]:
    """A key that sorts numbers by size, then words, then the blank level. A range sorts by its start."""
    start = level.partition(" to ")[0]
    if start.removeprefix("-").replace(".", "", 1).isdecimal():
        return 0, float(start), level, level
    return 1 + (level == MISSING), 0, level.casefold(), level


def range_label(levels: Sequence[str]) -> str:
    """The name of neighbours that were joined: "F to G"."""
    filled = [level for level in levels if level != MISSING]
    ends = " to ".join(dict.fromkeys([*filled[:1], *filled[-1:]]))
    return " or ".join(filter(None, [ends, MISSING if MISSING in levels else ""]))
