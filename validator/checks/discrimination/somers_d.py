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
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, interval, styled


@check(
    "somers_d",
    "Somers' D (Gini)",
    area="discrimination",
    order=2,
    summaries=[score_tally],
    method="""Concordant less discordant pairs, over all pairs of a {event} and a {non_event}. It equals the Gini
    coefficient, the accuracy ratio of the CAP curve, and 2 × AUC − 1. Gamma leaves tied pairs out of the denominator;
    tau-a divides by all pairs of observations, and so is small when {events} are rare.""",
    rule="Pass: Somers' D {pass}. Warn: {warn}. Otherwise it fails." + FEW_RULE,
    thresholds={"pass": {"above": 0.4}, "warn": {"above": 0.2}, **FEW_EVENTS},
    scale=(-1, 1),
)
def somers_d(case: Case) -> Result:
    sample, limits = case.sample, case.limits
    auc, (low, high) = sample.auc, (2 * limit - 1 for limit in sample.auc.interval)
    events, _, everyone = curve(sample.tally)
    gamma, tau = (styled(plain(value), "decimal3") for value in (auc.gamma, auc.tau_a))
    shown = decimal(auc.gini, places(case, auc.gini, 3))
    perfect = series([0, sample.events / sample.n, 1], [0, 1, 1], label="Perfect", kind="reference")
    return Result(
        graded(case, auc.gini, high),
        f"Somers' D is {shown}{interval(low, high)}; the rule asks for {limits['pass']}. "
        f"Gamma is {gamma} and tau-a {tau}.",
        brief=f"Somers' D is {shown}",
        figure=leading(case, "Somers' D (Gini)", auc.gini, 3),
        values={"somers_d": auc.gini, "low": low, "high": high, "gamma": auc.gamma, "tau_a": auc.tau_a},
        charts=[
            Chart(
                name="cap",
                title="Cumulative accuracy profile (CAP)",
                x=share_axis("Observations, riskiest first"),
                y=share_axis(f"{capital(case.words.events)} captured"),
                series=[series(everyone, events), DIAGONAL, *([perfect] if sample.decides else [])],
                overlay=True,
            )
        ],
        concerns=[weak_ranking(case)],
    )
