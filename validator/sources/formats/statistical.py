"""SAS, SPSS and Stata files, with their value labels."""

import codecs
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl
import pyreadstat

from validator.config.dataset import Dataset
from validator.config.spelling import tidy
from validator.errors import DataError
from validator.sources.cells.labels import from_values
from validator.sources.formats.fingerprint import Fingerprint
from validator.sources.formats.header import Wanted, locate
from validator.sources.formats.table import Identity, Part, Table, part_rows

FORMATS: dict[str, tuple[str, Any]] = {
    ".sas7bdat": ("SAS", pyreadstat.read_sas7bdat),
    ".xpt": ("SAS transport", pyreadstat.read_xport),
    ".sav": ("SPSS", pyreadstat.read_sav),
    ".zsav": ("SPSS", pyreadstat.read_sav),
    ".dta": ("Stata", pyreadstat.read_dta),
}
PARTS_AT_ONCE = 8  # the library passes over all earlier rows on each call, so it is called seldom
MONTHLY_STYLES = ("MOYR", "QYR", "WKYR")  # SPSS's dates that the library would leave as seconds
STATA_PERIODS = {"%tm": (12, "{}-{:02d}"), "%tq": (4, "{}-Q{}")}  # counted from the start of 1960


class StatisticalTable(Table):
    def __init__(self, path: Path, name: str, dataset: Dataset, folder: Path, wanted: Wanted) -> None:
        format, self.reader = FORMATS[path.suffix.lower()]
        super().__init__(name, format)
        self.path = path
        # These files state their encoding, so one is passed on only where the config overrules it.
        self.encoding = None if codecs.lookup(dataset.encoding).name == "utf-8" else dataset.encoding
        about = self._call(self.reader, path, metadataonly=True)[1]
        self.rows = about.number_rows or 0
        self.variables = {
            column: about.column_names[n] for column, n in locate(about.column_names, wanted, name).items()
        }
        self.styles = about.original_variable_types
        labels = about.variable_value_labels
        if dataset.catalog:
            labels = self._catalog(folder / dataset.catalog)
        self.value_labels = {
            column: {tidy(str(code)): tidy(label) for code, label in labels[variable].items() if label.strip()}
            for column, variable in self.variables.items()
            if labels.get(variable)
        }
        self.fingerprint = Fingerprint(path, name)

    def _catalog(self, path: Path) -> dict[str, Any]:
        """Value labels by variable. A variable's format ends with a width, which the catalog's name for it has not."""
        if not path.is_file():
            raise DataError(f"There is no file {path}, which dataset.catalog names.")
        named = self._call(pyreadstat.read_sas7bcat, path)[1].value_labels
        formats = {name.upper(): labels for name, labels in named.items()}
        self.notes.append(f"Value labels from {path.name}")
        return {name: formats.get((style or "").upper().rstrip("0123456789.")) for name, style in self.styles.items()}

    def _call(self, reader: Any, path: Path, **options: Any) -> tuple[Any, Any]:
        try:
            return reader(path, encoding=self.encoding, output_format="dict", **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
            raise DataError(
                f"{path.name} cannot be read as a {self.format} file ({error}). "
                "If it is whole, set dataset.encoding, such as cp1252."
            ) from None

    def parts(self) -> Iterator[Part]:
        size = part_rows(len(self.variables))
        step, used = size * PARTS_AT_ONCE, list(set(self.variables.values()))
        monthly = [style for style in self.styles.values() if style and style.startswith(MONTHLY_STYLES)]
        for start in count(0, step):
            values = self._call(
                self.reader, self.path, usecols=used, row_offset=start, row_limit=step, extra_date_formats=monthly
            )[0]
            frame = pl.DataFrame({column: self._column(name, values[name]) for column, name in self.variables.items()})
            del values
            for offset in range(0, frame.height, size):
                yield Part.of(frame.slice(offset, size), start + offset)
            if start + frame.height < self.rows and frame.height < step:
                raise DataError(f"{self.name} ends before the {self.rows:,} rows that it declares. Is it incomplete?")
            if frame.height < step or start + step == self.rows:
                return

    def _column(self, variable: str, values: Any) -> pl.Series:
        if period := STATA_PERIODS.get((self.styles.get(variable) or "")[:3]):
            length, label = period
            return from_values(
                [None if n is None else label.format(1960 + int(n) // length, int(n) % length + 1) for n in values]
            )
        return from_values(list(values))

    def identity(self) -> Identity:
        return self.fingerprint.identity()
