"""The readers know an outcome only through its kind's decoder."""

import numpy as np
import pytest
from sources.helpers import mentions, refusal

from validator.outcomes import binary
from validator.outcomes.decoding import MISSING_OUTCOME, DecodedLines, Decoder


class AmountDecoder(Decoder):
    def number_columns(self):
        return ["y"]

    def decode(self, cells, weight):
        amounts = cells.numbers("y")
        cells.refuse("y", amounts < 0, "is negative.")
        return DecodedLines(amounts, weight, {MISSING_OUTCOME: np.isnan(amounts)})


@pytest.fixture
def decode_with(monkeypatch):
    return lambda decoder: monkeypatch.setattr(binary, "binary_decoder", lambda _: decoder())


def test_another_kind_of_outcome_needs_only_its_decoder(csv, decode_with):
    decode_with(AmountDecoder)
    got = csv("y;pd\n1.250,5;1\n;1\n2.000;0\n")
    assert (got.column("outcome"), got.excluded()) == ([1250.5, 2000], {"missing outcome": 1})
    assert mentions(refusal(csv, "y,pd\n1,0.5\n-3,0.5\n"), "line 3", "'-3' is negative")


def test_there_may_be_no_outcome(csv, decode_with):
    decode_with(Decoder)
    got = csv("y,pd\n,0.1\nopen,0.2\n,\n1,\n")
    (batch,) = got.batches["validation"]
    assert batch.rows.outcome is None
    assert (got.column("score"), got.excluded()) == ([0.1, 0.2], {"missing score": 1})
