"""The AUC and the Brier score at each horizon."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from validator.checks.base import Case, Result, check
from validator.checks.shared.presenter import horizon_column
from validator.checks.shared.ranking import (
    AUC_RULE,
    aucs_by_horizon,
    graded,
    leading,
    no_skill,
    places,
    rounding_note,
    skill_rule,
    skill_status,
    weak_ranking,
)
from validator.checks.statuses import worst
from validator.checks.tables import Listing, column, series, table
from validator.config.thresholds import Band
from validator.errors import Undefined
from validator.outcomes.lifetime.wording import horizons_in_words
from validator.results import Axis, Chart
from validator.stats.discrimination import Auc
from validator.stats.reliability import worse_than_constant_p
from validator.summaries.lifetime.horizons import HorizonFit, horizon_fits
from validator.summaries.scores import score_tally
from validator.text import decimal, interval, percent

SKILL_RULE = skill_rule(Band({"above": 0.0}), 0.01)


@check(
    "lifetime_auc",
    "AUC and Brier score by horizon",
    area="discrimination",
    order=1,
    outcomes=["lifetime"],
    summaries=[score_tally, horizon_fits],
    method="""At each horizon, that horizon's {probability} is set against whether the row was a {event} by then. A row
    that was censored earlier is left out, and the others are weighted by one over their Kaplan-Meier chance of not
    being censored. The standard error takes those weights as known. The Brier score is the weighted mean squared gap
    between outcome and {probability}, and skill is the share by which it beats a constant forecast. The usual lines
    for an AUC are those of a one-year model, so only the first year's last horizon is held to them, or else the
    shortest.""",
    rule=[AUC_RULE, SKILL_RULE],
)
def lifetime_auc(case: Case) -> Result:
    fits = case.sample[horizon_fits]
    aucs = aucs_by_horizon(case.sample)
    assert case.config.target is not None
    judged = max((horizon for horizon in fits if horizon <= case.config.target.year), default=min(fits))
    when = horizons_in_words(case.config, [judged])
    if judged not in aucs:
        raise Undefined(f"by {when} all rows have the same outcome")
    area, first = aucs[judged], fits[judged]
    brief = f"AUC is {decimal(area.value, places(case, area.value, 3))} at {when}"
    summary = f"{brief}{interval(*area.interval)}; the rule asks for {case.limits['pass']}."
    if (longest := max(aucs)) > judged:
        summary += f" At {horizons_in_words(case.config, [longest])} it is {aucs[longest].value:.3f}."
    summary += f" The Brier score at {when} has a skill of {percent(first.brier.skill)}."
    ranking = graded(AUC_RULE, case, area.value, area.interval[1])
    p_value = worse_than_constant_p(first.brier, first.effects.level)
    skill = skill_status(SKILL_RULE, case, first.brier.skill, p_value, area.effective_events)
    concerns = [(ranking, weak_ranking(case)), (skill, no_skill(case))]
    return Result(
        worst([ranking, skill]),
        summary,
        brief=brief if skill == "pass" else f"{brief}, and Brier skill {percent(first.brier.skill)}",
        figure=leading(case, f"AUC at {when}", area.value, 3),
        values={"horizon": judged, "auc": area.value, "brier": first.brier.score, "skill": first.brier.skill},
        tables=[_table(case, fits, aucs)],
        charts=[_chart(case, aucs)] if len(aucs) > 1 else [],
        notes=[rounding_note(min(fit.bits for fit in fits.values()), area.rounding_bound)],
        concerns=[replace(concern, status=status) for status, concern in concerns if status != "pass"],
    )


def _table(case: Case, fits: Mapping[int, HorizonFit], aucs: Mapping[int, Auc]) -> Listing:
    low, high = zip(*(area.interval for area in aucs.values()), strict=True)
    briers = [fits[horizon].brier for horizon in aucs]
    return table(
        "horizons",
        "AUC and Brier score by horizon",
        horizon_column(case, list(aucs)),
        column("auc", "AUC", [area.value for area in aucs.values()], "decimal3"),
        column("se", "", np.sqrt([area.variance for area in aucs.values()])),
        column("low", "Lower", low, "decimal3"),
        column("high", "Upper", high, "decimal3"),
        column("brier", "Brier score", [brier.score for brier in briers], "decimal4"),
        column("constant", "Of a constant", [brier.uncertainty for brier in briers], "decimal4"),
        column("skill", "Skill", [brier.skill for brier in briers], "percent"),
        note="Lower and upper are the AUC's 95% limits.",
    )


def _chart(case: Case, aucs: Mapping[int, Auc]) -> Chart:
    low, high = zip(*(area.interval for area in aucs.values()), strict=True)
    return Chart(
        name="horizon_auc",
        title="AUC by horizon, with 95% band",
        x=Axis(label=horizon_column(case, []).heading.title),
        y=Axis(label="AUC"),
        categories=list(map(str, aucs)),
        series=[series(range(len(aucs)), [area.value for area in aucs.values()], low, high)],
        overlay=True,
    )
