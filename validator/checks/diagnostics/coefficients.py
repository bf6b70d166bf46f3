"""The regression's coefficients, whether each feature has an effect, and the limits of fitted probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.needs import REGRESSION
from validator.checks.rule import limit_rule
from validator.checks.tables import Listing, column, table
from validator.errors import Undefined
from validator.models.design import NumericProfile, Term
from validator.models.regression import Refit
from validator.results import Figure, Subject
from validator.stats.basics import Floats
from validator.stats.logistic import (
    ChiSquareTest,
    Coefficients,
    Estimates,
    coefficients_in_units,
    fitted_probabilities,
    wald_test,
)
from validator.summaries.bins import feature_profile
from validator.summaries.regression import fitted_regression
from validator.text import listing, named, number, p_is, percent, plural

WALD_SHOWN = 40  # coefficients
WALD_RULE = limit_rule("every input's p {}", {"below": 0.05})


@check(
    "wald",
    "Coefficients and Wald tests",
    area="diagnostics",
    order=4,
    needs=REGRESSION,
    scope="reference",
    summaries=[fitted_regression],
    method="""The Wald statistic is (coefficient ÷ standard error)². The odds ratio is exp(coefficient), per unit of a
    numeric input or against a categorical input's first level. An input's levels are tested jointly. After stepwise
    selection these p-values are too small.""",
    rule=WALD_RULE,
)
def wald(case: Case) -> Result:
    refit = case.refit
    coefficients = coefficients_in_units(refit.fit, refit.covariance, refit.design.to_units(refit.columns))
    tests = _tests_by_feature(refit)
    if not tests:
        after = " after separation" if coefficients.separated.any() else ""
        raise Undefined(f"no input has a coefficient to test{after}")
    idle = [name for name, test in tests.items() if test.p_value not in case.limits["pass"]]
    return Result(
        WALD_RULE.status(case, value=np.max([test.p_value for test in tests.values()])),
        _wald_summary(case, tests, idle),
        brief=f"the {case.model} finds no significant effect of {listing(map(named, idle), 3)}" if idle else "",
        figure=Figure(label="Inputs not significant", value=len(idle), style="count", threshold="0"),
        values={"features": len(tests), "not_significant": len(idle)},
        tables=[_coefficient_table(case, coefficients), _feature_table(case, tests)],
        concerns=[_idle_concern(case, idle)],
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


def _wald_summary(case: Case, tests: Mapping[str, ChiSquareTest], idle: Sequence[str]) -> str:
    significant = f"{len(tests) - len(idle)} of {plural(len(tests), 'input')} have p {case.limits['pass']}"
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
        remarks.append("The effect of a missing value is measured against the input's median.")
    return table(
        "coefficients",
        f"Coefficients of the {case.model}, with 95% intervals of the odds ratio",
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
        most_rows=WALD_SHOWN,
    )


def _feature_table(case: Case, tests: Mapping[str, ChiSquareTest]) -> Listing:
    """Printed only where it says more than the table of coefficients."""
    names = _strongest_first(tests)
    says_more = len(case.refit.columns) > WALD_SHOWN or any(test.df > 1 for test in tests.values())
    return table(
        "features",
        "Wald tests by input, strongest first",
        column("feature", "Input", map(named, names)),
        column("wald_chi2", "Wald", [tests[name].chi2 for name in names], "decimal2"),
        column("df", "df", [tests[name].df for name in names], "count"),
        column("p_value", "p", [tests[name].p_value for name in names], "p"),
        column("status", "", WALD_RULE.statuses(case, value=[tests[name].p_value for name in names])),
        most_rows=25 if says_more else 0,
        appendix=True,
    )


def _idle_concern(case: Case, idle: Sequence[str]) -> Concern:
    return Concern(
        Cause.IDLE,
        f"Some inputs add nothing to the {case.model}",
        "Check whether these inputs are justified in the model.",
        subjects=[Subject(kind="feature", name=name) for name in idle],
        minor=True,
    )


LIMITS_SHOWN = 13  # the average profile and those of the six features that move it most


@dataclass(frozen=True)
class _Profile:
    """The average row, with one feature set to another value."""

    feature: str
    setting: str
    row: Floats  # in the regression's columns
    log_odds: float


@dataclass(frozen=True)
class _Extremes:
    safest: _Profile
    riskiest: _Profile

    @property
    def spread(self) -> float:
        return self.riskiest.log_odds - self.safest.log_odds


@check(
    "fitted_limits",
    "Confidence intervals for fitted probabilities",
    area="diagnostics",
    order=7,
    needs=REGRESSION,
    scope="reference",
    summaries=[fitted_regression, feature_profile],
    method="""For inputs x, coefficients b and their covariance V, the 95% interval is the logistic function of x′b ±
    1.96 × √(x′Vx). It is given for an average observation, and with one input at a time at its 10th and 90th percentile
    or its safest and riskiest level. No real observation is shown.""",
)
def fitted_limits(case: Case) -> Result:
    refit = case.refit
    if refit.fit.diverging.any():
        raise Undefined("separation leaves some coefficients without a standard error")
    profiles = _profiles(case)
    rows = np.array([profile.row for profile in profiles])
    fitted = fitted_probabilities(rows, refit.fit.beta, refit.covariance)
    return Result(
        "info",
        _limits_summary(profiles, fitted),
        values={"probability": fitted.value[0], "low": fitted.low[0], "high": fitted.high[0]},
        tables=[_profile_table(profiles, fitted)],
    )


def _profiles(case: Case) -> list[_Profile]:
    """The average row; then each feature's safest and riskiest, beginning with the feature that moves it most."""
    refit = case.refit
    by_feature = [_extremes(case, term) for term in refit.design.terms if term.feature in refit.terms]
    profiles = [_profile(case, "All", "average", refit.moments.mean)]
    for extremes in sorted(by_feature, key=lambda extremes: -extremes.spread):
        profiles += [extremes.safest, extremes.riskiest]
    return profiles


