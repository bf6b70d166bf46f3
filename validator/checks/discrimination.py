"""How well a score ranks events: the AUC, Somers' D, the KS separation and the order of its deciles."""

import math
from dataclasses import replace

from validator.batches.values import EXACT
from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import RANKING, Cause
from validator.checks.rule import Measure
from validator.checks.shared.ranking import (
    AUC_RULE,
    DIAGONAL,
    OUTSTANDING,
    band_rule,
    curve,
    graded,
    leading,
    order_result,
    order_rule,
    places,
    roc,
    roc_chart,
    rounding_note,
    share_axis,
    weak_ranking,
)
from validator.checks.tables import Listing, column, plain, series, table
from validator.errors import Undefined
from validator.results import Axis, Chart, Guide
from validator.stats.bands import Bands
from validator.stats.basics import Floats
from validator.stats.discrimination import Auc, Gains, Ks, first_maximum, gains, inversions
from validator.summaries.cuts import score_cuts
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, interval, number, percent, styled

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
    band = _auc_standing(area)
    shown = decimal(area.value, places(case, area.value, 3))
    summary = f"AUC is {shown}{interval(low, high)}, which is {band}; the rule asks for {case.limits['pass']}."
    caution = _auc_caution(area, band)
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


def _auc_standing(area: Auc) -> str:
    for name, floor in STANDINGS.items():
        if area.value >= floor:
            return name
    if area.value < 0.5:
        return "worse than chance"
    low, _ = area.interval
    if area.value == 0.5 or low <= 0.5:
        return "no better than chance"
    return "poor"


def _auc_caution(area: Auc, band: str) -> str:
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


PEAK = Measure("decile", "a peak {} deciles deep")
KS_RULE = band_rule("KS", {"at_least": 40, "at_most": 70}, {"at_least": 20}, PEAK.at_most("top_deciles"))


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
    rule=KS_RULE,
    thresholds={"top_deciles": 3},
    scale=(0, 100),
)
def ks(case: Case) -> Result:
    peak = case.sample.ks
    decile = _peak_decile(case) if peak.value else None
    status = graded(KS_RULE, case, peak.value, peak.value + peak.margin, decile=decile or math.nan)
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
        f"KS is {shown}; {_peak_in_words(case, peak, decile)}. The rule asks for {rule}.",
        brief=brief,
        figure=leading(case, "KS", peak.value, 1, rule),
        values={"ks": peak.value, "decile": decile, "depth": published.depth, "score": cutoff},
        charts=[_ks_chart(case, peak)],
        concerns=[_ks_concern(case, peak)],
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


def _peak_in_words(case: Case, peak: Ks, decile: int | None) -> str:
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


def _ks_concern(case: Case, peak: Ks) -> Concern:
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


def _ks_chart(case: Case, peak: Ks) -> Chart:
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


DECILE_RULE = order_rule()


@check(
    "rank_order",
    "Rank ordering",
    area="discrimination",
    order=4,
    summaries=[score_tally, score_cuts],
    method="""Observations are cut into ten bands of equal size, riskiest first. Equal scores stay together, so ties
    give fewer or uneven bands. An inversion is a safer band with a higher {event} rate than its neighbour. Each pair
    is tested one-sidedly (a pooled z test, or Fisher's exact test for small counts), with Holm's adjustment,
    and so is the safer half of the bands against the riskier.""",
    rule=DECILE_RULE,
)
def rank_order(case: Case) -> Result:
    sample = case.sample
    sample.need_both_classes()
    floors = sample.cuts.floors_near(sample.tally.pooled.decile_floors())
    bands = sample.bands(floors[1:], closed="left", expected=False)[::-1]
    if len(bands) < 2:
        raise Undefined("there is a single band of scores, as they are tied or few")
    result = order_result(DECILE_RULE, case, bands, _band_names(bands), _band_noun(bands))
    gained = gains(bands, sample.events, sample.n)
    riskiest = f"The riskiest {_band_noun(bands)} holds {percent(gained.capture[0])} of {case.words.events}"
    return replace(
        result,
        summary=f"{result.summary} {riskiest}, a lift of {gained.lift[0]:.1f}.",
        values={"bands": len(bands), **result.values},
        tables=[_gains_table(case, bands, floors[::-1], gained)],
        charts=[_decile_chart(case, bands)],
    )


def _band_noun(bands: Bands) -> str:
    return "decile" if len(bands) == 10 else "band"


def _band_names(bands: Bands) -> list[str]:
    return [str(number) for number in range(1, len(bands) + 1)]


def _gains_table(case: Case, bands: Bands, floors: Floats, gained: Gains) -> Listing:
    words = case.words
    scale = case.sample.tally.scale
    noun = _band_noun(bands)
    low, high = bands.rate_interval()
    note = f"The gap is the cumulative share of {words.events} less that of {words.non_events}, in points."
    if noun == "band":
        note += f" Deciles that share a score, or are too small to show, are joined into {len(bands)} bands."
    return table(
        "deciles",
        f"{capital(noun)}s of the score, riskiest first",
        column("decile", capital(noun), range(1, len(bands) + 1)),
        column("score", "Score from" if scale.sign > 0 else "Score up to", scale.turn(floors), scale.style),
        column("n", "Count", bands.n, "count"),
        column("events", capital(words.events), bands.events, "count"),
        column("rate", "Rate", bands.rate, "percent"),
        column("rate_low", "", low),
        column("rate_high", "", high),
        column("capture", "Captured", gained.capture, "percent"),
        column("lift", "Lift", gained.lift, "decimal2"),
        column("cumulative_lift", "Cum. lift", gained.cumulative_lift, "decimal2"),
        column("gap", "Cum. gap", gained.gap, "decimal1"),
        column("inversion_p", "", [*inversions(bands).p_values, None]),
        note=note,
    )


def _decile_chart(case: Case, bands: Bands) -> Chart:
    rate = f"{capital(case.words.event)} rate"
    low, high = bands.rate_interval()
    return Chart(
        name="deciles",
        title=f"{rate} by {_band_noun(bands)}, with 95% intervals",
        x=Axis(label=f"{capital(_band_noun(bands))}, riskiest first"),
        y=Axis(label=rate, percent=True, low=0),
        categories=_band_names(bands),
        headline=True,
        series=[series(range(len(bands)), bands.rate, low, high, kind="bars")],
    )
