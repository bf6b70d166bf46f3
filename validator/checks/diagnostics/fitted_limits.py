from collections.abc import Iterator

import numpy as np

from validator.checks.base import Case, Result, check
from validator.checks.needs import REGRESSION
from validator.checks.tables import column, table
from validator.errors import Undefined
from validator.models.inputs import NumericProfile
from validator.stats.basics import Z95, Floats, expit
from validator.summaries.profile import feature_profile
from validator.summaries.regression import fitted_regression
from validator.text import number, percent

SHOWN = 13  # the average profile and those of the six features that move it most


def _profiles(case: Case) -> Iterator[list[tuple[str, str, Floats]]]:
    """For each feature, the average row with that feature set to a low and to a high value."""
    refit = case.refit
    for term in (term for term in refit.design.terms if term.feature in refit.terms):
        feature = case.sample[feature_profile][term.feature]
        if isinstance(feature, NumericProfile):
            low, *_, high = feature.values.quantiles(10)[1:-1]
            values = (low, high) if low < high else feature.values.values[[0, -1]]
            settings = [(number(value), np.array([(value - term.centre) / term.scale])) for value in values]
        else:
            settings = list(zip(term.levels, np.eye(len(term.levels))[:, 1:], strict=True))
        rows = []
        for label, setting in settings:
            x = refit.moments.mean.copy()
            x[term.columns] = setting
            rows.append((term.feature, label, x[list(refit.columns)]))
        rows.sort(key=lambda row: row[2] @ refit.fit.beta)
        yield [rows[0], rows[-1]]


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
    pairs = sorted(_profiles(case), key=lambda pair: (pair[0][2] - pair[1][2]) @ refit.fit.beta)
    rows = [("All", "average", refit.moments.mean[list(refit.columns)]), *(row for pair in pairs for row in pair)]
    x = np.array([row[2] for row in rows])
    eta, se = x @ refit.fit.beta, np.sqrt(((x @ refit.covariance) * x).sum(axis=1))
    p, low, high = expit([eta, eta - Z95 * se, eta + Z95 * se])
    summary = (
        f"The average row has a fitted probability of {percent(p[0])}, "
        f"with 95% limits of {percent(low[0])} to {percent(high[0])}."
    )
    if pairs:
        summary += (
            f" It moves most with {rows[1][0]}: from {percent(p[1])} ({rows[1][1]}) to {percent(p[2])} ({rows[2][1]})."
        )
    return Result(
        "info",
        summary,
        values={"probability": p[0], "low": low[0], "high": high[0]},
        tables=[
            table(
                "profiles",
                "Fitted probabilities with 95% limits, other features at their average",
                column("feature", "Feature", [row[0] for row in rows]),
                column("value", "Set to", [row[1] for row in rows]),
                column("probability", "Probability", p, "percent"),
                column("low", "Lower", low, "percent"),
                column("high", "Upper", high, "percent"),
                most_rows=SHOWN,
            )
        ],
    )
