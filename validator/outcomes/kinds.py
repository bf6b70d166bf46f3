"""The kinds of outcome."""

from dataclasses import replace

from validator.config.model import Config
from validator.outcomes import binary, tally
from validator.outcomes.continuous import AMOUNT, RATE, EstimateTally
from validator.outcomes.decoding import Decoder
from validator.outcomes.kind import OutcomeKind
from validator.outcomes.lifetime import FOLLOW_UP, LifetimeDecoder, describe_lifetime, events_seen
from validator.provisions.outcomes import provision_kind

ScoreTally = tally.Tally | EstimateTally  # a whole sample's scores with their outcomes


def _binary(config: Config) -> OutcomeKind:
    return OutcomeKind(
        dtype=bool,
        decoder=binary.binary_decoder,
        sum_by_label=tally.class_counts,
        collect=tally.TallyCollector.of,
        tally=tally.TallyCollector.whole,
        group_pass=tally.group_pass,
        error_shares=tally.error_shares,
        describe=binary.describe_outcome,
    )


def _lifetime(config: Config) -> OutcomeKind:
    """Its level is tested on life tables. To be ranked, its rows are seen at one horizon, as events and non-events."""
    assert config.score is not None
    longest_horizon, allows_for_prepayment = config.horizons[-1], config.score.prepayment == "allowed_for"
    return replace(
        _binary(config),
        dtype=FOLLOW_UP,
        decoder=lambda target: LifetimeDecoder(target, longest_horizon, allows_for_prepayment),
        sum_by_label=events_seen,
        describe=lambda target, words: describe_lifetime(config),
    )


def _continuous(config: Config) -> OutcomeKind:
    return RATE if config.model_type.score_kind == "rate" else AMOUNT


def _provision(config: Config) -> OutcomeKind:
    return provision_kind(config, _binary(config))


def kind_of(config: Config) -> OutcomeKind:
    kinds = {"binary": _binary, "lifetime": _lifetime, "continuous": _continuous, "provision": _provision}
    return kinds[config.model_type.outcome](config)


def decoder_of(config: Config) -> Decoder:
    return kind_of(config).decoder(config.target) if config.target else Decoder()
