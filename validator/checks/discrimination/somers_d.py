"""Somers' D, which is the Gini coefficient, and the cumulative accuracy profile."""

from validator.checks.base import Case, Result, check
from validator.checks.shared.ranking import (
    DIAGONAL,
    FEW_EVENTS,
    FEW_RULE,
    curve,
    graded,
    leading,
    places,
    share_axis,
    weak_ranking,
)
from validator.checks.tables import plain, series
from validator.results import Chart
from validator.summaries.disclosure.cuts import score_cuts
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, interval, styled


@check(
    "somers_d",
    "Somers' D (Gini)",
    area="discrimination",
    order=2,
    summaries=[score_tally, score_cuts],
    method="""Concordant less discordant pairs, over all pairs of a {event} and a {non_event}. It equals the Gini
    coefficient, the accuracy ratio of the CAP curve, and 2 × AUC − 1. Gamma leaves tied pairs out of the denominator;
    tau-a divides by all pairs of observations, and so is small when {events} are rare.""",
    rule="Pass: Somers' D {pass}. Warn: {warn}. Otherwise it fails." + FEW_RULE,
    thresholds={"pass": {"above": 0.4}, "warn": {"above": 0.2}, **FEW_EVENTS},
    scale=(-1, 1),
)
def somers_d(case: Case) -> Result:
    auc = case.sample.auc
    low, high = (2 * limit - 1 for limit in auc.interval)
    shown = decimal(auc.gini, places(case, auc.gini, 3))
    gamma = styled(plain(auc.gamma), "decimal3")
    tau_a = styled(plain(auc.tau_a), "decimal3")
    return Result(
        graded(case, auc.gini, high),
        f"Somers' D is {shown}{interval(low, high)}; the rule asks for {case.limits['pass']}. "
        f"Gamma is {gamma} and tau-a {tau_a}.",
        brief=f"Somers' D is {shown}",
        figure=leading(case, "Somers' D (Gini)", auc.gini, 3),
        values={"somers_d": auc.gini, "low": low, "high": high, "gamma": auc.gamma, "tau_a": auc.tau_a},
        charts=[_accuracy_profile(case)],
        concerns=[weak_ranking(case)],
    )


def _accuracy_profile(case: Case) -> Chart:
    sample = case.sample
    shares = curve(sample.tally, sample.cuts)
    lines = [series(shares.everyone, shares.events), DIAGONAL]
    if sample.decides:
        lines.append(series([0, sample.events / sample.n, 1], [0, 1, 1], label="Perfect", kind="reference"))
    return Chart(
        name="cap",
        title="Cumulative accuracy profile (CAP)",
        x=share_axis("Observations, riskiest first"),
        y=share_axis(f"{capital(case.words.events)} captured"),
        series=lines,
        overlay=True,
        appendix=True,
    )
