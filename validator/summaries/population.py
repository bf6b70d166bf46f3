"""Every row of a sample, with an outcome or without: its borrowers, its periods, and its exact counts by cell."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from validator.batches.groupings import SumsByLevel, natural_order, places_of, range_label
from validator.batches.reshape import (
    crossed,
    one_group,
    population,
    positions,
    take,
    variance_weights_of,
    weights_by_label,
)
from validator.batches.rows import MISSING, WHOLE, Batch, Floats, Labels, Rows
from validator.engines.passes import ChangedPasses, Passes, merge
from validator.stats.basics import ratio
from validator.stats.sums import Weights
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import CountedCells, cells_in
from validator.summaries.census import Census, census_by_sample, census_task
from validator.summaries.design_effects import errors_by_level
from validator.summaries.totals import passes_scored_if_possible, sample_totals


def passes_over(passes: Passes, rows_of: Callable[[Batch], Rows]) -> Passes:
    """Passes by batch in which a task sees other rows than those with an outcome."""
    return ChangedPasses(passes, lambda batch, _: replace(batch, rows=rows_of(batch)), lambda rows, _: rows)


def scored(rows: Rows) -> Rows:
    missing = np.zeros(0, bool) if rows.score is None else np.isnan(rows.score)
    return take(rows, ~missing) if missing.any() else rows


def has_others(gathering: Gathering, sample: str) -> bool:
    """Whether the population is more than the rows that performance is measured on."""
    return gathering.need(sample_totals, sample).population_only > 0


def any_has_others(gathering: Gathering) -> bool:
    return any(has_others(gathering, sample) for sample in gathering.gathered.samples)


@summary("once")
def population_census(gathering: Gathering, reference: str) -> dict[str, Census]:
    """Empty where the config has no `id`."""
    with_outcomes = gathering.need(census_by_sample, reference)
    if not (gathering.config.id and any_has_others(gathering)):
        return with_outcomes
    census = gathering.engine.run_by_borrower(census_task(gathering, counts_table=False), everyone=True)
    if gathering.config.is_table_of_counts:  # only its outcomes tell a line's two rows from a duplicate
        census |= {name: replace(census[name], duplicates=own.duplicates) for name, own in with_outcomes.items()}
    return census


def most_rows_in_population(gathering: Gathering, sample: str) -> int:
    census = gathering.need(population_census, sample).get(sample)
    return max(1, census.most_rows) if census else 1


FEWEST_ROWS = 5  # a period with fewer has no distribution to speak of, and joins a neighbour


@dataclass(frozen=True)
class Timeline:
    """Its entries are the periods, and last the rows that have none."""

    labels: list[str]  # of the periods, in order
    periods: list[str]  # before any were joined
    places: np.ndarray  # the entry of each of those, and last of the undated

    def place(self, rows: Rows) -> Labels:
        """Each row's entry."""
        size = len(self.labels) + 1
        if rows.period is None:
            return Labels.numbered(np.zeros(len(rows), np.uint8), size)
        each_level = Labels(np.arange(len(rows.period.levels), dtype=np.uint32), rows.period.levels)
        entries = self.places[positions(each_level, self.periods)].astype(np.min_scalar_type(size))
        return Labels.numbered(entries.take(rows.period.codes), size)


@summary()
def population_timeline(gathering: Gathering, sample: str) -> Timeline:
    if not gathering.config.date:
        return Timeline([], [], np.zeros(1, np.intp))
    sampling = gathering.sampling

    def task(batch: Batch) -> SumsByLevel[str, Weights]:
        rows = scored(population(batch))
        assert rows.period is not None
        return SumsByLevel(rows.period.levels, weights_by_label(rows, rows.period, sampling))

    sizes = passes_scored_if_possible(gathering).run(task, sample)
    periods = sorted(sizes.where(sizes.sums.n > 0).keys() - {MISSING}, key=natural_order)
    starts, held = [0], 0.0
    for place, period in enumerate(periods):
        held += float(sizes[period].effective_n)
        if held >= FEWEST_ROWS:
            starts, held = [*starts, place + 1], 0
    dated = places_of(starts[:-1] or [0], len(periods))  # any that are left over join the last
    labels = [range_label(np.array(periods)[dated == place].tolist()) for place in np.unique(dated)]
    return Timeline(labels, periods, np.r_[dated, len(labels)])


@summary()
def repeat_effects(gathering: Gathering, sample: str) -> Floats:
    """The design effect of borrowers who repeat, on each entry of the timeline and then on the whole sample."""
    timeline = gathering.need(population_timeline, sample)
    size = len(timeline.labels) + 1
    if most_rows_in_population(gathering, sample) == 1:
        return np.ones(size + 1)
    sampling = gathering.sampling

    def task(samples: dict[str, Rows]) -> dict | None:
        rows = samples[sample]
        if not len(rows):
            return None
        shares = {"size": np.sqrt(variance_weights_of(rows, sampling))}
        return {
            "periods": errors_by_level(rows, timeline.place(rows), shares)["size"],
            "whole": errors_by_level(rows, one_group(rows), shares)["size"],
        }

    merged = gathering.engine.run_by_borrower(task, everyone=any_has_others(gathering))
    assert merged is not None
    return np.array([errors.design_effect for errors in [*merged["periods"].values(), merged["whole"][WHOLE]]])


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
