"""Measures across the groups of a breakdown: their AUCs together, the AUC of bins, and moves between grades."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.stats.basics import Floats
from validator.stats.discrimination import Auc, Runs, auc
from validator.stats.sums import ClassCounts


@dataclass(frozen=True)
class MeanAuc:
    value: float
    variance: float


def mean_auc(aucs: Sequence[Auc | None]) -> MeanAuc:
    """With s each group's share of the events: Σ s AUC, whose variance is Σ s² Var(AUC).

    A group with no AUC or no variance is left out. With none left, both are NaN.
    """
    known = [group for group in aucs if group and group.variance >= 0]
    if not known:
        return MeanAuc(math.nan, math.nan)
    events = np.array([group.effective_events for group in known])
    values = np.array([group.value for group in known])
    variances = np.array([group.variance for group in known])
    shares = events / events.sum()
    return MeanAuc(float(shares @ values), float(shares**2 @ variances))


def auc_of_bins(bins: ClassCounts, weights_of_evidence: Floats) -> Auc:
    """The AUC of a score that ranks the bins by their weight of evidence, the highest being the safest."""
    ranked = bins[np.argsort(-weights_of_evidence, kind="stable")]
    ranks = np.arange(len(ranked), dtype=float)
    return auc(Runs(ranks, ranked.events, ranked.others, ranked.events_sq, ranked.others_sq))


@dataclass(frozen=True)
class MigrationShares:
    unchanged: float
    riskier: float
    safer: float


def migration_shares(matrix: Floats, totals: Floats) -> MigrationShares:
    """The counts on, above and below the diagonal, over all who began in a grade. Grades stand safest first.

    `totals` are the whole starting rows, with those who have since left the scale, as in ECB, 2.5.5.1-2.
    """
    everyone = totals.sum()
    return MigrationShares(
        unchanged=np.diag(matrix).sum() / everyone,
        riskier=np.triu(matrix, 1).sum() / everyone,
        safer=np.tril(matrix, -1).sum() / everyone,
    )
