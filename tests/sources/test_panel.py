"""Default flags from a monthly panel."""

import numpy as np
import pandas as pd
import pytest
import yaml
from panels import PANEL, SCALE, cohort_by_loop, dated, panel, target
from pytest import approx
from reviews import EXACT, causes, cells, keyed, result, review
from sklearn.metrics import roc_auc_score

import validator
from validator.engines import local
from validator.errors import ConfigError, DataError
from validator.sources.proposal import propose

GRADE = {"column": "grade", "order": SCALE}


@pytest.fixture(scope="module")
def data():
    return panel()


def counted(results, place=-1):
    return results.samples[place].observations, results.samples[place].events


def test_three_accounts_by_hand():
    """A is in default in the third month only, B closes in the second and C defaults in the sixth."""
    rows = [("A", m, m == 2, False) for m in range(6)] + [("B", m, False, m == 1) for m in range(2)]
    rows += [("C", m, m == 5, False) for m in range(6)]
    data = dated(rows, ["id", "m", "down", "closed"]).assign(pd=0.2)
    cohort = result(review(data, target=target(window=3), **PANEL, **EXACT), "cohort")
    windows = [(row["period"], row["events"], row["n"]) for row in cohort.tables["windows"]]
    assert windows == [("2022-01", 1, 3), ("2022-02", 1, 2), ("2022-03", 1, 1)]
    assert cohort.values["mean_rate"] == approx((1 / 3 + 1 / 2 + 1) / 3)
    assert {row["step"]: row["rows"] for row in cohort.tables["steps"]} == {
        "Read": 14,
        "In default at the snapshot": 2,
        "Closed by the snapshot": 1,
        "Window still open": 5,
        "In the cohort": 6,
    }


@pytest.mark.parametrize(
    ("seed", "window", "snapshots", "every"), [(1, 12, "month", 1), (2, 6, "quarter", 3), (3, 12, "year", 12)]
)
def test_against_a_plain_loop(seed, window, snapshots, every):
    data = panel(seed=seed, vanishing=0.01)
    expected = cohort_by_loop(data, window, every)
    results = review(data, target=target(window=window, snapshots=snapshots), grade=GRADE, **PANEL, **EXACT)
    cohort = result(results, "cohort")
    assert cells(cohort, "windows", "n") == expected.groupby("month").size().tolist()
    for column, end in [("events", "default"), ("closed", "closed"), ("vanished", "vanished")]:
        assert cells(cohort, "windows", column) == (expected.end == end).groupby(expected.month).sum().tolist()
    assert result(results, "auc").values["auc"] == approx(roc_auc_score(expected.y, expected.pd))
    assert (cohort.status, "VANISHED" in causes(results)) == ("warn", True)


def test_it_is_reviewed_as_ready_made_flags_are(data):
    config = {"grade": GRADE, "segments": "region", "exposure": "balance", **PANEL}
    built, ready = review(data, target=target(), **config), review(cohort_by_loop(data), **config)
    for check in ("auc", "calibration_level", "hosmer_lemeshow", "identifiers", "exposure"):
        assert result(built, check).values == approx(result(ready, check).values)
    assert result(built, "identifiers").values["design_effect"] > 3
    assert {result(built, check).status for check in ("cohort", "data_quality", "identifiers")} == {"pass"}


def test_snapshots_within_one_period_are_no_duplicates(data):
    results = review(data, target=target(), id="id", date={"column": "month", "period": "year"})
    assert result(results, "identifiers").values["duplicates"] == 0


