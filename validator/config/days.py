"""Dates as a config writes them, and the outcome window's arithmetic."""

import re
from calendar import monthrange
from datetime import date

Days = tuple[date, date]  # the first and the last


def month_end(year: int, month: int) -> date:
    return date(year, month, monthrange(year, month)[1])


def days_of(text: str) -> Days | None:
    """The days that 2025, 2025-Q1, 2025-03 or 2025-03-31 covers. None for any other text."""
    parts = re.fullmatch(r"([0-9]{4})(?:-?[Qq]([1-4])|-([0-9]{1,2})(?:-([0-9]{1,2})(?:[ T]00:00:00)?)?)?", text.strip())
    if not parts:
        return None
    year, quarter, month, day = (int(part) if part else None for part in parts.groups())
    assert year is not None
    first, last = (3 * quarter - 2, 3 * quarter) if quarter else (1, 12) if month is None else (month, month)
    try:
        if day is None:
            return date(year, first, 1), month_end(year, last)
        return date(year, first, day), date(year, first, day)
    except ValueError:
        return None


def months_before(day: date, months: int) -> date:
    """From a month's end, the earlier month's end."""
    year, month = divmod(day.year * 12 + day.month - 1 - months, 12)
    end = month_end(year, month + 1)
    return end if day == month_end(day.year, day.month) else end.replace(day=min(day.day, end.day))