def _profile(case: Case, feature: str, setting: str, design_row: Floats) -> _Profile:
    row = design_row[list(case.refit.columns)]
    return _Profile(feature, setting, row, float(row @ case.refit.fit.beta))


def _extremes(case: Case, term: Term) -> _Extremes:
    profiles = []
    for setting, encoded in _settings(case, term):
        design_row = case.refit.moments.mean.copy()
        design_row[term.columns] = encoded
        profiles.append(_profile(case, named(term.feature), setting, design_row))
    profiles.sort(key=lambda profile: profile.log_odds)
    return _Extremes(safest=profiles[0], riskiest=profiles[-1])


def _settings(case: Case, term: Term) -> list[tuple[str, Floats]]:
    """The values to try, each with its label and what it puts in the feature's columns."""
    feature = case.sample[feature_profile][term.feature]
    if not isinstance(feature, NumericProfile):
        indicators = np.eye(len(term.levels))[:, 1:]  # the first level has no column
        return list(zip(term.levels, indicators, strict=True))
    low, *_, high = feature.values.quantiles(10)[1:-1]  # the 10th and 90th percentiles
    values = np.array([low, high])
    if low == high:  # nearly constant: go as far out as five rows do
        inward = 4
        last = feature.values.total / feature.values.unit - 1
        values = feature.values.ranked(np.array([inward, np.floor(last) - inward]))
    encoded = np.zeros((len(values), len(term.columns)))  # a second column marks missing values, and these are not
    encoded[:, 0] = term.standardised(values)
    return list(zip(map(number, values), encoded, strict=True))


def _limits_summary(profiles: Sequence[_Profile], fitted: Estimates) -> str:
    limits = f"{percent(fitted.low[0])} to {percent(fitted.high[0])}"
    summary = f"An average observation has a fitted probability of {percent(fitted.value[0])} (95% interval {limits})."
    if len(profiles) > 1:
        safest, riskiest = (f"{percent(fitted.value[place])} ({profiles[place].setting})" for place in (1, 2))
        summary += f" It moves most with {profiles[1].feature}: from {safest} to {riskiest}."
    return summary


def _profile_table(profiles: Sequence[_Profile], fitted: Estimates) -> Listing:
    return table(
        "profiles",
        "Fitted probabilities with 95% intervals, other inputs at their average",
        column("feature", "Input", [profile.feature for profile in profiles]),
        column("value", "Set to", [profile.setting for profile in profiles]),
        column("probability", "Probability", fitted.value, "percent"),
        column("low", "Lower", fitted.low, "percent"),
        column("high", "Upper", fitted.high, "percent"),
        most_rows=LIMITS_SHOWN,
        appendix=True,
    )
