"""How each group is scored and decided: on all applicants, and for error rates on those with an outcome."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from validator.batches.reshape import population, positions, variance_weights_of, weights_of
from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.config.score import Attribute
from validator.errors import DataError
from validator.stats.basics import ratio
from validator.stats.sums import ClassCounts, Sums
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import cells_in
from validator.summaries.cuts import published_cutoff, risk_of, score_cuts
from validator.summaries.design_effects import errors_by_level
from validator.summaries.groups.attributes import GroupedAttribute, grouped_attributes
from validator.summaries.population.people import (
    any_has_others,
    most_rows_in_population,
    scored,
)
from validator.summaries.population.score import scores_without_outcome
from validator.summaries.population.timeline import repeat_effects
from validator.summaries.regression import exact_passes, score_scale
from validator.summaries.totals import sample_totals


@dataclass(frozen=True)
class GroupSums(Sums):
    n: Floats
    n_sq: Floats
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
    repeats = _repeat_effects(gathering, sample, known)
    attributes = []
    for name, settings in fairness.attributes.items():
        groups = list(known[name].groups if name in known else _estimated_groups(settings))
        declined = approved = np.full(len(groups), np.nan)
        if name in known and cutoff is not None and has_outcomes:
            declined, approved = _error_rates(gathering, sample, known[name], cutoff)
        effective_n = np.nan_to_num(ratio(sums[name].n ** 2, sums[name].n_sq)) / repeats.get(name, repeats[""])
        attributes.append(Treatment(name, groups, name not in known, sums[name], effective_n, declined, approved))
    whole = sums[""].total()
    rows = whole.n**2 / whole.n_sq
    variance = (whole.risk_sq / whole.n - (whole.risk / whole.n) ** 2) * ratio(rows, rows - 1)
    return Treatments(cutoff, cutoff != given, float(np.sqrt(np.maximum(variance, 0))), attributes)


def _repeat_effects(gathering: Gathering, sample: str, known: dict[str, GroupedAttribute]) -> dict[str, Any]:
    """Σk² ÷ Σk for borrowers of k rows, so that a group is worth (Σk)² ÷ Σk² rows. Under "" it is that of everyone."""
    of_everyone = {"": gathering.need(repeat_effects, sample)[-1]}
    if most_rows_in_population(gathering, sample) == 1:
        return of_everyone
    sampling = gathering.sampling

    def task(samples: dict[str, Rows]) -> dict | None:
        rows = samples[sample]
        if not len(rows):
            return None
        shares = {"size": np.sqrt(variance_weights_of(rows, sampling))}
        return {
            name: errors_by_level(rows, attribute.labels(rows), shares)["size"] for name, attribute in known.items()
        }

    errors = gathering.engine.run_by_borrower(task, everyone=any_has_others(gathering)) or {}
    return of_everyone | {
        name: np.array([by_group[group].design_effect if group in by_group else 1 for group in known[name].groups])
        for name, by_group in errors.items()
    }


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
