"""Open workouts: what is counted, what is left to measure, and what the report says of it."""

import numpy as np
import pandas as pd
import pytest
from losses import in_workout, recoveries, review_lgd
from reviews import causes, cells, result, sentences
from scipy import stats

from validator import ConfigError, DataError

BY_YEAR = {"date": {"column": "year", "period": "year"}}
OPEN = {"target": {"column": "y", "open": "open"}, **BY_YEAR}


def test_the_level_is_that_of_the_closed_cases_of_mature_periods():
    data = in_workout()
    shares = data.groupby("year").open.mean()
    used = data[(data.open == 0) & data.year.map(shares <= 0.1)]
    results = review_lgd(data, **OPEN)
    workouts, level = result(results, "workouts"), result(results, "mean_test")

    assert (workouts.values["open"], workouts.values["open_share"]) == (
        data.open.sum(),
        pytest.approx(data.open.mean()),
    )
    assert cells(workouts, "periods", "open_share") == pytest.approx(shares.tolist())
    assert cells(workouts, "periods", "used") == [(used.year == year).sum() for year in shares.index]
    assert (level.values["n"], level.values["mean_actual"]) == (len(used), pytest.approx(used.y.mean()))
    assert f"{len(used):,} closed cases of the periods" in workouts.summary
    assert f"Defaults from {shares[shares > 0.1].index[0]} on are not tested yet" in workouts.summary
    assert workouts.summary in results.limitations
    assert (result(results, "data_quality").status, level.status, results.verdict) == ("pass", "pass", "pass")

    errors, still_open = used.y - used.p, data.open[data.year.map(shares <= 0.1)].mean()
    ceiling = used.y.mean() + stats.t.ppf(0.95, len(used) - 1) * errors.sem()
    assert level.values["ratio_limit"] == pytest.approx(((1 - still_open) * ceiling + still_open) / used.p.mean())


def test_a_low_estimate_does_not_hide_behind_open_workouts():
    data = in_workout(loss=1.4).query("year in (2019, 2025, 2026)")
    assert data.y.mean() < 1.15 * data.p[data.open == 0].mean()
    assert result(review_lgd(data, **OPEN), "mean_test").status == "fail"


@pytest.mark.parametrize(
    ("flags", "listed"),
    [(["no", "Yes"], []), ([False, True], []), (["cured", "Legal"], ["legal", "new"]), (["x", None], [""])],
)
def test_any_flag_serves_and_an_open_cell_may_hold_anything(flags, listed):
    data = in_workout(1000)
    typed = data.assign(open=np.array(flags)[data.open], y=data.y.astype(str).where(data.open == 0, "pending"))
    found = review_lgd(typed, target={"column": "y", "open": "open", "open_when": listed}, **BY_YEAR)
    assert result(found, "mean_test").values == result(review_lgd(data, **OPEN), "mean_test").values


@pytest.mark.parametrize("dates", [BY_YEAR, {"date": None}])
def test_with_no_mature_period_the_level_is_inconclusive(dates):
    data = in_workout().query("year >= 2024")
    data = pd.concat([data, data[data.open == 0].head(2).assign(year=None)])
    results = review_lgd(data, **OPEN | dates)
    assert result(results, "mean_test").values["ratio"] < 0.75
    assert (result(results, "mean_test").status, causes(results)) == ("inconclusive", ["UNCONFIRMED"])
    assert "margin" not in results.findings[0].action
    assert "cannot confirm the calibration" in result(results, "workouts").summary


def test_closed_cases_that_already_lose_too_much_warn():
    data = in_workout().query("year >= 2024")
    assert result(review_lgd(data.assign(p=data.p / 4), **OPEN), "mean_test").status == "warn"


