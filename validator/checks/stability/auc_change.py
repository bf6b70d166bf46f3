"""The fall in discrimination: against a development sample, and against an AUC on record."""

import math
from collections.abc import Mapping

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.errors import Undefined
from validator.results import Figure
from validator.stats.basics import normal_above
from validator.stats.discrimination import Difference
from validator.summaries.scores import score_tally
from validator.text import change, decimal, p_is

FALL = {"alpha": 0.05, "fall": 0.1, "fail_alpha": 0.01, "fail_fall": 0.2, "few_events": 100}
FALL_RULE = """Warn: Gini has fallen by {fall:.0%} or more, with p under {alpha:g}. Fail: by {fail_fall:.0%} or more,
with p under {fail_alpha:g}; with fewer than {few_events:g} {events} the whole 95% interval must be that far down."""


def _tested(z: float) -> str:
    return (f"z is {decimal(z, 2)}, " if math.isfinite(z) else "") + p_is(normal_above(z))


def _judged(
    case: Case, initial: float, variance: float, source: str, label: str, values: Mapping[str, float], note: str = ""
) -> Result:
    auc, limits = case.sample.auc, case.limits
    if initial <= 0.5:
        raise Undefined("the initial AUC is no better than chance, so there is nothing to fall from")
    if auc.variance == 0 and auc.value != initial and auc.effective_events < limits["few_events"]:
        raise Undefined("the AUC has no standard error, as all pairs rank alike")
    drop = Difference(initial - auc.value, variance)
    p = normal_above(drop.z)
    fall = drop.value / (initial - 0.5)
    least = drop.interval[0] / (initial - 0.5)
    doubt = auc.effective_events < limits["few_events"] and least < limits["fail_fall"]
    status = case.judge(
        not (p < limits["alpha"] and fall >= limits["fall"]),
        p < limits["fail_alpha"] and fall >= limits["fail_fall"] and not doubt,
    )
    action = "Find the inputs and segments that have lost power. Refit or redevelop if the fall persists."
    threshold = f"fall under {limits['fall']:.0%}, or chance"
    return Result(
        status,
        f"Gini went from {decimal(2 * initial - 1)} {source} to {decimal(auc.gini)} ({change(-fall)}); AUC from "
        f"{initial:.3f} to {auc.value:.3f}. For a fall, {_tested(drop.z)}.",
        brief=f"Gini is {decimal(auc.gini)} against {decimal(2 * initial - 1)} {source} ({change(-fall)})",
        figure=Figure(label=label, value=-fall, style="change", threshold=threshold, headline=True),
        values={"initial_auc": initial, "auc": auc.value, "gini_change": -fall, "z": drop.z, "p_value": p, **values},
        notes=[note],
        concerns=[Concern(Cause.DECLINE, "Discrimination has fallen", action)],
    )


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
    before, now = case.in_development(lambda sample: sample.auc), case.sample.auc
    z = Difference(before.value - now.value, now.variance).z
    note = f"In the ECB's form, which takes the development AUC as exact, {_tested(z)}."
    return _judged(
        case,
        before.value,
        before.variance + now.variance,
        "in development",
        "Gini since development",
        {"ecb_s": z, "ecb_p": normal_above(z)},
        note,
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
    return _judged(case, case.config.initial_auc, case.sample.auc.variance, "on record", "Gini since first review", {})
