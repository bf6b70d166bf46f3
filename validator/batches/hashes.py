"""A hash of each row's values, which is the same on any machine."""

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from validator.batches.rows import Floats, Labels

Hashes = NDArray[np.uint64]


def row_hashes(columns: Iterable[Floats | Labels], size: int) -> Hashes:
    """Each column is stirred in with the mixing steps of SplitMix64."""
    hashes = np.zeros(size, np.uint64)
    for column in columns:
        if isinstance(column, Labels):
            digests = (hashlib.blake2b(level.encode(), digest_size=8).digest() for level in column.levels)
            bits = np.array([int.from_bytes(digest) for digest in digests], np.uint64).take(column.codes)
        else:
            bits = np.where(np.isnan(column), np.inf, column + 0.0).view(np.uint64)  # one NaN, and one zero
        hashes += bits + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            hashes ^= hashes >> np.uint64(shift)
            hashes *= np.uint64(factor)
    return hashes
