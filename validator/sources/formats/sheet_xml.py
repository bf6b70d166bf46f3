"""What the workbook library does not tell, read from the XML: formulas, the date system and .ods merged cells.

Rows and columns count from 0 at cell A1.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

CHUNK_BYTES = 1 << 22
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_FORMULA_CELL = re.compile(
    rb'<(?:\w+:)?c\b(?P<attributes>[^>]*\br="(?P<column>[A-Z]+)(?P<row>\d+)"[^>]*)>\s*'
    rb"<(?:\w+:)?f\b[^>]*?(?:/>|>(?P<formula>[^<]*)</(?:\w+:)?f>)\s*"
    rb"(?P<value_tag><(?:\w+:)?v\b[^>]*>(?P<value>[^<]*))?"
)
_SUMMARY = re.compile(r"(?:SUM|AVERAGE|SUBTOTAL|MEDIAN|COUNTA?)\((?:\d+[,;])?([A-Z]+)(\d+):\1(\d+)\)")

Cell = tuple[int, int]  # row and column


class MergedRange(NamedTuple):
    first: Cell
    last: Cell


@dataclass
class SheetDetails:
    uncalculated: list[Cell] = field(default_factory=list)  # formulas that have no result
    summaries: list[Cell] = field(default_factory=list)  # formulas that sum or average rows of their own column
    merged: list[MergedRange] = field(default_factory=list)
    counts_from_1904: bool = False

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
    zero_is_no_result = _is_set(workbook, "calcPr", "fullCalcOnLoad")

    details = SheetDetails(counts_from_1904=_is_set(workbook, "workbookPr", "date1904"))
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


def _is_set(workbook: ElementTree.Element, tag: str, flag: str) -> bool:
    return any(settings.get(flag) in ("1", "true") for settings in workbook.iterfind("{*}" + tag))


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
