"""Excel and OpenDocument workbooks. Their XML is read for what the library does not tell, such as formulas."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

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

from validator.config.dataset import Dataset
from validator.config.spelling import name_key, quoted, suggestion
from validator.errors import DataError
from validator.sources.cells import from_values
from validator.sources.formats.header import (
    NEIGHBOURS,
    SEARCHED_ROWS,
    Wanted,
    count_notes,
    find_header,
    fitness,
    locate,
    refuse_summary,
)
from validator.sources.formats.table import Fingerprint, RawPart, RawTable, Row, part_rows
from validator.text import listing, plural

CHUNK_BYTES = 1 << 22
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_FORMULA_CELL = re.compile(
    rb'<(?:\w+:)?c\b(?P<attributes>[^>]*\br="(?P<column>[A-Z]+)(?P<row>\d+)"[^>]*)>\s*'
    rb"<(?:\w+:)?f\b[^>]*?(?:/>|>(?P<formula>[^<]*)</(?:\w+:)?f>)\s*"
    rb"(?P<value_tag><(?:\w+:)?v\b[^>]*>(?P<value>[^<]*))?"
)
_SUMMARY = re.compile(r"(?:SUM|AVERAGE|SUBTOTAL|MEDIAN|COUNTA?)\((?:\d+[,;])?([A-Z]+)(\d+):\1(\d+)\)")

Cell = tuple[int, int]  # row and column, from 0 at cell A1

MOST_UNPACKED_BYTES = 2_000_000_000
LAST_ROWS = (1 << 20, 1 << 16)  # of today's sheets and of .xls ones; a cut-off .xls may since have been saved as .xlsx


class MergedRange(NamedTuple):
    first: Cell
    last: Cell


@dataclass
class SheetDetails:
    uncalculated: list[Cell] = field(default_factory=list)  # formulas that have no result
    summaries: list[Cell] = field(default_factory=list)  # formulas that sum or average rows of their own column
    merged: list[MergedRange] = field(default_factory=list)

    def add_formula(self, cell: Cell, formula: str, calculated: bool) -> None:
        summary = _SUMMARY.search(re.sub(r"[$.\[\]]", "", formula)) if ":" in formula and "!" not in formula else None
        if summary and _column_number(summary[1]) == cell[1]:
            self.summaries.append(cell)
        elif not calculated:
            self.uncalculated.append(cell)


def xlsx_details(archive: ZipFile, sheet: str) -> SheetDetails:
    workbook_path = next(path for path in _targets(archive, "").values() if "workbook" in path.lower())
    workbook = ElementTree.fromstring(archive.read(workbook_path))
    entry = next(entry for entry in workbook.iterfind("{*}sheets/{*}sheet") if entry.get("name") == sheet)
    relation = next(value for name, value in entry.items() if name.endswith("}id"))
    # A program that cannot calculate saves 0 for each formula, and asks Excel to calculate them on opening.
    zero_is_no_result = any(one.get("fullCalcOnLoad") in ("1", "true") for one in workbook.iterfind("{*}calcPr"))

    details = SheetDetails()
    for rows in _whole_rows(archive, _targets(archive, workbook_path)[relation]):
        if not any(tag in rows for tag in (b"<f", b":f>", b":f ")):
            continue
        for cell in _FORMULA_CELL.finditer(rows):
            if value := (cell["value"] or b"").strip():
                calculated = not (zero_is_no_result and value == b"0")
            else:  # only a text result can be empty
                calculated = bool(cell["value_tag"]) and b't="str"' in cell["attributes"]
            place = (int(cell["row"]) - 1, _column_number(cell["column"].decode()))
            details.add_formula(place, (cell["formula"] or b"").decode(errors="replace"), calculated)
    return details


def _targets(archive: ZipFile, part: str) -> dict[str, str]:
    """The paths of the parts that one part of the archive refers to, by their ids."""
    path = PurePosixPath(part)
    relations = ElementTree.fromstring(archive.read(str(path.parent / "_rels" / f"{path.name}.rels")))
    return {entry.attrib["Id"]: str(path.parent / entry.attrib["Target"]).lstrip("/") for entry in relations}


def _whole_rows(archive: ZipFile, member: str) -> Iterator[bytes]:
    """A sheet's XML in pieces that cut no cell. Searching these is several times faster than parsing them."""
    rest = b""
    with archive.open(member) as stream:
        while chunk := stream.read(CHUNK_BYTES):
            rows, _, rest = (rest + chunk).rpartition(b"row>")
            yield rows


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def ods_details(archive: ZipFile, sheet: str) -> SheetDetails:
    details = SheetDetails()
    if not any(b"rows-spanned" in rows or b":formula=" in rows for rows in _whole_rows(archive, "content.xml")):
        return details
    for row, row_element in _ods_rows(archive, sheet):
        column = 0
        for cell in row_element:
            rows_spanned = int(cell.get(f"{_TABLE}number-rows-spanned", 1))
            columns_spanned = int(cell.get(f"{_TABLE}number-columns-spanned", 1)) or 1  # pandas writes 0
            if rows_spanned > 1:
                last = (row + rows_spanned - 1, column + columns_spanned - 1)
                details.merged.append(MergedRange((row, column), last))
            if formula := cell.get(f"{_TABLE}formula"):
                has_value = any(name.startswith(_OFFICE) and name.endswith("value") for name in cell.attrib)
                details.add_formula((row, column), formula, calculated=has_value or len(cell) > 0)
            column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
    return details


