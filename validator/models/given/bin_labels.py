"""What a scorecard bin's label says, as OptBinning, scorecardpy and toad write it or as people type it."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal

from validator.config.spelling import name_key, quoted
from validator.models.given.evaluator import ModelFault
from validator.models.given.tables import last_digit, written_number

MISSING_WORDS = ("missing", "(missing)", "nan", "null", "blank", "(blank)")
REST_WORDS = ("else", "otherwise", "all other", "all others", "any other")
SCORECARDPY_JOIN = "%,%"

_NUMBER = r"[+−-]?[$€£]?(?:inf(?:inity)?|∞|[.,]?\d[\d.,]*(?:e[+-]?\d+)?%?)"
_LOW, _HIGH = f"(?P<low>{_NUMBER})", f"(?P<high>{_NUMBER})"
_NAME = r"(?:[^\W\d][\w ]*?)?"  # the x of 1 <= x < 5
# Each form, and whether it includes its low and its high end. None: as its own bracket or sign says.
_FORMS: list[tuple[str, bool | None, bool | None]] = [
    (rf"(?P<left>[\[(]) ?{_LOW} ?(?:[;~]|, ) ?{_HIGH} ?(?P<right>[\])])", None, None),
    (rf"(?P<left>[\[(]) ?{_LOW} ?,{_HIGH} ?(?P<right>[\])])", None, None),
    (rf"{_LOW} ?(?P<left><=?) ?{_NAME} ?(?P<right><=?) ?{_HIGH}", None, None),
    (rf"{_NAME} ?(?P<left>>=?) ?{_LOW} ?(?:and|&|,|to|-)? ?{_NAME} ?(?P<right><=?) ?{_HIGH}", None, None),
    (rf"{_NAME} ?(?P<right><=?) ?{_HIGH}", False, None),
    (rf"{_NAME} ?(?P<left>>=?) ?{_LOW}", None, False),
    (rf"{_LOW} ?(?:-|–|to) ?(?:<|under) ?{_HIGH}", True, False),
    (rf"(?:over|>) ?{_LOW} ?(?:-|–|to) ?{_HIGH}", False, True),
    (rf"{_LOW} ?(?:-|–|to) ?{_HIGH}", True, True),
    (rf"(?:under|below|less than|low ?-<) ?{_HIGH}", False, False),
    (rf"(?:up to|at most|low ?-) ?{_HIGH}", False, True),
    (rf"{_HIGH} (?:or|and) (?:less|fewer|under|below)", False, True),
    (rf"(?:over|above|more than) {_LOW}", False, False),
    (rf"(?:at least|from) {_LOW}", True, False),
    (rf"{_LOW} ?(?:\+|- ?high|(?:or|and) (?:more|over|above))", True, False),
]
_INCLUDING = ("[", "]", "<=", ">=")
# pandas does not escape the quote in 'parent's', so one closes an item only before the next item or the end.
_QUOTED = re.compile(r"""(?<![^\s,(])(['"])(.*?)(?<!\\)\1(?=\)?\s*(?:,|$)|\s+(?:['"]|\.\.\.|nan))""")
_ARRAY = re.compile(r"(?:<\w+>\s*)?\[(.*?)\](?:\s*(?:Length|Categories)\b.*)?", re.DOTALL)


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    has_low: bool
    has_high: bool
    digit: float  # what the last written digit of its edges is worth

    @property
    def start(self) -> float:
        """With `stop`, the same numbers as [start, stop)."""
        return self.low if self.has_low or math.isinf(self.low) else math.nextafter(self.low, math.inf)

    @property
    def stop(self) -> float:
        return math.nextafter(self.high, math.inf) if self.has_high else self.high

    def __str__(self) -> str:
        low, high = (f"{edge:z,.15g}".replace("-", "−") for edge in (self.low, self.high))
        if math.isinf(self.low) and math.isinf(self.high):
            return "any value"
        if math.isinf(self.low):
            return f"up to {high}" if self.has_high else f"under {high}"
        if math.isinf(self.high):
            return f"{low} and over" if self.has_low else f"over {low}"
        return f"{'' if self.has_low else 'over '}{low} to {'' if self.has_high else 'under '}{high}"


@dataclass(frozen=True)
class BinContent:
    """What falls in one bin."""

    interval: Interval | None = None
    values: tuple[str, ...] = ()  # levels, or single numbers
    pieces: tuple[str, ...] = ()  # of a text with commas, which may be one level or a list of them
    missing: bool = False
    rest: bool = False  # all that no other bin takes


def parse_label(label: str, decimal_comma: bool, ranges: bool = True) -> BinContent:
    """Without `ranges`, a label such as 18-25 is the name of a level."""
    if SCORECARDPY_JOIN in label:
        parts = [_parse_one(part, decimal_comma, ranges) for part in label.split(SCORECARDPY_JOIN)]
        return _joined(parts, label)
    joined = re.fullmatch(r"(.+?)(?: ?[,;] ?| or )\(?(?:missing|nan)\)?", label, re.IGNORECASE)
    if ranges and joined and (interval := _interval(joined[1], decimal_comma)):
        return BinContent(interval, missing=True)
    is_range = ranges and _interval(label, decimal_comma)
    if not is_range and (array := _ARRAY.fullmatch(label)):
        return BinContent(values=_array_items(array[1], label))
    whole = _parse_one(label, decimal_comma, ranges)
    pieces = [piece.strip() for piece in re.split("[,;]", label) if piece.strip()]
    if not whole.values or len(pieces) < 2:
        return whole
    levels = tuple(piece for piece in pieces if name_key(piece) not in MISSING_WORDS)
    return BinContent(values=whole.values, pieces=levels, missing=len(levels) < len(pieces))


def _parse_one(text: str, decimal_comma: bool, ranges: bool) -> BinContent:
    if name_key(text) in MISSING_WORDS:
        return BinContent(missing=True)
    if name_key(text) in REST_WORDS:
        return BinContent(rest=True)
    interval = _interval(text, decimal_comma) if ranges else None
    return BinContent(interval) if interval else BinContent(values=(text,))


def _joined(parts: list[BinContent], label: str) -> BinContent:
    intervals = [part.interval for part in parts if part.interval]
    if len(intervals) > 1:
        raise ModelFault(f"the bin {quoted(label)} joins several ranges. Give each a line of its own.")
    values = tuple(value for part in parts for value in part.values)
    return BinContent(intervals[0] if intervals else None, values, missing=any(part.missing for part in parts))


def _interval(label: str, decimal_comma: bool) -> Interval | None:
    text = name_key(label).replace("≤", "<=").replace("≥", ">=").replace("=<", "<=").replace("=>", ">=")
    for form, has_low, has_high in _FORMS:
        match = re.fullmatch(form, text) if len(text) < 200 else None
        if not match:
            continue
        found = match.groupdict()
        low = written_number(found.get("low", "-inf"), decimal_comma)
        high = written_number(found.get("high", "inf"), decimal_comma)
        if low is None or high is None or low > high:
            continue
        has_low = found["left"] in _INCLUDING if has_low is None else has_low
        has_high = found["right"] in _INCLUDING if has_high is None else has_high
        return Interval(float(low), float(high), has_low, has_high, _finest_digit(low, high))
    return None


def _finest_digit(*edges: Decimal) -> float:
    return min((last_digit(edge) for edge in edges if edge.is_finite()), default=1.0)


def _array_items(inside: str, label: str) -> tuple[str, ...]:
    """The items of a numpy or pandas array as it prints itself: ['a' 'b'], ['a', 'b'] or [12  6 30]."""
    if "..." in _QUOTED.sub("", inside):
        raise ModelFault(
            f"the bin {quoted(label)} was cut short with ... when it was saved. "
            "Turn each bin into a list before saving the table."
        )
    texts = [re.sub(r"\\(['\"\\])", r"\1", text) for _, text in _QUOTED.findall(inside)]
    if texts and re.search("['\"]", _QUOTED.sub("", inside)):
        raise ModelFault(f"the quotes in the bin {quoted(label)} do not pair. Write its levels as a%,%b.")
    return tuple(texts or [item.removesuffix(".") for item in re.split(r"[\s,]+", inside.strip()) if item])
