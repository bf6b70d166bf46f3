"""Whether the event rate falls from each grade to the next safer one."""

import numpy as np

from validator.checks.base import Case, Result, check
from validator.checks.shared.ranking import ORDER, ORDER_RULE, order
from validator.checks.shared.rating import grades_of
from validator.errors import Undefined
from validator.results import Figure
from validator.summaries.breakdowns import grade_groups


@check(
    "grade_order",
    "Order of grades",
    area="grades",
    order=2,
    needs=["grade"],
    summaries=[grade_groups],
    method="""The {event} rate should fall from each grade to the next safer one. Neighbouring occupied grades are
    tested as deciles are under rank ordering. Grades stand in the config's order or, where it gives none, by their
    mean score.""",
    rule=ORDER_RULE,
    thresholds=ORDER,
    strict={"any_inversion": True},
)
def grade_order(case: Case) -> Result:
    grades = grades_of(case)
    case.sample.need_both_classes()
    occupied = np.flatnonzero(grades.bands.n)[::-1]  # riskiest first
    if len(occupied) < 2:
        raise Undefined("fewer than two grades are occupied")
    names = [grades.levels[row] for row in occupied]
    ordering = order(case, grades.bands[occupied], names, "grade")
    return Result(
        ordering.status,
        ordering.summary,
        brief=ordering.brief,
        figure=Figure(label="Significant inversions", value=ordering.significant, style="count", threshold="0"),
        values={"inversions": ordering.inversions, "significant": ordering.significant},
        concerns=[ordering.concern],
    )
