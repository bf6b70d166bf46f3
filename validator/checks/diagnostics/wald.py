"""The regression's coefficients, and whether each feature has an effect."""

from collections.abc import Mapping, Sequence

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.needs import REGRESSION
from validator.checks.rule import limit_rule
from validator.checks.tables import Listing, column, table
from validator.errors import Undefined
from validator.models.regression.refit import Refit
from validator.results import Figure, Subject
from validator.stats.diagnostics import ChiSquareTest, Coefficients, coefficients_in_units, wald_test
from validator.summaries.regression import fitted_regression
from validator.text import listing, named, p_is, plural

SHOWN = 40  # coefficients
RULE = limit_rule("each feature's p {}", {"below": 0.05})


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
    rule=RULE,
)
def wald(case: Case) -> Result:
    refit = case.refit
    coefficients = coefficients_in_units(refit.fit, refit.covariance, refit.design.to_units(refit.columns))
    tests = _tests_by_feature(refit)
    if not tests:
        after = " after separation" if coefficients.separated.any() else ""
        raise Undefined(f"no feature has a coefficient to test{after}")
    idle = [name for name, test in tests.items() if test.p_value not in case.limits["pass"]]
    return Result(
        RULE.status(case, value=np.max([test.p_value for test in tests.values()])),
        _summary(case, tests, idle),
        brief=f"the {case.model} finds no significant effect of {listing(map(named, idle), 3)}" if idle else "",
        figure=Figure(label="Features not significant", value=len(idle), style="count", threshold="0"),
        values={"features": len(tests), "not_significant": len(idle)},
        tables=[_coefficient_table(case, coefficients), _feature_table(case, tests)],
        concerns=[_concern(case, idle)],
    )


def _tests_by_feature(refit: Refit) -> dict[str, ChiSquareTest]:
    """Each feature's finite coefficients, tested together. A feature with none is left out."""
    tests = {}
    for name in refit.terms:
        places = refit.index(name)
        finite = places[~refit.fit.diverging[places]]
        if len(finite):
            tests[name] = wald_test(refit.fit.beta, refit.covariance, finite)
    return tests


def _strongest_first(tests: Mapping[str, ChiSquareTest]) -> list[str]:
    return sorted(tests, key=lambda name: (tests[name].p_value, -tests[name].chi2))


def _summary(case: Case, tests: Mapping[str, ChiSquareTest], idle: Sequence[str]) -> str:
    significant = f"{len(tests) - len(idle)} of {plural(len(tests), 'feature')} have p {case.limits['pass']}"
    best = _strongest_first(tests)[0]
    summary = (
        f"In the {case.model}, {significant}; the strongest is {named(best)} (chi-square {tests[best].chi2:,.1f})."
    )
    if idle:
        with_p_values = [f"{named(name)} ({p_is(tests[name].p_value)})" for name in idle]
        summary += f" Not significant: {listing(with_p_values)}."
    return summary


def _coefficient_table(case: Case, coefficients: Coefficients) -> Listing:
    refit = case.refit
    odds_ratios = coefficients.odds_ratios
    notes = ["separation" if separated else "" for separated in coefficients.separated]
    categories = [term for term in refit.design.terms if term.levels and term.feature in refit.terms]
    references = [f"“{term.levels[0]}” for {named(term.feature)}" for term in categories]
    remarks = [f"Reference levels: {listing(references, 10)}."] if references else []
    if refit.design.missing_columns & set(refit.columns):
        remarks.append("A missing number is measured against its feature's median.")
    return table(
        "coefficients",
        f"Coefficients of the {case.model}, with 95% limits of the odds ratio",
        column("term", "Term", [refit.design.names[place] for place in refit.columns]),
        column("estimate", "Estimate", coefficients.beta, "significant"),
        column("se", "Std. error", coefficients.se, "significant"),
        column("wald_chi2", "Wald", coefficients.wald_chi2, "decimal2"),
        column("p_value", "p", coefficients.p_values, "p"),
        column("odds_ratio", "Odds ratio", odds_ratios.value, "ratio"),
        column("odds_ratio_low", "Lower", odds_ratios.low, "ratio"),
        column("odds_ratio_high", "Upper", odds_ratios.high, "ratio"),
        column("note", "Note" if any(notes) else "", notes),
        note=" ".join(remarks),
        most_rows=SHOWN,
    )


def _feature_table(case: Case, tests: Mapping[str, ChiSquareTest]) -> Listing:
    """Printed only where it says more than the table of coefficients."""
    names = _strongest_first(tests)
    says_more = len(case.refit.columns) > SHOWN or any(test.df > 1 for test in tests.values())
    return table(
        "features",
        "Wald tests by feature, strongest first",
        column("feature", "Feature", map(named, names)),
        column("wald_chi2", "Wald", [tests[name].chi2 for name in names], "decimal2"),
        column("df", "df", [tests[name].df for name in names], "count"),
        column("p_value", "p", [tests[name].p_value for name in names], "p"),
        column("status", "", RULE.statuses(case, value=[tests[name].p_value for name in names])),
        most_rows=25 if says_more else 0,
        appendix=True,
    )


def _concern(case: Case, idle: Sequence[str]) -> Concern:
    return Concern(
        Cause.IDLE,
        f"Some features add nothing to the {case.model}",
        "Check whether these features earn their place in the model.",
        subjects=[Subject(kind="feature", name=name) for name in idle],
        minor=True,
    )
