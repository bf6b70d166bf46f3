"""The logistic regression of the outcome on the features, and the scores that it gives."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from validator.batches.reshape import take, weights_of
from validator.batches.rows import Batch, Floats, Rows
from validator.config.score import Regression
from validator.data.design import Design
from validator.data.features import Numeric, Profile
from validator.data.fitter import Columns, Fitter
from validator.data.patterns import MOST_PATTERNS, Patterns, patterns
from validator.data.stepwise import Selection, Step
from validator.engines.passes import Passes, Summary
from validator.errors import Undefined
from validator.stats.logistic import Fit, Moments
from validator.text import listing

UNSCORED = "missing feature or unseen level"


@dataclass(frozen=True)
class Refit:
    design: Design
    moments: Moments
    aliased: Mapping[int, Sequence[int]]  # columns left out, with those that determine them
    terms: Mapping[str, Columns]  # the features in the model, with their columns
    columns: Columns
    fit: Fit  # on standardised columns
    covariance: Floats
    robust: bool
    steps: Sequence[Step]
    patterns: Patterns | None  # None when there are too many

    @property
    def failure(self) -> str:
        """Why the fit as a whole means nothing, or "". Separation within a few levels leaves the rest sound."""
        if self.fit.ending == "converged":
            return ""
        if self.fit.correct >= self.moments.n * (1 - 1e-12):
            return f"there is complete separation: {listing(self.terms)} can tell the outcome of every row"
        return "the regression ends in non-convergence" if self.fit.ending == "non-convergence" else ""

    def separated(self) -> list[str]:
        """The columns, or a category's first level, whose rows hold one class only."""
        lost = {column for column, diverging in zip(self.columns, self.fit.diverging, strict=True) if diverging}
        names = []
        for term in self.design.terms:
            if term.levels and 0 in lost and term.feature in self.terms and lost >= set(self.terms[term.feature]):
                names.append(f"{term.feature}: {term.levels[0]} (the reference level)")
            else:
                names += [self.design.names[column] for column in term.columns if column in lost]
        return names

    def index(self, feature: str) -> np.ndarray:
        """Where the feature's coefficients stand in the fit."""
        return np.searchsorted(self.columns, self.terms[feature])


def refit(fitter: Fitter, features: Profile, settings: Regression) -> Refit:
    design = fitter.design
    moments = Moments.at_zero(fitter.at(range(len(design.names)), np.zeros(len(design.names))))
    if min(moments.events, moments.n - moments.events) < 1e-9 * moments.n:
        raise Undefined("the rows that have every feature hold one class only")
    aliased = moments.aliased()
    terms = {term.feature: kept for term in design.terms if (kept := [c for c in term.columns if c not in aliased])}
    steps: Sequence[Step] = ()
    if settings.selection == "forward_lr":
        selection = Selection(fitter, terms, moments)
        selection.run(settings)
        terms = {name: kept for name, kept in terms.items() if name in selection.chosen}
        columns, fit, steps = selection.columns(selection.chosen), selection.fit, selection.steps
    else:
        columns = [column for column in range(len(design.names)) if column not in aliased]
        (fit,) = fitter.fit([(columns, moments.start(columns))])
    covariance = fit.covariance
    if fitter.robust:
        covariance = covariance @ fitter.meat(columns, fit.beta) @ covariance
    continuous = any(isinstance(values := features[name], Numeric) and not values.exact for name in terms)
    found = None
    if not (continuous and moments.n > MOST_PATTERNS):
        found = patterns(fitter.passes, fitter.sample, design, columns, fit.beta)
    found = None if found is None or found.overflowed else found
    return Refit(design, moments, aliased, terms, columns, fit, covariance, fitter.robust, steps, found)


@dataclass(frozen=True)
class Scorer:
    design: Design
    columns: Columns
    beta: Floats

    def rows(self, rows: Rows) -> Rows:
        score = self.design.probability(rows, self.columns, self.beta)
        scored, known = replace(rows, score=score), ~np.isnan(score)
        return scored if known.all() else take(scored, np.flatnonzero(known))

    def batch(self, batch: Batch) -> Batch:
        rows = self.rows(batch.rows)
        batch = replace(batch, indeterminate=None if batch.indeterminate is None else self.rows(batch.indeterminate))
        if len(rows) == len(batch.rows):
            return replace(batch, rows=rows)
        lost = weights_of(batch.rows, False)[0].sum() - weights_of(rows, False)[0].sum()
        return replace(
            batch,
            rows=rows,
            excluded_rows=batch.excluded_rows + Counter({UNSCORED: len(batch.rows) - len(rows)}),
            excluded_weight={**batch.excluded_weight, UNSCORED: lost},
        )


@dataclass(frozen=True)
class Scored:
    """Passes in which each row carries the regression's probability as its score."""

    passes: Passes
    scorer: Scorer

    def run(self, task: Callable[[Batch], Summary], sample: str) -> Summary:
        scorer = self.scorer  # a task travels to executors, and must not take the engine with it
        return self.passes.run(lambda batch: task(scorer.batch(batch)), sample)

    def run_by_borrower(self, task: Callable[[dict[str, Rows]], Summary]) -> Summary:
        scorer = self.scorer
        return self.passes.run_by_borrower(
            lambda group: task({name: scorer.rows(rows) for name, rows in group.items()})
        )
