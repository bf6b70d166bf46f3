"""The credit cycle, few defaults and migration: verdicts, figures and charts on synthetic tables of counts."""

import numpy as np
import pandas as pd
import pytest
from alone import only
from pytest import approx
from reviews import book, causes, cells, frame, keyed, result, review
from scipy import stats

from validator.errors import ConfigError

PDS = {"A": 0.002, "B": 0.01, "C": 0.04, "D": 0.15}
COUNTS = {"target": {"events": "d", "trials": "n"}, "grade": {"column": "grade", "order": list(PDS)}}
RATED = COUNTS | {"date": {"column": "year", "period": "year"}}
CYCLE = {"calibration": {"philosophy": "through_the_cycle", "correlation": 0.12}}
FACTORS = np.random.default_rng(0).permutation(stats.norm.ppf((np.arange(20) + 0.5) / 20))


def history(factors=FACTORS, n=2000):
    """Each grade has the defaults that its year's factor implies. The book grows by a tenth of its start each year."""
    rows = frame(year=2000 + np.arange(len(factors)), z=factors).merge(frame(grade=list(PDS)), how="cross")
    rows["pd"] = rows.grade.map(PDS)
    rows["n"] = (n * (1 + (rows.year - 2000) / 10)).round()
    rows["d"] = (rows.n * stats.norm.cdf((stats.norm.ppf(rows.pd) - 0.12**0.5 * rows.z) / 0.88**0.5)).round()
    return rows


def yearly(rows):
    sums = rows.assign(expected=rows.n * rows.pd).groupby("year")[["n", "d", "expected"]].sum()
    return sums.assign(rate=sums.d / sums.n, pd=sums.expected / sums.n)


@pytest.fixture(scope="module")
def sound():
    return review(history(), **RATED, **CYCLE, segments=["grade"])


def test_long_run_pds_raise_no_alarm_through_the_cycle_and_need_many_years_to_pass(sound):
    """A year's rate varies by about 60% of its mean, so the upper limit is near exp(1.645 × 0.6 ÷ √years)."""
    assert set(causes(sound)) <= {"UNCONFIRMED"}
    assert set(cells(result(sound, "periods"), "periods", "level_status")) == {"info"}
    for years, verdict, found in [(10, "warn", ["UNCONFIRMED"]), (30, "pass", [])]:
        factors = np.random.default_rng(0).permutation(stats.norm.ppf((np.arange(years) + 0.5) / years))
        rows = history(factors)
        results = review(rows, **RATED, **CYCLE)
        assert (results.verdict, causes(results)) == (verdict, found)
        level, rates = result(results, "calibration_level").values, yearly(rows).rate
        assert level["ratio_limit"] == approx(level["ratio"] * np.exp(1.645 * rates.sem() / rates.mean()), rel=0.03)


def test_a_rating_scale_s_reliability_curve_joins_its_grades(sound):
    sums = history().groupby("grade")[["d", "n"]].sum()
    curve = result(sound, "brier").charts[0].series[0]
    assert (curve.kind, curve.x) == ("line", approx(list(PDS.values())))
    assert curve.y == approx(list(sums.d / sums.n), rel=1e-3)


def test_with_few_scores_the_ks_peak_is_placed_in_a_band(sound):
    assert "it peaks in a band centred on decile 2." in result(sound, "ks").summary


def by_channel(factors, excess):
    """Four channels with the same grades and years. Brokers' loans default `excess` times as often as the others'."""
    rows = history(np.array(factors)).merge(frame(channel=["branch", "broker", "online", "phone"]), how="cross")
    rows["d"] = (rows.d * np.where(rows.channel == "broker", excess, 1)).round()
    return review(rows, **RATED, calibration={"correlation": 0.12}, segments=["channel", "grade"])


@pytest.mark.parametrize("factors", [[0], [-1.2], [-2, 0.5, 1]])
def test_a_bad_year_excuses_every_segment_but_not_one_alone(factors):
    assert result(by_channel(factors, 1), "segments").status == "inconclusive"
    results = by_channel(factors, 1.4)
    found = result(results, "segments")
    off = {row["level"]: row for row in found.tables["segments"] if row["level_status"] != "inconclusive"}
    assert (list(off), found.status) == (["broker"], "warn")
    assert off["broker"]["p_given_year"] < 0.01
    titles = [finding.title for finding in results.findings if finding.id.startswith("SEG")]
    assert titles == ["PD understates defaults for channel = broker"]
    assert "moves all segments together" in found.layouts[0].note


