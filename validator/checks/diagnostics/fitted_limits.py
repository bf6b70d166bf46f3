"""Fitted probabilities with their limits, for the average row and with one feature changed at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.checks.base import Case, Result, check
from validator.checks.needs import REGRESSION
from validator.checks.tables import Listing, column, table
from validator.errors import Undefined
from validator.models.inputs import NumericProfile
from validator.models.regression.design import Term
from validator.stats.basics import Floats
from validator.stats.diagnostics import Estimates, fitted_probabilities
from validator.summaries.profile import feature_profile
from validator.summaries.regression import fitted_regression
from validator.text import named, number, percent

SHOWN = 13  # the average profile and those of the six features that move it most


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
    "Limits for fitted probabilities",
    area="diagnostics",
    order=7,
    needs=REGRESSION,
    scope="reference",
    summaries=[fitted_regression, feature_profile],
    method="""For features x, coefficients b and their covariance V, the 95% limits are the logistic function of
    x′b ± 1.96 × √(x′Vx). They are given for the average row, and with one feature at a time set to its 10th and 90th
    percentile or to its safest and riskiest level, so that no real row is shown.""",
)
def fitted_limits(case: Case) -> Result:
    refit = case.refit
    if refit.fit.diverging.any():
        raise Undefined("separation leaves some coefficients without limits")
    profiles = _profiles(case)
    rows = np.array([profile.row for profile in profiles])
    fitted = fitted_probabilities(rows, refit.fit.beta, refit.covariance)
    return Result(
        "info",
        _summary(profiles, fitted),
        values={"probability": fitted.value[0], "low": fitted.low[0], "high": fitted.high[0]},
        tables=[_table(profiles, fitted)],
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


def _summary(profiles: Sequence[_Profile], fitted: Estimates) -> str:
    limits = f"{percent(fitted.low[0])} to {percent(fitted.high[0])}"
    summary = f"The average row has a fitted probability of {percent(fitted.value[0])}, with 95% limits of {limits}."
    if len(profiles) > 1:
        safest, riskiest = (f"{percent(fitted.value[place])} ({profiles[place].setting})" for place in (1, 2))
        summary += f" It moves most with {profiles[1].feature}: from {safest} to {riskiest}."
    return summary


def _table(profiles: Sequence[_Profile], fitted: Estimates) -> Listing:
    return table(
        "profiles",
        "Fitted probabilities with 95% limits, other features at their average",
        column("feature", "Feature", [profile.feature for profile in profiles]),
        column("value", "Set to", [profile.setting for profile in profiles]),
        column("probability", "Probability", fitted.value, "percent"),
        column("low", "Lower", fitted.low, "percent"),
        column("high", "Upper", fitted.high, "percent"),
        most_rows=SHOWN,
        appendix=True,
    )
