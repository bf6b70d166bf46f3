"""Discrimination and calibration in each period, and in each cell of segment and period."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from validator.batches.groupings import PERIOD, Grouping
from validator.batches.rows import MISSING
from validator.checks.base import EVERY_OUTCOME, Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import broken
from validator.checks.shared.backtest import (
    LEVEL_RULE,
    PARTS_METHOD,
    PERIOD_RULE,
    RANKING_METHOD,
    RANKING_RULE,
    Backtest,
    Part,
    backtest,
    need_groups_apart,
    with_ranking,
    within_years,
)
from validator.checks.shared.cycle import cycle_note, shocks_of
from validator.checks.shared.level import CORRELATION, through_the_cycle
from validator.checks.shared.presenter import BY_PERIOD, BY_SEGMENT, Presenter
from validator.checks.shared.shift import by_period
from validator.checks.tables import Listing, column, table
from validator.errors import Undefined
from validator.results import Axis, Chart, Series
from validator.summaries.breakdowns import (
    GRID_PERIODS,
    GRID_SEGMENTS,
    Grid,
    period_groups,
    segment_groups,
    segment_period_grid,
)
from validator.summaries.scores import score_tally
from validator.text import capital, named

LEAST_ROWS = 5  # of a cell that is judged


@check(
    "periods",
    "Performance by period",
    area="segments",
    order=2,
    needs=["date"],
    outcomes=EVERY_OUTCOME,
    summaries=[score_tally, period_groups],
    method=f"Each month, quarter or year is tested separately. {PARTS_METHOD} {RANKING_METHOD}",
    rule=[PERIOD_RULE, RANKING_RULE],
    thresholds=CORRELATION,
)
def periods(case: Case) -> Result:
    need_groups_apart(case, PERIOD)
    shown = Presenter(_by_period(case), BY_PERIOD)
    unjudged = f"Through the cycle, a single period is judged on its {case.type.ranking} alone, not on its calibration."
    return shown.result(
        tables=[shown.table("periods", "Performance by period", appendix=not any(map(broken, shown.tested.statuses)))],
        charts=_charts(shown),
        concerns=[_with_cycle_hint(case, concern) for concern in shown.concerns()],
        notes=[unjudged if through_the_cycle(case) else cycle_note(case)],
    )


def _with_cycle_hint(case: Case, concern: Concern) -> Concern:
    """A PD has a finding of its own for an undeclared cycle."""
    may_declare = case.type.is_continuous and "calibration.philosophy" in case.type.settings
    if concern.cause != Cause.PERIOD_LEVEL or not may_declare or case.config.calibration.philosophy:
        return concern
    return replace(concern, hint=f"{concern.hint} For a long-run average, set calibration: through_the_cycle.".strip())


def _by_period(case: Case) -> Backtest:
    groups = case.sample.periods
    assert groups is not None
    shocks = shocks_of(case, PERIOD, groups.levels, groups.bands)
    return within_years(case, PERIOD_RULE, list(map(Part, groups.levels)), groups, shocks)


def _charts(shown: Presenter) -> list[Chart]:
    rows = [row for row, part in enumerate(shown.tested.parts) if part.level != MISSING]
    if len(rows) < 2:
        return []
    terms = shown.tested.terms
    lowest = None if (shown.tested.test.observed < 0).any() else 0
    mean = Axis(label=capital(shown.case.in_words(terms.observed)), percent=terms.style == "percent", low=lowest)

    def chart(name: str, y: Axis, lines: list[Series], headline: bool) -> Chart:
        title = f"{y.label} by period, with 95% band"
        return by_period(name, title, list(map(shown.name, rows)), y, lines, overlay=True, headline=headline)

    return [
        chart("period_auc", Axis(label=capital(terms.ranking)), shown.auc_series(rows, "line", "reference"), False),
        chart("period_rate", mean, shown.mean_series(rows), True),
    ]


@check(
    "segment_grid",
    "Segment by period",
    area="segments",
    order=5,
    needs=["segments", "date"],
    scope="deciding",
    outcomes=EVERY_OUTCOME,
    summaries=[score_tally, segment_groups, period_groups, segment_period_grid],
    never_fails=True,
    method=f"""The first segment variable (its {GRID_SEGMENTS} largest segments) is crossed with the latest
    {GRID_PERIODS} periods. Each cell of {LEAST_ROWS} observations or more is tested as a period is. As the cells are
    small and many, the result is at most a warning.""",
    rule=[PERIOD_RULE, RANKING_RULE],
    thresholds=CORRELATION,
)
def segment_grid(case: Case) -> Result:
    need_groups_apart(case, PERIOD)
    grid = case.sample.grid
    if grid is None or not grid.periods:
        raise Undefined("no row has a date")
    filled = np.flatnonzero(grid.cells.bands.effective_n >= LEAST_ROWS).tolist()
    if not filled:
        raise Undefined(f"no cell of segment and period can be shown with {LEAST_ROWS} rows or more")
    every_cell = [Part(segment, grid.column, period) for segment in grid.segments for period in grid.periods]
    cells = [every_cell[place] for place in filled]
    segments = case.sample.segments[grid.column].select([cell.level for cell in cells])
    shocks = shocks_of(case, Grouping("segment", grid.column), segments.levels, segments.bands)
    groups = grid.cells.select([grid.cells.levels[place] for place in filled])
    shown = Presenter(within_years(case, PERIOD_RULE, cells, groups, shocks), BY_SEGMENT._replace(noun="cell"))
    return shown.result(
        tables=[
            _status_table(grid, shown.tested),
            shown.table("cells", "Performance by segment and period", most_rows=0),
        ],
        concerns=_cell_concerns(grid, shown),
    )


def _status_table(grid: Grid, tested: Backtest) -> Listing:
    statuses = dict(zip(tested.parts, tested.statuses, strict=True))
    columns = [column("level", named(grid.column), grid.segments)]
    for period in grid.periods:
        in_period = [statuses.get(Part(segment, grid.column, period), "not_assessed") for segment in grid.segments]
        columns.append(column(period, period, in_period, "status"))
    return table("grid", f"Status by {named(grid.column)} and period", *columns, appendix=True)


def _cell_concerns(grid: Grid, shown: Presenter) -> Iterator[Concern]:
    """Cells are filed under a miss of the whole sample, or of their own segment or period."""
    case, tested = shown.case, shown.tested
    segments = case.sample.segments[grid.column]
    parts = [Part(level, grid.column) for level in segments.levels]
    margins = [with_ranking(backtest(case, LEVEL_RULE, parts, segments.bands), segments), _by_period(case)]
    causes = {
        "ranking": ((Cause.DECLINE, Cause.WEAK), (Cause.SEGMENT_RANKING, Cause.PERIOD_RANKING)),
        "level": ((Cause.IMMATURE, Cause.LEVEL), (Cause.SEGMENT_LEVEL, Cause.PERIOD_LEVEL)),
    }
    for test, (of_whole, of_margins) in causes.items():
        if off := tested.off(getattr(tested, test)):
            off_margins = {margin.parts[row].level for margin in margins for row in margin.off(getattr(margin, test))}
            in_margins = all(off_margins & {tested.parts[row].level, tested.parts[row].period} for row in off)
            yield Concern(
                Cause.CELL,
                "A segment performs poorly in some periods",
                "Investigate these accounts, and monitor whether it recurs.",
                evidence=f"By segment and period, {shown.details(off, tested.describe)}.",
                follows=[*of_whole, *(of_margins if in_margins else ())],
                nested=True,
                subjects=shown.subjects(off),
                minor=True,
            )
