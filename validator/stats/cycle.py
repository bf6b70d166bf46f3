"""Events that move together: the one-factor model, with a factor of its own for each year.

Given its year's standard normal factor z, a row's probability is Φ((Φ⁻¹(p) - √ρ z) / √(1 - ρ)), where ρ is the asset
correlation. Source: WP14, pp. 48-51. The years are taken to be independent.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from validator.stats.basics import CLIP, Z95, Floats, expit, ratio

NODES = np.linspace(-12, 12, 81)  # in standard deviations; evenly spaced nodes are very exact for a smooth bell


def probit(p: ArrayLike) -> Floats:
    """Φ⁻¹(p)."""
    return scipy.special.ndtri(np.clip(p, CLIP, 1 - CLIP))


def sensitivity(p: Floats) -> Floats:
    """φ(Φ⁻¹(p)). Times √ρ, it is how far a row's probability moves with the factor: its loading."""
    return np.exp(-(probit(p) ** 2) / 2) / np.sqrt(2 * np.pi)


def given_factor(p: Floats, correlation: ArrayLike, factor: ArrayLike) -> Floats:
    """The probability in a year whose factor is known. A high factor is a good year."""
    shifted = probit(p) - np.sqrt(correlation) * factor
    return scipy.special.ndtr(shifted / np.sqrt(np.subtract(1, correlation)))


def solve_rising(excess: Callable[[Floats], Floats], low: Floats, high: Floats) -> Floats:
    """Where each entry of a rising function crosses zero, by bisection."""
    for _ in range(40):
        middle = (low + high) / 2
        above = excess(middle) > 0
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return (low + high) / 2


def auc_at_rate(auc: Floats, usual_rate: Floats, rate: Floats, correlation: Floats) -> Floats:
    """The AUC of a book that has `auc` at its usual rate, in a year whose factor brings it to `rate`.

    A bad year lowers it. The probits of the book's probabilities are taken to be normal.
    """
    spread = solve_rising(lambda spread: _auc_of(usual_rate, spread) - auc, 0 * auc, 0 * auc + 5)
    return _auc_of(rate, spread / np.sqrt(1 - correlation))


def _auc_of(rate: Floats, spread: Floats) -> Floats:
    """For books with these mean probabilities, whose probits have these standard deviations."""
    index = np.linspace(-7, 7, 281)
    density = np.exp(-(index**2) / 2)
    p = scipy.special.ndtr((probit(rate) * np.hypot(1, spread))[:, None] + spread[:, None] * index)
    events, others = density * p, density * (1 - p)
    ordered = (events * (others.cumsum(axis=1) - others / 2)).sum(axis=1)
    return ratio(ordered, events.sum(axis=1) * others.sum(axis=1))


def _rate_variance(p: Floats, correlation: Floats) -> Floats:
    """Of a large band's rate in one year: Φ₂(Φ⁻¹(p), Φ⁻¹(p); ρ) - p², by way of Owen's T."""
    return p * (1 - p) - 2 * scipy.special.owens_t(probit(p), np.sqrt((1 - correlation) / (1 + correlation)))


@dataclass(frozen=True)
class Shocks:
    """How each band is exposed to the years' factors."""

    correlation: Floats  # at which rows that all had the band's mean probability would move as the band does
    years: Floats  # the effective number: (Σ loading)² / Σ loading²

    @classmethod
    def of(cls, loadings: Floats, full_loading: Floats) -> Self:
        """`loadings` has a row for each band and a column for each year. `full_loading` is a band's at ρ = 1."""
        total = loadings.sum(axis=1)
        return cls(
            correlation=np.minimum(np.nan_to_num(ratio(total, full_loading)) ** 2, 1 - CLIP),
            years=np.nan_to_num(ratio(total**2, (loadings**2).sum(axis=1)), nan=1),
        )

    @classmethod
    def chain(cls, parts: list[Self]) -> Self:
        return cls(np.hstack([part.correlation for part in parts]), np.hstack([part.years for part in parts]))

    def in_one_year(self) -> Self:
        return type(self)(self.correlation, np.ones(len(self.years)))

    def as_one_draw(self, p: Floats) -> Floats:
        """The correlation at which a single year's rate varies as much as the mean of these years' rates."""
        correlation = np.broadcast_to(self.correlation, p.shape)
        if (self.years == 1).all():
            return correlation
        p = np.clip(np.nan_to_num(p), 1e-7, 1 - 1e-7)  # beyond that, rounding swamps the variance
        variance = _rate_variance(p, correlation) / self.years
        return solve_rising(lambda trial: _rate_variance(p, trial) - variance, np.zeros(len(p)), correlation)


