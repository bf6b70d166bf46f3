"""Whether declared groups, such as by sex or age, are treated alike. These checks warn, and never fail."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from validator.batches.scale import score_scale
from validator.checks.base import NO_OUTCOME, Case, Concern, NotNeeded, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import ADJUSTED_P, Measure, Rule, inconclusive, of_table, passes, seen, warns
from validator.checks.shared.backtest import LEVEL_RULE, RANKING_RULE, Part, backtest, with_ranking
from validator.checks.shared.level import CORRELATION
from validator.checks.shared.presenter import By, Presenter
from validator.checks.tables import Listing, column, series, table
from validator.config.spelling import name_key
from validator.errors import Undefined
from validator.outcomes.kind import Groups
from validator.results import Axis, Chart, Figure, Guide, Status, Subject
from validator.stats.basics import holm, ratio
from validator.stats.classification import RateRatio, rate_ratio
from validator.summaries.fairness import Proxy, Treatment, Treatments, attribute_groups, group_proxies, group_treatments
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, interval, listing, named, number, percent, plural

NO_RATIO = RateRatio(math.nan, math.nan, math.nan, math.nan)
MOST_DRAWN = 14
ONLY_BOOKED = (
    "These approval rates cover only observations with an outcome. If those are booked loans, rejects are absent."
)
LEAST_ROWS = 30  # of a group that is judged, and of its reference group
TWICE = 2
IMPACT_RULE = Rule(
    [
        warns(Measure("air", "the adverse impact ratio {}").outside("pass"), ADJUSTED_P.under("alpha")),
        warns(Measure("flagged", "the flag ratio {}").at_least(TWICE), ADJUSTED_P.under("alpha")),
        passes(
            Measure("air_limit", "the adverse impact ratio's lower bound {}").within("pass"),
            Measure("flagged_limit", "the flag ratio's upper bound {}").under(TWICE),
        ),
        inconclusive(),
    ],
    thresholds={"pass": {"at_least": 0.8}, "alpha": 0.05},
    reads=["fairness.cutoff"],
)


@dataclass(frozen=True)
class _Group:
    treatment: Treatment
    place: int
    approval_rate: float
    air: RateRatio
    flagged: RateRatio  # the same of the rows that are not approved
    smd: float
    judged: bool

    @property
    def name(self) -> str:
        return f"{named(self.treatment.attribute)} = {self.treatment.groups[self.place]}"


@check(
    "adverse_impact",
    "Adverse impact",
    area="groups",
    order=1,
    needs=["groups"],
    summaries=[group_treatments],
    outcomes=NO_OUTCOME,
    scope="deciding",
    never_fails=True,
    method="""An observation is approved if its score is on the safe side of the cut-off, and flagged otherwise. The
    adverse impact ratio is a group's approval rate ÷ the reference group's, on all scored observations. As it cannot
    fall far when few are flagged, the same ratio of flagged shares (the flag ratio) is judged too. Bounds are formed on
    the log scale. The test is the pooled z-test, or Fisher's for small counts, Holm-adjusted across groups. The
    standardised mean difference is the difference in mean score ÷ the overall standard deviation; positive is riskier.
    A disparity alone does not prove the model faulty, nor does its absence prove it lawful.""",
    rule=IMPACT_RULE,
    scale=(0, 10),
)
def adverse_impact(case: Case) -> Result:
    treatments = case.sample[group_treatments]
    assert treatments is not None
    groups = [group for treatment in treatments.attributes for group in _groups(case, treatments, treatment)]
    p_values = holm([group.air.p_value if group.judged else math.nan for group in groups]).tolist()
    statuses = [_impact_status(case, group, p_value) for group, p_value in zip(groups, p_values, strict=True)]
    adverse = [group for group, status in zip(groups, statuses, strict=True) if status == "warn"]
    judged = sorted((group for group in groups if group.judged), key=lambda group: group.air.value)
    tables = [_approval_table(groups, p_values, statuses), _score_table(case, groups)]
    if not judged:
        return Result(
            "not_assessed",
            _why_unjudged(case, treatments, groups),
            tables=tables,
            notes=_impact_notes(case, treatments),
        )
    lowest = min(adverse, key=lambda group: group.air.value, default=judged[0])
    brief = "; ".join(_fault(case, group) for group in adverse[:3])
    opening = capital(brief) if adverse else f"No adverse impact is found ({plural(len(judged), 'group')} tested)"
    if unsure := [group.name for group, status in zip(groups, statuses, strict=True) if status == "inconclusive"]:
        opening += f". The data cannot rule out an adverse impact for {listing(unsure, 3)}"
    return Result(
        of_table([status for status in statuses if status]),
        f"{opening}. {_described(case, treatments, lowest)}",
        brief=brief or f"the lowest adverse impact ratio is {lowest.air.value:.2f}",
        figure=Figure(
            label="Lowest adverse impact ratio",
            value=judged[0].air.value,
            style="decimal2",
            threshold=str(case.limits["pass"]),
        ),
        values={"lowest_air": judged[0].air.value, "adverse": len(adverse)},
        tables=tables,
        charts=[_impact_chart(case, judged[:MOST_DRAWN])],
        notes=_impact_notes(case, treatments),
        concerns=[_impact_concern(case, treatments, group) for group in adverse],
    )


def _groups(case: Case, treatments: Treatments, treatment: Treatment) -> Iterator[_Group]:
    sums, sizes = treatment.sums, treatment.effective_n
    rates = ratio(sums.approved, sums.n).clip(0, 1)
    means = ratio(sums.risk, sums.n)
    large = sizes >= LEAST_ROWS
    for place in range(len(treatment.groups)):
        if treatment.estimated and min(sizes[place], sizes[0]) < 5:  # the probabilities add up to next to nobody
            continue
        decided = treatments.cutoff is not None
        compared = decided and place > 0
        air = rate_ratio(rates[place], sizes[place], rates[0], sizes[0]) if compared else NO_RATIO
        flagged = rate_ratio(1 - rates[place], sizes[place], 1 - rates[0], sizes[0]) if compared else NO_RATIO
        smd = float(ratio(means[place] - means[0], treatments.risk_deviation)) if place else math.nan
        judged = bool(large[place] and large[0]) and math.isfinite(air.value)
        yield _Group(treatment, place, rates[place] if decided else math.nan, air, flagged, smd, judged)


def _impact_status(case: Case, group: _Group, p_value: float) -> Status | None:
    if not group.judged:
        return "not_assessed" if group.place else None
    air, flagged = group.air, group.flagged
    return IMPACT_RULE.status(
        case,
        air=air.value,
        flagged=flagged.value,
        p=p_value,
        air_limit=air.limit(air.low),
        flagged_limit=flagged.limit(flagged.high),
    )


def _why_unjudged(case: Case, treatments: Treatments, groups: Sequence[_Group]) -> str:
    reason = f"No group can be compared with a reference group of {LEAST_ROWS} rows that has approvals."
    if treatments.cutoff is None:
        reason = "No cut-off is declared for the groups, so there are no approval rates."
    compared = [group for group in groups if math.isfinite(group.smd)]
    if not compared:
        return reason
    widest = max(compared, key=lambda group: abs(group.smd))
    way = "riskier" if widest.smd > 0 else "safer"
    return f"{reason} Scores differ most for {widest.name}: {abs(widest.smd):.2f} standard deviations {way}."


def _described(case: Case, treatments: Treatments, group: _Group) -> str:
    cutoff = number(score_scale(case.config).turn(treatments.cutoff or 0))
    sums, air = group.treatment.sums, group.air
    reference = f"{percent(sums.approved[0] / sums.n[0])} for {group.treatment.groups[0]}"
    rate = f"{'an estimated ' if group.treatment.estimated else ''}{percent(group.approval_rate)}"
    flagged = f"{percent(1 - group.approval_rate)} are flagged, against {percent(1 - sums.approved[0] / sums.n[0])}."
    return (
        f"At a cut-off of {cutoff}, the approval rate for {group.name} is {rate} against {reference}: "
        f"a ratio of {decimal(air.value, 2)}{interval(air.low, air.high, 2)}. So {flagged}"
    )


def _fault(case: Case, group: _Group) -> str:
    if group.air.value in case.limits["pass"]:
        return f"rows are flagged at least twice as often for {group.name}"
    return f"the approval rate is low for {group.name}"


def _impact_notes(case: Case, treatments: Treatments) -> list[str]:
    estimated = [named(treatment.attribute) for treatment in treatments.attributes if treatment.estimated]
    only_booked = treatments.cutoff is not None and not case.sample.totals.population_only
    return [
        f"Groups of {listing(estimated)} are estimated from probabilities, which can hide a disparity."
        if estimated
        else "",
        "The cut-off is moved slightly, for confidentiality." if treatments.moved else "",
        ONLY_BOOKED if only_booked else "",
    ]


def _impact_concern(case: Case, treatments: Treatments, group: _Group) -> Concern:
    return Concern(
        Cause.IMPACT,
        capital(_fault(case, group)),
        "Find which inputs cause the disparity, document the business need for them, and look for a less "
        "discriminatory alternative.",
        where=f"{group.treatment.attribute}={group.treatment.groups[group.place]}",
        evidence=_described(case, treatments, group),
        subjects=[Subject(kind="group", name=group.treatment.attribute, level=group.treatment.groups[group.place])],
    )


def _approval_table(groups: Sequence[_Group], p_values: Sequence[float], statuses: Sequence[Status | None]) -> Listing:
    return table(
        "groups",
        "Approval rates by group, each attribute's reference group first",
        column("attribute", "Attribute", [named(group.treatment.attribute) for group in groups]),
        column("group", "Group", [group.treatment.groups[group.place] for group in groups]),
        column("n", "Count", [group.treatment.sums.n[group.place] for group in groups], "count"),
        column("approval_rate", "Approved", [group.approval_rate for group in groups], "percent"),
        column("air", "Ratio", [group.air.value for group in groups], "decimal2"),
        column("air_low", "Lower", [group.air.low for group in groups], "decimal2"),
        column("air_high", "Upper", [group.air.high for group in groups], "decimal2"),
        column("flagged_ratio", "Flag ratio", [group.flagged.value for group in groups], "decimal2"),
        column("p_value", "Adjusted p", p_values, "p"),
        column("smd", "", [group.smd for group in groups]),
        column("fpr", "", [group.treatment.non_events_declined[group.place] for group in groups]),
        column("fnr", "", [group.treatment.events_approved[group.place] for group in groups]),
        column("status", "Status", statuses, "status"),
    )


def _score_table(case: Case, groups: Sequence[_Group]) -> Listing:
    words = case.words
    declined = [group.treatment.non_events_declined[group.place] for group in groups]
    approved = [group.treatment.events_approved[group.place] for group in groups]
    has_errors = any(map(math.isfinite, declined + approved))
    return table(
        "errors",
        "Scores and errors by group" if has_errors else "Scores by group",
        column("attribute", "Attribute", [named(group.treatment.attribute) for group in groups]),
        column("group", "Group", [group.treatment.groups[group.place] for group in groups]),
        column("smd", "Standardised mean difference", [group.smd for group in groups], "decimal2"),
        column("fpr", f"{capital(words.non_events)} declined" if has_errors else "", declined, "percent"),
        column("fnr", f"{capital(words.events)} approved" if has_errors else "", approved, "percent"),
        note="A positive difference is a riskier mean score than the reference group's.",
    )


def _impact_chart(case: Case, groups: Sequence[_Group]) -> Chart:
    ratios = [group.air for group in groups]
    limits = [air.low for air in ratios], [air.high for air in ratios]
    line = case.limits["pass"].low
    return Chart(
        name="adverse_impact",
        title="Approval rate relative to the reference group, with 95% intervals",
        x=Axis(label=""),
        y=Axis(label="Adverse impact ratio"),
        categories=[group.name for group in groups],
        series=[series(range(len(groups)), [air.value for air in ratios], *limits, kind="points")],
        guides=[
            Guide(axis="y", value=1, label="Equal"),
            *([Guide(axis="y", value=line, label="Limit")] if line else []),
        ],
        horizontal=True,
    )


BY_GROUP = By(
    "group",
    "group",
    ("attribute", "group"),
    Cause.GROUP_LEVEL,
    "Find which inputs cause the deviation. Take advice before recalibrating by group, which the law may forbid.",
    Cause.GROUP_RANKING,
    "Check whether the inputs mean the same for this group, and whether it was under-represented in development.",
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
    method="""Each protected group is tested as a segment is, on observed against expected {events} and on its AUC. A
    {probability} that overstates a group's risk harms the group; one that understates it harms the lender.""",
    rule=[LEVEL_RULE, RANKING_RULE],
    thresholds=CORRELATION,
)
def group_performance(case: Case) -> Result:
    by_attribute = case.sample[attribute_groups]
    if not by_attribute:
        raise NotNeeded("group membership is estimated, not known")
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


