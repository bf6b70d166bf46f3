"""Each feature's outcomes by bin as they are published, in a sample and in the reference sample beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from validator.batches.groupings import SumsByLevel, commonest
from validator.batches.rows import MISSING, OTHER, Floats
from validator.config.model import Config
from validator.models.design import CategoryProfile
from validator.stats.basics import places_of
from validator.stats.sums import ClassCounts
from validator.summaries.base import Gathering, summary
from validator.summaries.bins import NumericBins, finest_bins
from validator.summaries.levels import Pooling, categories_in, publishable_bins
from validator.text import number

MOST_LEVELS = 20  # rarer levels share a bin
LEAST_LEVEL_ROWS = 5  # so does a level with fewer in the reference sample, whose share there is mostly noise
UNSEEN = "(unseen)"


@dataclass(frozen=True)
class BinnedFeature:
    labels: Sequence[str]
    outcomes: ClassCounts  # in each bin
    reference: ClassCounts  # the reference sample's, in the same bins
    levels: Mapping[str, ClassCounts]  # every level of a category that can be published, however rare
    # Where bins were joined for another column's sake: the feature before that, for measures of the whole only,
    # and the bin in which each of those falls.
    unjoined: "BinnedFeature | None" = None
    places: Sequence[int] = ()

    @property
    def counts(self) -> Floats:
        return self.outcomes.n

    @property
    def shares(self) -> Floats:
        return self.counts / self.counts.sum()


@summary()
def feature_bins(gathering: Gathering, sample: str) -> dict[str, BinnedFeature]:
    if not gathering.config.features:
        return {}
    pair = gathering.gathered.reference, sample
    before, now = (gathering.need(publishable_bins, name) for name in pair)
    finest = [gathering.need(finest_bins, name) for name in pair]
    features = {}
    for name, bins in now.items():
        reference = before[name]
        if isinstance(bins, NumericBins) and isinstance(reference, NumericBins):
            features[name] = _numeric(reference, bins, _common_starts(*(own[name] for own in finest)))  # type: ignore[arg-type]
        elif isinstance(bins, SumsByLevel) and isinstance(reference, SumsByLevel):
            poolings = [categories_in(gathering, one)[name] for one in pair]
            features[name] = _category(reference, bins, poolings, level_order(gathering.config, name))
    return features


def _common_starts(reference: NumericBins, bins: NumericBins) -> list[int]:
    return sorted(set(reference.starts) & set(bins.starts))


def _numeric(reference: NumericBins, bins: NumericBins, finest_starts: list[int]) -> BinnedFeature:
    starts = _common_starts(reference, bins)
    feature = _in_bins(reference, bins, starts)
    if starts == finest_starts:
        return feature
    places = places_of(starts, len(bins.outcomes))[finest_starts].tolist()
    return replace(feature, unjoined=_in_bins(reference, bins, finest_starts), places=places)


def _in_bins(reference: NumericBins, bins: NumericBins, starts: list[int]) -> BinnedFeature:
    places = places_of(starts, len(bins.outcomes))
    return BinnedFeature(
        labels=[interval_label(bins.edges, start, stop) for start, stop in pairwise([*starts, len(places)])],
        outcomes=bins.outcomes.regrouped(places, len(starts)),
        reference=reference.outcomes.regrouped(places, len(starts)),
        levels={},
    )


def interval_label(edges: Floats, start: int, stop: int, name: str = "") -> str:
    """For the bins from `start` up to `stop`: 'over 1 to 2' or, with the input's name, '1 < x ≤ 2'.

    Bin k ends at edge k, and the one after the last holds the blanks.
    """
    blank_bin = len(edges) + 1
    if start == blank_bin:
        return MISSING
    if stop > blank_bin:
        return f"{interval_label(edges, start, blank_bin, name)}, or {MISSING}"
    # With a bin for each value, the first edge lies just under the first value.
    by_value = len(edges) > 1 and np.nextafter(edges[0], np.inf) == edges[1]
    shown = np.r_[edges[1], edges[1:]] if by_value else edges
    texts = [number(edge) for edge in shown]
    if len(set(texts)) < len(set(shown)):
        texts = [f"{edge:,.12g}" for edge in shown]
    if by_value and stop == start + 1 and stop < blank_bin:  # a value that the reference sample lacks joins the next
        if name:
            return f"{name} {'=' if start else '<'} {texts[start]}"
        return texts[start] if start else f"under {texts[0]}"
    low = texts[start - 1] if start > by_value else ""
    high = texts[stop - 1] if stop < blank_bin else ""
    if low and high:
        return f"{low} < {name} ≤ {high}" if name else f"over {low} to {high}"
    if low:
        return f"{name} > {low}" if name else f"over {low}"
    if high:
        return f"{name} ≤ {high}" if name else f"up to {high}"
    return f"{name} has any value" if name else "any value"


class CategoryBins(NamedTuple):
    """The reference sample's commonest levels have a bin each."""

    labels: list[str]  # those levels, and then OTHER, UNSEEN and MISSING
    known: frozenset[str] | None  # None among many rare levels, where new ones turn up by chance

    @classmethod
    def of(cls, reference: CategoryProfile, order: Sequence[str]) -> Self:
        large = reference.where(reference.sums.effective_n >= LEAST_LEVEL_ROWS)
        sizes = {level: size for level, size in zip(large.levels, large.sums.n, strict=True) if level != MISSING}
        own_bins = commonest(sizes, MOST_LEVELS)
        own_bins.sort(key=lambda level: order.index(level) if level in order else len(order))
        known = frozenset(reference.levels) - {MISSING}
        labels = list(dict.fromkeys([*own_bins, OTHER, UNSEEN, MISSING]))
        return cls(labels, None if len(known) > MOST_LEVELS else known)

    def bin_of(self, level: str) -> str:
        if level in self.labels:
            return level
        return OTHER if self.known is None or level in self.known else UNSEEN


def level_order(config: Config, feature: str) -> Sequence[str]:
    """A feature that is reviewed on a scorecard's bins has them in the card's order."""
    model = config.model.opened
    return model.card.characteristics[feature].names if model and feature in model.binned else ()


def _category(
    reference: CategoryProfile, levels: CategoryProfile, poolings: Sequence[Pooling], order: Sequence[str]
) -> BinnedFeature:
    """A bin with a level that either sample must pool is part of "(other)"."""
    bins = CategoryBins.of(reference, order)
    pooled = {bins.bin_of(level) for pooling in poolings for level in pooling.names}
    labels = [label for label in bins.labels if label not in pooled or label == OTHER]

    def published_bin(level: str) -> str:
        return OTHER if bins.bin_of(level) in pooled else bins.bin_of(level)

    own_pooling = poolings[-1]
    return BinnedFeature(
        labels=labels,
        outcomes=levels.renamed(published_bin, labels).sums,
        reference=reference.renamed(published_bin, labels).sums,
        levels=levels.renamed(own_pooling.name, sorted(own_pooling.published(levels.levels))),
    )
