import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.needs import REGRESSION
from validator.checks.tables import column, table
from validator.errors import Undefined
from validator.results import Figure, Subject
from validator.stats.basics import Z95, chi2_above
from validator.stats.logistic import wald_chi2
from validator.summaries.regression import fitted_regression
from validator.text import listing, p_is, plural

SHOWN = 40  # coefficients


@check(
    "wald",
    "Coefficients and Wald tests",
    area="diagnostics",
    order=4,
    needs=REGRESSION,
    scope="reference",
    summaries=[fitted_regression],
    method="""Each coefficient's Wald statistic is its squared ratio to its standard error, and its odds ratio is its
    exponential, for one unit of a number or against a category's first level. A feature is tested with all its levels
    together. After stepwise selection these p-values are too small.""",
    rule="Pass: every feature of the regression has p {pass}. Never fails.",
    thresholds={"pass": {"below": 0.05}},
)
def wald(case: Case) -> Result:
    refit = case.refit
    fit, to_units = refit.fit, refit.design.to_units(refit.columns)
    lost = np.abs(to_units) @ fit.diverging > 0
    beta = np.where(lost, np.nan, to_units @ fit.beta)
    se = np.where(lost, np.nan, np.sqrt(np.abs(np.diag(to_units @ refit.covariance @ to_units.T))))
    tests = {}
    for name in refit.terms:
        if len(index := refit.index(name)[~fit.diverging[refit.index(name)]]):
            chi2 = wald_chi2(fit.beta, refit.covariance, index)
            tests[name] = (chi2, len(index), chi2_above(chi2, len(index)))
    if not tests:
        raise Undefined("no feature has a coefficient to test" + (" after separation" if lost.any() else ""))
    idle = [name for name, (*_, p) in tests.items() if p not in case.limits["pass"]]
    order = np.lexsort(np.array([(-chi2, p) for chi2, _, p in tests.values()]).T)
    strongest = list(tests)[order[0]]
    summary = (
        f"In the {case.model}, "
        f"{len(tests) - len(idle)} of {plural(len(tests), 'feature')} have p {case.limits['pass']}; "
    )
    summary += f"the strongest is {strongest} (chi-square {tests[strongest][0]:,.1f})."
    if idle:
        summary += f" Not significant: {listing(f'{name} ({p_is(tests[name][2])})' for name in idle)}."
    with np.errstate(over="ignore"):
        odds, low, high = np.exp([beta, beta - Z95 * se, beta + Z95 * se])
    bases = [
        f"“{term.levels[0]}” for {term.feature}"
        for term in refit.design.terms
        if term.levels and term.feature in refit.terms
    ]
    action = "Check whether these features earn their place in the model."
    return Result(
        case.judge(not idle),
        summary,
        brief=f"the {case.model} finds no significant effect of {listing(idle, 3)}" if idle else "",
        figure=Figure(label="Features not significant", value=len(idle), style="count", threshold="0"),
        values={"features": len(tests), "not_significant": len(idle)},
        tables=[
            table(
                "coefficients",
                f"Coefficients of the {case.model}, with 95% limits of the odds ratio",
                column("term", "Term", [refit.design.names[c] for c in refit.columns]),
                column("estimate", "Estimate", beta, "significant"),
                column("se", "Std. error", se, "significant"),
                column("wald_chi2", "Wald", (beta / se) ** 2, "decimal2"),
                column("p_value", "p", [chi2_above(chi2, 1) if chi2 >= 0 else None for chi2 in (beta / se) ** 2], "p"),
                column("odds_ratio", "Odds ratio", odds, "ratio"),
                column("odds_ratio_low", "Lower", low, "ratio"),
                column("odds_ratio_high", "Upper", high, "ratio"),
                column("note", "Note" if lost.any() else "", ["separation" if gone else "" for gone in lost]),
                note=f"Reference levels: {listing(bases, 10)}." if bases else "",
                most_rows=SHOWN,
            ),
            table(
                "features",
                "Wald tests by feature, strongest first",
                column("feature", "Feature", tests),
                column("wald_chi2", "Wald", [test[0] for test in tests.values()], "decimal2"),
                column("df", "df", [test[1] for test in tests.values()], "count"),
                column("p_value", "p", [test[2] for test in tests.values()], "p"),
                order=order,
                most_rows=25 if len(beta) > SHOWN or any(test[1] > 1 for test in tests.values()) else 0,
            ),
        ],
        concerns=[
            Concern(
                Cause.IDLE,
                f"Some features add nothing to the {case.model}",
                action,
                subjects=[Subject(kind="feature", name=name) for name in idle],
                minor=True,
            )
        ],
    )
