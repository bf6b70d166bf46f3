"""Logistic regression by Newton's method, on derivatives that add across batches, and the tests of a fit."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from validator.stats.basics import Z95, Floats, chi2_above, expit, sum_of_logs
from validator.stats.sums import Sums

Ending = Literal["converged", "separation", "non-convergence"]
INTERCEPT = 0  # its column in a design matrix
MOST_STEPS = 80
STILL_MOVING = 0.01  # a step this long in a coefficient of unit scale
WIDE = 200  # columns, from which an inverse takes longer than loading scipy.linalg does
WELL_CONDITIONED = 1e10  # a condition number under which a matrix is far from singular


@dataclass(frozen=True)
class Derivatives(Sums):
    loglik: float
    gradient: Floats
    information: Floats
    correct: float  # the weight classified rightly at a probability of 0.5


def derivatives(x: Any, eta: Floats, event: NDArray[np.bool_] | bool, weight: Floats | None) -> Derivatives:
    """The log-likelihood Σ ln P(y), its gradient Σ (y - p) x and the information Σ p (1 - p) x xᵀ, at p = expit(eta).

    `x` has a row for each coefficient and a column for each observation. It may be a sparse array.
    """
    sign = event * 2.0 - 1
    odds_against = np.exp(np.minimum(eta * -sign, 700))  # of the outcome that happened; capped short of overflow
    one_in = 1 + odds_against  # 1 / P(y)
    miss = odds_against / one_in  # |y - p|
    variance = miss / one_in  # p (1 - p)
    correct = (eta >= 0) == event
    if weight is not None:
        miss = miss * weight
        variance = variance * weight
    root = x * np.sqrt(variance)  # a matrix times its own transpose takes half the work
    products = root.dot(root.T)  # unlike `@`, `dot` lets other threads run meanwhile
    return Derivatives(
        loglik=-(sum_of_logs(one_in) if weight is None else float(np.log(one_in).dot(weight))),
        gradient=x.dot(miss * sign),
        information=products if isinstance(products, np.ndarray) else products.toarray(),
        correct=float(np.count_nonzero(correct) if weight is None else correct.dot(weight)),
    )


def inverse(information: Floats) -> Floats:
    """Scaled first, so that a coefficient with little information is not mistaken for rounding error."""
    scale = np.sqrt(np.maximum(np.diag(information), 1e-300))
    scales = np.outer(scale, scale)
    scaled = information / scales
    with suppress(np.linalg.LinAlgError):  # the plain inverse is several times quicker, where there is one
        plain = np.linalg.inv(scaled)
        if np.linalg.norm(scaled) * np.linalg.norm(plain) < WELL_CONDITIONED:
            return (plain + plain.T) / 2 / scales
    return np.linalg.pinv(scaled, rcond=1e-15, hermitian=True) / scales


def solve(information: Floats, gradient: Floats) -> Floats:
    """information⁻¹ gradient. For a wide matrix that is far from singular, Cholesky's factor is much the quicker."""
    if len(gradient) >= WIDE:
        from scipy.linalg import lapack

        scale = np.sqrt(np.maximum(np.diag(information), 1e-300))
        scaled = information / np.outer(scale, scale)
        with suppress(np.linalg.LinAlgError):
            factor = np.linalg.cholesky(scaled).T
            inverse_condition, _ = lapack.dpocon(factor, np.linalg.norm(scaled, 1))
            if inverse_condition > 1 / WELL_CONDITIONED:
                solution, _ = lapack.dpotrs(factor, gradient / scale)
                return solution / scale
    return inverse(information) @ gradient


@dataclass(frozen=True)
class Fit:
    beta: Floats
    loglik: float
    information: Floats
    correct: float
    ending: Ending
    diverging: NDArray[np.bool_]  # coefficients that have no finite estimate

    @property
    def covariance(self) -> Floats:
        return inverse(self.information)


@dataclass
class _Search:
    """One model's Newton iteration: beta ← beta + information⁻¹ gradient, with the step halved where it overshoots."""

    beta: Floats
    best_loglik: float = -np.inf
    step: Floats = field(default_factory=lambda: np.zeros(0))
    flat_steps: int = 0  # in a row, that moved coefficients but gained nothing
    steps_taken: int = 0

    def advance(self, at: Derivatives) -> Fit | None:
        """Take one step from the derivatives at `beta`. Gives the fit once the search has ended."""
        self.steps_taken += 1
        overshot = at.loglik < self.best_loglik - 1e-10 * abs(self.best_loglik)
        if overshot and self.steps_taken < MOST_STEPS:
            self.step = self.step / 2
            self.beta = self.beta - self.step
            return None

        self.best_loglik = at.loglik
        newton_step = solve(at.information, at.gradient)
        length = np.abs(newton_step).max()
        gain = float(at.gradient @ newton_step) / 2  # in log-likelihood, were it quadratic
        longest_allowed = max(10, np.abs(self.beta).max())
        self.step = newton_step * min(1, longest_allowed / max(length, 1e-300))
        self.beta = self.beta + self.step

        flat = length > STILL_MOVING and gain < 1e-7 * max(1, -at.loglik / 1e4)
        self.flat_steps = self.flat_steps + 1 if flat else 0
        ending: Ending
        if length < 2e-7 and gain < 1e-10 * max(1, -at.loglik / 1e3):
            ending = "converged"
        elif self.flat_steps == 3:
            ending = "separation"
        elif self.steps_taken >= MOST_STEPS:
            ending = "non-convergence"
        else:
            return None
        return Fit(
            beta=self.beta,
            loglik=at.loglik + gain,
            information=at.information,
            correct=at.correct,
            ending=ending,
            diverging=np.abs(self.step) > STILL_MOVING,
        )


