"""Signs that realised values or estimates are not what they seem."""

from collections.abc import Iterator

from validator.checks.base import Case, Concern
from validator.checks.causes import Cause
from validator.checks.shared.misread import confused_estimates
from validator.checks.shared.yardsticks.continuous import ContinuousYardstick
from validator.summaries.continuous.tables import band_table
from validator.text import decimal

LEAST_TOTAL = 10  # rates that add up to less can be all zero, or far from their estimates, by chance


def doubts(case: Case) -> Iterator[Concern]:
    stick = ContinuousYardstick(case)
    if case.sample.effective_n < stick.least_rows - 1e-9:
        return
    whole, word = stick.whole, case.words.event
    means = f"The mean {stick.observed} is {stick.both_means(whole)}."
    larger_total = max(whole.mean_actual.item(), whole.mean_predicted.item()) * case.sample.effective_n
    is_telling = larger_total >= LEAST_TOTAL or not stick.is_rate
    if is_telling and whole.actual.item() == 0 < whole.expected.item():
        action = "Check that the column is filled, and that no blank was turned into a zero."
        title = f"There are no {case.words.events} where many were expected"
        yield Concern(Cause.UNUSABLE, title, action, evidence=means, status="fail")
    elif is_telling and _units_differ(stick):
        yield confused_estimates(means)
    elif stick.is_swamped:
        yield Concern(
            Cause.EXTREMES,
            "A few extreme values swamp the tests of the level",
            "Trace them. Blank any codes for no value, set target.floor and target.cap for the rest, and run again.",
            evidence=f"The errors have a standard deviation of {decimal(100 * whole.variance.item() ** 0.5, 0)} "
            "percentage points, which values within 0 to 100% cannot give. A real gap could go unseen.",
        )
    elif whole.squared_errors.item() == 0 and case.sample.tally.pooled.distinct() > 2:
        yield Concern(
            Cause.LEAKAGE,
            "The estimates are the realised values",
            "Supply the estimates as they stood before the outcome was known.",
            evidence=f"In every row the realised {word} equals its estimate.",
            status="fail",
        )


def _units_differ(stick: ContinuousYardstick) -> bool:
    realised, estimated = stick.whole.actual.item(), stick.whole.expected.item()
    factor = stick.case.limits["units_factor"]
    if min(realised, estimated) <= 0:
        return False
    # A well secured book can lose far less than its estimates, but some of its rows still lose much.
    all_are_low = not stick.case.sample[band_table].table.exact.counts[:, 1:].any()
    return realised > factor * estimated or (estimated > factor * realised and (all_are_low or not stick.is_rate))
