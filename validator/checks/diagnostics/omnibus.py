import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.needs import REGRESSION
from validator.results import Figure
from validator.stats.basics import chi2_above
from validator.stats.logistic import wald_chi2
from validator.summaries.regression import fitted_regression
from validator.text import decimal, p_is, plural


@check(
    "omnibus",
    "Omnibus test",
    area="diagnostics",
    order=3,
    needs=REGRESSION,
    scope="reference",
    summaries=[fitted_regression],
    method="""Tests whether the regression's features together explain anything: twice the gain in log-likelihood over
    a model with an intercept only, as chi-square. With sampling weights or repeated identifiers a likelihood ratio is
    not valid, and the Wald statistic on sandwich errors takes its place.""",
    rule="""Pass: p {pass}. Otherwise it fails or, with fewer than {events_per_column:g} {events} for each column of
    the regression, warns.""",
    thresholds={"pass": {"below": 0.05}, "events_per_column": 10},
)
def omnibus(case: Case) -> Result:
    refit = case.refit
    chi2, df = max(0, 2 * (refit.fit.loglik - refit.moments.null_loglik)), len(refit.columns) - 1
    if refit.robust and len(finite := 1 + np.flatnonzero(~refit.fit.diverging[1:])):
        chi2 = wald_chi2(refit.fit.beta, refit.covariance, finite)
        df = len(finite)
    p = chi2_above(chi2, df) if df else 1.0
    passed = p in case.limits["pass"]
    verdict = f"the {case.model} {'explains' if passed else 'is not shown to explain'} more than an intercept alone"
    title = "The features show no link to the outcome"
    action = "Check that the right features and target are named."
    return Result(
        case.judge(passed, min(case.sample.effective_classes) >= case.limits["events_per_column"] * df),
        f"The omnibus chi-square is {decimal(chi2, 2)} on {plural(df, 'degree')} of freedom, {p_is(p)}: {verdict}.",
        brief="" if passed else verdict,
        figure=Figure(label="p", value=p, style="p", threshold=str(case.limits["pass"])),
        values={"chi2": chi2, "df": df, "p_value": p, "test": "Wald" if refit.robust else "likelihood ratio"},
        concerns=[Concern(Cause.NO_SIGNAL, title, action)],
    )
