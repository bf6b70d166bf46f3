"""Opens a data set in Spark, for the columns that the config names."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from validator.config.dataset import Dataset
from validator.config.files import CLUSTER_PATH, public_name
from validator.engines.spark.tables import Columns, Lines, SparkTable
from validator.errors import ConfigError, DataError, InputError
from validator.sources.formats.folders import refuse_lake
from validator.sources.formats.header import Wanted
from validator.sources.formats.readers import NOT_TEXT, PARQUET

Input = tuple[SparkTable, DataFrame]  # a table, and the rows to feed it

# The conditions that mean a fault in the data and not in the cluster, each with its fix.
FAULTS = {
    "PATH_NOT_FOUND": "there is no such file or folder. A path is relative to the config's folder.",
    "TABLE_OR_VIEW_NOT_FOUND": "the session's catalog has no such table.",
    "PARSE_SYNTAX_ERROR|INVALID_IDENTIFIER": "that is not a table's name. Put an unusual part in `backticks`.",
    "UNABLE_TO_INFER_SCHEMA": "it holds no Parquet files.",
    r"PARQUET_TYPE_|UNSUPPORTED_\w*TYPE|DATATYPE_MISMATCH": "Spark cannot use a column's type. Cast or drop it.",
    "UnsupportedFileSystem|FileSystem not found": "Spark has no connector for this storage. Add it with --packages.",
    "FAILED_READ_FILE|CANNOT_READ_FILE": "a file is damaged or incomplete, or its types differ from the others'.",
}


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Spark's own message is not shown, as it comes with a Java trace and may hold a credential."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # classic Spark and Connect have no class in common for these
        for conditions, cause in FAULTS.items():
            if found := re.search(rf"({conditions})[\w.]*", str(error)):
                raise DataError(f"{name} cannot be read ({found[0]}): {cause}") from error
        raise


def open_frame(frame: object, name: str, format: str, wanted: Wanted) -> Input:
    if not isinstance(frame, DataFrame):
        raise DataError(
            f"On Spark, `data` must be a Spark DataFrame, or one for each sample by name, not {type(frame).__name__}."
        )

    def place(mark: int) -> str:
        partition, row = divmod(mark, 1 << 33)
        return f"partition {partition}, row {row + 1}"

    table = Columns(name, format)
    with reading(name):
        return table, table.select(frame, wanted, sql.monotonically_increasing_id(), place)


def open_dataset(spark: SparkSession, dataset: Dataset, folder: Path, wanted: Wanted) -> Input:
    if dataset.table:
        with reading(dataset.table):
            return open_frame(spark.read.table(dataset.table), dataset.table, "Catalog table", wanted)
    if not dataset.path:
        raise ConfigError("Spark does not run dataset.sql. Use the local engine, or save the result as a table.")
    name, remote, path = public_name(dataset.path), CLUSTER_PATH.match(dataset.path), (folder / dataset.path).resolve()
    location = re.sub(r"[][{}*?\\]", r"\\\g<0>", dataset.path if remote else f"file://{path.as_posix()}")  # no pattern
    if path.name.startswith(("_", ".")):
        raise DataError(f"{name}: Spark passes over a name that starts with _ or a dot. Rename it.")
    suffix = PurePosixPath(name).suffix.lower()
    with reading(name):
        if suffix in PARQUET or path.is_dir() or not (suffix or path.is_file()):
            if not remote:
                refuse_lake(path, name)
            return _parquet(spark.read.parquet(location), name, path.name, wanted)
        if suffix in NOT_TEXT:
            raise DataError(f"{name}: Spark does not read {suffix} files. Use CSV, Parquet or a catalog table.")
        if b"\n".decode(dataset.encoding, "ignore") != "\n":
            raise DataError(f"{name}: Spark does not read {dataset.encoding} text. Save it as UTF-8.")
        table = Lines(name, "CSV")
        return table, table.select(spark.read.text(location), dataset, wanted)


def _parquet(frame: DataFrame, name: str, root: str, wanted: Wanted) -> Input:
    def place(mark: dict[str, Any]) -> str:
        file, row = unquote(mark["file_path"]), f"row {mark['row_index'] + 1}"
        return row if file.endswith(f"/{root}") else f"{file.rpartition(f'/{root}/')[2]}, {row}"

    table = Columns(name, "Parquet")
    return table, table.select(frame, wanted, sql.struct("_metadata.file_path", "_metadata.row_index"), place)
