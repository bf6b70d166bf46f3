"""Whether the regression can be fitted, and what it loses to separation and collinearity."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.needs import REGRESSION
from validator.checks.rule import Rule, fails, passes, seen, warns
from validator.errors import Undefined
from validator.models.regression.refit import Refit
from validator.models.regression.scorer import UNSCORED
from validator.results import Figure, Subject
from validator.summaries.regression import fitted_regression
from validator.text import count, listing, named, plural, sentence

RULE = Rule(
    [
        passes(seen("is_sound", "a fit with no separation or collinearity")),
        fails(seen("is_unfitted", "no fit, and no other score to validate")),
        warns(),
    ]
)


@check(
    "estimation",
    "Estimation",
    area="diagnostics",
    order=1,
    needs=REGRESSION,
    scope="reference",
    summaries=[fitted_regression],
    method="""A logistic regression of the outcome on the features is fitted by Newton's method, on the development
    sample or else the first. Numbers enter as they are. A missing one stands at the median, with a column to
    mark it unless too few rows lack it, so no row is left out. A category enters as a
    column for each level but the first, with blanks as a level. A column that earlier ones determine is dropped and
    named. Where the likelihood keeps rising as a coefficient grows, there is separation, and that coefficient is not
    printed. With sampling weights or repeated identifiers, errors are sandwich estimates.""",
    rule=RULE,
)
def estimation(case: Case) -> Result:
    try:
        refit = case.refit
    except Undefined as reason:
        return _unfitted(case, reason)
    separated = refit.separated()
    collinear = _collinear(refit)
    concerns = list(_concerns(separated, collinear))
    brief = f"the {case.model} of {plural(len(refit.terms), 'feature')} converges"
    if concerns:
        brief = concerns[0].title.lower()
    return Result(
        RULE.status(case, is_sound=not concerns, is_unfitted=False),
        _summary(case, concerns),
        brief=brief,
        values={
            "converged": refit.fit.ending == "converged",
            "observations": refit.moments.n,
            "parameters": len(refit.columns),
        },
        figure=Figure(label="Columns lost", value=len(separated) + len(collinear), style="count", threshold="0"),
        notes=list(_notes(case)),
        limitation="" if case.config.score else " ".join(_losses(case)),
        concerns=concerns,
    )


def _unfitted(case: Case, reason: Undefined) -> Result:
    brief = f"no model can be estimated, as {reason}"
    action = "Look for a feature that leaks the outcome, remove or merge sparse features, and fit again."
    return Result(
        RULE.status(case, is_sound=False, is_unfitted=case.config.score is None),
        sentence(brief),
        brief=brief,
        values={"converged": False},
        concerns=[Concern(Cause.UNFITTED, "The regression cannot be estimated", action)],
    )


def _collinear(refit: Refit) -> dict[str, str]:
    """A clause for each column that was dropped, with its feature."""
    design = refit.design
    features = {}
    for dropped, determining in refit.aliased.items():
        if dropped in design.missing_columns:
            continue  # features that are missing together share one mark, and are not at fault for it
        others = listing(design.names[column] for column in determining)
        fault = f"is determined by {others}" if others else "is constant"
        features[f"{design.names[dropped]} {fault}"] = design.owners[dropped].feature
    return features


def _subjects(features: Iterable[str]) -> list[Subject]:
    return [Subject(kind="feature", name=name) for name in features]


def _concerns(separated: Mapping[str, str], collinear: Mapping[str, str]) -> Iterator[Concern]:
    if separated:
        meaning = "some rows' outcome is certain, so no finite estimate exists"
        yield Concern(
            Cause.SEPARATION,
            "Some coefficients cannot be estimated",
            "Merge the levels that hold one class only, and check that the feature does not leak the outcome.",
            evidence=f"There is separation in {listing(separated)}: {meaning}.",
            subjects=_subjects(separated.values()),
            minor=True,
        )
    if collinear:
        yield Concern(
            Cause.COLLINEAR,
            "Some features repeat others",
            "Remove the redundant features.",
            evidence=f"Dropped for collinearity: {listing(collinear, 4)}.",
            subjects=_subjects(collinear.values()),
            minor=True,
        )


def _summary(case: Case, concerns: Sequence[Concern]) -> str:
    fitted = f"{plural(len(case.refit.terms), 'feature')} on {count(case.refit.moments.n)} observations"
    if len(case.evidence.samples) > 1:
        fitted += f" of {named(case.sample.name)}"
    faults = " ".join(concern.evidence for concern in concerns)
    ending = faults or "It converges, with no separation or collinearity."
    return f"The {case.model} has {fitted}. {ending}"


def _notes(case: Case) -> Iterator[str]:
    refit = case.refit
    if case.config.score:
        yield "These diagnostics describe a logistic refit on the listed features, not the model that made the score."
    if refit.design.left_out:
        reasons = [f"{named(name)}, as {why}" for name, why in refit.design.left_out.items()]
        yield f"Left out of the regression: {listing(reasons)}."


def _losses(case: Case) -> Iterator[str]:
    """The rows that the model under review was not fitted to, or could not score."""
    fitted = case.sample
    if fitted.rows_used < fitted.rows_read:
        yield f"The model is fitted on {fitted.rows_used:,} of {plural(fitted.rows_read, 'row')}."
    for sample in case.evidence.samples:
        if unscored := sample.excluded.get(UNSCORED):
            rows = f"{plural(unscored.rows, 'row')} of {named(sample.name)}"
            yield f"It cannot score {rows}, for a level that it never saw."
