"""Attributes and category features as each sample publishes them. They are settled before any score is fitted."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from validator.batches.rows import Labels, Rows
from validator.summaries.base import Gathering, summary
from validator.summaries.disclosure.headcounts import size_groups
from validator.summaries.disclosure.overlaps import Partition, kept_apart
from validator.summaries.disclosure.pooling import Pooling, pool_unordered, total_weights
from validator.summaries.disclosure.shared_rows import gives_way_to
from validator.summaries.groups.labels import attribute_labels

Partitions = dict[str, list[Partition]]  # by sample


@summary("once")
def attribute_partitions(gathering: Gathering, _: str) -> Partitions:
    """Of the attributes whose groups are known for each row."""
    attributes = gathering.config.fairness.attributes if gathering.config.fairness else {}
    bands = {name: own.bands for name, own in attributes.items() if not own.probabilities}
    if not bands:
        return {sample: [] for sample in gathering.gathered.samples}
    partitions = _partitions(
        gathering, lambda rows: {name: attribute_labels(name, bands[name], rows) for name in bands}
    )
    return {sample: kept_apart(gathering, sample, [], own) for sample, own in partitions.items()}


@summary("once")
def category_partitions(gathering: Gathering, reference: str) -> Partitions:
    if not gathering.config.features:
        return {sample: [] for sample in gathering.gathered.samples}
    attributes = gathering.need(attribute_partitions, reference)
    partitions = _partitions(gathering, _categories)
    for own in partitions.values():
        own.sort(key=lambda partition: len(partition.published))  # the finer gives way, as it loses less
    return {sample: kept_apart(gathering, sample, attributes[sample], own) for sample, own in partitions.items()}


@summary("once")
def published_categories(gathering: Gathering, reference: str) -> dict[str, dict[str, Pooling]]:
    """By sample, then by feature."""
    partitions = gathering.need(category_partitions, reference)
    return {sample: {one.column: one.pooling for one in own} for sample, own in partitions.items()}


@summary("once")
def fitted_categories(gathering: Gathering, reference: str) -> dict[str, Pooling]:
    """The regression's pools. No other sample has a fit to subtract from it, so it gives way to none."""
    if not gathering.need(gives_way_to, reference)[reference]:
        return gathering.need(published_categories, reference)[reference]
    poolings = {}
    for name, sized in size_groups(gathering, gathering.passes, reference, _categories).items():
        alone = {
            level: one._replace(headcount=replace(one.headcount, differences=None)) for level, one in sized.items()
        }
        poolings[name] = pool_unordered(alone, total_weights([sized]), gathering.config.privacy.least_rows)
    return poolings


def _categories(rows: Rows) -> dict[str, Labels]:
    return {name: column for name, column in rows.features.items() if isinstance(column, Labels)}


def _partitions(gathering: Gathering, labels_of: Callable[[Rows], Mapping[str, Labels]]) -> Partitions:
    """With their small levels pooled."""
    samples, least = gathering.gathered.samples, gathering.config.privacy.least_rows
    sizes = {sample: size_groups(gathering, gathering.passes, sample, labels_of, lacking=True) for sample in samples}

    def partition(sample: str, name: str) -> Partition:
        sized = sizes[sample][name]
        pooling = pool_unordered(sized, weights[name], least)
        return Partition(name, lambda rows: labels_of(rows)[name], total_weights([sized]), pooling)

    weights = {name: total_weights([sizes[sample][name] for sample in samples]) for name in sizes[samples[0]]}
    return {sample: [partition(sample, name) for name in weights] for sample in samples}
