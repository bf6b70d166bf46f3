"""Ranking, cut-offs and challengers, against pair counting, scikit-learn, scipy and statsmodels."""

import json

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from pytest import approx
from reviews import EXACT, SAMPLES, book, cells, checked, frame, from_counts, keyed, pair, result, review
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics
from statsmodels.stats.contingency_tables import Table2x2
from statsmodels.stats.multitest import multipletests

import validator
from validator.errors import DataError

Z = stats.norm.ppf(0.975)
POINTS = {"column": "pd", "kind": "points", "higher": "safer"}


def placements(y, score):
    """DeLong's components, from every pair."""
    y, score = np.asarray(y), np.asarray(score)
    wins = (np.sign(score[y == 1, None] - score[y == 0]) + 1) / 2
    return wins.mean(axis=1), wins.mean(axis=0)


def delong(components):
    return sum(one.var(ddof=1) / len(one) for one in components)


@pytest.fixture(scope="module", params=[12, 2], ids=["untied", "tied"])
def case(request):
    data = book(1000).round({"pd": request.param, "rival": request.param})
    data["noisy"] = expit(logit(data.rival.clip(0.001, 0.999)) + np.random.default_rng(0).normal(size=1000))
    config = {"cutoffs": [0.1, 0.3], "costs": {"false_negative": 7, "false_positive": 2}}
    return data, review(data, challenger=["rival", "noisy"], **config, **EXACT)


def test_auc_and_its_relatives(case):
    data, results = case
    signs = np.sign(data.pd[data.y == 1].to_numpy()[:, None] - data.pd[data.y == 0].to_numpy())
    c, d, t = ((signs == sign).sum() for sign in (1, -1, 0))
    area, variance = metrics.roc_auc_score(data.y, data.pd), delong(placements(data.y, data.pd))
    low, high = expit(logit(area) + np.array([-Z, Z]) * variance**0.5 / (area * (1 - area)))
    expected = {
        "auc": area,
        "variance": variance,
        "low": low,
        "high": high,
        "concordant": c,
        "discordant": d,
        "tied": t,
    }
    assert {key: result(results, "auc").values[key] for key in expected} == approx(expected)
    assert result(results, "somers_d").values == approx(
        {
            "somers_d": 2 * area - 1,
            "low": 2 * low - 1,
            "high": 2 * high - 1,
            "gamma": (c - d) / (c + d),
            "tau_a": (c - d) / (1000 * 999 / 2),
        }
    )


def test_a_worked_example():
    results = review(frame(y=[0, 0, 0, 0, 0, 1, 0, 1, 1, 1], pd=np.array([1, 1, 2, 2, 3, 3, 4, 4, 5, 2]) / 10))
    auc, ks = result(results, "auc").values, result(results, "ks").values
    assert (auc["auc"], auc["variance"], ks["ks"]) == approx((0.791667, 0.022222, 41.666667), abs=1e-6)


def test_ks_and_the_best_cutoffs(case):
    data, results = case
    fpr, tpr, cuts = metrics.roc_curve(data.y, data.pd, drop_intermediate=False)
    peak, depth = cuts[np.argmax(tpr - fpr)], (data.pd >= cuts[np.argmax(tpr - fpr)]).mean()
    gap = stats.ks_2samp(data.pd[data.y == 1], data.pd[data.y == 0], method="asymp").statistic
    decile = np.argmax([row["gap"] for row in result(results, "rank_order").tables["deciles"]]) + 1
    assert result(results, "ks").values == approx({"ks": 100 * gap, "decile": decile, "depth": depth, "score": peak})
    cost = (7 * (1 - tpr) * data.y.mean() + 2 * fpr * (1 - data.y.mean())).round(12)
    assert result(results, "classification").values == approx(
        {
            "youden_cutoff": peak,
            "youden_index": gap,
            "cost_cutoff": cuts[cost.argmin()],
            "cost_per_observation": cost.min(),
        }
    )


def test_flagging_nobody_can_cost_least():
    data = from_counts([(0.1, 1, 20), (0.2, 2, 20), (0.3, 3, 20)])
    values = checked("classification", data, costs={"false_negative": 1, "false_positive": 1}).values
    assert (values["cost_cutoff"], values["cost_per_observation"]) == (None, approx(0.1))


