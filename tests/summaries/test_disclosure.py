"""No output gives the outcome of fewer than five rows, and every row still counts."""

from itertools import pairwise

import numpy as np
import pandas as pd
import panels
import pytest
from pytest import approx
from reviews import EXACT, FULL, GRADES, SAMPLES, book, cells, keyed, pair, result, review

from validator.summaries import cuts
from validator.summaries.disclosure import rules
from validator.summaries.disclosure.rules import Headcount

PRIVATE = {"privacy": {"least_rows": 5}}


def heads(*counts):
    return [Headcount(count) for count in counts]


def with_rows(data, count, **values):
    """The first defaulters take these values."""
    data = data.copy()
    data.loc[data.index[data.y == 1][:count], list(values)] = list(values.values())
    return data


def published_depths(results, data):
    """Every number of riskiest rows that some chart or table gives the outcomes of."""
    n, events = len(data), data.y.sum()
    chart = {one.name: one for check in results.checks for one in check.charts}
    depths = [*(np.array(chart["cap"].series[0].x) * n), *(np.array(chart["ks"].series[0].x) * n)]
    for curve in (chart["roc"].series[0], *chart["challenger_roc"].series[:2]):
        depths += list(np.array(curve.y) * events + np.array(curve.x) * (n - events))
    depths += [(data.pd >= x).sum() for x in (*chart["cutoffs"].series[0].x, *chart["reliability"].series[0].x)]
    depths += list(np.cumsum(cells(result(results, "rank_order"), "deciles", "n")))
    depths += list(np.cumsum(cells(result(results, "hosmer_lemeshow"), "groups", "n")[::-1]))
    depths += list(np.cumsum(cells(result(results, "grade_backtest"), "grades", "n")[::-1]))
    classified = result(results, "classification")
    depths += [row["tp"] + row["fp"] for row in classified.tables["cutoffs"]]
    depths += [(data.pd >= classified.values[name]).sum() for name in ("youden_cutoff", "cost_cutoff")]
    depths.append(result(results, "ks").values["depth"] * n)
    return np.unique(np.round(depths)).astype(int)


CUT = {"grade": FULL["grade"], "challenger": "twice", "costs": FULL["costs"], "cutoffs": [0.1, 0.2, 0.95]}


@pytest.mark.parametrize("rows", [203, 617, 2003])
def test_no_two_cuts_of_the_score_are_fewer_than_five_rows_apart(rows):
    data = book(rows, seed=rows).assign(twice=lambda rows: rows.pd**2)
    depths = published_depths(review(data, **CUT, **PRIVATE), data)
    assert len(depths) > 20
    assert np.diff(depths).min() >= 5


def test_nor_fewer_than_five_borrowers():
    data = pd.concat([book(300).assign(twice=lambda rows: rows.pd**2)] * 6, ignore_index=True)
    assert np.diff(published_depths(review(data, **CUT, id="id", **PRIVATE), data)).min() >= 5 * 6


def test_no_row_s_score_is_printed():
    data = book(1001)
    text = review(data, costs=FULL["costs"], **PRIVATE).model_dump_json()
    assert [score for score in data.pd if f"{score:.6g}" in text or f"{score:.15f}"[:9] in text] == []


def test_whole_sample_figures_do_not_depend_on_the_setting():
    data = pair(book(333, seed=1), book(211, seed=2, shift=2.5))
    private, exact = (review(data, **FULL, **privacy) for privacy in (PRIVATE, EXACT))
    for check, name in [
        ("auc", "auc"),
        ("ks", "ks"),
        ("ks", "decile"),
        ("hosmer_lemeshow", "statistic"),
        ("brier", "miscalibration"),
        ("psi", "psi"),
        ("feature_stability", "largest"),
        ("grade_concentration", "index"),
        ("grade_migration", "upper_bandwidth"),
    ]:
        assert result(private, check).values[name] == approx(result(exact, check).values[name]), check
    assert sum(cells(result(private, "psi"), "bins", "psi")) == approx(result(exact, "psi").values["psi"])


@pytest.mark.parametrize("seed", range(4))
def test_no_table_has_a_small_row_or_leaves_a_small_remainder(seed):
    rng = np.random.default_rng(seed)
    data = pair(book(150, seed=seed), book(90, seed=seed + 9, shift=1))
    for name in ("region", "housing", "month", "grade", "x2"):
        data.loc[rng.choice(len(data), 3), name] = None
    data.loc[rng.choice(len(data), 4), "region"] = "isle"
    results = review(data, **FULL, **PRIVATE)
    tables = [table for check in results.checks if check.id != "grade_migration" for table in check.tables.values()]
    sizes = [row["n"] for table in tables for row in table if row.get("n")]
    assert min(sizes) >= 5
    for check, table in [("segments", "segments"), ("periods", "periods"), ("grade_backtest", "grades")]:
        assert sum(cells(result(results, check), table, "n")) == 90
        assert sum(cells(result(results, check), table, "events")) == data.y[150:].sum()


