"""Data as particular tools and people leave it, which must be read right or refused."""

from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from sources.helpers import mentions, read, refusal

from validator.sources import survey
from validator.sources.proposal import propose

LOANS = pd.DataFrame({"y": [0, 1], "pd": [0.25, 0.5]})
COUNTS = {"target": {"events": "d", "trials": "n"}}


@pytest.fixture
def short_glance(small_parts, monkeypatch):
    monkeypatch.setattr(survey, "GLANCE_ROWS", 2)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_bytes_are_text(frame):
    got = read(frame({"y": [b"0", b"1"], "pd": [b"0.25", b"0.5"], "s": ["Süd".encode(), b"\xff"]}), segments="s")
    assert got.column("score") == [0.25, 0.5]
    assert got.column("segments", "s") == ["Süd", r"\xff"]


def test_periods_and_intervals_that_pandas_saved_as_parquet(tmp_path):
    months, bands = pd.PeriodIndex(["2025-03", None], freq="M"), pd.arrays.IntervalArray.from_breaks([0, 3, 6])
    LOANS.assign(month=months, band=bands).to_parquet(tmp_path / "loans.parquet")
    got = read(dataset=tmp_path / "loans.parquet", date="month", segments="band")
    assert got.column("period") == ["2025-03", "(missing)"]
    assert got.column("segments", "band") == ["(0, 3]", "(3, 6]"]


@pytest.mark.parametrize("indexed", [False, True])
def test_a_timestamp_counts_in_its_own_time_zone(indexed):
    loans = LOANS.assign(at=pd.to_datetime(["2025-01-31 23:30+05:30", "2025-02-01 00:30+05:30"]))
    assert read(loans.set_index("at") if indexed else loans, date="at").column("period") == ["2025-01", "2025-02"]


def test_a_column_that_cannot_be_converted_is_named():
    assert "column 'pd' cannot be read" in refusal(read, LOANS.assign(pd=np.array([0.25, 0.5], ">f8")))


def test_dates_with_and_without_a_time_are_the_same_day():
    loans = LOANS.assign(day=pd.Series([date(2025, 3, 2), datetime(2025, 3, 2, 4, 5)], dtype=object))
    assert read(loans, segments="day").column("segments", "day") == ["2025-03-02"] * 2


def test_spss_months_are_dates(tmp_path):
    seconds = (date(2025, 3, 1) - date(1582, 10, 14)).total_seconds()
    pyreadstat.write_sav(LOANS.assign(month=seconds), tmp_path / "loans.sav", variable_format={"month": "MOYR8"})
    assert read(dataset=tmp_path / "loans.sav", date="month").column("period") == ["2025-03"] * 2


def test_oracle_timestamps_are_dates(csv):
    text = "y,pd,at\n0,0.1,31-MAR-25 12.00.00.000000 AM\n1,0.2,01-APR-25 01.30.00 PM\n"
    assert csv(text, date="at").column("period") == ["2025-03", "2025-04"]


def test_half_converted_dates_are_refused_when_sorted_apart(csv, short_glance):
    text = "y,pd,at\n" + "0,0.1,2025-01-02\n" * 20 + "1,0.2,13/02/2025\n"
    assert mentions(refusal(csv, text, date="at"), "line 22", "swaps their day and month")


def test_true_dates_after_a_part_of_day_first_text_are_refused(short_glance):
    days = pd.Series(["13/02/2025"] * 8 + [date(2025, 1, 2)] * 8, dtype=object)
    assert "row 9" in refusal(read, pd.DataFrame({"y": 0, "pd": 0.1, "at": days}), date="at")


def test_the_date_order_is_sought_past_blank_dates(csv, short_glance):
    text = "y,pd,at\n" + "0,0.1,\n" * 20 + "1,0.2,01/02/2025\n1,0.2,13/03/2025\n"
    assert csv(text, date="at").column("period")[-2:] == ["2025-02", "2025-03"]


def test_a_stray_word_sorted_first_does_not_make_a_category(csv, short_glance):
    text = "y,pd,x\n" + "0,0.1,unknown\n" * 20 + "".join(f"1,0.2,{n}\n" for n in range(5))
    assert "holds mostly numbers" in refusal(csv, text, features="x")


