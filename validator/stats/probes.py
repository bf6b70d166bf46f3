"""Figures for probing a model. The weighted ones pass over a value that is NaN."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from validator.errors import Undefined
from validator.stats.basics import Floats, normal_above, ratio
from validator.stats.discrimination import Runs, auc
from validator.stats.logistic import inverse


def weighted_mean(values: Floats, weights: Floats) -> float:
    known = ~np.isnan(values)
    return float(ratio(values[known] @ weights[known], weights[known].sum()))


def weighted_quantiles(values: Floats, weights: Floats, shares: Floats) -> Floats:
    """The least value at or below which lies each share of the weight."""
    known = ~np.isnan(values)
    return np.quantile(values[known], shares, weights=weights[known], method="inverted_cdf")


def weighted_auc(risks: Floats, is_event: NDArray[np.bool_], weights: Floats) -> float:
    known = ~np.isnan(risks)
    scores, cells = np.unique(risks[known], return_inverse=True)
    events, others = (np.bincount(cells, (weights * side)[known]).astype(float) for side in (is_event, ~is_event))
    return auc(Runs(scores, events, others, events, others)).value if events.any() and others.any() else np.nan


def largest_reversal(curve: Floats) -> tuple[float, int, int]:
    """The deepest fall of a curve that should rise, from any point to a later one, and the places of those two."""
    falls = np.maximum.accumulate(curve) - curve
    end = int(falls.argmax())
    start = end - int(curve[end::-1].argmax())
    return float(falls[end]), start, end


@dataclass(frozen=True)
class RelativeWeights:
    """Slopes that should be equal, each over their common value c, which is their mean weighted by precision.

    c = 1ᵀV⁻¹b / 1ᵀV⁻¹1, with variance 1 / 1ᵀV⁻¹1. As c is efficient, b - c has the variance of b less that of c.
    """

    values: Floats
    errors: Floats
    p_below_one: Floats  # one-sided


def relative_weights(slopes: Floats, covariance: Floats) -> RelativeWeights:
    precision = inverse(covariance).sum(axis=0)
    common_variance = 1 / precision.sum()
    common = precision @ slopes * common_variance
    if common <= 2 * np.sqrt(common_variance):
        raise Undefined("the total score does not discriminate significantly")
    variances = np.diag(covariance)
    shortfalls = (common - slopes) / np.sqrt(np.maximum(variances - common_variance, 1e-300))
    return RelativeWeights(
        values=slopes / common,
        errors=np.sqrt(variances) / common,
        p_below_one=np.array([normal_above(z) for z in shortfalls]),
    )
