"""Which cells of a table may be shown. It counts their people: borrowers, or without `id` the rows really drawn."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np

from validator.batches.reshape import heads_in_each_row, take, weights_of
from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.engines.passes import Passes, changed_as
from validator.outcomes.kind import Groups
from validator.summaries.base import Gathering
from validator.summaries.census import most_rows_of_a_borrower
from validator.summaries.disclosure import rules
from validator.summaries.disclosure.rules import NOBODY, Dominance, Headcount, SketchedGroups, Summand, SummandsOf
from validator.summaries.disclosure.sketches import gives_way_to, row_hashes, sketcher

Key = TypeVar("Key", bound=Hashable)
LabelsOf = Callable[[Rows], Mapping[Key, Labels]]
AmountsOf = Callable[[Rows], Floats]
USUAL_RATE = 2  # any row could have a rate within this, so it singles out nobody


@dataclass(frozen=True)
class GroupSize:
    headcount: Headcount
    weight: float = 0
    total_risk: float = 0  # the weighted sum of the scores
    events: float = 0  # their weight, where outcomes are flags
    least: int = 1  # people

    def __add__(self, other: Self) -> Self:
        sums = self.weight + other.weight, self.total_risk + other.total_risk, self.events + other.events
        return type(self)(self.headcount + other.headcount, *sums, self.least)

    @property
    def is_small(self) -> bool:
        """Whether its outcomes or amounts would tell of a few people."""
        return rules.is_small([self.headcount], self.least)

    @property
    def may_be_named(self) -> bool:
        return self.headcount.size >= self.least


EMPTY = GroupSize(NOBODY)
Sized = Mapping[str, GroupSize]  # by level


def held(sized: Sized) -> dict[str, GroupSize]:
    """Without the levels that only other samples have."""
    return {level: size for level, size in sized.items() if size.weight}


@dataclass(frozen=True)
class CountedCells:
    """A table's cells, with the people in each."""

    counts: Floats
    headcounts: np.ndarray  # of `Headcount`, in the same shape
    least: int

    @classmethod
    def of(cls, gathering: Gathering, sized: Sized, levels: Iterable[str], counts: Floats) -> Self:
        """`levels` name the cells, line by line."""
        headcounts = np.array([sized.get(level, EMPTY).headcount for level in levels], object)
        return cls(counts, headcounts.reshape(counts.shape), gathering.config.privacy.least_rows)

    @classmethod
    def of_amounts(cls, gathering: Gathering, sized: Sized, levels: Iterable[str], amounts: int) -> Self:
        """A line for each level and a column for each amount that it was sized by, with those who add to that."""
        lines = [sized.get(level, EMPTY).headcount.contributors or (NOBODY,) * amounts for level in levels]
        sums = np.array([[one.dominance.amount.item() if one.dominance else 0.0 for one in line] for line in lines])
        shape = len(lines), amounts
        return cls(sums.reshape(shape), np.array(lines, object).reshape(shape), gathering.config.privacy.least_rows)

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.counts[index], self.headcounts[index], self.least)

    def regrouped(self, places: np.ndarray, *shape: int) -> Self:
        """As a table of this shape, with each cell added into the one that `places` gives it."""
        places, size = places.ravel(), int(np.prod(shape))
        headcounts = np.full(size, NOBODY, object)
        np.add.at(headcounts, places, self.headcounts.ravel())
        counts = np.bincount(places, self.counts.ravel(), size).astype(float)
        return type(self)(counts.reshape(shape), headcounts.reshape(shape), self.least)

    def margin(self, axis: int) -> Self:
        """Summed along this axis."""
        return type(self)(self.counts.sum(axis), self.headcounts.sum(axis), self.least)

    def alone(self) -> Self:
        """For figures that no other sample shows, and from which nothing can be subtracted."""
        alone = np.frompyfunc(lambda headcount: replace(headcount, differences=None), 1, 1)
        return replace(self, headcounts=alone(self.headcounts))

    @property
    def are_small(self) -> bool:
        """All together."""
        return rules.is_small(self.headcounts.flat, self.least)

    @property
    def any_is_small(self) -> bool:
        return any(rules.is_small([cell], self.least) for cell in self.headcounts.flat)

    @property
    def are_enough(self) -> bool:
        """Whether they hold enough people, all together."""
        return sum(self.headcounts.flat, NOBODY).size >= self.least

    def starts(self, blanks_last: bool = False) -> list[int]:
        """Of cells in order: where each run of them that may be shown begins."""
        join = rules.neighbours_to_join_before_blanks if blanks_last else rules.neighbours_to_join
        return join(self.headcounts.tolist(), self.least)

    def pooled(self) -> list[int]:
        """Of cells in no order: those that may be shown only together."""
        return rules.levels_to_pool(dict(enumerate(self.headcounts)), dict(enumerate(self.counts)), self.least)

    def cuts(self, wanted: Sequence[int]) -> list[int]:
        """Of cells in order: those of the cuts between them, most wanted first, that may all be shown."""
        return rules.cuts_to_keep(self.headcounts.tolist(), wanted, self.least)

    def withheld(self, anyway: Any = False) -> np.ndarray:
        """Of a table whose margins are shown: the cells that may not be. Those marked `anyway` are among them."""
        headcounts = np.where(anyway, np.array(Headcount(1)), self.headcounts)
        return rules.cells_to_withhold(headcounts.tolist(), self.counts, self.least)


