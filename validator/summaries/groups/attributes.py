"""Each declared attribute's groups in a sample, under the names that may be published."""

from dataclasses import dataclass, replace

import numpy as np

from validator.batches.levels import natural_order
from validator.batches.reshape import population
from validator.batches.rows import MISSING, OTHER, Labels, Rows
from validator.config.score import Attribute
from validator.config.spelling import label_key, quoted, suggestion
from validator.engines.passes import Passes
from validator.errors import DataError, Undefined
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import Sized, size_groups
from validator.summaries.disclosure.partitions import Pooling, attribute_partitions, pool_unordered, total_weights
from validator.summaries.groups.labels import attribute_labels, band_names
from validator.summaries.population.people import most_rows_in_population, passes_over, scored
from validator.summaries.regression import exact_passes
from validator.text import named


@dataclass(frozen=True)
class GroupedAttribute:
    column: str
    settings: Attribute
    groups: tuple[str, ...] = ()  # the reference group first
    poolings: tuple[Pooling, ...] = ()

    def labels(self, rows: Rows) -> Labels:
        """Under `groups`, once those are settled."""
        labels = attribute_labels(self.column, self.settings.bands, rows)
        for pooling in self.poolings:
            labels = pooling.apply(labels)
        return labels


def applicants(gathering: Gathering) -> Passes:
    """Passes over every row that has a score, with an outcome or without."""
    return passes_over(exact_passes(gathering), lambda batch: scored(population(batch)))


@summary("deciding", by=["attributes"])
def grouped_attributes(gathering: Gathering, sample: str) -> list[GroupedAttribute]:
    """Those whose groups are known for each row. A group is pooled if it is small, or if its rows with outcomes are."""
    fairness = gathering.config.fairness
    if fairness is None:
        return []
    attributes = [
        GroupedAttribute(partition.column, fairness.attributes[partition.column], poolings=(partition.pooling,))
        for partition in gathering.need(attribute_partitions, sample)[sample]
    ]
    least = gathering.config.privacy.least_rows
    everyone = _sizes(gathering, applicants(gathering), sample, attributes)
    return [_settled(attribute, everyone[attribute.column], least, sample) for attribute in attributes]


def _sizes(gathering: Gathering, passes: Passes, sample: str, attributes: list[GroupedAttribute]) -> dict[str, Sized]:
    def labels_of(rows: Rows) -> dict[str, Labels]:
        return {attribute.column: attribute.labels(rows) for attribute in attributes}

    return dict(size_groups(gathering, passes, sample, labels_of, most_rows_in_population(gathering, sample)))


def _settled(attribute: GroupedAttribute, sized: Sized, least: int, sample: str) -> GroupedAttribute:
    poolings = (*attribute.poolings, pool_unordered(sized, total_weights([sized]), least))
    bands, declared = attribute.settings.bands, attribute.settings.reference
    order = band_names(bands) if bands else sorted(sized, key=natural_order)
    groups = poolings[-1].published([*(group for group in order if group in sized), *sorted(sized)])
    wanted = label_key(band_names(bands)[np.searchsorted(bands, float(declared), side="right")] if bands else declared)
    if any(label_key(level) == wanted for pooling in poolings for level in pooling.names):
        raise Undefined(
            f"the reference group of {named(attribute.column)} is too small to show, or must hide one that is"
        )
    reference = next((group for group in groups if label_key(group) == wanted), None)
    if reference is None:
        hint = suggestion(declared, [group for group in groups if group not in (OTHER, MISSING)])
        raise DataError(
            f"fairness.attributes.{attribute.column}: sample {quoted(sample)} has no row in the reference group "
            f"{quoted(declared)}. {hint}"
        )
    ordered = sorted(groups, key=lambda group: (group != reference, group in (OTHER, MISSING)))
    return replace(attribute, groups=tuple(ordered), poolings=poolings)
