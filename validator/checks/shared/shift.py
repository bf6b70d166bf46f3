"""The rule for a stability index, of the score or of a feature."""

from validator.checks.base import Case
from validator.results import Status
from validator.stats.stability import Divergence

SHIFT = {"pass": {"below": 0.1}, "alpha": 0.05, "allow_chance": True}
SHIFT_RULE = (
    "Pass: the index is {pass} or, unless the policy is strict, within chance at {alpha:.0%} for the sample sizes."
)


def shift_status(case: Case, shift: Divergence, p_value: float) -> Status:
    limits = case.limits
    significant = p_value < limits["alpha"]
    excused = limits["allow_chance"] and not significant
    severe = "warn" in limits and shift.value not in limits["warn"]
    return case.judge(shift.value in limits["pass"] or excused, severe)
