"""CSV and TSV files, plain, gzipped or zipped, in blocks of whole rows.

Polars is fast, but pads a short row, and can pass over a long one or a stray quote. So its result stands only when
the separators are counted and found regular. Anything else goes to Python's csv module, which knows the line.
"""

import codecs
import csv
import gzip
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import polars as pl

from validator.config.dataset import Dataset
from validator.errors import DataError
from validator.sources.formats.header import (
    NEIGHBOURS,
    SEARCHED_ROWS,
    Wanted,
    count_notes,
    find_header,
    holds_all,
    is_figure,
    locate,
    refuse_summary,
)
from validator.sources.formats.table import Fingerprint, Identity, RawPart, RawTable, Row
from validator.text import plural

FIRST_BYTES = 1 << 20
BLOCK_BYTES = 12 << 20
LONGEST_ROW = 1 << 20
EXCEL_ROWS = 1 << 20
DOS_END_OF_FILE = b"\x1a"  # Ctrl-Z

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars", " ": "spaces"}
SAMPLED_ROWS = 20
ENCODING_FIX = (
    "Set dataset.encoding (for init, --encoding), such as cp1252 for Windows or utf-16 for Excel's Unicode text, "
    "or save it as UTF-8."
)

NEWLINE, RETURN, QUOTE = b'\n\r"'
CACHED_BYTES = 1 << 20  # what the processor's cache holds with ease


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


