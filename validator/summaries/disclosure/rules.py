"""The rules that keep every published group, and every difference of two, at the least size or empty."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product, zip_longest
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from validator.batches.rows import Floats, Labels, Rows
from validator.stats.sums import Sums

Level = TypeVar("Level", str, int)

DOMINANT = 0.8  # both measures below pass it when one borrower holds nine tenths of a sum
SIGNS = np.where(np.arange(256)[:, None] >> np.arange(8) & 1, 1.0, -1.0)  # for each bit of each byte
PEOPLE, MARKS, AMOUNTS = 0, 1, 2  # the lines of a sketch; see `sketches`


class Summand(NamedTuple):
    """What each row adds to a published sum, before its weight. None is negative."""

    values: Floats
    telling: np.ndarray | bool = True  # the rows whose own value would show, if it outweighed the rest


SummandsOf = Callable[[Rows], list[Summand]]


@dataclass(frozen=True)
class Dominance(Sums):
    """How far each of some sums is one borrower's, whose amount it would then tell, however many others are in it.

    Unlike a borrower's own total, these add over batches and groups.
    """

    amount: Floats
    squares: Floats  # near the amount's square where one row holds it
    # Eight sums in which a borrower's rows are added or subtracted, as the bits of their hash say. Many borrowers
    # cancel, so all eight are near the amount only where one holds it. Zero where no borrower repeats.
    signed: Floats

    @classmethod
    def by_level(cls, rows: Rows, labels: Labels, summands: list[Summand], sampling: bool, repeats: bool) -> Self:
        size, codes = len(labels.levels), labels.codes.astype(np.intp, copy=False)
        shape = size, len(summands)
        found = cls(np.zeros(shape), np.zeros(shape), np.zeros((*shape, 8)))
        for place, (values, telling) in enumerate(summands):
            amounts = values if rows.weight is None else values * rows.weight
            own = amounts * telling
            found.amount[:, place] = np.bincount(codes, amounts, size)
            found.squares[:, place] = np.bincount(codes, own * (amounts if sampling else values), size)
            if repeats and rows.borrower is not None:
                cells = codes * 256 + rows.borrower.astype(np.uint8)
                by_byte = np.bincount(cells, own * (rows.borrower != 0), size * 256)
                found.signed[:, place] = by_byte.reshape(size, 256) @ SIGNS
        return found

    @property
    def is_dominated(self) -> bool:
        by_a_row = self.squares > DOMINANT * self.amount**2
        by_a_borrower = np.abs(self.signed).min(axis=-1) > DOMINANT * self.amount
        return bool((by_a_row | by_a_borrower).any())


def people_in(differences: Floats) -> Floats:
    """For each difference of two sketches, the fewest people that it can be of, in each bucket."""
    return np.maximum(np.abs(differences[:, PEOPLE]), differences[:, MARKS] != 0)


def tell_of_few(differences: Floats, least: int) -> bool:
    """Whether one of them is of somebody but too few, or has an amount that is nine tenths one borrower's."""
    people = people_in(differences)
    amounts = np.abs(differences[:, AMOUNTS:]) * (people[:, None] > 0)  # in other buckets they are rounding errors
    is_dominated = amounts[:, 1::2].max(axis=-1) > 0.9 * amounts[:, 0::2].sum(axis=-1)
    return any(0 < size < least for size in people.sum(axis=-1)) or bool(is_dominated.any())


@dataclass(frozen=True)
class Headcount:
    """How many people are behind a group. It is exact below the least size, and beyond it only known to be enough."""

    counted: float = 0
    borrowers: frozenset[int] = frozenset()  # those who may be in other groups too, and so cannot just be added
    dominance: Dominance | None = None  # of the amounts that are published for the group, if any are
    differences: Floats | None = None  # its sketch less the same group's, for each sample that it gives way to
    contributors: tuple["Headcount", ...] = ()  # for each published amount, those who add to it
    sketch: Floats | float = 0  # where it is to be compared with other groups

    def __add__(self, other: Self) -> Self:
        pairs = zip_longest(self.contributors, other.contributors, fillvalue=NOBODY)
        return type(self)(
            self.counted + other.counted,
            self.borrowers | other.borrowers,
            _sum_of_any(self.dominance, other.dominance),
            _sum_of_any(self.differences, other.differences),
            tuple(ours + theirs for ours, theirs in pairs),
            self.sketch + other.sketch,
        )

    def compared_with(self, others: Sequence["Headcount"]) -> Self:
        """With its differences from the same group in other samples."""
        differences = np.array(np.broadcast_arrays(*(self.sketch - other.sketch for other in others)))
        by_amount = zip_longest(self.contributors, *(other.contributors for other in others), fillvalue=NOBODY)
        contributors = tuple(ours.compared_with(theirs) for ours, *theirs in by_amount)
        return replace(self, differences=differences, contributors=contributors)

    @property
    def size(self) -> float:
        return self.counted + len(self.borrowers)

    @property
    def is_dominated(self) -> bool:
        return self.dominance is not None and self.dominance.is_dominated


