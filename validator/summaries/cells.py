"""Which cells of a table may be shown. It counts their people: borrowers, or without `id` the rows really drawn."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from validator.batches.groupings import STAGE, SumsByLevel
from validator.batches.reshape import heads_in_each_row, take
from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.engines.passes import ChangedPasses, Passes, changed_as
from validator.outcomes.kind import Groups
from validator.stats.sums import Sums
from validator.summaries.base import Gathering
from validator.summaries.census import most_rows_of_a_borrower
from validator.summaries.disclosure import rules
from validator.summaries.disclosure.rules import NOBODY, Dominance, Headcount, Summand, SummandsOf
from validator.summaries.disclosure.sketches import Key, LabelsOf, gives_way_to, sketch_groups

AmountsOf = Callable[[Rows], Floats]
USUAL_RATE = 2  # any row could have a rate within this, so it singles out nobody


class GroupSize(NamedTuple):
    headcount: Headcount
    weight: float = 0
    total_risk: float = 0  # the weighted sum of the scores
    events: float = 0  # their weight, where outcomes are flags
    least: int = 1  # people

    @property
    def is_small(self) -> bool:
        """Whether its outcomes or amounts would tell of a few people."""
        return rules.is_small([self.headcount], self.least)

    @property
    def may_be_named(self) -> bool:
        return self.headcount.size >= self.least


EMPTY = GroupSize(NOBODY)
Sized = Mapping[str, GroupSize]  # by level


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


def cells_in(
    gathering: Gathering,
    passes: Passes,
    sample: str,
    cells_of: LabelsOf[Key],
    counts: Mapping[Key, Floats],
    most_rows: int = 0,
    of_means: bool = False,
    alone: bool = False,
) -> dict[Key, CountedCells]:
    """For numbered cells whose weighted `counts` are known. It takes a pass only where those are not headcounts.

    They are `of_means` if the mean of their outcomes is to be shown, which may be weighted up for censored rows.
    If no outcome is, they stand `alone`: no other sample's table can be subtracted from them.
    """
    config = gathering.config
    summands_of = summands_of_means(gathering) if of_means else None
    weighted = config.weight or config.is_table_of_counts or (of_means and config.horizons)
    repeats = max(most_rows, most_rows_of_a_borrower(gathering, sample)) > 1
    if counts and (weighted or repeats or summands_of or (not alone and _compared_with(gathering, sample))):
        sizes = size_groups(gathering, passes, sample, cells_of, most_rows, summands_of, lacking=True, alone=alone)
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


def summands_of_amounts(amounts_of: AmountsOf) -> SummandsOf:
    return lambda rows: [Summand(np.abs(amounts_of(rows)))]


@dataclass(frozen=True)
class _Sizes(Sums):
    heads: Floats
    weight: Floats
    total_risk: Floats
    events: Floats


def size_groups(
    gathering: Gathering,
    passes: Passes,
    sample: str,
    labels_of: LabelsOf[Key],
    most_rows: int = 0,
    summands_of: SummandsOf | None = None,
    lacking: bool = False,
    alone: bool = False,
    sparse_sums: Sequence[AmountsOf] = (),
) -> dict[Key, dict[str, GroupSize]]:
    """For each way in which `labels_of` divides the rows, the size of every level that has any.

    `most_rows` are those of one borrower, where the passes give other rows than those with an outcome.
    With `summands_of`, a level is also small if one borrower makes up nearly all of such a sum.
    With `lacking`, the levels that only a sample compared with this one has are given too, and have no weight.
    With `sparse_sums`, a level is also small if few of its people add to one of them, as few do to its losses.
    """
    least, sampling = gathering.config.privacy.least_rows, gathering.sampling
    most_rows = most_rows or most_rows_of_a_borrower(gathering, sample)

    def task(batch: Batch) -> dict[Key, dict]:
        rows = batch.rows
        heads = heads_in_each_row(rows, sampling, repeats=most_rows > 1)
        risks = None if rows.score is None else rows.score if rows.weight is None else rows.score * rows.weight
        summands = summands_of(rows) if summands_of else []
        has_flags = rows.outcome is not None and rows.outcome.dtype == bool
        events = np.flatnonzero(rows.outcome) if has_flags else np.zeros(0, np.intp)
        answers = {}
        for key, labels in labels_of(rows).items():
            size = len(labels.levels)
            weight = labels.sums(rows.weight)
            sizes = _Sizes(
                heads=weight if heads is None else labels.sums(heads),
                weight=weight,
                total_risk=np.zeros(size) if risks is None else labels.sums(risks),
                events=labels.at(events).sums(None if rows.weight is None else rows.weight[events]),
            )
            answers[key] = {
                "sizes": SumsByLevel(labels.levels, sizes).where(weight > 0),
                "borrowers": _borrowers(rows, labels, least, most_rows) if most_rows > 1 else {},
                "dominance": {},
            }
            if summands:
                found = Dominance.by_level(rows, labels, summands, sampling, repeats=most_rows > 1)
                answers[key]["dominance"] = {labels.levels[code]: found[code] for code in np.flatnonzero(weight)}
        return answers

    sized: dict[Key, dict[str, GroupSize]] = {}
    for key, merged in passes.run(task, sample).items():
        levels, sums = merged["sizes"].levels, merged["sizes"].sums
        sized[key] = {}
        totals = zip(levels, sums.heads, sums.weight, sums.total_risk, sums.events, strict=True)
        for level, heads, weight, total_risk, events in totals:
            headcount = Headcount(heads, dominance=merged["dominance"].get(level))
            headcount += merged["borrowers"].get(level, NOBODY)
            sized[key][level] = GroupSize(headcount, weight, total_risk, events, least)
    for (key, level), differences in [] if alone else _differences(gathering, passes, sample, labels_of, summands_of):
        if lacking or level in sized[key]:
            size = sized[key].get(level, GroupSize(NOBODY, least=least))
            sized[key][level] = size._replace(headcount=replace(size.headcount, differences=differences))
    for amounts_of in sparse_sums:
        adding, summands_of = contributing(passes, amounts_of), summands_of_amounts(amounts_of)
        theirs = size_groups(gathering, adding, sample, labels_of, most_rows, summands_of, lacking=True)
        for key, own in sized.items():
            for level, size in own.items() if key != STAGE else ():  # a stage's amounts have cells of their own
                contributors = (*size.headcount.contributors, theirs[key].get(level, EMPTY).headcount)
                own[level] = size._replace(headcount=replace(size.headcount, contributors=contributors))
    return sized


def contributing(passes: Passes, amounts_of: AmountsOf) -> Passes:
    """Over the rows that add something to a sum."""
    return ChangedPasses.of_rows(passes, lambda rows, _: take(rows, amounts_of(rows) != 0))


def _compared_with(gathering: Gathering, sample: str) -> list[frozenset[str]]:
    is_private = gathering.config.privacy.least_rows > 1  # the real groups give way to none
    return gathering.need(gives_way_to, sample)[sample] if is_private else []


def _differences(
    gathering: Gathering, passes: Passes, sample: str, labels_of: LabelsOf[Key], summands_of: SummandsOf | None
) -> Iterator[tuple[tuple[Key, str], Floats]]:
    """Each level's sketch, less its sketch in each sample or set of samples that this one gives way to."""
    comparisons = _compared_with(gathering, sample)
    if not comparisons:
        return
    passes = changed_as(sample, passes, gathering.unscored, gathering.as_read)
    samples = sorted({sample}.union(*comparisons))
    sketches = {name: sketch_groups(gathering, passes, name, labels_of, summands_of) for name in samples}
    empty = {group: np.zeros_like(sketch) for own in sketches.values() for group, sketch in own.items()}
    for group in sorted(empty, key=lambda group: group[1]):
        theirs = [sum(sketches[name].get(group, empty[group]) for name in others) for others in comparisons]
        yield group, sketches[sample].get(group, empty[group]) - np.array(theirs)


def _borrowers(rows: Rows, labels: Labels, least: int, most_rows: int) -> dict[str, Headcount]:
    """Up to `least` of each level's borrowers. A level with so many rows that it must have enough is not searched."""
    assert rows.borrower is not None
    known = rows.borrower != 0
    enough = np.bincount(labels.codes[known], minlength=len(labels.levels)) > (least - 1) * most_rows
    headcounts = {labels.levels[code]: Headcount(least) for code in np.flatnonzero(enough)}
    doubtful = np.flatnonzero(known & ~enough[labels.codes])
    doubtful = doubtful[np.argsort(labels.codes[doubtful], kind="stable")]
    codes, starts = np.unique(labels.codes[doubtful], return_index=True)
    for code, borrowers in zip(codes, np.split(rows.borrower[doubtful], starts)[1:], strict=True):
        headcounts[labels.levels[code]] = Headcount(0, frozenset(np.unique(borrowers)[:least].tolist()))
    return headcounts
