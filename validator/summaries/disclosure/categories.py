"""Attributes and category features as each sample publishes them. They are settled before any score is fitted."""

from collections.abc import Callable, Mapping

from validator.batches.rows import Labels, Rows
from validator.summaries.base import Gathering, summary
from validator.summaries.disclosure.headcounts import size_groups
from validator.summaries.disclosure.overlaps import Division, kept_apart
from validator.summaries.disclosure.pooling import Pooling, pool_unordered, total_weights
from validator.summaries.groups.labels import attribute_labels

Divisions = dict[str, list[Division]]  # by sample


@summary("once")
def attribute_divisions(gathering: Gathering, _: str) -> Divisions:
    """Of the attributes whose groups are known for each row."""
    attributes = gathering.config.fairness.attributes if gathering.config.fairness else {}
    bands = {name: own.bands for name, own in attributes.items() if not own.probabilities}
    if not bands:
        return {sample: [] for sample in gathering.gathered.samples}
    divisions = _divisions(gathering, lambda rows: {name: attribute_labels(name, bands[name], rows) for name in bands})
    return {sample: kept_apart(gathering, sample, [], own) for sample, own in divisions.items()}


@summary("once")
def category_divisions(gathering: Gathering, reference: str) -> Divisions:
    if not gathering.config.features:
        return {sample: [] for sample in gathering.gathered.samples}
    attributes = gathering.need(attribute_divisions, reference)
    divisions = _divisions(gathering, _categories)
    return {sample: kept_apart(gathering, sample, attributes[sample], own) for sample, own in divisions.items()}


@summary("once")
def published_categories(gathering: Gathering, reference: str) -> dict[str, dict[str, Pooling]]:
    """By sample, then by feature."""
    divisions = gathering.need(category_divisions, reference)
    return {sample: {one.column: one.pooling for one in own} for sample, own in divisions.items()}


def _categories(rows: Rows) -> dict[str, Labels]:
    return {name: column for name, column in rows.features.items() if isinstance(column, Labels)}


def _divisions(gathering: Gathering, labels_of: Callable[[Rows], Mapping[str, Labels]]) -> Divisions:
    """With their small levels pooled."""
    samples, least = gathering.gathered.samples, gathering.config.privacy.least_rows
    sizes = {sample: size_groups(gathering, gathering.passes, sample, labels_of) for sample in samples}

    def division(sample: str, name: str) -> Division:
        sized = sizes[sample][name]
        pooling = pool_unordered(sized, weights[name], least)
        return Division(name, lambda rows: labels_of(rows)[name], total_weights([sized]), pooling)

    weights = {name: total_weights([sizes[sample][name] for sample in samples]) for name in sizes[samples[0]]}
    return {sample: [division(sample, name) for name in weights] for sample in samples}
