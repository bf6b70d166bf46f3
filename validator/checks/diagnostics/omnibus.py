"""Whether the regression's features together explain anything."""

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.needs import REGRESSION
from validator.models.regression.refit import Refit
from validator.results import Figure
from validator.stats.diagnostics import ChiSquareTest, Likelihood, wald_test
from validator.summaries.regression import fitted_regression
from validator.text import decimal, p_is, plural

NO_SIGNAL = Concern(
    Cause.NO_SIGNAL,
    "The features show no link to the outcome",
    "Check that the right features and target are named.",
)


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
    test = _test(case.refit)
    passed = test.p_value in case.limits["pass"]
    enough_events = min(case.sample.effective_classes) >= case.limits["events_per_column"] * test.df
    statistic = f"{decimal(test.chi2, 2)} on {plural(test.df, 'degree')} of freedom"
    explains = "explains" if passed else "is not shown to explain"
    verdict = f"the {case.model} {explains} more than an intercept alone"
    return Result(
        case.judge(passed, failed=enough_events),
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


def _test(refit: Refit) -> ChiSquareTest:
    finite_slopes = 1 + np.flatnonzero(~refit.fit.diverging[1:])  # the intercept stands first
    if refit.robust and len(finite_slopes):
        return wald_test(refit.fit.beta, refit.covariance, finite_slopes)
    return Likelihood(refit.fit.loglik, refit.moments.null_loglik, refit.moments.n, len(refit.columns)).omnibus