PROXIES_SHOWN = 8
PROXY_RULE = Rule(
    [
        warns(seen("is_direct", "a protected attribute is an input")),
        passes(Measure("auc", f"every input's AUC for a group of {LEAST_ROWS} or more {{}}").within("pass")),
        warns(),
    ],
    thresholds={"pass": {"below": 0.8}},
)


@check(
    "proxies",
    "Proxies for protected characteristics",
    area="groups",
    order=3,
    needs=["groups", "features"],
    summaries=[group_proxies],
    outcomes=NO_OUTCOME,
    scope="deciding",
    never_fails=True,
    method="""The AUC with which each input alone separates a group from the reference group, with the input's bins
    ranked by the group's share. Several inputs together may be a proxy where none is alone.""",
    rule=PROXY_RULE,
)
def proxies(case: Case) -> Result:
    assert case.config.fairness is not None
    attributes = set(map(name_key, case.config.fairness.attributes))
    direct = [feature.column for feature in case.config.features if name_key(feature.column) in attributes]
    ranked = _strongest_first(case, case.sample[group_proxies])
    if not (ranked or direct):
        raise Undefined(f"no known group of {LEAST_ROWS} rows has an input to test")
    strong = [proxy for proxy in ranked if proxy.auc.value not in case.limits["pass"]]
    suspects = list(dict.fromkeys([*direct, *(proxy.feature for proxy in strong)]))
    sentences = [_direct_sentence(name) for name in direct] + [
        _proxy_sentence(proxy) for proxy in strong[:3] or ranked[:1]
    ]
    largest = ranked[0].auc.value if ranked else float("nan")
    return Result(
        PROXY_RULE.status(case, is_direct=bool(direct), auc=largest),
        " ".join(sentences),
        brief=f"{listing(map(named, suspects), 3)} may be a proxy for a protected group" if suspects else "",
        figure=Figure(label="Highest proxy AUC", value=largest, threshold=str(case.limits["pass"])),
        values={"largest": largest, "suspects": len(suspects)},
        tables=[_proxy_table(case, ranked, shown=bool(strong))],
        concerns=[_proxy_concern(name, name in direct, strong) for name in suspects],
    )


