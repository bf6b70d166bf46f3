"""The fall in discrimination: against a development sample, and against an AUC on record."""

import math
from dataclasses import replace

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.errors import Undefined
from validator.results import Figure, Status
from validator.stats.comparisons import GiniFall, gini_fall
from validator.summaries.scores import score_tally
from validator.text import change, decimal, or_not_significant, p_is

FALL = {"alpha": 0.05, "fall": 0.1, "fail_alpha": 0.01, "fail_fall": 0.2, "few_events": 100}
FALL_RULE = """Warn: Gini has fallen by {fall:.0%} or more, with p under {alpha:g}. Fail: by {fail_fall:.0%} or more,
with p under {fail_alpha:g}; with fewer than {few_events:g} {events} the whole 95% interval must be that far down."""


@check(
    "auc_change",
    "Change in AUC since development",
    area="stability",
    order=1,
    needs=["development"],
    scope="deciding",
    summaries=[score_tally],
    method="""The development AUC less this sample's, over the root of their summed DeLong variances, tested
    one-sidedly. The ECB's form treats the development AUC as a constant; it rejects too often when that sample is
    small, and is shown for reference. An AUC measured on the rows that a model was built on is optimistic, so some
    fall is to be expected.""",
    rule=FALL_RULE,
    thresholds=FALL,
)
def auc_change(case: Case) -> Result:
    before = case.in_development(lambda sample: sample.auc)
    fall = gini_fall(before.value, case.sample.auc, before.variance)
    ecb = gini_fall(before.value, case.sample.auc)
    result = _result(case, fall, source="in development", label="Gini since development")
    return replace(
        result,
        values={**result.values, "ecb_s": ecb.z, "ecb_p": ecb.p_value},
        notes=[f"In the ECB's form, which takes the development AUC as exact, {_z_and_p(ecb)}."],
    )


@check(
    "initial_auc",
    "Change in AUC since the initial validation",
    area="stability",
    order=2,
    needs=["initial_auc"],
    scope="deciding",
    summaries=[score_tally],
    method="""The ECB's test: the AUC on record less this sample's, over this sample's DeLong standard error,
    one-sided. The AUC on record is taken as exact. The ECB computes both on final grades; to do the same, give each
    grade's {probability} as the score.""",
    rule=FALL_RULE,
    thresholds=FALL,
)
def initial_auc(case: Case) -> Result:
    assert case.config.initial_auc is not None
    fall = gini_fall(case.config.initial_auc, case.sample.auc)
    return _result(case, fall, source="on record", label="Gini since first review")


def _result(case: Case, fall: GiniFall, source: str, label: str) -> Result:
    auc = case.sample.auc
    gini_change = -fall.share
    before = f"{decimal(fall.initial_gini)} {source}"
    threshold = or_not_significant(f"a fall under {case.limits['fall']:.0%}")
    action = "Find the inputs and segments that have lost power. Refit or redevelop if the fall persists."
    return Result(
        _status(case, fall),
        f"Gini went from {before} to {decimal(auc.gini)} ({change(gini_change)}); "
        f"AUC from {fall.initial_auc:.3f} to {auc.value:.3f}. For a fall, {_z_and_p(fall)}.",
        brief=f"Gini is {decimal(auc.gini)} against {before} ({change(gini_change)})",
        figure=Figure(label=label, value=gini_change, style="change", threshold=threshold, headline=True),
        values={
            "initial_auc": fall.initial_auc,
            "auc": auc.value,
            "gini_change": gini_change,
            "z": fall.z,
            "p_value": fall.p_value,
        },
        concerns=[Concern(Cause.DECLINE, "Discrimination has fallen", action)],
    )


def _status(case: Case, fall: GiniFall) -> Status:
    auc = case.sample.auc
    limits = case.limits
    few_events = auc.effective_events < limits["few_events"]
    if few_events and auc.variance == 0 and auc.value != fall.initial_auc:
        raise Undefined("the AUC has no standard error, as all pairs rank alike")
    fallen = fall.p_value < limits["alpha"] and fall.share >= limits["fall"]
    fallen_far = fall.p_value < limits["fail_alpha"] and fall.share >= limits["fail_fall"]
    in_doubt = few_events and fall.least_share < limits["fail_fall"]
    return case.judge(not fallen, fallen_far and not in_doubt)


def _z_and_p(fall: GiniFall) -> str:
    if not math.isfinite(fall.z):
        return p_is(fall.p_value)
    return f"z is {decimal(fall.z, 2)}, {p_is(fall.p_value)}"
