"""Chooses the reader for a data set. Each is imported only when needed, since some of their libraries load slowly."""

from pathlib import Path

from validator.config.dataset import Dataset
from validator.config.files import CLUSTER_PATH, public_name
from validator.config.spelling import closest
from validator.errors import ConfigError, DataError
from validator.sources.formats.header import Wanted
from validator.sources.formats.table import Table

PARQUET = (".parquet", ".pq", ".parq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
STATISTICAL = (".sas7bdat", ".xpt", ".sav", ".zsav", ".dta")
OTHERS = (".zip", ".7z", ".bz2", ".xz", ".zst", ".json", ".jsonl", ".feather", ".arrow", ".orc", ".rds", ".pkl", ".db")


def open_table(dataset: Dataset, folder: Path, wanted: Wanted) -> Table:
    if dataset.sql and dataset.url_env:
        from validator.sources.formats.database import QueryTable

        return QueryTable(dataset.sql, dataset.url_env, wanted)
    if not dataset.path:
        raise ConfigError("dataset.table names a catalog table, which needs Spark. Use path, or sql and url_env.")
    if CLUSTER_PATH.match(dataset.path):
        raise ConfigError(f"{public_name(dataset.path)} is on a cluster's storage, which needs --engine spark.")
    path, name = folder / dataset.path, public_name(dataset.path)
    try:
        return _open_file(path, name, dataset, folder, wanted)
    except FileNotFoundError:
        match = closest(path.name, (other.name for other in path.parent.glob("*")))
        hint = f"Did you mean {match!r}?" if match else "A path is relative to the config's folder."
        raise DataError(f"There is no file {path}. {hint}") from None
    except OSError as error:
        raise DataError(f"{name} cannot be read: {error.strerror or error}.") from None


def _open_file(path: Path, name: str, dataset: Dataset, folder: Path, wanted: Wanted) -> Table:
    suffix = path.suffix.lower()
    path.stat()
    if not (path.is_file() or path.is_dir()):
        raise DataError(f"{name} is not a regular file, so it could not be identified later. Save the data first.")
    if path.is_dir() or suffix in PARQUET or path.name.lower().endswith((".parquet.gz", ".parquet.gzip")):
        from validator.sources.formats.parquet import ParquetTable

        return ParquetTable(path, name, wanted)
    if suffix in WORKBOOKS:
        from validator.sources.formats.workbook import SheetTable

        return SheetTable(path, name, dataset.sheet, wanted)
    if suffix in STATISTICAL:
        from validator.sources.formats.statistical import StatisticalTable

        return StatisticalTable(path, name, dataset, folder, wanted)
    if suffix in OTHERS:
        raise DataError(
            f"{name}: {suffix} files are not read. Use CSV (plain or .gz), Parquet, Excel, SAS, SPSS or Stata."
        )
    from validator.sources.formats.delimited import DelimitedTable

    return DelimitedTable(path, name, dataset, wanted)
