import contextlib
import math

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.level import (
    BY_CONSTRUCTION,
    LEVEL,
    LEVEL_RULE,
    against_expected,
    direction,
    levels,
    need_probability,
)
from validator.errors import Undefined
from validator.results import Figure
from validator.stats import calibration
from validator.summaries.scores import score_tally
from validator.text import capital, interval, p_is, percent


@check(
    "calibration_level",
    "Observed against expected",
    area="calibration",
    order=1,
    summaries=[score_tally],
    method="""Expected {events} are the sum of the probabilities. The test is two-sided and exact binomial, on counts
    scaled to the variance that the rows' own probabilities, weights and repeats imply. With an asset correlation, the
    tail is averaged over a common normal factor. The interval is Jeffreys'. The intercept is the shift in log-odds
    that would make expected equal observed, with the slope held at 1.""",
    rule=LEVEL_RULE,
    thresholds=LEVEL,
)
def calibration_level(case: Case) -> Result:
    need_probability(case)
    whole, w = case.sample.whole, case.words
    found, gap, intercept = levels(case, whole), whole.gap[0], math.nan
    with contextlib.suppress(Undefined):
        intercept = calibration.intercept(case.sample.tally.forecasts)
    counts = against_expected(case, whole)
    summary = (
        f"There are {counts}: "
        f"a rate of {percent(whole.rate[0])} against a mean {w.probability} of {percent(whole.mean_probability[0])}."
    )
    figure = None
    if math.isfinite(gap):
        summary += (
            f" Observed over expected is {gap + 1:.2f}{interval(found.low[0], found.high[0], 2)}, "
            f"{p_is(found.p_values[0])}."
        )
        threshold = f"within {case.limits['tolerance']:.0%} of 1, or chance"
        figure = Figure(
            label="Observed ÷ expected", value=gap + 1, style="decimal2", threshold=threshold, headline=True
        )
    intended = case.config.conservative and gap < 0
    action = (
        "Confirm that the margin is no wider than the conservatism intended."
        if intended
        else (
            f"Recalibrate to the current {w.event} rate, "
            f"and adjust figures that rest on the {w.probability} until then."
        )
    )
    follows = [Cause.IMMATURE] if gap < 0 else []
    return Result(
        "info" if case.own_fit else found.statuses[0],
        summary,
        brief="" if case.own_fit else f"there are {counts}",
        figure=figure,
        notes=[BY_CONSTRUCTION if case.own_fit else ""],
        values={
            "observed": whole.events[0],
            "expected": whole.expected[0],
            "ratio": gap + 1,
            "ratio_low": found.low[0],
            "ratio_high": found.high[0],
            "p_value": found.p_values[0],
            "intercept": intercept,
        },
        concerns=[
            Concern(Cause.LEVEL, capital(f"{direction(case, gap)} overall"), action, follows=follows, minor=intended)
        ],
    )
