"""Observed against fitted counts in each covariate pattern."""

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.needs import REGRESSION
from validator.errors import Undefined
from validator.results import Figure
from validator.stats.basics import chi2_above
from validator.stats.goodness import PatternFit, pattern_fit
from validator.summaries.regression import fitted_regression
from validator.text import decimal, p_is, percent, plural


@check(
    "deviance",
    "Deviance and Pearson tests",
    area="diagnostics",
    order=6,
    needs=REGRESSION,
    scope="reference",
    summaries=[fitted_regression],
    method="""Rows with equal values of the regression's features form a covariate pattern. The deviance and Pearson
    statistics compare each pattern's observed and fitted counts, on as many degrees of freedom as patterns less
    parameters. They follow the chi-square only when patterns are well filled; otherwise the figures are shown without
    a verdict.""",
    rule="""Pass: both have p {pass}. Never fails. Assessed when {well_filled:.0%} of expected counts are five or more
    and none is under one.""",
    thresholds={"pass": {"above": 0.05}, "well_filled": 0.8},
)
def deviance(case: Case) -> Result:
    patterns = case.refit.patterns
    if patterns is None:
        raise Undefined("the features form too many covariate patterns for these tests to hold")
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
        case.judge(passed),
        summary,
        brief="" if passed else f"the {case.model} misses some covariate patterns",
        figure=Figure(label="Smaller p", value=min(p_deviance, p_pearson), style="p", threshold=str(rule)),
        values=values,
        concerns=[_concern(case)],
    )


def _statistics(fit: PatternFit, patterns: int, df: int) -> str:
    statistics = f"the deviance is {decimal(fit.deviance, 2)} and Pearson's statistic {decimal(fit.pearson, 2)}"
    return f"Over {plural(patterns, 'covariate pattern')} {statistics}, on {plural(df, 'degree')} of freedom"


def _why_void(case: Case, fit: PatternFit) -> str:
    """Why the p-values do not hold. Empty where they do."""
    if case.refit.robust:
        return "Sampling weights or repeated identifiers void these p-values."
    if fit.well_filled < case.limits["well_filled"] or fit.smallest < 1:
        sparse = f"{percent(1 - fit.well_filled)} of expected counts are under five"
        if fit.smallest < 1:
            sparse += ", and some under one"
        return f"The patterns are too sparse for these p-values to hold: {sparse}."
    return ""


def _concern(case: Case) -> Concern:
    return Concern(
        Cause.FORM,
        f"The {case.model} misses some covariate patterns",
        "Try interactions, or other forms of the numeric features.",
        minor=True,
    )
