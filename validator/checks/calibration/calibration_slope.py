import math

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.level import BY_CONSTRUCTION
from validator.results import Figure
from validator.stats.calibration import recalibration
from validator.stats.discrimination import Difference
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, interval


@check(
    "calibration_slope",
    "Calibration slope",
    area="calibration",
    order=3,
    summaries=[score_tally],
    method="""A logistic regression of the outcome on the log-odds of the {probability}, with intercept and slope
    fitted together. A slope under 1 means that the probabilities are spread too widely, and one over 1 too narrowly.
    On the rows that a logistic model was fitted to, the slope is 1 by construction and proves nothing.""",
    rule="Pass: the slope is {pass} or, unless the policy is strict, its 95% interval holds 1. Never fails alone.",
    thresholds={"pass": {"at_least": 0.8, "at_most": 1.2}, "allow_chance": True},
    strict={"allow_chance": False},
    scale=(0, 10),
)
def calibration_slope(case: Case) -> Result:
    sample, limits, w = case.sample, case.limits, case.words
    line = recalibration(sample.tally.forecasts, sampling=sample.tally.events.squares is not None)
    variance = line.slope_variance * sample.effects.slope
    low, high = Difference(line.slope, variance).interval
    chance = limits["allow_chance"] and low <= 1 <= high
    status = case.judge(line.slope in limits["pass"] or chance)
    spread = f"{w.probability} values are spread too {'widely' if line.slope < 1 else 'narrowly'}"
    summary = (
        f"The calibration slope is {decimal(line.slope, 2)}{interval(low, high, 2)}, "
        f"with an intercept of {decimal(line.intercept, 2)}."
    )
    if status != "pass":
        summary += f" {capital(spread)}."
    elif line.slope not in limits["pass"]:
        summary += f" It lies outside {limits['pass']}, but cannot be told from 1."
    threshold = str(limits["pass"]) + (", or chance" if limits["allow_chance"] else "")
    action = "Recalibrate the slope as well as the level, and check for over-fitting."
    return Result(
        "info" if case.own_fit else status,
        summary,
        notes=[BY_CONSTRUCTION if case.own_fit else ""],
        brief="" if case.own_fit else f"the calibration slope is {decimal(line.slope, 2)}",
        figure=Figure(
            label="Calibration slope", value=line.slope, style="decimal2", threshold=threshold, headline=True
        ),
        values={"slope": line.slope, "intercept": line.intercept, "se": math.sqrt(variance), "low": low, "high": high},
        concerns=[Concern(Cause.SLOPE, capital(spread), action)],
    )
