"""CSV and TSV files, plain, gzipped or zipped, in blocks of whole rows."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

from validator.config.dataset import Dataset
from validator.errors import DataError
from validator.sources.formats.blocks import TextBlock, count
from validator.sources.formats.fingerprint import Fingerprint
from validator.sources.formats.footer import NEIGHBOURS, count_notes, refuse_summary
from validator.sources.formats.header import SEARCHED_ROWS, Wanted
from validator.sources.formats.layout import ENCODING_FIX, SEPARATORS, TextRecord, find_layout, loose_records
from validator.sources.formats.table import Identity, RawPart, RawTable
from validator.text import plural

FIRST_BYTES = 1 << 20
BLOCK_BYTES = 12 << 20
LONGEST_ROW = 1 << 20
EXCEL_ROWS = 1 << 20
DOS_END_OF_FILE = b"\x1a"  # Ctrl-Z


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
