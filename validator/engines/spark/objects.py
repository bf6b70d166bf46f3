"""Python objects as the rows of a Spark DataFrame: each is pickled under a key, and cut into pieces."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from itertools import count, groupby
from operator import itemgetter
from typing import Any, TypeVar

import pyarrow as pa
from pyspark import TaskContext, cloudpickle
from pyspark.sql import DataFrame

Item = TypeVar("Item")
KeyedObject = tuple[int, Any]
ArrowBatches = Iterable[pa.RecordBatch]

# `origin` is the partition that made the object, and `last` marks its last piece.
SPARK_SCHEMA = "key long, origin long, piece long, last boolean, data binary"
ARROW_SCHEMA = pa.schema(
    {"key": pa.int64(), "origin": pa.int64(), "piece": pa.int64(), "last": pa.bool_(), "data": pa.binary()}
)
PIECE_BYTES = 4 << 20  # a cell cannot exceed 2 GB, and Spark sorts and caches small ones better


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


def in_chunks(items: Iterable[Item], size: Callable[[Item], int], enough: int) -> Iterator[list[Item]]:
    """The items in order, in lists that end once their sizes add up to `enough`."""
    chunk, total = [], 0
    for item in items:
        chunk.append(item)
        total += size(item)
        if total >= enough:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk
