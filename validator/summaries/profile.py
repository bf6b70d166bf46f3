"""Each feature's values or levels in the reference sample."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from validator.batches.collector import ValueCollector
from validator.batches.levels import SumsByLevel
from validator.batches.reshape import weighted, weights_by_label
from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.batches.values import EXACT, WHOLE
from validator.engines.passes import Passes
from validator.errors import Undefined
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
    """On the rows with an outcome."""
    if not gathering.config.features:
        return {}
    return profile_of(gathering, gathering.unscored, reference)


def profile_of(gathering: Gathering, passes: Passes, sample: str) -> Profile:
    kind, sampling = gathering.kind, gathering.sampling

    def task(batch: Batch) -> dict[str, _NumbersSeen | CategoryProfile] | None:
        rows = batch.rows
        if not len(rows):
            return None
        return {
            name: sum_by_level(kind, rows, column, sampling)
            if isinstance(column, Labels)
            else _NumbersSeen.of(column, rows, sampling)
            for name, column in rows.features.items()
        }

    merged = passes.run(task, sample)
    if merged is None:
        raise Undefined(f"{sample} has no outcomes")
    return {name: seen.profile() if isinstance(seen, _NumbersSeen) else seen for name, seen in merged.items()}


def sum_by_level(kind: OutcomeKind, rows: Rows, labels: Labels, sampling: bool) -> CategoryProfile:
    """The outcomes in each level that has rows, or for rows without outcomes, their weights."""
    counts: Any = (weights_by_label if rows.outcome is None else kind.sum_by_label)(rows, labels, sampling)
    return SumsByLevel(labels.levels, counts).where(counts.n > 0)
