"""Reads each data set, keeps its batches on the executors, and runs every pass there."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any
from uuid import uuid4

import polars as pl
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from validator.batches.cohorts import history_name, set_aside_name
from validator.batches.rows import Batch, Rows
from validator.config.dataset import Dataset
from validator.config.model import Config, Job
from validator.config.roles import wanted_columns
from validator.engines.passes import Summary
from validator.engines.spark.inputs import explaining_faults, is_spark_frame, open_dataset, open_frame
from validator.engines.spark.objects import (
    CHECKSUM_KEY,
    TOTALS_KEY,
    ArrowBatches,
    DistributedObjects,
    KeyedObject,
    collect_objects,
    group_by_borrower,
    map_partitions,
    merged,
    raise_if_refusal,
    result_or_refusal,
    with_rows_replaced,
)
from validator.engines.spark.session import session
from validator.engines.spark.tables import SparkInput, SparkTable
from validator.errors import ConfigError, DataError, InputError
from validator.results import InputRecord
from validator.sources.lines import CellError
from validator.sources.source import TableSource, origins_of
from validator.sources.survey import agree
from validator.text import plural
from validator.version import VERSION


class SparkSource(TableSource):
    """The two halves of reading a data set, each run on the executors: the survey, and normalising."""

    table: SparkTable

    @classmethod
    def survey_of(cls, opened: SparkInput, dataset: Dataset, config: Config, samples: list[str]) -> "SparkSource":
        """One task looks at the first rows, and sends back the source without them."""
        table = opened.table

        def survey(batches: ArrowBatches) -> SparkSource:
            table.feed(batches)
            source = cls(table, dataset, config, samples)
            source.surveyed.clear()
            del source.unread
            table.detach()
            return source

        def survey_on_executor(batches: ArrowBatches) -> Iterator[KeyedObject]:
            yield 0, result_or_refusal(lambda: survey(batches))

        sources = collect_objects(map_partitions(opened.rows.coalesce(1), survey_on_executor))
        if not sources:  # Spark runs no task on rows that it knows to be none
            return survey(())
        return raise_if_refusal(sources[0])

    def normalised(self, rows: DataFrame, samples: Sequence[str]) -> DataFrame:
        """Each partition's batches, and then its totals and checksum, or its first refusal."""
        on_driver = _versions()

        def read(batches: ArrowBatches) -> Iterator[KeyedObject]:
            try:
                _require_versions(on_driver)
                self.table.feed(batches)
                self.unread = self.table.parts()
                for part in self.parts():
                    for sample, batch in part().items():
                        yield samples.index(sample), batch
            except InputError as refusal:
                yield TOTALS_KEY, refusal
            else:
                yield TOTALS_KEY, {"totals": self.totals, "notes": self.table.notes}
                yield CHECKSUM_KEY, replace(self.table.checksum, rows_parsed=self.totals.lines)

        return map_partitions(rows, read)

    def merge_totals(self, objects: DistributedObjects) -> DistributedObjects:
        """Adds up the partitions' totals, or raises the first refusal. Gives the objects with their checksum."""
        try:
            found, checksum = objects.with_key(TOTALS_KEY).fold_with_checksum(lambda totals: totals)
        except CellError as error:  # too many levels, among all the partitions
            raise DataError(f"{self.table.name}, {error}") from None
        if found:  # or there are no partitions
            self.totals = found["totals"]
            self.table.notes = found["notes"]
        self.table.checksum = checksum
        return replace(objects, checksum=checksum)


def _versions() -> str:
    return f"validator {VERSION} and polars {pl.__version__}"


def _require_versions(on_driver: str) -> None:
    """Polars' hash of an identifier, which brings a borrower's rows together, can change between its releases."""
    if _versions() != on_driver:
        raise ConfigError(f"The driver has {on_driver}, but an executor has {_versions()}. Install the same on all.")


class SparkEngine(ExitStack):
    name = "spark"

    def __init__(self, job: Job, data: Any, progress: Callable[[str], None]) -> None:
        super().__init__()
        self.progress = progress
        self._job = job
        self._data = data
        self._samples = list(job.config.samples)
        self._histories = [
            name(sample) for name in (history_name, set_aside_name) for sample in self._samples if job.config.is_panel
        ]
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
