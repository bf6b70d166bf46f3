from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.needs import REGRESSION
from validator.errors import Undefined
from validator.results import Figure
from validator.stats.basics import chi2_above
from validator.stats.goodness import pattern_fit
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
    refit, limits = case.refit, case.limits
    if (patterns := refit.patterns) is None:
        raise Undefined("the features form too many covariate patterns for these tests to hold")
    fit = pattern_fit(patterns.events, patterns.n, patterns.p)
    df = len(patterns.n) - len(refit.columns)
    values = {"patterns": len(patterns.n), "df": df, "deviance": fit.deviance, "pearson": fit.pearson}
    summary = (
        f"Over {plural(len(patterns.n), 'covariate pattern')} the deviance is {decimal(fit.deviance, 2)} and Pearson's "
        f"statistic {decimal(fit.pearson, 2)}, on {plural(df, 'degree')} of freedom"
    )
    if df < 1:
        return Result("not_assessed", f"{summary}: there are no more patterns than parameters.", values=values)
    p_deviance, p_pearson = chi2_above(fit.deviance, df), chi2_above(fit.pearson, df)
    values |= {"deviance_p": p_deviance, "pearson_p": p_pearson}
    summary += f" ({p_is(p_deviance)} and {p_is(p_pearson)})."
    if refit.robust:
        return Result(
            "not_assessed", f"{summary} Sampling weights or repeated identifiers void these p-values.", values=values
        )
    if fit.well_filled < limits["well_filled"] or fit.smallest < 1:
        sparse = f"{percent(1 - fit.well_filled)} of expected counts are under five" + (
            ", and some under one" if fit.smallest < 1 else ""
        )
        return Result(
            "not_assessed",
            f"{summary} The patterns are too sparse for these p-values to hold: {sparse}.",
            values=values,
        )
    action = "Try interactions, or other forms of the numeric features."
    passed = p_deviance in limits["pass"] and p_pearson in limits["pass"]
    return Result(
        case.judge(passed),
        summary,
        brief=f"the {case.model} misses some covariate patterns" if not passed else "",
        figure=Figure(label="Smaller p", value=min(p_deviance, p_pearson), style="p", threshold=str(limits["pass"])),
        values=values,
        concerns=[Concern(Cause.FORM, f"The {case.model} misses some covariate patterns", action, minor=True)],
    )