NOBODY = Headcount()


def _sum_of_any(ours: Any, theirs: Any) -> Any:
    return theirs if ours is None else ours if theirs is None else ours + theirs


class SketchedGroups:
    """Groups that are nearly the same rows have the very same rows in some bucket, and are looked up by those."""

    def __init__(self, groups: Iterable[Headcount]) -> None:
        self.sketches = [group.sketch for group in groups]
        marks = {place: one[MARKS] for place, one in enumerate(self.sketches) if isinstance(one, np.ndarray)}
        by_bucket = np.array([*marks.values()], ndmin=2)
        lines, buckets = np.nonzero(by_bucket)
        keys = by_bucket[lines, buckets] * by_bucket.shape[1] + buckets
        order = np.argsort(keys)
        self.keys, self.places = keys[order], np.array([*marks], int)[lines[order]]

    def nearly_among(self, others: Self, least: int) -> np.ndarray:
        """For each group, whether it less one of the others would tell of a few people."""
        starts, stops = others.keys.searchsorted(self.keys), others.keys.searchsorted(self.keys, "right")
        near: dict[int, set[int]] = defaultdict(set)
        for key in np.flatnonzero(starts < stops):
            near[self.places[key]].update(others.places[starts[key] : stops[key]])
        tells = np.zeros(len(self.sketches), bool)
        for place, theirs in near.items():
            differences = [self.sketches[place] - others.sketches[other] for other in theirs]
            tells[place] = tell_of_few(np.array(differences), least)
        return tells


def is_small(groups: Iterable[Headcount], least: int) -> bool:
    """Whether these groups together hold somebody but too few to publish, or one who outweighs the rest.

    They are small too if that is so of those by whom they differ from the same groups in another sample, or of
    those who add to one of their sums.
    """
    if least == 1:
        return False
    together = NOBODY
    for group in groups:
        together += group
        if (
            together.size >= least
            and not (together.dominance or together.contributors)
            and together.differences is None
        ):
            return False
    if any(is_small([contributors], least) for contributors in together.contributors):
        return True
    differs_by_few = together.differences is not None and tell_of_few(together.differences, least)
    return 0 < together.size < least or together.is_dominated or differs_by_few


def _needs_host(group: Headcount, least: int) -> bool:
    """Whether another sample may hide these few in a larger group, which then must not be published alone here."""
    return group.differences is not None and group.size < least and is_small([group], least)


def levels_to_pool(headcounts: Mapping[Level, Headcount], sizes: Mapping[Level, float], least: int) -> list[Level]:
    """The small levels, and while they are small even together, the least of the others by `sizes`."""
    pooled = [level for level, headcount in headcounts.items() if is_small([headcount], least)]
    together = sum((headcounts[level] for level in pooled), NOBODY)
    needs_host = _needs_host(sum((one for one in headcounts.values() if one.size < least), NOBODY), least)
    for level in sorted(headcounts.keys() - pooled, key=lambda level: (sizes[level], level)):
        if headcounts[level].size and (needs_host or is_small([together], least)):
            needs_host = False
            pooled.append(level)
            together += headcounts[level]
    return pooled


def neighbours_to_join(headcounts: Sequence[Headcount], least: int) -> list[int]:
    """Where each published group begins among groups in order. A small one joins the next, or at the end the last."""
    starts = []
    open_group, needs_host = NOBODY, False
    for place, headcount in enumerate(headcounts):
        if not (needs_host or is_small([open_group], least)):
            starts.append(place)
            open_group = NOBODY
        open_group += headcount
        needs_host = _needs_host(headcount, least)
    while len(starts) > 1 and is_small(headcounts[starts[-1] :], least):
        starts.pop()
    return starts


