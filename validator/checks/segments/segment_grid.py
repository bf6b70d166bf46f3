from dataclasses import replace

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.breakdown import BREAKDOWN, BREAKDOWN_RULE, breakdown
from validator.checks.shared.dated import periods_of
from validator.checks.shared.level import broken, worst
from validator.checks.tables import column, table
from validator.errors import Undefined
from validator.results import Subject
from validator.summaries.breakdowns import period_groups, segment_groups
from validator.summaries.features import LEAST_ROWS
from validator.summaries.grid import GRID_PERIODS, GRID_SEGMENTS, segment_period_grid
from validator.summaries.scores import score_tally


def _flagged(case: Case, name: str, segment: str, period: str) -> bool:
    """Whether the cell's whole segment or whole period breaks a rule too."""
    margins = ("segments", case.sample.segments[name], segment), ("periods", periods_of(case), period)
    return any(
        broken(breakdown(replace(case, check=by), groups.select([level])).statuses[0]) for by, groups, level in margins
    )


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
    if (grid := case.sample.grid) is None or not grid.periods:
        raise Undefined("no row has a date")
    places = [(segment, period) for segment in grid.segments for period in grid.periods]
    filled = [k for k, rows in enumerate(grid.cells.bands.effective_n) if rows >= LEAST_ROWS]
    if not filled:
        raise Undefined(f"no cell of segment and period has {LEAST_ROWS} rows")
    found = breakdown(case, grid.cells.select([grid.cells.levels[k] for k in filled]))
    cells = [places[k] for k in filled]
    statuses = dict(zip(cells, found.statuses, strict=True))
    covered = all(_flagged(case, grid.column, *cells[k]) for k in found.off()[:20])
    local = (Cause.SEGMENT_RANKING, Cause.SEGMENT_LEVEL, Cause.PERIOD_RANKING, Cause.PERIOD_LEVEL) if covered else ()
    result = found.result(
        "cell",
        [f"{segment} in {period}" for segment, period in cells],
        tables=[
            table(
                "grid",
                f"Status by {grid.column} and period",
                column("level", grid.column, grid.segments),
                *(
                    column(p, p, [statuses.get((s, p), "not_assessed") for s in grid.segments], "status")
                    for p in grid.periods
                ),
            ),
            table(
                "cells",
                "Performance by segment and period",
                column("level", grid.column, [segment for segment, _ in cells]),
                column("period", "Period", [period for _, period in cells]),
                *found.columns(),
                most_rows=0,
            ),
        ],
        concerns=[
            Concern(
                Cause.CELL,
                "Performance is off for a segment in some periods",
                "Look into these accounts, and watch whether the next periods repeat it.",
                follows=local,
                nested=True,
                subjects=[
                    Subject(kind="segment", name=grid.column, level=level)
                    for level in dict.fromkeys(cells[k][0] for k in found.off())
                ],
                minor=worst(found.statuses) == "warn",
            )
        ],
    )
    return replace(result, status=case.judge(False)) if found.off() else result
