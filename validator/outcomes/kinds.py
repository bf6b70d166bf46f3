"""The kinds of outcome."""

from validator.config.model import Config
from validator.outcomes.binary import decoding, measures, tally, wording
from validator.outcomes.continuous.kind import AMOUNT, RATE
from validator.outcomes.decoding import Decoder
from validator.outcomes.kind import OutcomeKind

BINARY = OutcomeKind(
    name="binary",
    dtype=bool,
    decoder=decoding.binary_decoder,
    sum_by_label=measures.class_counts,
    collect=tally.TallyCollector.of,
    tally=tally.TallyCollector.whole,
    group_pass=measures.group_pass,
    error_shares=measures.error_shares,
    describe=wording.describe_outcome,
)


def kind_of(config: Config) -> OutcomeKind:
    if config.model_type.outcome == "continuous":
        return RATE if config.model_type.score_kind == "rate" else AMOUNT
    return BINARY


def decoder_of(config: Config) -> Decoder:
    return kind_of(config).decoder(config.target) if config.target else Decoder()
