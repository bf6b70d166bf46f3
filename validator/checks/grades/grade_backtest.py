"""Each grade's events against those that its probability implies."""

from collections.abc import Sequence

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import LEVELS, Cause
from validator.checks.shared.level import (
    LEVEL,
    LEVEL_RULE,
    Levels,
    against_expected,
    broken,
    levels,
    need_probability,
    probability_axis,
    worst,
)
from validator.checks.shared.rating import grades_of
from validator.checks.tables import Listing, column, series, table
from validator.outcomes.groups import Groups
from validator.results import Axis, Chart, Figure, Subject
from validator.stats.bands import Bands, binomial_p, jeffreys_p
from validator.stats.basics import Floats
from validator.summaries.breakdowns import grade_groups
from validator.summaries.scores import score_tally
from validator.text import capital, listing, plural


@check(
    "grade_backtest",
    "Back-test by grade",
    area="grades",
    order=1,
    needs=["grade"],
    summaries=[score_tally, grade_groups],
    method="""Each grade's {events} are set against its mean {probability}. The Jeffreys and exact binomial p-values
    are one-sided and unadjusted: a small one means that risk is understated. The status rests on the two-sided exact
    test with Holm's adjustment across grades, so a grade with no {events} can never count as understated. An asset
    correlation widens the binomial tests by averaging them over a common normal factor. With sampling weights or
    repeated identifiers, the counts are scaled to their effective size.""",
    rule="For each grade, with Holm's adjustment. " + LEVEL_RULE,
    thresholds=LEVEL,
)
def grade_backtest(case: Case) -> Result:
    need_probability(case)
    grades = grades_of(case, ungraded=True)
    tests = levels(case, grades.bands)
    off = [row for row, status in enumerate(tests.statuses) if broken(status)]
    brief = _brief(case, grades, len(off))
    return Result(
        worst(tests.statuses),
        f"{capital(brief)}. {_details(case, grades, tests, off)}",
        brief=brief,
        figure=Figure(label="Grades off", value=len(off), style="count", threshold="0"),
        values={
            "grades": len(grades.bands),
            "off": len(off),
            "portfolio_jeffreys_p": jeffreys_p(*_effective_counts(case.sample.whole))[0],
        },
        tables=[_table(case, grades, tests)],
        charts=[_chart(case, grades)],
        concerns=[_concern(case, grades, off)],
    )


def _effective_counts(bands: Bands) -> tuple[Floats, Floats, Floats]:
    """Events and observations at their effective size, and the probability that they are tested against."""
    inflation = bands.inflation(bands.mean_probability)
    return bands.events / inflation, bands.n / inflation, bands.mean_probability


def _brief(case: Case, grades: Groups, missing: int) -> str:
    tested = plural(int(np.count_nonzero(grades.bands.n)), "grade")
    if not missing:
        return f"no material miss is found in {tested}"
    miss = "misses its" if missing == 1 else "miss their"
    return f"{missing} of {tested} {miss} {case.words.probability}"


def _details(case: Case, grades: Groups, tests: Levels, off: Sequence[int]) -> str:
    """The grades that are off, clearest first, or else the one that comes nearest."""

    def describe(row: int) -> str:
        return f"{grades.levels[row]} has {against_expected(case, grades.bands[[row]])}"

    if off:
        clearest_first = sorted(off, key=lambda row: tests.p_values[row])
        return f"Grade {listing(map(describe, clearest_first), 4)}."
    too_many_p, too_few_p = grades.bands.level_tests()
    clearest = int(np.nanargmin(np.minimum(too_many_p, too_few_p)))
    return f"The clearest gap is within the rule: grade {describe(clearest)}."


def _table(case: Case, grades: Groups, tests: Levels) -> Listing:
    bands = grades.bands
    events, n, probability = _effective_counts(bands)
    return table(
        "grades",
        "Back-test by grade, safest first",
        column("grade", "Grade", grades.levels),
        column("n", "Count", bands.n, "count"),
        column("events", capital(case.words.events), bands.events, "count"),
        column("expected", "Expected", bands.expected, "decimal1"),
        column("rate", "Rate", bands.rate, "percent"),
        column("mean_pd", f"Mean {case.words.probability}", probability, "percent"),
        column("jeffreys_p", "Jeffreys p", jeffreys_p(events, n, probability), "p"),
        column("binomial_p", "Binomial p", binomial_p(events, n, probability, case.limits["correlation"]), "p"),
        column("p_value", "Deciding p", tests.p_values, "p"),
        column("status", "Status", tests.statuses, "status"),
        note=(
            "The Jeffreys and binomial tests look for understated risk. The deciding p is two-sided and Holm-adjusted."
        ),
        most_rows=30,
    )


def _chart(case: Case, grades: Groups) -> Chart:
    bands = grades.bands
    positions = range(len(bands))
    rate_label = f"{capital(case.words.event)} rate"
    return Chart(
        name="grades",
        title=f"{rate_label} by grade, with 95% intervals",
        x=Axis(label="Grade, safest first"),
        y=probability_axis(rate_label, bands.mean_probability),
        categories=list(grades.levels),
        series=[
            series(positions, bands.rate, *bands.rate_interval(), label="Observed", kind="points"),
            series(positions, bands.mean_probability, label=f"Mean {case.words.probability}", kind="reference"),
        ],
    )


def _concern(case: Case, grades: Groups, off: Sequence[int]) -> Concern:
    names = [grades.levels[row] for row in off]
    noun = "grades" if len(names) > 1 else "grade"
    mended_by_level = "fail" not in levels(case, grades.bands.levelled()).statuses
    return Concern(
        Cause.GRADE,
        f"The {case.words.probability} is off in {noun} {listing(names)}",
        f"Review the {case.words.probability} assigned to these grades, and any overrides into them.",
        follows=LEVELS if mended_by_level else (),
        subjects=[Subject(kind="grade", name=name) for name in names],
    )
