"""What the checks of discrimination share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from validator.batches.values import EXACT
from validator.checks.base import Case, Concern
from validator.checks.causes import Cause
from validator.checks.tables import series
from validator.outcomes.binary.tally import Tally
from validator.results import Axis, Figure, Series, Status
from validator.stats.bands import Bands, rate_above_p
from validator.stats.basics import Floats, holm
from validator.text import Style, listing, p_is, percent, plural

FEW_EVENTS = {"few_events": 100}
FEW_RULE = " With fewer than {few_events:g} {events}, it warns instead while its 95% interval reaches the warn band."
DIAGONAL = series([0, 1], [0, 1], label="Random", kind="reference")


def share_axis(label: str) -> Axis:
    return Axis(label=label, percent=True, low=0, high=1)


def curve(tally: Tally, peak: float = math.nan) -> tuple[Floats, Floats, Floats]:
    """From the riskiest score down: the shares of events, of non-events and of all observations passed."""
    scores = np.union1d(tally.landmarks(), [] if math.isnan(peak) else [peak])[::-1]
    events, others = (np.r_[0, counts] for counts in tally.beyond(scores))
    return events / events[-1], others / others[-1], (events + others) / (events[-1] + others[-1])


def roc(tally: Tally, label: str = "") -> Series:
    events, others, _ = curve(tally)
    return series(others, events, label=label)


def rounding_note(bits: int, bound: float) -> str:
    if bits == EXACT:
        return ""
    return (
        f"There are too many distinct scores to count exactly, so each is cut to {bits} binary digits. That "
        f"moves a score by at most {2.0**-bits:.1e} of itself and the AUC by at most {bound:.1e}."
    )


def graded(case: Case, value: float, upper: float) -> Status:
    """A figure against its pass and warn bands, with `upper` the top of its interval."""
    limits, auc = case.limits, case.sample.auc
    reaches = upper in limits["warn"] or math.isnan(auc.variance)
    doubt = auc.effective_events < limits["few_events"] and reaches
    return case.judge(value in limits["pass"], value not in limits["warn"] and not doubt)


def places(case: Case, value: float, usual: int) -> int:
    """Enough decimals that a figure does not round to the other side of a threshold."""
    bands = case.limits["pass"], case.limits["warn"]
    return next((n for n in range(usual, 9) if all((round(value, n) in b) == (value in b) for b in bands)), 9)


def leading(case: Case, label: str, value: float, usual: int, threshold: str = "") -> Figure:
    style = cast(Style, f"decimal{min(4, places(case, value, usual))}")
    return Figure(label=label, value=value, style=style, threshold=threshold or str(case.limits["pass"]), headline=True)


def weak_ranking(case: Case) -> Concern:
    """AUC and Somers' D are one fact, and so one finding."""
    auc, w = case.sample.auc, case.words
    if auc.p_below(0.5) < 0.025:
        action = "Check score.higher and target.event against the model's documentation, then run again."
        return Concern(Cause.REVERSED, "The score or the event appears to be reversed", action)
    if auc.value >= case.limits_of("auc")["bands"]["outstanding"]:
        return Concern(Cause.LEAKAGE, "Discrimination is implausibly high", "Look for inputs that leak the outcome.")
    return Concern(
        Cause.WEAK,
        f"The score separates {w.events} from {w.non_events} too weakly",
        "Find which inputs have lost power, and redevelop the model or restrict its use until it ranks well enough.",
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
    limits, w, rate = case.limits, case.words, bands.rate
    inverted = np.flatnonzero(rate[1:] > rate[:-1] * (1 + 1e-12)).tolist()
    adjusted = holm(rate_above_p(bands[1:], bands[:-1]))
    significant = [k for k in inverted if adjusted[k] < limits["alpha"]]

    def described(k: int) -> str:
        return (
            f"{noun} {names[k + 1]} above {names[k]} ({percent(rate[k + 1])} against {percent(rate[k])}, "
            f"{p_is(adjusted[k])})"
        )

    summary = (
        f"The {w.event} rate goes from {percent(rate[0])} in {noun} {names[0]} to {percent(rate[-1])} in {noun} "
        f"{names[-1]}"
    )
    if significant:
        summary += f". It is significantly out of order with {listing(map(described, significant), 3)}."
    elif len(inverted):
        pairs = listing(f"{names[k]}–{names[k + 1]}" for k in inverted)
        summary += f". It is out of order at {noun}s {pairs}, though at no one step significantly."
    else:
        summary += ", and never rises on the way."
    halves = bands.joined([0, len(bands) // 2])  # a steady rise can hide in steps that are each too small to tell
    overall = min(1, len(bands) * rate_above_p(halves[1:], halves[:1])[0])
    if overall < limits["alpha"]:
        summary += f" The safer half has the higher rate: {percent(halves.rate[1])} against {percent(halves.rate[0])}."
    passed = not (len(inverted) if limits["any_inversion"] else significant) and not overall < limits["alpha"]
    action = f"Review the score range where the order breaks, and merge or re-cut {noun}s that do not differ in risk."
    concern = Concern(Cause.INVERSION, f"Risk is out of order across {noun}s", action)
    status = case.judge(passed, min([overall, *adjusted[inverted]]) < limits["fail_alpha"])
    pairs = plural(len(significant) or len(inverted), "pair")
    brief = f"no {noun} is {'significantly ' if inverted else ''}out of order"
    brief = brief if passed else f"risk is out of order between {pairs} of {noun}s"
    return Order(status, summary, brief, len(inverted), len(significant), adjusted, concern)
