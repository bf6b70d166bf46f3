"""The two halves of reading a data set, each run on the executors: the survey, and normalising."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl
from pyspark.sql import DataFrame

from validator.config.dataset import Dataset
from validator.config.model import Config
from validator.engines.spark.folding import (
    CHECKSUM_KEY,
    TOTALS_KEY,
    DistributedObjects,
    raise_if_refusal,
    result_or_refusal,
)
from validator.engines.spark.objects import ArrowBatches, KeyedObject, collect_objects, map_partitions
from validator.engines.spark.tables import SparkInput, SparkTable
from validator.errors import ConfigError, DataError, InputError
from validator.sources.lines import CellError
from validator.sources.source import TableSource
from validator.version import VERSION


class SparkSource(TableSource):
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
