"""How well each input alone tells a group from the reference group."""

from dataclasses import dataclass

import numpy as np

from validator.batches.reshape import positions, weights_by_label
from validator.batches.rows import Batch, Floats, Labels
from validator.models.inputs import CategoryProfile, NumericProfile
from validator.stats.basics import ratio
from validator.stats.discrimination import Auc, Runs, auc
from validator.stats.sums import Weights
from validator.summaries.base import Gathering, summary
from validator.summaries.bins import bin_edges, binned
from validator.summaries.features import MOST_LEVELS
from validator.summaries.groups.attributes import applicants, grouped_attributes
from validator.summaries.profile import feature_profile


@dataclass(frozen=True)
class Proxy:
    attribute: str
    group: str
    feature: str
    auc: Auc


@summary("deciding")
def group_proxies(gathering: Gathering, sample: str) -> list[Proxy]:
    attributes = gathering.need(grouped_attributes, sample)
    profile = gathering.need(feature_profile, sample)
    edges = {name: bin_edges(feature) for name, feature in profile.items() if isinstance(feature, NumericProfile)}
    levels = {name: _commonest(feature) for name, feature in profile.items() if not isinstance(feature, NumericProfile)}
    sampling = gathering.sampling

    def bins_of(name: str, column: Floats | Labels) -> Labels:
        if isinstance(column, Labels):
            return Labels.numbered(positions(column, levels[name]), len(levels[name]) + 1)
        return binned(column, edges[name])

    def task(batch: Batch) -> dict[tuple[int, str], Weights]:
        rows = batch.rows
        groups = [positions(own.labels(rows), own.groups).astype(np.uint32) for own in attributes]
        counts = {}
        for name, column in rows.features.items():
            bins = bins_of(name, column)
            for place, attribute in enumerate(attributes):
                cells = groups[place] * len(bins.levels) + bins.codes
                size = len(attribute.groups) * len(bins.levels)
                counts[place, name] = weights_by_label(rows, Labels.numbered(cells, size), sampling)
        return counts

    proxies = []
    for (place, name), cells in applicants(gathering).run(task, sample).items():
        attribute = attributes[place]
        by_group = cells.each(lambda flat: flat.reshape(len(attribute.groups), -1))  # noqa: B023
        for row, group in enumerate(attribute.groups[1:], 1):
            proxies.append(Proxy(attribute.column, group, name, _auc(by_group[row], by_group[0])))
    return proxies


def _commonest(levels: CategoryProfile) -> list[str]:
    sizes = dict(zip(levels.levels, levels.sums.n, strict=True))
    return sorted(sizes, key=lambda level: (-sizes[level], level))[:MOST_LEVELS]


def _auc(group: Weights, reference: Weights) -> Auc:
    """With the bins ranked by the group's share of each."""
    order = np.argsort(np.nan_to_num(ratio(group.n, group.n + reference.n)), kind="stable")
    group, reference = group[order], reference[order]
    return auc(Runs(np.arange(len(order), dtype=float), group.n, reference.n, group.n_sq, reference.n_sq))
