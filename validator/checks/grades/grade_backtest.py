import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import LEVELS, Cause
from validator.checks.shared.level import (
    LEVEL,
    LEVEL_RULE,
    against_expected,
    broken,
    levels,
    need_probability,
    probability_axis,
    worst,
)
from validator.checks.shared.rating import grades_of
from validator.checks.tables import column, series, table
from validator.results import Axis, Chart, Figure, Subject
from validator.stats.bands import binomial_p, jeffreys_p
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
    grades, w = grades_of(case, ungraded=True), case.words
    bands, mean = grades.bands, grades.bands.mean_probability
    found = levels(case, bands)
    events, n = bands.events / bands.inflation(mean), bands.n / bands.inflation(mean)
    off = sorted((k for k, status in enumerate(found.statuses) if broken(status)), key=lambda k: found.p_values[k])
    tested = plural(int(np.count_nonzero(bands.n)), "grade")
    brief = (
        f"{len(off)} of {tested} {'misses its' if len(off) == 1 else 'miss their'} {w.probability}"
        if off
        else f"no material miss is found in {tested}"
    )
    shown = off or [int(np.nanargmin(np.minimum(*bands.level_tests())))]
    details = listing((f"{grades.levels[k]} has {against_expected(case, bands[[k]])}" for k in shown), 4)
    level_alone = "fail" not in levels(case, bands.levelled()).statuses
    positions, whole = range(len(bands)), case.sample.whole
    scale = whole.inflation(whole.mean_probability)
    return Result(
        worst(found.statuses),
        f"{capital(brief)}. {'Grade' if off else 'The clearest gap is within the rule: grade'} {details}.",
        brief=brief,
        figure=Figure(label="Grades off", value=len(off), style="count", threshold="0"),
        values={
            "grades": len(bands),
            "off": len(off),
            "portfolio_jeffreys_p": jeffreys_p(whole.events / scale, whole.n / scale, whole.mean_probability)[0],
        },
        tables=[
            table(
                "grades",
                "Back-test by grade, safest first",
                column("grade", "Grade", grades.levels),
                column("n", "Count", bands.n, "count"),
                column("events", capital(w.events), bands.events, "count"),
                column("expected", "Expected", bands.expected, "decimal1"),
                column("rate", "Rate", bands.rate, "percent"),
                column("mean_pd", f"Mean {w.probability}", mean, "percent"),
                column("jeffreys_p", "Jeffreys p", jeffreys_p(events, n, mean), "p"),
                column("binomial_p", "Binomial p", binomial_p(events, n, mean, case.limits["correlation"]), "p"),
                column("p_value", "Deciding p", found.p_values, "p"),
                column("status", "Status", found.statuses, "status"),
                note=(
                    "The Jeffreys and binomial tests look for understated risk. "
                    "The deciding p is two-sided and Holm-adjusted."
                ),
                most_rows=30,
            )
        ],
        charts=[
            Chart(
                name="grades",
                title=f"{capital(w.event)} rate by grade, with 95% intervals",
                x=Axis(label="Grade, safest first"),
                y=probability_axis(f"{capital(w.event)} rate", mean),
                categories=list(grades.levels),
                series=[
                    series(positions, bands.rate, *bands.rate_interval(), label="Observed", kind="points"),
                    series(positions, mean, label=f"Mean {w.probability}", kind="reference"),
                ],
            )
        ],
        concerns=[
            Concern(
                Cause.GRADE,
                f"The {w.probability} is off in {'grades' if len(off) > 1 else 'grade'} "
                f"{listing(grades.levels[k] for k in sorted(off))}",
                f"Review the {w.probability} assigned to these grades, and any overrides into them.",
                follows=LEVELS if level_alone else (),
                subjects=[Subject(kind="grade", name=grades.levels[k]) for k in sorted(off)],
            )
        ],
    )