def withheld_across(
    tables: Mapping[Key, CountedCells], anyway: Mapping[Key, np.ndarray] | None = None
) -> dict[Key, np.ndarray]:
    """The cells to withhold from sketched tables that divide the same rows, with those that are marked `anyway`.

    A cell also gives way to one that a coarser table shows, as a branch does to a region with one more default.
    """
    withheld: dict[Key, np.ndarray] = {}
    shown: list[Headcount] = []
    for key, cells in sorted(tables.items(), key=lambda table: table[1].counts.size):
        own = SketchedGroups(cells.headcounts.flat)
        tells = own.nearly_among(SketchedGroups(shown), cells.least).reshape(cells.counts.shape)
        withheld[key] = cells.withheld(anyway=tells | anyway[key] if anyway else tells)
        if len(cells.counts) > 1:  # the whole less a cell is the rest of that cell's own table
            shown += cells.headcounts[~withheld[key]].tolist()
    return withheld


def cells_in(
    gathering: Gathering,
    passes: Passes,
    sample: str,
    cells_of: LabelsOf[Key],
    counts: Mapping[Key, Floats],
    most_rows: int = 0,
    of_means: bool = False,
    alone: bool = False,
    sketched: bool = False,
) -> dict[Key, CountedCells]:
    """For numbered cells whose weighted `counts` are known. It takes a pass only where those are not headcounts.

    They are `of_means` if the mean of their outcomes is to be shown, which may be weighted up for censored rows.
    If no outcome is, they stand `alone`: no other sample's table can be subtracted from them.
    """
    config = gathering.config
    summands_of = summands_of_means(gathering) if of_means else None
    weighted = config.weight or config.is_table_of_counts or (of_means and config.horizons)
    repeats = max(most_rows, most_rows_of_a_borrower(gathering, sample)) > 1
    is_compared = (sketched and config.privacy.least_rows > 1) or (not alone and _compared_with(gathering, sample))
    if counts and (weighted or repeats or summands_of or is_compared):
        sizes = size_groups(gathering, passes, sample, cells_of, most_rows, summands_of, (), alone, sketched)
        return {
            key: CountedCells.of(gathering, sizes[key], map(str, range(own.size)), own) for key, own in counts.items()
        }
    as_headcounts = np.frompyfunc(Headcount, 1, 1)
    return {
        key: CountedCells(own, np.asarray(as_headcounts(own)), config.privacy.least_rows) for key, own in counts.items()
    }


