"""One column's distribution against its baseline: in the whole sample, and period by period."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from validator.batches.levels import range_label
from validator.batches.rows import Floats
from validator.stats.stability import Divergence, divergence, homogeneity_p
from validator.summaries.base import Gathering, summary
from validator.summaries.population.counts import PopulationCounts
from validator.summaries.population.timeline import population_timeline

OWN_BASELINE = 0.25  # the share of a sample's periods that the later ones are compared with, where nothing else serves


class DriftBaseline(NamedTuple):
    sample: str
    name: str  # as a sentence says it
    periods: int = 0  # where it is the sample itself: how many of its first periods


@summary()
def drift_baseline(gathering: Gathering, sample: str) -> DriftBaseline | None:
    """Development; for a sample that reads no outcomes, the reference sample; or else its own first periods."""
    gathered = gathering.gathered
    if sample != gathered.reference and (gathered.development or not gathering.config.reads_outcomes(sample)):
        return DriftBaseline(gathered.reference, gathered.reference)
    timeline = gathering.need(population_timeline, sample)
    if len(timeline.labels) < 2:
        return None
    first = max(1, int(OWN_BASELINE * len(timeline.labels)))
    names = [period for period, place in zip(timeline.periods, timeline.places, strict=False) if place < first]
    return DriftBaseline(sample, range_label(names), first)


class PeriodShift(NamedTuple):
    value: float  # of the index
    p_value: float  # the larger of two tests', as either alone can be rash with few rows
    leading_bin: int  # the published one that adds most to the index
    grew: bool  # whether that bin did
    awaits: bool  # whether most of the rows have no outcome


@dataclass(frozen=True)
class Drift:
    baseline: DriftBaseline
    places: np.ndarray  # the published bin of each cell
    before: Floats  # counts in those bins
    now: Floats
    index: Divergence
    awaits: bool  # as in a period
    periods: Sequence[str]
    shifts: Sequence[PeriodShift | None]  # None where no row of the period has the column
    latest_quarter: PeriodShift | None  # the last three months together, where periods are months


def drift_of(
    gathering: Gathering, sample: str, before: PopulationCounts, now: PopulationCounts, in_order: bool = True
) -> Drift:
    baseline = gathering.need(drift_baseline, sample)
    assert baseline is not None
    periods = gathering.need(population_timeline, sample).labels
    places = _common_places(before.places(in_order), now.places(in_order))
    bins = int(places.max()) + 1
    expected, expected_size = before.within(slice(baseline.periods or None))

    def shift_in(span: slice) -> PeriodShift | None:
        counts, size = now.within(span)
        if not size:
            return None
        index = divergence(expected, counts, (expected_size, size)).regrouped(places, bins)
        p_value = np.maximum(index.p_value, homogeneity_p(expected, counts, (expected_size, size)))
        leading = int(index.terms.argmax())
        return PeriodShift(
            index.value, float(p_value), leading, bool(index.log_ratio[leading] > 0), now.mostly_lack_outcomes(span)
        )

    counts, size = now.within(slice(baseline.periods, len(periods)) if baseline.periods else slice(None))
    index = divergence(expected, counts, (expected_size, size)).regrouped(places, bins)
    is_monthly = gathering.config.date is not None and gathering.config.date.period == "month"
    has_quarter = is_monthly and len(periods) - baseline.periods > 3
    return Drift(
        baseline=baseline,
        places=places,
        before=np.bincount(places, expected).astype(float),
        now=np.bincount(places, counts).astype(float),
        index=index,
        awaits=now.mostly_lack_outcomes(slice(None)),
        periods=periods,
        shifts=[shift_in(slice(place, place + 1)) for place in range(len(periods))],
        latest_quarter=shift_in(slice(len(periods) - 3, len(periods))) if has_quarter else None,
    )


def _common_places(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of two ways to group the same cells, the finest grouping that splits no group of either."""
    places = first.copy()
    for group in np.unique(second):
        touched = places[second == group]
        places[np.isin(places, touched)] = touched.max()
    return np.unique(places, return_inverse=True)[1]
