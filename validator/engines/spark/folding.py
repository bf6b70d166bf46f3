"""Merges summaries within each partition and then in a tree, so that the driver's share stays bounded."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from math import ceil
from typing import Any, Self

from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from validator.engines.passes import merge
from validator.engines.spark.objects import (
    ArrowBatches,
    KeyedObject,
    collect_objects,
    combine_by_key,
    map_partitions,
    partition_id,
    read_objects,
)
from validator.errors import DataError, InputError, Undefined

FAN_IN = 16  # summaries merged into one at each level of the tree
FEW_PARTITIONS = 4  # so many send their summaries straight to the driver
# A batch's key is its sample's position. Each partition of a source also makes one object under each of these.
TOTALS_KEY = -1
CHECKSUM_KEY = -2


def result_or_refusal(work: Callable[[], Any]) -> Any:
    """Raised on an executor, a refusal would be retried and wrapped in a Java trace. So it travels as a value."""
    try:
        return work()
    except (InputError, Undefined) as refusal:
        return refusal


def raise_if_refusal(result: Any) -> Any:
    if isinstance(result, Exception):
        raise result
    return result


def merged(summaries: Iterable[Any]) -> Any:
    """Their total, or the first refusal."""
    return result_or_refusal(lambda: reduce(merge, map(raise_if_refusal, summaries), None))


@dataclass(frozen=True)
class RowChecksum:
    """Identifies the rows that Spark read, whatever their order and their partitions."""

    rows_fed: int = 0  # for CSV, lines
    sum_of_hashes: int = 0
    rows_parsed: int = 0

    def __add__(self, other: "RowChecksum") -> "RowChecksum":
        return RowChecksum(
            self.rows_fed + other.rows_fed,
            (self.sum_of_hashes + other.sum_of_hashes) % (1 << 64),
            self.rows_parsed + other.rows_parsed,
        )


@dataclass(frozen=True)
class DistributedObjects:
    """Objects on the executors. Spark makes them again from the source if it has lost them or may not cache them."""

    frame: DataFrame
    partitions: int  # at most
    checksum: RowChecksum | None = None  # of the first reading, which every later one must match

    def with_key(self, key: int) -> Self:
        return replace(self, frame=self.frame.where(sql.col("key").isin(key, CHECKSUM_KEY)))

    def fold(self, task: Callable[[Any], Any]) -> Any:
        """The merged results of `task` on every object."""
        summary, checksum = self.fold_with_checksum(task)
        if checksum != self.checksum:
            raise DataError(
                "Spark read the data again during the run, and its rows had changed. Run on a fixed version of the "
                "table. If a DataFrame draws its rows at random or by `limit`, save it first."
            )
        return summary

    def fold_with_checksum(self, task: Callable[[Any], Any]) -> tuple[Any, RowChecksum]:
        def summarise(batches: ArrowBatches) -> Iterator[KeyedObject]:
            results = (
                {"checksum": value} if key == CHECKSUM_KEY else {"summary": task(raise_if_refusal(value))}
                for key, value in read_objects(batches)
            )
            yield partition_id() // FAN_IN, merged(results)

        summaries = map_partitions(self.frame, summarise)
        left = self.partitions
        while self.partitions > FEW_PARTITIONS and left > 1:
            left = ceil(left / FAN_IN)
            summaries = combine_by_key(summaries, left, lambda key, parts: (key // FAN_IN, merged(parts)))
        total = raise_if_refusal(merged(collect_objects(summaries))) or {}
        return total.get("summary"), total.get("checksum", RowChecksum())
