"""Scores against outcomes in each segment, period and grade, and in each cell of segment and period."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap

import numpy as np

from validator.batches.groupings import GRADE, PERIOD, STAGE, Grouping, SumsByLevel, groupings, natural_order
from validator.batches.reshape import crossed, placed, positions, weights_of
from validator.batches.rows import CLOSED, DEFAULTED, MISSING, VANISHED, Batch, Floats, Labels, Rows
from validator.engines.passes import Passes
from validator.outcomes.kind import Groups
from validator.outcomes.tally import class_counts
from validator.provisions.outcomes import as_defaults
from validator.stats.basics import ratio
from validator.stats.sums import Sums
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import cells_in, with_aucs_to_show
from validator.summaries.follow_up import as_measured, measured_passes
from validator.summaries.levels import levels_in
from validator.summaries.scores import design_effects, score_tally


@summary(by=["segment"])
def segment_groups(gathering: Gathering, sample: str) -> dict[str, Groups]:
    columns = gathering.config.segment_columns
    measured = _measure(gathering, sample, [Grouping("segment", column) for column in columns])
    return dict(zip(columns, measured, strict=True))


@summary(by=["period"])
def period_groups(gathering: Gathering, sample: str) -> Groups | None:
    return _measure(gathering, sample, [PERIOD])[0] if gathering.config.date else None


@summary(by=["grade"])
def grade_groups(gathering: Gathering, sample: str) -> Groups | None:
    return _measure(gathering, sample, [GRADE])[0] if gathering.config.grade else None


@summary(by=["stage"])
def stage_groups(gathering: Gathering, sample: str) -> Groups:
    return _measure(gathering, sample, [STAGE])[0]


def _measure(gathering: Gathering, sample: str, wanted: Sequence[Grouping]) -> list[Groups]:
    if not wanted:
        return []
    effects = gathering.need(design_effects, sample)
    views = {grouping: as_measured(gathering, sample, grouping) for grouping in wanted}

    def divide(rows: Rows) -> Iterator[tuple[Rows, Labels]]:
        for grouping, view in views.items():
            measured = view(rows)
            yield measured, groupings(measured)[grouping]

    found = zip(groups_in(gathering, gathering.passes, sample, divide), wanted, strict=True)
    return [with_aucs_to_show(gathering, effects.applied(groups, grouping)) for groups, grouping in found]


def groups_in(
    gathering: Gathering, passes: Passes, sample: str, divide: Callable[[Rows], Iterable[tuple[Rows, Labels]]]
) -> list[Groups]:
    """For each way to `divide` the rows, the measures of its levels."""
    collect, measure = gathering.kind.group_pass(gathering.need(score_tally, sample), gathering.sampling)
    collected = passes.run(lambda batch: dict(enumerate(starmap(collect, divide(batch.rows)))), sample)
    return [measure(collected.pop(place)) for place in range(len(collected))]  # each one's memory goes in turn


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
    segments = gathering.need(segment_groups, sample)[column].largest(GRID_SEGMENTS)
    periods = [period for period in by_period.levels if period != MISSING][-GRID_PERIODS:]
    # The rows outside the grid make a further row and column, since the margins hold them too.
    numbers = np.arange((len(segments) + 1) * (len(periods) + 1)).reshape(-1, len(periods) + 1)

    def cells_of(rows: Rows) -> dict[str, Labels]:
        assert rows.period is not None
        return {"grid": crossed(placed(rows.segments[column], segments), placed(rows.period, periods))}

    passes = measured_passes(gathering, PERIOD)
    (cells,) = groups_in(gathering, passes, sample, lambda rows: [(rows, cells_of(rows)["grid"])])
    counts = cells.select([str(number) for number in numbers.ravel()]).bands.n.reshape(numbers.shape)
    withheld = cells_in(gathering, passes, sample, cells_of, {"grid": counts}, of_means=True)["grid"].withheld()
    inside = np.where(withheld, -1, numbers)[:-1, :-1]  # no cell has that number, so these come out empty
    cells = cells.select([str(number) for number in inside.ravel()])
    # A cell lies within one period, whose design effect it takes.
    cells = gathering.need(design_effects, sample).applied(cells, PERIOD, periods * len(segments))
    return Grid(column, segments, periods, with_aucs_to_show(gathering, cells), bool(withheld[:-1, :-1].any()))


@dataclass(frozen=True)
class WindowEnds(Sums):
    defaulted: Floats
    closed: Floats
    vanished: Floats
    performing: Floats

    @property
    def n(self) -> Floats:
        return self.defaulted + self.closed + self.vanished + self.performing

    @property
    def rate(self) -> Floats:
        return ratio(self.defaulted, self.n)


@summary(by=["period"])
def window_ends(gathering: Gathering, sample: str) -> SumsByLevel[str, WindowEnds]:
    """By period, in order."""

    def task(batch: Batch) -> SumsByLevel[str, WindowEnds]:
        rows = batch.rows
        assert rows.destination is not None and rows.period is not None
        ends = positions(rows.destination, [DEFAULTED, CLOSED, VANISHED])
        each = WindowEnds(*(weights_of(rows) * (ends == end) for end in np.arange(4)))
        return SumsByLevel.of(rows.period, each)

    ends = gathering.passes.run(task, sample)
    ends = ends.where(ends.sums.n > 0)
    return ends.renamed(str, sorted(ends))


@dataclass(frozen=True)
class StageEnds(Sums):
    """Accounts by their stage at the window's end."""

    to_stage_1: Floats
    to_stage_2: Floats
    to_stage_3: Floats
    to_poci: Floats
    left: Floats
    n: Floats
    events: Floats
    events_sq: Floats


