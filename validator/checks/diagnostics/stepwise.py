from validator.checks.base import Case, Result, check
from validator.checks.needs import REGRESSION
from validator.checks.tables import column, table
from validator.models.regression.stepwise import SHORTLIST
from validator.summaries.regression import fitted_regression
from validator.text import listing, percent, plural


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
    refit, settings = case.refit, case.config.regression
    steps = refit.steps
    others = [term.feature for term in refit.design.terms if term.feature not in refit.terms]
    summary = f"No feature reaches the entry level of p under {settings.p_enter:g}."
    if steps:
        path = listing(
            (f"{'without ' if s.action == 'remove' else ''}{s.term} ({percent(s.accuracy)} correct)" for s in steps), 6
        )
        summary = (
            f"Selection keeps {len(refit.terms)} of {plural(len(refit.design.terms), 'feature')}, "
            f"taking in turn {path}."
        )
        summary += f" Left out: {listing(others)}." if others else ""
    return Result(
        "info",
        summary,
        values={"steps": len(steps), "selected": len(refit.terms)},
        tables=[
            table(
                "steps",
                "Steps of the selection",
                column("step", "Step", range(1, len(steps) + 1)),
                column("action", "Action", [step.action for step in steps]),
                column("term", "Feature", [step.term for step in steps]),
                column("chi2", "Chi-square", [step.chi2 for step in steps], "decimal2"),
                column("df", "df", [step.df for step in steps], "count"),
                column("p_value", "p", [step.p_value for step in steps], "p"),
                column("minus2ll", "−2LL", [step.minus2ll for step in steps], "decimal2"),
                column("accuracy", "Correct", [step.accuracy for step in steps], "percent"),
                note=f"A feature enters at p under {settings.p_enter:g} and leaves at p over {settings.p_remove:g}.",
            )
        ],
    )