def test_a_flag_has_the_same_labels_whatever_wrote_it(csv):
    text = csv("y,pd,flag\n0,0.1,TRUE\n1,0.2,False\n", segments="flag")
    typed = read(LOANS.assign(flag=[True, False]), segments="flag")
    assert text.column("segments", "flag") == typed.column("segments", "flag") == ["true", "false"]


def test_single_precision_scores_meet_cutoffs_and_codes():
    loans = LOANS.assign(pd=np.array([0.7, -99.9], np.float32))
    got = read(loans, score={"column": "pd", "missing": -99.9}, cutoffs=0.7)
    assert got.column("score") == [0.7]
    assert got.excluded() == {"no-score code": 1}


def test_percent_text_among_a_spreadsheets_fractions():
    loans = LOANS.assign(pd=pd.Series([0.025, "30%"], dtype=object))
    assert read(loans).column("score") == [0.025, 0.3]
    assert mentions(refusal(read, loans, score={"column": "pd", "kind": "percent"}), "row 2", "fractions")


@pytest.mark.parametrize(("event", "other"), [("1", ""), ("1", "."), ("Default", "None")])
def test_non_events_written_as_missing_must_be_declared(csv, event, other):
    text = f"y,pd\n{event},0.3\n{other},0.1\n"
    assert "target.non_event" in refusal(csv, text, target={"column": "y", "event": event})
    assert csv(text, target={"column": "y", "event": event, "non_event": other}).column("outcome") == [True, False]


@pytest.mark.parametrize("none", ["", "-"])
def test_trials_with_no_count_of_events_are_not_dropped(csv, none):
    assert mentions(refusal(csv, f"pd,d,n\n0.01,{none},500\n0.02,3,200\n", **COUNTS), "line 2", "Write 0")


@pytest.mark.parametrize("line", [2, 5])
def test_an_unlabelled_subtotal_is_refused(csv, line):
    lines = ["pd,d,n", "0.01,1,100", "0.02,2,90", "0.1,3,30", "0.01,2,110", "0.02,1,80"]
    lines.insert(line - 1, "0.03,6,220")
    assert mentions(refusal(csv, "\n".join(lines), **COUNTS), f"line {line}", "count twice")


def test_small_counts_may_add_up_by_chance(csv):
    assert sum(csv("pd,d,n\n0.1,0,1\n0.1,1,1\n0.1,0,1\n0.1,1,3\n0.1,1,2\n", **COUNTS).column("weight")) == 8


def test_a_last_borrower_named_like_a_total_is_not_shown(csv):
    message = refusal(csv, "name,y,pd\nBP,0,0.1\nAcme Total,1,0.2\n", id="name")
    assert "is a total" in message
    assert "Acme" not in message


def test_a_stray_file_in_a_parquet_folder_is_named(tmp_path):
    LOANS.to_parquet(tmp_path / "part-0.parquet")
    (tmp_path / "README.txt").write_text("Scored in March")
    assert "README.txt cannot be read" in refusal(read, dataset=tmp_path)


def test_a_repeated_column_is_not_said_to_be_absent(csv):
    assert "Its columns are" in refusal(csv, "y,pd,y,pd\n0,0.1,1,0.2\n")


def test_windows_paths(tmp_path):
    LOANS.to_csv(tmp_path / "loans.csv")
    assert read(dataset=f"{tmp_path}\\loans.csv").column("score") == [0.25, 0.5]
    assert "single quotes" in refusal(read, dataset="C:\new\table.csv")


def test_a_proposal_keeps_the_encoding_and_names_other_possible_outcomes(tmp_path):
    (tmp_path / "births.csv").write_bytes("léger,fumeur\n0,1\n1,0\n".encode("cp1252"))
    assert mentions(propose(tmp_path / "births.csv", "cp1252"), "encoding: cp1252}", "two values: léger and fumeur")
    assert "not an encoding" in refusal(propose, tmp_path / "births.csv", "windows")
