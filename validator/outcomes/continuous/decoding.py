"""Reads realised values as they are. A floor or a cap is applied later, so that what it changes can be counted."""

import numpy as np

from validator.batches.rows import Floats
from validator.config.target import Target
from validator.outcomes.decoding import MISSING_OUTCOME, Cells, DecodedLines, Decoder, Mask

# Numbers that stand for no value, with either sign: 999, 9999, 99999.99 and the like.
NINES = [float(f"{'9' * digits}.{decimals}") for digits in range(3, 13) for decimals in ("0", "9", "99")]


def is_amount_code(written: Floats) -> Mask:
    return np.isin(-written, NINES)  # 999 is a usual amount


def is_rate_code(written: Floats, percent: bool) -> Mask:
    nines = np.isin(np.abs(written), NINES)
    return nines if percent else nines | (written == -99)


class AmountDecoder(Decoder):
    def __init__(self, target: Target) -> None:
        assert target.column is not None
        self.column = target.column
        self.percent = target.percent

    def number_columns(self) -> list[str]:
        return [self.column]

    def decode(self, cells: Cells, weight: Floats | None) -> DecodedLines:
        """A code is refused here, as a floor or a cap would turn it into a plausible value."""
        values = cells.numbers(self.column, in_percent=self.percent)
        is_code = self._codes(values)
        cells.refuse(self.column, is_code, "looks like a code for no value. Correct or blank it.")
        values = np.where(is_code, np.nan, values)  # where it is lenient
        realised = values / 100 if self.percent else values + 0.0  # neither gives a negative zero
        return DecodedLines(realised, weight, {MISSING_OUTCOME: np.isnan(values)})

    def _codes(self, written: Floats) -> Mask:
        return is_amount_code(written)


class RateDecoder(AmountDecoder):
    def _codes(self, written: Floats) -> Mask:
        return is_rate_code(written, self.percent)
