"""The population's mix of grades, against its baseline and by period."""

from dataclasses import dataclass

import numpy as np

from validator.batches.levels import range_label
from validator.batches.reshape import placed, population
from validator.batches.rows import MISSING, OTHER, Floats, Labels, Rows
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import size_groups
from validator.summaries.levels import grade_scale
from validator.summaries.population.counts import PopulationCounts, count_population
from validator.summaries.population.drift import Drift, drift_baseline, drift_of
from validator.summaries.population.people import most_rows_in_population, passes_over, scored
from validator.summaries.totals import passes_scored_if_possible

MOST_BANDS = 6  # of neighbouring grades, in the mix by period


@dataclass(frozen=True)
class GradeMix:
    drift: Drift
    labels: list[str]  # of its bins, safest first
    bands: list[str]
    shares: Floats  # a row for each period and a column for each band


@summary("deciding")
def grade_mix(gathering: Gathering, sample: str) -> GradeMix | None:
    baseline = gathering.need(drift_baseline, sample)
    if baseline is None:
        return None
    now = gathering.need(_grade_counts, sample)
    drift = drift_of(gathering, sample, gathering.need(_grade_counts, baseline.sample), now)
    names = np.array([*gathering.need(_grade_names, sample).values(), MISSING])

    def label(cells: np.ndarray) -> str:
        named = [name for name in names[cells].tolist() if name]
        if not named:
            return OTHER
        return range_label(named) + (" and others" if len(named) < cells.sum() else "")

    occupied = np.flatnonzero(drift.before + drift.now)
    bands = np.array_split(occupied, min(MOST_BANDS, len(occupied)))
    band_of_cell = np.searchsorted([band[-1] for band in bands[:-1]], drift.places)
    in_use = np.isin(drift.places, occupied)
    return GradeMix(
        drift=drift,
        labels=[label(drift.places == place) for place in range(len(drift.now))],
        bands=[label((band_of_cell == band) & in_use) for band in range(len(bands))],
        shares=now.shares_by_period(band_of_cell),
    )


@summary("once")
def _grade_names(gathering: Gathering, _: str) -> dict[str, str]:
    """Every grade, safest first, with its name. Off a declared scale, one that is small in every sample has none."""
    config = gathering.config
    assert config.grade is not None
    if config.grade.order:
        return {grade: grade for grade in config.grade.order}
    passes = passes_over(passes_scored_if_possible(gathering), lambda batch: scored(population(batch)))
    sizes = [
        size_groups(gathering, passes, sample, _grade, most_rows_in_population(gathering, sample), alone=True)["grade"]
        for sample in config.samples
    ]
    large = {grade for sized in sizes for grade, size in sized.items() if size.may_be_named}
    return {grade: grade if grade in large else "" for grade in grade_scale(config, sizes)}


def _grade(rows: Rows) -> dict[str, Labels]:
    assert rows.grade is not None
    return {"grade": rows.grade}


@summary()
def _grade_counts(gathering: Gathering, sample: str) -> PopulationCounts:
    scale = list(gathering.need(_grade_names, sample))

    def cells_of(rows: Rows) -> dict[str, Labels]:
        return {"grade": placed(_grade(rows)["grade"], scale)}

    return count_population(gathering, passes_scored_if_possible(gathering), sample, cells_of)["grade"]
