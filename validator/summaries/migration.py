"""Rows by previous and present grade."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from validator.batches.groupings import GRADE
from validator.batches.reshape import positions
from validator.batches.rows import CLOSED, DEFAULTED, MISSING, VANISHED, Batch, Floats, Labels, Rows
from validator.errors import Undefined
from validator.stats.sums import ClassCounts
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import cells_in
from validator.summaries.levels import Pooling, levels_in
from validator.summaries.regression import exact_passes

DEFAULT, EXIT = "(default)", "(exit)"  # columns beyond the grades, where the data tells who went there


@dataclass(frozen=True)
class Migration:
    """A row for each previous grade and a column for each present one, and then for each of `beyond`."""

    grades: list[str]  # safest first
    beyond: list[str]  # where those with no present grade are; the last is MISSING
    counts: Floats  # exact. The rows of grades that are not among `starts` must not be shown.
    squared_weights: float  # in all the cells
    starts: dict[str, Floats]  # the rows as they are published, where a small grade's is joined with a neighbour's

    @property
    def matrix(self) -> Floats:
        """Of those who still have a grade."""
        return self.counts[:, : len(self.grades)]

    @property
    def totals(self) -> Floats:
        return self.counts.sum(axis=1)

    @property
    def withheld(self) -> np.ndarray:
        """For each cell of `counts`, whether its row is shown only joined with another."""
        is_joined = np.array([grade not in self.starts for grade in self.grades])
        return np.broadcast_to(is_joined[:, None], self.counts.shape)


@summary(by=["grade"])
def grade_moves(gathering: Gathering, sample: str) -> Migration | None:
    grade = gathering.config.grade
    if grade and grade.previous:
        return moves_between(gathering, sample, _previous_and_present, [MISSING])
    if grade and gathering.config.is_panel:
        scale = levels_in(gathering, sample).scale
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
    levels = levels_in(gathering, sample)
    scale = levels.scale
    if not scale:
        raise Undefined("no row has a grade")
    height, width = len(scale) + 1, len(scale) + len(beyond)  # the last row is of those who start off the scale
    sum_by_label, sampling = gathering.kind.sum_by_label, gathering.sampling

    def cells_of(rows: Rows) -> dict[str, Labels]:
        start, end = ends_of(rows)
        down = positions(start, scale).astype(np.uint32)
        return {"moves": Labels.numbered(down * width + positions(end, [*scale, *beyond]), height * width)}

    def task(batch: Batch) -> ClassCounts:
        return sum_by_label(batch.rows, cells_of(batch.rows)["moves"], sampling)

    passes = exact_passes(gathering)
    moves = passes.run(task, sample)
    counts = moves.n.reshape(height, width)
    cells = cells_in(gathering, passes, sample, cells_of, {"moves": counts}, alone=True)["moves"]
    by_start = cells[:-1].margin(axis=1)
    if by_start.are_small:
        raise Undefined("too few rows have a previous grade on the scale")

    # With defaults, the rows are those of the table of grades, or the one less the other would give outcomes.
    pooling = levels.poolings[GRADE] if DEFAULT in beyond else levels.joined_grades(by_start)
    starts: dict[str, Floats] = {}
    for grade, row in zip([*scale, MISSING], counts, strict=True):
        name = pooling.name(grade)
        if name != MISSING and (row.any() or grade in levels.nameable):
            starts[name] = starts.get(name, 0) + row

    nameable = {*levels.nameable, *starts}
    grades = [grade if grade in nameable else f"(grade {place})" for place, grade in enumerate(scale, 1)]
    squared_weights = float(moves.n_sq[:-width].sum())
    return Migration(grades, beyond, counts[:-1], squared_weights, starts)
