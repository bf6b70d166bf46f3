"""Ordinary slips in dates and panels, on synthetic data."""

import numpy as np
import pandas as pd
import pytest
import yaml
from panels import PANEL, SCALE, cohort_by_loop, dated, panel, target
from pytest import approx
from reviews import EXACT, book, causes, cells, result, review

import validator
from validator.errors import ConfigError, DataError
from validator.sources.proposal import propose


@pytest.fixture(scope="module")
def data():
    """January 2022 to April 2025."""
    return panel()


def counted(results):
    return results.samples[0].observations, results.samples[0].events


def expected_of(data, **settings):
    cohort = cohort_by_loop(data, **settings)
    return len(cohort), cohort.y.sum()


def mistyped(data, months):
    """With a further row in each of these months."""
    rows = data[(data.m == 39) & (data.down == 0) & (data.closed == 0)].head(len(months))
    return pd.concat([data, rows.assign(month=months)])


@pytest.mark.parametrize("strays", [["2025-05"], ["2052-04"], ["2025-05", "2025-06", "2025-06", "2026-04", "2035-01"]])
def test_late_strays_do_not_move_a_panel_s_end(data, strays):
    slipped = mistyped(data, strays)
    with pytest.raises(DataError, match=rf"in 2025-04, and after that only {len(strays)}, .* target.as_of"):
        review(slipped, target=target(), **PANEL)
    results = review(slipped, target=target(as_of="2025-04"), **PANEL)
    assert counted(results) == expected_of(data)
    assert "DATA-STALE" not in causes(results)


def test_a_late_as_of_does_not_let_a_stray_in(data):
    with pytest.raises(DataError, match="only 1, in 2026-04"):
        review(mistyped(data, ["2026-04"]), target=target(as_of="2026-12"), **PANEL)
    assert counted(review(mistyped(data, ["2026-04"]), target=target(as_of="2025-12"), **PANEL)) == expected_of(data)


def test_a_whole_month_in_the_wrong_year_closes_no_window(data):
    slipped = data.assign(month=data.month.replace("2025-04", "2052-04"))
    assert counted(review(slipped, target=target(), **PANEL)) == expected_of(data, last=38)


def test_as_of_confirms_a_last_month_that_is_thin():
    rows = [(account, m, account < 10 and m == 1, False) for account in range(100) for m in range(2 + (account > 94))]
    data = dated(rows, ["id", "m", "down", "closed"]).assign(pd=0.1)
    assert counted(review(data, target=target(window=2, as_of="2022-03"), **PANEL)) == (100, 10)


@pytest.mark.parametrize("strays", [["2012-12"], ["2021-09", "2021-10", "1999-12"]])
def test_early_strays_are_refused_where_they_would_be_snapshots(data, strays):
    with pytest.raises(DataError, match=rf"starts in 2022-01, but for {len(strays)} rows? in {min(strays)}"):
        review(mistyped(data, strays), target=target(), **PANEL)
    samples = {"later": {"where": {"month": {"from": "2022-01"}}}}
    assert counted(review(mistyped(data, strays), target=target(), samples=samples, **PANEL)) == expected_of(data)


def test_a_book_may_start_small(data):
    young = data[(data.m > 12) | data.id.isin(data.id[data.m == 0].head(3))]
    assert counted(review(young, target=target(), **PANEL)) == expected_of(young)


def test_a_panel_s_as_of_is_a_finding_where_it_holds_back_a_window(data):
    stale = review(data, target=target(as_of="2025-01"), **PANEL)
    (finding,) = (one for one in stale.findings if one.id == "DATA-STALE")
    held_back = expected_of(data)[0] - expected_of(data, last=36)[0]
    assert f"another {held_back} rows" in finding.evidence and "target.as_of" in finding.hint
    assert "DATA-STALE" not in causes(review(data, target=target(as_of="2025-01", snapshots="year"), **PANEL))


@pytest.mark.parametrize(("as_of", "later"), [("2025-03-31", 3), ("2025-05-31", 1), ("2025-06-01", 0)])
def test_rows_dated_after_as_of_are_a_finding(as_of, later):
    loans = book()  # dated the first of January to the first of June
    results = review(
        loans, date={"column": "month", "period": "year"}, target={"column": "y", "window": 1, "as_of": as_of}
    )
    rows = loans.month.isin([f"2025-{6 - k:02}-01" for k in range(later)]).sum()
    evidence = [one.evidence for one in results.findings if one.id == "DATA-STALE"]
    assert evidence == [f"Outcomes are counted up to {as_of}, yet the data has {rows:,} rows dated later."] * bool(
        later
    )


def test_stage_3_at_a_snapshot_is_left_out_of_a_panel(data):
    staged = data.assign(stage=np.where(data.grade == "C", 3, 1))
    cohort = cohort_by_loop(data).query("grade != 'C'")
    assert counted(review(staged, target=target(), stage="stage", **PANEL)) == (len(cohort), cohort.y.sum())


@pytest.mark.parametrize("period", ["month", "year"])
def test_a_panel_s_exposure_is_the_mean_of_its_snapshots(data, period):
    config = {"id": "id", "date": {"column": "month", "period": period}, "segments": "region", **EXACT}
    results = review(data, target=target(snapshots="quarter"), exposure="balance", **config)
    cohort = cohort_by_loop(data, every=3)
    books = cohort.groupby("month").balance.sum()
    exposure = result(results, "exposure")
    assert results.samples[0].exposure == approx(books.mean())
    regions = cohort.groupby("region").balance.sum() / len(books)
    assert cells(exposure, "segment region", "exposure") == approx(sorted(regions, reverse=True))
    periods = books.index if period == "month" else books.index.str[:4]
    assert cells(exposure, "periods", "exposure") == approx(list(books.groupby(periods).mean()))


