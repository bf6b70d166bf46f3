"""The SHA-256 of files, taken while they are being read."""

import hashlib
import threading
from collections.abc import Sequence
from pathlib import Path

from validator.errors import DataError
from validator.sources.formats.table import Identity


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