def neighbours_to_join_before_blanks(headcounts: Sequence[Headcount], least: int) -> list[int]:
    """The same where the last group holds the blanks, which join the others only if they must."""
    *filled, blanks = headcounts
    if is_small([blanks], least) or is_small(filled, least):
        starts = neighbours_to_join(filled, least) or [0]
        while len(starts) > 1 and blanks.size and not any(group.size for group in filled[starts[-1] :]):
            starts.pop()  # an empty group would leave the blanks alone
        while len(starts) > 1 and is_small(headcounts[starts[-1] :], least):
            starts.pop()
        return starts
    return [*neighbours_to_join(filled, least), len(filled)]


def cuts_to_keep(headcounts: Sequence[Headcount], wanted: Iterable[int], least: int) -> list[int]:
    """Of the `wanted` cuts between cells in order, most wanted first, those that leave no stretch small.

    Cut k lies just before cell k. Cut 0 is always kept. Each stretch must differ from every sample that the whole does,
    as that sample's cuts may lie a row from these.
    """
    kept, in_all = [0, len(headcounts)], _samples_that_differ(headcounts)
    for cut in wanted:
        place = bisect_left(kept, cut)
        if kept[place] == cut:
            continue
        below, above = headcounts[kept[place - 1] : cut], headcounts[cut : kept[place]]
        if all(not is_small(cells, least) and _samples_that_differ(cells) >= in_all for cells in (below, above)):
            kept.insert(place, cut)
    return kept[:-1]


def _samples_that_differ(cells: Sequence[Headcount]) -> int:
    differences = [cell.differences for cell in cells if cell.differences is not None]
    return int(people_in(np.sum(differences, axis=0)).any(axis=-1).sum()) if differences else 0


def cells_to_withhold(table: Sequence[Sequence[Headcount]], sizes: np.ndarray, least: int) -> np.ndarray:
    """The small cells of a table whose margins are known, and the least others that keep them from being deduced."""
    if is_small((cell for row in table for cell in row), least):
        return (sizes > 0) | np.array([[cell.size > 0 for cell in row] for row in table])
    rows, columns = sizes.shape
    withheld = np.zeros(sizes.shape, bool)
    for row, column in product(range(rows), range(columns)):
        withheld[row, column] = is_small([table[row][column]], least)
    lines = [[(row, column) for column in range(columns)] for row in range(rows)]
    lines += [[(row, column) for row in range(rows)] for column in range(columns)]
    settled = False
    while not settled:
        settled = True
        for line in lines:
            shown = [cell for cell in line if sizes[cell] and not withheld[cell]]
            hidden = [cell for cell in line if withheld[cell]]
            # A lone withheld cell is its margin less the rest, and would give away the one that it hides.
            if shown and (len(hidden) == 1 or is_small((table[row][column] for row, column in hidden), least)):
                withheld[min(shown, key=sizes.__getitem__)] = True
                settled = False
        if settled:
            settled = not _hide_deducible(withheld, sizes)
    return withheld


def _hide_deducible(withheld: np.ndarray, sizes: np.ndarray) -> bool:
    """Withholds one more cell for each that several margins together give away. Says whether it found any.

    Withheld cells link their rows and columns. One that is the only link out of a set of rows and columns is the
    sum of those rows less the sum of those columns.
    """
    before = withheld.sum()
    for row, column in np.argwhere(withheld):
        rows, columns = _linked_without(withheld, row, column)
        if columns[column]:
            continue
        other_links = (rows[:, None] != columns) & (sizes > 0) & ~withheld
        if other_links.any():
            withheld.flat[np.where(other_links, sizes, np.inf).argmin()] = True
    return bool(withheld.sum() > before)


def _linked_without(links: np.ndarray, row: int, column: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns that other links join to this row. The search stops if it reaches this column."""
    links = links.copy()
    links[row, column] = False
    rows = np.arange(len(links)) == row
    while True:
        columns = links[rows].any(axis=0)
        reached = rows | links[:, columns].any(axis=1)
        if columns[column] or (reached == rows).all():
            return rows, columns
        rows = reached
