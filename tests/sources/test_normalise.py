import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sources.helpers import mentions, read, refusal

from validator.config.load import load
from validator.sources import open_sources
from validator.sources.normalise import normalise

GOOD_BAD = "y,pd\ngood,0.1\n GOOD ,0.2\nBad,0.8\nbad,0.9\n"
COUNTS = {"events": "d", "trials": "n"}


@pytest.mark.parametrize("cells", [("0", "1"), ("0.0", "1.0"), ("FALSE", "True"), (".00", "1.00"), ("0,0", "1,0")])
def test_zero_and_one_need_no_event(csv, cells):
    assert csv("y;pd\n{};0.1\n{};0.2\n".format(*cells)).column("outcome") == [False, True]


def test_text_outcomes_need_the_event_named(csv):
    assert mentions(refusal(csv, GOOD_BAD), "'good'", "'Bad'", "event:")
    got = csv(GOOD_BAD, target={"column": "y", "event": "bad"})
    assert got.column("outcome") == [False, False, True, True]
    assert "misspelt" in refusal(csv, GOOD_BAD, target={"column": "y", "event": "bda"})
    assert "'2'" in refusal(csv, "y,pd\n1,0.1\n2,0.2\n")
    assert csv("y,pd\n1,0.1\n0,0.2\n", target={"column": "y", "event": 0}).column("outcome") == [False, True]


@pytest.mark.parametrize("before", [0, 3, 60])
def test_a_third_outcome_is_refused_wherever_it_stands(csv, small_parts, before):
    text = "y,pd\n" + "good,0.1\n" * before + "closed,0.1\n" + "good,0.1\nbad,0.2\n" * 20
    assert mentions(refusal(csv, text, target={"column": "y", "event": "bad"}), f"line {before + 2},", "'closed'")


def test_the_non_event_may_come_late_and_is_one_for_all_samples(csv, small_parts):
    target = {"column": "y", "event": "bad"}
    assert csv("y,pd\n" + "bad,0.9\n" * 50 + "good,0.1\n", target=target).column("outcome") == [True] * 50 + [False]
    data = {name: pl.DataFrame({"y": ["bad", name], "pd": [0.5, 0.1]}) for name in ("good", "closed")}
    assert "neither" in refusal(read, data, target=target, samples={name: {} for name in data})


def test_a_row_is_excluded_for_the_first_reason_that_applies(csv):
    rows = ["G,600,2", ",,3", "I,,4", "I,550,5", "B,,6", "B,-1,7", "G,610,", "G,620,0", "B,500,1.5"]
    config = {
        "target": {"column": "y", "event": "B", "indeterminate": "I"},
        "score": {"column": "s", "kind": "points", "higher": "safer", "missing": -1},
        "weight": {"column": "w", "kind": "sampling"},
    }
    got = csv("\n".join(["y,s,w", *rows]), **config)
    (batch,) = got.batches["validation"]
    assert (got.column("score"), got.column("weight"), batch.rows_read) == ([-600, -500], [2, 1.5], 9)
    assert {reason: (count, batch.excluded_weight[reason]) for reason, count in batch.excluded_rows.items()} == {
        "missing outcome": (1, 3),
        "indeterminate outcome": (2, 9),
        "missing score": (1, 6),
        "no-score code": (1, 7),
        "missing weight": (1, 0),
        "zero weight": (1, 0),
    }
    assert batch.population_only.weight.tolist() == [5, 4, 6, 7]
    assert np.nan_to_num(batch.population_only.score).tolist() == [-550, 0, 0, 0]
    config["target"]["indeterminate_as"] = "non_event"
    assert csv("\n".join(["y,s,w", *rows]), **config).column("outcome") == [False, False, True]


def test_weights_share_the_mask_of_missing_scores(csv):
    got = csv("y,pd,w\n0,.1,1\n1,.2,1\n0,.3,3\n1,.4,1\n1,,9\n", weight={"column": "w", "kind": "frequency"})
    (batch,) = got.batches["validation"]
    assert (got.column("score"), got.column("weight")) == ([0.1, 0.2, 0.3, 0.4], [1, 1, 3, 1])
    assert (batch.excluded_rows, batch.excluded_weight) == ({"missing score": 1}, {"missing score": 9})


