"""The passes of a logistic fit. Each Newton step is one pass, whose summary is a gradient and a matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.batches.reshape import weights_of
from validator.batches.rows import Batch, Floats, Rows
from validator.data.borrowers import first_rows
from validator.data.design import Design
from validator.engines.passes import Passes, merge, over_rows
from validator.errors import Undefined
from validator.stats.basics import expit
from validator.stats.logistic import Derivatives, Fit, derivatives, fit_many

Columns = Sequence[int]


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

    def evaluate(self, models: dict[int, tuple[Columns, Floats]]) -> dict[int, Derivatives]:
        design = self.design
        union = sorted({column for columns, _ in models.values() for column in columns})
        picks = {
            key: slice(None) if len(c) == len(union) else np.searchsorted(union, c) for key, (c, _) in models.items()
        }

        def task(batch: Batch) -> dict[int, Derivatives]:
            rows, total = design.complete(batch.rows), dict[int, Derivatives]()
            for part, matrix in design.matrices(rows, union):
                weight = None if rows.weight is None else rows.weight[part]
                for key, (_, beta) in models.items():
                    x = matrix[picks[key]]
                    merge(total, {key: derivatives(x, beta @ x, rows.outcome[part], weight)})
            return total

        if not (found := self.passes.run(task, self.sample)):
            raise Undefined("no row has every numeric feature")
        return found

    def at(self, columns: Columns, beta: Floats) -> Derivatives:
        return self.evaluate({0: (columns, beta)})[0]

    def fit(self, models: Sequence[tuple[Columns, Floats]]) -> list[Fit]:
        """Fit each set of columns from its start."""
        return fit_many(
            lambda betas: self.evaluate({key: (models[key][0], beta) for key, beta in betas.items()}),
            [start for _, start in models],
        )

    def meat(self, columns: Columns, beta: Floats) -> Floats:
        """The middle of the sandwich: products of each borrower's, or each row's, share of the gradient."""
        design, sampling, clustered = self.design, self.sampling, self.clustered

        def products(rows: Rows) -> Floats:
            rows, total = design.complete(rows), np.zeros((len(columns), len(columns)))
            weight = np.sqrt(weights_of(rows, sampling)[1])
            for part, x in design.matrices(rows, columns, whole=clustered) if len(rows) else ():
                shares = x * (weight[part] * (rows.outcome[part] - expit(beta @ x)))
                shares = np.add.reduceat(shares, first_rows(rows), axis=1) if clustered else shares
                total += shares @ shares.T
            return total

        return over_rows(self.passes, self.sample, products, clustered)
