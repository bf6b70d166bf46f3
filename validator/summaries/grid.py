"""Scores against outcomes in each cell of segment and period."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validator.batches.reshape import positions
from validator.batches.rows import MISSING, Batch, Labels
from validator.outcomes.groups import Groups
from validator.summaries.base import Gathering, summary
from validator.summaries.breakdowns import period_groups, segment_groups
from validator.summaries.design_effects import Grouping, design_effects
from validator.summaries.regression import score_scale, scored_passes

GRID_SEGMENTS, GRID_PERIODS = 20, 24


@dataclass(frozen=True)
class Grid:
    column: str
    segments: Sequence[str]
    periods: Sequence[str]
    cells: Groups  # segment by segment, and within each, period by period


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
    cell_names = [str(cell) for cell in range(len(segments) * len(periods))]
    collect, sampling = gathering.kind.collect, gathering.sampling

    def task(batch: Batch) -> object:
        rows = batch.rows
        assert rows.period is not None
        down = positions(rows.segments[column], segments)
        across = positions(rows.period, periods)
        cells = down.astype(np.uint16) * len(periods) + across
        cells[(down == len(segments)) | (across == len(periods))] = len(cell_names)
        return collect(rows, Labels(cells, (*cell_names, "outside the grid")), sampling)

    collector = scored_passes(gathering).run(task, sample)
    cells = gathering.kind.measure_groups(collector, score_scale(gathering.config)).select(cell_names)
    # A cell lies within one period, whose design effect it takes.
    cells = gathering.need(design_effects, sample).applied(cells, Grouping("period"), periods * len(segments))
    return Grid(column, segments, periods, cells)
