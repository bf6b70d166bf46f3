"""The rule for observed against expected events, shared by the whole sample, grades, segments and periods."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from validator.batches.scale import NO_PROBABILITY
from validator.checks.base import Case
from validator.errors import Undefined
from validator.results import Axis, Status
from validator.stats.bands import Bands
from validator.stats.basics import Floats, holm, ratio
from validator.text import change, count

LEVEL = {
    "alpha": 0.05,
    "tolerance": 0.1,
    "fail_alpha": 0.0025,  # 1%, shared by the whole sample, grades, segments and periods
    "fail_tolerance": 0.25,
    "few_events": 100,
    "correlation": 0.0,
}
LEVEL_RULE = """Warn: {events} differ from those expected by {tolerance:.0%} or more, with p under {alpha:g}. Fail: by
{fail_tolerance:.0%} or more, with p under {fail_alpha:g}; with fewer than {few_events:g} {events} the whole 95%
interval must be that far out. An overstated {probability} only warns where the config calls it conservative. The
asset correlation is {correlation:g}."""
BY_CONSTRUCTION = "On the rows that the model was fitted to, this holds by construction and earns no pass."
RANK: dict[Status, int] = {"not_assessed": 0, "info": 1, "pass": 2, "warn": 3, "error": 4, "fail": 5}


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=RANK.__getitem__, default="not_assessed")


def broken(status: Status) -> bool:
    return status in ("warn", "fail")


def need_probability(case: Case) -> None:
    if not case.sample.tally.scale.has_probability:
        raise Undefined(NO_PROBABILITY)


@dataclass(frozen=True)
class Levels:
    p_values: Floats  # two-sided, with Holm's adjustment across the bands
    low: Floats  # 95% limits of observed over expected
    high: Floats
    statuses: list[Status]


def levels(case: Case, bands: Bands) -> Levels:
    limits = case.limits
    p = holm(np.minimum(1, 2 * np.minimum(*bands.level_tests(limits["correlation"]))))
    low, high = (ratio(limit, bands.mean_probability) for limit in bands.rate_interval())
    size, far = np.abs(bands.gap) + 1e-12, limits["fail_tolerance"]
    few = np.maximum(bands.events, bands.expected) / bands.inflation(0 * bands.n) < limits["few_events"]
    off = (p < limits["alpha"]) & (size >= limits["tolerance"])
    badly = (p < limits["fail_alpha"]) & (size >= far) & ~(few & (low < 1 + far) & (high > 1 - far))
    statuses: list[Status] = [
        "not_assessed" if np.isnan(p[k])
        else "warn" if off[k] and case.config.conservative and bands.gap[k] < 0
        else case.judge(not off[k], badly[k])
        for k in range(len(bands))
    ]  # fmt: skip
    return Levels(p, low, high, statuses)


def against_expected(case: Case, bands: Bands) -> str:
    """'875 defaults against 665 expected (+32%)', for the bands taken together."""
    one = bands.joined()
    gap = f" ({change(one.gap[0])})" if np.isfinite(one.gap[0]) else ""
    return f"{case.events(one.events[0])} against {count(one.expected[0])} expected{gap}"


def direction(case: Case, gap: float) -> str:
    return f"{case.words.probability} {'understates' if gap > 0 else 'overstates'} {case.words.events}"


def probability_axis(label: str, probabilities: Floats) -> Axis:
    """Logarithmic where small probabilities would otherwise crowd into a corner."""
    low, high = np.nanmin(probabilities), np.nanmax(probabilities)
    log = bool(0 < low < 0.02 and high > 20 * low and np.nanmedian(probabilities) < 0.15)
    return Axis(label=label, percent=True, log=log, low=None if log else 0)
