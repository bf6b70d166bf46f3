"""CSV and TSV files, plain or gzipped: the header, and blocks of whole rows."""

import codecs
import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from validator.config.dataset import Dataset
from validator.errors import DataError
from validator.sources.formats.blocks import ENCODING_FIX, Block, Layout, count
from validator.sources.formats.fingerprint import Fingerprint
from validator.sources.formats.header import SEARCHED_ROWS, Wanted, fitness, holds_all, locate, refuse_total
from validator.sources.formats.table import Identity, Part, Table

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
FIRST_BYTES = 1 << 20
BLOCK_BYTES = 12 << 20
LONGEST_ROW = 1 << 20
EXCEL_ROWS = 1 << 20


class DelimitedTable(Table):
    def __init__(self, path: Path, name: str, dataset: Dataset, wanted: Wanted) -> None:
        super().__init__(name, "CSV")
        self.path, self.encoding = path, dataset.encoding
        self.fingerprint = Fingerprint(path, name)
        self.blocks = self._blocks()
        self._find_header(dataset, wanted)

    def _open(self) -> gzip.GzipFile | io.BufferedReader:
        return gzip.open(self.path) if self.path.suffix.lower() == ".gz" else self.path.open("rb")

    def _find_header(self, dataset: Dataset, wanted: Wanted) -> None:
        name = self.name
        first = next(self.blocks, b"").removeprefix(codecs.BOM_UTF8)
        if not first.strip():
            raise DataError(f"{name} is empty: it has no header and no rows.")
        lines = list(islice(io.BytesIO(first), SEARCHED_ROWS + 1))
        separator, header, self.lines, following = self._header(lines, dataset.separator, wanted)
        self.first = first[sum(map(len, lines[: self.lines])) :]
        positions = locate(header, wanted, name, certain=False)
        # Some programs end every line with a separator, or every line but the header, or only the header.
        named = max((position + 1 for position, cell in enumerate(header) if cell.strip()), default=0)
        spare = len(following) == len(header) + 1 and not following[-1].strip()
        width = len(following) if spare or named <= len(following) < len(header) else len(header)
        self.layout = Layout(name, separator, width, len(header), positions)
        self.comma_separated = separator == ","
        if self.lines > 1:
            self.notes.append(f"Header on line {self.lines}")
        if separator != ",":
            self.notes.append(f"Separated by {SEPARATORS.get(separator, repr(separator))}")

    def _header(
        self, lines: list[bytes], separator: str | None, wanted: Wanted
    ) -> tuple[str, list[str], int, list[str]]:
        """The separator, the header, the line that it ends on, and the row after it."""
        if any(b"\0" in line for line in lines):
            raise DataError(f"{self.name} holds NUL bytes, as UTF-16 text and binary files do. {ENCODING_FIX}")
        texts = [Layout.decode(line, self.name, number) for number, line in enumerate(lines, 1)]
        candidates = []
        for mark in separator or SEPARATORS:
            reader = csv.reader(texts, delimiter=mark, skipinitialspace=mark != " ")
            rows = (row for row in reader if any(row))
            try:
                for row in rows:
                    line = reader.line_num
                    if holds_all(row, wanted):
                        return mark, row, line, next(rows, [])
                    candidates.append((mark, row, line, row))
            except csv.Error:
                continue
        return max(candidates, key=lambda found: fitness(found[1], wanted), default=(",", [], 0, []))

    def _blocks(self) -> Iterator[bytes]:
        """The file as UTF-8, cut at line ends that are outside quotes."""
        try:
            with self._open() as file:
                start = file.peek(1)
                stream: IO[Any] = file  # type: ignore[assignment]
                if codecs.lookup(self.encoding).name != "utf-8" or (b"\r" in start and b"\n" not in start):
                    stream = io.TextIOWrapper(file, self.encoding)
                size = FIRST_BYTES
                while block := _utf8(stream.read(size)):
                    pieces, extra = [block], 0
                    quotes = count(block, '"')
                    while extra < LONGEST_ROW and (line := _utf8(stream.readline(LONGEST_ROW))):
                        pieces.append(line)
                        extra, quotes = extra + len(line), quotes + line.count(b'"')
                        if quotes % 2 == 0 and line.endswith(b"\n"):
                            break
                    if extra >= LONGEST_ROW and not pieces[-1].endswith(b"\n"):
                        raise DataError(f"{self.name} has a line of over {LONGEST_ROW:,} bytes. Is it a table?")
                    yield b"".join(pieces)
                    size = BLOCK_BYTES
        except UnicodeError:
            raise DataError(f"{self.name} is not {self.encoding} text. {ENCODING_FIX}") from None
        except (OSError, EOFError, zlib.error) as error:
            raise DataError(f"{self.name} cannot be read: {error}. Is it damaged or incomplete?") from None

    def parts(self) -> Iterator[Part]:
        blocks = chain([self.first], self.blocks)
        block = next(blocks)
        while block is not None:
            following = next(blocks, None)
            if following is None:
                self._refuse_total(block)
            yield Block(block, self.lines + 1, self.layout).part()
            self.lines += count(block, "\n")
            block = following  # type: ignore[assignment]

    def _refuse_total(self, block: bytes) -> None:
        separator = self.layout.separator
        start = block.rstrip(b' \t\r\n"' + separator.encode()).rfind(b"\n") + 1
        cells = block[start : start + 1000].decode(errors="replace").replace('"', "").split(separator)
        line = self.lines + 1 + count(block[:start], "\n")
        refuse_total(cells, f"{self.name}, line {line}")

    def _refuse_cut(self, lines: int) -> None:
        if lines == EXCEL_ROWS:
            raise DataError(
                f"{self.name} has exactly {EXCEL_ROWS:,} lines, where Excel cuts a table off. "
                "Export it again without passing through Excel. If it is complete, add an empty line at the end."
            )

    def identity(self) -> Identity:
        self._refuse_cut(self.lines)
        return self.fingerprint.identity()


def _utf8(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text
