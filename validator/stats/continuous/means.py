"""Realised against estimated means in bands of rows, and the t-test of their difference.

Source: ECB, Instructions for reporting the validation results of internal models, 2019, sections 2.6 to 2.9.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from validator.stats.basics import Floats, ratio
from validator.stats.sums import LevelSums, LevelTest, Weights

LEAST_ROWS = 30  # with fewer, skewed values make a t limit too sure
NOISE = 1e-12  # a variance so small a part of the squares that it comes from is their rounding


@dataclass(frozen=True)
class MeanBands(Weights, LevelSums):
    """With w a row's weight in a total and v its weight in a variance, which is w² for a sampling weight."""

    actual: Floats  # Σ w y
    expected: Floats  # Σ w p
    errors: Floats  # Σ v d
    squared_errors: Floats  # Σ v d²
    spread: Floats  # Σ v s(p), where s is in proportion to the variance that an estimate leaves room for
    design_effect: Floats

    @property
    def independent_n(self) -> Floats:
        return self.effective_n / self.design_effect

    @property
    def mean_actual(self) -> Floats:
        return ratio(self.actual, self.n)

    @property
    def mean_predicted(self) -> Floats:
        return ratio(self.expected, self.n)

    @property
    def mean_error(self) -> Floats:
        return ratio(self.actual - self.expected, self.n)

    @property
    def gap(self) -> Floats:
        """Realised less estimated, as a share of the estimated."""
        excess = self.actual - self.expected
        return np.where(
            (self.expected == 0) & (excess != 0), np.copysign(np.inf, excess), ratio(excess, abs(self.expected))
        )

    @property
    def factor(self) -> Floats:
        """On the estimates, that makes them match. NaN where no positive one can."""
        return np.where((self.actual > 0) & (self.expected > 0), ratio(self.actual, self.expected), np.nan)

    @property
    def variance(self) -> Floats:
        """s², the variance of d on n − 1."""
        mean = self.mean_error
        centred = self.squared_errors - 2 * mean * self.errors + mean**2 * self.n_sq
        centred = np.where(centred > NOISE * self.squared_errors, centred, 0)
        size = self.effective_n
        return np.where(size > 1 + 1e-9, ratio(centred, self.n_sq) * ratio(size, size - 1), np.nan)

    def levelled(self) -> Self:
        """With each band's errors moved as if all estimates were scaled to match the realised total."""
        return self._moved_to(self.expected * self.actual.sum() / (self.expected.sum() or 1))

    def expecting(self, mean: float | Floats) -> Self:
        """As if each band's estimates were all moved alike, to this mean."""
        return self._moved_to(self.n * mean)

    def _moved_to(self, expected: Floats) -> Self:
        move = np.nan_to_num(ratio(expected - self.expected, self.n))
        squared_errors = self.squared_errors - 2 * move * self.errors + move**2 * self.n_sq
        return replace(self, expected=expected, errors=self.errors - move * self.n_sq, squared_errors=squared_errors)

    def floored_variance(self, whole: "MeanBands") -> Floats:
        """At least the whole sample's s², scaled to each band's spread.

        Losses pile up at both ends, so the s² of a small band can collapse by chance.
        """
        scale = ratio(whole.variance * whole.n_sq, whole.spread)
        return np.fmax(self.variance, scale * ratio(self.spread, self.n_sq))

    def standard_error(self, variance: Floats) -> Floats:
        return np.sqrt(ratio(variance, self.independent_n))

    def t(self, variance: Floats) -> Floats:
        """T = √n · mean(d) / s. NaN where s is zero."""
        return ratio(self.mean_error, self.standard_error(variance))

    def p_above(self, t: Floats) -> Floats:
        """The upper tail of Student's t on n − 1 degrees of freedom."""
        return scipy.special.stdtr(self.independent_n - 1, -t)

    def margin(self, variance: Floats) -> Floats:
        """Half the width of the mean error's 95% interval."""
        return scipy.special.stdtrit(self.independent_n - 1, 0.975) * self.standard_error(variance)

    def level_test(self, whole: Self, correlation: Floats) -> LevelTest:
        """On the floored variance. With none at all, any gap is certain."""
        return self._t_test(self.standard_error(self.floored_variance(whole)), self.independent_n - 1)

    def test_over_years(self, whole: Self, actual: Floats, expected: Floats) -> LevelTest:
        """Where each year scales all outcomes by a shock of its own. `actual` and `expected` are the years' totals.

        The variance of realised ÷ estimated is clustered by year, with each residual corrected for its year's share.
        What it has beyond that of independent rows is added to each band's. The degrees of freedom are
        Satterthwaite's: for the whole sample, its effective number of years less one.
        """
        shares = ratio(np.abs(expected), np.abs(expected).sum())
        residuals = ratio(actual - expected * ratio(actual.sum(), expected.sum()), expected.sum())
        independent = ratio(whole.standard_error(whole.variance), whole.mean_predicted) ** 2
        clustered = np.fmax(ratio(residuals**2, 1 - shares).sum(), independent)
        scale = self.mean_predicted**2
        variance = self.standard_error(self.floored_variance(whole)) ** 2 + (clustered - independent) * scale
        degrees = np.fmax(1 / (shares @ shares) - 1, 1) * ratio(variance, clustered * scale) ** 2
        return self._t_test(np.sqrt(variance), np.fmin(degrees, self.independent_n - 1))

    def _t_test(self, error: Floats, degrees: Floats) -> LevelTest:
        mean, margin = self.mean_actual, scipy.special.stdtrit(degrees, 0.975) * error
        p_value = 2 * scipy.special.stdtr(degrees, -np.abs(ratio(self.mean_error, error)))
        is_large = self.independent_n >= LEAST_ROWS - 1e-9
        return LevelTest(
            observed=mean,
            predicted=self.mean_predicted,
            gap=self.gap,
            p_value=np.where(error == 0, self.gap == 0, p_value),
            low=mean - margin,
            high=mean + margin,
            ceiling=np.where(is_large, mean + scipy.special.stdtrit(degrees, 0.95) * error, np.nan),
            events=self.effective_n,
            size=self.independent_n,
        )


def mean_gap_against_rest(bands: MeanBands, chosen: np.ndarray, has_cycle: bool) -> tuple[float, float]:
    """The chosen bands' realised-to-estimated ratio over that of the others, less one, and its z.

    With a cycle, z allows for a shock as large as those by which the others differ.
    """
    sides = MeanBands.chain([bands[chosen].joined(), bands[~chosen].joined()])
    own, rest = ratio(sides.actual, sides.expected)
    errors = ratio(sides.standard_error(sides.floored_variance(bands.joined())), sides.mean_predicted)
    shock = np.nanstd(ratio(bands.actual, bands.expected)[~chosen], ddof=1) if has_cycle else 0
    return float(ratio(own, rest) - 1) if rest > 0 else np.nan, float(
        ratio(own - rest, np.sqrt(errors @ errors + shock**2))
    )


def rate_spread(estimates: Floats) -> Floats:
    """p(1 − p), and for an estimate outside 0 to 1 the most that this can be."""
    spread = estimates * (1 - estimates)
    return np.where(spread < 0, 0.25, spread)


def amount_spread(estimates: Floats) -> Floats:
    """The error of an amount grows in proportion to it."""
    return estimates**2
