"""A sample's scores: the tally of those with an outcome, and those without one."""

import numpy as np

from validator.batches.reshape import weighted
from validator.batches.rows import Batch
from validator.batches.values import NO_VALUES, ValueCollector, WeightedValues
from validator.errors import Undefined
from validator.outcomes.binary.tally import Tally
from validator.summaries.base import Gathering, summary
from validator.summaries.regression import score_scale, scored_passes
from validator.summaries.totals import sample_totals


@summary()
def score_tally(gathering: Gathering, sample: str) -> Tally:
    passes = scored_passes(gathering)
    if not gathering.need(sample_totals, sample).counts.n:
        raise Undefined("no row can be scored")
    collect, sampling = gathering.kind.collect, gathering.sampling
    collector = passes.run(lambda batch: collect(batch.rows, None, sampling), sample)
    return gathering.kind.tally(collector, score_scale(gathering.config))


@summary()
def scores_without_outcome(gathering: Gathering, sample: str) -> WeightedValues:
    """With the tally's scores, these make up the population."""
    sampling = gathering.sampling
    if not gathering.need(sample_totals, sample).excluded:
        return NO_VALUES

    def task(batch: Batch) -> ValueCollector | None:
        rows = batch.population_only
        if rows is None or rows.score is None:
            return None
        return ValueCollector.of_scores(weighted(rows.score, rows, sampling), np.flatnonzero(~np.isnan(rows.score)))

    collector = scored_passes(gathering).run(task, sample)
    return collector.sorted_whole() if collector else NO_VALUES
