"""The fitted regression as the model under review."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from validator.batches.reshape import take, weights_of
from validator.batches.rows import Batch, Floats, Rows
from validator.models.regression.design import ColumnNumbers, Design

UNSCORED = "unseen level"


@dataclass(frozen=True)
class RegressionScorer:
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
