"""No published sum is nearly all one borrower's."""

import numpy as np
import pandas as pd
import pytest
from losses import POOLS, recoveries, review_lgd
from reviews import EXACT, SAMPLES, book, cells, checked, keyed, pair, result, review

BY_GROUP = {"segments": "region", "date": {"column": "month", "period": "quarter"}, "grade": "pool"}


def amounts(n=1200):
    data = recoveries(n).assign(p=lambda rows: 1000 * rows.p)
    return data.assign(y=data.p * np.random.default_rng(0).uniform(0.7, 1.3, n))


def test_a_borrower_who_outweighs_a_segment_is_pooled_until_that_ends():
    data = amounts()
    data.loc[:9, "region"] = "isle"
    data.loc[0, ["y", "p"]] = 60_000, 59_900
    segments = result(review_lgd(data, "amount", segments="region"), "segments")
    rows = keyed(segments, "segments", "level")
    assert "isle" not in rows and len(rows) == 3
    assert 0.9 * rows["(other)"]["n"] * rows["(other)"]["mean_actual"] > 60_000
    assert sum(row["n"] * row["mean_actual"] for row in rows.values()) == pytest.approx(data.y.sum())
    assert "isle" in segments.notes[-1]


@pytest.mark.parametrize(("type", "data", "value"), [("amount", amounts(), 1e9), ("ccf", recoveries(1200), 300)])
@pytest.mark.parametrize("copies", [1, 4])
def test_no_group_says_where_a_borrower_is_who_outweighs_the_sample(type, data, value, copies):
    data = data.copy()
    data.loc[: copies - 1, ["y", "id"]] = value, "large"
    results = review_lgd(data, type, id="id", challenger="rival", **BY_GROUP)
    for check in ("segments", "periods", "segment_grid", "pool_backtest"):
        found = result(results, check)
        assert (found.tables, found.charts) == ({}, []) and "dominates" in found.summary
    assert not [line for line in results.scope if "(missing)" in line or "and others" in line]
    assert len(result(results, "fit_line").charts[0].series[0].x) == 1
    assert result(results, "concordance").charts == []
    assert any("the one dominant borrower" in limitation for limitation in results.limitations)
    assert result(results, "mean_test").values["mean_actual"] == pytest.approx(data.y.mean())


def test_a_review_whose_groups_go_untested_is_no_clean_pass():
    data = amounts()
    assert result(review_lgd(data, "amount", **BY_GROUP), "realised_values").status == "pass"
    data.loc[0, ["y", "p"]] = 1e9
    results = review_lgd(data, "amount", **BY_GROUP)
    assert result(results, "realised_values").status == "warn"
    assert "One borrower dominates the sample" in [finding.title for finding in results.findings]


def test_one_full_loss_among_cures_pools_nothing():
    data = recoveries(400)
    data.loc[data.pool == "P1", "y"] = 0
    data.loc[data.index[data.pool == "P1"][0], "y"] = 1
    assert cells(result(review_lgd(data, grade="pool"), "pool_backtest"), "pools", "pool") == POOLS


def test_nor_is_an_estimate_told_by_a_period_without_outcomes():
    data = amounts(400)
    data.loc[0, "p"] = 1e9
    samples = {"dev": {"where": {"sample": "dev"}}, "now": {"where": {"sample": "oot"}, "role": "monitoring"}}
    private, exact = (
        result(review_lgd(pair(amounts(300), data), "amount", samples=samples, date="month", **more), "psi")
        for more in ({}, EXACT)
    )
    assert max(cells(exact, "periods", "mean")) > 1e7
    assert cells(private, "periods", "n") == cells(exact, "periods", "n")
    assert not any(cells(private, "periods", "mean"))


def test_a_whole_sample_s_exposure_is_withheld_where_one_borrower_holds_it():
    data = book(400).assign(balance=[1e9, *[1e3] * 399])
    results = review(data, exposure="balance", segments="region")
    assert results.samples[0].exposure is None and str(10**9 + 399_000) not in results.model_dump_json()
    assert review(data, exposure="balance", **EXACT).samples[0].exposure == 10**9 + 399_000


def test_a_borrower_s_rows_are_added_before_they_are_weighed():
    data = book(2000).assign(balance=1e3)
    data.loc[:19, "region"] = "isle"
    data = pd.concat([data, *[data.head(1).assign(balance=3e4)] * 12])
    known, unknown = (
        keyed(checked("exposure", data, exposure="balance", segments="region", **more), "segment region", "level")
        for more in ({"id": "id"}, {})
    )
    assert (known["isle"]["exposure"], unknown["isle"]["exposure"]) == (None, 380_000)
    assert sum(row["exposure"] is None for row in known.values()) == 2


