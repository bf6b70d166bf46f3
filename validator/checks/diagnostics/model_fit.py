"""The regression's likelihood, information criteria and pseudo R-squared."""

from validator.checks.base import Case, Result, check
from validator.checks.needs import REGRESSION
from validator.results import Figure
from validator.stats.diagnostics import Likelihood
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
    likelihood = Likelihood(refit.fit.loglik, refit.moments.null_loglik, refit.moments.n, len(refit.columns))
    return Result(
        "info",
        f"{_likelihood_sentence(likelihood, refit.robust)} {_r_squared_sentence(likelihood)}",
        figure=Figure(label="Nagelkerke R²", value=likelihood.nagelkerke),
        values={
            "minus2ll": -2 * likelihood.loglik,
            "null_minus2ll": -2 * likelihood.null_loglik,
            "aic": None if refit.robust else likelihood.aic,
            "bic": None if refit.robust else likelihood.bic,
            "mcfadden": likelihood.mcfadden,
            "cox_snell": likelihood.cox_snell,
            "nagelkerke": likelihood.nagelkerke,
        },
    )


def _likelihood_sentence(likelihood: Likelihood, robust: bool) -> str:
    fitted = decimal(-2 * likelihood.loglik, 2)
    null = decimal(-2 * likelihood.null_loglik, 2)
    criteria = "" if robust else f"; AIC is {decimal(likelihood.aic, 2)} and BIC {decimal(likelihood.bic, 2)}"
    return f"−2LL is {fitted}, against {null} with no features{criteria}."


def _r_squared_sentence(likelihood: Likelihood) -> str:
    mcfadden = decimal(likelihood.mcfadden)
    cox_snell = decimal(likelihood.cox_snell)
    nagelkerke = decimal(likelihood.nagelkerke)
    return f"R-squared is {mcfadden} by McFadden, {cox_snell} by Cox and Snell and {nagelkerke} by Nagelkerke."
