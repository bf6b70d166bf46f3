"""Each grade's events against those that its probability implies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import LEVELS, Cause
from validator.checks.shared.chance import STRICT_ALPHA
from validator.checks.shared.cycle import Tested, cycle_note, grades_as_tested
from validator.checks.shared.level import (
    LEVEL,
    LEVEL_RULE,
    Levels,
    against_expected,
    against_long_run,
    direction,
    levels,
    need_probability,
    probability_axis,
    remedy,
    tolerance_note,
    too_few_to_tell,
)
from validator.checks.shared.rating import grades_of
from validator.checks.statuses import broken, worst
from validator.checks.tables import Listing, column, series, table
from validator.outcomes.groups import Groups
from validator.results import Axis, Chart, Figure, Subject
from validator.stats.bands import binomial_p, jeffreys_p
from validator.stats.reliability import probability_interval
from validator.summaries.breakdowns import grade_groups
from validator.summaries.scores import score_tally
from validator.summaries.years import grade_years
from validator.text import capital, listing, plural


@check(
    "grade_backtest",
    "Back-test by grade",
    area="grades",
    order=1,
    needs=["grade"],
    summaries=[score_tally, grade_groups, grade_years],
    method="""Each grade's {events} are set against its mean {probability}; through the cycle, the plain mean of its
    yearly rates is. The status rests on the two-sided exact test with Holm's adjustment across grades, so a grade
    with no {events} can never count as understated. An asset correlation widens the test as it does for the whole
    sample. With sampling weights or repeated identifiers, the counts are scaled to their effective size.
    results.json and the workbook also hold the one-sided, unadjusted Jeffreys and binomial p-values.""",
    rule="For each grade, with Holm's adjustment. " + LEVEL_RULE,
    thresholds=LEVEL,
    strict=STRICT_ALPHA,
)
def grade_backtest(case: Case) -> Result:
    need_probability(case)
    grades = grades_of(case, ungraded=True)
    tested = grades_as_tested(case, grades)
    tests = levels(case, tested.bands, tested.shocks)
    off = [row for row, status in enumerate(tests.statuses) if broken(status)]
    brief = _brief(case, grades, len(off))
    if not off and too_few_to_tell(case):
        tests = replace(tests, statuses=["not_assessed"] * len(grades.levels))
        brief = f"the back-test is inconclusive, with {against_expected(case, grades.bands)}"
    return Result(
        worst(tests.statuses),
        f"{capital(brief)}. {_details(case, grades, tested, tests, off)}",
        brief=brief,
        figure=Figure(label="Grades off", value=len(off), style="count", threshold="0"),
        values={
            "grades": len(grades.bands),
            "off": len(off),
            "portfolio_jeffreys_p": jeffreys_p(*case.sample.whole.effective_counts())[0],
        },
        notes=[cycle_note(case)],
        tables=[_table(case, grades, tested, tests)],
        charts=[_chart(case, grades, tested)],
        concerns=[_concern(case, grades, tested, off)] if off else [],
    )


def _brief(case: Case, grades: Groups, missing: int) -> str:
    tested = plural(int(np.count_nonzero(grades.bands.n)), "grade")
    if not missing:
        return f"no material miss is found in {tested}"
    miss = "misses its" if missing == 1 else "miss their"
    return f"{missing} of {tested} {miss} {case.words.probability}"


def _details(case: Case, grades: Groups, tested: Tested, tests: Levels, off: Sequence[int]) -> str:
    """The grades that are off, clearest first, or else the one that comes nearest."""
    against = against_expected if tested.years is None else against_long_run

    def describe(row: int) -> str:
        return f"{grades.levels[row]} has {against(case, tested.bands[[row]])}"

    if off:
        clearest_first = sorted(off, key=lambda row: tests.p_values[row])
        return f"Grade {listing(map(describe, clearest_first), 4)}."
    too_many_p, too_few_p = tested.bands.level_tests(tested.correlation)
    clearest = int(np.nanargmin(np.minimum(too_many_p, too_few_p)))
    return f"The clearest gap is within the rule: grade {describe(clearest)}."


def _table(case: Case, grades: Groups, tested: Tested, tests: Levels) -> Listing:
    bands = grades.bands
    mean = f"Mean {case.words.probability}"
    counted = tested.years is None
    long_run = []
    if tested.years is not None:
        long_run = [
            column("years", "Years", tested.years, "count"),
            column("long_run_rate", "Long-run rate", tested.bands.rate, "percent"),
            column("long_run_pd", mean, tested.bands.mean_probability, "percent"),
        ]
    return table(
        "grades",
        "Back-test by grade, safest first",
        column("grade", "Grade", grades.levels),
        column("n", "Count", bands.n, "count"),
        column("events", capital(case.words.events), bands.events, "count"),
        column("expected", "Expected" if counted else "", bands.expected, "decimal1"),
        column("rate", "Rate" if counted else "", bands.rate, "percent"),
        column("mean_pd", mean if counted else "", bands.mean_probability, "percent"),
        *long_run,
        column("gap", "Gap", tested.bands.gap, "change"),
        column("jeffreys_p", "", jeffreys_p(*bands.effective_counts())),
        column("binomial_p", "", binomial_p(*tested.bands.effective_counts(), tested.correlation)),
        column("p_value", "Adjusted p", tests.p_values, "p"),
        column("status", "Status", tests.statuses, "status"),
        note=tolerance_note(case, "grade"),
        most_rows=30,
    )


def _chart(case: Case, grades: Groups, tested: Tested) -> Chart:
    bands = tested.bands
    positions = range(len(bands))
    rate = f"{case.words.event} rate"
    rate_label = capital(rate if tested.years is None else f"long-run {rate}")
    return Chart(
        name="grades",
        headline=True,
        title=f"{rate_label} by grade, with 95% intervals",
        x=Axis(label="Grade, safest first"),
        y=probability_axis(rate_label, bands.mean_probability),
        categories=list(grades.levels),
        series=[
            series(
                positions, bands.rate, *probability_interval(bands, tested.correlation), label="Observed", kind="points"
            ),
            series(positions, bands.mean_probability, label=f"Mean {case.words.probability}", kind="reference"),
        ],
    )


def _concern(case: Case, grades: Groups, tested: Tested, off: Sequence[int]) -> Concern:
    gaps = tested.bands.gap

    def named(rows: Sequence[int]) -> str:
        noun = "grades" if len(rows) > 1 else "grade"
        return f"{noun} {listing(grades.levels[row] for row in rows)}"

    sides = [rows for sign in (1, -1) if (rows := [row for row in off if sign * gaps[row] > 0])]
    fault = direction(case, gaps[off[0]]) if len(sides) == 1 else f"{case.words.probability} is off"
    remedies = [remedy(case, gaps[rows[0]], named(rows)) for rows in sides]
    mended_by_level = "fail" not in levels(case, tested.bands.levelled(), tested.shocks).statuses
    return Concern(
        Cause.GRADE,
        f"The {fault} in {named(off)}",
        " ".join([*remedies, "Review any overrides of the rating there."]),
        follows=LEVELS if mended_by_level else (),
        subjects=[Subject(kind="grade", name=grades.levels[row]) for row in off],
    )
