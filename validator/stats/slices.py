"""How far a slice's events are from those expected, and how large a miss a search of many slices can see."""

import numpy as np
import scipy

from validator.stats.basics import Floats, ratio

POWER = 0.8


def deviance_z(observed: Floats, expected: Floats, variance: Floats) -> Floats:
    """The signed root of the binomial deviance, sign(O - E) √(2 [O ln(O / E) + (N - O) ln((N - O) / (N - E))]).

    N = E² / (E - V) is the size of the binomial that has the slice's mean E and variance V. Unlike (O - E) / √V,
    this z stays normal far into the tail when events are few, which a search of thousands of slices needs.
    """
    size = ratio(expected**2, np.maximum(expected - variance, 1e-9 * expected))
    others = np.maximum(size - observed, 0)
    deviance = scipy.special.xlogy(observed, observed / expected) + scipy.special.xlogy(
        others, others / (size - expected)
    )
    return np.sign(observed - expected) * np.sqrt(2 * np.maximum(deviance, 0))


def searched_p(z: Floats, slices: int) -> Floats:
    """The two-sided p-value, multiplied by the number of slices searched (Bonferroni)."""
    return np.minimum(1, 2 * slices * scipy.special.ndtr(-np.abs(z)))


def least_visible_ratio(expected: float, variance: float, slices: int, alpha: float) -> float:
    """The observed over expected that the search would find four times in five. NaN if none under 100 would be."""
    size = expected**2 / (expected - variance)
    means = np.geomspace(1.01, 100, 1000) * expected
    means = means[means < size]
    unlucky = means - scipy.special.ndtri(POWER) * np.sqrt(means * (1 - means / size))
    z = deviance_z(np.maximum(unlucky, 0), np.full(len(means), expected), np.full(len(means), variance))
    seen = means[(z > 0) & (searched_p(z, slices) < alpha)]
    return float(seen[0] / expected) if len(seen) else np.nan
