"""A population counted by period and cell. Its counts tell of no outcome, so they are exact."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from validator.batches.levels import places_of
from validator.batches.reshape import crossed, population, weights_by_label
from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.engines.passes import Passes, merge
from validator.stats.basics import ratio
from validator.stats.sums import Weights
from validator.summaries.base import Gathering
from validator.summaries.cells import CountedCells, cells_in
from validator.summaries.population.people import most_rows_in_population, passes_over
from validator.summaries.population.timeline import population_timeline, repeat_effects


@dataclass(frozen=True)
class PopulationCounts:
    exact: Weights  # a column for each cell, and a row for each entry of the timeline
    with_outcome: Floats  # the rows of each entry that have one
    effects: Floats  # see `repeat_effects`
    cells: CountedCells  # in all periods together

    def places(self, in_order: bool = True) -> np.ndarray:
        """The bin that each cell is shown in, as a small one's label would tell of its rows. The blanks come last."""
        if in_order:
            return places_of(self.cells.starts(blanks_last=True), len(self.cells.counts))
        places, pooled = np.arange(len(self.cells.counts)), self.cells.pooled()
        places[pooled] = max(pooled, default=0)
        return places

    def shares_by_period(self, places: np.ndarray) -> Floats:
        """Each dated period's share in the bins of `places`."""
        sizes = np.array([np.bincount(places, row) for row in self.exact.n])
        return ratio(sizes, sizes.sum(1, keepdims=True))[:-1]

    def mostly_lack_outcomes(self, periods: slice) -> bool:
        return bool(self.with_outcome[periods].sum() < self.exact.n[periods].sum() / 2)

    def within(self, periods: slice = slice(None)) -> tuple[Floats, float]:
        """The exact counts in these periods together, and the number of independent rows that they are worth."""
        chosen = self.exact[periods]
        effects = self.effects[:-1][periods]
        effect = effects[0] if len(effects) == 1 else min(self.effects[-1], effects.sum())
        return chosen.n.sum(0), float(chosen.total().effective_n) / effect


def count_population(
    gathering: Gathering, passes: Passes, sample: str, cells_of: Callable[[Rows], Mapping[str, Labels]]
) -> dict[str, PopulationCounts]:
    """`cells_of` gives numbered cells for each column."""
    timeline = gathering.need(population_timeline, sample)
    height, sampling = len(timeline.labels) + 1, gathering.sampling

    def cells_by_period(rows: Rows) -> dict[str, Labels]:
        cells = dict(cells_of(rows))
        if height == 1:
            return cells
        period = timeline.place(rows)
        return {name: crossed(period, column) for name, column in cells.items()}

    def sums(rows: Rows) -> dict[str, Weights]:
        by_cell = {name: weights_by_label(rows, cells, sampling) for name, cells in cells_by_period(rows).items()}
        return {name: weights.each(lambda flat: flat.reshape(height, -1)) for name, weights in by_cell.items()}

    def task(batch: Batch) -> dict[str, dict]:
        own = sums(batch.rows)
        others = sums(batch.population_only) if batch.population_only else None
        with_outcome = {name: weights.n.sum(1) for name, weights in own.items()}
        return {"with_outcome": with_outcome, "all": merge(own, others)}

    merged = passes.run(task, sample)
    counts = {name: weights.n.sum(0) for name, weights in merged["all"].items()}
    most_rows, effects = most_rows_in_population(gathering, sample), gathering.need(repeat_effects, sample)
    cells = cells_in(gathering, passes_over(passes, population), sample, cells_of, counts, most_rows, alone=True)
    return {
        name: PopulationCounts(merged["all"][name], merged["with_outcome"][name], effects, cells[name])
        for name in counts
    }
