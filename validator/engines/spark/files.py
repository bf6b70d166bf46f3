"""Files on Spark: their names, the listing of a cluster's storage, and Parquet by the local engine's rules."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import polars as pl
import pyarrow as pa
import pyarrow.parquet
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, DataFrameReader, SparkSession
from pyspark.sql import functions as sql

from validator.config.spelling import quoted
from validator.engines.spark.objects import ArrowBatches, KeyedObject, collect_objects, map_partitions
from validator.engines.spark.tables import SparkFrameTable, SparkInput
from validator.errors import DataError
from validator.sources.formats.header import Wanted, locate
from validator.sources.formats.parquet import LAKES, ParquetTable, partition_values

JOB_MARKERS = ("_started_*", "_committed_*")

# A file's footer. Its last 8 bytes are the length of the rest, lowest byte first, and PAR1.
FOOTER_LENGTH = " || ".join(f"substring(content, {byte}, 1)" for byte in (-5, -6, -7, -8))
FOOTER = f"substring(content, -8 - int(conv(hex({FOOTER_LENGTH}), 16, 10)))"
LARGEST_FILE_FOR_ZONE = 256 << 20  # an executor holds the whole file


def file_reader(spark: SparkSession) -> DataFrameReader:
    """It passes over no damaged or missing file, whatever the session's settings."""
    return spark.read.options(ignoreCorruptFiles=False, ignoreMissingFiles=False)


def local_uri(path: Path) -> str:
    return f"file://{path.as_posix()}"


def without_wildcards(uri: str) -> str:
    """Spark takes every path for a pattern."""
    return re.sub(r"[][{}*?\\]", r"\\\g<0>", uri)


def path_of(uri: str) -> PurePosixPath:
    return PurePosixPath(re.sub(r"^\w+:(//[^/]*)?", "", uri))


def cluster_files(spark: SparkSession, root: str, name: str) -> list[str]:
    """The files in and below a folder. Refuses one in which files alone do not say which rows count."""
    listing = file_reader(spark).load(without_wildcards(root), "binaryFile", recursiveFileLookup=True)
    files = sorted(map(unquote, listing.inputFiles()))
    if not files:
        raise DataError(f"The folder {name} holds no Parquet files.")
    depth = max(len(path_of(file).parts) for file in files) - len(path_of(root).parts)
    within = [without_wildcards(root) + "/*" * level for level in range(depth)]
    above = [without_wildcards(folder) for folder in _tables_above(root, is_file=depth == 0)]
    if any(_exists(spark, f"{folder}/{{{','.join(LAKES)}}}") for folder in [*within, *above]):
        raise DataError(
            f"{name} belongs to a Delta, Hudi or Iceberg table, whose Parquet files also hold deleted and "
            "superseded rows. Name the table in dataset.table."
        )
    # Only Databricks' own Spark heeds these markers. No other can read them, as their names start with _.
    on_databricks = "DATABRICKS_RUNTIME_VERSION" in os.environ
    if not on_databricks and any(_exists(spark, f"{folder}/{{{','.join(JOB_MARKERS)}}}") for folder in within):
        raise DataError(
            f"{name} was written by Databricks, which leaves the files of failed and overwritten jobs in place, and "
            "this Spark cannot tell them apart. Read it on Databricks, or copy the whole folder to a local path."
        )
    return files


def _tables_above(root: str, is_file: bool) -> list[str]:
    """The folders that could be a table of which `root` is a file or a partition."""
    folders = []
    folder, _, child = root.rpartition("/")
    while path_of(f"{folder}/{child}").name and (is_file or "=" in child or child == "data"):
        folders.append(folder)
        folder, _, child = folder.rpartition("/")
        is_file = False
    return folders


def _exists(spark: SparkSession, pattern: str) -> bool:
    """Spark lists no name that starts with _ or a dot, but it does object to a pattern that matches nothing."""
    try:
        spark.read.load(pattern, "binaryFile").inputFiles()
    except AnalysisException as error:
        if "PATH_NOT_FOUND" in str(error):
            return False
        raise
    return True


def open_local_parquet(spark: SparkSession, path: Path, name: str, wanted: Wanted) -> SparkInput:
    if not path.exists():
        raise DataError(f"{name} cannot be read: there is no such file. A path is relative to the config's folder.")
    local = ParquetTable(path, name, wanted)
    table = SparkParquetTable(name, PurePosixPath(path.as_posix()))
    rows = table.open(spark, [local_uri(file) for file in local.files], wanted)
    if table.zones:
        table.adopt_zones(pyarrow.parquet.read_schema(file) for file in local.files)
    return SparkInput(table, rows, local.fingerprint)


def open_cluster_parquet(spark: SparkSession, root: str, name: str, wanted: Wanted) -> SparkInput:
    files = cluster_files(spark, root, name)
    table = SparkParquetTable(name, path_of(root))
    rows = table.open(spark, files, wanted)
    if table.zones:
        table.adopt_zones(_cluster_schemas(spark, files))
    return SparkInput(table, rows)


