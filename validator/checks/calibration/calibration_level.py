"""Observed against expected events in the whole sample."""

import math

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.chance import STRICT_ALPHA, chance_remark
from validator.checks.shared.cycle import Tested, correlation_of, cycle_note, whole_as_tested, years_spanned
from validator.checks.shared.level import (
    BY_CONSTRUCTION,
    LEVEL_RULE,
    WHOLE_LEVEL,
    Levels,
    against_expected,
    against_long_run,
    direction,
    levels,
    need_probability,
    ratio_figure,
    remedy,
    too_few_to_tell,
)
from validator.errors import Undefined
from validator.stats import calibration
from validator.summaries.scores import score_tally
from validator.summaries.years import grade_years
from validator.text import capital, interval, p_is, percent, plural

SHORTEST_CYCLE = 5  # years


@check(
    "calibration_level",
    "Observed against expected",
    area="calibration",
    order=1,
    summaries=[score_tally, grade_years],
    method="""Expected {events} are the sum of the probabilities. The test is two-sided and exact binomial, on counts
    scaled to the variance that the rows' own probabilities, weights and repeats imply. With an asset correlation, the
    tail is averaged over a normal factor, at the correlation that gives one draw the variance of all the sample's
    years. Through the cycle, the plain mean of the yearly rates is tested against that of the yearly probabilities.
    The interval is Jeffreys', widened for any correlation. The intercept is the shift in log-odds that would make
    expected equal observed, with the slope held at 1.""",
    rule=LEVEL_RULE + " With under {least_events:g} {events} observed and expected, finding no miss is inconclusive.",
    thresholds=WHOLE_LEVEL,
    strict=STRICT_ALPHA,
)
def calibration_level(case: Case) -> Result:
    need_probability(case)
    whole = case.sample.whole
    tested = whole_as_tested(case)
    level = levels(case, tested.bands, tested.shocks)
    (status,) = level.statuses
    gap = tested.bands.gap.item()
    values = {
        "observed": whole.events.item(),
        "expected": whole.expected.item(),
        "ratio": gap + 1,
        "ratio_low": level.low.item(),
        "ratio_high": level.high.item(),
        "p_value": level.p_values.item(),
        "intercept": _intercept(case),
    }
    brief = f"there are {against_expected(case, whole)}"
    if tested.years is not None:
        brief = f"{plural(tested.years.item(), 'year')} have {against_long_run(case, tested.bands)}"
        values |= {"long_run_rate": tested.bands.rate.item(), "long_run_pd": tested.bands.mean_probability.item()}
    summary = _summary(case, tested, level, brief)
    is_large = abs(gap) >= case.limits["tolerance"]
    if status == "pass" and too_few_to_tell(case):
        status = "not_assessed"
        brief += ", too few to tell"
        summary += _inconclusive(case, tested, level)
    elif status == "pass" and correlation_of(case) and is_large:
        brief += ", which the cycle can explain"
        summary += " The cycle can explain a gap of this size."
    else:
        summary += chance_remark(case, status, is_large)
    return Result(
        "info" if case.own_fit else status,
        summary,
        brief="" if case.own_fit else brief,
        figure=ratio_figure(case, "Observed ÷ expected", gap),
        notes=[BY_CONSTRUCTION if case.own_fit else cycle_note(case)],
        values=values,
        limitation=_short_history(case),
        concerns=[_concern(case, gap)],
    )


def _intercept(case: Case) -> float:
    """The level is judged even where the intercept has no estimate."""
    try:
        return calibration.intercept(case.sample.tally.forecasts)
    except Undefined:
        return math.nan


def _summary(case: Case, tested: Tested, level: Levels, brief: str) -> str:
    whole = case.sample.whole
    if tested.years is None:
        mean = f"mean {case.words.probability} of {percent(whole.mean_probability.item())}"
        summary = f"{capital(brief)}: a rate of {percent(whole.rate.item())} against a {mean}."
    else:
        summary = f"The {brief}."
    gap = tested.bands.gap.item()
    if math.isfinite(gap):
        limits = interval(level.low.item(), level.high.item(), 2)
        summary += f" Observed over expected is {gap + 1:.2f}{limits}, {p_is(level.p_values.item())}."
    return summary


def _inconclusive(case: Case, tested: Tested, level: Levels) -> str:
    words = case.words
    low, high = (limit.item() * tested.bands.mean_probability.item() for limit in (level.low, level.high))
    bounds = f": the true rate may lie anywhere from {percent(low)} to {percent(high)}" if math.isfinite(high) else ""
    return f" With so few {words.events} the test is inconclusive{bounds}."


def _short_history(case: Case) -> str:
    years = years_spanned(case)
    if not case.config.calibration.through_the_cycle or years >= SHORTEST_CYCLE:
        return ""
    span = f"spans {plural(years, 'year')}" if years else "has no dates and counts as one year"
    return (
        f"The {case.words.probability} is meant to hold through the cycle, but the sample {span}: "
        "too short to confirm a long-run average."
    )


def _concern(case: Case, gap: float) -> Concern:
    overstated = gap < 0
    intended = case.config.conservative and overstated
    action = remedy(case, gap, "the whole book")
    if case.config.calibration.through_the_cycle and years_spanned(case) < 2:
        action = "One year says little of a long-run average. Test it on a whole cycle before recalibrating."
    title = capital(f"{direction(case, gap)} overall")
    follows = [Cause.IMMATURE] if overstated else []
    if not case.sample.events:
        follows.append(Cause.UNUSABLE)
    return Concern(Cause.LEVEL, title, action, follows=follows, minor=intended)
