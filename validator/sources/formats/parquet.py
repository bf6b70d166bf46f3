"""Parquet files, and folders of them with their partition columns."""

import base64
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from validator.errors import DataError
from validator.sources.formats.fingerprint import Fingerprint
from validator.sources.formats.folders import data_files, refuse_lake
from validator.sources.formats.header import Wanted, locate
from validator.sources.formats.table import Identity, RawPart, RawTable, joinable, part_rows

PARTS_AT_ONCE = 8  # about one row group, which is the least that is read from the disk
BLANK_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_UTC_OFFSET = re.compile(rb"[+-]\d\d:?\d\d\0")


class FileRows(NamedTuple):
    """A run of one file's rows."""

    frame: pl.DataFrame
    file: Path
    rows_before: int


class ParquetTable(RawTable):
    """Each file of a folder is read alone, as their types can differ."""

    def __init__(self, path: Path, name: str, wanted: Wanted) -> None:
        super().__init__(name, "Parquet")
        refuse_lake(path, name)
        self.root = path
        self.files = data_files(path, name) if path.is_dir() else [path]
        first = self.files[0]
        with self._reading(first):
            header = list(dict.fromkeys([*_open(first).columns, *self._partition_values(first)]))
        self.wanted = wanted or dict.fromkeys(header, "")
        locate(header, self.wanted, name)
        self.fingerprint = Fingerprint(path, name, self.files)

    def parts(self) -> Iterator[RawPart]:
        half_a_part = part_rows(len(self.wanted)) // 2
        return map(self._joined, joinable(self._runs(), lambda run: run.frame, half_a_part))

    def identity(self) -> Identity:
        return self.fingerprint.identity()

    def _joined(self, runs: Sequence[FileRows]) -> RawPart:
        frame = pl.concat([run.frame for run in runs], rechunk=len(runs) > 1)
        starts = [0, *accumulate(run.frame.height for run in runs)]
        origins = [(run.file, run.rows_before) for run in runs]

        def place(row: int) -> str:
            index = bisect_right(starts, row) - 1
            file, rows_before = origins[index]
            within = "" if file == self.root else f"{file.relative_to(self.root).as_posix()}, "
            return f"{within}row {rows_before + row - starts[index] + 1}"

        return RawPart(lambda _: frame, place)

    def _runs(self) -> Iterator[FileRows]:
        for file in self.files:
            with self._reading(file):
                yield from self._runs_of(file)

    def _runs_of(self, file: Path) -> Iterator[FileRows]:
        reader = _open(file)
        from_folders = self._partition_values(file)
        header = list(dict.fromkeys([*reader.columns, *from_folders]))
        positions = locate(header, self.wanted, self._name_of(file))
        stored_names = {column: header[position] for column, position in positions.items()}
        to_read = [name for name in reader.columns if name in stored_names.values()]
        partition_columns = [pl.lit(value, pl.String).alias(name) for name, value in from_folders.items()]
        rows_before = 0
        for stored in reader.frames(to_read or reader.columns[:1], part_rows(len(positions))):
            stored = stored.with_columns(partition_columns) if partition_columns else stored
            frame = pl.DataFrame({column: stored[name] for column, name in stored_names.items()})
            yield FileRows(frame, file, rows_before)
            rows_before += frame.height

    def _partition_values(self, file: Path) -> dict[str, str | None]:
        return partition_values(file.relative_to(self.root))

    def _name_of(self, file: Path) -> str:
        return self.name if file == self.root else f"{self.name}/{file.relative_to(self.root).as_posix()}"

    @contextmanager
    def _reading(self, file: Path) -> Iterator[None]:
        try:
            yield
        except DataError:
            raise
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise DataError(
                f"{self._name_of(file)} cannot be read as Parquet ({cause}). Is it damaged or incomplete?"
            ) from None


def partition_values(member: PurePath) -> dict[str, str | None]:
    """The columns that folders such as year=2025 give a file, from its path within the table."""
    values: dict[str, str | None] = {}
    for folder in member.parent.parts:
        column, equals, value = unquote(folder).partition("=")
        if equals:
            values[column] = None if value == BLANK_PARTITION else value
    return values


class PolarsFile:
    def __init__(self, path: Path) -> None:
        self.scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        self.columns = self.scan.collect_schema().names()

    def frames(self, columns: list[str], size: int) -> Iterator[pl.DataFrame]:
        scan = self.scan.select(pl.nth([self.columns.index(column) for column in columns]))
        # The first part comes alone, since it is held while the other data sets are read.
        first = scan.head(size).collect()
        if first.height:
            yield first
        if first.height < size:
            return
        rows = scan.select(pl.len()).collect().item()
        cuts = {size, *range(size * PARTS_AT_ONCE, rows, size * PARTS_AT_ONCE), rows}
        for start, stop in pairwise(sorted(cuts)):
            yield from scan.slice(start, stop - start).collect().iter_slices(size)


class ArrowFile:
    """Slower to load and to read than polars, which cannot open a file with a time zone such as +05:30."""

    def __init__(self, path: Path) -> None:
        import pyarrow.parquet

        self.file = pyarrow.parquet.ParquetFile(path)
        self.columns: list[str] = self.file.schema_arrow.names

    def frames(self, columns: list[str], size: int) -> Iterator[pl.DataFrame]:
        from validator.sources.formats.arrow import from_arrow

        with self.file:
            for batch in self.file.iter_batches(size, columns=columns):
                yield pl.DataFrame({column: from_arrow(batch[column]) for column in columns})


def _open(path: Path) -> PolarsFile | ArrowFile:
    with path.open("rb") as file:
        arrow_schema = base64.b64decode(pl.read_parquet_metadata(file).get("ARROW:schema", ""))
    return ArrowFile(path) if _UTC_OFFSET.search(arrow_schema) else PolarsFile(path)
