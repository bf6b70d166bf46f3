"""Sums under the names of their levels, which differ from batch to batch."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Generic, Self, TypeVar

import numpy as np

from validator.batches.rows import MISSING
from validator.stats.sums import Sums

Level = TypeVar("Level", bound=Hashable)
S = TypeVar("S", bound=Sums)


class SumsByLevel(Mapping[Level, S], Generic[Level, S]):
    """`sums` has a group for each of `levels`."""

    def __init__(self, levels: Sequence[Level], sums: S) -> None:
        self.levels = list(levels)
        self.sums = sums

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
    """A key that sorts numbers by size, then words, then the blank level."""
    if level.removeprefix("-").replace(".", "", 1).isdecimal():
        return 0, float(level), level, level
    return 1 + (level == MISSING), 0, level.casefold(), level


def range_label(levels: Sequence[str]) -> str:
    """The name of neighbours that were joined: "F to G"."""
    filled = [level for level in levels if level != MISSING]
    ends = " to ".join(dict.fromkeys([*filled[:1], *filled[-1:]]))
    return " or ".join(filter(None, [ends, MISSING if MISSING in levels else ""]))


def places_of(starts: Sequence[int], size: int) -> np.ndarray:
    """For each of `size` levels in order, the joined one that it falls in, where those begin at `starts`."""
    return np.searchsorted(starts, np.arange(size), side="right") - 1