def test_losses_by_exposure_are_withheld_where_they_are_one_borrower_s():
    data = recoveries(400).assign(y=[1, *[1e-4] * 399], ead=1e3)
    results = review_lgd(data, exposure="ead")
    assert result(results, "exposure").values["realised_total"] is None
    assert "realised_total" not in result(results, "errors").values


def test_a_challenger_that_lacks_two_scores_has_no_squared_errors_to_subtract():
    data = book(500)
    data.loc[:1, "rival"] = np.nan
    assert cells(checked("challenger", data, challenger="rival"), "models", "brier") == [None, None]


def with_branches(data, rows):
    """Those rows of the north are a branch. A larger one of the south is not the one that would be withheld with it."""
    branch = data.region.mask(data.index.isin(rows), "north, out of town")
    return data.assign(branch=branch.mask(data.index.isin(data.index[data.region == "south"][:100]), "south, coast"))


def test_a_region_less_its_branch_leaves_no_defaulter_s_balance():
    data = book().assign(balance=lambda rows: 1000.0 + rows.index)
    north = data[data.region == "north"]
    data = with_branches(data, [*north.index[north.y == 0][:80], north.index[north.y == 1][0]])
    found = checked("exposure", data, exposure="balance", segments=["branch", "region"])
    regions, branches = (keyed(found, f"segment {column}", "level") for column in ("region", "branch"))
    assert (regions["north"]["event_exposure"], branches["north"]["event_exposure"]) == (north.balance @ north.y, None)
    assert branches["north"]["exposure"] == data.balance[data.branch == "north"].sum()


def test_nor_the_value_of_one_who_outweighs_the_other_branch():
    data = amounts()
    others = data.index[data.region == "north"][:8]
    data.loc[others[0], ["y", "p"]] = 60_000
    rows = result(review_lgd(with_branches(data, others), "amount", segments=["region", "branch"]), "segments")
    shown = [(row["column"], row["level"]) for row in rows.tables["segments"]]
    assert ("region", "north") in shown and ("branch", "north") not in shown


def test_nor_a_few_outcomes_within_a_grade():
    data = book(6000)
    north = data[data.region == "north"]
    data = with_branches(data, [*north.index[north.grade == "F"][:2], *north.index[north.grade != "F"][:300]])
    found = checked("grade_homogeneity", data, grade="grade", segments=["region", "branch"])
    assert [row["column"] for row in found.tables["cells"] if (row["grade"], row["level"]) == ("F", "north")] == [
        "region"
    ]


def test_the_pd_by_exposure_gives_back_no_expected_loss_that_is_one_borrower_s():
    data = book().assign(balance=1000.0, pd=lambda rows: rows.pd.where(rows.region != "north", 0.0005))
    data.loc[data.index[data.region == "north"][0], ["pd", "balance"]] = 0.6, 100_000
    north = keyed(checked("exposure", data, exposure="balance", segments="region"), "segment region", "level")["north"]
    assert (north["exposure"], north["weighted_probability"]) == (data.balance[data.region == "north"].sum(), None)


def test_two_tables_do_not_give_the_value_caught_at_cut_offs_one_default_apart():
    data = book(1000, seed=2).sort_values("pd", ascending=False, ignore_index=True)
    data.loc[100:109, "y"] = [1, *[0] * 9]
    config = {"samples": SAMPLES, "exposure": "balance", "cutoffs": [float(data.pd[109:111].mean()), "top 10%"]}
    results = review(pair(book(1000), data).assign(balance=1000.0), **config)
    caught = [
        cells(result(results, check), "cutoffs", "value_detected") for check in ("classification", "capture_change")
    ]
    assert caught == [[pytest.approx(data.y[:110].sum() / data.y.sum()), None], [None]]


def test_the_one_excluded_row_that_has_a_score_does_not_give_it():
    data = book(500).assign(old=lambda rows: (rows.index < 20).astype(int))
    data.loc[1:19, "pd"] = np.nan
    (row,) = checked("exclusions", data, exclusions={"Outdated": {"old": 1}}).tables["exclusions"]
    assert (row["events"], row["mean_pd"]) == (data.y[:20].sum(), None)


def test_what_is_withheld_changes_no_status():
    data = book(400).assign(balance=[1e9, *[1e3] * 399])
    results = review(data, exposure="balance", impact={"lgd": 0.45})
    assert [(result(results, check).status, result(results, check).values) for check in ("exposure", "impact")] == [
        ("info", {})
    ] * 2
