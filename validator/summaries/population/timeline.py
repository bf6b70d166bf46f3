"""The periods of a sample's population, and what each is worth as evidence."""

from dataclasses import dataclass

import numpy as np

from validator.batches.levels import SumsByLevel, natural_order, places_of, range_label
from validator.batches.reshape import one_group, population, positions, variance_weights_of, weights_by_label
from validator.batches.rows import MISSING, Batch, Floats, Labels, Rows
from validator.batches.values import WHOLE
from validator.stats.sums import Weights
from validator.summaries.base import Gathering, summary
from validator.summaries.design_effects import errors_by_level
from validator.summaries.population.people import any_has_others, most_rows_in_population, scored
from validator.summaries.totals import passes_scored_if_possible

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
