"""The logistic regression of the outcome on the features: its fit, its stepwise selection and its scores."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from validator.batches.reshape import first_rows, row_hashes, take, variance_weights_of, weights_of
from validator.batches.rows import Batch, Floats, Rows
from validator.config.score import Regression
from validator.engines.passes import Passes, merge, over_rows
from validator.errors import Undefined
from validator.models.design import CategoryProfile, ColumnNumbers, Design, NumericProfile, Profile
from validator.stats.basics import chi2_above, expit
from validator.stats.logistic import Derivatives, Fit, Moments, derivatives, fit_many, inverse, wald_chi2
from validator.text import listing, named

SHORTLIST = 12  # with more candidates than this, the best by score test are the ones fitted
SURE = 1e-6  # a term with a smaller Wald p-value is not tried for removal

MOST_PATTERNS = 100_000

UNSCORED = "unseen level"


@dataclass(frozen=True)
class Fitter:
    """The passes of a fit. Each Newton step is one pass, whose summary is a gradient and a matrix."""

    passes: Passes
    sample: str
    design: Design
    sampling: bool
    clustered: bool

    @property
    def robust(self) -> bool:
        """Whether the rows are not independent counts, so that errors need the sandwich estimate."""
        return self.sampling or self.clustered

    def evaluate(self, models: dict[int, tuple[ColumnNumbers, Floats]]) -> dict[int, Derivatives]:
        design = self.design
        union = sorted({column for columns, _ in models.values() for column in columns})
        picks = {
            key: slice(None) if len(columns) == len(union) else np.searchsorted(union, columns)
            for key, (columns, _) in models.items()
        }

        def task(batch: Batch) -> dict[int, Derivatives]:
            rows = batch.rows
            total: dict[int, Derivatives] = {}
            matrices: Iterable[tuple[slice, Any]] = design.matrices(rows, union)
            if len(rows) and design.is_sparse(union):
                matrices = [(slice(None), design.sparse_matrix(rows, union))]
            for part, matrix in matrices:
                weight = None if rows.weight is None else rows.weight[part]
                for key, (_, beta) in models.items():
                    x = matrix[picks[key]]
                    merge(total, {key: derivatives(x, x.T.dot(beta), rows.outcome[part], weight)})
            return total

        by_model = self.passes.run(task, self.sample)
        if not by_model:
            raise Undefined("there are no rows to fit")
        return by_model

    def derivatives_at(self, columns: ColumnNumbers, beta: Floats) -> Derivatives:
        return self.evaluate({0: (columns, beta)})[0]

    def moments(self) -> Moments:
        """Of every column. Raises Undefined where nothing can be fitted."""
        width = len(self.design.names)
        moments = Moments.at_zero(self.derivatives_at(range(width), np.zeros(width)))
        if min(moments.events, moments.n - moments.events) < 1e-9 * moments.n:
            raise Undefined("there is only one outcome class")
        return moments

    def fit(self, models: Sequence[tuple[ColumnNumbers, Floats]]) -> list[Fit]:
        """Fit each set of columns from its start."""
        return fit_many(
            lambda betas: self.evaluate({key: (models[key][0], beta) for key, beta in betas.items()}),
            [start for _, start in models],
        )

    def covariance(self, columns: ColumnNumbers, fit: Fit) -> Floats:
        plain = fit.covariance
        return plain @ self.gradient_products(columns, fit.beta) @ plain if self.robust else plain

    def gradient_products(self, columns: ColumnNumbers, beta: Floats) -> Floats:
        """The middle of the sandwich: products of each borrower's, or each row's, share of the gradient."""
        design, sampling, clustered = self.design, self.sampling, self.clustered

        def products(rows: Rows) -> Floats:
            total = np.zeros((len(columns), len(columns)))
            if not len(rows):
                return total
            weight = np.sqrt(variance_weights_of(rows, sampling))
            for part, x in design.matrices(rows, columns, whole=clustered):
                shares = x * (weight[part] * (rows.outcome[part] - expit(beta.dot(x))))
                if clustered:
                    shares = np.add.reduceat(shares, first_rows(rows), axis=1)
                total += shares.dot(shares.T)
            return total

        return over_rows(self.passes, self.sample, products, clustered)


@dataclass(frozen=True)
class SelectionStep:
    action: str
    term: str
    chi2: float
    df: int
    p_value: float
    minus2ll: float
    accuracy: float


class ForwardSelection:
    """By likelihood ratio. A category enters and leaves with all its levels."""

    def __init__(self, fitter: Fitter, terms: Mapping[str, ColumnNumbers], moments: Moments) -> None:
        self.fitter, self.terms, self.n = fitter, terms, moments.n
        self.chosen: list[str] = []
        self.steps: list[SelectionStep] = []
        (self.fit,) = fitter.fit([([0], moments.start([0]))])
        self.design_effect = 1.0
        if fitter.robust:  # a first-order Rao-Scott correction, taken at the null model
            columns = self.columns(list(terms))
            null = self._carried(columns)
            spread = inverse(fitter.derivatives_at(columns, null).information) @ fitter.gradient_products(columns, null)
            self.design_effect = float(np.trace(spread)) / len(columns)

    def columns(self, names: Sequence[str]) -> list[int]:
        return sorted([0, *(column for name in names for column in self.terms[name])])

    def run(self, settings: Regression) -> None:
        seen = {frozenset[str]()}
        while trials := self._try("enter", self._candidates()):
            step, fit = min(trials, key=lambda trial: (trial[0].p_value, -trial[0].chi2))
            if step.p_value >= settings.p_enter or frozenset([*self.chosen, step.term]) in seen:
                return
            self._take(step, fit)
            seen.add(frozenset(self.chosen))
            while trials := self._try("remove", self._doubtful()):
                step, fit = max(trials, key=lambda trial: trial[0].p_value)
                if step.p_value <= settings.p_remove:
                    break
                self._take(step, fit)

    def _toggled(self, name: str) -> list[str]:
        return [term for term in self.chosen if term != name] if name in self.chosen else [*self.chosen, name]

    def _take(self, step: SelectionStep, fit: Fit) -> None:
        self.chosen, self.fit = self._toggled(step.term), fit
        self.steps.append(step)

    def _carried(self, columns: ColumnNumbers) -> Floats:
        """The present coefficients as a start for another set of columns."""
        known = dict(zip(self.columns(self.chosen), self.fit.beta, strict=True))
        return np.array([known.get(column, 0.0) for column in columns])

    def _try(self, action: str, names: Sequence[str]) -> list[tuple[SelectionStep, Fit]]:
        models = [self.columns(self._toggled(name)) for name in names]
        fits = self.fitter.fit([(columns, self._carried(columns)) for columns in models])
        trials = []
        for name, fit in zip(names, fits, strict=True):
            chi2 = 2 * abs(fit.loglik - self.fit.loglik) / self.design_effect
            df = len(self.terms[name])
            step = SelectionStep(action, name, chi2, df, chi2_above(chi2, df), -2 * fit.loglik, fit.correct / self.n)
            trials.append((step, fit))
        return trials

    def _candidates(self) -> list[str]:
        names = [name for name in self.terms if name not in self.chosen]
        if len(names) <= SHORTLIST:
            return names
        every = self.columns(list(self.terms))
        at = self.fitter.derivatives_at(every, self._carried(every))

        def promise(name: str) -> tuple[float, float]:
            index = np.searchsorted(every, self.columns(self._toggled(name)))
            score = wald_chi2(at.gradient, at.information, index)
            return chi2_above(score / self.design_effect, len(self.terms[name])), -score

        return sorted(names, key=promise)[:SHORTLIST]

    def _doubtful(self) -> list[str]:
        covariance, columns = self.fit.covariance * self.design_effect, self.columns(self.chosen)

        def wald_p(name: str) -> float:
            index = np.searchsorted(columns, self.terms[name])
            return chi2_above(wald_chi2(self.fit.beta, covariance, index), len(index))

        return [name for name in self.chosen if wald_p(name) > SURE]


@dataclass(frozen=True)
class Patterns:
    """Rows grouped by equal feature values. Empty, with `overflowed` set, once there are more than MOST_PATTERNS."""

    keys: np.ndarray  # a 64-bit hash of the pattern
    p: Floats
    events: Floats
    n: Floats
    overflowed: bool = False

    @classmethod
    def grouped(cls, keys: np.ndarray, p: Floats, events: Floats, n: Floats) -> Self:
        distinct, first, group = np.unique(keys, return_index=True, return_inverse=True)
        if len(distinct) > MOST_PATTERNS:
            return cls(keys[:0].copy(), np.empty(0), np.empty(0), np.empty(0), overflowed=True)
        return cls(distinct, p[first], np.bincount(group, events).astype(float), np.bincount(group, n).astype(float))

    def __add__(self, other: Self) -> Self:
        if self.overflowed or other.overflowed:
            return self if self.overflowed else other
        return self.grouped(
            *(np.r_[getattr(self, name), getattr(other, name)] for name in ("keys", "p", "events", "n"))
        )


def count_patterns(passes: Passes, sample: str, design: Design, columns: Sequence[int], beta: Floats) -> Patterns:
    def task(batch: Batch) -> Patterns | None:
        rows = batch.rows
        if not len(rows):
            return None
        parts = [(row_hashes(x[1:], x.shape[1]), expit(beta.dot(x))) for _, x in design.matrices(rows, columns)]
        keys, p = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        weight = weights_of(rows)
        return Patterns.grouped(keys, p, weight * rows.outcome, weight)

    patterns = passes.run(task, sample)
    assert patterns is not None  # the fit has already seen rows
    return patterns


@dataclass(frozen=True)
class Refit:
    design: Design
    moments: Moments
    aliased: Mapping[int, Sequence[int]]  # columns left out, with those that determine them
    terms: Mapping[str, ColumnNumbers]  # the features in the model, with their columns
    columns: ColumnNumbers
    fit: Fit  # on standardised columns
    covariance: Floats
    robust: bool
    steps: Sequence[SelectionStep]
    patterns: Patterns | None  # None when there are too many

    def separated(self) -> dict[str, str]:
        """The columns, or a category's first level, whose rows hold one class only. Each gives its feature."""
        lost = {column for column, diverging in zip(self.columns, self.fit.diverging, strict=True) if diverging}
        features = {}
        for term in self.design.terms:
            if term.levels and 0 in lost and term.feature in self.terms and lost >= set(self.terms[term.feature]):
                features[f"{named(term.feature)}: {term.levels[0]} (the reference level)"] = term.feature
            else:
                features |= {self.design.names[column]: term.feature for column in term.columns if column in lost}
        return features

    def index(self, feature: str) -> np.ndarray:
        """Where the feature's coefficients stand in the fit."""
        return np.searchsorted(self.columns, self.terms[feature])


