"""Which files of a folder hold its table's rows."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from validator.errors import DataError

# Table formats whose folders keep deleted and superseded rows, by what marks them.
LAKES = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}
_JOB_IN_FILE_NAME = re.compile(r"tid-(\d+)-")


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
