"""Batches kept for further passes: in memory up to a budget, then in a temporary file that has no name."""

import mmap
import os
import pickle
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import IO

from validator.batches.rows import Batch

MEMORY_BUDGET = 768 << 20  # bytes: ten million rows with eight features


class Store(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._held = 0
        self._file: IO[bytes] | None = None
        self._turn = threading.Lock()  # on Windows, mapping a file moves the position at which it is written

    def keep(self, batch: Batch) -> Callable[[], Batch]:
        """Returns the function that fetches the batch again, from any thread."""
        buffers: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(batch, protocol=5, buffer_callback=buffers.append)
        arrays = [buffer.raw() for buffer in buffers]
        self._held += sum(map(len, arrays))
        if self._held <= MEMORY_BUDGET or not any(map(len, arrays)):
            return lambda: batch
        file = self._file = self._file or self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with self._turn:
            end = file.seek(0, os.SEEK_END)
            start = file.seek(-end % mmap.ALLOCATIONGRANULARITY, os.SEEK_CUR)
            spans = []
            for array in arrays:
                offset = file.seek(-file.tell() % 64, os.SEEK_CUR) - start
                spans.append(slice(offset, offset + file.write(array)))
            length = file.tell() + file.write(b"\0") - start
            file.flush()

        def fetch() -> Batch:
            with self._turn:
                view = memoryview(mmap.mmap(file.fileno(), length, offset=start, access=mmap.ACCESS_READ))
            return pickle.loads(outline, buffers=[view[span] for span in spans])

        return fetch
