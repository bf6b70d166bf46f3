"""The summaries that only a continuous outcome has: its unusual values, its fit, and its tables by estimate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self, cast

import numpy as np

from validator.batches.groupings import GRADE
from validator.batches.reshape import positions, variance_weights_of, weights_of
from validator.batches.rows import MISSING, Batch, Floats, Labels, Rows
from validator.batches.values import WeightedValues
from validator.config.target import Target
from validator.engines.passes import ChangedPasses, Passes
from validator.outcomes.continuous import EXACT_RANKS, EstimateTally, cell_floors, cells_of, rank_table
from validator.stats.basics import places_of
from validator.stats.continuous import FitSums, MeanBands, RankSums, RankTable
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import CountedCells, cells_in, size_groups, summands_of_means
from validator.summaries.cuts import score_cuts
from validator.summaries.exposure.amounts import exposure_amounts, owed
from validator.summaries.levels import levels_in
from validator.summaries.regression import exact_passes
from validator.summaries.scores import design_effects, score_tally
from validator.summaries.totals import sample_totals
from validator.text import number


def within_bounds(passes: Passes, target: Target | None) -> Passes:
    """With the config's floor and cap on the outcomes."""
    if target is None or (target.floor is None and target.cap is None):
        return passes
    floor, cap = target.floor, target.cap

    def bounded(rows: Rows, _: str) -> Rows:
        return rows if rows.outcome is None else replace(rows, outcome=np.clip(rows.outcome, floor, cap))

    return ChangedPasses.of_rows(passes, bounded)


@summary()
def unusual_values(gathering: Gathering, sample: str) -> dict[str, float]:
    """The weight of the rows of each kind. It is NaN where they, or all the others, are too few to tell of."""
    config = gathering.config
    assert config.target is not None
    floor, cap = config.target.floor, config.target.cap
    is_rate = config.model_type.score_kind == "rate"

    def kinds_of(rows: Rows) -> dict[str, Labels]:
        assert rows.score is not None
        masks = {"below_zero": rows.outcome < 0}
        if is_rate:
            masks |= {"above_one": rows.outcome > 1, "estimates_outside": (rows.score < 0) | (rows.score > 1)}
        if floor is not None:
            masks["floored"] = rows.outcome < floor
        if cap is not None:
            masks["capped"] = rows.outcome > cap
        return {kind: Labels(mask.view(np.uint8), ("no", "yes")) for kind, mask in masks.items()}

    weights = {}
    for kind, sizes in size_groups(gathering, gathering.as_read, sample, kinds_of).items():
        too_few = len(sizes) > 1 and any(one.is_small for one in sizes.values())
        weights[kind] = np.nan if too_few else sizes["yes"].weight if "yes" in sizes else 0.0
    return weights


@summary()
def has_telling_amounts(gathering: Gathering, sample: str) -> bool:
    """Whether its outcomes are amounts or rates of loss, and it holds, or differs from another by, a few borrowers."""
    if not gathering.config.model_type.is_continuous:
        return False
    counts = {"": np.array([gathering.need(sample_totals, sample).counts.n])}
    return cells_in(gathering, gathering.unscored, sample, _one_cell, counts)[""].are_small


def _one_cell(rows: Rows) -> dict[str, Labels]:
    return {"": Labels.numbered(np.zeros(len(rows), np.uint8), 1)}


@summary()
def is_outweighed(gathering: Gathering, sample: str) -> bool:
    """Whether one borrower outweighs the whole sample."""
    sizes = size_groups(gathering, gathering.passes, sample, _one_cell, 0, summands_of_means(gathering), alone=True)
    return any(size.headcount.is_dominated for size in sizes[""].values())


def estimate_tally(gathering: Gathering, sample: str) -> EstimateTally:
    return cast(EstimateTally, gathering.need(score_tally, sample))


@summary()
def fit_sums(gathering: Gathering, sample: str) -> FitSums:
    whole, sampling = estimate_tally(gathering, sample).whole, gathering.sampling
    means = whole.mean_actual.item(), whole.mean_predicted.item()

    def task(batch: Batch) -> FitSums:
        rows = batch.rows
        assert rows.score is not None
        return FitSums.of(rows.outcome, rows.score, means, weights_of(rows), variance_weights_of(rows, sampling))

    return gathering.passes.run(task, sample)


@dataclass(frozen=True)
class _MidRanks:
    floors: Floats
    ranks: Floats  # of each cell, as a share of the sample less a half

    @classmethod
    def among(cls, values: WeightedValues, floors: Floats) -> Self:
        shares = values.between(values.cut_at(floors[1:], closed="left")) / values.total
        return cls(floors, shares.cumsum() - shares / 2 - 0.5 if len(shares) > 1 else np.zeros(1))

    def of(self, values: Floats) -> Floats:
        return self.ranks[cells_of(values, self.floors)]


