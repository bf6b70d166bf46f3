"""The AUC and the Brier score at each horizon, and the AUC's change since development."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from validator.checks.base import Case, Result, check
from validator.checks.shared.chance import STRICT_ALPHA, chance_remark
from validator.checks.shared.cumulative import horizon_column
from validator.checks.shared.fall import DECLINE, FALL, fall_status, z_and_p
from validator.checks.shared.level import no_skill
from validator.checks.shared.ranking import FEW_EVENTS, FEW_RULE, graded, leading, places, rounding_note, weak_ranking
from validator.checks.statuses import RANK, worst
from validator.checks.tables import Listing, column, series, table
from validator.errors import Undefined
from validator.outcomes.lifetime.wording import horizons_in_words
from validator.results import Axis, Chart, Figure, Status
from validator.stats.basics import holm
from validator.stats.comparisons import gini_fall
from validator.stats.discrimination import Auc
from validator.stats.reliability import worse_than_constant_p
from validator.summaries.lifetime.horizons import HorizonFit, horizon_fits
from validator.summaries.scores import score_tally
from validator.text import change, decimal, interval, or_not_significant, percent

BRIER_FAIL_ALPHA = 0.01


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
    for an AUC are those of a one-year model, so only the shortest horizon is held to them.""",
    rule="At the shortest horizon. Pass: AUC {pass}. Warn: {warn}. Otherwise it fails."
    + FEW_RULE
    + " It also warns where the Brier score has no skill, and fails where it is worse than that with p under 0.01.",
    thresholds={"pass": {"at_least": 0.7}, "warn": {"at_least": 0.6}, **FEW_EVENTS},
)
def lifetime_auc(case: Case) -> Result:
    fits = case.sample[horizon_fits]
    aucs = _aucs(fits)
    shortest = min(fits)
    when = horizons_in_words(case.config, [shortest])
    if shortest not in aucs:
        raise Undefined(f"by {when} all rows have the same outcome")
    area, first = aucs[shortest], fits[shortest]
    brief = f"AUC is {decimal(area.value, places(case, area.value, 3))} at {when}"
    summary = f"{brief}{interval(*area.interval)}; the rule asks for {case.limits['pass']}."
    if (longest := max(aucs)) > shortest:
        summary += f" At {horizons_in_words(case.config, [longest])} it is {aucs[longest].value:.3f}."
    summary += f" The Brier score at {when} has a skill of {percent(first.brier.skill)}."
    ranking, skill = graded(case, area.value, area.interval[1]), _skill_status(case, first)
    concerns = [(ranking, weak_ranking(case)), (skill, no_skill(case))]
    return Result(
        worst([ranking, skill]),
        summary,
        brief=brief if skill == "pass" else f"{brief}, and Brier skill {percent(first.brier.skill)}",
        figure=leading(case, f"AUC at {when}", area.value, 3),
        values={"horizon": shortest, "auc": area.value, "brier": first.brier.score, "skill": first.brier.skill},
        tables=[_table(case, fits, aucs)],
        charts=[_chart(case, aucs)] if len(aucs) > 1 else [],
        notes=[rounding_note(min(fit.bits for fit in fits.values()), area.rounding_bound)],
        concerns=[replace(concern, status=status) for status, concern in concerns if status != "pass"],
    )


def _aucs(fits: Mapping[int, HorizonFit]) -> dict[int, Auc]:
    return {horizon: fit.auc for horizon, fit in fits.items() if fit.auc}


def _skill_status(case: Case, fit: HorizonFit) -> Status:
    assert fit.auc is not None
    is_worse = worse_than_constant_p(fit.brier, fit.effects.level) < BRIER_FAIL_ALPHA
    enough_events = fit.auc.effective_events >= case.limits["few_events"]
    overstated_by_intent = case.config.conservative and case.sample.whole.gap.item() < 0
    return case.judge(fit.brier.skill > 0, is_worse and enough_events and not overstated_by_intent)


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


@check(
    "lifetime_auc_change",
    "Change in AUC since development, by horizon",
    area="stability",
    order=1,
    needs=["development"],
    scope="deciding",
    outcomes=["lifetime"],
    summaries=[horizon_fits],
    method="""At each horizon that both samples reach, the development AUC less this sample's, over the root of their
    summed variances, tested one-sidedly with Holm's adjustment across the horizons. An AUC measured on the rows that a
    model was built on is optimistic, so some fall is to be expected.""",
    rule="""At each horizon. Warn: Gini has fallen by {fall:.0%} or more, with p under {alpha:g}. Fail: by
    {fail_fall:.0%} or more, with p under {fail_alpha:g}; with fewer than {few_events:g} {events} the whole 95% interval
    must be that far down, and with fewer than 20 it only warns.""",
    thresholds=FALL,
    strict=STRICT_ALPHA,
)
def lifetime_auc_change(case: Case) -> Result:
    before, now = _aucs(case.in_development(lambda sample: sample[horizon_fits])), _aucs(case.sample[horizon_fits])
    horizons = [horizon for horizon in now if horizon in before]
    if not horizons:
        raise Undefined("there is no horizon at which both samples have an AUC")
    falls = [gini_fall(before[horizon].value, now[horizon], before[horizon].variance) for horizon in horizons]
    adjusted = holm([fall.p_value for fall in falls])
    falls = [replace(fall, p_value=p_value) for fall, p_value in zip(falls, adjusted.tolist(), strict=True)]
    statuses = [fall_status(case, fall, now[horizon]) for horizon, fall in zip(horizons, falls, strict=True)]
    row = max(range(len(falls)), key=lambda row: (RANK[statuses[row]], falls[row].share))
    fall, when = falls[row], horizons_in_words(case.config, [horizons[row]])
    ginis = f"{decimal(fall.initial_gini)} in development to {decimal(now[horizons[row]].gini)} ({change(-fall.share)})"
    threshold = or_not_significant(f"a fall under {case.limits['fall']:.0%}")
    remark = chance_remark(case, statuses[row], fall.share >= case.limits["fall"])
    changes = table(
        "horizons",
        "Change in AUC by horizon",
        horizon_column(case, horizons),
        column("initial_auc", "Development", [fall.initial_auc for fall in falls], "decimal3"),
        column("auc", "This sample", [now[horizon].value for horizon in horizons], "decimal3"),
        column("gini_change", "Change in Gini", [-fall.share for fall in falls], "change"),
        column("p_value", "Adjusted p", adjusted, "p"),
        column("status", "Status", statuses, "status"),
    )
    return Result(
        statuses[row],
        f"At {when}, Gini went from {ginis}. For a fall, {z_and_p(fall)}.{remark}",
        brief=f"at {when}, Gini went from {ginis}",
        figure=Figure(
            label="Gini since development", value=-fall.share, style="change", threshold=threshold, headline=True
        ),
        values={"horizon": horizons[row], "gini_change": -fall.share, "z": fall.z, "p_value": fall.p_value},
        tables=[changes],
        concerns=[DECLINE],
    )
