"""Rows by previous and present grade."""

from dataclasses import dataclass

import numpy as np

from validator.batches.reshape import positions
from validator.batches.rows import MISSING, Batch, Floats, Labels, Rows
from validator.stats.sums import ClassCounts
from validator.summaries.base import Gathering, summary
from validator.summaries.disclosure import rules
from validator.summaries.disclosure.headcounts import headcounts_in_cells
from validator.summaries.disclosure.levels import published_levels
from validator.summaries.regression import scored_passes


@dataclass(frozen=True)
class Migration:
    """A row for each previous grade and a column for each present one, and a last column for those with none.

    Measures of the whole matrix may use every cell. A cell or a row's total that is `withheld` must not be shown.
    """

    grades: list[str]  # safest first
    counts: Floats
    squared_weights: float  # in all the cells
    withheld: np.ndarray
    totals_withheld: np.ndarray

    @property
    def matrix(self) -> Floats:
        """Of those who still have a grade."""
        return self.counts[:, :-1]

    @property
    def totals(self) -> Floats:
        return self.counts.sum(axis=1)


@summary()
def grade_moves(gathering: Gathering, sample: str) -> Migration | None:
    grade = gathering.config.grade
    if not (grade and grade.previous):
        return None
    grades = gathering.need(published_levels, sample)[sample].scale
    shape = len(grades), len(grades) + 1
    size = shape[0] * shape[1]
    sum_by_label, sampling = gathering.kind.sum_by_label, gathering.sampling

    def cells_of(rows: Rows) -> dict[str, Labels]:
        """Those with no previous grade on the scale fall in one more cell, which is dropped."""
        assert rows.previous_grade is not None and rows.grade is not None
        down = positions(rows.previous_grade, grades).astype(np.uint32)
        across = positions(rows.grade, [*grades, MISSING])
        return {"moves": Labels.numbered(np.minimum(down * shape[1] + across, size), size + 1)}

    def task(batch: Batch) -> ClassCounts:
        return sum_by_label(batch.rows, cells_of(batch.rows)["moves"], sampling)

    passes = scored_passes(gathering)
    moves = passes.run(task, sample)
    headcounts = headcounts_in_cells(gathering, passes, sample, cells_of, {"moves": moves.n})["moves"]
    table = [headcounts[start : start + shape[1]] for start in range(0, size, shape[1])]
    counts = moves.n[:size].reshape(shape)
    least = gathering.config.privacy.least_rows
    return Migration(
        grades=grades,
        counts=counts,
        squared_weights=float(moves.n_sq[:size].sum()),
        withheld=rules.cells_to_withhold(table, counts, least),
        totals_withheld=np.array([rules.is_small(row, least) for row in table], bool),
    )