def test_scores_and_weights_out_of_range(csv):
    assert mentions(refusal(csv, "y,pd\n0,0.5\n1,12\n"), "line 3", "'12'", "kind: percent")
    assert mentions(refusal(csv, "y,pd\n0,0.5\n1,-1\n"), "line 3", "missing: [-1]")
    assert "missing: [9999]" in refusal(csv, "y,pd\n1,9999\n", score={"column": "pd", "kind": "percent"})
    assert "negative weight" in refusal(csv, "y,pd,w\n1,0.5,-2\n", weight={"column": "w", "kind": "sampling"})
    assert csv("y,pd\n1,12%\n0,3\n", score={"column": "pd", "kind": "percent"}).column("score") == [12, 3]


def test_a_challenger_is_turned_and_may_be_missing(csv):
    other = {"column": "c", "kind": "points", "higher": "safer", "missing": 0}
    got = csv("y,pd,c\n0,0.1,700\n1,0.2,0\n1,0.3,\n", challenger=other)
    assert got.column("challengers", "c") == [-700, None, None]


def test_a_line_of_counts_becomes_two_weighted_rows(csv):
    got = csv("g,pd,n,d\nA,0.01,100,0\nB,0.1,50,4\nC,0.5,0,0\nD,0.9,2,2\n", target=COUNTS, grade="g")
    rows = zip(*(got.column(field) for field in ("grade", "outcome", "weight", "score")), strict=True)
    assert sorted(rows) == [("A", False, 100, 0.01), ("B", False, 46, 0.1), ("B", True, 4, 0.1), ("D", True, 2, 0.9)]
    assert (got.rows_read, got.excluded()) == (4, {"zero weight": 1})


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("A,0.1,5,6\n", ["line 2", "swapped"]),
        ("A,0.1,5,0.2\n", ["line 2", "whole number"]),
        ("Total,0.1,5,1\nA,0.1,5,1\n", ["line 2", "total"]),
        ("A,0.1,10,1\nB,0.2,20,3\nC,0.3,5,2\nAll,0.2,35,6\n", ["sum of all the others"]),
    ],
)
def test_counts_that_cannot_be_right(csv, rows, words):
    assert mentions(refusal(csv, "g,pd,n,d\n" + rows, target=COUNTS, grade="g"), *words)


def test_a_batch_holds_labels_as_typed(csv):
    cells = ["NA", "None", "007", " web ", "Web", "1.0", "1", "3.10", "5,000", "", "<b>{{x}}</b>", "東京"]
    got = csv("y;pd;s\n" + "".join(f"1;0.5;{cell}\n" for cell in cells), segments="s")
    expected = ["NA", "None", "007", "web", "Web", "1", "1", "3.10", "5,000", "(missing)", "<b>{{x}}</b>", "東京"]
    assert got.column("segments", "s") == expected


@pytest.mark.parametrize("levels", [3, 300, 9000])
def test_any_number_of_levels_keeps_each_row_its_own(levels):
    cells = [f"level {n * 7 % levels}" for n in range(2 * levels)]
    frame = pl.DataFrame({"y": 1, "pd": 0.5, "x": cells})
    assert read(frame, features="x").column("features", "x") == cells


def test_grades_take_the_spelling_of_the_scale(csv):
    grade = {"column": "g", "order": ["AA", "b", 1], "previous": "p"}
    got = csv("y,pd,g,p\n0,0.1,aa,B\n0,0.1,B,\n0,0.1,1.0,new\n", grade=grade)
    assert (got.column("grade"), got.column("previous_grade")) == (["AA", "b", "1"], ["b", "(missing)", "new"])
    assert mentions(refusal(csv, "y,pd,g,p\n0,0.1,aa,B\n0,0.1,AAA,\n", grade=grade), "line 3", "'AAA'", "grade.order")


def test_a_stray_word_in_a_numeric_feature_is_a_cell_to_correct(csv, small_parts):
    rows = "".join(f"0,0.1,{n}\n" for n in range(40))
    for text, line in ((rows + "1,0.2,unknown\n", "line 42"), ("1,0.2,unknown\n" + rows, "line 2")):
        assert mentions(refusal(csv, "y,pd,x\n" + text, features="x"), line, "'unknown'", "kind: category")
    got = csv("y,pd,x\n0,0.1,1\n0,0.1,2\n0,0.1,3+\n", features={"column": "x", "kind": "category"})
    assert got.column("features", "x") == ["1", "2", "3+"]


