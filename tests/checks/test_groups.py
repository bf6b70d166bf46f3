"""Differences between declared groups."""

import re

import numpy as np
import pytest
from pytest import approx
from reviews import book, causes, checked, keyed, result, review, sentences
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.contingency_tables import Table2x2
from statsmodels.stats.proportion import proportions_ztest

import validator
from validator.errors import ConfigError, DataError

BY_SEX = {"cutoff": 0.15, "attributes": {"sex": "Male"}}


def with_sex(data, tilt=0.0, seed=0):
    """`tilt` puts more of the riskier rows in the second group."""
    noise = np.random.default_rng(seed).normal(size=len(data))
    return data.assign(sex=np.where(tilt * data.x1 + noise > 0.3, "female", "male"))


@pytest.fixture(scope="module")
def tilted():
    data = with_sex(book(4000), tilt=1.5)
    return data, review(data, fairness=BY_SEX, features=["x1", "x2"])


def test_the_figures_are_those_of_the_two_by_two_table(tilted):
    data, results = tilted
    female, approved = data.sex == "female", data.pd < 0.15
    counts = [[(approved & rows).sum(), (~approved & rows).sum()] for rows in (female, ~female)]
    oracle = Table2x2(counts)
    row = keyed(result(results, "adverse_impact"), "groups", "group")["female"]
    assert (row["n"], row["status"]) == (female.sum(), "warn")
    assert [row["air"], row["air_low"], row["air_high"]] == approx([oracle.riskratio, *oracle.riskratio_confint()])
    assert row["p_value"] == approx(proportions_ztest(np.array(counts)[:, 0], np.sum(counts, axis=1))[1], abs=0)
    assert row["smd"] == approx((data.pd[female].mean() - data.pd[~female].mean()) / data.pd.std())
    assert row["fpr"] == approx((~approved)[female & (data.y == 0)].mean())
    assert row["fnr"] == approx(approved[female & (data.y == 1)].mean())


def test_a_true_pd_can_have_an_adverse_impact_and_a_proxy_with_no_miscalibration(tilted):
    data, results = tilted
    assert [result(results, name).status for name in ("adverse_impact", "group_performance", "proxies")] == [
        "warn",
        "pass",
        "warn",
    ]
    first = result(results, "proxies").tables["proxies"][0]
    assert (first["feature"], first["auc"]) == ("x1", approx(roc_auc_score(data.sex == "female", data.x1), abs=0.01))
    titles = [finding.title for finding in results.findings]
    assert {"The approval rate is low for sex = female", "The input x1 may be a proxy for a protected group"} <= set(
        titles
    )


def test_groups_that_are_alike_pass_and_the_report_never_says_fair():
    results = review(with_sex(book()), fairness=BY_SEX, features=["x1"])
    assert {one.status for one in results.checks if one.area == "groups"} == {"pass"}
    assert [text for text in sentences(results) if re.search("(?i)fair|complian", text)] == []


def test_the_reference_group_s_lower_rate_is_no_adverse_impact(tilted):
    fairness = {"cutoff": 0.15, "attributes": {"sex": "female"}}
    assert result(review(tilted[0], fairness=fairness), "adverse_impact").status == "pass"


@pytest.mark.parametrize(("factor", "verb", "harmed"), [(0.4, "understates", "lender"), (2, "overstates", "group")])
def test_a_miss_in_one_group_says_whom_it_harms_and_only_warns_even_when_strict(factor, verb, harmed):
    data = with_sex(book(8000, base=-3))
    data["pd"] = data.pd.where(data.sex == "male", (data.pd * factor).clip(upper=0.99))
    results = review(data, fairness=BY_SEX, policy="strict")
    finding = next(finding for finding in results.findings if finding.id.startswith("GROUP-LEVEL"))
    assert finding.title == f"PD {verb} defaults for sex = female"
    assert f"harms the {harmed}." in finding.evidence
    assert "fail" not in {one.status for one in results.checks if one.area == "groups"}


def test_approval_rates_count_applicants_with_no_outcome_and_error_rates_do_not(tilted):
    data = tilted[0].assign(y=lambda rows: rows.y.where(rows.pd < 0.3))
    row = keyed(result(review(data, fairness=BY_SEX), "adverse_impact"), "groups", "group")["female"]
    female = data[data.sex == "female"]
    assert (row["n"], row["approval_rate"]) == (len(female), approx((female.pd < 0.15).mean()))
    assert row["fpr"] == approx((female.pd >= 0.15)[female.y == 0].mean())


