"""Each year's event rate against its mean probability: traffic lights, and the sign of an undeclared cycle."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from validator.batches.groupings import EVERYONE
from validator.batches.values import WHOLE
from validator.checks.base import Case, Concern, NotNeeded, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.cycle import correlation_in_words, correlation_of, loadings_of, long_run, shocks_from
from validator.checks.shared.level import Levels, against_long_run, levels, need_probability
from validator.checks.shared.rating import grades_of
from validator.checks.statuses import broken, worst
from validator.checks.tables import Listing, column, series, table
from validator.results import Axis, Chart, Figure, Subject
from validator.stats.bands import Bands, jeffreys_p
from validator.stats.cycle import Shocks, usual_range
from validator.summaries.breakdowns import grade_groups
from validator.summaries.scores import score_tally
from validator.summaries.years import YearTable, grade_years
from validator.text import capital, listing, percent, plural

MOST_YEARS = 40  # shown in the document


@check(
    "yearly_rates",
    "Rates year by year",
    area="calibration",
    order=6,
    needs=["date"],
    scope="deciding",
    summaries=[score_tally, grade_groups, grade_years],
    method="""Each calendar year, and each grade in it, gets a traffic light from the one-sided Jeffreys test for
    understated risk. The lights are unadjusted and assume independence, so a downturn turns them red even where the
    {probability} is right for the long run. They show when and where, and decide nothing. The long-run average is
    the plain mean of the yearly rates.""",
    rule="""A light is amber with p under {amber_alpha:g} and red under {red_alpha:g}; with no {events} it is green.
    There is a verdict only where no philosophy is declared and years break the rule for periods on both sides.""",
    thresholds={"amber_alpha": 0.05, "red_alpha": 0.01},
)
def yearly_rates(case: Case) -> Result:
    need_probability(case)
    by_grade = case.sample[grade_years]
    if by_grade is None:
        raise NotNeeded("the rows with an outcome do not span several years")
    overall = by_grade.overall()
    dated = np.flatnonzero(overall.is_year)
    years = [overall.years[place] for place in dated]
    bands = overall.cells[dated].with_design_effect(case.sample.effects.level)
    as_periods = replace(case, check="periods")
    shocks = _shocks(as_periods, bands, dated)
    tests = levels(as_periods, bands, shocks)
    average = long_run(case, EVERYONE, overall, case.sample.whole).bands
    lights = _lights(case, bands)
    red = [year for year, light in zip(years, lights, strict=True) if light == "red"]
    concerns = _undeclared_cycle(case, years, bands, tests, average)
    return Result(
        worst(tests.statuses) if concerns else "info",
        _summary(case, years, bands, average, red),
        brief=f"years miss the {case.words.probability} on both sides" if concerns else "",
        figure=Figure(label="Red years", value=len(red), style="count"),
        values={
            "years": len(years),
            "long_run_rate": average.rate.item(),
            "long_run_pd": average.mean_probability.item(),
            "red_years": len(red),
        },
        tables=[_year_table(case, years, bands), *(_grade_tables(case, by_grade, lights) if case.config.grade else ())],
        charts=[_chart(as_periods, years, bands, shocks)] if len(years) > 1 else [],
        concerns=concerns,
    )


def _shocks(case: Case, bands: Bands, dated: np.ndarray) -> Shocks | None:
    if not correlation_of(case):
        return None
    return shocks_from(loadings_of(case, EVERYONE, [WHOLE]).T[dated], bands)


def _lights(case: Case, bands: Bands) -> list[str | None]:
    """None for an empty band."""
    p_values = np.where(bands.events > 0, jeffreys_p(*bands.effective_counts()), 1)
    limits = case.limits
    lights = np.select([p_values < limits["red_alpha"], p_values < limits["amber_alpha"]], ["red", "amber"], "green")
    return [light if n else None for light, n in zip(lights.tolist(), bands.n, strict=True)]


def _summary(case: Case, years: Sequence[str], bands: Bands, average: Bands, red: Sequence[str]) -> str:
    words = case.words

    def rate_in(year: int) -> str:
        return f"{percent(bands.rate[year])} in {years[year]}"

    if len(years) == 1:
        against = f"a mean {words.probability} of {percent(bands.mean_probability[0])}"
        return f"The {words.event} rate is {rate_in(0)}, against {against}. Its light is {_lights(case, bands)[0]}."
    best, worst_year = int(bands.rate.argmin()), int(bands.rate.argmax())
    spread = f"The {words.event} rate runs from {rate_in(best)} to {rate_in(worst_year)}."
    lit = f"The light is red in {listing(red, 6)}." if red else "No year has a red light."
    return f"{spread} The {plural(len(years), 'year')} have {against_long_run(case, average)}. {lit}"


def _undeclared_cycle(case: Case, years: Sequence[str], bands: Bands, tests: Levels, average: Bands) -> list[Concern]:
    off = [place for place, status in enumerate(tests.statuses) if broken(status)]
    too_many = [years[place] for place in off if bands.gap[place] > 0]
    too_few = [years[place] for place in off if bands.gap[place] < 0]
    if case.config.calibration.philosophy or not (too_many and too_few):
        return []
    words = case.words
    evidence = (
        f"There are too many {words.events} in {listing(too_many)}, and too few in {listing(too_few)}. "
        f"The {plural(len(years), 'year')} have {against_long_run(case, average)}."
    )
    action = (
        f"If the {words.probability} is meant as a long-run average, set calibration.philosophy to through_the_cycle, "
        "with the book's calibration.correlation, and run again. If it is meant to follow the economy, it does not: "
        "set point_in_time, and give the model inputs that do."
    )
    title = f"The {words.probability} does not follow the cycle: years miss on both sides"
    subjects = [Subject(kind="period", name=years[place]) for place in off]
    return [Concern(Cause.CYCLE, title, action, evidence=evidence, subjects=subjects)]


def _year_table(case: Case, years: Sequence[str], bands: Bands) -> Listing:
    return table(
        "years",
        f"{capital(case.words.event)} rate by year",
        column("year", "Year", years),
        column("n", "Count", bands.n, "count"),
        column("events", capital(case.words.events), bands.events, "count"),
        column("expected", "Expected", bands.expected, "decimal1"),
        column("rate", "Rate", bands.rate, "percent"),
        column("mean_pd", f"Mean {case.words.probability}", bands.mean_probability, "percent"),
        column("jeffreys_p", "Jeffreys p", jeffreys_p(*bands.effective_counts()), "p"),
        column("light", "Light", _lights(case, bands), "light"),
        note=_lights_note(case),
        appendix=case.config.grade is not None,  # the grid by grade has these lights too
        most_rows=MOST_YEARS,
    )


def _lights_note(case: Case) -> str:
    limits = case.limits
    return (
        f"Lights look for understated risk: amber at a Jeffreys p under {limits['amber_alpha']:g}, "
        f"red under {limits['red_alpha']:g}. They assume independence, and decide nothing."
    )


def _grade_tables(case: Case, by_grade: YearTable, overall: list[str | None]) -> list[Listing]:
    """The lights as a grid, and the figures behind them for the workbook."""
    effects = grades_of(case, ungraded=True).bands.design_effect
    cells = by_grade.cells.with_design_effect(np.repeat(effects, len(by_grade.years)))
    shown = (by_grade.n > 0) & ~by_grade.withheld & by_grade.is_year
    lights = np.where(shown.ravel(), np.array(_lights(case, cells), object), np.array(None))
    in_grades = [
        column(f"grade {grade}", grade, row, "light")
        for grade, row, counts in zip(by_grade.levels, lights.reshape(shown.shape), by_grade.n, strict=True)
        if counts.any()
    ]
    dash = " A dash is an empty cell, a small one, or one that would give a small one away."
    grid = table(
        "lights",
        "Traffic lights by year and grade",
        column("year", "Year", by_grade.years),
        *in_grades,
        column("all", "All", [*overall, None][: len(by_grade.years)], "light"),  # rows with no date come last
        order=np.flatnonzero(by_grade.is_year).tolist(),
        note=_lights_note(case) + ("" if shown[by_grade.n.any(axis=1)][:, by_grade.is_year].all() else dash),
        most_rows=MOST_YEARS,
    )
    figures = table(
        "cells",
        "Jeffreys test by grade and year",
        column("grade", "Grade", np.repeat(by_grade.levels, len(by_grade.years))),
        column("year", "Year", by_grade.years * len(by_grade.levels)),
        column("n", "Count", cells.n, "count"),
        column("events", capital(case.words.events), cells.events, "count"),
        column("mean_pd", f"Mean {case.words.probability}", cells.mean_probability, "percent"),
        column("jeffreys_p", "Jeffreys p", jeffreys_p(*cells.effective_counts()), "p"),
        column("light", "Light", lights, "light"),
        order=np.flatnonzero(shown).tolist(),
        most_rows=0,
    )
    return [grid, figures]


def _chart(case: Case, years: list[str], bands: Bands, shocks: Shocks | None) -> Chart:
    words = case.words
    places = range(len(years))
    mean = bands.mean_probability
    usual = usual_range(mean, shocks.correlation) if shocks else ()
    rate_label = f"{capital(words.event)} rate"
    note = f"With {correlation_in_words(case)}, a large book's rate would lie in the band in 19 years of 20."
    return Chart(
        name="yearly_rates",
        title=f"{rate_label} by year against the {words.probability}, with 95% intervals",
        x=Axis(label="Year"),
        y=Axis(label=rate_label, percent=True, low=0),
        categories=years,
        series=[
            series(places, bands.rate, *bands.rate_interval(), label="Observed", kind="points"),
            series(places, mean, *usual, label=f"Mean {words.probability}"),
        ],
        wide=True,
        headline=case.config.calibration.through_the_cycle,
        note=note if shocks else "",
    )