@summary()
def rank_sums(gathering: Gathering, sample: str) -> RankSums:
    tally = estimate_tally(gathering, sample)
    realised = gathering.sorted_values(gathering.passes, sample, "outcome")
    by_outcome = _MidRanks.among(realised, cell_floors(realised, EXACT_RANKS))
    by_estimate = _MidRanks.among(tally.pooled, tally.floors)
    mean = tally.whole.mean_actual.item()

    def task(batch: Batch) -> RankSums:
        rows = batch.rows
        assert rows.score is not None
        return RankSums.of(
            rows.outcome - mean, by_outcome.of(rows.outcome), by_estimate.of(rows.score), weights_of(rows)
        )

    return gathering.passes.run(task, sample)


@dataclass(frozen=True)
class ExposureErrors:
    realised: float  # Σ exposure × y
    estimated: float
    mad: float  # Σ exposure × |d| / Σ exposure

    @property
    def shortfall(self) -> float:
        """Positive where the estimates are too low."""
        return 1 - self.estimated / self.realised if self.realised else np.nan


@summary()
def exposure_errors(gathering: Gathering, sample: str) -> ExposureErrors | None:
    """None without exposures, or where their sum or that of the losses is withheld."""
    if not gathering.config.exposure:
        return None
    book = gathering.need(exposure_amounts, sample)
    whole = book.whole
    if not whole.exposure > 0 or np.isnan(whole.event_exposure):
        return None
    absolute = gathering.passes.run(
        lambda batch: float(owed(batch.rows) @ np.abs(batch.rows.outcome - batch.rows.score)), sample
    )
    mad = absolute / book.dates / whole.exposure
    return ExposureErrors(float(whole.event_exposure), float(whole.expected_exposure), float(mad))


MOST_POOLS = 20  # with more, the ECB uses bands of the estimate


def has_pools(gathering: Gathering, sample: str) -> bool:
    return bool(gathering.config.grade) and 0 < len(levels_in(gathering, sample).scale) <= MOST_POOLS


def _band_labels(gathering: Gathering, edges: Sequence[float] | Floats) -> list[str]:
    """For the bands that these edges part, each of which holds its lower edge."""
    is_rate = gathering.config.model_type.score_kind == "rate"
    texts = [f"{100 * edge:g}%" if is_rate else number(edge) for edge in edges]
    if not texts:
        return ["any value"]
    return [f"under {texts[0]}", *(f"{low} to {high}" for low, high in pairwise(texts)), f"{texts[-1]} or more"]


def _edges_in_grid(gathering: Gathering, sample: str) -> Floats:
    """The bands' edges at which the estimates may be cut. Elsewhere, two bands are shown as one."""
    cuts = gathering.need(score_cuts, sample)
    return np.array([edge for edge in estimate_tally(gathering, sample).banding.edges if cuts.allows(edge)])


@summary()
def means_between_cuts(gathering: Gathering, sample: str) -> MeanBands:
    risks = gathering.need(score_cuts, sample).risks
    banding, sampling = estimate_tally(gathering, sample).banding, gathering.sampling

    def task(batch: Batch) -> MeanBands:
        assert batch.rows.score is not None
        return banding.sums(batch.rows, Labels.numbered(cells_of(batch.rows.score, risks), len(risks)), sampling)

    return gathering.passes.run(task, sample).with_design_effect(gathering.need(design_effects, sample).level)


@summary()
def estimate_bands(gathering: Gathering, sample: str) -> tuple[list[str], MeanBands] | None:
    """The names and sums of the bands of the estimate that have rows. None where the config's pools serve instead."""
    if has_pools(gathering, sample):
        return None
    cuts, edges = gathering.need(score_cuts, sample), _edges_in_grid(gathering, sample)
    band_of_cell = np.searchsorted(cuts.passed(edges), cuts.passed(cuts.risks), side="right")
    occupied, starts = np.unique(band_of_cell, return_index=True)
    labels = _band_labels(gathering, edges)
    return [labels[band] for band in occupied], gathering.need(means_between_cuts, sample).joined(starts)


@dataclass(frozen=True)
class CrossTable:
    """Estimates down and realised values across."""

    exact: RankTable  # not for print
    on_pools: bool
    rows: list[str]
    columns: list[str]
    counts: Floats  # NaN where withheld
    row_totals: Floats


@dataclass(frozen=True)
class Distributions:
    labels: list[str]
    estimated: Floats
    realised: Floats


