"""Discrimination and calibration in each cell of segment and period."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from validator.batches.groupings import PERIOD, Grouping
from validator.checks.base import Case, CheckTexts, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.breakdown import BREAKDOWN, Breakdown, breakdown, need_groups_apart
from validator.checks.shared.chance import STRICT_ALPHA
from validator.checks.shared.dated import periods_of
from validator.checks.shared.yardsticks import for_every_kind, yardstick
from validator.checks.statuses import broken, worst
from validator.checks.tables import Listing, column, table
from validator.errors import Undefined
from validator.results import Status, Subject
from validator.summaries.breakdowns import period_groups, segment_groups
from validator.summaries.grid import GRID_PERIODS, GRID_SEGMENTS, Grid, segment_period_grid
from validator.summaries.scores import score_tally
from validator.text import listing, named

LEAST_ROWS = 5  # of a cell that is judged
MOST_TRACED = 20  # cells whose segment and period are looked at, gravest first
METHOD = f"""The first segment column is crossed with the periods, for up to its {GRID_SEGMENTS} largest levels and the
latest {GRID_PERIODS} periods, and each cell of {LEAST_ROWS} rows or more is judged as a segment is. The grid shows
where and since when. Its cells are small and many, so on its own it only warns."""


@dataclass(frozen=True)
class _GridCell:
    segment: str
    period: str


@dataclass(frozen=True)
class _CellTest:
    """One of a cell's two tests, with the causes of its own kind that can account for a miss."""

    statuses: Callable[[Breakdown], list[Status]]
    describe: Callable[[Breakdown, int], str]
    general_causes: Sequence[Cause]
    margin_causes: Sequence[Cause]  # in the cell's whole segment or whole period


TESTS = [
    _CellTest(
        lambda judged: judged.ranking,
        Breakdown.describe_ranking,
        (Cause.DECLINE, Cause.WEAK),
        (Cause.SEGMENT_RANKING, Cause.PERIOD_RANKING),
    ),
    _CellTest(
        lambda judged: judged.level.statuses,
        Breakdown.describe_level,
        (Cause.IMMATURE, Cause.LEVEL),
        (Cause.SEGMENT_LEVEL, Cause.PERIOD_LEVEL),
    ),
]


@check(
    "segment_grid",
    "Segment by period",
    area="segments",
    order=5,
    needs=["segments", "date"],
    scope="deciding",
    summaries=[score_tally, segment_groups, period_groups, segment_period_grid],
    thresholds={**BREAKDOWN, "least_events": 30},
    strict=STRICT_ALPHA,
    **for_every_kind(lambda stick: CheckTexts(METHOD, f"{stick.breakdown.rule} A cell that would fail only warns.")),
)
def segment_grid(case: Case) -> Result:
    need_groups_apart(case, PERIOD)
    grid = case.sample.grid
    if grid is None or not grid.periods:
        raise Undefined("no row has a date")
    filled = [place for place, rows in enumerate(grid.cells.bands.effective_n) if rows >= LEAST_ROWS]
    if not filled:
        raise Undefined(f"no cell of segment and period can be shown with {LEAST_ROWS} rows or more")
    every_cell = [_GridCell(segment, period) for segment in grid.segments for period in grid.periods]
    cells = [every_cell[place] for place in filled]
    their_segments = case.sample.segments[grid.column].select([cell.segment for cell in cells])
    shocks = yardstick(case).shocks(Grouping("segment", grid.column), their_segments)
    judged = breakdown(case, grid.cells.select([grid.cells.levels[place] for place in filled]), shocks, dated=True)
    shown = judged.only_warning()
    return shown.result(
        "cell",
        [_name(grid, cell) for cell in cells],
        tables=[_status_table(grid, cells, shown), _cell_table(grid, cells, shown)],
        concerns=list(_concerns(grid, cells, judged)),
    )


def _name(grid: Grid, cell: _GridCell) -> str:
    return f"{named(grid.column)} = {cell.segment} in {cell.period}"


def _status_table(grid: Grid, cells: Sequence[_GridCell], judged: Breakdown) -> Listing:
    statuses = dict(zip(cells, judged.statuses, strict=True))
    columns = [column("level", named(grid.column), grid.segments)]
    for period in grid.periods:
        in_period = [statuses.get(_GridCell(segment, period), "not_assessed") for segment in grid.segments]
        columns.append(column(period, period, in_period, "status"))
    return table("grid", f"Status by {named(grid.column)} and period", *columns, appendix=True)


def _cell_table(grid: Grid, cells: Sequence[_GridCell], judged: Breakdown) -> Listing:
    return table(
        "cells",
        "Performance by segment and period",
        column("column", "", [grid.column] * len(cells)),
        column("level", named(grid.column), [cell.segment for cell in cells]),
        column("period", "Period", [cell.period for cell in cells]),
        *judged.columns(),
        most_rows=0,
    )


def _concerns(grid: Grid, cells: Sequence[_GridCell], judged: Breakdown) -> Iterator[Concern]:
    for test in TESTS:
        statuses = test.statuses(judged)
        off = judged.off(statuses)
        if not off:
            continue
        seen_in_margins = all(_margin_is_off(judged.case, grid, cells[row], test) for row in off[:MOST_TRACED])
        segments = [Subject(kind="segment", name=grid.column, level=cells[row].segment) for row in off]
        periods = [Subject(kind="period", name=cells[row].period) for row in off]
        faults = [f"{_name(grid, cells[row])} has {test.describe(judged, row)}" for row in off]
        yield Concern(
            Cause.CELL,
            "Performance is off for a segment in some periods",
            "Look into these accounts, and watch whether the next periods repeat it.",
            evidence=f"By segment and period, {listing(faults, 4)}.",
            follows=[*test.general_causes, *(test.margin_causes if seen_in_margins else ())],
            nested=True,
            subjects=[*segments, *periods],
            minor=worst(statuses) == "warn",
        )


def _margin_is_off(case: Case, grid: Grid, cell: _GridCell, test: _CellTest) -> bool:
    """Whether the cell's whole segment or whole period misses the same test."""
    margins = [
        breakdown(replace(case, check="segments"), case.sample.segments[grid.column].select([cell.segment])),
        breakdown(replace(case, check="periods"), periods_of(case).select([cell.period]), dated=True),
    ]
    return any(broken(status) for margin in margins for status in test.statuses(margin))