def test_the_long_run_average_is_the_plain_mean_of_yearly_rates(sound):
    rows = history()
    level = result(sound, "calibration_level").values
    assert (level["long_run_rate"], level["observed"]) == approx((yearly(rows).rate.mean(), rows.d.sum()))
    assert level["ratio"] == approx(yearly(rows).rate.mean() / np.mean(list(PDS.values())))
    by_grade = (rows.d / rows.n).groupby(rows.grade).mean()
    assert cells(result(sound, "grade_backtest"), "grades", "long_run_rate") == approx(list(by_grade))


def test_the_lights_are_one_sided_jeffreys_tests(sound):
    rows = history().sort_values(["grade", "year"])
    p_values = stats.beta.cdf(rows.pd, rows.d + 0.5, rows.n - rows.d + 0.5)
    lights = np.select([p_values < 0.01, p_values < 0.05], ["red", "amber"], "green")
    found = result(sound, "yearly_rates")
    assert cells(found, "cells", "jeffreys_p") == approx(p_values)
    assert cells(found, "lights", "grade C") == list(lights[rows.grade == "C"])
    assert {"red", "green"} <= set(lights)


def test_yearly_rates_chart(sound):
    years = yearly(history())
    (chart,) = result(sound, "yearly_rates").charts
    observed, mean = chart.series
    assert chart.categories == list(map(str, years.index))
    assert (observed.y, mean.y) == (approx(list(years.rate), rel=1e-5), approx(list(years.pd), rel=1e-5))
    worst_in_forty = stats.norm.cdf((stats.norm.ppf(list(PDS.values())) + 1.96 * 0.12**0.5) / 0.88**0.5).mean()
    assert mean.high[0] == approx(worst_in_forty, rel=0.05)


@pytest.mark.parametrize(
    "config",
    [
        CYCLE,
        {"calibration": "through_the_cycle"},
        {"calibration": {"correlation": dict.fromkeys(PDS, 0.12)}},
        {"thresholds": {check: {"correlation": 0.12} for check in ("calibration_level", "grade_backtest", "segments")}},
    ],
)
def test_twenty_years_are_not_one_draw(config):
    halved = history().assign(pd=lambda rows: rows.pd / 2)
    # One year at twice the PD proves nothing. The whole book still warns, as it is over 25% short.
    for data, whole, part in ((halved, "fail", "fail"), (halved.assign(year=2000), "warn", "inconclusive")):
        results = review(
            data, **RATED, **config, segments=["grade"], **only("calibration_level", "grade_backtest", "segments")
        )
        assert [result(results, check).status for check in ("calibration_level", "grade_backtest")] == [whole, part]
        assert keyed(result(results, "segments"), "segments", "level")["D"]["level_status"] == part


def test_a_grade_s_own_correlation_is_used():
    rows = history([-1.5])
    results = review(rows, **RATED, calibration={"correlation": {"A": 0.12, "B": 0.12, "C": 0.12, "D": 0}})
    assert cells(result(results, "grade_backtest"), "grades", "status") == ["inconclusive"] * 3 + ["fail"]


@pytest.mark.parametrize(("factor", "verdict", "found"), [(-1.8, "warn", ["LEVEL"]), (1.8, "pass", [])])
def test_a_good_or_bad_year_fails_no_test_and_a_bad_one_is_no_pass(factor, verdict, found):
    rows = history([factor], n=100_000)
    assert result(review(rows, **RATED), "hosmer_lemeshow").status == "fail"
    allowed = review(rows, **RATED, calibration={"correlation": 0.12})
    assert (allowed.verdict, causes(allowed)) == (verdict, found)
    assert result(allowed, "hosmer_lemeshow").values["p_value_independent"] < 0.001


