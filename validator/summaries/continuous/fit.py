"""Sums over the whole sample that need its means or its ranks first."""

from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from validator.batches.collector import ValueCollector
from validator.batches.reshape import variance_weights_of, weighted, weights_of
from validator.batches.rows import Batch, Floats
from validator.batches.values import WeightedValues
from validator.outcomes.continuous.bands import cell_floors, cells_of
from validator.outcomes.continuous.tally import EXACT_RANKS, EstimateTally
from validator.stats.continuous.fit import FitSums, RankSums
from validator.summaries.base import Gathering, summary
from validator.summaries.exposure.amounts import exposure_amounts, owed
from validator.summaries.scores import score_tally


def estimate_tally(gathering: Gathering, sample: str) -> EstimateTally:
    return cast(EstimateTally, gathering.need(score_tally, sample))


@summary()
def fit_sums(gathering: Gathering, sample: str) -> FitSums:
    whole, sampling = estimate_tally(gathering, sample).whole, gathering.sampling
    means = whole.mean_actual.item(), whole.mean_predicted.item()

    def task(batch: Batch) -> FitSums:
        rows = batch.rows
        assert rows.score is not None
        return FitSums.of(rows.outcome, rows.score, means, weights_of(rows), variance_weights_of(rows, sampling))

    return gathering.passes.run(task, sample)


@dataclass(frozen=True)
class _MidRanks:
    floors: Floats
    ranks: Floats  # of each cell, as a share of the sample less a half

    @classmethod
    def among(cls, values: WeightedValues, floors: Floats) -> Self:
        shares = values.between(values.cut_at(floors[1:], closed="left")) / values.total
        return cls(floors, shares.cumsum() - shares / 2 - 0.5 if len(shares) > 1 else np.zeros(1))

    def of(self, values: Floats) -> Floats:
        return self.ranks[cells_of(values, self.floors)]


@summary()
def rank_sums(gathering: Gathering, sample: str) -> RankSums:
    tally, sampling = estimate_tally(gathering, sample), gathering.sampling

    def collect(batch: Batch) -> ValueCollector:
        rows = batch.rows
        return ValueCollector.of_scores(weighted(rows.outcome, rows, sampling))

    realised = gathering.passes.run(collect, sample).sorted_whole()
    by_outcome = _MidRanks.among(realised, cell_floors(realised, EXACT_RANKS))
    by_estimate = _MidRanks.among(tally.pooled, tally.floors)
    mean = tally.whole.mean_actual.item()

    def task(batch: Batch) -> RankSums:
        rows = batch.rows
        assert rows.score is not None
        return RankSums.of(
            rows.outcome - mean, by_outcome.of(rows.outcome), by_estimate.of(rows.score), weights_of(rows)
        )

    return gathering.passes.run(task, sample)


@dataclass(frozen=True)
class ExposureErrors:
    realised: float  # Σ exposure × y
    estimated: float
    mad: float  # Σ exposure × |d| / Σ exposure

    @property
    def shortfall(self) -> float:
        """Positive where the estimates are too low."""
        return 1 - self.estimated / self.realised if self.realised else np.nan


@summary()
def exposure_errors(gathering: Gathering, sample: str) -> ExposureErrors | None:
    """None without exposures, or where their sum or that of the losses is withheld."""
    if not gathering.config.exposure:
        return None
    book = gathering.need(exposure_amounts, sample)
    whole = book.whole
    if not whole.exposure > 0 or np.isnan(whole.event_exposure):
        return None
    absolute = gathering.passes.run(
        lambda batch: float(owed(batch.rows) @ np.abs(batch.rows.outcome - batch.rows.score)), sample
    )
    mad = absolute / book.dates / whole.exposure
    return ExposureErrors(float(whole.event_exposure), float(whole.expected_exposure), float(mad))