def test_a_table_or_chart_with_a_pooled_group_says_so_and_how_to_show_it():
    data = with_rows(book(), 2, region="isle", grade="G", housing="boat")
    config = {"segments": "region", "grade": {"column": "grade", "order": [*GRADES, "G"]}, "features": ["housing"]}

    def noted(**privacy):
        checks = review(data, **config, date="month", **privacy).checks
        exhibits = [(check.id, one) for check in checks for one in [*check.layouts, *check.charts]]
        return {
            check for check, one in exhibits if "are merged for confidentiality. The setting privacy: 1" in one.note
        }

    assert {"segments", "grade_backtest", "information_value"} <= noted()
    assert "periods" not in noted()
    assert noted(**EXACT) == set()


def test_a_lone_segment_is_pooled_with_the_smallest_which_is_named():
    data = with_rows(book(), 1, region="LONE")
    results = review(data, segments="region", **PRIVATE)
    sizes = data.region.value_counts()
    smallest = sizes.index[-2]
    segments = result(results, "segments")
    assert keyed(segments, "segments", "level")["(other)"]["n"] == sizes[smallest] + 1
    assert (
        f"For region, (other) holds {smallest} together with the segments that are too small to show." in segments.notes
    )
    assert "LONE" not in results.model_dump_json()


def test_small_segments_that_are_enough_together_take_no_other():
    data = book().assign(
        region=lambda rows: rows.region.where(rows.index >= 6, "small " + (rows.index % 3).astype(str))
    )
    levels = keyed(result(review(data, segments="region", **PRIVATE), "segments"), "segments", "level")
    assert (sorted(levels), levels["(other)"]["n"]) == (["(other)", "east", "north", "south", "west"], 6)


def test_a_small_grade_period_and_bin_join_their_neighbours():
    data = with_rows(book().assign(children=lambda rows: rows.index % 3), 2, grade="G", month="2025-07-01", children=11)
    grade = {"column": "grade", "order": [*GRADES, "G"]}
    results = review(data, grade=grade, date="month", features=["children"], **PRIVATE)
    assert cells(result(results, "grade_backtest"), "grades", "grade")[-2:] == ["E", "F to G"]
    assert cells(result(results, "periods"), "periods", "period")[-1] == "2025-06 to 2025-07"
    bins = keyed(result(results, "information_value"), "bins", "bin")
    assert (list(bins), bins["over 1"]["n"]) == (["0", "1", "over 1"], (data.children > 1).sum())


def test_a_grade_that_no_scale_lists_is_not_named_in_any_sample():
    data = pair(book(seed=1), with_rows(book(seed=2), 1, grade="LONE"))
    results = review(data, samples=SAMPLES, grade={"column": "grade", "previous": "previous"}, **PRIVATE)
    assert "LONE" not in results.model_dump_json()


def test_a_column_in_two_roles_is_pooled_alike_in_both():
    data = with_rows(book().assign(children=lambda rows: rows.index % 3), 1, grade="G", children=11, housing="boat")
    columns = ["children", "housing"]
    grade = {"column": "grade", "order": [*GRADES, "G"]}
    results = review(data, grade=grade, segments=["grade", *columns], features=columns, **PRIVATE)
    segments = pd.DataFrame(result(results, "segments").tables["segments"]).groupby("column").n.agg(sorted)
    bins = pd.DataFrame(result(results, "information_value").tables["bins"]).groupby("feature").n.agg(sorted)
    assert segments["grade"] == sorted(cells(result(results, "grade_backtest"), "grades", "n"))
    assert segments[columns].tolist() == bins[columns].tolist()


def test_a_lone_level_is_not_the_regression_s_reference_and_a_lone_value_has_no_coefficient():
    data = with_rows(book().assign(flag=0), 1, housing="ALONE", flag=1)
    results = review(data, features=["x1", "housing", "flag"], **PRIVATE)
    estimates = {row["term"]: row["estimate"] for row in result(results, "wald").tables["coefficients"]}
    assert None not in estimates.values() and "housing: (other)" in estimates
    assert "Left out of the regression: flag, as it varies in too few rows." in result(results, "estimation").notes
    assert "ALONE" not in results.model_dump_json()