class DelimitedTable(RawTable):
    def __init__(self, path: Path, name: str, dataset: Dataset, wanted: Wanted, member: str | None = None) -> None:
        """`member` is the file to read within a zip archive."""
        super().__init__(name, "CSV")
        self.path = path
        self.member = member
        self.encoding = dataset.encoding
        self.fingerprint = Fingerprint(path, name)
        self.blocks = self._blocks()
        self._find_header(dataset, wanted)

    def parts(self) -> Iterator[RawPart]:
        block = self.first
        for following in self.blocks:
            if len(following) < FIRST_BYTES:  # the last, which alone may be too short to judge a footer by
                block += following
            else:
                yield self._part(block)
                block = following
        if self._holds_last_line():
            data = self._without_footer(block)
            yield self._part(data)
            self.lines += block.count(b"\n", len(data))
        else:
            yield self._part(block)

    def identity(self) -> Identity:
        self._refuse_cut(self.lines)
        return self.fingerprint.identity()

    def _part(self, block: bytes) -> RawPart:
        part = TextBlock(block, self.lines + 1, self.layout).part()
        self.lines += count(block, "\n")
        return part

    def _open(self) -> Any:
        if self.member:
            with zipfile.ZipFile(self.path) as archive:  # the member keeps the file open
                return io.BufferedReader(archive.open(self.member))
        if self.path.suffix.lower() == ".gz":
            return gzip.open(self.path)
        return self.path.open("rb")

    def _blocks(self) -> Iterator[bytes]:
        """The file as UTF-8, cut at line ends that are outside quotes."""
        try:
            with self._open() as file:
                start = file.peek(1)
                lines_end_in_return = b"\r" in start and b"\n" not in start
                is_utf8 = codecs.lookup(self.encoding).name == "utf-8"
                stream = file if is_utf8 and not lines_end_in_return else io.TextIOWrapper(file, self.encoding)
                size = FIRST_BYTES
                while block := _utf8(stream.read(size)):
                    yield block + self._rest_of_row(stream, count(block, '"'))
                    size = BLOCK_BYTES
        except UnicodeError:
            raise DataError(f"{self.name} is not {self.encoding} text. {ENCODING_FIX}") from None
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError) as error:
            raise DataError(f"{self.name} cannot be read: {error}. Is it damaged or incomplete?") from None

    def _rest_of_row(self, stream: IO[Any], quotes: int) -> bytes:
        rest = bytearray()
        while len(rest) < LONGEST_ROW and (line := _utf8(stream.readline(LONGEST_ROW))):
            rest += line
            quotes += line.count(b'"')
            if quotes % 2 == 0 and line.endswith(b"\n"):
                break
        if len(rest) >= LONGEST_ROW and not rest.endswith(b"\n"):
            raise DataError(f"{self.name} has a line of over {LONGEST_ROW:,} bytes. Is it a table?")
        return bytes(rest)

    def _find_header(self, dataset: Dataset, wanted: Wanted) -> None:
        """Settles the layout. `first` is then the first block of data, and `lines` counts the lines above it."""
        block = next(self.blocks, b"").removeprefix(codecs.BOM_UTF8)
        first_lines = list(islice(io.BytesIO(block), SEARCHED_ROWS + 1))
        self.layout = find_layout(first_lines, self.name, dataset, wanted)
        self.lines = self.layout.lines_above_data
        self.first = block[sum(map(len, first_lines[: self.lines])) :]

        if records := self._records(first_lines[self.lines :]):
            place = f"{self.name}, line {self.lines + records[0].start + 1}"
            refuse_summary(records[0].cells, [record.cells for record in records[1:]], place, last=False)
        separator = self.layout.separator
        self.comma_separated = separator == ","
        if self.layout.header_line is None:
            self.notes.append("Columns named by the config")
        elif self.layout.header_line > 1:
            self.notes.append(f"Header on line {self.layout.header_line}")
        if separator != ",":
            self.notes.append(f"Separated by {SEPARATORS.get(separator, repr(separator))}")

    def _holds_last_line(self) -> bool:
        """False for a reader of only a stretch of the file."""
        return True

    def _without_footer(self, block: bytes) -> bytes:
        """The last block, less the notes below its rows. A summary row is refused."""
        if DOS_END_OF_FILE in block[-4:]:
            block = block.rstrip(DOS_END_OF_FILE + b"\r\n") + b"\n"
        start = self._start_of_last_rows(block)
        lines = io.BytesIO(block[start:]).readlines()
        records = self._records(lines)
        notes = count_notes([record.cells for record in records])
        # A cut can leave a row's first cell, which then has no line end after it and no empty line above it.
        may_be_cut = notes == 1 and not block.endswith((b"\n", b")")) and records[-1].start == records[-2].stop
        if notes and not may_be_cut:
            block = block[: start + sum(map(len, lines[: records[-notes].start]))]
            records = records[:-notes]
            self.notes.append(f"{plural(notes, 'line')} of notes below the table passed over")
        if records:
            line = self.lines + count(block[:start], "\n") + records[-1].start + 1
            neighbours = [record.cells for record in records[:-1]]
            refuse_summary(records[-1].cells, neighbours, f"{self.name}, line {line}", last=True)
        return block

    def _start_of_last_rows(self, block: bytes) -> int:
        """Where a row starts, enough lines above the end to show what the last row should look like."""
        start = len(block.rstrip(b' \t\r\n"' + self.layout.separator.encode()))
        quotes = block.count(b'"', start)
        for lines in range(2 * NEIGHBOURS):
            if start == 0 or (lines >= NEIGHBOURS and quotes % 2 == 0):
                break
            previous = block.rfind(b"\n", 0, start - 1) + 1
            quotes += block.count(b'"', previous, start)
            start = previous
        return start

    def _records(self, lines: list[bytes]) -> list[TextRecord]:
        return loose_records((line.decode(errors="replace") for line in lines), self.layout.separator)

    def _refuse_cut(self, lines: int) -> None:
        if lines == EXCEL_ROWS:
            raise DataError(
                f"{self.name} has exactly {EXCEL_ROWS:,} lines, where Excel cuts a table off. "
                "Export it again without passing through Excel. If it is complete, add an empty line at the end."
            )


