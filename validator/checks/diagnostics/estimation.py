"""How the regression was fitted: the features selected, and what it loses to separation and collinearity."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.needs import REGRESSION, regression_decides
from validator.checks.rule import Measure, Rule, fails, passes, seen, warns
from validator.checks.tables import Listing, column, table
from validator.errors import Undefined
from validator.models.regression import SHORTLIST, UNSCORED, Refit, SelectionStep
from validator.results import Figure, Status, Subject
from validator.summaries.regression import fitted_regression
from validator.text import count, listing, named, percent, plural, sentence

ESTIMATION_RULE = Rule(
    [
        passes(seen("is_sound", "the fit has no separation or collinearity")),
        fails(seen("is_unfitted", "the fit is impossible and there is no other score to validate")),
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
    method="""A logistic regression of the outcome on the inputs, fitted by Newton's method on the development sample,
    or else the first. Numeric inputs are untransformed. A missing value is set to the median, with an indicator unless
    too few are missing, so no row is dropped. A categorical input has a dummy for each level but the first, with
    missing as a level. Perfectly collinear columns are dropped and named. A coefficient that diverges (separation) is
    not printed. With sampling weights or repeated identifiers, standard errors are sandwich estimates.""",
    rule=ESTIMATION_RULE,
)
def estimation(case: Case) -> Result:
    try:
        refit = case.refit
    except Undefined as reason:
        return _unfitted(case, reason)
    separated = refit.separated()
    collinear = _collinear(refit)
    concerns = list(_estimation_concerns(separated, collinear))
    brief = f"the {case.model} of {plural(len(refit.terms), 'input')} converges"
    if concerns:
        brief = concerns[0].title.lower()
    return Result(
        ESTIMATION_RULE.status(case, is_sound=not concerns, is_unfitted=False),
        _estimation_summary(case, concerns),
        brief=brief,
        values={
            "converged": refit.fit.ending == "converged",
            "observations": refit.moments.n,
            "parameters": len(refit.columns),
        },
        figure=Figure(label="Columns dropped", value=len(separated) + len(collinear), style="count", threshold="0"),
        notes=list(_estimation_notes(case)),
        limitation="" if case.config.score else " ".join(_losses(case)),
        concerns=concerns,
    )


def _unfitted(case: Case, reason: Undefined) -> Result:
    brief = f"no model can be estimated, as {reason}"
    action = "Look for an input that leaks the outcome, remove or merge sparse inputs, and fit again."
    return Result(
        ESTIMATION_RULE.status(case, is_sound=False, is_unfitted=case.config.score is None),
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


def _estimation_concerns(separated: Mapping[str, str], collinear: Mapping[str, str]) -> Iterator[Concern]:
    if separated:
        meaning = "the outcome is predicted perfectly for some rows, so no finite estimate exists"
        yield Concern(
            Cause.SEPARATION,
            "Some coefficients cannot be estimated",
            "Merge the levels that hold one class only, and check that the input does not leak the outcome.",
            evidence=f"There is separation in {listing(separated)}: {meaning}.",
            subjects=_subjects(separated.values()),
            minor=True,
        )
    if collinear:
        yield Concern(
            Cause.COLLINEAR,
            "Some inputs are perfectly collinear",
            "Remove the redundant inputs.",
            evidence=f"Dropped for collinearity: {listing(collinear, 4)}.",
            subjects=_subjects(collinear.values()),
            minor=True,
        )


def _estimation_summary(case: Case, concerns: Sequence[Concern]) -> str:
    fitted = f"{plural(len(case.refit.terms), 'input')} on {count(case.refit.moments.n)} observations"
    if len(case.evidence.samples) > 1:
        fitted += f" of {named(case.sample.name)}"
    faults = " ".join(concern.evidence for concern in concerns)
    ending = faults or "It converges, with no separation or collinearity."
    return f"The {case.model} has {fitted}. {ending}"


def _estimation_notes(case: Case) -> Iterator[str]:
    refit = case.refit
    if case.config.score:
        yield "These diagnostics describe a logistic refit on the listed inputs, not the model that made the score."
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
            yield f"It cannot score {rows}, which have a category unseen in development."


@check(
    "stepwise",
    "Forward stepwise selection",
    area="diagnostics",
    order=2,
    needs=[*REGRESSION, "stepwise"],
    scope="reference",
    summaries=[fitted_regression],
    method=f"""At each step, the input with the smallest likelihood-ratio p-value enters with all its levels, if p is
    below the entry level. Any input whose p has risen above the removal level then leaves. Of more than {SHORTLIST}
    candidates, only the best {SHORTLIST} by score test are fitted. Accuracy is the share classified correctly at a
    probability of 0.5.""",
)
def stepwise(case: Case) -> Result:
    return Result(
        "info",
        _stepwise_summary(case),
        values={"steps": len(case.refit.steps), "selected": len(case.refit.terms)},
        tables=[_step_table(case)],
    )


def _stepwise_summary(case: Case) -> str:
    refit = case.refit
    if not refit.steps:
        return f"No input reaches the entry level of p under {case.config.regression.p_enter:g}."
    kept = f"{len(refit.terms)} of {plural(len(refit.design.terms), 'input')}"
    path = listing(map(_step_in_words, refit.steps), 6)
    summary = f"Selection keeps {kept}, in this order: {path}."
    left_out = [named(term.feature) for term in refit.design.terms if term.feature not in refit.terms]
    if left_out:
        summary += f" Left out: {listing(left_out)}."
    return summary


def _step_in_words(step: SelectionStep) -> str:
    feature = f"without {named(step.term)}" if step.action == "remove" else named(step.term)
    return f"{feature} ({percent(step.accuracy)} correct)"


def _step_table(case: Case) -> Listing:
    steps = case.refit.steps
    settings = case.config.regression
    return table(
        "steps",
        "Steps of the selection",
        column("step", "Step", range(1, len(steps) + 1)),
        column("action", "Action", [step.action for step in steps]),
        column("term", "Input", [named(step.term) for step in steps]),
        column("chi2", "Chi-square", [step.chi2 for step in steps], "decimal2"),
        column("df", "df", [step.df for step in steps], "count"),
        column("p_value", "p", [step.p_value for step in steps], "p"),
        column("minus2ll", "−2LL", [step.minus2ll for step in steps], "decimal2"),
        column("accuracy", "Accuracy", [step.accuracy for step in steps], "percent"),
        note=f"An input enters at p under {settings.p_enter:g} and leaves at p over {settings.p_remove:g}.",
    )


FACTOR = Measure("factor", "every input's VIF {}")
VIF_RULE = Rule(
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
    method="""The variance inflation factor (VIF) is 1 ÷ (1 − R²), from regressing a column on all the others. A
    categorical input is judged on its generalised VIF to the power 1 ÷ its number of dummies, which does not depend on
    the reference level. Missing-value indicators are not judged.""",
    rule=VIF_RULE,
    scale=(1, 1e6),
)
def vif(case: Case) -> Result:
    factors = _factors(case)
    if not factors:
        raise Undefined("the regression has no inputs")
    largest = factors[0]
    too_high = [factor for factor in factors if factor.status != "pass"]
    return Result(
        largest.status,
        _vif_summary(case, largest, too_high),
        brief=f"variance inflation reaches {largest.value:,.1f} for {named(largest.feature)}" if too_high else "",
        figure=Figure(label="Largest VIF", value=largest.value, style="decimal2", threshold=str(case.limits["pass"])),
        values={"largest": largest.value},
        tables=[_vif_table(factors), _vif_column_table(case.refit)],
        concerns=[_vif_concern(too_high)],
    )


def _factors(case: Case) -> list[_Factor]:
    """One for each feature, largest first."""
    refit = case.refit
    slopes = refit.columns[1:]
    # Features from one source are often missing together, which says nothing of their values.
    terms = {name: sorted(set(columns) - refit.design.missing_columns) for name, columns in refit.terms.items()}
    terms = {name: columns for name, columns in terms.items() if columns}
    values = refit.moments.inflation(slopes, list(terms.values())) if terms else np.empty(0)
    factors = map(_Factor, terms, values, VIF_RULE.statuses(case, factor=values))
    return sorted(factors, key=lambda factor: -round(factor.value, 9))


def _vif_summary(case: Case, largest: _Factor, too_high: Sequence[_Factor]) -> str:
    summary = f"The largest VIF in the {case.model} is {largest.value:,.2f}, for {named(largest.feature)}"
    if not regression_decides(case.config):
        return f"{summary}."
    summary += f" (threshold: {case.limits['pass']})."
    if len(too_high) > 1:
        with_values = [f"{named(factor.feature)} ({factor.value:,.1f})" for factor in too_high]
        summary += f" Above the threshold: {listing(with_values)}."
    return summary


def _vif_concern(too_high: Sequence[_Factor]) -> Concern:
    return Concern(
        Cause.COLLINEAR,
        "Some inputs are highly collinear",
        "Drop or combine the correlated inputs: their coefficients cannot be interpreted separately.",
        subjects=[Subject(kind="feature", name=factor.feature) for factor in too_high],
    )


def _vif_table(factors: Sequence[_Factor]) -> Listing:
    return table(
        "features",
        "Variance inflation by input, largest first",
        column("feature", "Input", [named(factor.feature) for factor in factors]),
        column("vif", "VIF", [factor.value for factor in factors], "decimal2"),
        column("status", "Status", [factor.status for factor in factors], "status"),
        most_rows=10,
        appendix=True,
    )


def _vif_column_table(refit: Refit) -> Listing:
    slopes = refit.columns[1:]
    return table(
        "terms",
        "Variance inflation by column",
        column("term", "Term", [refit.design.names[slope] for slope in slopes]),
        column("vif", "VIF", refit.moments.inflation(slopes, [[slope] for slope in slopes]), "decimal2"),
        most_rows=0,
    )
