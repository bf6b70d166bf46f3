"""Outcomes and estimates in each calendar year, overall and by grade."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.batches.groupings import GRADE, PERIOD
from validator.batches.levels import SumsByLevel
from validator.batches.reshape import crossed, one_group, positions, weights_of
from validator.batches.rows import MISSING, Batch, Floats, Labels, Rows
from validator.batches.values import WHOLE
from validator.config.spelling import name_key
from validator.outcomes.binary.measures import class_counts
from validator.stats.bands import Bands
from validator.stats.basics import ratio
from validator.stats.cycle import are_full_years, long_run_weights
from validator.stats.sums import Sums
from validator.summaries.base import Gathering, summary
from validator.summaries.breakdowns import segment_period_grid
from validator.summaries.cells import cells_in
from validator.summaries.exposure.largest import balances_of
from validator.summaries.levels import levels_in
from validator.summaries.regression import score_scale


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


def bands_in_cells(rows: Rows, p: Floats, cells: Labels, sampling: bool) -> Bands:
    """Once batches are added up, the design effect must be set afresh."""
    weights = weights_of(rows)
    expected, p_squared, p_cubed = (cells.sums(weights * p**power) for power in (1, 2, 3))
    counts = vars(class_counts(rows, cells, sampling))
    no_effect = np.ones(len(expected))
    return Bands(**counts, expected=expected, p_squared=p_squared, p_cubed=p_cubed, design_effect=no_effect)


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
    if config.model_type.is_continuous or len(set(years) - {MISSING}) < (
        1 if config.calibration.through_the_cycle else 2
    ):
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
        rows = batch.rows
        assert rows.score is not None
        p = scale.probability(rows.score) if scale.has_probability else np.zeros(len(rows))
        return bands_in_cells(rows, p, cells_of(rows)["years"], sampling)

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
