"""No table less another leaves a few rows."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from reviews import EXACT, GRADES, book, cells, checked, keyed, result, review

GRADED = {"grade": {"column": "grade", "order": GRADES}}


def but_for(column, rows=2):
    """A copy in which the first rows of one level have the next level."""
    copy = column.copy()
    first, second = sorted(set(column))[:2]
    copy[column.index[column == first][:rows]] = second
    return copy


def levels(results, column):
    rows = result(results, "segments").tables["segments"]
    return {row["level"]: row["n"] for row in rows if row["column"] == column}


def bins(results, feature):
    return {
        row["bin"]: row["n"] for row in result(results, "information_value").tables["bins"] if row["feature"] == feature
    }


@pytest.mark.parametrize("seed", range(12))
def test_no_published_group_less_another_leaves_a_few_borrowers(seed):
    """Three columns that each copy the last, but for some strays. Borrowers may repeat, and rows carry weights."""
    rng = np.random.default_rng(seed)
    data = book(300, seed).assign(a=rng.integers(6, size=300), w=rng.uniform(1, 9, 300))
    for copy, original in ("ba", "cb"):
        data[copy] = data[original].mask(rng.random(300) < rng.uniform(0, 0.06), rng.integers(6, size=300))
    weight = {"weight": {"column": "w", "kind": "sampling"}} if seed % 2 else {}
    found = checked("segments", pd.concat([data] * (1 + seed % 3)), segments=[*"abc"], id="id", **weight)
    groups = []
    for column in "abc":
        shown = {row["level"] for row in found.tables["segments"] if row["column"] == column}
        real = data[column].astype(str)
        groups += data.groupby(real.where(real.isin(shown), "(other)")).id.apply(set).tolist()
    assert not [one ^ other for one, other in combinations(groups, 2) if 0 < len(one ^ other) < 5]


@pytest.mark.parametrize(("rows", "pooled"), [(0, False), (1, True), (4, True), (5, False)])
def test_two_segment_columns(rows, pooled):
    data = book(600).assign(area=lambda data: but_for(data.region, rows))
    results = review(data, segments=["region", "area"])
    assert levels(results, "region") == data.region.value_counts().to_dict()
    assert list(levels(results, "area")) == (["(other)", "south", "west"] if pooled else sorted(set(data.area)))
    assert any("holds east and north" in note for note in result(results, "segments").notes) == pooled


def test_of_two_category_features_the_finer_gives_way():
    data = book(1200).assign(
        branch=lambda data: data.region.mask(data.region == "west", "west" + (data.index % 2).astype(str))
    )
    results = review(data.assign(region=but_for(data.region, 1)), features=["branch", "region"])
    assert (len(bins(results, "region")), sorted(bins(results, "branch"))) == (
        4,
        ["(other)", "south", "west0", "west1"],
    )


def test_one_borrower_s_many_rows_are_few():
    data = book(300).assign(area=lambda data: but_for(data.region, 1))
    assert "(other)" in levels(review(pd.concat([data] * 6), segments=["region", "area"], id="id"), "area")


def test_a_segment_gives_way_to_a_grade_and_to_a_category():
    data = book(900).assign(rating=lambda data: but_for(data.grade), tenure=lambda data: but_for(data.housing))
    results = review(data, segments=["rating", "tenure"], features=["housing"], **GRADED)
    assert cells(result(results, "grade_backtest"), "grades", "grade") == GRADES
    assert not any("also merged" in line for line in results.scope)
    assert list(bins(results, "housing")) == ["free", "own", "rent"]
    assert (list(levels(results, "rating")), list(levels(results, "tenure"))) == (
        ["(other)", *"CDEF"],
        ["(other)", "rent"],
    )


def test_a_grade_joins_its_neighbour_and_an_input_gives_way_to_an_attribute():
    data = book(900).assign(stage=lambda data: but_for(1 + (data.grade == "F"), 1))
    data["tenure"] = but_for(data.housing)
    results = review(data, stage="stage", features=["tenure"], fairness={"attributes": {"housing": "own"}}, **GRADED)
    assert cells(result(results, "grade_backtest"), "grades", "grade") == [*"ABCD", "E to F"]
    assert any("are also merged: “E to F”. " in line for line in results.scope)
    assert list(keyed(result(results, "group_performance"), "groups", "group")) == ["own", "free", "rent"]
    assert list(bins(results, "tenure")) == ["rent", "(other)"]


def test_a_number_s_bins_give_way_to_a_segment():
    data = book(1000).assign(top=lambda data: np.where(data.x1.rank() > 902, "high", "low"))
    private, exact = (review(data, segments="top", features=["x1"], **more) for more in ({}, EXACT))
    assert (sorted(bins(private, "x1").values()), len(bins(exact, "x1"))) == ([100] * 8 + [200], 10)
    for check in ("information_value", "leakage"):
        assert result(private, check).values == pytest.approx(result(exact, check).values)
    assert "Bins of x1 are merged for confidentiality" in result(private, "information_value").notes[0]


def test_a_segment_that_is_a_band_of_the_score_is_among_its_cuts():
    data = book(1000).assign(risk=lambda data: np.where(data.pd.rank() > 802, "high", "low"))
    depths = np.round(np.array(result(review(data, segments="risk"), "ks").charts[0].series[0].x) * 1000)
    assert [depth for depth in depths if abs(depth - 198) < 5] == [198]


def test_columns_that_are_unrelated_nested_or_blank_together_are_not_pooled():
    data = book(2000).assign(branch=lambda data: data.region + (data.index % 5).astype(str))
    data.loc[:99, ["region", "branch", "housing"]] = None
    results = review(data, segments=["region", "branch"], features=["housing", "x1"], date="month", **GRADED)
    assert "(other)" not in levels(results, "branch")


def between(*ranges):
    return {f"s{start}-{stop}": {"where": {"row": {"from": start, "to": stop}}} for start, stop in ranges}


@pytest.mark.parametrize("copies", [1, 6])
@pytest.mark.parametrize(
    "samples", [between((0, 299), (0, 297)), between((0, 298), (1, 299)), between((0, 299), (0, 99), (102, 299))]
)
def test_of_samples_that_differ_by_a_few_borrowers_one_joins_all_its_grades(samples, copies):
    data = pd.concat([book(300).assign(row=range(300))] * copies)
    results = review(data, samples=samples, id="id" if copies > 1 else None, **GRADED)
    shown = [cells(result(results, "grade_backtest", name), "grades", "grade") for name in samples]
    assert (shown.count(["A to F"]), shown.count(GRADES)) == (1, len(samples) - 1)


@pytest.mark.parametrize(
    "samples", [between((0, 299), (0, 199)), between((0, 149), (150, 299)), between((0, 299), (0, 99), (100, 299))]
)
def test_and_others_join_none(samples):
    results = review(book(300).assign(row=range(300)), samples=samples, **GRADED)
    assert all(cells(result(results, "grade_backtest", name), "grades", "grade") == GRADES for name in samples)


def test_the_halves_of_a_stratified_split_are_not_the_same_rows():
    data = book(601).sort_values(["housing", "y"]).assign(sample=["dev", "oot"] * 300 + ["dev"])
    results = review(
        dict(iter(data.groupby("sample"))), features=["housing"], score=None, samples={"dev": {}, "oot": {}}
    )
    assert [line for line in results.limitations if "shares rows" in line] == []