def rows_of_enough_people(gathering: Gathering, most_rows: int) -> int:
    """So many rows surely are, if no borrower has more than `most_rows`."""
    return (gathering.config.privacy.least_rows - 1) * most_rows + 1


def with_aucs_to_show(gathering: Gathering, groups: Groups) -> Groups:
    """The AUC of a few events, or of a few non-events, gives away where they rank."""
    few = gathering.config.privacy.least_rows - 1
    aucs = [auc if auc and auc.effective_events > few else None for auc in groups.aucs]
    is_shown = [auc is not None for auc in aucs]
    return replace(groups, aucs=aucs, implied_aucs=np.where(is_shown, groups.implied_aucs, np.nan))


def summands_of_means(gathering: Gathering) -> SummandsOf | None:
    """What a group's means and t-test are made of. None where outcomes are events, of which no row has more."""
    if not gathering.config.model_type.is_continuous:
        return None
    usual = USUAL_RATE if gathering.config.model_type.score_kind == "rate" else 0

    def summands(rows: Rows) -> list[Summand]:
        assert rows.score is not None
        outcome = rows.score if rows.outcome is None else rows.outcome
        realised, estimated, errors = np.abs(outcome), np.abs(rows.score), np.abs(outcome - rows.score)
        is_about_the_value = errors > np.maximum(usual, 3 * np.minimum(realised, estimated))
        return [
            Summand(realised, realised > usual),
            Summand(estimated, estimated > usual),
            Summand(errors**2, is_about_the_value),
        ]

    return summands


def size_groups(
    gathering: Gathering,
    passes: Passes,
    sample: str,
    labels_of: LabelsOf[Key],
    most_rows: int = 0,
    summands_of: SummandsOf | None = None,
    amounts: Sequence[AmountsOf] = (),
    alone: bool = False,
    sketched: bool = False,
) -> dict[Key, dict[str, GroupSize]]:
    """For each way in which `labels_of` divides the rows, the size of every level.

    `most_rows` are those of one borrower, where the passes give other rows than those with an outcome.
    With `summands_of`, a level is also small if one borrower makes up nearly all of such a sum.
    With `amounts`, it is also small if that is so of one of them, or if few of its people add to one.
    Unless it stands `alone`, it is compared with the same level in each sample that this one gives way to. A level
    that only those have is then given too, with no weight. Levels that are `sketched` can be compared with any other.
    """
    least, size_segment = gathering.config.privacy.least_rows, gathering.config.size_segment
    most_rows = most_rows or most_rows_of_a_borrower(gathering, sample)
    comparisons = [] if alone else _compared_with(gathering, sample)
    counter = partial(_counter, least, most_rows, gathering.sampling)
    sketched = (sketched and least > 1) or bool(comparisons)

    def task(batch: Batch) -> dict[Key, dict[str, GroupSize]]:
        rows = batch.rows
        hashes = row_hashes(rows, size_segment) if sketched else None
        counters = [counter(rows, hashes, summands_of(rows) if summands_of else [], np.s_[:])]
        for amount in (np.abs(amounts_of(rows)) for amounts_of in amounts):
            adding = np.s_[:] if amount.all() else np.flatnonzero(amount)
            counters.append(counter(rows, hashes, [Summand(amount[adding])], adding))
        return {key: _sized(rows, labels, counters, least) for key, labels in labels_of(rows).items()}

    sized = passes.run(task, sample)
    if not comparisons:
        return sized
    passes = changed_as(sample, passes, gathering.unscored, gathering.as_read)
    theirs = {name: passes.run(task, name) for name in sorted(frozenset().union(*comparisons))}
    for key, own in sized.items():
        for level in sorted(set(own).union(*(other[key] for other in theirs.values()))):
            by_sample = {name: other[key].get(level, EMPTY).headcount for name, other in theirs.items()}
            others = [sum((by_sample[name] for name in sorted(names)), NOBODY) for names in comparisons]
            size = own.get(level, GroupSize(NOBODY, least=least))
            own[level] = replace(size, headcount=size.headcount.compared_with(others))
    return sized


