"""Whether the event rate falls from each grade to the next safer one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import seen, warns
from validator.checks.shared.cycle import grades_of
from validator.checks.shared.ranking import order_result, order_rule
from validator.errors import Undefined
from validator.results import Subject
from validator.stats.bands import Bands
from validator.summaries.breakdowns import grade_groups
from validator.summaries.scores import score_tally
from validator.text import listing, percent

RULE = order_rule(warns(seen("falling", "a grade with a lower mean {probability} than a safer one")))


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
    rule=RULE,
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
    result = order_result(RULE, case, bands, names, "grade", falling=False)
    if not falling:
        return result
    return replace(
        result,
        status=order_result(RULE, case, bands, names, "grade", falling=True).status,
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
