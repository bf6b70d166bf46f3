"""The area under the ROC curve, and Somers' D, which is the same fact on another scale."""

from validator.batches.values import EXACT
from validator.checks.base import Case, Result, check
from validator.checks.shared.ranking import (
    AUC_RULE,
    DIAGONAL,
    OUTSTANDING,
    band_rule,
    curve,
    graded,
    leading,
    places,
    roc,
    roc_chart,
    rounding_note,
    share_axis,
    weak_ranking,
)
from validator.checks.tables import Listing, column, plain, series, table
from validator.results import Chart
from validator.stats.discrimination import Auc
from validator.summaries.cuts import score_cuts
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, interval, styled

STANDINGS = {"outstanding": OUTSTANDING, "excellent": 0.8, "acceptable": 0.7}
SOMERS_RULE = band_rule("Somers' D", {"above": 0.4}, {"above": 0.2})


@check(
    "auc",
    "Area under the ROC curve",
    area="discrimination",
    order=1,
    summaries=[score_tally, score_cuts],
    method="""Every {event} is paired with every {non_event}. A pair is concordant when the {event} has the riskier
    score, discordant when it has the safer one, and tied otherwise. AUC is the concordant share plus half the tied
    share, counted on the scores as given, without binning. The variance is DeLong's, and the interval is formed on
    the logit scale. The score's direction is taken from the config and never flipped.""",
    rule=AUC_RULE,
)
def auc(case: Case) -> Result:
    area = case.sample.auc
    tally = case.sample.tally
    low, high = area.interval
    band = _band(area)
    shown = decimal(area.value, places(case, area.value, 3))
    summary = f"AUC is {shown}{interval(low, high)}, which is {band}; the rule asks for {case.limits['pass']}."
    caution = _caution(area, band)
    error_bound = area.rounding_bound if tally.bits < EXACT else 0.0
    rounding = rounding_note(tally.bits, error_bound)
    return Result(
        graded(AUC_RULE, case, area.value, high),
        f"{summary} {caution}".strip(),
        brief=f"AUC is {shown} ({band})",
        figure=leading(case, "AUC", area.value, 3),
        values={
            "auc": area.value,
            "variance": area.variance,
            "low": low,
            "high": high,
            "band": band,
            **_pairs(area),
            "error_bound": error_bound,
        },
        tables=[_pairs_table(case, area)],
        charts=[roc_chart(case, name="roc", title="ROC curve", curves=[roc(tally, case.sample.cuts)], overlay=True)],
        limitation=f"{caution} {rounding}".strip(),
        notes=[rounding],
        concerns=[weak_ranking(case)],
    )


def _band(area: Auc) -> str:
    for name, floor in STANDINGS.items():
        if area.value >= floor:
            return name
    if area.value < 0.5:
        return "worse than chance"
    low, _ = area.interval
    if area.value == 0.5 or low <= 0.5:
        return "no better than chance"
    return "poor"


def _caution(area: Auc, band: str) -> str:
    if band == "outstanding":
        return (
            f"An AUC of {area.value:.3f} is rare in practice: rule out over-fitting and inputs that leak the outcome."
        )
    if area.value < 0.5:
        return "An AUC under 0.5 suggests that the score's direction or the event label is reversed."
    return ""


def _pairs(area: Auc) -> dict[str, float]:
    return {"concordant": area.concordant, "discordant": area.discordant, "tied": area.tied}


def _pairs_table(case: Case, area: Auc) -> Listing:
    pairs = _pairs(area)
    return table(
        "pairs",
        f"Pairs of one {case.words.event} and one {case.words.non_event}",
        column("kind", "Pairs", map(capital, pairs)),
        column("pairs", "Count", pairs.values(), "count"),
        column("share", "Share", [n / area.pairs for n in pairs.values()], "percent"),
        appendix=True,
    )


@check(
    "somers_d",
    "Somers' D (Gini)",
    area="discrimination",
    order=2,
    summaries=[score_tally, score_cuts],
    method="""Concordant less discordant pairs, over all pairs of a {event} and a {non_event}. It equals the Gini
    coefficient, the accuracy ratio of the CAP curve, and 2 × AUC − 1. Gamma leaves tied pairs out of the denominator;
    tau-a divides by all pairs of observations, and so is small when {events} are rare.""",
    rule=SOMERS_RULE,
    scale=(-1, 1),
)
def somers_d(case: Case) -> Result:
    auc = case.sample.auc
    low, high = (2 * limit - 1 for limit in auc.interval)
    shown = decimal(auc.gini, places(case, auc.gini, 3))
    gamma = styled(plain(auc.gamma), "decimal3")
    tau_a = styled(plain(auc.tau_a), "decimal3")
    return Result(
        graded(SOMERS_RULE, case, auc.gini, high),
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
