"""How well the regression fits: against an intercept alone, by its likelihood, and in each covariate pattern."""

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.needs import REGRESSION
from validator.checks.rule import Measure, P, Rule, fails, limit_rule, passes, warns
from validator.errors import Undefined
from validator.models.regression import Refit
from validator.results import Figure
from validator.stats.basics import chi2_above, ratio
from validator.stats.calibration import PatternFit, pattern_fit
from validator.stats.logistic import ChiSquareTest, Likelihood, wald_test
from validator.summaries.regression import fitted_regression
from validator.text import decimal, p_is, percent, plural

NO_SIGNAL = Concern(
    Cause.NO_SIGNAL,
    "The inputs show no link to the outcome",
    "Check that the right inputs and target are named.",
)
OMNIBUS_RULE = Rule(
    [passes(P.within("pass")), fails()],
    caps=[warns(Measure("events_each", "{events} per column of the regression {}").under(10))],
    thresholds={"pass": {"below": 0.05}},
)
WELL_FILLED = 0.8  # the least share of expected counts that are five or more
DEVIANCE_RULE = limit_rule("each of the two p-values {}", {"above": 0.05})


@check(
    "omnibus",
    "Omnibus test",
    area="diagnostics",
    order=3,
    needs=REGRESSION,
    scope="reference",
    summaries=[fitted_regression],
    method="""A likelihood-ratio test of the regression against an intercept-only model. With sampling weights or
    repeated identifiers, the Wald test on sandwich standard errors replaces it.""",
    rule=OMNIBUS_RULE,
)
def omnibus(case: Case) -> Result:
    test = _omnibus_test(case.refit)
    passed = test.p_value in case.limits["pass"]
    statistic = f"{decimal(test.chi2, 2)} on {plural(test.df, 'degree')} of freedom"
    explains = "explains" if passed else "does not explain significantly"
    verdict = f"the {case.model} {explains} more than an intercept alone"
    return Result(
        OMNIBUS_RULE.status(case, p=test.p_value, events_each=ratio(min(case.sample.effective_classes), test.df)),
        f"The omnibus chi-square is {statistic}, {p_is(test.p_value)}: {verdict}.",
        brief="" if passed else verdict,
        figure=Figure(label="p", value=test.p_value, style="p", threshold=str(case.limits["pass"])),
        values={
            "chi2": test.chi2,
            "df": test.df,
            "p_value": test.p_value,
            "test": "Wald" if case.refit.robust else "likelihood ratio",
        },
        concerns=[NO_SIGNAL],
    )


def _omnibus_test(refit: Refit) -> ChiSquareTest:
    finite_slopes = 1 + np.flatnonzero(~refit.fit.diverging[1:])  # the intercept stands first
    if refit.robust and len(finite_slopes):
        return wald_test(refit.fit.beta, refit.covariance, finite_slopes)
    return Likelihood(refit.fit.loglik, refit.moments.null_loglik, refit.moments.n, len(refit.columns)).omnibus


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
    return f"−2LL is {fitted}, against {null} with no inputs{criteria}."


def _r_squared_sentence(likelihood: Likelihood) -> str:
    mcfadden = decimal(likelihood.mcfadden)
    cox_snell = decimal(likelihood.cox_snell)
    nagelkerke = decimal(likelihood.nagelkerke)
    return f"R-squared is {mcfadden} by McFadden, {cox_snell} by Cox and Snell and {nagelkerke} by Nagelkerke."


@check(
    "deviance",
    "Deviance and Pearson tests",
    area="diagnostics",
    order=6,
    needs=REGRESSION,
    scope="reference",
    summaries=[fitted_regression],
    method="""A covariate pattern is a set of rows with the same input values. The deviance and Pearson statistics
    compare observed and fitted counts by pattern, on (patterns − parameters) degrees of freedom. They are judged only
    if 80% of expected counts are five or more and none is under one, as the chi-square approximation requires.""",
    rule=DEVIANCE_RULE,
)
def deviance(case: Case) -> Result:
    patterns = case.refit.patterns
    if patterns is None:
        raise Undefined("the inputs form too many covariate patterns for these tests to hold")
    fit = pattern_fit(patterns.events, patterns.n, patterns.p)
    df = len(patterns.n) - len(case.refit.columns)
    values = {"patterns": len(patterns.n), "df": df, "deviance": fit.deviance, "pearson": fit.pearson}
    statistics = _statistics(fit, len(patterns.n), df)
    if df < 1:
        return Result("not_assessed", f"{statistics}: there are no more patterns than parameters.", values=values)

    p_deviance = chi2_above(fit.deviance, df)
    p_pearson = chi2_above(fit.pearson, df)
    values |= {"deviance_p": p_deviance, "pearson_p": p_pearson}
    summary = f"{statistics} ({p_is(p_deviance)} and {p_is(p_pearson)})."
    if reason := _why_void(case, fit):
        return Result("not_assessed", f"{summary} {reason}", values=values)

    rule = case.limits["pass"]
    passed = p_deviance in rule and p_pearson in rule
    return Result(
        DEVIANCE_RULE.status(case, value=min(p_deviance, p_pearson)),
        summary,
        brief="" if passed else f"the {case.model} fits some covariate patterns poorly",
        figure=Figure(label="Smaller p", value=min(p_deviance, p_pearson), style="p", threshold=str(rule)),
        values=values,
        concerns=[_misfit(case)],
    )


def _statistics(fit: PatternFit, patterns: int, df: int) -> str:
    statistics = f"the deviance is {decimal(fit.deviance, 2)} and Pearson's statistic {decimal(fit.pearson, 2)}"
    return f"Over {plural(patterns, 'covariate pattern')} {statistics}, on {plural(df, 'degree')} of freedom"


def _why_void(case: Case, fit: PatternFit) -> str:
    """Why the p-values do not hold. Empty where they do."""
    if case.refit.robust:
        return "These p-values are not valid with sampling weights or repeated identifiers."
    if fit.well_filled < WELL_FILLED or fit.smallest < 1:
        sparse = f"{percent(1 - fit.well_filled)} of expected counts are under five"
        if fit.smallest < 1:
            sparse += ", and some under one"
        return f"The patterns are too sparse for these p-values to hold: {sparse}."
    return ""


def _misfit(case: Case) -> Concern:
    return Concern(
        Cause.FORM,
        f"The {case.model} fits some covariate patterns poorly",
        "Try interactions, or transformations of the numeric inputs.",
        minor=True,
    )
