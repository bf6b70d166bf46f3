"""Whether the regression can be fitted, and what it loses to separation and collinearity."""

from collections.abc import Iterator, Sequence

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.needs import REGRESSION
from validator.errors import Undefined
from validator.models.regression.refit import Refit
from validator.results import Figure
from validator.summaries.features import feature_bins
from validator.summaries.regression import fitted_regression
from validator.text import count, listing, plural, sentence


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
        return _unfitted(case, reason)
    separated = refit.separated()
    collinear = list(_collinear(refit))
    concerns = list(_concerns(separated, collinear))
    brief = f"the {case.model} of {plural(len(refit.terms), 'feature')} converges"
    if concerns:
        brief = concerns[0].title.lower()
    return Result(
        case.judge(not concerns),
        _summary(case, concerns),
        brief=brief,
        values={
            "converged": refit.fit.ending == "converged",
            "observations": refit.moments.n,
            "parameters": len(refit.columns),
        },
        figure=Figure(label="Columns lost", value=len(separated) + len(collinear), style="count", threshold="0"),
        notes=list(_notes(case)),
        concerns=concerns,
    )


def _unfitted(case: Case, reason: Undefined) -> Result:
    brief = f"no model can be estimated, as {reason}"
    action = "Look for a feature that leaks the outcome, remove or merge sparse features, and fit again."
    return Result(
        case.judge(passed=False, failed=case.config.score is None),
        sentence(brief),
        brief=brief,
        values={"converged": False},
        concerns=[Concern(Cause.UNFITTED, "The regression cannot be estimated", action)],
    )


def _collinear(refit: Refit) -> Iterator[str]:
    """A clause for each column that was dropped."""
    names = refit.design.names
    for dropped, determining in refit.aliased.items():
        if determining:
            yield f"{names[dropped]} is determined by {listing(names[column] for column in determining)}"
        else:
            yield f"{names[dropped]} is constant"


def _concerns(separated: Sequence[str], collinear: Sequence[str]) -> Iterator[Concern]:
    if separated:
        meaning = "some rows' outcome is certain, so no finite estimate exists"
        yield Concern(
            Cause.SEPARATION,
            "Some coefficients cannot be estimated",
            "Merge the levels that hold one class only, and check that the feature does not leak the outcome.",
            evidence=f"There is separation in {listing(separated)}: {meaning}.",
            minor=True,
        )
    if collinear:
        yield Concern(
            Cause.COLLINEAR,
            "Some features repeat others",
            "Remove the redundant features.",
            evidence=f"Dropped for collinearity: {listing(collinear, 4)}.",
            minor=True,
        )


def _summary(case: Case, concerns: Sequence[Concern]) -> str:
    fitted = f"{plural(len(case.refit.terms), 'feature')} on {count(case.refit.moments.n)} observations"
    if len(case.evidence.samples) > 1:
        fitted += f" of {case.sample.name}"
    faults = " ".join(concern.evidence for concern in concerns)
    ending = faults or "It converges, with no separation or collinearity."
    return f"The {case.model} has {fitted}. {ending}"


def _notes(case: Case) -> Iterator[str]:
    refit = case.refit
    if case.config.score:
        yield "These diagnostics describe a logistic refit on the listed features, not the model that made the score."
    if refit.design.left_out:
        reasons = [f"{name}, as {why}" for name, why in refit.design.left_out.items()]
        yield f"Left out of the regression: {listing(reasons)}."
    any_feature = next(iter(case.sample.features.values()))  # each one's bins hold every observation
    incomplete = any_feature.counts.sum() - refit.moments.n
    if incomplete > 1e-6 * refit.moments.n:
        yield f"{count(incomplete)} observations lack a numeric feature and are left out of the fit."