def _utf8(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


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


def count(text: bytes, character: str) -> int:
    """Several times faster than bytes.count, and other threads run meanwhile."""
    if character.encode() not in text:
        return 0
    data = np.frombuffer(text, np.uint8)
    pieces = (data[start : start + CACHED_BYTES] for start in range(0, len(data), CACHED_BYTES))
    return sum(int(np.count_nonzero(piece == ord(character))) for piece in pieces)


@dataclass(frozen=True)
class TextBlock:
    """Whole rows of a delimited file."""

    text: bytes
    first_line: int
    layout: Layout

    def part(self) -> RawPart:
        return RawPart(self._read, self._place)

    def _place(self, row: int) -> str:
        line, _ = next(islice(self._checked_rows(), row, None))
        return f"line {line}"

    def _read(self, plain_numbers: Collection[str]) -> pl.DataFrame:
        text = self.text.lstrip(b"\r\n")
        parsed = self._parse(text, plain_numbers)
        if parsed is None and plain_numbers:  # one of them holds a word after all
            parsed = self._parse(text, ())
        frame = None if parsed is None else self._if_regular(text, parsed)
        return self._read_row_by_row() if frame is None else frame

    def _parse(self, text: bytes, plain_numbers: Collection[str]) -> pl.DataFrame | None:
        """The wanted columns and the last one, each named by its position. None where polars fails."""
        layout = self.layout
        schema = {str(position): pl.String() for position in range(layout.width)}
        as_text = {position for name, position in layout.positions.items() if name not in plain_numbers}
        as_numbers = {str(position): pl.Float64() for position in set(layout.positions.values()) - as_text}
        selected = sorted({*layout.positions.values(), layout.width - 1})
        try:
            scan = pl.scan_csv(text, has_header=False, separator=layout.separator, schema={**schema, **as_numbers})
            return scan.select(map(str, selected)).collect()
        except (pl.exceptions.PolarsError, OSError):
            return None

    def _if_regular(self, text: bytes, parsed: pl.DataFrame) -> pl.DataFrame | None:
        """The wanted columns, less empty rows. None unless every row is found to have its full width."""
        layout = self.layout
        last_column = parsed[str(layout.width - 1)]
        if layout.width > layout.header_width and last_column.str.strip_chars().str.len_bytes().sum():
            return None
        frame = pl.DataFrame({name: parsed[str(position)] for name, position in layout.positions.items()})
        blank_rows = _blank_rows(frame)
        # No row is short if each has its last cell; then none is long if the separators add up.
        none_short = not len(blank_rows) and not last_column.has_nulls() and b'"' not in text
        if none_short and count(text, layout.separator) == (layout.width - 1) * frame.height:
            return frame

        measured = _measure_rows(text, layout)
        if measured is None or len(measured.widths) != frame.height:
            return None
        empty = np.zeros(frame.height, bool)
        for row in blank_rows:
            line = text[measured.bounds[row] : measured.bounds[row + 1]]
            empty[row] = not line.strip(b' \t\r\n"' + layout.separator.encode())
        if not (empty | (measured.widths == layout.width)).all():
            return None
        return frame.filter(~empty) if empty.any() else frame

    def _read_row_by_row(self) -> pl.DataFrame:
        positions = self.layout.positions
        rows = [[row[position] or None for position in positions.values()] for _, row in self._checked_rows()]
        return pl.DataFrame(rows, dict.fromkeys(positions, pl.String), orient="row")

    def _checked_rows(self) -> Iterator[tuple[int, Row]]:
        """The rows that are not empty, each with the line that it starts on."""
        layout = self.layout
        lines = io.StringIO(decode(self.text, layout.name, self.first_line), newline="\n").readlines()
        reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=layout.separator != " ", strict=True)
        start = 0
        try:
            for row in reader:
                if "".join(row).strip():
                    line = self.first_line + start
                    if reader.line_num > start + 1:
                        self._refuse_swallowed_rows(row, lines[start : reader.line_num], line)
                    self._refuse_ragged(row, line)
                    yield line, row
                start = reader.line_num
        except csv.Error as error:
            raise DataError(
                f"{layout.name}, line {self.first_line + start}: the row's quotes or line ends are not valid CSV "
                f'({error}). Close each quoted cell just before its separator, and write a quote inside one as "".'
            ) from None

    def _refuse_swallowed_rows(self, row: Row, lines: list[str], first_line: int) -> None:
        """A cell may hold line breaks. But where its lines are whole rows, two stray quotes have joined them."""
        layout = self.layout
        first, *others = (line.replace('"', "").split(layout.separator) for line in lines)
        if len(first) < layout.width:
            return
        model = row if len(row) == layout.width else first  # the quotes may stand in different columns
        figures = [position for position in layout.positions.values() if is_figure(model[position])]
        for cells in others:
            if len(cells) >= layout.width and (not figures or any(is_figure(cells[n]) for n in figures)):
                raise DataError(
                    f"{layout.name}, line {first_line}: a quote opens here and closes on line "
                    f"{first_line + len(others)}, so the rows between would be lost inside one cell. Delete the two "
                    'stray quotes, or put their cells in quotes and write each quote inside as "".'
                )

    def _refuse_ragged(self, row: Row, line: int) -> None:
        layout = self.layout
        if len(row) != layout.width:
            expected = layout.width
        elif "".join(row[layout.header_width :]).strip():
            expected = layout.header_width
        else:
            return
        if len(row) > expected:
            fix = f"Put a cell that holds {layout.separator!r} in quotes."
        else:
            fix = "Complete the row, or delete it if it is a note or a footer. If it is the last, was the file cut off?"
        cells = plural(len(row), "cell")
        raise DataError(f"{layout.name}, line {line}: the row has {cells} where {expected} are expected. {fix}")


