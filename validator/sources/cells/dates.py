"""Dates as people write them, and the periods that they fall in."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache

import polars as pl

from validator.sources.cells.labels import MIXED, as_text

# The ways to read a date whose text does not say which is meant. PLAIN is for a text that does.
ORDERS = {
    "dmy": "day, month, year",
    "mdy": "month, day, year",
    "ymd": "year, month, day",
    "excel": "Excel's day numbers",
    "sas": "SAS's day numbers",
}
PLAIN = "plain"
# A day number's epoch, and the years in which one is recognised unasked. The two ranges share no number.
DAY_NUMBERS = {"excel": (date(1899, 12, 30), range(1990, 2050)), "sas": (date(1960, 1, 1), range(1988, 2040))}
YEARS = range(1900, 2200)
MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:length]: n for n, name in enumerate(MONTHS.split(), 1) for length in (3, 4, 9)}
_TIME = r"(?i)(,? +|[T:_])[0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)? ?([ap]m)? ?(z|utc|gmt)?([+-][0-9:]{2,5})?$"
_ORACLE_TIME = r" [0-9]{2}\.[0-9]{2}\.[0-9]{2}([.,][0-9]+| [ap]m)( [ap]m)?$"

Period = Mapping[str, str]  # a date's label by length of period; a date such as 2025-Q1 has no month


def without_time(column: pl.Series) -> pl.Series:
    """Dates with far fewer distinct values to read."""
    if column.dtype.is_float():
        return column.floor().zip_with((column > YEARS.stop).fill_null(False), column)  # day numbers, not 2025.03
    if column.dtype == MIXED:
        column = as_text(column)
    if column.dtype == pl.String and column.str.contains(":", literal=True).any():
        return column.str.strip_chars().str.replace(_TIME, "")
    return column


def _month(year: int, month: int, day: int = 1) -> Period | None:
    try:
        date(year, month, day)
    except ValueError:
        return None
    labels = {"year": str(year), "quarter": f"{year}-Q{(month + 2) // 3}", "month": f"{year}-{month:02d}"}
    return labels if year in YEARS else None


def _year(digits: str) -> int:
    return int(digits) if len(digits) != 2 else int(digits) + (2000 if int(digits) < 69 else 1900)


def _day_number(text: str, order: str) -> date | None:
    days = re.fullmatch(r"([0-9]{1,5})([.,][0-9]+)?", text)
    return DAY_NUMBERS[order][0] + timedelta(int(days[1])) if days else None


@lru_cache(1 << 16)
def readings(text: str) -> dict[str, Period]:
    """Every way to read a date, by order."""
    text = re.sub(r"(?<=[0-9])(st|nd|rd|th)\b|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "", text.lower())
    text = re.sub(_ORACLE_TIME, "", text)
    found: dict[str, Period | None] = {}
    if re.fullmatch(r"[0-9]{5}([.,][0-9]+)?", text):
        days = {order: _day_number(text, order) for order in DAY_NUMBERS}
        found = {o: _month(day.year, day.month) for o, day in days.items() if day and day.year in DAY_NUMBERS[o][1]}
    elif re.fullmatch(r"(?![0-9]{4}[.,]1$)[0-9a-z][-0-9a-z/., ]{2,30}", text):  # 2025.1 may have been 2025.10
        found = _spelt(re.findall("[0-9]+|[a-z]+", text), hyphens="-" in text)
    return {order: period for order, period in found.items() if period}


def _spelt(words: list[str], hyphens: bool) -> dict[str, Period | None]:
    """By the shape of the words: N is a month's name, n one or two digits, and a digit is that many digits."""
    shape = "".join(
        "N" if word in _MONTH else f"<{word}>" if word.isalpha() else "n" if len(word) < 3 else str(min(len(word), 9))
        for word in words
    )
    a, b, c = ([_MONTH.get(word) or (int(word) if word.isdigit() else 0) for word in words] + [0, 0])[:3]
    last = _year(words[-1]) if words[-1].isdigit() else 0
    match shape:
        case "4":
            return {PLAIN: {"year": words[0]} if a in YEARS else None}
        case "4<q>n" | "<q>n4":
            year, quarter = (a, c) if shape[0] == "4" else (c, b)
            month = _month(year, 3 * quarter)
            return {PLAIN: month and {length: month[length] for length in ("year", "quarter")}}
        case "6":
            return {PLAIN: _month(a // 100, a % 100)}
        case "8":
            return {PLAIN: _month(a // 10000, a // 100 % 100, a % 100)}
        case "4n" | "4N":
            return {PLAIN: _month(a, b)}
        case "4<m>n":
            return {PLAIN: _month(a, c)}
        case "4nn" | "4Nn":
            return {PLAIN: _month(a, b, c)}
        case "n4" | "N4" | "Nn":
            return {PLAIN: _month(last, a)}
        case "nN4" | "nNn":
            return {PLAIN: _month(last, b, a)}
        case "Nn4" | "Nnn":
            return {PLAIN: _month(last, a, b)}
        case "nn4" | "nnn":
            year_first = _month(_year(words[0]), b, c) if shape == "nnn" and hyphens else None
            return {"dmy": _month(last, b, a), "mdy": _month(last, a, b), "ymd": year_first}
    return {}


def orders_left(texts: Iterable[str], orders: Iterable[str]) -> list[str]:
    """The orders that fit all these dates. One that fits none is passed over here, and refused when it is read."""
    orders = list(orders)
    for text in texts:
        orders = [order for order in orders if order in readings(text)] or orders
    return orders


def settled_orders(texts: Iterable[str], orders: Sequence[str]) -> tuple[str, ...]:
    """Where these dates are all plain, a day-first or month-first one further on is refused, as it would be here."""
    plain = len(orders) == len(ORDERS) and any(PLAIN in readings(text) for text in texts)
    return tuple(DAY_NUMBERS if plain else orders)


@lru_cache(1 << 16)
def period(text: str, length: str, orders: tuple[str, ...], date_format: str | None) -> str:
    """The period's label, such as 2025-03. Raises ValueError with what is wrong and the fix."""
    found = readings(text)
    if date_format:
        periods = [declared] if (declared := _declared(text, date_format)) else []
        if not periods:
            raise ValueError(f"does not fit the date_format {date_format}. Correct the cell or the format.")
    else:
        # Plain dates among day-first or month-first ones are the mark of a spreadsheet that converted those it
        # could, swapping day and month. Among day numbers they are harmless.
        allowed = (*orders, PLAIN) if DAY_NUMBERS.keys() & orders else orders
        periods = [reading for order, reading in found.items() if order in allowed]
    if found and not periods:
        way = f" ({ORDERS[orders[0]]})" if len(orders) == 1 else ""
        raise ValueError(
            f"is not written as the other dates are{way}. Write them all one way: "
            "a spreadsheet that converts only some of a column swaps their day and month."
        )
    if not periods:
        raise ValueError('is not a date. Correct or blank it, or set dataset.date_format, such as "%d%m%Y".')
    if length not in periods[0]:
        raise ValueError(f"names no {length}. Set date.period to {list(periods[0])[-1]}.")
    if len({reading[length] for reading in periods}) > 1:
        example = re.sub(r"\w+(\W+)\w+(\W+)(\w+)", lambda m: f"%d{m[1]}%m{m[2]}%{'yY'[len(m[3]) > 2]}", text)
        raise ValueError(
            "could have its day or its month first, and no other date shows which. "
            f'Set dataset.date_format: "{example}" if the day comes first, or swap %d and %m.'
        )
    return periods[0][length]


def _declared(text: str, date_format: str) -> Period | None:
    if date_format in DAY_NUMBERS:
        day = _day_number(text, date_format)
        return _month(day.year, day.month) if day else None
    for pattern in (date_format, re.sub(r"[ T:_,]*%[HI].*", "", date_format)):  # the time may have been cut off
        try:
            moment = datetime.strptime(text, pattern)
        except (ValueError, re.error):
            continue
        month = _month(moment.year, moment.month)
        return month if re.search("%[mbBjUW]", pattern) else month and {"year": month["year"]}
    return None
