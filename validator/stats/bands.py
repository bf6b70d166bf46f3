"""Observed against expected events in bands of rows: deciles, grades, segments, periods, slices or a whole sample."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from validator.stats.basics import Z90, Floats, jeffreys_interval, logit, normal_above, ratio
from validator.stats.cycle import correlated_tail, widened_limits
from validator.stats.sums import ClassCounts, LevelSums, LevelTest


@dataclass(frozen=True)
class Bands(ClassCounts, LevelSums):
    """The counts in each band, with the weighted sums of its rows' probabilities p."""

    expected: Floats  # the sum of p
    p_squared: Floats
    p_cubed: Floats
    design_effect: Floats

    def weighted_rows(self, weights: Floats, design_effect: Floats) -> Self:
        """These bands, read row by row as a table of the shape of `weights`, with each row's weighted sum as one band.

        Unequal weights add to a band's variance, so its `design_effect` grows by Σ w² variance / Σ w variance.
        """

        def add(sums: Floats) -> Floats:
            return (sums.reshape(weights.shape) * weights).sum(axis=1)

        variance = self.null_variance
        from_weights = np.nan_to_num(ratio(add(variance * weights.ravel()), add(variance)), nan=1)
        return self.each(add).with_design_effect(design_effect * from_weights)

    def levelled(self) -> Self:
        """With every probability scaled so that the bands together expect what was observed."""
        return self.scaled(self.events.sum() / (self.expected.sum() or 1))

    def scaled(self, by: float | Floats) -> Self:
        """With every probability multiplied, by one factor or by its band's."""
        expected, p_squared, p_cubed = self.expected * by, self.p_squared * by**2, self.p_cubed * by**3
        return replace(self, expected=expected, p_squared=p_squared, p_cubed=p_cubed)

    def expecting(self, rate: float | Floats) -> Self:
        """As if every row had this probability, or its band's."""
        return self.with_moments(rate, rate**2, rate**3)

    def with_moments(self, first: float | Floats, second: float | Floats, third: float | Floats) -> Self:
        """With these means of p, p² and p³."""
        return replace(self, expected=self.n * first, p_squared=self.n * second, p_cubed=self.n * third)

    @property
    def shift_slope(self) -> Floats:
        """How far the log-odds of the mean probability move with a shift in every row's: 1 if all rows are alike."""
        return ratio(self.expected - self.p_squared, self.expected * (1 - self.mean_probability))

    def shift_step(self, leap: float = 4) -> Floats:
        """Halley's step toward the shift in log-odds at which each band expects its events. NaN if it lacks a class.

        The shift is at least the gap in log-odds, and a step goes at most a `leap` beyond that.
        """
        mean, slope = self.mean_probability, self.shift_slope
        gap = np.where((self.events > 0) & (self.others > 0), logit(self.rate) - logit(mean), np.nan)
        bend = ratio(self.expected - 3 * self.p_squared + 2 * self.p_cubed, self.expected * (1 - mean))
        bend -= slope**2 * (1 - 2 * mean)
        step = ratio(gap, slope * np.clip(1 + ratio(gap * bend, 2 * slope**2), 0.5, 2))
        return np.clip(step, -np.abs(gap) - leap, np.abs(gap) + leap)

    @property
    def mean_probability(self) -> Floats:
        return np.clip(ratio(self.expected, self.n), 0, 1)

    @property
    def gap(self) -> Floats:
        """Observed over expected, less one."""
        return np.where((self.expected == 0) & (self.events > 0), np.inf, ratio(self.events, self.expected) - 1)

    def class_weights(self) -> tuple[Floats, Floats]:
        """The typical weight of an event and of a non-event in each band: 1 for counts.

        A band that lacks a class takes the proportion between the two from all the bands together.
        """
        whole = self.total()
        proportion = np.nan_to_num(ratio(whole.events_sq, whole.events) / ratio(whole.others_sq, whole.others), nan=1)
        of_event = ratio(self.events_sq, self.events)
        of_other = ratio(self.others_sq, self.others)
        return (
            np.nan_to_num(np.where(np.isnan(of_event), of_other * proportion, of_event), nan=1),
            np.nan_to_num(np.where(np.isnan(of_other), of_event / proportion, of_other), nan=1),
        )

    def inflation(self, rate: Floats) -> Floats:
        """How much weights and clustering inflate a binomial variance at this rate."""
        event_weight, other_weight = self.class_weights()
        return ((1 - rate) * event_weight + rate * other_weight) * self.design_effect

    @property
    def null_variance(self) -> Floats:
        """The variance of observed minus expected when every probability is right: Σp(1 − p) for counts."""
        event_weight, other_weight = self.class_weights()
        from_events = event_weight * (self.expected - 2 * self.p_squared + self.p_cubed)  # Σp(1 − p)²
        from_others = other_weight * (self.p_squared - self.p_cubed)  # Σ(1 − p)p²
        return np.maximum(from_events + from_others, 0) * self.design_effect

    @property
    def effective_events(self) -> Floats:
        return self.events / self.class_weights()[0] / self.design_effect

    def effective_counts(self) -> tuple[Floats, Floats, Floats]:
        """Events and observations at their effective size, and the probability that they are tested against."""
        inflation = self.inflation(self.mean_probability)
        return self.events / inflation, self.n / inflation, self.mean_probability

    def rate_interval(self) -> tuple[Floats, Floats]:
        """NaN for an empty band."""
        scale = self.inflation(self.rate)
        low, high = jeffreys_interval(self.events / scale, self.n / scale)
        return np.where(self.n > 0, low, np.nan), np.where(self.n > 0, high, np.nan)

    def _as_binomial(self) -> tuple[Floats, Floats]:
        """The events and trials of a binomial whose variance equals that of the band's own rows."""
        p = self.mean_probability
        scale = ratio(self.null_variance, self.n * p * (1 - p))
        scale = np.where(scale > 0, scale, 1)
        return self.events / scale, self.n / scale

    def tails(self, correlation: ArrayLike = 0.0) -> tuple[Floats, Floats]:
        """Exact one-sided p-values for too many and for too few events."""
        events, n = self._as_binomial()
        p = self.mean_probability
        return binomial_p(events, n, p, correlation), binomial_p(n - events, n, 1 - p, correlation)

    def level_test(self, whole: Self, correlation: Floats) -> LevelTest:
        """The interval is Jeffreys', and the upper limit Clopper and Pearson's. A correlation widens both.

        With no events the interval ends at the exact 1 - 0.025^(1 / n), as Jeffreys' rules out what the test allows.
        """
        low, high = self.rate_interval()
        scale = self.inflation(self.rate)
        high = np.where(self.events > 0, high, 1 - 0.025 ** ratio(scale, self.n))
        events, n = self._as_binomial()
        ceiling = np.where(events < n, scipy.special.betaincinv(events + 1, n - events, 0.95), 1)
        if correlation.any():
            median = scipy.special.betaincinv(self.events / scale + 0.5, self.others / scale + 0.5, 0.5)
            low, high = widened_limits(low, median, high, correlation)
            _, ceiling = widened_limits(low, median, ceiling, correlation, Z90)
        event_weight, _ = self.class_weights()
        return LevelTest(
            observed=self.rate,
            predicted=self.mean_probability,
            gap=self.gap,
            p_value=np.minimum(1, 2 * np.minimum(*self.tails(correlation))),
            low=low,
            high=high,
            ceiling=ceiling,
            events=self.events / event_weight,
            size=np.maximum(self.events, self.expected) / event_weight / self.design_effect,
        )


