"""Forward selection by likelihood ratio. A category enters and leaves with all its levels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from validator.batches.rows import Floats
from validator.config.score import Regression
from validator.models.regression.design import ColumnNumbers
from validator.models.regression.fitter import Fitter
from validator.stats.basics import chi2_above
from validator.stats.logistic import Fit, Moments, inverse, wald_chi2

SHORTLIST = 12  # with more candidates than this, the best by score test are the ones fitted
SURE = 1e-6  # a term with a smaller Wald p-value is not tried for removal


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
