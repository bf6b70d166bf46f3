"""The credit cycle as the checks see it: the correlation, each band's years, and long-run averages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.batches.groupings import EVERYONE, GRADE, Grouping
from validator.batches.values import WHOLE
from validator.checks.base import Case
from validator.outcomes.groups import Groups
from validator.stats.bands import Bands
from validator.stats.basics import Floats
from validator.stats.cycle import Shocks, sensitivity
from validator.summaries.cycle import year_loadings
from validator.summaries.years import YearTable, grade_years, year_of
from validator.text import plural


def correlation_of(case: Case) -> float | dict[str, float]:
    """The config's, or else the check's own threshold."""
    assumed = case.config.calibration.assumed_correlation
    return case.limits.get("correlation", 0.0) if assumed is None else assumed


def correlation_in_words(case: Case) -> str:
    correlation = correlation_of(case)
    if isinstance(correlation, dict):
        return f"asset correlations of {min(correlation.values()):g} to {max(correlation.values()):g} by grade"
    return f"an asset correlation of {correlation:g}"


def years_spanned(case: Case) -> int:
    """The calendar years that have rows."""
    return len({year_of(period) for period in case.sample.totals.periods})


def cycle_note(case: Case) -> str:
    """Empty where no correlation is allowed for."""
    if not correlation_of(case):
        return ""
    years = years_spanned(case)
    draws = f"each of {plural(years, 'year')} a draw of its own" if years > 1 else "the sample as one draw"
    note = f"The test allows for {correlation_in_words(case)}, with {draws}."
    if case.config.calibration.through_the_cycle and case.config.calibration.correlation is None:
        note += " That value is assumed, as calibration.correlation is not set."
    return note


def moved_note(case: Case) -> str:
    words = case.words
    moved = f"each {words.probability} is first moved to the economy that its year's {words.events} suggest"
    return f"To allow for {correlation_in_words(case)}, {moved}."


def loadings_of(case: Case, grouping: Grouping, levels: Sequence[str]) -> Floats:
    """A row for each level and a column for each year. There must be a correlation."""
    loadings = case.sample[year_loadings]
    none = np.zeros_like(loadings[EVERYONE][WHOLE])
    table = np.array([loadings[grouping].get(level, none) for level in levels])
    correlation = correlation_of(case)
    return table if isinstance(correlation, dict) else table * np.sqrt(correlation)


def shocks_from(loadings: Floats, bands: Bands) -> Shocks:
    return Shocks.of(loadings, bands.n * sensitivity(bands.mean_probability))


def _shocks_of(
    case: Case, grouping: Grouping, levels: Sequence[str], bands: Bands, weights: Floats | int = 1
) -> Shocks:
    """For these levels of a breakdown, whose bands are given, with any `weights` on their years."""
    if not correlation_of(case):
        return Shocks(np.zeros(len(bands)), np.ones(len(bands)))
    if not case.sample.tally.scale.has_probability:
        bands = bands.expecting(0.5)  # as the loadings are
    return shocks_from(loadings_of(case, grouping, levels) * weights, bands)


def group_shocks(case: Case, grouping: Grouping, groups: Groups) -> Shocks:
    return _shocks_of(case, grouping, groups.levels, groups.bands)


def sample_shocks(case: Case) -> Shocks:
    return _shocks_of(case, EVERYONE, [WHOLE], case.sample.whole)


@dataclass(frozen=True)
class Tested:
    """Bands as the level rule tests them. Through the cycle, their rates and probabilities are long-run averages."""

    bands: Bands
    shocks: Shocks
    years: np.ndarray | None = None  # how many each average is of; None where the bands are plain counts

    @property
    def correlation(self) -> Floats:
        """Of the one draw that stands for each band's years."""
        return self.shocks.as_one_draw(self.bands.mean_probability)


def whole_as_tested(case: Case) -> Tested:
    table = _long_run_table(case)
    if table is None:
        return Tested(case.sample.whole, sample_shocks(case))
    return long_run(case, EVERYONE, table.overall(), case.sample.whole)


def grades_as_tested(case: Case, grades: Groups) -> Tested:
    """`grades` include the rows that have none."""
    table = _long_run_table(case)
    if table is None:
        return Tested(grades.bands, group_shocks(case, GRADE, grades))
    return long_run(case, GRADE, table, grades.bands)


def _long_run_table(case: Case) -> YearTable | None:
    table = case.sample[grade_years] if case.config.calibration.through_the_cycle else None
    return table if table and table.is_year.sum() > 1 else None


def long_run(case: Case, grouping: Grouping, table: YearTable, counted: Bands) -> Tested:
    """`counted` has the table's levels over all years, with their design effects."""
    weights = table.weights
    bands = table.cells.weighted_rows(weights, counted.design_effect)
    years = ((table.n > 0) & table.is_year).sum(axis=1)
    return Tested(bands, _shocks_of(case, grouping, table.levels, bands, weights), years)
