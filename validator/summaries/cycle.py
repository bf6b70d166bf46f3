"""Outcomes and estimates in each calendar year, and what the tests need in order to allow for an asset correlation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from validator.batches.groupings import (
    GRADE,
    PERIOD,
    USUAL_ROLES,
    Grouping,
    SumsByLevel,
    with_everyone,
)
from validator.batches.reshape import crossed, one_group, positions, weights_of
from validator.batches.rows import MISSING, WHOLE, Batch, Floats, Labels, Rows
from validator.batches.scale import score_scale
from validator.config.model import Job
from validator.config.spelling import name_key
from validator.outcomes.tally import bands_by_label
from validator.stats.bands import Bands
from validator.stats.basics import ratio
from validator.stats.calibration import Classes, Forecasts
from validator.stats.cycle import are_full_years, given_factor, likeliest_factors, long_run_weights, probit, sensitivity
from validator.stats.sums import Sums
from validator.summaries.base import Gathering, Summary, summary
from validator.summaries.breakdowns import segment_period_grid
from validator.summaries.cells import cells_in
from validator.summaries.exposure.largest import balances_of
from validator.summaries.levels import levels_in
from validator.summaries.regression import exact_passes
from validator.summaries.scores import score_tally


def year_of(period: str) -> str:
    """Months or quarters that were joined count toward the year in which they begin. Joined years keep their name."""
    return period[:4] if period[4:5] == "-" else period


def years_in(gathering: Gathering, sample: str) -> list[str]:
    """In order. Rows with no date come last, as one more draw; without dates they are the only one."""
    if not gathering.config.date:
        return [MISSING]
    levels = levels_in(gathering, sample)
    years = {year_of(levels.poolings[PERIOD].name(period)) for period in levels.sizes[PERIOD]}
    return sorted(years, key=lambda year: (year == MISSING, year))


def year_places(rows: Rows, years: Sequence[str]) -> Labels:
    """Each row's place among the years. Its period must have the published name."""
    if rows.period is None:
        return one_group(rows)
    labels = Labels(rows.period.codes, tuple(map(year_of, rows.period.levels)))
    return Labels.numbered(positions(labels, years), len(years))


@dataclass(frozen=True)
class YearTable:
    """A row for each level and a column for each year. A cell that is `withheld` must not be shown."""

    levels: list[str]
    years: list[str]
    cells: Bands  # row by row
    withheld: np.ndarray

    @property
    def n(self) -> Floats:
        return self.cells.n.reshape(self.withheld.shape)

    @property
    def has_withheld(self) -> bool:
        return bool(self.withheld.any())

    @property
    def is_year(self) -> np.ndarray:
        """Rows in a year that is not full count as undated ones do."""
        is_dated = np.array(self.years) != MISSING
        return is_dated & are_full_years(self.n.sum(axis=0) * is_dated)

    @property
    def weights(self) -> Floats:
        """Of each cell in its level's long-run average. Withheld cells are pooled, or it would tell of them."""
        return long_run_weights(self.n, self.is_year, self.withheld)

    def overall(self) -> "YearTable":
        """All the levels as one."""
        columns = np.tile(np.arange(len(self.years)), len(self.levels))
        cells = self.cells.regrouped(columns, len(self.years)).with_design_effect(1.0)
        return YearTable([WHOLE], self.years, cells, np.zeros((1, len(self.years)), bool))


