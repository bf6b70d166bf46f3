"""The cells of a model's table, from a text file or a workbook, and the numbers written in them."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from validator.config.spelling import name_key, quoted
from validator.models.given.evaluator import ModelFault

SEPARATORS = ",;\t|"
HEADER_WITHIN = 30  # rows, as a title may stand above it
MOST_CELLS = 500_000  # in the rows that are not empty
TOO_LARGE = "it holds far more than a model's table does. Is it the data, or is there a stray cell far from the table?"
DECIMAL_COMMA = re.compile(r"[+−-]?(\d+,\d{1,2}|\d+,\d{4,}|0,\d+)([eE][+-]?\d+)?")
MOST_UNPACKED_BYTES = 1 << 27


@dataclass(frozen=True)
class ModelTable:
    """One reading of a file. Every cell is text, so that a level called NA stays one."""

    rows: list[list[str]]  # of a large one, only the first
    decimal_comma: bool

    def find_header(self, *headings: Sequence[str]) -> tuple[int, list[int]] | None:
        """The first row that has one of each set of headings, and the columns in which they stand."""
        for number in range(min(HEADER_WITHIN, len(self.rows))):
            columns = [self.column(number, names) for names in headings]
            if None not in columns:
                return number, [column for column in columns if column is not None]
        return None

    def column(self, header: int, names: Sequence[str]) -> int | None:
        """The column under the first of these headings that the row has, in the singular or else the plural."""
        cells = [name_key(cell.replace("_", " ")) for cell in self.rows[header]]
        headings = [*names, *(f"{name}s" for name in names)]
        return next((cells.index(heading) for heading in headings if heading in cells), None)

    def below(self, header: int, columns: Sequence[int]) -> list[list[str]]:
        """These columns of each row under the header. Empty rows, and the header repeated, are passed over."""
        if sum(map(len, self.rows)) > MOST_CELLS:
            raise ModelFault(TOO_LARGE)
        picked = ([row[column] if column < len(row) else "" for column in columns] for row in self.rows[header:])
        heading = next(picked)
        return [cells for cells in picked if any(cells) and cells != heading]


def text_tables(text: str) -> Iterator[ModelTable]:
    """The text as each separator would divide it. The right one is that under which a header is found."""
    for separator in SEPARATORS:
        try:
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
            rows = _first_rows(reader)
        except csv.Error:
            continue
        # In a file with commas between its cells, "1,2" is a list of two levels.
        yield ModelTable(rows, decimal_comma=separator != "," and _has_decimal_commas(rows))


def _first_rows(rows: Iterable[Sequence[object]]) -> list[list[str]]:
    """Those that are not empty, until they hold too many cells for a model."""
    kept = []
    cells = 0
    for row in rows:
        if row.count("") < len(row):
            kept.append([_cell_text(cell) for cell in row])
            cells += len(row)
        if cells > MOST_CELLS:
            break
    return kept


def _has_decimal_commas(rows: list[list[str]]) -> bool:
    """Some cell cannot be thousands, and it is not a list of levels among numbers that have decimal points."""
    numbers = [cell for row in rows for cell in row if re.fullmatch(r"[+−-]?\d+[.,]\d+([eE][+-]?\d+)?", cell)]
    with_commas = [number for number in numbers if "," in number]
    return any(map(DECIMAL_COMMA.fullmatch, with_commas)) and 2 * len(with_commas) >= len(numbers)


def sheet_tables(content: bytes) -> Iterator[ModelTable]:
    from python_calamine import CalamineWorkbook

    members = zipfile.ZipFile(io.BytesIO(content)).infolist() if content.startswith(b"PK") else []
    if sum(member.file_size for member in members) > MOST_UNPACKED_BYTES:
        raise ModelFault("it unpacks to more than 128 MiB, which is the limit. Is it the data?")
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        yield ModelTable(_first_rows(sheet.iter_rows() if sheet.height else []), decimal_comma=False)


def _cell_text(cell: object) -> str:
    if isinstance(cell, str | int | float):
        return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()
    return f"{cell} (a date)"  # what a spreadsheet makes of a bin typed as 1-5; it is refused if it is one


def written_number(text: str, decimal_comma: bool = False) -> Decimal | None:
    """The number with the digits that it was written with, or None if the text is not one."""
    mark, group = (",", r"\.") if decimal_comma else (".", ",")
    text = re.sub(r"[\s$€£]", "", text.replace("−", "-")).lower().replace("∞", "inf")
    if re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}({group}\d{{3}})+([{mark}]\d+)?%?", text):
        text = re.sub(group, "", text)
    match = re.fullmatch(r"([+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?|inf|infinity))(%?)", text.replace(mark, "."))
    if not match:
        return None
    return Decimal(match[1]).scaleb(-2) if match[2] else Decimal(match[1])


def finite_number(text: str, what: str, decimal_comma: bool) -> Decimal:
    number = written_number(text, decimal_comma)
    if number is None or not abs(number) < 1e300:
        raise ModelFault(f"{what} must be a number, not {quoted(text)}.")
    return number


def last_digit(number: Decimal) -> float:
    """What one unit of its last written digit is worth: 0.01 for 2.50."""
    exponent = number.as_tuple().exponent
    return 10.0 ** min(exponent, 0) if isinstance(exponent, int) else 0.0