def stacked(years):
    """The same 3,000 loans of 100 each at every year's end, with PDs in the west a third of what they should be."""
    regions = np.resize(["east", "north", "south", "west"], 3000)
    parts = [book(seed=year).assign(id=range(3000), region=regions, month=f"{year}-12", owed=100) for year in years]
    loans = pd.concat(parts, ignore_index=True)
    return loans.assign(pd=loans.pd.where(loans.region != "west", loans.pd / 3))


def test_a_finding_touches_the_book_once_over_snapshots_and_samples():
    samples = {"early": {"where": {"month": {"to": "2022-12"}}}, "late": {"where": {"month": {"from": "2023-01"}}}}
    results = review(stacked(range(2021, 2026)), samples=samples, segments="region", exposure="owed", **PANEL)
    assert [sample.exposure for sample in results.samples] == approx([300_000, 300_000])
    (finding,) = (one for one in results.findings if [subject.level for subject in one.subjects] == ["west"])
    assert (finding.samples, finding.exposure, finding.exposure_share) == (
        ["early", "late"],
        approx(75_000),
        approx(0.25),
    )


def test_loans_of_borrowers_who_come_back_add_up():
    loans = book().assign(id=np.arange(3000) % 1500, owed=100)
    assert review(loans, exposure="owed", **PANEL).samples[0].exposure == 300_000


def test_a_rating_or_a_stage_can_hold_the_default_state(data):
    rating = target(in_default="grade", event="D", non_event=SCALE)
    results = review(data, target=rating, grade={"column": "grade", "order": SCALE}, **PANEL)
    assert counted(results) == expected_of(data)
    assert cells(result(results, "grade_migration"), "migration", "previous") == SCALE
    staged = data.assign(stage=data.grade.map({"A": 1, "B": 1, "C": 2, "D": 3}))
    stage = target(in_default="stage", event=3, non_event=[1, 2])
    assert counted(review(staged, target=stage, stage="stage", **PANEL)) == expected_of(data)
    with pytest.raises(ConfigError, match="is the target"):
        review(data, target="grade", grade="grade")


def test_a_rating_that_holds_the_state_still_tells_letter_cases_apart(data):
    scale = ["AA", "Aa", "B"]
    rated = data.assign(grade=data.grade.replace(SCALE, scale))
    rating = target(in_default="grade", event="D", non_event=scale)
    results = review(rated, target=rating, grade={"column": "grade", "order": scale}, **PANEL)
    assert counted(results) == expected_of(data)
    assert cells(result(results, "grade_migration"), "migration", "previous") == scale


def statuses(data, months):
    """As a warehouse gives them: in order of date, with the state in words and a date of opening."""
    rows = data[(data.m % 12 + 1).isin(months)].sort_values("m")
    status = np.select([rows.down == 1, rows.closed == 1], ["Default", "Repaid"], "Performing")
    columns = {"account": rows.id, "opened": "2019-03-01", "date": rows.month, "status": status, "pd": rows.pd}
    return rows, pd.DataFrame(columns)


@pytest.mark.parametrize(
    ("months", "written"),
    [
        ([3, 6, 9, 12], lambda month: month),
        ([3, 6, 9, 12], lambda month: f"{month[:4]}Q{int(month[5:]) // 3}"),
        ([6, 12], lambda month: f"28/{month[5:]}/{month[:4]}"),
        ([12], lambda month: month[:4]),
        ([3], lambda month: f"{month}-31"),
    ],
)
def test_init_sees_a_panel_of_quarters_half_years_or_years(data, tmp_path, months, written):
    rows, table = statuses(data, months)
    table.assign(date=table.date.map(written)).to_csv(tmp_path / "book.csv", index=False)
    config = yaml.safe_load(propose(tmp_path / "book.csv"))
    cohort = cohort_by_loop(rows)
    cohort = cohort[cohort.m % 12 + 1 == months[-1]]
    assert (config["id"], config["date"]["column"]) == ("account", "date")
    assert counted(validator.validate(config).results) == (len(cohort), cohort.y.sum())


def test_init_sees_a_panel_whose_first_rows_are_all_of_one_date(tmp_path):
    accounts = np.arange(25_000)
    quarters = ["2023-12", "2024-03", "2024-06", "2024-09", "2024-12"]
    parts = [
        pd.DataFrame({"loan": accounts, "month": month, "npl": (accounts < 200 * k) * 1, "pd": 0.03})
        for k, month in enumerate(quarters)
    ]
    pd.concat(parts).to_csv(tmp_path / "book.csv", index=False)
    config = yaml.safe_load(propose(tmp_path / "book.csv"))
    assert counted(validator.validate(config).results) == (25_000, 800)


def test_init_leaves_the_choice_where_a_flag_may_be_a_state_or_an_outcome(data, tmp_path):
    data[["id", "month", "pd"]].assign(default=data.down).to_csv(tmp_path / "book.csv", index=False)
    text = propose(tmp_path / "book.csv")
    assert yaml.safe_load(text)["target"] == "COLUMN"
    assert "\n# target: {in_default: default, window: 12" in text and "\n# target: default " in text
