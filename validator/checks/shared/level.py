"""The rule for observed against expected events, shared by the whole sample, grades, segments and periods."""

from dataclasses import dataclass, replace

import numpy as np

from validator.batches.scale import NO_PROBABILITY
from validator.checks.base import Case, Concern
from validator.checks.causes import Cause
from validator.checks.shared.chance import FAIL_ALPHA, WARN_ALPHA, WHOLE_LEVEL_ALPHAS, breach
from validator.checks.shared.cycle import sample_shocks, years_spanned
from validator.errors import Undefined
from validator.results import Axis, Figure, Status
from validator.stats.bands import Bands
from validator.stats.basics import Floats, ratio
from validator.stats.cycle import Shocks
from validator.stats.reliability import probability_interval, two_sided_level_p
from validator.text import change, count, or_not_significant, percent

GAP = {"alpha": WARN_ALPHA, "tolerance": 0.1, "fail_alpha": FAIL_ALPHA, "fail_tolerance": 0.25}
LEVEL = {**GAP, "few_events": 100, "correlation": 0.0}
WHOLE_LEVEL = {**LEVEL, **WHOLE_LEVEL_ALPHAS, "least_events": 10}
GAP_RULE = """Warn: {events} differ from those expected by {tolerance:.0%} or more, with p under {alpha:g}. Fail: by
{fail_tolerance:.0%} or more, with p under {fail_alpha:g}; with fewer than {few_events:g} {events} the whole 95%
interval must be that far out. An overstated {probability} only warns where the config calls it conservative."""
CYCLE_RULE = """ Any asset correlation is allowed for, with each year a draw of its own. Through the cycle, one year
alone cannot fail."""
LEVEL_RULE = GAP_RULE + CYCLE_RULE
BY_CONSTRUCTION = "On the rows that the model was fitted to, this holds by construction and earns no pass."


def need_probability(case: Case) -> None:
    if not case.sample.tally.scale.has_probability:
        raise Undefined(NO_PROBABILITY)


@dataclass(frozen=True)
class Levels:
    p_values: Floats  # two-sided, with Holm's adjustment across the bands
    low: Floats  # 95% limits of observed over expected
    high: Floats
    statuses: list[Status]
    apart: bool = False  # whether any band misses only by `with_those_apart`


def levels(case: Case, bands: Bands, shocks: Shocks | None = None) -> Levels:
    """Each band judged by LEVEL_RULE. Without their own `shocks`, the bands meet the cycle as the whole sample does."""
    limits = case.limits
    shocks = shocks or sample_shocks(case)
    correlation = shocks.as_one_draw(bands.mean_probability)
    p_values = two_sided_level_p(bands, correlation)
    low, high = _ratio_limits(bands, correlation)
    off, far_off = breach(case, size_of(bands.gap), p_values)
    far = limits["fail_tolerance"]
    effective_events = np.maximum(bands.events, bands.expected) / bands.inflation(np.zeros(len(bands)))
    may_be_near = (low < 1 + far) & (high > 1 - far)
    in_doubt = (effective_events < limits["few_events"]) & may_be_near
    intended = (bands.gap < 0) & case.config.conservative
    only_warns = intended | (case.config.calibration.through_the_cycle and years_spanned(case) < 2)

    def status_of(band: int) -> Status:
        if np.isnan(p_values[band]):
            return "not_assessed"
        if off[band] and only_warns[band]:
            return "warn"
        return case.judge(not off[band], far_off[band] and not in_doubt[band])

    return Levels(p_values, low, high, [status_of(band) for band in range(len(bands))])


def with_those_apart(case: Case, bands: Bands, tested: Levels, moved: Floats) -> Levels:
    """A band that the cycle excuses still warns if it misses the same way against the events `moved` to its years."""
    independent = np.zeros(len(bands))
    given_years = bands.expecting(ratio(moved, bands.n))
    p_values = two_sided_level_p(given_years, independent)
    lesser_miss = np.minimum(size_of(bands.gap), size_of(given_years.gap))
    same_way = np.sign(bands.gap) == np.sign(given_years.gap)
    apart = breach(case, lesser_miss, p_values).off & same_way & (np.array(tested.statuses) == "pass")
    if not apart.any():
        return tested
    low, high = _ratio_limits(bands, independent)
    statuses = [case.judge(False) if off else status for off, status in zip(apart, tested.statuses, strict=True)]
    return Levels(np.where(apart, p_values, tested.p_values), low, high, statuses, apart=True)


