"""The rule for a fall in ranking, which the AUC and the generalised AUC share."""

import math

from validator.checks.base import Case, Concern
from validator.checks.causes import Cause
from validator.checks.shared.chance import FAIL_ALPHA, WARN_ALPHA, breach
from validator.errors import Undefined
from validator.results import Status
from validator.stats.comparisons import GiniFall
from validator.stats.discrimination import Auc
from validator.text import decimal, p_is

FALL = {"alpha": WARN_ALPHA, "fall": 0.1, "fail_alpha": FAIL_ALPHA, "fail_fall": 0.2, "few_events": 100}
DECLINE = Concern(
    Cause.DECLINE,
    "Discrimination has fallen",
    "Find the inputs and segments that have lost power. Refit or redevelop if the fall persists.",
)


def fall_status(case: Case, fall: GiniFall, auc: Auc) -> Status:
    limits = case.limits
    few_events = auc.effective_events < limits["few_events"]
    if few_events and auc.variance == 0 and auc.value != fall.initial_auc:
        raise Undefined("there is no standard error, as all pairs rank alike")
    fallen, fallen_far = breach(case, fall.share, fall.p_value, "fall")
    in_doubt = few_events and fall.least_share < limits["fail_fall"]
    return case.judge(not fallen, fallen_far and not in_doubt)


def z_and_p(fall: GiniFall) -> str:
    if not math.isfinite(fall.z):
        return p_is(fall.p_value)
    return f"z is {decimal(fall.z, 2)}, {p_is(fall.p_value)}"
