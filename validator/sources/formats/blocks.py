"""Parses a block of delimited text, and refuses a ragged row or a stray quote.

Polars is fast, but pads a short row, and can pass over a long one or a stray quote. So its result stands only when
the separators are counted and found regular. Anything else goes to Python's csv module, which knows the line.
"""

import csv
import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from validator.errors import DataError
from validator.sources.formats.footer import is_figure
from validator.sources.formats.layout import Layout, decode
from validator.sources.formats.table import RawPart, Row
from validator.text import plural

NEWLINE, RETURN, QUOTE = b'\n\r"'
CACHED_BYTES = 1 << 20  # what the processor's cache holds with ease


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
