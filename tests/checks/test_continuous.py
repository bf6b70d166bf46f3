"""LGD, CCF and amounts: figures against hand calculations and oracles, verdicts, words and disclosure."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from losses import FULL_LGD, recoveries, review_lgd
from reviews import EXACT, SAMPLES, causes, cells, frame, keyed, pair, result, sentences
from scipy import stats

from validator.errors import ConfigError, DataError
from validator.outcomes import continuous
from validator.stats.continuous import RankTable, concordance

EDGES = [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
WHOLE_SAMPLE = ["mean_test", "errors", "fit_line", "gauc", "concordance"]


def figures(results):
    return {(check, key): value for check in WHOLE_SAMPLE for key, value in result(results, check).values.items()}


def influences(ranked, by):
    """By pairs: the concordance of `ranked` among rows that differ in `by`, and each row's share in its error."""
    signs = [np.sign(np.subtract.outer(*[np.asarray(column)] * 2)) for column in (ranked, by)]
    net, partners = (signs[0] * signs[1]).sum(1), np.abs(signs[1]).sum(1)
    somers_d = net.sum() / partners.sum()
    return (somers_d + 1) / 2, (net - somers_d * partners) / partners.sum()


def test_five_rows_by_hand():
    data = frame(p=[0.1, 0.1, 0.3, 0.5, 0.5], y=[0, 0.4, 0.2, 0.4, 1], w=[1, 1, 2, 2, 4])
    results = review_lgd(data, exposure="w", **EXACT)
    expected = {
        ("mean_test", "variance"): 0.08,
        ("mean_test", "t"): 0.790569,
        ("mean_test", "p_understated"): 0.236714,
        ("gauc", "gauc"): 13 / 16,
        ("gauc", "se"): 0.157029,
        ("concordance", "concordance"): (1 + 5 / 9) / 2,
        ("concordance", "se"): 0.113150,
        ("concordance", "spearman"): 0.648886,
        ("concordance", "clar"): 0.8,
        ("concordance", "loss_capture"): 15 / 22,
        ("errors", "mae"): 0.22,
        ("errors", "r2"): 0.339286,
        ("errors", "loss_shortfall"): 9 / 28,
        ("errors", "weighted_mad"): 0.28,
        ("fit_line", "slope"): 1.25,
    }
    assert {key: figures(results)[key] for key in expected} == pytest.approx(expected, abs=1e-6)
    assert {result(results, check).status for check in ("mean_test", "concordance", "fit_line")} == {"inconclusive"}


@pytest.mark.parametrize("seed", range(3))
def test_figures_agree_with_scipy_statsmodels_and_every_pair(seed):
    data = recoveries(400, seed).round({"p": 1 + seed})
    data.loc[:20, "y"] += np.random.default_rng(seed).normal(size=21)
    got = figures(review_lgd(data))
    test = stats.ttest_rel(data.y, data.p, alternative="greater")
    line = sm.OLS(data.y, sm.add_constant(data.p)).fit(cov_type="HC0")
    banded, banded_shares = influences(data.p, np.digitize(data.y, EDGES))
    gauc, gauc_shares = influences(np.digitize(data.y, EDGES), np.digitize(data.p, EDGES))
    expected = {
        ("mean_test", "t"): test.statistic,
        ("mean_test", "p_understated"): test.pvalue,
        ("fit_line", "slope"): line.params.p,
        ("fit_line", "intercept"): line.params.const,
        ("fit_line", "se"): line.bse.p,
        ("concordance", "spearman"): stats.spearmanr(data.y, data.p).statistic,
        ("concordance", "concordance"): banded,
        ("concordance", "se"): np.linalg.norm(banded_shares),
        ("gauc", "gauc"): gauc,
        ("gauc", "se"): np.linalg.norm(gauc_shares),
    }
    assert {key: got[key] for key in expected} == pytest.approx(expected)


