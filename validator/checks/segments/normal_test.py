"""Whether risk is understated from period to period."""

from validator.checks.base import Case, Result, check
from validator.checks.shared.dated import dated
from validator.checks.shared.level import need_probability
from validator.results import Figure
from validator.stats import goodness
from validator.summaries.breakdowns import period_groups
from validator.summaries.scores import score_tally
from validator.text import decimal, p_is, plural


@check(
    "normal_test",
    "Multi-period normal test",
    area="segments",
    order=3,
    needs=["date"],
    scope="deciding",
    summaries=[score_tally, period_groups],
    method="""Each period's error is its {event} rate less its mean {probability}. The statistic is their sum over √T
    times their standard deviation, and a small p means understated risk. It allows for shocks common to a period, but
    not for errors that carry over from one to the next, as they do when outcome windows overlap; so it carries no
    verdict. With few periods the Student p-value holds its size better than the normal one.""",
)
def normal_test(case: Case) -> Result:
    need_probability(case)
    words = case.words
    bands = dated(case).bands
    errors = bands.rate - bands.mean_probability
    z, p_normal, p_student = goodness.normal_test(errors)
    how_often = f"{(errors > 0).sum()} of {plural(len(errors), 'period')}"
    p_values = f"{p_is(p_normal)} by the normal distribution and {p_is(p_student)} by Student's"
    return Result(
        "info",
        f"The {words.event} rate is above the mean {words.probability} in {how_often}. "
        f"For understated risk, z is {decimal(z, 2)}: {p_values}.",
        figure=Figure(label="p", value=p_student, style="p"),
        values={"z": z, "p_value": p_normal, "student_p": p_student, "periods": len(errors)},
    )
