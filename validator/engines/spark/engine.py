"""Reads each data set once, keeps its batches on the executors, and runs every pass there."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cached_property, reduce
from typing import Any
from uuid import uuid4

from pyspark.sql import DataFrame, SparkSession

from validator.batches.rows import Batch, Rows
from validator.config.dataset import Dataset
from validator.config.model import Job
from validator.config.roles import wanted_columns
from validator.engines.passes import Summary
from validator.engines.spark.folding import Kept
from validator.engines.spark.grouping import grouped
from validator.engines.spark.inputs import open_dataset, open_frame, reading
from validator.engines.spark.loading import ACCOUNT, SparkSource
from validator.engines.spark.session import session
from validator.results import InputRecord
from validator.sources.source import origins_of
from validator.sources.survey import agree
from validator.text import plural


class SparkEngine(ExitStack):
    name = "spark"

    def __init__(self, job: Job, data: Any, progress: Callable[[str], None]) -> None:
        super().__init__()
        self.progress = progress
        self._job, self._data = job, data
        self._samples = list(job.config.samples)
        self._sources: list[Kept] = []
        self._batches: dict[str, Kept] = {}
        self._rows = 0

    @cached_property
    def _spark(self) -> SparkSession:
        frames = self._data.values() if isinstance(self._data, Mapping) else [self._data]
        given = next((frame.sparkSession for frame in frames if isinstance(frame, DataFrame)), None)
        return given or self.enter_context(session())

    def load(self) -> list[InputRecord]:
        opened = [self._open(*origin) for origin in origins_of(self._job.config, self._data).items()]
        records = []
        for (source, rows), plan in zip(opened, agree([source.survey for source, _ in opened]), strict=True):
            source.adopt(plan)
            self.progress(f"Reading {source.table.name} on Spark")
            with reading(source.table.name):
                kept = self._keep(source.normalised(rows, self._samples))
            records.append(source.settled(kept))
            self._sources.append(kept)
            self._batches |= {sample: kept.under(self._samples.index(sample)) for sample in plan.samples}
            self._rows += source.totals.lines_in_samples
        self.progress(f"Read {plural(self._rows, 'row')}")
        return records

    def _open(self, origin: Dataset | str | None, samples: list[str]) -> tuple[SparkSource, DataFrame]:
        config = self._job.config
        wanted = wanted_columns(config, samples)
        if isinstance(origin, Dataset):
            dataset, (table, rows) = origin, open_dataset(self._spark, origin, self._job.folder, wanted)
        else:
            frame, name = (self._data, "DataFrame") if origin is None else (self._data[origin], f"DataFrame {origin}")
            dataset, (table, rows) = config.dataset or Dataset(), open_frame(frame, name, "Spark DataFrame", wanted)
        with reading(table.name):
            return SparkSource.survey_of(rows, table, dataset, config, samples), rows

    def _keep(self, parcels: DataFrame) -> Kept:
        # Through a view, so that under Connect too every pass names the very plan that was cached.
        view = f"validator_{uuid4().hex}"
        parcels.createTempView(view)
        self.callback(self._spark.catalog.dropTempView, view)  # which releases the cache
        return Kept.of(self._spark.table(view).persist())

    def run(self, task: Callable[[Batch], Summary], sample: str) -> Summary:
        return self._batches[sample].fold(task)

    def run_by_borrower(self, task: Callable[[dict[str, Rows]], Summary]) -> Summary:
        return self._groups.fold(task)

    @cached_property
    def _groups(self) -> Kept:
        batches = reduce(lambda a, b: a.union(b), (kept.parcels for kept in self._sources)).where(f"key != {ACCOUNT}")
        width = len(wanted_columns(self._job.config, self._samples))
        partitions = max(kept.partitions for kept in self._sources)
        return self._keep(grouped(batches, self._samples, self._rows, width, partitions))