def test_with_two_bands_concordance_is_the_auc():
    counts = np.array([[3.0, 1], [2, 2], [1, 4]])
    assert concordance(RankTable(counts, counts)).value == pytest.approx((2 * 3 + 4 * 5 + (3 + 4 + 4) / 2) / (6 * 7))


def test_frequency_weights_row_order_and_per_cent_change_nothing():
    data = recoveries(300).round({"p": 3}).assign(w=lambda rows: 1 + rows.index % 3)
    repeated = data.loc[data.index.repeat(data.w)].sample(frac=1, random_state=0)
    expected = pytest.approx(figures(review_lgd(repeated)))
    assert figures(review_lgd(data, weight={"column": "w", "kind": "frequency"})) == expected
    in_per_cent = repeated.assign(y=(100 * repeated.y).round(1), p=(100 * repeated.p).round(1))
    units = {"target": {"column": "y", "percent": True}, "score": {"column": "p", "kind": "percent"}}
    assert figures(review_lgd(in_per_cent, **units)) == expected
    with pytest.raises(DataError, match="add `percent: true` to target and score"):
        review_lgd(in_per_cent)


def test_sampling_weights_and_repeated_borrowers_add_no_certainty():
    data = recoveries(400)
    plain = figures(review_lgd(data))
    weighted = figures(review_lgd(data.assign(w=50), weight={"column": "w", "kind": "sampling"}))
    repeated = figures(review_lgd(pd.concat([data] * 4), id="id"))
    for key in [("mean_test", "t"), ("concordance", "se"), ("gauc", "se"), ("fit_line", "se")]:
        assert weighted[key] == pytest.approx(plain[key])
        assert repeated[key] == pytest.approx(plain[key], rel=0.002)


def test_ranks_in_cells_are_close_to_exact_ones(monkeypatch):
    data = recoveries(3000)
    exact = figures(review_lgd(data))
    monkeypatch.setattr(continuous, "EXACT_RANKS", 500)
    assert figures(review_lgd(data)) == pytest.approx(exact, abs=1e-4)


def test_values_outside_are_counted_and_bounded_only_when_asked():
    data = recoveries(400)
    data.loc[:9, "y"], data.loc[10:16, "y"] = -0.5, 1.5
    results = review_lgd(data, type="ccf")
    assert result(results, "realised_values").values == {"below_zero": 10, "above_one": 7, "estimates_outside": 0}
    assert results.samples[0].mean_actual == pytest.approx(data.y.mean())
    bounded = review_lgd(data, type="ccf", target={"column": "y", "floor": 0, "cap": 1})
    assert result(bounded, "realised_values").values.items() >= {"below_zero": 10, "floored": 10, "capped": 7}.items()
    assert bounded.samples[0].mean_actual == pytest.approx(data.y.clip(0, 1).mean())


def test_an_amount_is_banded_at_the_reference_samples_deciles_in_any_unit():
    data = pair(recoveries(600), recoveries(600, seed=2))
    small, large = (data.assign(y=data.y * data.ead * unit, p=data.p * data.ead * unit) for unit in (1, 1e6))
    results = review_lgd(small, type="amount", samples=SAMPLES)
    edges = [float(f"{edge:.2g}") for edge in small[small["sample"] == "dev"].p.quantile(np.arange(1, 10) / 10)]
    later = small[small["sample"] == "oot"]
    assert cells(result(results, "pool_backtest"), "pools", "n") == np.bincount(np.digitize(later.p, edges)).tolist()
    in_millions = figures(review_lgd(large, type="amount", samples=SAMPLES))
    for key in [("mean_test", "t"), ("gauc", "gauc"), ("concordance", "concordance"), ("fit_line", "se")]:
        assert in_millions[key] == pytest.approx(figures(results)[key])


def test_a_challenger_is_paired_row_by_row():
    data = recoveries(500)
    values = result(review_lgd(data, challenger="rival"), "challenger").values
    (own, own_shares), (rival, rival_shares) = (influences(data[p], np.digitize(data.y, EDGES)) for p in ("p", "rival"))
    assert values["z"] == pytest.approx((own - rival) / np.linalg.norm(own_shares - rival_shares))
    assert values["brier_difference"] == pytest.approx(((data.y - data.p) ** 2 - (data.y - data.rival) ** 2).mean())


