"""Borrowers: how often they repeat, and how much their repeats inflate each variance."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from validator.batches.reshape import take, weights_of
from validator.batches.rows import Floats, Labels, Rows
from validator.data.tally import Ranking
from validator.engines.passes import Passes
from validator.stats.basics import logit


def _is_first(rows: Rows) -> np.ndarray:
    """Rows come sorted by borrower. A row without an identifier is a borrower of its own."""
    assert rows.borrower is not None
    first = rows.borrower == 0
    first[:1] = True
    first[1:] |= rows.borrower[1:] != rows.borrower[:-1]
    return first


def first_rows(rows: Rows) -> np.ndarray:
    return np.flatnonzero(_is_first(rows))


def _cells(rows: Rows, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """The rows in order of borrower and level, and where each pair of the two begins."""
    keys = _is_first(rows).cumsum() * len(labels.levels) + labels.codes
    order = np.argsort(keys, kind="stable")
    return order, np.flatnonzero(np.diff(keys[order], prepend=-1))


@dataclass(frozen=True)
class Census:
    rows: int
    borrowers: int
    blank: int  # rows without an identifier
    duplicates: int  # rows that repeat a borrower within a period or, with no date, at all
    shared: int  # borrowers who are in the development sample too

    @property
    def repeats(self) -> bool:
        return self.rows > self.borrowers


def _duplicates(rows: Rows) -> int:
    return len(rows) - len(first_rows(rows) if rows.period is None else _cells(rows, rows.period)[1])


def census(passes: Passes, development: str | None, counts_table: bool) -> dict[str, Census]:
    """A line of a table of counts is two rows, one for each class, and no duplicate of itself."""

    def task(samples: dict[str, Rows]) -> dict[str, np.ndarray]:
        ids = {name: rows.borrower[_is_first(rows)] for name, rows in samples.items() if rows.borrower is not None}
        counts = {}
        for name, rows in samples.items():
            parts = [take(rows, rows.outcome), take(rows, ~rows.outcome)] if counts_table else [rows]
            duplicates = max(map(_duplicates, parts))
            known, shared = ids[name][ids[name] != 0], 0
            if development not in (None, name) and len(others := ids[development or ""]):
                shared = int(np.count_nonzero(others[np.searchsorted(others, known) % len(others)] == known))
            counts[name] = np.array([len(rows), len(ids[name]), len(ids[name]) - len(known), duplicates, shared])
        return counts

    return {name: Census(*counts.tolist()) for name, counts in passes.run_by_borrower(task).items()}


@dataclass(frozen=True)
class Effects:
    """Design effects: the variance with rows summed by borrower, over that with rows taken singly. Never under one.

    A frequency weight stands for so many independent borrowers, so rows are summed by the root of their weight.
    """

    spreads: Mapping[tuple[str, Hashable, str], Floats]

    def __call__(self, measure: str, column: Hashable = "", level: str = "") -> float:
        """`measure` is "size", "auc", "level" or "slope"."""
        clustered, single = self.spreads.get((measure, column, level), (1, 1))
        return max(1.0, float(clustered / single)) if single > 0 else 1.0


def groupings(rows: Rows) -> dict[Hashable, Labels]:
    """The columns that results are broken down by."""
    columns: dict[Hashable, Labels | None] = {("segment", name): labels for name, labels in rows.segments.items()}
    return {key: labels for key, labels in (columns | {"period": rows.period, "grade": rows.grade}).items() if labels}


def _contributions(rows: Rows, ranking: Ranking) -> dict[str, Floats]:
    """Each row's share in the error of each statistic."""
    assert rows.score is not None
    rate = ranking.rate
    p = ranking.scale.probability(rows.score) if ranking.scale.has_probability else np.full(len(rows), rate)
    return {
        "size": np.ones(len(rows)),
        "auc": ranking.influence(rows.score, rows.outcome),
        "level": rows.outcome - p,
        "slope": (rows.outcome - p) * (logit(p) - logit(rate)),
    }


def effects(passes: Passes, rankings: Mapping[str, Ranking], sampling: bool) -> dict[str, Effects]:
    def spreads(rows: Rows, ranking: Ranking) -> dict[tuple[str, Hashable, str], Floats]:
        square = weights_of(rows, sampling)[1]
        shares, found = _contributions(rows, ranking), {}
        for column, labels in {"": Labels(np.zeros(len(rows), np.uint8), ("",)), **groupings(rows)}.items():
            order, starts = _cells(rows, labels)
            size, codes = len(labels.levels), labels.codes[order[starts]]
            for measure in ("auc", "level") if column else shares:
                together = np.add.reduceat((np.sqrt(square) * shares[measure])[order], starts)
                clustered = np.bincount(codes, together**2, size)
                single = np.bincount(labels.codes, square * shares[measure] ** 2, size)
                for level, pair in zip(labels.levels, np.stack([clustered, single], axis=1), strict=True):
                    found[measure, column, level] = pair
        return found

    found = passes.run_by_borrower(
        lambda samples: {name: spreads(samples[name], rank) for name, rank in rankings.items() if len(samples[name])}
    )
    return {name: Effects(found.get(name, {})) for name in rankings}
