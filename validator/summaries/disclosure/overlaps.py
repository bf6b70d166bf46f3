"""Two columns that divide nearly the same rows: some levels of one, less some of the other, would leave a few.

Joining two levels of one column ends such a difference, and can never make another.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from validator.batches.reshape import positions, take
from validator.batches.rows import Batch, Labels, Rows
from validator.config.spelling import name_key
from validator.summaries.base import Gathering
from validator.summaries.disclosure.headcounts import most_rows_of_a_borrower, size_groups
from validator.summaries.disclosure.pooling import Pooling
from validator.summaries.disclosure.rules import Headcount
from validator.summaries.disclosure.thin_links import MOST_BLOCKS, Cell, Node, blocks_of, is_one_block, small_cuts

Pair = tuple[int, int]  # the numbers of an earlier column and a later one

USUAL_CHANCE = 0.01  # only a column with a rarer level is read in every row
FIRST_LOOK = 6  # rows to a level, as a multiple of the least size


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
    names = [name_key(partition.column) for partition in before]
    pairs = [
        (earlier, later)
        for later in range(len(settled), len(before))
        for earlier in range(later if from_each_other else len(settled))
        if names[earlier] != names[later] and len(before[earlier].published) > 1 and len(before[later].published) > 1
    ]
    after = list(before)
    if least > 1 and pairs and (doubtful := _doubtful(gathering, sample, before, pairs)):
        for (earlier, later), cells in _cross_tables(gathering, sample, before, doubtful).items():
            after[later] = _given_way(after[earlier], after[later], cells, least)
    return after[len(settled) :]


def _doubtful(gathering: Gathering, sample: str, partitions: list[Partition], pairs: list[Pair]) -> list[Pair]:
    """Spares nearly every pair a count of all its rows, as more rows only strengthen the links that a few show.

    A pair is cleared if its levels form one block, or blocks in which both columns hold just the same rows.
    """
    least = gathering.config.privacy.least_rows
    places, drawn = _some_rows(gathering, sample, partitions)
    # A few rows to a level clear most pairs, and there may be a thousand pairs.
    step = places.shape[1] // (FIRST_LOOK * least * max(len(partition.published) for partition in partitions))
    few = np.ascontiguousarray(places[:, :: max(1, step)])
    parted = {}
    for first, second in pairs:
        sizes = len(partitions[first].published), len(partitions[second].published)
        if step > 1 and is_one_block(blocks_of(few[first], few[second], sizes, least, most=1)):
            continue
        rows = np.flatnonzero(drawn[first] | drawn[second])
        blocks = blocks_of(places[first].take(rows), places[second].take(rows), sizes, least)
        if not is_one_block(blocks):
            parted[first, second] = blocks
    if not parted:
        return []

    def task(batch: Batch) -> dict[int, np.ndarray]:
        """Each level's sum of a mark drawn for each row. Whole numbers, so that the sums are exact."""
        marks = np.random.default_rng().integers(2**24, size=len(batch.rows)).astype(float)

        def sums_in(partition: Partition) -> np.ndarray:
            return np.bincount(partition.places(batch.rows), marks, len(partition.published) + 1).astype(float)

        return {number: sums_in(partitions[number]) for number in set().union(*parted)}

    marks = {number: sums[:-1] for number, sums in gathering.passes.run(task, sample).items()}
    return [
        (first, second)
        for (first, second), blocks in parted.items()
        if len(blocks) == MOST_BLOCKS or any(marks[first] @ ours != marks[second] @ theirs for ours, theirs in blocks)
    ]


def _some_rows(gathering: Gathering, sample: str, partitions: list[Partition]) -> tuple[np.ndarray, np.ndarray]:
    """Some dozens of people from each level. For each column: their levels, and which were drawn for that column."""
    config = gathering.config
    level_counts = np.array([len(partition.published) for partition in partitions])
    wanted = config.privacy.least_rows * (8 + min(32, level_counts.max()))
    rows_in_all = gathering.passes.run(lambda batch: len(batch.rows), sample)
    weights = [np.array([*partition.published.values()]) for partition in partitions]
    chances = [np.r_[wanted / rows_in_all * own.sum() / own, 0] for own in weights]

    def task(batch: Batch) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        lots = np.random.default_rng(0).random(len(batch.rows))
        likely = lots < USUAL_CHANCE
        for partition, chance in zip(partitions, chances, strict=True):
            if chance.max() > USUAL_CHANCE:
                likely |= lots < chance.take(partition.places(batch.rows))
        rows, lots = take(batch.rows, likely), lots[likely]
        places = np.array([partition.places(rows) for partition in partitions])
        drawn = np.array([lots < chance.take(own) for chance, own in zip(chances, places, strict=True)])
        kept = drawn.any(axis=0) & (level_counts > places.T).all(axis=1)
        borrowers = np.zeros(len(rows)) if rows.borrower is None else rows.borrower
        return [(places[:, kept], drawn[:, kept], borrowers[kept])]

    places, drawn, borrowers = map(np.hstack, zip(*gathering.passes.run(task, sample), strict=True))
    if most_rows_of_a_borrower(gathering, sample) == 1:
        return places, drawn
    one_each = np.unique(borrowers, return_index=True)[1]
    return places[:, one_each], drawn[:, one_each]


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
    while True:
        table: dict[Cell, Headcount] = defaultdict(Headcount)
        for (first, second), headcount in cells.items():
            table[earlier.pooling.name(first), later.pooling.name(second)] += headcount
        joins = [join for side in small_cuts(table, least) if (join := _levels_to_join(table, side, later))]
        if not joins:
            return later
        later = replace(later, pooling=later.pooling.with_joined(joins, later.order))


def _levels_to_join(table: Mapping[Cell, Headcount], side: set[Node], later: Partition) -> tuple[str, str] | None:
    """A level of the later column that holds some of the few rows, and the nearest or least one across the cut."""
    first, stray = next(cell for cell in table if ((0, cell[0]) in side) != ((1, cell[1]) in side))
    across = [level for own, level in table if own == first and ((1, level) in side) != ((1, stray) in side)]
    order = later.pooling.published(later.order)

    def cost(level: str) -> float:
        return abs(order.index(level) - order.index(stray)) if order else later.published[level]

    return (stray, min(across, key=cost)) if across else None
