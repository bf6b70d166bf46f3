"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from validator.config.spelling import name_key, quoted, suggestion
from validator.errors import DataError
from validator.sources.cells.labels import from_values
from validator.sources.formats.fingerprint import Fingerprint
from validator.sources.formats.header import SEARCHED_ROWS, Wanted, fitness, holds_all, locate, refuse_total
from validator.sources.formats.table import Identity, Part, Table, part_rows
from validator.text import listing

MOST_UNPACKED_BYTES = 2_000_000_000
LAST_ROWS = (1 << 20, 1 << 16)  # of today's sheets and of .xls ones; a cut-off .xls may since have been saved as .xlsx


class Sheet:
    """A worksheet, and its likeliest header. Rows and columns count from 0 at cell A1."""

    def __init__(self, cells: CalamineSheet, wanted: Wanted) -> None:
        self.cells = cells
        top, self.left = cells.start or (0, 0)
        rows = [[_text(cell) for cell in row] for row in cells.to_python(nrows=SEARCHED_ROWS)]
        offset, self.header = max(enumerate(rows), key=lambda row: fitness(row[1], wanted), default=(0, []))
        self.header_row = top + offset


class SheetTable(Table):
    def __init__(self, path: Path, name: str, sheet: str | None, wanted: Wanted) -> None:
        super().__init__(name, "Excel")
        try:
            _refuse_oversized(path, name)
            with CalamineWorkbook.from_path(path) as book:
                self.sheet = self._choose(book, sheet, wanted, merges=path.suffix.lower() != ".ods")
        except PasswordError:
            raise DataError(f"{name} is protected by a password. Save a copy without one.") from None
        except (CalamineError, zipfile.BadZipFile) as error:
            raise DataError(f"{name} cannot be read as a workbook ({error}). Open it and save it as .xlsx.") from None
        cells = self.sheet.cells
        self.title = f"{name}, sheet {quoted(cells.name)}"
        self.positions = locate(self.sheet.header, wanted, self.title, certain=False)
        if cells.end and cells.end[0] + 1 in LAST_ROWS:
            raise DataError(
                f"{self.title} ends at row {cells.end[0] + 1:,}, Excel's last row, so the extract was probably cut "
                "off. Export it again as CSV or Parquet, without passing through Excel."
            )
        if path.suffix.lower() != ".ods":
            self._refuse_merged()
        self.notes.append(f"Sheet {quoted(cells.name)}, header on row {self.sheet.header_row + 1}")
        self.fingerprint = Fingerprint(path, name)

    def _choose(self, book: CalamineWorkbook, name: str | None, wanted: Wanted, merges: bool) -> Sheet:
        """The named sheet, or else the one visible sheet that holds the columns."""
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
            and (name_key(sheet.name) == name_key(name) if name else sheet.visible == SheetVisibleEnum.Visible)
        ]
        if not names:
            raise DataError(f"{self.name} has no sheet {quoted(name)}. {suggestion(name or '', book.sheet_names)}")
        sheets = [Sheet(book.get_sheet_by_name(title, load_merged_cells=merges), wanted) for title in names]
        if len(holding := [sheet.cells.name for sheet in sheets if holds_all(sheet.header, wanted)]) > 1:
            raise DataError(
                f"{self.name}: sheets {listing(map(quoted, holding))} all hold the columns. Name one as dataset.sheet."
            )
        return max(sheets, key=lambda sheet: (fitness(sheet.header, wanted)[0], sheet.cells.height * sheet.cells.width))

    def _refuse_merged(self) -> None:
        """Of merged cells only the first holds the value, and the rest would be read as blank."""
        for (top, left), (bottom, right) in self.sheet.cells.merged_cell_ranges:
            for column, position in self.positions.items():
                if bottom > top > self.sheet.header_row and left <= self.sheet.left + position <= right:
                    raise DataError(
                        f"{self.title}, column {quoted(column)}: rows {top + 1} to {bottom + 1} are merged. "
                        "Unmerge them, and fill in each row."
                    )

    def parts(self) -> Iterator[Part]:
        cells, first = self.sheet.cells, self.sheet.header_row + 1
        rows = enumerate(cells.iter_rows(preserve_errors=True, empty_as_none=True), 1)
        filled = (
            (number, row)
            for number, row in islice(rows, first, None)
            if any(cell is not None and _text(cell).strip() for cell in row)
        )
        chunk = list(islice(filled, part_rows(cells.width) // 4))
        while chunk:
            following = list(islice(filled, len(chunk)))
            if not following:
                refuse_total(list(map(_text, chunk[-1][1])), f"{self.title}, row {chunk[-1][0]}")
            yield self._part([number for number, _ in chunk], [row for _, row in chunk])
            chunk = following

    def _part(self, numbers: list[int], rows: list[Any]) -> Part:
        columns = {name: [row[position] for row in rows] for name, position in self.positions.items()}
        for name, values in columns.items():
            if CellError in set(map(type, values)):
                columns[name] = [value.value if isinstance(value, CellError) else value for value in values]
        frame = pl.DataFrame({name: from_values(values) for name, values in columns.items()})
        return Part(lambda _: frame, lambda row: f"sheet {quoted(self.sheet.cells.name)}, row {numbers[row]}")

    def identity(self) -> Identity:
        return self.fingerprint.identity()


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _refuse_oversized(path: Path, name: str) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise DataError(
                    f"{name} unpacks to more than {MOST_UNPACKED_BYTES:,} bytes, which is the limit. "
                    "Save the sheet as CSV."
                )
