"""The path that forward selection took."""

from validator.checks.base import Case, Result, check
from validator.checks.needs import REGRESSION
from validator.checks.tables import Listing, column, table
from validator.models.regression.stepwise import SHORTLIST, SelectionStep
from validator.summaries.regression import fitted_regression
from validator.text import listing, named, percent, plural


@check(
    "stepwise",
    "Forward stepwise selection",
    area="diagnostics",
    order=2,
    needs=[*REGRESSION, "stepwise"],
    scope="reference",
    summaries=[fitted_regression],
    method=f"""At each step the feature with the smallest likelihood-ratio p-value enters, with all its levels, if
    that is under the entry level; then any whose p-value has risen above the removal level leaves. With more than
    {SHORTLIST} candidates, the {SHORTLIST} best by score test are the ones fitted. Accuracy is the share classified
    correctly at a probability of 0.5.""",
)
def stepwise(case: Case) -> Result:
    return Result(
        "info",
        _summary(case),
        values={"steps": len(case.refit.steps), "selected": len(case.refit.terms)},
        tables=[_table(case)],
    )


def _summary(case: Case) -> str:
    refit = case.refit
    if not refit.steps:
        return f"No feature reaches the entry level of p under {case.config.regression.p_enter:g}."
    kept = f"{len(refit.terms)} of {plural(len(refit.design.terms), 'feature')}"
    path = listing(map(_step_in_words, refit.steps), 6)
    summary = f"Selection keeps {kept}, taking in turn {path}."
    left_out = [named(term.feature) for term in refit.design.terms if term.feature not in refit.terms]
    if left_out:
        summary += f" Left out: {listing(left_out)}."
    return summary


def _step_in_words(step: SelectionStep) -> str:
    feature = f"without {named(step.term)}" if step.action == "remove" else named(step.term)
    return f"{feature} ({percent(step.accuracy)} correct)"


def _table(case: Case) -> Listing:
    steps = case.refit.steps
    settings = case.config.regression
    return table(
        "steps",
        "Steps of the selection",
        column("step", "Step", range(1, len(steps) + 1)),
        column("action", "Action", [step.action for step in steps]),
        column("term", "Feature", [named(step.term) for step in steps]),
        column("chi2", "Chi-square", [step.chi2 for step in steps], "decimal2"),
        column("df", "df", [step.df for step in steps], "count"),
        column("p_value", "p", [step.p_value for step in steps], "p"),
        column("minus2ll", "−2LL", [step.minus2ll for step in steps], "decimal2"),
        column("accuracy", "Correct", [step.accuracy for step in steps], "percent"),
        note=f"A feature enters at p under {settings.p_enter:g} and leaves at p over {settings.p_remove:g}.",
    )
