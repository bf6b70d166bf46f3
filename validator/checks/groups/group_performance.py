"""Calibration and ranking within each declared group."""

from dataclasses import replace

from validator.checks.base import Case, Concern, NotNeeded, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.backtest import LEVEL_RULE, RANKING_RULE, Part, backtest, with_ranking
from validator.checks.shared.level import CORRELATION
from validator.checks.shared.presenter import By, Presenter
from validator.outcomes.groups import Groups
from validator.summaries.groups.performance import attribute_groups
from validator.summaries.scores import score_tally

BY_GROUP = By(
    "group",
    "group",
    ("attribute", "group"),
    Cause.GROUP_LEVEL,
    "Find which inputs make the gap. Take advice before recalibrating by group, which the law may forbid.",
    Cause.GROUP_RANKING,
    "Check whether the inputs mean the same for this group, and whether it was thin in development.",
)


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
    rule=[LEVEL_RULE, RANKING_RULE],
    thresholds=CORRELATION,
)
def group_performance(case: Case) -> Result:
    by_attribute = case.sample[attribute_groups]
    if not by_attribute:
        raise NotNeeded("the groups are estimated, so no row's own group is known")
    groups = Groups.chain(list(by_attribute.values()))
    parts = [Part(group, attribute) for attribute, own in by_attribute.items() for group in own.levels]
    shown = Presenter(with_ranking(backtest(case, LEVEL_RULE, parts, groups.bands), groups), BY_GROUP)
    return shown.result(
        tables=[shown.table("groups", "Performance by group")], concerns=map(_with_harm, shown.concerns())
    )


def _with_harm(concern: Concern) -> Concern:
    if concern.understated is None:
        return concern
    return replace(
        concern, evidence=f"{concern.evidence} That harms the {'lender' if concern.understated else 'group'}."
    )
