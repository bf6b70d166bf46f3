"""The search for weak slices: the conditions that it puts on features, their sums, and the few strongest slices."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from validator.batches.groupings import commonest
from validator.batches.reshape import positions, variance_weights_of
from validator.batches.rows import MISSING, Batch, Floats, Labels, Rows
from validator.errors import Undefined
from validator.models.design import CategoryProfile
from validator.stats.bands import deviance_z, searched_p
from validator.stats.basics import expit, logit, ratio
from validator.stats.sums import ClassCounts, Sums
from validator.summaries.base import Gathering, summary
from validator.summaries.bins import NumericBins, binned
from validator.summaries.cells import size_groups
from validator.summaries.features import interval_label
from validator.summaries.levels import Pooling, categories_in, publishable_bins
from validator.summaries.scores import design_effects, score_tally
from validator.text import named

MOST_FEATURES = 20
MOST_LEVELS = 11  # of a category; the rest are searched only as the remainder
PARTS = 5  # of a number


@dataclass(frozen=True)
class SlicedFeature:
    name: str
    conditions: list[str]  # in words
    covers: np.ndarray  # for each condition, which bins meet it
    edges: Floats | None = None  # of a number
    blank_bin: int = 0  # of a number: where its blanks go
    levels: tuple[str, ...] = ()  # of a category: a bin each, and then one for the rest

    @property
    def bins(self) -> int:
        return self.covers.shape[1]

    def level(self, condition: int) -> str:
        return self.levels[condition] if self.levels else ""

    def codes(self, column: Floats | Labels) -> np.ndarray:
        if isinstance(column, Labels):
            return positions(column, self.levels)
        assert self.edges is not None
        return np.minimum(binned(column, self.edges).codes, np.uint8(self.blank_bin))


def sliced_features(gathering: Gathering, sample: str) -> list[SlicedFeature]:
    """Each is cut only where its published bins are. Of many features, those that tell most of the outcome are kept."""
    finest = gathering.need(publishable_bins, sample)
    features, strengths = [], {}
    for name, bins in finest.items():
        if isinstance(bins, NumericBins):
            features.append(_numeric(name, bins))
            strengths[name] = _strength(bins.outcomes)
        else:
            features.append(_category(name, bins, categories_in(gathering, sample)[name]))
            strengths[name] = _strength(bins.sums)
    features = [feature for feature in features if feature.conditions]
    strongest = sorted(features, key=lambda feature: -strengths[feature.name])[:MOST_FEATURES]
    kept = {feature.name for feature in strongest}
    return [feature for feature in features if feature.name in kept]


def _strength(bins: ClassCounts) -> float:
    """The spread of the event rate between bins, less what chance gives so many."""
    filled = bins[np.flatnonzero(bins.n)]
    rate = float(filled.total().rate)
    return round(float(filled.n @ (filled.rate - rate) ** 2) - len(filled) * rate * (1 - rate), 6)


def _numeric(name: str, bins: NumericBins) -> SlicedFeature:
    """Any run of neighbouring fifths, and the blanks."""
    finest_blank = len(bins.edges) + 1
    has_blanks = bool(bins.outcomes.n[finest_blank])
    own_blanks = has_blanks and finest_blank in bins.starts  # or they are so few that they join the highest values
    passed = np.cumsum(bins.outcomes.n[:finest_blank])
    # Of the cuts that pass the same rows, the first will do.
    allowed = {passed[start - 1]: start for start in reversed(bins.starts) if 0 < start < finest_blank}
    allowed = {weight: start for weight, start in allowed.items() if 0 < weight < passed[-1]}
    cuts = set(allowed.values())
    if len(cuts) >= PARTS:
        fifths = passed[-1] * np.arange(1, PARTS) / PARTS
        cuts = {allowed[min(sorted(allowed), key=lambda weight: abs(weight - fifth))] for fifth in fifths}
    bounds = [0, *sorted(cuts), finest_blank + (has_blanks and not own_blanks)]
    parts = len(bounds) - 1
    runs = [(first, last) for first, last in combinations(range(parts + 1), 2) if own_blanks or last - first < parts]
    conditions = [interval_label(bins.edges, bounds[first], bounds[last], named(name)) for first, last in runs]
    if own_blanks:
        runs.append((parts, parts + 1))
        conditions.append(f"{named(name)} is missing")
    size = parts + own_blanks
    covers = np.array([[first <= place < last for place in range(size)] for first, last in runs], bool)
    edges = bins.edges[np.array(sorted(cuts), dtype=int) - 1]
    return SlicedFeature(name, conditions, covers.reshape(-1, size), edges, blank_bin=size - 1)


def _category(name: str, levels: CategoryProfile, pooling: Pooling) -> SlicedFeature:
    """Any one of the commonest levels."""
    sizes = {
        level: size for level, size in zip(levels.levels, levels.sums.n, strict=True) if level not in pooling.names
    }
    searched = commonest(sizes, MOST_LEVELS)
    conditions = [f"{named(name)} is {'missing' if level == MISSING else level}" for level in searched]
    covers = np.eye(len(searched), len(searched) + 1, dtype=bool)
    return SlicedFeature(name, conditions, covers, levels=tuple(searched))


# Features are counted in blocks with at most this many cells. One count of two blocks serves all of their pairs.
BLOCK_CELLS = 64


@dataclass(frozen=True)
class SliceSums(Sums):
    n: Floats
    events: Floats
    expected: Floats
    variance: Floats  # of the events, were the weights counts
    n_sq: Floats  # the squared sampling weights, which for counts are the counts
    events_sq: Floats


def count_pairs(
    gathering: Gathering, sample: str, features: Sequence[SlicedFeature]
) -> dict[tuple[int, ...], SliceSums]:
    """A table for each feature alone and for each pair, under their positions.

    The probabilities are first refitted to the sample's own level and slope, so that a general miss is no slice.
    """
    tally = gathering.need(score_tally, sample)
    line, scale, sampling = tally.recalibration, tally.scale, gathering.sampling
    blocks = _blocks(features)
    joint = [first + second for first, second in combinations(blocks, 2)] or blocks

    def task(batch: Batch) -> dict[tuple[int, ...], SliceSums]:
        rows = batch.rows
        assert rows.score is not None
        p = expit(line.intercept + line.slope * logit(scale.probability(rows.score)))
        codes = [feature.codes(rows.features[feature.name]) for feature in features]
        return _count(rows, p, sampling, joint, codes, [feature.bins for feature in features])

    tables: dict[tuple[int, ...], SliceSums] = {}
    for members, sums in gathering.passes.run(task, sample).items():
        for kept in [*combinations(members, 1), *combinations(members, 2)]:
            if kept not in tables:
                tables[kept] = _margin(sums, members, kept, [features[member].bins for member in members])
    return dict(sorted(tables.items(), key=lambda item: (len(item[0]), item[0])))


def _blocks(features: Sequence[SlicedFeature]) -> list[tuple[int, ...]]:
    blocks: list[tuple[int, ...]] = [()]
    for place, feature in enumerate(features):
        if blocks[-1] and feature.bins * math.prod(features[member].bins for member in blocks[-1]) > BLOCK_CELLS:
            blocks.append(())
        blocks[-1] += (place,)
    return blocks


def _count(
    rows: Rows, p: Floats, sampling: bool, joint: list[tuple[int, ...]], codes: list[np.ndarray], sizes: list[int]
) -> dict[tuple[int, ...], SliceSums]:
    expected = p if rows.weight is None else p * rows.weight
    variance = expected * (1 - p)
    events = np.flatnonzero(rows.outcome)
    event_weights = None if rows.weight is None else rows.weight[events]
    squares = variance_weights_of(rows, sampling) if sampling else None
    counted = {}
    for members in joint:
        short_cells = np.zeros(len(rows), np.uint16)
        for member in members:
            short_cells = short_cells * np.uint16(sizes[member]) + codes[member]
        cells, size = short_cells.astype(np.intp), math.prod(sizes[member] for member in members)
        n = np.bincount(cells, rows.weight, size).astype(float)
        observed = np.bincount(cells[events], event_weights, size).astype(float)
        counted[members] = SliceSums(
            n=n,
            events=observed,
            expected=np.bincount(cells, expected, size).astype(float),
            variance=np.bincount(cells, variance, size).astype(float),
            n_sq=n if squares is None else np.bincount(cells, squares, size).astype(float),
            events_sq=observed if squares is None else np.bincount(cells[events], squares[events], size).astype(float),
        )
    return counted


def _margin(sums: SliceSums, members: tuple[int, ...], kept: tuple[int, ...], shape: list[int]) -> SliceSums:
    others = tuple(axis for axis, member in enumerate(members) if member not in kept)
    return sums.each(lambda cells: cells.reshape(shape).sum(axis=others))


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
        raise Undefined("no input splits the sample into sub-segments")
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
        raise Undefined("there are too few {events} to search for weak sub-segments")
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
