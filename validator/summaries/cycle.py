"""What the tests of calibration need in order to allow for an asset correlation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from validator.batches.groupings import EVERYONE, USUAL_ROLES, Grouping, groupings
from validator.batches.reshape import crossed, one_group, weights_of
from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.config.model import Job
from validator.stats.bands import Bands
from validator.stats.basics import ratio
from validator.stats.calibration import Classes, Forecasts
from validator.stats.cycle import given_factor, likeliest_factors, probit, sensitivity
from validator.summaries.base import Gathering, Summary, summary
from validator.summaries.levels import levels_in
from validator.summaries.regression import exact_passes, score_scale
from validator.summaries.scores import score_tally
from validator.summaries.years import bands_in_cells, year_places, year_sums, years_in

BIN_WIDTH, BINS = 0.01, 1000  # of Φ⁻¹(p), from -5 to 5


def cycle_summaries(job: Job) -> list[Summary]:
    """No check lists the loadings, as they cost a pass that only a correlation needs, and a threshold may give one."""
    if job.config.model_type.is_continuous:
        return [year_sums]
    in_thresholds = any(limits.get("correlation") for limits in job.thresholds.values())
    return [year_loadings] if job.config.calibration.assumed_correlation or in_thresholds else []


@summary(by=USUAL_ROLES)
def year_loadings(gathering: Gathering, sample: str) -> dict[Grouping, dict[str, Floats]]:
    """For each level of each breakdown, and the whole: how far its expected events move with each year's factor.

    A correlation by grade is part of these sums. A single one is not, as it may differ from check to check. Where the
    score states no probability, every row is taken to have one of a half.
    """
    scale = gathering.need(score_tally, sample).scale  # undefined for a sample without outcomes
    years = years_in(gathering, sample)
    levels = levels_in(gathering, sample)
    by_grade = gathering.config.calibration.by_grade

    def task(batch: Batch) -> dict[Grouping, dict[str, Floats]]:
        rows = levels.relabel(batch.rows)
        assert rows.score is not None
        p = scale.probability(rows.score) if scale.has_probability else np.full(len(rows), 0.5)
        loadings = weights_of(rows) * sensitivity(p) * _root_correlations(batch.rows, by_grade or 1.0)
        year = year_places(rows, years)
        answer = {}
        for grouping, labels in (groupings(rows) | {EVERYONE: one_group(rows)}).items():
            sums = crossed(labels, year).sums(loadings)
            answer[grouping] = dict(zip(labels.levels, sums.reshape(-1, len(years)), strict=True))
        return answer

    return exact_passes(gathering).run(task, sample)


def _root_correlations(rows: Rows, correlation: float | Mapping[str, float]) -> Any:
    """For all the rows, or for each. One with no grade takes the highest."""
    if not isinstance(correlation, Mapping):
        return np.sqrt(correlation)
    assert rows.grade is not None
    highest = max(correlation.values())
    return np.sqrt([correlation.get(grade, highest) for grade in rows.grade.levels])[rows.grade.codes]


@dataclass(frozen=True)
class MovedScores:
    """The sample in fine cells of year and probability, each moved to the state that its year seems to have been in.

    That takes the level out of a test of shape. No cell may be shown.
    """

    cells: Bands
    year: np.ndarray
    score_bin: np.ndarray
    p: Floats  # as moved
    factors: Floats  # each year's

    def applied(self, groups: Bands) -> Bands:
        """Bands that divide the whole sample by score, safest first, with the events expected in such years."""
        before = np.r_[0, np.bincount(self.score_bin, self.cells.expected).cumsum()]
        after = np.r_[0, np.bincount(self.score_bin, self.cells.n * self.p).cumsum()]
        moved = np.interp(groups.expected.cumsum(), before, after)
        return replace(groups, expected=np.diff(moved, prepend=0))

    @property
    def forecasts(self) -> Classes:
        def of_class(event: bool, weights: Floats, squares: Floats) -> Forecasts:
            held = np.flatnonzero(weights)
            held = held[np.argsort(self.p[held])]
            return Forecasts(event, self.p[held], weights[held], squares[held])

        cells = self.cells
        return of_class(True, cells.events, cells.events_sq), of_class(False, cells.others, cells.others_sq)

    @property
    def uncertainty(self) -> float:
        """The Brier score of forecasting each year's own rate."""
        years = self.cells.regrouped(self.year, self.year.max() + 1)
        return float(np.nansum(years.others * years.rate) / years.n.sum())


@summary(by=["period"])
def moved_scores(gathering: Gathering, sample: str) -> MovedScores | None:
    """None without a correlation."""
    correlation = gathering.config.calibration.assumed_correlation
    scale, sampling = score_scale(gathering.config), gathering.sampling
    if not correlation or not scale.has_probability:
        return None
    whole = gathering.need(score_tally, sample).bands()
    years = years_in(gathering, sample)
    levels = levels_in(gathering, sample)

    def task(batch: Batch) -> dict[str, Any]:
        rows = batch.rows
        assert rows.score is not None
        p = scale.probability(rows.score)
        score_bin = np.clip(probit(p) / BIN_WIDTH + BINS / 2, 0, BINS - 1).astype(np.intp)
        cells = crossed(year_places(levels.relabel(rows), years), Labels.numbered(score_bin, BINS))
        roots = weights_of(rows) * _root_correlations(rows, correlation)
        return {"cells": bands_in_cells(rows, p, cells, sampling), "roots": cells.sums(roots)}

    merged = exact_passes(gathering).run(task, sample)
    filled = np.flatnonzero(merged["cells"].n)
    cells = merged["cells"][filled].with_design_effect(1.0)
    year, score_bin = np.divmod(filled, BINS)
    correlations = ratio(merged["roots"][filled], cells.n) ** 2
    events = np.bincount(year, cells.events).astype(float)
    inflation = whole.inflation(whole.mean_probability).item()
    factors = likeliest_factors(year, cells.n, cells.mean_probability, correlations, events, inflation)
    return MovedScores(
        cells, year, score_bin, given_factor(cells.mean_probability, correlations, factors[year]), factors
    )


@summary(by=["segment", "period"])
def moved_segments(gathering: Gathering, sample: str) -> dict[str, dict[str, float]] | None:
    """By column and level, the events expected in the state that each year seems to have been in."""
    correlation = gathering.config.calibration.assumed_correlation
    if gathering.config.horizons or not correlation or not (moved := gathering.need(moved_scores, sample)):
        return None
    scale, factors = score_scale(gathering.config), moved.factors
    years = years_in(gathering, sample)
    levels = levels_in(gathering, sample)

    def task(batch: Batch) -> dict[str, dict[str, float]]:
        rows = levels.relabel(batch.rows)
        assert rows.score is not None
        correlations = _root_correlations(batch.rows, correlation) ** 2
        p = given_factor(scale.probability(rows.score), correlations, factors[year_places(rows, years).codes])
        expected = weights_of(rows) * p
        return {name: dict(zip(held.levels, held.sums(expected), strict=True)) for name, held in rows.segments.items()}

    return exact_passes(gathering).run(task, sample)
