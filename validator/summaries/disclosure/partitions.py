"""The names under which a column's levels are published.

A level is pooled if it is small, or if it holds the same rows as a group of another column but for a few, whom the
one less the other would give.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress, pairwise, zip_longest
from typing import Self

import numpy as np

from validator.batches.groupings import Grouping, attribute_labels, label_columns, natural_order, range_label
from validator.batches.rows import MISSING, OTHER, Labels, Rows
from validator.config.model import Config
from validator.config.spelling import name_key
from validator.models.design import NumericProfile
from validator.summaries.base import Gathering, summary
from validator.summaries.bins import bin_edges, binned, feature_profile
from validator.summaries.cells import EMPTY, Sized, held, size_groups, summands_of_means
from validator.summaries.census import most_rows_of_a_borrower
from validator.summaries.disclosure import rules
from validator.summaries.disclosure.rules import NOBODY, SketchedGroups
from validator.summaries.disclosure.sketches import gives_way_to


@dataclass(frozen=True)
class Pooling:
    names: Mapping[str, str] = field(default_factory=dict)  # of the levels that were pooled or joined
    taken_in: tuple[str, ...] = ()  # the levels in "(other)" that have enough people to be named

    def name(self, level: str) -> str:
        return self.names.get(level, level)

    def published(self, levels: Sequence[str]) -> list[str]:
        """Each name once, in the levels' order."""
        return list(dict.fromkeys(map(self.name, levels)))

    def apply(self, labels: Labels) -> Labels:
        if self.names.keys().isdisjoint(labels.levels):
            return labels
        codes = {name: code for code, name in enumerate(self.published(labels.levels))}
        new_codes = np.array([codes[self.name(level)] for level in labels.levels], labels.codes.dtype)
        return Labels(new_codes.take(labels.codes), tuple(codes))

    def with_joined(self, levels: Sequence[str], order: Sequence[str]) -> "Pooling":
        """With these published levels in "(other)". In an `order`, the two and all between become one."""
        if not order:
            taken_in = set(levels) - {OTHER}
            return Pooling({**self.names, **dict.fromkeys(taken_in, OTHER)}, tuple(sorted({*self.taken_in, *taken_in})))
        published = self.published(order)
        start, stop = sorted(map(published.index, levels))
        joined = published[start : stop + 1]
        label = range_label([end for name in joined for end in name.split(" to ")])
        return Pooling({**self.names, **{level: label for level in order if self.name(level) in joined}})


