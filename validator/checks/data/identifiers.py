"""Identifiers that repeat within a sample, or that it shares with development."""

from validator.checks.base import NO_OUTCOME, Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import Rule, passes, seen, warns
from validator.results import Figure
from validator.summaries.census import Census
from validator.summaries.totals import population_census
from validator.text import percent, plural

MOST_OVERLAP = 0.05
RULE = Rule(
    [
        warns(seen("duplicates", "any row is a duplicate")),
        warns(
            seen("overlap", f"overlap with development >{MOST_OVERLAP:.0%} (except in an out-of-time split of a panel)")
        ),
        passes(),
    ]
)


@check(
    "identifiers",
    "Duplicates and overlap",
    area="data",
    order=3,
    needs=["id"],
    outcomes=NO_OUTCOME,
    summaries=[population_census],
    method="""A duplicate is a second row for an identifier in the same period or, without dates, in the sample. Overlap
    is the share of identifiers that are also in the development sample. Where identifiers repeat, standard errors are
    clustered by identifier, through each statistic's design effect.""",
    rule=RULE,
)
def identifiers(case: Case) -> Result:
    sample = case.sample
    census = sample[population_census][sample.name]
    summary = _duplicates_sentence(case, census)
    concerns = []
    if census.duplicates:
        action = (
            "Remove true duplicates at the source. If the rows are snapshots, supply the date that tells them apart."
        )
        concerns.append(Concern(Cause.DUPLICATES, "Identifiers are duplicated", action, evidence=summary, minor=True))
    if case.evidence.development and not sample.development:
        overlap = census.shared / max(1, census.borrowers)
        summary += f" {_overlap_sentence(census, overlap)}"
        if case.config.is_panel and set(sample.totals.periods).isdisjoint(case.development.totals.periods):
            summary += " That is expected when a panel is split out of time."
        elif overlap > MOST_OVERLAP and sample.has_outcomes:  # it flatters only performance
            action = "Confirm the results on accounts that the model was not built on."
            concerns.append(Concern(Cause.OVERLAP, "The sample overlaps with development", action, minor=True))
    return Result(
        RULE.status(case, duplicates=census.duplicates, overlap=any(one.cause == Cause.OVERLAP for one in concerns)),
        summary,
        brief=concerns[0].title.lower() if concerns else "",
        figure=Figure(label="Duplicate rows", value=census.duplicates, style="count", threshold="0"),
        values={
            "identifiers": census.borrowers,
            "blank": census.blank,
            "duplicates": census.duplicates,
            "shared_with_development": census.shared,
            "design_effect": sample.effects.level,
            "auc_design_effect": sample.effects.auc,
        },
        notes=_notes(case, census),
        concerns=concerns,
    )


def _duplicates_sentence(case: Case, census: Census) -> str:
    repeats = "no identifier repeats"
    if census.duplicates:
        repeats = f"{plural(census.duplicates, 'row')} repeat an identifier"
    within = " within a period" if case.config.date else ""
    return f"The rows belong to {plural(census.borrowers, 'identifier')}, and {repeats}{within}."


def _overlap_sentence(census: Census, overlap: float) -> str:
    if not census.shared:
        return "None is in the development sample."
    return f"{census.shared:,} of them ({percent(overlap)}) are in the development sample too."


def _notes(case: Case, census: Census) -> list[str]:
    effects = case.sample.effects
    notes = []
    if case.sample.census and case.sample.census.repeats:
        level = f"{case.words.event} count" if case.sample.has_events else "mean error"
        multiples = f"{level} by {effects.level:.2f}, and that of the {case.type.ranking} by {effects.auc:.2f}"
        if case.type.outcome == "provision":
            multiples = f"losses by {effects.level:.2f}"
        notes.append(f"Clustering by identifier multiplies the variance of the {multiples}.")
    if census.blank:
        notes.append(f"{plural(census.blank, 'row')} without an identifier count as separate borrowers.")
    return notes
