"""The kinds of outcome."""

from dataclasses import replace

from validator.config.model import Config
from validator.outcomes.binary import decoding, measures, tally, wording
from validator.outcomes.continuous.kind import AMOUNT, RATE
from validator.outcomes.decoding import Decoder
from validator.outcomes.kind import OutcomeKind
from validator.outcomes.lifetime.decoding import FOLLOW_UP, LifetimeDecoder
from validator.outcomes.lifetime.measures import events_seen
from validator.outcomes.lifetime.wording import describe_lifetime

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


def _lifetime(config: Config) -> OutcomeKind:
    """Summaries measure it as a binary outcome, through a `HorizonView` of its rows."""
    assert config.score is not None
    longest_horizon, allows_for_prepayment = config.horizons[-1], config.score.prepayment == "allowed_for"
    return replace(
        BINARY,
        name="lifetime",
        dtype=FOLLOW_UP,
        decoder=lambda target: LifetimeDecoder(target, longest_horizon, allows_for_prepayment),
        sum_by_label=events_seen,
        describe=lambda target, words: describe_lifetime(config),
    )


def kind_of(config: Config) -> OutcomeKind:
    if config.model_type.outcome == "continuous":
        return RATE if config.model_type.score_kind == "rate" else AMOUNT
    if config.horizons:
        return _lifetime(config)
    return BINARY


def decoder_of(config: Config) -> Decoder:
    return kind_of(config).decoder(config.target) if config.target else Decoder()
