"""What the checks of discrimination share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from validator.batches.values import EXACT
from validator.checks.base import Case, Concern
from validator.checks.causes import Cause
from validator.checks.tables import series
from validator.outcomes.binary.tally import Tally
from validator.results import Axis, Chart, Figure, Series, Status
from validator.stats.bands import Bands
from validator.stats.basics import Floats
from validator.stats.gains import Inversions, inversions
from validator.summaries.disclosure.cuts import ScoreCuts
from validator.text import Style, capital, listing, p_is, percent, plural

FEW_EVENTS = {"few_events": 100}
FEW_RULE = " With fewer than {few_events:g} {events}, it warns instead while its 95% interval reaches the warn band."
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
        x=share_axis(f"{capital(case.words.non_events)} flagged"),
        y=share_axis(f"{capital(case.words.events)} flagged"),
        series=[*curves, DIAGONAL],
        overlay=overlay,
    )


def rounding_note(bits: int, bound: float) -> str:
    if bits == EXACT:
        return ""
    return (
        f"There are too many distinct scores to count exactly, so each is cut to {bits} binary digits. "
        f"That moves a score by at most {2.0**-bits:.1e} of itself and the AUC by at most {bound:.1e}."
    )


def graded(case: Case, value: float, upper: float) -> Status:
    """A figure against its pass and warn bands, with `upper` the top of its interval."""
    limits = case.limits
    auc = case.sample.auc
    may_reach_warn = upper in limits["warn"] or math.isnan(auc.variance)
    in_doubt = auc.effective_events < limits["few_events"] and may_reach_warn
    return case.judge(value in limits["pass"], value not in limits["warn"] and not in_doubt)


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


def weak_ranking(case: Case) -> Concern:
    """AUC and Somers' D are one fact, and so one finding."""
    auc = case.sample.auc
    if auc.p_below(0.5) < 0.025:
        action = "Check score.higher and target.event against the model's documentation, then run again."
        return Concern(Cause.REVERSED, "The score or the event appears to be reversed", action)
    if auc.value >= case.limits_of("auc")["bands"]["outstanding"]:
        return Concern(Cause.LEAKAGE, "Discrimination is implausibly high", "Look for inputs that leak the outcome.")
    return Concern(
        Cause.WEAK,
        f"The score separates {case.words.events} from {case.words.non_events} too weakly",
        "Look for stronger inputs, and redevelop the model or restrict its use until it ranks well enough.",
    )


ORDER = {"alpha": 0.05, "fail_alpha": 0.01, "any_inversion": False}
ORDER_RULE = """Pass: no inversion has a Holm-adjusted p under {alpha:g} (under the strict policy: there is no
inversion). Fail: one has it under {fail_alpha:g}."""


@dataclass(frozen=True)
class Order:
    status: Status
    summary: str
    brief: str
    inversions: int
    significant: int
    p_values: Floats  # for each band but the last, against the next safer one
    concern: Concern


def order(case: Case, bands: Bands, names: Sequence[str], noun: str) -> Order:
    """Whether the event rate falls from each band to the next, given riskiest first."""
    limits = case.limits
    inverted = inversions(bands)
    significant = inverted.significant(limits["alpha"])
    counted = inverted.steps if limits["any_inversion"] else significant
    halves_inverted = inverted.halves_p < limits["alpha"]
    passed = not counted and not halves_inverted
    summary = _order_sentence(case, bands.rate, inverted, names, noun)
    if halves_inverted:
        rates = f"{percent(inverted.safer_half_rate)} against {percent(inverted.riskier_half_rate)}"
        summary += f" The safer half has the higher rate: {rates}."
    action = f"Review the score range where the order breaks, and merge or re-cut {noun}s that do not differ in risk."
    return Order(
        status=case.judge(passed, inverted.least_p < limits["fail_alpha"]),
        summary=summary,
        brief=_order_brief(passed, len(significant or inverted.steps), noun),
        inversions=len(inverted.steps),
        significant=len(significant),
        p_values=inverted.p_values,
        concern=Concern(Cause.INVERSION, f"Risk is out of order across {noun}s", action),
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
        return f"{opening}. It is significantly out of order with {listing(map(described, significant), 3)}."
    if inverted.steps:
        pairs = listing(f"{names[step]}–{names[step + 1]}" for step in inverted.steps)
        return f"{opening}. It is out of order at {noun}s {pairs}, though at no one step significantly."
    return f"{opening}, and never rises on the way."


def _order_brief(passed: bool, inverted_pairs: int, noun: str) -> str:
    if not passed:
        return f"risk is out of order between {plural(inverted_pairs, 'pair')} of {noun}s"
    if inverted_pairs:
        return f"no {noun} is significantly out of order"
    return f"no {noun} is out of order"
