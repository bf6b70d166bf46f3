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
    with_threshold,
)
from validator.checks.tables import Listing, column, plain, series, table
from validator.errors import Undefined
from validator.results import Axis, Chart, Guide
from validator.stats.bands import Bands
from validator.stats.basics import Floats
from validator.stats.discrimination import Auc, Gains, Ks, first_maximum, gains, inversions
from validator.summaries.cuts import score_cuts
from validator.summaries.scores import score_tally
from validator.text import capital, decimal, interval, percent, styled

STANDINGS = {"outstanding": OUTSTANDING, "excellent": 0.8, "acceptable": 0.7}
SOMERS_RULE = band_rule("Somers' D", {"above": 0.4}, {"above": 0.2})


@check(
    "auc",
    "Area under the ROC curve",
    area="discrimination",
    order=1,
    summaries=[score_tally, score_cuts],
    method="""The share of all pairs of a {event} and a {non_event} in which the {event} has the riskier score; ties
    count half. Scores are not binned, and their direction is the declared one. The interval uses DeLong's variance on
    the logit scale.""",
    rule=AUC_RULE,
)
def auc(case: Case) -> Result:
    area = case.sample.auc
    tally = case.sample.tally
    low, high = area.interval
    band = _auc_standing(area)
    shown = decimal(area.value, places(case, area.value, 3))
    caution = _auc_caution(area, band)
    summary = f"AUC is {shown}{interval(low, high)}, which is {band}. {caution}".strip()
    error_bound = area.rounding_bound if tally.bits < EXACT else 0.0
    rounding = rounding_note(tally.bits, error_bound)
    return Result(
        graded(AUC_RULE, case, area.value, high),
        summary,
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
        concerns=[with_threshold(weak_ranking(case), summary, case.limits["pass"])],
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
        return f"An AUC of {area.value:.3f} is rare in practice: rule out overfitting and target leakage."
    if area.value < 0.5:
        return "An AUC under 0.5 suggests that the score's direction or the event label is reversed."
    return ""


def _pairs(area: Auc) -> dict[str, float]:
    return {"concordant": area.concordant, "discordant": area.discordant, "tied": area.tied}


def _pairs_table(case: Case, area: Auc) -> Listing:
    pairs = _pairs(area)
    gamma, tau_a = (styled(plain(value), "decimal3") for value in (area.gamma, area.tau_a))
    return table(
        "pairs",
        f"Pairs of one {case.words.event} and one {case.words.non_event}",
        column("kind", "Pairs", map(capital, pairs)),
        column("pairs", "Count", pairs.values(), "count"),
        column("share", "Share", [n / area.pairs for n in pairs.values()], "percent"),
        note=f"Gamma, which leaves out tied pairs, is {gamma}. Tau-a, over all pairs of observations, is {tau_a}.",
        appendix=True,
    )


@check(
    "somers_d",
    "Somers' D (Gini)",
    area="discrimination",
    order=2,
    summaries=[score_tally, score_cuts],
    method="""Concordant minus discordant pairs, as a share of all pairs of a {event} and a {non_event}. It equals the
    Gini coefficient, the accuracy ratio and 2 × AUC − 1.""",
    rule=SOMERS_RULE,
    scale=(-1, 1),
)
def somers_d(case: Case) -> Result:
    auc = case.sample.auc
    low, high = (2 * limit - 1 for limit in auc.interval)
    shown = decimal(auc.gini, places(case, auc.gini, 3))
    summary = f"Somers' D is {shown}{interval(low, high)}."
    return Result(
        graded(SOMERS_RULE, case, auc.gini, high),
        summary,
        brief=f"Somers' D is {shown}",
        figure=leading(case, "Somers' D (Gini)", auc.gini, 3),
        values={"somers_d": auc.gini, "low": low, "high": high, "gamma": auc.gamma, "tau_a": auc.tau_a},
        charts=[_accuracy_profile(case)],
        concerns=[with_threshold(weak_ranking(case), summary, case.limits["pass"])],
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


PEAK = Measure("decile", "its peak decile {}")
KS_RULE = band_rule("KS", {"at_least": 40, "at_most": 70}, {"at_least": 20}, PEAK.at_most("top_deciles"))


@check(
    "ks",
    "Kolmogorov-Smirnov separation",
    area="discrimination",
    order=3,
    summaries=[score_tally, score_cuts],
    method="""The maximum over distinct scores, riskiest first, of the cumulative percentage of {events} minus that of
    {non_events}. A reversed score gives about 0, and a very high KS suggests overfitting or leakage. The peak decile is
    the one with the highest KS in the decile table; if ties merge deciles, the middle of the merged band counts.""",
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
    rule = f"{case.limits['pass']}, peaking in deciles 1 to {case.limits['top_deciles']:g}"
    shown = decimal(peak.value, places(case, peak.value, 1))
    brief = f"KS is {shown}"
    if peak.value not in case.limits["pass"]:
        brief += f" (threshold: {case.limits['pass']})"
    elif decile:
        brief += f", peaking {'' if status == 'pass' else 'only '}in decile {decile}"
    summary = f"KS is {shown}{_peak_in_words(case, peak, decile)}."
    return Result(
        status,
        summary,
        brief=brief,
        figure=leading(case, "KS", peak.value, 1, rule),
        values={"ks": peak.value, "decile": decile, "depth": published.depth, "score": cutoff},
        charts=[_ks_chart(case, peak)],
        concerns=[with_threshold(_ks_concern(case, peak), summary, rule)],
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
        return f": no cut-off flags a larger share of {case.words.events} than of {case.words.non_events}"
    published = case.sample.published_peak
    if not published.value:
        return f", peaking in decile {decile}"
    scale = case.sample.tally.scale
    score = styled(scale.turn(published.score), scale.style)
    by_decile = f"Measured by decile, it peaks in decile {decile}"
    if len(case.sample.tally.pooled.decile_floors()) < 10:
        by_decile = f"Ties merge some deciles, and it peaks in a band centred on decile {decile}"
    where = "at" if published.score == peak.score else "near"
    return f", {where} a score of {score} (the riskiest {percent(published.depth)} of observations). {by_decile}"


def _ks_concern(case: Case, peak: Ks) -> Concern:
    band = case.limits["pass"]
    if peak.value > (band.high or 100):
        action = "Rule out overfitting and target leakage."
        return Concern(Cause.KS, "KS is suspiciously high", action, follows=(Cause.LEAKAGE,), minor=True)
    if peak.value in band:
        title = "KS peaks outside the riskiest deciles"
        action = "Check that the score separates well at the cut-offs in use."
    else:
        title = "KS is below its threshold"
        action = "Check separation at the cut-offs in use, and whether stronger predictors are available."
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
    method="""Observations are split into score deciles, with ties kept together. An inversion is a safer decile with a
    higher {event} rate than its neighbour. Each adjacent pair, and the safer half against the riskier half, is tested
    one-sided (pooled z-test, or Fisher's exact test for small counts; Holm-adjusted).""",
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
    note = f"KS is the cumulative percentage of {words.events} minus that of {words.non_events}."
    if noun == "band":
        note += f" Deciles that share a score, or are too small to show, are joined into {len(bands)} bands."
    return table(
        "deciles",
        f"{capital(noun)}s of the score, riskiest first",
        column("decile", capital(noun), range(1, len(bands) + 1)),
        column("score", "Minimum score" if scale.sign > 0 else "Maximum score", scale.turn(floors), scale.style),
        column("n", "Count", bands.n, "count"),
        column("events", capital(words.events), bands.events, "count"),
        column("rate", f"{capital(words.event)} rate", bands.rate, "percent"),
        column("rate_low", "", low),
        column("rate_high", "", high),
        column("capture", f"Cum. share of {words.events}", gained.capture, "percent"),
        column("lift", "Lift", gained.lift, "decimal2"),
        column("cumulative_lift", "Cum. lift", gained.cumulative_lift, "decimal2"),
        column("gap", "KS", gained.gap, "decimal1"),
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
