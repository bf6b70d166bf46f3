"""Each feature's values in the reference sample, and its outcomes in the finest bins, which are frozen there."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from validator.batches.groupings import SumsByLevel
from validator.batches.reshape import weights_by_label
from validator.batches.rows import WHOLE, Batch, Floats, Labels, Rows
from validator.batches.values import EXACT, ValueCollector, weighted
from validator.engines.passes import Passes
from validator.errors import Undefined
from validator.models.design import CategoryProfile, NumericProfile, Profile
from validator.outcomes.kind import OutcomeKind
from validator.stats.sums import ClassCounts
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import cells_in

EXACT_VALUES = 20_000  # beyond so many distinct values, a feature's deciles come from rounded ones


def _numbers_seen(column: Floats, rows: Rows, sampling: bool) -> dict[str, Any]:
    missing = np.isnan(column)
    values = weighted(column, rows, sampling)
    if missing.any():
        values = values[~missing]
    collector = ValueCollector(EXACT_VALUES, {WHOLE: [values]}, len(values))
    collector.sorted_by_level()  # shrinks it while the batches still run side by side
    return {"values": collector, "missing": np.count_nonzero(missing)}


def _numeric_profile(values: ValueCollector, missing: int) -> NumericProfile:
    return NumericProfile(values.sorted_whole(), values.bits == EXACT, bool(missing))


@summary("once")
def feature_profile(gathering: Gathering, reference: str) -> Profile:
    """On the rows with an outcome."""
    if not gathering.config.features:
        return {}
    return profile_of(gathering, gathering.unscored, reference)


def profile_of(gathering: Gathering, passes: Passes, sample: str) -> Profile:
    kind, sampling = gathering.kind, gathering.sampling

    def task(batch: Batch) -> dict[str, Any] | None:
        rows = batch.rows
        if not len(rows):
            return None
        return {
            name: sum_by_level(kind, rows, column, sampling)
            if isinstance(column, Labels)
            else _numbers_seen(column, rows, sampling)
            for name, column in rows.features.items()
        }

    merged = passes.run(task, sample)
    if merged is None:
        raise Undefined(f"{sample} has no outcomes")
    return {name: _numeric_profile(**seen) if isinstance(seen, dict) else seen for name, seen in merged.items()}


def sum_by_level(kind: OutcomeKind, rows: Rows, labels: Labels, sampling: bool) -> CategoryProfile:
    """The outcomes in each level that has rows, or for rows without outcomes, their weights."""
    counts: Any = (weights_by_label if rows.outcome is None else kind.sum_by_label)(rows, labels, sampling)
    return SumsByLevel(labels.levels, counts).where(counts.n > 0)


@dataclass(frozen=True)
class NumericBins:
    edges: Floats  # of right-closed bins
    outcomes: ClassCounts  # in each bin, and last among the blanks
    starts: list[int]  # where each group of bins that is large enough to publish begins
    fitted_starts: list[int]  # the same with no regard to other samples, for the regression

    @property
    def varies(self) -> bool:
        """Whether the feature tells at least two such groups apart."""
        filled = np.r_[self.outcomes.n[:-1], 0]
        return int(np.count_nonzero(np.add.reduceat(filled, self.fitted_starts))) > 1


@summary()
def finest_bins(gathering: Gathering, sample: str) -> dict[str, NumericBins | CategoryProfile]:
    profile = gathering.need(feature_profile, sample)
    if not profile:
        return {}
    edges = {name: bin_edges(feature) for name, feature in profile.items() if isinstance(feature, NumericProfile)}
    kind, sampling = gathering.kind, gathering.sampling

    def bins_of(rows: Rows) -> dict[str, Labels]:
        return {name: binned(rows.features[name], edges[name]) for name in edges}  # type: ignore[arg-type]

    def task(batch: Batch) -> dict[str, CategoryProfile | ClassCounts]:
        rows = batch.rows
        return {
            name: sum_by_level(kind, rows, column, sampling)
            if isinstance(column, Labels)
            else kind.sum_by_label(rows, binned(column, edges[name]), sampling)
            for name, column in rows.features.items()
        }

    merged: dict = gathering.unscored.run(task, sample)
    counts = {name: merged[name].n for name in edges}
    for name, cells in cells_in(gathering, gathering.unscored, sample, bins_of, counts).items():
        starts, fitted_starts = cells.starts(blanks_last=True), cells.alone().starts(blanks_last=True)
        merged[name] = NumericBins(edges[name], merged[name], starts, fitted_starts)
    return merged


def bin_edges(feature: NumericProfile) -> Floats:
    """The deciles, or each value of a feature that has ten or fewer."""
    values = feature.values.collapsed().values
    if not len(values):
        return values
    if len(values) <= 10 and feature.exact:
        return np.r_[np.nextafter(values[0], -np.inf), values]
    edges = np.unique(feature.values.quantiles(10)[1:-1])
    if edges[-1] == values[-1]:  # the highest value is common, and gets a bin of its own
        return np.union1d(edges, values[-2:-1])
    return edges


def binned(column: Floats, edges: Floats) -> Labels:
    blank_bin = len(edges) + 1
    # For so few edges, to compare with each is faster than a search.
    codes = (column > edges[:, None]).view(np.uint8).sum(axis=0, dtype=np.uint8)
    codes[np.isnan(column)] = blank_bin
    return Labels.numbered(codes, blank_bin + 1)
