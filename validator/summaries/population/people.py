"""The population's two parts, the rows with an outcome and the rest, and the borrowers behind them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from validator.batches.reshape import take
from validator.batches.rows import Batch, Rows
from validator.engines.passes import ChangedPasses, Passes
from validator.summaries.base import Gathering, summary
from validator.summaries.census import Census, census_by_sample, census_task
from validator.summaries.totals import sample_totals


def passes_over(passes: Passes, rows_of: Callable[[Batch], Rows]) -> Passes:
    """Passes by batch in which a task sees other rows than those with an outcome."""
    return ChangedPasses(passes, lambda batch, _: replace(batch, rows=rows_of(batch)), lambda rows, _: rows)


def scored(rows: Rows) -> Rows:
    missing = np.zeros(0, bool) if rows.score is None else np.isnan(rows.score)
    return take(rows, ~missing) if missing.any() else rows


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
