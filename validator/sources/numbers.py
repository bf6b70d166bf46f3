"""Numbers as people write them."""

import string
from collections import Counter
from dataclasses import dataclass

import polars as pl

NO_NUMBER = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "(null)", "#null!", "none", "missing", r"\n", "?"]
    + ["-", "--", "–", "—", "."]
    + [f".{letter}" for letter in string.ascii_lowercase + "_"]  # SAS's and Stata's special missing values
)
EITHER = "either"

_SPACES = r" \u{a0}\u{202f}\u{2009}'’"
_CURRENCY = r"\s*[$€£¥₹]\s*"


def _pattern(mark: str, group: str) -> str:
    """Digits in threes (or India's twos), or ungrouped; then the decimals, then an exponent."""
    threes = "|".join(f"[1-9][0-9]{{0,2}}([{gap}][0-9]{{3}})+" for gap in (group, _SPACES))
    twos = "|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}" if group == "," else ""
    return rf"^[+-]?(({threes}{twos})([{mark}][0-9]*)?|([0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)([eE][+-]?[0-9]+)?)$"


_GROUP = {".": ",", ",": "."}
_PATTERNS = {mark: _pattern(mark, group) for mark, group in _GROUP.items()}


def is_missing(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.to_lowercase().is_in(list(NO_NUMBER)).fill_null(True)


def parse(text: pl.Series, mark: str | None, *, in_percent: bool = False) -> pl.Series:
    """The number in each cell; null where there is none, or where it depends on a decimal mark that is not known.

    5% is 0.05, or 5 in a column that is `in_percent`.
    """
    plain = text if mark == "." else text.str.replace(".", "x", literal=True)
    plain = plain.str.replace(",", ".", literal=True) if mark == "," else plain
    values = plain.cast(pl.Float64, strict=False)
    if values.null_count() == text.null_count():
        return values
    rest = (values.is_null() & text.is_not_null()).arg_true()
    distinct = text.gather(rest).unique()
    if mark:
        found = _read(distinct, mark, in_percent)
    else:
        point, comma = _read(distinct, ".", in_percent), _read(distinct, ",", in_percent)
        found = point.fill_null(comma).set((point != comma).fill_null(False), None)
    return values.scatter(rest, text.gather(rest).replace_strict(distinct, found, return_dtype=pl.Float64))


def _read(text: pl.Series, mark: str, in_percent: bool) -> pl.Series:
    text = text.str.strip_chars().str.replace(r"[−–]", "-")
    text = text.str.replace(rf"^([(+-]?){_CURRENCY}", "${1}").str.replace(rf"{_CURRENCY}(\)?)$", "${1}")
    text = text.str.replace(r"^\((.+)\)$|^([^-]+)-$", "-${1}${2}")  # accountants' negatives
    percent = text.str.ends_with("%")
    text = text.str.replace(r"\s*%$", "")
    digits = text.str.replace_all(f"[{_GROUP[mark]}{_SPACES}]", "").str.replace(",", ".", literal=True)
    if not in_percent:  # by the exponent, since dividing by 100 would round twice
        digits = (digits + "e-2").zip_with(percent, digits)
    return digits.cast(pl.Float64, strict=False).set(~text.str.contains(_PATTERNS[mark]), None)


def marks_shown(text: pl.Series) -> Counter[str]:
    """How many cells can only have a decimal point, only a decimal comma, or (as 1,234 can) EITHER."""
    digits = text.str.extract(r"([0-9]*[.,][0-9.,]*[0-9])").drop_nulls()
    point, comma = (digits.str.contains(pattern) for pattern in _PATTERNS.values())
    both = int((point & comma).sum())
    return +Counter({".": int(point.sum()) - both, ",": int(comma.sum()) - both, EITHER: both})


@dataclass(frozen=True)
class ValueCount:
    """A column's distinct values, by what they are. It is false if there are none."""

    numbers: int = 0
    words: int = 0

    def __add__(self, other: "ValueCount") -> "ValueCount":
        return ValueCount(self.numbers + other.numbers, self.words + other.words)

    def __bool__(self) -> bool:
        return self.numbers + self.words > 0

    @property
    def is_category(self) -> bool:
        """Among numbers, a few words are stray cells."""
        return self.words > self.numbers


def count_numbers(distinct: pl.Series) -> ValueCount:
    """How many of these texts are numbers, under either decimal mark, and how many are words."""
    rest = distinct.filter(distinct.cast(pl.Float64, strict=False).is_null())
    plain = len(distinct) - len(rest) - int(distinct.str.to_lowercase().eq("nan").sum())
    if rest.is_empty():
        return ValueCount(numbers=plain)
    rest = rest.filter(~is_missing(rest))
    interval = rest.str.contains(r"^\([0-9]+,([0-9]{1,2}|[0-9]{4,})\)$")  # (5,10) is likelier a band than -5.1
    words = int((interval | _read(rest, ".", True).fill_null(_read(rest, ",", True)).is_null()).sum())
    return ValueCount(numbers=plain + len(rest) - words, words=words)
