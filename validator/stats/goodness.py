"""Goodness of fit over groups: Hosmer-Lemeshow, its tolerance test, and the tests by covariate pattern."""

from dataclasses import dataclass

import numpy as np
import scipy

from validator.errors import Undefined
from validator.stats.bands import Bands
from validator.stats.basics import CLIP, Floats


def _variances(groups: Bands) -> Floats:
    p = np.clip(groups.mean_probability, CLIP, 1 - CLIP)
    return groups.n * p * (1 - p) * groups.inflation(p)


def hosmer_lemeshow_terms(groups: Bands) -> Floats:
    """Each group's share of the statistic."""
    return (groups.events - groups.expected) ** 2 / _variances(groups)


def merge_sparse(groups: Bands, least: float = 5) -> Bands:
    """Neighbours joined until each expects `least` of both outcomes. Observed counts play no part."""
    w1, w0 = groups.class_weights()
    expects = np.stack([groups.expected / w1, (groups.n - groups.expected) / w0], axis=1)
    expects /= groups.effects[:, None]
    starts, held = [0], np.zeros(2)
    for index, row in enumerate(expects):
        held += row
        if held.min() >= least:
            starts.append(index + 1)
            held = np.zeros(2)
    return groups.joined(starts[:-1] or [0])  # what is left over joins the last full group


def tolerance_p(groups: Bands, tolerance: float, parameters: int = 0) -> float:
    """The p-value for a miss larger than a relative error of `tolerance` in every group would cause."""
    merged = merge_sparse(groups)
    noncentrality = float(((tolerance * merged.expected) ** 2 / _variances(merged)).sum())
    statistic = float(hosmer_lemeshow_terms(merged).sum())
    if np.sqrt(statistic) > np.sqrt(noncentrality) + 40:  # far past the reach of the series
        return 0.0
    return float(1 - scipy.special.chndtr(statistic, max(1, len(merged) - parameters), noncentrality))


@dataclass(frozen=True)
class PatternFit:
    deviance: float
    pearson: float
    well_filled: float  # the share of expected cells of five or more
    smallest: float  # the smallest expected cell


def pattern_fit(events: Floats, n: Floats, p: Floats) -> PatternFit:
    inside = np.clip(p, CLIP, 1 - CLIP)
    observed, expected = np.stack([events, n - events]), np.stack([n * inside, n * (1 - inside)])
    deviance = 2 * scipy.special.xlogy(observed, observed / expected).sum()
    pearson = ((observed - expected) ** 2 / expected).sum()
    return PatternFit(float(deviance), float(pearson), float((expected >= 5).mean()), float(expected.min()))


def normal_test(errors: Floats) -> tuple[float, float, float]:
    """The multi-period test on each period's rate minus forecast: z, its normal p-value and its Student p-value."""
    if len(errors) < 3:
        raise Undefined("it needs at least three periods")
    spread = errors.std(ddof=1)
    if spread < 1e-15:
        raise Undefined("the forecast error is the same in every period")
    z = errors.sum() / (np.sqrt(len(errors)) * spread)
    return float(z), float(scipy.special.ndtr(-z)), float(scipy.special.stdtr(len(errors) - 1, -z))
