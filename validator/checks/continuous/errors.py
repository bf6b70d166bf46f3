"""How large the errors are, and the line of realised on estimated values."""

import math

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import LEVELS, Cause
from validator.checks.shared.chance import STRICT_ALPHA, WARN_ALPHA, chance_remark
from validator.checks.shared.yardsticks.continuous import OUR_MARKS, ContinuousYardstick
from validator.checks.tables import series
from validator.results import Axis, Chart, Figure
from validator.stats.discrimination import Difference
from validator.summaries.continuous.fit import exposure_errors, fit_sums
from validator.summaries.continuous.tables import means_between_cuts
from validator.text import capital, count, decimal, interval, number, or_not_significant, percent


@check(
    "errors",
    "Size of the errors",
    area="calibration",
    order=4,
    outcomes=["continuous"],
    summaries=[fit_sums, exposure_errors],
    method="""RMSE and MAE are the root mean squared error and the mean absolute error. R² is 1 less the squared errors
    over the realised values' squared deviations; unlike a squared correlation it sees bias, and can be negative. With
    exposures, the loss shortfall is 1 less the estimated total over the realised total, and the weighted MAD is the
    mean absolute error by exposure.""",
)
def errors(case: Case) -> Result:
    fit, by_exposure = case.sample[fit_sums], case.sample[exposure_errors]
    is_rate = ContinuousYardstick(case).is_rate

    def size(error: float) -> str:
        return f"{decimal(100 * error, 1)} percentage points" if is_rate else number(error)

    values = {"rmse": fit.rmse, "mae": fit.mae, "r2": fit.r2}
    summary = f"The mean absolute error is {size(fit.mae)}, and the RMSE {size(fit.rmse)}."
    if math.isfinite(fit.r2):
        summary += f" R² is {decimal(fit.r2)}."
    if by_exposure:
        values |= {
            "loss_shortfall": by_exposure.shortfall,
            "weighted_mad": by_exposure.mad,
            "realised_total": by_exposure.realised,
            "estimated_total": by_exposure.estimated,
        }
        summary += f" By exposure, {case.words.events} are {count(by_exposure.realised)} "
        summary += f"against {count(by_exposure.estimated)} estimated"
        miss = f"{'an excess' if by_exposure.shortfall < 0 else 'a shortfall'} of {percent(abs(by_exposure.shortfall))}"
        shortfall = f", {miss}" if math.isfinite(by_exposure.shortfall) else ""
        summary += f"{shortfall}, and the mean absolute error is {size(by_exposure.mad)}."
    return Result("info", summary, figure=Figure(label="R²", value=fit.r2), values=values)


@check(
    "fit_line",
    "Fitted line",
    area="calibration",
    order=3,
    outcomes=["continuous"],
    summaries=[fit_sums, means_between_cuts],
    method="""The realised {event} is regressed on its estimate by least squares, with White's standard errors (HC0).
    Sound estimates have a slope of 1 and an intercept of 0. A slope under 1 says that they are spread too widely.""",
    rule="Pass: the slope is {pass}, or the p-value for a slope of 1 is not under {alpha:g}. Never fails. " + OUR_MARKS,
    thresholds={"pass": {"at_least": 0.8, "at_most": 1.2}, "alpha": WARN_ALPHA},
    strict=STRICT_ALPHA,
    scale=(0, 10),
)
def fit_line(case: Case) -> Result:
    stick = ContinuousYardstick(case)
    unclustered = case.sample[fit_sums].slope
    slope = Difference(unclustered.value, unclustered.variance * case.sample.effects.slope)
    mean = stick.whole.mean_actual.item()
    intercept = mean - slope.value * stick.whole.mean_predicted.item()
    low, high = slope.interval
    p_value = slope.p_against(1)
    is_outside = slope.value not in case.limits["pass"]
    status = case.judge(not is_outside or p_value >= case.limits["alpha"])
    if case.sample.effective_n < stick.least_rows - 1e-9:
        status = "not_assessed"
    title = f"The estimates are spread too {'widely' if slope.value < 1 else 'narrowly'}"
    action = "Recalibrate the estimates along the fitted line, and confirm it on a later sample."
    at_zero = percent(intercept, 1) if stick.is_rate else number(round(intercept) if abs(mean) >= 100 else intercept)
    brief = f"the fitted line has a slope of {decimal(slope.value, 2)}"
    return Result(
        status,
        f"{capital(brief)}{interval(low, high, 2)} and an intercept of {at_zero}."
        + chance_remark(case, status, is_outside),
        brief="there are too few rows to judge the fitted line" if status == "not_assessed" else brief,
        figure=Figure(
            label="Slope", value=slope.value, style="decimal2", threshold=or_not_significant(case.limits["pass"])
        ),
        values={
            "slope": slope.value,
            "intercept": intercept,
            "se": math.sqrt(slope.variance),
            "low": low,
            "high": high,
            "p_value": p_value,
        },
        charts=[_chart(stick)],
        concerns=[Concern(Cause.SLOPE, title, action, follows=LEVELS if _is_level(stick, slope) else ())],
    )


def _is_level(stick: ContinuousYardstick, slope: Difference) -> bool:
    """Whether scaling every estimate alike would mend the slope."""
    scale = 1 + stick.whole.gap.item()
    low, high = slope.interval
    return low <= scale <= high or (scale > 0 and slope.value / scale in stick.case.limits["pass"])


def _chart(stick: ContinuousYardstick) -> Chart:
    sample, words = stick.case.sample, stick.case.words
    starts = np.searchsorted(sample.cuts.risks, sample.cuts.floors_near(sample.tally.pooled.decile_floors()))
    realised, estimated = stick.means(sample[means_between_cuts].joined(starts))
    ends = estimated[[0, -1]]
    is_rate = stick.is_rate
    return Chart(
        name="fit_line",
        title="Realised against estimated by decile, with 95% intervals",
        x=Axis(label=f"Mean {words.probability}", percent=is_rate),
        y=Axis(label=f"Mean {stick.observed}", percent=is_rate),
        series=[
            series(estimated, realised.value, realised.low, realised.high, kind="points"),
            series(ends, ends, label="As estimated", kind="reference"),
        ],
        overlay=True,
    )
