import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.needs import REGRESSION
from validator.checks.tables import column, table
from validator.errors import Undefined
from validator.results import Figure
from validator.summaries.regression import fitted_regression
from validator.text import listing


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
    factor, taken to the power of one over its number of columns. For a number the two are the same.""",
    rule="Pass: every feature's factor is {pass}. Warn: {warn}. Otherwise it fails.",
    thresholds={"pass": {"below": 5}, "warn": {"below": 10}},
    scale=(1, 1e6),
)
def vif(case: Case) -> Result:
    refit, limits = case.refit, case.limits
    columns, names = refit.columns[1:], list(refit.terms)
    if not names:
        raise Undefined("the regression has no features")
    factors = refit.moments.inflation(columns, list(refit.terms.values()))
    statuses = [case.judge(factor in limits["pass"], factor not in limits["warn"]) for factor in factors]
    order = np.argsort(-factors.round(9), kind="stable")
    top, high = order[0], [f"{names[k]} ({factors[k]:,.1f})" for k in order if statuses[k] != "pass"]
    summary = (
        f"The largest factor in the {case.model} is {factors[top]:,.2f}, for {names[top]}; "
        f"the rule asks for {limits['pass']}."
    )
    action = "Drop or combine the correlated features: their coefficients cannot be read one by one."
    return Result(
        statuses[top],
        summary + (f" Beyond it: {listing(high)}." if len(high) > 1 else ""),
        brief=f"variance inflation reaches {factors[top]:,.1f} for {names[top]}" if high else "",
        figure=Figure(label="Largest VIF", value=factors[top], style="decimal2", threshold=str(limits["pass"])),
        values={"largest": factors[top]},
        tables=[
            table(
                "features",
                "Variance inflation by feature, largest first",
                column("feature", "Feature", names),
                column("vif", "VIF", factors, "decimal2"),
                column("status", "Status", statuses, "status"),
                order=order,
                most_rows=10,
            ),
            table(
                "terms",
                "Variance inflation by column",
                column("term", "Term", [refit.design.names[c] for c in columns]),
                column("vif", "VIF", refit.moments.inflation(columns, [[c] for c in columns]), "decimal2"),
                most_rows=0,
            ),
        ],
        concerns=[Concern(Cause.COLLINEAR, "Some features nearly repeat others", action)],
    )
