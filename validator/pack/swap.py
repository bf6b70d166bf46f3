"""Replace one set of files in a folder by another, in a single step.

The folder itself cannot be exchanged: it may be a mount point, or hold the user's own files. So for a moment each
name becomes a symbolic link through `current`, which points at a copy of the old files. One rename turns `current`
to the new files, and the links then give way to the files that they point at. Wherever the process dies, the names
read as all of the old set or all of the new, and the next writer tidies up. A name may lie one folder down.
"""

import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from validator.errors import OutputError

LOCK = ".validator-lock"
WORK = ".validator-work"
CURRENT = Path(WORK, "current")
ASIDE = Path(WORK, "aside")
SHARING_VIOLATION = 32  # Windows moves no file that is open


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the folder's only writer, with any swap that was cut short finished or undone."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / LOCK):
            try:
                _settle(folder)
                yield
            finally:
                _settle(folder)
                if os.name == "posix":  # a waiter sees that its file has gone, and starts again
                    (folder / LOCK).unlink()
    except OSError as error:
        if getattr(error, "winerror", None) == SHARING_VIOLATION:
            raise OutputError(f"{error.filename} is open in another program. Close it, and run again.") from error
        raise OutputError(f"Cannot write to {folder}: {error.strerror or error}.") from error


def swap(folder: Path, old: Collection[str], new: Mapping[str, bytes]) -> None:
    """Put `new` in place of the files named in `old`. Call it inside `locked`, which completes it."""
    work = folder / WORK
    _write(work / "new", new)
    if not _linked(work / "next", "new"):
        # Without links, all old files leave before the first new one comes, so the two never mix.
        (folder / ASIDE).mkdir()
        for name in old:
            _move(folder / name, folder / ASIDE / name)
        (work / "new").replace(folder / CURRENT)
        return
    _write(work / "old", {name: (folder / name).read_bytes() for name in old})
    (folder / CURRENT).symlink_to("old")
    for name in dict.fromkeys([*old, *new]):
        (work / "link").symlink_to("../" * name.count("/") / CURRENT / name)
        _move(work / "link", folder / name)
    (work / "next").replace(folder / CURRENT)


def is_scaffolding(path: Path) -> bool:
    """Whether this entry of a folder is part of a swap in progress."""
    return path.name in (LOCK, WORK) or (path.is_symlink() and WORK in path.readlink().parts)


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        with (folder / name).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # a network drive may report a full disk no sooner


def _move(path: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    path.replace(target)


def _linked(link: Path, target: str) -> bool:
    try:
        link.symlink_to(target)
    except OSError:
        return False
    return os.name == "posix"  # Windows cannot rename over a link to a folder


def _settle(folder: Path) -> None:
    """Move the set that stands into the folder, and clear the rest away."""
    if not (folder / WORK).exists():
        return
    standing = folder / (CURRENT if (folder / CURRENT).exists() else ASIDE)
    for path in [path for path in standing.rglob("*") if path.is_file()]:
        _move(path, folder / path.relative_to(standing))
    inner = {folder / path.name for path in (folder / WORK).glob("*/*") if path.is_dir()}
    for place in filter(Path.is_dir, [*inner, folder]):
        for path in place.iterdir():
            if path.is_symlink() and is_scaffolding(path):
                path.unlink()
        if not any(place.iterdir()):  # a part that has gone
            place.rmdir()
    if (folder / ASIDE).exists():
        shutil.rmtree(folder / ASIDE)  # before `current` goes, or it would pass for the standing set
    shutil.rmtree(folder / WORK)
