"""A scorecard on its own bins, and the probes: their figures, charts and sentences."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from given_models import CARD, POINTS, SCALING, applicants, points_of, probability_of, saved
from reviews import EXACT, SAMPLES, cells, checked, keyed, pair, result, review
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import validator
from validator.models.given.model import Shock
from validator.sources.formats import table as tables

DEV, OOT = applicants(), applicants(seed=2, older=8)
LINEAR = "term,coef\nIntercept,0.5\nage,-0.04\nhome[T.own],-0.7\nhome[T.rent],0.1\nidle,0\n"


def linear_book(n=900):
    data = applicants(n).assign(idle=np.random.default_rng(5).normal(size=n))
    return data.assign(pd=expit(log_odds(data)))


def log_odds(data):
    return 0.5 - 0.04 * data.age - 0.7 * (data.home == "own") + 0.1 * (data.home == "rent")


@pytest.fixture(scope="module")
def card_review(tmp_path_factory):
    return review(pair(DEV, OOT), score=POINTS, model=saved(tmp_path_factory.mktemp("card")), samples=SAMPLES)


@pytest.fixture(scope="module")
def linear_review(tmp_path_factory):
    scenarios = {"young renters": {"age": "-50%", "home": "rent"}}
    return review(linear_book(), model=saved(tmp_path_factory.mktemp("linear"), LINEAR, scenarios=scenarios))


def test_each_bin_has_its_points_share_rate_and_drift(card_review):
    rows = [row for row in result(card_review, "scorecard_bins").tables["bins"] if row["feature"] == "ratio"]
    assert [(row["bin"], row["points"]) for row in rows] == [
        ("under 0.25", 30),
        ("0.25 to under 0.6", 10),
        ("0.6 and over", -15),
        ("(missing)", 5),
    ]
    for row in rows:
        before, now = (points_of(data).ratio == row["points"] for data in (DEV, OOT))
        drift = (now.mean() - before.mean()) * np.log(now.mean() / before.mean())
        expected = before.mean(), now.mean(), drift, OOT.y[now].mean()
        assert (row["baseline_share"], row["share"], row["psi"], row["rate"]) == pytest.approx(expected)


def test_the_card_takes_the_place_of_the_refit_and_of_deciles(card_review, tmp_path):
    assert "wald" not in {one.id for one in card_review.checks}
    assert any("in place of a refit" in omission.reason for omission in card_review.omissions)
    bins = [row["bin"] for row in result(card_review, "information_value").tables["bins"] if row["feature"] == "age"]
    assert bins == ["under 30", "30 to under 45", "45 and over"]
    assert checked("wald", DEV, score=POINTS, model=saved(tmp_path), regression="enter").status == "pass"


def test_shift_chart(card_review):
    found = result(card_review, "scorecard_bins")
    shifts = points_of(OOT).mean() - points_of(DEV).mean()
    (chart,) = found.charts
    assert dict(zip(chart.categories, chart.series[0].y, strict=True)) == pytest.approx(shifts.to_dict(), rel=1e-5)
    assert keyed(found, "shifts", "feature")["age"]["share"] == pytest.approx(shifts.age / shifts.abs().sum())
    assert f"{shifts.sum():.2f} points higher than in dev. The largest contribution is from age: 5.2" in found.summary


def test_shifts_that_cancel_share_the_movement(tmp_path):
    before = applicants(400).assign(age=25, home="own")
    after = before.assign(age=np.where(before.index < 201, 50, 25), home=np.where(before.index < 350, "rent", "own"))
    found = checked("scorecard_bins", pair(before, after), score=None, model=saved(tmp_path), samples=SAMPLES)
    up, down = 201 * 35, 350 * 20
    shares = {row["feature"]: row["share"] for row in found.tables["shifts"]}
    assert shares == pytest.approx({"age": up / (up + down), "home": down / (up + down), "ratio": 0})


def bins_of(results, feature):
    rows = [row for row in result(results, "scorecard_bins").tables["bins"] if row["feature"] == feature]
    return [(row["bin"], row["points"], row["share"], row["rate"]) for row in rows]


def by_age(*groups):
    """From (age, events, rows) triples."""
    ages = [age for age, _, n in groups for _ in range(n)]
    return applicants(len(ages)).assign(age=ages, y=[int(k < events) for _, events, n in groups for k in range(n)])


def test_every_bin_is_printed_and_a_small_one_s_rate_cannot_be_worked_out(tmp_path):
    data = by_age((20, 30, 100), (40, 10, 58), (50, 4, 40), (99, 1, 2))
    model = saved(tmp_path, CARD.replace("age,45+,35", "age,45-89,35\nage,90-119,0\nage,120+,-5"))
    results, exact = (review(data, score=None, model=model, **more) for more in ({}, EXACT))
    assert [row[1:] for row in bins_of(results, "age")] == [
        (0, 0.5, 0.3),
        (15, 0.29, pytest.approx(10 / 58)),
        (35, 0.2, None),  # the total less this and the others would give the next
        (0, 0.01, None),
        (-5, 0, None),
    ]
    assert [row[3] for row in bins_of(exact, "age")][2:] == [0.1, 0.5, None]
    assert "privacy: 1" in result(results, "scorecard_bins").layouts[0].note
    assert result(exact, "scorecard_bins").layouts[0].note == ""


def test_a_few_blanks_take_no_bin_out_of_the_scorecard(tmp_path):
    data = applicants(100).assign(ratio=[np.nan] * 2 + [0.1] * 8 + [0.3] * 40 + [0.9] * 50, y=[0, 1] * 50)
    assert bins_of(review(data, score=None, model=saved(tmp_path)), "ratio") == [
        ("under 0.25", 30, 0.08, None),
        ("0.25 to under 0.6", 10, 0.4, 0.5),
        ("0.6 and over", -15, 0.5, 0.5),
        ("(missing)", 5, 0.02, None),
    ]


def test_a_bin_has_no_rate_if_the_table_of_segments_less_it_would_leave_a_few(tmp_path):
    data = applicants(100).assign(home=["free"] * 2 + ["boat"] * 8 + ["rent"] * 40 + ["own"] * 50, y=[0, 1] * 50)
    results = review(data, score=None, model=saved(tmp_path, CARD + "home,boat,3\n"), segments=["home"])
    assert cells(result(results, "segments"), "segments", "level") == ["(other)", "own", "rent"]
    assert [row[1:] for row in bins_of(results, "home")] == [(20, 0.5, 0.5), (0, 0.42, None), (3, 0.08, None)]


def test_weights_chart(card_review):
    found = result(card_review, "characteristics")
    fit = sm.Logit(OOT.y, sm.add_constant(-points_of(OOT))).fit(disp=0)
    slopes, covariance = fit.params[1:], fit.cov_params().iloc[1:, 1:]
    common = sm.GLS(slopes, np.ones(3), sigma=covariance.to_numpy()).fit().params.iloc[0]
    (chart,) = found.charts
    assert chart.series[0].y == pytest.approx((slopes / common)[chart.categories].tolist(), rel=1e-4)
    assert chart.series[0].low == pytest.approx((fit.conf_int()[0] / common)[chart.categories].tolist(), rel=1e-4)
    assert found.status == "pass"


def test_a_characteristic_that_has_stopped_working_is_a_finding(tmp_path):
    data = applicants(6000)
    truth = probability_of(data.points - points_of(data).home + 7)
    data["y"] = (np.random.default_rng(3).random(6000) < truth).astype(int)
    results = review(data, score=POINTS, model=saved(tmp_path))
    assert cells(result(results, "characteristics"), "features", "status") == ["warn", "pass", "pass"]
    assert "The characteristic home has lost predictive power" in [finding.title for finding in results.findings]


def test_importance_chart(linear_review):
    data, found = linear_book(), result(linear_review, "importance")
    whole = roc_auc_score(data.y, data.pd)
    shuffled = (data.assign(age=np.random.default_rng(seed).permutation(data.age)) for seed in range(30))
    lost = whole - np.mean([roc_auc_score(data.y, log_odds(one)) for one in shuffled])
    (chart,) = found.charts
    assert found.values == {"rows": 900, "auc": pytest.approx(whole)}
    assert chart.categories == ["age", "home", "idle"]
    assert (chart.series[0].y[0], chart.series[0].y[2]) == (pytest.approx(lost, abs=0.025), pytest.approx(0))
    assert found.summary.startswith("On a sample of 900 rows") and found.summary.endswith(
        "The score does not depend on idle."
    )


def test_dependence_chart(linear_review):
    data = linear_book()
    age, home, idle = result(linear_review, "partial_dependence").charts
    (line,) = age.series
    assert line.x == pytest.approx(data.age.quantile(np.arange(0.05, 1, 0.1)).tolist(), abs=2)
    assert line.y == pytest.approx([log_odds(data.assign(age=x)).mean() for x in line.x], rel=1e-5)
    assert home.series[0].y == pytest.approx([log_odds(data.assign(home=x)).mean() for x in home.categories], rel=1e-5)
    assert not set(idle.series[0].x) & set(data.idle)


def test_shocks_and_scenarios(linear_review):
    data, found = linear_book(), result(linear_review, "shocks")

    def change(**changed):
        return pytest.approx(expit(log_odds(data.assign(**changed))).mean() / data.pd.mean() - 1)

    age = keyed(found, "features", "feature")["age"]
    assert (age["up_10"], age["missing"]) == (change(age=(data.age * 1.1).round()), None)
    assert age["down_sd"] == change(age=(data.age - data.age.std(ddof=0)).round())
    assert found.tables["scenarios"][0]["change"] == change(age=(data.age / 2).round(), home="rent")
    assert "when age falls by one standard deviation: the mean PD changes by +" in found.summary


def test_the_share_that_changes_grade(tmp_path):
    data = applicants(900)
    data["grade"] = np.where(data.points >= 550, "A", "B")
    found = checked("shocks", data, score=POINTS, model=saved(tmp_path), grade="grade")
    after = 500 + points_of(data.assign(ratio=np.nan)).sum(axis=1)
    (row,) = [row for row in found.tables["shocks"] if (row["feature"], row["shock"]) == ("ratio", "Missing")]
    # The edge is known only as the lowest risk that the data shows in the worse grade.
    edge = data.points[data.grade == "B"].max()
    assert row["regraded"] == pytest.approx(((after > edge) != (data.points > edge)).mean())


@pytest.mark.parametrize(("risk", "status"), [("falls", "pass"), ("rises", "warn")])
def test_a_declared_direction(tmp_path, risk, status):
    features = [{"column": "age", "risk": risk}, {"column": "home", "risk": "rises"}]
    found = checked("monotonicity", linear_book(), model=saved(tmp_path, LINEAR), features=features)
    assert found.status == status
    assert found.notes == ["Not tested, as they are not ordered inputs of the model: home."]
    if found.charts:
        x = found.charts[0].series[0].x
        assert f"Risk should rise with age, but falls by {0.04 * (x[-1] - x[0]):.2f} log-odds" in found.summary


@pytest.mark.parametrize(
    ("points", "scaling", "status"), [(13, SCALING, "pass"), (11, SCALING, "warn"), (13, None, "warn")]
)
def test_a_card_is_judged_on_its_own_points(tmp_path, points, scaling, status):
    card = CARD.replace("age,45+,35", f"age,45+,{points}\nage,-9,90")
    features = [{"column": "age", "risk": "falls"}, {"column": "ratio", "risk": "rises"}]
    found = checked("monotonicity", DEV, score=None, model=saved(tmp_path, card, scaling=scaling), features=features)
    assert found.status == status
    assert found.values["largest_reversal"] == pytest.approx((15 - points) * (np.log(2) / 20 if scaling else 1))
    assert cells(found, "features", "between") == ["from “30 to under 45” to “45 and over”", None]


def probed(data, **config):
    def model(frame):
        return expit(log_odds(frame) + 0.3 * frame.idle)

    config = {"target": "y", "features": ["age", "home", "idle"], "regression": "none", **config}
    results = validator.validate(config, data, model=model).results
    tables = [result(results, check).tables["features"] for check in ("importance", "shocks")]
    return result(results, "importance").values, pd.DataFrame(tables[0] + tables[1])


def test_the_rows_chosen_do_not_depend_on_order_batches_or_repeats(monkeypatch):
    data = linear_book(5000).assign(w=np.arange(5000) % 3 + 1)
    values, figures = probed(data, weight={"column": "w", "kind": "frequency"})
    assert values["rows"] == 1000 + min(1000, data.y.sum())
    monkeypatch.setattr(tables, "PART_ROWS", 700)
    again, same = probed(data.loc[data.index.repeat(data.w)].sample(frac=1, random_state=1))
    assert again == pytest.approx(values)
    pd.testing.assert_frame_equal(same, figures)


def test_a_large_block_of_equal_rows_counts_for_its_share():
    data = linear_book(12000)
    data.loc[data.index < 5000, ["age", "home", "idle"]] = 20, "rent", 0.0
    values, _ = probed(data)
    assert values["auc"] == pytest.approx(roc_auc_score(data.y, log_odds(data) + 0.3 * data.idle), abs=0.015)


def test_a_shock_moves_a_count_by_at_least_one_and_never_below_zero():
    counts = np.array([0, 0, 0, 1, np.nan])
    np.testing.assert_equal(Shock(shift=0.4).apply(counts), [1, 1, 1, 2, np.nan])
    np.testing.assert_equal(Shock(shift=-0.4).apply(counts), [0, 0, 0, 0, np.nan])
