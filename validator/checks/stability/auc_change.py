"""The fall in discrimination: against a development sample, and against an AUC on record."""

from validator.checks.base import Case, Result, check
from validator.checks.shared.chance import STRICT_ALPHA
from validator.checks.shared.fall import FALL, fall_result, with_ecb_form
from validator.stats.comparisons import GiniFall, gini_fall
from validator.summaries.scores import score_tally
from validator.text import change, decimal

FALL_RULE = """Warn: Gini has fallen by {fall:.0%} or more, with p under {alpha:g}. Fail: by {fail_fall:.0%} or more,
with p under {fail_alpha:g}; with fewer than {few_events:g} {events} the whole 95% interval must be that far down,
and with fewer than 20 it only warns."""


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
    strict=STRICT_ALPHA,
)
def auc_change(case: Case) -> Result:
    before = case.in_development(lambda sample: sample.auc)
    fall = gini_fall(before.value, case.sample.auc, before.variance)
    result = _result(case, fall, source="in development", label="Gini since development")
    return with_ecb_form(result, "AUC", before, case.sample.auc)


@check(
    "initial_auc",
    "Change in AUC since the initial validation",
    area="stability",
    order=2,
    needs=["initial_auc"],
    outcomes=["binary", "lifetime"],
    scope="deciding",
    summaries=[score_tally],
    method="""The ECB's test: the AUC on record less this sample's, over this sample's DeLong standard error,
    one-sided. The AUC on record is taken as exact. The ECB computes both on final grades; to do the same, give each
    grade's {probability} as the score.""",
    rule=FALL_RULE,
    thresholds=FALL,
    strict=STRICT_ALPHA,
)
def initial_auc(case: Case) -> Result:
    assert case.config.initial_auc is not None
    fall = gini_fall(case.config.initial_auc, case.sample.auc)
    return _result(case, fall, source="on record", label="Gini since first review")


def _result(case: Case, fall: GiniFall, source: str, label: str) -> Result:
    auc = case.sample.auc
    gini_change = -fall.share
    before = f"{decimal(fall.initial_gini)} {source}"
    return fall_result(
        case,
        fall,
        auc,
        label=label,
        opening=f"Gini went from {before} to {decimal(auc.gini)} ({change(gini_change)}); "
        f"AUC from {fall.initial_auc:.3f} to {auc.value:.3f}.",
        brief=f"Gini is {decimal(auc.gini)} against {before} ({change(gini_change)})",
        values={"initial_auc": fall.initial_auc, "auc": auc.value, "gini_change": gini_change},
    )
