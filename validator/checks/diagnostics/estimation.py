from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.needs import REGRESSION
from validator.errors import Undefined
from validator.models.regression.refit import Refit
from validator.results import Figure
from validator.summaries.features import feature_bins
from validator.summaries.regression import fitted_regression
from validator.text import count, listing, plural, sentence


def _collinear(refit: Refit) -> list[str]:
    names = refit.design.names
    return [
        f"{names[column]} is determined by {listing(names[k] for k in others)}"
        if others
        else f"{names[column]} is constant"
        for column, others in refit.aliased.items()
    ]


@check(
    "estimation",
    "Estimation",
    area="diagnostics",
    order=1,
    needs=REGRESSION,
    scope="reference",
    summaries=[fitted_regression, feature_bins],
    method="""A logistic regression of the outcome on the features is fitted by Newton's method, on the development
    sample or else the first. Numbers enter as they are, and rows that lack one are left out. A category enters as a
    column for each level but the first, with blanks as a level. A column that earlier ones determine is dropped and
    named. Where the likelihood keeps rising as a coefficient grows, there is separation, and that coefficient is not
    printed. With sampling weights or repeated identifiers, errors are sandwich estimates.""",
    rule=(
        "Pass: the fit converges with no separation or collinearity. Fail: "
        "there is no fit and no other score to validate."
    ),
)
def estimation(case: Case) -> Result:
    try:
        refit = case.refit
    except Undefined as reason:
        action = "Look for a feature that leaks the outcome, remove or merge sparse features, and fit again."
        return Result(
            case.judge(False, case.config.score is None),
            sentence(f"no model can be estimated, as {reason}"),
            brief=f"no model can be estimated, as {reason}",
            values={"converged": False},
            concerns=[Concern(Cause.UNFITTED, "The regression cannot be estimated", action)],
        )
    concerns = []
    if separated := refit.separated():
        evidence = (
            f"There is separation in {listing(separated)}: some rows' outcome is certain, so no finite estimate exists."
        )
        action = "Merge the levels that hold one class only, and check that the feature does not leak the outcome."
        concerns.append(
            Concern(Cause.SEPARATION, "Some coefficients cannot be estimated", action, evidence=evidence, minor=True)
        )
    if collinear := _collinear(refit):
        evidence = f"Dropped for collinearity: {listing(collinear, 4)}."
        action = "Remove the redundant features."
        concerns.append(Concern(Cause.COLLINEAR, "Some features repeat others", action, evidence=evidence, minor=True))
    fitted = f"{plural(len(refit.terms), 'feature')} on {count(refit.moments.n)} observations"
    where = f" of {case.sample.name}" if len(case.evidence.samples) > 1 else ""
    left_out = listing(f"{name}, as {why}" for name, why in refit.design.left_out.items())
    lost = next(iter(case.sample.features.values())).counts.sum() - refit.moments.n
    return Result(
        case.judge(not concerns),
        " ".join(
            [
                f"The {case.model} has {fitted}{where}.",
                *([c.evidence for c in concerns] or ["It converges, with no separation or collinearity."]),
            ]
        ),
        brief=concerns[0].title.lower()
        if concerns
        else f"the {case.model} of {plural(len(refit.terms), 'feature')} converges",
        values={
            "converged": refit.fit.ending == "converged",
            "observations": refit.moments.n,
            "parameters": len(refit.columns),
        },
        figure=Figure(label="Columns lost", value=len(separated) + len(collinear), style="count", threshold="0"),
        notes=[
            "These diagnostics describe a logistic refit on the listed features, not the model that made the score."
            if case.config.score
            else "",
            f"Left out of the regression: {left_out}." if left_out else "",
            f"{count(lost)} observations lack a numeric feature and are left out of the fit."
            if lost > 1e-6 * refit.moments.n
            else "",
        ],
        concerns=concerns,
    )
