"""The bands that realised values and estimates are put in, and rows summed by band or by label."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from validator.batches.reshape import variance_weights_of, weights_by_label
from validator.batches.rows import Floats, Labels, Rows
from validator.batches.values import WeightedValues
from validator.stats.continuous.means import MeanBands, amount_spread, rate_spread
from validator.stats.continuous.ranks import RankTable

ECB_EDGES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)  # as literals, since 3 × 0.1 exceeds 0.3


@dataclass(frozen=True)
class Banding:
    edges: tuple[float, ...]  # each is the lowest value of a band. The first band has all that is lower.
    spread: Callable[[Floats], Floats]

    @property
    def size(self) -> int:
        return len(self.edges) + 1

    def of(self, values: Floats) -> np.ndarray:
        bands = np.zeros(len(values), np.uint8)
        for edge in self.edges:  # for so few edges, faster than a search
            bands += (values >= edge).view(np.uint8)
        return bands

    def sums(self, rows: Rows, labels: Labels, sampling: bool) -> MeanBands:
        assert rows.score is not None
        sizes = weights_by_label(rows, labels, sampling)
        variance_weights = None if rows.weight is None else variance_weights_of(rows, sampling)
        codes = labels.codes.astype(np.intp)

        def total(values: Floats, weights: Floats | None) -> Floats:
            return np.bincount(codes, values if weights is None else values * weights, len(sizes)).astype(float)

        errors = rows.outcome - rows.score
        return MeanBands(
            n=sizes.n,
            n_sq=sizes.n_sq,
            actual=total(rows.outcome, rows.weight),
            expected=total(rows.score, rows.weight),
            errors=total(errors, variance_weights),
            squared_errors=total(errors * errors, variance_weights),
            spread=total(self.spread(rows.score), variance_weights),
            design_effect=np.zeros(len(sizes)),  # which is set once all the batches are added
        )


RATE_BANDS = Banding(ECB_EDGES, rate_spread)


def amount_bands(estimates: WeightedValues) -> Banding:
    """At the estimates' deciles, to two digits so that none is a row's own value."""
    deciles = estimates.quantiles(10)[1:-1] if len(estimates) else ()
    return Banding(tuple(sorted({float(f"{decile:.2g}") for decile in deciles})), amount_spread)


def rank_table(rows: Rows, cells: np.ndarray, shape: tuple[int, ...], sampling: bool) -> RankTable:
    """`cells` number the places of a table of this shape."""
    size = int(np.prod(shape))
    counts = np.bincount(cells, rows.weight, size).astype(float).reshape(shape)
    if not sampling:
        return RankTable(counts, counts)
    return RankTable(counts, np.bincount(cells, variance_weights_of(rows, sampling), size).astype(float).reshape(shape))


def cell_floors(values: WeightedValues, most: int) -> Floats:
    """Each value, or where there are more than `most`, the lowest of about so many cells of equal weight."""
    if values.distinct() <= most:
        return values.collapsed().values
    floors, repeats = np.unique(values.at_depths(np.arange(1, most + 1) / most), return_counts=True)
    return np.union1d(floors, values.floors_above(floors[repeats > 1]))  # a common value has a cell to itself


def cells_of(values: Floats, floors: Floats) -> np.ndarray:
    return np.searchsorted(floors[1:], values, side="right")