def _cells(gathering: Gathering, sample: str, cell_of: Callable[[Rows], np.ndarray], counts: Floats) -> CountedCells:
    def labels_of(rows: Rows) -> dict[str, Labels]:
        return {"table": Labels.numbered(cell_of(rows), counts.size)}

    return cells_in(gathering, exact_passes(gathering), sample, labels_of, {"table": counts})["table"]


def _published(cells: CountedCells, row_places: np.ndarray, column_places: np.ndarray) -> tuple[Floats, Floats]:
    """The table with its rows and columns joined and its small cells withheld, and its rows' totals."""
    height, width = row_places.max() + 1, column_places.max() + 1
    joined = cells.regrouped(row_places[:, None] * width + column_places, height, width)
    return np.where(joined.withheld(), np.nan, joined.counts), joined.counts.sum(1)


@dataclass(frozen=True)
class BandTable:
    """Estimates and realised values in the same bands."""

    table: CrossTable
    distributions: Distributions


@summary()
def band_table(gathering: Gathering, sample: str) -> BandTable:
    tally = estimate_tally(gathering, sample)
    banding = tally.banding
    exact, edges = tally.table(banding.edges), np.array(banding.edges)

    def cell_of(rows: Rows) -> np.ndarray:
        assert rows.score is not None
        return banding.of(rows.score) * np.uint8(banding.size) + banding.of(rows.outcome)

    def places(kept_edges: Floats) -> np.ndarray:
        return np.r_[0, np.isin(edges, kept_edges).cumsum()]

    cells = _cells(gathering, sample, cell_of, exact.counts)
    row_edges = _edges_in_grid(gathering, sample)
    column_edges = np.r_[-np.inf, edges][cells.margin(axis=0).starts()][1:]
    counts, totals = _published(cells, places(row_edges), places(column_edges))
    rows = [label for label, total in zip(_band_labels(gathering, row_edges), totals, strict=True) if total]
    columns = _band_labels(gathering, column_edges)
    common = np.intersect1d(row_edges, column_edges)
    estimated, realised = (np.bincount(places(common), exact.counts.sum(axis)).astype(float) for axis in (1, 0))
    return BandTable(
        CrossTable(exact, False, rows, columns, counts[totals > 0], totals[totals > 0]),
        Distributions(_band_labels(gathering, common), estimated, realised),
    )


@summary()
def gauc_table(gathering: Gathering, sample: str) -> CrossTable:
    return _pool_table(gathering, sample) if has_pools(gathering, sample) else gathering.need(band_table, sample).table


def _pool_table(gathering: Gathering, sample: str) -> CrossTable:
    """Realised values are cut at the pools' mean estimates, and one on a cut goes to the lower side."""
    levels = levels_in(gathering, sample)
    sizes, pooling = levels.sizes[GRADE], levels.poolings[GRADE]
    means = {pool: float(f"{size.total_risk / size.weight:.12g}") for pool, size in sizes.items() if pool != MISSING}
    pools = sorted(means, key=lambda pool: (means[pool], pool))
    edges, row_of_pool = np.unique([means[pool] for pool in pools], return_inverse=True)
    shape, sampling = (len(pools) + 1, len(edges) + 1), gathering.sampling  # rows without a pool come last

    def cell_of(rows: Rows) -> np.ndarray:
        assert rows.grade is not None
        return positions(rows.grade, pools).astype(np.intp) * shape[1] + np.searchsorted(edges, rows.outcome)

    passes = exact_passes(gathering)
    table = passes.run(lambda batch: rank_table(batch.rows, cell_of(batch.rows), shape, sampling), sample)
    same_estimate = np.equal.outer(np.arange(len(edges)), row_of_pool).astype(float)
    exact = table[:-1].each(same_estimate.dot)

    cells = _cells(gathering, sample, cell_of, table.counts)
    # The estimate of a pool that is too small to stand alone is not published, and so cuts no column.
    cut_by = {row_of_pool[place] + 1: pool for place, pool in enumerate(pools) if pool not in pooling.names}
    starts = [start for start in cells.margin(axis=0).starts() if not start or start in cut_by]
    names = pooling.published([*pools, MISSING])
    row_places = np.array([names.index(pooling.name(pool)) for pool in [*pools, MISSING]])
    counts, totals = _published(cells, row_places, places_of(starts, shape[1]))
    cuts = [cut_by[start] for start in starts[1:]]
    columns = [*(f"up to {pool}" for pool in cuts), f"over {cuts[-1]}" if cuts else "any value"]
    rows = [name for name, total in zip(names, totals, strict=True) if total]
    return CrossTable(exact, True, rows, columns, counts[totals > 0], totals[totals > 0])
