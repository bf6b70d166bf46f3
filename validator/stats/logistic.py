"""Logistic regression by Newton's method, on derivatives that add across batches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from validator.stats.basics import Floats

Ending = Literal["converged", "separation", "non-convergence"]
MOST_STEPS = 80


@dataclass(frozen=True)
class Derivatives:
    loglik: float
    gradient: Floats
    information: Floats
    correct: float  # the weight classified rightly at a probability of 0.5

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))


def derivatives(x: Floats, eta: Floats, event: NDArray[np.bool_] | bool, weight: Floats | None) -> Derivatives:
    """`x` has a row for each coefficient and a column for each observation."""
    sign = np.where(event, 1.0, -1.0)
    wrong = np.minimum(eta * -sign, 700)  # the log-odds of the outcome that did not happen
    odds = np.exp(wrong)
    loss = np.log1p(odds)
    miss = odds / (1 + odds)
    variance, right = miss / (1 + odds), (eta >= 0) == event
    if weight is not None:
        loss, miss, variance, right = loss * weight, miss * weight, variance * weight, right * weight
    root = x * np.sqrt(variance)  # a matrix times its own transpose takes half the work
    return Derivatives(-float(loss.sum()), x @ (miss * sign), root @ root.T, float(right.sum()))


def inverse(information: Floats) -> Floats:
    """Scaled first, so that a coefficient with little information is not mistaken for rounding error."""
    scale = np.sqrt(np.maximum(np.diag(information), 1e-300))
    scales = np.outer(scale, scale)
    return np.linalg.pinv(information / scales, rcond=1e-15, hermitian=True) / scales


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
    beta: Floats
    best: float = -np.inf
    step: Floats = field(default_factory=lambda: np.zeros(0))
    flat: int = 0  # steps in a row that moved coefficients but gained nothing
    taken: int = 0

    def advance(self, at: Derivatives) -> Fit | None:
        self.taken += 1
        if at.loglik < self.best - 1e-10 * abs(self.best) and self.taken < MOST_STEPS:
            self.step = self.step / 2
            self.beta = self.beta - self.step
            return None
        self.best, self.step = at.loglik, inverse(at.information) @ at.gradient
        size, gain = np.abs(self.step).max(), float(at.gradient @ self.step) / 2
        self.step *= min(1, max(10, np.abs(self.beta).max()) / max(size, 1e-300))
        self.beta = self.beta + self.step
        self.flat = self.flat + 1 if size > 0.01 and gain < 1e-7 * max(1, -at.loglik / 1e4) else 0
        ending: Ending
        if size < 2e-7 and gain < 1e-10 * max(1, -at.loglik / 1e3):
            ending = "converged"
        elif self.flat == 3:
            ending = "separation"
        elif self.taken >= MOST_STEPS:
            ending = "non-convergence"
        else:
            return None
        return Fit(self.beta, at.loglik + gain, at.information, at.correct, ending, np.abs(self.step) > 0.01)


def fit_many(evaluate: Callable[[dict[int, Floats]], dict[int, Derivatives]], starts: Sequence[Floats]) -> list[Fit]:
    """Fit several models in step, so that one pass over the rows serves them all. Columns should be of unit scale."""
    searches = {index: _Search(start) for index, start in enumerate(starts)}
    fits: dict[int, Fit] = {}
    while searches:
        for index, at in evaluate({index: search.beta for index, search in searches.items()}).items():
            if fit := searches[index].advance(at):
                fits[index] = fit
                del searches[index]
    return [fits[index] for index in range(len(starts))]


def fit_one(evaluate: Callable[[Floats], Derivatives], start: Floats) -> Fit:
    return fit_many(lambda betas: {0: evaluate(betas[0])}, [start])[0]


def wald_chi2(beta: Floats, covariance: Floats, index: NDArray[np.intp]) -> float:
    """The joint statistic of the coefficients at `index`."""
    return float(beta[index] @ inverse(covariance[np.ix_(index, index)]) @ beta[index])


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
        """With every coefficient at zero, the derivatives are the plain cross-products."""
        products = 4 * at.information
        n, among_events = products[0, 0], at.gradient + products[0] / 2
        mean, events = products[0] / n, among_events[0]
        return cls(float(n), float(events), mean, products / n - np.outer(mean, mean), among_events / (events or 1))

    @property
    def null_loglik(self) -> float:
        rate = self.events / self.n
        return float(self.events * np.log(rate) + (self.n - self.events) * np.log1p(-rate))

    def start(self, columns: Sequence[int]) -> Floats:
        """Linear discriminant coefficients, which lie close to the logistic ones and save Newton steps."""
        slopes, rate = list(columns[1:]), self.events / self.n
        apart = (self.event_mean - self.mean)[slopes] / (1 - rate)
        within = self.covariance[np.ix_(slopes, slopes)] - rate * (1 - rate) * np.outer(apart, apart)
        beta = np.linalg.lstsq(within, apart)[0]
        if not 0 <= beta @ apart <= 9 or np.abs(beta).max(initial=0) > 4:  # near separation it is a poor guess
            beta = np.zeros(len(slopes))
        return np.array([np.log(rate / (1 - rate)) - beta @ (self.event_mean[slopes] - apart / 2), *beta])

    def aliased(self) -> dict[int, list[int]]:
        """Each column that is constant or that earlier columns determine, with those columns."""
        left, kept, found = self.covariance.copy(), list[int](), dict[int, list[int]]()
        for j in range(1, len(left)):
            if self.covariance[j, j] <= 1e-12 * (self.covariance[j, j] + self.mean[j] ** 2):
                found[j] = []
            elif left[j, j] <= 1e-9 * self.covariance[j, j]:
                loadings = np.linalg.solve(self.covariance[np.ix_(kept, kept)], self.covariance[kept, j])
                found[j] = [k for k, loading in zip(kept, loadings, strict=True) if abs(loading) > 1e-5]
            else:
                left -= np.outer(left[j], left[j]) / left[j, j]
                kept.append(j)
        return found

    def inflation(self, columns: Sequence[int], terms: Sequence[Sequence[int]]) -> Floats:
        """Each term's variance inflation factor. For several columns it is the generalised one, per column."""
        covariance = self.covariance[np.ix_(columns, columns)]
        precision, place = inverse(covariance), {column: i for i, column in enumerate(columns)}
        parts = [np.ix_(*2 * [[place[column] for column in term]]) for term in terms]
        logs = [np.linalg.slogdet(covariance[part] @ precision[part])[1] for part in parts]
        return np.exp(np.array(logs) / [len(term) for term in terms])
