"""The gate on rows: each sample's groups under the names that it may publish. A summary sees them under no others."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from validator.batches.groupings import (
    GRADE,
    NOT_GROUPS,
    PERIOD,
    STAGE,
    USUAL_ROLES,
    Grouping,
    label_columns,
    with_columns,
)
from validator.batches.rows import MISSING, STAND_IN, Batch, Floats, Labels, Rows
from validator.config.model import Config
from validator.config.roles import AS_TYPED, ROLES, only_segments
from validator.config.spelling import name_key
from validator.engines.passes import ChangedPasses, Passes
from validator.errors import Undefined
from validator.models.design import CategoryProfile, NumericProfile
from validator.stats.basics import places_of
from validator.summaries.base import Gathering, summary
from validator.summaries.bins import NumericBins, feature_profile, finest_bins
from validator.summaries.cells import CountedCells, GroupSize, Sized, held, size_groups, summands_of_means
from validator.summaries.disclosure.partitions import (
    Partition,
    Pooling,
    attribute_partitions,
    category_partitions,
    in_natural_order,
    join_ordered,
    kept_apart,
    pool_unordered,
    total_weights,
)
from validator.summaries.regression import exact_passes


@dataclass(frozen=True)
class PublishedLevels:
    """One sample's."""

    partitions: Mapping[Grouping, Partition]
    sizes: Mapping[Grouping, Sized]  # before pooling
    scale: list[str]  # every grade before pooling, safest first
    nameable: list[str]  # those on the config's scale, or else those that are large in some sample

    @cached_property
    def poolings(self) -> dict[Grouping, Pooling]:
        return {grouping: partition.pooling for grouping, partition in self.partitions.items()}

    def is_pooled_into_one(self, grouping: Grouping) -> bool:
        """Whether one borrower's amounts, or another sample's rows, have made the whole sample a single group."""
        headcounts = [size.headcount for size in self.sizes[grouping].values()]
        forced = any(one.is_dominated or one.differences is not None for one in headcounts)
        return forced and len(self.partitions[grouping].published) == 1 < len(self.sizes[grouping])

    def joined_though_large(self) -> Iterator[str]:
        """The published grades and periods that hold two or more with enough people of their own."""
        for grouping in (GRADE, PERIOD):
            large = [level for level, size in self.sizes.get(grouping, {}).items() if size.may_be_named]
            members = Counter(self.poolings[grouping].name(level) for level in large)
            yield from sorted(name for name, count in members.items() if count > 1)

    def published_scale(self) -> list[str]:
        """The scale under this sample's names, empty grades included."""
        pooling = self.poolings[GRADE]
        return pooling.published([grade for grade in self.scale if grade in self.nameable or grade in pooling.names])

    def grade_counts(self) -> Floats:
        """In every grade before pooling, for a measure of the whole scale."""
        sizes = self.sizes[GRADE]
        return np.array([sizes[grade].weight if grade in sizes else 0 for grade in self.scale])

    def joined_grades(self, cells: CountedCells) -> Pooling:
        """For other rows by grade, such as those that start in it. There is a cell for each grade on the scale."""
        sizes = {
            grade: GroupSize(one, least=cells.least) for grade, one in zip(self.scale, cells.headcounts, strict=True)
        }
        return join_ordered(sizes, self.scale, cells.least, name_small=self.nameable == self.scale)

    def relabel(self, rows: Rows) -> Rows:
        return _relabelled(rows, self.poolings)


def _relabelled(rows: Rows, poolings: Mapping[Grouping, Pooling]) -> Rows:
    columns = label_columns(rows)
    for role in ("features", "attributes"):
        columns |= {Grouping(role, name): own for name, own in getattr(rows, role).items() if isinstance(own, Labels)}
    return with_columns(rows, {key: poolings[key].apply(own) for key, own in columns.items() if key in poolings})


def published_passes(gathering: Gathering) -> Passes:
    """What a summary has as `gathering.passes`: scored rows with an outcome, in which no label is a small group's."""
    levels = gathering.need(published_levels, gathering.gathered.reference)
    poolings = {
        sample: own.poolings | {one.key: one.pooling for one in input_partitions(gathering, sample)}
        for sample, own in levels.items()
    }

    def change_rows(rows: Rows, sample: str) -> Rows:
        return replace(_relabelled(rows, poolings[sample]), previous_grade=None, model_grade=None, inputs={})

    def change_batch(batch: Batch, sample: str) -> Batch:
        return replace(
            batch, rows=change_rows(batch.rows, sample), population_only=None, every_line=None, set_aside=None
        )

    return ChangedPasses(exact_passes(gathering), change_batch, change_rows)


