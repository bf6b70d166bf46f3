"""A provision's outcome: each row's loss, and whether and with what exposure it defaulted."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from validator.batches.reshape import positions
from validator.batches.rows import Floats, Rows
from validator.config.model import Config
from validator.config.spelling import quoted
from validator.config.target import Target, Words
from validator.outcomes.binary import EventDecoder, events_in_words
from validator.outcomes.continuous import AmountDecoder
from validator.outcomes.decoding import MISSING_OUTCOME, Cells, DecodedLines, Decoder
from validator.outcomes.kind import ErrorShares, GroupPass, OutcomeKind
from validator.text import named, plural

# A row is `tested` if its provision is for the same months as its loss. `ead` is NaN where it is not known.
LOSS = np.dtype([("loss", float), ("ead", float), ("default", bool), ("tested", bool)], align=True)
STRAY_BLANKS = 0.05  # to each loss


class LossDecoder(Decoder):
    """Without a column of defaults, a row has defaulted if it has a loss."""

    def __init__(self, target: Target, tested_stages: Sequence[str]) -> None:
        self.target = target
        self.losses = AmountDecoder(target)
        self.defaults = EventDecoder(target.model_copy(update={"column": target.default})) if target.default else None
        self.tested_stages = tested_stages

    def number_columns(self) -> list[str]:
        return list(filter(None, [self.target.column, self.target.exposure]))

    def survey(self, cells: Cells) -> None:
        if self.defaults:
            self.defaults.survey(cells)

    def is_settled(self) -> bool:
        return not self.defaults or self.defaults.is_settled()

    def agree(self, decoders: Sequence["LossDecoder"]) -> None:
        if self.defaults:
            self.defaults.agree([decoder.defaults for decoder in decoders if decoder.defaults])

    def decode(self, cells: Cells, weight: Floats | None) -> DecodedLines:
        decoded = self.losses.decode(cells, weight)
        is_blank = np.isnan(decoded.outcome)
        outcome = np.zeros(len(is_blank), LOSS)
        outcome["loss"] = np.where(is_blank, 0, decoded.outcome)
        outcome["ead"] = cells.numbers(self.target.exposure) if self.target.exposure else np.nan
        outcome["default"] = has_loss = outcome["loss"] != 0
        if self.defaults:
            decoded = self.defaults.decode(cells, weight)
            outcome["default"] = is_default = decoded.outcome
            # To leave out either kind of row would leave out losses, and flatter the provision.
            unfinished = "is blank for a default. Give its loss, 0 if it cured, or a best estimate if it is still open."
            cells.refuse(self.losses.column, is_default & is_blank, unfinished)
            unflagged = f"is no default, but {quoted(self.losses.column)} has a loss. Correct one of the two."
            cells.refuse(self.defaults.column, has_loss & ~is_default, unflagged)
        return replace(decoded, outcome=outcome)

    def expand(self, rows: Rows) -> Rows:
        outcome = rows.outcome.copy()
        stages = self.tested_stages
        outcome["tested"] = rows.stage is None or positions(rows.stage, stages) < len(stages)
        return replace(rows, outcome=outcome)

    def totals(self, rows: Rows) -> Counter[str]:
        assert rows.score is not None
        pd, lgd = (np.empty(0) if rates is None else rates for rates in (rows.provision_pd, rows.provision_lgd))
        kinds = {
            "loss": rows.outcome["loss"] > 0,
            "gain": rows.outcome["loss"] < 0,
            "negative provision": rows.score < 0,
            "score.pd": (pd < 0) | (pd > 1),
            "score.lgd": (lgd < 0) | (lgd > 2),
        }
        return Counter({kind: int(np.count_nonzero(holds)) for kind, holds in kinds.items()})

    def faults(self, totals: Mapping[str, Counter[str]], excluded: Counter[str]) -> Iterator[str]:
        rows, column = sum(totals.values(), Counter[str]()), quoted(self.losses.column)
        if rows["gain"] > rows["loss"]:
            yield f"most losses in {column} are negative. Give a loss as a positive amount."
        if negative := rows["negative provision"]:
            yield f"the provision is negative in {plural(negative, 'row')}. Give it as a positive amount."
        for key in ("score.pd", "score.lgd"):
            if rows[key]:
                yield f"{key} is no rate in {plural(rows[key], 'row')}. Write 45% as 0.45."
        if not self.defaults and excluded[MISSING_OUTCOME] > STRAY_BLANKS * rows["loss"]:
            yield (
                f"column {column} is blank in {plural(excluded[MISSING_OUTCOME], 'row')}, which may hide losses. Write "
                "0 where nothing was lost, or give target.default. For outcomes yet to come, set target.window."
            )


def _describe(target: Target, words: Words) -> Iterator[str]:
    flag = f"the column {named(target.default)} is {events_in_words(target)}" if target.default else "it has a loss"
    yield f"The loss is the column {named(str(target.column))}. A row counts among the {words.events} if {flag}."
    if target.exposure:
        yield f"The exposure at default is the column {named(target.exposure)}."


def as_defaults(rows: Rows) -> Rows:
    """As events and non-events, which the rows of a PD are already."""
    return replace(rows, outcome=rows.outcome["default"].copy()) if rows.outcome.dtype == LOSS else rows


def _tested_losses(rows: Rows) -> Floats:
    return rows.outcome["loss"] * rows.outcome["tested"]


def _tested_provisions(rows: Rows) -> Floats:
    return rows.score * rows.outcome["tested"]


def provision_kind(config: Config, binary: OutcomeKind) -> OutcomeKind:
    """Its amounts have summaries of their own. Those that all kinds share count its defaults."""

    def group_pass(tally: object, sampling: bool) -> GroupPass:
        collect, measure = binary.group_pass(tally, sampling)
        return GroupPass(lambda rows, labels: collect(as_defaults(rows), labels), measure)

    def error_shares(tally: object) -> Callable[[Rows], ErrorShares]:
        of_defaults = binary.error_shares(tally)
        return lambda rows: of_defaults(as_defaults(rows))._replace(level=rows.outcome["loss"] - rows.score)

    return OutcomeKind(
        dtype=LOSS,
        decoder=lambda target: LossDecoder(target, config.tested_stages),
        sum_by_label=lambda rows, *how: binary.sum_by_label(as_defaults(rows), *how),
        collect=lambda rows, *how: binary.collect(as_defaults(rows), *how),
        tally=binary.tally,
        group_pass=group_pass,
        error_shares=error_shares,
        describe=_describe,
        sparse_sums=(_tested_losses, _tested_provisions),
    )