def _strongest_first(case: Case, every_pair: Sequence[Proxy]) -> list[Proxy]:
    """An attribute that is an input is not tested against itself."""
    large = [proxy for proxy in every_pair if proxy.auc.effective_events >= LEAST_ROWS]
    others = [proxy for proxy in large if name_key(proxy.feature) != name_key(proxy.attribute)]
    return sorted(others, key=lambda proxy: -round(proxy.auc.value, 12))


def _direct_sentence(name: str) -> str:
    return f"The attribute {named(name)} is itself an input."


def _proxy_sentence(proxy: Proxy) -> str:
    group = f"{named(proxy.attribute)} = {proxy.group}"
    return (
        f"Alone, {named(proxy.feature)} separates {group} from the reference group with an AUC of "
        f"{proxy.auc.value:.2f}."
    )


def _proxy_concern(feature: str, direct: bool, strong: Sequence[Proxy]) -> Concern:
    sentences = [_direct_sentence(feature)] if direct else []
    sentences += [_proxy_sentence(proxy) for proxy in strong if proxy.feature == feature][:3]
    groups = [Subject(kind="group", name=one.attribute, level=one.group) for one in strong if one.feature == feature]
    return Concern(
        Cause.PROXY,
        f"The model uses {named(feature)}"
        if direct
        else f"The input {named(feature)} may be a proxy for a protected group",
        "Confirm that its use is lawful here, and measure what the model would lose without it.",
        where=feature,
        evidence=" ".join(sentences),
        subjects=[Subject(kind="feature", name=feature), *dict.fromkeys(groups)],
    )


def _proxy_table(case: Case, ranked: Sequence[Proxy], shown: bool) -> Listing:
    return table(
        "proxies",
        "How well each input alone separates a group from the reference group, strongest first",
        column("feature", "Input", [named(proxy.feature) for proxy in ranked]),
        column("attribute", "Attribute", [named(proxy.attribute) for proxy in ranked]),
        column("group", "Group", [proxy.group for proxy in ranked]),
        column("auc", "AUC", [proxy.auc.value for proxy in ranked], "decimal3"),
        column("status", "", PROXY_RULE.statuses(case, is_direct=False, auc=[proxy.auc.value for proxy in ranked])),
        most_rows=PROXIES_SHOWN if shown else 0,
    )
