"""The largest loans, which hold half of a sample's exposure, as a segment like any other."""

from dataclasses import replace

import numpy as np

from validator.batches.reshape import population_only, weights_of
from validator.batches.rows import Labels, Rows
from validator.engines.passes import ChangedPasses, Passes
from validator.stats.basics import SIZE_CELLS, Floats, size_cells
from validator.summaries.base import Gathering

LARGEST = "largest"
SIZES = (LARGEST, "the rest")


def with_largest_loans(gathering: Gathering) -> Passes:
    """The passes, with that segment column in the rows. The amount at which it starts is never published."""
    name = gathering.config.size_segment
    if not name:
        return gathering.unscored
    least_cell = {sample: _least_cell(gathering.unscored, sample) for sample in gathering.gathered.samples}

    def with_segment(rows: Rows, sample: str) -> Rows:
        is_smaller = size_cells(balances_of(rows)) < least_cell[sample]
        return replace(rows, segments={**rows.segments, name: Labels(is_smaller.view(np.uint8), SIZES)})

    return ChangedPasses.of_population(gathering.unscored, with_segment)


def balances_of(rows: Rows) -> Floats:
    assert rows.exposure is not None
    return np.where(rows.exposure > 0, rows.exposure, 0)


def _least_cell(passes: Passes, sample: str) -> int:
    """Of the rows that have an outcome, unless none has."""

    def by_cell(rows: Rows) -> Floats:
        balances = balances_of(rows)
        return np.bincount(size_cells(balances), balances * weights_of(rows), SIZE_CELLS).astype(float)

    own, others = passes.run(lambda batch: np.array([by_cell(batch.rows), by_cell(population_only(batch))]), sample)
    from_largest = (own if own.any() else others)[::-1].cumsum()
    return SIZE_CELLS - 1 - int(np.searchsorted(from_largest, from_largest[-1] / 2 * (1 - 1e-9)))