def test_bands_in_brackets_are_not_negative_numbers(csv):
    got = csv('y,pd,x,z\n0,0.1,"(0,5)","(1,200)"\n0,0.1,"(5,10)",3\n', features=["x", "z"])
    assert (got.column("features", "x"), got.column("features", "z")) == (["(0,5)", "(5,10)"], [-1200, 3])


def test_a_feature_that_turns_from_words_to_numbers_is_refused(csv, small_parts):
    rows = "0,0.1,unknown\n" * 20 + "".join(f"0,0.1,{n}\n" for n in range(60))
    assert "mostly numbers" in refusal(csv, "y,pd,x\n" + rows, features="x")


def test_a_feature_has_one_kind_in_all_samples(small_parts):
    columns = {"a": ["own", "rent", "free"], "b": [1, 1, None], "c": [None] * 20 + ["own"]}
    data = {name: pl.DataFrame({"y": 1, "pd": 0.5, "x": cells}) for name, cells in columns.items()}
    got = read(data, features="x", samples={name: {} for name in data})
    assert got.column("features", "x", "b") == ["1", "1", "(missing)"]
    assert read(data["c"], features="x").column("features", "x")[-1] == "own"


@pytest.mark.parametrize(("use", "rows"), [("segments", 1001), ("grade", 201), ("features", 10_001)])
def test_an_identifier_as_a_label_is_refused_without_being_printed(use, rows):
    frame = pl.DataFrame({"y": 1, "pd": 0.5, "x": [f"ACC{n}" for n in range(rows)]})
    message = refusal(read, frame, **{use: "x"})
    assert mentions(message, "'x'", f"`{use}`")
    assert "ACC" not in message


def test_levels_are_counted_across_parts(small_parts):
    frame = pl.DataFrame({"y": 1, "pd": 0.5, "g": [n // 2 for n in range(402)]})
    assert "more than 200" in refusal(read, frame, grade="g")


def test_a_borrower_has_one_hash_in_every_type():
    def hashes(ids):
        return read(pd.DataFrame({"y": 1, "pd": 0.5, "id": ids}), id="id").column("borrower")

    one, other, blank = hashes(pd.array([123, 124, None], "Int64"))
    assert len({one, other, 0}) == 3
    for ids in (["123", " 124 ", ""], [123.0, 124.0, None], ["123.0", "124", "NULL"], [123, "124", None]):
        assert hashes(ids) == [one, other, blank] == [one, other, 0]
    for ids in ([1234567890123456789.0], ["1.23457E+18"]):
        message = refusal(hashes, ids)
        assert "lost its last digits" in message
        assert "2345" not in message


def test_samples_share_one_read_and_other_rows_are_not_judged(csv):
    text = "y,pd,year,kind\n0,0.1,2023,A\n1,0.2,2024.0,a\n0,0.3,2025,A\n9,oops,2025,b\n"
    samples = {"dev": {"where": {"year": [2023, 2024, 2019]}}, "oot": {"where": {"year": 2025, "Kind": "a"}}}
    got = csv(text, samples=samples)
    assert (got.column("score", sample="dev"), got.column("score", sample="oot")) == ([0.1, 0.2], [0.3])
    assert [record.samples for record in got.records] == [["dev", "oot"]]
    assert got.notes == ["The samples take 3 of its 4 rows", "No row has year '2019', which a sample asks for"]
    assert "line 5" in refusal(csv, text, samples={"oot": {"where": {"year": 2025}}})


def test_a_sample_with_no_rows_says_why(csv):
    message = refusal(csv, "y,pd,s\n0,0.1,train\n1,0.2,test\n", samples={"oot": {"where": {"s": "tset"}}})
    assert mentions(message, "'oot' has no rows", "'test' and 'train'")
    assert mentions(refusal(csv, "y,pd\n0,\n,0.1\n"), "no usable rows", "missing score (1)", "missing outcome (1)")
    assert "same rows" in refusal(csv, "y,pd\n0,0.1\n", samples={"a": {}, "b": {}})


def test_a_plan_can_be_sent_to_another_process():
    frame = pl.DataFrame({"y": ["G", "B"], "pd": ["0,1", "0,2"]})
    job = load({"target": {"column": "y", "event": "B"}, "score": "pd"}, {}, has_data=True)
    plan = pickle.loads(pickle.dumps(open_sources(job, frame)[0].plan))
    rows = normalise(frame, plan)["validation"].rows
    assert (rows.outcome.tolist(), rows.score.tolist()) == ([False, True], [0.1, 0.2])