@summary(by=["grade", "period"])
def grade_years(gathering: Gathering, sample: str) -> YearTable | None:
    """On the published scale, with any rows that have no grade last. None where it has no rates to compare."""
    config = gathering.config
    years = years_in(gathering, sample)
    least_years = 1 if config.calibration.through_the_cycle else 2
    if config.model_type.is_continuous or len(set(years) - {MISSING}) < least_years:
        return None
    grades = [WHOLE]
    if config.grade:
        levels = levels_in(gathering, sample)
        has_blanks = MISSING in map(levels.poolings[GRADE].name, levels.sizes[GRADE])
        grades = [*levels.published_scale(), *([MISSING] if has_blanks else [])]
    shape = len(grades), len(years)
    scale, sampling = score_scale(config), gathering.sampling

    def cells_of(rows: Rows) -> dict[str, Labels]:
        down = one_group(rows) if rows.grade is None else Labels.numbered(positions(rows.grade, grades), len(grades))
        return {"years": crossed(down, year_places(rows, years))}

    def task(batch: Batch) -> Bands:
        return bands_by_label(batch.rows, cells_of(batch.rows)["years"], scale.probability_or(0, batch.rows), sampling)

    passes = gathering.passes
    cells = passes.run(task, sample).with_design_effect(1.0)
    counts = cells.n.reshape(shape)
    withheld = np.zeros(shape, bool)
    if config.grade:
        table = cells_in(gathering, passes, sample, cells_of, {"years": counts})["years"]
        withheld = table.withheld(anyway=_partly_in_grid(gathering, sample, grades, years, counts))
    return YearTable(grades, years, cells, withheld)


def _partly_in_grid(gathering: Gathering, sample: str, grades: list[str], years: list[str], counts: Floats) -> Floats:
    """Where the grid of segments by period is of grades, the cells that hold rows which it withholds."""
    config = gathering.config
    assert config.grade is not None
    exposed = np.zeros(counts.shape, bool)
    if not config.segments or name_key(config.segments[0]) != name_key(config.grade.column):
        return exposed
    grid = gathering.need(segment_period_grid, sample)
    assert grid is not None
    shown = np.zeros(counts.shape)
    for grade, sizes in zip(grid.segments, grid.cells.bands.n.reshape(len(grid.segments), -1), strict=True):
        np.add.at(shown[grades.index(grade)], [years.index(year_of(period)) for period in grid.periods], sizes)
    in_grid = np.outer(np.isin(grades, grid.segments), np.isin(years, [year_of(period) for period in grid.periods]))
    return in_grid & ~np.isclose(shown, counts)


@dataclass(frozen=True)
class YearSums(Sums):
    n: Floats
    observed: Floats
    expected: Floats
    final: Floats  # the estimates with their margin
    exposure: Floats  # this and the losses may only rank the years, as one large loan could be most of them
    losses: Floats

    @property
    def mean(self) -> Floats:
        return ratio(self.observed, self.n)


class Years(SumsByLevel[str, YearSums]):
    """In order, with any rows that have no date last."""

    @property
    def full(self) -> "Years":
        is_dated = np.array(self.levels) != MISSING
        return self.where(is_dated & are_full_years(self.sums.n * is_dated))


@summary(by=["period"])
def year_sums(gathering: Gathering, sample: str) -> Years | None:
    """For any kind of outcome. None unless there is a margin to measure, or a rate to judge through the cycle."""
    config, scale = gathering.config, score_scale(gathering.config)
    if not (config.best_estimate or config.averages_over_defaults):
        return None
    years = years_in(gathering, sample)

    def task(batch: Batch) -> YearSums:
        rows = batch.rows
        assert rows.score is not None
        year, weights = year_places(rows, years), weights_of(rows)
        final = rows.score if rows.final_score is None else rows.final_score
        owed = 0 if rows.exposure is None else balances_of(rows)
        terms = (1, rows.outcome, scale.prediction(rows.score), scale.prediction(final), owed, owed * rows.outcome)
        return YearSums(*(year.sums(weights * term) for term in terms))

    sums = gathering.passes.run(task, sample)
    return Years(years, sums).where(sums.n > 0)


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
        p = scale.probability_or(0.5, rows)
        loadings = weights_of(rows) * sensitivity(p) * _root_correlations(batch.rows, by_grade or 1.0)
        year = year_places(rows, years)
        answer = {}
        for grouping, labels in with_everyone(rows).items():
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
        return {"cells": bands_by_label(rows, cells, p, sampling), "roots": cells.sums(roots)}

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
        return {name: held.totals(expected) for name, held in rows.segments.items()}

    return exact_passes(gathering).run(task, sample)