class SparkParquetTable(SparkFrameTable):
    """Spark is given the files one by one, so that it neither chooses among them nor reads month=01 as 1."""

    def __init__(self, name: str, root: PurePosixPath) -> None:
        super().__init__(name, "Parquet")
        self.root = root

    def open(self, spark: SparkSession, files: list[str], wanted: Wanted) -> DataFrame:
        frame = _read(spark, files)
        if len(frame.inputFiles()) != len(files):
            raise DataError(f"{self.name} holds a file that is empty or still being copied. Complete or delete it.")
        self.header = frame.columns
        first_partitions = self._partition_values(files[0])
        header = list(dict.fromkeys([*self.header, *first_partitions]))
        positions = locate(header, wanted, self.name)
        self.partition_columns = {name: header[n] for name, n in positions.items() if header[n] in first_partitions}
        stored = {name: n for name, n in positions.items() if name not in self.partition_columns}
        rows = self.select(frame, stored, sql.struct("_metadata.file_path", "_metadata.row_index"))
        if len(files) > 1:
            for file in files:
                self._require(file, self.partition_columns.values(), self._partition_values(file))
            self._require_stored_columns(spark, rows)
        return rows

    def _require_stored_columns(self, spark: SparkSession, rows: DataFrame) -> None:
        """Spark gives blanks for a column that a file lacks. So a file in which one is all blank is looked at."""
        columns = list(self.columns.values())
        filled = sql.array_min(sql.array(*map(sql.count, columns))) > 0
        by_file = rows.groupBy("place.file_path").agg(filled.alias("filled"))
        names = [self.header[int(column)] for column in columns]
        for uri, _ in sorted(by_file.where("not filled").collect()):
            self._require(unquote(uri), names, _read(spark, [unquote(uri)]).columns)

    def _require(self, file: str, columns: Iterable[str], present: Iterable[str]) -> None:
        if missing := set(columns) - set(present):
            raise DataError(f"{self.name}/{self._member(file)} has no column {quoted(min(missing))}, unlike the rest.")

    def adopt_zones(self, schemas: Iterable[pa.Schema]) -> None:
        """Spark drops the zone that a file stores with its timestamps."""
        zones_by_name = defaultdict(set)
        for schema in schemas:
            for field in schema:
                zones_by_name[field.name.lower()].add(getattr(field.type, "tz", None) or "UTC")
        for column in self.zones:
            name = self.header[int(column)]
            zones = zones_by_name[name.lower()]
            if len(zones) > 1:
                raise DataError(
                    f"{self.name}: the files give column {quoted(name)} different time zones, which Spark cannot "
                    "keep apart. Save them in one zone, or use the local engine."
                )
            self.zones[column] = zones.pop()

    def _hashed_columns(self) -> list[Column]:
        partition_folders = sql.expr("regexp_extract_all(place.file_path, '([^/]*=[^/]*)/')")
        return super()._hashed_columns() + ([partition_folders] if self.partition_columns else [])

    def _cells(self, rows: pa.Table) -> dict[str, pl.Series]:
        cells = super()._cells(rows)
        if self.partition_columns:
            uris = pl.Series(rows["place"]).struct.field("file_path")
            values_by_uri = {uri: self._partition_values(unquote(uri)) for uri in uris.unique()}
            for name, column in self.partition_columns.items():
                by_uri = {uri: values[column] for uri, values in values_by_uri.items()}
                cells[name] = uris.replace_strict(by_uri, return_dtype=pl.String)
        return cells

    def _place(self, place: Any) -> str:
        member = self._member(unquote(place["file_path"]))
        row = f"row {place['row_index'] + 1}"
        return f"{member}, {row}" if member.name else row

    def _member(self, file: str) -> PurePosixPath:
        return path_of(file).relative_to(self.root)

    def _partition_values(self, file: str) -> dict[str, str | None]:
        return partition_values(self._member(file))


def _read(spark: SparkSession, files: list[str]) -> DataFrame:
    return file_reader(spark).parquet(*map(without_wildcards, files), recursiveFileLookup=True)


def _cluster_schemas(spark: SparkSession, files: list[str]) -> list[pa.Schema]:
    """The Arrow schemas of all but the very large files. Spark can reach a footer only by reading the whole file."""

    def schemas(batches: ArrowBatches) -> Iterator[KeyedObject]:
        footers = (footer.as_py() for batch in batches for footer in batch["footer"])
        found = {pyarrow.parquet.read_schema(pa.BufferReader(b"PAR1" + footer)).remove_metadata() for footer in footers}
        return ((0, schema) for schema in found)

    contents = file_reader(spark).load([without_wildcards(file) for file in files], "binaryFile")
    smallest = contents.agg(sql.min("length")).collect()[0][0]
    contents = contents.where(sql.col("length") <= max(smallest, LARGEST_FILE_FOR_ZONE))
    return collect_objects(map_partitions(contents.select(sql.expr(FOOTER).alias("footer")), schemas))
