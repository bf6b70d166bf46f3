"""A scorecard: the score is the base points plus one bin's points for each characteristic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from validator.batches.rows import MISSING, Floats, Labels
from validator.models.given.evaluator import (
    BLANK,
    UNKNOWN,
    Column,
    Evaluator,
    Inputs,
    Mask,
    ModelInput,
    is_blank,
    level_codes,
)
from validator.models.given.tables import written_number
from validator.models.scorecard.labels import Interval

NO_BIN = "(no bin)"


@dataclass(frozen=True)
class CardBin:
    name: str
    points: float
    interval: Interval | None = None


@dataclass(frozen=True)
class Characteristic:
    """A bin is known by its place in `bins`. The place after the last stands for no bin."""

    bins: Sequence[CardBin]
    levels: Mapping[str, int]  # of a category
    numbers: Mapping[float, int]  # single values of a number, which come before any interval
    missing: int
    rest: int  # for any other value
    points_of_no_bin: float  # NaN leaves the row unscored

    @property
    def is_numeric(self) -> bool:
        return bool(self.intervals)

    @cached_property
    def intervals(self) -> dict[int, Interval]:
        return {place: one.interval for place, one in enumerate(self.bins) if one.interval}

    @cached_property
    def points(self) -> Floats:
        return np.array([*(one.points for one in self.bins), self.points_of_no_bin])

    @cached_property
    def names(self) -> list[str]:
        return [*(one.name for one in self.bins), NO_BIN]

    @cached_property
    def label_names(self) -> tuple[str, ...]:
        """Blanks stay apart whichever bin scores them, so that they can be counted."""
        return tuple(dict.fromkeys([*self.names, MISSING]))

    def places(self, column: Column) -> np.ndarray:
        if not isinstance(column, Labels):
            return self._places_of_numbers(column)
        if self.is_numeric:
            numbers = [written_number(level) for level in column.levels]
            values = np.array([np.nan if number is None else float(number) for number in numbers])
            return self._places_of_numbers(values).take(column.codes)
        by_code = np.array([*self.levels.values(), 0, 0], np.min_scalar_type(len(self.bins) + 1))
        by_code[[UNKNOWN, BLANK]] = self.rest, self.missing
        return by_code[level_codes(column, list(self.levels))]

    def _places_of_numbers(self, column: Floats) -> np.ndarray:
        edges = sorted({edge for one in self.intervals.values() for edge in (one.start, one.stop)})
        by_stretch = np.full(len(edges) + 1, self.rest, np.min_scalar_type(len(self.bins) + 1))
        for place, interval in self.intervals.items():
            by_stretch[edges.index(interval.start) + 1] = place
        stretches = np.zeros(len(column), np.min_scalar_type(len(edges)))
        for edge in edges:  # for so few edges, faster than a search
            stretches += (column >= edge).view(np.uint8)
        places = by_stretch.take(stretches)
        for number, place in self.numbers.items():
            places[column == number] = place
        places[np.isnan(column)] = self.missing
        return places

    def labels(self, column: Column) -> Labels:
        """Each row's bin by name."""
        places = self.places(column)
        places[is_blank(column)] = self.label_names.index(MISSING)
        return Labels(places, self.label_names)

    def in_order(self) -> dict[float, CardBin]:
        """The bins that lie along a scale, lowest first. A special code lies in or far from the intervals."""
        along = {interval.start: self.bins[place] for place, interval in self.intervals.items()}
        if self.is_numeric:
            intervals = self.intervals.values()
            edges = [edge for one in intervals for edge in (one.low, one.high)]
            outside = [
                number for number in self.numbers if not any(one.start <= number < one.stop for one in intervals)
            ]
            for number in sorted(outside, key=lambda number: min(abs(number - edge) for edge in edges)):
                if any(abs(number - edge) <= 1 for edge in edges):
                    along[number] = self.bins[self.numbers[number]]
                    edges.append(number)
        elif None not in (numbers := [written_number(level) for level in self.levels]):
            along = {float(n or 0): self.bins[place] for n, place in zip(numbers, self.levels.values(), strict=True)}
        return dict(sorted(along.items()))

    def near_an_edge(self, column: Floats, exactly: bool) -> Mask:
        """On an edge, or else within what rounding could have moved it by."""
        near = np.zeros(len(column), bool)
        for interval in self.intervals.values():
            for edge in filter(np.isfinite, (interval.low, interval.high)):
                near |= np.abs(column - edge) <= (0 if exactly else interval.digit / 2)
        return near


class Scorecard(Evaluator):
    format = "scorecard"
    gives = "points"

    def __init__(
        self, characteristics: Mapping[str, Characteristic], base: float, digit: float, rounded_on_export: bool
    ) -> None:
        self.characteristics = characteristics
        self.base = base
        self.digit = digit  # what the last written digit of its points is worth
        self.rounded_on_export = rounded_on_export
        self.inputs = [
            ModelInput(name, "numeric" if one.is_numeric else "category", tuple(one.levels))
            for name, one in characteristics.items()
        ]

    def points(self, inputs: Inputs) -> dict[str, Floats]:
        return {name: one.points.take(one.places(inputs[name])) for name, one in self.characteristics.items()}

    def score(self, inputs: Inputs) -> Floats:
        # Rounded, so that rows whose points add up to the same total tie, whatever the bins that make it.
        return np.round(sum(self.points(inputs).values(), self.base), 9)

    def unknown(self, inputs: Inputs) -> dict[str, Mask]:
        return {name: one.places(inputs[name]) == len(one.bins) for name, one in self.characteristics.items()}
