"""Each feature's bins as they are published, in a sample and in the reference sample beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from validator.batches.levels import SumsByLevel
from validator.batches.rows import MISSING, OTHER, Floats
from validator.models.inputs import CategoryProfile
from validator.stats.basics import ratio
from validator.stats.stability import Divergence, divergence
from validator.stats.sums import ClassCounts
from validator.summaries.base import Gathering, summary
from validator.summaries.bins import NumericBins, finest_bins
from validator.summaries.design_effects import design_effects
from validator.summaries.disclosure import rules
from validator.summaries.disclosure.categories import published_categories
from validator.summaries.disclosure.pooling import Pooling
from validator.text import number

MOST_LEVELS = 20  # rarer levels share a bin
LEAST_LEVEL_ROWS = 5  # so does a level with fewer in the reference sample, whose share there is mostly noise
UNSEEN = "(unseen)"


@dataclass(frozen=True)
class BinnedFeature:
    labels: Sequence[str]
    outcomes: ClassCounts  # in each bin
    reference: ClassCounts  # the reference sample's, in the same bins
    drift: Divergence  # from the reference sample. Its value is that of the bins before any were joined.
    missing_share: float
    levels: Mapping[str, ClassCounts]  # every level of a category that can be published, however rare

    @property
    def counts(self) -> Floats:
        return self.outcomes.n

    @property
    def shares(self) -> Floats:
        return self.counts / self.counts.sum()

    @property
    def reference_shares(self) -> Floats:
        return self.reference.n / self.reference.n.sum()


@summary()
def feature_bins(gathering: Gathering, sample: str) -> dict[str, BinnedFeature]:
    if not gathering.config.features:
        return {}
    pair = gathering.gathered.reference, sample
    before, now = (gathering.need(finest_bins, name) for name in pair)
    size_effects = [gathering.need(design_effects, name).size for name in pair]
    features = {}
    for name, bins in now.items():
        reference = before[name]
        if isinstance(bins, NumericBins) and isinstance(reference, NumericBins):
            features[name] = _numeric(reference, bins, size_effects)
        elif isinstance(bins, SumsByLevel) and isinstance(reference, SumsByLevel):
            poolings = gathering.need(published_categories, sample)
            features[name] = _category(reference, bins, [poolings[one][name] for one in pair], size_effects)
    return features


def _drift(reference: ClassCounts, counts: ClassCounts, size_effects: Sequence[float]) -> Divergence:
    reference_effect, own_effect = size_effects
    sizes = float(reference.total().effective_n) / reference_effect, float(counts.total().effective_n) / own_effect
    return divergence(reference.n, counts.n, sizes)


def _numeric(reference: NumericBins, bins: NumericBins, size_effects: Sequence[float]) -> BinnedFeature:
    starts = sorted(set(reference.starts) & set(bins.starts))
    places = rules.places_of(starts, len(bins.outcomes))
    return BinnedFeature(
        labels=[_interval_label(bins.edges, start, stop) for start, stop in pairwise([*starts, len(places)])],
        outcomes=bins.outcomes.regrouped(places, len(starts)),
        reference=reference.outcomes.regrouped(places, len(starts)),
        drift=_drift(reference.outcomes, bins.outcomes, size_effects).regrouped(places, len(starts)),
        missing_share=float(bins.outcomes.n[-1] / bins.outcomes.n.sum()),
        levels={},
    )


def _interval_label(edges: Floats, start: int, stop: int) -> str:
    """For the bins from `start` up to `stop`. Bin k ends at edge k, and the one after the last holds the blanks."""
    blank_bin = len(edges) + 1
    if start == blank_bin:
        return MISSING
    if stop > blank_bin:
        return f"{_interval_label(edges, start, blank_bin)}, or {MISSING}"
    # With a bin for each value, the first edge lies just under the first value.
    by_value = len(edges) > 1 and np.nextafter(edges[0], np.inf) == edges[1]
    shown = np.r_[edges[1], edges[1:]] if by_value else edges
    texts = [number(edge) for edge in shown]
    if len(set(texts)) < len(set(shown)):
        texts = [f"{edge:,.12g}" for edge in shown]
    if by_value and stop == start + 1 and stop < blank_bin:  # a value that the reference sample lacks joins the next
        return texts[start] if start else f"under {texts[0]}"
    low = f"over {texts[start - 1]}" if start > by_value else ""
    high = texts[stop - 1] if stop < blank_bin else ""
    if low and high:
        return f"{low} to {high}"
    return low or (f"up to {high}" if high else "any value")


def _category(
    reference: CategoryProfile, levels: CategoryProfile, poolings: Sequence[Pooling], size_effects: Sequence[float]
) -> BinnedFeature:
    """The reference sample's commonest levels have a bin each, unless either sample must pool them."""
    large = reference.where(reference.sums.effective_n >= LEAST_LEVEL_ROWS)
    sizes = {level: size for level, size in zip(large.levels, large.sums.n, strict=True) if level != MISSING}
    commonest = sorted(sorted(sizes, key=lambda level: (-sizes[level], level))[:MOST_LEVELS])
    known = set(reference.levels)
    # Among many rare levels, new ones turn up by chance and are no sign of drift.
    many = len(known - {MISSING}) > MOST_LEVELS
    pooled = {level for pooling in poolings for level in pooling.names}
    unseen = set() if many else set(levels.levels) - known - {MISSING}
    if unseen & pooled:
        pooled.add(UNSEEN)

    def finest_bin(level: str) -> str:
        return level if level in commonest or level == MISSING else UNSEEN if level in unseen else OTHER

    finest = list(dict.fromkeys([*commonest, OTHER, UNSEEN, MISSING]))
    before = reference.renamed(finest_bin, finest).sums
    now = levels.renamed(finest_bin, finest).sums
    labels = [label for label in finest if label not in pooled or label == OTHER]
    places = [labels.index(label if label in labels else OTHER) for label in finest]
    own_pooling = poolings[-1]
    return BinnedFeature(
        labels=labels,
        outcomes=now.regrouped(places, len(labels)),
        reference=before.regrouped(places, len(labels)),
        drift=_drift(before, now, size_effects).regrouped(places, len(labels)),
        missing_share=float(ratio(now.n[-1], now.n.sum())),
        levels=levels.renamed(own_pooling.name, sorted(own_pooling.published(levels.levels))),
    )
