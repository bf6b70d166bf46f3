"""The rule for a fall in ranking, which the AUC and the generalised AUC share."""

import math
from dataclasses import replace

from validator.checks.base import Case, Concern, Result
from validator.checks.causes import Cause
from validator.checks.shared.chance import FAIL_ALPHA, WARN_ALPHA, breach, chance_remark
from validator.errors import Undefined
from validator.results import Cell, Figure, Status
from validator.stats.comparisons import GiniFall, gini_fall
from validator.stats.discrimination import FEW_PLACEMENTS, Auc
from validator.text import decimal, or_not_significant, p_is

FALL = {"alpha": WARN_ALPHA, "fall": 0.1, "fail_alpha": FAIL_ALPHA, "fail_fall": 0.2, "few_events": 100}
DECLINE = Concern(
    Cause.DECLINE,
    "Discrimination has fallen",
    "Find the inputs and segments that have lost power. Refit or redevelop if the fall persists.",
)


def fall_result(
    case: Case, fall: GiniFall, now: Auc, *, label: str, opening: str, brief: str, values: dict[str, Cell]
) -> Result:
    """`opening` says what the measure went from and to."""
    threshold = or_not_significant(f"a fall under {case.limits['fall']:.0%}")
    status = fall_status(case, fall, now)
    remark = chance_remark(case, status, fall.share >= case.limits["fall"])
    return Result(
        status,
        f"{opening} For a fall, {z_and_p(fall)}.{remark}",
        brief=brief,
        figure=Figure(label=label, value=-fall.share, style="change", threshold=threshold, headline=True),
        values={**values, "z": fall.z, "p_value": fall.p_value},
        concerns=[DECLINE],
    )


def with_ecb_form(result: Result, measure: str, before: Auc, now: Auc) -> Result:
    ecb = gini_fall(before.value, now)
    return replace(
        result,
        values={**result.values, "ecb_s": ecb.z, "ecb_p": ecb.p_value},
        notes=[f"In the ECB's form, which takes the development {measure} as exact, {z_and_p(ecb)}."],
    )


def fall_status(case: Case, fall: GiniFall, auc: Auc) -> Status:
    limits = case.limits
    few_events = auc.effective_events < limits["few_events"]
    if few_events and auc.variance == 0 and auc.value != fall.initial_auc:
        raise Undefined("there is no standard error, as all pairs rank alike")
    fallen, fallen_far = breach(case, fall.share, fall.p_value, "fall")
    variance_is_unsure = auc.effective_events < FEW_PLACEMENTS
    in_doubt = few_events and (variance_is_unsure or fall.least_share < limits["fail_fall"])
    return case.judge(not fallen, fallen_far and not in_doubt)


def z_and_p(fall: GiniFall) -> str:
    if not math.isfinite(fall.z):
        return p_is(fall.p_value)
    return f"z is {decimal(fall.z, 2)}, {p_is(fall.p_value)}"