@dataclass(frozen=True)
class MeasuredRows:
    widths: np.ndarray  # each row's cells
    bounds: np.ndarray  # row n stands between bytes bounds[n] and bounds[n + 1]


def _measure_rows(text: bytes, layout: Layout) -> MeasuredRows | None:
    """By the separators and line ends outside quotes. None where the quotes need a closer look."""
    separator = ord(layout.separator)
    data = np.frombuffer(text if text.endswith(b"\n") else text + b"\n", np.uint8)
    places = np.flatnonzero((data == separator) | (data == NEWLINE) | (data == QUOTE))
    marks = data[places]
    is_quote = marks == QUOTE
    if is_quote.any():
        quotes = places[is_quote]
        open_a_cell = np.isin(data[quotes[::2] - 1], [separator, NEWLINE, QUOTE], kind="table")
        close_a_cell = np.isin(data[quotes[1::2] + 1], [separator, NEWLINE, QUOTE, RETURN], kind="table")
        if len(quotes) % 2 or not open_a_cell.all() or not close_a_cell.all():
            return None
        in_quotes = np.logical_xor.accumulate(is_quote)
        if _may_swallow_rows(marks, in_quotes, layout):
            return None
        outside = ~(in_quotes | is_quote)
        places, marks = places[outside], marks[outside]
    row_ends = np.flatnonzero(marks == NEWLINE)
    return MeasuredRows(widths=np.diff(row_ends, prepend=-1), bounds=np.concatenate([[0], places[row_ends]]))


def _may_swallow_rows(marks: np.ndarray, in_quotes: np.ndarray, layout: Layout) -> bool:
    """Whether a line that starts inside quotes has the separators of a whole row."""
    line_ends = np.flatnonzero(marks == NEWLINE)
    starts_in_quotes = in_quotes[line_ends[:-1]]
    if not starts_in_quotes.any():
        return False
    separators = np.diff(np.cumsum(marks == ord(layout.separator))[line_ends])
    return bool((separators[starts_in_quotes] >= layout.width - 1).any())


def _blank_rows(frame: pl.DataFrame) -> np.ndarray:
    """The positions of the rows with nothing in these columns."""
    if any(column.dtype != pl.String and not column.has_nulls() for column in frame):
        return np.empty(0, np.intp)
    blank = pl.repeat(True, frame.height, eager=True)
    for column in frame:
        if column.dtype == pl.String:
            blank &= column.str.strip_chars().fill_null("") == ""
        else:
            blank &= column.is_null()
        if not blank.any():
            break
    return blank.arg_true().to_numpy()