def correlated_tail(a: Floats, b: Floats, p: Floats, correlation: Floats) -> Floats:
    """P(B <= the probability given the factor), for B from Beta(a, b). That is a binomial tail, averaged over z.

    Either B or z can be integrated out. Summing over the narrower of the two leaves a smooth integrand, so that few
    nodes serve at any sample size.
    """
    centre = scipy.special.digamma(a) - scipy.special.digamma(b)  # of logit(B)
    spread = np.sqrt(scipy.special.polygamma(1, a) + scipy.special.polygamma(1, b))
    width = (probit(expit(centre + spread)) - probit(expit(centre - spread))) / 2  # of Φ⁻¹(B)
    a, b, p, correlation, centre, spread, width = (
        values[:, None] for values in (a, b, p, correlation, centre, spread, width)
    )
    factor_is_narrower = correlation <= (1 - correlation) * width**2

    over_factor = scipy.special.betainc(a, b, given_factor(p, correlation, NODES))

    log_odds = centre + spread * NODES
    shortfall = probit(p) - np.sqrt(1 - correlation) * probit(expit(log_odds))
    over_beta = scipy.special.ndtr(shortfall / np.sqrt(np.maximum(correlation, CLIP)))
    beta_log_density = a * scipy.special.log_expit(log_odds) + b * scipy.special.log_expit(-log_odds)

    log_density = np.where(factor_is_narrower, -(NODES**2) / 2, beta_log_density)
    tails = np.where(factor_is_narrower, over_factor, over_beta)
    return (tails * scipy.special.softmax(log_density, axis=1)).sum(axis=1)


def widened_limits(
    low: Floats, middle: Floats, high: Floats, correlation: Floats, z: float = Z95
) -> tuple[Floats, Floats]:
    """Limits of the probability behind a rate, from the limits and the median that independence gives.

    Φ⁻¹(p) = √(1 - ρ) Φ⁻¹(rate) + √ρ z, and on each side the margins of the two terms are added in squares.
    """
    lowest, centre, highest = (np.sqrt(1 - correlation) * probit(rate) for rate in (low, middle, high))
    shock = z * np.sqrt(correlation)
    wider_low = scipy.special.ndtr(centre - np.hypot(centre - lowest, shock))
    wider_high = scipy.special.ndtr(centre + np.hypot(highest - centre, shock))
    return np.where(low == 0, 0, wider_low), np.where(high == 1, 1, wider_high)


def usual_range(p: Floats, correlation: Floats) -> tuple[Floats, Floats]:
    """Where a large band's rate lies in 95% of years."""
    return given_factor(p, correlation, Z95), given_factor(p, correlation, -Z95)


def likeliest_factors(
    year: np.ndarray, n: Floats, p: Floats, correlation: Floats, events: Floats, inflation: float
) -> Floats:
    """Each year's factor at the mode of its posterior, from cells of rows and the `events` of each year.

    There z = (expected - events) (how fast expected falls with z) / variance. So few events say little about z.
    """

    def by_year(terms: Floats) -> Floats:
        return np.bincount(year, n * terms, len(events)).astype(float)

    def excess(factors: Floats) -> Floats:
        moved = np.clip(given_factor(p, correlation, factors[year]), CLIP, 1 - CLIP)
        fall = by_year(sensitivity(moved) * np.sqrt(correlation / (1 - correlation)))
        variance = by_year(moved * (1 - moved)) * inflation
        return factors - np.nan_to_num(ratio((by_year(moved) - events) * fall, variance))

    return solve_rising(excess, np.full(len(events), -8.0), np.full(len(events), 8.0))


def are_full_years(sizes: Floats) -> np.ndarray:
    """A year with under a fiftieth of the rows of a typical row's year holds stray dates, or a few days."""
    return sizes >= ratio(sizes @ sizes, sizes.sum()) / 50


def long_run_weights(n: Floats, is_year: np.ndarray, pooled: np.ndarray) -> Floats:
    """For a table of bands by years, the weights under which a band's rate is the plain mean of its yearly rates.

    They leave each band's count as it is. A column that is not a year keeps its own share. A band's `pooled` cells
    count as so many years with one rate.
    """
    counted = is_year & (n > 0)
    even_share = ratio((n * counted).sum(axis=1), counted.sum(axis=1))
    shares = np.where(counted, even_share[:, None], n)
    of_pool = ratio((shares * pooled).sum(axis=1), (n * pooled).sum(axis=1))
    return np.nan_to_num(np.where(pooled, of_pool[:, None], ratio(shares, n)))
