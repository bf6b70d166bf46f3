"""The rows that the score and a challenger decide differently, when both decline the same share."""

from dataclasses import dataclass

import numpy as np

from validator.batches.rows import Batch, Labels, Rows
from validator.errors import Undefined
from validator.stats.sums import ClassCounts
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import cells_in
from validator.summaries.challengers import lacks_a_score, model_comparison
from validator.summaries.cuts import given_cutoffs
from validator.summaries.scores import score_tally

# A row's cell. The last takes the rows that some model has not scored.
BOTH_APPROVE, SWAPPED_OUT, SWAPPED_IN, BOTH_DECLINE, UNSCORED = range(5)


@dataclass(frozen=True)
class SwapSets:
    cutoff: float  # the score's, as a risk
    counts: dict[str, ClassCounts | None]  # by challenger, in those cells. None where one would be small.


@summary("deciding")
def swap_sets(gathering: Gathering, sample: str) -> SwapSets:
    """At the config's first cut-off."""
    comparison = gathering.need(model_comparison, sample)
    if not (comparison and comparison.cuts):
        raise Undefined("a few rows lack a challenger's score, and the swap set would tell them apart")
    tally = gathering.need(score_tally, sample)
    own_cuts, *other_cuts = comparison.cuts
    cutoff = own_cuts.moved(given_cutoffs(gathering.config, tally.scale, tally.pooled)[0])
    approved = own_cuts.passed(np.array([cutoff])).item()
    names = [challenger.column for challenger in gathering.config.challenger]
    cutoffs = {name: cuts.passing(approved) for name, cuts in zip(names, other_cuts, strict=True)}
    sum_by_label, sampling = gathering.kind.sum_by_label, gathering.sampling

    def cells_of(rows: Rows) -> dict[str, Labels]:
        assert rows.score is not None
        unscored = lacks_a_score(rows)
        declined = 2 * (rows.score >= cutoff)
        return {
            name: Labels.numbered(
                np.where(unscored, UNSCORED, declined + (rows.challengers[name] >= risk)), UNSCORED + 1
            )
            for name, risk in cutoffs.items()
        }

    def task(batch: Batch) -> dict[str, ClassCounts]:
        return {name: sum_by_label(batch.rows, cells, sampling) for name, cells in cells_of(batch.rows).items()}

    counts = gathering.passes.run(task, sample)
    cells = cells_in(gathering, gathering.passes, sample, cells_of, {name: counts[name].n for name in names})
    return SwapSets(cutoff, {name: None if cells[name].any_is_small else counts[name][:UNSCORED] for name in names})
