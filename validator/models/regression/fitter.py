"""The passes of a logistic fit. Each Newton step is one pass, whose summary is a gradient and a matrix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from validator.batches.borrowers import first_rows
from validator.batches.reshape import variance_weights_of
from validator.batches.rows import Batch, Floats, Rows
from validator.engines.passes import Passes, merge, over_rows
from validator.errors import Undefined
from validator.models.regression.design import ColumnNumbers, Design
from validator.stats.basics import expit
from validator.stats.logistic import Derivatives, Fit, Moments, derivatives, fit_many


@dataclass(frozen=True)
class Fitter:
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
            raise Undefined("the rows hold one class only")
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