def test_a_wrong_shape_is_not_put_down_to_the_cycle():
    flattened = history().assign(pd=lambda rows: rows.grade.map({"A": 0.02, "B": 0.03, "C": 0.05, "D": 0.1}))
    results = review(flattened, **RATED, **CYCLE)
    assert [result(results, check).status for check in ("hosmer_lemeshow", "calibration_slope")] == ["fail", "warn"]


def test_one_year_cannot_fail_a_long_run_pd():
    results = review(history([-4]), **RATED, **CYCLE)
    assert (result(results, "calibration_level").status, results.verdict) == ("warn", "warn")
    assert any("too short to confirm" in limitation for limitation in results.limitations)


def test_an_undeclared_cycle_is_one_finding_that_names_the_setting():
    (finding,) = review(history(), **RATED).findings
    assert (finding.id, finding.severity, "through_the_cycle" in finding.hint) == ("CYCLE", "high", True)
    assert "CYCLE" not in causes(review(history(), **RATED, calibration="point_in_time"))


def test_a_small_cell_gets_no_light_and_cannot_be_read_from_the_average():
    def reviewed(defaults):
        rows = history(FACTORS[:4])
        rows.loc[(rows.grade == "D") & (rows.year == 2000), ["n", "d"]] = [2, defaults]
        rows.loc[(rows.grade == "D") & (rows.year == 2001), "d"] = 300 - defaults
        return review(rows, **RATED, **CYCLE)

    none, both = reviewed(0), reviewed(2)
    assert cells(result(none, "yearly_rates"), "lights", "grade D")[:2] == [None, None]
    rates = [cells(result(results, "grade_backtest"), "grades", "long_run_rate") for results in (none, both)]
    assert rates[0] == approx(rates[1], rel=1e-12)


def test_nor_from_a_year_less_its_months():
    rows = pd.concat(history(FACTORS[:3]).assign(month=month) for month in (1, 7)).reset_index(drop=True)
    rows["day"] = [f"{year}-{month:02}-01" for year, month in zip(rows.year, rows.month, strict=True)]
    rows.loc[(rows.grade == "D") & (rows.day == "2000-07-01"), ["n", "d"]] = [2, 1]
    results = review(rows, **COUNTS, date="day", segments=["grade"])
    assert cells(result(results, "yearly_rates"), "lights", "grade D")[0] is None


@pytest.mark.parametrize(
    ("correlation", "message"),
    [
        (12, "Did you mean 0.12"),
        ("high", "must be a number such as 0.12"),
        ({"A": 0.1}, "has no value for"),
        (dict.fromkeys("ABCDE", 0.1), "is not in grade.order"),
    ],
)
def test_a_wrong_correlation_is_refused(correlation, message):
    with pytest.raises(ConfigError, match=message):
        review(history(), **RATED, calibration={"correlation": correlation})


def test_a_sample_without_outcomes_needs_no_allowance():
    results = review(book(500), target=None, date="month", **CYCLE)
    assert "calibration_level" not in {one.id for one in results.checks if one.status in ("pass", "warn", "fail")}


def test_no_defaults_where_few_were_expected_is_inconclusive():
    results = review(frame(grade=["A", "B"], pd=[0.0005, 0.0025], n=[1440, 860], d=0), **COUNTS)
    assert results.verdict == "warn"
    assert causes(results) == ["DATA-THIN", "CROWDED"]
    assert f"as high as {1 - 0.025 ** (1 / 2300):.2%}" in results.findings[0].evidence
    assert {result(results, check).status for check in ("hosmer_lemeshow", "grade_backtest")} == {"inconclusive"}
    # No defaults rule out a mean of three, which is under 1.25 times the 2.87 expected, and over 1.25 times 2.
    assert result(results, "calibration_level").status == "pass"
    fewer = review(frame(grade=["A", "B"], pd=[0.0005, 0.0025], n=[1000, 600], d=0), **COUNTS)
    assert result(fewer, "calibration_level").status == "inconclusive"
    assert cells(result(results, "pluto_tasche"), "bounds", "bound")[2:] == [None, None]
    assert result(results, "grade_backtest").charts[0].series[0].high[2:] == [None, None]


def test_no_defaults_where_many_were_expected_is_a_fault_of_the_data():
    results = review(book(1000).assign(y=0))
    assert (results.verdict, causes(results)) == ("fail", ["DATA-LOST"])


