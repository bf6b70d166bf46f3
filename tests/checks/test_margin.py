"""A margin over the best estimate, and an LGD or a CCF through the cycle with its downturn."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from losses import in_workout, over_a_cycle, recoveries, review_lgd
from reviews import book, causes, cells, result, review, sentences
from scipy import stats
from scipy.special import logit

from validator import ConfigError, DataError

PRUDENT = {"score": {"column": "final", "best_estimate": "pd"}}
PRUDENT_LOSS = {"score": {"column": "final", "best_estimate": "p"}}
CYCLE = {"date": {"column": "year", "period": "year"}, "calibration": "through_the_cycle"}


def with_margin(data, factor=1.4):
    return data.assign(final=(factor * data.pd).clip(upper=1))


def test_a_declared_margin_is_measured_and_changes_no_other_check():
    data = with_margin(book(6000))
    declared, bare = (review(data, grade="grade", segments=["region"], **score) for score in (PRUDENT, {}))
    margin = result(declared, "margin")
    assert margin.values["margin"] == pytest.approx(data.final.sum() / data.pd.sum() - 1)
    assert margin.values["ratio"] == pytest.approx(data.y.sum() / data.final.sum())
    assert f"{data.y.sum()} defaults against {data.final.sum():,.0f} expected" in margin.summary
    assert margin.status == "pass"
    assert [check for check in declared.checks if check.id != "margin"] == bare.checks
    assert "LEVEL" in causes(review(data, score="final"))
    assert not any("compliant" in text.lower() for text in sentences(declared))


@pytest.mark.parametrize("type", ["lgd", "ccf", "amount"])
def test_the_margin_of_a_loss_model_with_weights(type):
    data = recoveries().assign(final=lambda d: d.p + 0.1, w=lambda d: 1 + d.index % 3)
    results = review_lgd(data, type, weight={"column": "w", "kind": "sampling"}, **PRUDENT_LOSS)
    assert result(results, "margin").values["margin"] == pytest.approx(data.w @ data.final / (data.w @ data.p) - 1)
    assert (result(results, "margin").status, result(results, "mean_test").status) == ("pass", "pass")


def test_the_margin_is_in_probabilities_whatever_the_scores_units_and_for_counts():
    data = pd.DataFrame({"d": [10, 50], "n": [1000, 500], "pd": logit([0.01, 0.1]), "final": logit([0.02, 0.11])})
    results = review(data, target={"events": "d", "trials": "n"}, score=PRUDENT["score"] | {"kind": "log_odds"})
    assert result(results, "margin").values["margin"] == pytest.approx((20 + 55) / (10 + 50) - 1)


@pytest.mark.parametrize(("factor", "status"), [(1.1, "warn"), (1.8, "pass")])
def test_a_margin_does_not_excuse_a_low_best_estimate(factor, status):
    results = review(with_margin(book(6000, risk=1.5), factor), **PRUDENT)
    assert (result(results, "calibration_level").status, result(results, "margin").status) == ("fail", status)
    assert "MARGIN" not in causes(results)  # the best estimate's miss accounts for it


def test_a_final_estimate_under_the_best_one_is_a_finding():
    results = review(with_margin(book(6000), 0.97), **PRUDENT)
    (finding,) = (finding for finding in results.findings if finding.id == "MARGIN")
    assert finding.title == "The final estimate is below the best estimate"


def test_a_row_needs_both_estimates():
    data = with_margin(book())
    data.loc[:4, "final"], data.loc[5:7, "pd"] = None, None
    results = review(data, **PRUDENT)
    assert results.samples[0].rows_used == len(data) - 8
    assert result(results, "margin").values["margin"] == pytest.approx(data.final[8:].sum() / data.pd[8:].sum() - 1)


def test_through_the_cycle_the_final_pd_is_set_against_the_long_run_rate():
    years = [
        book(n, seed, risk=risk).assign(year=2015 + seed)
        for seed, (n, risk) in enumerate([(900, 0.7), (2000, 1.4), (1200, 1)])
    ]
    data = with_margin(pd.concat(years))
    yearly = data.groupby("year")[["y", "final"]].mean()
    values = result(review(data, **PRUDENT, **CYCLE), "margin").values
    assert values["ratio"] == pytest.approx(yearly.y.mean() / yearly.final.mean())
    assert values["estimation_error"] == pytest.approx(yearly.y.sem())


def test_settings_that_do_not_suit_are_refused():
    data = with_margin(book(200))
    with pytest.raises(ConfigError, match="a margin has no size"):
        review(data, score=PRUDENT["score"] | {"kind": "rank"})
    with pytest.raises(ConfigError, match="takes no best_estimate"):
        review(data, challenger=PRUDENT["score"])
    with pytest.raises(DataError, match="most values of 'final' are beyond 2"):
        review_lgd(recoveries(200).assign(final=lambda d: 100 * d.p), **PRUDENT_LOSS)
    with pytest.raises(ConfigError, match="a long-run average is one of yearly rates"):
        review_lgd(recoveries(200), "amount", calibration="through_the_cycle")


@pytest.mark.parametrize("type", ["lgd", "ccf"])
def test_bad_years_are_no_finding_through_the_cycle(type):
    data = over_a_cycle()
    undeclared = review_lgd(data, type, date=CYCLE["date"]).findings
    assert any(one.id.startswith("TIME-LEVEL") and "through_the_cycle" in one.hint for one in undeclared)
    results = review_lgd(data, type, grade="pool", segments=["region"], **CYCLE)
    assert causes(results) == []
    assert not any("correlation of" in text or "compliant" in text for text in sentences(results))


def test_the_long_run_test_is_that_of_a_regression_clustered_by_year():
    data = over_a_cycle(loss=1.1).assign(p=0.35)
    fit = sm.OLS(data.y - data.p, np.ones(len(data))).fit(cov_type="cluster", cov_kwds={"groups": data.year})
    values = result(review_lgd(data, **CYCLE), "mean_test").values
    assert values["p_value"] == pytest.approx(2 * stats.t.sf(abs(fit.tvalues.iloc[0]), 7), rel=1e-3)
    assert values["ratio_limit"] == pytest.approx(
        (data.y.mean() + stats.t.ppf(0.95, 7) * fit.bse.iloc[0]) / 0.35, rel=1e-4
    )


def test_a_long_run_shortfall_is_still_found_and_one_year_cannot_pass():
    assert causes(review_lgd(over_a_cycle(loss=1.35), **CYCLE))[0] == "LEVEL"
    assert result(review_lgd(recoveries().assign(year=2025), **CYCLE), "mean_test").status == "inconclusive"
    one_mature_year = in_workout().query("year in (2019, 2025, 2026)")
    results = review_lgd(one_mature_year, target={"column": "y", "open": "open"}, **CYCLE)
    assert (result(results, "mean_test").status, result(results, "downturn").status) == ("inconclusive", "not_assessed")


def test_the_downturn_years_are_chosen_by_exposure_and_averaged_by_count():
    data = over_a_cycle().assign(final=lambda d: d.p + 0.02)
    data.loc[(data.year == 2021) & (data.y > 0.8), "ead"] *= 20
    data = pd.concat([data, data.nlargest(6, "y").assign(year=1999)])  # stray dates make no year
    means = data.groupby("year").y.mean().drop(1999)
    downturn = result(review_lgd(data, exposure="ead", **PRUDENT_LOSS, **CYCLE), "downturn")
    assert downturn.values["reference_value"] == pytest.approx(means[[2017, 2021]].mean())
    assert downturn.values["long_run_average"] == pytest.approx(data.y.mean())
    assert downturn.values["mean_estimate"] == pytest.approx(data.final.mean())
    assert "from the defaults of 2017 and 2021" in downturn.summary
    assert cells(downturn, "years", "mean_actual") == pytest.approx(means.tolist())
    by_count = result(review_lgd(data, **CYCLE), "downturn")
    assert by_count.values["reference_value"] == pytest.approx(means.nlargest(2).mean())
