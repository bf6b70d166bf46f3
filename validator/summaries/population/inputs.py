"""The population's inputs, in bins frozen on the reference sample: how often they are blank, and their drift."""

from dataclasses import dataclass

import numpy as np

from validator.batches.reshape import population
from validator.batches.rows import OTHER, Floats, Labels, Rows
from validator.models.inputs import NumericProfile
from validator.summaries.base import Gathering, summary
from validator.summaries.bins import bin_edges, binned
from validator.summaries.features import CategoryBins, interval_label, level_order
from validator.summaries.population.counts import PopulationCounts, count_population
from validator.summaries.population.drift import Drift, drift_baseline, drift_of
from validator.summaries.population.people import has_others, passes_over
from validator.summaries.profile import feature_profile, profile_of
from validator.summaries.totals import sample_totals

Bins = Floats | CategoryBins  # a number's are known by their edges


@dataclass(frozen=True)
class InputDrift:
    drift: Drift
    labels: list[str]  # of its bins


@summary("deciding")
def input_drifts(gathering: Gathering, sample: str) -> dict[str, InputDrift] | None:
    baseline = gathering.need(drift_baseline, sample)
    if baseline is None:
        return None
    before, now = (gathering.need(_input_counts, name) for name in (baseline.sample, sample))
    drifts = {}
    for name, bins in gathering.need(_input_bins, sample).items():
        drift = drift_of(gathering, sample, before[name], now[name], in_order=not isinstance(bins, CategoryBins))
        cells = [np.flatnonzero(drift.places == place) for place in range(len(drift.now))]
        drifts[name] = InputDrift(drift, [_label(bins, group) for group in cells])
    return drifts


@summary()
def missing_shares(gathering: Gathering, sample: str) -> dict[str, float]:
    """By feature. Its last cell holds its blanks."""
    counts = {name: counted.exact.n for name, counted in gathering.need(_input_counts, sample).items()}
    return {name: float(cells[:, -1].sum() / cells.sum()) for name, cells in counts.items()}


def _label(bins: Bins, cells: np.ndarray) -> str:
    if isinstance(bins, CategoryBins):
        return bins.labels[cells[0]] if len(cells) == 1 else OTHER
    return interval_label(bins, cells[0], cells[-1] + 1)


@summary("once")
def _input_bins(gathering: Gathering, reference: str) -> dict[str, Bins]:
    """A number has the edges of its table of outcomes, as two tables cut slightly apart would show the rows between."""
    with_outcomes = gathering.need(sample_totals, reference).has_outcomes
    profile = dict(gathering.need(feature_profile, reference)) if with_outcomes else {}
    if has_others(gathering, reference):
        everyone = profile_of(gathering, passes_over(gathering.unscored, population), reference)
        profile = {**everyone, **{name: seen for name, seen in profile.items() if isinstance(seen, NumericProfile)}}
    return {
        name: bin_edges(seen)
        if isinstance(seen, NumericProfile)
        else CategoryBins.of(seen, level_order(gathering.config, name))
        for name, seen in profile.items()
    }


@summary()
def _input_counts(gathering: Gathering, sample: str) -> dict[str, PopulationCounts]:
    all_bins = gathering.need(_input_bins, sample)

    def cells_of(rows: Rows) -> dict[str, Labels]:
        return {name: _cells(rows.features[name], bins) for name, bins in all_bins.items()}

    return count_population(gathering, gathering.unscored, sample, cells_of)


def _cells(column: Floats | Labels, bins: Bins) -> Labels:
    if isinstance(column, Labels) and isinstance(bins, CategoryBins):
        cells = np.array([bins.labels.index(bins.bin_of(level)) for level in column.levels], np.uint8)
        return Labels.numbered(cells.take(column.codes), len(bins.labels))
    return binned(column, bins)  # type: ignore[arg-type]
