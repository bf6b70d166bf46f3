"""Grades as a ranking, and crossed with the model's own before overrides, the segments and the previous grades."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from validator.batches.groupings import GRADE, Grouping, label_columns
from validator.batches.reshape import crossed, placed, positions
from validator.batches.rows import CLOSED, DEFAULTED, MISSING, VANISHED, Batch, Floats, Labels, Rows
from validator.batches.scale import score_scale
from validator.errors import Undefined
from validator.outcomes.tally import bands_by_label, class_counts
from validator.stats.bands import Bands
from validator.stats.discrimination import Auc, Difference, Runs, auc
from validator.stats.grades import auc_gain
from validator.stats.sums import ClassCounts
from validator.summaries.base import Gathering, summary
from validator.summaries.breakdowns import GRID_SEGMENTS, grade_groups, segment_groups
from validator.summaries.cells import CountedCells, cells_in, withheld_across
from validator.summaries.levels import Pooling, levels_in
from validator.summaries.regression import exact_passes
from validator.summaries.scores import design_effects

UPGRADED, DOWNGRADED, KEPT = range(3)
LEAST_ROWS = 30  # in a segment of a grade, and in the rest of the grade


@summary()
def grade_auc(gathering: Gathering, sample: str) -> Auc:
    """On the real grades, however they are joined to be shown. Source: ECB, 2.5.4."""
    scale, sampling = levels_in(gathering, sample).scale, gathering.sampling

    def task(batch: Batch) -> ClassCounts:
        assert batch.rows.grade is not None
        return class_counts(batch.rows, placed(batch.rows.grade, scale), sampling)

    counts = exact_passes(gathering).run(task, sample)[:-1]
    return auc(Runs.of(counts)).inflated(gathering.need(design_effects, sample).auc)


@dataclass(frozen=True)
class Overrides:
    """Of the rows that have a final grade."""

    counts: Floats  # a row for each of the model's grades, safest first, and a column for each final one
    blank: float  # those with no grade from the model, which count as not overridden
    directions: Bands  # the upgraded, the downgraded and the kept
    withheld: list[bool]  # of the two that can be shown. Their outcomes must not be.
    auc_gain: Difference  # NaN without both classes, or where it would tell of a few overrides

    @property
    def has_withheld(self) -> bool:
        return any(self.withheld)


@summary()
def overrides(gathering: Gathering, sample: str) -> Overrides:
    scale, score, sampling = levels_in(gathering, sample).scale, score_scale(gathering.config), gathering.sampling
    size = len(scale)
    before, after = np.indices((size + 2, size + 1))  # the further lines are for a blank, and for a grade off the scale
    before = np.where(before == size, after, before)
    is_graded = after < size
    directions = np.where(
        is_graded, np.select([after < before, after > before], [UPGRADED, DOWNGRADED], KEPT), KEPT + 1
    )

    def moves_of(rows: Rows) -> Labels:
        assert rows.model_grade is not None and rows.grade is not None
        return crossed(placed(rows.model_grade, [*scale, MISSING]), placed(rows.grade, scale))

    def direction_of(rows: Rows) -> Labels:
        return Labels.numbered(directions.take(moves_of(rows).codes), KEPT + 2)

    def task(batch: Batch) -> Bands:
        return bands_by_label(batch.rows, moves_of(batch.rows), score.probability_or(0, batch.rows), sampling)

    moves = exact_passes(gathering).run(task, sample)
    counts = moves.n.reshape(before.shape)[:, :size]
    if counts[-1].any():
        raise Undefined("a model grade never occurs as a final grade, and the order of the scale is not declared")
    if not counts[:size].any():
        raise Undefined("no row has both a final grade and the model's")

    effects = gathering.need(design_effects, sample)
    bands = moves.regrouped(directions.ravel(), KEPT + 2).with_design_effect(effects.level)
    people = _by_direction(gathering, sample, direction_of)
    everyone = people[GRADE].margin(axis=1)
    withheld = [
        everyone[[direction]].are_small or any(_is_nearly_a_group(cells, direction) for cells in people.values())
        for direction in (UPGRADED, DOWNGRADED)
    ]
    if everyone[[*withheld, True, True]].are_small:  # the whole sample, less those shown, would tell of them
        withheld = [True, True]

    on_scale = (is_graded & (before < size)).ravel()
    table = moves[on_scale].regrouped((before * size + after).ravel()[on_scale], size**2)
    gain = Difference(np.nan, np.nan) if everyone[:KEPT].are_small else auc_gain(table, size, effects.auc)
    return Overrides(table.n.reshape(size, size), counts[size].sum(), bands[: KEPT + 1], withheld, gain)


def _by_direction(
    gathering: Gathering, sample: str, direction_of: Callable[[Rows], Labels]
) -> dict[Grouping, CountedCells]:
    """For each column of groups: a line for each direction, and a cell in it for each published group."""
    levels, passes = levels_in(gathering, sample), exact_passes(gathering)
    published = {grouping: list(partition.published) for grouping, partition in levels.partitions.items()}

    def cells_of(rows: Rows) -> dict[Grouping, Labels]:
        down, columns = direction_of(rows), label_columns(levels.relabel(rows))
        return {grouping: crossed(down, placed(columns[grouping], names)) for grouping, names in published.items()}

    def task(batch: Batch) -> dict[Grouping, Floats]:
        return {key: cells.sums(batch.rows.weight).reshape(KEPT + 2, -1) for key, cells in cells_of(batch.rows).items()}

    return cells_in(gathering, passes, sample, cells_of, passes.run(task, sample))


def _is_nearly_a_group(cells: CountedCells, direction: int) -> bool:
    """As the downgraded are, where few others are in the grade that they are sent to."""
    lines, groups = np.indices(cells.counts.shape)
    return cells[(lines == direction) != (groups == cells.counts[direction].argmax())].are_small


@dataclass(frozen=True)
class GradeSegments:
    """The segments of each grade that are large enough to compare with the rest of it, and that may be shown."""

    places: list[tuple[str, str, str]]  # the grade, the column and its level
    own: Bands
    rest: Bands
    has_withheld: bool


@summary("deciding")
def grade_segments(gathering: Gathering, sample: str) -> GradeSegments:
    score, sampling = score_scale(gathering.config), gathering.sampling
    by_grade, by_column = gathering.need(grade_groups, sample), gathering.need(segment_groups, sample)
    assert by_grade is not None
    grades = levels_in(gathering, sample).published_scale()
    segments = {column: by_column[column].largest(GRID_SEGMENTS) for column in gathering.config.segments}

    def cells_of(rows: Rows) -> dict[str, Labels]:
        """The other rows make a further line and column, since the margins hold them too."""
        assert rows.grade is not None
        down = placed(rows.grade, grades)
        return {column: crossed(down, placed(rows.segments[column], levels)) for column, levels in segments.items()}

    def task(batch: Batch) -> dict[str, Bands]:
        rows, p = batch.rows, score.probability_or(0, batch.rows)
        return {column: bands_by_label(rows, cells, p, sampling) for column, cells in cells_of(rows).items()}

    tables = gathering.passes.run(task, sample)
    counts = {column: cells.n.reshape(len(grades) + 1, -1) for column, cells in tables.items()}
    withheld = withheld_across(
        cells_in(gathering, gathering.passes, sample, cells_of, counts, sketched=len(counts) > 1)
    )
    effects = by_grade.select(grades).bands.design_effect
    places, own, rest, has_withheld = [], [Bands.empty(0)], [Bands.empty(0)], False
    for column, cells in tables.items():
        width = len(segments[column]) + 1
        for line, place in np.ndindex(len(grades), width - 1):
            in_grade = cells[line * width : (line + 1) * width].with_design_effect(effects[line])
            sides = in_grade[[place]], in_grade[np.arange(width) != place].joined()
            if min(side.effective_n.item() for side in sides) < LEAST_ROWS:
                continue
            if withheld[column][line, place]:
                has_withheld = True
                continue
            places.append((grades[line], column, segments[column][place]))
            own.append(sides[0])
            rest.append(sides[1])
    return GradeSegments(places, Bands.chain(own), Bands.chain(rest), has_withheld)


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
