"""Whether observations crowd into a few grades."""

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import limit_rule
from validator.checks.shared.cycle import grades_of
from validator.checks.tables import series
from validator.outcomes.groups import Groups
from validator.results import Axis, Chart, Figure
from validator.stats.basics import Floats
from validator.stats.grades import concentration
from validator.summaries.breakdowns import grade_groups
from validator.text import capital, p_is, percent

CROWDED = Concern(
    Cause.CONCENTRATION,
    "Observations crowd into few grades",
    "Split the crowded grades, so that the scale tells their risks apart.",
    minor=True,
)
RULE = limit_rule("an index {}", {"at_most": 0.3})


@check(
    "grade_concentration",
    "Concentration in grades",
    area="grades",
    order=3,
    needs=["grade"],
    summaries=[grade_groups],
    outcomes=["binary", "lifetime"],
    method="""With K grades, empty ones included, and H the sum of their squared shares by count, the index is 1 + ln
    H ÷ ln K: 0 for even shares and 1 for a single grade. The ECB's test for a rise since development is given for
    reference only, as it can hardly reject and ignores the sample's size.""",
    rule=RULE,
)
def grade_concentration(case: Case) -> Result:
    grades = grades_of(case)
    rule = case.limits["pass"]
    present = concentration(case.sample.published_levels.grade_counts())
    shares = grades.bands.n / grades.bands.n.sum()
    largest = f"the largest grade, {grades.levels[shares.argmax()]}, holds {percent(shares.max())} of observations"
    summary = f"The concentration index is {present.index:.3f}; the rule asks for {rule}. {capital(largest)}."
    values = {"index": present.index, "herfindahl": present.herfindahl, "cv": present.cv, "largest_share": shares.max()}
    if case.evidence.development and not case.sample.development:
        initial = concentration(case.development.published_levels.grade_counts())
        p_value = present.rise_p(initial)
        values |= {"development_index": initial.index, "p_value": p_value}
        rise = f" ({p_is(p_value)} for a rise)" if present.cv else ""
        summary += f" In development the index was {initial.index:.3f}{rise}."
    return Result(
        RULE.status(case, value=present.index),
        summary,
        brief=largest,
        figure=Figure(label="Concentration index", value=present.index, threshold=str(rule)),
        values=values,
        charts=[_chart(grades, shares)],
        concerns=[CROWDED],
    )


def _chart(grades: Groups, shares: Floats) -> Chart:
    return Chart(
        name="concentration",
        title="Share of observations by grade",
        x=Axis(label="Grade, safest first"),
        y=Axis(label="Share", percent=True, low=0),
        categories=list(grades.levels),
        series=[series(range(len(shares)), shares, kind="bars")],
        overlay=True,
    )
