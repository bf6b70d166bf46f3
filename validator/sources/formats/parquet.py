"""Parquet files, and folders of them with their partition columns."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from validator.errors import DataError
from validator.sources.formats.fingerprint import Fingerprint
from validator.sources.formats.header import Wanted, locate
from validator.sources.formats.table import Identity, Part, Table, part_rows

PARTS_AT_ONCE = 8  # about one row group, which is the least that is read from the disk
# Table formats whose folders keep deleted and superseded rows, by what marks them.
LAKES = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


class ParquetTable(Table):
    def __init__(self, path: Path, name: str, wanted: Wanted) -> None:
        super().__init__(name, "Parquet")
        refuse_lake(path, name)
        self.files = _members(path, name) if path.is_dir() else [path]
        self.root = path
        with self._reading(f"{name}/{self.files[0].relative_to(path).as_posix()}" if path.is_dir() else name):
            header = list(self._scan(self.files[0]).collect_schema())
        self.wanted = wanted or dict.fromkeys(header, "")
        locate(header, self.wanted, name)
        self.fingerprint = Fingerprint(path, name, self.files)

    def _scan(self, file: Path) -> pl.LazyFrame:
        """The file with the columns that its folders' names give it. Each is scanned alone, as types can differ."""
        scan = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        folders = [unquote(folder).partition("=") for folder in file.relative_to(self.root).parent.parts]
        return scan.with_columns(
            pl.lit(None if value == "__HIVE_DEFAULT_PARTITION__" else value, pl.String).alias(column)
            for column, equals, value in folders
            if equals
        )

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise DataError(f"{name} cannot be read as Parquet ({cause}). Is it damaged or incomplete?") from None

    def parts(self) -> Iterator[Part]:
        for file in self.files:
            member = "" if file == self.root else file.relative_to(self.root).as_posix()
            name = f"{self.name}/{member}" if member else self.name
            with self._reading(name):
                scan = self._scan(file)
                positions = locate(list(scan.collect_schema()), self.wanted, name)
                scan = scan.select(pl.nth(position).alias(column) for column, position in positions.items())
                size, rows = part_rows(len(positions)), scan.select(pl.len()).collect().item()
                # The first part comes alone, since it is held while the other data sets are read.
                cuts = {0, min(size, rows), *range(0, rows, size * PARTS_AT_ONCE), rows}
                for start, stop in pairwise(sorted(cuts)):
                    frame = scan.slice(start, stop - start).collect()
                    for offset in range(0, frame.height, size):
                        yield Part.of(frame.slice(offset, size), start + offset, f"{member}, " if member else "")

    def identity(self) -> Identity:
        return self.fingerprint.identity()


def refuse_lake(path: Path, name: str) -> None:
    folder = path.resolve() if path.is_dir() else path.resolve().parent
    while "=" in folder.name or (folder.name == "data" and (folder.parent / "metadata").is_dir()):
        folder = folder.parent  # from a partition up to its table
    for mark, kind in LAKES.items():
        if any(folder.glob(mark)) or (path.is_dir() and any(path.glob(f"*/{mark}"))):
            raise DataError(
                f"{name} belongs to a table in the {kind} format, whose Parquet files also hold deleted and "
                "superseded rows. Export the table's current version to plain Parquet, or read it with a SQL query."
            )


def _members(folder: Path, name: str) -> list[Path]:
    """Every file but those that Spark and Hive would pass over, whose names start with _ or a dot."""
    files = [
        file
        for file in sorted(folder.rglob("*"), key=Path.as_posix)
        if file.is_file() and not any(p.startswith(("_", ".")) and "=" not in p for p in file.relative_to(folder).parts)
    ]
    if not files:
        raise DataError(f"The folder {name} holds no Parquet files.")
    return files