def test_predicted_classes_are_no_grades():
    rows = frame(grade=["A", "B"], pd=[0, 1], n=[900, 100], d=[20, 60])
    assert "SCORE-CLASSES" in causes(review(rows, **COUNTS))


def test_a_scale_whose_pds_fall_does_not_pass():
    rows = frame(grade=list(PDS), pd=[0.01, 0.05, 0.194, 0.186], n=[5000, 4000, 2400, 700], d=[50, 200, 450, 142])
    (finding,) = review(rows, **COUNTS).findings
    assert (finding.id, finding.evidence) == (
        "GRADE-SCALE",
        "The mean PD falls from 19.4% in grade C to 18.6% in grade D.",
    )


def test_each_grade_s_action_fits_its_direction():
    rows = frame(grade=list(PDS), pd=list(PDS.values()), n=20_000, d=[40, 300, 700, 3000])
    (finding,) = review(rows, **COUNTS, skip=["hosmer_lemeshow"]).findings
    assert finding.action.startswith("Raise the PD in grade B.")
    assert "lower the PD in grade C." in finding.action
    assert finding.evidence.startswith("Grade B has 300 defaults against 200 expected (+50%). Grade C has 700")


def test_migration_chart():
    rows = book(4000)
    found = result(review(rows, grade={"column": "grade", "previous": "previous"}), "grade_migration")
    (chart,) = found.charts
    (drawn,) = chart.series
    shares = pd.crosstab(rows.previous, rows.grade, normalize="index").stack()
    places = [(chart.rows[int(y)], chart.categories[int(x)]) for x, y in zip(drawn.x, drawn.y, strict=True)]
    assert dict(zip(places, drawn.shares, strict=True)) == approx(dict(shares[shares > 0]), abs=1e-6)


def test_a_deep_downturn_lowers_the_auc_that_is_asked_of_its_year():
    scale = frame(pd=0.0003 * 2.6 ** np.arange(8), n=10_000 * np.array([5, 12, 21, 25, 19, 11, 5, 2]))
    rows = frame(year=2000 + np.arange(21), z=np.r_[FACTORS, -3.5]).merge(scale, how="cross")
    rows["d"] = (rows.n * stats.norm.cdf((stats.norm.ppf(rows.pd) - 0.12**0.5 * rows.z) / 0.88**0.5)).round()
    periods = result(review(rows, target=COUNTS["target"], date=RATED["date"], **CYCLE), "periods")
    worst, usual = periods.tables["periods"][-1], max(cells(periods, "periods", "implied_auc"))
    assert worst["implied_auc"] == approx(worst["auc"], abs=0.02)
    assert (worst["auc"] < usual - 0.05, periods.status) == (True, "pass")


def test_the_yearly_rates_record_the_thresholds_that_they_borrow_from_periods():
    results = review(history(), **RATED, thresholds={"periods": {"tolerance": 0.2}})
    (cycle,) = [finding for finding in results.findings if finding.id == "CYCLE"]
    assert cycle.raised_by[0].settings["periods.tolerance"] == "0.2"


def test_one_good_year_confirms_no_long_run_average():
    rows = history([0.0]).assign(d=lambda rows: (rows.n * rows.pd * 0.8).round())
    results = review(rows, **RATED, calibration={"philosophy": "through_the_cycle", "correlation": 0.02})
    level = result(results, "calibration_level")
    assert (level.values["ratio_limit"] < 1.25, level.status) == (True, "inconclusive")
    assert "UNCONFIRMED" in causes(results)


def test_a_few_stray_dates_make_no_year_of_a_long_run_average():
    rows = history(FACTORS[:5])
    strays = frame(year=[1990, 2030], grade="A", pd=0.002, n=6, d=0)
    clean, slipped = (
        result(review(one, **RATED, **CYCLE), "calibration_level") for one in (rows, pd.concat([rows, strays]))
    )
    assert clean.values["long_run_rate"] == approx(yearly(rows).rate.mean())
    assert slipped.values["long_run_rate"] == approx(yearly(rows).rate.mean() * rows.n.sum() / (rows.n.sum() + 12))
    assert "of 5 years. The small cohorts of 1990 and 2030 are weighted by their size" in slipped.summary
