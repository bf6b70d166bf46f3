"""The two halves of reading a data set, each run on the executors: the survey, and normalising."""

from collections.abc import Iterator, Sequence
from typing import Any

from pyspark.sql import DataFrame

from validator.config.dataset import Dataset
from validator.config.model import Config
from validator.engines.spark.folding import Kept, accepted, guarded
from validator.engines.spark.parcels import Arrow, Parcel, collect, produce
from validator.engines.spark.tables import SparkTable
from validator.errors import DataError
from validator.results import InputRecord
from validator.sources.lines import CellError
from validator.sources.source import TableSource

ACCOUNT = -1  # the key of a partition's account of its rows; a batch's key is its sample's position


class SparkSource(TableSource):
    table: SparkTable

    @classmethod
    def survey_of(
        cls, rows: DataFrame, table: SparkTable, dataset: Dataset, config: Config, samples: list[str]
    ) -> "SparkSource":
        """One task looks at the first rows, and sends back the source without them."""

        def look(batches: Arrow) -> SparkSource:
            table.feed(batches)
            source = cls(table, dataset, config, samples)
            source.surveyed.clear()
            del source.unread
            table.detach()
            return source

        found = collect(produce(rows.coalesce(1), lambda batches: [(0, guarded(lambda: look(batches)))]))
        return accepted(next(found, None)) or look(())  # Spark runs no task on rows that it knows to be none

    def normalised(self, rows: DataFrame, samples: Sequence[str]) -> DataFrame:
        """Each partition's batches, and then its account or its first refusal."""

        def read(batches: Arrow) -> Iterator[Parcel]:
            account: Any
            try:
                self.table.feed(batches)
                self.unread = self.table.parts()
                for part in self.parts():
                    yield from ((samples.index(sample), batch) for sample, batch in part().items())
                account = {"totals": self.totals, "content": self.table.content}
            except DataError as refusal:
                account = refusal
            yield ACCOUNT, account

        return produce(rows, read)

    def settled(self, kept: Kept) -> InputRecord:
        """Adds up the partitions' accounts, or raises the first refusal."""
        try:
            account = kept.under(ACCOUNT).fold(lambda account: account)
        except CellError as error:  # too many levels, among all the partitions
            raise DataError(f"{self.table.name}, {error}") from None
        if account:
            self.totals, self.table.content = account["totals"], account["content"]
        return self.record()
