"""What the checks of discrimination share."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from validator.batches.values import EXACT
from validator.checks.base import Case, Concern, Result
from validator.checks.causes import Cause
from validator.checks.rule import (
    EVENTS,
    FEW_EVENTS,
    Clause,
    Condition,
    Measure,
    P,
    Rule,
    broken,
    conservative,
    fails,
    inconclusive,
    passes,
    seen,
    strictly,
    warns,
)
from validator.checks.shared.level import CAUTION
from validator.checks.tables import series
from validator.config.thresholds import Limit
from validator.outcomes.tally import Tally
from validator.results import Axis, Chart, Figure, Series, Status
from validator.stats.bands import Bands
from validator.stats.basics import Floats
from validator.stats.continuous import generalised_auc
from validator.stats.discrimination import Auc, Inversions, inversions
from validator.summaries.continuous import gauc_table
from validator.summaries.cuts import ScoreCuts
from validator.summaries.evidence import SampleSummaries
from validator.summaries.scores import horizon_fits
from validator.text import Style, listing, or_not_significant, p_is, percent, plural

MANY_EVENTS = 100
OUTSTANDING = 0.9  # an AUC that is rare in practice
MOST_DECIMALS = 9
DIAGONAL = series([0, 1], [0, 1], label="Random", kind="reference")


def share_axis(label: str) -> Axis:
    return Axis(label=label, percent=True, low=0, high=1)


class CumulativeShares(NamedTuple):
    """The shares passed, from the riskiest score down."""

    events: Floats
    others: Floats
    everyone: Floats


def curve(tally: Tally, cuts: ScoreCuts) -> CumulativeShares:
    events, others = (np.append(0, counts) for counts in tally.beyond(cuts.risks[::-1]))
    everyone = events + others
    return CumulativeShares(events / events[-1], others / others[-1], everyone / everyone[-1])


def roc(tally: Tally, cuts: ScoreCuts, label: str = "") -> Series:
    shares = curve(tally, cuts)
    return series(shares.others, shares.events, label=label)


def roc_chart(case: Case, name: str, title: str, curves: Sequence[Series], overlay: bool = False) -> Chart:
    return Chart(
        name=name,
        title=title,
        x=share_axis("False alarm rate"),
        y=share_axis("Hit rate"),
        series=[*curves, DIAGONAL],
        overlay=overlay,
    )


def rounding_note(bits: int, bound: float) -> str:
    if bits == EXACT:
        return ""
    return (
        f"Scores are rounded to {bits} binary digits, as there are too many distinct values to count exactly. "
        f"That changes a score by at most {2.0**-bits:.1e} of its value, and the AUC by at most {bound:.1e}."
    )


def band_rule(figure: str, to_pass: dict[str, float], to_warn: dict[str, float], *further: Condition) -> Rule:
    """The customary thresholds of a whole sample's ranking."""
    value = Measure("value", f"{figure} {{}}")
    return Rule(
        [passes(value.within("pass"), *further), warns(value.within("warn")), fails()],
        caps=[warns(EVENTS.under(MANY_EVENTS), seen("may_warn", "the 95% interval reaches the warning range"))],
        thresholds={"pass": to_pass, "warn": to_warn},
    )


def graded(rule: Rule, case: Case, value: float, upper: float, **figures: float) -> Status:
    """By a `band_rule`, with `upper` the top of the figure's interval."""
    auc = case.sample.auc
    may_warn = upper in case.limits["warn"] or math.isnan(auc.variance)
    return rule.status(case, value=value, events=auc.effective_events, may_warn=may_warn, **figures)


AUC_RULE = band_rule("AUC", {"at_least": 0.7}, {"at_least": 0.6})


def fall_rule(reads: Sequence[str]) -> Rule:
    """For the share of some earlier figure that is lost."""
    fall = Measure("fall", "the relative fall {}", "%")
    return Rule(
        [
            fails(fall.at_least("fail_fall"), P.under("fail_alpha")),
            warns(fall.at_least("fall"), P.under("alpha")),
            passes(
                Measure("limit", "the fall's 95% upper bound {}", "%").under("fail_fall"), EVENTS.at_least(FEW_EVENTS)
            ),
            inconclusive(),
        ],
        caps=[warns(EVENTS.under(FEW_EVENTS))],
        thresholds={"fall": 0.1, "alpha": 0.05, "fail_fall": 0.2, "fail_alpha": 0.001},
        reads=reads,
    )


def fall_threshold(case: Case) -> str:
    fall = or_not_significant(f"fall below {case.limits['fall']:.0%}")
    return f"{fall}; 95% upper bound below {case.limits['fail_fall']:.0%}"


def skill_rule(band: str | Limit, alpha: str | float) -> Rule:
    """For a Brier score against that of a constant forecast."""
    is_worse = Measure("p", "it is worse than a constant forecast at p {}").under(alpha)
    return Rule(
        [
            passes(Measure("skill", "Brier skill {}", "%").within(band)),
            fails(is_worse, EVENTS.at_least(MANY_EVENTS)),
            warns(),
        ],
        declared_caps=[warns(CAUTION, only=conservative)],
        reads=["conservative", "calibration.correlation"],
    )


def skill_status(rule: Rule, case: Case, skill: float, p_value: float, events: float) -> Status:
    is_cautious = case.sample.whole.gap.item() < 0 and case.sample.auc.value > 0.5
    return rule.status(case, skill=skill, p=p_value, events=events, cautious=is_cautious)