def binomial_p(events: Floats, n: Floats, p: Floats, correlation: ArrayLike = 0.0) -> Floats:
    """P(X >= events) for a binomial X. With an asset correlation, it is averaged over one draw of the factor.

    Source: WP14, pp. 47-51.
    """
    a, b = np.where(events > 0, events, 1), np.maximum(n - events, 0) + 1
    if np.any(correlation):
        tail = correlated_tail(a, b, p, np.broadcast_to(correlation, p.shape))
    else:
        tail = scipy.special.betainc(a, b, p)
    return np.where(n > 0, np.where(events > 0, tail, 1.0), np.nan)


def jeffreys_p(events: Floats, n: Floats, p: Floats) -> Floats:
    """The Beta(D + ½, N − D + ½) distribution at p (ECB, Instructions for reporting validation results, 2019)."""
    return scipy.special.betainc(events + 0.5, n - events + 0.5, p)


def rate_above_p(first: Bands, second: Bands) -> Floats:
    """Band by band, the one-sided p-value for `first` having the higher event rate."""
    rate = ratio(first.events + second.events, first.n + second.n)
    scales = first.inflation(rate), second.inflation(rate)
    counts = first.events / scales[0], first.n / scales[0], second.events / scales[1], second.n / scales[1]
    return np.array([two_rates_p(*row) for row in zip(*counts, strict=True)])


def two_rates_p(d1: float, n1: float, d2: float, n2: float) -> float:
    """The pooled z test, or Fisher's exact test where a cell expects fewer than five."""
    rate = (d1 + d2) / (n1 + n2)
    if min(n1, n2) * min(rate, 1 - rate) >= 5:
        return normal_above((d1 / n1 - d2 / n2) / np.sqrt(rate * (1 - rate) * (1 / n1 + 1 / n2)))
    d1, n1, d2, n2 = round(d1), round(n1), round(d2), round(n2)
    k = np.arange(max(0, d1 + d2 - n2), min(n1, d1 + d2) + 1)
    log_ways = -scipy.special.gammaln(np.array([k, n1 - k, d1 + d2 - k, n2 - d1 - d2 + k]) + 1).sum(0)
    ways = np.exp(log_ways - log_ways.max())
    return float(ways[k >= d1].sum() / ways.sum())


def gap_against_rest(bands: Bands, chosen: ArrayLike, loadings: Floats | None = None) -> tuple[float, float]:
    """The chosen bands' observed-to-expected ratio over that of the others, less one, and its z.

    With each band's `loadings` by year, z allows for the years that the two sides do not share.
    """
    mask = np.asarray(chosen, dtype=bool)
    own, rest = bands[mask].total(), bands[~mask].total()
    if not (own.expected and rest.expected and rest.events):
        return np.nan, np.nan
    own_ratio = own.events / own.expected
    rest_ratio = rest.events / rest.expected
    common_ratio = (own.events + rest.events) / (own.expected + rest.expected)
    variances = bands.null_variance
    variance = variances[mask].sum() / own.expected**2 + variances[~mask].sum() / rest.expected**2
    if loadings is not None:
        contrast = loadings[mask].sum(axis=0) / own.expected - loadings[~mask].sum(axis=0) / rest.expected
        variance += max(common_ratio, rest_ratio) ** 2 / common_ratio * (contrast**2).sum()
    z = ratio(own_ratio - rest_ratio, np.sqrt(common_ratio * variance))
    return float(own_ratio / rest_ratio - 1), float(z)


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
