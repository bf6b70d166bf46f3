from datetime import UTC, date, datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from sources.helpers import mentions, read, refusal

from validator.sources import dates

quick = settings(derandomize=True, deadline=None, max_examples=80)
PATTERNS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%Y%m", "%Y-%m", "%YM%m", "%m/%Y", "%b %Y", "%B %d, %Y"),
    *("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d%b%Y", "%d-%b-%y", "%A, %d %B %Y"),
    *("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.%f+01:00", "%d%b%Y:%H:%M:%S", "%m/%d/%Y %I:%M %p"),
]


def periods(cells, period="month", **dataset):
    frame = pl.DataFrame({"y": [1] * len(cells), "pd": [0.5] * len(cells), "d": cells})
    return read(frame, date={"column": "d", "period": period}, dataset=dataset).column("period")


@quick
@given(st.lists(st.dates(date(1970, 1, 1), date(2068, 12, 31)), max_size=5), st.sampled_from(PATTERNS))
def test_any_date_in_any_usual_spelling(days, pattern):
    days = [*days, date(2025, 3, 31)]  # which shows where the day is
    assert periods([day.strftime(pattern) for day in days]) == [f"{day:%Y-%m}" for day in days]


@settings(quick, max_examples=500)
@given(st.text("0123456789-/. QMjanr:٣", max_size=12))
def test_any_text_gives_a_month_or_a_reason(text):
    try:
        label = dates.period(text, "month", (dates.PLAIN, *dates.ORDERS), None)
    except ValueError as error:
        assert str(error).startswith(("is not", "names no", "could "))
    else:
        assert 1900 <= datetime.strptime(label, "%Y-%m").year < 2200


def test_day_numbers_and_typed_dates():
    assert periods([45747.9, 45748.0], date_format="excel") == [
        "2025-03",
        "2025-04",
    ]  # Excel's 31 March and 1 April 2025
    assert periods([23831, 23832], date_format="stata") == ["2025-03", "2025-04"]  # SAS's
    assert periods([9000], date_format="sas") == ["1984-08"]
    assert periods([202503, None]) == ["2025-03", "(missing)"]
    assert periods([date(2025, 3, 31)], "quarter", date_format="%d/%m/%Y") == ["2025-Q1"]
    assert periods([datetime(2025, 12, 31, 23, tzinfo=UTC)], "year") == ["2025"]
    frame = pd.DataFrame({"y": [0, 1], "pd": 0.5, "d": pd.period_range("2025-01", periods=2, freq="M")})
    assert read(frame, date="d").column("period") == ["2025-01", "2025-02"]


def test_quarters_and_years_cannot_be_split_into_months():
    assert periods(["2025Q1", "Q2 2025"], "quarter") == ["2025-Q1", "2025-Q2"]
    assert "date.period to quarter" in refusal(periods, ["2025Q1"])
    assert "date.period to year" in refusal(periods, [2025])


def test_day_or_month_first_is_never_guessed():
    either = ["01/02/2025", "01/03/2025"]
    assert mentions(refusal(periods, either), "row 1", "'01/02/2025'", 'date_format: "%d/%m/%Y"')
    assert periods(either, date_format="%d/%m/%Y") == ["2025-02", "2025-03"]
    assert periods(either, date_format="%m/%d/%Y") == ["2025-01", "2025-01"]
    assert periods(either, "year") == ["2025", "2025"]
    assert periods(["01/02/2025 10:30"], date_format="%d/%m/%Y %H:%M") == ["2025-02"]


def test_day_numbers_are_never_guessed():
    assert mentions(refusal(periods, [20178]), "date_format", "sas or stata (1960)", "unix (1970")
    for cell in (45747, "45747.5"):
        assert mentions(refusal(periods, [cell]), "row 1", "date_format", "excel (1900)", "excel_1904")
    assert periods(["45747", "2025-04-01"], date_format="excel") == ["2025-03", "2025-04"]
    assert "does not fit" in refusal(periods, ["45747", "13/04/2025"], date_format="excel")
    assert periods([20178, 20179], date_format="unix") == ["2025-03", "2025-04"]  # R's 31 March and 1 April 2025
    assert periods([20178, 20179], date_format="sas") == ["2015-03", "2015-04"]
    assert "If it counts days" in refusal(periods, [9000])


@pytest.mark.parametrize("pattern", ["%y/%m/%d", "%d/%m/%y", "%d.%m.%y", "%y-%m-%d", "%d-%b-%y", "%y-%b-%d"])
@pytest.mark.parametrize("step", ["ME", "D"])
def test_month_ends_and_daily_dates_show_which_end_has_the_year(pattern, step):
    days = pd.date_range("2024-11-01", "2025-03-31", freq=step)
    assert periods(list(days.strftime(pattern))) == list(days.strftime("%Y-%m"))


