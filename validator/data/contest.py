"""The score and its challengers on the rows that have them all, with the covariances that pair them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.batches.reshape import counts_of, take, weights_of
from validator.batches.rows import Batch, Floats, Rows
from validator.data.borrowers import first_rows
from validator.data.scale import Scale
from validator.data.tally import Piles, Tally
from validator.engines.passes import Passes, over_rows
from validator.stats.calibration import brier_score
from validator.stats.discrimination import Difference, bessel
from validator.threads import threaded

AUC, BRIER = 0, 1


@dataclass(frozen=True)
class Contest:
    """The first model is the score."""

    tallies: Sequence[Tally]
    briers: Floats  # NaN for a model that states no probability
    covariances: Floats  # [with rows taken singly or by borrower, AUC or Brier, model, model]

    def difference(self, measure: int, values: Sequence[float], first: int, second: int) -> Difference:
        c = self.covariances[:, measure]
        variance = (c[:, first, first] + c[:, second, second] - 2 * c[:, first, second]).max()
        return Difference(values[first] - values[second], float(variance))


def _common(rows: Rows) -> tuple[Rows, list[Floats]]:
    missing = np.any([np.isnan(score) for score in rows.challengers.values()], axis=0)
    rows = take(rows, np.flatnonzero(~missing)) if missing.any() else rows
    assert rows.score is not None
    return rows, [rows.score, *rows.challengers.values()]


def contest(passes: Passes, sample: str, scales: Sequence[Scale], sampling: bool, clustered: bool) -> Contest | None:
    """None where those rows lack a class."""

    def pile(batch: Batch) -> dict[int, Piles]:
        rows, scores = _common(batch.rows)
        return {model: Piles.of(counts_of(score, rows, sampling), rows.outcome) for model, score in enumerate(scores)}

    piles = passes.run(pile, sample)
    tallies = list(threaded(lambda model: piles[model].whole(scales[model]), range(len(scales))))
    runs = tallies[0].runs
    if not (runs.events.any() and runs.others.any()):
        return None
    rankings = list(threaded(Tally.ranking, tallies))
    n = sum(runs.classes())
    briers = np.array([brier_score(tally.forecasts, n) if tally.scale.has_probability else np.nan for tally in tallies])
    corrections = np.array([bessel(size) for size in reversed(runs.sizes())])  # for a non-event, then an event

    def products(rows: Rows) -> Floats:
        rows, scores = _common(rows)
        shares = np.zeros((2, len(scores), len(rows)))
        total = np.zeros((2, 2, len(scores), len(scores)))
        for model, (ranking, score) in enumerate(zip(rankings, scores, strict=True)):
            shares[AUC, model] = ranking.influence(score, rows.outcome)
            if ranking.scale.has_probability:
                shares[BRIER, model] = ((rows.outcome - ranking.scale.probability(score)) ** 2 - briers[model]) / n
        square = weights_of(rows, sampling)[1]
        total[0] = (shares * (square * corrections[rows.outcome.view(np.uint8)])) @ shares.transpose(0, 2, 1)
        if clustered and len(rows):
            together = np.add.reduceat(shares * np.sqrt(square), first_rows(rows), axis=2)
            total[1] = together @ together.transpose(0, 2, 1)
        return total

    return Contest(tallies, briers, over_rows(passes, sample, products, clustered))