@pytest.mark.parametrize("cutoff", [0.1, 0.3])
def test_rates_and_ratios_at_a_cutoff(case, cutoff):
    data, results = case
    flagged = (data.pd >= cutoff).astype(int)
    tn, fp, fn, tp = metrics.confusion_matrix(data.y, flagged).ravel()
    square = Table2x2([[tp, fn], [fp, tn]])
    expected = {"tp": tp, "fp": fp, "fn": fn, "tn": tn, "specificity": tn / (tn + fp)}
    for key, name in {"accuracy": "accuracy", "sensitivity": "recall", "precision": "precision", "f1": "f1"}.items():
        expected[key] = getattr(metrics, f"{name}_score")(data.y, flagged)
    for key in ("odds_ratio", "risk_ratio", "log_odds_ratio", "log_risk_ratio"):
        name = key.replace("_ratio", "ratio")
        expected[key] = getattr(square, name)
        expected[f"{key}_low"], expected[f"{key}_high"] = getattr(square, f"{name}_confint")()
    row = keyed(result(results, "classification"), "cutoffs", "cutoff")[cutoff]
    assert {key: row[key] for key in expected} == approx(expected)


@pytest.mark.parametrize(
    ("score", "values", "cutoff"),
    [
        ("pd", [0.1, 0.3, 0.3, 0.7], 0.3),
        ({"column": "pd", "kind": "percent"}, [10, 29, 29, 70], 29),
        ({"column": "pd", "higher": "safer"}, [0.9, 0.7, 0.7, 0.3], 0.7),
        ({"column": "pd", "kind": "log_odds"}, [-2, 0, 0, 1], 0),
        (POINTS, [700, 600, 600, 500], 600),
    ],
)
def test_a_score_equal_to_the_cutoff_is_flagged(score, values, cutoff):
    (row,) = checked("classification", frame(y=[0, 0, 1, 1], pd=values), score=score, cutoffs=[cutoff], **EXACT).tables[
        "cutoffs"
    ]
    assert [row[key] for key in ("cutoff", "tp", "fp", "fn", "tn", "odds_ratio")] == [cutoff, 2, 1, 0, 1, None]


def test_with_no_cutoff_a_half_and_the_ks_peak_are_shown():
    found = checked("classification", frame(y=[0, 0, 1, 1], pd=[0.1, 0.2, 0.3, 0.4]), **EXACT)
    assert cells(found, "cutoffs", "cutoff") == [0.5, 0.3]
    assert cells(found, "cutoffs", "precision") == [None, 1]


def test_with_no_cutoff_the_summary_is_of_the_ks_peak_though_a_half_flags_somebody():
    found = checked("classification", frame(y=[0, 0, 1, 1], pd=[0.1, 0.2, 0.3, 0.6]), **EXACT)
    assert cells(found, "cutoffs", "sensitivity") == [0.5, 1]
    assert found.summary.startswith("At a cut-off of 0.3 (the KS peak), 2 of 2 defaults are flagged")


def test_the_decile_table():
    data = book(1000).sort_values("pd", ascending=False)
    y, found = data.y.to_numpy().reshape(10, 100), checked("rank_order", data, **EXACT)
    captured = y.sum(axis=1).cumsum() / y.sum()
    for key, expected in {
        "score": data.pd.to_numpy()[99::100],
        "n": [100] * 10,
        "events": y.sum(axis=1),
        "rate": y.mean(axis=1),
        "capture": captured,
        "lift": y.mean(axis=1) / y.mean(),
        "cumulative_lift": captured / np.arange(0.1, 1.05, 0.1),
        "gap": 100 * (captured - (1 - y).sum(axis=1).cumsum() / (1 - y).sum()),
    }.items():
        assert cells(found, "deciles", key) == approx(list(expected), abs=1e-9), key


@pytest.mark.parametrize(
    ("scores", "sizes"), [([0.01] * 8 + [0.2, 0.3], [1, 1, 8]), ([0.1] * 25 + [0.2] * 50 + [0.3] * 25, [25, 50, 25])]
)
def test_ties_stay_in_one_band(scores, sizes):
    found = checked("rank_order", frame(pd=scores, y=np.arange(len(scores)) % 2), **EXACT)
    assert (cells(found, "deciles", "n"), found.values["bands"]) == (sizes, 3)


