"""Periods whose outcomes are not yet complete: the latest ones, if theirs are blank, and those with open workouts."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from validator.batches.groupings import SumsByLevel, range_label
from validator.batches.reshape import concat, population, population_only, positions, take, weights_of
from validator.batches.rows import MISSING, Batch, Floats, Labels, Rows
from validator.engines.passes import ChangedPasses, Passes
from validator.outcomes.continuous import RATE_BANDS
from validator.outcomes.decoding import IMMATURE_PERIOD, MISSING_OUTCOME, OPEN_WINDOW, Mask
from validator.stats.basics import ratio
from validator.stats.continuous import MeanBands
from validator.summaries.base import Gathering, summary
from validator.summaries.continuous import within_bounds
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

    def is_set_aside(self, rows: Rows) -> Mask:
        periods = [
            period for cohort, used in zip(self.cohorts, self.is_used, strict=True) if not used for period in cohort
        ]
        return positions(_periods(rows), periods) < len(periods)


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
    cohorts: list[list[str]] = []
    run: list[str] = []
    least = np.clip(sum(sizes.values()) / 10, *COHORT_SIZES)
    for period in sorted(sizes.keys() - {MISSING}):
        run.append(period)
        if sum(map(sizes.__getitem__, run)) >= least:
            cohorts, run = [*cohorts, run], []
    if run:
        cohorts[-1:] = [[*cohorts[-1], *run] if cohorts else run]
    return cohorts + [[MISSING]] * (MISSING in sizes)


@summary("deciding")
def immature_losses(gathering: Gathering, sample: str) -> SumsByLevel[str, MeanBands] | None:
    """The closed cases that are set aside, by cohort. They are not pooled for privacy, so print no figure of them."""
    found, sampling = gathering.need(workout_cohorts, sample), gathering.sampling
    if not found or found.is_used.all():
        return None
    cohort_of = {period: label for label, cohort in zip(found.labels, found.cohorts, strict=True) for period in cohort}

    def task(batch: Batch) -> SumsByLevel[str, MeanBands]:
        rows = take(batch.rows, found.is_set_aside(batch.rows))
        sums = RATE_BANDS.sums(rows, _periods(rows), sampling)
        return SumsByLevel(_periods(rows).levels, sums).where(sums.n > 0)

    by_period = within_bounds(gathering.engine, gathering.config.target).run(task, sample)
    return by_period.renamed(cohort_of.__getitem__, sorted({cohort_of[period] for period in by_period}))


def without_immature_workouts(gathering: Gathering) -> Passes:
    """The passes as read, in which the closed cases of immature periods have no outcome yet."""
    found = {sample: gathering.need(workout_cohorts, sample) for sample in gathering.gathered.samples}
    immature = {sample: own for sample, own in found.items() if own and not own.is_used.all()}

    def change_rows(rows: Rows, sample: str) -> Rows:
        return take(rows, ~immature[sample].is_set_aside(rows)) if sample in immature else rows

    def change_batch(batch: Batch, sample: str) -> Batch:
        if sample not in immature:
            return batch
        early = replace(take(batch.rows, immature[sample].is_set_aside(batch.rows)), outcome=None)
        return replace(
            batch,
            rows=change_rows(batch.rows, sample),
            excluded_rows=batch.excluded_rows + Counter({IMMATURE_PERIOD: len(early)}),
            excluded_weight={**batch.excluded_weight, IMMATURE_PERIOD: weights_of(early).sum()},
            population_only=concat([population_only(batch), early]),
        )

    return ChangedPasses(gathering.as_read, change_batch, change_rows) if immature else gathering.as_read