def levels_in(gathering: Gathering, sample: str) -> PublishedLevels:
    return gathering.need(published_levels, sample)[sample]


def categories_in(gathering: Gathering, sample: str) -> dict[str, Pooling]:
    """By feature."""
    return {one.column: one.pooling for one in gathering.need(category_partitions, sample)[sample]}


@summary("once")
def published_levels(gathering: Gathering, _: str) -> dict[str, PublishedLevels]:
    config, samples = gathering.config, gathering.gathered.samples
    roles = [role for role in ROLES if role.read_as in AS_TYPED and role.field not in (*NOT_GROUPS, "borrower")]
    if not (config.size_segment or any(role.settings(config) for role in roles)):
        return dict.fromkeys(samples, PublishedLevels({}, {}, [], []))
    passes, summands_of = exact_passes(gathering), summands_of_means(gathering)
    size = partial(size_groups, summands_of=summands_of, amounts=gathering.kind.sparse_sums)
    sizes = {name: _as_told(config, size(gathering, passes, name, label_columns)) for name in samples}
    scale = grade_scale(config, [sized[GRADE] for sized in sizes.values()]) if config.grade else []
    partitions: dict[str, dict[Grouping, Partition]] = {sample: {} for sample in samples}
    for grouping in sizes[samples[0]]:
        by_sample = [sizes[sample][grouping] for sample in samples]
        for sample, partition in zip(samples, _divide(gathering, grouping, by_sample, scale), strict=True):
            partitions[sample][grouping] = partition
    partitions = {sample: _kept_apart(gathering, sample, own) for sample, own in partitions.items()}
    sizes = {sample: {grouping: held(sized) for grouping, sized in own.items()} for sample, own in sizes.items()}
    nameable = scale
    if config.grade and not config.grade.order:
        large = {grade for sized in sizes.values() for grade, size in sized[GRADE].items() if size.may_be_named}
        nameable = [grade for grade in scale if grade in large]
    return {sample: PublishedLevels(partitions[sample], sizes[sample], scale, nameable) for sample in samples}


def _as_told(config: Config, sizes: Mapping[Grouping, Sized]) -> dict[Grouping, dict[str, GroupSize]]:
    """A segment that may be one borrower's, or that holds only events, tells of each of its rows, however many.

    It counts as next to nobody, so that it is small together with any others like it.
    """

    def as_told(grouping: Grouping, level: str, size: GroupSize) -> GroupSize:
        if grouping == STAGE:  # its amounts have cells of their own
            return replace(size, headcount=replace(size.headcount, contributors=()))
        tells_of_each = level.startswith(STAND_IN) or 0 < size.weight * (1 - 1e-9) <= size.events
        is_plain_column = grouping.column in segments or grouping.role not in USUAL_ROLES
        if tells_of_each and is_plain_column and size.weight and size.least > 1:
            return replace(size, headcount=replace(size.headcount, counted=1e-9, borrowers=frozenset()))
        return size

    segments = only_segments(config)
    return {key: {level: as_told(key, level, size) for level, size in own.items()} for key, own in sizes.items()}


def levels_of_sizes(gathering: Gathering, sizes: Mapping[Grouping, Sized]) -> PublishedLevels:
    """The same pooling for rows that are compared with no other sample's."""
    config = gathering.config
    sizes = _as_told(config, {grouping: held(sized) for grouping, sized in sizes.items()})
    scale = grade_scale(config, [sizes[GRADE]]) if config.grade else []
    partitions = {grouping: _divide(gathering, grouping, [sized], scale)[0] for grouping, sized in sizes.items()}
    return PublishedLevels(partitions, sizes, scale, nameable=scale)  # a small grade that is off a scale is renamed


def input_partitions(gathering: Gathering, sample: str) -> list[Partition]:
    """Those that segments, periods and grades give way to."""
    return [*gathering.need(attribute_partitions, sample)[sample], *gathering.need(category_partitions, sample)[sample]]


