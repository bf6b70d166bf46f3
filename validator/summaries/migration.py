"""Rows by previous and present grade."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from validator.batches.groupings import GRADE
from validator.batches.reshape import positions
from validator.batches.rows import CLOSED, DEFAULTED, MISSING, VANISHED, Batch, Floats, Labels, Rows
from validator.errors import Undefined
from validator.stats.sums import ClassCounts
from validator.summaries.base import Gathering, summary
from validator.summaries.disclosure import rules
from validator.summaries.disclosure.headcounts import headcounts_in_cells
from validator.summaries.disclosure.levels import PublishedLevels, published_levels
from validator.summaries.disclosure.pooling import Pooling
from validator.summaries.regression import scored_passes

DEFAULT, EXIT = "(default)", "(exit)"  # columns beyond the grades, where the data tells who went there

MARGIN = 0.02  # of its row, by which a cell that is drawn from the totals may be out


@dataclass(frozen=True)
class Migration:
    """A row for each previous grade and a column for each present one, and then for each of `beyond`.

    Small grades are joined, and a cell that is `withheld` must not be shown.
    """

    grades: list[str]  # safest first
    beyond: list[str]  # where those with no present grade are; the last is MISSING
    counts: Floats
    squared_weights: float  # in all the cells
    withheld: np.ndarray
    near: Floats  # for a large withheld cell, a count close to its own that may be shown; NaN elsewhere
    margin: Floats  # by row, how far that count may be out
    unjoined: Floats  # the counts on the whole scale, for measures of the whole matrix only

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
    levels = gathering.need(published_levels, sample)[sample]
    scale, least = levels.scale, gathering.config.privacy.least_rows
    height, width = len(scale) + 1, len(scale) + len(beyond)  # the last row is of those who start off the scale
    sum_by_label, sampling = gathering.kind.sum_by_label, gathering.sampling

    def cells_of(rows: Rows) -> dict[str, Labels]:
        start, end = ends_of(rows)
        down = positions(start, scale).astype(np.uint32)
        return {"moves": Labels.numbered(down * width + positions(end, [*scale, *beyond]), height * width)}

    def task(batch: Batch) -> ClassCounts:
        return sum_by_label(batch.rows, cells_of(batch.rows)["moves"], sampling)

    passes = scored_passes(gathering)
    moves = passes.run(task, sample)
    headcounts = headcounts_in_cells(gathering, passes, sample, cells_of, {"moves": moves.n})["moves"]
    by_start = rules.regrouped(headcounts, np.arange(height * width) // width)
    places, grades = _joined_grades(levels, by_start[:-1], least)

    # With defaults shown, the rows must be those of the table of grades, which may have joined its few blanks to one.
    names = list(map(levels.poolings[GRADE].name, [*scale, MISSING]))
    host = names.index(names[-1]) if DEFAULT in beyond else len(scale)
    down = np.r_[places, len(grades)][np.r_[np.arange(len(scale)), host]]
    across = np.r_[places, len(grades) + np.arange(len(beyond))]
    shape = len(grades), len(grades) + len(beyond)
    size = shape[0] * shape[1]
    cells = np.minimum(down[:, None] * shape[1] + across, size).ravel()  # one more cell, which is dropped
    joined = moves.regrouped(cells, size + 1)[:size]
    counts = joined.n.reshape(shape)
    headcounts = rules.regrouped(headcounts, cells, size + 1)
    if rules.is_small(headcounts[:size], least):
        raise Undefined("too few rows have a previous grade on the scale")

    # The table of grades gives each one's events, so that column can hide nothing and need not be hidden.
    secret = [place for place, name in enumerate([*grades, *beyond]) if name != DEFAULT]
    table = [[headcounts[start + place] for place in secret] for start in range(0, size, shape[1])]
    withheld = np.zeros(shape, bool)
    withheld[:, secret] = rules.cells_to_withhold(table, counts[:, secret], least)
    squared_weights = float(joined.n_sq.sum())
    few = least * squared_weights / (counts.sum() or 1)  # the weight of a small cell
    margin = np.maximum(2 * few, MARGIN * counts.sum(axis=1))
    near = _near_from_totals(counts, withheld, margin[:, None])
    unjoined = moves.n.reshape(height, width)[:-1]
    return Migration(grades, beyond, counts, squared_weights, withheld, near, margin, unjoined)


def _near_from_totals(counts: Floats, withheld: np.ndarray, margin: Floats) -> Floats:
    """A cell that is nearly all that its row or its column leaves unshown can be shown as that, which the totals give.

    The margin is wide enough to say nothing of the small cells.
    """
    hidden = np.where(withheld, counts, 0)
    near = np.full(counts.shape, np.nan)
    while True:
        left = hidden - np.nan_to_num(near)
        sums = np.minimum(left.sum(axis=1, keepdims=True), left.sum(axis=0))
        found = np.isnan(near) & (hidden > 2 * margin) & (np.abs(sums - hidden) <= margin)
        if not found.any():
            return near
        near[found] = sums[found]


def _joined_grades(
    levels: PublishedLevels, by_start: Sequence[rules.Headcount], least: int
) -> tuple[np.ndarray, list[str]]:
    """Each grade's place in the matrix, and the places' names.

    Grades are joined as in the table of grades, and further where few rows start in one or it may not be named.
    """
    if not levels.scale:
        raise Undefined("no row has a grade")
    pooling = levels.poolings[GRADE]
    published = pooling.published(levels.scale)
    first = np.array([published.index(pooling.name(grade)) for grade in levels.scale])
    trace = rules.Headcount(1e-6)  # which makes an empty grade small, so that it joins a neighbour
    sizes = [
        size if grade in levels.nameable else size + trace for grade, size in zip(levels.scale, by_start, strict=True)
    ]
    places = rules.places_of(rules.neighbours_to_join(rules.regrouped(sizes, first), least), len(published))[first]
    names = []
    for place in range(places.max() + 1):
        members = np.array(levels.scale)[places == place].tolist()
        named = [grade for grade in members if grade in levels.nameable]
        if named == members:
            names.append(rules.range_label(named))
        else:
            names.append(f"{rules.range_label(named)} and others" if named else f"(other {place + 1})")
    return places, names
