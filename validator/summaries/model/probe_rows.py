"""The rows on which a model is probed. They are chosen by a hash of their values, so their order cannot matter.

Equal rows have one hash, and are kept as one row with their total weight. So that a large block of them is neither
missed nor overcounted, this is priority sampling: a first pass weighs buckets of hashes, a row's chance of being
chosen is in proportion to its bucket's weight, and it then stands for its own weight over that chance.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from validator.batches.borrowers import heads_in_each_row
from validator.batches.hashes import Hashes, row_hashes
from validator.batches.reshape import concat, population, take, weights_of
from validator.batches.rows import Batch, Floats, Rows
from validator.summaries.base import Gathering

ROWS_OF_A_CLASS = 1000  # events are chosen apart from non-events, since they are few
BUCKETS = 1 << 15


@dataclass(frozen=True)
class ProbeRows:
    rows: Rows  # their inputs, their outcomes if known, and the weight of the sample that each stands for
    heads: Floats  # how many of the sample's rows are equal to each


@dataclass(frozen=True)
class _Candidates:
    """Distinct rows of one class in order of priority: all that may be chosen, and the first that is not."""

    rows: Rows
    heads: Floats
    hashes: Hashes
    sizes: Floats  # their buckets' weights

    def __add__(self, other: Self) -> Self:
        arrays = (np.r_[self.heads, other.heads], np.r_[self.hashes, other.hashes], np.r_[self.sizes, other.sizes])
        return type(self)(concat([self.rows, other.rows]), *arrays).foremost()

    @property
    def ranks(self) -> Floats:
        """A number between 0 and 1 from the hash, over the bucket's weight. The lowest are chosen."""
        return self.hashes / 2.0**64 / self.sizes

    def foremost(self) -> Self:
        ranks = self.ranks
        distinct = np.unique(ranks)
        within = np.flatnonzero(ranks <= distinct[: ROWS_OF_A_CLASS + 1].max(initial=0))
        _, firsts, groups = np.unique(ranks[within], return_index=True, return_inverse=True)
        kept = within[firsts]
        weights = np.bincount(groups, weights_of(self.rows)[within]).astype(float)
        heads = np.bincount(groups, self.heads[within]).astype(float)
        return type(self)(replace(take(self.rows, kept), weight=weights), heads, self.hashes[kept], self.sizes[kept])

    def chosen(self) -> ProbeRows:
        if len(self.rows) <= ROWS_OF_A_CLASS:
            return ProbeRows(self.rows, self.heads)
        chances = np.minimum(1, self.sizes * self.ranks[-1])
        weighted = replace(self.rows, weight=weights_of(self.rows) / chances)
        return ProbeRows(take(weighted, np.arange(ROWS_OF_A_CLASS)), self.heads[:-1])


def choose_probe_rows(gathering: Gathering, sample: str) -> ProbeRows:
    """Of the rows that the model can score. Only a summary's own function may see them."""
    has_outcomes, sampling = gathering.config.reads_outcomes(sample), gathering.sampling

    def classes(batch: Batch) -> dict[bool, tuple[Rows, Hashes]]:
        held = batch.rows if has_outcomes else population(batch)
        assert held.model_score is not None
        rows = Rows(len(held), held.outcome, weight=held.weight, inputs=held.inputs)
        scored = ~np.isnan(held.model_score)
        is_event = held.outcome if has_outcomes else np.zeros(len(held), bool)
        parts = {event: take(rows, np.flatnonzero(scored & (is_event == event))) for event in (False, True)}
        return {event: (part, row_hashes(part.inputs.values(), len(part))) for event, part in parts.items()}

    def weigh(batch: Batch) -> dict[bool, Floats]:
        return {
            event: np.bincount(_buckets(hashes), weights_of(rows), BUCKETS).astype(float)
            for event, (rows, hashes) in classes(batch).items()
        }

    weights = gathering.unscored.run(weigh, sample)

    def choose(batch: Batch) -> dict[bool, _Candidates]:
        candidates = {}
        for event, (rows, hashes) in classes(batch).items():
            heads = heads_in_each_row(rows, sampling, repeats=False)
            heads = np.ones(len(rows)) if heads is None else heads
            candidates[event] = _Candidates(rows, heads, hashes, weights[event][_buckets(hashes)]).foremost()
        return candidates

    merged = gathering.unscored.run(choose, sample)
    parts = [merged[event].chosen() for event in (False, True)]
    return ProbeRows(concat([part.rows for part in parts]), np.concatenate([part.heads for part in parts]))


def _buckets(hashes: Hashes) -> np.ndarray:
    return (hashes & np.uint64(BUCKETS - 1)).view(np.int64)
