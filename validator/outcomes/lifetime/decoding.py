"""Reads how each row's follow-up ended, and when."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from validator.batches.rows import Floats, Rows
from validator.config.spelling import label_key, quoted
from validator.config.target import Target
from validator.outcomes.binary.decoding import EventDecoder, Meaning
from validator.outcomes.decoding import MISSING_OUTCOME, Cells, CellValue, DecodedLines
from validator.stats.lifetime.incidence import Exit

TICKS = 1000  # to a unit of time. Finer times are rounded, so that a life table stays small however many rows it has
FOLLOW_UP = np.dtype([("ticks", np.int32), ("exit", np.uint8)])
MISSING_TIME = "missing time"


class LifetimeDecoder(EventDecoder):
    """A non-event is censored. So is whatever happens after the longest horizon, and a prepayment that is ignored."""

    def __init__(self, target: Target, longest_horizon: int, allows_for_prepayment: bool) -> None:
        super().__init__(target)
        assert target.time
        self.time_column = target.time
        self.longest_horizon = longest_horizon
        self.allows_for_prepayment = allows_for_prepayment

    def number_columns(self) -> list[str]:
        return [self.time_column]

    def is_prepaid(self, value: CellValue) -> bool:
        return not value.keys.isdisjoint(map(label_key, self.target.prepaid))

    def meaning(self, value: CellValue) -> Meaning:
        return Meaning.NON_EVENT if self.is_prepaid(value) else super().meaning(value)

    def decode(self, cells: Cells, weight: Floats | None) -> DecodedLines:
        decoded = super().decode(cells, weight)
        time = cells.numbers(self.time_column)
        cells.refuse(self.time_column, time < 0, "is a negative time. Count it from the day of the prediction.")
        exits = decoded.outcome.astype(np.uint8)
        if self.target.prepaid and self.allows_for_prepayment:
            codes, values = cells.values(self.column)
            exits[np.array([self.is_prepaid(value) for value in values]).take(codes)] = Exit.PREPAID
        ticks = np.rint(np.fmin(time, self.longest_horizon + 1) * TICKS)
        last = self.longest_horizon * TICKS
        follow_up = np.empty(len(time), FOLLOW_UP)
        follow_up["ticks"] = np.minimum(ticks, last)
        follow_up["exit"] = exits * (ticks <= last)
        return DecodedLines(follow_up, weight, {**decoded.excluded, MISSING_TIME: np.isnan(time)})

    def _why_unknown(self, meanings: Mapping[CellValue, Meaning]) -> str:
        return f"{super()._why_unknown(meanings)} A value that means repaid goes under target.prepaid."

    def totals(self, rows: Rows) -> int:
        """The rows that end otherwise than in an event."""
        return int(np.count_nonzero(rows.outcome["exit"] != Exit.EVENT))

    def faults(self, totals: Mapping[str, int], excluded: Counter[str]) -> Iterator[str]:
        yield from super().faults(totals, excluded)
        if excluded[MISSING_TIME] and totals and not any(totals.values()) and not excluded[MISSING_OUTCOME]:
            yield (
                f"column {quoted(self.time_column)} gives a time only for events. "
                "Every other row needs the time for which it has been followed."
            )
