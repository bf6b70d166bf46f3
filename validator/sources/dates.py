"""Dates as people write them, the order that a column's dates show together, and the periods that they fall in."""

import re
from calendar import monthrange
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import lru_cache

import polars as pl

from validator.config.days import EPOCHS
from validator.sources.cells import MIXED, as_text, encode
from validator.sources.numbers import NO_NUMBER

PLAIN = "plain"  # the one way to read a date whose text leaves no doubt
# The ways to read any other.
ORDERS = {
    "dmy": "day, month, year",
    "mdy": "month, day, year",
    "ymd": "year, month, day",
    "my": "month, year",
    "md": "month, day",
}
YEARS = range(1900, 2200)
MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:length]: n for n, name in enumerate(MONTHS.split(), 1) for length in (3, 4, 9)}
_TIME = r"(?i)(,? +|[T:_])[0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)? ?([ap]m)? ?(z|utc|gmt)?([+-][0-9:]{2,5})?$"
_ORACLE_TIME = r" [0-9]{2}\.[0-9]{2}\.[0-9]{2}([.,][0-9]+| [ap]m)( [ap]m)?$"

Period = Mapping[str, str]  # a date's label by length of period; a date such as 2025-Q1 has no month
NO_YEAR: Period = {"year": "", "quarter": "", "month": ""}

MANY_DAYS = 20  # so many different days show a pattern that chance would not give
EITHER_END = (PLAIN, "ymd")  # orders that disagree, so that the dates are refused


def is_blank(text: str) -> bool:
    return text.lower() in NO_NUMBER or text == "NaT"


def without_time(column: pl.Series) -> pl.Series:
    """Dates with far fewer distinct values to read."""
    if column.dtype.is_float():
        return column.floor().zip_with((column > YEARS.stop).fill_null(False), column)  # day numbers, not 2025.03
    if column.dtype == MIXED:
        column = as_text(column)
    is_long = column.dtype == pl.String and (column.str.len_bytes() > len("2025-03-31")).any()  # far quicker to ask
    if is_long and column.str.contains(":", literal=True).any():
        return column.str.strip_chars().str.replace(_TIME, "")
    return column


def _month(year: int, month: int, day: int | None = None) -> Period | None:
    try:
        moment = date(year, month, 1 if day is None else day)
    except ValueError:
        return None
    labels = {"year": str(year), "quarter": f"{year}-Q{(month + 2) // 3}", "month": f"{year}-{month:02d}"}
    if day:
        labels["day"] = moment.isoformat()
    return labels if year in YEARS else None


def _year(digits: str) -> int:
    return int(digits) if len(digits) != 2 else int(digits) + (2000 if int(digits) < 69 else 1900)


def _day_number(text: str, epoch: str) -> Period | None:
    """A sheet may hold true dates among its day numbers."""
    days = re.fullmatch(r"([0-9]{1,5})([.,][0-9]+)?", text)
    if not days:
        return readings(text)[PLAIN] if readings(text).keys() == {PLAIN} else None
    day = EPOCHS[epoch] + timedelta(int(days[1]))
    return _month(day.year, day.month, day.day)


def _words(text: str) -> list[str]:
    return re.findall("[0-9]+|[a-z]+", text.lower())


