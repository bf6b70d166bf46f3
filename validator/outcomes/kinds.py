"""The kinds of outcome."""

from validator.config.model import Config
from validator.outcomes.binary import decoding, measures, tally, wording
from validator.outcomes.kind import OutcomeKind

BINARY = OutcomeKind(
    name="binary",
    decoder=decoding.binary_decoder,
    sum_by_label=measures.class_counts,
    collect=tally.TallyCollector.of,
    tally=tally.TallyCollector.whole,
    measure_groups=measures.measure_groups,
    error_shares=measures.error_shares,
    describe=wording.describe_outcome,
)


def kind_of(config: Config) -> OutcomeKind:
    return BINARY
