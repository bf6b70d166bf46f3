"""A scorecard: the score is the base points plus one bin's points for each characteristic.

It is read from lines of variable, bin and points. A value that two bins would take is refused, as is a gap.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from validator.batches.rows import MISSING, Floats, Labels
from validator.config.model import Config
from validator.config.spelling import name_key, quoted
from validator.models.given.bin_labels import BinContent, Interval, parse_label
from validator.models.given.evaluator import (
    BLANK,
    UNKNOWN,
    Column,
    Evaluator,
    Inputs,
    Mask,
    ModelFault,
    ModelInput,
    by_own_names,
    is_blank,
    level_codes,
)
from validator.models.given.tables import ModelTable, finite_number, last_digit, written_number
from validator.text import listing

NO_BIN = "(no bin)"

VARIABLE = ("variable", "characteristic", "feature", "name")
BIN = ("bin", "attribute", "value", "range", "band")
POINTS = ("points", "score", "scorecard points", "point")
CONSTANT = ("basepoints", "base points", "base score", "intercept", "(intercept)")
BASE = (*CONSTANT, "base", "constant", "const")  # these could be levels too
TOAD_HEADER = ["name", "value", "score"]
TOAD_BLANK = -1.0  # what toad fills a blank number with, where it has no bin for blanks

Line = tuple[str, float]  # a bin's label and its points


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


def read_card(table: ModelTable, config: Config) -> Scorecard | None:
    """None if the table is of another kind."""
    found = table.find_header(VARIABLE, BIN, POINTS)
    if found is None:
        return None
    header, columns = found
    from_toad, decimal_comma = table.rows[header][-3:] == TOAD_HEADER, table.decimal_comma
    lines: dict[str, list[Line]] = {}
    base = config.model.base_points or 0.0
    digit = 1.0
    for name, written in _by_variable(table.below(header, columns)).items():
        if _key(name) in BASE and len(written) <= 1:  # whatever stands in place of its bin
            if not written and config.model.base_points is None:
                raise ModelFault(f"its line {quoted(name)} has no points. Fill them in, or set model.base_points.")
            written = [("", points) for _, points in written]
        for label, text in written:
            points = finite_number(text, f"the points of {quoted(name)}, bin {quoted(label)},", decimal_comma)
            digit = min(digit, last_digit(points.normalize()))
            if _key(name) in BASE and label.strip("-–") in ("", "NA", "nan"):
                base += float(points)
            elif name and label:
                lines.setdefault(name, []).append((label, float(points)))
            else:
                raise ModelFault(
                    f"the line {quoted(f'{name}, {label}, {text}')} lacks its variable or its bin. "
                    "Call a constant `base points`, and the bin for blanks `missing`."
                )

    special = by_own_names(config.model.special or {}, lines, "model.special", "a characteristic")
    categories = {name_key(feature.column) for feature in config.features if feature.kind == "category"}
    characteristics = {}
    for name, own in lines.items():
        try:
            contents = _contents(own, decimal_comma, name_key(name) in categories, special.get(name, {}))
            if from_toad and config.model.no_bin in (None, "lowest"):
                contents = _with_toads_blanks(contents)
            characteristics[name] = _characteristic(own, contents, decimal_comma, config.model.no_bin)
        except ModelFault as fault:
            raise ModelFault(f"in {quoted(name)}, {fault}") from None
    return Scorecard(characteristics, base, digit, rounded_on_export=from_toad)


def _key(cell: str) -> str:
    return name_key(cell.replace("_", " "))


def _by_variable(cells: Iterable[list[str]]) -> dict[str, list[tuple[str, str]]]:
    """Each variable's bins and points as written, under its first spelling."""
    written: dict[str, list[tuple[str, str]]] = {}
    spellings: dict[str, str] = {}
    name = ""
    for variable, label, points in cells:
        if not variable and _key(label) in CONSTANT:
            written.setdefault(label, []).append(("", points))
            continue
        if variable:  # a spreadsheet names it on its first line only
            name = spellings.setdefault(name_key(variable), variable)
        own = written.setdefault(name, [])
        if label or points:
            own.append((label, points))
    return written


def _with_toads_blanks(contents: list[BinContent]) -> list[BinContent]:
    """Where toad has no bin called nan, a blank number is -1 to it, and blank text is the word None or <NA>."""

    def takes_blanks(content: BinContent) -> bool:
        if content.interval:
            return content.interval.start <= TOAD_BLANK < content.interval.stop
        return not {"None", "<NA>"}.isdisjoint(content.pieces or content.values)

    if any(content.missing for content in contents):
        return contents
    return [replace(content, missing=takes_blanks(content)) for content in contents]


