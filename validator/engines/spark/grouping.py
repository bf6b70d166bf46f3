"""Brings all of each borrower's rows together, in groups of about equal size."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from pyspark.sql import DataFrame

from validator.batches.reshape import by_borrower, concat, emptied, no_rows, population, take
from validator.batches.rows import Batch, Rows
from validator.engines.spark.folding import CHECKSUM_KEY, TOTALS_KEY, merged
from validator.engines.spark.objects import (
    ArrowBatches,
    KeyedObject,
    combine_by_key,
    in_chunks,
    map_partitions,
    read_objects,
)

GROUP_CELLS = 1 << 23  # some 64 MB of numbers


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
