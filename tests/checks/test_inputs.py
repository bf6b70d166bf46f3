"""The checks on features and on the data themselves."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from reviews import EXACT, SAMPLES, book, causes, cells, checked, frame, keyed, pair, result, review, run
from scipy import stats
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from validator.errors import DataError

POINTS = {"column": "pd", "kind": "points", "higher": "safer"}


def inputs(dev, oot, *features):
    return review(pair(dev, oot), samples=SAMPLES, features=list(features), regression="none")


@pytest.mark.parametrize("name", ["x1", "housing"])
def test_stability_evidence_and_strength_on_bins_frozen_in_development(name):
    dev, oot = book(), book(seed=2, shift=0.3, base=-0.5)
    dev.loc[:99, name], oot.loc[:299, name] = None, None
    results = inputs(dev, oot, name)
    if name == "x1":
        edges = [-np.inf, *dev.x1.quantile(np.arange(1, 10) / 10), np.inf]
        dev["x1"], oot["x1"] = (pd.cut(data.x1, edges, labels=False) for data in (dev, oot))
    before, now = (data.groupby(name, dropna=False).y.agg(n="size", bad="sum") for data in (dev, oot))
    index = stats.entropy(before.n, now.n) + stats.entropy(now.n, before.n)
    (row,) = result(results, "feature_stability").tables["features"]
    assert (row["csi"], row["p_value"]) == approx((index, stats.chi2.sf(1500 * index, len(now) - 1)))
    bad, good = now.bad / now.bad.sum(), (now.n - now.bad) / (now.n - now.bad).sum()
    found = result(results, "information_value")
    assert cells(found, "bins", "woe") == approx(list(np.log(good / bad)))
    assert cells(found, "features", "iv") == approx([((good - bad) * np.log(good / bad)).sum()])
    alone = roc_auc_score(oot.y, oot.groupby(name, dropna=False).y.transform("mean"))
    assert result(results, "leakage").values["largest"] == approx(alone)
    assert result(results, "missing_values").values["largest"] == approx(0.1)


@pytest.mark.parametrize(
    ("levels", "before", "now", "index", "note"),
    [
        (["low", "high", None], [45, 45, 10], [25, 25, 50], 0.8789, ""),
        ([1.5, 2.5, np.nan], [45, 45, 10], [25, 25, 50], 0.8789, ""),
        (["low", "high"], [50, 50], [100, 0], 2.6228, "empty bin"),
        (["low", "new"], [100, 0], [50, 50], 2.6228, "empty bin"),
        ([3.0, 1.0], [100, 0], [50, 50], 2.6228, "empty bin"),
        (["web"], [20], [20], 0, "constant"),
        ([7.0], [20], [20], 0, "constant"),
    ],
)
def test_missing_empty_and_constant_bins(levels, before, now, index, note):
    dev, oot = (book(sum(counts)).assign(x=np.repeat(levels, counts)) for counts in (before, now))
    (row,) = result(inputs(dev, oot, "x"), "feature_stability").tables["features"]
    assert (row["csi"], row["note"]) == (approx(index, abs=5e-5), note)
    assert (row["status"], row["p_value"] is None) == (("warn", False) if index else ("pass", True))


def test_a_flag_has_plain_bin_labels():
    found = checked("information_value", book(200).assign(flag=np.arange(200) % 2), features=["flag"])
    assert cells(found, "bins", "bin") == ["0", "1"]


def test_three_thousand_categories_are_pooled_for_show_and_kept_in_full():
    dev, oot = (book(15_000, seed).assign(shop=[f"s{k % 3000}" for k in range(15_000)]) for seed in (1, 2))
    results = review(pair(dev, oot), samples=SAMPLES, features=["x1", "shop"], id="id")
    found = result(results, "information_value")
    bins = [row["bin"] for row in found.tables["bins"] if row["feature"] == "shop"]
    assert (len(bins), bins[-1], len(found.tables["levels"])) == (21, "(other)", 3000)
    assert max(layout.most_rows for one in results.checks for layout in one.layouts) <= 40
    assert result(results, "feature_stability").status == "pass"
    assert any("shop" in note for note in result(results, "estimation").notes)


def test_a_level_that_could_identify_a_borrower_reaches_no_output():
    data = book(200)
    data.loc[0, "housing"] = "Mrs Example"
    assert "Mrs Example" not in review(data, features=["x1", "housing"], regression="none").model_dump_json()


@pytest.mark.parametrize(
    "leak",
    [
        lambda data: data.y * 1.0,
        lambda data: data.y * np.exp(data.x1),
        lambda data: data.x1.mask(data.y == 1),
        lambda data: np.where(data.y, "closed", "open"),
    ],
)
def test_a_leak_is_named(leak):
    results = review(book(1000).assign(leak=leak), features=["x1", "leak"], regression="none")
    (finding,) = [finding for finding in results.findings if finding.id.startswith("LEAKAGE")]
    assert (result(results, "leakage").values["suspects"], "leak may leak" in finding.title) == (1, True)


@pytest.mark.parametrize("events", [1, 2, 3, 5])
def test_noise_is_no_leak_where_events_are_few(events):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 20))).add_prefix("noise")
    data = noise.assign(y=(np.arange(2000) < events).astype(int), pd=0.001)
    assert checked("leakage", data, features=list(noise), regression="none").status in ("pass", "not_assessed")


@pytest.mark.parametrize("kind", ["frequency", "sampling"])
def test_an_excluded_row_takes_its_weight_with_it(kind):
    data = frame(y=[0, 1, 0, 1, 1], pd=[0.1, 0.2, 0.3, 0.4, None], w=[1, 1, 3, 1, 9])
    results = review(data, weight={"column": "w", "kind": kind})
    assert result(results, "auc").values["auc"] == 0.625
    row = keyed(result(results, "data_quality"), "exclusions", "reason")["missing score"]
    assert (row["rows"], row["weight"], result(results, "data_quality").values["unusable_share"]) == (1, 9, 0.6)


def test_rows_and_weights_are_counted_apart():
    data = frame(y=[0, 1, None, None], pd=[0.1, 0.2, 0.3, 0.4], w=[1, 1, 5, 5])
    found = checked("data_quality", data, weight={"column": "w", "kind": "frequency"})
    assert (cells(found, "waterfall", "rows"), cells(found, "waterfall", "weight")) == ([4, 2, 2], [12, 10, 2])


def test_predicted_classes_are_not_taken_for_scores():
    results = review(frame(y=[0, 0, 1, 1], pd=[0, 0, 0, 0]))
    assert (result(results, "auc").values["auc"], "SCORE-CLASSES" in causes(results)) == (0.5, True)
    data = book().assign(pd=lambda data: (data.pd > 0.3) * 1.0)
    assert causes(review(data)) == ["SCORE-CLASSES"]


def test_per_cent_read_as_a_probability_is_refused_or_named():
    data = book(40_000, base=-7).assign(pd=lambda data: 100 * data.pd)
    with pytest.raises(DataError, match="percent"):
        run(data)
    assert causes(review(data[data.pd < 1]))[0] == "SCORE-UNITS"


def test_a_probability_read_as_per_cent_is_one_finding():
    assert causes(review(book(), score={"column": "pd", "kind": "percent"})) == ["SCORE-UNITS"]


def points(data):
    return (600 - 30 * logit(data.pd)).round()


@pytest.mark.parametrize("codes", [[0], [-1], [999], [9999], [-999, 9999], [-2, -1], [9998, 9999], [99999999]])
def test_codes_for_no_score_are_pointed_out_and_can_be_declared(codes):
    data = book(1000).assign(pd=points)
    data.loc[:5, "pd"] = np.resize(codes, 6)
    (finding,) = [finding for finding in review(data, score=POINTS).findings if finding.id == "SCORE-CODES"]
    assert all(str(abs(code)) in finding.evidence.replace(",", "") for code in codes)
    results = review(data, score=POINTS | {"missing": codes})
    assert (result(results, "score_values").status, results.samples[0].rows_used) == ("pass", 994)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(650, 60, 60).round(),
        lambda rng: rng.normal(850, 90, 500).round().clip(0, 999),
        lambda rng: rng.integers(0, 100, 200),
        lambda rng: rng.integers(0, 10, 200),
        lambda rng: rng.integers(1, 23, 200),
        lambda rng: rng.integers(-5, 6, 200),
        lambda rng: rng.integers(-3, 25, 300),
        lambda rng: rng.choice([0, 10, 20, 30, 40, 50], 200),
        lambda rng: rng.standard_t(3, 500),
    ],
    ids=["points", "capped", "0 to 99", "0 to 9", "ratings", "signed", "additive", "tens", "heavy tails"],
)
def test_ordinary_points_and_ratings_are_not_taken_for_codes(draw):
    for seed in range(3):
        scores = draw(np.random.default_rng(seed))
        found = checked("score_values", frame(pd=scores, y=np.arange(len(scores)) % 2), score=POINTS)
        assert found.status == "pass", found.summary


@pytest.mark.parametrize(("y", "p", "status"), [(1, 0, "warn"), (1, 1, "warn"), (0, 1, "warn"), (0, 0, "pass")])
def test_certainty_is_pointed_out(y, p, status):
    data = book(300)
    data.loc[0, ["y", "pd"]] = [y, p]
    assert checked("score_values", data, **EXACT).status == status


def test_duplicates_and_overlap_are_counted():
    dev, oot = book(500), book(500, seed=2)
    oot.loc[:49, "id"], oot.loc[50:52, "id"] = dev.id[:50], None
    oot = pd.concat([oot, oot[100:107], oot[200:204].assign(month="2025-12-01")])
    for date, duplicates in [("month", 7), (None, 11)]:
        results = review(pair(dev, oot), samples=SAMPLES, id="id", date=date)
        values, keys = result(results, "identifiers").values, ["identifiers", "blank", "shared_with_development"]
        assert ([values[key] for key in keys], values["duplicates"]) == ([500, 3, 50], duplicates)
        assert {"DUPLICATES", "OVERLAP"} <= set(causes(results))


def test_a_line_of_counts_is_no_duplicate_of_itself():
    data = frame(id=["a", "b", "c"], pd=[0.01, 0.05, 0.2], n=[1000, 500, 100], d=[9, 27, 21])
    assert checked("identifiers", data, target={"events": "d", "trials": "n"}, id="id").values["duplicates"] == 0


def test_sampling_weights_add_no_observations():
    data = frame(y=[1, 1, 0, 0, 0], pd=[0.3, 0.1, 0.2, 0.05, 0.01], w=[1, 1, 10, 10, 10])
    sizes = {kind: review(data, weight={"column": "w", "kind": kind}).samples[0] for kind in ("sampling", "frequency")}
    assert [(one.observations, one.events) for one in sizes.values()] == [(5, 2), (32, 2)]
