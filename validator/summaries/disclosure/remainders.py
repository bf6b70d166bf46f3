"""Where one sample lies within another, a table of the wider less that of the narrower tells of the rows left."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from validator.batches.rows import BETWEEN_SAMPLES, Batch, Labels
from validator.engines.passes import merge
from validator.summaries.base import Gathering, summary

ELSEWHERE = "\0"  # the level of the rows that are not in a remainder


def samples_in(level: str) -> set[str]:
    return set(level.split(BETWEEN_SAMPLES))


class Remainder(NamedTuple):
    """A sample's rows that are in none of these samples."""

    without: frozenset[str]
    rows: float

    def holds(self, membership: Labels) -> np.ndarray:
        """Whether each row is in it."""
        by_level = np.array([self.without.isdisjoint(samples_in(level)) for level in membership.levels])
        return by_level.take(membership.codes)


def only_where(held: np.ndarray, labels: Labels) -> Labels:
    """The same levels for the rows that are held, and ELSEWHERE for the others."""
    elsewhere = np.array(len(labels.levels), np.min_scalar_type(len(labels.levels)))
    return Labels(np.where(held, labels.codes, elsewhere), (*labels.levels, ELSEWHERE))


@summary("once")
def sample_remainders(gathering: Gathering, _: str) -> dict[str, list[Remainder]]:
    """What is left of each sample without one that lies within it, or without several such that are disjoint."""
    samples, least = gathering.gathered.samples, gathering.config.privacy.least_rows
    if len(samples) == 1 or least == 1:
        return {sample: [] for sample in samples}
    counts = {sample: gathering.passes.run(_rows_by_membership, sample) for sample in samples}

    def rows_outside(sample: str, others: Iterable[str]) -> float:
        return sum(rows for level, rows in counts[sample].items() if samples_in(level).isdisjoint(others))

    def lies_within(narrow: str, wide: str) -> bool:
        strays = rows_outside(narrow, [wide])
        return narrow != wide and strays < least and strays < sum(counts[narrow].values())

    def are_disjoint(one: str, others: Iterable[str]) -> bool:
        return rows_outside(one, others) == sum(counts[one].values())

    def with_disjoint(first: str, candidates: list[str]) -> frozenset[str]:
        chosen = {first}
        for sample in candidates:
            if sample not in chosen and are_disjoint(sample, chosen):
                chosen.add(sample)
        return frozenset(chosen)

    remainders = {}
    for wide in samples:
        within = [narrow for narrow in samples if lies_within(narrow, wide)]
        alone = [frozenset([narrow]) for narrow in within]
        together = [with_disjoint(narrow, within) for narrow in within]
        left = {without: rows_outside(wide, without) for without in [*alone, *together]}
        remainders[wide] = [Remainder(without, rows) for without, rows in left.items() if rows]
    return remainders


def _rows_by_membership(batch: Batch) -> dict[str, float]:
    counts: dict[str, float] = {}
    for rows in (batch.rows, batch.population_only):
        if rows and rows.membership:
            merge(counts, dict(zip(rows.membership.levels, rows.membership.sums().tolist(), strict=True)))
    return counts