@dataclass(frozen=True)
class Transfers:
    periods: Sequence[str]
    stages: Sequence[str]  # at the start
    cells: StageEnds  # a column for each stage, and a line for the whole sample and then each period. NaN if withheld
    by_period: StageEnds  # the sum of each line
    has_withheld: bool

    def of_stage(self, stage: str) -> StageEnds:
        return self.cells.each(lambda cells: cells[:, [name == stage for name in self.stages]].sum(axis=1))


@summary(by=["stage", "period"])
def stage_transfers(gathering: Gathering, sample: str) -> Transfers:
    levels, sampling = levels_in(gathering, sample), gathering.sampling
    stages = sorted(levels.partitions[STAGE].published, key=lambda stage: (stage == MISSING, stage))
    periods = sorted(levels.partitions[PERIOD].published, key=natural_order) if gathering.config.date else []
    shape = max(1, len(periods)), len(stages)
    measured = as_measured(gathering, sample, STAGE)

    def cells_of(rows: Rows) -> dict[str, Labels]:
        assert rows.stage is not None
        lines = 0 if rows.period is None else positions(rows.period, periods).astype(np.intp)
        return {"": Labels.numbered(lines * shape[1] + positions(rows.stage, stages), shape[0] * shape[1])}

    def task(batch: Batch) -> StageEnds:
        rows, defaults = batch.rows, as_defaults(measured(batch.rows))
        assert rows.next_stage is not None
        ends = crossed(cells_of(rows)[""], placed(rows.next_stage, ("1", "2", "3", "POCI"))).sums(rows.weight)
        events = class_counts(defaults, cells_of(defaults)[""], sampling)
        by_end = ends.reshape(-1, 5).T
        return StageEnds(*by_end, by_end.sum(axis=0), events.events, events.events_sq)  # type: ignore[call-arg]

    cells = gathering.passes.run(task, sample).each(lambda sums: sums.reshape(shape))
    counted = cells_in(gathering, gathering.passes, sample, cells_of, {"": cells.n})[""]
    withheld = counted.withheld() & bool(periods)

    def under_the_whole(sums: Floats, hidden: np.ndarray | bool = False) -> Floats:
        return np.vstack([sums.sum(axis=0), np.where(hidden, np.nan, sums)[: len(periods)]])

    shown = cells.each(lambda sums: under_the_whole(sums, withheld))
    by_period = cells.each(lambda sums: under_the_whole(sums).sum(axis=1))
    return Transfers(periods, stages, shown, by_period, bool(withheld.any()))
