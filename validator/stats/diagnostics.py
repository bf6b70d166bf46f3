"""What is read from a fitted logistic regression: its likelihood, tests of its coefficients, and their limits."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from validator.stats.basics import Z95, Floats, chi2_above, expit
from validator.stats.logistic import Fit, wald_chi2


@dataclass(frozen=True)
class ChiSquareTest:
    chi2: float
    df: int

    @property
    def p_value(self) -> float:
        """1 where there is nothing to test."""
        return chi2_above(self.chi2, self.df) if self.df else 1.0


def wald_test(beta: Floats, covariance: Floats, index: NDArray[np.intp]) -> ChiSquareTest:
    """That the coefficients at `index` are all zero, on a degree of freedom for each."""
    return ChiSquareTest(wald_chi2(beta, covariance, index), len(index))


@dataclass(frozen=True)
class Likelihood:
    """A fit's log-likelihood LL, beside LL₀, that of an intercept alone."""

    loglik: float
    null_loglik: float
    n: float
    parameters: int  # k, the intercept included

    @property
    def omnibus(self) -> ChiSquareTest:
        """The likelihood ratio: 2 (LL - LL₀), on a degree of freedom for each slope."""
        return ChiSquareTest(max(0, 2 * (self.loglik - self.null_loglik)), self.parameters - 1)

    @property
    def aic(self) -> float:
        """-2 LL + 2k."""
        return -2 * self.loglik + 2 * self.parameters

    @property
    def bic(self) -> float:
        """-2 LL + k ln n."""
        return -2 * self.loglik + self.parameters * math.log(self.n)

    @property
    def mcfadden(self) -> float:
        """1 - LL / LL₀."""
        return 1 - self.loglik / self.null_loglik

    @property
    def cox_snell(self) -> float:
        """1 - exp(2 (LL₀ - LL) / n)."""
        return -math.expm1(2 * (self.null_loglik - self.loglik) / self.n)

    @property
    def nagelkerke(self) -> float:
        """Cox and Snell's over its maximum, 1 - exp(2 LL₀ / n)."""
        return self.cox_snell / -math.expm1(2 * self.null_loglik / self.n)


@dataclass(frozen=True)
class Estimates:
    """Values with their 95% limits."""

    value: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Coefficients:
    """Estimates b and their standard errors. Both are NaN where separation leaves no finite estimate."""

    beta: Floats
    se: Floats
    separated: NDArray[np.bool_]

    @property
    def wald_chi2(self) -> Floats:
        """(b / se)², on one degree of freedom."""
        return (self.beta / self.se) ** 2

    @property
    def p_values(self) -> Floats:
        return np.array([chi2_above(chi2, 1) if chi2 >= 0 else np.nan for chi2 in self.wald_chi2])

    @property
    def odds_ratios(self) -> Estimates:
        """exp(b), with limits exp(b ± 1.96 se)."""
        margin = Z95 * self.se
        with np.errstate(over="ignore"):
            return Estimates(np.exp(self.beta), np.exp(self.beta - margin), np.exp(self.beta + margin))


def coefficients_in_units(fit: Fit, covariance: Floats, to_units: Floats) -> Coefficients:
    """With T the matrix from standardised columns to the features' own units: T b, whose covariance is T V Tᵀ."""
    separated = np.abs(to_units) @ fit.diverging > 0
    variances = np.abs(np.diag(to_units @ covariance @ to_units.T))
    return Coefficients(
        beta=np.where(separated, np.nan, to_units @ fit.beta),
        se=np.where(separated, np.nan, np.sqrt(variances)),
        separated=separated,
    )


def fitted_probabilities(rows: Floats, beta: Floats, covariance: Floats) -> Estimates:
    """For each row x, the logistic function of xᵀb, with limits that of xᵀb ± 1.96 √(xᵀVx)."""
    log_odds = rows @ beta
    variances = ((rows @ covariance) * rows).sum(axis=1)
    margin = Z95 * np.sqrt(variances)
    return Estimates(expit(log_odds), expit(log_odds - margin), expit(log_odds + margin))
