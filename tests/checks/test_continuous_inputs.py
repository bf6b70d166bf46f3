"""LGDs, CCFs and amounts that are misread, and settings that are mistyped."""

import numpy as np
import pytest
from losses import recoveries, review_lgd
from reviews import causes, result

from validator import ConfigError, validate


@pytest.mark.parametrize(("extreme", "status"), [(300, "warn"), (-300, "inconclusive")])
def test_one_extreme_value_does_not_turn_a_miss_into_a_pass(extreme, status):
    """It swamps the t-test, and moves a gap of 40% by 300 ÷ 700: to over 25%, or to about none."""
    data = recoveries(loss=1.4)
    data.loc[0, "y"] = extreme
    results = review_lgd(data, type="ccf")
    assert result(results, "mean_test").status == status
    assert "DATA-EXTREME" in causes(results)
    assert causes(review_lgd(data, type="ccf", target={"column": "y", "floor": 0, "cap": 1})) == ["LEVEL"]


def test_different_units_are_named_before_the_level():
    dev = recoveries(300)
    for results in (
        review_lgd(dev.assign(y=np.where(dev.x < 0.5, 0.5, 100 * dev.y))),
        review_lgd(dev.assign(p=1000 * dev.p), type="amount"),
    ):
        assert (results.verdict, causes(results)[0]) == ("fail", "SCORE-UNITS")


def test_a_fault_under_model_does_not_make_its_thresholds_misfits():
    with pytest.raises(ConfigError) as caught:
        review_lgd(recoveries(50), model={"type": "lgd", "owenr": "x"}, thresholds={"mean_test": {"tolerance": 0.2}})
    assert "mean_test" not in str(caught.value)


def test_a_book_that_seldom_loses_is_not_in_other_units():
    data = recoveries(1000)
    results = review_lgd(data.assign(y=np.where(data.index < 10, 0.5, 0)))
    assert result(results, "realised_values").status == "pass"
    assert result(review_lgd(data[:40].assign(y=0.0, p=0.03)), "realised_values").status == "pass"


def test_realised_values_that_are_all_zero_or_the_estimates_fail():
    data = recoveries(200)
    for realised, cause in ((0.0, "DATA-LOST"), (data.p, "LEAKAGE")):
        results = review_lgd(data.assign(y=realised))
        assert (results.verdict, causes(results)[0]) == ("fail", cause)


def test_an_amount_has_both_totals():
    data = recoveries(100).assign(y=[1000, 3000] * 50, p=[1500, 2700] * 50)
    assert "200,000 is realised and 210,000 estimated" in result(review_lgd(data, type="amount"), "mean_test").summary


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"target": {"column": "y", "cap": 100}}, r"cap: is a rate.*Did you mean 1\?"),
        ({"type": "ccf", "target": {"column": "y", "percent": True, "floor": 5}}, r"Did you mean 0\.05\?"),
        ({"thresholds": {"mean_test": {"tolerance": 10}}}, r"Did you mean 0\.1\?"),
        ({"thresholds": {"auc": {"pass": {"at_least": 0.6}}}}, "does not run where model.type is lgd"),
        ({"type": "amount", "exposure": "ead"}, "not weighted by another amount"),
        ({"features": [{"column": "x", "risk": "falls"}]}, "risk: is for a model of type pd"),
    ],
)
def test_a_setting_that_would_mislead_is_refused(config, message):
    with pytest.raises(ConfigError, match=message):
        review_lgd(recoveries(50), **config)


def test_one_policy_file_serves_every_type(tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text("thresholds: {auc: {pass: {at_least: 0.75}}, mean_test: {tolerance: 0.2}}")
    data = recoveries(100)
    stored = review_lgd(data, policy=str(policy)).config
    assert validate(stored, data).results.config["thresholds"]["mean_test"]["tolerance"] == 0.2
