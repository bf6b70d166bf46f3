"""Observed and expected events in every cell of every pair of features, from one pass."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from validator.batches.reshape import variance_weights_of
from validator.batches.rows import Batch, Floats, Rows
from validator.stats.basics import expit, logit
from validator.stats.sums import Sums
from validator.summaries.base import Gathering
from validator.summaries.scores import score_tally
from validator.summaries.slices.conditions import SlicedFeature

# Features are counted in blocks with at most this many cells. One count of two blocks serves all of their pairs.
BLOCK_CELLS = 64


@dataclass(frozen=True)
class SliceSums(Sums):
    n: Floats
    events: Floats
    expected: Floats
    variance: Floats  # of the events, were the weights counts
    n_sq: Floats  # the squared sampling weights, which for counts are the counts
    events_sq: Floats


def count_pairs(
    gathering: Gathering, sample: str, features: Sequence[SlicedFeature]
) -> dict[tuple[int, ...], SliceSums]:
    """A table for each feature alone and for each pair, under their positions.

    The probabilities are first refitted to the sample's own level and slope, so that a general miss is no slice.
    """
    tally = gathering.need(score_tally, sample)
    line, scale, sampling = tally.recalibration, tally.scale, gathering.sampling
    blocks = _blocks(features)
    joint = [first + second for first, second in combinations(blocks, 2)] or blocks

    def task(batch: Batch) -> dict[tuple[int, ...], SliceSums]:
        rows = batch.rows
        assert rows.score is not None
        p = expit(line.intercept + line.slope * logit(scale.probability(rows.score)))
        codes = [feature.codes(rows.features[feature.name]) for feature in features]
        return _count(rows, p, sampling, joint, codes, [feature.bins for feature in features])

    tables: dict[tuple[int, ...], SliceSums] = {}
    for members, sums in gathering.passes.run(task, sample).items():
        for kept in [*combinations(members, 1), *combinations(members, 2)]:
            if kept not in tables:
                tables[kept] = _margin(sums, members, kept, [features[member].bins for member in members])
    return dict(sorted(tables.items(), key=lambda item: (len(item[0]), item[0])))


def _blocks(features: Sequence[SlicedFeature]) -> list[tuple[int, ...]]:
    blocks: list[tuple[int, ...]] = [()]
    for place, feature in enumerate(features):
        if blocks[-1] and feature.bins * math.prod(features[member].bins for member in blocks[-1]) > BLOCK_CELLS:
            blocks.append(())
        blocks[-1] += (place,)
    return blocks


def _count(
    rows: Rows, p: Floats, sampling: bool, joint: list[tuple[int, ...]], codes: list[np.ndarray], sizes: list[int]
) -> dict[tuple[int, ...], SliceSums]:
    expected = p if rows.weight is None else p * rows.weight
    variance = expected * (1 - p)
    events = np.flatnonzero(rows.outcome)
    event_weights = None if rows.weight is None else rows.weight[events]
    squares = variance_weights_of(rows, sampling) if sampling else None
    counted = {}
    for members in joint:
        short_cells = np.zeros(len(rows), np.uint16)
        for member in members:
            short_cells = short_cells * np.uint16(sizes[member]) + codes[member]
        cells, size = short_cells.astype(np.intp), math.prod(sizes[member] for member in members)
        n = np.bincount(cells, rows.weight, size).astype(float)
        observed = np.bincount(cells[events], event_weights, size).astype(float)
        counted[members] = SliceSums(
            n=n,
            events=observed,
            expected=np.bincount(cells, expected, size).astype(float),
            variance=np.bincount(cells, variance, size).astype(float),
            n_sq=n if squares is None else np.bincount(cells, squares, size).astype(float),
            events_sq=observed if squares is None else np.bincount(cells[events], squares[events], size).astype(float),
        )
    return counted


def _margin(sums: SliceSums, members: tuple[int, ...], kept: tuple[int, ...], shape: list[int]) -> SliceSums:
    others = tuple(axis for axis, member in enumerate(members) if member not in kept)
    return sums.each(lambda cells: cells.reshape(shape).sum(axis=others))