@pytest.mark.parametrize("cells", [["25/03/15", "25/04/15"], ["31.12.23", "31.12.24"]])
def test_other_two_digit_years_are_never_guessed(cells):
    assert mentions(refusal(periods, cells), "row 1", "year first or last", "date_format")


def test_a_year_that_may_be_missing_is_never_guessed():
    assert mentions(refusal(periods, ["Mar-25", "Apr-25"]), "year left out", 'date_format: "%b-%y"')
    assert periods(["Mar-25"], date_format="%b-%y") == ["2025-03"]
    assert periods(["Mar-25", "Apr-99"]) == ["2025-03", "1999-04"]
    for cell in ("25-Mar", "03/25"):
        assert "four-digit years" in refusal(periods, [cell])


def test_one_late_date_settles_the_order_for_all(small_parts):
    assert periods(["01/02/2025"] * 40 + ["13/02/2025"]) == ["2025-02"] * 41


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["13/01/2025"] * 20 + ["01/13/2025"], ["row 21", "day, month, year"]),
        (["2025-01-02", "13/02/2025"], ["row 1", "one way"]),  # as Excel leaves dates from another country
        (["2025-01-31", "2025-02-30"], ["row 2", "not a date"]),
        ([2025.09, 2025.10], ["row 2", "not a date"]),
        (["2025-01-31", "9999-12-31"], ["row 2", "not a date"]),
    ],
)
def test_a_date_that_contradicts_the_column_is_refused(small_parts, cells, words):
    assert mentions(refusal(periods, cells), *words)


def written(days, pattern):
    return [f"{day:{pattern}}" for day in days]


def each_month(first, last, *days):
    return [month.replace(day=day) for month in pd.date_range(first, last, freq="MS") for day in days]


@pytest.mark.parametrize(
    "days",
    [
        each_month("2025-01", "2025-02", 1),
        each_month("2025-01", "2025-12", 15),
        each_month("2024-11", "2025-01", 15),
        each_month("2025-01", "2025-06", 1, 15),
        each_month("2025-01", "2025-12", *range(1, 29)),
        each_month("2022-01", "2022-03", 15) + each_month("2025-01", "2025-03", 15),
        pd.date_range("2025-01-06", periods=9, freq="7D"),
        pd.date_range("2025-01-06", periods=5),
    ],
)
def test_a_year_before_the_month_s_name_is_not_taken_for_the_day(days):
    cells = written(days, "%y-%b-%d")
    assert mentions(refusal(periods, cells), "year first or last", '"%d-%b-%y" if it is last', '"%y-%b-%d"')
    assert periods(cells, date_format="%y-%b-%d") == written(days, "%Y-%m")


@pytest.mark.parametrize(
    "days",
    [
        each_month("2025-01", "2025-02", 1),
        pd.date_range("2025-01", "2026-01", freq="BME"),
        pd.date_range("2025-01", "2025-12", freq="BMS"),
    ],
)
def test_a_day_before_the_month_s_name_is_read(days):
    assert periods(written(days, "%d-%b-%y")) == written(days, "%Y-%m")


@pytest.mark.parametrize(
    "days",
    [
        each_month("2024-12", "2025-01", 15),
        each_month("2025-01", "2025-06", 1, 15),
        each_month("2024-01", "2025-12", *range(1, 29)),
        pd.date_range("2025-01-06", periods=9, freq="7D"),
    ],
)
def test_a_day_that_could_be_a_year_needs_the_format(days):
    cells = written(days, "%d-%b-%y")
    assert '"%d-%b-%y" if it is last' in refusal(periods, cells)
    assert periods(cells, date_format="%d-%b-%y") == written(days, "%Y-%m")


@pytest.mark.parametrize("step", ["ME", "B"])
def test_excel_s_two_counts_of_days(small_parts, step):
    days = pd.date_range("2025-01-01", "2025-03-31", freq=step).repeat(9 if step == "ME" else 1)
    from_1904 = list((days - datetime(1904, 1, 1)).days)
    assert mentions(refusal(periods, from_1904), "excel_1904")
    assert periods(from_1904, date_format="excel_1904") == written(days, "%Y-%m")
    assert periods([number + 1462 for number in from_1904], date_format="excel") == written(days, "%Y-%m")


def test_bare_day_numbers_in_a_1904_workbook_are_not_guessed(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "mac.xlsx", {"date_1904": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["y", "pd", "bare", "dated"])
        sheet.write_row(1, 0, [1, 0.5, 44269])
        sheet.write(1, 3, 44269, book.add_format({"num_format": "yyyy-mm-dd"}))
    assert "excel_1904" in refusal(read, dataset=tmp_path / "mac.xlsx", date="bare")
    assert read(dataset=tmp_path / "mac.xlsx", date="dated").column("period") == ["2025-03"]
