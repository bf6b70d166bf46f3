"""Observed against expected events in the whole sample."""

import math

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.level import (
    BY_CONSTRUCTION,
    LEVEL,
    LEVEL_RULE,
    Levels,
    against_expected,
    direction,
    levels,
    need_probability,
)
from validator.errors import Undefined
from validator.results import Figure
from validator.stats import calibration
from validator.summaries.scores import score_tally
from validator.text import capital, interval, p_is, percent


@check(
    "calibration_level",
    "Observed against expected",
    area="calibration",
    order=1,
    summaries=[score_tally],
    method="""Expected {events} are the sum of the probabilities. The test is two-sided and exact binomial, on counts
    scaled to the variance that the rows' own probabilities, weights and repeats imply. With an asset correlation, the
    tail is averaged over a common normal factor. The interval is Jeffreys'. The intercept is the shift in log-odds
    that would make expected equal observed, with the slope held at 1.""",
    rule=LEVEL_RULE,
    thresholds=LEVEL,
)
def calibration_level(case: Case) -> Result:
    need_probability(case)
    whole = case.sample.whole
    level = levels(case, whole)
    (status,) = level.statuses
    gap = whole.gap.item()
    return Result(
        "info" if case.own_fit else status,
        _summary(case, level, gap),
        brief="" if case.own_fit else f"there are {against_expected(case, whole)}",
        figure=_figure(case, gap),
        notes=[BY_CONSTRUCTION if case.own_fit else ""],
        values={
            "observed": whole.events.item(),
            "expected": whole.expected.item(),
            "ratio": gap + 1,
            "ratio_low": level.low.item(),
            "ratio_high": level.high.item(),
            "p_value": level.p_values.item(),
            "intercept": _intercept(case),
        },
        concerns=[_concern(case, gap)],
    )


def _intercept(case: Case) -> float:
    """The level is judged even where the intercept has no estimate."""
    try:
        return calibration.intercept(case.sample.tally.forecasts)
    except Undefined:
        return math.nan


def _summary(case: Case, level: Levels, gap: float) -> str:
    whole = case.sample.whole
    rate = percent(whole.rate.item())
    mean = f"mean {case.words.probability} of {percent(whole.mean_probability.item())}"
    summary = f"There are {against_expected(case, whole)}: a rate of {rate} against a {mean}."
    if math.isfinite(gap):
        limits = interval(level.low.item(), level.high.item(), 2)
        summary += f" Observed over expected is {gap + 1:.2f}{limits}, {p_is(level.p_values.item())}."
    return summary


def _figure(case: Case, gap: float) -> Figure | None:
    if not math.isfinite(gap):
        return None
    threshold = f"within {case.limits['tolerance']:.0%} of 1, or chance"
    return Figure(label="Observed ÷ expected", value=gap + 1, style="decimal2", threshold=threshold, headline=True)


def _concern(case: Case, gap: float) -> Concern:
    words = case.words
    overstated = gap < 0
    intended = case.config.conservative and overstated
    if intended:
        action = "Confirm that the margin is no wider than the conservatism intended."
    else:
        action = (
            f"Recalibrate to the current {words.event} rate, "
            f"and adjust figures that rest on the {words.probability} until then."
        )
    title = capital(f"{direction(case, gap)} overall")
    return Concern(Cause.LEVEL, title, action, follows=[Cause.IMMATURE] if overstated else [], minor=intended)
