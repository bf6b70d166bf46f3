"""Dates as a config writes them, and the outcome window's arithmetic."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, datetime

Days = tuple[date, date]  # the first and the last
# Other ways in which people type a day or a month, with a space for any separator.
DAY_FORMS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
MONTH_FORMS = ("%m %Y", "%B %Y", "%b %Y")
# The day from which each program counts, by the name that dataset.date_format gives it.
EPOCHS = {
    "excel": date(1899, 12, 30),
    "excel_1904": date(1904, 1, 1),
    "sas": date(1960, 1, 1),
    "stata": date(1960, 1, 1),
    "unix": date(1970, 1, 1),
}


def month_end(year: int, month: int) -> date:
    return date(year, month, monthrange(year, month)[1])


def days_of(text: str) -> Days | None:
    """The days that 2025, 2025-Q1, 2025-03 or 2025-03-31 covers. None for any other text."""
    parts = re.fullmatch(r"([0-9]{4})(?:-?[Qq]([1-4])|-([0-9]{1,2})(?:-([0-9]{1,2})(?:[ T]00:00:00)?)?)?", text.strip())
    if not parts:
        return None
    year, quarter, month, day = (int(part) if part else None for part in parts.groups())
    assert year is not None
    if quarter:
        first, last = 3 * quarter - 2, 3 * quarter
    else:
        first, last = (1, 12) if month is None else (month, month)
    try:
        if day is None:
            return date(year, first, 1), month_end(year, last)
        return date(year, first, day), date(year, first, day)
    except ValueError:
        return None


def readings(text: str) -> list[date]:
    """The days that a deadline can mean, earliest first: two for 03/04/2027. A longer time means its last day."""
    words = " ".join(re.split(r"[\s,./-]+", text)).strip()
    quarter = "".join(sorted(words.split())) if "q" in words.lower() else ""  # Q3 2027 as 2027Q3
    if covered := days_of(text) or days_of(quarter):
        return [covered[1]]
    days = set()
    for form in (*DAY_FORMS, *MONTH_FORMS):
        with suppress(ValueError):
            day = datetime.strptime(words, form).date()
            days.add(day if form in DAY_FORMS else month_end(day.year, day.month))
    return sorted(days)


def one_day(text: str) -> str:
    """The day in ISO 8601, for a setting that must be a date."""
    days = readings(text)
    if not days:
        raise ValueError("must be a date, such as 2027-12-31")
    if len(days) > 1:
        raise ValueError(f"could be {days[0]} or {days[1]}. Write the one that you mean in that form")
    return days[0].isoformat()


def months_before(day: date, months: int) -> date:
    """From a month's end, the earlier month's end."""
    year, month = divmod(day.year * 12 + day.month - 1 - months, 12)
    end = month_end(year, month + 1)
    return end if day == month_end(day.year, day.month) else end.replace(day=min(day.day, end.day))
