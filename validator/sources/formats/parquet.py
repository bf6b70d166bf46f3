"""Parquet files, and folders of them with their partition columns."""

import base64
import json
import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from validator.errors import DataError
from validator.sources.cells import from_arrow
from validator.sources.formats.header import Wanted, locate
from validator.sources.formats.table import Fingerprint, RawPart, RawTable, joinable, part_rows

PARTS_AT_ONCE = 8  # about one row group, which is the least that is read from the disk
BLANK_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_UTC_OFFSET = re.compile(rb"[+-]\d\d:?\d\d\0")

# Table formats whose folders keep deleted and superseded rows, by what marks them.
LAKES = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}
_JOB_IN_FILE_NAME = re.compile(r"tid-(\d+)-")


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
        with self.file:
            for batch in self.file.iter_batches(size, columns=columns):
                yield pl.DataFrame({column: from_arrow(batch[column]) for column in columns})


def _open(path: Path) -> PolarsFile | ArrowFile:
    with path.open("rb") as file:
        arrow_schema = base64.b64decode(pl.read_parquet_metadata(file).get("ARROW:schema", ""))
    return ArrowFile(path) if _UTC_OFFSET.search(arrow_schema) else PolarsFile(path)


def refuse_lake(path: Path, name: str) -> None:
    """Refuses a file or folder that is, or lies in, a Delta, Hudi or Iceberg table."""
    folder = path.resolve() if path.is_dir() else path.resolve().parent
    while "=" in folder.name or (folder.name == "data" and (folder.parent / "metadata").is_dir()):
        folder = folder.parent  # from a partition up to its table
    for mark, kind in LAKES.items():
        if any(folder.glob(mark)):
            raise DataError(
                f"{name} belongs to a table in the {kind} format, whose Parquet files also hold deleted and "
                "superseded rows. Export the table's current version to plain Parquet, or read it with a SQL query."
            )


def data_files(folder: Path, name: str) -> list[Path]:
    """The table's files, in order. Links are followed, and whatever cannot be listed is refused."""
    files = sorted(_walk(folder, name, visited={}), key=Path.as_posix)
    if not files:
        raise DataError(f"The folder {name} holds no Parquet files.")
    return files


def _walk(path: Path, name: str, visited: dict[Path, str]) -> Iterator[Path]:
    if not path.exists():
        raise DataError(f"{name} is a link that leads nowhere, so its rows would be lost. Mend or delete it.")
    first_name = visited.setdefault(path.resolve(), name)
    if first_name != name:
        raise DataError(f"{name} and {first_name} are one place, so its rows would count twice. Delete the link.")
    if not path.is_dir():
        yield path
        return
    try:
        entries = sorted(entry.name for entry in path.iterdir())
        refuse_lake(path, name)
        kept = committed(entries, lambda marker: (path / marker).read_bytes(), name)
        for entry in kept:
            yield from _walk(path / entry, f"{name}/{entry}", visited)
    except OSError as error:
        raise DataError(f"The folder {name} cannot be listed ({error.strerror}), so its rows would be lost.") from None


def committed(entries: Collection[str], read_marker: Callable[[str], bytes], name: str) -> list[str]:
    """Those of one folder's entries that hold rows.

    As in Spark and Hive, a name that starts with _ or a dot holds none. Databricks also leaves the files of failed
    and overwritten jobs in place. It marks each job with _started_<job>, and lists what the job added and removed
    in _committed_<job>.
    """
    started = {entry.removeprefix("_started_") for entry in entries if entry.startswith("_started_")}
    added: dict[str, set[str]] = {}
    removed: set[str] = set()
    for marker in entries:
        if marker.startswith("_committed_"):
            try:
                commit = json.loads(read_marker(marker))
                added[marker.removeprefix("_committed_")] = set(commit["added"])
                removed.update(commit["removed"])
            except (ValueError, KeyError, TypeError):
                raise DataError(
                    f"{name}/{marker} is damaged, so it is not known which files belong to the table. Write it again."
                ) from None

    def holds_rows(entry: str) -> bool:
        if entry in removed or (entry.startswith(("_", ".")) and "=" not in entry):
            return False
        job = _JOB_IN_FILE_NAME.search(entry)
        if job is None:
            return True
        if job[1] in added:
            return entry in added[job[1]]
        return job[1] not in started  # VACUUM deletes the markers of old jobs that succeeded

    return [entry for entry in entries if holds_rows(entry)]
