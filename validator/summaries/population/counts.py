"""A population counted by period and cell: exactly, and as it may be shown.

A table of the population less one of the rows with an outcome leaves the other rows. So where those are too few in a
cell, they are shown in a neighbouring one. Indices use the exact counts.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from validator.batches.reshape import crossed, population_only, weights_by_label
from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.engines.passes import Passes
from validator.stats.sums import Weights
from validator.summaries.base import Gathering
from validator.summaries.disclosure import rules
from validator.summaries.disclosure.headcounts import headcounts_in_cells
from validator.summaries.disclosure.rules import NOBODY, Headcount
from validator.summaries.population.people import has_others, most_rows_in_population, passes_over
from validator.summaries.population.timeline import population_timeline, repeat_effects

# From a column's name and its cells' headcounts, with an outcome and without: the published group of each cell.
Grouper = Callable[[str, Sequence[Headcount], Sequence[Headcount]], np.ndarray]


@dataclass(frozen=True)
class PopulationCounts:
    """Matrices have a column for each cell, and a row for each entry of the timeline."""

    exact: Weights
    with_outcome: Floats  # the rows of each entry that have one
    effects: Floats  # see `repeat_effects`
    places: np.ndarray  # the published group of each cell
    shown: Floats  # it has a single row, unless it was counted for a table by period
    headcounts: list[list[Headcount]]  # of `shown`

    @property
    def is_shown_exactly(self) -> bool:
        shown, exact = (np.bincount(self.places, counts.sum(0)) for counts in (self.shown, self.exact.n))
        return np.allclose(shown, exact, rtol=1e-12)

    def mostly_lack_outcomes(self, periods: slice) -> bool:
        return bool(self.with_outcome[periods].sum() < self.exact.n[periods].sum() / 2)

    def within(self, periods: slice = slice(None)) -> tuple[Floats, float]:
        """The exact counts in these periods together, and the number of independent rows that they are worth."""
        chosen = self.exact[periods]
        effects = self.effects[:-1][periods]
        effect = effects[0] if len(effects) == 1 else min(self.effects[-1], effects.sum())
        return chosen.n.sum(0), float(chosen.total().effective_n) / effect


def count_population(
    gathering: Gathering,
    passes: Passes,
    sample: str,
    cells_of: Callable[[Rows], Mapping[str, Labels]],
    grouper: Grouper | None = None,
    by_period: bool = False,
) -> dict[str, PopulationCounts]:
    """`cells_of` gives numbered cells for each column. Without a `grouper`, they are in order with the blanks last."""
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

    def task(batch: Batch) -> dict[str, dict[str, Weights]]:
        return {"own": sums(batch.rows), "others": sums(batch.population_only) if batch.population_only else {}}

    def headcounts(part: Passes, weights: Mapping[str, Floats]) -> dict[str, list[Headcount]]:
        flat = {name: counts.ravel() for name, counts in weights.items()}
        most_rows = most_rows_in_population(gathering, sample)
        return headcounts_in_cells(gathering, part, sample, cells_by_period if by_period else cells_of, flat, most_rows)

    merged = passes.run(task, sample)
    merged["others"] = merged["others"] or {name: sums.each(np.zeros_like) for name, sums in merged["own"].items()}
    own, others = (
        {name: weights.n if by_period else weights.n.sum(0, keepdims=True) for name, weights in merged[part].items()}
        for part in ("own", "others")
    )
    own_heads = headcounts(passes, own)
    other_heads = {name: [NOBODY] * counts.size for name, counts in others.items()}
    if has_others(gathering, sample):
        other_heads = headcounts(passes_over(passes, population_only), others)

    least = gathering.config.privacy.least_rows
    counted = {}
    for name, counts in own.items():
        cell = np.arange(counts.size) % counts.shape[1]
        margins = rules.regrouped(own_heads[name], cell), rules.regrouped(other_heads[name], cell)
        places = grouper(name, *margins) if grouper else rules.places_in_population(*margins, least)
        shown, heads = _shown(counts, others[name], own_heads[name], other_heads[name], places, least)
        exact = merged["own"][name] + merged["others"][name]
        counted[name] = PopulationCounts(
            exact, merged["own"][name].n.sum(1), gathering.need(repeat_effects, sample), places, shown, heads
        )
    return counted


def _shown(
    own: Floats,
    others: Floats,
    own_heads: list[Headcount],
    other_heads: list[Headcount],
    places: np.ndarray,
    least: int,
) -> tuple[Floats, list[list[Headcount]]]:
    """Row by row. What is added to a group goes in its first cell, since no output parts a group."""
    shown = own.copy()
    width = own.shape[1]
    first_cells = np.unique(places, return_index=True)[1]
    headcounts = []
    for row in range(len(own)):
        cells = slice(row * width, (row + 1) * width)
        heads = own_heads[cells]
        group_heads = rules.regrouped(other_heads[cells], places)
        group_weights = np.bincount(places, others[row])
        # With no outcomes to subtract, the rows stay where they are.
        hosts = rules.hosts_of(group_heads, group_weights, least) if own.any() else range(len(group_heads))
        for group, host in enumerate(hosts):
            if host >= 0:
                shown[row, first_cells[host]] += group_weights[group]
                heads[first_cells[host]] += group_heads[group]
        headcounts.append(heads)
    return shown, headcounts


def shares_by_period(counts: PopulationCounts, places: np.ndarray, least: int) -> Floats:
    """Each dated period's share in the groups of `places`. NaN where a cell must be withheld."""
    sizes = np.array([np.bincount(places, row) for row in counts.shown])
    withheld = rules.cells_to_withhold([rules.regrouped(row, places) for row in counts.headcounts], sizes, least)
    totals = sizes.sum(1, keepdims=True)
    return np.where(withheld | (totals == 0), np.nan, sizes / np.maximum(totals, 1e-300))[:-1]