@pytest.mark.parametrize(
    ("copies", "config", "shown"),
    [
        (1, {"weight": {"column": "w", "kind": "frequency"}}, True),
        (1, {"weight": {"column": "w", "kind": "sampling"}}, False),
        (1, {"weight": {"column": "amount", "kind": "frequency"}}, False),
        (6, {}, True),
        (6, {"id": "id"}, False),
    ],
)
def test_people_are_counted_and_not_weights_or_repeats(copies, config, shown):
    data = pd.concat([with_rows(book(400), 3, region="FEW").assign(w=20, amount=12.5)] * copies)
    data["y"] = data.y.mask(data.region == "FEW", 0)
    assert ("FEW" in review(data, segments="region", **config, **PRIVATE).model_dump_json()) == shown


def test_one_borrower_in_several_small_levels_is_counted_once():
    data = book(400)
    data.loc[:5, ["id", "region"]] = [["same", f"rare {k}"] for k in range(6)]
    levels = keyed(result(review(data, segments="region", id="id", **PRIVATE), "segments"), "segments", "level")
    assert levels["(other)"]["n"] == 6 + data.region.value_counts().iloc[3]


def test_a_group_with_few_events_has_no_auc():
    data = book(800).assign(y=lambda rows: rows.y.where((rows.region != "east") | (rows.index < 30), 0))
    levels = keyed(result(review(data, segments="region", **PRIVATE), "segments"), "segments", "level")
    assert (0 < levels["east"]["events"] < 5, levels["east"]["auc"], levels["west"]["auc"] > 0.5) == (True, None, True)


def test_a_cut_off_that_flags_two_rows_is_moved_and_its_figures_are_true():
    data = book(500)
    given = float(data.pd.nlargest(3).mean())
    (row,) = result(review(data, cutoffs=[given], **PRIVATE), "classification").tables["cutoffs"]
    flagged = data.y[data.pd >= row["cutoff"]]
    assert (row["tp"], row["fp"], len(flagged) >= 5) == (flagged.sum(), (1 - flagged).sum(), True)
    assert row["origin"].startswith("moved from")


@pytest.mark.parametrize("outcome", [0, 1])
def test_one_pd_of_zero_reads_the_same_whatever_its_outcome(outcome):
    data = book(500)
    data.loc[0, ["pd", "y"]] = [0, outcome]
    summary = result(review(data, **PRIVATE), "score_values").summary
    assert summary == "Some observations have a PD of exactly 0 or 1. Their count is suppressed for confidentiality."


def test_a_challenger_that_lacks_two_scores_has_no_curve_to_subtract():
    data = with_rows(book(500), 2, rival=np.nan)
    assert [chart.name for chart in result(review(data, challenger="rival", **PRIVATE), "challenger").charts] == [
        "challenger_auc"
    ]


def test_a_tiny_sample_among_others_is_reviewed():
    results = review(pair(book(300), book(3)), samples=SAMPLES, **PRIVATE)
    assert [sample.rows_read for sample in results.samples] == [300, 3]


@pytest.mark.parametrize("seed", range(20))
def test_joined_neighbours_are_never_small(seed):
    counts = np.random.default_rng(seed).choice([0, 0, 1, 2, 4, 5, 30], 8)
    for join in (rules.neighbours_to_join, rules.neighbours_to_join_before_blanks):
        sizes = np.add.reduceat(counts, join(heads(*counts), 5))
        assert sizes.sum() == counts.sum()
        assert counts.sum() < 5 or all(size == 0 or size >= 5 for size in sizes)


@pytest.mark.parametrize("seed", range(20))
def test_no_withheld_cell_follows_from_its_row_or_column(seed):
    table = np.random.default_rng(seed).choice([0, 1, 3, 8, 50, 90], (5, 6))
    withheld = rules.cells_to_withhold([heads(*row) for row in table], table, 5)
    assert table[~withheld & (table > 0)].min(initial=5) >= 5
    for counts, hidden in [*zip(table, withheld, strict=True), *zip(table.T, withheld.T, strict=True)]:
        if hidden.any() and counts[~hidden].any():
            assert hidden.sum() > 1 and counts[hidden].sum() >= 5


def test_the_most_wanted_cuts_win():
    assert rules.cuts_to_keep(heads(6, 2, 2, 2, 6, 1), [2, 1, 5, 4, 3], 5) == [0, 2]
    assert rules.cuts_to_keep(heads(6, 2, 2, 2, 6, 1), [1, 2, 5, 4, 3], 5) == [0, 1, 4]


def test_a_round_number_cuts_where_the_score_does():
    assert cuts.round_number_between(0.04291, 0.04312) == 0.043
    assert cuts.round_number_between(-612.0, -597.5) == -600
    values = np.sort(np.random.default_rng(0).normal(size=300) * 10.0 ** np.linspace(-8, 8, 300))
    assert all(low < cuts.round_number_between(low, high) <= high for low, high in pairwise(values.tolist()))


