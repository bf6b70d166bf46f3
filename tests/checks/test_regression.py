"""The logistic regression and its diagnostics, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from alone import only
from pytest import approx
from reviews import EXACT, SAMPLES, book, causes, cells, checked, keyed, pair, result, review
from scipy import stats
from scipy.optimize import linprog
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from statsmodels.stats.outliers_influence import variance_inflation_factor

FEATURES = ["x1", "x2", "housing"]
FORMULA = "y ~ x1 + x2 + housing"
JUDGED = {"regression": "enter"}  # beside a score, the refit is otherwise only information
ORDER = ["Intercept", "x1", "x2", "housing[T.own]", "housing[T.rent]"]


def fitted(data, formula=FORMULA):
    return smf.logit(formula, data).fit(disp=0)


def named(results, cause):
    return [subject.name for finding in results.findings if finding.id == cause for subject in finding.subjects]


@pytest.fixture(scope="module")
def case():
    data = book(1500)
    data["x2"] = 50_000 + 9_000 * (data.x2 + 0.8 * data.x1 + (data.housing == "own"))
    return data, review(data, features=FEATURES), fitted(data)


def test_coefficients(case):
    _, results, fit = case
    found, limits = result(results, "wald"), np.exp(fit.conf_int())
    for key, column in {
        "estimate": fit.params,
        "se": fit.bse,
        "wald_chi2": fit.tvalues**2,
        "p_value": fit.pvalues,
        "odds_ratio": np.exp(fit.params),
        "odds_ratio_low": limits[0],
        "odds_ratio_high": limits[1],
    }.items():
        assert cells(found, "coefficients", key) == approx(list(column[ORDER]), rel=1e-5), key
    joint, row = fit.wald_test_terms(scalar=True).table.loc["housing"], keyed(found, "features", "feature")["housing"]
    assert (row["wald_chi2"], row["df"], row["p_value"]) == approx((joint.statistic, 2, joint.pvalue), rel=1e-5)


def test_likelihoods(case):
    _, results, fit = case
    omnibus, cox_snell = result(results, "omnibus").values, 1 - np.exp(-fit.llr / 1500)
    assert [omnibus[key] for key in ("chi2", "df", "p_value")] == approx([fit.llr, 4, fit.llr_pvalue])
    assert result(results, "model_fit").values == approx(
        {
            "minus2ll": -2 * fit.llf,
            "null_minus2ll": -2 * fit.llnull,
            "aic": fit.aic,
            "bic": fit.bic,
            "mcfadden": fit.prsquared,
            "cox_snell": cox_snell,
            "nagelkerke": cox_snell / (1 - np.exp(2 * fit.llnull / 1500)),
        }
    )


def test_variance_inflation_plain_and_generalised(case):
    _, results, fit = case
    x, found = pd.DataFrame(fit.model.exog, columns=fit.model.exog_names)[ORDER], result(results, "vif")
    plain = [variance_inflation_factor(x.to_numpy(), k) for k in range(1, 5)]
    assert cells(found, "terms", "vif") == approx(plain)
    r, det = x.iloc[:, 1:].corr().to_numpy(), np.linalg.det
    assert {name: row["vif"] for name, row in keyed(found, "features", "feature").items()} == approx(
        {"x1": plain[0], "x2": plain[1], "housing": (det(r[:2, :2]) * det(r[2:, 2:]) / det(r)) ** 0.5}
    )


def test_limits_of_fitted_probabilities(case):
    data, results, fit = case
    average = pd.Series(fit.model.exog.mean(axis=0), fit.model.exog_names)
    changes = {
        "All": [{}],
        "x1": [{"x1": value} for value in data.x1.quantile([0.1, 0.9])],
        "housing": [{ORDER[3]: 0, ORDER[4]: 0}, {ORDER[3]: 0, ORDER[4]: 1}, {ORDER[3]: 1, ORDER[4]: 0}],
    }
    rows = pd.DataFrame(result(results, "fitted_limits").tables["profiles"])
    for feature, settings in changes.items():
        x = np.array([list((dict(average) | setting).values()) for setting in settings])
        test = fit.t_test(x)
        expected = expit(np.c_[test.effect, test.conf_int()])[np.argsort(test.effect)]
        found = rows[rows.feature == feature][["probability", "low", "high"]].to_numpy()
        assert found[[0, -1]] == approx(expected[[0, -1]], rel=1e-5)


def test_deviance_and_pearson_by_covariate_pattern(case):
    data = book().assign(x1=lambda data: (data.x1 > 0) * 1.0)
    groups = data.groupby(["x1", "housing"]).y.agg(d="sum", n="size").reset_index()
    fit = smf.glm("d + I(n - d) ~ x1 + housing", groups, family=sm.families.Binomial()).fit()
    found = checked("deviance", data, features=["x1", "housing"], **JUDGED)
    p_deviance, p_pearson = stats.chi2.sf([fit.deviance, fit.pearson_chi2], 2)
    expected = {"deviance": fit.deviance, "pearson": fit.pearson_chi2, "deviance_p": p_deviance, "pearson_p": p_pearson}
    assert found.values == approx({"patterns": 6, "df": 2, **expected})
    assert found.status == ("pass" if min(p_deviance, p_pearson) > 0.05 else "warn")
    sparse = result(case[1], "deviance")
    assert (sparse.status, sparse.values["deviance"]) == ("not_assessed", approx(-2 * case[2].llf))


def test_a_missed_interaction_only_warns():
    data = book().assign(x1=lambda data: np.sign(data.x1), x2=lambda data: np.sign(data.x2))
    data["y"] = (np.random.default_rng(0).random(3000) < expit(data.x1 + data.x1 * data.x2)).astype(int)
    assert checked("deviance", data, features=["x1", "x2"], **JUDGED).status == "warn"


def test_sampling_weights_take_sandwich_errors():
    data = book(1000).assign(w=np.random.default_rng(0).uniform(1, 30, 1000))
    fit = smf.glm(FORMULA, data, family=sm.families.Binomial(), var_weights=data.w).fit(cov_type="HC0", tol=1e-12)
    results = review(data, features=FEATURES, weight={"column": "w", "kind": "sampling"})
    assert cells(result(results, "wald"), "coefficients", "estimate") == approx(list(fit.params[ORDER]), rel=1e-5)
    assert cells(result(results, "wald"), "coefficients", "se") == approx(list(fit.bse[ORDER]), rel=1e-5)
    wald = fit.wald_test(np.eye(5)[1:], scalar=True).statistic
    assert result(results, "omnibus").values["chi2"] == approx(wald, rel=1e-5)
    assert result(results, "model_fit").values["aic"] is None


def test_repeated_borrowers_take_cluster_errors():
    data = book(600).sample(2000, replace=True, random_state=0, ignore_index=True)
    data["x1"] += np.random.default_rng(0).normal(scale=0.3, size=2000)
    clusters = {"groups": data.id.factorize()[0], "use_correction": False}
    fit = smf.logit(FORMULA, data).fit(disp=0, cov_type="cluster", cov_kwds=clusters)
    found = checked("wald", data, features=FEATURES, id="id")
    assert cells(found, "coefficients", "se") == approx(list(fit.bse[ORDER]), rel=1e-5)


def forward_selection(data, features):
    """Every step by brute force: action, term, chi-square, -2LL and accuracy."""
    chosen, steps = [], []

    def trials(names):
        now = fitted(data, " + ".join(["y ~ 1", *chosen]))
        for name in names:
            fit = fitted(data, " + ".join(["y ~ 1", *(set(chosen) ^ {name})]))
            chi2, right = 2 * abs(fit.llf - now.llf), np.trace(fit.pred_table()) / len(data)
            yield stats.chi2.sf(chi2, abs(fit.df_model - now.df_model)), name, chi2, -2 * fit.llf, right

    while (best := min(trials(set(features) - set(chosen)), default=[1]))[0] < 0.05:
        chosen.append(best[1])
        steps.append(("enter", *best[1:]))
        while (weakest := max(trials(chosen)))[0] > 0.1:
            chosen.remove(weakest[1])
            steps.append(("remove", *weakest[1:]))
    return steps


def test_stepwise_selection_enters_and_removes():
    data, rng = book(1500), np.random.default_rng(3)
    data = data.assign(blend=1.1 * data.x1 - 0.7 * data.x2 + rng.normal(scale=0.6, size=1500), noise=rng.random(1500))
    features = ["noise", "housing", "x1", "x2", "blend"]
    expected = forward_selection(data, features)
    assert ("remove", "blend") in [step[:2] for step in expected]
    steps = checked("stepwise", data, features=features, regression="forward_lr").tables["steps"]
    for step, row in zip(expected, steps, strict=True):
        assert [row[key] for key in ("action", "term", "chi2", "minus2ll", "accuracy")] == approx(step, abs=1e-5)


def test_stepwise_selection_finds_the_signal_among_many_candidates():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 20))).add_prefix("noise")
    found = checked("stepwise", book(1500).join(noise), features=[*noise, "x2", "x1"], regression="forward_lr")
    assert cells(found, "steps", "term")[:2] == ["x1", "x2"]


def test_with_no_score_the_development_fit_scores_all_but_unseen_levels():
    dev, oot = book(1000), book(800, seed=2)
    dev.loc[:39, "x1"], oot.loc[2:9, "x1"], oot.loc[:1, "housing"], oot.loc[20, "x2"] = np.nan, np.nan, "boat", np.nan
    results = review(pair(dev, oot), score=None, features=FEATURES, samples=SAMPLES)

    def filled(data):
        return data.assign(gap=data.x1.isna() * 1.0).fillna(dev[["x1", "x2"]].median())

    fit = fitted(filled(dev), FORMULA + " + gap")
    rows = keyed(result(results, "wald"), "coefficients", "term")
    assert [rows[term]["estimate"] for term in ("(intercept)", "x1", "x1: (missing)")] == approx(
        list(fit.params[["Intercept", "x1", "gap"]])
    )
    p = fit.predict(filled(oot[2:]))
    assert [sample.rows_used for sample in results.samples] == [1000, 798]
    assert result(results, "auc", "oot").values["auc"] == approx(roc_auc_score(oot.y[2:], p))
    assert result(results, "calibration_level", "oot").values["expected"] == approx(p.sum())
    assert "It cannot score 2 rows of oot, which have a category unseen in development." in results.limitations[:2]


def test_rows_lost_to_the_fit_lead_the_limitations():
    dev = book(1000).assign(y=lambda data: data.y.where(data.index >= 300))
    results = review(pair(dev, book(2000, seed=2)), score=None, features=FEATURES, samples=SAMPLES)
    assert results.limitations[0].startswith("Without dates, the samples may be a random split")
    assert results.limitations[1] == "The model is fitted on 700 of 1,000 rows."


def test_a_sparse_candidate_that_is_not_selected_costs_no_rows():
    data = book(1500).assign(sparse=lambda data: np.where(data.index < 60, np.sin(data.index), np.nan))
    selection = {"selection": "forward_lr", "p_enter": 0.001, "p_remove": 0.002}
    found = checked("wald", data, score=None, features=["x1", "sparse"], regression=selection)
    assert cells(found, "coefficients", "estimate") == approx(list(fitted(data, "y ~ x1").params))


@pytest.mark.parametrize(("blanks", "borrowers", "marked"), [(4, 4, False), (5, 5, True), (12, 4, False)])
def test_a_few_missing_values_get_no_term_of_their_own(blanks, borrowers, marked):
    data = book(600)
    data.loc[: blanks - 1, "x1"] = np.nan
    data.loc[: blanks - 1, "id"] = [f"b{k % borrowers}" for k in range(blanks)]
    results = review(data, features=["x1"], id="id")
    assert ("x1: (missing)" in cells(result(results, "wald"), "coefficients", "term")) == marked
    assert result(results, "estimation").values["observations"] == approx(600)


@pytest.mark.parametrize("further", [0, 10])
def test_features_that_are_missing_together_do_not_repeat_each_other(further):
    data = book(3000)
    data.loc[:999, "x1"], data.loc[: 999 + further, "x2"] = np.nan, np.nan
    results = review(data, score=None, features=FEATURES)
    assert (result(results, "vif").status, "COLLINEAR" in causes(results)) == ("pass", False)


@pytest.mark.parametrize("policy", ["standard", "strict"])
def test_a_refit_is_information_unless_the_config_sets_the_regression(policy):
    data = book(2000).assign(twin=lambda data: data.x1 + 0.05 * np.sin(99 * data.x2))
    config = {"features": ["x1", "x2", "twin"], "policy": policy}
    plain, judged = review(data, **config), review(data, **config, **JUDGED)
    assert {result(plain, check).status for check in ("estimation", "omnibus", "wald", "vif")} == {"info"}
    assert set(cells(result(plain, "vif"), "features", "status")) == {"info"}
    assert not {"COLLINEAR", "IDLE-INPUT"} & set(causes(plain))
    assert (result(judged, "vif").status, sorted(named(judged, "COLLINEAR"))) == ("fail", ["twin", "x1"])
    for results in (plain, judged):
        assert review(data, **results.config).checks == results.checks


@pytest.mark.parametrize(("score", "status"), [("pd", "warn"), (None, "fail")])
@pytest.mark.parametrize("selection", ["enter", "forward_lr"])
def test_complete_separation_is_named_and_nothing_is_printed(score, status, selection):
    data = book(300).assign(y=lambda data: (data.x1 + data.x2 > 1).astype(int))
    results = review(data, score=score, features=FEATURES, regression=selection)
    assert (result(results, "estimation").status, "NO-FIT" in causes(results)) == (status, True)
    for check in ["wald", "omnibus", "model_fit", "fitted_limits", *["auc"] * (score is None)]:
        found = result(results, check)
        assert (found.status, found.values, found.tables) == ("not_assessed", {}, {})
        assert "separation" in found.summary


def test_quasi_separation_withholds_one_coefficient_and_keeps_the_rest():
    data = book(600)
    data.loc[data.housing == "rent", "y"] = 0
    results, fit = review(data, features=FEATURES, **JUDGED), fitted(data[data.housing != "rent"])
    rows = keyed(result(results, "wald"), "coefficients", "term")
    assert [rows["housing: rent"][key] for key in ("estimate", "se", "odds_ratio", "p_value")] == [None] * 4
    assert (rows["x1"]["estimate"], rows["x1"]["se"]) == approx((fit.params.x1, fit.bse.x1), rel=1e-4)
    assert ("rent" in result(results, "estimation").summary, named(results, "SEPARATION")) == (True, ["housing"])


def test_separation_in_the_reference_level_names_that_level():
    data = book(600)
    data.loc[data.housing == "free", "y"] = 0
    results, fit = review(data, features=FEATURES), fitted(data[data.housing != "free"])
    rows = keyed(result(results, "wald"), "coefficients", "term")
    assert (rows["x1"]["estimate"], rows["x1"]["se"]) == approx((fit.params.x1, fit.bse.x1), rel=1e-4)
    assert "free" in result(results, "estimation").summary


@pytest.mark.parametrize("extra", ["x1", "x1 - 1000 * x2 + 5", "(housing == 'own') * 1.0"])
def test_a_redundant_feature_is_named_and_dropped(extra):
    data = book(600).assign(extra=lambda data: data.eval(extra))
    results = review(data, features=[*FEATURES, "extra"], **JUDGED)
    assert cells(result(results, "wald"), "coefficients", "estimate") == approx(list(fitted(data).params[ORDER]))
    assert ("extra" in result(results, "estimation").summary, named(results, "COLLINEAR")) == (True, ["extra"])


@pytest.mark.parametrize(("factor", "status"), [(4.9, "pass"), (5.1, "warn"), (9.9, "warn"), (10.1, "fail")])
def test_the_rule_for_variance_inflation(factor, status):
    a, b = np.tile([1, 1, -1, -1], 100), np.tile([1, -1], 200)
    found = checked("vif", book(400).assign(x1=a, x2=(factor - 1) ** 0.5 * a + b), features=["x1", "x2"], **JUDGED)
    assert (found.values["largest"], found.status) == (approx(factor), status)


def test_features_without_signal_fail_the_omnibus_test_in_one_finding():
    results = review(book(400).assign(y=np.tile([1, 0], 200), x1=np.arange(400) // 2), features=["x1"], **JUDGED)
    assert (result(results, "omnibus").status, result(results, "wald").status) == ("fail", "warn")
    assert {"omnibus", "wald"} in [set(finding.checks) for finding in results.findings]


@pytest.mark.parametrize("value", [1e4, 999_999, 1e9])
def test_one_huge_value_in_a_feature_does_not_stop_the_fit(value):
    data = book(1000)
    data.loc[0, ["x1", "y"]] = [value, 1]  # fitted so surely that it adds nothing to the likelihood
    fit, results = fitted(data[1:]), review(data, features=FEATURES, **JUDGED)
    assert result(results, "estimation").status == "pass"
    assert cells(result(results, "wald"), "coefficients", "estimate") == approx(list(fit.params[ORDER]), rel=1e-4)


def test_a_huge_value_against_the_trend_flattens_the_slope():
    data = book(1000)
    data.loc[0, ["x1", "y"]] = [999_999, 0]
    expected = fitted(data.assign(x1=data.x1 / 1e5)).llf
    assert checked("model_fit", data, features=FEATURES).values["minus2ll"] == approx(-2 * expected)


def test_separation_is_reported_exactly_where_a_linear_programme_finds_it():
    kinds = set()
    for seed in range(24):
        data = book(25, seed, base=-1).assign(x2=lambda data: (data.x2 > 1) * 1.0)
        signed = smf.logit(FORMULA, data).exog * (2 * data.y.to_numpy()[:, None] - 1)
        complete = linprog(0 * signed[0], -signed, -np.ones(25), bounds=(None, None)).success
        partial = linprog(-signed.sum(axis=0), -signed, np.zeros(25), bounds=(-1, 1)).fun < -1e-6
        found = causes(review(data, features=FEATURES, **EXACT, **JUDGED, **only("estimation")))
        assert ("NO-FIT" in found, "SEPARATION" in found) == (complete, partial and not complete), seed
        kinds.add((complete, partial))
    assert len(kinds) == 3


def test_a_fit_that_runs_out_of_steps_is_named_and_prints_no_coefficient(monkeypatch):
    monkeypatch.setattr("validator.stats.logistic.MOST_STEPS", 2)
    results = review(book(500), score=None, features=["x1", "x2"])
    assert results.verdict == "fail"
    assert "does not converge" in result(results, "estimation").summary
    assert (result(results, "wald").status, result(results, "wald").tables) == ("not_assessed", {})


def test_too_many_covariate_patterns_are_not_assessed(monkeypatch):
    monkeypatch.setattr("validator.models.regression.MOST_PATTERNS", 100)
    found = result(review(book(500), features=["x1"]), "deviance")
    assert found.status == "not_assessed" and "too many" in found.summary
