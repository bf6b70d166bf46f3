"""Tail probabilities, intervals and the other small tools that the statistics share."""

from collections.abc import Iterator

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Z95 = 1.959963984540054
CLIP = 1e-12  # probabilities of exactly 0 or 1 move in by this much, for logarithms only


def normal_above(z: float) -> float:
    return float(scipy.special.ndtr(-z))


def two_sided(z: float) -> float:
    return 2 * normal_above(abs(z))


def chi2_above(statistic: float, df: float) -> float:
    return float(scipy.special.chdtrc(df, max(statistic, 0)))


def expit(x: ArrayLike) -> Floats:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(np.negative(x)))


def logit(p: ArrayLike) -> Floats:
    inside = np.clip(p, CLIP, 1 - CLIP)
    return np.log(inside / (1 - inside))


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """A quotient that is NaN where the denominator is zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.equal(bottom, 0), np.nan, np.divide(top, bottom))


def holm(p: ArrayLike) -> Floats:
    """Holm's adjusted p-values. A NaN is no test, and stays NaN."""
    raw = np.asarray(p, dtype=float)
    order = np.argsort(raw)[: np.count_nonzero(~np.isnan(raw))]
    adjusted = np.full(len(raw), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(raw[order] * np.arange(len(order), 0, -1)))
    return adjusted


def jeffreys_interval(events: Floats, n: Floats) -> tuple[Floats, Floats]:
    """95% limits of a rate."""
    low, high = (scipy.special.betaincinv(events + 0.5, n - events + 0.5, q) for q in (0.025, 0.975))
    return np.where(events > 0, low, 0.0), np.where(events < n, high, 1.0)


def blocks(length: int, size: int = 1 << 15) -> Iterator[slice]:
    """Slices whose temporaries stay in the processor's cache."""
    return (slice(start, start + size) for start in range(0, length, size))