def _ratio_limits(bands: Bands, correlation: Floats) -> tuple[Floats, Floats]:
    """95% limits of observed over expected."""
    low, high = probability_interval(bands, correlation)
    return ratio(low, bands.mean_probability), ratio(high, bands.mean_probability)


def size_of(gap: Floats) -> Floats:
    """Rounded up, so that a miss of exactly the tolerance counts."""
    return np.abs(gap) + 1e-12


def ratio_figure(case: Case, label: str, gap: float) -> Figure:
    """The headline of a test of the whole sample's level."""
    tolerance = case.limits["tolerance"]
    threshold = or_not_significant(f"{1 - tolerance:g} to {1 + tolerance:g}")
    return Figure(label=label, value=gap + 1, style="decimal2", threshold=threshold, headline=True)


def tolerance_note(case: Case, noun: str, can_fail: bool = True) -> str:
    limits = case.limits
    warns = f"a gap of {limits['tolerance']:.0%} or more with p under {limits['alpha']:g}"
    fails = f"{limits['fail_tolerance']:.0%} or more with p under {limits['fail_alpha']:g}"
    rule = f"A {noun} {'fails' if case.job.strict else 'warns'} at {warns}"
    if can_fail and not case.job.strict:
        rule += f", and can fail at {fails}"
    return f"{rule}. The p-value is two-sided, with Holm's adjustment."


def period_levels(case: Case, bands: Bands, shocks: Shocks | None = None) -> Levels:
    """For bands that each lie within one year. Through the cycle, they are shown and not judged."""
    tests = levels(case, bands, (shocks or sample_shocks(case)).in_one_year())
    if not case.config.calibration.through_the_cycle:
        return tests
    return replace(tests, statuses=[status if status == "not_assessed" else "info" for status in tests.statuses])


def too_few_to_tell(case: Case) -> bool:
    """Whether the sample has and expects so few events that finding no miss says nothing."""
    whole = case.sample.whole
    events, _, _ = whole.effective_counts()
    expected = whole.expected / whole.inflation(whole.mean_probability)
    return max(events.item(), expected.item()) < case.limits_of("calibration_level")["least_events"]


def against_expected(case: Case, bands: Bands) -> str:
    """'875 defaults against 665 expected (+32%)', for the bands taken together."""
    together = bands.joined()
    counts = f"{case.events(together.events.item())} against {count(together.expected.item())} expected"
    gap = together.gap.item()
    return f"{counts} ({change(gap)})" if np.isfinite(gap) else counts


def against_long_run(case: Case, average: Bands) -> str:
    """'a long-run default rate of 1.57% against a mean PD of 1.60% (−2%)', for one band of long-run averages."""
    words = case.words
    rate = f"a long-run {words.event} rate of {percent(average.rate.item())}"
    rates = f"{rate} against a mean {words.probability} of {percent(average.mean_probability.item())}"
    gap = average.gap.item()
    return f"{rates} ({change(gap)})" if np.isfinite(gap) else rates


def remedy(case: Case, gap: float, where: str) -> str:
    """The action for a miss in this direction. `where` is a place such as "the segment"."""
    probability = case.words.probability
    if gap > 0:
        return f"Raise the {probability} for {where}, and add a margin to figures that rest on it until then."
    if case.config.conservative:
        return f"Confirm that the margin for {where} is no wider than the conservatism intended."
    return (
        f"Check that no {case.words.events} are missing from the data, and then lower the {probability} for {where}. "
        "If the caution is intended, set conservative: true."
    )


def no_skill(case: Case) -> Concern:
    title = f"The {case.words.probability} forecasts no better than a constant"
    action = "Recalibrate, and do not rely on single probabilities until the model shows skill."
    return Concern(Cause.BRIER, title, action, minor=True)


def direction(case: Case, gap: float) -> str:
    verb = "understates" if gap > 0 else "overstates"
    return f"{case.words.probability} {verb} {case.words.events}"


def probability_axis(label: str, probabilities: Floats) -> Axis:
    """Logarithmic where small probabilities would otherwise crowd into a corner."""
    lowest = np.nanmin(probabilities)
    highest = np.nanmax(probabilities)
    crowded = bool(0 < lowest < 0.02 and highest > 20 * lowest and np.nanmedian(probabilities) < 0.15)
    return Axis(label=label, percent=True, log=crowded, low=None if crowded else 0)
