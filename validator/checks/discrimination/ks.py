"""The Kolmogorov-Smirnov separation, and where it peaks."""

import math

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import RANKING, Cause
from validator.checks.rule import Measure
from validator.checks.shared.ranking import band_rule, curve, graded, leading, places, share_axis
from validator.checks.tables import series
from validator.results import Chart, Guide
from validator.stats.discrimination import Ks, first_maximum
from validator.stats.gains import gains
from validator.summaries.cuts import score_cuts
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, number, percent

PEAK = Measure("decile", "a peak {} deciles deep")
RULE = band_rule("KS", {"at_least": 40, "at_most": 70}, {"at_least": 20}, PEAK.at_most("top_deciles"))


@check(
    "ks",
    "Kolmogorov-Smirnov separation",
    area="discrimination",
    order=3,
    summaries=[score_tally, score_cuts],
    method="""The largest lead, in points from 0 to 100, of the cumulative share of {events} over that of
    {non_events}, going from the riskiest score down and stopping only between distinct scores. The lead keeps its
    sign, so a reversed score gives about 0. The peak's decile is the row of the decile table with the largest gap,
    as validators read it. Where tied scores leave fewer than ten rows, it is the decile of that row's middle.""",
    rule=RULE,
    thresholds={"top_deciles": 3},
    scale=(0, 100),
)
def ks(case: Case) -> Result:
    peak = case.sample.ks
    decile = _peak_decile(case) if peak.value else None
    status = graded(RULE, case, peak.value, peak.value + peak.margin, decile=decile or math.nan)
    published = case.sample.published_peak
    cutoff = case.sample.tally.scale.turn(published.score)
    rule = f"{case.limits['pass']}, in deciles 1 to {case.limits['top_deciles']:g}"
    shown = decimal(peak.value, places(case, peak.value, 1))
    brief = f"KS is {shown}"
    if decile:
        brief += f" in decile {decile}"
    if status != "pass":
        brief += f", against a rule of {rule}"
    return Result(
        status,
        f"KS is {shown}; {_where(case, peak, decile)}. The rule asks for {rule}.",
        brief=brief,
        figure=leading(case, "KS", peak.value, 1, rule),
        values={"ks": peak.value, "decile": decile, "depth": published.depth, "score": cutoff},
        charts=[_chart(case, peak)],
        concerns=[_concern(case, peak)],
    )


def _peak_decile(case: Case) -> int:
    """On exact deciles, so that the verdict does not depend on `privacy`."""
    sample = case.sample
    deciles = sample.bands(sample.tally.pooled.decile_floors()[1:], closed="left", expected=False)[::-1]
    gaps = gains(deciles, sample.events, sample.n).gap
    row = first_maximum(gaps, scale=100)
    if len(deciles) == 10:
        return row + 1
    middle = (deciles.n[:row].sum() + deciles.n[row] / 2) / sample.n
    return max(1, math.ceil(10 * middle - 1e-9))


def _where(case: Case, peak: Ks, decile: int | None) -> str:
    if not decile:
        return f"{case.words.events} lead at no score"
    published = case.sample.published_peak
    if not published.value:
        return f"it peaks in decile {decile}"
    score = number(case.sample.tally.scale.turn(published.score))
    flagged = f"{percent(published.depth)} of observations flagged"
    in_table = f"it peaks in decile {decile} of the table"
    if len(case.sample.tally.pooled.decile_floors()) < 10:
        in_table = f"it peaks in a band of the table whose middle is in decile {decile}"
    where = "at" if published.score == peak.score else "near"
    return f"{in_table}. The exact peak is {where} a score of {score}, with {flagged}"


def _concern(case: Case, peak: Ks) -> Concern:
    band = case.limits["pass"]
    if peak.value > (band.high or 100):
        action = "Rule out over-fitting and inputs that leak the outcome."
        return Concern(Cause.KS, "KS is above its band", action, follows=(Cause.LEAKAGE,), minor=True)
    if peak.value in band:
        title = "The KS peak lies too deep in the sample"
        action = "Check that the score separates well at the cut-offs in use."
    else:
        title = "KS is below its band"
        action = "Check separation at the cut-offs in use, and whether stronger inputs are to be had."
    return Concern(Cause.KS, title, action, follows=RANKING, minor=True)


def _chart(case: Case, peak: Ks) -> Chart:
    shares = curve(case.sample.tally, case.sample.cuts)
    published = case.sample.published_peak
    return Chart(
        name="ks",
        appendix=True,
        title="Cumulative shares and the KS peak",
        x=share_axis("Observations, riskiest first"),
        y=share_axis("Cumulative share"),
        series=[
            series(shares.everyone, shares.events, label=capital(case.words.events)),
            series(shares.everyone, shares.others, label=capital(case.words.non_events)),
        ],
        guides=[Guide(axis="x", value=published.depth, label=f"KS {peak.value:.1f}")] if published.value else [],
    )
