from validator.batches.values import EXACT
from validator.checks.base import Case, Result, check
from validator.checks.shared.ranking import (
    DIAGONAL,
    FEW_EVENTS,
    FEW_RULE,
    graded,
    leading,
    places,
    roc,
    rounding_note,
    share_axis,
    weak_ranking,
)
from validator.checks.tables import column, table
from validator.results import Chart
from validator.stats.discrimination import Auc
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, interval


def band(auc: Auc, bands: dict[str, float]) -> str:
    for name in ("outstanding", "excellent", "acceptable"):
        if auc.value >= bands[name]:
            return name
    if auc.value < 0.5:
        return "worse than chance"
    return "no better than chance" if auc.value == 0.5 or auc.interval[0] <= 0.5 else "poor"


@check(
    "auc",
    "Area under the ROC curve",
    area="discrimination",
    order=1,
    summaries=[score_tally],
    method="""Every {event} is paired with every {non_event}. A pair is concordant when the {event} has the riskier
    score, discordant when it has the safer one, and tied otherwise. AUC is the concordant share plus half the tied
    share, counted on the scores as given, without binning. The variance is DeLong's, and the interval is formed on
    the logit scale. The score's direction is taken from the config and never flipped.""",
    rule="Pass: AUC {pass}. Warn: {warn}. Otherwise it fails." + FEW_RULE,
    thresholds={
        "pass": {"at_least": 0.7},
        "warn": {"at_least": 0.6},
        "bands": {"acceptable": 0.7, "excellent": 0.8, "outstanding": 0.9},
        **FEW_EVENTS,
    },
)
def auc(case: Case) -> Result:
    auc, tally, limits, w = case.sample.auc, case.sample.tally, case.limits, case.words
    (low, high), name = auc.interval, band(auc, limits["bands"])
    status = graded(case, auc.value, high)
    shown = decimal(auc.value, places(case, auc.value, 3))
    summary = f"AUC is {shown}{interval(low, high)}, which is {name}; the rule asks for {limits['pass']}."
    caution = ""
    if name == "outstanding":
        caution = (
            f"An AUC of {auc.value:.3f} is rare in practice: rule out over-fitting and inputs that leak the outcome."
        )
    elif auc.value < 0.5:
        caution = "An AUC under 0.5 suggests that the score's direction or the event label is reversed."
    bound = auc.rounding_bound if tally.bits < EXACT else 0.0
    rounding = rounding_note(tally.bits, bound)
    pairs = {"concordant": auc.concordant, "discordant": auc.discordant, "tied": auc.tied}
    return Result(
        status,
        f"{summary} {caution}".strip(),
        brief=f"AUC is {shown} ({name})",
        figure=leading(case, "AUC", auc.value, 3),
        values={
            "auc": auc.value,
            "variance": auc.variance,
            "low": low,
            "high": high,
            "band": name,
            **pairs,
            "error_bound": bound,
        },
        tables=[
            table(
                "pairs",
                f"Pairs of one {w.event} and one {w.non_event}",
                column("kind", "Pairs", map(capital, pairs)),
                column("pairs", "Count", pairs.values(), "count"),
                column("share", "Share", [n / auc.pairs for n in pairs.values()], "percent"),
            )
        ],
        charts=[
            Chart(
                name="roc",
                title="ROC curve",
                x=share_axis(f"{capital(w.non_events)} flagged"),
                y=share_axis(f"{capital(w.events)} flagged"),
                series=[roc(tally), DIAGONAL],
                overlay=True,
            )
        ],
        limitation=f"{caution} {rounding}".strip(),
        notes=[rounding],
        concerns=[weak_ranking(case)],
    )
