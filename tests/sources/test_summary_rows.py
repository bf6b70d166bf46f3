import numpy as np
import polars as pl
import pytest
from sources.helpers import mentions, read, refusal

COUNTS = {"events": "d", "trials": "n"}
LINES = ["A,0.0104,0,7", "B,0.020,1,9", "A,0.050,0,6", "B,0.150,1,4", "A,0.300,2,8"]


@pytest.mark.parametrize("line", [4, 6])  # above the two lines that it sums, and below them
@pytest.mark.parametrize(
    "subtotal",
    ["C,0.090,1,10", "C,0.100,1,10", ",0.200,1,10", "C,,1,10"],  # the pooled mean, the plain mean, no grade, no score
)
def test_a_tiny_subtotal_is_refused_on_any_second_sign(csv, line, subtotal):
    lines = ["g,pd,d,n", *LINES]
    lines.insert(line - 1, subtotal)
    assert mentions(refusal(csv, "\n".join(lines), target=COUNTS, grade="g"), f"line {line},", "count twice")


def test_a_line_that_only_adds_up_is_data(csv):
    lines = ["g,pd,d,n", *LINES[:4], "C,0.200,1,10"]
    assert sum(csv("\n".join(lines), target=COUNTS, grade="g").column("weight")) == 36


@pytest.mark.parametrize("size", [30, 3000])
@pytest.mark.parametrize("places", [2, 4])
def test_sound_tables_of_small_counts_are_read(size, places):
    rng = np.random.default_rng(size + places)
    scores = rng.uniform(0.01, 0.3, size).round(places)
    trials = rng.integers(1, 12, size)
    frame = pl.DataFrame({"pd": scores, "n": trials, "d": rng.binomial(trials, scores)})
    frame = frame.with_columns(g=pl.Series(rng.choice(["A", "B", "C", ""], size)))
    assert sum(read(frame, target=COUNTS, grade="g").column("weight")) == trials.sum()


@pytest.mark.parametrize("places", [4, 12])
def test_a_closing_row_of_averages_is_no_loan(small_parts, places):
    scores = np.random.default_rng(1).uniform(0, 1, 13).round(4)
    loans = pl.DataFrame({"y": np.arange(13) % 2, "pd": scores})
    summary = pl.DataFrame({"y": [1], "pd": [scores.mean().round(places)]})
    assert read(loans).rows_read == 13
    assert "mean of the other 13" in refusal(read, pl.concat([loans, summary]))


def test_in_a_large_sample_a_last_loan_may_have_the_mean_score_to_five_places():
    scores = np.random.default_rng(1).uniform(0, 0.2, 5000).round(5)

    def ending_in(score):
        return pl.DataFrame({"y": np.arange(5001) % 2, "pd": np.append(scores, score)})

    assert read(ending_in(scores.mean().round(5))).rows_read == 5001
    assert "mean of the other 5,000" in refusal(read, ending_in(scores.mean()))
