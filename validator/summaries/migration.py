"""Rows by previous and present grade."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from validator.batches.reshape import positions
from validator.batches.rows import CLOSED, DEFAULTED, MISSING, VANISHED, Batch, Floats, Labels, Rows
from validator.stats.sums import ClassCounts
from validator.summaries.base import Gathering, summary
from validator.summaries.disclosure import rules
from validator.summaries.disclosure.headcounts import headcounts_in_cells
from validator.summaries.disclosure.levels import published_levels
from validator.summaries.disclosure.pooling import Pooling
from validator.summaries.regression import scored_passes

DEFAULT, EXIT = "(default)", "(exit)"  # columns beyond the grades, where the data tells who went there


@dataclass(frozen=True)
class Migration:
    """A row for each previous grade and a column for each present one, and then for each of `beyond`.

    Measures of the whole matrix may use every cell. A cell or a row's total that is `withheld` must not be shown.
    """

    grades: list[str]  # safest first
    beyond: list[str]  # where those with no present grade are; the last is MISSING
    counts: Floats
    squared_weights: float  # in all the cells
    withheld: np.ndarray
    totals_withheld: np.ndarray

    @property
    def matrix(self) -> Floats:
        """Of those who still have a grade."""
        return self.counts[:, : len(self.grades)]

    @property
    def totals(self) -> Floats:
        return self.counts.sum(axis=1)


@summary()
def grade_moves(gathering: Gathering, sample: str) -> Migration | None:
    grade = gathering.config.grade
    if grade and grade.previous:
        return moves_between(gathering, sample, _previous_and_present, [MISSING])
    if grade and gathering.config.is_panel:
        scale = gathering.need(published_levels, sample)[sample].scale
        return moves_between(gathering, sample, partial(_snapshot_and_window_end, scale), [DEFAULT, EXIT, MISSING])
    return None


def _previous_and_present(rows: Rows) -> tuple[Labels, Labels]:
    assert rows.previous_grade is not None and rows.grade is not None
    return rows.previous_grade, rows.grade


def _snapshot_and_window_end(scale: list[str], rows: Rows) -> tuple[Labels, Labels]:
    """An account that ends in a grade off the scale has none."""
    assert rows.grade is not None and rows.destination is not None
    known = {grade: grade for grade in scale} | {DEFAULTED: DEFAULT, CLOSED: EXIT, VANISHED: EXIT}
    renamed = Pooling({level: known.get(level, MISSING) for level in rows.destination.levels})
    return rows.grade, renamed.apply(rows.destination)


def moves_between(
    gathering: Gathering, sample: str, ends_of: Callable[[Rows], tuple[Labels, Labels]], beyond: list[str]
) -> Migration:
    """`ends_of` gives each row's grade at the start, and its grade or one of `beyond` at the end."""
    grades = gathering.need(published_levels, sample)[sample].scale
    shape = len(grades), len(grades) + len(beyond)
    size = shape[0] * shape[1]
    sum_by_label, sampling = gathering.kind.sum_by_label, gathering.sampling

    def cells_of(rows: Rows) -> dict[str, Labels]:
        """Those with no previous grade on the scale fall in one more cell, which is dropped."""
        start, end = ends_of(rows)
        down = positions(start, grades).astype(np.uint32)
        across = positions(end, [*grades, *beyond])
        return {"moves": Labels.numbered(np.minimum(down * shape[1] + across, size), size + 1)}

    def task(batch: Batch) -> ClassCounts:
        return sum_by_label(batch.rows, cells_of(batch.rows)["moves"], sampling)

    passes = scored_passes(gathering)
    moves = passes.run(task, sample)
    headcounts = headcounts_in_cells(gathering, passes, sample, cells_of, {"moves": moves.n})["moves"]
    table = [headcounts[start : start + shape[1]] for start in range(0, size, shape[1])]
    counts = moves.n[:size].reshape(shape)
    least = gathering.config.privacy.least_rows
    # The table of grades gives each one's events, so that column can hide nothing and need not be hidden.
    secret = [place for place, name in enumerate([*grades, *beyond]) if name != DEFAULT]
    totals_withheld = np.array([rules.is_small(row, least) for row in table], bool)
    withheld = totals_withheld[:, None] & (counts > 0)
    withheld[:, secret] = rules.cells_to_withhold(
        [[row[place] for place in secret] for row in table], counts[:, secret], least
    )
    return Migration(
        grades=grades,
        beyond=beyond,
        counts=counts,
        squared_weights=float(moves.n_sq[:size].sum()),
        withheld=withheld,
        totals_withheld=totals_withheld,
    )
