"""The continuous kind of outcome, for rates and for amounts."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from validator.batches.collector import ValueCollector
from validator.batches.reshape import weighted, weights_by_label
from validator.batches.rows import Rows
from validator.config.target import Target, Words
from validator.outcomes.continuous import measures
from validator.outcomes.continuous.bands import RATE_BANDS, Banding, amount_bands
from validator.outcomes.continuous.decoding import AmountDecoder, RateDecoder
from validator.outcomes.continuous.tally import EstimateCollector
from validator.outcomes.decoding import Decoder
from validator.outcomes.kind import OutcomeKind, RowsPass
from validator.text import named


def _describe(target: Target, words: Words) -> Iterator[str]:
    units = ", in per cent" if target.percent else ""
    bounds = {"floored": target.floor, "capped": target.cap}
    applied = " and ".join(f"{how} at {bound:g}" for how, bound in bounds.items() if bound is not None)
    treatment = applied or "neither floored nor capped"
    yield f"The realised {words.event} is the column {named(str(target.column))}{units}, {treatment}."


def _kind(banding: Banding, decoder: Callable[[Target], Decoder]) -> OutcomeKind:
    return OutcomeKind(
        dtype=float,
        decoder=decoder,
        sum_by_label=weights_by_label,
        collect=lambda rows, _, sampling: EstimateCollector.of(banding, rows, sampling),
        tally=lambda collector, scale: collector.tally(banding, scale),
        group_pass=measures.group_pass,
        error_shares=measures.error_shares,
        describe=_describe,
        floors=banding.edges,
    )


def _on_frozen_deciles(run: RowsPass, sampling: bool) -> OutcomeKind:
    def task(rows: Rows) -> ValueCollector:
        assert rows.score is not None
        return ValueCollector.of_scores(weighted(rows.score, rows, sampling))

    return _kind(amount_bands(run(task).sorted_whole()), AmountDecoder)


RATE = _kind(RATE_BANDS, RateDecoder)
AMOUNT = replace(_kind(RATE_BANDS, AmountDecoder), settle=_on_frozen_deciles)  # amounts have no bands until then
