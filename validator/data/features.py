"""Features: their values in the reference sample, and every sample's counts in bins frozen there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from validator.batches.reshape import class_sums, counts_of
from validator.batches.rows import MISSING, Batch, Floats, Labels
from validator.data.counts import EXACT, Counts, Pile
from validator.engines.passes import Passes
from validator.stats.discrimination import effective_size
from validator.text import number

EXACT_VALUES = 20_000  # beyond so many distinct values, a feature's deciles come from rounded ones
MOST_LEVELS = 20  # rarer levels share a bin
LEAST_ROWS = 5  # a level with fewer is never named, as it could be a borrower's identifier
OTHER, UNSEEN = "(other)", "(unseen)"

ByLevel = dict[str, Floats]  # events, non-events, and the same by squared weight


@dataclass(frozen=True)
class Numeric:
    values: Counts
    exact: bool
    has_missing: bool

    def edges(self) -> Floats:
        """Right-closed bins: the deciles, or each value of a feature that has ten or fewer."""
        values = self.values.collapsed().values
        if not len(values):
            return values
        if len(values) <= 10 and self.exact:
            return np.r_[np.nextafter(values[0], -np.inf), values]
        edges = np.unique(self.values.quantiles(10)[1:-1])
        return np.union1d(edges, values[-2:-1]) if edges[-1] == values[-1] else edges


Profile = Mapping[str, Numeric | ByLevel]


@dataclass(frozen=True)
class Binned:
    """One feature in one sample. The last bin is MISSING."""

    labels: Sequence[str]
    sums: Floats  # a row for each bin, as in ByLevel
    levels: ByLevel  # of a category, before rare ones were pooled

    @cached_property
    def counts(self) -> Floats:
        return self.sums[:, :2].sum(axis=1)

    @cached_property
    def shares(self) -> Floats:
        return self.counts / self.counts.sum()


def _by_level(labels: Labels, batch: Batch, sampling: bool) -> ByLevel:
    sums = class_sums(labels.codes, len(labels.levels), batch.rows, sampling)
    return {labels.levels[code]: sums[code] for code in np.flatnonzero(sums[:, :2].any(axis=1))}


def profile(passes: Passes, sample: str, sampling: bool) -> Profile:
    def task(batch: Batch) -> dict[str, dict]:
        found: dict[str, dict] = {}
        for name, column in batch.rows.features.items():
            if isinstance(column, Labels):
                found[name] = {"levels": _by_level(column, batch, sampling)}
                continue
            missing, values = np.isnan(column), counts_of(column, batch.rows, sampling)
            values = values[~missing] if missing.any() else values
            pile = Pile(EXACT_VALUES, {name: [values]}, len(values))
            pile.settle()
            found[name] = {"pile": pile, "missing": np.count_nonzero(missing)}
        return found

    return {
        name: found["levels"]
        if "levels" in found
        else Numeric(found["pile"].settle()[name], found["pile"].bits == EXACT, found["missing"] > 0)
        for name, found in passes.run(task, sample).items()
    }


def rows_behind(sums: Floats) -> float:
    """The effective number of rows in a level."""
    return float(effective_size(sums[:2].sum(), sums[2:].sum()))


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


def _pooled(levels: ByLevel, reference: ByLevel) -> Binned:
    common = [level for level, sums in reference.items() if level != MISSING and rows_behind(sums) >= LEAST_ROWS]
    kept = sorted(sorted(common, key=lambda level: (-reference[level][:2].sum(), level))[:MOST_LEVELS])
    # Among many rare levels, new ones turn up by chance and are no sign of drift.
    many = len(reference.keys() - {MISSING}) > MOST_LEVELS
    place = {level: index for index, level in enumerate(kept)} | {MISSING: len(kept) + 2}
    sums = np.zeros((len(kept) + 3, 4))
    for level in sorted(levels):
        sums[place.get(level, len(kept) + (level not in reference and not many))] += levels[level]
    return Binned([*kept, OTHER, UNSEEN, MISSING], sums, levels)


def binned(passes: Passes, sample: str, reference: Profile, sampling: bool) -> dict[str, Binned]:
    edges = {name: feature.edges() for name, feature in reference.items() if isinstance(feature, Numeric)}

    def task(batch: Batch) -> dict[str, ByLevel | Floats]:
        found: dict[str, ByLevel | Floats] = {}
        for name, column in batch.rows.features.items():
            if isinstance(column, Labels):
                found[name] = _by_level(column, batch, sampling)
                continue
            codes = np.isnan(column).view(np.uint8) * np.uint8(len(edges[name]) + 1)
            for edge in edges[name]:  # for so few edges, faster than a search
                codes += (column > edge).view(np.uint8)
            found[name] = class_sums(codes, len(edges[name]) + 2, batch.rows, sampling)
        return found

    return {
        name: _pooled(found, reference[name])  # type: ignore[arg-type]
        if isinstance(found, dict)
        else Binned([*_interval_labels(edges[name]), MISSING], found, {})
        for name, found in passes.run(task, sample).items()
    }