def fit_many(evaluate: Callable[[dict[int, Floats]], dict[int, Derivatives]], starts: Sequence[Floats]) -> list[Fit]:
    """Fit several models in step, so that one pass over the rows serves them all. Columns should be of unit scale."""
    searches = {index: _Search(start) for index, start in enumerate(starts)}
    fits: dict[int, Fit] = {}
    while searches:
        betas = {index: search.beta for index, search in searches.items()}
        for index, at in evaluate(betas).items():
            if fit := searches[index].advance(at):
                fits[index] = fit
                del searches[index]
    return [fits[index] for index in range(len(starts))]


def fit_one(evaluate: Callable[[Floats], Derivatives], start: Floats) -> Fit:
    (fit,) = fit_many(lambda betas: {index: evaluate(beta) for index, beta in betas.items()}, [start])
    return fit


def wald_chi2(beta: Floats, covariance: Floats, index: NDArray[np.intp]) -> float:
    """The joint Wald statistic bᵀ V⁻¹ b of the coefficients at `index`. For one of them it is (b / se)²."""
    tested = beta[index]
    precision = inverse(covariance[np.ix_(index, index)])
    return float(tested @ precision @ tested)


@dataclass(frozen=True)
class Moments:
    """Means and covariances of a design matrix whose first column is the intercept."""

    n: float
    events: float
    mean: Floats
    covariance: Floats
    event_mean: Floats

    @classmethod
    def at_zero(cls, at: Derivatives) -> Self:
        """With every coefficient at zero p is ½, so the information is Σ x xᵀ / 4 and the gradient Σ (y - ½) x."""
        products = 4 * at.information
        sums = products[INTERCEPT]  # times a column of ones, each column gives its own sum
        event_sums = at.gradient + sums / 2
        n = sums[INTERCEPT]
        events = event_sums[INTERCEPT]
        mean = sums / n
        return cls(
            n=float(n),
            events=float(events),
            mean=mean,
            covariance=products / n - np.outer(mean, mean),
            event_mean=event_sums / (events or 1),
        )

    @property
    def null_loglik(self) -> float:
        """Of an intercept alone: events · ln(rate) + non-events · ln(1 - rate)."""
        rate = self.events / self.n
        return float(self.events * np.log(rate) + (self.n - self.events) * np.log1p(-rate))

    def start(self, columns: Sequence[int]) -> Floats:
        """Linear discriminant coefficients, which lie close to the logistic ones and save Newton steps.

        slopes = (covariance within classes)⁻¹ (events' mean - non-events' mean), and the intercept gives the overall
        rate midway between the two means.
        """
        features = list(columns[1:])
        rate = self.events / self.n
        apart = (self.event_mean - self.mean)[features] / (1 - rate)
        midway = self.event_mean[features] - apart / 2
        between = rate * (1 - rate) * np.outer(apart, apart)
        within = self.covariance[np.ix_(features, features)] - between
        slopes: np.ndarray = np.zeros(len(features))
        with suppress(np.linalg.LinAlgError):  # the features give the outcome away
            slopes = np.linalg.solve(within, apart)
        squared_distance = slopes @ apart
        if not 0 <= squared_distance <= 9 or np.abs(slopes).max(initial=0) > 4:  # near separation it is a poor guess
            slopes = np.zeros(len(features))
        intercept = np.log(rate / (1 - rate)) - slopes @ midway
        return np.array([intercept, *slopes])

    def aliased(self) -> dict[int, list[int]]:
        """Each column that is constant or that earlier columns determine, with those columns."""
        factor = np.zeros_like(self.covariance)  # Cholesky's, with a row for each column that is kept
        kept: list[int] = []
        determined_by: dict[int, list[int]] = {}
        for column in range(INTERCEPT + 1, len(factor)):
            variance = self.covariance[column, column]
            earlier = factor[: len(kept), column:]
            unexplained = self.covariance[column, column:] - earlier[:, 0] @ earlier
            residual_variance = unexplained[0]
            if variance <= 1e-12 * (variance + self.mean[column] ** 2):
                determined_by[column] = []
            elif residual_variance <= 1e-9 * variance:
                loadings = np.linalg.solve(self.covariance[np.ix_(kept, kept)], self.covariance[kept, column])
                determined_by[column] = [k for k, loading in zip(kept, loadings, strict=True) if abs(loading) > 1e-5]
            else:
                factor[len(kept), column:] = unexplained / np.sqrt(residual_variance)
                kept.append(column)
        return determined_by

    def inflation(self, columns: Sequence[int], terms: Sequence[Sequence[int]]) -> Floats:
        """Each term's variance inflation factor. For several columns it is the generalised one, per column.

        With C the covariance of `columns`, a term of k columns has det(its block of C · its block of C⁻¹) ^ (1 / k).
        For one column that is 1 / (1 - R²), from regressing it on the rest.
        """
        covariance = self.covariance[np.ix_(columns, columns)]
        precision = inverse(covariance)
        place_of = {column: place for place, column in enumerate(columns)}
        log_factors = []
        for term in terms:
            places = [place_of[column] for column in term]
            block = np.ix_(places, places)
            _, log_determinant = np.linalg.slogdet(covariance[block] @ precision[block])
            log_factors.append(log_determinant / len(term))
        return np.exp(log_factors)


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
