"""The fall in discrimination: against a development sample, or against a figure on record."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from validator.checks.base import Case, Check, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import FEW_EVENTS, broken, of_table
from validator.checks.shared.presenter import horizon_column
from validator.checks.shared.ranking import aucs_by_horizon, fall_rule, fall_threshold, gauc_of
from validator.checks.tables import column, table
from validator.errors import Undefined
from validator.outcomes.lifetime import horizons_in_words
from validator.results import Figure, Subject
from validator.stats.basics import holm
from validator.stats.discrimination import Auc, GiniFall, gini_fall
from validator.summaries.continuous import gauc_table
from validator.summaries.evidence import SampleSummaries
from validator.summaries.scores import horizon_fits, score_tally
from validator.text import change, decimal, p_is

RULE = fall_rule(reads=["initial_auc", "initial_gauc"])
DECLINE = Concern(
    Cause.DECLINE,
    "Discrimination has fallen",
    "Find the inputs and segments that have lost power. Refit or redevelop if the fall persists.",
)
SINCE_DEVELOPMENT = """A one-sided z-test of the difference in {measure} between the development sample and this one,
    using both variances. The relative fall is that of 2 × {measure} − 1, and its upper bound is one-sided. Some fall is
    normal, as the development figure is optimistic."""
ECB_FORM = """ The ECB's version, given for reference, takes the development figure as fixed, and so rejects too often
    when that sample is small."""
ON_RECORD = """The ECB's one-sided z-test of this sample's {measure} against the figure on record, which is taken as
    fixed. The relative fall is that of 2 × {measure} − 1, and its upper bound is one-sided. Both figures must be
    measured in the same way: for the ECB, on the final {grade}s."""


def _declared(
    id: str, title: str, method: str, measure: str, **options: Any
) -> Callable[[Callable[[Case], Result]], Check]:
    method = method.replace("{measure}", measure)
    return check(
        id, f"Change in {measure} {title}", area="stability", scope="deciding", method=method, rule=RULE, **options
    )


@_declared(
    "auc_change",
    "since development",
    SINCE_DEVELOPMENT + ECB_FORM,
    "AUC",
    order=1,
    needs=["development"],
    summaries=[score_tally],
)
def auc_change(case: Case) -> Result:
    return _since_development(case, "AUC", lambda sample: sample.auc)


@_declared(
    "gauc_change",
    "since development",
    SINCE_DEVELOPMENT + ECB_FORM,
    "gAUC",
    order=1,
    needs=["development"],
    outcomes=["continuous"],
    summaries=[gauc_table],
)
def gauc_change(case: Case) -> Result:
    case.sample.need_mature()
    return _since_development(case, "gAUC", gauc_of)


@_declared(
    "initial_auc",
    "since the initial validation",
    ON_RECORD,
    "AUC",
    order=2,
    needs=["initial_auc"],
    outcomes=["binary", "lifetime"],
    summaries=[score_tally],
)
def initial_auc(case: Case) -> Result:
    assert case.config.initial_auc is not None
    return _result(case, "AUC", gini_fall(case.config.initial_auc, case.sample.auc), case.sample.auc, on_record=True)


@_declared(
    "initial_gauc",
    "since the initial validation",
    ON_RECORD,
    "gAUC",
    order=2,
    needs=["initial_gauc"],
    outcomes=["continuous"],
    summaries=[gauc_table],
)
def initial_gauc(case: Case) -> Result:
    case.sample.need_mature()
    assert case.config.initial_gauc is not None
    now = gauc_of(case.sample)
    return _result(case, "gAUC", gini_fall(case.config.initial_gauc, now), now, on_record=True)


@_declared(
    "lifetime_auc_change",
    "since development, by horizon",
    f"{SINCE_DEVELOPMENT} It is tested at each horizon that both samples reach, with Holm's adjustment.",
    "AUC",
    order=1,
    needs=["development"],
    outcomes=["lifetime"],
    summaries=[horizon_fits],
    thresholds={"alpha": 0.01},
    strict={"alpha": 0.05},
)
def lifetime_auc_change(case: Case) -> Result:
    before, now = case.in_development(aucs_by_horizon), aucs_by_horizon(case.sample)
    horizons = [horizon for horizon in now if horizon in before]
    if not horizons:
        raise Undefined("there is no horizon at which both samples have an AUC")
    falls = [gini_fall(before[horizon].value, now[horizon], before[horizon].variance) for horizon in horizons]
    adjusted = holm([fall.p_value for fall in falls]).tolist()
    falls = [replace(fall, p_value=p_value) for fall, p_value in zip(falls, adjusted, strict=True)]
    results = [_result(case, "AUC", fall, now[horizon]) for horizon, fall in zip(horizons, falls, strict=True)]
    statuses = [result.status for result in results]
    row = max(
        (row for row, status in enumerate(statuses) if status == of_table(statuses)), key=lambda row: falls[row].share
    )
    result, when = results[row], horizons_in_words(case.config, [horizons[row]])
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
    fallen = [Subject(kind="horizon", name=str(horizons[row])) for row, status in enumerate(statuses) if broken(status)]
    gravest = max(range(len(falls)), key=lambda row: falls[row].share)
    unproven = ""
    if gravest != row and statuses[gravest] == "inconclusive":
        then = horizons_in_words(case.config, [horizons[gravest]])
        unproven = f", and at {then} its change of {change(-falls[gravest].share)} is inconclusive"
    assert result.figure is not None
    return replace(
        result,
        summary=f"At {when}, {result.summary}",
        brief=f"at {when}, {result.brief}{unproven}",
        figure=result.figure.model_copy(update={"label": f"{result.figure.label}, {when}"}),
        values={"horizon": horizons[row], **result.values},
        tables=[changes],
        concerns=[replace(DECLINE, subjects=fallen)],
    )


def _since_development(case: Case, measure: str, of: Callable[[SampleSummaries], Auc]) -> Result:
    before, now = case.in_development(of), of(case.sample)
    result = _result(case, measure, gini_fall(before.value, now, before.variance), now)
    ecb = gini_fall(before.value, now)
    return replace(
        result,
        values={**result.values, "ecb_s": ecb.z, "ecb_p": ecb.p_value},
        notes=[f"The ECB's test, with the development {measure} taken as fixed, gives {_p_and_z(ecb)}."],
    )


def _result(case: Case, measure: str, fall: GiniFall, now: Auc, on_record: bool = False) -> Result:
    limits = case.limits
    if now.variance == 0 and now.effective_events < FEW_EVENTS and now.value != fall.initial_auc:
        raise Undefined("there is no standard error, as all pairs rank alike")
    status = RULE.status(case, fall=fall.share, p=fall.p_value, limit=fall.most_share, events=now.effective_events)
    source, moved = "on record" if on_record else "in development", change(-fall.share)
    if measure == "AUC":
        name, key, before = "Gini", "gini_change", f"{decimal(fall.initial_gini)} {source}"
        brief = f"Gini is {decimal(now.gini)} against {before} ({moved})"
        summary = f"Gini went from {before} to {decimal(now.gini)} ({moved}); "
        summary += f"AUC from {fall.initial_auc:.3f} to {now.value:.3f}."
    else:
        name, key, before = "Somers' D", "change", f"{fall.initial_auc:.3f} {source}"
        brief = f"the gAUC is {now.value:.3f} against {before}"
        summary = f"The gAUC went from {before} to {now.value:.3f}, and so Somers' D (2 × gAUC − 1) "
        summary += f"from {decimal(fall.initial_gini)} to {decimal(now.gini)} ({moved})."
    summary += f" The one-sided test for a fall gives {_p_and_z(fall)}."
    if status == "inconclusive":
        summary += f" The data cannot rule out a fall of {limits['fail_fall']:.0%}."
    label = f"Relative change in {name}{' since first review' if on_record else ''}"
    return Result(
        status,
        summary,
        brief=brief,
        figure=Figure(label=label, value=-fall.share, style="change", threshold=fall_threshold(case), headline=True),
        values={
            f"initial_{measure.lower()}": fall.initial_auc,
            measure.lower(): now.value,
            key: -fall.share,
            "z": fall.z,
            "p_value": fall.p_value,
        },
        concerns=[DECLINE],
    )


def _p_and_z(fall: GiniFall) -> str:
    return f"{p_is(fall.p_value)} (z = {decimal(fall.z, 2)})" if math.isfinite(fall.z) else p_is(fall.p_value)
