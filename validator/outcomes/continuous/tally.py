"""The tally of a continuous outcome: the sorted estimates of the rows in each band of realised values."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from validator.batches.collector import ValueCollector
from validator.batches.reshape import one_group, weighted, weights_of
from validator.batches.rows import Floats, Labels, Rows
from validator.batches.scale import ScoreScale
from validator.batches.values import NO_VALUES, WeightedValues, sort_together
from validator.outcomes.continuous.bands import Banding, cell_floors, cells_of
from validator.stats.continuous.means import MeanBands
from validator.stats.continuous.ranks import RankTable, concordance, concordance_influence
from validator.stats.discrimination import Auc

EXACT_RANKS = 50_000  # more distinct values than this are ranked in so many cells


@dataclass(frozen=True)
class ConcordanceInfluence:
    floors: Floats
    banding: Banding
    by_cell: Floats

    def of(self, score: Floats, outcome: Floats) -> Floats:
        return self.by_cell[cells_of(score, self.floors), self.banding.of(outcome)]

    def correction(self, outcome: Floats) -> float:
        return 1.0


@dataclass(frozen=True)
class EstimateTally:
    by_band: list[WeightedValues]
    banding: Banding
    whole: MeanBands
    squared_error: float
    scale: ScoreScale

    @cached_property
    def pooled(self) -> WeightedValues:
        return sort_together(self.by_band)

    @cached_property
    def floors(self) -> Floats:
        return cell_floors(self.pooled, EXACT_RANKS)

    def table(self, edges: ArrayLike) -> RankTable:
        """By estimate and realised band. An estimate on an edge goes to the higher side."""
        cut = [(estimates, estimates.cut_at(edges, closed="left")) for estimates in self.by_band]
        counts = np.column_stack([estimates.between(positions) for estimates, positions in cut])
        squares = np.column_stack([estimates.between(positions, squared=True) for estimates, positions in cut])
        return RankTable(counts, squares)

    @cached_property
    def finest_table(self) -> RankTable:
        return self.table(self.floors[1:])

    def bands(self) -> MeanBands:
        return self.whole

    def ranking(self) -> Auc:
        return concordance(self.finest_table)

    def auc_influence(self) -> ConcordanceInfluence:
        return ConcordanceInfluence(self.floors, self.banding, concordance_influence(self.finest_table.counts))

    def mean_squared_error(self) -> float:
        return self.squared_error / self.whole.n.item()


@dataclass
class EstimateCollector:
    """A tally while it is still being gathered."""

    estimates: ValueCollector
    whole: MeanBands
    squared_error: float

    @classmethod
    def of(cls, banding: Banding, rows: Rows, sampling: bool) -> Self:
        assert rows.score is not None
        realised = Labels.numbered(banding.of(rows.outcome), banding.size)
        return cls(
            ValueCollector.of_scores(weighted(rows.score, rows, sampling), realised),
            banding.sums(rows, one_group(rows), sampling),
            float(weights_of(rows) @ (rows.outcome - rows.score) ** 2),
        )

    def __iadd__(self, other: Self) -> Self:
        self.estimates += other.estimates
        self.whole += other.whole
        self.squared_error += other.squared_error
        return self

    def tally(self, banding: Banding, scale: ScoreScale) -> EstimateTally:
        by_band = self.estimates.sorted_by_level()
        estimates = [by_band.get(str(band), NO_VALUES) for band in range(banding.size)]
        return EstimateTally(estimates, banding, self.whole.with_design_effect(1.0), self.squared_error, scale)
