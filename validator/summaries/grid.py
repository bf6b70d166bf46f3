"""Scores against outcomes in each cell of segment and period."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.batches.groupings import PERIOD
from validator.batches.reshape import crossed, placed
from validator.batches.rows import MISSING, Labels, Rows
from validator.outcomes.groups import Groups
from validator.summaries.base import Gathering, summary
from validator.summaries.breakdowns import period_groups, segment_groups
from validator.summaries.cells import cells_in, with_aucs_to_show
from validator.summaries.design_effects import design_effects
from validator.summaries.lifetime.follow_up import measured_passes
from validator.summaries.scores import score_tally

GRID_SEGMENTS, GRID_PERIODS = 20, 24


@dataclass(frozen=True)
class Grid:
    column: str
    segments: Sequence[str]
    periods: Sequence[str]
    cells: Groups  # segment by segment, and within each, period by period. A withheld one is empty.
    has_withheld: bool


@summary("deciding")
def segment_period_grid(gathering: Gathering, sample: str) -> Grid | None:
    """The largest segments of the first column, in the latest periods."""
    by_period = gathering.need(period_groups, sample)
    if by_period is None or not gathering.config.segments:
        return None
    column = gathering.config.segments[0]
    by_segment = gathering.need(segment_groups, sample)[column]
    largest = np.argsort(-by_segment.bands.n, kind="stable")[:GRID_SEGMENTS]
    segments = [by_segment.levels[place] for place in sorted(largest)]
    periods = [period for period in by_period.levels if period != MISSING][-GRID_PERIODS:]
    collect, measure_groups = gathering.kind.group_pass(gathering.need(score_tally, sample), gathering.sampling)
    # The rows outside the grid make a further row and column, since the margins hold them too.
    numbers = np.arange((len(segments) + 1) * (len(periods) + 1)).reshape(-1, len(periods) + 1)

    def cells_of(rows: Rows) -> dict[str, Labels]:
        assert rows.period is not None
        return {"grid": crossed(placed(rows.segments[column], segments), placed(rows.period, periods))}

    passes = measured_passes(gathering, PERIOD)
    collector = passes.run(lambda batch: collect(batch.rows, cells_of(batch.rows)["grid"]), sample)
    cells = measure_groups(collector)
    counts = cells.select([str(number) for number in numbers.ravel()]).bands.n.reshape(numbers.shape)
    withheld = cells_in(gathering, passes, sample, cells_of, {"grid": counts}, of_means=True)["grid"].withheld()
    inside = np.where(withheld, -1, numbers)[:-1, :-1]  # no cell has that number, so these come out empty
    cells = cells.select([str(number) for number in inside.ravel()])
    # A cell lies within one period, whose design effect it takes.
    cells = gathering.need(design_effects, sample).applied(cells, PERIOD, periods * len(segments))
    return Grid(column, segments, periods, with_aucs_to_show(gathering, cells), bool(withheld[:-1, :-1].any()))