def test_accounts_come_together_across_files_groups_and_the_disk(data, tmp_path, monkeypatch):
    monkeypatch.setattr(local, "BUCKET_ROWS", 2000)
    monkeypatch.setattr(local, "MEMORY_BUDGET", 0)
    (tmp_path / "panel").mkdir()
    for part, rows in data.groupby(data.m // 7):
        rows.to_parquet(tmp_path / "panel" / f"{part}.parquet", index=False)
    config = {"dataset": str(tmp_path / "panel"), "target": target(), "score": "pd", "grade": GRADE, **PANEL}
    expected = cohort_by_loop(data)
    assert counted(validator.validate(config).results) == (len(expected), expected.y.sum())


def test_a_window_reaches_past_its_sample(data):
    samples = {
        "dev": {"where": {"month": {"to": "2022-09"}}, "role": "development"},
        "oot": {"where": {"month": {"from": "2023-01", "to": "2023-06"}, "grade": ["A", "B"]}},
    }
    results = review(data, target=target(), samples=samples, **PANEL)
    expected = cohort_by_loop(data)
    dev, oot = expected[expected.m <= 8], expected[expected.m.between(12, 17) & (expected.grade != "C")]
    assert [counted(results, 0), counted(results, 1)] == [(len(dev), dev.y.sum()), (len(oot), oot.y.sum())]
    assert result(results, "identifiers").status == "pass"


def test_each_data_set_is_a_panel_of_its_own(data):
    other = panel(seed=2, months=30)
    samples = {"dev": {"role": "development"}, "oot": {}}
    results = review({"dev": data, "oot": other}, target=target(), samples=samples, **PANEL)
    expected = map(cohort_by_loop, (data, other))
    assert [counted(results, 0), counted(results, 1)] == [(len(rows), rows.y.sum()) for rows in expected]


def test_open_windows_count_as_population(data):
    shifted = data.assign(pd=data.pd.where(data.m < 28, data.pd + 0.5))
    samples = {"dev": {"where": {"month": {"to": "2022-12"}}, "role": "development"}}
    samples["oot"] = {"where": {"month": {"from": "2024-01"}}}
    assert result(review(shifted, target=target(), samples=samples, **PANEL), "psi").status == "fail"


@pytest.mark.parametrize(("role", "months"), [("validation", [29, 32, 35, 38]), ("monitoring", range(28, 40))])
def test_a_sample_with_no_ended_window_is_population_only(data, role, months):
    samples = {"dev": {"where": {"month": {"to": "2023-12"}}, "role": "development"}}
    samples["new"] = {"where": {"month": {"from": "2024-05"}}, "role": role}
    config = {"samples": samples, "grade": GRADE, "exposure": "balance", **PANEL}
    results = review(data, target=target(snapshots="quarter"), **config)
    performing = data[data.m.isin(months) & (data.down == 0) & (data.closed == 0)]
    new = results.samples[1]
    assert (new.observations, new.population_only) == (0, len(performing))
    assert new.exposure == approx(performing.groupby("m").balance.sum().mean())
    assert {result(results, check, "new").status for check in ("psi", "data_quality", "identifiers")} == {"pass"}


def test_as_of_ends_the_data_and_year_end_moves_the_snapshot(data):
    expected = cohort_by_loop(data, last=30)
    assert counted(review(data, target=target(as_of="2024-07"), **PANEL)) == (len(expected), expected.y.sum())
    june = result(review(data, target=target(snapshots="year", year_end=6), **PANEL), "cohort")
    assert cells(june, "windows", "period") == ["2023", "2024"]


@pytest.mark.parametrize("period", ["month", "year"])
def test_a_yearly_cohort_is_labelled_by_the_year_of_its_outcomes(data, period):
    results = review(data, target=target(snapshots="year"), id="id", date={"column": "month", "period": period})
    assert cells(result(results, "cohort"), "windows", "period") == ["2023", "2024"]  # from December 2022 and 2023
    assert cells(result(results, "yearly_rates"), "years", "year") == ["2023", "2024"]


def test_a_missing_score_is_a_share_of_the_snapshots_and_not_of_the_panel(data):
    blanked = data.assign(pd=data.pd.where(data.index % 20 > 0))
    quality = result(review(blanked, target=target(snapshots="year"), **PANEL), "data_quality")
    starts = blanked[(blanked.m % 12 == 11) & (blanked.down == 0) & (blanked.closed == 0)]
    assert quality.values["unusable_share"] >= starts.pd.isna().mean() - 1e-9 > 0.03


def test_flags_as_people_write_them(data):
    expected = counted(review(data, target=target(), **PANEL))
    words = data.assign(down=data.down.map({0: "N", 1: "Y"}), closed=data.closed.map({0: None, 1: "Yes"}))
    assert counted(review(words, target=target(event="y"), **PANEL)) == expected
    status = data.assign(status=np.select([data.down == 1, data.closed == 1], ["Default", "Repaid"], "Current"))
    one_column = target(in_default="status", closed="status", closed_when="repaid", event="default")
    assert counted(review(status, target=one_column | {"non_event": ["current", "repaid"]}, **PANEL)) == expected


def test_a_repeated_account_and_month_is_refused_without_its_name(data):
    twice = data[data.month == "2023-05"].head(2).assign(month="2023-05-20")
    with pytest.raises(DataError, match="repeats an account and month in 2 rows, in 2023-05") as caught:
        review(pd.concat([data, twice]), target=target(snapshots="year"), **PANEL)
    assert not any(name in str(caught.value) for name in twice.id)


@pytest.mark.parametrize(
    ("change", "settings", "cause"),
    [
        (lambda rows: rows.assign(id=rows.id.where(rows.index != 5)), {}, "needs its account and its month"),
        (lambda rows: rows.assign(month=rows.month.where(rows.index != 5)), {}, "needs its account and its month"),
        (lambda rows: rows.assign(closed=rows.closed * 7), {}, "target.closed_when"),
        (lambda rows: rows[rows.m < 11], {"snapshots": "year"}, "set target.snapshots or target.year_end"),
        (lambda rows: rows[rows.m < 20], {"snapshots": "year"}, "the first is 2022-12, and outcomes end in 2023-08"),
    ],
)
def test_faults_in_the_data_are_named(data, change, settings, cause):
    with pytest.raises(DataError, match=cause):
        review(change(data), target=target(**settings), **PANEL)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"target": target(), "date": "month"}, "needs `id` too"),
        ({"target": {"in_default": "down"}, **PANEL}, "needs window too"),
        ({"target": {"column": "down", "snapshots": "month"}}, "needs in_default"),
    ],
)
def test_faults_in_the_config_are_named(data, config, cause):
    with pytest.raises(ConfigError, match=cause):
        review(data, **config)


