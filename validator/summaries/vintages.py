"""Each period's defaults by months on book, and what the book's own timing leads one to expect in open windows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from validator.batches.groupings import range_label
from validator.batches.reshape import one_group, population_only, scored, take, variance_weights_of
from validator.batches.rows import BETWEEN_SAMPLES, NEVER, WHOLE, Batch, Floats, Labels, Rows
from validator.batches.scale import score_scale
from validator.engines.passes import Passes, passes_over
from validator.outcomes.tally import bands_by_label
from validator.stats.bands import Bands
from validator.stats.basics import ratio
from validator.stats.sums import Sums
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import CountedCells, size_groups
from validator.summaries.levels import Pooling
from validator.summaries.regression import exact_passes
from validator.summaries.scores import design_effects, population_effects
from validator.summaries.totals import most_rows_in_population, sample_totals


class Cohort(NamedTuple):
    """Open rows."""

    period: str
    follow_up: int  # months


@dataclass(frozen=True)
class VintageCurve(Sums):
    """By month on book, from 0 to the window's end."""

    followed: Floats  # the rows that are known up to that month, defaulted or not
    defaults: Floats  # in that month

    @property
    def cumulative_rate(self) -> Floats:
        """It ends where no row has been followed."""
        return ratio(self.defaults, self.followed)[self.followed > 0].cumsum()

    def before(self, month: int) -> Self:
        return self.each(lambda by_month: by_month * (np.arange(len(self)) < month))


@dataclass(frozen=True)
class Timing:
    """Of the defaults in closed windows."""

    shares: Floats  # by age
    defaults: float  # the effective number

    def expecting(self, cohorts: Bands, follow_up: np.ndarray) -> Bands:
        """As one band, with each PD cut to the share of defaults that come within its rows' follow-up.

        The sum is the mean over closed defaults of T(age), the PDs of the rows that are followed to that age.
        So its variance is that of T over their number, and the design effect allows for it.
        """
        band = cohorts.scaled(self.shares.cumsum()[follow_up]).joined()
        reached = np.bincount(follow_up, cohorts.expected, len(self.shares))[::-1].cumsum()[::-1]
        variance = self.shares @ (reached - band.expected) ** 2 / self.defaults
        return band.with_design_effect(band.design_effect * (1 + np.nan_to_num(ratio(variance, band.null_variance))))


@dataclass(frozen=True)
class OpenPeriod:
    name: str
    curve: VintageCurve
    cohorts: Bands  # with the defaults seen so far, against the whole window's PDs
    follow_up: np.ndarray  # of each of those


@dataclass(frozen=True)
class Vintages:
    closed: dict[str, VintageCurve]  # by period, in order
    open: list[OpenPeriod]
    design_effect: float = 1.0  # of all the open rows together
    has_withheld: bool = False  # some open periods are too small to show


def _window(gathering: Gathering) -> int:
    assert gathering.config.target and gathering.config.target.window
    return gathering.config.target.window


def _defaults_by_age(rows: Rows, labels: Labels, window: int) -> Floats:
    """A line for each level."""
    assert rows.default_age is not None
    seen = np.flatnonzero(rows.default_age != NEVER)
    cells = labels.codes[seen].astype(np.intp) * (window + 1) + rows.default_age[seen]
    weights = None if rows.weight is None else rows.weight[seen]
    return np.bincount(cells, weights, len(labels.levels) * (window + 1)).astype(float).reshape(-1, window + 1)


@summary("once")
def default_timing(gathering: Gathering, _: str) -> Timing:
    """From every sample. A row that is in several counts in the first."""
    window, sampling = _window(gathering), gathering.sampling
    by_age, variance = np.zeros(window + 1), 0.0
    for sample in gathering.gathered.samples:
        if not gathering.need(sample_totals, sample).has_outcomes:
            continue

        def task(batch: Batch, sample: str = sample) -> Floats:
            rows = take(batch.rows, batch.rows.outcome)
            if rows.membership:
                is_first = np.array([names.split(BETWEEN_SAMPLES)[0] == sample for names in rows.membership.levels])
                rows = take(rows, is_first.take(rows.membership.codes))
            return np.append(_defaults_by_age(rows, one_group(rows), window), variance_weights_of(rows, sampling).sum())

        *ages, squares = gathering.passes.run(task, sample)
        by_age += ages
        variance += squares * gathering.need(design_effects, sample).level
    return Timing(ratio(by_age, by_age.sum()), float(np.nan_to_num(ratio(by_age.sum() ** 2, variance))))


