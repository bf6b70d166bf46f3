"""Calibration, grades, segments and periods, against statsmodels, scikit-learn, scipy and pandas."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from alone import alone
from pytest import approx
from reviews import EXACT, FULL, GRADES, SAMPLES, book, cells, checked, frame, from_counts, keyed, pair, result, review
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression
from statsmodels.stats.multitest import multipletests

COUNTS = {"events": "d", "trials": "n"}
SAMPLING = {"column": "w", "kind": "sampling"}


@pytest.fixture(scope="module")
def case():
    dev, oot = book(), book(seed=2, risk=1.15, shift=0.2)
    return oot, review(pair(dev, oot), **FULL), dev


def recalibrated(data, **options):
    return sm.GLM(data.y, sm.add_constant(logit(data.pd.to_numpy())), sm.families.Binomial(), **options)


def hosmer_lemeshow(data):
    groups = data.groupby(pd.qcut(data.pd, 10, duplicates="drop"), observed=True)
    n, observed, expected = groups.size(), groups.y.sum(), groups.pd.sum()
    return n, observed, expected, (observed - expected) ** 2 / (expected * (1 - expected / n))


def test_level(case):
    data, results, _ = case
    values, observed, expected = result(results, "calibration_level").values, data.y.sum(), data.pd.sum()
    shift = sm.GLM(data.y, np.ones(len(data)), sm.families.Binomial(), offset=logit(data.pd)).fit().params.iloc[0]
    limits = stats.beta.ppf([0.025, 0.975], observed + 0.5, len(data) - observed + 0.5) / data.pd.mean()
    keys = "observed", "expected", "ratio", "intercept", "ratio_low", "ratio_high"
    assert [values[key] for key in keys] == approx([observed, expected, observed / expected, shift, *limits])
    z = (observed - expected) / (data.pd * (1 - data.pd)).sum() ** 0.5
    assert stats.norm.isf(values["p_value"] / 2) == approx(z, rel=0.04)


@pytest.mark.parametrize(("n", "stretch"), [(500, 1), (500, 3), (500, -1), (60_000, 0.5)])
def test_slope(n, stretch):
    data = book(n).assign(pd=lambda data: expit(stretch * logit(data.pd)))
    fit, values = recalibrated(data).fit(tol=1e-12), alone("calibration_slope", data).values
    assert [values[key] for key in ("intercept", "slope", "se", "low", "high")] == approx(
        [*fit.params, fit.bse.iloc[1], *fit.conf_int().iloc[1]], rel=1e-5
    )


@pytest.mark.parametrize(
    ("y", "p", "word"),
    [
        ([0, 0, 1, 1], [0.1, 0.2, 0.8, 0.9], "separation"),
        ([1, 1, 0, 0], [0.1, 0.2, 0.8, 0.9], "separation"),
        ([0, 0, 1, 1], [0.1, 0.5, 0.5, 0.9], "separation"),
        ([0, 1, 0, 1], [0.3] * 4, "same"),
    ],
)
def test_a_slope_that_does_not_exist_is_not_printed(y, p, word):
    found = checked("calibration_slope", frame(y=y, pd=p))
    assert (found.status, found.values, word in found.summary) == ("not_assessed", {}, True)


def test_spiegelhalter_and_the_brier_decomposition(case):
    data, results, _ = case
    y, p = data.y, data.pd
    z = ((y - p) * (1 - 2 * p)).sum() / ((1 - 2 * p) ** 2 * p * (1 - p)).sum() ** 0.5
    assert result(results, "spiegelhalter").values == approx({"z": z, "p_value": 2 * stats.norm.sf(abs(z))})
    score, best = (metrics.brier_score_loss(y, q) for q in (p, IsotonicRegression().fit_transform(p, y)))
    values, uncertainty = dict(result(results, "brier").values), y.var(ddof=0)
    excess = (y - p) ** 2 - (y - y.mean()) ** 2
    assert values == approx(
        {
            "brier": score,
            "log_loss": metrics.log_loss(y, p),
            "skill": 1 - score / uncertainty,
            "miscalibration": score - best,
            "discrimination": uncertainty - best,
            "uncertainty": uncertainty,
            "p_value": stats.norm.sf(excess.mean() / excess.sem()),
        }
    )


@pytest.mark.parametrize(("n", "places"), [(1003, 12), (1001, 12), (800, 2), (800, 1)])
@pytest.mark.parametrize(("role", "spent"), [("development", 2), ("validation", 0)])
def test_hosmer_lemeshow(n, places, role, spent):
    data = book(n).assign(pd=lambda data: data.pd.round(places).clip(0.005, 0.995))
    found, (size, observed, expected, terms) = (
        alone("hosmer_lemeshow", data, samples={"all": {"role": role}}),
        hosmer_lemeshow(data),
    )
    for key, column in {"n": size, "observed": observed, "expected": expected, "chi2": terms}.items():
        assert cells(found, "groups", key) == approx(list(column))
    df = len(size) - spent
    assert [found.values[key] for key in ("statistic", "groups", "df", "p_value")] == approx(
        [terms.sum(), len(size), df, stats.chi2.sf(terms.sum(), df)]
    )
    assert any("not 10" in note for note in found.notes) == (len(size) < 10)


@pytest.mark.parametrize(
    ("blocks", "groups"),
    [([25, 5, 5, 14, 3, 8, 20, 4, 6, 7, 3], [30, 19, 3, 8, 20, 10, 10]), ([20, 20, 20], [20, 20, 20])],
)
def test_hosmer_lemeshow_groups_under_ties(blocks, groups):
    data = from_counts((0.05 * (k + 1), 1, n) for k, n in enumerate(blocks))
    assert cells(alone("hosmer_lemeshow", data, **EXACT), "groups", "n") == groups


def test_an_oversampled_book_has_the_variance_of_its_rows():
    data = book(20_000, base=-3.5)
    data = data[(data.y == 1) | (data.index % 10 == 0)].assign(w=lambda data: np.where(data.y, 1, 10))
    results, (y, p, w) = review(data, weight=SAMPLING), (data.y, data.pd, data.w)
    variance = w * p * (1 - p) * ((1 - p) + 10 * p)
    z = (w * (y - p) * (1 - 2 * p)).sum() / ((1 - 2 * p) ** 2 * variance).sum() ** 0.5
    assert result(results, "spiegelhalter").values["z"] == approx(z)
    level = 2 * stats.norm.sf(abs((w * (y - p)).sum()) / variance.sum() ** 0.5)
    assert result(results, "calibration_level").values["p_value"] == approx(level, abs=0.03)
    fit, slope = recalibrated(data, var_weights=w).fit(cov_type="HC0"), result(results, "calibration_slope").values
    assert (slope["slope"], slope["se"]) == approx((fit.params.iloc[1], fit.bse.iloc[1]), rel=1e-5)


def test_the_slope_of_a_panel_has_nearly_the_cluster_robust_error():
    data = book(1500).sample(5000, replace=True, random_state=1, ignore_index=True)
    fit = recalibrated(data).fit(cov_type="cluster", cov_kwds={"groups": data.id.factorize()[0]})
    assert alone("calibration_slope", data, id="id").values["se"] == approx(fit.bse.iloc[1], rel=0.1)


SCALING = {"base_score": 600, "base_odds": 50, "pdo": 20}
FACTOR = 20 / np.log(2)


@pytest.mark.parametrize(
    ("form", "convert"),
    [
        ({"kind": "percent"}, lambda p: 100 * p),
        ({"kind": "percent", "higher": "safer"}, lambda p: 100 - 100 * p),
        ({"higher": "safer"}, lambda p: 1 - p),
        ({"kind": "log_odds"}, logit),
        ({"kind": "log_odds", "higher": "safer"}, lambda p: -logit(p)),
        ({"kind": "points", "higher": "safer", "scaling": SCALING}, lambda p: 600 + FACTOR * np.log((1 - p) / p / 50)),
        (
            {"kind": "points", "higher": "riskier", "scaling": SCALING},
            lambda p: 600 - FACTOR * np.log((1 - p) / p / 50),
        ),
    ],
)
def test_every_scale_states_the_same_probabilities(form, convert):
    data = book(500)
    results = review(data.assign(pd=convert(data.pd)), score={"column": "pd", **form})
    assert result(results, "auc").values["auc"] == approx(metrics.roc_auc_score(data.y, data.pd))
    assert result(results, "brier").values["log_loss"] == approx(metrics.log_loss(data.y, data.pd))
    assert result(results, "hosmer_lemeshow").values["statistic"] == approx(hosmer_lemeshow(data)[3].sum())
    half = result(results, "classification").tables["cutoffs"][0]
    assert (half["cutoff"], half["tp"]) == approx((convert(0.5), data.y[data.pd >= 0.5].sum()))
    assert result(results, "score_values").status == "pass"


@pytest.mark.parametrize(
    "check", ["calibration_level", "calibration_slope", "hosmer_lemeshow", "brier", "spiegelhalter"]
)
def test_points_without_scaling_state_no_probability(check):
    found = checked(check, book(200), score={"column": "pd", "kind": "points", "higher": "riskier"})
    assert (found.status, "scaling" in found.summary) == ("not_assessed", True)


@pytest.mark.parametrize("correlation", [0, 0.05])
def test_a_table_of_counts_by_grade(correlation):
    data = frame(grade=["AAA", "A", "B", "C"], pd=[1e-5, 0.015, 0.05, 0.2], n=[100, 1000, 400, 90], d=[0, 20, 45, 17])
    order = {"column": "grade", "order": ["AAA", "AA", "A", "B", "C"]}
    results = review(data, target=COUNTS, grade=order, thresholds={"grade_backtest": {"correlation": correlation}})
    found = result(results, "grade_backtest")
    rows = keyed(found, "grades", "grade")
    assert (list(rows), rows["AA"]["n"], rows["AA"]["status"]) == (order["order"], 0, "not_assessed")
    rows = pd.DataFrame(rows.values()).drop(index=1)
    assert rows[["n", "events", "mean_pd"]].to_numpy() == approx(data[["n", "d", "pd"]].to_numpy())
    assert list(rows.jeffreys_p) == approx(stats.beta.cdf(data.pd, data.d + 0.5, data.n - data.d + 0.5))
    nodes, weights = np.polynomial.hermite_e.hermegauss(100)
    p = stats.norm.cdf((stats.norm.ppf(data.pd) - correlation**0.5 * nodes[:, None]) / (1 - correlation) ** 0.5)
    above, below = (
        weights @ tail / weights.sum()
        for tail in (stats.binom.sf(data.d - 1, data.n, p), stats.binom.cdf(data.d, data.n, p))
    )
    assert list(rows.binomial_p) == approx(above, rel=1e-4)
    two_sided = np.minimum(1, 2 * np.minimum(above, below))
    assert list(rows.p_value) == approx(multipletests(two_sided, method="holm")[1], rel=1e-4)
    # Jeffreys' test rejects the first grade, which has no defaults at all.
    assert rows.jeffreys_p[0] < 0.05
    # No grade rules out 1.25 times its PD, even with independent rows. Only B, at 45 against 20, proves a miss.
    assert (stats.beta.ppf(0.95, data.d + 1, data.n - data.d) > 1.25 * data.pd).all()
    assert list(rows.status) == ["inconclusive"] * 2 + ["inconclusive" if correlation else "fail", "inconclusive"]
    assert found.values["portfolio_jeffreys_p"] == approx(stats.beta.cdf(data.pd @ data.n / 1590, 82.5, 1508.5))
    expanded = from_counts(zip(data.pd, data.d, data.n, strict=True))
    assert result(results, "auc").values["auc"] == approx(metrics.roc_auc_score(expanded.y, expanded.pd))
    assert (results.samples[0].observations, results.samples[0].events) == (1590, 82)


def test_bounds_are_given_where_defaults_are_few_and_grades_are_not_sorted_as_text(case):
    data = frame(grade=["2", "10", "1"], pd=[0.002, 0.01, 0.001], n=[400, 300, 100], d=[2, 1, 0])
    found = checked("pluto_tasche", data, target=COUNTS, grade="grade")
    assert cells(found, "bounds", "grade") == ["1", "2", "10"]
    assert cells(found, "bounds", "bound") == approx([0.008332, 0.009519, 0.012903], abs=5e-7)
    assert "pluto_tasche" not in {one.id for one in case[1].checks}


def test_concentration_counts_empty_grades():
    data = book(500)
    squares = (data.grade.value_counts(normalize=True) ** 2).sum()
    values = alone("grade_concentration", data, grade={"column": "grade", "order": [*GRADES, "G", "H"]}).values
    assert [values[key] for key in ("herfindahl", "index", "cv")] == approx(
        [squares, 1 + np.log(squares) / np.log(8), (8 * squares - 1) ** 0.5]
    )


def test_migration_keeps_exits_in_their_rows_total():
    moves = {"A": [80, 15, 5, 25], "B": [10, 70, 20, 0], "C": [2, 18, 80, 0], None: [9, 9, 9, 0]}
    data = pd.DataFrame(
        {"previous": before, "grade": now, "pd": 0.1, "y": k % 2}
        for before, counts in moves.items()
        for now, count in zip(["A", "B", "C", None], counts, strict=True)
        for k in range(count)
    )
    found = checked(
        "grade_migration", data, grade={"column": "grade", "order": list("ABC"), "previous": "previous"}, **EXACT
    )
    assert found.values == approx(
        {
            "unchanged": 230 / 325,
            "riskier": 40 / 325,
            "safer": 30 / 325,
            "upper_bandwidth": 0.75,
            "lower_bandwidth": 0.64,
        }
    )
    assert cells(found, "migration", "to A") == approx([80 / 125, 0.1, 0.02])
    z = {(row["previous"], row["grade"]): row["z"] for row in found.tables["cells"]}
    assert z["A", "C"] == approx(10 / (20 - 100 / 125) ** 0.5)


@pytest.mark.parametrize(
    ("check", "table", "keys"),
    [
        ("segments", "segments", ["level"]),
        ("periods", "periods", ["period"]),
        ("segment_grid", "cells", ["level", "period"]),
    ],
)
def test_breakdowns(case, check, table, keys):
    data, results, _ = case
    groups = data.assign(level=data.region, period=data.month.str[:7]).groupby(keys)
    rows = result(results, check).tables[table]
    assert len(rows) == len(groups)
    for row, (names, part) in zip(rows, groups, strict=True):
        assert tuple(row[key] for key in keys) == names
        assert [row[key] for key in ("n", "events", "expected", "gap", "auc")] == approx(
            [
                len(part),
                part.y.sum(),
                part.pd.sum(),
                part.y.sum() / part.pd.sum() - 1,
                metrics.roc_auc_score(part.y, part.pd),
            ]
        )


def test_the_normal_test_over_periods(case):
    data, results, _ = case
    t = stats.ttest_1samp((data.y - data.pd).groupby(data.month).mean(), 0, alternative="greater")
    assert result(results, "normal_test").values == approx(
        {"z": t.statistic, "p_value": stats.norm.sf(t.statistic), "student_p": t.pvalue, "periods": 6}
    )


@pytest.mark.parametrize("y", [0, 1])
def test_a_segment_of_one_class_has_no_auc_and_blanks_are_a_segment(y):
    data = book(1000)
    data.loc[:2, ["region", "y"]] = [None, y]
    rows = keyed(checked("segments", data, segments=["region"], **EXACT), "segments", "level")
    assert [rows["(missing)"][key] for key in ("n", "auc", "auc_status")] == [3, None, "not_assessed"]
    assert rows["east"]["auc"] > 0.7


def test_the_scores_psi(case):
    oot, results, dev = case
    edges = [-np.inf, *np.quantile(dev.pd, np.arange(1, 10) / 10), np.inf]
    e, a = (pd.cut(data.pd, edges).value_counts(normalize=True, sort=False).to_numpy() for data in (dev, oot))
    found, index = result(results, "psi"), stats.entropy(a, e) + stats.entropy(e, a)
    assert cells(found, "bins", "share") == approx(a)
    assert found.values == approx(
        {
            "psi": index,
            "bins": 10,
            "empty_cells": 0,
            "p_value": stats.chi2.sf(index * 1500, 9),
            "chance_limit": stats.chi2.isf(0.01, 9) / 1500,
            "baseline": "dev",
            "since": None,
        }
    )


def test_indeterminate_outcomes_stay_in_the_psi():
    dev, oot = book(500), book(500)
    oot.loc[oot.pd > oot.pd.median(), "y"] = 2
    target = {"column": "y", "event": "1", "non_event": "0", "indeterminate": "2"}
    results = review(pair(dev, oot), samples=SAMPLES, target=target)
    assert (result(results, "psi").values["psi"], results.samples[1].rows_used) == (approx(0), 250)


@pytest.mark.parametrize("moved", [0.01, 0.9])
def test_a_score_that_was_constant_and_has_moved_is_seen(moved):
    found = checked("psi", pair(book(200).assign(pd=0.1), book(200).assign(pd=moved)), samples=SAMPLES)
    assert (found.status, found.values["empty_cells"]) == ("warn", 2)