def test_a_sound_model_passes_in_its_own_words():
    results = review_lgd(pair(recoveries(), recoveries(seed=2)), **FULL_LGD)
    assert (results.verdict, results.model.type) == ("pass", "lgd")
    assert {"segments", "periods", "segment_grid", "challenger", "psi", "exposure"} <= {
        one.id for one in results.checks
    }
    prose = " ".join(text for text in sentences(results) if " " in text)
    assert re.findall(r"(?i)\b(?:defaults?|PD|Hosmer|Brier|events?|grades?|probabilit\w+|model file)\b", prose) == []
    assert "no out-of-time test" in results.limitations[0] and "sets no thresholds" in results.limitations[1]
    later = recoveries(seed=2)
    east = later[later.region == "east"]
    row = keyed(result(results, "segments"), "segments", "level")["east"]
    assert row["t"] == pytest.approx(stats.ttest_rel(east.y, east.p).statistic)
    assert row["auc"] == pytest.approx(influences(east.p, np.digitize(east.y, EDGES))[0], abs=0.003)


@pytest.mark.parametrize(
    ("loss", "thresholds", "verdict", "title"),
    [
        (1.4, {}, "fail", "Estimated LGD understates losses overall"),
        (0.6, {}, "warn", "Estimated LGD overstates losses overall"),
        (0.6, {"mean_test": {"two_sided": True}}, "fail", "Estimated LGD overstates losses overall"),
    ],
)
def test_a_miss_in_level_is_one_finding(loss, thresholds, verdict, title):
    results = review_lgd(recoveries(loss=loss), grade="pool", segments="region", thresholds=thresholds)
    assert (results.verdict, [finding.title for finding in results.findings]) == (verdict, [title])


def test_faults_of_ranking_and_of_one_segment_are_named():
    data = recoveries(4000)
    assert causes(review_lgd(data.assign(p=0.7 - data.p)))[0] == "REVERSED"
    assert "WEAK" in causes(review_lgd(data.assign(p=data.y.mean())))
    east = data.region == "east"
    # A third of the book at 0.7 leaves the whole 1 ÷ 0.9 − 1 = 11% short, and that miss leads.
    findings = review_lgd(data.assign(p=data.p.mask(east, data.p * 0.7)), segments="region").findings
    assert [finding.title for finding in findings] == [
        f"Estimated LGD understates losses {where}" for where in ("overall", "for region = east")
    ]
    later = recoveries(4000, seed=2).assign(p=lambda rows: rows.rival)
    assert causes(review_lgd(pair(data, later), samples=SAMPLES))[0] == "DECLINE"


def test_a_small_pool_whose_variance_collapses_is_not_failed_by_it():
    cured = frame(y=[0.0] * 30, p=np.linspace(0.02, 0.021, 30), pool="P0")
    results = review_lgd(pd.concat([recoveries()[["y", "p", "pool"]], cured]), grade="pool")
    row = keyed(result(results, "pool_backtest"), "pools", "pool")["P0"]
    assert row["t"] < -100 and row["status"] == "inconclusive"


def test_a_pool_can_be_overridden():
    data = recoveries(4000)
    data = data.assign(p=data.p.mask(data.pool == "P1", data.p * 0.6))
    override = {"check": "pool_backtest", "grade": "P1", "status": "pass", "reason": "Closed", "approver": "Committee"}
    backtest = result(review_lgd(data, grade="pool", review={"overrides": [override]}), "pool_backtest")
    assert (backtest.status, backtest.override.status) == ("fail", "pass")


