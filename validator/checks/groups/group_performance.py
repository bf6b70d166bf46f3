"""Calibration and ranking within each declared group."""

from collections.abc import Iterator

from validator.checks.base import Case, Concern, NotNeeded, Result, check
from validator.checks.causes import LEVELS, RANKING, Cause
from validator.checks.shared.breakdown import BREAKDOWN, Breakdown, breakdown
from validator.checks.shared.chance import STRICT_ALPHA
from validator.checks.shared.level import direction
from validator.checks.statuses import broken
from validator.checks.tables import column, table
from validator.outcomes.groups import Groups
from validator.summaries.groups.performance import attribute_groups
from validator.summaries.scores import score_tally
from validator.text import capital, named


@check(
    "group_performance",
    "Performance by group",
    area="groups",
    order=2,
    needs=["groups"],
    summaries=[score_tally, attribute_groups],
    scope="deciding",
    never_fails=True,
    method="""Each declared group gets its own test of observed against expected {events}, and its own AUC, as a
    segment does. A {probability} that overstates a group's risk harms the group; one that understates it harms the
    lender.""",
    rule="""Warn: a group's {events} differ from those expected by {tolerance:.0%} or more, or its AUC is clearly under
    the one that its scores imply, with a Holm-adjusted p under {alpha:g}. Never fails.""",
    thresholds=BREAKDOWN,
    strict=STRICT_ALPHA,
)
def group_performance(case: Case) -> Result:
    by_attribute = case.sample[attribute_groups]
    if not by_attribute:
        raise NotNeeded("the groups are estimated, so no row's own group is known")
    judged = breakdown(case, Groups.chain(list(by_attribute.values()))).only_warning()
    attributes = [attribute for attribute, groups in by_attribute.items() for _ in groups.levels]
    names = [f"{named(attribute)} = {group}" for attribute, group in zip(attributes, judged.groups.levels, strict=True)]
    rows = table(
        "groups",
        "Performance by group",
        column("attribute", "Attribute", map(named, attributes)),
        column("group", "Group", judged.groups.levels),
        *judged.columns(),
        note=judged.note(can_fail=False),
    )
    concerns = [concern for row in judged.off() for concern in _concerns(judged, attributes, names[row], row)]
    return judged.result("group", names, tables=[rows], concerns=concerns)


def _concerns(judged: Breakdown, attributes: list[str], name: str, row: int) -> Iterator[Concern]:
    among = [place for place, attribute in enumerate(attributes) if attribute == attributes[row]]
    where = f"{attributes[row]}={judged.groups.levels[row]}"
    if broken(judged.ranking[row]):
        yield Concern(
            Cause.GROUP_RANKING,
            f"The score ranks less well for {name}",
            "Check whether the inputs mean the same for this group, and whether it was thin in development.",
            where=where,
            evidence=f"The group {name} has {judged.describe_ranking(row)}.",
            follows=() if judged.ranking_stands_out([row], among) else RANKING,
        )
    if broken(judged.level.statuses[row]):
        gap = judged.groups.bands.gap[row]
        harmed = "the lender" if gap > 0 else "the group"
        yield Concern(
            Cause.GROUP_LEVEL,
            capital(f"{direction(judged.case, gap)} for {name}"),
            "Find which inputs make the gap. Take advice before recalibrating by group, which the law may forbid.",
            where=where,
            evidence=f"The group {name} has {judged.describe_level(row)}, which harms {harmed}.",
            follows=() if judged.level_stands_out([row], among) else LEVELS,
        )
