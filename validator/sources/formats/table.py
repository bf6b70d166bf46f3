"""What every reader provides: a table in raw parts, and the hash that identifies it."""

import hashlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TypeVar

import polars as pl

from validator.errors import DataError

T = TypeVar("T")
Row = Sequence[str]  # its cells as text

PART_ROWS = 1 << 17
PART_CELLS = 1 << 22


def part_rows(width: int) -> int:
    return min(PART_ROWS, PART_CELLS // max(width, 1))


def in_chunks(items: Iterable[T], size: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """The items in order, in lists that end once their sizes add up to `enough`."""
    chunk, total = [], 0
    for item in items:
        chunk.append(item)
        total += size(item)
        if total >= enough:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


def joinable(pieces: Iterable[T], frame_of: Callable[[T], pl.DataFrame], rows: int) -> Iterator[list[T]]:
    """Runs of small pieces that have the same types and make up `rows`, since every part has a cost in every pass."""
    for _, alike in groupby(pieces, lambda piece: frame_of(piece).dtypes):
        yield from in_chunks(alike, lambda piece: frame_of(piece).height, rows)


@dataclass(frozen=True)
class RawPart:
    # The raw cells, under the config's column names. It is given the columns that look like plain numbers,
    # which a text reader can then parse in the same step.
    read: Callable[[Collection[str]], pl.DataFrame]
    place: Callable[[int], str]  # where one of its rows stands, as the user counts: "line 22"

    @classmethod
    def of(cls, frame: pl.DataFrame, rows_before: int) -> "RawPart":
        return cls(lambda _: frame, lambda row: f"row {rows_before + row + 1}")

    def hashed(self, digest: Callable[[pl.DataFrame], T], digests: dict[int, T], number: int) -> "RawPart":
        """The same part, which on first being read notes its digest. So the readers' threads share that work."""

        def read(plain_numbers: Collection[str]) -> pl.DataFrame:
            frame = self.read(plain_numbers)
            if number not in digests:
                digests[number] = digest(frame)
            return frame

        return RawPart(read, self.place)


@dataclass(frozen=True)
class Identity:
    identified_by: str
    sha256: str
    size: int | None = None
    query: str | None = None


class Fingerprint:
    """Hashes on a thread beside the reader, so that the disk serves both with one read."""

    def __init__(self, path: Path, name: str, members: Sequence[Path] = ()) -> None:
        """`members` are the files that are read of a folder."""
        self.path = path
        self.name = name
        self.files = members or [path]
        self.sizes_and_times = self._sizes_and_times()
        self.digests: list[str] = []
        self.thread = threading.Thread(target=self._hash, daemon=True)  # a refusal does not wait for it
        self.thread.start()

    def _sizes_and_times(self) -> list[tuple[int, int]]:
        stats = [file.stat() for file in self.files if file.exists()]
        return [(stat.st_size, stat.st_mtime_ns) for stat in stats]

    def _hash(self) -> None:
        buffer = memoryview(bytearray(1 << 22))
        for file in self.files:
            digest = hashlib.sha256()
            try:
                with file.open("rb", buffering=0) as stream:
                    while size := stream.readinto(buffer):
                        digest.update(buffer[:size])
            except OSError:
                return  # which `identity` reports
            self.digests.append(digest.hexdigest())

    def identity(self) -> Identity:
        self.thread.join()
        if len(self.digests) < len(self.files) or self._sizes_and_times() != self.sizes_and_times:
            raise DataError(f"{self.name} changed while it was being read. Run again once it is complete.")
        size = sum(size for size, _ in self.sizes_and_times)
        if self.files == [self.path]:
            return Identity("SHA-256 of the file's bytes", self.digests[0], size)
        names = (file.relative_to(self.path).as_posix() for file in self.files)
        lines = "".join(f"{digest}  {name}\n" for digest, name in zip(self.digests, names, strict=True))
        digest = hashlib.sha256(lines.encode(errors="surrogateescape")).hexdigest()
        return Identity("SHA-256 of the list of its files' SHA-256 hashes and names", digest, size)


class RawTable(ABC):
    """A data set, opened for the columns that the config names; with none named, for all of them."""

    fingerprint: Fingerprint  # of a table that is read from files
    comma_separated = False

    def __init__(self, name: str, format: str) -> None:
        self.name = name
        self.format = format
        self.notes: list[str] = []
        self.value_labels: dict[str, dict[str, str]] = {}  # by column, then by code

    @abstractmethod
    def parts(self) -> Iterator[RawPart]:
        """The rows in order, once."""

    def identity(self) -> Identity:
        """Called after the last part. Raises DataError for a fault that only the whole shows."""
        return self.fingerprint.identity()
