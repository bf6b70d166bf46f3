"""Each feature's values or levels in the reference sample."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from validator.batches.levels import SumsByLevel
from validator.batches.reshape import weighted
from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.batches.values import EXACT, WHOLE, ValueCollector
from validator.models.inputs import CategoryProfile, NumericProfile, Profile
from validator.outcomes.kind import OutcomeKind
from validator.summaries.base import Gathering, summary

EXACT_VALUES = 20_000  # beyond so many distinct values, a feature's deciles come from rounded ones


@dataclass
class _NumbersSeen:
    collector: ValueCollector
    has_missing: bool

    @classmethod
    def of(cls, column: Floats, rows: Rows, sampling: bool) -> Self:
        missing = np.isnan(column)
        values = weighted(column, rows, sampling)
        if missing.any():
            values = values[~missing]
        collector = ValueCollector(EXACT_VALUES, {WHOLE: [values]}, len(values))
        collector.sorted_by_level()  # shrinks it while the batches still run side by side
        return cls(collector, bool(missing.any()))

    def __iadd__(self, other: Self) -> Self:
        self.collector += other.collector
        self.has_missing |= other.has_missing
        return self

    def profile(self) -> NumericProfile:
        values = self.collector.sorted_whole()
        return NumericProfile(values, self.collector.bits == EXACT, self.has_missing)


@summary("once")
def feature_profile(gathering: Gathering, reference: str) -> Profile:
    if not gathering.config.features:
        return {}
    kind, sampling = gathering.kind, gathering.sampling

    def task(batch: Batch) -> dict[str, _NumbersSeen | CategoryProfile]:
        rows = batch.rows
        return {
            name: sum_by_level(kind, rows, column, sampling)
            if isinstance(column, Labels)
            else _NumbersSeen.of(column, rows, sampling)
            for name, column in rows.features.items()
        }

    merged = gathering.passes.run(task, reference)
    return {name: seen.profile() if isinstance(seen, _NumbersSeen) else seen for name, seen in merged.items()}


def sum_by_level(kind: OutcomeKind, rows: Rows, labels: Labels, sampling: bool) -> CategoryProfile:
    """The outcomes in each level that has rows."""
    counts = kind.sum_by_label(rows, labels, sampling)
    return SumsByLevel(labels.levels, counts).where(counts.n > 0)
