"""The search for pockets in which the PD is wrong."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from reviews import book, causes, result, review
from scipy import stats
from scipy.special import logit

from validator import checks
from validator.stats.bands import deviance_z, least_visible_ratio

ALONE = {"skip": [name for name in checks.catalogue() if name != "weak_slices"]}
FEATURES = ["x1", "x2", "housing", "region"]


def with_pocket(data, pocket, factor, seed=0):
    risk = data.pd.where(~pocket, (factor * data.pd).clip(upper=1))
    return data.assign(y=(np.random.default_rng(seed).random(len(data)) < risk).astype(int))


def searched(data, **config):
    return result(review(data, **{"features": FEATURES} | ALONE | config), "weak_slices")


@pytest.fixture(scope="module")
def planted():
    data = book(20_000, base=-3)
    pocket = (data.x2 > data.x2.quantile(0.6)) & (data.region == "east")
    return with_pocket(data, pocket, 3), pocket


def test_a_planted_pocket_is_found_with_its_own_figures(planted):
    data, pocket = planted
    found = searched(data)
    refitted = sm.Logit(data.y, sm.add_constant(logit(data.pd))).fit(disp=0).predict()
    first = found.tables["slices"][0]
    assert first["slice"] == f"x2 > {data.x2.quantile(0.6):.4g} and region is east"
    assert (found.status, first["n"], first["events"]) == ("warn", pocket.sum(), data.y[pocket].sum())
    assert first["ratio"] == approx(data.y[pocket].sum() / refitted[pocket].sum(), rel=1e-6)
    assert first["p_value"] == approx(2 * stats.norm.sf(first["z"]) * found.values["searched"])


@pytest.mark.parametrize(("factor", "word"), [(2.5, "understates"), (0.3, "overstates")])
def test_the_finding_says_which_way(factor, word):
    data = book(20_000)
    results = review(
        with_pocket(data, (data.housing == "own") & (data.region == "west"), factor), features=FEATURES, **ALONE
    )
    assert causes(results) == ["SLICE"]
    assert results.findings[0].title == f"PD {word} defaults where housing is own and region is west"


def test_blanks_are_a_slice():
    data = book(20_000).assign(x2=lambda rows: rows.x2.where(rows.index % 15 > 0))
    assert searched(with_pocket(data, data.x2.isna(), 2)).tables["slices"][0]["slice"] == "x2 is missing"


def test_two_pockets_apart_are_both_shown_and_none_twice():
    data = book(30_000)
    pockets = ((data.housing == "own") & (data.region == "west")) | ((data.housing == "free") & (data.region == "east"))
    shown = [row["slice"] for row in searched(with_pocket(data, pockets, 2.2)).tables["slices"]]
    assert sorted(shown[:2]) == ["housing is free and region is east", "housing is own and region is west"]


def test_a_general_miss_is_no_slice():
    assert [searched(book(20_000, seed=seed, risk=0.6, base=-3)).status for seed in range(4)] == ["pass"] * 4


def test_weights_count_as_repeated_rows(planted):
    data = planted[0].assign(w=lambda rows: 1 + rows.index % 3)
    weighted = searched(data, weight={"column": "w", "kind": "frequency"})
    repeated = searched(data.loc[data.index.repeat(data.w)])
    first, second = (found.tables["slices"][0] for found in (weighted, repeated))
    assert first.pop("slice") == second.pop("slice")
    assert first == approx(second, rel=1e-4)


def test_copies_of_a_borrower_and_sampling_weights_add_no_certainty(planted):
    data = planted[0]
    once = searched(data).tables["slices"][0]["z"]
    assert searched(pd.concat([data] * 4), id="id").tables["slices"][0]["z"] == approx(once, rel=0.01)
    scaled = searched(data.assign(w=50), weight={"column": "w", "kind": "sampling"})
    assert scaled.tables["slices"][0]["z"] == approx(once, rel=1e-4)


def test_a_slice_that_leaves_a_few_rows_of_a_published_bin_is_not_shown():
    data = book(20_000).assign(twin=lambda rows: rows.region)
    east = data.region == "east"
    data = with_pocket(data, east, 2)
    data.loc[data.index[east & (data.y == 0)][:2], "twin"] = "west"
    shown = searched(data, features=["region", "twin"]).tables["slices"]
    assert " and " not in shown[0]["slice"]


def test_with_few_defaults_nothing_is_searched():
    found = searched(book(80, base=-3.2))
    assert (found.status, found.summary) == (
        "not_assessed",
        "There are too few defaults to search for weak sub-segments.",
    )


def test_the_deviance_is_the_binomial_s():
    """40 events in 1,000 rows at 2%: twice the log-likelihood ratio."""
    twice_the_ratio = 2 * (stats.binom.logpmf(40, 1000, 0.04) - stats.binom.logpmf(40, 1000, 0.02))
    assert deviance_z(np.array([40.0]), np.array([20.0]), np.array([19.6])) == approx(np.sqrt(twice_the_ratio))


def test_the_least_visible_miss_is_found_about_four_times_in_five():
    ratio = least_visible_ratio(expected=50, variance=47.5, slices=3000, alpha=0.05)
    draws = np.random.default_rng(0).binomial(1000, 0.05 * ratio, 4000).astype(float)
    z = deviance_z(draws, np.full(4000, 50.0), np.full(4000, 47.5))
    assert (2 * stats.norm.sf(z) * 3000 < 0.05).mean() == approx(0.8, abs=0.04)


def test_a_pocket_is_a_finding_of_its_own_beside_the_misfit_that_it_causes(planted):
    skipped = [name for name in ALONE["skip"] if name not in ("hosmer_lemeshow", "calibration_slope")]
    data, _ = planted
    bent = with_pocket(data, (data.x1 < data.x1.quantile(0.4)) & (data.region == "east"), 5)
    results = review(bent, features=FEATURES, skip=skipped)
    assert result(results, "hosmer_lemeshow").status != "pass"
    assert "SLICE" in causes(results)


@pytest.mark.parametrize("features", [["x1", "housing"], ["x1", "housing", "region"]])
def test_a_segment_accounts_only_for_a_slice_that_is_drawn_on_its_column(features):
    data = book(20_000, base=-3)
    in_pocket = (data.housing == "own") & (data.x1 < data.x1.quantile(0.4))
    data = with_pocket(data, in_pocket | (data.region == "east"), np.where(in_pocket, 5, 1.6))
    skipped = [name for name in ALONE["skip"] if name != "segments"]
    segment, *_, pocket = review(data, features=features, segments="region", skip=skipped).findings
    assert (segment.title.endswith("region = east"), "weak_slices" in segment.checks) == (True, "region" in features)
    assert (pocket.id, "housing is own" in pocket.title, "region is east" in pocket.evidence) == ("SLICE", True, False)


def test_a_segment_does_not_account_for_the_same_miss_in_a_slice_of_another():
    data = book(40_000, base=-3)
    in_pocket = (data.region == "west") & (data.x1 < data.x1.quantile(0.2))
    data = with_pocket(data, in_pocket | (data.region == "east"), np.where(in_pocket, 5, 1.6))
    skipped = [name for name in ALONE["skip"] if name != "segments"]
    findings = review(data, features=["x1", "region"], segments="region", skip=skipped).findings
    by_title = {finding.title: finding for finding in findings}
    assert "weak_slices" in by_title["PD understates defaults for region = east"].checks
    (pocket,) = [finding for finding in findings if finding.id == "SLICE"]
    assert pocket.title.startswith("PD understates defaults where x1 ≤ −0.84")
    assert pocket.title.endswith("and region is west")


def test_two_slices_do_not_leave_one_row_of_a_published_level():
    """The owners, less those in the north and those in the south, would be the one in the east."""
    data = book(30_000)
    rng = np.random.default_rng(1)
    data["housing"] = rng.choice(["own", "rent", "free"], len(data), p=[0.1, 0.45, 0.45])
    data["region"] = rng.choice(["north", "south", "east"], len(data))
    data.loc[data.housing == "own", "region"] = rng.choice(["north", "south"], (data.housing == "own").sum())
    owners = data.housing == "own"
    risk = data.pd * np.select([owners & (data.region == "north"), owners], [2.2, 0.2], 1)
    data["y"] = (rng.random(len(data)) < risk).astype(int)

    def shown(rows):
        return {row["slice"] for row in searched(rows, features=["housing", "region"]).tables["slices"]}

    both = {"housing is own and region is north", "housing is own and region is south"}
    assert both <= shown(data)
    data.loc[owners.idxmax(), "region"] = "east"
    assert len(both & shown(data)) == 1
