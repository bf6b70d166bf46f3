"""Scores against outcomes in each group of each attribute."""

from validator.batches.rows import Batch
from validator.outcomes.groups import Groups
from validator.summaries.base import Gathering, summary
from validator.summaries.design_effects import design_effects
from validator.summaries.groups.attributes import grouped_attributes
from validator.summaries.regression import scored_passes
from validator.summaries.scores import score_tally


@summary("deciding")
def attribute_groups(gathering: Gathering, sample: str) -> dict[str, Groups]:
    """A group takes the whole sample's design effects."""
    attributes = gathering.need(grouped_attributes, sample)
    scale = gathering.need(score_tally, sample).scale
    effects = gathering.need(design_effects, sample)
    kind, sampling = gathering.kind, gathering.sampling

    def task(batch: Batch) -> dict[str, object]:
        return {own.column: kind.collect(batch.rows, own.labels(batch.rows), sampling) for own in attributes}

    collectors = scored_passes(gathering).run(task, sample)
    measured = {}
    for attribute in attributes:
        groups = kind.measure_groups(collectors[attribute.column], scale)
        groups = groups.select([group for group in attribute.groups if group in groups.levels])
        groups = groups.clustered([effects.level] * len(groups.levels), [effects.auc] * len(groups.levels))
        measured[attribute.column] = groups.without_telling_aucs(gathering.config.privacy.least_rows)
    return measured
