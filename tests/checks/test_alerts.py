"""A score that only ranks, and what its alerts catch."""

import lightgbm
import numpy as np
import pytest
from given_models import applicants, saved
from reviews import EXACT, SAMPLES, book, causes, cells, checked, frame, pair, result, review
from scipy.special import expit, logit
from statsmodels.stats.proportion import confint_proportions_2indep, proportions_ztest

import validator
from validator.errors import ConfigError

RANK = {"column": "pd", "kind": "rank"}


def payments(seed, blur=0.0, base=-6.0, n=40_000):
    """Scored as by a class-weighted fit, with noise of this size."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    return frame(
        y=(rng.random(n) < expit(base + 1.6 * x)).astype(int),
        pd=expit(1.6 * x + blur * rng.normal(size=n)),
        amount=np.exp(rng.normal(5, 1, n)).round(2),
    )


def test_it_drops_calibration_and_keeps_all_else():
    data = pair(book(seed=1), book(seed=2))
    settings = {"samples": SAMPLES, "segments": "region", "date": "month", "grade": "grade", "features": "x1"}
    stated = review(data, **settings)
    ranked = review(data.assign(pd=1000 * logit(data.pd)), score=RANK, **settings)
    dropped = {one.id for one in stated.checks} - {one.id for one in ranked.checks}
    assert dropped == {one.id for one in stated.checks if one.area == "calibration"} | {
        "grade_backtest",
        "normal_test",
        "weak_slices",
    }
    assert [one.what for one in ranked.omissions if "only ranks" in one.reason] == ["Calibration"]
    assert result(ranked, "auc").values == result(stated, "auc").values
    assert not [one.id for one in ranked.checks if one.status == "not_assessed" and "points" in one.summary]
    assert set(causes(ranked)) <= set(causes(stated))


@pytest.mark.parametrize("base", [-6, -3.5])
def test_a_probability_many_times_the_rate_gets_a_hint_and_hides_nothing(base):
    data = pair(payments(1, base=base), payments(2, blur=2, base=base))
    results = review(data, samples=SAMPLES)
    found = {finding.id: finding for finding in results.findings}
    assert {"LEVEL", "DECLINE", "POPULATION"} <= found.keys() and "SCORE-UNITS" not in found
    assert "set score.kind to rank" in found["LEVEL"].hint
    assert causes(review(data, samples=SAMPLES, score=RANK))[0] == "DECLINE"


def test_one_that_ranks_badly_or_is_merely_cautious_gets_none():
    noise = payments(1).assign(pd=np.random.default_rng(0).random(40_000))
    for data in (noise, book(20_000, risk=0.5)):
        assert not [finding for finding in review(data).findings if "rank" in finding.hint]


def test_a_model_that_only_ranks_is_still_replicated_and_probed(tmp_path):
    data = applicants()
    inputs = data[["age", "ratio"]]
    options = {"objective": "binary", "verbose": -1, "scale_pos_weight": 30}
    booster = lightgbm.train(options, lightgbm.Dataset(inputs, data.y), 20)
    data, model = data.assign(pd=booster.predict(inputs)), saved(tmp_path, booster.model_to_string(), "gbm.txt")
    stated = review(data, model=model, score=None)
    assert "set model.kind to rank" in stated.findings[0].hint
    for settings in ({"score": RANK, "model": model}, {"score": None, "model": model | {"kind": "rank"}}):
        ranked = review(data, **settings)
        assert "calibration" not in {one.area for one in ranked.checks}
        assert result(ranked, "importance").tables == result(stated, "importance").tables
    assert result(review(data, score=RANK, model=model), "replication").status == "pass"
    assert result(review(data.assign(pd=data.pd + 1e-4), score=RANK, model=model), "replication").status == "fail"
    with pytest.raises(ConfigError, match="give the score `kind: rank` too"):
        review(data, model=model | {"kind": "rank"})


def test_a_scorecard_keeps_its_direction_and_a_function_may_give_any_number(tmp_path):
    data = applicants()
    auc = checked("auc", data).values["auc"]
    assert checked("auc", data, score=None, model=saved(tmp_path, kind="rank")).values["auc"] == pytest.approx(auc)
    points = {"column": "points", "kind": "rank", "higher": "safer"}
    assert checked("replication", data, score=points, model=saved(tmp_path)).status == "pass"
    config = {"target": "y", "score": RANK, "features": ["age"]}
    results = validator.validate(config, data.assign(pd=-data.age), model=lambda rows: -rows.age).results
    assert result(results, "replication").status == "pass"


def test_each_cut_off_gives_its_false_alerts_and_the_value_that_it_catches():
    data = payments(1).assign(w=lambda data: 1 + data.index % 3)
    weight = {"column": "w", "kind": "frequency"}
    one = checked("classification", data, score=RANK, cutoffs=[0.95, 0.8, 2], exposure="amount", weight=weight)
    lost = data.amount * data.w * data.y
    for row in one.tables["cutoffs"]:
        flagged = data.pd >= row["cutoff"]
        assert row["value_detected"] == pytest.approx(lost[flagged].sum() / lost.sum())
        caught, false = (data.w[flagged & (data.y == y)].sum() for y in (1, 0))
        assert row["false_per_event"] == (pytest.approx(false / caught) if caught else None)
    first = one.tables["cutoffs"][0]
    assert (
        f"There are {first['false_per_event']:.1f} false alerts for each default caught, "
        f"and those caught hold {first['value_detected']:.1%} of the defaults' value."
    ) in one.summary


def ladder():
    """Scores from 0 to 999, of which every tenth is an event."""
    return frame(pd=np.arange(1000.0), y=(np.arange(1000) % 10 == 5).astype(int), amount=100.0 + np.arange(1000))


@pytest.mark.parametrize(
    ("data", "settings", "shown"),
    [
        (ladder(), {"cutoffs": [900, 880, 800]}, [True, False, True]),  # two events lie between the first two
        (ladder(), {"cutoffs": [980]}, [False]),
        (ladder(), {"cutoffs": [20]}, [False]),
        (ladder().assign(amount=lambda data: data.amount.mask(data.pd == 955, 1e5)), {"cutoffs": [900]}, [False]),
        (ladder().assign(id=lambda data: data.pd.clip(upper=880)), {"cutoffs": [900], "id": "id"}, [False]),
        (ladder().assign(g=lambda data: data.pd // 250), {"cutoffs": [770, 500], "grade": "g"}, [False, True]),
    ],
)
def test_the_value_of_a_few_events_is_not_given_away(data, settings, shown):
    one = checked("classification", data, score=RANK, exposure="amount", **settings)
    assert [value is not None for value in cells(one, "cutoffs", "value_detected")] == shown
    assert "suppressed" in next(layout.note for layout in one.layouts if layout.name == "cutoffs")
    exact = checked("classification", data, score=RANK, exposure="amount", **settings, **EXACT)
    assert None not in cells(exact, "cutoffs", "value_detected")


def test_the_fall_in_capture_is_a_test_of_two_proportions():
    dev, oot = payments(1, base=-5), payments(2, blur=1.5, base=-5)
    one = checked("capture_change", pair(dev, oot), score=RANK, samples=SAMPLES, cutoffs="top 2%", words="fraud")
    caught = [data.nlargest(800, "pd").y.sum() for data in (dev, oot)]
    before, now = np.divide(caught, [dev.y.sum(), oot.y.sum()])
    (row,) = one.tables["cutoffs"]
    assert (row["initial_sensitivity"], row["sensitivity"]) == pytest.approx((before, now))
    assert row["p_value"] == pytest.approx(
        proportions_ztest(caught, [dev.y.sum(), oot.y.sum()], alternative="larger")[1]
    )
    assert one.status == "fail"
    assert one.summary.startswith(
        f"Alerts on the top 2% catch {now:.1%} of frauds, against {before:.1%} in development"
    )


@pytest.mark.parametrize("n", [4000, 12_000, 100_000])
def test_capture_passes_only_where_a_fall_of_a_fifth_is_ruled_out(n):
    data = payments(1, base=-5, n=n)
    one = checked("capture_change", pair(data, data.assign(pd=data.pd**2)), samples=SAMPLES, cutoffs="top 5%")
    counts = data.nlargest(n // 20, "pd").y.sum(), data.y.sum()
    least, _ = confint_proportions_2indep(*counts, *counts, compare="ratio", method="log", alpha=0.1)
    assert one.status == ("pass" if least > 0.8 else "inconclusive")


def test_a_fall_at_a_fixed_cut_off_is_a_finding_where_the_score_only_ranks():
    data = pair(payments(1, base=-5), payments(2, base=-5).assign(pd=lambda data: data.pd**3))
    ranked = review(data, score=RANK, samples=SAMPLES, cutoffs=[0.9, 5])
    assert "CAPTURE" in causes(ranked)
    assert cells(result(ranked, "capture_change"), "cutoffs", "status") == ["fail", "not_assessed"]
    assert "capture_change" not in {one.id for one in review(data, samples=SAMPLES, cutoffs=[0.9]).checks}