def fit_regression(fitter: Fitter, features: Profile, settings: Regression) -> Refit:
    """Raises Undefined where the fit as a whole means nothing. Separation within a few levels leaves the rest sound."""
    design = fitter.design
    moments = fitter.moments()
    aliased = moments.aliased()
    terms = {term.feature: [column for column in term.columns if column not in aliased] for term in design.terms}
    terms = {feature: columns for feature, columns in terms.items() if columns}

    steps: Sequence[SelectionStep] = ()
    if settings.selection == "forward_lr":
        selection = ForwardSelection(fitter, terms, moments)
        selection.run(settings)
        terms = {feature: columns for feature, columns in terms.items() if feature in selection.chosen}
        columns, fit, steps = selection.columns(selection.chosen), selection.fit, selection.steps
    else:
        columns = [column for column in range(len(design.names)) if column not in aliased]
        (fit,) = fitter.fit([(columns, moments.start(columns))])
    if fit.ending != "converged" and fit.correct >= moments.n * (1 - 1e-12):
        raise Undefined(f"there is complete separation: {listing(terms)} can predict every outcome perfectly")
    if fit.ending == "non-convergence":
        raise Undefined("the regression does not converge")

    covariance = fitter.covariance(columns, fit)
    patterns = None
    if moments.n <= MOST_PATTERNS or not any(_is_continuous(features[feature]) for feature in terms):
        counted = count_patterns(fitter.passes, fitter.sample, design, columns, fit.beta)
        patterns = None if counted.overflowed else counted
    return Refit(design, moments, aliased, terms, columns, fit, covariance, fitter.robust, steps, patterns)


def _is_continuous(feature: NumericProfile | CategoryProfile) -> bool:
    return isinstance(feature, NumericProfile) and not feature.exact


@dataclass(frozen=True)
class RegressionScorer:
    """The fitted regression as the model under review."""

    design: Design
    columns: ColumnNumbers
    beta: Floats

    def score_rows(self, rows: Rows) -> Rows:
        """The rows that can be scored, with their fitted probability as the score."""
        score = self.design.probability(rows, self.columns, self.beta)
        scored = replace(rows, score=score)
        known = ~np.isnan(score)
        return scored if known.all() else take(scored, np.flatnonzero(known))

    def score_batch(self, batch: Batch) -> Batch:
        rows = self.score_rows(batch.rows)
        population_only = None if batch.population_only is None else self.score_rows(batch.population_only)
        scored = replace(batch, rows=rows, population_only=population_only)
        if len(rows) == len(batch.rows):
            return scored
        lost_rows = len(batch.rows) - len(rows)
        lost_weight = weights_of(batch.rows).sum() - weights_of(rows).sum()
        return replace(
            scored,
            excluded_rows=batch.excluded_rows + Counter({UNSCORED: lost_rows}),
            excluded_weight={**batch.excluded_weight, UNSCORED: lost_weight},
        )
