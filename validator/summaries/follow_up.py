"""Each group's life table and mean predictions, and the times at which its curve may be published."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from validator.batches.groupings import EVERYONE, GRADE, USUAL_ROLES, Grouping, natural_order, with_everyone
from validator.batches.reshape import positions, weights_of
from validator.batches.rows import MISSING, WHOLE, Batch, Floats, Labels, Rows
from validator.batches.scale import score_scale
from validator.engines.passes import ChangedPasses, Passes
from validator.errors import Undefined
from validator.outcomes.lifetime import TICKS, HorizonView, horizons_in_words, life_tables
from validator.stats.basics import SIZE_CELLS, size_cells
from validator.stats.lifetime import RISK_BANDS, BandedTable, Exit, LifeTable
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import CountedCells, cells_in
from validator.summaries.levels import levels_in

GRID_TIMES = 12  # about so many, from the start to the longest horizon
# For each time of the grid, the rows that leave just before it or at it, each with an event or without.
CELLS = (2, 2)


@dataclass(frozen=True)
class FollowUp:
    """One group's. The table holds single rows' times: read it only at `curve_times`."""

    banded: BandedTable
    predicted: dict[int, float]  # the mean over all its rows, at each horizon that enough of them reach
    curve_times: list[float]  # those horizons, and times between them

    @property
    def table(self) -> LifeTable:
        return self.banded.pooled


@summary(by=USUAL_ROLES)
def follow_up(gathering: Gathering, sample: str) -> dict[Grouping, dict[str, FollowUp]]:
    """For the whole and for each breakdown, with the levels in order."""
    horizons, scale, sampling = gathering.config.horizons, score_scale(gathering.config), gathering.sampling

    band_of_cell = _risk_bands(gathering, sample)

    def task(batch: Batch) -> dict[str, Any]:
        bands = band_of_cell[_risk_cells(batch.rows)]
        return {"tables": life_tables(batch.rows, bands, sampling), "risks": _summed_risks(batch.rows)}

    merged = gathering.passes.run(task, sample)
    grid = _grid(horizons)
    leavers = _leavers(gathering, sample, merged["tables"], grid)

    def of_level(grouping: Grouping, level: str) -> FollowUp:
        banded = merged["tables"][grouping][level]
        table = banded.pooled
        times = _curve_times(table, leavers[grouping][level], grid, horizons)
        means = scale.probability(merged["risks"][grouping][level] / table.n)
        predicted = {horizon: float(mean) for horizon, mean in zip(horizons, means, strict=True) if horizon in times}
        return FollowUp(banded, predicted, times)

    def in_order(grouping: Grouping) -> list[str]:
        levels = merged["tables"][grouping]
        if grouping != GRADE:
            return sorted(levels, key=natural_order)
        scale = levels_in(gathering, sample).published_scale()
        return [grade for grade in dict.fromkeys([*scale, MISSING]) if grade in levels]

    return {grouping: {level: of_level(grouping, level) for level in in_order(grouping)} for grouping in leavers}


def _risk_cells(rows: Rows) -> np.ndarray:
    """By the prediction at the longest horizon."""
    assert rows.term_structure is not None
    return size_cells(rows.term_structure[:, -1])


def _risk_bands(gathering: Gathering, sample: str) -> np.ndarray:
    """For each of those cells, the tenth of the sample that it lies in."""
    passes = gathering.passes
    weights = passes.run(
        lambda batch: np.bincount(_risk_cells(batch.rows), weights_of(batch.rows), SIZE_CELLS).astype(float), sample
    )
    depths = (weights.cumsum() - weights / 2) / (weights.sum() or 1)
    return np.minimum((depths * RISK_BANDS).astype(np.intp), RISK_BANDS - 1)


def _summed_risks(rows: Rows) -> dict[Grouping, dict[str, Floats]]:
    """For each level, a sum at each horizon."""
    assert rows.term_structure is not None
    risks = rows.term_structure.T if rows.weight is None else rows.term_structure.T * rows.weight
    summed = {}
    for grouping, labels in with_everyone(rows).items():
        sums = np.column_stack([labels.sums(risk) for risk in risks])
        summed[grouping] = dict(zip(labels.levels, sums, strict=True))
    return summed


def _grid(horizons: Sequence[int]) -> Floats:
    """Even steps from each horizon to the next. They follow from the config, and never from when a row leaves."""
    steps = max(1, GRID_TIMES // len(horizons))
    return np.concatenate([np.linspace(start, end, steps + 1)[1:] for start, end in pairwise([0, *horizons])])


def _cells(grid: Floats, times: Floats, is_event: Any) -> np.ndarray:
    step = np.searchsorted(grid, times)
    return np.ravel_multi_index((step, times == grid[step], is_event), (len(grid), *CELLS))


def _leavers(
    gathering: Gathering, sample: str, tables: Mapping[Grouping, Mapping[str, BandedTable]], grid: Floats
) -> dict[Grouping, dict[str, CountedCells]]:
    """For each level, `CELLS` for each time of the grid."""
    size = len(grid) * int(np.prod(CELLS))
    levels = {grouping: list(by_level) for grouping, by_level in tables.items()}

    def counts_in(banded: BandedTable) -> Floats:
        table = banded.pooled
        cells = _cells(grid, table.times[:, None], np.arange(len(Exit)) == Exit.EVENT)
        return np.bincount(cells.ravel(), table.exits.ravel(), size).astype(float)

    def cells_of(rows: Rows) -> dict[Grouping, Labels]:
        cells = _cells(grid, rows.outcome["ticks"] / TICKS, rows.outcome["exit"] == Exit.EVENT)
        places = {grouping: positions(labels, levels[grouping]) for grouping, labels in with_everyone(rows).items()}
        return {
            grouping: Labels.numbered(place.astype(np.intp) * size + cells, len(levels[grouping]) * size)
            for grouping, place in places.items()
        }

    counts = {
        grouping: np.reshape([*map(counts_in, by_level.values())], (-1, len(grid), *CELLS))
        for grouping, by_level in tables.items()
    }
    return {
        grouping: {level: cells[place] for place, level in enumerate(levels[grouping])}
        for grouping, cells in cells_in(gathering, gathering.passes, sample, cells_of, counts).items()
    }


def _curve_times(table: LifeTable, leavers: CountedCells, grid: Floats, horizons: Sequence[int]) -> list[float]:
    """A curve ends once too few rows stand for those that were censored.

    Between horizons it has a point only with enough events on both sides, so that no step shows when one row left.
    """
    by_time = leavers.margin(axis=2)
    order = np.arange(2 * len(grid)).reshape(-1, 2)  # just before each time, and at it
    reached = 0
    for step, (before, time) in enumerate(pairwise([0, *grid])):
        none_censored = table.censored_before(time) == table.censored_before(before)
        if not (none_censored or by_time[order > 2 * step].are_enough):
            break
        reached += 1

    events = leavers[:, :, 1]
    times: list[float] = []
    since = 0
    for step, time in enumerate(grid[:reached].tolist()):
        next_horizon = np.searchsorted(grid, min(horizon for horizon in horizons if horizon >= time))
        to_come = next_horizon >= reached or events[step + 1 : next_horizon + 1].are_enough
        if time in horizons or (to_come and events[since : step + 1].are_enough):
            times.append(time)
            since = step + 1
    return times


def view_at(gathering: Gathering, sample: str, column: int, grouping: Grouping = EVERYONE) -> HorizonView:
    """At the horizon in this column, with censoring weights from each level's own life table."""
    horizon = gathering.config.horizons[column]
    levels = gathering.need(follow_up, sample)[grouping]
    tables = {level: group.table for level, group in levels.items() if horizon in group.predicted}
    return HorizonView.of(column, horizon, grouping, tables, gathering.sampling)


def as_measured(gathering: Gathering, sample: str, grouping: Grouping = EVERYONE) -> Callable[[Rows], Rows]:
    """Gives rows as the summaries that all kinds share measure them: a lifetime PD's at its shortest horizon."""
    return view_at(gathering, sample, 0, grouping) if gathering.config.horizons else lambda rows: rows


def need_horizon(gathering: Gathering, sample: str) -> None:
    """Raises Undefined where a lifetime PD has no rows to be measured."""
    config = gathering.config
    if config.horizons and not gathering.need(follow_up, sample)[EVERYONE][WHOLE].predicted:
        raise Undefined(f"too few loans have been followed to {horizons_in_words(config, config.horizons[:1])}")


def measured_passes(gathering: Gathering, grouping: Grouping = EVERYONE) -> Passes:
    """With each sample's rows `as_measured`."""
    passes = gathering.passes
    if not gathering.config.horizons:
        return passes
    views = {sample: as_measured(gathering, sample, grouping) for sample in gathering.gathered.samples}

    def view_batch(batch: Batch, sample: str) -> Batch:
        return replace(batch, rows=views[sample](batch.rows), population_only=None)

    return ChangedPasses(passes, view_batch, lambda rows, sample: views[sample](rows))
