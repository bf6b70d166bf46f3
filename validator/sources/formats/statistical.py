"""SAS, SPSS and Stata files, with their value labels. One library reads them all.

They save a date as a number. Its display format tells what it counts, and from when.
"""

import codecs
import mmap
import re
from collections.abc import Callable, Iterator
from datetime import date
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import pyreadstat

from validator.config.dataset import Dataset
from validator.config.days import EPOCHS
from validator.config.spelling import quoted, tidy
from validator.errors import DataError
from validator.sources.formats.header import Wanted, locate
from validator.sources.formats.table import Fingerprint, RawPart, RawTable, part_rows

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


class StatisticalFormat(NamedTuple):
    name: str
    read: Callable[..., Any]
    dates: Callable[[pl.Series, str], pl.Series]  # a column of numbers as dates, if its display format is a date's


FORMATS = {
    ".sas7bdat": StatisticalFormat("SAS", pyreadstat.read_sas7bdat, sas_dates),
    ".xpt": StatisticalFormat("SAS transport", pyreadstat.read_xport, sas_dates),
    ".sav": StatisticalFormat("SPSS", pyreadstat.read_sav, spss_dates),
    ".zsav": StatisticalFormat("SPSS", pyreadstat.read_sav, spss_dates),
    ".dta": StatisticalFormat("Stata", pyreadstat.read_dta, stata_dates),
}
PARTS_AT_ONCE = 8  # the library passes over all earlier rows on each call, so it is called seldom
XPT_RECORD_BYTES = 80
_XPT_ROWS_HEADER = re.compile(rb"HEADER RECORD\*{7}OBS(?:V8)? +HEADER RECORD!{7}(?P<rows>[ \d]{15})")


class StatisticalTable(RawTable):
    def __init__(self, path: Path, name: str, dataset: Dataset, folder: Path, wanted: Wanted) -> None:
        suffix = path.suffix.lower()
        self.kind = FORMATS[suffix]
        super().__init__(name, self.kind.name)
        self.path = path
        # These files state their encoding, so one is passed on only where the config overrules it.
        self.encoding = None if codecs.lookup(dataset.encoding).name == "utf-8" else dataset.encoding
        _, metadata = self._call(self.kind.read, path, metadataonly=True)
        self.declared_rows = metadata.number_rows or 0
        if suffix == ".xpt":
            self._check_transport_file(row_bytes=sum(metadata.variable_storage_width.values()))
        if suffix == ".dta":
            self._check_stata_file()

        positions = locate(metadata.column_names, wanted, name)
        self.variables = {column: metadata.column_names[position] for column, position in positions.items()}
        self.styles = metadata.original_variable_types  # the display formats, by variable
        labels = self._catalog(folder / dataset.catalog) if dataset.catalog else metadata.variable_value_labels
        for column, variable in self.variables.items():
            if by_code := labels.get(variable):
                self.value_labels[column] = {
                    tidy(str(code)): tidy(label) for code, label in by_code.items() if label.strip()
                }
        self.fingerprint = Fingerprint(path, name)

    def parts(self) -> Iterator[RawPart]:
        size = part_rows(len(self.variables))
        step = size * PARTS_AT_ONCE
        for start in count(0, step):
            frame = self._read(start, step)
            for offset in range(0, frame.height, size):
                yield RawPart.of(frame.slice(offset, size), start + offset)
            rows_read = start + frame.height
            if frame.height < step and rows_read < self.declared_rows:
                raise DataError(
                    f"{self.name} ends before the {self.declared_rows:,} rows that it declares. Is it incomplete?"
                )
            if frame.height < step or rows_read == self.declared_rows:
                return

    def _read(self, start: int, rows: int) -> pl.DataFrame:
        values, _ = self._call(
            self.kind.read,
            self.path,
            usecols=list(set(self.variables.values())),
            row_offset=start,
            row_limit=rows,
            disable_datetime_conversion=True,  # it knows few of the formats, and takes DTDATE for days
        )
        return pl.DataFrame({column: self._column(name, values[name]) for column, name in self.variables.items()})

    def _column(self, variable: str, values: list[Any]) -> pl.Series:
        column = pl.Series(values)  # all of one type
        style = self.styles.get(variable)
        if not style or not column.dtype.is_numeric():
            return column
        try:
            return self.kind.dates(column, style)
        except OverflowError:
            raise DataError(
                f"{self.name}, column {quoted(variable)} has the date format {style}, but holds a number that is "
                "no such date. Give it the format that fits its numbers."
            ) from None

    def _catalog(self, path: Path) -> dict[str, Any]:
        """Value labels by variable. A SAS catalog holds them by format."""
        if not path.is_file():
            raise DataError(f"There is no file {path}, which dataset.catalog names.")
        _, catalog = self._call(pyreadstat.read_sas7bcat, path)
        by_style = {name.upper(): labels for name, labels in catalog.value_labels.items()}
        self.notes.append(f"Value labels from {path.name}")
        return {variable: by_style.get(style_name(style)) for variable, style in self.styles.items()}

    def _call(self, read: Callable[..., Any], path: Path, **options: Any) -> tuple[Any, Any]:
        """The columns and the metadata."""
        try:
            return read(path, encoding=self.encoding, output_format="dict", **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
            raise DataError(
                f"{path.name} cannot be read as a {self.format} file ({error}). Is it damaged or incomplete? "
                "If it is whole, set dataset.encoding, such as cp1252."
            ) from None

    def _check_transport_file(self, row_bytes: int) -> None:
        """The library reads to the end, wherever that is. A whole file pads its last row with blanks to 80 bytes."""
        with self.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            header = _XPT_ROWS_HEADER.search(content)
            if header is None or not row_bytes:
                raise self._cut_off()
            start = header.start() + XPT_RECORD_BYTES
            self.declared_rows = int(header["rows"].strip() or 0)  # version 5 leaves it at 0
            if content.find(b"HEADER RECORD*******MEMB", start) >= 0:
                raise DataError(f"{self.name} holds several data sets. Export the one to validate by itself.")
            padding = content[len(content) - (len(content) - start) % row_bytes :]
            if len(content) % XPT_RECORD_BYTES or len(padding) >= XPT_RECORD_BYTES or padding.strip(b" \0"):
                raise self._cut_off()

    def _check_stata_file(self) -> None:
        """The value labels come last, and the library does not miss them. Since Stata 13, a tag ends the file."""
        with self.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if content[:11] == b"<stata_dta>" and b"</stata_dta>" not in content[-1024:]:
                raise self._cut_off()

    def _cut_off(self) -> DataError:
        return DataError(f"{self.name} is incomplete: it is cut off before its end. Copy or export it again.")
