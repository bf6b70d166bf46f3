"""Scores against outcomes in each group of each attribute."""

from validator.batches.rows import Batch
from validator.outcomes.groups import Groups
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import with_aucs_to_show
from validator.summaries.design_effects import design_effects
from validator.summaries.groups.attributes import grouped_attributes
from validator.summaries.regression import exact_passes
from validator.summaries.scores import score_tally


@summary("deciding")
def attribute_groups(gathering: Gathering, sample: str) -> dict[str, Groups]:
    """A group takes the whole sample's design effects."""
    attributes = gathering.need(grouped_attributes, sample)
    effects = gathering.need(design_effects, sample)
    collect, measure_groups = gathering.kind.group_pass(gathering.need(score_tally, sample), gathering.sampling)

    def task(batch: Batch) -> dict[str, object]:
        return {own.column: collect(batch.rows, own.labels(batch.rows)) for own in attributes}

    collectors = exact_passes(gathering).run(task, sample)
    measured = {}
    for attribute in attributes:
        groups = measure_groups(collectors[attribute.column])
        groups = groups.select([group for group in attribute.groups if group in groups.levels])
        groups = groups.clustered([effects.level] * len(groups.levels), [effects.auc] * len(groups.levels))
        measured[attribute.column] = with_aucs_to_show(gathering, groups)
    return measured
