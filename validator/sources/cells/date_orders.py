"""Which way a column's dates are to be read, as far as they show it when taken together."""

import re
from calendar import SATURDAY, monthrange
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date, timedelta

import polars as pl

from validator.sources.cells.dates import DAY_NUMBERS, ORDERS, PLAIN, readings, without_time
from validator.sources.cells.labels import encode

MANY_DAYS = 20  # so many different days show a pattern that chance would not give
FEW_YEARS = 10  # numbers that lie so close together may be years
EITHER_END = (PLAIN, "ymd")  # orders that disagree, so that the dates are refused


@dataclass
class DatesSeen:
    """In one column."""

    counts_from_1904: bool = False  # the workbook says so of its dates, which bare numbers need not follow
    orders: list[str] = field(default_factory=lambda: list(ORDERS))  # those that fit each date
    texts: set[str] = field(default_factory=set)

    def take_in(self, column: pl.Series) -> None:
        """A date that fits no order is passed over here, and refused when it is read."""
        _, texts = encode(without_time(column))
        for text in filter(readings, texts):
            self.texts.add(text)
            if PLAIN not in readings(text):
                self.orders = [order for order in self.orders if order in readings(text)] or self.orders

    def settled_orders(self) -> tuple[str, ...]:
        orders = self._with_the_year_placed()
        days = self._days_from_1904()
        if days and (self.counts_from_1904 or _show_a_calendar(days)):
            return orders
        return tuple(order for order in orders if order != "excel_1904")

    def is_settled(self) -> bool:
        days = self._days_from_1904()
        if days and (_end_months(days) or _are_weekdays(days)):  # more of them may yet show a calendar
            return False
        orders = self.settled_orders()
        return bool(self.texts) and all(len(readings(text).keys() & orders) <= 1 for text in self.texts)

    def _with_the_year_placed(self) -> tuple[str, ...]:
        """The orders that remain once the ends of dates such as 25/03/31 and 25-Mar-31 are weighed."""
        either_end = [text for text in self.texts if readings(text).keys() > {"ymd"}]
        day_first = _are_days(either_end, at=0)
        day_last = _are_days(either_end, at=-1)
        if self.orders == ["ymd"] or ("ymd" in self.orders and day_last and not day_first):
            return ("ymd",)
        named = [text for text in either_end if PLAIN in readings(text)]
        if named and not day_first and _may_begin_with_years(named):
            return EITHER_END
        if len(self.orders) == len(ORDERS) and any(PLAIN in readings(text) for text in self.texts):
            return tuple(DAY_NUMBERS)  # so that a day-first or month-first date further on is refused, as it would be
        if day_first and not day_last:
            return tuple(order for order in self.orders if order != "ymd")
        return tuple(self.orders)

    def _days_from_1904(self) -> set[date]:
        periods = (readings(text).get("excel_1904") for text in self.texts)
        return {date.fromisoformat(period["day"]) for period in periods if period}


def _show_a_calendar(days: Collection[date]) -> bool:
    """Counted from 1900, these would be the eves of months' ends, or Tuesdays to Saturdays."""
    if _end_months(days):
        return len(days) > 1
    return _are_weekdays(days) and len(days) >= MANY_DAYS and len({day.weekday() for day in days}) == SATURDAY


def _end_months(days: Collection[date]) -> bool:
    return all((day + timedelta(1)).day == 1 for day in days)


def _are_weekdays(days: Collection[date]) -> bool:
    return all(day.weekday() < SATURDAY for day in days)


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


def _may_begin_with_years(texts: Collection[str]) -> bool:
    """Of dates such as 25-Jan-15. Oracle, SAS and Excel put the day first, so a slight sign of that is enough."""
    firsts = {_number(text, 0) for text in texts}
    lasts = {_number(text, -1) for text in texts}
    if max(firsts) <= 4 or max(firsts) >= 30:  # a month's first or last working days
        return False
    months = {readings(text)["ymd"]["month"] for text in texts}
    if len(firsts) == 1 and len(months) > 1 and len(lasts) > 1 and _is_run(lasts) and 1 not in lasts:
        return False  # one day of each month, year after year
    return _span(firsts) <= max(FEW_YEARS, _span(lasts)) or (len(lasts) == 1 and _is_run(firsts))


def _span(numbers: Collection[int]) -> int:
    return max(numbers) - min(numbers) + 1


def _is_run(numbers: Collection[int]) -> bool:
    return _span(numbers) == len(numbers)