def test_a_number_is_cut_into_bands_and_an_attribute_that_is_an_input_is_named():
    data = book().assign(age=lambda rows: (18 + rows.index % 60).where(rows.index % 50 > 0))
    fairness = {"cutoff": 0.15, "attributes": {"age": {"bands": [25, 62], "reference": 40}}}
    results = review(data, fairness=fairness, features=["x1", "age"])
    sizes = {row["group"]: row["n"] for row in result(results, "adverse_impact").tables["groups"]}
    assert sizes == {
        "25 to under 62": data.age.between(25, 61).sum(),
        "under 25": (data.age < 25).sum(),
        "62 or over": (data.age >= 62).sum(),
        "(missing)": 60,
    }
    assert result(results, "proxies").summary.startswith("The attribute age is itself an input.")


def test_estimated_groups_weigh_each_row_by_its_probability():
    data = book().assign(first=lambda rows: stats.norm.cdf(rows.x1), second=lambda rows: stats.norm.sf(rows.x1))
    attributes = {"origin": {"reference": "b", "probabilities": {"a": "first", "b": "second"}}}
    found = result(review(data, fairness={"cutoff": 0.15, "attributes": attributes}), "adverse_impact")
    rates = [np.average(data.pd < 0.15, weights=data[column]) for column in ("first", "second")]
    assert keyed(found, "groups", "group")["a"]["air"] == approx(rates[0] / rates[1])
    assert "an estimated" in found.summary


def test_a_small_group_is_not_judged_and_a_tiny_one_not_named():
    data = with_sex(book())
    data.loc[data.pd.nlargest(20).index, "sex"] = "twenty"
    data.loc[:1, "sex"] = "LONE"
    data.loc[2:5, "sex"] = "ALSO"
    results = review(data, fairness=BY_SEX)
    rows = keyed(result(results, "adverse_impact"), "groups", "group")
    assert (rows["twenty"]["air"], rows["twenty"]["status"], rows["(other)"]["n"]) == (0, "not_assessed", 6)
    assert rows["(other)"]["fpr"] is None  # its approved and its declined are each under five
    assert "LONE" not in results.model_dump_json()
    assert not any(name.startswith("IMPACT") for name in causes(results))


def test_with_no_cut_off_only_scores_are_compared(tilted):
    found = result(review(tilted[0], fairness={"attributes": {"sex": "male"}}), "adverse_impact")
    assert found.status == "not_assessed"
    assert re.search(r"sex = female: \d\.\d\d standard deviations riskier", found.summary)


def test_a_misspelt_reference_or_an_identifier_is_refused(tilted):
    with pytest.raises(DataError, match=r"reference group 'mael'\. Did you mean 'male'"):
        review(tilted[0], fairness={"attributes": {"sex": "mael"}})
    with pytest.raises(ConfigError, match="borrower's identifier"):
        validator.validate(
            {"target": "y", "score": "pd", "id": "id", "fairness": {"attributes": {"id": "1"}}}, tilted[0]
        )


def test_every_applicant_counts_however_few_lack_an_outcome():
    data = with_sex(book(2000))
    female, declined = data.sex == "female", data.pd >= 0.15
    lone, rejects = data.index[female & ~declined][:1], data.index[female & declined][:20]
    data["y"] = data.y.mask(data.index.isin([*lone, *rejects]))
    row = keyed(result(review(data, fairness=BY_SEX), "adverse_impact"), "groups", "group")["female"]
    assert row["n"] == female.sum()
    assert row["approval_rate"] == approx((female & ~declined).sum() / female.sum())


@pytest.mark.parametrize(("policy", "alpha"), [("standard", "0.01"), ("strict", "0.05")])
def test_the_rule_for_groups_states_the_tolerance_that_decides_and_no_failure(policy, alpha):
    data = book().assign(sex=lambda rows: np.where(rows.index % 2, "m", "f"))
    methods = review(data, fairness={"attributes": {"sex": "m"}}, policy=policy).methods
    (rule,) = [method.rule for method in methods if method.id == "group_performance"]
    assert rule.startswith(f"Calibration: warn if deviation ≥10% and adjusted p <{alpha}; else pass if")
    assert "fail" not in rule.lower()


@pytest.mark.parametrize("target", ["y", None])
def test_the_cut_off_may_be_a_share(target):
    data = book(1000)
    fairness = {"cutoff": "top 13%", "attributes": {"housing": "own"}}
    found = checked("adverse_impact", data, target=target, date="month", fairness=fairness)
    expected = (data.pd.rank() <= 870).groupby(data.housing).mean().to_dict()
    assert {row["group"]: row["approval_rate"] for row in found.tables["groups"]} == pytest.approx(expected)
