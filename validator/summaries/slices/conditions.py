"""The few bins into which the search cuts each feature, and the conditions that it may put on them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from validator.batches.levels import commonest
from validator.batches.reshape import positions
from validator.batches.rows import MISSING, Floats, Labels
from validator.models.inputs import CategoryProfile
from validator.stats.sums import ClassCounts
from validator.summaries.base import Gathering
from validator.summaries.bins import NumericBins, binned
from validator.summaries.features import interval_label
from validator.summaries.levels import Pooling, categories_in, publishable_bins
from validator.text import named

MOST_FEATURES = 20
MOST_LEVELS = 11  # of a category; the rest are searched only as the remainder
PARTS = 5  # of a number


@dataclass(frozen=True)
class SlicedFeature:
    name: str
    conditions: list[str]  # in words
    covers: np.ndarray  # for each condition, which bins meet it
    edges: Floats | None = None  # of a number
    blank_bin: int = 0  # of a number: where its blanks go
    levels: tuple[str, ...] = ()  # of a category: a bin each, and then one for the rest

    @property
    def bins(self) -> int:
        return self.covers.shape[1]

    def level(self, condition: int) -> str:
        return self.levels[condition] if self.levels else ""

    def codes(self, column: Floats | Labels) -> np.ndarray:
        if isinstance(column, Labels):
            return positions(column, self.levels)
        assert self.edges is not None
        return np.minimum(binned(column, self.edges).codes, np.uint8(self.blank_bin))


def sliced_features(gathering: Gathering, sample: str) -> list[SlicedFeature]:
    """Each is cut only where its published bins are. Of many features, those that tell most of the outcome are kept."""
    finest = gathering.need(publishable_bins, sample)
    features, strengths = [], {}
    for name, bins in finest.items():
        if isinstance(bins, NumericBins):
            features.append(_numeric(name, bins))
            strengths[name] = _strength(bins.outcomes)
        else:
            features.append(_category(name, bins, categories_in(gathering, sample)[name]))
            strengths[name] = _strength(bins.sums)
    features = [feature for feature in features if feature.conditions]
    strongest = sorted(features, key=lambda feature: -strengths[feature.name])[:MOST_FEATURES]
    kept = {feature.name for feature in strongest}
    return [feature for feature in features if feature.name in kept]


def _strength(bins: ClassCounts) -> float:
    """The spread of the event rate between bins, less what chance gives so many."""
    filled = bins[np.flatnonzero(bins.n)]
    rate = float(filled.total().rate)
    return round(float(filled.n @ (filled.rate - rate) ** 2) - len(filled) * rate * (1 - rate), 6)


def _numeric(name: str, bins: NumericBins) -> SlicedFeature:
    """Any run of neighbouring fifths, and the blanks."""
    finest_blank = len(bins.edges) + 1
    has_blanks = bool(bins.outcomes.n[finest_blank])
    own_blanks = has_blanks and finest_blank in bins.starts  # or they are so few that they join the highest values
    passed = np.cumsum(bins.outcomes.n[:finest_blank])
    # Of the cuts that pass the same rows, the first will do.
    allowed = {passed[start - 1]: start for start in reversed(bins.starts) if 0 < start < finest_blank}
    allowed = {weight: start for weight, start in allowed.items() if 0 < weight < passed[-1]}
    cuts = set(allowed.values())
    if len(cuts) >= PARTS:
        fifths = passed[-1] * np.arange(1, PARTS) / PARTS
        cuts = {allowed[min(sorted(allowed), key=lambda weight: abs(weight - fifth))] for fifth in fifths}
    bounds = [0, *sorted(cuts), finest_blank + (has_blanks and not own_blanks)]
    parts = len(bounds) - 1
    runs = [(first, last) for first, last in combinations(range(parts + 1), 2) if own_blanks or last - first < parts]
    conditions = [f"{named(name)} is {interval_label(bins.edges, bounds[first], bounds[last])}" for first, last in runs]
    if own_blanks:
        runs.append((parts, parts + 1))
        conditions.append(f"{named(name)} is missing")
    size = parts + own_blanks
    covers = np.array([[first <= place < last for place in range(size)] for first, last in runs], bool)
    edges = bins.edges[np.array(sorted(cuts), dtype=int) - 1]
    return SlicedFeature(name, conditions, covers.reshape(-1, size), edges, blank_bin=size - 1)


def _category(name: str, levels: CategoryProfile, pooling: Pooling) -> SlicedFeature:
    """Any one of the commonest levels."""
    sizes = {
        level: size for level, size in zip(levels.levels, levels.sums.n, strict=True) if level not in pooling.names
    }
    searched = commonest(sizes, MOST_LEVELS)
    conditions = [f"{named(name)} is {'missing' if level == MISSING else level}" for level in searched]
    covers = np.eye(len(searched), len(searched) + 1, dtype=bool)
    return SlicedFeature(name, conditions, covers, levels=tuple(searched))