@lru_cache(1 << 16)
def readings(text: str) -> dict[str, Period]:
    """Every way to read a date, by order. A count of days has none, as only the config can say from when it counts."""
    text = re.sub(r"(?<=[0-9])(st|nd|rd|th)\b|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "", text.lower())
    text = re.sub(_ORACLE_TIME, "", text)
    if not re.fullmatch(r"(?![0-9]{4}[.,]1$)[0-9a-z][-0-9a-z/., ]{2,30}", text):  # 2025.1 may have been 2025.10
        return {}
    return {order: period for order, period in _spelt(_words(text)).items() if period}


def _shape(word: str) -> str:
    """N for a month's name, <q> for the word q, n for one or two digits, and 4 for four digits."""
    if word.isalpha():
        return "N" if word in _MONTH else f"<{word}>"
    return "n" if len(word) < 3 else str(min(len(word), 9))


def _spelt(words: list[str]) -> dict[str, Period | None]:
    shape = "".join(map(_shape, words))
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
        case "n4" | "N4":
            return {PLAIN: _month(last, a)}
        case "Nn":  # a spreadsheet shows both March 2025 and 25 March as Mar-25
            return {"my": _month(last, a), "md": _month(2000, a, b) and NO_YEAR}
        case "nN4":
            return {PLAIN: _month(last, b, a)}
        case "nNn":  # day first, as Oracle, SAS and Excel write it, unless the column shows otherwise
            return {PLAIN: _month(last, b, a), "ymd": _month(_year(words[0]), b, c)}
        case "Nn4" | "Nnn":
            return {PLAIN: _month(last, a, b)}
        case "nn4" | "nnn":
            year_first = _month(_year(words[0]), b, c) if shape == "nnn" else None
            return {"dmy": _month(last, b, a), "mdy": _month(last, a, b), "ymd": year_first}
    return {}


@lru_cache(1 << 16)
def period(text: str, length: str | None, orders: tuple[str, ...], date_format: str | None) -> str:
    """The period's label, such as 2025-03; with no `length`, the shortest period that the date names.

    Raises ValueError with what is wrong and the fix.
    """
    if date_format:
        declared = _declared(text, date_format)
        if not declared:
            raise ValueError(f"does not fit the date_format {date_format}. Correct the cell or the format.")
        possible = {date_format: declared}
    else:
        possible = {order: reading for order, reading in readings(text).items() if order in orders}
        if not possible:
            raise ValueError(_why_unread(text, orders))
    first = next(iter(possible.values()))
    length = length or list(first)[-1]
    if length not in first:
        raise ValueError(f"names no {length}. Set date.period to {list(first)[-1]}.")
    if len({reading.get(length) for reading in possible.values()}) > 1:
        raise ValueError(_why_ambiguous(text, possible.keys()))
    return first[length]


def order_in_words(orders: Sequence[str]) -> str:
    """Where a column's dates have settled on one."""
    return ORDERS.get(orders[0], "") if len(orders) == 1 else ""


def _why_unread(text: str, orders: Sequence[str]) -> str:
    if readings(text):
        way = f" ({order_in_words(orders)})" if order_in_words(orders) else ""
        return (
            f"is not written as the other dates are{way}. Write them all one way: "
            "a spreadsheet that converts only some of a column swaps their day and month."
        )
    if re.fullmatch(r"[0-9]{3,5}|[0-9]{5}[.,][0-9]+", text):
        return (
            "is not a date. If it counts days, set dataset.date_format to say from when: excel (1900), "
            "excel_1904 (old Mac workbooks), sas or stata (1960), or unix (1970, as in R and Arrow)."
        )
    if re.fullmatch(r"[0-9]{1,2}[-/ ]([0-9]{1,2}|[A-Za-z]{3})", text):
        return (
            "is not a date with a sure year. Export the dates with four-digit years or, "
            'if it is a month and a year, set dataset.date_format, such as "%m/%y" or "%y-%b".'
        )
    return 'is not a date. Correct or blank it, or set dataset.date_format, such as "%d%m%Y".'


def _why_ambiguous(text: str, orders: Collection[str]) -> str:
    if "md" in orders:
        month = "%b" if len(_words(text)[0]) == 3 else "%B"
        pattern = month + re.sub(r"\w", "", text) + "%y"
        return (
            "could end in a year, or in a day with the year left out. "
            f'Set dataset.date_format: "{pattern}" if it is a year; if not, export the dates with their years.'
        )
    gap = next(iter(re.findall(r"\W+", text)), "/")
    if "ymd" in orders:
        month = "%b" if PLAIN in orders else "%m"
        patterns = {"dmy": ["%d", month], PLAIN: ["%d", month], "mdy": [month, "%d"]}
        year_last = [f'"{gap.join([*pattern, "%y"])}"' for order, pattern in patterns.items() if order in orders]
        return (
            "could have its two-digit year first or last, and the other dates do not show which. "
            f"Set dataset.date_format to {' or '.join(year_last)} if it is last, "
            f'or "%y{gap}{month}{gap}%d" if it is first.'
        )
    year = "%Y" if re.search("[0-9]{4}", text) else "%y"
    return (
        "could have its day or its month first, and no other date shows which. "
        f'Set dataset.date_format: "%d{gap}%m{gap}{year}" if the day comes first, or swap %d and %m.'
    )


def _declared(text: str, date_format: str) -> Period | None:
    if date_format in EPOCHS:
        return _day_number(text, date_format)
    for pattern in (date_format, re.sub(r"[ T:_,]*%[HI].*", "", date_format)):  # the time may have been cut off
        try:
            moment = datetime.strptime(text, pattern)
        except (ValueError, re.error):
            continue
        month = _month(moment.year, moment.month, moment.day if re.search("%[dj]", pattern) else None)
        return month if re.search("%[mbBjUW]", pattern) else month and {"year": month["year"]}
    return None


@dataclass
class DatesSeen:
    """In one column.

    Plain dates may not stand among day-first or month-first ones. That is the mark of a spreadsheet that converted
    those it could, swapping day and month.
    """

    orders: list[str] = field(default_factory=lambda: [PLAIN, *ORDERS])  # those that fit each date
    texts: set[str] = field(default_factory=set)

    def take_in(self, column: pl.Series) -> None:
        """A date that fits no order is passed over here, and refused when it is read."""
        _, texts = encode(without_time(column))
        for text in filter(readings, texts):
            self.texts.add(text)
            if PLAIN not in readings(text):
                self.orders = [order for order in self.orders if order in readings(text)] or self.orders

    def is_settled(self) -> bool:
        orders = self.settled_orders()
        return bool(self.texts) and all(len(readings(text).keys() & orders) <= 1 for text in self.texts)

    def settled_orders(self) -> tuple[str, ...]:
        """The orders that remain once the ends of dates such as 25/03/31 and 25-Mar-31 are weighed."""
        either_end = [text for text in self.texts if readings(text).keys() > {"ymd"}]
        day_first = _are_days(either_end, at=0)
        day_last = _are_days(either_end, at=-1)
        if self.orders == ["ymd"] or ("ymd" in self.orders and day_last and not day_first):
            return ("ymd",)
        named = [text for text in either_end if PLAIN in readings(text)]
        if named and not day_first and not _open_or_close_months(named):
            return EITHER_END
        if PLAIN in self.orders and self.texts:
            return (PLAIN,)  # so that a day-first or month-first date further on is refused, as it would be
        if day_first and not day_last:
            return tuple(order for order in self.orders if order != "ymd")
        return tuple(self.orders)


def _number(text: str, at: int) -> int:
    return int(re.findall("[0-9]+", text)[at])


def _are_days(texts: Collection[str], at: int) -> bool:
    """Whether the number at one end of these dates behaves as no year does: it ends each month, or runs through it."""
    days = set()
    month_ends = True
    for text in texts:
        day = _number(text, at)
        month = int(readings(text)["ymd"]["month"][-2:])
        days.add(day)
        month_ends &= day in (monthrange(2000, month)[1], monthrange(2001, month)[1])
    return (month_ends and len(days) > 1) or (len(days) >= MANY_DAYS and max(days) >= 30)


def _open_or_close_months(texts: Collection[str]) -> bool:
    """Of dates such as 01-Jan-25. Oracle, SAS and Excel put the day first, and a book is cut on such working days."""
    latest = max(_number(text, 0) for text in texts)
    return latest <= 4 or latest >= 30
