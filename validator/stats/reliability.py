"""Whether probabilities can be relied on: the parts of the Brier score, and Hosmer and Lemeshow's test."""

import math
from dataclasses import dataclass

import numpy as np

from validator.stats.bands import Bands
from validator.stats.basics import Floats, chi2_above, normal_above
from validator.stats.calibration import Brier, isotonic_starts
from validator.stats.discrimination import Runs
from validator.stats.goodness import hosmer_lemeshow_terms


@dataclass(frozen=True)
class BrierDecomposition:
    miscalibration: float
    discrimination: float


def decompose_brier(brier: Brier, runs: Runs, n: float) -> BrierDecomposition:
    """Brier score = miscalibration - discrimination + uncertainty.

    With q the isotonic regression of the outcome on p, miscalibration = Brier(p) - Brier(q) and
    discrimination = uncertainty - Brier(q). Source: Dimitriadis, Gneiting and Jordan (2021), as in reliabilitydiag.
    """
    starts, rates = isotonic_steps(runs)
    recalibrated = float(np.add.reduceat(runs.events, starts) @ (1 - rates)) / n
    return BrierDecomposition(
        miscalibration=brier.score - recalibrated, discrimination=brier.uncertainty - recalibrated
    )


def isotonic_steps(runs: Runs) -> tuple[list[int], Floats]:
    """The cell at which each step of the isotonic regression begins, safest first, and each step's event rate."""
    rows = runs.events + runs.others
    starts = isotonic_starts(runs.events, rows)
    return starts, np.add.reduceat(runs.events, starts) / np.add.reduceat(rows, starts)


def worse_than_constant_p(brier: Brier, design_effect: float) -> float:
    """1 - Φ((score - uncertainty) / se): one-sided, for a score worse than that of the sample's own rate."""
    standard_error = math.sqrt(brier.variance * design_effect)
    if not standard_error:
        return float(brier.skill >= 0)
    return normal_above((brier.score - brier.uncertainty) / standard_error)


@dataclass(frozen=True)
class HosmerLemeshow:
    """The sum of the groups' terms is chi-square.

    With g groups it has g - 2 degrees of freedom on the rows that a logistic model was fitted to, and g on any others.
    Source: WP14, p. 52.
    """

    groups: Bands
    fitted: bool  # whether the model was built on these rows

    @property
    def terms(self) -> Floats:
        return hosmer_lemeshow_terms(self.groups)

    @property
    def statistic(self) -> float:
        return float(self.terms.sum())

    @property
    def parameters(self) -> int:
        return 2 if self.fitted else 0

    @property
    def df(self) -> int:
        return len(self.groups) - self.parameters

    @property
    def p_value(self) -> float:
        return chi2_above(self.statistic, self.df) if self.df > 0 else math.nan

    @property
    def sparse_groups(self) -> int:
        """How many expect fewer than five of a class, which makes the chi-square approximate."""
        expected_others = self.groups.n - self.groups.expected
        return int((np.minimum(self.groups.expected, expected_others) < 5).sum())
