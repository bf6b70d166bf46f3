"""A sample's grades, periods and years, and the correlation through which a year moves them all."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from validator.batches.groupings import EVERYONE, Grouping
from validator.batches.rows import MISSING, WHOLE
from validator.checks.base import Case
from validator.errors import Undefined
from validator.outcomes.kind import Groups
from validator.stats.bands import Bands
from validator.stats.basics import Floats
from validator.stats.cycle import Shocks, are_full_years, sensitivity
from validator.summaries.cycle import Years, YearTable, grade_years, year_loadings, year_of, year_sums
from validator.text import plural


def grades_of(case: Case, ungraded: bool = False) -> Groups:
    """The sample on the whole scale, empty grades included. With `ungraded`, any rows that have no grade come last."""
    grades = case.sample.grades
    assert grades is not None
    if list(grades.levels) == [MISSING]:
        raise Undefined("no row has a grade")
    blank = [MISSING] if ungraded and MISSING in grades.levels else []
    return grades.select([*case.sample.published_levels.published_scale(), *blank])


def dated(case: Case) -> Groups:
    """Without the rows that have no date."""
    periods = case.sample.periods
    assert periods is not None
    return periods.select([period for period in periods.levels if period != MISSING])


def correlation_of(case: Case) -> float | dict[str, float]:
    """The config's, or else the check's own threshold."""
    if "calibration.correlation" not in case.type.settings:
        return 0.0
    assumed = case.config.calibration.assumed_correlation
    return case.limits.get("correlation", 0.0) if assumed is None else assumed


def correlation_in_words(case: Case) -> str:
    correlation = correlation_of(case)
    if isinstance(correlation, dict):
        return f"asset correlations of {min(correlation.values()):g} to {max(correlation.values()):g} by grade"
    return f"an asset correlation of {correlation:g}"


def full_years(case: Case) -> dict[str, bool]:
    """For each calendar year that has outcomes, whether it has enough to count as a year."""
    rows_by_year: dict[str, float] = defaultdict(float)
    for period, rows in case.sample.totals.observed_periods.items():
        rows_by_year[year_of(period)] += rows
    return dict(zip(rows_by_year, are_full_years(np.array([*rows_by_year.values()])).tolist(), strict=True))


def loss_years(case: Case) -> Years | None:
    """For an LGD or a CCF through the cycle."""
    return case.sample[year_sums] if case.config.averages_over_defaults and case.sample.has_outcomes else None


def years_spanned(case: Case) -> int:
    if years := loss_years(case):
        return len(years.full)
    return sum(full_years(case).values())


def cycle_note(case: Case) -> str:
    """Empty where no cycle is allowed for."""
    if loss_years(case) and years_spanned(case) > 1:
        return f"The test allows for the cycle, estimated from the variation across {years_spanned(case)} years."
    if not (correlation_of(case) and case.sample.tally.scale.has_probability):
        return ""
    years = years_spanned(case)
    draws = (
        f"each of {plural(years, 'year')} an independent draw of the economy"
        if years > 1
        else "the whole sample as one draw of the economy"
    )
    note = f"The test allows for {correlation_in_words(case)}, with {draws}."
    if case.config.calibration.through_the_cycle and case.config.calibration.correlation is None:
        note += " That value is assumed, as none is declared."
    return note


def moved_note(case: Case) -> str:
    words = case.words
    moved = f"each {words.probability} is first conditioned on the economy that its year's {words.events} imply"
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


def shocks_of(case: Case, grouping: Grouping, levels: Sequence[str], bands: Any, weights: Floats | int = 1) -> Shocks:
    """For these levels of a breakdown, whose bands are given, with any `weights` on their years."""
    if not correlation_of(case):
        return Shocks(np.zeros(len(bands)), np.ones(len(bands)))
    if not case.sample.tally.scale.has_probability:
        bands = bands.expecting(0.5)  # as the loadings are
    return shocks_from(loadings_of(case, grouping, levels) * weights, bands)


def sample_shocks(case: Case) -> Shocks:
    return shocks_of(case, EVERYONE, [WHOLE], case.sample.whole)


def long_run_table(case: Case) -> YearTable | None:
    """Where a PD's long-run averages decide: through the cycle, with several years."""
    is_of_years = case.config.calibration.through_the_cycle and not case.type.is_continuous
    table = case.sample[grade_years] if is_of_years else None
    return table if table and table.is_year.sum() > 1 else None
