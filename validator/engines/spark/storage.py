"""Files as Spark names them, and the listing of a cluster's storage, which only Spark can reach."""

import os
import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrameReader, SparkSession

from validator.errors import DataError
from validator.sources.formats.parquet import LAKES

JOB_MARKERS = ("_started_*", "_committed_*")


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
