"""Tail probabilities, intervals and the other small tools that the statistics share."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Z95 = 1.959963984540054
Z90 = 1.6448536269514722  # for a one-sided 95% limit
SIZE_CELLS = 1 << 14
CLIP = 1e-12  # probabilities of exactly 0 or 1 move in by this much, for logarithms only


def normal_above(z: float) -> float:
    """1 - Φ(z), without the loss of digits that the subtraction would bring."""
    return float(scipy.special.ndtr(-z))


def two_sided(z: float) -> float:
    """2 (1 - Φ(|z|))."""
    return 2 * normal_above(abs(z))


def chi2_above(statistic: float, df: float) -> float:
    """The upper tail of the chi-square distribution."""
    return float(scipy.special.chdtrc(df, max(statistic, 0)))


def expit(x: ArrayLike) -> Floats:
    """The probability for log-odds x: 1 / (1 + exp(-x))."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(np.negative(x)))


def logit(p: ArrayLike) -> Floats:
    """The log-odds: ln(p / (1 - p))."""
    inside = np.minimum(np.maximum(p, CLIP), 1 - CLIP)  # several times quicker than np.clip, for one number
    return np.log(inside / (1 - inside))


def sum_of_logs(values: Floats) -> float:
    """Of values that are 1 or more. To multiply is several times quicker than to take logarithms."""
    with np.errstate(over="ignore"):
        products = np.multiply.reduceat(values, np.arange(0, len(values), 32))
    return float(np.log(products if np.isfinite(products).all() else values).sum())


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """A quotient that is NaN where the denominator is zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.equal(bottom, 0), np.nan, np.divide(top, bottom))


def holm(p: ArrayLike) -> Floats:
    """Holm's adjusted p-values. A NaN is no test, and stays NaN.

    With m p-values ascending, the i-th becomes the running maximum of min(1, (m - i + 1) p).
    """
    raw = np.asarray(p, dtype=float)
    tests = np.count_nonzero(~np.isnan(raw))
    ascending = np.argsort(raw)[:tests]  # NaNs sort last
    multiplied = raw[ascending] * np.arange(tests, 0, -1)
    adjusted = np.full(len(raw), np.nan)
    adjusted[ascending] = np.minimum(1, np.maximum.accumulate(multiplied))
    return adjusted


def jeffreys_interval(events: Floats, n: Floats) -> tuple[Floats, Floats]:
    """95% limits of a rate: the quantiles of Beta(events + ½, non-events + ½), the ECB's posterior (2.5.3.1).

    The interval reaches 0 where there are no events, and 1 where there is nothing else.
    """
    others = n - events
    low = scipy.special.betaincinv(events + 0.5, others + 0.5, 0.025)
    high = scipy.special.betaincinv(events + 0.5, others + 0.5, 0.975)
    return np.where(events > 0, low, 0.0), np.where(others > 0, high, 1.0)


def blocks(length: int, size: int = 1 << 15) -> Iterator[slice]:
    """Slices whose temporaries stay in the processor's cache."""
    return (slice(start, start + size) for start in range(0, length, size))


def size_cells(values: Floats) -> np.ndarray:
    """One of SIZE_CELLS ascending cells for each value of zero or more, about 1% wide. Their counts add up."""
    return (np.abs(values).astype(np.float32).view(np.uint32) >> 17).astype(np.intp)


def places_of(starts: Sequence[int], size: int) -> np.ndarray:
    """For each of `size` levels in order, the joined one that it falls in, where those begin at `starts`."""
    return np.searchsorted(starts, np.arange(size), side="right") - 1


def starts_of_enough(size: int, is_enough: Callable[[slice], Any]) -> list[int]:
    """Where runs of `size` neighbours begin, if each grows until it `is_enough`. What is left over joins the last."""
    starts = [0]
    for stop in range(1, size + 1):
        if is_enough(slice(starts[-1], stop)):
            starts.append(stop)
    return starts[:-1] or [0]
