"""The logistic regression of the outcome on the features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from validator.batches.rows import Floats
from validator.config.score import Regression
from validator.errors import Undefined
from validator.models.inputs import CategoryProfile, NumericProfile, Profile
from validator.models.regression.design import ColumnNumbers, Design
from validator.models.regression.fitter import Fitter
from validator.models.regression.patterns import MOST_PATTERNS, Patterns, count_patterns
from validator.models.regression.stepwise import ForwardSelection, SelectionStep
from validator.stats.logistic import Fit, Moments
from validator.text import listing, named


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
        raise Undefined(f"there is complete separation: {listing(terms)} can tell the outcome of every row")
    if fit.ending == "non-convergence":
        raise Undefined("the regression ends in non-convergence")

    covariance = fitter.covariance(columns, fit)
    patterns = None
    if moments.n <= MOST_PATTERNS or not any(_is_continuous(features[feature]) for feature in terms):
        counted = count_patterns(fitter.passes, fitter.sample, design, columns, fit.beta)
        patterns = None if counted.overflowed else counted
    return Refit(design, moments, aliased, terms, columns, fit, covariance, fitter.robust, steps, patterns)


def _is_continuous(feature: NumericProfile | CategoryProfile) -> bool:
    return isinstance(feature, NumericProfile) and not feature.exact
