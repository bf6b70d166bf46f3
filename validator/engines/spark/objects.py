"""Python objects as the rows of a Spark DataFrame: each is pickled under a key, and cut into pieces.

Summaries merge within each partition and then in a tree, so that the driver's share stays bounded. A shuffle brings
all of each borrower's rows together, in groups of about equal size.
"""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import count, groupby
from math import ceil
from operator import itemgetter
from typing import Any, Self

import numpy as np
import pyarrow as pa
from pyspark import TaskContext, cloudpickle
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from validator.batches.reshape import by_borrower, concat, emptied, no_rows, population, take
from validator.batches.rows import Batch, Rows
from validator.engines.passes import merge
from validator.errors import DataError, InputError, Undefined
from validator.sources.formats.table import in_chunks

KeyedObject = tuple[int, Any]
ArrowBatches = Iterable[pa.RecordBatch]

# `origin` is the partition that made the object, and `last` marks its last piece.
SPARK_SCHEMA = "key long, origin long, piece long, last boolean, data binary"
ARROW_SCHEMA = pa.schema(
    {"key": pa.int64(), "origin": pa.int64(), "piece": pa.int64(), "last": pa.bool_(), "data": pa.binary()}
)
PIECE_BYTES = 4 << 20  # a cell cannot exceed 2 GB, and Spark sorts and caches small ones better

FAN_IN = 16  # summaries merged into one at each level of the tree
FEW_PARTITIONS = 4  # so many send their summaries straight to the driver
# A batch's key is its sample's position. Each partition of a source also makes one object under each of these.
TOTALS_KEY = -1
CHECKSUM_KEY = -2

GROUP_CELLS = 1 << 23  # some 64 MB of numbers


def partition_id() -> int:
    """The partition that this executor is working on."""
    context = TaskContext.get()
    assert context
    return context.partitionId()


def map_partitions(frame: DataFrame, make: Callable[[ArrowBatches], Iterable[KeyedObject]]) -> DataFrame:
    """The objects that `make` gives for each partition."""

    def pickled(batches: ArrowBatches) -> Iterator[pa.RecordBatch]:
        pieces = count()
        for key, value in make(batches):
            data = cloudpickle.dumps(value)
            for start in range(0, len(data), PIECE_BYTES):
                end = start + PIECE_BYTES
                row = key, partition_id(), next(pieces), end >= len(data), data[start:end]
                yield pa.record_batch([[cell] for cell in row], schema=ARROW_SCHEMA)

    return frame.mapInArrow(pickled, SPARK_SCHEMA)


def read_objects(batches: ArrowBatches) -> Iterator[KeyedObject]:
    """A partition's objects, on its executor."""
    rows = (row for batch in batches for row in zip(batch["key"], batch["last"], batch["data"], strict=True))
    return _unpickled((key.as_py(), last.as_py(), data.as_buffer()) for key, last, data in rows)


def collect_objects(objects: DataFrame) -> list[Any]:
    """The objects without their keys, on the driver."""
    rows = objects.select("key", "last", "data").collect()
    return [value for _, value in _unpickled(rows)]


def _unpickled(rows: Iterable[tuple[Any, ...]]) -> Iterator[KeyedObject]:
    pieces = []
    for key, last, data in rows:
        pieces.append(data)
        if last:
            yield key, pickle.loads(b"".join(pieces))
            pieces.clear()


def combine_by_key(
    objects: DataFrame, partitions: int, combine: Callable[[int, Iterator[Any]], KeyedObject]
) -> DataFrame:
    """One object for each key, from all that have it. They come one at a time, always in the same order."""

    def combined(batches: ArrowBatches) -> Iterator[KeyedObject]:
        for key, group in groupby(read_objects(batches), itemgetter(0)):
            yield combine(key, (value for _, value in group))

    shuffled = objects.repartition(partitions, "key")
    ordered = shuffled.sortWithinPartitions("key", "origin", "piece")
    return map_partitions(ordered, combined)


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


def group_by_borrower(
    batches: DataFrame, samples: Sequence[str], rows: int, width: int, partitions: int, everyone: bool
) -> DataFrame:
    """From batches under their sample's position, a dict of every sample's rows for each group."""
    group_rows = GROUP_CELLS // width
    groups = max(1 + rows // group_rows, partitions)

    def scatter(arrow: ArrowBatches) -> Iterator[KeyedObject]:
        # Many batches at a time, or each group's share would be tiny.
        for chunk in in_chunks(read_objects(arrow), _row_count, group_rows):
            yield from ((key, checksum) for key, checksum in chunk if key == CHECKSUM_KEY)
            parts = [
                (samples[key], population(batch) if everyone else batch.rows)
                for key, batch in chunk
                if key != CHECKSUM_KEY
            ]
            for sample, sample_rows in _concat_by_sample(parts).items():
                for group, share in _shares(sample_rows, groups):
                    yield group, (sample, share)

    def gather(group: int, shares: Iterator[Any]) -> KeyedObject:
        if group == CHECKSUM_KEY:
            return CHECKSUM_KEY, merged(shares)
        rows_by_sample = _concat_by_sample(shares)
        empty = no_rows(next(iter(rows_by_sample.values())))
        return group, {sample: by_borrower(rows_by_sample.get(sample, empty)) for sample in samples}

    shares = map_partitions(batches.where(f"key != {TOTALS_KEY}"), scatter)
    return combine_by_key(shares, groups, gather)


def with_rows_replaced(
    batches: DataFrame, groups: DataFrame, samples: Sequence[str], make: Callable[[dict[str, Rows]], dict[str, Batch]]
) -> DataFrame:
    """The samples' batches without their rows, and the batches that `make` gives for each group."""

    def remake(arrow: ArrowBatches) -> Iterator[KeyedObject]:
        for key, held in read_objects(arrow):
            if key == CHECKSUM_KEY:
                yield key, held
            elif isinstance(held, Batch):
                yield key, emptied(held)
            else:
                yield from ((samples.index(sample), batch) for sample, batch in make(held).items())

    of_samples = batches.where(f"key != {TOTALS_KEY} and key < {len(samples)}")
    return map_partitions(of_samples.union(groups), remake)


def _row_count(keyed: KeyedObject) -> int:
    key, batch = keyed
    return 0 if key == CHECKSUM_KEY else len(batch.rows) + len(batch.population_only or ())


def _concat_by_sample(parts: Iterable[tuple[str, Rows]]) -> dict[str, Rows]:
    samples = defaultdict(list)
    for sample, rows in parts:
        samples[sample].append(rows)
    return {sample: concat(pieces) for sample, pieces in samples.items()}


def _shares(rows: Rows, groups: int) -> Iterator[tuple[int, Rows]]:
    assert rows.borrower is not None
    # A row without an identifier is a borrower of its own, so these are dealt out evenly.
    borrower = np.where(rows.borrower, rows.borrower, np.arange(len(rows), dtype=np.uint64))
    group = borrower % np.uint64(groups)
    order = np.argsort(group, kind="stable")
    present, starts = np.unique(group[order], return_index=True)
    for key, index in zip(present.tolist(), np.split(order, starts)[1:], strict=True):
        yield key, take(rows, index)
