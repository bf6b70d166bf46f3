"""A sample's rows: how many were read, which were left out and why, and the outcomes of the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from validator.batches.reshape import one_group, population_only, weights_of
from validator.batches.rows import MISSING, Batch, Rows
from validator.engines.passes import Passes, merge
from validator.errors import Undefined
from validator.outcomes.decoding import AWAITED
from validator.stats.sums import ClassCounts
from validator.summaries.base import Gathering, summary
from validator.summaries.census import Census, census_by_sample, census_task
from validator.summaries.regression import exact_passes


class Excluded(NamedTuple):
    rows: int
    weight: float


@dataclass(frozen=True)
class Totals:
    rows_read: int
    excluded: Mapping[str, Excluded]  # by reason
    counts: ClassCounts  # a number in each field. A continuous outcome has only `n` and `effective_n`.
    drawn: ClassCounts | None  # with sampling weights: the rows that were really observed
    periods: dict[str, float]  # the observations in each that has any, in order
    observed_periods: dict[str, float]  # the same of those that performance is measured on, if there are such
    has_outcomes: bool  # false for a monitoring sample, and where every window is still open
    population_only: float  # the observations that lack an outcome or a score, counted as `observed` are
    past_as_of: int  # as in `Batch`

    @property
    def observed(self) -> ClassCounts:
        return self.counts if self.drawn is None else self.drawn


@summary()
def sample_totals(gathering: Gathering, sample: str) -> Totals:
    sum_by_label, sampling = gathering.kind.sum_by_label, gathering.sampling

    def task(batch: Batch) -> dict[str, Any]:
        rows = batch.rows
        others = population_only(batch)
        unweighted = Rows(len(rows), rows.outcome)
        return {
            "rows_read": batch.rows_read,
            "past_as_of": batch.past_as_of,
            "excluded_rows": dict(batch.excluded_rows),
            "excluded_weight": dict(batch.excluded_rows) | dict(batch.excluded_weight),
            "counts": sum_by_label(rows, one_group(rows), sampling),
            "drawn": sum_by_label(unweighted, one_group(rows), False) if sampling else None,
            "observed_by_period": _weight_by_period(rows),
            "others_by_period": _weight_by_period(others),
            "population_only": len(others) if sampling else float(weights_of(others).sum()),
        }

    merged = passes_scored_if_possible(gathering).run(task, sample)
    all_open = any(reason in merged["excluded_rows"] for reason in AWAITED) and not merged["counts"].total().n
    periods = _dated(merge(dict(merged["observed_by_period"]), merged["others_by_period"]))
    return Totals(
        rows_read=merged["rows_read"],
        excluded={
            reason: Excluded(int(rows), float(merged["excluded_weight"][reason]))
            for reason, rows in sorted(merged["excluded_rows"].items())
            if rows
        },
        counts=merged["counts"].total(),
        drawn=merged["drawn"].total() if sampling else None,
        periods=periods,
        observed_periods=_dated(merged["observed_by_period"]) or periods,
        has_outcomes=gathering.config.reads_outcomes(sample) and not all_open,
        population_only=merged["population_only"],
        past_as_of=merged["past_as_of"],
    )


def passes_scored_if_possible(gathering: Gathering) -> Passes:
    """They leave out the rows that a fitted model cannot score, unless it could not be fitted."""
    try:
        return exact_passes(gathering)
    except Undefined:
        return gathering.unscored


def _weight_by_period(rows: Rows) -> dict[str, float]:
    return rows.period.totals(rows.weight) if rows.period else {}


def _dated(by_period: Mapping[str, float]) -> dict[str, float]:
    return {period: rows for period, rows in sorted(by_period.items()) if rows and period != MISSING}


def has_others(gathering: Gathering, sample: str) -> bool:
    """Whether the population is more than the rows that performance is measured on."""
    return gathering.need(sample_totals, sample).population_only > 0


def any_has_others(gathering: Gathering) -> bool:
    return any(has_others(gathering, sample) for sample in gathering.gathered.samples)


@summary("once")
def population_census(gathering: Gathering, reference: str) -> dict[str, Census]:
    """Empty where the config has no `id`."""
    with_outcomes = gathering.need(census_by_sample, reference)
    if not (gathering.config.id and any_has_others(gathering)):
        return with_outcomes
    census = gathering.engine.run_by_borrower(census_task(gathering, counts_table=False), everyone=True)
    if gathering.config.is_table_of_counts:  # only its outcomes tell a line's two rows from a duplicate
        census |= {name: replace(census[name], duplicates=own.duplicates) for name, own in with_outcomes.items()}
    return census


def most_rows_in_population(gathering: Gathering, sample: str) -> int:
    census = gathering.need(population_census, sample).get(sample)
    return max(1, census.most_rows) if census else 1