def test_closed_cases_of_immature_periods_that_already_lose_too_much_warn():
    data = in_workout()
    assert result(review_lgd(data, **OPEN), "early_losses").status == "info"

    data.loc[data.year == 2023, "y"] += 0.4
    closed = data[(data.year == 2023) & (data.open == 0)]
    assert data.open[data.year == 2023].mean() > 0.1
    assert stats.ttest_rel(closed.y, closed.p, alternative="greater").pvalue < 1e-6
    results = review_lgd(data, **OPEN)
    assert (result(results, "mean_test").status, results.verdict, causes(results)) == ("pass", "warn", ["EARLY"])
    assert "workouts of 2023 have already lost more" in results.findings[0].evidence
    capped = review_lgd(
        data.assign(y=data.y.where(data.year != 2023, 9)), **BY_YEAR, target=OPEN["target"] | {"cap": 0.1}
    )
    assert result(capped, "early_losses").status == "info"


def test_the_downturn_value_says_that_immature_years_are_left_out():
    results = review_lgd(in_workout(), calibration="through_the_cycle", **OPEN)
    assert "a worse downturn may lie in them" in result(results, "downturn").summary


def test_open_workouts_in_a_mature_period_do_not_make_a_right_estimate_look_too_high():
    data = recoveries(4000)
    data["open"] = (data.y.rank(method="first") > 0.92 * len(data)).astype(int)
    level = result(review_lgd(data, target=OPEN["target"]), "mean_test")
    assert (level.status, level.values["ratio"] < 0.9) == ("pass", True)
    assert "once open workouts are allowed for" in level.summary
    assert result(review_lgd(data.assign(p=data.p / 1.3), target=OPEN["target"]), "mean_test").status != "pass"


def test_small_periods_are_judged_together():
    data = recoveries(120).assign(month=np.repeat([f"2025-{month:02}" for month in range(1, 13)], 10))
    data["open"] = np.isin(data.index, [0, 1, 100, 101, 102, 103]).astype(int)
    workouts = result(review_lgd(data, target=OPEN["target"], date="month"), "workouts")
    assert cells(workouts, "periods", "period")[::3] == ["2025-01 to 2025-03", "2025-10 to 2025-12"]
    assert cells(workouts, "periods", "used") == [28, 30, 30, 0]


def test_a_closed_case_with_no_value_is_still_unusable():
    data = in_workout()
    data.loc[data.index[data.open == 0][:300], "y"] = None
    assert "DATA-LOST" in causes(review_lgd(data, **OPEN))


def test_a_sample_of_open_workouts_is_tested_for_stability():
    results = review_lgd(in_workout().query("open == 1"), **OPEN)
    assert result(results, "workouts").values["open_share"] == 1
    assert "mean_test" not in {check.id for check in results.checks}


@pytest.mark.parametrize("treated", [pd.DataFrame.dropna, lambda data: data.fillna({"y": 0}), lambda data: data])
def test_without_the_setting_immature_losses_warn(treated):
    results = review_lgd(treated(in_workout(loss=1.35)), **BY_YEAR)
    (finding,) = (finding for finding in results.findings if finding.id == "IMMATURE")
    assert result(results, "maturity").status == "warn"
    assert "target.open" in finding.hint
    assert any("does not say which workouts are still open" in text for text in results.limitations)
    assert not any("finished" in text.lower() for text in sentences(results))


def test_a_flag_that_marks_nothing_does_not_switch_that_warning_off():
    results = review_lgd(in_workout().dropna(), **OPEN)
    assert "IMMATURE" in causes(results)
    assert result(results, "workouts").summary == "No workout is marked as open."


def test_finished_recoveries_look_mature_and_a_ccf_has_no_workouts():
    assert result(review_lgd(recoveries(), date="month"), "maturity").status == "pass"
    assert "maturity" not in {check.id for check in review_lgd(recoveries(), "ccf", date="month").checks}


def test_refusals():
    data = in_workout(200)
    with pytest.raises(DataError, match=r"List the values that mean open under target\.open_when"):
        review_lgd(data.assign(open="legal"), **OPEN)
    with pytest.raises(ConfigError, match="open_when needs open too"):
        review_lgd(data, target={"column": "y", "open_when": "legal"})
    with pytest.raises(ConfigError, match="is for a model of type lgd"):
        review_lgd(data, "ccf", **OPEN)