def test_migration_runs_to_the_window_s_end_with_defaults_and_exits():
    data = panel(vanishing=0.005)
    expected = cohort_by_loop(data, every=12)
    results = review(data, target=target(snapshots="year"), grade=GRADE, **PANEL, **EXACT)
    rows = keyed(result(results, "grade_migration"), "migration", "previous")
    for grade, ends in expected.groupby("grade").end:
        shares = [(ends == "C").mean(), (ends == "default").mean(), ends.isin(["closed", "vanished"]).mean()]
        assert [rows[grade][f"to {end}"] for end in ("C", "(default)", "(exit)")] == approx(shares)


@pytest.mark.parametrize(("flag", "is_panel"), [("in_default", True), ("default", True), ("default_12m", False)])
def test_init_recognises_a_panel_and_not_ready_made_flags(data, tmp_path, flag, is_panel):
    data.drop(columns="m").rename(columns={"down": flag}).to_csv(tmp_path / "book.csv", index=False)
    config = yaml.safe_load(propose(tmp_path / "book.csv"))
    assert (config["target"] == target(in_default=flag, snapshots="year")) == is_panel
    if is_panel:
        expected = cohort_by_loop(data, every=12)
        results = validator.validate(config).results
        assert counted(results) == (len(expected), expected.y.sum())
        assert results.samples[0].exposure == approx(expected.groupby("m").balance.sum().mean())


def test_init_offers_a_panel_where_the_first_rows_leave_it_open(data, tmp_path):
    one_month = data[data.m == 20].drop(columns=["m", "closed"]).rename(columns={"down": "in_default"})
    one_month.to_csv(tmp_path / "book.csv", index=False)
    assert "\n# target: {in_default: in_default, window: 12" in propose(tmp_path / "book.csv")
