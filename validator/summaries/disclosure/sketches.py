"""Groups that are nearly the same rows, in whatever column, sample or file: one sketch less another is of the rest.

A sketch is an array of lines by hash buckets, and a borrower's rows all fall in one bucket. The lines are the people,
the sum of the rows' marks, and two for each published amount: its sum, and the part of that which could tell.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Self

import numpy as np

from validator.batches.groupings import groupings
from validator.batches.reshape import heads_in_each_row, population, weights_of
from validator.batches.rows import BETWEEN_SAMPLES, Batch, Floats, Labels, Rows
from validator.engines.passes import merge
from validator.summaries.base import Gathering, summary
from validator.summaries.disclosure.rules import Summand

BUCKETS_TO_A_ROW = 8  # of the least size, so that a few borrowers seldom share one
MOST_KINDS = 2**14  # of row that are drawn from a sample
BEYOND_CHANCE = 3.5  # standard errors. It takes 13 shared rows, where no others are alike.
ODD = np.uint64(0x9E3779B97F4A7C15)  # a product with it spreads a number over all 64 bits


def row_hashes(rows: Rows, size_segment: str) -> np.ndarray:
    """A known borrower's row is the same row under any score. `size_segment` is left out, as it varies by sample."""
    columns = [labels for grouping, labels in groupings(rows).items() if grouping != ("segment", size_segment)]
    columns += rows.attributes.values()
    keys = np.zeros(len(rows), np.uint64) if rows.borrower is None else rows.borrower
    if not keys.all():
        keys = np.where(keys, keys, _mixed(keys, [rows.score, rows.exposure, *rows.features.values(), *columns]))
    return _mixed(keys, [rows.period, rows.outcome])


def _mixed(hashes: np.ndarray, columns: list) -> np.ndarray:
    for column in columns:
        if column is not None:
            hashes = (hashes ^ _bits(column)) * ODD
            hashes ^= hashes >> 32
    return hashes


def _bits(column: np.ndarray | Labels) -> np.ndarray:
    if isinstance(column, Labels):
        return np.array([zlib.crc32(level.encode()) for level in column.levels], np.uint64).take(column.codes)
    if column.dtype.names:  # a lifetime's outcome, which is a time and how it ended
        return _mixed(np.zeros(len(column), np.uint64), [column[name] for name in column.dtype.names])
    return (column.astype(float).view(np.uint64) + 2**28) >> 29  # to single precision, as last digits may vary


def sketcher(
    rows: Rows, hashes: np.ndarray, summands: list[Summand], sampling: bool, least: int
) -> Callable[[Labels], Floats]:
    """Gives each level's sketch. People and marks are whole numbers, so the same rows cancel exactly."""
    keys = hashes if rows.borrower is None else np.where(rows.borrower, rows.borrower, hashes)
    buckets = BUCKETS_TO_A_ROW * least
    bucket = (keys * ODD >> 40).astype(np.intp) % buckets
    lines = [heads_in_each_row(rows, sampling, repeats=True), (hashes >> 44) + 1.0]
    for values, telling in summands:
        lines += [values * weights_of(rows), values * weights_of(rows) * telling]

    def sketches(labels: Labels) -> Floats:
        cells, size = labels.codes * np.intp(buckets) + bucket, len(labels.levels) * buckets
        return np.stack([np.bincount(cells, line, size).reshape(-1, buckets) for line in lines], axis=1)

    return sketches


@dataclass(frozen=True)
class _Kinds:
    """The lowest of a sample's row hashes, and the people with each. Any two samples so draw the same kinds of row."""

    hashes: np.ndarray
    people: Floats

    @classmethod
    def of(cls, hashes: np.ndarray, people: Floats) -> Self:
        lowest = np.unique_counts(hashes).values[:MOST_KINDS]
        drawn = hashes <= lowest.max(initial=0)
        return cls(lowest, np.bincount(np.searchsorted(lowest, hashes[drawn]), people[drawn]).astype(float))

    def __add__(self, other: Self) -> Self:
        return self.of(np.r_[self.hashes, other.hashes], np.r_[self.people, other.people])

    def shares_with(self, other: Self, identified: bool) -> bool:
        """Rows with no `id` may just look alike. They then pair up within a sample as readily as across the two."""
        any_alike = np.intersect1d(self.hashes, other.hashes, assume_unique=True).size > 0
        if identified or not any_alike:
            return any_alike
        both = (self + other).people
        ours = (self + type(self)(other.hashes, 0 * other.people)).people
        share = ours.sum() / both.sum()
        chance = 2 * share * (1 - share)  # that two rows lie in different samples
        pairs = both * (both - 1) / 2
        variance = pairs * chance * (1 - chance + (both - 2) * (1 - 2 * chance))
        excess = (ours * (both - ours) - pairs * chance)[variance > 0] / np.sqrt(variance[variance > 0])
        return bool(excess.sum() > BEYOND_CHANCE * np.sqrt(len(excess)))


@summary("once")
def gives_way_to(gathering: Gathering, _: str) -> dict[str, list[frozenset[str]]]:
    """For each sample: each more important one that shares rows with it, and sets of disjoint narrower ones that do."""
    config, samples, decides = gathering.config, gathering.gathered.samples, gathering.gathered.decides
    if len(samples) == 1 or config.privacy.least_rows == 1:
        return {sample: [] for sample in samples}
    survey = partial(_survey, len(samples), config.size_segment, gathering.sampling)
    found = {sample: gathering.unscored.run(survey, sample) for sample in samples}
    importance = {name: (own["measured"] > 0, decides(name), -own["rows"], name) for name, own in found.items()}

    @cache
    def share_rows(one: str, other: str) -> bool:
        if other in found[one]["in_common"]:
            return found[one]["in_common"][other] > 0
        ours, theirs = found[one]["kinds"], found[other]["kinds"]
        return bool(ours and theirs and ours.shares_with(theirs, identified=bool(config.id)))

    def with_disjoint(first: str, candidates: list[str]) -> frozenset[str]:
        chosen = {first}
        for sample in candidates:
            if not any(share_rows(sample, other) for other in chosen):
                chosen.add(sample)
        return frozenset(chosen)

    def compared_with(sample: str) -> list[frozenset[str]]:
        sharing = [other for other in samples if other != sample and share_rows(sample, other)]
        narrower = [other for other in sharing if found[other]["rows"] < found[sample]["rows"]]
        alone = [frozenset([other]) for other in sharing if importance[other] > importance[sample]]
        together = dict.fromkeys(with_disjoint(other, narrower) for other in narrower)
        return alone + [parts for parts in together if len(parts) > 1]

    return {sample: compared_with(sample) for sample in samples}


def _survey(samples: int, size_segment: str, sampling: bool, batch: Batch) -> dict:
    """Rows in common are counted for the samples of the same data set. For any others, kinds of row are drawn."""
    parts = [batch.rows, *filter(None, [batch.population_only])]
    in_common: dict[str, float] = {}
    for membership in filter(None, (rows.membership for rows in parts)):
        for level, count in zip(membership.levels, membership.sums().tolist(), strict=True):
            merge(in_common, dict.fromkeys(filter(None, level.split(BETWEEN_SAMPLES)), count))
    kinds = None
    if len(in_common) < samples:
        everyone = population(batch)
        heads = heads_in_each_row(everyone, sampling, repeats=False)
        kinds = _Kinds.of(row_hashes(everyone, size_segment), np.ones(len(everyone)) if heads is None else heads)
    return {"measured": len(batch.rows), "rows": sum(map(len, parts)), "in_common": in_common, "kinds": kinds}
