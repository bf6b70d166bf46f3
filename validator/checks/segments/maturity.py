import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.dated import dated
from validator.errors import Undefined
from validator.results import Figure
from validator.stats.bands import gap_against_rest
from validator.stats.basics import normal_above
from validator.summaries.breakdowns import period_groups
from validator.summaries.scores import score_tally
from validator.text import change, percent


@check(
    "maturity",
    "Maturity of outcomes",
    area="segments",
    order=4,
    needs=["date"],
    scope="deciding",
    summaries=[score_tally, period_groups],
    method="""Accounts that have not had their full outcome window look safer than they are. Each run of latest
    periods, up to half of them, is compared with the earlier ones on observed over expected {events}, or on the rate
    where there is no {probability}, with Bonferroni's adjustment. The clearest shortfall is reported. It may also be
    a real improvement.""",
    rule=(
        "Warn: the latest periods fall short of the earlier ones by {shortfall:.0%} or more, with p under {alpha:g}. "
        "Never fails."
    ),
    thresholds={"shortfall": 0.3, "alpha": 0.01},
)
def maturity(case: Case) -> Result:
    periods, limits, w = dated(case), case.limits, case.words
    case.sample.need_both_classes()
    total = len(periods.levels)
    if total < 3:
        raise Undefined("it needs at least three periods")
    bands = periods.bands
    if not case.sample.tally.scale.has_probability:
        bands = bands.expecting(float(bands.total().rate))
    runs = {size: gap_against_rest(bands, np.arange(total) >= total - size) for size in range(1, total // 2 + 1)}
    short = [
        size
        for size, (gap, z) in runs.items()
        if gap <= -limits["shortfall"] and normal_above(-z) * len(runs) < limits["alpha"]
    ]
    size = min(short, key=lambda size: runs[size][1], default=1)
    if np.isnan(gap := runs[size][0]):
        raise Undefined(f"the earlier periods have no {w.events}")
    late, early = bands[total - size :].joined(), bands[: total - size].joined()
    allowance = " after allowing for the score" if case.sample.tally.scale.has_probability else ""
    when = f"from {periods.levels[-size]} on" if size > 1 else f"in {periods.levels[-1]}"
    summary = (
        f"The {w.event} rate {when} is {percent(late.rate[0])}, against {percent(early.rate[0])} earlier "
        f"({change(gap)}{allowance}): "
        + ("outcomes there may be incomplete." if short else "no sign of immature outcomes.")
    )
    action = "Confirm that these accounts have had their full outcome window. If not, leave them out and run again."
    return Result(
        case.judge(not short),
        summary,
        brief=f"outcomes {when} look immature" if short else "",
        figure=Figure(
            label="Latest periods against earlier",
            value=gap,
            style="change",
            threshold=f"short by under {limits['shortfall']:.0%}, or chance",
        ),
        values={
            "immature_periods": size if short else 0,
            "first": periods.levels[-size] if short else None,
            "gap": gap,
        },
        limitation=f"Outcomes {when} look immature, which would hide understated risk." if short else "",
        concerns=[Concern(Cause.IMMATURE, f"Outcomes {when} look immature", action)],
    )