def _contents(
    lines: Sequence[Line], decimal_comma: bool, declared_category: bool, special: Mapping[str, list[str]]
) -> list[BinContent]:
    labels = [label for label, _ in lines]
    contents = [parse_label(label, decimal_comma) for label in labels]
    intervals = [content.interval for content in contents if content.interval]
    # No column of text has a level with an infinite edge, whatever the feature is declared as.
    from_library = any("inf" in label.lower() for label, one in zip(labels, contents, strict=True) if one.interval)
    if not intervals or (declared_category and not from_library):
        contents = [parse_label(label, decimal_comma, ranges=False) for label in labels]
        intervals = []

    codes = by_own_names(special, labels, "model.special", "a bin")
    for place, (label, content) in enumerate(zip(labels, contents, strict=True)):
        is_word = any(written_number(value, decimal_comma) is None for value in content.pieces or content.values)
        if label in codes:
            contents[place] = BinContent(values=tuple(codes[label]))
        elif intervals and is_word and (name_key(label) == "special" or (from_library and label[0].isalpha())):
            contents[place] = BinContent()  # OptBinning does not export the codes
        elif intervals and is_word and label in ("NA", "N/A"):
            contents[place] = BinContent(missing=True)
        elif intervals and is_word:
            raise ModelFault(
                f"the bin {quoted(label)} is neither a range nor a number. Write a range as [1, 5), 1 to 4, <1 or 5+. "
                "For a special bin, give its values under model.special. "
                "If the column holds these very words, list it under features with `kind: category`."
            )
    return contents


def _characteristic(
    lines: Sequence[Line], contents: Sequence[BinContent], decimal_comma: bool, no_bin: str | None
) -> Characteristic:
    is_numeric = any(content.interval for content in contents)
    bins = []
    for (label, points), content in zip(lines, contents, strict=True):
        if content.interval and content.interval.start >= content.interval.stop:
            raise ModelFault(
                f"no value can fall in the bin {quoted(label)}, so the edges were rounded. "
                "Export them in full: in OptBinning, fit the scorecard with show_digits=8."
            )
        bins.append(CardBin(_name(label, content, is_numeric), points, content.interval))

    levels: dict[str, int] = {}
    numbers: dict[float, int] = {}
    if is_numeric:
        numbers = _owners([_numbers(content, decimal_comma) for content in contents])
        _refuse_gaps_and_overlaps([one.interval for one in bins if one.interval], numbers)
    else:
        pieces = Counter(piece for content in contents for piece in content.pieces)
        levels = {piece: place for place, one in enumerate(contents) for piece in one.pieces if pieces[piece] == 1}
        levels |= _owners([content.values for content in contents])
    nowhere = len(bins)
    rest = _owners([["else"] if content.rest else [] for content in contents]).get("else", nowhere)
    missing = _owners([["missing"] if content.missing else [] for content in contents]).get("missing")
    if missing is not None and not is_numeric:
        levels.setdefault("missing", missing)  # where the data holds the word itself
    missing = rest if missing is None else missing
    _owners([[one.name] for one in bins])  # which refuses two bins of one name

    by_bin = [one.points for one in bins]
    rules = {"zero": 0.0, "lowest": min(by_bin), "last": by_bin[-1], "missing": [*by_bin, math.nan][missing]}
    return Characteristic(bins, levels, numbers, missing, rest, rules.get(no_bin or "", math.nan))


def _name(label: str, content: BinContent, is_numeric: bool) -> str:
    if content == BinContent(missing=True):
        return MISSING
    if content.interval:
        return listing([content.interval, *content.values])
    if is_numeric or not content.values:
        return label
    values = content.pieces or content.values
    return ", ".join(values) if len(values) <= 5 else listing(values)


def _numbers(content: BinContent, decimal_comma: bool) -> list[float]:
    is_one_number = len(content.values) == 1 and written_number(content.values[0], decimal_comma) is not None
    texts = content.values if is_one_number else content.pieces or content.values
    return [float(finite_number(text, "a special value", decimal_comma)) for text in texts]


def _owners(values_by_bin: Sequence[Iterable[Any]]) -> dict[Any, int]:
    """The bin that takes each value."""
    owners: dict[Any, int] = {}
    for place, values in enumerate(values_by_bin):
        for value in values:
            if owners.setdefault(value, place) != place:
                raise ModelFault(f"two bins take {quoted(value)}.")
    return owners


def _refuse_gaps_and_overlaps(intervals: list[Interval], numbers: Mapping[float, int]) -> None:
    for below, above in pairwise(sorted(intervals, key=lambda interval: interval.start)):
        pair = f"the bins {quoted(below)} and {quoted(above)}"
        if below.stop > above.start:
            raise ModelFault(f"{pair} overlap. Show which of them holds an edge, as in [1, 5) and [5, 9).")
        # 18 to 24 and 25 to 34 are neighbours, and so are two that have only bins of single values between them.
        steps = below.has_high + above.has_low - 1 + sum(below.stop <= number < above.start for number in numbers)
        digit = min(below.digit, above.digit)
        if below.stop < above.start and above.low - below.high > (steps + 0.5) * digit:
            raise ModelFault(f"{pair} leave a gap between them.")