def total_weights(samples: Sequence[Sized]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for sized in samples:
        totals.update({level: size.weight for level, size in held(sized).items()})
    return totals


def pool_unordered(sized: Sized, weights: Mapping[str, float], least: int) -> Pooling:
    """Small levels become "(other)". `weights` are of all samples, so that each gives up the same level to fill it."""
    pooled = rules.levels_to_pool({level: size.headcount for level, size in sized.items()}, weights, least)
    taken_in = tuple(sorted(level for level in pooled if sized[level].may_be_named))
    return Pooling(dict.fromkeys(pooled, OTHER), taken_in)


def join_ordered(sized: Sized, order: Sequence[str], least: int, name_small: bool = True) -> Pooling:
    """Small levels join a neighbour in this order. Without `name_small`, the joint name leaves theirs out."""
    levels = [*order, MISSING]
    headcounts = [sized.get(level, EMPTY).headcount for level in levels]
    starts = rules.neighbours_to_join_before_blanks(headcounts, least)
    names: dict[str, str] = {}
    for number, (start, stop) in enumerate(pairwise([*starts, len(levels)]), 1):
        joined, cells = levels[start:stop], headcounts[start:stop]
        if not any(cell.size for cell in cells) or not any(rules.is_small([cell], least) for cell in cells):
            continue
        large = [level for level in joined if sized.get(level, EMPTY).may_be_named]
        members = [level for level in joined if level != MISSING or headcounts[-1].size]
        unnamed = f"{range_label(large)} and others" if large else f"(other {number})"
        names |= dict.fromkeys(joined, range_label(members) if name_small or members == large else unnamed)
    return Pooling(names)


def in_natural_order(sized: Sized) -> list[str]:
    return sorted(sized.keys() - {MISSING}, key=natural_order)


@dataclass(frozen=True)
class Partition:
    """How one column divides a sample's rows."""

    column: str
    key: Grouping  # of its sketches
    weights: Mapping[str, float]  # by level, before pooling
    pooling: Pooling
    order: Sequence[str] = ()  # of all the levels, where only neighbours may be joined
    is_dominated: bool = False  # one borrower outweighs some level

    @cached_property
    def published(self) -> dict[str, float]:
        weights: dict[str, float] = defaultdict(float)
        for level in sorted(self.weights):
            weights[self.pooling.name(level)] += self.weights[level]
        return dict(weights)


@dataclass(frozen=True)
class _Compared:
    """A column as it is set beside others. Its rows are sketched only if a group of one may be near its own."""

    gathering: Gathering
    sample: str
    partition: Partition

    @cached_property
    def sketched(self) -> list[SketchedGroups]:
        """The published groups: all their people, and then those who add to each amount."""
        sized = self.gathering.need(_column_sketches, self.sample)[self.partition.key]
        groups = dict.fromkeys(self.partition.published, NOBODY)
        for level in self.partition.weights:
            groups[self.partition.pooling.name(level)] += sized.get(level, EMPTY).headcount
        by_amount = zip_longest(*((group, *group.contributors) for group in groups.values()), fillvalue=NOBODY)
        return list(map(SketchedGroups, by_amount))

    def telling(self, earlier: Self) -> list[str]:
        """Its groups that differ from one of the earlier column's by a few people."""
        ours, theirs, least = self.partition, earlier.partition, self.gathering.config.privacy.least_rows
        is_divided = min(len(theirs.published), len(ours.published)) > 1
        if least == 1 or not is_divided or name_key(theirs.column) == name_key(ours.column):
            return []
        if not _may_be_near(self.gathering, self.sample, theirs, ours):
            return []
        pairs = zip(self.sketched, earlier.sketched, strict=False)
        tells = np.any([own.nearly_among(other, least) for own, other in pairs], axis=0)
        return sorted(compress(ours.published, tells))


def kept_apart(
    gathering: Gathering,
    sample: str,
    settled: Sequence[Partition],
    free: Sequence[Partition],
    from_each_other: bool = True,
) -> list[Partition]:
    """The `free` columns, once each has given way to those that are `settled` and to the free ones before it."""
    compared = partial(_Compared, gathering, sample)
    earlier, apart = list(map(compared, settled)), []
    for partition in free:
        later = compared(partition)
        while telling := next(filter(None, map(later.telling, earlier)), None):
            pooling = later.partition.pooling.with_joined(_to_join(later.partition, telling), partition.order)
            later = compared(replace(partition, pooling=pooling))
        apart.append(later.partition)
        if from_each_other:
            earlier.append(later)
    return apart


def _may_be_near(gathering: Gathering, sample: str, first: Partition, second: Partition) -> bool:
    """Whether they have groups of nearly the same size. That says nothing of people with weights, nor of amounts."""
    if gathering.config.weight or gathering.kind.sparse_sums or first.is_dominated or second.is_dominated:
        return True
    most_rows = gathering.config.privacy.least_rows * most_rows_of_a_borrower(gathering, sample)
    ours, theirs = np.array([*first.published.values()]), np.sort([*second.published.values()])
    return bool((np.searchsorted(theirs, ours - most_rows) < np.searchsorted(theirs, ours + most_rows)).any())


def _to_join(later: Partition, telling: list[str]) -> list[str]:
    """Rows that stray leave one group for another, so two that tell may hide each other. Otherwise the least does."""
    others = [level for level in later.published if level != telling[0]]
    if not later.order:
        host = min(others, key=lambda level: (level != OTHER, later.published[level]))
        return telling if len(telling) > 1 else [telling[0], host]
    order = [level for level in later.pooling.published(later.order) if level in later.published]
    place = order.index(telling[0])
    neighbours = [level for level in order[max(0, place - 1) : place + 2] if level != telling[0]]
    return [telling[0], min(neighbours, key=lambda level: (level not in telling, later.published[level]))]


@summary()
def _column_sketches(gathering: Gathering, sample: str) -> Mapping[Grouping, Sized]:
    """One pass serves every column, as sketches add when levels are pooled."""
    profile = gathering.need(feature_profile, sample)
    edges = {name: bin_edges(feature) for name, feature in profile.items() if isinstance(feature, NumericProfile)}
    bands = _attribute_bands(gathering.config)

    def every_column(rows: Rows) -> dict[Grouping, Labels]:
        bins = {Grouping("features", name): binned(rows.features[name], edges[name]) for name in edges}  # type: ignore[arg-type]
        return label_columns(rows) | _categories(rows) | _attributes(bands, rows) | bins

    sums = summands_of_means(gathering), gathering.kind.sparse_sums
    return size_groups(gathering, gathering.unscored, sample, every_column, 0, *sums, alone=True, sketched=True)


Partitions = dict[str, list[Partition]]  # by sample


@summary("once")
def attribute_partitions(gathering: Gathering, _: str) -> Partitions:
    """Of the attributes whose groups are known for each row."""
    bands = _attribute_bands(gathering.config)
    if not bands:
        return {sample: [] for sample in gathering.gathered.samples}
    partitions = _partitions(gathering, partial(_attributes, bands))
    return {sample: kept_apart(gathering, sample, [], own) for sample, own in partitions.items()}


@summary("once")
def category_partitions(gathering: Gathering, reference: str) -> Partitions:
    if not gathering.config.features:
        return {sample: [] for sample in gathering.gathered.samples}
    attributes = gathering.need(attribute_partitions, reference)
    partitions = _partitions(gathering, _categories)
    for own in partitions.values():
        own.sort(key=lambda partition: len(partition.published))  # the finer gives way, as it loses less
    return {sample: kept_apart(gathering, sample, attributes[sample], own) for sample, own in partitions.items()}


@summary("once")
def fitted_categories(gathering: Gathering, reference: str) -> dict[str, Pooling]:
    """The regression's pools. No other sample has a fit to subtract from it, so it gives way to none."""
    if not gathering.need(gives_way_to, reference)[reference]:
        return {one.column: one.pooling for one in gathering.need(category_partitions, reference)[reference]}
    sizes = size_groups(gathering, gathering.unscored, reference, _categories, alone=True)
    least = gathering.config.privacy.least_rows
    return {key.column: pool_unordered(sized, total_weights([sized]), least) for key, sized in sizes.items()}


def _categories(rows: Rows) -> dict[Grouping, Labels]:
    return {Grouping("features", name): held for name, held in rows.features.items() if isinstance(held, Labels)}


def _attribute_bands(config: Config) -> dict[str, list[float]]:
    attributes = config.fairness.attributes if config.fairness else {}
    return {name: own.bands for name, own in attributes.items() if not own.probabilities}


def _attributes(bands: Mapping[str, list[float]], rows: Rows) -> dict[Grouping, Labels]:
    return {Grouping("attributes", name): attribute_labels(name, bands[name], rows) for name in bands}


def _partitions(gathering: Gathering, labels_of: Callable[[Rows], Mapping[Grouping, Labels]]) -> Partitions:
    """With their small levels pooled."""
    samples, least = gathering.gathered.samples, gathering.config.privacy.least_rows
    sizes = {sample: size_groups(gathering, gathering.unscored, sample, labels_of) for sample in samples}

    def partition(sample: str, key: Grouping) -> Partition:
        sized = sizes[sample][key]
        return Partition(key.column, key, total_weights([sized]), pool_unordered(sized, weights[key], least))

    weights = {key: total_weights([sizes[sample][key] for sample in samples]) for key in sizes[samples[0]]}
    return {sample: [partition(sample, key) for key in weights] for sample in samples}
