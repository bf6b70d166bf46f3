"""Brings all of each borrower's rows together, in groups of about equal size."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from pyspark.sql import DataFrame

from validator.batches.reshape import by_borrower, concat, take
from validator.batches.rows import Rows
from validator.engines.spark.parcels import Arrow, Parcel, bundles, by_key, produce, unpack

GROUP_CELLS = 1 << 23  # some 64 MB of numbers


def grouped(batches: DataFrame, samples: Sequence[str], rows: int, width: int, partitions: int) -> DataFrame:
    """From batches under their sample's position, a dict of every sample's rows for each group."""
    group_rows = GROUP_CELLS // width
    groups = max(1 + rows // group_rows, partitions)

    def scatter(arrow: Arrow) -> Iterator[Parcel]:
        parts = ((samples[key], batch.rows) for key, batch in unpack(arrow))
        for bundle in bundles(parts, lambda part: len(part[1]), group_rows):  # or the shares would be tiny
            for sample, joined in _joined(bundle).items():
                yield from ((group, (sample, share)) for group, share in _shares(joined, groups))

    def gather(group: int, shares: Iterator[tuple[str, Rows]]) -> Parcel:
        found = _joined(shares)
        empty = take(next(iter(found.values())), np.arange(0))
        return group, {sample: by_borrower(found.get(sample, empty)) for sample in samples}

    return by_key(produce(batches, scatter), groups, gather)


def _joined(parts: Iterable[tuple[str, Rows]]) -> dict[str, Rows]:
    samples = defaultdict(list)
    for sample, rows in parts:
        samples[sample].append(rows)
    return {sample: concat(pieces) for sample, pieces in samples.items()}


def _shares(rows: Rows, groups: int) -> Iterator[tuple[int, Rows]]:
    assert rows.borrower is not None
    # A row without an identifier is a borrower of its own, so these are dealt out evenly.
    group = np.where(rows.borrower, rows.borrower, np.arange(len(rows), dtype=np.uint64)) % np.uint64(groups)
    order = np.argsort(group, kind="stable")
    present, starts = np.unique(group[order], return_index=True)
    for key, index in zip(present.tolist(), np.split(order, starts)[1:], strict=True):
        yield key, take(rows, index)