def test_a_grade_column_that_is_all_blank_crashes_no_check():
    results = review(book(300).assign(grade=None), grade={"column": "grade", "previous": "previous"})
    assert {one.status for one in results.checks if one.area == "grades"} == {"not_assessed"}


@pytest.mark.parametrize("seed", range(5))
def test_no_withheld_cell_follows_from_all_the_margins_together(seed):
    sizes = np.random.default_rng(seed).integers(5, 400, (6, 6))
    sizes[:2, :2] = sizes[2:4, 2:4] = 3
    sizes[1, 2] = 1  # the only link between those two blocks
    withheld = rules.cells_to_withhold([[Headcount(size) for size in row] for row in sizes], sizes, 5)
    rows, columns = np.nonzero(withheld)
    margins = np.vstack([rows == np.arange(6)[:, None], columns == np.arange(6)[:, None]]).astype(float)
    rank = np.linalg.matrix_rank(margins)
    assert all(np.linalg.matrix_rank(np.vstack([margins, cell])) > rank for cell in np.eye(len(rows)))


def migration(moves, order=None, **config):
    """From counts such as {"AB": 98}, of those who moved from A to B."""
    ends = np.repeat(list(moves), list(moves.values()))
    data = book(len(ends)).assign(previous=[end[0] for end in ends], grade=[end[1] for end in ends])
    data["pd"] = data.grade.map({"A": 0.01, "B": 0.05, "C": 0.1, "Z": 0.3})
    grade = {"column": "grade", "previous": "previous"} | ({"order": [*order]} if order else {})
    return result(review(data, grade=grade, **config), "grade_migration")


def test_a_migration_matrix_shows_every_cell_however_small():
    found = migration({"AA": 300, "AB": 99, "AC": 1, "BA": 150, "BB": 350, "CA": 1, "CB": 7, "CC": 2}, "ABC")
    assert found.tables["migration"] == [
        {"previous": "A", "n": 400, "to A": 0.75, "to B": 0.2475, "to C": 0.0025},
        {"previous": "B", "n": 500, "to A": 0.3, "to B": 0.7, "to C": 0},
        {"previous": "C", "n": 10, "to A": 0.1, "to B": 0.7, "to C": 0.2},  # though only three end in C
    ]
    (chart,) = found.charts
    assert chart.series[0].shares == [0.75, 0.2475, 0.0025, 0.3, 0.7, 0.1, 0.7, 0.2]
    assert (chart.series[0].low, chart.note) == ([], "")
    assert len(found.tables["cells"]) == 6


def test_a_grade_in_which_two_rows_start_joins_its_neighbour_s_row_and_keeps_its_column():
    moves = {"AA": 80, "AB": 20, "BA": 8, "BB": 80, "BC": 10, "CA": 1, "CC": 1}
    found, exact = migration(moves, "ABC"), migration(moves, "ABC", **EXACT)
    assert found.tables["migration"] == [
        {"previous": "A", "n": 100, "to A": 0.8, "to B": 0.2, "to C": 0},
        {"previous": "B to C", "n": 100, "to A": 0.09, "to B": 0.8, "to C": 0.11},
    ]
    assert set(cells(found, "cells", "previous")) == {"A"}
    assert (found.values, found.summary) == (exact.values, exact.summary)
    assert "privacy: 1" in found.charts[0].note and "privacy: 1" in found.layouts[0].note


@pytest.mark.parametrize(("rare", "second_row"), [({"BZ": 2}, "B"), ({"BZ": 1, "ZZ": 1}, "B and others")])
def test_without_an_order_a_rare_grade_is_not_named_in_the_migration_matrix(rare, second_row):
    found = migration({"AA": 80, "AB": 20, "BB": 98, **rare})
    assert found.tables["migration"][1:] == [
        {"previous": second_row, "n": 100, "to A": 0, "to B": 0.98, "to (grade 3)": 0.02}
    ]


@pytest.mark.parametrize("rare", ["G", None])
def test_a_panel_s_migration_less_its_table_of_grades_leaves_nobody(rare):
    data = panels.panel()
    data.loc[data.query("m == 11 and not down and not closed").index[:2], "grade"] = rare
    grade = {"column": "grade", "order": [*"ABC", "G"] if rare else [*"ABC"]}
    results = review(data, **panels.PANEL, target=panels.target(snapshots="year"), grade=grade)
    moves, backtest = result(results, "grade_migration"), result(results, "grade_backtest")
    assert cells(moves, "migration", "n") == cells(backtest, "grades", "n")
    assert cells(moves, "migration", "to (default)") == approx(cells(backtest, "grades", "rate"))
