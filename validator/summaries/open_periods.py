"""With no window declared: blank outcomes that are confined to the latest periods, and so are not yet known."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from validator.batches.reshape import concat, population_only, positions, take, weights_of
from validator.batches.rows import MISSING, Batch, Rows
from validator.engines.passes import ChangedPasses, Passes
from validator.outcomes.decoding import MISSING_OUTCOME, OPEN_WINDOW, Mask
from validator.summaries.base import Gathering, summary
from validator.summaries.totals import rows_by_period

OFTEN_BLANK = 0.1  # the share in each of the latest periods
CONFINED = 10  # times their share in the periods before


class OpenPeriods(NamedTuple):
    blank: list[str]  # in order
    mostly_blank: list[str]  # the outcomes that these do have came early, and would overstate the rate


@summary("once")
def open_periods(gathering: Gathering, _: str) -> dict[str, OpenPeriods]:
    """For the samples that have any."""
    config = gathering.config
    if not (config.date and config.target) or config.target.window or config.target.open:
        return {}

    def task(batch: Batch) -> dict[str, dict[str, int]]:
        blank = rows_by_period(batch.blank_outcomes) if batch.blank_outcomes else {}
        return {"known": rows_by_period(batch.rows), "blank": blank}

    counts = {name: gathering.engine.run(task, name) for name in filter(config.reads_outcomes, config.samples)}
    found = {name: _latest_blank(Counter(rows["known"]), Counter(rows["blank"])) for name, rows in counts.items()}
    if config.model_type.has_workouts:  # cures close first, so even a few open workouts bias the closed ones
        return {name: OpenPeriods(periods.blank, periods.blank) for name, periods in found.items() if periods}
    return {name: periods for name, periods in found.items() if periods}


def _latest_blank(known: Counter[str], blank: Counter[str]) -> OpenPeriods | None:
    rows = known + blank

    def share(periods: list[str]) -> float:
        return sum(blank[period] for period in periods) / sum(rows[period] for period in periods)

    earlier = sorted(rows.keys() - {MISSING})
    latest: list[str] = []
    while earlier and share(earlier[-1:]) >= OFTEN_BLANK:
        latest.insert(0, earlier.pop())
    if not (earlier and latest) or share(latest) < CONFINED * share(earlier):
        return None
    return OpenPeriods(latest, [period for period in latest if share([period]) > 0.5])


def without_open_periods(gathering: Gathering) -> Passes:
    """Passes in which such periods are treated as a declared window's open rows are."""
    found = gathering.need(open_periods, gathering.gathered.reference)
    if not found:
        return gathering.engine

    def change_batch(batch: Batch, sample: str) -> Batch:
        return _opened(batch, found[sample]) if sample in found else batch

    def change_rows(rows: Rows, sample: str) -> Rows:
        return take(rows, ~_within(rows, found[sample].mostly_blank)) if sample in found else rows

    return ChangedPasses(gathering.engine, change_batch, change_rows)


def _within(rows: Rows, periods: list[str]) -> Mask:
    assert rows.period is not None
    return positions(rows.period, periods) < len(periods)


def _opened(batch: Batch, periods: OpenPeriods) -> Batch:
    is_early = _within(batch.rows, periods.mostly_blank)
    early = replace(take(batch.rows, is_early), outcome=None)
    blanks = batch.blank_outcomes
    blank_weights = weights_of(blanks)[_within(blanks, periods.blank)] if blanks else np.empty(0)

    rows = batch.excluded_rows + Counter({OPEN_WINDOW: len(blank_weights) + len(early)})
    rows[MISSING_OUTCOME] -= len(blank_weights)
    weights = dict(batch.excluded_weight)
    weights[OPEN_WINDOW] = blank_weights.sum() + weights_of(early).sum()
    weights[MISSING_OUTCOME] = weights.get(MISSING_OUTCOME, 0) - blank_weights.sum()
    return replace(
        batch,
        rows=take(batch.rows, ~is_early),
        excluded_rows=rows,
        excluded_weight=weights,
        population_only=concat([population_only(batch), early]),
    )
