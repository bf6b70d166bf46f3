"""Whether the probabilities are spread too widely or too narrowly."""

import math
from contextlib import suppress

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.chance import WARN_ALPHA, band_or_chance, chance_remark
from validator.checks.shared.cycle import moved_note
from validator.checks.shared.level import BY_CONSTRUCTION, too_few_to_tell
from validator.errors import Undefined
from validator.results import Figure, Status
from validator.stats.calibration import recalibration
from validator.stats.discrimination import Difference
from validator.summaries.cycle import moved_scores
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, interval, p_is


@check(
    "calibration_slope",
    "Calibration slope",
    area="calibration",
    order=3,
    summaries=[score_tally, moved_scores],
    method="""A logistic regression of the outcome on the log-odds of the {probability}, with intercept and slope
    fitted together. A slope under 1 means that the probabilities are spread too widely, and one over 1 too narrowly.
    On the rows that a logistic model was fitted to, the slope is 1 by construction and proves nothing. A good or
    bad year tilts the slope, so with an asset correlation one outside the band is fitted again, given each year's
    likeliest factor, and the slope nearer to 1 decides.""",
    rule="""Pass: the slope is {pass} or, unless the policy is strict, the p-value for a slope of 1 is not under
    {alpha:g}. Never fails alone.""",
    thresholds={"pass": {"at_least": 0.8, "at_most": 1.2}, "alpha": WARN_ALPHA, "allow_chance": True},
    strict={"allow_chance": False},
    scale=(0, 10),
)
def calibration_slope(case: Case) -> Result:
    tally = case.sample.tally
    sampling = tally.events.squares is not None
    line = independent = tally.recalibration
    moved = case.sample[moved_scores]
    if moved and line.slope not in case.limits["pass"]:
        with suppress(Undefined):  # few events may be separated from the rest once they are moved
            line = min(line, recalibration(moved.forecasts, sampling), key=lambda fitted: abs(fitted.slope - 1))
    cycle = "" if line is independent else f"{moved_note(case)} Without that, it is {decimal(independent.slope, 2)}."
    slope = Difference(line.slope, line.slope_variance * case.sample.effects.slope)
    standard_error = math.sqrt(slope.variance)
    low, high = slope.interval
    p_value = slope.p_against(1)
    excused = case.limits["allow_chance"] and p_value >= case.limits["alpha"]
    status = case.judge(line.slope in case.limits["pass"] or excused)
    if status == "pass" and too_few_to_tell(case):
        status = "not_assessed"
    action = "Recalibrate the slope as well as the level, and check for over-fitting."
    return Result(
        "info" if case.own_fit else status,
        _summary(case, slope, line.intercept, status),
        notes=[BY_CONSTRUCTION if case.own_fit else cycle],
        brief="" if case.own_fit else f"the calibration slope is {decimal(line.slope, 2)}",
        figure=Figure(
            label="Calibration slope", value=line.slope, style="decimal2", threshold=band_or_chance(case), headline=True
        ),
        values={
            "slope": line.slope,
            "intercept": line.intercept,
            "se": standard_error,
            "low": low,
            "high": high,
            "p_value": p_value,
        },
        concerns=[Concern(Cause.SLOPE, _spread(case, line.slope), action)],
    )


def _spread(case: Case, slope: float) -> str:
    how = "widely" if slope < 1 else "narrowly"
    return capital(f"{case.words.probability} values are spread too {how}")


def _summary(case: Case, slope: Difference, intercept: float, status: Status) -> str:
    band = case.limits["pass"]
    low, high = slope.interval
    summary = (
        f"The calibration slope is {decimal(slope.value, 2)}{interval(low, high, 2)}, "
        f"with an intercept of {decimal(intercept, 2)}."
    )
    if status == "not_assessed":
        return f"{summary} With so few {case.words.events} it is inconclusive."
    if status != "pass":
        return f"{summary} {_spread(case, slope.value)}."
    is_outside = slope.value not in band
    if is_outside:
        summary += f" It lies outside {band}, with {p_is(slope.p_against(1))} for a slope of 1."
    return summary + chance_remark(case, status, is_outside)
