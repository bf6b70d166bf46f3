"""The rating scale: whether its grades are in order, distinct, alike within and evenly filled."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import limit_rule, seen, warns
from validator.checks.shared.cycle import grades_of
from validator.checks.shared.ranking import order_result, order_rule
from validator.checks.tables import series
from validator.errors import Undefined
from validator.outcomes.groups import Groups
from validator.results import Axis, Chart, Figure, Subject
from validator.stats.bands import Bands
from validator.stats.basics import Floats
from validator.stats.grades import concentration
from validator.summaries.breakdowns import grade_groups
from validator.summaries.scores import score_tally
from validator.text import capital, listing, p_is, percent

ORDER_RULE = order_rule(warns(seen("falling", "a grade with a lower mean {probability} than a safer one")))


@check(
    "grade_order",
    "Order of grades",
    area="grades",
    order=2,
    needs=["grade"],
    summaries=[score_tally, grade_groups],
    outcomes=["binary", "lifetime"],
    method="""The {event} rate should fall from each grade to the next safer one. Neighbouring occupied grades are
    tested as deciles are under rank ordering. Grades stand in the config's order or, where it gives none, by their
    mean score.""",
    rule=ORDER_RULE,
)
def grade_order(case: Case) -> Result:
    grades = grades_of(case)
    occupied = np.flatnonzero(grades.bands.n)[::-1]  # riskiest first
    if len(occupied) < 2:
        raise Undefined("fewer than two grades are occupied")
    names = [grades.levels[row] for row in occupied]
    bands = grades.bands[occupied]
    falling = _falling_scale(case, bands, names)
    if not falling:
        case.sample.need_both_classes()
    result = order_result(ORDER_RULE, case, bands, names, "grade", falling=False)
    if not falling:
        return result
    return replace(
        result,
        status=order_result(ORDER_RULE, case, bands, names, "grade", falling=True).status,
        summary=f"{falling.evidence} {result.summary}",
        brief=f"the {case.words.probability} does not rise along the scale",
        concerns=[*result.concerns, falling],
    )


def _falling_scale(case: Case, bands: Bands, names: Sequence[str]) -> Concern | None:
    """The bands are given riskiest first."""
    if not case.sample.tally.scale.has_probability:
        return None
    means = bands.mean_probability
    falls = np.flatnonzero(means[:-1] < means[1:] * (1 - 1e-9))[::-1]
    if not len(falls):
        return None

    def mean_in(row: int) -> str:
        return f"{percent(means[row])} in grade {names[row]}"

    probability = case.words.probability
    steps = listing((f"from {mean_in(row + 1)} to {mean_in(row)}" for row in falls), 3)
    return Concern(
        Cause.SCALE,
        f"The {probability} falls from one grade to the next riskier one",
        f"Check the order of the scale. If it is right, merge these grades or reset their {probability}.",
        hint="grade.order has the safest grade first.",
        evidence=f"The mean {probability} falls {steps}.",
        status=case.judge(passed=False),
        subjects=[Subject(kind="grade", name=names[row]) for row in falls],
    )


CROWDED = Concern(
    Cause.CONCENTRATION,
    "Observations crowd into few grades",
    "Split the crowded grades, so that the scale tells their risks apart.",
    minor=True,
)
CONCENTRATION_RULE = limit_rule("an index {}", {"at_most": 0.3})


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
    rule=CONCENTRATION_RULE,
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
        CONCENTRATION_RULE.status(case, value=present.index),
        summary,
        brief=largest,
        figure=Figure(label="Concentration index", value=present.index, threshold=str(rule)),
        values=values,
        charts=[_shares_chart(grades, shares)],
        concerns=[CROWDED],
    )


def _shares_chart(grades: Groups, shares: Floats) -> Chart:
    return Chart(
        name="concentration",
        title="Share of observations by grade",
        x=Axis(label="Grade, safest first"),
        y=Axis(label="Share", percent=True, low=0),
        categories=list(grades.levels),
        series=[series(range(len(shares)), shares, kind="bars")],
        overlay=True,
    )
