from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.results import Figure
from validator.summaries.census import census_by_sample
from validator.text import percent, plural


@check(
    "identifiers",
    "Duplicates and overlap",
    area="data",
    order=3,
    needs=["id"],
    summaries=[census_by_sample],
    method="""A duplicate is a further row for one identifier in one period or, with no date, in the sample. Overlap
    is the share of identifiers that are in the development sample too. Where identifiers repeat, each row's share of
    a statistic is summed by identifier before it is squared, and the variance is multiplied by the resulting design
    effect, so repeats add no false certainty.""",
    rule="Pass: the share of duplicate rows is at most {duplicates:g}, and overlap at most {overlap:g}. Never fails.",
    thresholds={"duplicates": 0.0, "overlap": 0.05},
)
def identifiers(case: Case) -> Result:
    sample, limits = case.sample, case.limits
    assert sample.census is not None
    census, concerns = sample.census, []
    overlap = census.shared / max(1, census.borrowers)
    within = " within a period" if case.config.date else ""
    repeats = (
        f"{plural(census.duplicates, 'row')} repeat an identifier{within}"
        if census.duplicates
        else f"no identifier repeats{within}"
    )
    summary = f"The rows belong to {plural(census.borrowers, 'identifier')}, and {repeats}."
    if census.duplicates > limits["duplicates"] * census.rows:
        action = "Remove true duplicates at the source. If the rows are snapshots, give a date whose periods part them."
        concerns.append(Concern(Cause.DUPLICATES, "Identifiers are duplicated", action, evidence=summary, minor=True))
    if case.evidence.development and not sample.development:
        shared = f"{census.shared:,} of them ({percent(overlap)}) are in the development sample too."
        summary += " " + (shared if census.shared else "None is in the development sample.")
        if overlap > limits["overlap"]:
            action = "Confirm the results on accounts that the model was not built on."
            concerns.append(Concern(Cause.OVERLAP, "The sample overlaps with development", action, minor=True))
    effect = sample.effects.level
    return Result(
        case.judge(not concerns),
        summary,
        brief=concerns[0].title.lower() if concerns else "",
        figure=Figure(
            label="Duplicate rows",
            value=census.duplicates,
            style="count",
            threshold=f"at most {limits['duplicates'] * census.rows:,.0f}",
        ),
        values={
            "identifiers": census.borrowers,
            "blank": census.blank,
            "duplicates": census.duplicates,
            "shared_with_development": census.shared,
            "design_effect": effect,
            "auc_design_effect": sample.effects.auc,
        },
        notes=[
            f"Errors are clustered by identifier, which multiplies the variance of the {case.words.event} count by "
            f"{effect:.2f} and that of the AUC by {sample.effects.auc:.2f}."
            if census.repeats
            else "",
            f"{plural(census.blank, 'row')} without an identifier count as one each." if census.blank else "",
        ],
        concerns=concerns,
    )
