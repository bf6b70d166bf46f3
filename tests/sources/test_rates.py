"""The units of LGDs and CCFs, and the codes that stand for none."""

import numpy as np
import pandas as pd
import pytest
from sources.helpers import mentions, read, refusal

RATES = np.linspace(0.05, 0.9, 80)
BOOK = pd.DataFrame({"y": RATES[::-1], "pd": RATES, "new": RATES, "part": ["dev", "oot"] * 40})
SAMPLES = {"dev": {"where": {"part": "dev"}}, "oot": {"where": {"part": "oot"}, "role": "monitoring"}}
LGD = {"model": {"type": "lgd"}, "samples": SAMPLES}


def with_cell(column, value, factor=1):
    book = BOOK.assign(**{column: factor * BOOK[column]})
    book.loc[2, column] = value
    return book


@pytest.mark.parametrize(
    ("model", "percent", "code"),
    [("lgd", False, -999), ("lgd", False, -99), ("lgd", True, -999), ("ccf", True, 9999.99), ("amount", False, -9999)],
)
def test_a_code_for_no_value_is_not_floored_into_a_real_one(model, percent, code):
    target = {"column": "y", "percent": percent, "floor": 0}
    message = refusal(read, with_cell("y", code, 100 if percent else 1), model={"type": model}, target=target)
    assert mentions(message, "row 3", "a code for no value")


def test_an_amount_may_be_all_nines():
    assert read(with_cell("y", 999), model={"type": "amount"}).column("outcome")[2] == 999


def test_a_code_for_no_estimate_must_be_listed():
    book, score = with_cell("pd", -999, 100), {"column": "pd", "percent": True}
    assert mentions(refusal(read, book, **LGD, score=score), "row 3", "under `missing` in score")
    assert read(book, **LGD, score=score | {"missing": -999}).excluded("dev") == {"no-score code": 1}
    assert "under `missing` in score" in refusal(read, book, model={"type": "amount"})


@pytest.mark.parametrize(("column", "key"), [("pd", "score"), ("new", "challenger")])
def test_estimates_in_per_cent_are_refused_without_a_target(column, key):
    book = BOOK.assign(**{column: 100 * RATES})
    assert f"add `percent: true` to {key}," in refusal(read, book, **LGD, target=None, challenger="new")


@pytest.mark.parametrize(("column", "sample"), [("y", "dev"), ("pd", "oot")])
def test_one_sample_in_per_cent_is_refused_by_name(column, sample):
    book = BOOK.assign(**{column: BOOK[column] * np.where(BOOK.part == sample, 100, 1)})
    samples = SAMPLES if sample == "oot" else SAMPLES | {"oot": {"where": {"part": "oot"}}}
    message = refusal(read, book, **LGD | {"samples": samples})
    assert f"in sample '{sample}', most values of '{column}'" in message


def test_fractions_are_not_read_as_per_cent():
    units = {"target": {"column": "y", "percent": True}, "score": {"column": "pd", "percent": True}}
    assert mentions(refusal(read, BOOK, **LGD, **units), "`percent: true` from target", "`percent: true` from score")
