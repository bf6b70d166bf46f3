"""A lifetime PD, from its config to its findings."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import yaml
from lifetimes import GROUPS, SCORE, TARGET, horizons, incidence, lifetime, loans
from reviews import EXACT, causes, cells, keyed, result, review, sentences
from sklearn.metrics import roc_auc_score

from validator import ConfigError, DataError, validate
from validator.sources.proposal import propose

SIX = pd.DataFrame(
    {
        "months": [1, 1, 2, 2, 3, 3],
        "status": ["default", "open", "repaid", "open", "default", "open"],
        "pd": [0.6, 0.1, 0.3, 0.2, 0.3, 0.4],
    }
)


def test_six_loans_by_hand():
    results = lifetime(SIX, score={"horizons": {3: "pd"}, "prepayment": "allowed_for"}, **EXACT)
    (level,), (ranking,) = horizons(results), horizons(results, "lifetime_auc")
    assert (level["predicted"], level["observed"], level["se"]) == pytest.approx((1.9 / 6, 23 / 48, 0.256921), abs=1e-6)
    assert (ranking["auc"], ranking["se"], ranking["brier"]) == pytest.approx((11 / 23, 0.306168, 0.248542), abs=1e-6)
    ignoring = lifetime(SIX, score={"horizons": {3: "pd"}, "prepayment": "ignored"}, **EXACT)
    assert horizons(ignoring)[0]["observed"] == pytest.approx(7 / 12)


def test_each_group_has_its_own_curve_which_stops_where_its_loans_do():
    data = loans()
    results = lifetime(data, **GROUPS)
    vintages = result(results, "lifetime_vintages").tables["vintages"]
    assert [(row["period"], row["horizon"]) for row in vintages] == [
        *[("2022", 12), ("2022", 24), ("2022", 36), ("2023", 12), ("2023", 24), ("2024", 12)]
    ]
    for row in vintages:
        own = data[data.opened.dt.year == int(row["period"])]
        expected = len(own), own[f"pd_{row['horizon']}"].mean(), incidence(own, row["horizon"])
        assert (row["n"], row["predicted"], row["observed"]) == pytest.approx(expected)
    for row in result(results, "lifetime_grades").tables["grades"]:
        assert row["observed"] == pytest.approx(incidence(data[data.grade == row["grade"]], row["horizon"]))


def test_the_shared_checks_allow_for_each_groups_own_censoring():
    data = loans(year=2023)  # the last year's loans are all under a year old
    data["channel"] = np.where(data.opened > "2024-06-01", "new", "old")
    results = lifetime(data, **GROUPS, challenger="pd_challenger")
    assert cells(result(results, "periods"), "periods", "period") == ["2023", "2024"]
    for level, row in keyed(result(results, "segments"), "segments", "level").items():
        own = data[data.channel == level]
        assert (row["n"], row["rate"]) == pytest.approx((len(own), incidence(own, 12)))
    own_auc = horizons(results, "lifetime_auc")[0]["auc"]
    assert next(iter(result(results, "challenger").tables.values()))[0]["auc"] == pytest.approx(own_auc)


def test_with_no_censoring_a_horizon_is_a_plain_pd():
    data = loans(year=2018)
    event = (data.status == "default") & (data.months <= 24)
    plain = result(review(data.assign(y=event, pd=data.pd_24)), "calibration_level").values
    results = lifetime(data)
    assert horizons(results)[1]["gap"] + 1 == pytest.approx(plain["ratio"])
    assert horizons(results)[1]["effective_n"] == len(data)
    assert horizons(results, "lifetime_auc")[1]["auc"] == pytest.approx(roc_auc_score(event, data.pd_24))


def test_weights_and_repeated_borrowers():
    data = loans(1500)
    thrice = pd.concat([data] * 3)
    reviews = [lifetime(data), lifetime(thrice), lifetime(thrice, id="loan_id")]
    reviews += [lifetime(data.assign(w=3), weight={"column": "w", "kind": kind}) for kind in ("frequency", "sampling")]
    for check in ("lifetime_level", "lifetime_auc"):
        once, copied, repeated, counted, sampled = (horizons(results, check) for results in reviews)
        errors = [row["se"] for row in once]
        assert counted == [pytest.approx(row) for row in copied]
        assert [row["se"] for row in sampled] == pytest.approx(errors)
        assert [row["se"] for row in repeated] == pytest.approx(errors, rel=1e-3)


def test_hazards_above_the_estimate_are_one_finding():
    results = lifetime(loans(12_000, early_excess=1.5, late_excess=1.5), **GROUPS)
    assert (results.verdict, causes(results)) == ("fail", ["LEVEL"])
    assert results.findings[0].title == "PD understates defaults overall"


def test_a_miss_in_one_segments_later_years_is_named():
    data = pd.concat([loans(9000, 2018), loans(3000, 2018, seed=2, late_excess=2.2).assign(channel="dealer")])
    findings = lifetime(data, segments=["channel"]).findings
    assert [finding.title for finding in findings if finding.id != "LEVEL"] == [
        "PD understates defaults for channel = dealer"
    ]


def test_a_fall_in_the_auc_at_a_long_horizon_is_found():
    later = loans(6000, 2018, seed=2)
    later["pd_36"] = np.maximum(later.pd_24, np.random.default_rng(1).uniform(0, 0.8, len(later)))
    samples = {"dev": {"role": "development"}, "oot": {}}
    change = result(lifetime({"dev": loans(6000, 2018), "oot": later}, samples=samples), "lifetime_auc_change")
    assert cells(change, "horizons", "status") == ["pass", "pass", "fail"]
    assert change.summary.startswith("At 36 months, Gini went from")


def test_a_sample_too_young_for_any_horizon_is_still_tested_for_stability():
    young = loans(year=2025).query("months >= 0")
    samples = {"dev": {"role": "development"}, "oot": {}}
    results = lifetime({"dev": loans(year=2018), "oot": young}, samples=samples, challenger="pd_challenger", **GROUPS)
    assert result(results, "lifetime_level").summary == "Too few rows are followed to 12 months."
    assert result(results, "psi").status == "pass"
    assert (results.verdict, causes(results)) == ("warn", ["UNCONFIRMED"])


def test_no_curve_steps_at_one_loans_default_or_rests_on_a_few():
    months = [2] * 6 + [5] + [11] * 5 + [13] * 200 + [20] + [30] * 3
    status = ["default"] * 12 + ["open"] * 200 + ["default"] + ["open"] * 3
    data = pd.DataFrame({"months": months, "status": status, "pd_12": 0.05, "pd_24": 0.1, "pd_36": 0.2})
    level = result(lifetime(data), "lifetime_level")
    assert level.charts[0].series[0].x == [0, 3, 12]
    assert cells(level, "horizons", "horizon") == [12]
    assert cells(result(lifetime(data, **EXACT), "lifetime_level"), "horizons", "horizon") == [12, 24]
    one_borrower = data.assign(id=[0] * 6 + list(range(1, len(data) - 5)))
    assert result(lifetime(one_borrower, id="id"), "lifetime_level").charts[0].series[0].x == [0, 12]


def test_exposure_counts_censored_rows_and_gives_no_rate():
    data = loans(year=2023).assign(balance=100.0)
    results = lifetime(data, exposure="balance", grade="grade")
    assert results.samples[0].exposure == 100 * len(data)
    assert "rate" not in result(results, "exposure").summary


def test_the_report_speaks_only_of_its_own_checks():
    text = " ".join(sentences(lifetime(loans(), **GROUPS).omissions))
    assert "Hosmer" not in text and "Replication" not in text and "Adverse" not in text
    assert "Cumulative" not in " ".join(sentences(review(SIX.assign(y=[0, 1] * 3)).omissions))


def test_rows_without_a_time_or_a_later_pd_are_excluded_and_counted():
    data = loans().astype({"months": float})
    data.loc[:2, "months"] = np.nan
    data.loc[3:4, "pd_36"] = np.nan
    excluded = result(lifetime(data), "data_quality").tables["exclusions"]
    assert {row["reason"]: row["rows"] for row in excluded} == {"missing time": 3, "missing score": 2}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pd_24": 0.0}, "is under the PD at the horizon before"),
        ({"months": -1}, "is a negative time"),
        ({"status": "sold"}, "target.prepaid"),
        ({"months": lambda rows: rows.months.where(rows.status == "default")}, "gives a time only for events"),
    ],
)
def test_bad_data_is_refused(change, message):
    with pytest.raises(DataError, match=message):
        lifetime(loans(300).assign(**change))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"score": {"horizons": SCORE["horizons"]}}, "needs prepayment"),
        ({"score": "pd_12"}, "needs horizons"),
        ({"score": SCORE | {"kind": "log_odds"}}, "probability or percent"),
        ({"target": "status"}, "needs time"),
        ({"target": TARGET | {"prepaid": "open"}}, "two meanings"),
        ({"target": TARGET | {"window": 12, "as_of": "2025-12"}, "date": "opened"}, "model.type is lifetime_pd"),
        ({"model": {"type": "pd"}}, "is for a model of type lifetime_pd"),
        ({"cutoffs": [0.1]}, "is for a model of type pd"),
        ({"challenger": SCORE}, "is one column"),
    ],
)
def test_a_setting_that_does_not_fit_is_refused_with_the_reason(change, message):
    with pytest.raises(ConfigError, match=message):
        lifetime(loans(50), **change)


def test_init_proposes_a_config_that_runs_and_a_pack_holds_one_that_runs_again(tmp_path):
    data = loans(1000)
    pl.from_pandas(data).write_csv(tmp_path / "loans.csv")
    config = yaml.safe_load(propose(tmp_path / "loans.csv"))
    assert (config["model"]["type"], config["target"], config["score"]) == ("lifetime_pd", TARGET, SCORE)
    results = validate(config).results
    assert horizons(results) == [pytest.approx(row) for row in horizons(lifetime(data))]
    assert horizons(validate(results.config, data).results) == horizons(results)


def test_init_puts_horizons_in_years_into_the_unit_of_the_time(tmp_path):
    loans(300).rename(columns={"pd_12": "pd_1y", "pd_24": "pd_2y", "pd_36": "pd_3y"}).to_csv(tmp_path / "loans.csv")
    score = yaml.safe_load(propose(tmp_path / "loans.csv"))["score"]
    assert score["horizons"] == {
        12: "pd_1y",
        24: "pd_2y",
        36: "pd_3y",
    }


@pytest.mark.parametrize("factor", [30, 1 / 12])
def test_a_time_in_another_unit_is_suspected(factor):
    data = loans(1000)
    hints = [finding.hint for finding in lifetime(data.assign(months=data.months * factor)).findings]
    assert any("in the horizons' unit" in hint for hint in hints)


def test_pds_in_per_cent_and_prepayment_without_a_value_are_explained():
    data = loans(500).replace({"status": {"repaid": "open"}})
    results = lifetime(data, target=TARGET | {"prepaid": []})
    assert any("target.prepaid names no value" in text for text in sentences(results))
    with pytest.raises(DataError, match="add `kind: percent` to score"):
        lifetime(data.assign(**{name: 100 * data[name] for name in SCORE["horizons"].values()}))


def test_two_samples_of_one_size_are_not_taken_for_the_same_rows():
    results = lifetime({"first": loans(500), "second": loans(500, seed=2)})
    assert [sample.rows_used for sample in results.samples] == [500, 500]
