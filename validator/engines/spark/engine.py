"""Reads each data set, keeps its batches on the executors, and runs every pass there."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any
from uuid import uuid4

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from validator.batches.cohorts import history_name
from validator.batches.rows import Batch, Rows
from validator.config.dataset import Dataset
from validator.config.model import Job
from validator.config.roles import wanted_columns
from validator.engines.passes import Summary
from validator.engines.spark.folding import DistributedObjects, merged
from validator.engines.spark.grouping import group_by_borrower, with_rows_replaced
from validator.engines.spark.inputs import explaining_faults, is_spark_frame, open_dataset, open_frame
from validator.engines.spark.loading import SparkSource
from validator.engines.spark.session import session
from validator.engines.spark.tables import SparkInput
from validator.results import InputRecord
from validator.sources.source import origins_of
from validator.sources.survey import agree
from validator.text import plural


class SparkEngine(ExitStack):
    name = "spark"

    def __init__(self, job: Job, data: Any, progress: Callable[[str], None]) -> None:
        super().__init__()
        self.progress = progress
        self._job = job
        self._data = data
        self._samples = list(job.config.samples)
        self._histories = list(map(history_name, self._samples)) if job.config.is_panel else []
        self._by_source: list[DistributedObjects] = []
        self._by_sample: dict[str, DistributedObjects] = {}
        self._by_borrower: dict[bool, DistributedObjects] = {}  # by whether they hold the whole population
        self._rows = 0

    @cached_property
    def _spark(self) -> SparkSession:
        frames = self._data.values() if isinstance(self._data, Mapping) else [self._data]
        for frame in frames:
            if is_spark_frame(frame):
                return frame.sparkSession
        return self.enter_context(session())

    def load(self) -> list[InputRecord]:
        # For the length of the run. No row passes through pandas.
        self.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        origins = origins_of(self._job.config, self._data)
        surveyed = [self._survey(origin, samples) for origin, samples in origins.items()]
        plans = agree([source.survey for source, _ in surveyed])
        records = []
        for (source, opened), plan in zip(surveyed, plans, strict=True):
            source.adopt(plan)
            records.append(self._read(source, opened))
        self.progress(f"Read {plural(self._rows, 'row')}")
        return records

    def _survey(self, origin: Dataset | str | None, samples: list[str]) -> tuple[SparkSource, SparkInput]:
        config = self._job.config
        wanted = wanted_columns(config, samples)
        if isinstance(origin, Dataset):
            dataset = origin
            opened = open_dataset(self._spark, dataset, self._job.folder, wanted)
        else:
            dataset = config.dataset or Dataset()
            frame = self._data if origin is None else self._data[origin]
            name = "DataFrame" if origin is None else f"DataFrame {origin}"
            opened = open_frame(frame, name, "Spark DataFrame", wanted)
        with explaining_faults(opened.table.name):
            return SparkSource.survey_of(opened, dataset, config, samples), opened

    def _read(self, source: SparkSource, opened: SparkInput) -> InputRecord:
        self.progress(f"Reading {source.table.name} on Spark")
        with explaining_faults(source.table.name):
            objects = self._cache(source.normalised(opened.rows, self._samples + self._histories))
            objects = source.merge_totals(objects)
        self._by_source.append(objects)
        for sample in source.plan.samples:
            self._by_sample[sample] = objects.with_key(self._samples.index(sample))
        self._rows += source.totals.lines_in_samples + (source.totals.lines if self._histories else 0)
        if opened.fingerprint:
            source.table.identity_of_files = opened.fingerprint.identity()
        return source.record()

    def _cache(self, objects: DataFrame) -> DistributedObjects:
        """Runs the work that makes the objects, and keeps them if Spark allows it."""
        # Through a view, so that under Connect too every pass names the very plan that was cached.
        view = f"validator_{uuid4().hex}"
        objects.createTempView(view)
        self.callback(self._spark.catalog.dropTempView, view)  # which releases the cache
        frame = self._spark.table(view)
        with suppress(PySparkException):  # a serverless cluster has no cache, so each pass reads the source again
            frame.persist()
        last_partition = frame.agg(sql.max("origin")).collect()[0][0] or 0
        return DistributedObjects(frame, last_partition + 1)

    def run(self, task: Callable[[Batch], Summary], sample: str) -> Summary:
        return self._by_sample[sample].fold(task)

    def run_by_borrower(self, task: Callable[[dict[str, Rows]], Summary], everyone: bool = False) -> Summary:
        if everyone not in self._by_borrower:
            self._by_borrower[everyone] = self._borrower_groups(everyone)
        return self._by_borrower[everyone].fold(task)

    def replace_rows(self, make: Callable[[dict[str, Rows]], dict[str, Batch]]) -> None:
        groups = self._borrower_groups(everyone=False)
        objects = self._cache(with_rows_replaced(self._batches(), groups.frame, self._samples, make))
        objects = replace(objects, checksum=merged([groups.checksum] * 2))  # that of the batches, and of their groups
        self._by_source = [objects]
        self._by_sample = {sample: objects.with_key(key) for key, sample in enumerate(self._samples)}
        self._histories = []
        self._by_borrower = {}

    def _batches(self) -> DataFrame:
        return reduce(lambda first, second: first.union(second), (source.frame for source in self._by_source))

    def _borrower_groups(self, everyone: bool) -> DistributedObjects:
        width = len(wanted_columns(self._job.config, self._samples))
        partitions = max(source.partitions for source in self._by_source)
        names = self._samples + self._histories
        groups = self._cache(group_by_borrower(self._batches(), names, self._rows, width, partitions, everyone))
        return replace(groups, checksum=merged(source.checksum for source in self._by_source))
