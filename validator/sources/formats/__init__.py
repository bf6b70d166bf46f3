"""A reader for each format, which gives a `RawTable`. Each is imported when needed, as some load slowly."""

import zipfile
from pathlib import Path, PurePosixPath

from validator.config.dataset import Dataset
from validator.config.files import CLUSTER_PATH, WORKBOOKS, public_name
from validator.config.spelling import closest
from validator.errors import ConfigError, DataError
from validator.sources.formats.header import Wanted
from validator.sources.formats.table import RawTable

PARQUET = (".parquet", ".pq", ".parq")
STATISTICAL = (".sas7bdat", ".xpt", ".sav", ".zsav", ".dta")
ZIP = ".zip"
R_DATA = (".rda", ".rdata", ".rds")
OTHERS = (
    *R_DATA,
    *(".7z", ".bz2", ".rar", ".tar", ".tgz", ".xz", ".zst"),
    *(".arrow", ".avro", ".db", ".feather", ".htm", ".html", ".json", ".jsonl", ".orc", ".pkl", ".xml"),
)
NOT_TEXT = (*PARQUET, *WORKBOOKS, *STATISTICAL, ZIP, *OTHERS)
WORKBOOK_SIGNATURES = (b"PK", b"\xd0\xcf\x11\xe0")  # a zip archive; Microsoft's compound file


def open_table(dataset: Dataset, folder: Path, wanted: Wanted) -> RawTable:
    if dataset.sql and dataset.url_env:
        from validator.sources.formats.database import QueryTable

        return QueryTable(dataset.sql, dataset.url_env, wanted)
    if not dataset.path:
        raise ConfigError("dataset.table names a catalog table, which needs Spark. Use path, or sql and url_env.")
    if CLUSTER_PATH.match(dataset.path):
        raise ConfigError(f"{public_name(dataset.path)} is on a cluster's storage, which needs --engine spark.")
    path = folder / dataset.path
    name = public_name(dataset.path)
    try:
        return _open_file(path, name, dataset, folder, wanted)
    except FileNotFoundError:
        match = closest(path.name, (other.name for other in path.parent.glob("*")))
        hint = f"Did you mean {match!r}?" if match else "A path is relative to the config's folder."
        raise DataError(f"There is no file {path}. {hint}") from None
    except OSError as error:
        raise DataError(f"{name} cannot be read: {error.strerror or error}.") from None


def _open_file(path: Path, name: str, dataset: Dataset, folder: Path, wanted: Wanted) -> RawTable:
    path.stat()
    if not (path.is_file() or path.is_dir()):
        raise DataError(f"{name} is not a regular file, so it could not be identified later. Save the data first.")
    suffix = path.suffix.lower()
    is_parquet = path.is_dir() or suffix in PARQUET or path.name.lower().endswith((".parquet.gz", ".parquet.gzip"))
    if dataset.columns and (is_parquet or suffix in STATISTICAL):
        raise ConfigError(f"{name} names its own columns. Remove dataset.columns, which is for a CSV or a sheet.")
    if is_parquet:
        from validator.sources.formats.parquet import ParquetTable

        return ParquetTable(path, name, wanted)
    if suffix in WORKBOOKS and not _is_text(path, name):
        from validator.sources.formats.workbook import SheetTable

        return SheetTable(path, name, dataset, wanted)
    if suffix in STATISTICAL:
        from validator.sources.formats.statistical import StatisticalTable

        return StatisticalTable(path, name, dataset, folder, wanted)
    if suffix in R_DATA:
        raise DataError(f"{name}: R's {suffix} files are not read. In R, save the data frame with write.csv().")
    if suffix in OTHERS:
        raise DataError(f"{name}: {suffix} files are not read. Use CSV, Parquet, Excel, SAS, SPSS or Stata.")
    if suffix == ".gz" and (packed := Path(path.stem).suffix.lower()) in NOT_TEXT:
        raise DataError(f"{name} holds a {packed} file, and only a CSV is read while packed. Unpack it.")
    from validator.sources.formats.delimited import DelimitedTable

    member = _only_member(path, name) if suffix == ZIP else None
    return DelimitedTable(path, name, dataset, wanted, member)


def _is_text(path: Path, name: str) -> bool:
    """Many systems export text or a web page under a workbook's name, since Excel opens those too."""
    with path.open("rb") as file:
        start = file.read(1024)
    if start.startswith(WORKBOOK_SIGNATURES):
        return False
    visible = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if visible.startswith((b"<", b"MIME-Version")):
        raise DataError(
            f"{name} is an HTML or XML page under a workbook's name. Open it in Excel and save it as .xlsx."
        )
    return b"\0" not in start or start.startswith((b"\xff\xfe", b"\xfe\xff"))


def _only_member(path: Path, name: str) -> str:
    """The one CSV in a zip archive."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile:
        raise DataError(f"{name} cannot be read as a zip archive. Is it damaged or incomplete?") from None
    # macOS adds hidden files of its own.
    files = [file for file in members if not file.is_dir() and not PurePosixPath(file.filename).name.startswith(".")]
    if len(files) != 1:
        raise DataError(f"{name} holds {len(files)} files, where one CSV is expected. Unpack it, and name the file.")
    (file,) = files
    if file.flag_bits & 1:
        raise DataError(f"{name} is protected by a password. Unpack it.")
    if (packed := PurePosixPath(file.filename).suffix.lower()) in (*NOT_TEXT, ".gz"):
        raise DataError(f"{name} holds a {packed} file, and only a CSV is read while packed. Unpack it.")
    return file.filename
