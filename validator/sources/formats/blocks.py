"""Parses a block of delimited text, and refuses a ragged row.

Polars is fast, but pads a short row, and can pass over a long one or a stray quote. So its result stands only when
the separators are counted and found regular. Anything else goes to Python's csv module, which knows the line.
"""

import csv
import io
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from validator.errors import DataError
from validator.sources.formats.table import Part

ENCODING_FIX = (
    "Set dataset.encoding (for init, --encoding), such as cp1252 for Windows or utf-16 for Excel's Unicode text, "
    "or save it as UTF-8."
)
NEWLINE, RETURN, QUOTE = b'\n\r"'


def count(text: bytes, character: str) -> int:
    """Several times faster than bytes.count, and other threads run meanwhile."""
    if character.encode() not in text:
        return 0
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(character)))


@dataclass(frozen=True)
class Layout:
    name: str
    separator: str
    width: int  # the cells in a row
    header_width: int  # cells beyond it must be blank
    positions: Mapping[str, int]

    @staticmethod
    def decode(text: bytes, name: str, first_line: int) -> str:
        try:
            return text.decode()
        except UnicodeDecodeError as error:
            line = first_line + text.count(b"\n", 0, error.start)
            raise DataError(f"{name}, line {line}: the text is not UTF-8. {ENCODING_FIX}") from None


@dataclass(frozen=True)
class Block:
    text: bytes
    first_line: int
    layout: Layout

    def part(self) -> Part:
        return Part(self._read, lambda row: f"line {next(islice(self._rows(), row, None))[0]}")

    def _read(self, floats: Collection[str]) -> pl.DataFrame:
        for typed in [floats, ()] if floats else [()]:
            try:
                frame = self._read_fast(typed)
            except (pl.exceptions.PolarsError, OSError):
                continue
            if frame is not None:
                return frame
            break
        positions = self.layout.positions
        rows = [[row[position] or None for position in positions.values()] for _, row in self._rows()]
        return pl.DataFrame(rows, dict.fromkeys(positions, pl.String), orient="row")

    def _read_fast(self, floats: Collection[str]) -> pl.DataFrame | None:
        layout, text = self.layout, self.text.lstrip(b"\r\n")
        last = layout.width - 1
        typed = {layout.positions[name] for name in floats} - {
            position for name, position in layout.positions.items() if name not in floats
        }
        frame = (
            pl.scan_csv(
                text,
                has_header=False,
                separator=layout.separator,
                schema={str(n): pl.Float64 if n in typed else pl.String for n in range(layout.width)},
            )
            .select(str(n) for n in sorted({*layout.positions.values(), last}))
            .collect()
        )
        if layout.width > layout.header_width and frame[str(last)].str.strip_chars().str.len_bytes().sum():
            return None
        wanted = pl.DataFrame({name: frame[str(position)] for name, position in layout.positions.items()})
        blank = _blank_rows(wanted)
        # No row is short if each has its last cell; then none is long if the separators add up.
        filled = not len(blank) and not frame[str(last)].has_nulls() and b'"' not in text
        if filled and count(text, layout.separator) == last * frame.height:
            return wanted
        empty = self._empty_rows(text, frame.height, blank)
        return None if empty is None else wanted.filter(~empty) if empty.any() else wanted

    def _empty_rows(self, text: bytes, height: int, blank: np.ndarray) -> np.ndarray | None:
        """Which rows are empty; None unless the quotes are sound and every other row has its full width."""
        separator = ord(self.layout.separator)
        data = np.frombuffer(text if text.endswith(b"\n") else text + b"\n", np.uint8)
        places = np.flatnonzero((data == separator) | (data == NEWLINE) | (data == QUOTE))
        marks = data[places]
        if (is_quote := marks == QUOTE).any():
            quotes = places[is_quote]
            opens = np.isin(data[quotes[::2] - 1], [separator, NEWLINE, QUOTE], kind="table")
            closes = np.isin(data[quotes[1::2] + 1], [separator, NEWLINE, QUOTE, RETURN], kind="table")
            if len(quotes) % 2 or not (opens.all() and closes.all()):
                return None
            outside = ~(np.logical_xor.accumulate(is_quote) | is_quote)
            places, marks = places[outside], marks[outside]
        ends = np.flatnonzero(marks == NEWLINE)
        if len(ends) != height:
            return None
        bounds = np.concatenate([[0], places[ends]])
        empty = np.zeros(height, bool)
        empty[blank] = [not text[bounds[row] : bounds[row + 1]].strip(b' \t\r\n"%c' % separator) for row in blank]
        return empty if (empty | (np.diff(ends, prepend=-1) == self.layout.width)).all() else None

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """The rows that are not empty, each with the line that it starts on."""
        layout, line = self.layout, self.first_line
        lines = io.StringIO(Layout.decode(self.text, layout.name, line), newline="\n")
        reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=layout.separator != " ", strict=True)
        try:
            for row in reader:
                if "".join(row).strip():
                    if len(row) != layout.width or "".join(row[layout.header_width :]).strip():
                        raise DataError(f"{layout.name}, line {line}: {self._ragged(row)}")
                    yield line, row
                line = self.first_line + reader.line_num
        except csv.Error as error:
            raise DataError(
                f"{layout.name}, line {line}: the row's quotes or line ends are not valid CSV ({error}). "
                'Close each quoted cell just before its separator, and write a quote inside one as "".'
            ) from None

    def _ragged(self, row: list[str]) -> str:
        layout = self.layout
        width = layout.header_width if len(row) == layout.width else layout.width
        if len(row) > width:
            fix = f"Put a cell that holds {layout.separator!r} in quotes."
        else:
            fix = "Complete the row, or delete it if it is a note or a footer."
        return f"the row has {len(row)} cell{'s' * (len(row) > 1)} where {width} are expected. {fix}"


def _blank_rows(frame: pl.DataFrame) -> np.ndarray:
    """The positions of the rows with nothing in these columns."""
    if any(column.dtype != pl.String and not column.has_nulls() for column in frame):
        return np.empty(0, np.intp)
    blank = pl.repeat(True, frame.height, eager=True)
    for column in frame:
        blank &= column.str.strip_chars().fill_null("") == "" if column.dtype == pl.String else column.is_null()
        if not blank.any():
            break
    return blank.arg_true().to_numpy()
