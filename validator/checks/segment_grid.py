from dataclasses import replace

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.breakdown import BREAKDOWN, BREAKDOWN_RULE, breakdown
from validator.checks.causes import MISREAD, Cause
from validator.checks.level import RANK, broken, worst
from validator.checks.tables import column, table
from validator.data.groups import GRID_PERIODS, GRID_SEGMENTS
from validator.errors import Undefined
from validator.results import Figure
from validator.text import capital, listing, plural


def _flagged(case: Case, name: str, segment: str, period: str) -> bool:
    """Whether the cell's whole segment or whole period breaks a rule too."""
    assert case.sample.periods is not None
    margins = ("segments", case.sample.segments[name], segment), ("periods", case.sample.periods, period)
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
    method=f"""The first segment column is crossed with the periods, for up to its {GRID_SEGMENTS} largest levels and
    the latest {GRID_PERIODS} periods, and each cell is judged as a segment is. The grid shows where and since when.
    Its cells are small and many, so on its own it only warns.""",
    rule=BREAKDOWN_RULE + " A failing cell makes the check warn.",
    thresholds={**BREAKDOWN, "least_events": 30},
)
def segment_grid(case: Case) -> Result:
    assert case.sample.tally
    if (grid := case.sample.grid) is None or not grid.periods:
        raise Undefined("no row has a date")
    found, width = breakdown(case, grid.cells), len(grid.periods)
    statuses = found.statuses
    off = sorted((k for k, status in enumerate(statuses) if broken(status)), key=lambda k: -RANK[statuses[k]])
    judged = plural(sum(status != "not_assessed" for status in statuses), "cell")
    brief = (
        f"{len(off) or 'none'} of {judged} of {grid.column} by period {'break' if len(off) > 1 else 'breaks'} a rule"
    )
    details = listing(
        (f"{grid.segments[k // width]} in {grid.periods[k % width]} has {found.describe(k)}" for k in off), 3
    )
    cells, action = (
        np.reshape(statuses, (-1, width)),
        "Look into these accounts, and watch whether the next periods repeat it.",
    )
    covered = all(_flagged(case, grid.column, grid.segments[k // width], grid.periods[k % width]) for k in off[:20])
    local = (Cause.SEGMENT_RANKING, Cause.SEGMENT_LEVEL, Cause.PERIOD_RANKING, Cause.PERIOD_LEVEL)
    return Result(
        case.judge(False) if off else worst(statuses),
        f"{capital(brief)}{': ' if off else ''}{details}.",
        brief=brief,
        figure=Figure(label="Cells off", value=len(off), style="count", threshold="0"),
        values={"cells": len(statuses), "off": len(off)},
        tables=[
            table(
                "grid",
                f"Status by {grid.column} and period",
                column("level", grid.column, grid.segments),
                *(column(period, period, cells[:, k], "status") for k, period in enumerate(grid.periods)),
            ),
            table(
                "cells",
                "Performance by segment and period",
                column("level", grid.column, np.repeat(grid.segments, width)),
                column("period", "Period", list(grid.periods) * len(grid.segments)),
                *found.columns(),
                most_rows=0,
            ),
        ],
        concerns=[
            Concern(
                Cause.CELL,
                "Performance is off for a segment in some periods",
                action,
                follows=(*MISREAD, Cause.DECLINE, Cause.WEAK, Cause.IMMATURE, Cause.LEVEL, *(local if covered else ())),
                minor=worst(statuses) == "warn",
            )
        ],
    )
