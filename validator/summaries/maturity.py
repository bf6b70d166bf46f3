"""Periods whose outcomes are not yet complete: the latest ones, if theirs are blank, and those with open workouts."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from validator.batches.groupings import SumsByLevel, range_label
from validator.batches.reshape import concat, population, population_only, positions, take, weights_of
from validator.batches.rows import MISSING, Batch, Floats, Labels, Rows
from validator.engines.passes import ChangedPasses, Passes
from validator.outcomes.continuous import RATE_BANDS
from validator.outcomes.decoding import IMMATURE_PERIOD, MISSING_OUTCOME, OPEN_WINDOW, Mask
from validator.stats.basics import ratio, starts_of_enough
from validator.stats.continuous import MeanBands
from validator.summaries.base import Gathering, summary
from validator.summaries.continuous import within_bounds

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

    def task(batch: Batch) -> dict[str, dict[str, float]]:
        blank = _periods(batch.blank_outcomes).totals() if batch.blank_outcomes else {}
        return {"known": _periods(batch.rows).totals(), "blank": blank}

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


MOST_OPEN = 0.1  # of a mature period's workouts
COHORT_SIZES = (30, 100)  # the least, in a small sample and in a large one


@dataclass(frozen=True)
class Workouts:
    """By cohort: a period, or a run of them where each has few defaults. The undated rows are the last."""

    cohorts: list[list[str]]
    n: Floats
    open: Floats

    @property
    def labels(self) -> list[str]:
        return list(map(range_label, self.cohorts))

    @property
    def is_mature(self) -> Mask:
        """A few stray rows with no date must not displace all the others, so they cannot be mature alone."""
        has_closed = self.open <= MOST_OPEN * self.n * (1 + 1e-9)
        is_dated = np.array([cohort != [MISSING] for cohort in self.cohorts], bool)
        return has_closed & (has_closed[is_dated].any() or not is_dated.any())

    @property
    def is_used(self) -> Mask:
        """Where no cohort is mature, the closed cases of all are the only evidence."""
        return self.is_mature | (not self.is_mature.any())

    @property
    def open_share_of_used(self) -> float:
        return float(ratio(self.open @ self.is_used, self.n @ self.is_used))

    @property
    def highest_share_of_used(self) -> float:
        return float((self.open / self.n)[self.is_used].max())

    @property
    def unused_periods(self) -> list[str]:
        return [period for place in np.flatnonzero(~self.is_used) for period in self.cohorts[place]]


def _periods(rows: Rows) -> Labels:
    return rows.period or Labels(np.zeros(len(rows), np.uint8), (MISSING,))


@summary()
def workout_cohorts(gathering: Gathering, sample: str) -> Workouts | None:
    """None without `target.open`. These are counts with no outcome, so no period is pooled for privacy."""
    config = gathering.config
    if not (config.target and config.target.open and config.reads_outcomes(sample)):
        return None

    def task(batch: Batch) -> dict[str, Floats]:
        rows = population(batch)
        periods, weights = _periods(rows), weights_of(rows)
        assert rows.is_open is not None
        is_known = rows.is_open | (np.arange(len(rows)) < len(batch.rows))  # open, or closed with a usable value
        sums = np.column_stack([periods.sums(weights * is_known), periods.sums(weights * rows.is_open)])
        return {period: own for period, own in zip(periods.levels, sums, strict=True) if own.any()}

    by_period = gathering.engine.run(task, sample)
    cohorts = _cohorts({period: n for period, (n, _) in by_period.items()})
    n, still_open = np.array([sum(by_period[period] for period in cohort) for cohort in cohorts]).reshape(-1, 2).T
    return Workouts(cohorts, n, still_open)


def _cohorts(sizes: dict[str, float]) -> list[list[str]]:
    """A small period judged by itself would be used only where, by chance, it had no slow and costly workout."""
    least = np.clip(sum(sizes.values()) / 10, *COHORT_SIZES)
    periods = sorted(sizes.keys() - {MISSING})
    starts = starts_of_enough(len(periods), lambda run: sum(sizes[period] for period in periods[run]) >= least)
    cohorts = [periods[start:stop] for start, stop in pairwise([*starts, len(periods)]) if periods]
    return cohorts + [[MISSING]] * (MISSING in sizes)


@summary("deciding")
def immature_losses(gathering: Gathering, sample: str) -> SumsByLevel[str, MeanBands] | None:
    """The closed cases that are set aside, by cohort. They are not pooled for privacy, so print no figure of them."""
    found, sampling = gathering.need(workout_cohorts, sample), gathering.sampling
    if not found or found.is_used.all():
        return None
    cohort_of = {period: label for label, cohort in zip(found.labels, found.cohorts, strict=True) for period in cohort}

    def task(batch: Batch) -> SumsByLevel[str, MeanBands]:
        rows = take(batch.rows, _within(batch.rows, found.unused_periods))
        sums = RATE_BANDS.sums(rows, _periods(rows), sampling)
        return SumsByLevel(_periods(rows).levels, sums).where(sums.n > 0)

    by_period = within_bounds(gathering.engine, gathering.config.target).run(task, sample)
    return by_period.renamed(cohort_of.__getitem__, sorted({cohort_of[period] for period in by_period}))


def with_mature_outcomes(gathering: Gathering) -> Passes:
    """Passes in which the rows of such periods have no outcome yet, as those in a declared window that is open."""
    samples = gathering.gathered.samples
    blank = gathering.need(open_periods, samples[0])
    early = {sample: (own.mostly_blank, OPEN_WINDOW) for sample, own in blank.items()}
    for sample in samples:
        if (workouts := gathering.need(workout_cohorts, sample)) and workouts.unused_periods:
            early[sample] = workouts.unused_periods, IMMATURE_PERIOD

    def change_rows(rows: Rows, sample: str) -> Rows:
        return take(rows, ~_within(rows, early[sample][0])) if sample in early else rows

    def change_batch(batch: Batch, sample: str) -> Batch:
        if sample not in early:
            return batch
        periods, reason = early[sample]
        waiting = replace(take(batch.rows, _within(batch.rows, periods)), outcome=None)
        blanks = batch.blank_outcomes if sample in blank else None
        blank_weights = weights_of(blanks)[_within(blanks, blank[sample].blank)] if blanks else np.empty(0)

        lines = batch.excluded_rows + Counter({reason: len(blank_weights) + len(waiting)})
        weights = {**batch.excluded_weight, reason: blank_weights.sum() + weights_of(waiting).sum()}
        if blanks:
            lines[MISSING_OUTCOME] -= len(blank_weights)
            weights[MISSING_OUTCOME] = weights.get(MISSING_OUTCOME, 0) - blank_weights.sum()
        return replace(
            batch,
            rows=change_rows(batch.rows, sample),
            excluded_rows=lines,
            excluded_weight=weights,
            population_only=concat([population_only(batch), waiting]),
        )

    return ChangedPasses(gathering.engine, change_batch, change_rows) if early else gathering.engine


def _within(rows: Rows, periods: list[str]) -> Mask:
    return positions(_periods(rows), periods) < len(periods)
