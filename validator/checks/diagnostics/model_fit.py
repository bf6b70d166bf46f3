import math

from validator.checks.base import Case, Result, check
from validator.checks.needs import REGRESSION
from validator.results import Figure
from validator.summaries.regression import fitted_regression
from validator.text import decimal


@check(
    "model_fit",
    "Likelihood and pseudo R-squared",
    area="diagnostics",
    order=5,
    needs=REGRESSION,
    scope="reference",
    summaries=[fitted_regression],
    method="""With LL the log-likelihood, LL₀ that of an intercept alone, k parameters and n observations: AIC is −2LL
    + 2k and BIC is −2LL + k ln n. McFadden's R² is 1 − LL ÷ LL₀; Cox and Snell's is 1 − exp(2(LL₀ − LL) ÷ n);
    Nagelkerke's divides that by its maximum. AIC and BIC are not given with sampling weights or repeated
    identifiers.""",
)
def model_fit(case: Case) -> Result:
    refit = case.refit
    loglik = refit.fit.loglik
    null = refit.moments.null_loglik
    n = refit.moments.n
    k = len(refit.columns)
    mcfadden, cox_snell = 1 - loglik / null, -math.expm1(2 * (null - loglik) / n)
    nagelkerke = cox_snell / -math.expm1(2 * null / n)
    aic, bic = (math.nan, math.nan) if refit.robust else (-2 * loglik + 2 * k, -2 * loglik + k * math.log(n))
    criteria = "" if refit.robust else f"; AIC is {decimal(aic, 2)} and BIC {decimal(bic, 2)}"
    return Result(
        "info",
        f"−2LL is {decimal(-2 * loglik, 2)}, against {decimal(-2 * null, 2)} with no features{criteria}. R-squared is "
        f"{decimal(mcfadden)} by McFadden, "
        f"{decimal(cox_snell)} by Cox and Snell and {decimal(nagelkerke)} by Nagelkerke.",
        figure=Figure(label="Nagelkerke R²", value=nagelkerke),
        values={
            "minus2ll": -2 * loglik,
            "null_minus2ll": -2 * null,
            "aic": aic,
            "bic": bic,
            "mcfadden": mcfadden,
            "cox_snell": cox_snell,
            "nagelkerke": nagelkerke,
        },
    )
