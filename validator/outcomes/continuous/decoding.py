"""Reads realised values as they are. A floor or a cap is applied later, so that what it changes can be counted."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from validator.batches.rows import Floats, Rows
from validator.config.spelling import quoted
from validator.config.target import Target
from validator.outcomes.decoding import MISSING_OUTCOME, Cells, DecodedLines, Decoder

NO_RATE = 2  # where most values that are not zero lie beyond this, they are not rates
LEAST_VALUES = 30  # in a sample with fewer that are not zero, most may be beyond it by chance
CODES = (999, 9999, 99999, 999999, 9999999)  # for no value, with either sign


class AmountDecoder(Decoder):
    def __init__(self, target: Target) -> None:
        assert target.column is not None
        self.column = target.column
        self.percent = target.percent

    def number_columns(self) -> list[str]:
        return [self.column]

    def decode(self, cells: Cells, weight: Floats | None) -> DecodedLines:
        values = cells.numbers(self.column, in_percent=self.percent)
        realised = values / 100 if self.percent else values + 0.0  # neither gives a negative zero
        return DecodedLines(realised, weight, {MISSING_OUTCOME: np.isnan(values)})


class RateDecoder(AmountDecoder):
    def decode(self, cells: Cells, weight: Floats | None) -> DecodedLines:
        """A code is refused here, as a floor or a cap would turn it into a plausible rate."""
        decoded = super().decode(cells, weight)
        is_code = np.isin(np.abs(decoded.outcome), CODES)
        cells.refuse(self.column, is_code, "is no rate, and looks like a code for no value. Correct or blank it.")
        return decoded

    def totals(self, rows: Rows) -> Any:
        """For the realised values and for each model's estimates: how many are not zero, and how many are no rate."""
        if rows.outcome is None or rows.score is None:
            return None
        columns = [rows.outcome, rows.score, *rows.challengers.values()]
        return np.array([[np.count_nonzero(np.abs(values) > limit) for limit in (0, NO_RATE)] for values in columns])

    def faults(self, totals: Mapping[str, Any], excluded: Counter[str]) -> Iterator[str]:
        mostly_beyond = _mostly_beyond(sum(totals.values(), np.zeros((1, 2))))
        if not mostly_beyond:
            yield from self._samples_in_other_units(totals)
            return
        keys = " and ".join(dict.fromkeys(("target", "score", "the challenger")[min(one, 2)] for one in mostly_beyond))
        what = f"column {quoted(self.column)}" if mostly_beyond[0] == 0 else "the estimates"
        yield (
            f"most values of {what} are beyond {NO_RATE}, so they are not rates. If 45 means 45%, add `percent: true` "
            f"to {keys}, as in {{column: NAME, percent: true}}. If they are amounts, set model.type to amount."
        )

    def _samples_in_other_units(self, totals: Mapping[str, Any]) -> Iterator[str]:
        for sample, counts in totals.items():
            if any(counts[column, 0] >= LEAST_VALUES for column in _mostly_beyond(counts)):
                yield (
                    f"in sample {quoted(sample)}, most realised values or estimates are beyond {NO_RATE}, so they are "
                    "not rates. Give a column in the same units in every sample."
                )


def _mostly_beyond(counts: np.ndarray) -> list[int]:
    return np.flatnonzero(counts[:, 1] > counts[:, 0] / 2).tolist()
