"""Whether the estimates are spread too widely or too narrowly: for a probability, and for a rate or an amount."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import LEVELS, Cause
from validator.checks.rule import Measure, P, Rule, broken, inconclusive, passes, seen, strictly, warns
from validator.checks.shared.cycle import moved_note
from validator.checks.shared.level import BY_CONSTRUCTION
from validator.checks.tables import series
from validator.errors import Undefined
from validator.results import Axis, Chart, Figure
from validator.stats.calibration import recalibration
from validator.stats.continuous import LEAST_ROWS, MeanBands
from validator.stats.discrimination import Difference
from validator.summaries.continuous import fit_sums, means_between_cuts
from validator.summaries.cycle import moved_scores
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, interval, number, percent

SLOPE = Measure("slope", "the slope {}")
GROSS = 0.5, 2  # a slope whose interval reaches these says little
RULE = Rule(
    [
        passes(SLOPE.within("pass"), seen("is_precise", f"its 95% interval lies within {GROSS[0]} to {GROSS[1]}")),
        warns(SLOPE.outside("pass"), P.under("alpha")),
        warns(SLOPE.outside("pass"), only=strictly),
        inconclusive(),
    ],
    thresholds={"pass": {"at_least": 0.8, "at_most": 1.2}, "alpha": 0.01},
    reads=["calibration.philosophy", "calibration.correlation", "target.floor", "target.cap"],
)


@check(
    "calibration_slope",
    "Calibration slope",
    area="calibration",
    order=3,
    needs=["probability"],
    summaries=[score_tally, moved_scores],
    method="""The slope of a logistic regression of the outcome on the log-odds of the {probability}, fitted jointly
    with an intercept; p tests a slope of 1. Below 1 the probabilities are too extreme, and above 1 too flat. On a
    logistic model's development sample it is 1 by construction. With an asset correlation, a slope outside its range is
    refitted given each year's most likely systematic factor, and the slope nearer to 1 decides.""",
    rule=RULE,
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
    result = _result(case, "calibration slope", slope, line.intercept, decimal(line.intercept, 2))
    if case.own_fit:
        return replace(result, status="info", brief="", notes=[BY_CONSTRUCTION])
    return replace(result, notes=[cycle])


@check(
    "fit_line",
    "Calibration slope",
    area="calibration",
    order=3,
    outcomes=["continuous"],
    summaries=[fit_sums, means_between_cuts],
    method="""The least-squares slope of the realised {event} on its estimate, with White's standard errors (HC0); p
    tests a slope of 1. Below 1 the estimates are too extreme, and above 1 too flat. The test needs an effective sample
    size of 30.""",
    rule=RULE,
    scale=(0, 10),
)
def fit_line(case: Case) -> Result:
    case.sample.need_mature()
    whole, unclustered = cast(MeanBands, case.sample.whole), case.sample[fit_sums].slope
    slope = Difference(unclustered.value, unclustered.variance * case.sample.effects.slope)
    mean = whole.mean_actual.item()
    intercept = mean - slope.value * whole.mean_predicted.item()
    at_zero = (
        percent(intercept, 1)
        if case.type.style == "percent"
        else number(round(intercept) if abs(mean) >= 100 else intercept)
    )
    result = _result(case, "slope", slope, intercept, at_zero, is_sure=case.sample.effective_n >= LEAST_ROWS - 1e-9)
    # Scaling every estimate alike may mend the slope too.
    scale, (low, high) = 1 + whole.gap.item(), slope.interval
    is_level = low <= scale <= high or (scale > 0 and slope.value / scale in case.limits["pass"])
    concerns = [replace(concern, follows=LEVELS if is_level else ()) for concern in result.concerns]
    return replace(result, charts=[_chart(case)], concerns=concerns)


def _result(case: Case, name: str, slope: Difference, intercept: float, at_zero: str, is_sure: bool = True) -> Result:
    (low, high), p_value = slope.interval, slope.p_against(1)
    is_precise = is_sure and GROSS[0] < low and high < GROSS[1]
    status = RULE.status(case, slope=slope.value, p=p_value if is_sure else math.nan, is_precise=is_precise)
    concern = _concern(case, slope.value)
    brief = f"the {name} is {decimal(slope.value, 2)}"
    summary = f"{capital(brief)}{interval(low, high, 2)}; the intercept of the same regression is {at_zero}."
    if status == "inconclusive":
        summary += " The data cannot tell whether the slope is 1."
    elif broken(status) and slope.value > 0:
        summary += f" Actual risk varies {'less' if slope.value < 1 else 'more'} than the model predicts."
    threshold = str(case.limits["pass"])
    return Result(
        status,
        summary,
        brief=brief,
        figure=Figure(
            label=capital(name),
            value=slope.value,
            style="decimal2",
            threshold=threshold,
        ),
        values={
            "slope": slope.value,
            "intercept": intercept,
            "se": math.sqrt(slope.variance),
            "low": low,
            "high": high,
            "p_value": p_value,
        },
        concerns=[concern],
    )


def _concern(case: Case, slope: float) -> Concern:
    estimate = case.words.probability
    if slope <= 0:
        action = (
            "Check for outliers and for a reversed estimate. Do not recalibrate on this slope, which would reverse "
            "the ranking."
        )
        return Concern(Cause.SLOPE, f"Outcomes fall as the {estimate} rises", action)
    title = f"The {estimate} varies too {'much' if slope < 1 else 'little'} between low and high risks"
    return Concern(Cause.SLOPE, title, "Recalibrate both slope and intercept, and confirm this on a later sample.")


def _chart(case: Case) -> Chart:
    sample = case.sample
    starts = np.searchsorted(sample.cuts.risks, sample.cuts.floors_near(sample.tally.pooled.decile_floors()))
    deciles = sample[means_between_cuts].joined(starts)
    test = deciles.level_test(cast(MeanBands, sample.whole), np.zeros(len(deciles)))
    ends = test.predicted[[0, -1]]
    is_rate = case.type.style == "percent"
    return Chart(
        name="fit_line",
        title="Realised against estimated by decile, with 95% intervals",
        x=Axis(label=f"Mean {case.words.probability}", percent=is_rate),
        y=Axis(label=capital(case.in_words(case.type.observed)), percent=is_rate),
        series=[
            series(test.predicted, test.observed, test.low, test.high, kind="points"),
            series(ends, ends, label="As estimated", kind="reference"),
        ],
        overlay=True,
    )
