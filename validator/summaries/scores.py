"""The tally of a sample's scores and outcomes."""

from validator.batches.scale import score_scale
from validator.errors import Undefined
from validator.outcomes.tally import Tally
from validator.summaries.base import Gathering, summary
from validator.summaries.follow_up import measured_passes, need_horizon
from validator.summaries.totals import sample_totals


@summary()
def score_tally(gathering: Gathering, sample: str) -> Tally:
    passes = measured_passes(gathering)
    if not gathering.need(sample_totals, sample).counts.n:
        raise Undefined("no row can be scored")
    need_horizon(gathering, sample)
    collect, sampling = gathering.kind.collect, gathering.sampling
    collector = passes.run(lambda batch: collect(batch.rows, None, sampling), sample)
    return gathering.kind.tally(collector, score_scale(gathering.config))
