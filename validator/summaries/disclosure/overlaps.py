"""A group of one column may hold the same rows as a group of another, but for a few, whom the one less the other gives.

Only groups of nearly equal size are sketched, and only those whose sketches are near are counted exactly.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from validator.batches.reshape import positions, weights_of
from validator.batches.rows import OTHER, Batch, Labels, Rows
from validator.config.spelling import name_key
from validator.stats.basics import Floats
from validator.summaries.base import Gathering
from validator.summaries.disclosure.headcounts import most_rows_of_a_borrower, size_groups
from validator.summaries.disclosure.pooling import Pooling
from validator.summaries.disclosure.rules import Headcount, is_small

Pair = tuple[int, int]  # the numbers of an earlier column and a later one

Cell = tuple[str, str]  # a level of each


@dataclass(frozen=True)
class Partition:
    """How one column divides a sample's rows."""

    column: str
    labels_of: Callable[[Rows], Labels]
    weights: Mapping[str, float]  # by level, before pooling
    pooling: Pooling
    order: Sequence[str] = ()  # of all the levels, where only neighbours may be joined

    @cached_property
    def published(self) -> dict[str, float]:
        weights: dict[str, float] = defaultdict(float)
        for level in sorted(self.weights):
            weights[self.pooling.name(level)] += self.weights[level]
        return dict(weights)

    def places(self, rows: Rows) -> np.ndarray:
        """Among the published levels. Rows that a fitted model cannot score may be in none, and so come last."""
        return positions(self.pooling.apply(self.labels_of(rows)), list(self.published))


def kept_apart(
    gathering: Gathering,
    sample: str,
    settled: Sequence[Partition],
    free: Sequence[Partition],
    from_each_other: bool = True,
) -> list[Partition]:
    """The `free` columns, once each has given way to those that are `settled` and to the free ones before it."""
    least = gathering.config.privacy.least_rows
    before = [*settled, *free]
    pairs = [
        (earlier, later)
        for later in range(len(settled), len(before))
        for earlier in range(later if from_each_other else len(settled))
        if least > 1 and _may_be_near(gathering, sample, before[earlier], before[later])
    ]
    after = list(before)
    if pairs and (doubtful := _near_by_sketch(gathering, sample, before, pairs)):
        for (earlier, later), cells in _cross_tables(gathering, sample, before, doubtful).items():
            after[later] = _given_way(after[earlier], after[later], cells, least)
    if all(one is other for one, other in zip(before, after, strict=True)):
        return list(free)
    return kept_apart(gathering, sample, settled, after[len(settled) :], from_each_other)  # a new group may be near


def _may_be_near(gathering: Gathering, sample: str, first: Partition, second: Partition) -> bool:
    """Whether they have groups of nearly the same size. Weights say nothing of how many people that is."""
    if name_key(first.column) == name_key(second.column) or min(len(first.published), len(second.published)) < 2:
        return False
    if gathering.config.weight:
        return True
    most_rows = gathering.config.privacy.least_rows * most_rows_of_a_borrower(gathering, sample)
    ours, theirs = np.array([*first.published.values()]), np.sort([*second.published.values()])
    return bool((np.searchsorted(theirs, ours - most_rows) < np.searchsorted(theirs, ours + most_rows)).any())


def _near_by_sketch(gathering: Gathering, sample: str, partitions: list[Partition], pairs: list[Pair]) -> list[Pair]:
    """People are dealt into as many buckets as the least size, so groups that differ by fewer agree in some bucket."""
    buckets = gathering.config.privacy.least_rows

    def task(batch: Batch) -> dict[int, Floats]:
        """In each level and bucket, the sum of a mark drawn for each row. Whole numbers, so that the sums are exact."""
        rows = batch.rows
        marks = np.random.default_rng().integers(1, 2**24, len(rows), np.uint64)
        people = marks if rows.borrower is None else np.where(rows.borrower, rows.borrower, marks)
        bucket = (people % buckets).astype(np.intp)

        def sketches(partition: Partition) -> Floats:
            cells = partition.places(rows).astype(np.intp) * buckets + bucket
            sums = np.bincount(cells, marks * (weights_of(rows) > 0.0), (len(partition.published) + 1) * buckets)
            return sums.astype(float).reshape(-1, buckets)[:-1]

        return {number: sketches(partitions[number]) for number in set().union(*pairs)}

    sketched = gathering.passes.run(task, sample)

    def are_near(ours: Floats, theirs: Floats) -> bool:
        has_twin = np.isin(ours.sum(axis=1), theirs.sum(axis=1))  # the very same rows, which tell of nobody
        return bool(np.isin(ours[~has_twin], theirs).any())

    return [(first, second) for first, second in pairs if are_near(sketched[first], sketched[second])]


def _cross_tables(
    gathering: Gathering, sample: str, partitions: list[Partition], pairs: list[Pair]
) -> dict[Pair, dict[Cell, Headcount]]:
    """The people in each pair of published levels. Each goes by one of its members, to be traced if it is joined."""
    members = [[*{one.pooling.name(level): level for level in sorted(one.weights)}.values()] for one in partitions]

    def cells_of(rows: Rows) -> dict[Pair, Labels]:
        places = {number: partitions[number].places(rows) for number in set().union(*pairs)}
        labels = {}
        for first, second in pairs:
            cells = places[first].astype(np.uint32) * (len(members[second]) + 1) + places[second]
            occupied = np.unique(cells)
            labels[first, second] = Labels(np.searchsorted(occupied, cells), tuple(map(str, occupied.tolist())))
        return labels

    sized = size_groups(gathering, gathering.passes, sample, cells_of)
    tables: dict[Pair, dict[Cell, Headcount]] = {pair: {} for pair in pairs}
    for (first, second), table in tables.items():
        for cell in sorted(sized[first, second], key=int):
            down, across = divmod(int(cell), len(members[second]) + 1)
            if down < len(members[first]) and across < len(members[second]):
                table[members[first][down], members[second][across]] = sized[first, second][cell].headcount
    return tables


def _given_way(earlier: Partition, later: Partition, cells: Mapping[Cell, Headcount], least: int) -> Partition:
    while len(later.published) > 1 and (telling := _telling_levels(earlier, later, cells, least)):
        later = replace(later, pooling=later.pooling.with_joined(_to_join(later, telling), later.order))
    return later


def _telling_levels(earlier: Partition, later: Partition, cells: Mapping[Cell, Headcount], least: int) -> list[str]:
    """The later column's groups that differ from one of the earlier's by a few people."""
    down: dict[str, dict[str, Headcount]] = defaultdict(lambda: defaultdict(Headcount))
    across: dict[str, dict[str, Headcount]] = defaultdict(lambda: defaultdict(Headcount))
    for (first, second), headcount in cells.items():
        first, second = earlier.pooling.name(first), later.pooling.name(second)
        down[first][second] += headcount
        across[second][first] += headcount

    def in_only_one(first: str, second: str) -> Iterator[Headcount]:
        yield from (headcount for level, headcount in down[first].items() if level != second)
        yield from (headcount for level, headcount in across[second].items() if level != first)

    return [
        second
        for second in sorted(across)
        if any(is_small(in_only_one(first, second), least) for first in across[second])
    ]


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
