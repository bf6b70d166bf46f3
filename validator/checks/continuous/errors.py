"""How large the errors are."""

import math

from validator.checks.base import Case, Result, check
from validator.results import Figure
from validator.summaries.continuous import exposure_errors, fit_sums
from validator.text import decimal, money, number, percent


@check(
    "errors",
    "Prediction errors",
    area="calibration",
    order=4,
    outcomes=["continuous"],
    summaries=[fit_sums, exposure_errors],
    method="""RMSE and MAE are the root mean squared error and the mean absolute error. R² is 1 − residual ÷ total sum
    of squares; unlike a squared correlation it reflects bias, and can be negative. With exposures, the loss shortfall
    is 1 − estimated ÷ realised total, and the weighted MAD is the exposure-weighted mean absolute error.""",
)
def errors(case: Case) -> Result:
    fit, by_exposure = case.sample[fit_sums], case.sample[exposure_errors]
    is_rate = case.type.style == "percent"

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
        summary += f" By exposure, {case.words.events} are {money(by_exposure.realised)} "
        summary += f"against {money(by_exposure.estimated)} estimated"
        side = "an overestimate" if by_exposure.shortfall < 0 else "a shortfall"
        miss = f"{side} of {percent(abs(by_exposure.shortfall))}"
        shortfall = f", {miss}" if math.isfinite(by_exposure.shortfall) else ""
        summary += f"{shortfall}, and the mean absolute error is {size(by_exposure.mad)}."
    return Result("info", summary, figure=Figure(label="R²", value=fit.r2), values=values)