HeadcountsOf = Callable[[Labels], list[Headcount]]


def _sized(rows: Rows, labels: Labels, counters: Sequence[HeadcountsOf], least: int) -> dict[str, GroupSize]:
    """The first counter is of all the rows, and each other of those who add to an amount."""
    is_held = labels.sums() > 0
    # Another sample's rows may lie beyond the last of this sample's numbered cells.
    levels = [labels.levels[code] if code < len(labels.levels) else str(code) for code in np.flatnonzero(is_held)]
    labels = Labels((is_held.cumsum() - 1).take(labels.codes), tuple(levels))
    weights = weights_of(rows)
    risks = np.zeros(len(levels)) if rows.score is None else labels.sums(rows.score * weights)
    has_flags = rows.outcome is not None and rows.outcome.dtype == bool
    flagged = np.flatnonzero(rows.outcome) if has_flags else np.zeros(0, np.intp)
    events = labels.at(flagged).sums(weights[flagged])
    lines = zip(levels, labels.sums(rows.weight), risks, events, *(count(labels) for count in counters), strict=True)
    return {
        level: GroupSize(replace(everyone, contributors=tuple(contributors)), weight, risk, own_events, least)
        for level, weight, risk, own_events, everyone, *contributors in lines
        if weight
    }


def _counter(
    least: int, most_rows: int, sampling: bool, rows: Rows, hashes: Any, summands: list[Summand], chosen: Any
) -> HeadcountsOf:
    """Gives the people of the `chosen` rows in each level. The `summands` are those rows' own."""
    fields = {name: getattr(rows, name) for name in ("weight", "variance_weight", "borrower")}
    rows = take(Rows(len(rows), **fields), chosen) if isinstance(chosen, np.ndarray) else rows
    heads = heads_in_each_row(rows, sampling, repeats=most_rows > 1)
    sketches_of = None if hashes is None else sketcher(rows, hashes[chosen], summands, sampling, least)

    def headcounts(labels: Labels) -> list[Headcount]:
        labels = labels.at(chosen)
        borrowers = _borrowers(rows, labels, least, most_rows) if most_rows > 1 else {}
        dominance = Dominance.by_level(rows, labels, summands, sampling, repeats=most_rows > 1)
        sketches = sketches_of(labels) if sketches_of else [0] * len(labels.levels)
        return [
            Headcount(counted, dominance=dominance[code] if summands else None, sketch=sketches[code])
            + borrowers.get(code, NOBODY)
            for code, counted in enumerate(labels.sums(heads).tolist())
        ]

    return headcounts


def _compared_with(gathering: Gathering, sample: str) -> list[frozenset[str]]:
    is_private = gathering.config.privacy.least_rows > 1  # the real groups give way to none
    return gathering.need(gives_way_to, sample)[sample] if is_private else []


def _borrowers(rows: Rows, labels: Labels, least: int, most_rows: int) -> dict[int, Headcount]:
    """Up to `least` of each level's borrowers. A level with so many rows that it must have enough is not searched."""
    assert rows.borrower is not None
    known = rows.borrower != 0
    enough = np.bincount(labels.codes[known], minlength=len(labels.levels)) > (least - 1) * most_rows
    headcounts = dict.fromkeys(np.flatnonzero(enough).tolist(), Headcount(least))
    doubtful = np.flatnonzero(known & ~enough[labels.codes])
    doubtful = doubtful[np.argsort(labels.codes[doubtful], kind="stable")]
    codes, starts = np.unique(labels.codes[doubtful], return_index=True)
    for code, borrowers in zip(codes, np.split(rows.borrower[doubtful], starts)[1:], strict=True):
        headcounts[code] = Headcount(0, frozenset(np.unique(borrowers)[:least].tolist()))
    return headcounts