@pytest.mark.parametrize("config", [{}, {"grade": "pool"}])
@pytest.mark.parametrize("rows", [12, 60, 300])
def test_no_table_tells_of_a_few_rows(rows, config):
    data = recoveries(rows)
    data.loc[0, ["y", "p", "pool"]] = 7.654321, 0.987654, "P9"
    results = review_lgd(data, **config)
    table = pd.DataFrame(result(results, "gauc").tables["table"]).set_index("estimated").astype(float)
    pools = result(results, "pool_backtest").tables.get("pools", [])  # none, where the one row outweighs them all
    counts = [*table.to_numpy().ravel(), *(pool["n"] for pool in pools)]
    counts += [
        row[side] for row in result(results, "realised_values").tables["bands"] for side in ("estimated", "realised")
    ]
    assert not [n for n in counts if 0 < n < 5]
    assert table.n.sum() == rows and not (table.isna().sum(axis=1) == 1).any()
    assert result(results, "realised_values").values["above_one"] is None
    assert not re.search(r"7\.654|0\.98765|P9", results.model_dump_json())
    assert figures(results) == pytest.approx(figures(review_lgd(data, **config, **EXACT)))


@pytest.mark.parametrize("type", ["lgd", "amount"])
@pytest.mark.parametrize(
    ("y", "p", "status"), [(0.0, 0.0, "inconclusive"), (0.3, 0.3, "pass"), (1.0, 0.0, "fail"), (-0.2, -0.1, "warn")]
)
def test_constant_columns_crash_nothing(type, y, p, status):
    data = pair(recoveries(100), recoveries(100, seed=2)).assign(y=y, p=p)
    config = FULL_LGD | ({"exposure": None} if type == "amount" else {})
    assert result(review_lgd(data, type=type, **config), "mean_test").status == status


def test_a_monitoring_sample_and_open_windows_count_toward_stability():
    data = pair(recoveries(600), recoveries(600, seed=2).assign(y=np.nan))
    samples = SAMPLES | {"oot": {"where": {"sample": "oot"}, "role": "monitoring"}}
    results = review_lgd(data, **FULL_LGD | {"samples": samples, "target": {"column": "y", "floor": 0}})
    assert result(results, "psi").status == "pass" and results.samples[1].mean_actual is None
    data = recoveries(600)
    windowed = review_lgd(data, date="month", target={"column": "y", "window": 6, "as_of": "2025-12-31"})
    assert windowed.samples[0].mean_actual == pytest.approx(data.y[data.month < "2025-07"].mean())


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"cutoffs": [0.5]}, "cutoffs: is for a model of type pd, and model.type is lgd: it is about a cut-off"),
        ({"initial_auc": 0.7}, "Give initial_gauc"),
        ({"calibration": {"correlation": 0.1}}, "is about default rates"),
        ({"target": {"column": "y", "event": 1}}, "here the outcome is a number"),
        ({"score": {"column": "p", "kind": "log_odds"}}, "the score is the estimate itself"),
        ({"score": None, "features": ["x"]}, "the column with the model's estimates"),
        ({"target": {"column": "y", "floor": 1, "cap": 0}}, "must be under cap"),
        ({"type": "pd", "target": {"column": "y", "floor": 0}}, "lgd, ccf or amount, and model.type is pd"),
        ({"type": "amount", "target": {"column": "y", "percent": True}}, "is for a model of type lgd or ccf"),
    ],
)
def test_a_setting_that_does_not_fit_the_type_is_refused_with_the_reason(config, message):
    with pytest.raises(ConfigError, match=message):
        review_lgd(recoveries(50), **config)


def test_an_lgd_file_read_as_a_pd_points_to_the_type():
    with pytest.raises(DataError, match=r"set model\.type to lgd"):
        review_lgd(recoveries(200), type="pd")


def test_a_significant_gap_that_passes_says_why_and_too_high_a_total_is_an_excess():
    data = recoveries(400)
    assert "within the tolerance of 10%" in result(review_lgd(data.assign(y=1.04 * data.p)), "mean_test").summary
    assert (
        "an overestimate of 25.0%" in result(review_lgd(data.assign(y=0.8 * data.p), exposure="ead"), "errors").summary
    )
