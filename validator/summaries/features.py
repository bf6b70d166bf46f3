"""Each feature's counts in bins that are frozen on the reference sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from validator.batches.rows import MISSING, Batch, Floats, Labels
from validator.models.inputs import CategoryProfile, NumericProfile
from validator.stats.sums import ClassCounts
from validator.summaries.base import Gathering, summary
from validator.summaries.profile import feature_profile, sum_by_level
from validator.text import number

MOST_LEVELS = 20  # rarer levels share a bin
LEAST_ROWS = 5  # a level with fewer is never named, as it could be a borrower's identifier
OTHER, UNSEEN = "(other)", "(unseen)"


@dataclass(frozen=True)
class BinnedFeature:
    """One feature in one sample. The last bin is MISSING."""

    labels: Sequence[str]
    outcomes: ClassCounts  # in each bin
    levels: Mapping[str, ClassCounts]  # of a category, before rare ones were pooled

    @property
    def counts(self) -> Floats:
        return self.outcomes.n

    @cached_property
    def shares(self) -> Floats:
        return self.counts / self.counts.sum()


@summary()
def feature_bins(gathering: Gathering, sample: str) -> dict[str, BinnedFeature]:
    profile = gathering.need(feature_profile, sample)
    if not profile:
        return {}
    edges = {name: _edges(feature) for name, feature in profile.items() if isinstance(feature, NumericProfile)}
    labels = {name: (*_interval_labels(edges[name]), MISSING) for name in edges}
    kind, sampling = gathering.kind, gathering.sampling

    def task(batch: Batch) -> dict[str, CategoryProfile | ClassCounts]:
        rows = batch.rows
        return {
            name: sum_by_level(kind, rows, column, sampling)
            if isinstance(column, Labels)
            else kind.sum_by_label(rows, Labels(_bin_codes(column, edges[name]), labels[name]), sampling)
            for name, column in rows.features.items()
        }

    bins = {}
    for name, counts in gathering.passes.run(task, sample).items():
        reference = profile[name]
        if isinstance(counts, ClassCounts):
            bins[name] = BinnedFeature(list(labels[name]), counts, {})
        elif not isinstance(reference, NumericProfile):
            bins[name] = _category_bins(counts, reference)
    return bins


def _edges(feature: NumericProfile) -> Floats:
    """Right-closed bins: the deciles, or each value of a feature that has ten or fewer."""
    values = feature.values.collapsed().values
    if not len(values):
        return values
    if len(values) <= 10 and feature.exact:
        return np.r_[np.nextafter(values[0], -np.inf), values]
    edges = np.unique(feature.values.quantiles(10)[1:-1])
    if edges[-1] == values[-1]:  # the highest value is common, and gets a bin of its own
        return np.union1d(edges, values[-2:-1])
    return edges


def _bin_codes(column: Floats, edges: Floats) -> np.ndarray:
    missing_bin = np.uint8(len(edges) + 1)
    codes = np.isnan(column).view(np.uint8) * missing_bin
    for edge in edges:  # for so few edges, faster than a search
        codes += (column > edge).view(np.uint8)
    return codes


def _interval_labels(edges: Floats) -> list[str]:
    if not len(edges):
        return ["any value"]
    by_value = len(edges) > 1 and np.nextafter(edges[0], np.inf) == edges[1]
    shown = edges[1:] if by_value else edges
    texts = [number(edge) for edge in shown]
    if len(set(texts)) < len(texts):
        texts = [f"{edge:,.12g}" for edge in shown]
    if by_value:  # a value that the reference sample lacks joins the next one up
        return [f"under {texts[0]}", *texts, f"over {texts[-1]}"]
    return [f"up to {texts[0]}", *(f"over {low} to {high}" for low, high in pairwise(texts)), f"over {texts[-1]}"]


def _category_bins(levels: CategoryProfile, reference: CategoryProfile) -> BinnedFeature:
    """The reference sample's commonest levels have a bin each."""
    large = reference.where(reference.sums.effective_n >= LEAST_ROWS)
    sizes = {level: size for level, size in zip(large.levels, large.sums.n, strict=True) if level != MISSING}
    commonest = sorted(sizes, key=lambda level: (-sizes[level], level))[:MOST_LEVELS]
    labels = [*sorted(commonest), OTHER, UNSEEN, MISSING]
    known = set(reference.levels)
    # Among many rare levels, new ones turn up by chance and are no sign of drift.
    many = len(known - {MISSING}) > MOST_LEVELS

    def bin_of(level: str) -> int:
        if level in commonest or level == MISSING:
            return labels.index(level)
        return len(commonest) if level in known or many else len(commonest) + 1

    outcomes = levels.sums.regrouped([bin_of(level) for level in levels], len(labels))
    return BinnedFeature(labels, outcomes, levels)
