"""Each feature's outcomes in the finest bins, which are frozen on the reference sample. Checks read `features`."""

from dataclasses import dataclass

import numpy as np

from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.models.inputs import CategoryProfile, NumericProfile
from validator.stats.sums import ClassCounts
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import cells_in
from validator.summaries.profile import feature_profile, sum_by_level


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