@pytest.mark.parametrize("y", [[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0]])
def test_a_constant_score_separates_nothing_in_any_row_order(y):
    results = review(frame(y=y, pd=0.2))
    assert (result(results, "ks").values["ks"], result(results, "auc").values["auc"]) == (0, 0.5)


@pytest.mark.parametrize(("higher", "area", "ks", "status"), [("safer", 1, 100, "pass"), ("riskier", 0, 0, "fail")])
def test_the_declared_direction_is_never_flipped(higher, area, ks, status):
    results = review(frame(y=[1, 1, 0, 0] * 5, pd=[500, 550, 700, 750] * 5), score=POINTS | {"higher": higher})
    auc = result(results, "auc")
    assert (auc.values["auc"], result(results, "ks").values["ks"], auc.status) == (area, ks, status)
    assert ("reversed" in auc.summary) == (area == 0)


@pytest.mark.parametrize(("event", "area"), [("bad", 1), ("good", 0)])
def test_the_event_is_the_declared_label(event, area):
    data = frame(y=["good", "good", "bad", "bad"], pd=[0.1, 0.2, 0.8, 0.9])
    assert checked("auc", data, target={"column": "y", "event": event}).values["auc"] == area
    with pytest.raises(DataError, match="event"):
        review(data)


def test_every_output_carries_the_same_ks(tmp_path):
    data = frame(y=[0, 0, 1, 0, 1], pd=[0.1, 0.2, 0.3, 0.4, 0.5])  # both events and one of three others lie from 0.3
    validator.validate({"target": "y", "score": "pd"}, data=data).write(tmp_path, "html,pdf")
    stored = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))
    assert [one["values"]["ks"] for one in stored["checks"] if one["id"] == "ks"] == approx([200 / 3])
    assert "KS is 66.7" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "KS is 66.7" in " ".join(page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages)


def test_challengers_take_the_paired_test(case):
    data, results = case
    found, own, p_values = result(results, "challenger"), placements(data.y, data.pd), {}
    rows = keyed(found, "models", "model")
    for name in ("rival", "noisy"):
        ahead = [a - b for a, b in zip(own, placements(data.y, data[name]), strict=True)]
        z, loss = ahead[0].mean() / delong(ahead) ** 0.5, (data.y - data.pd) ** 2 - (data.y - data[name]) ** 2
        p_values[name] = 2 * stats.norm.sf(abs(z))
        expected = (
            metrics.roc_auc_score(data.y, data[name]),
            z,
            metrics.brier_score_loss(data.y, data[name]),
            loss.mean(),
        )
        assert [rows[name][key] for key in ("auc", "z", "brier", "brier_difference")] == approx(expected)
        assert stats.norm.isf(rows[name]["brier_p"] / 2) == approx(abs(loss.mean()) / loss.sem(), rel=0.01)
    assert [rows[name]["p_value"] for name in p_values] == approx(multipletests([*p_values.values()], method="holm")[1])
    assert (found.values["challenger"], found.values["p_value"]) == ("rival", approx(p_values["rival"]))
    assert (list(rows), found.status) == (["pd", "rival", "noisy"], "pass")
    assert found.values["best_is_better"] == (max(p_values.values()) < 0.05)


def test_challengers_are_compared_on_shared_rows_and_a_better_one_warns():
    data = book().rename(columns={"pd": "rival", "rival": "pd"})
    data.loc[:499, "rival"] = np.nan
    found = checked("challenger", data, challenger="rival")
    assert (found.values["observations"], found.values["best"], found.status) == (2500, "rival", "warn")
    assert found.values["auc"] == approx(metrics.roc_auc_score(data.y[500:], data.pd[500:]))


def test_challengers_tallied_in_several_passes_give_the_same_comparison(monkeypatch):
    data = book(600).assign(mean=lambda data: (data.pd + data.rival) / 2)
    together = checked("challenger", data, challenger=["rival", "mean"])
    monkeypatch.setattr("validator.summaries.challengers.SCORES_AT_ONCE", 1)
    assert checked("challenger", data, challenger=["rival", "mean"]) == together


