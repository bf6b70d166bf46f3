"""Checks judge the real groups. So where any was pooled or withheld, what is by group is gathered again without that.

These summaries are never shown. A group that is too small to name has an alias in them, so no sentence can name it.
"""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field, replace

from validator.batches.groupings import GRADE, Grouping
from validator.batches.rows import MISSING
from validator.config.model import Config, Privacy
from validator.summaries.base import Gathered, Gathering, Key, Unavailable
from validator.summaries.cuts import score_cuts
from validator.summaries.disclosure.partitions import Partition, Partitions, Pooling, attribute_partitions
from validator.summaries.levels import PublishedLevels, published_levels
from validator.summaries.scores import score_tally


@dataclass(frozen=True)
class RealGroups:
    config: Config  # with a least size of one
    gathered: Gathered
    again: set[Key]  # the summaries that are not those shown
    aliases: dict[str, str] = field(default_factory=dict)  # to the name that each stands for


def real_groups(shown: Gathering) -> RealGroups:
    """Where nothing was pooled or withheld, it takes no pass."""
    gathering = copy(shown)
    gathering.config = shown.config.model_copy(update={"privacy": Privacy(least_rows=1)})
    gathering.gathered = Gathered(gathering.config)
    real = RealGroups(gathering.config, gathering.gathered, _touched(shown))
    for key, value in shown.gathered.values.items():
        if key[0] is published_levels and not isinstance(value, Unavailable):
            real.gathered.values[key] = {name: _levels(own, shown.config, real) for name, own in value.items()}
        elif key[0] is attribute_partitions:
            real.gathered.values[key] = _attributes(value, real)
        elif key not in real.again:
            real.gathered.values[key] = value
    for summary, sample in filter(real.again.__contains__, shown.gathered.values):
        gathering.gather([summary], sample)
    return real


def _touched(shown: Gathering) -> set[Key]:
    """Those that are by a pooled column or that withhold something, and those made from them."""
    pooled = {partition.key.role for partition in _partitions(shown.gathered) if partition.pooling.names}
    # Above the usual size, a group that stands alone can lack an AUC or a horizon that its rule would judge.
    is_raised = shown.config.privacy.least_rows > Privacy().least_rows
    touched: set[Key] = set()
    for key, value in shown.gathered.values.items():
        summary = key[0]
        if summary is score_tally or value is None or (isinstance(value, dict) and not value):
            continue
        is_pooled = bool(summary.by) and (is_raised or not pooled.isdisjoint(summary.by))
        withholds = getattr(value, "has_withheld", False) or (is_raised and summary is score_cuts)
        if is_pooled or withholds or not touched.isdisjoint(shown.needs[key]):
            touched.add(key)
    return touched


def _partitions(gathered: Gathered) -> Iterator[Partition]:
    for (summary, _), value in gathered.values.items():
        if summary is published_levels and not isinstance(value, Unavailable):
            yield from (one for levels in value.values() for one in levels.partitions.values())
        elif summary is attribute_partitions:
            yield from (one for partitions in value.values() for one in partitions)


def _levels(shown: PublishedLevels, config: Config, real: RealGroups) -> PublishedLevels:
    def is_unnamed(grouping: Grouping, level: str) -> bool:
        if grouping == GRADE:
            return level not in shown.nameable
        is_users_column = grouping.role not in ("period", "stage") and grouping != ("segment", config.size_segment)
        return is_users_column and not shown.sizes[grouping][level].may_be_named

    partitions = {
        grouping: _apart(partition, [level for level in shown.sizes[grouping] if is_unnamed(grouping, level)], real)
        for grouping, partition in shown.partitions.items()
    }
    sizes = {
        grouping: {level: replace(size, least=1) for level, size in sized.items()}
        for grouping, sized in shown.sizes.items()
    }
    return replace(shown, partitions=partitions, sizes=sizes)


def _attributes(shown: Partitions, real: RealGroups) -> Partitions:
    return {
        sample: [_apart(one, one.pooling.names.keys() - one.pooling.taken_in, real) for one in partitions]
        for sample, partitions in shown.items()
    }


def _apart(partition: Partition, unnamed: Iterable[str], real: RealGroups) -> Partition:
    """With no level pooled."""
    aliases = {}
    for level in sorted(set(unnamed) - {MISSING}):
        aliases[level] = f"(small group {len(real.aliases) + 1})"
        real.aliases[aliases[level]] = level
    return replace(partition, pooling=Pooling(aliases))
