"""A sample is a group like any other, but has no neighbour to join. So one that would tell of a few is refused."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations

import numpy as np

from validator.batches.rows import Batch, Floats, Rows
from validator.errors import DataError
from validator.summaries.base import Gathering
from validator.summaries.census import census_by_sample
from validator.summaries.disclosure.headcounts import heads_in_each_row, most_rows_of_a_borrower
from validator.summaries.totals import sample_totals
from validator.text import listing, plural

BUCKETS = 2**14
ODD = np.uint64(0x9E3779B97F4A7C15)  # a product with it spreads a number over all 64 bits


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
    sizes = {name: float(gathering.need(sample_totals, name).observed.n) for name in gathering.gathered.samples}
    sizes = {name: size for name, size in sizes.items() if size}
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
            if parts and abs(size - sum(map(sizes.__getitem__, parts))) < least * most_rows:
                heads, marks = fingerprint(whole) - sum(map(fingerprint, parts))
                if 0 < np.maximum(np.abs(heads), marks != 0).sum() < least:
                    yield whole, parts


def _fingerprint(rows: Rows, heads: Floats | None) -> Floats:
    """People, and a sum that their rows' contents give, in buckets. A borrower's rows all fall in one."""
    hashes = np.zeros(len(rows), np.uint64)
    # Where there is no score, the inputs that give it tell rows apart.
    for column in [rows.outcome, *(rows.features.values() if rows.score is None else [rows.score])]:
        if isinstance(column, np.ndarray):
            hashes = (hashes ^ column.astype(float).view(np.uint64)) * ODD
            hashes ^= hashes >> np.uint64(32)
    keys = hashes if rows.borrower is None else np.where(rows.borrower == 0, hashes, rows.borrower)
    buckets = (keys * ODD >> np.uint64(40)).astype(np.intp) % BUCKETS
    marks = (hashes >> np.uint64(44)) + 1.0
    return np.array([np.bincount(buckets, heads, BUCKETS), np.bincount(buckets, marks, BUCKETS)], float)
