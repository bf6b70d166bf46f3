"""The groups whose treatment is compared, such as by sex or age: their scores, decisions, outcomes and proxies."""

from dataclasses import dataclass, replace

import numpy as np

from validator.batches.groupings import attribute_labels, band_names, natural_order
from validator.batches.reshape import (
    crossed,
    placed,
    population,
    positions,
    scored,
    variance_weights_of,
    weights_by_label,
    weights_of,
)
from validator.batches.rows import MISSING, OTHER, WHOLE, Batch, Floats, Labels, Rows
from validator.batches.scale import score_scale
from validator.config.score import Attribute
from validator.config.spelling import label_key, quoted, suggestion
from validator.engines.passes import Passes, passes_over
from validator.errors import DataError, Undefined
from validator.models.design import CategoryProfile, NumericProfile
from validator.outcomes.kind import Groups
from validator.stats.basics import ratio
from validator.stats.discrimination import Auc, auc_of_bins
from validator.stats.sums import ClassCounts, Weights
from validator.summaries.base import Gathering, summary
from validator.summaries.bins import bin_edges, binned, feature_profile
from validator.summaries.breakdowns import groups_in
from validator.summaries.cells import Sized, cells_in, held, size_groups, with_aucs_to_show
from validator.summaries.cuts import published_cutoff, risk_of, score_cuts
from validator.summaries.disclosure.partitions import Pooling, attribute_partitions, pool_unordered, total_weights
from validator.summaries.drift import scores_without_outcome
from validator.summaries.features import MOST_LEVELS
from validator.summaries.regression import exact_passes
from validator.summaries.scores import design_effects, population_effects
from validator.summaries.totals import most_rows_in_population, sample_totals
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

    sizes = size_groups(gathering, passes, sample, labels_of, most_rows_in_population(gathering, sample))
    return {column: held(sized) for column, sized in sizes.items()}


def _settled(attribute: GroupedAttribute, sized: Sized, least: int, sample: str) -> GroupedAttribute:
    poolings = (*attribute.poolings, pool_unordered(sized, total_weights([sized]), least))
    bands, declared = attribute.settings.bands, attribute.settings.reference
    order = band_names(bands) if bands else sorted(sized, key=natural_order)
    groups = poolings[-1].published([*(group for group in order if group in sized), *sorted(sized)])
    wanted = label_key(band_names(bands)[np.searchsorted(bands, float(declared), side="right")] if bands else declared)
    if any(label_key(level) == wanted for pooling in poolings for level in pooling.names):
        raise Undefined(f"the reference group of {named(attribute.column)} is suppressed for confidentiality")
    reference = next((group for group in groups if label_key(group) == wanted), None)
    if reference is None:
        hint = suggestion(declared, [group for group in groups if group not in (OTHER, MISSING)])
        raise DataError(
            f"fairness.attributes.{attribute.column}: sample {quoted(sample)} has no row in the reference group "
            f"{quoted(declared)}. {hint}"
        )
    ordered = sorted(groups, key=lambda group: (group != reference, group in (OTHER, MISSING)))
    return replace(attribute, groups=tuple(ordered), poolings=poolings)


@summary("deciding")
def attribute_groups(gathering: Gathering, sample: str) -> dict[str, Groups]:
    """A group takes the whole sample's design effects."""
    attributes = gathering.need(grouped_attributes, sample)
    effects = gathering.need(design_effects, sample)
    passes = exact_passes(gathering)
    found = groups_in(gathering, passes, sample, lambda rows: [(rows, own.labels(rows)) for own in attributes])
    measured = {}
    for attribute, groups in zip(attributes, found, strict=True):
        groups = groups.select([group for group in attribute.groups if group in groups.levels])
        groups = groups.clustered([effects.level] * len(groups.levels), [effects.auc] * len(groups.levels))
        measured[attribute.column] = with_aucs_to_show(gathering, groups)
    return measured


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

    def task(batch: Batch) -> dict[tuple[int, str], Weights]:
        rows = batch.rows
        groups = [Labels.numbered(positions(own.labels(rows), own.groups), len(own.groups)) for own in attributes]
        counts = {}
        for name, column in rows.features.items():
            bins = placed(column, levels[name]) if isinstance(column, Labels) else binned(column, edges[name])
            for place, own in enumerate(groups):
                counts[place, name] = weights_by_label(rows, crossed(own, bins), sampling)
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
    bins = ClassCounts(group.n, reference.n, group.n_sq, reference.n_sq)
    return auc_of_bins(bins, -np.nan_to_num(bins.rate))


@dataclass(frozen=True)
class GroupSums(Weights):
    approved: Floats
    risk: Floats
    risk_sq: Floats


@dataclass(frozen=True)
class Treatment:
    """One attribute. Arrays have an entry for each group, the reference first."""

    attribute: str
    groups: list[str]
    estimated: bool  # each row counts in a group by its probability of being there
    sums: GroupSums
    effective_n: Floats
    # Of those with an outcome. NaN where unknown, or withheld.
    non_events_declined: Floats
    events_approved: Floats


@dataclass(frozen=True)
class Treatments:
    cutoff: float | None  # as a risk
    moved: bool  # from the config's, which would have told a few rows apart
    risk_deviation: float  # the standard deviation of all applicants' scores
    attributes: list[Treatment]


