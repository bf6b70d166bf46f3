"""Goodness of fit over groups: Hosmer-Lemeshow, its tolerance test, and the tests by covariate pattern."""

from dataclasses import dataclass

import numpy as np
import scipy

from validator.errors import Undefined
from validator.stats.bands import Bands
from validator.stats.basics import CLIP, Floats, normal_above


def _variances(groups: Bands) -> Floats:
    """Of each group's count of events: N p (1 - p), inflated for sampling weights and repeated borrowers."""
    p = np.clip(groups.mean_probability, CLIP, 1 - CLIP)
    return groups.n * p * (1 - p) * groups.inflation(p)


def hosmer_lemeshow_terms(groups: Bands) -> Floats:
    """Each group's share of the Hosmer-Lemeshow statistic: (O - E)² / (E (1 - E / N)).

    O is the observed events, E the expected and N the rows. Source: WP14, p. 52.
    """
    return (groups.events - groups.expected) ** 2 / _variances(groups)


def merge_sparse(groups: Bands, least: float = 5) -> Bands:
    """Neighbours joined until each expects `least` of both outcomes. Observed counts play no part."""
    event_weight, other_weight = groups.class_weights()
    expected_events = groups.expected / event_weight / groups.design_effect
    expected_others = (groups.n - groups.expected) / other_weight / groups.design_effect
    starts = [0]
    held_events = held_others = 0.0
    for group in range(len(groups)):
        held_events += expected_events[group]
        held_others += expected_others[group]
        if held_events >= least and held_others >= least:
            starts.append(group + 1)
            held_events = held_others = 0.0
    return groups.joined(starts[:-1] or [0])  # what is left over joins the last full group


def tolerance_p(groups: Bands, tolerance: float, parameters: int = 0) -> float:
    """The p-value for a miss larger than a relative error of `tolerance` in every group would cause.

    Under that error the Hosmer-Lemeshow statistic is non-central chi-square, with λ = Σ (tolerance · E)² / variance.
    This is the large-sample test of Nattino, Pennell and Lemeshow (2020), with λ derived here from a relative error.
    """
    merged = merge_sparse(groups)
    statistic = float(hosmer_lemeshow_terms(merged).sum())
    tolerated_miss = tolerance * merged.expected
    noncentrality = float((tolerated_miss**2 / _variances(merged)).sum())
    if np.sqrt(statistic) > np.sqrt(noncentrality) + 40:  # far past the reach of the series
        return 0.0
    df = max(1, len(merged) - parameters)
    return float(1 - scipy.special.chndtr(statistic, df, noncentrality))


@dataclass(frozen=True)
class PatternFit:
    deviance: float
    pearson: float
    well_filled: float  # the share of expected cells of five or more
    smallest: float  # the smallest expected cell


def pattern_fit(events: Floats, n: Floats, p: Floats) -> PatternFit:
    """Deviance = 2 Σ O ln(O / E) and Pearson = Σ (O - E)² / E, over each pattern's events and its non-events."""
    inside = np.clip(p, CLIP, 1 - CLIP)
    observed = np.stack([events, n - events])
    expected = np.stack([n * inside, n * (1 - inside)])
    return PatternFit(
        deviance=float(2 * scipy.special.xlogy(observed, observed / expected).sum()),
        pearson=float(((observed - expected) ** 2 / expected).sum()),
        well_filled=float((expected >= 5).mean()),
        smallest=float(expected.min()),
    )


def normal_test(errors: Floats) -> tuple[float, float, float]:
    """The multi-period test on each period's rate minus forecast: z, its normal p-value and its Student p-value.

    Over T periods, z = Σ error / (√T sd(error)), and p = 1 - Φ(z). Source: WP14, pp. 53-54.
    Student's distribution on T - 1 degrees of freedom is added, as it holds its size with few periods.
    """
    periods = len(errors)
    if periods < 3:
        raise Undefined("it needs at least three periods that can be shown apart")
    spread = errors.std(ddof=1)
    if spread < 1e-15:
        raise Undefined("the forecast error is the same in every period")
    z = float(errors.sum() / (np.sqrt(periods) * spread))
    student_p = float(scipy.special.stdtr(periods - 1, -z))
    return z, normal_above(z), student_p
