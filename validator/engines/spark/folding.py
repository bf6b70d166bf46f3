"""Merges summaries within each partition and then in a tree, so that the driver's share stays bounded."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from math import ceil
from typing import Any

from pyspark.sql import DataFrame, functions

from validator.engines.passes import merge
from validator.engines.spark.parcels import Arrow, by_key, collect, partition, produce, values
from validator.errors import InputError, Undefined

FAN_IN = 16  # summaries merged into one at each level of the tree
FEW = 4  # so many partitions send their summaries straight to the driver


def guarded(work: Callable[[], Any]) -> Any:
    """The result, or a refusal in its place. Raised on an executor, it would be retried and wrapped in a Java trace."""
    try:
        return work()
    except (InputError, Undefined) as refusal:
        return refusal


def accepted(result: Any) -> Any:
    if isinstance(result, Exception):
        raise result
    return result


def merged(summaries: Iterable[Any]) -> Any:
    """Their total, or the first refusal."""
    return guarded(lambda: reduce(merge, map(accepted, summaries), None))


@dataclass(frozen=True)
class Kept:
    """Parcels that stay on the executors."""

    parcels: DataFrame
    partitions: int  # at most

    @classmethod
    def of(cls, parcels: DataFrame) -> "Kept":
        """Runs the work that makes them."""
        return cls(parcels, 1 + (parcels.agg(functions.max("origin")).collect()[0][0] or 0))

    def under(self, key: int) -> "Kept":
        return Kept(self.parcels.where(functions.col("key") == key), self.partitions)

    def fold(self, task: Callable[[Any], Any]) -> Any:
        """The merged results of `task` on every object."""

        def summarise(batches: Arrow) -> Iterator[tuple[int, Any]]:
            yield partition() // FAN_IN, merged(map(task, values(batches)))

        summaries, left = produce(self.parcels, summarise), self.partitions
        while self.partitions > FEW and left > 1:
            left = ceil(left / FAN_IN)
            summaries = by_key(summaries, left, lambda key, parts: (key // FAN_IN, merged(parts)))
        return accepted(merged(collect(summaries)))