@summary("deciding")
def group_treatments(gathering: Gathering, sample: str) -> Treatments | None:
    fairness = gathering.config.fairness
    if fairness is None:
        return None
    known = {attribute.column: attribute for attribute in gathering.need(grouped_attributes, sample)}
    has_outcomes = bool(gathering.need(sample_totals, sample).counts.n)
    given = cutoff = _given_cutoff(gathering, sample, fairness.cutoff)
    if given is not None and has_outcomes:
        cutoff = published_cutoff(gathering, sample, given)
    sums = _sum_by_group(gathering, sample, known, cutoff)
    repeats = population_effects(gathering, sample, lambda rows: {name: known[name].labels(rows) for name in known})
    attributes = []
    for name, settings in fairness.attributes.items():
        groups = list(known[name].groups if name in known else _estimated_groups(settings))
        declined = approved = np.full(len(groups), np.nan)
        if name in known and cutoff is not None and has_outcomes:
            declined, approved = _error_rates(gathering, sample, known[name], cutoff)
        effects = [repeats[name][group] for group in groups] if name in known else repeats[WHOLE][WHOLE]
        effective_n = sums[name].effective_n / effects
        attributes.append(Treatment(name, groups, name not in known, sums[name], effective_n, declined, approved))
    whole = sums[""].total()
    rows = whole.effective_n
    variance = (whole.risk_sq / whole.n - (whole.risk / whole.n) ** 2) * ratio(rows, rows - 1)
    return Treatments(cutoff, cutoff != given, float(np.sqrt(np.maximum(variance, 0))), attributes)


def _given_cutoff(gathering: Gathering, sample: str, cutoff: float | str | None) -> float | None:
    """As a risk. A share is of the rows with an outcome, as in `cutoffs`, or where there are none, of all."""
    if cutoff is None:
        return None
    if gathering.need(sample_totals, sample).counts.n:
        scores = gathering.need(score_cuts, sample).scores
    else:
        scores = gathering.need(scores_without_outcome, sample)
    return risk_of(cutoff, score_scale(gathering.config), scores)


def _estimated_groups(settings: Attribute) -> list[str]:
    return [settings.reference, *(group for group in settings.probabilities if group != settings.reference)]


def _declined(rows: Rows, cutoff: float | None) -> np.ndarray:
    assert rows.score is not None
    return rows.score >= (np.inf if cutoff is None else cutoff)


def _decision_cells(rows: Rows, attribute: GroupedAttribute, cutoff: float | None) -> Labels:
    """Two cells for each group: its approved rows, then its declined."""
    groups = positions(attribute.labels(rows), attribute.groups).astype(np.uint16)
    return Labels.numbered(2 * groups + _declined(rows, cutoff), 2 * len(attribute.groups))


def _sum_by_group(
    gathering: Gathering, sample: str, known: dict[str, GroupedAttribute], cutoff: float | None
) -> dict[str, GroupSums]:
    """By attribute, and under "" for everyone."""
    assert gathering.config.fairness is not None
    estimated = {name: own for name, own in gathering.config.fairness.attributes.items() if own.probabilities}
    sampling = gathering.sampling

    def task(batch: Batch) -> dict[str, GroupSums]:
        rows = scored(population(batch))
        assert rows.score is not None
        weights = weights_of(rows)
        approved = ~_declined(rows, cutoff)
        squares = variance_weights_of(rows, sampling)
        each_row = GroupSums(weights, squares, weights * approved, weights * rows.score, weights * rows.score**2)
        sums = {"": each_row.each(lambda values: np.array([values.sum()]))}
        for name, attribute in known.items():
            groups = positions(attribute.labels(rows), attribute.groups)
            sums[name] = each_row.regrouped(groups, len(attribute.groups))
        for name, settings in estimated.items():
            columns = [settings.probabilities[group] for group in _estimated_groups(settings)]
            sums[name] = each_row.each(_probabilities(rows, columns).__matmul__)
        return sums

    return exact_passes(gathering).run(task, sample)


def _probabilities(rows: Rows, columns: list[str]) -> Floats:
    """A row for each group. One who lacks a probability counts in none."""
    for column in columns:
        if ((rows.attribute_numbers[column] < 0) | (rows.attribute_numbers[column] > 1)).any():
            raise DataError(f"Column {column!r} has values outside 0 to 1, so it is not a group's probability.")
    return np.nan_to_num([rows.attribute_numbers[column] for column in columns])


def _error_rates(
    gathering: Gathering, sample: str, attribute: GroupedAttribute, cutoff: float
) -> tuple[Floats, Floats]:
    """The share of each group's non-events that are declined, and of its events that are approved."""
    size = len(attribute.groups)
    sum_by_label, sampling = gathering.kind.sum_by_label, gathering.sampling

    def cells_of(rows: Rows) -> dict[str, Labels]:
        return {"decided": _decision_cells(rows, attribute, cutoff)}

    passes = exact_passes(gathering)
    counts: ClassCounts = passes.run(
        lambda batch: sum_by_label(batch.rows, cells_of(batch.rows)["decided"], sampling), sample
    )
    cells = cells_in(gathering, passes, sample, cells_of, {"decided": counts.n.reshape(size, 2)})["decided"]
    withheld = cells.withheld().any(axis=1)
    approved, declined = counts[0::2], counts[1::2]
    non_events_declined = ratio(declined.others, declined.others + approved.others)
    events_approved = ratio(approved.events, declined.events + approved.events)
    return np.where(withheld, np.nan, non_events_declined), np.where(withheld, np.nan, events_approved)
