"""The area under the ROC curve."""

from validator.batches.values import EXACT
from validator.checks.base import Case, Result, check
from validator.checks.shared.ranking import (
    FEW_EVENTS,
    FEW_RULE,
    graded,
    leading,
    places,
    roc,
    roc_chart,
    rounding_note,
    weak_ranking,
)
from validator.checks.tables import Listing, column, table
from validator.stats.discrimination import Auc
from validator.summaries.disclosure.cuts import score_cuts
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, interval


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
    rule="Pass: AUC {pass}. Warn: {warn}. Otherwise it fails." + FEW_RULE,
    thresholds={
        "pass": {"at_least": 0.7},
        "warn": {"at_least": 0.6},
        "bands": {"acceptable": 0.7, "excellent": 0.8, "outstanding": 0.9},
        **FEW_EVENTS,
    },
)
def auc(case: Case) -> Result:
    area = case.sample.auc
    tally = case.sample.tally
    low, high = area.interval
    band = _band(area, case.limits["bands"])
    shown = decimal(area.value, places(case, area.value, 3))
    summary = f"AUC is {shown}{interval(low, high)}, which is {band}; the rule asks for {case.limits['pass']}."
    caution = _caution(area, band)
    error_bound = area.rounding_bound if tally.bits < EXACT else 0.0
    rounding = rounding_note(tally.bits, error_bound)
    return Result(
        graded(case, area.value, high),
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


def _band(area: Auc, floors: dict[str, float]) -> str:
    for name in ("outstanding", "excellent", "acceptable"):
        if area.value >= floors[name]:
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