def _kept_apart(gathering: Gathering, sample: str, partitions: dict[Grouping, Partition]) -> dict[Grouping, Partition]:
    """Of two segment columns the finer gives way, as it loses less."""
    roles = {"stage": 0, "period": 1, "grade": 2, "segment": 3}

    def turn(grouping: Grouping) -> tuple[bool, int, int]:
        is_unasked = grouping == Grouping("segment", gathering.config.size_segment)
        return is_unasked, roles.get(grouping.role, len(roles)), len(partitions[grouping].published)

    turns = sorted(partitions, key=turn)
    apart = kept_apart(gathering, sample, input_partitions(gathering, sample), [partitions[one] for one in turns])
    return partitions | dict(zip(turns, apart, strict=True))


def _divide(gathering: Gathering, grouping: Grouping, by_sample: Sequence[Sized], scale: list[str]) -> list[Partition]:
    """A column with two roles is pooled alike in both, or the one table less the other would show the small level."""
    config = gathering.config
    least = config.privacy.least_rows
    grade = config.grade.column if config.grade else ""
    stage = config.stage.column if config.stage else ""
    column = {GRADE: grade, STAGE: stage}.get(grouping, grouping.column or grouping.role)

    def partition(sized: Sized, pooling: Pooling, order: Sequence[str] = ()) -> Partition:
        is_dominated = any(size.headcount.is_dominated for size in sized.values())
        return Partition(column, grouping, total_weights([sized]), pooling, order, is_dominated)

    def in_order(sized: Sized, order: list[str], name_small: bool = True) -> Partition:
        return partition(sized, join_ordered(sized, order, least, name_small), [*order, MISSING])

    if config.grade and name_key(column) == name_key(grade):
        return [in_order(sized, scale, name_small=bool(config.grade.order)) for sized in by_sample]
    if grouping == PERIOD or name_key(column) == name_key(stage):
        return [in_order(sized, in_natural_order(sized)) for sized in by_sample]
    weights = total_weights(by_sample)
    partitions = [partition(sized, pool_unordered(sized, weights, least)) for sized in by_sample]
    if any(one.pooling.names for one in partitions) and _is_numeric_feature(gathering, column):
        return [in_order(sized, in_natural_order(sized), name_small=False) for sized in by_sample]
    return partitions


def _is_numeric_feature(gathering: Gathering, column: str) -> bool:
    if column not in (feature.column for feature in gathering.config.features):
        return False
    return isinstance(gathering.need(feature_profile, gathering.gathered.reference)[column], NumericProfile)


def grade_scale(config: Config, by_sample: Sequence[Sized]) -> list[str]:
    """As the config orders the grades, or else by their mean score over all samples."""
    assert config.grade is not None
    if config.grade.order:
        return config.grade.order
    weights = total_weights(by_sample)
    risks: dict[str, float] = defaultdict(float)
    for sized in by_sample:
        for grade, size in sized.items():
            risks[grade] += size.total_risk
    grades = in_natural_order({grade: size for sized in by_sample for grade, size in sized.items()})
    return sorted(grades, key=lambda grade: float(f"{risks[grade] / weights[grade]:.10g}"))


@summary()
def publishable_bins(gathering: Gathering, sample: str) -> dict[str, NumericBins | CategoryProfile]:
    """The finest bins, where a number's are also joined if a column of labels cuts the rows a few rows away."""
    finest = gathering.need(finest_bins, sample)
    settled = input_partitions(gathering, sample)
    with suppress(Undefined):  # there are no segments to subtract if the model cannot be fitted
        partitions = levels_in(gathering, sample).partitions
        # A grade comes from all the inputs, so no reader can tell that it meets one input's bins.
        settled += [partition for grouping, partition in partitions.items() if grouping != GRADE]
    numbers = {name: bins for name, bins in finest.items() if isinstance(bins, NumericBins)}
    free = [_partition(name, bins) for name, bins in numbers.items()]
    for partition in kept_apart(gathering, sample, settled, free, from_each_other=False):
        names = list(map(partition.pooling.name, partition.order))
        starts = [place for place, name in enumerate(names) if not place or name != names[place - 1]]
        numbers[partition.column] = replace(numbers[partition.column], starts=starts)
    return finest | numbers


def _partition(name: str, bins: NumericBins) -> Partition:
    order = [str(place) for place in range(len(bins.outcomes))]
    weights = {place: weight for place, weight in zip(order, bins.outcomes.n.tolist(), strict=True) if weight}
    firsts = [order[bins.starts[place]] for place in places_of(bins.starts, len(order))]
    pooling = Pooling(dict(zip(order, firsts, strict=True)))
    return Partition(name, Grouping("features", name), weights, pooling, order)