def test_a_challenger_that_ranks_alike_is_no_different():
    data = book(300).assign(rival=lambda data: 600 - 40 * logit(data.pd))
    values = checked("challenger", data, challenger=POINTS | {"column": "rival"}).values
    assert [values[key] for key in ("z", "p_value", "brier_difference", "best_is_better")] == [0, 1, None, False]


def test_the_change_in_auc_unpaired_and_against_a_constant():
    dev, oot = book(900), book(700, seed=2).assign(pd=lambda data: data.rival)
    (before, v1), (now, v2) = ((metrics.roc_auc_score(d.y, d.pd), delong(placements(d.y, d.pd))) for d in (dev, oot))
    results = review(pair(dev, oot), samples=SAMPLES, initial_auc=0.83)
    z, s = (before - now) / (v1 + v2) ** 0.5, (before - now) / v2**0.5
    assert result(results, "auc_change").values == approx(
        {
            "initial_auc": before,
            "auc": now,
            "gini_change": (2 * now - 1) / (2 * before - 1) - 1,
            "z": z,
            "p_value": stats.norm.sf(z),
            "ecb_s": s,
            "ecb_p": stats.norm.sf(s),
        }
    )
    assert result(results, "initial_auc").values["z"] == approx((0.83 - now) / v2**0.5)


@pytest.mark.parametrize(("defaults", "status"), [(3, "warn"), (25, "fail")])
def test_a_fall_on_a_handful_of_defaults_only_warns(defaults, status):
    oot = book(1000, seed=2).sort_values("pd").assign(y=0)
    oot.iloc[300 : 300 + defaults, oot.columns.get_loc("y")] = 1  # side by side, so that DeLong's variance is tiny
    assert checked("auc_change", pair(book(), oot), samples=SAMPLES).status == status


def test_a_development_sample_without_events_is_the_one_blamed():
    found = checked("auc_change", pair(book(300).assign(y=0), book(300)), samples=SAMPLES)
    assert found.status == "not_assessed"
    assert "dev" in found.summary


def test_sampling_weights_by_class_change_neither_the_auc_nor_its_variance():
    data = book(600).assign(w=lambda data: np.where(data.y, 1, 20))
    values = checked("auc", data, weight={"column": "w", "kind": "sampling"}).values
    assert values["auc"] == approx(metrics.roc_auc_score(data.y, data.pd))
    assert values["variance"] == approx(delong(placements(data.y, data.pd)))


def test_general_sampling_weights_give_the_linearised_variance():
    data = book(1000).assign(w=np.random.default_rng(0).uniform(1, 9, 1000))
    bad, good, area = data[data.y == 1], data[data.y == 0], metrics.roc_auc_score(data.y, data.pd, sample_weight=data.w)
    wins = bad.pd.to_numpy()[:, None] > good.pd.to_numpy()
    places = (bad.w, wins @ good.w.to_numpy() / good.w.sum()), (good.w, bad.w.to_numpy() @ wins / bad.w.sum())
    variance = sum(((w * (v - area) / w.sum()) ** 2).sum() * len(w) / (len(w) - 1) for w, v in places)
    values = checked("auc", data, weight={"column": "w", "kind": "sampling"}).values
    assert (values["auc"], values["variance"]) == (approx(area), approx(variance, rel=0.005))


def test_repeated_borrowers_are_summed_before_they_are_squared():
    rng = np.random.default_rng(0)
    data = book(500).sample(1500, replace=True, random_state=rng, ignore_index=True)
    data["pd"] = expit(logit(data.pd) + rng.normal(scale=0.3, size=1500))
    shares = pd.Series(0.0, data.index)
    for y, one in zip((1, 0), placements(data.y, data.pd), strict=True):
        shares[data.y == y] = (one - one.mean()) / len(one)
    expected = (shares.groupby(data.id).sum() ** 2).sum()
    assert checked("auc", data, id="id").values["variance"] == approx(expected, rel=0.01)


def test_a_figure_is_not_rounded_across_its_threshold():
    others = list(range(10_000))  # the two events outrank 6,998 of these, for an AUC of 0.6998
    data = frame(y=[1, 1] + [0] * 10_000, s=[6997.5, 6997.5, *others])
    found = checked("auc", data, score={"column": "s", "kind": "points", "higher": "riskier"})
    assert found.status == "warn" and "0.6998" in found.summary