@summary("deciding")
def vintages(gathering: Gathering, sample: str) -> Vintages:
    if not gathering.config.reads_outcomes(sample):
        return Vintages({}, [])
    closed = _closed_curves(gathering, sample) if gathering.need(sample_totals, sample).has_outcomes else {}
    passes = passes_over(exact_passes(gathering), lambda batch: _open_rows(population_only(batch)))
    bands, by_age = _open_cohorts(gathering, passes, sample)
    if not bands:
        return Vintages(closed, [])
    most_rows = most_rows_in_population(gathering, sample)
    sizes = size_groups(gathering, passes, sample, lambda rows: {"": _cohort_labels(rows)}, most_rows)[""]
    people = CountedCells.of(gathering, sizes, sizes, np.array([size.weight for size in sizes.values()]))
    period_of, follow_up_of = map(np.array, zip(*map(_cohort, sizes), strict=True))
    if people.are_small:
        return Vintages(closed, [], has_withheld=True)
    names = _published_names(people, period_of)
    effects = _repeat_effects(gathering, sample, names, Bands.chain([*bands.values()]))

    periods = []
    for name in dict.fromkeys(names[cohort.period] for cohort in sorted(bands)):
        cohorts = sorted(cohort for cohort in bands if names[cohort.period] == name)
        own = Bands.chain([bands[cohort] for cohort in cohorts]).with_design_effect(effects["period"][name])
        follow_up = np.array([cohort.follow_up for cohort in cohorts])
        is_followed = np.arange(_window(gathering) + 1)[:, None] <= follow_up
        curve = VintageCurve(is_followed @ own.n, np.sum([by_age[cohort] for cohort in cohorts], axis=0))
        is_own = np.isin(period_of, [period for period in names if names[period] == name])
        are_few = [people[is_own & (follow_up_of >= month)].are_small for month in range(len(is_followed))]
        if any(are_few):  # the period's defaults less its curve are those of the months not drawn, so one more goes
            curve = curve.before(are_few.index(True) - 1)
        periods.append(OpenPeriod(name, curve, own, follow_up))
    return Vintages(closed, periods, effects[WHOLE][WHOLE], has_withheld=len(periods) < len(names))


def _closed_curves(gathering: Gathering, sample: str) -> dict[str, VintageCurve]:
    window = _window(gathering)

    def task(batch: Batch) -> dict[str, VintageCurve]:
        period = batch.rows.period
        assert period is not None
        sizes, by_age = period.sums(batch.rows.weight), _defaults_by_age(batch.rows, period, window)
        lines = zip(period.levels, sizes, by_age, strict=True)
        return {name: VintageCurve(np.full(window + 1, n), defaults) for name, n, defaults in lines if n}

    return dict(sorted(gathering.passes.run(task, sample).items()))


def _open_rows(rows: Rows) -> Rows:
    """Their outcome is whether a default has been seen so far."""
    assert rows.follow_up is not None and rows.default_age is not None
    is_open = rows.follow_up != NEVER
    rows = replace(rows, outcome=rows.default_age != NEVER)
    return scored(rows if is_open.all() else take(rows, is_open))


def _cohort_labels(rows: Rows) -> Labels:
    assert rows.period is not None and rows.follow_up is not None
    periods = rows.period.levels
    cells = rows.follow_up.astype(np.intp) * len(periods) + rows.period.codes
    is_filled = np.bincount(cells) > 0
    codes = (is_filled.cumsum() - 1).astype(np.uint32).take(cells)
    levels = (f"{periods[cell % len(periods)]} {cell // len(periods)}" for cell in np.flatnonzero(is_filled))
    return Labels(codes, tuple(levels))


def _cohort(level: str) -> Cohort:
    period, follow_up = level.split()
    return Cohort(period, int(follow_up))


def _open_cohorts(
    gathering: Gathering, passes: Passes, sample: str
) -> tuple[dict[Cohort, Bands], dict[Cohort, Floats]]:
    """Each one's sums, and its defaults by age."""
    window, scale, sampling = _window(gathering), score_scale(gathering.config), gathering.sampling

    def task(batch: Batch) -> dict[str, dict]:
        rows, labels = batch.rows, _cohort_labels(batch.rows)
        bands = bands_by_label(rows, labels, scale.probability_or(np.nan, rows), sampling)
        cohorts = list(map(_cohort, labels.levels))
        return {
            "bands": {cohort: bands[[place]] for place, cohort in enumerate(cohorts)},
            "by_age": dict(zip(cohorts, _defaults_by_age(rows, labels, window), strict=True)),
        }

    merged = passes.run(task, sample)
    return merged["bands"], merged["by_age"]


def _published_names(cohorts: CountedCells, period_of: np.ndarray) -> dict[str, str]:
    """Of the periods in order. A small one joins a neighbour."""
    periods, places = np.unique(period_of, return_inverse=True)
    starts = cohorts.regrouped(places, len(periods)).starts()
    runs = [periods[start:stop].tolist() for start, stop in pairwise([*starts, len(periods)])]
    return {period: range_label(run) for run in runs for period in run}


def _repeat_effects(
    gathering: Gathering, sample: str, names: Mapping[str, str], bands: Bands
) -> dict[str, dict[str, float]]:
    """Of each period's open rows and of them all: one default can count in several of a borrower's rows."""
    usual = np.nan_to_num(gathering.need(default_timing, sample).shares.cumsum() * bands.total().mean_probability)

    def periods_of(rows: Rows) -> dict[str, Labels]:
        assert rows.period is not None
        return {"period": Pooling(names).apply(rows.period)}

    def excess(rows: Rows) -> Floats:
        is_open = (rows.follow_up != NEVER) & (rows.score is None or ~np.isnan(rows.score))
        return is_open * ((rows.default_age != NEVER) - usual[rows.follow_up])

    return population_effects(gathering, sample, periods_of, excess)
