"""Tests every slice of one feature or two, and keeps the few strongest that differ and may be published."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from validator.batches.rows import Batch, Floats, Labels, Rows
from validator.errors import Undefined
from validator.stats.basics import ratio
from validator.stats.slices import deviance_z, searched_p
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import size_groups
from validator.summaries.design_effects import design_effects
from validator.summaries.slices.cells import SliceSums, count_pairs
from validator.summaries.slices.conditions import SlicedFeature, sliced_features

LEAST_SHARE, MOST_SHARE = 0.01, 0.5  # of the rows
LEAST_EXPECTED = 5  # events, as independent rows
NOTABLE_P = 0.5  # a slice with a larger searched p is never shown, whatever the check's own level
MOST_COMPARED = 40  # the strongest slices, whose overlaps are counted
MOST_SHOWN = 3
MOST_OVERLAP = 0.25  # of the smaller of two slices that are both shown

Terms = tuple[tuple[int, int], ...]  # a slice, as the position of each feature and of the condition on it


@dataclass(frozen=True)
class Slice:
    words: str
    levels: dict[str, str]  # of each feature: the level of a category, or "" for a number
    n: float
    events: float
    expected: float
    z: float
    p_value: float  # allowing for the search


@dataclass(frozen=True)
class SliceSearch:
    features: int
    searched: int
    slices: list[Slice]  # strongest first
    # Of the whole sample, as independent rows:
    expected: float
    variance: float


@summary("deciding")
def slice_search(gathering: Gathering, sample: str) -> SliceSearch:
    features = sliced_features(gathering, sample)
    if not features:
        raise Undefined("no feature divides the rows")
    tables = count_pairs(gathering, sample, features)
    whole = tables[(0,)].total()
    design_effect = gathering.need(design_effects, sample).level
    terms, sums = _every_slice(features, tables)
    # The choice rests on sizes and expectations, never on what was observed.
    usual_weight = float(_weight_of_an_event(whole, whole))
    large = (sums.n >= LEAST_SHARE * whole.n) & (sums.expected >= LEAST_EXPECTED * usual_weight * design_effect)
    uncertain = sums.variance > 1e-6 * sums.expected
    searched = np.flatnonzero(large & uncertain & (sums.n <= MOST_SHARE * whole.n * (1 + 1e-9)))
    if not len(searched):
        raise Undefined("there are too few {events} for a search of slices to see anything")
    sums = sums[searched]
    inflation = _weight_of_an_event(sums, whole) * design_effect
    z = deviance_z(sums.events / inflation, sums.expected / inflation, sums.variance / inflation)
    p_values = searched_p(z, len(searched))
    strongest = [
        place for place in np.argsort(-np.abs(z).round(6), kind="stable")[:MOST_COMPARED] if p_values[place] < NOTABLE_P
    ]
    slices = []
    for rank in _shown(gathering, sample, features, [terms[searched[place]] for place in strongest]):
        place = strongest[rank]
        own_terms, own = terms[searched[place]], sums[place]
        words = " and ".join(features[feature].conditions[condition] for feature, condition in own_terms)
        levels = {features[feature].name: features[feature].level(condition) for feature, condition in own_terms}
        slices.append(
            Slice(words, levels, float(own.n), float(own.events), float(own.expected), z[place], p_values[place])
        )
    scale = usual_weight * design_effect
    return SliceSearch(
        len(features), len(searched), slices, float(whole.expected) / scale, float(whole.variance) / scale
    )


def _every_slice(
    features: Sequence[SlicedFeature], tables: dict[tuple[int, ...], SliceSums]
) -> tuple[list[Terms], SliceSums]:
    terms: list[Terms] = []
    sums = []
    for members, table in tables.items():
        conditions = [[(member, place) for place in range(len(features[member].conditions))] for member in members]
        terms += product(*conditions)
        first, *second = (features[member].covers for member in members)
        sums.append(table.each(lambda cells: (first @ cells @ second[0].T if second else first @ cells).ravel()))  # noqa: B023
    return terms, SliceSums.chain(sums)


def _weight_of_an_event(sums: SliceSums, whole: SliceSums) -> Floats:
    """How much sampling weights inflate the variance of the events: 1 for counts.

    It is never under the whole sample's, since a slice's own few events say little of it.
    """
    rate = 1 - ratio(sums.variance, sums.expected)  # the probability of a typical event's row
    of_event = np.fmax(ratio(sums.events_sq, sums.events), ratio(whole.events_sq, whole.events))
    of_other = np.nan_to_num(ratio(sums.n_sq - sums.events_sq, sums.n - sums.events), nan=1)
    return (1 - rate) * of_event + rate * of_other


def _shown(gathering: Gathering, sample: str, features: Sequence[SlicedFeature], ranked: list[Terms]) -> list[int]:
    """The ranks of the slices to show. Each must be large, leave no small remainder, and differ from those before."""
    if not ranked:
        return []

    def conditions_met(rows: Rows, ranks: Sequence[int] = range(len(ranked))) -> list[np.ndarray]:
        """For each slice, a bit for each of its conditions that a row meets."""
        used = {term for rank in ranks for term in ranked[rank]}
        columns = {feature: rows.features[features[feature].name] for feature, _ in used}
        codes = {feature: features[feature].codes(column).astype(np.intp) for feature, column in columns.items()}
        met = {
            (feature, condition): features[feature].covers[condition].take(codes[feature]).view(np.uint8)
            for feature, condition in used
        }
        return [met[ranked[rank][0]] * 2 + met[ranked[rank][-1]] for rank in ranks]

    def overlaps(batch: Batch) -> Floats:
        inside = (np.array(conditions_met(batch.rows)) == 3).astype(np.float32)
        weighted = inside if batch.rows.weight is None else inside * batch.rows.weight.astype(np.float32)
        return (weighted @ inside.T).astype(float)

    passes = gathering.passes
    shared = passes.run(overlaps, sample)
    shown: list[int] = []

    def tells_of_few(rank: int) -> bool:
        def parts(rows: Rows) -> dict[int, Labels]:
            return {rank: Labels.numbered(conditions_met(rows, [rank])[0], 4)}

        sizes = size_groups(gathering, passes, sample, parts)[rank]
        return any(size.is_small for size in sizes.values())

    def leave_few(ranks: list[int]) -> bool:
        """Whether the rows that meet one of their conditions, less all these slices, are too few."""

        def remainders(rows: Rows) -> dict[tuple[int, int], Labels]:
            met = conditions_met(rows, ranks)
            outside = np.all([bits != 3 for bits in met], axis=0)
            return {
                (place, bit): Labels.numbered((outside & (bits & bit > 0)).view(np.uint8), 2)
                for place, bits in enumerate(met)
                for bit in (1, 2)
            } | {(-1, 0): Labels.numbered(outside.view(np.uint8), 2)}  # and the whole sample, less them

        left = size_groups(gathering, passes, sample, remainders).values()
        return any(sized["1"].is_small for sized in left if "1" in sized)

    for rank in range(len(ranked)):
        repeats = any(
            shared[rank, other] > MOST_OVERLAP * min(shared[rank, rank], shared[other, other]) for other in shown
        )
        if not (repeats or tells_of_few(rank) or (shown and leave_few([*shown, rank]))):
            shown.append(rank)
        if len(shown) == MOST_SHOWN:
            break
    return shown
