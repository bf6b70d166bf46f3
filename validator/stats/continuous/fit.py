"""Measures of a whole sample's fit: the size of its errors, the line through it, and its rank correlations."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from validator.errors import Undefined
from validator.stats.basics import Floats, ratio
from validator.stats.continuous.means import NOISE
from validator.stats.discrimination import Difference
from validator.stats.sums import Sums


@dataclass(frozen=True)
class FitSums(Sums):
    """Weighted sums in which x is p less its mean, and e is d less its mean."""

    n: float
    absolute_errors: float
    squared_errors: float
    realised_squares: float  # of y less its mean
    estimate_squares: float  # of p itself, to tell a spread from rounding
    xx: float
    xe: float
    # These three have the weights of a variance.
    xxee: float
    xxxe: float
    xxxx: float

    @classmethod
    def of(cls, y: Floats, p: Floats, means: tuple[float, float], weights: Floats, variance_weights: Floats) -> Self:
        """`means` are the whole sample's, of y and of p."""
        d, centred, x = y - p, y - means[0], p - means[1]
        xx, xe = x * x, x * (centred - x)
        terms = np.abs(d), d * d, centred * centred, p * p, xx, xe
        variance_terms = xe * xe, xx * xe, xx * xx
        sums = [weights @ term for term in terms] + [variance_weights @ term for term in variance_terms]
        return cls(weights.sum(), *map(float, sums))

    @property
    def rmse(self) -> float:
        return math.sqrt(self.squared_errors / self.n)

    @property
    def mae(self) -> float:
        return self.absolute_errors / self.n

    @property
    def r2(self) -> float:
        """1 − Σd² / Σ(y − ȳ)². Unlike a squared correlation it sees bias, and can be negative."""
        varies = self.realised_squares > NOISE**2 * (self.estimate_squares + self.squared_errors)
        return 1 - self.squared_errors / self.realised_squares if varies else math.nan

    @property
    def slope(self) -> Difference:
        """Of y on p by least squares, with White's variance (HC0): Σ x² residual² / (Σx²)²."""
        if self.xx <= NOISE**2 * self.estimate_squares:
            raise Undefined("the estimates are all the same")
        excess = self.xe / self.xx
        residual_squares = self.xxee - 2 * excess * self.xxxe + excess**2 * self.xxxx
        return Difference(1 + excess, max(residual_squares, 0) / self.xx**2)


@dataclass(frozen=True)
class RankSums(Sums):
    """Weighted sums of products of mid-ranks, each a share of the sample less a half."""

    both: float
    estimated: float
    realised: float
    captured: float  # y less its mean, times the rank of p
    capturable: float  # and times its own rank

    @classmethod
    def of(cls, centred_y: Floats, rank_y: Floats, rank_p: Floats, weights: Floats) -> Self:
        by_p, by_y = weights * rank_p, weights * rank_y
        sums = by_p @ rank_y, by_p @ rank_p, by_y @ rank_y, by_p @ centred_y, by_y @ centred_y
        return cls(*map(float, sums))

    @property
    def spearman(self) -> float:
        return float(ratio(self.both, math.sqrt(self.estimated * self.realised)))

    @property
    def loss_capture(self) -> float:
        """The area between the capture curve and the diagonal, over that area when rows are sorted by y itself.

        With ties pooled, each area is in proportion to the covariance of y with the mid-ranks that sort it.
        """
        return float(ratio(self.captured, self.capturable))
