"""What must change no figure of any check."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from reviews import FULL, book, cells, pair, result, review
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from validator.engines import local
from validator.sources.formats import table

CONFIG = FULL | {"regression": "forward_lr", "cutoffs": [0.1, 0.3]}
FREQUENCY, SAMPLING = ({"column": "w", "kind": kind} for kind in ("frequency", "sampling"))
VARIANTS = {
    "plain": CONFIG,
    "frequency": CONFIG | {"weight": FREQUENCY},
    "sampling and id": CONFIG | {"weight": SAMPLING, "id": "id"},
    "fitted": CONFIG | {"score": None, "id": "id"},
}


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    rows = pair(book(1200), book(1200, seed=2, risk=1.2, shift=0.3)).round({"pd": 3, "x2": 1})
    rows["pd"] = rows.pd.clip(0.001)
    for name in ("x2", "housing", "rival", "region", "month", "grade"):
        rows[name] = rows[name].mask(rng.random(2400) < 0.02)
    return rows.assign(w=rng.integers(1, 5, 2400), id=rng.integers(1500, size=2400))


def figures(results, keep=lambda check, key: True):
    """Every status, value and table cell."""
    found = {}
    for one in results.checks:
        found[one.id, one.sample, "status"] = one.status
        found |= {(one.id, one.sample, key): value for key, value in one.values.items()}
        for name, rows in one.tables.items():
            found |= {(one.id, one.sample, name, k, key): row[key] for k, row in enumerate(rows) for key in row}
    return {place: value for place, value in found.items() if keep(place[0], place[-1])}


def assert_same(first, second, rel=1e-9, gap=1e-11):
    def same(a, b):
        return a == b or ({type(a), type(b)} <= {int, float} and math.isclose(a, b, rel_tol=rel, abs_tol=gap))

    assert len(first) > 50
    moved = [key for key in first | second if not same(first.get(key), second.get(key))]
    by_column = {(key[0], key[-1]): (first.get(key), second.get(key)) for key in moved}
    assert not by_column, str(by_column)


@pytest.fixture(scope="module", params=VARIANTS)
def baseline(request, data):
    return VARIANTS[request.param], figures(review(data, **VARIANTS[request.param]))


@pytest.mark.parametrize("change", ["shuffled", "sorted into small batches", "spilled to disk"])
def test_order_and_batching(data, baseline, change, monkeypatch):
    config, expected = baseline
    data = data.sample(frac=1, random_state=1)
    if change != "shuffled":
        monkeypatch.setattr(table, "PART_ROWS", 331)
        monkeypatch.setattr(local, "BUCKET_ROWS", 900)
    if change == "sorted into small batches":
        data = data.sort_values(["y", "housing", "pd"])
    if change == "spilled to disk":
        monkeypatch.setattr(local, "MEMORY_BUDGET", 0)
    assert_same(figures(review(data, **config)), expected)


@pytest.mark.parametrize("score", ["pd", None])
def test_frequency_weights_are_repeated_rows(data, score):
    def keep(check, key):
        return check != "data_quality"

    repeated = review(data.loc[data.index.repeat(data.w)], **CONFIG, score=score)
    assert_same(figures(review(data, **CONFIG, score=score, weight=FREQUENCY), keep), figures(repeated, keep))


def test_rank_measures_ignore_a_monotone_change_of_score(data):
    def keep(check, key):
        ranks = check in ("auc", "somers_d", "ks", "rank_order", "psi", "auc_change", "grade_order")
        return (ranks and key not in ("score", "edge", "mean")) or key in (
            "auc",
            "auc_low",
            "auc_high",
            "challenger_auc",
        )

    config = FULL | {"score": {"column": "pd", "kind": "points", "higher": "safer"}}
    changed = review(data.assign(pd=500 - logit(data.pd) ** 3), **config)
    assert_same(figures(changed, keep), figures(review(data, **FULL), keep))


@pytest.mark.parametrize("factor", [1000, 1e-6])
def test_the_unit_of_sampling_weights_moves_only_totals(data, factor):
    free = {"status", "auc", "variance", "ks", "decile", "somers_d", "ratio", "slope", "se", "z", "statistic", "rate"}
    free |= {"psi", "csi", "iv", "brier", "estimate", "vif", "chi2", "odds_ratio_low", "p_value", "jeffreys_p"}

    def keep(check, key):
        return key in free

    config = CONFIG | {"weight": SAMPLING}
    scaled = review(data.assign(w=data.w * factor), **config)
    assert_same(figures(scaled, keep), figures(review(data, **config), keep), 1e-7)


def test_six_copies_of_each_borrower_add_no_certainty():
    single = pair(book(2000), book(2000, seed=2, risk=1.1, shift=0.1))
    once, repeated = (review(rows, **FULL, id="id") for rows in (single, pd.concat([single] * 6)))
    first, second = (figures(one, lambda check, key: key == "p_value") for one in (once, repeated))
    assert_same(first, second, 0.1, 0.02)
    assert result(repeated, "identifiers").values["design_effect"] == approx(6)
    assert result(repeated, "auc").values["variance"] == approx(result(once, "auc").values["variance"], rel=0.01)


def test_copies_of_a_few_defaulters_are_still_few():
    single = book(400).assign(y=(np.arange(400) < 8).astype(int))
    assert result(review(pd.concat([single] * 6), id="id"), "data_quality").status == "warn"


@pytest.mark.parametrize("limit", [40, 600])
@pytest.mark.parametrize("kind", ["probability", "log_odds"])
def test_past_the_exact_limit_the_error_is_bounded_and_order_still_does_not_matter(limit, kind, monkeypatch):
    monkeypatch.setattr("validator.batches.values.EXACT_SCORES", limit)
    data = book().assign(pd=lambda data: logit(data.pd) if kind == "log_odds" else data.pd)
    config = {"score": {"column": "pd", "kind": kind}, "segments": ["region"], "challenger": "rival"}
    results = review(data, **config)
    found = result(results, "auc")
    assert 0 < abs(found.values["auc"] - roc_auc_score(data.y, data.pd)) <= found.values["error_bound"]
    assert any(f"{found.values['error_bound']:.1e}" in text for text in results.limitations)
    monkeypatch.setattr(table, "PART_ROWS", 257)
    assert_same(figures(review(data.sort_values("pd"), **config)), figures(results))


def test_one_repeated_identifier_does_not_change_how_frequency_weights_are_read():
    data = book(1000).assign(w=20)
    config = {"id": "id", "weight": FREQUENCY, "features": ["x1", "x2"], "challenger": "rival"}
    without, with_one = (review(rows, **config) for rows in (data, pd.concat([data, data[:1]])))

    def errors(results):
        keys = ("auc", "variance"), ("calibration_slope", "se"), ("challenger", "z")
        return [
            *(result(results, c).values[key] for c, key in keys),
            *cells(result(results, "wald"), "coefficients", "se"),
        ]

    assert errors(with_one) == approx(errors(without), rel=0.1)
