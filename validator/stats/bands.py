"""Observed against expected events in bands of rows: deciles, grades, segments, periods or a whole sample."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from validator.stats.basics import Floats, jeffreys_interval, normal_above, ratio

SUMS = 7  # events, non-events, their squared weights, and the sums of p, p² and p³


@dataclass(frozen=True)
class Bands:
    """`sums` has a row for each band. Rows add, so bands merge by addition."""

    sums: Floats
    design_effect: Floats | float = 1.0  # from repeated borrowers

    def __len__(self) -> int:
        return len(self.sums)

    def __getitem__(self, index: ArrayLike | slice) -> Self:
        return type(self)(self.sums[index], self.effects[index])  # type: ignore[index]

    @property
    def effects(self) -> Floats:
        return np.broadcast_to(self.design_effect, len(self))

    def joined(self, starts: ArrayLike = (0,)) -> Self:
        """Neighbouring bands added together, each new band beginning at one of `starts`."""
        return type(self)(np.add.reduceat(self.sums, np.asarray(starts)), float(np.max(self.design_effect)))

    def levelled(self) -> Self:
        """With every probability scaled so that the bands together expect what was observed."""
        sums = self.sums.copy()
        sums[:, 4:] *= (self.events.sum() / (self.expected.sum() or 1)) ** np.arange(1, 4)
        return type(self)(sums, self.design_effect)

    @property
    def events(self) -> Floats:
        return self.sums[:, 0]

    @property
    def others(self) -> Floats:
        return self.sums[:, 1]

    @property
    def n(self) -> Floats:
        return self.events + self.others

    @property
    def expected(self) -> Floats:
        return self.sums[:, 4]

    @property
    def rate(self) -> Floats:
        return ratio(self.events, self.n)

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
        own = ratio(self.sums[:, 2:4], self.sums[:, :2])
        whole = ratio(self.sums[:, 2:4].sum(0), self.sums[:, :2].sum(0))
        proportion = np.nan_to_num(whole[0] / whole[1], nan=1)
        borrowed = own[:, ::-1] * [proportion, 1 / proportion]
        weights = np.nan_to_num(np.where(np.isnan(own), borrowed, own), nan=1)
        return weights[:, 0], weights[:, 1]

    def inflation(self, rate: Floats) -> Floats:
        """How much weights and clustering inflate a binomial variance at this rate."""
        w1, w0 = self.class_weights()
        return ((1 - rate) * w1 + rate * w0) * self.design_effect

    @property
    def null_variance(self) -> Floats:
        """The variance of observed minus expected when every probability is right."""
        w1, w0 = self.class_weights()
        p1, p2, p3 = self.sums[:, 4:].T
        return np.maximum(w1 * (p1 - 2 * p2 + p3) + w0 * (p2 - p3), 0) * self.design_effect

    @property
    def effective_events(self) -> Floats:
        return self.events / self.class_weights()[0] / self.design_effect

    def rate_interval(self) -> tuple[Floats, Floats]:
        scale = self.inflation(self.rate)
        return jeffreys_interval(self.events / scale, self.n / scale)

    def level_tests(self, correlation: float = 0.0) -> tuple[Floats, Floats]:
        """One-sided p-values for too many and for too few events.

        These are exact binomial tails on the counts whose variance equals that of the band's own rows.
        """
        p = self.mean_probability
        scale = ratio(self.null_variance, self.n * p * (1 - p))
        scale = np.where(scale > 0, scale, 1)
        n, events = self.n / scale, self.events / scale
        return binomial_p(events, n, p, correlation), binomial_p(n - events, n, 1 - p, correlation)


def binomial_p(events: Floats, n: Floats, p: Floats, correlation: float = 0.0) -> Floats:
    """P(X >= events), averaged over a common normal factor when there is an asset correlation."""
    a, b = np.where(events > 0, events, 1), np.maximum(n - events, 0) + 1
    if not correlation:
        tail = scipy.special.betainc(a, b, p)
    else:
        factor = np.linspace(-8.5, 8.5, 8001)  # quadrature with few nodes misses the step at large n
        density = np.exp(-(factor**2) / 2)
        shifted = (scipy.special.ndtri(p)[:, None] - np.sqrt(correlation) * factor) / np.sqrt(1 - correlation)
        tail = scipy.special.betainc(a[:, None], b[:, None], scipy.special.ndtr(shifted)) @ density / density.sum()
    return np.where(n > 0, np.where(events > 0, tail, 1.0), np.nan)


def jeffreys_p(events: Floats, n: Floats, p: Floats) -> Floats:
    return scipy.special.betainc(events + 0.5, n - events + 0.5, p)


def rate_above_p(first: Bands, second: Bands) -> Floats:
    """Band by band, the one-sided p-value for `first` having the higher event rate."""
    rate = ratio(first.events + second.events, first.n + second.n)
    scales = first.inflation(rate), second.inflation(rate)
    counts = first.events / scales[0], first.n / scales[0], second.events / scales[1], second.n / scales[1]
    return np.array([_two_rates(*row) for row in zip(*counts, strict=True)])


def _two_rates(d1: float, n1: float, d2: float, n2: float) -> float:
    """The pooled z test, or Fisher's exact test where a cell expects fewer than five."""
    rate = (d1 + d2) / (n1 + n2)
    if min(n1, n2) * min(rate, 1 - rate) >= 5:
        return normal_above((d1 / n1 - d2 / n2) / np.sqrt(rate * (1 - rate) * (1 / n1 + 1 / n2)))
    d1, n1, d2, n2 = round(d1), round(n1), round(d2), round(n2)
    k = np.arange(max(0, d1 + d2 - n2), min(n1, d1 + d2) + 1)
    log_ways = -scipy.special.gammaln(np.array([k, n1 - k, d1 + d2 - k, n2 - d1 - d2 + k]) + 1).sum(0)
    ways = np.exp(log_ways - log_ways.max())
    return float(ways[k >= d1].sum() / ways.sum())


def gap_against_rest(bands: Bands, chosen: ArrayLike) -> tuple[float, float]:
    """The chosen bands' observed-to-expected ratio over that of the others, less one, and its z."""
    mask = np.asarray(chosen, dtype=bool)
    (o1, e1, v1), (o0, e0, v0) = (
        (bands.events[part].sum(), bands.expected[part].sum(), bands.null_variance[part].sum())
        for part in (mask, ~mask)
    )
    if not (e1 and e0 and o0):
        return np.nan, np.nan
    common = (o1 + o0) / (e1 + e0)
    return (o1 / e1) / (o0 / e0) - 1, float(ratio(o1 / e1 - o0 / e0, np.sqrt(common * (v1 / e1**2 + v0 / e0**2))))
