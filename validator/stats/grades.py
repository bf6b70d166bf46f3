"""Measures of a rating scale: concentration, migration and bounds for grades with few defaults."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from validator.errors import Undefined
from validator.stats.basics import Floats, normal_above, ratio


@dataclass(frozen=True)
class Concentration:
    grades: int
    herfindahl: float  # the sum of squared shares

    @property
    def cv(self) -> float:
        return math.sqrt(max(0, self.grades * self.herfindahl - 1))

    @property
    def index(self) -> float:
        """The ECB's index: 0 for even shares, 1 for a single grade."""
        return 1 + math.log(self.herfindahl) / math.log(self.grades)

    def rise_p(self, initial: "Concentration") -> float:
        if not self.cv:
            return math.nan
        return normal_above(
            math.sqrt(self.grades - 1) * (self.cv - initial.cv) / (self.cv * math.sqrt(0.5 + self.cv**2))
        )


def concentration(counts: Floats) -> Concentration:
    if len(counts) < 2 or not counts.sum():
        raise Undefined("there are fewer than two grades")
    return Concentration(len(counts), float(((counts / counts.sum()) ** 2).sum()))


def bandwidths(matrix: Floats) -> tuple[float, float]:
    """How far movers go, as a share of how far they could: towards riskier grades, then towards safer ones."""
    i, j = np.indices(matrix.shape)
    moved, furthest = matrix * np.abs(i - j), matrix * np.maximum(len(matrix) - 1 - i, i)
    upper, lower = (float(ratio(moved[side].sum(), furthest[side].sum())) for side in (j > i, j < i))
    return upper, lower


def migration_z(matrix: Floats, totals: Floats) -> Floats:
    """For each off-diagonal cell: its neighbour nearer the diagonal less itself, in standard errors."""
    i, j = np.indices(matrix.shape)
    nearer = matrix[i, j + np.sign(i - j)]
    variance = nearer + matrix - ratio((nearer - matrix) ** 2, totals[:, None])
    return np.where(i == j, np.nan, ratio(nearer - matrix, np.sqrt(np.maximum(variance, 0))))


def pluto_tasche(events: Floats, n: Floats, confidence: float) -> Floats:
    """Upper bounds for grades given safest first, each pooled with all riskier ones."""
    d, total = events[::-1].cumsum()[::-1], n[::-1].cumsum()[::-1]
    bound = scipy.special.betaincinv(d + 1, np.where(total > d, total - d, 1), confidence)
    return np.where(total > d, bound, 1.0)
