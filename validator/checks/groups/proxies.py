"""Inputs that stand in for a declared group."""

from collections.abc import Sequence

from validator.checks.base import NO_OUTCOME, Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import Measure, Rule, passes, seen, warns
from validator.checks.tables import Listing, column, table
from validator.config.spelling import name_key
from validator.errors import Undefined
from validator.results import Figure, Subject
from validator.summaries.groups.proxies import Proxy, group_proxies
from validator.text import listing, named

SHOWN = 8
LEAST_ROWS = 30  # of a group
RULE = Rule(
    [
        warns(seen("is_direct", "an attribute that is an input")),
        passes(Measure("auc", f"for groups of {LEAST_ROWS} rows or more, every AUC {{}}").within("pass")),
        warns(),
    ],
    thresholds={"pass": {"below": 0.8}},
)


@check(
    "proxies",
    "Inputs that stand in for a group",
    area="groups",
    order=3,
    needs=["groups", "features"],
    summaries=[group_proxies],
    outcomes=NO_OUTCOME,
    scope="deciding",
    never_fails=True,
    method="""For each input and group, the AUC with which the input's bins alone tell the group from the reference
    group, with the bins ranked by the group's share of each. Several inputs together may stand in for a group where
    none does alone.""",
    rule=RULE,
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
    sentences = [_direct_sentence(name) for name in direct] + [_sentence(proxy) for proxy in strong[:3] or ranked[:1]]
    largest = ranked[0].auc.value if ranked else float("nan")
    return Result(
        RULE.status(case, is_direct=bool(direct), auc=largest),
        " ".join(sentences),
        brief=f"{listing(map(named, suspects), 3)} can stand in for a group" if suspects else "",
        figure=Figure(label="Largest AUC for a group", value=largest, threshold=str(case.limits["pass"])),
        values={"largest": largest, "suspects": len(suspects)},
        tables=[_table(case, ranked, shown=bool(strong))],
        concerns=[_concern(name, name in direct, strong) for name in suspects],
    )


def _strongest_first(case: Case, every_pair: Sequence[Proxy]) -> list[Proxy]:
    """An attribute that is an input is not tested against itself."""
    large = [proxy for proxy in every_pair if proxy.auc.effective_events >= LEAST_ROWS]
    others = [proxy for proxy in large if name_key(proxy.feature) != name_key(proxy.attribute)]
    return sorted(others, key=lambda proxy: -round(proxy.auc.value, 12))


def _direct_sentence(name: str) -> str:
    return f"The attribute {named(name)} is itself an input."


def _sentence(proxy: Proxy) -> str:
    group = f"{named(proxy.attribute)} = {proxy.group}"
    return f"Alone, {named(proxy.feature)} tells {group} from the reference group with an AUC of {proxy.auc.value:.2f}."


def _concern(feature: str, direct: bool, strong: Sequence[Proxy]) -> Concern:
    sentences = [_direct_sentence(feature)] if direct else []
    sentences += [_sentence(proxy) for proxy in strong if proxy.feature == feature][:3]
    groups = [Subject(kind="group", name=one.attribute, level=one.group) for one in strong if one.feature == feature]
    return Concern(
        Cause.PROXY,
        f"The model uses {named(feature)}" if direct else f"The input {named(feature)} can stand in for a group",
        "Confirm that its use is lawful here, and measure what the model would lose without it.",
        where=feature,
        evidence=" ".join(sentences),
        subjects=[Subject(kind="feature", name=feature), *dict.fromkeys(groups)],
    )


def _table(case: Case, ranked: Sequence[Proxy], shown: bool) -> Listing:
    return table(
        "proxies",
        "How well each input alone tells a group from the reference group, strongest first",
        column("feature", "Input", [named(proxy.feature) for proxy in ranked]),
        column("attribute", "Attribute", [named(proxy.attribute) for proxy in ranked]),
        column("group", "Group", [proxy.group for proxy in ranked]),
        column("auc", "AUC", [proxy.auc.value for proxy in ranked], "decimal3"),
        column("status", "", RULE.statuses(case, is_direct=False, auc=[proxy.auc.value for proxy in ranked])),
        most_rows=SHOWN if shown else 0,
    )
