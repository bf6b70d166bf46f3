"""A sample is a group like any other, but has no neighbour to join.

One that would tell of a few is refused among several. Alone, it is reviewed without its amounts.
"""

import zlib
from collections.abc import Iterator
from functools import cache
from itertools import combinations

import numpy as np

from validator.batches.groupings import groupings
from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.errors import DataError
from validator.stats.sums import ClassCounts
from validator.summaries.base import Gathering, summary
from validator.summaries.census import census_by_sample
from validator.summaries.disclosure.headcounts import headcounts_in_cells, heads_in_each_row, most_rows_of_a_borrower
from validator.summaries.totals import sample_totals
from validator.text import listing, plural

BUCKETS = 2**14
LEAST_KINDS = 20  # of rows. With fewer, the halves of a stratified split look like the same rows.
ODD = np.uint64(0x9E3779B97F4A7C15)  # a product with it spreads a number over all 64 bits


@summary()
def has_telling_amounts(gathering: Gathering, sample: str) -> bool:
    """Whether its outcomes are amounts or rates of loss, and those of too few borrowers to publish."""
    if not gathering.config.model_type.is_continuous:
        return False

    def one_cell(rows: Rows) -> dict[str, Labels]:
        return {"all": Labels.numbered(np.zeros(len(rows), np.uint8), 1)}

    n = gathering.need(sample_totals, sample).counts.n
    (everyone,) = headcounts_in_cells(gathering, gathering.passes, sample, one_cell, {"all": np.array([n])})["all"]
    return bool(0 < everyone.size < gathering.config.privacy.least_rows)


def refuse_telling_samples(gathering: Gathering) -> None:
    samples, least = gathering.gathered.samples, gathering.config.privacy.least_rows
    if len(samples) == 1 or least == 1:
        return
    for sample in samples:
        _refuse_if_small(gathering, sample, least)
    for whole, parts in _nearly_the_same(gathering, least):
        raise DataError(
            f"Sample {whole!r} has the same rows as {listing(map(repr, parts))} but for a few, whose outcomes the one "
            f"less the other would give away. Leave one out, or part them by at least privacy.least_rows, now {least}."
        )


def _refuse_if_small(gathering: Gathering, sample: str, least: int) -> None:
    totals = gathering.need(sample_totals, sample)
    census = gathering.need(census_by_sample, sample).get(sample) if totals.has_outcomes else None
    people = census.borrowers if census else float(totals.observed.n) or totals.population_only
    if 0 < people < least:
        held = plural(people, "borrower" if census else "usable row")
        secret = "outcomes" if totals.has_outcomes else "values"
        raise DataError(
            f"Sample {sample!r} has {held}, whose {secret} the report would give away. "
            f"Join it to another sample, or leave it out. The least is privacy.least_rows, now {least}."
        )


def _nearly_the_same(gathering: Gathering, least: int) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each sample is compared with every other, every two others and all the others, where their sizes are close."""
    counts = {name: gathering.need(sample_totals, name).observed for name in gathering.gathered.samples}
    sizes = {
        name: np.array([own.events, own.others] if isinstance(own, ClassCounts) else [own.n])
        for name, own in counts.items()
        if own.n
    }
    most_rows = max((most_rows_of_a_borrower(gathering, name) for name in sizes), default=1)
    sampling = gathering.sampling

    @cache
    def fingerprint(sample: str) -> Floats:
        def task(batch: Batch) -> Floats:
            return _fingerprint(batch.rows, heads_in_each_row(batch.rows, sampling, repeats=most_rows > 1))

        return gathering.passes.run(task, sample)

    for whole, size in sizes.items():
        others = tuple(name for name in sizes if name != whole)
        for parts in dict.fromkeys([*combinations(others, 1), *combinations(others, 2), others]):
            if not parts or np.abs(size - sum(map(sizes.__getitem__, parts))).sum() >= least * most_rows:
                continue
            heads, marks = fingerprint(whole) - sum(map(fingerprint, parts))
            differing = np.maximum(np.abs(heads), marks != 0).sum()
            if 0 < differing < least and np.count_nonzero(fingerprint(whole)[1]) >= LEAST_KINDS:
                yield whole, parts


def _bits(column: np.ndarray | Labels) -> np.ndarray:
    if isinstance(column, Labels):
        return np.array([zlib.crc32(level.encode()) for level in column.levels], np.uint64).take(column.codes)
    if column.dtype.names:  # a lifetime's outcome, which is a time and how it ended
        return np.sum([_bits(column[name]) >> np.uint64(place) for place, name in enumerate(column.dtype.names)], 0)
    return column.astype(float).view(np.uint64)


def _fingerprint(rows: Rows, heads: Floats | None) -> Floats:
    """People, and a sum that their rows' contents give, in buckets. A borrower's rows all fall in one."""
    hashes = np.zeros(len(rows), np.uint64)
    for column in [rows.outcome, rows.score, *rows.features.values(), *groupings(rows).values()]:
        if column is not None:
            hashes = (hashes ^ _bits(column)) * ODD
            hashes ^= hashes >> np.uint64(32)
    keys = hashes if rows.borrower is None else np.where(rows.borrower == 0, hashes, rows.borrower)
    buckets = (keys * ODD >> np.uint64(40)).astype(np.intp) % BUCKETS
    marks = (hashes >> np.uint64(44)) + 1.0
    return np.array([np.bincount(buckets, heads, BUCKETS), np.bincount(buckets, marks, BUCKETS)], float)