def no_skill(case: Case) -> Concern:
    title = f"The {case.words.probability} forecasts no better than a constant"
    action = "Recalibrate, and do not rely on individual probabilities until the model beats a constant forecast."
    return Concern(Cause.BRIER, title, action, minor=True)


def gauc_of(sample: SampleSummaries) -> Auc:
    return generalised_auc(sample[gauc_table].exact).inflated(sample.effects.auc)


def aucs_by_horizon(sample: SampleSummaries) -> dict[int, Auc]:
    return {horizon: fit.auc for horizon, fit in sample[horizon_fits].items() if fit.auc}


def places(case: Case, value: float, usual: int) -> int:
    """Enough decimals that a figure does not round to the other side of a threshold."""
    bands = [case.limits["pass"], case.limits["warn"]]
    for decimals in range(usual, MOST_DECIMALS):
        rounded = round(value, decimals)
        if all((rounded in band) == (value in band) for band in bands):
            return decimals
    return MOST_DECIMALS


def leading(case: Case, label: str, value: float, usual: int, threshold: str = "") -> Figure:
    """A headline figure, with `usual` decimals unless it needs more."""
    decimals = min(4, places(case, value, usual))
    style = cast(Style, f"decimal{decimals}")
    return Figure(label=label, value=value, style=style, threshold=threshold or str(case.limits["pass"]), headline=True)


def with_threshold(concern: Concern, summary: str, threshold: object) -> Concern:
    """A finding is read without its check's rule beside it."""
    return replace(concern, evidence=f"{summary} Threshold to pass: {threshold}.")


def weak_ranking(case: Case) -> Concern:
    """AUC and Somers' D are one fact, and so one finding."""
    auc = case.sample.auc
    if auc.p_below(0.5) < 0.025:
        action = "Check the score's direction and the event against the model's documentation, then run again."
        hint = (
            f"See {'model' if case.config.score and not case.config.score.column else 'score'}.higher and target.event."
        )
        return Concern(Cause.REVERSED, "The score or the event appears to be reversed", action, hint=hint)
    if auc.value >= OUTSTANDING:
        return Concern(Cause.LEAKAGE, "Discrimination is implausibly high", "Check the inputs for target leakage.")
    return Concern(
        Cause.WEAK,
        "Discriminatory power is too low",
        "Look for stronger predictors. Redevelop the model, or restrict its use until it discriminates adequately.",
    )


def order_rule(*warnings: Clause) -> Rule:
    inversion = Measure("p", "an inversion has adjusted p {}")
    return Rule(
        [
            fails(inversion.under("fail_alpha")),
            warns(inversion.under("alpha")),
            warns(seen("inverted", "there is any inversion"), only=strictly),
            *warnings,
            passes(EVENTS.at_least(FEW_EVENTS)),
            inconclusive(),
        ],
        thresholds={"alpha": 0.05, "fail_alpha": 0.01},
    )


def order_result(rule: Rule, case: Case, bands: Bands, names: Sequence[str], noun: str, **figures: bool) -> Result:
    """Whether the event rate falls from each band to the next, given riskiest first."""
    inverted = inversions(bands)
    significant = inverted.significant(case.limits["alpha"])
    events = min(case.sample.effective_classes)
    status = rule.status(case, p=inverted.least_p, inverted=bool(inverted.steps), events=events, **figures)
    summary = _order_sentence(case, bands.rate, inverted, names, noun)
    if inverted.halves_p < case.limits["alpha"]:
        rates = f"{percent(inverted.safer_half_rate)} against {percent(inverted.riskier_half_rate)}"
        summary += f" The safer half has the higher rate: {rates}."
    brief = f"no {noun} is {'significantly ' if inverted.steps else ''}out of order"
    if status == "inconclusive":
        brief = f"there is too little data to test the order of the {noun}s"
    if broken(status):
        brief = f"risk is out of order between {plural(len(significant or inverted.steps), 'pair')} of {noun}s"
    action = f"Review the score range with the inversion, and merge or redefine {noun}s that do not differ in risk."
    return Result(
        status,
        summary,
        brief=brief,
        figure=Figure(label="Significant inversions", value=len(significant), style="count", threshold="0"),
        values={"inversions": len(inverted.steps), "significant": len(significant)},
        concerns=[Concern(Cause.INVERSION, f"Risk is out of order across {noun}s", action, status=status)]
        if broken(status)
        else [],
    )


def _order_sentence(case: Case, rates: Floats, inverted: Inversions, names: Sequence[str], noun: str) -> str:
    def rate_in(band: int) -> str:
        return f"{percent(rates[band])} in {noun} {names[band]}"

    def described(step: int) -> str:
        figures = f"{percent(rates[step + 1])} against {percent(rates[step])}, {p_is(inverted.p_values[step])}"
        return f"{noun} {names[step + 1]} above {names[step]} ({figures})"

    opening = f"The {case.words.event} rate goes from {rate_in(0)} to {rate_in(-1)}"
    significant = inverted.significant(case.limits["alpha"])
    if significant:
        return f"{opening}. The order is significantly inverted, with {listing(map(described, significant), 3)}."
    if inverted.steps:
        pairs = listing(f"{names[step]}–{names[step + 1]}" for step in inverted.steps)
        return f"{opening}. The order is inverted at {noun}s {pairs}, but no single inversion is significant."
    return f"{opening}, with no inversion."
