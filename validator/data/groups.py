"""A sample broken down by one column: a segment, the period, the grade, or a cell of segment and period."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from validator.batches.reshape import counts_of, positions
from validator.batches.rows import MISSING, Batch, Floats, Labels
from validator.data.borrowers import Effects
from validator.data.scale import Scale
from validator.data.tally import Piles
from validator.engines.passes import Passes
from validator.stats.bands import SUMS, Bands
from validator.stats.discrimination import Auc, auc

GRID_SEGMENTS, GRID_PERIODS = 20, 24


@dataclass(frozen=True)
class Groups:
    levels: Sequence[str]
    bands: Bands
    aucs: Sequence[Auc | None]  # None where a level lacks a class
    mean_risk: Floats
    bits: int  # the scores' precision

    @classmethod
    def of(cls, piles: Piles, scale: Scale) -> "Groups":
        tallies = piles.tallies(scale)
        levels = sorted(tallies, key=natural)
        sums, aucs, risks, bits = [], [], [], min(piles.events.bits, piles.others.bits)
        for tally in map(tallies.pop, levels):
            classes = tally.events, tally.others
            sums.append(tally.bands().sums[0])
            aucs.append(auc(tally.runs) if all(map(len, classes)) else None)
            risks.append(sum(c.values.sum() if c.weights is None else c.values @ c.weights for c in classes))
        bands = Bands(np.reshape(sums, (-1, SUMS)))
        return cls(levels, bands, aucs, np.array(risks) / bands.n, bits)

    @classmethod
    def chain(cls, parts: Sequence["Groups"]) -> "Groups":
        """Several breakdowns as one list of rows."""
        bands = Bands(np.vstack([p.bands.sums for p in parts]), np.concatenate([p.bands.effects for p in parts]))
        levels = [level for p in parts for level in p.levels]
        aucs = [one for p in parts for one in p.aucs]
        return cls(levels, bands, aucs, np.concatenate([p.mean_risk for p in parts]), min(p.bits for p in parts))

    def select(self, levels: Sequence[str]) -> "Groups":
        """These levels in this order. One without rows is kept, empty."""
        place = {level: index for index, level in enumerate(self.levels)}
        index = np.array([place.get(level, -1) for level in levels], dtype=int)
        bands = Bands(np.vstack([self.bands.sums, np.zeros(SUMS)])[index], np.r_[self.bands.effects, 1][index])
        aucs = [self.aucs[i] if i >= 0 else None for i in index]
        return Groups(levels, bands, aucs, np.r_[self.mean_risk, np.nan][index], self.bits)

    def clustered(self, effects: Effects, column: Hashable, levels: Sequence[str] = ()) -> "Groups":
        """With the design effects of `column`, at the given levels or else at its own."""
        levels = levels or self.levels
        bands = replace(self.bands, design_effect=np.array([effects("level", column, level) for level in levels]))
        aucs = [
            one and one.inflated(effects("auc", column, level)) for one, level in zip(self.aucs, levels, strict=True)
        ]
        return replace(self, bands=bands, aucs=aucs)


def natural(level: str) -> tuple[int, float, str, str]:
    """Numbers by size, then words, then the blank level."""
    if level.removeprefix("-").replace(".", "", 1).isdecimal():
        return 0, float(level), level, level
    return 1 + (level == MISSING), 0, level.casefold(), level


@dataclass(frozen=True)
class Grid:
    column: str
    segments: Sequence[str]
    periods: Sequence[str]
    cells: Groups  # segment by segment, and within each, period by period


def grid(passes: Passes, sample: str, column: str, by: tuple[Groups, Groups], scale: Scale, sampling: bool) -> Grid:
    """The largest segments of one column in the latest periods."""
    largest = np.sort(np.argsort(-by[0].bands.n, kind="stable")[:GRID_SEGMENTS])
    segments = [by[0].levels[index] for index in largest]
    periods = [level for level in by[1].levels if level != MISSING][-GRID_PERIODS:]
    names = tuple(map(str, range(len(segments) * len(periods) + 1)))  # the last takes the rows outside the grid

    def task(batch: Batch) -> Piles:
        rows = batch.rows
        assert rows.period is not None and rows.score is not None
        down, across = positions(rows.segments[column], segments), positions(rows.period, periods)
        codes = down.astype(np.uint16) * len(periods) + across
        codes[(down == len(segments)) | (across == len(periods))] = len(names) - 1
        return Piles.of(counts_of(rows.score, rows, sampling), rows.outcome, Labels(codes, names))

    return Grid(column, segments, periods, Groups.of(passes.run(task, sample), scale).select(names[:-1]))
