"""How far a workbook's sheets reach, read before the library sets memory aside for every cell up to the furthest."""

import io
import re
import struct
import zipfile
from collections.abc import Iterator

from validator.models.given.evaluator import ModelFault

MOST_UNPACKED_BYTES = 1 << 27
XLS_DIMENSIONS = re.compile(rb"\x00\x02\x0e\x00..\0\0(...\0).\0(.[\0\x01])\0\0", re.DOTALL)  # the record of that name
XLSX_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')  # that is not empty
ODS_PART = re.compile(rb"<table:(?:covered-)?(table|table-row|table-cell)([\s/][^>]*)?>")
ODS_REPEATS = re.compile(rb'-repeated="(\d+)"')

Extent = tuple[int, int]  # rows and columns


def extents(content: bytes) -> Iterator[Extent]:
    """One or more for each sheet, of which the last is its whole."""
    if not content.startswith(b"PK"):
        yield from (struct.unpack("<IH", rows + columns) for rows, columns in XLS_DIMENSIONS.findall(content))
        return
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
        raise ModelFault("it unpacks to more than 128 MiB, which is the limit. Is it the data?")
    for member in archive.namelist():
        if "worksheets/" in member:
            yield from _of_xlsx(archive.read(member))
        elif member == "content.xml":
            yield from _of_ods(archive.read(member))


def _of_xlsx(sheet: bytes) -> Iterator[Extent]:
    width = 0
    for cell in XLSX_CELL.finditer(sheet):
        column = 0
        for letter in cell[1]:
            column = 26 * column + letter - ord("A") + 1
        width = max(width, column)
        yield int(cell[2]), width


def _of_ods(sheets: bytes) -> Iterator[Extent]:
    row = column = width = 0
    for part in ODS_PART.finditer(sheets):
        tag, attributes = part.groups(b"")
        repeats = int(match[1]) if (match := ODS_REPEATS.search(attributes)) else 1
        if tag == b"table":
            row = width = 0
        elif tag == b"table-row":
            row += repeats
            column = 0
        else:
            column += repeats
            if b"value-type" in attributes:
                width = max(width, column)
                yield row, width
