"""Python objects as the rows of a Spark DataFrame: each is pickled under a key, and cut into pieces."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from itertools import count, groupby
from operator import itemgetter
from typing import Any, TypeVar

import pyarrow as pa
from pyspark import TaskContext, cloudpickle
from pyspark.sql import DataFrame

T = TypeVar("T")
Parcel = tuple[int, Any]  # a key and an object
Arrow = Iterable[pa.RecordBatch]

COLUMNS = "key long, origin long, piece long, last boolean, data binary"
SCHEMA = pa.schema(
    {"key": pa.int64(), "origin": pa.int64(), "piece": pa.int64(), "last": pa.bool_(), "data": pa.binary()}
)
PIECE_BYTES = 4 << 20  # a cell cannot exceed 2 GB, and Spark sorts and caches small ones better


def partition() -> int:
    """The partition that this executor is working on."""
    context = TaskContext.get()
    assert context
    return context.partitionId()


def produce(frame: DataFrame, make: Callable[[Arrow], Iterable[Parcel]]) -> DataFrame:
    """The parcels that `make` gives for each partition."""

    def pack(batches: Arrow) -> Iterator[pa.RecordBatch]:
        pieces = count()
        for key, value in make(batches):
            data = cloudpickle.dumps(value)
            for start in range(0, len(data), PIECE_BYTES):
                end = start + PIECE_BYTES
                row = key, partition(), next(pieces), end >= len(data), data[start:end]
                yield pa.record_batch([[cell] for cell in row], schema=SCHEMA)

    return frame.mapInArrow(pack, COLUMNS)


def unpack(batches: Arrow) -> Iterator[Parcel]:
    pieces = []
    for batch in batches:
        for key, last, data in zip(batch["key"], batch["last"], batch["data"], strict=True):
            pieces.append(data.as_buffer())
            if last.as_py():
                yield key.as_py(), pickle.loads(b"".join(pieces))
                pieces.clear()


def values(batches: Arrow) -> Iterator[Any]:
    return (value for _, value in unpack(batches))


def collect(parcels: DataFrame) -> Iterator[Any]:
    """The objects, on the driver."""
    return values(parcels.toArrow().to_batches())


def by_key(parcels: DataFrame, partitions: int, combine: Callable[[int, Iterator[Any]], Parcel]) -> DataFrame:
    """One parcel for each key, from all that have it. They come one at a time, always in the same order."""

    def make(batches: Arrow) -> Iterator[Parcel]:
        for key, group in groupby(unpack(batches), itemgetter(0)):
            yield combine(key, map(itemgetter(1), group))

    return produce(parcels.repartition(partitions, "key").sortWithinPartitions("key", "origin", "piece"), make)


def bundles(items: Iterable[T], size: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """The items in order, in lists that end once their sizes add up to `enough`."""
    bundle, total = [], 0
    for item in items:
        bundle.append(item)
        total += size(item)
        if total >= enough:
            yield bundle
            bundle, total = [], 0
    if bundle:
        yield bundle
