"""How a delimited file is laid out: its separator, its header and the width of its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from validator.config.dataset import Dataset
from validator.errors import DataError
from validator.sources.formats.header import Wanted, find_header, holds_all, locate
from validator.sources.formats.table import Row

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars", " ": "spaces"}
SAMPLED_ROWS = 20
ENCODING_FIX = (
    "Set dataset.encoding (for init, --encoding), such as cp1252 for Windows or utf-16 for Excel's Unicode text, "
    "or save it as UTF-8."
)


@dataclass(frozen=True)
class Layout:
    name: str
    separator: str
    header_line: int | None  # None where the config names the columns
    lines_above_data: int
    width: int  # the cells in a row
    header_width: int  # cells beyond it must be blank
    positions: Mapping[str, int]


class TextRecord(NamedTuple):
    """A row that is not empty, and the lines that it stands on, as a slice of those that were read."""

    cells: Row
    start: int
    stop: int


def decode(text: bytes, name: str, first_line: int) -> str:
    try:
        return text.decode()
    except UnicodeDecodeError as error:
        line = first_line + text.count(b"\n", 0, error.start)
        raise DataError(f"{name}, line {line}: the text is not UTF-8. {ENCODING_FIX}") from None


def loose_records(lines: Iterable[str], separator: str) -> list[TextRecord]:
    """The rows, as far as they can be read. Faults are left for the strict reader, which names them."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    records = []
    start = 0
    try:
        for cells in reader:
            if "".join(cells).strip():
                records.append(TextRecord(cells, start, reader.line_num))
            start = reader.line_num
    except csv.Error:
        pass
    return records


def find_layout(first_lines: Sequence[bytes], name: str, dataset: Dataset, wanted: Wanted) -> Layout:
    if any(b"\0" in line for line in first_lines):
        raise DataError(f"{name} holds NUL bytes, as UTF-16 text and binary files do. {ENCODING_FIX}")
    lines = [decode(line, name, number) for number, line in enumerate(first_lines, 1)]
    separator = dataset.separator or _find_separator(lines, wanted)
    records = loose_records(lines, separator)
    header = find_header([record.cells for record in records], wanted, dataset.columns, name)
    above, body = records[: header.first_data_row], records[header.first_data_row :]
    names = list(header.names)
    first_row = body[0].cells if body else names

    if separator == " " and not dataset.separator and "" in names[:-1]:
        raise DataError(
            f"{name} has its columns lined up with spaces, which leaves no mark of a blank cell. "
            "Save it with a separator, such as a comma or a tab."
        )
    if dataset.columns and not len(names) <= len(first_row) <= len(names) + (not first_row[-1].strip()):
        raise DataError(f"{name} has {len(first_row)} columns, but dataset.columns names {len(names)}.")
    if body and all(len(record.cells) == len(names) + 1 for record in body[:SAMPLED_ROWS]):
        names = _with_row_names(names, body[:SAMPLED_ROWS], lines, name)
    positions = locate(names, wanted, name, certain=bool(dataset.columns))
    return Layout(
        name,
        separator,
        header_line=None if header.row is None else records[header.row].stop,
        lines_above_data=above[-1].stop if above else 0,
        width=_row_width(names, first_row),
        header_width=len(names),
        positions=positions,
    )


def _find_separator(lines: Sequence[str], wanted: Wanted) -> str:
    """The first that shows the wanted names. Failing that, the one that cuts the most rows alike."""
    regular_rows: dict[str, int] = {}
    for separator in SEPARATORS:
        rows = [record.cells for record in loose_records(lines, separator)]
        if separator == " " and 2 * max(regular_rows.values()) > len(rows):
            break  # the spaces are those of titles, names and addresses
        if any(holds_all(row, wanted) for row in rows):
            return separator
        if separator == " ":
            rows = [list(filter(None, row)) for row in rows]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        regular_rows[separator] = max(widths.values(), default=0)
    most = max(regular_rows.values())
    tied = [separator for separator, rows in regular_rows.items() if rows == most]
    return tied[1] if most and tied[0] == "," and len(tied) > 1 else tied[0]  # the commas would be decimal marks


def _with_row_names(names: list[str], body: Sequence[TextRecord], lines: Sequence[str], source: str) -> list[str]:
    """The names for rows that are all one cell longer than the header."""
    if not any(record.cells[-1].strip() for record in body):
        return names  # they only end with a separator
    if len({record.cells[0] for record in body}) < len(body) or len(body) < 3:
        return names  # which are refused as ragged
    # R's write.table quotes each row's number, and leaves the numbers in its cells bare.
    first_line = lines[body[0].start]
    if re.match(r'"\d+"', first_line) and first_line.count('"') < 2 * len(body[0].cells):
        return ["", *names]
    raise DataError(
        f"{source}: each row has one cell more than the header has names. If the rows start with row names, as R's "
        "write.table saves them, add a name at the start of the header. Otherwise add the name that is missing."
    )


def _row_width(names: Row, first_row: Row) -> int:
    """Some programs end every line with a separator, or every line but the header, or only the header."""
    named = max((position + 1 for position, name in enumerate(names) if name.strip()), default=0)
    only_rows_end_so = len(first_row) == len(names) + 1 and not first_row[-1].strip()
    only_header_ends_so = named <= len(first_row) < len(names)
    return len(first_row) if only_rows_end_so or only_header_ends_so else len(names)
