"""Discrimination and calibration in each cell of segment and period."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.breakdown import BREAKDOWN, BREAKDOWN_RULE, Breakdown, breakdown
from validator.checks.shared.dated import periods_of
from validator.checks.shared.level import worst
from validator.checks.tables import Listing, column, table
from validator.errors import Undefined
from validator.outcomes.groups import Groups
from validator.results import Subject
from validator.summaries.breakdowns import period_groups, segment_groups
from validator.summaries.grid import GRID_PERIODS, GRID_SEGMENTS, Grid, segment_period_grid
from validator.summaries.scores import score_tally

MOST_TRACED = 20  # cells whose segment and period are looked at, gravest first
MARGIN_CAUSES = (Cause.SEGMENT_RANKING, Cause.SEGMENT_LEVEL, Cause.PERIOD_RANKING, Cause.PERIOD_LEVEL)


@dataclass(frozen=True)
class _GridCell:
    segment: str
    period: str


LEAST_ROWS = 5  # of a cell that is judged


@check(
    "segment_grid",
    "Segment by period",
    area="segments",
    order=5,
    needs=["segments", "date"],
    scope="deciding",
    summaries=[score_tally, segment_groups, period_groups, segment_period_grid],
    method=f"""The first segment column is crossed with the periods, for up to its {GRID_SEGMENTS} largest levels and
    the latest {GRID_PERIODS} periods, and each cell of {LEAST_ROWS} rows or more is judged as a segment is. The grid
    shows where and since when. Its cells are small and many, so on its own it only warns.""",
    rule=BREAKDOWN_RULE + " A failing cell makes the check warn.",
    thresholds={**BREAKDOWN, "least_events": 30},
)
def segment_grid(case: Case) -> Result:
    grid = case.sample.grid
    if grid is None or not grid.periods:
        raise Undefined("no row has a date")
    filled = [place for place, rows in enumerate(grid.cells.bands.effective_n) if rows >= LEAST_ROWS]
    if not filled:
        raise Undefined(f"no cell of segment and period has {LEAST_ROWS} rows")
    every_cell = [_GridCell(segment, period) for segment in grid.segments for period in grid.periods]
    cells = [every_cell[place] for place in filled]
    judged = breakdown(case, grid.cells.select([grid.cells.levels[place] for place in filled]))
    result = judged.result(
        "cell",
        [f"{cell.segment} in {cell.period}" for cell in cells],
        tables=[_status_table(grid, cells, judged), _cell_table(grid, cells, judged)],
        concerns=[_concern(grid, cells, judged)],
    )
    if judged.off():  # even a failing cell only warns
        return replace(result, status=case.judge(passed=False))
    return result


def _status_table(grid: Grid, cells: Sequence[_GridCell], judged: Breakdown) -> Listing:
    statuses = dict(zip(cells, judged.statuses, strict=True))
    columns = [column("level", grid.column, grid.segments)]
    for period in grid.periods:
        in_period = [statuses.get(_GridCell(segment, period), "not_assessed") for segment in grid.segments]
        columns.append(column(period, period, in_period, "status"))
    return table("grid", f"Status by {grid.column} and period", *columns)


def _cell_table(grid: Grid, cells: Sequence[_GridCell], judged: Breakdown) -> Listing:
    return table(
        "cells",
        "Performance by segment and period",
        column("level", grid.column, [cell.segment for cell in cells]),
        column("period", "Period", [cell.period for cell in cells]),
        *judged.columns(),
        most_rows=0,
    )


def _concern(grid: Grid, cells: Sequence[_GridCell], judged: Breakdown) -> Concern:
    off = [cells[row] for row in judged.off()]
    seen_in_margins = all(_margin_is_off(judged.case, grid, cell) for cell in off[:MOST_TRACED])
    segments = dict.fromkeys(cell.segment for cell in off)
    return Concern(
        Cause.CELL,
        "Performance is off for a segment in some periods",
        "Look into these accounts, and watch whether the next periods repeat it.",
        follows=MARGIN_CAUSES if seen_in_margins else (),
        nested=True,
        subjects=[Subject(kind="segment", name=grid.column, level=segment) for segment in segments],
        minor=worst(judged.statuses) == "warn",
    )


def _margin_is_off(case: Case, grid: Grid, cell: _GridCell) -> bool:
    """Whether the cell's whole segment or whole period breaks a rule too."""
    segment = case.sample.segments[grid.column].select([cell.segment])
    period = periods_of(case).select([cell.period])
    return _breaks_rule_of("segments", case, segment) or _breaks_rule_of("periods", case, period)


def _breaks_rule_of(check_id: str, case: Case, group: Groups) -> bool:
    return bool(breakdown(replace(case, check=check_id), group).off())
