"""Scores against outcomes in each segment, period and grade."""

from collections.abc import Sequence

from validator.batches.groupings import GRADE, PERIOD, STAGE, Grouping, groupings
from validator.batches.rows import Batch
from validator.outcomes.groups import Groups
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import with_aucs_to_show
from validator.summaries.design_effects import design_effects
from validator.summaries.lifetime.follow_up import as_measured
from validator.summaries.scores import score_tally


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
    collect, measure_groups = gathering.kind.group_pass(gathering.need(score_tally, sample), gathering.sampling)
    effects = gathering.need(design_effects, sample)
    views = {grouping: as_measured(gathering, sample, grouping) for grouping in wanted}

    def task(batch: Batch) -> dict[Grouping, object]:
        collected = {}
        for grouping, view in views.items():
            rows = view(batch.rows)
            collected[grouping] = collect(rows, groupings(rows)[grouping])
        return collected

    collectors = gathering.passes.run(task, sample)

    def measure(grouping: Grouping) -> Groups:
        groups = effects.applied(measure_groups(collectors.pop(grouping)), grouping)
        return with_aucs_to_show(gathering, groups)

    return list(map(measure, wanted))