def _ods_rows(archive: ZipFile, sheet: str) -> Iterator[tuple[int, ElementTree.Element]]:
    row = 0
    in_sheet = False
    with archive.open("content.xml") as stream:
        for event, element in ElementTree.iterparse(stream, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                in_sheet = element.get(f"{_TABLE}name") == sheet
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                if in_sheet:
                    yield row, element
                    row += int(element.get(f"{_TABLE}number-rows-repeated", 1))
                element.clear()


class SheetRow(NamedTuple):
    number: int  # as the user counts, from 1
    values: list[Any]

    @property
    def texts(self) -> Row:
        return list(map(_text, self.values))


class SheetTable(RawTable):
    def __init__(self, path: Path, name: str, dataset: Dataset, wanted: Wanted) -> None:
        super().__init__(name, "Excel")
        self.fingerprint = Fingerprint(path, name)
        try:
            self._load(path, dataset, wanted)
        except PasswordError:
            raise DataError(f"{name} is protected by a password. Save a copy without one.") from None
        except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError, KeyError) as error:
            raise DataError(
                f"{name} cannot be read as a workbook ({error}). If it is whole, open it and save it as .xlsx."
            ) from None
        self.title = f"{name}, sheet {quoted(self.sheet.name)}"
        self._find_header(dataset, wanted)
        self._refuse_cut()
        self._refuse_formulas()
        self._refuse_merged()

    def parts(self) -> Iterator[RawPart]:
        rows = (row for row in _filled_rows(self.sheet) if row.number > self.rows_above)
        size = part_rows(self.sheet.width) // 4
        chunk = list(islice(rows, size))
        while len(following := list(islice(rows, size))) == size:
            yield self._part(chunk)
            chunk = following
        if last_rows := self._without_footer(chunk + following):
            yield self._part(last_rows)

    def _load(self, path: Path, dataset: Dataset, wanted: Wanted) -> None:
        members = _members(path, self.name)
        is_ods = "content.xml" in members
        is_xlsx = any(member.endswith("workbook.xml") for member in members)
        # The library goes by a path's extension, and by the content only when given that. An .xlsx is often named .xls.
        misnamed = members and path.suffix.lower() == ".xls"
        with CalamineWorkbook.from_object(io.BytesIO(path.read_bytes()) if misnamed else path) as book:
            titles = self._candidates(book, dataset.sheet)
            sheets = [book.get_sheet_by_name(title, load_merged_cells=not is_ods) for title in titles]
        self.sheet = self._choose(sheets, dict.fromkeys(dataset.columns, "") or wanted)
        self.left = self.sheet.start[1] if self.sheet.start else 0
        # In an .xls file, a formula with no result cannot be told from one whose result is "".
        self.empty_text_is_no_result = not members
        self.details = SheetDetails()
        if is_ods or is_xlsx:
            with zipfile.ZipFile(path) as archive:
                self.details = (ods_details if is_ods else xlsx_details)(archive, self.sheet.name)
        if not is_ods:
            self.details.merged = [MergedRange(*corners) for corners in self.sheet.merged_cell_ranges]

    def _candidates(self, book: CalamineWorkbook, named: str | None) -> list[str]:
        """The named sheet, or else the visible ones."""
        worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if named:
            titles = [sheet.name for sheet in worksheets if name_key(sheet.name) == name_key(named)]
        else:
            titles = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
        if not titles:
            raise DataError(f"{self.name} has no sheet {quoted(named)}. {suggestion(named or '', book.sheet_names)}")
        return titles

    def _choose(self, sheets: list[CalamineSheet], wanted: Wanted) -> CalamineSheet:
        """The one sheet that holds the columns. Short of that, the nearest and then the largest."""
        names_found = {
            sheet.name: max((fitness(row.texts, wanted).names_found for row in _first_rows(sheet)), default=0)
            for sheet in sheets
        }
        holding = [title for title, found in names_found.items() if wanted and found == len(wanted)]
        if len(holding) > 1:
            raise DataError(
                f"{self.name}: sheets {listing(map(quoted, holding))} all hold the columns. Name one as dataset.sheet."
            )
        return max(sheets, key=lambda sheet: (names_found[sheet.name], sheet.height * sheet.width))

    def _find_header(self, dataset: Dataset, wanted: Wanted) -> None:
        if dataset.columns and len(dataset.columns) != self.sheet.width:
            raise DataError(
                f"{self.title} has {self.sheet.width} columns, but dataset.columns names {len(dataset.columns)}."
            )
        rows = _first_rows(self.sheet)
        header = find_header([row.texts for row in rows], wanted, dataset.columns, self.title)
        self.positions = locate(header.names, wanted, self.title, certain=bool(dataset.columns))
        above, body = rows[: header.first_data_row], rows[header.first_data_row :]
        self.rows_above = above[-1].number if above else 0
        if body:
            self._refuse_summary(body[0], body[1:], last=False)
        named_by = "columns named by the config" if header.row is None else f"header on row {rows[header.row].number}"
        self.notes.append(f"Sheet {quoted(self.sheet.name)}, {named_by}")

    def _refuse_cut(self) -> None:
        last_row = self.sheet.end[0] + 1 if self.sheet.end else 0
        if last_row in LAST_ROWS:
            raise DataError(
                f"{self.title} ends at row {last_row:,}, Excel's last row, so the extract was probably cut off. "
                "Export it again as CSV or Parquet, without passing through Excel."
            )

    def _refuse_formulas(self) -> None:
        for number, column in self._in_use(self.details.summaries):
            raise DataError(
                f"{self.title}, row {number}, column {quoted(column)}: the formula is a total or an average of "
                "other rows, and would count as data. Delete the row."
            )
        for number, column in self._in_use(self.details.uncalculated):
            raise self._no_result(number, column)

    def _in_use(self, cells: Iterable[Cell]) -> Iterator[tuple[int, str]]:
        """The row's number and the column's name, for those of these cells that would be read."""
        columns = {self.left + position: name for name, position in self.positions.items()}
        for row, column in cells:
            if row >= self.rows_above and column in columns:
                yield row + 1, columns[column]

    def _no_result(self, number: int, column: str) -> DataError:
        return DataError(
            f"{self.title}, row {number}, column {quoted(column)}: the formula was saved without its result, and "
            "would be read as blank or 0. Open the workbook, recalculate it (Ctrl+Alt+F9 in Excel, Ctrl+Shift+F9 in "
            "LibreOffice) and save it as .xlsx."
        )

    def _refuse_merged(self) -> None:
        """Of merged cells only the first holds the value, and the rest would be read as blank."""
        last_row = self.sheet.end[0] if self.sheet.end else 0
        for (top, left), (bottom, right) in self.details.merged:
            if top in (bottom, last_row):  # no row of data lies under it
                continue
            for number, column in self._in_use((top, position) for position in range(left, right + 1)):
                raise DataError(
                    f"{self.title}, column {quoted(column)}: rows {number} to {bottom + 1} are merged. "
                    "Unmerge them, and fill in each row."
                )

    def _without_footer(self, rows: list[SheetRow]) -> list[SheetRow]:
        """The last rows, less the notes below them. A summary row is refused."""
        if notes := count_notes([row.texts for row in rows[-NEIGHBOURS:]]):
            rows = rows[:-notes]
            self.notes.append(f"{plural(notes, 'row')} of notes below the table passed over")
        if rows:
            self._refuse_summary(rows[-1], rows[-NEIGHBOURS:-1], last=True)
        return rows

    def _refuse_summary(self, row: SheetRow, neighbours: Sequence[SheetRow], *, last: bool) -> None:
        refuse_summary(row.texts, [other.texts for other in neighbours], f"{self.title}, row {row.number}", last=last)

    def _part(self, rows: list[SheetRow]) -> RawPart:
        numbers = [row.number for row in rows]
        columns = {}
        for name, position in self.positions.items():
            values = [row.values[position] for row in rows]
            if self.empty_text_is_no_result and "" in values:
                raise self._no_result(numbers[values.index("")], name)
            if CellError in set(map(type, values)):
                values = [value.value if isinstance(value, CellError) else value for value in values]
            columns[name] = from_values(values)
        frame = pl.DataFrame(columns)
        return RawPart(lambda _: frame, lambda row: f"sheet {quoted(self.sheet.name)}, row {numbers[row]}")


def _filled_rows(sheet: CalamineSheet) -> Iterator[SheetRow]:
    if sheet.start is None:
        return
    for number, values in enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True), 1):
        if any(_text(value).strip() for value in values):
            yield SheetRow(number, values)


def _first_rows(sheet: CalamineSheet) -> list[SheetRow]:
    return list(islice(_filled_rows(sheet), SEARCHED_ROWS))


def _text(value: object) -> str:
    if value is None:
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _members(path: Path, name: str) -> list[str]:
    """The files within a workbook that is a zip archive, as all but .xls are."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return []
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise DataError(
                f"{name} unpacks to more than {MOST_UNPACKED_BYTES:,} bytes, which is the limit. Save the sheet as CSV."
            )
        return archive.namelist()
