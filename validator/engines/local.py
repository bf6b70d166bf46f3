"""The engine that runs on this machine."""

import mmap
import os
import pickle
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import reduce
from typing import IO, Self

import numpy as np

from validator.batches.cohorts import is_history
from validator.batches.reshape import by_borrower, concat, emptied, population_only, take
from validator.batches.rows import Batch, Rows
from validator.engines.passes import Summary, merge
from validator.results import InputRecord
from validator.sources.source import TableSource
from validator.text import plural
from validator.threads import threaded

BUCKET_ROWS = 200_000

MEMORY_BUDGET = 768 << 20  # bytes: ten million rows with eight features


class LocalEngine:
    """Threads on this machine. Each source is read once, so every pass sees the same rows."""

    name = "local"

    def __init__(self, sources: Sequence[TableSource], progress: Callable[[str], None] = lambda line: None) -> None:
        self.progress = progress
        self._sources = sources
        self._store = Store()
        self._batches: dict[str, list[Callable[[], Batch]]] = defaultdict(list)
        self._rows = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._batches.clear()
        self._store.close()

    def load(self) -> list[InputRecord]:
        def parse(part: Callable[[], dict[str, Batch]]) -> dict[str, Batch]:
            return {sample: _sorted(batch) for sample, batch in part().items()}

        records, lines, reported = [], 0, 0
        for number, source in enumerate(self._sources, 1):
            stage = f"Reading data set {number} of {len(self._sources)}"
            self.progress(stage)
            for batches in threaded(parse, source.parts()):
                for sample, batch in batches.items():
                    self._batches[sample].append(self._store.keep(batch))
                    self._rows += len(batch.rows) + len(batch.population_only or ())
                    lines += batch.rows_read
                if lines >= max(reported + 1_000_000, 1.1 * reported):
                    self.progress(f"{stage}: {plural(reported := lines, 'row')} so far")
            records.append(source.record())
        self.progress(f"Read {plural(lines, 'row')}")
        return records

    def run(self, task: Callable[[Batch], Summary], sample: str) -> Summary:
        return reduce(merge, threaded(lambda fetch: task(fetch()), self._batches[sample]))

    def run_by_borrower(self, task: Callable[[dict[str, Rows]], Summary], everyone: bool = False) -> Summary:
        return reduce(merge, self._each_group(task, everyone))

    def replace_rows(self, make: Callable[[dict[str, Rows]], dict[str, Batch]]) -> None:
        batches = {
            name: [self._store.keep(emptied(fetch())) for fetch in fetchers]
            for name, fetchers in self._batches.items()
            if not is_history(name)
        }
        rows = 0
        for made in self._each_group(make):
            for sample, batch in made.items():
                batches[sample].append(self._store.keep(_sorted(batch)))
                rows += len(batch.rows)
        self._batches, self._rows = batches, rows

    def _each_group(self, task: Callable[[dict[str, Rows]], Summary], everyone: bool = False) -> Iterator[Summary]:
        buckets = min(128, 1 + self._rows // BUCKET_ROWS)
        bounds = np.array([(bucket << 64) // buckets for bucket in range(buckets)], dtype=np.uint64)

        def share(rows: Rows, bucket: int) -> Rows:
            assert rows.borrower is not None
            ends = [*np.searchsorted(rows.borrower, bounds[bucket : bucket + 2]), len(rows)]
            return take(rows, np.arange(ends[0], ends[1]))  # a copy, so that a batch on disk is let go

        def shares(batch: Batch, bucket: int) -> list[Rows]:
            own = share(batch.rows, bucket)
            return [replace(own, outcome=None), share(population_only(batch), bucket)] if everyone else [own]

        def group(bucket: int) -> dict[str, Rows]:
            return {
                sample: by_borrower(concat([rows for fetch in batches for rows in shares(fetch(), bucket)]))
                for sample, batches in self._batches.items()
            }

        return threaded(lambda bucket: task(group(bucket)), range(buckets))


def _sorted(batch: Batch) -> Batch:
    others = batch.population_only and by_borrower(batch.population_only)
    return replace(batch, rows=by_borrower(batch.rows), population_only=others)


class Store(ExitStack):
    """Batches kept for further passes: in memory up to a budget, then in a temporary file that has no name."""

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
