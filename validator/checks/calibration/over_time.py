"""The event rate against its probability over time: each year's light, an undeclared cycle, and the normal test."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from validator.batches.groupings import EVERYONE
from validator.batches.values import WHOLE
from validator.checks.base import Case, Concern, NotNeeded, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import Rule, broken, fails, informs, seen, warns
from validator.checks.shared.backtest import Backtest, Part, backtest, long_run_backtest
from validator.checks.shared.cycle import (
    correlation_in_words,
    correlation_of,
    dated,
    grades_of,
    loadings_of,
    shocks_from,
)
from validator.checks.shared.level import PART_RULE, need_probability, through_the_cycle
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, column, series, table
from validator.results import Axis, Chart, Figure, Subject
from validator.stats import calibration
from validator.stats.bands import Bands, jeffreys_p
from validator.stats.cycle import Shocks, usual_range
from validator.summaries.breakdowns import grade_groups, period_groups
from validator.summaries.cycle import YearTable, grade_years
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, listing, p_is, percent, plural

MOST_YEARS = 40  # shown in the document
AMBER, RED = 0.05, 0.01  # the p-values under which a light has these colours
LIGHTS_NOTE = (
    f"Traffic lights show understated risk: amber for a Jeffreys p below {AMBER}, red below {RED}. "
    "They assume independent observations, and do not affect the verdict."
)
BOTH_SIDES = seen("both_sides", "some years are above the tolerance for periods and others below it")
RULE = Rule(
    [fails(BOTH_SIDES, seen("one_fails", "one of them fails")), warns(BOTH_SIDES), informs()],
    only=lambda case: not case.config.calibration.philosophy,
    reads=PART_RULE.reads,
    borrows=["periods"],
)


@check(
    "yearly_rates",
    "Rates year by year",
    area="calibration",
    order=6,
    needs=["probability", "date"],
    scope="deciding",
    summaries=[score_tally, grade_groups, grade_years],
    method="""Each calendar year, and each grade in it, has a traffic light from the one-sided Jeffreys test for
    understated risk: amber for p below 0.05, red below 0.01, and green if there are no {events}. The lights are
    unadjusted and assume independence, so a downturn turns them red even if the {probability} is right in the long run.
    They do not affect the verdict. The long-run average is the simple average of the annual rates.""",
    rule=RULE,
)
def yearly_rates(case: Case) -> Result:
    need_probability(case)
    by_grade = case.sample[grade_years]
    if by_grade is None or not (through_the_cycle(case) or by_grade.is_year.sum() > 1):
        raise NotNeeded("the outcomes do not span several years")
    overall = by_grade.overall()
    dated = np.flatnonzero(overall.is_year)
    years = [overall.years[place] for place in dated]
    bands = overall.cells[dated].with_design_effect(case.sample.effects.level)
    as_periods = replace(case, check="periods")
    shocks = _shocks(as_periods, bands, dated)
    tested = backtest(as_periods, PART_RULE, list(map(Part, years)), bands, shocks)
    average = long_run_backtest(as_periods, PART_RULE, [Part()], overall, case.sample.whole)
    in_all = f"The {plural(len(years), 'year')} have {average.describe_level([0])}."
    lights = dict(zip(years, _lights(bands), strict=True))
    red = [year for year, light in lights.items() if light == "red"]
    both_sides = len(set(np.sign(bands.gap[tested.off()]))) > 1
    status = RULE.status(case, both_sides=both_sides, one_fails="fail" in tested.level)
    return Result(
        status,
        _summary(case, years, bands, in_all, red),
        brief=f"the {case.words.probability} is too low in some years and too high in others" if broken(status) else "",
        figure=Figure(label="Red years", value=len(red), style="count"),
        values={
            "years": len(years),
            "long_run_rate": average.test.observed,
            "long_run_pd": average.test.predicted,
            "red_years": len(red),
        },
        tables=[_year_table(case, years, bands), *(_grade_tables(case, by_grade, lights) if case.config.grade else ())],
        charts=[_chart(as_periods, years, bands, shocks)] if len(years) > 1 else [],
        concerns=[_undeclared_cycle(tested, in_all)],
    )


def _shocks(case: Case, bands: Bands, dated: np.ndarray) -> Shocks | None:
    if not correlation_of(case):
        return None
    return shocks_from(loadings_of(case, EVERYONE, [WHOLE]).T[dated], bands)


def _lights(bands: Bands) -> list[str | None]:
    """None for an empty band."""
    p_values = np.where(bands.events > 0, jeffreys_p(*bands.effective_counts()), 1)
    lights = np.select([p_values < RED, p_values < AMBER], ["red", "amber"], "green")
    return [light if n else None for light, n in zip(lights.tolist(), bands.n, strict=True)]


def _summary(case: Case, years: Sequence[str], bands: Bands, in_all: str, red: Sequence[str]) -> str:
    words = case.words

    def rate_in(year: int) -> str:
        return f"{percent(bands.rate[year])} in {years[year]}"

    if len(years) == 1:
        against = f"a mean {words.probability} of {percent(bands.mean_probability[0])}"
        return f"The {words.event} rate is {rate_in(0)}, against {against}. Its traffic light is {_lights(bands)[0]}."
    best, worst_year = int(bands.rate.argmin()), int(bands.rate.argmax())
    spread = f"The {words.event} rate ranges from {rate_in(best)} to {rate_in(worst_year)}."
    lit = f"The traffic light is red in {listing(red, 6)}." if red else "No year has a red light."
    return f"{spread} {in_all} {lit}"


def _undeclared_cycle(tested: Backtest, in_all: str) -> Concern:
    words, off = tested.case.words, sorted(tested.off())
    too_many, too_few = (
        listing(tested.parts[row].level for row in off if sign * tested.test.gap[row] > 0) for sign in (1, -1)
    )
    return Concern(
        Cause.CYCLE,
        f"The {words.probability} does not follow the cycle: it is too low in some years and too high in others",
        f"If the {words.probability} is meant as a long-run average, review it as one. "
        "If it is meant to follow the economy, add inputs that are sensitive to it.",
        evidence=f"There are too many {words.events} in {too_many}, and too few in {too_few}. {in_all}",
        hint="Set calibration.philosophy to point_in_time, or to through_the_cycle with calibration.correlation.",
        subjects=[Subject(kind="period", name=tested.parts[row].level) for row in off],
    )


def _year_table(case: Case, years: Sequence[str], bands: Bands) -> Listing:
    return table(
        "years",
        f"{capital(case.words.event)} rate by year",
        column("year", "Year", years),
        column("n", "Count", bands.n, "count"),
        column("events", capital(case.words.events), bands.events, "count"),
        column("expected", "Expected", bands.expected, "decimal1"),
        column("rate", f"{capital(case.words.event)} rate", bands.rate, "percent"),
        column("mean_pd", f"Mean {case.words.probability}", bands.mean_probability, "percent"),
        column("jeffreys_p", "Jeffreys p", jeffreys_p(*bands.effective_counts()), "p"),
        column("light", "Light", _lights(bands), "light"),
        note=LIGHTS_NOTE,
        appendix=case.config.grade is not None,  # the grid by grade has these lights too
        most_rows=MOST_YEARS,
    )


def _grade_tables(case: Case, by_grade: YearTable, overall: dict[str, str | None]) -> list[Listing]:
    """The lights as a grid, and the figures behind them for the workbook."""
    effects = grades_of(case, ungraded=True).bands.design_effect
    cells = by_grade.cells.with_design_effect(np.repeat(effects, len(by_grade.years)))
    shown = (by_grade.n > 0) & ~by_grade.withheld & by_grade.is_year
    lights = np.where(shown.ravel(), np.array(_lights(cells), object), np.array(None))
    in_grades = [
        column(f"grade {grade}", grade, row, "light")
        for grade, row, counts in zip(by_grade.levels, lights.reshape(shown.shape), by_grade.n, strict=True)
        if counts.any()
    ]
    dash = f" A dash marks a cell that is empty, or suppressed for confidentiality. {SHOWN_WITHOUT_PRIVACY}"
    grid = table(
        "lights",
        "Traffic lights by year and grade",
        column("year", "Year", by_grade.years),
        *in_grades,
        column("all", "All", map(overall.get, by_grade.years), "light"),
        order=np.flatnonzero(by_grade.is_year).tolist(),
        note=LIGHTS_NOTE + ("" if shown[by_grade.n.any(axis=1)][:, by_grade.is_year].all() else dash),
        most_rows=MOST_YEARS,
        appendix=True,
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


@check(
    "normal_test",
    "Multi-period normal test",
    area="segments",
    order=3,
    needs=["probability", "date"],
    scope="deciding",
    summaries=[score_tally, period_groups],
    method="""Each period's error is its {event} rate minus its mean {probability}. For T periods, z = Σ errors ÷ (√T ×
    their standard deviation), and a small p means understated risk. The test allows for shocks common to a period. It
    has no verdict, as it ignores autocorrelation, which overlapping outcome windows cause. With few periods, the
    p-value from Student's t is the more reliable.""",
)
def normal_test(case: Case) -> Result:
    need_probability(case)
    words = case.words
    bands = dated(case).bands
    errors = bands.rate - bands.mean_probability
    z, p_normal, p_student = calibration.normal_test(errors)
    how_often = f"{(errors > 0).sum()} of {plural(len(errors), 'period')}"
    p_values = f"{p_is(p_normal)} (normal) and {p_is(p_student)} (Student's t)"
    return Result(
        "info",
        f"The {words.event} rate is above the mean {words.probability} in {how_often}. "
        f"The one-sided test for understated risk gives z = {decimal(z, 2)}, with {p_values}.",
        figure=Figure(label="p", value=p_student, style="p"),
        values={"z": z, "p_value": p_normal, "student_p": p_student, "periods": len(errors)},
        appendix=True,
    )
