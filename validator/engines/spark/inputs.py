"""Opens a data set in Spark, for the columns that the config names."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

from validator.config.dataset import Dataset
from validator.config.files import CLUSTER_PATH, public_name
from validator.engines.spark.files import (
    file_reader,
    local_uri,
    open_cluster_parquet,
    open_local_parquet,
    without_wildcards,
)
from validator.engines.spark.tables import SparkCsvTable, SparkFrameTable, SparkInput
from validator.errors import ConfigError, DataError, InputError
from validator.sources.formats import NOT_TEXT, PARQUET
from validator.sources.formats.header import Wanted, locate
from validator.sources.formats.table import Fingerprint
from validator.text import listing

# The conditions that mean a fault in the data and not in the cluster, each with its fix.
FAULTS = {
    "PATH_NOT_FOUND": "there is no such file or folder. A path is relative to the config's folder.",
    "TABLE_OR_VIEW_NOT_FOUND": "the session's catalog has no such table.",
    "PARSE_SYNTAX_ERROR|INVALID_IDENTIFIER": "that is not a table's name. Put an unusual part in `backticks`.",
    "UNABLE_TO_INFER_SCHEMA": "it holds no Parquet files.",
    r"PARQUET_TYPE_|Illegal Parquet type|UNSUPPORTED_\w*TYPE|DATATYPE_MISMATCH": (
        "Spark cannot use a column's type. Cast or drop it."
    ),
    "exceeds the max length": "Spark cannot look up the time zone of so large a file. Name it in dataset.table.",
    "UnsupportedFileSystem|FileSystem not found": "Spark has no connector for this storage. Add it with --packages.",
    "FAILED_READ_FILE|CANNOT_READ_FILE|not a Parquet file|ParquetDecodingException|SchemaColumnConvertNot": (
        "a file is damaged or incomplete, or its types differ from the others'."
    ),
}
ERROR_NAME = re.compile(r"^\[[A-Z_.]+\]|\b[A-Z]\w+(?:Exception|Error)(?=:)")


@contextmanager
def explaining_faults(name: str) -> Iterator[None]:
    """Spark's own message is not shown, as it comes with a Java trace and may hold a credential or a cell."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # classic Spark and Connect have no class in common for these
        for conditions, cause in FAULTS.items():
            if found := re.search(rf"({conditions})[\w.]*", str(error)):
                raise DataError(f"{name} cannot be read ({found[0]}): {cause}") from error
        if type(error).__module__.startswith(("pyspark", "py4j")):
            kinds = dict.fromkeys(ERROR_NAME.findall(str(error)) or [type(error).__name__])
            raise RuntimeError(f"Spark failed while reading {name}: {listing(kinds, 4)}") from error
        raise


def is_spark_frame(data: object) -> bool:
    """Before Spark 4, Connect's DataFrame is no subclass of the classic one."""
    return hasattr(type(data), "mapInArrow")


def open_frame(frame: Any, name: str, format: str, wanted: Wanted) -> SparkInput:
    if not is_spark_frame(frame):
        raise DataError(
            f"On Spark, `data` must be a Spark DataFrame, or one for each sample by name, not {type(frame).__name__}."
        )
    table = SparkFrameTable(name, format)
    with explaining_faults(name):
        positions = locate(frame.columns, wanted, name)
        return SparkInput(table, table.select(frame, positions, sql.monotonically_increasing_id()))


def open_dataset(spark: SparkSession, dataset: Dataset, folder: Path, wanted: Wanted) -> SparkInput:
    if dataset.table:
        with explaining_faults(dataset.table):
            return open_frame(spark.read.table(dataset.table), dataset.table, "Catalog table", wanted)
    if not dataset.path:
        raise ConfigError("Spark does not run dataset.sql. Use the local engine, or save the result as a table.")
    name = public_name(dataset.path)
    suffix = PurePosixPath(name).suffix.lower()
    with explaining_faults(name):
        if CLUSTER_PATH.match(dataset.path):
            _refuse_hidden(name, name)
            if suffix in PARQUET or not suffix:
                return open_cluster_parquet(spark, dataset.path.rstrip("/"), name, wanted)
            return _open_csv(spark, dataset.path, name, dataset, wanted)
        path = (folder / dataset.path).resolve()
        if path.is_file():
            _refuse_hidden(path.name, name)
        if suffix in PARQUET or path.is_dir():
            return open_local_parquet(spark, path, name, wanted)
        opened = _open_csv(spark, local_uri(path), name, dataset, wanted)
        return replace(opened, fingerprint=Fingerprint(path, name))


def _refuse_hidden(file_name: str, name: str) -> None:
    if file_name.startswith(("_", ".")):
        raise DataError(f"{name}: Spark passes over a name that starts with _ or a dot. Rename it.")


def _open_csv(spark: SparkSession, uri: str, name: str, dataset: Dataset, wanted: Wanted) -> SparkInput:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix in NOT_TEXT:
        raise DataError(f"{name}: Spark does not read {suffix} files. Use CSV, Parquet or a catalog table.")
    if b"\n".decode(dataset.encoding, "ignore") != "\n":
        raise DataError(f"{name}: Spark does not read {dataset.encoding} text. Save it as UTF-8.")
    lines = file_reader(spark).text(without_wildcards(uri))
    if len(lines.inputFiles()) > 1:
        raise DataError(f"{name} is a folder of text files, which is not read. Load it into a Spark DataFrame.")
    table = SparkCsvTable(name, "CSV")
    return SparkInput(table, table.select(lines, dataset, wanted))
