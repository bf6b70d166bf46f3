"""How far the regression's features repeat one another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.needs import REGRESSION, regression_decides
from validator.checks.rule import Measure, Rule, fails, passes, warns
from validator.checks.tables import Listing, column, table
from validator.errors import Undefined
from validator.models.regression.refit import Refit
from validator.results import Figure, Status, Subject
from validator.summaries.regression import fitted_regression
from validator.text import listing, named

FACTOR = Measure("factor", "each feature's factor {}")
RULE = Rule(
    [passes(FACTOR.within("pass")), warns(FACTOR.within("warn")), fails()],
    thresholds={"pass": {"below": 5}, "warn": {"below": 10}},
)


@dataclass(frozen=True)
class _Factor:
    feature: str
    value: float
    status: Status


@check(
    "vif",
    "Variance inflation",
    area="inputs",
    order=5,
    needs=REGRESSION,
    scope="reference",
    summaries=[fitted_regression],
    method="""A column's variance inflation factor is 1 ÷ (1 − R²) from regressing it on the regression's other
    columns. A category's columns depend on which level is left out, so a category is judged on its generalised
    factor, taken to the power of one over its number of columns. For a number the two are the same, and the
    column that marks its missing values is not judged.""",
    rule=RULE,
    scale=(1, 1e6),
)
def vif(case: Case) -> Result:
    factors = _factors(case)
    if not factors:
        raise Undefined("the regression has no features")
    largest = factors[0]
    too_high = [factor for factor in factors if factor.status != "pass"]
    return Result(
        largest.status,
        _summary(case, largest, too_high),
        brief=f"variance inflation reaches {largest.value:,.1f} for {named(largest.feature)}" if too_high else "",
        figure=Figure(label="Largest VIF", value=largest.value, style="decimal2", threshold=str(case.limits["pass"])),
        values={"largest": largest.value},
        tables=[_feature_table(factors), _column_table(case.refit)],
        concerns=[_concern(too_high)],
    )


def _factors(case: Case) -> list[_Factor]:
    """One for each feature, largest first."""
    refit = case.refit
    slopes = refit.columns[1:]
    # Features from one source are often missing together, which says nothing of their values.
    terms = {name: sorted(set(columns) - refit.design.missing_columns) for name, columns in refit.terms.items()}
    terms = {name: columns for name, columns in terms.items() if columns}
    values = refit.moments.inflation(slopes, list(terms.values())) if terms else np.empty(0)
    factors = map(_Factor, terms, values, RULE.statuses(case, factor=values))
    return sorted(factors, key=lambda factor: -round(factor.value, 9))


def _summary(case: Case, largest: _Factor, too_high: Sequence[_Factor]) -> str:
    summary = f"The largest factor in the {case.model} is {largest.value:,.2f}, for {named(largest.feature)}"
    if not regression_decides(case.config):
        return f"{summary}."
    summary += f"; the rule asks for {case.limits['pass']}."
    if len(too_high) > 1:
        with_values = [f"{named(factor.feature)} ({factor.value:,.1f})" for factor in too_high]
        summary += f" Beyond it: {listing(with_values)}."
    return summary


def _concern(too_high: Sequence[_Factor]) -> Concern:
    return Concern(
        Cause.COLLINEAR,
        "Some features nearly repeat others",
        "Drop or combine the correlated features: their coefficients cannot be read one by one.",
        subjects=[Subject(kind="feature", name=factor.feature) for factor in too_high],
    )


def _feature_table(factors: Sequence[_Factor]) -> Listing:
    return table(
        "features",
        "Variance inflation by feature, largest first",
        column("feature", "Feature", [named(factor.feature) for factor in factors]),
        column("vif", "VIF", [factor.value for factor in factors], "decimal2"),
        column("status", "Status", [factor.status for factor in factors], "status"),
        most_rows=10,
        appendix=True,
    )


def _column_table(refit: Refit) -> Listing:
    slopes = refit.columns[1:]
    return table(
        "terms",
        "Variance inflation by column",
        column("term", "Term", [refit.design.names[slope] for slope in slopes]),
        column("vif", "VIF", refit.moments.inflation(slopes, [[slope] for slope in slopes]), "decimal2"),
        most_rows=0,
    )
