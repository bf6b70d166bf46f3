"""Covariate patterns: rows grouped by equal feature values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from validator.batches.hashes import row_hashes
from validator.batches.reshape import weights_of
from validator.batches.rows import Batch, Floats
from validator.engines.passes import Passes
from validator.models.regression.design import Design
from validator.stats.basics import expit

MOST_PATTERNS = 100_000


@dataclass(frozen=True)
class Patterns:
    """Empty, with `overflowed` set, once there are more than MOST_PATTERNS."""

    keys: np.ndarray  # a 64-bit hash of the pattern
    p: Floats
    events: Floats
    n: Floats
    overflowed: bool = False

    @classmethod
    def grouped(cls, keys: np.ndarray, p: Floats, events: Floats, n: Floats) -> Self:
        distinct, first, group = np.unique(keys, return_index=True, return_inverse=True)
        if len(distinct) > MOST_PATTERNS:
            return cls(keys[:0].copy(), np.empty(0), np.empty(0), np.empty(0), overflowed=True)
        return cls(distinct, p[first], np.bincount(group, events).astype(float), np.bincount(group, n).astype(float))

    def __add__(self, other: Self) -> Self:
        if self.overflowed or other.overflowed:
            return self if self.overflowed else other
        return self.grouped(
            *(np.r_[getattr(self, name), getattr(other, name)] for name in ("keys", "p", "events", "n"))
        )


def count_patterns(passes: Passes, sample: str, design: Design, columns: Sequence[int], beta: Floats) -> Patterns:
    def task(batch: Batch) -> Patterns | None:
        rows = batch.rows
        if not len(rows):
            return None
        parts = [(row_hashes(x[1:], x.shape[1]), expit(beta.dot(x))) for _, x in design.matrices(rows, columns)]
        keys, p = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        weight = weights_of(rows)
        return Patterns.grouped(keys, p, weight * rows.outcome, weight)

    patterns = passes.run(task, sample)
    assert patterns is not None  # the fit has already seen rows
    return patterns
