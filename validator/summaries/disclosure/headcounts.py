"""Counts the people behind groups of rows: borrowers where `id` is known, and otherwise the rows really drawn."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from validator.batches.levels import SumsByLevel
from validator.batches.reshape import weights_of
from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.engines.passes import Passes
from validator.stats.sums import Sums
from validator.summaries.base import Gathering
from validator.summaries.census import census_by_sample
from validator.summaries.disclosure.dominance import Dominance, SummandsOf
from validator.summaries.disclosure.remainders import ELSEWHERE, only_where, sample_remainders
from validator.summaries.disclosure.rules import NOBODY, Headcount

Key = TypeVar("Key", bound=Hashable)


class GroupSize(NamedTuple):
    headcount: Headcount
    weight: float
    total_risk: float  # the weighted sum of the scores


@dataclass(frozen=True)
class _Sizes(Sums):
    heads: Floats
    weight: Floats
    total_risk: Floats


def rows_are_heads(gathering: Gathering, sample: str) -> bool:
    """Whether each row is one person with a weight of one, so that any count of rows is a whole headcount."""
    if gathering.need(sample_remainders, sample)[sample]:
        return False
    weighted = gathering.config.weight or gathering.config.is_table_of_counts
    return not weighted and most_rows_of_a_borrower(gathering, sample) == 1


def most_rows_of_a_borrower(gathering: Gathering, sample: str) -> int:
    census = gathering.need(census_by_sample, sample).get(sample)
    return max(1, census.most_rows) if census else 1


def size_groups(
    gathering: Gathering,
    passes: Passes,
    sample: str,
    labels_of: Callable[[Rows], Mapping[Key, Labels]],
    most_rows: int = 0,
    summands_of: SummandsOf | None = None,
) -> dict[Key, dict[str, GroupSize]]:
    """For each way in which `labels_of` divides the rows, the size of every level that has any.

    `most_rows` are those of one borrower, where the passes give other rows than those with an outcome.
    With `summands_of`, a level is also small if one borrower makes up nearly all of such a sum.
    """
    remainders = gathering.need(sample_remainders, sample)[sample]
    least = gathering.config.privacy.least_rows

    def with_remainders(rows: Rows) -> dict[tuple[Key, int], Labels]:
        """Part 0 is all the rows."""
        masks = [remainder.holds(rows.membership) for remainder in remainders] if rows.membership else []
        parts = {}
        for key, labels in labels_of(rows).items():
            parts[key, 0] = labels
            for number, held in enumerate(masks, 1):
                parts[key, number] = only_where(held, labels)
        return parts

    parts = _sizes(gathering, passes, sample, with_remainders, most_rows, summands_of)
    sized = {key: sizes for (key, number), sizes in parts.items() if number == 0}
    for (key, number), sizes in parts.items():
        if number:
            sized[key] = _with_remainder(sized[key], sizes, least)
    return sized


def _with_remainder(whole: dict[str, GroupSize], part: dict[str, GroupSize], least: int) -> dict[str, GroupSize]:
    left = {level: size.headcount for level, size in part.items() if level != ELSEWHERE}
    if sum(left.values(), NOBODY).size < least:  # no pooling could mend that
        left = {}
    sized = {}
    for level, size in whole.items():
        remainders = (*size.headcount.remainders, left.get(level, NOBODY))
        sized[level] = size._replace(headcount=replace(size.headcount, remainders=remainders))
    return sized


def _sizes(
    gathering: Gathering,
    passes: Passes,
    sample: str,
    labels_of: Callable[[Rows], Mapping[Key, Labels]],
    most_rows: int,
    summands_of: SummandsOf | None,
) -> dict[Key, dict[str, GroupSize]]:
    least, sampling = gathering.config.privacy.least_rows, gathering.sampling
    most_rows = most_rows or most_rows_of_a_borrower(gathering, sample)

    def task(batch: Batch) -> dict[Key, dict]:
        rows = batch.rows
        heads = heads_in_each_row(rows, sampling, repeats=most_rows > 1)
        risks = None if rows.score is None else rows.score if rows.weight is None else rows.score * rows.weight
        summands = summands_of(rows) if summands_of and least > 1 else []
        answers = {}
        for key, labels in labels_of(rows).items():
            size = len(labels.levels)
            weight = labels.sums(rows.weight)
            sizes = _Sizes(
                heads=weight if heads is None else labels.sums(heads),
                weight=weight,
                total_risk=np.zeros(size) if risks is None else labels.sums(risks),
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
        for level, heads, weight, total_risk in zip(levels, sums.heads, sums.weight, sums.total_risk, strict=True):
            headcount = Headcount(heads, dominance=merged["dominance"].get(level))
            sized[key][level] = GroupSize(headcount + merged["borrowers"].get(level, NOBODY), weight, total_risk)
    return sized


def headcounts_in_cells(
    gathering: Gathering,
    passes: Passes,
    sample: str,
    cells_of: Callable[[Rows], Mapping[Key, Labels]],
    counts: Mapping[Key, Floats],
    most_rows: int = 0,
    censored: bool = False,
    summands_of: SummandsOf | None = None,
) -> dict[Key, list[Headcount]]:
    """For numbered cells whose weighted `counts` are known. It takes a pass only where those are not headcounts.

    They are not if the rows are weighted up to stand for others that were `censored`.
    """
    if (rows_are_heads(gathering, sample) and most_rows <= 1 and not censored and not summands_of) or not counts:
        return {key: [Headcount(count) for count in cells.tolist()] for key, cells in counts.items()}
    return {
        key: [sized[str(cell)].headcount if str(cell) in sized else NOBODY for cell in range(len(counts[key]))]
        for key, sized in size_groups(gathering, passes, sample, cells_of, most_rows, summands_of).items()
    }


def heads_in_each_row(rows: Rows, sampling: bool, repeats: bool) -> Floats | None:
    """None for one each. Borrowers who may repeat count for nothing here, as `_borrowers` counts them."""
    if rows.weight is None and not repeats:
        return None
    weights = weights_of(rows)
    # A frequency weight counts people only if it is a whole number, and the row is not one known borrower.
    one_each = sampling or rows.variance_weight is not None
    heads = np.ones(len(rows)) if one_each else np.where(weights % 1 == 0, weights, 1)
    return heads if rows.borrower is None else np.where(rows.borrower == 0, heads, float(not repeats))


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
