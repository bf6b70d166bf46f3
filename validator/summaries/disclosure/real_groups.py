"""Checks judge the real groups. So where any was pooled or withheld, what is by group is gathered again without that.

These summaries are never shown. A group that is too small to name has an alias in them, so no sentence can name it.
"""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

from validator.batches.groupings import GRADE, Grouping
from validator.batches.rows import MISSING
from validator.config.model import Config, Privacy
from validator.summaries.base import Gathered, Gathering, Key, Summary, Unavailable
from validator.summaries.disclosure.categories import Partitions, attribute_partitions
from validator.summaries.disclosure.cuts import score_cuts
from validator.summaries.disclosure.levels import PublishedLevels, published_levels
from validator.summaries.disclosure.overlaps import Partition
from validator.summaries.disclosure.pooling import Pooling
from validator.summaries.features import feature_bins
from validator.summaries.grid import segment_period_grid
from validator.summaries.scores import score_tally
from validator.summaries.vintages import vintages
from validator.summaries.years import grade_years

FEW_CUTS = 30  # with fewer, the grid may lack the deciles and bands that are judged
# Whether each summary that settles what is shown has pooled or withheld anything.
HIDES: dict[Summary, Callable[[Any], bool]] = {
    published_levels: lambda samples: any(_pools(own.partitions.values()) for own in samples.values()),
    attribute_partitions: lambda samples: any(map(_pools, samples.values())),
    segment_period_grid: lambda grid: grid.has_withheld,
    vintages: lambda cohorts: cohorts.hides,
    grade_years: lambda table: table.withheld.any(),
    score_cuts: lambda cuts: len(cuts.risks) < min(FEW_CUTS, cuts.scores.distinct()),
}
SERVE_BOTH = (score_tally, score_cuts, feature_bins)  # their cuts and bins follow the groups, but no status does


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
    again = _touched(shown)
    real = RealGroups(gathering.config, gathering.gathered, set(again))
    for key, value in shown.gathered.values.items():
        if key not in real.again:
            real.gathered.values[key] = value
        elif isinstance(value, Unavailable):
            continue
        elif key[0] is published_levels:
            real.gathered.values[key] = {name: _levels(own, shown.config, real) for name, own in value.items()}
        elif key[0] is attribute_partitions:
            real.gathered.values[key] = _attributes(value, real)
    for summary, sample in again:
        gathering.gather([summary], sample)
    return real


def _pools(partitions: Iterable[Partition]) -> bool:
    return any(partition.pooling.names for partition in partitions)


def _touched(shown: Gathering) -> list[Key]:
    """Those that hide something, and those made from them."""
    least = shown.config.privacy.least_rows
    # Above the usual size, a group that stands alone can lack an AUC or a horizon that its rule would judge.
    is_raised = least > Privacy().least_rows
    touched: dict[Key, None] = {}
    for key, value in shown.gathered.values.items():
        can_hide = key[0] in HIDES and value is not None and not isinstance(value, Unavailable)
        hides = can_hide and (is_raised or HIDES[key[0]](value))
        follows = key[0] not in SERVE_BOTH and any(needed in touched for needed in shown.needs[key])
        if hides or follows:
            touched[key] = None
    return list(touched)


def _levels(shown: PublishedLevels, config: Config, real: RealGroups) -> PublishedLevels:
    def is_unnamed(grouping: Grouping, level: str) -> bool:
        if grouping == GRADE:
            return level not in shown.nameable
        is_users_column = grouping.role == "segment" and grouping.column != config.size_segment
        return is_users_column and shown.sizes[grouping][level].headcount.size < config.privacy.least_rows

    partitions = {
        grouping: _apart(partition, [level for level in shown.sizes[grouping] if is_unnamed(grouping, level)], real)
        for grouping, partition in shown.partitions.items()
    }
    return replace(shown, partitions=partitions)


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
