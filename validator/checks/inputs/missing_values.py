import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.tables import column, table
from validator.results import Figure, Subject
from validator.summaries.features import feature_bins
from validator.text import listing, percent, plural


@check(
    "missing_values",
    "Missing values",
    area="inputs",
    order=2,
    needs=["features"],
    summaries=[feature_bins],
    method="The share of observations in which each feature is blank or holds a mark for a missing number.",
    rule="Pass: every feature's missing share is {pass:%}. Never fails.",
    thresholds={"pass": {"below": 0.25}},
)
def missing_values(case: Case) -> Result:
    features, limits, reference = case.sample.features, case.limits, case.evidence.reference
    names, shares = list(features), np.array([feature.shares[-1] for feature in features.values()])
    before = [reference.features[name].shares[-1] for name in names]
    order, gapped = np.argsort(-shares, kind="stable"), int(np.count_nonzero(shares))
    gappy = [f"{names[k]} ({percent(shares[k])})" for k in order if shares[k] not in limits["pass"]]
    summary = f"None of {plural(len(names), 'feature')} has a missing value."
    if shares.any():
        most = listing(gappy or [f"{names[order[0]]} ({percent(shares.max())})"])
        summary = f"Values are missing in {gapped} of {plural(len(names), 'feature')}, most often in {most}."
    action = "Find why the values are missing, and confirm that the model treats them as designed."
    return Result(
        case.judge(not gappy),
        summary,
        brief=f"values are often missing in {listing(gappy, 2)}" if gappy else "",
        figure=Figure(
            label="Largest missing share", value=shares.max(), style="percent", threshold=f"{limits['pass']:%}"
        ),
        values={"largest": shares.max()},
        tables=[
            table(
                "features",
                "Missing values, most first",
                column("feature", "Feature", names),
                column(
                    "reference_missing",
                    f"Missing in {reference.name}" if reference is not case.sample else "",
                    before,
                    "percent",
                ),
                column("missing", f"Missing in {case.sample.name}", shares, "percent"),
                order=order,
                most_rows=min(10, gapped) if gapped > 1 else 0,
            )
        ],
        concerns=[
            Concern(
                Cause.MISSING,
                "Some inputs are often missing",
                action,
                minor=True,
                subjects=[Subject(kind="feature", name=names[k]) for k in order if shares[k] not in limits["pass"]],
            )
        ],
    )
