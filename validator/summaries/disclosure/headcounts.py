"""Counts the people behind groups of rows: borrowers where `id` is known, and otherwise the rows really drawn."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from validator.batches.levels import SumsByLevel
from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.engines.passes import Passes, changed_as
from validator.stats.sums import Sums
from validator.summaries.base import Gathering
from validator.summaries.census import census_by_sample
from validator.summaries.disclosure.dominance import Dominance, SummandsOf
from validator.summaries.disclosure.rules import NOBODY, Headcount
from validator.summaries.disclosure.shared_rows import gives_way_to, heads_in_each_row, row_hashes, sketch_levels

Key = TypeVar("Key", bound=Hashable)
LabelsOf = Callable[[Rows], Mapping[Key, Labels]]


class GroupSize(NamedTuple):
    headcount: Headcount
    weight: float
    total_risk: float  # the weighted sum of the scores
    events: float = 0  # their weight, where outcomes are flags


EMPTY = GroupSize(NOBODY, 0, 0)


@dataclass(frozen=True)
class _Sizes(Sums):
    heads: Floats
    weight: Floats
    total_risk: Floats
    events: Floats


def most_rows_of_a_borrower(gathering: Gathering, sample: str) -> int:
    census = gathering.need(census_by_sample, sample).get(sample)
    return max(1, census.most_rows) if census else 1


def size_groups(
    gathering: Gathering,
    passes: Passes,
    sample: str,
    labels_of: LabelsOf[Key],
    most_rows: int = 0,
    summands_of: SummandsOf | None = None,
    lacking: bool = False,
) -> dict[Key, dict[str, GroupSize]]:
    """For each way in which `labels_of` divides the rows, the size of every level that has any.

    `most_rows` are those of one borrower, where the passes give other rows than those with an outcome.
    With `summands_of`, a level is also small if one borrower makes up nearly all of such a sum.
    With `lacking`, the levels that only a sample compared with this one has are given too, and have no weight.
    """
    least, sampling = gathering.config.privacy.least_rows, gathering.sampling
    most_rows = most_rows or most_rows_of_a_borrower(gathering, sample)

    def task(batch: Batch) -> dict[Key, dict]:
        rows = batch.rows
        heads = heads_in_each_row(rows, sampling, repeats=most_rows > 1)
        risks = None if rows.score is None else rows.score if rows.weight is None else rows.score * rows.weight
        summands = summands_of(rows) if summands_of and least > 1 else []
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
        for level, heads, *totals in zip(levels, sums.heads, sums.weight, sums.total_risk, sums.events, strict=True):
            headcount = Headcount(heads, dominance=merged["dominance"].get(level))
            sized[key][level] = GroupSize(headcount + merged["borrowers"].get(level, NOBODY), *totals)
    for (key, level), differences in _differences(gathering, passes, sample, labels_of, summands_of):
        if lacking or level in sized[key]:
            size = sized[key].get(level, EMPTY)
            sized[key][level] = size._replace(headcount=replace(size.headcount, differences=differences))
    return sized


def _differences(
    gathering: Gathering, passes: Passes, sample: str, labels_of: LabelsOf[Key], summands_of: SummandsOf | None
) -> Iterator[tuple[tuple[Key, str], Floats]]:
    """Each level's sketch, less its sketch in each sample or set of samples that this one gives way to."""
    least, sampling, largest = gathering.config.privacy.least_rows, gathering.sampling, gathering.config.size_segment
    comparisons = gathering.need(gives_way_to, sample)[sample] if least > 1 else []  # the real groups give way to none

    def task(batch: Batch) -> dict[tuple[Key, str], Floats]:
        rows = batch.rows
        hashes, heads = row_hashes(rows, largest), heads_in_each_row(rows, sampling, repeats=True)
        summands = summands_of(rows) if summands_of else []
        return {
            (key, level): sketch
            for key, labels in labels_of(rows).items()
            for level, sketch in sketch_levels(rows, hashes, labels, heads, summands, least).items()
        }

    passes = changed_as(sample, passes, gathering.passes, gathering.as_read)
    sketches = {name: passes.run(task, name) for name in sorted({sample}.union(*comparisons)) if comparisons}
    empty = {group: np.zeros_like(sketch) for own in sketches.values() for group, sketch in own.items()}
    for group in sorted(empty, key=lambda group: group[1]):
        theirs = [sum(sketches[name].get(group, empty[group]) for name in others) for others in comparisons]
        yield group, sketches[sample].get(group, empty[group]) - np.array(theirs)


def headcounts_in_cells(
    gathering: Gathering,
    passes: Passes,
    sample: str,
    cells_of: LabelsOf[Key],
    counts: Mapping[Key, Floats],
    most_rows: int = 0,
    censored: bool = False,
    summands_of: SummandsOf | None = None,
) -> dict[Key, list[Headcount]]:
    """For numbered cells whose weighted `counts` are known. It takes a pass only where those are not headcounts.

    They are not if the rows are weighted up to stand for others that were `censored`.
    """
    weighted = gathering.config.weight or gathering.config.is_table_of_counts or censored
    repeats = max(most_rows, most_rows_of_a_borrower(gathering, sample)) > 1
    if not counts or not (weighted or repeats or summands_of or gathering.need(gives_way_to, sample)[sample]):
        return {key: [Headcount(count) for count in cells.tolist()] for key, cells in counts.items()}
    sizes = size_groups(gathering, passes, sample, cells_of, most_rows, summands_of, lacking=True)
    return {key: [sizes[key].get(str(cell), EMPTY).headcount for cell in range(len(counts[key]))] for key in sizes}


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
