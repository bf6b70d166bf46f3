"""SAS, SPSS and Stata save a date as a number. Its display format tells what it counts, and from when."""

import re
from datetime import date

import polars as pl

from validator.config.days import EPOCHS

SECONDS_A_DAY = 86_400
SAS_EPOCH = EPOCHS["sas"]  # Stata's too
SPSS_EPOCH = date(1582, 10, 14)

# Formats' names, less their widths. Those of three letters and DF are a language's, such as EURDFDD.
_SAS_SECONDS = re.compile(
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|WEEKV|YEAR|YYQC)|(B|E|IS)8601(D[NTXZ]|LX)"
    r"|NLDATM[A-Z]*|[A-Z]{3}DFDT"
)
_SAS_DAYS = re.compile(
    r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|(WEEK|WORD)DAT[EX]|(YY)?WEEK[UVW]|(B|E|IS)8601DA"
    r"|DAY|DOWNAME|WEEKDAY|MONNAME|MONTH|QTRR?|YEAR|JULDAY|JULIAN|PDJUL[GI]|MINGUO|NENGO|HDATE|HEBDATE"
    r"|NLDATE[A-Z]*|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)"
)
_SPSS_SECONDS = re.compile(r"[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR")


def style_name(style: str | None) -> str:
    """DATE for date9., as SAS and SPSS write a format with its width."""
    return (style or "").upper().rstrip("0123456789.")


def sas_dates(numbers: pl.Series, style: str) -> pl.Series:
    if _SAS_SECONDS.fullmatch(style_name(style)):
        return _days_after(SAS_EPOCH, numbers / SECONDS_A_DAY)
    if _SAS_DAYS.fullmatch(style_name(style)):
        return _days_after(SAS_EPOCH, numbers)
    return numbers


def spss_dates(numbers: pl.Series, style: str) -> pl.Series:
    if _SPSS_SECONDS.fullmatch(style_name(style)):
        return _days_after(SPSS_EPOCH, numbers / SECONDS_A_DAY)
    return numbers


def stata_dates(numbers: pl.Series, style: str) -> pl.Series:
    unit = re.match(r"%-?(t[cCdwmqh]|d)", style)
    match unit and unit[1]:
        case "tc" | "tC":
            return _days_after(SAS_EPOCH, numbers / (1000 * SECONDS_A_DAY))
        case "td" | "d":
            return _days_after(SAS_EPOCH, numbers)
        case "tw":  # every year has 52, and its first starts on 1 January
            year, week = _year_and_period(numbers, 52)
            return pl.select(pl.date(pl.lit(year), 1, 1) + pl.duration(weeks=pl.lit(week - 1))).to_series()
        case "tm":
            year, month = _year_and_period(numbers, 12)
            return year.cast(pl.String) + "-" + month.cast(pl.String).str.zfill(2)
        case "tq":
            year, quarter = _year_and_period(numbers, 4)
            return year.cast(pl.String) + "-Q" + quarter.cast(pl.String)
        case "th":  # as its first quarter
            year, half = _year_and_period(numbers, 2)
            return year.cast(pl.String) + "-Q" + (2 * half - 1).cast(pl.String)
    return numbers


def _days_after(epoch: date, days: pl.Series) -> pl.Series:
    """Raises OverflowError for a number that is no day of the years 1 to 9999."""
    days = days.cast(pl.Float64).fill_nan(None).round(8).floor()  # rounded, as midnight / 86,400 may fall just short
    if not days.is_between((date.min - epoch).days, (date.max - epoch).days).all():
        raise OverflowError
    return (days + (epoch - EPOCHS["unix"]).days).cast(pl.Int32).cast(pl.Date)


def _year_and_period(numbers: pl.Series, periods_a_year: int) -> tuple[pl.Series, pl.Series]:
    periods = numbers.cast(pl.Float64).floor().cast(pl.Int64, strict=False)
    return SAS_EPOCH.year + periods // periods_a_year, periods % periods_a_year + 1
