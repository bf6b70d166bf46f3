"""The periods of a sample's population, and what each is worth as evidence."""

from dataclasses import dataclass

import numpy as np

from validator.batches.groupings import PERIOD
from validator.batches.reshape import one_group, population_only, positions, variance_weights_of
from validator.batches.rows import MISSING, Batch, Floats, Labels, Rows
from validator.batches.values import WHOLE
from validator.engines.passes import Passes
from validator.summaries.base import Gathering, summary
from validator.summaries.design_effects import errors_by_level
from validator.summaries.disclosure import rules
from validator.summaries.disclosure.dominance import summands_of_means
from validator.summaries.disclosure.headcounts import size_groups
from validator.summaries.disclosure.pooling import Sized, in_natural_order
from validator.summaries.disclosure.rules import NOBODY, Headcount
from validator.summaries.population.people import (
    any_has_others,
    has_others,
    most_rows_in_population,
    passes_over,
    scored,
)
from validator.summaries.totals import passes_scored_if_possible


@dataclass(frozen=True)
class Timeline:
    """Each array has an entry for each published period, and a last one for the rows that have none."""

    labels: list[str]  # of the published periods, in order
    periods: list[str]  # before any were joined
    places: np.ndarray  # the published period of each of those, and last of the undated
    hosts: np.ndarray  # where each published period's rows without an outcome are counted; see `rules.hosts_of`

    def place(self, rows: Rows) -> Labels:
        """Each row's entry."""
        size = len(self.labels) + 1
        if rows.period is None:
            return Labels.numbered(np.zeros(len(rows), np.uint8), size)
        each_level = Labels(np.arange(len(rows.period.levels), dtype=np.uint32), rows.period.levels)
        entries = self.places[positions(each_level, self.periods)].astype(np.min_scalar_type(size))
        return Labels.numbered(entries.take(rows.period.codes), size)


UNDATED = Timeline([], [], np.zeros(1, np.intp), np.zeros(1, np.intp))


@summary()
def population_timeline(gathering: Gathering, sample: str) -> Timeline:
    if not gathering.config.date:
        return UNDATED
    least = gathering.config.privacy.least_rows
    passes = passes_scored_if_possible(gathering)

    def sizes_in(part: Passes) -> Sized:
        most_rows = most_rows_in_population(gathering, sample)
        return size_groups(gathering, part, sample, _period, most_rows, summands_of_means(gathering))[PERIOD]

    own = sizes_in(passes)
    others = sizes_in(passes_over(passes, _scored_others)) if has_others(gathering, sample) else {}
    periods = in_natural_order({**own, **others})
    own_heads, other_heads = (_headcounts(sized, periods) for sized in (own, others))
    places = rules.places_in_population(own_heads, other_heads, least)
    dated = places[:-1]
    labels = [rules.range_label(np.array(periods)[dated == place].tolist()) for place in np.unique(dated)]
    if labels and places[-1] == dated[-1]:
        labels[-1] += " or undated"
    size = len(labels) + 1
    weights = np.bincount(dated, [others[period].weight if period in others else 0 for period in periods], size)
    hosts = rules.hosts_of(rules.regrouped(other_heads, places, size), weights, least) if own else np.arange(size)
    return Timeline(labels, periods, places, hosts)


def _period(rows: Rows) -> dict[object, Labels]:
    assert rows.period is not None
    return {PERIOD: rows.period}


def _scored_others(batch: Batch) -> Rows:
    return scored(population_only(batch))


def _headcounts(sized: Sized, periods: list[str]) -> list[Headcount]:
    return [sized[period].headcount if period in sized else NOBODY for period in [*periods, MISSING]]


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
