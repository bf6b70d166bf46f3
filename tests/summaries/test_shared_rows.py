"""One sample's table less that of another with some of the same rows leaves no few rows."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from reviews import EXACT, FULL, GRADES, book, result, review

from validator.batches.rows import BETWEEN_SAMPLES
from validator.engines.local import LocalEngine
from validator.sources.filters import membership_of

SAMPLES = {"all": {}, "late": {"where": {"part": "late"}}}
GRADED = {"grade": {"column": "grade", "order": GRADES}}


def parted(column, level, early_rows):
    """Half the rows are early, but of one level only so many."""
    data = book(2000).assign(part=["early", "late"] * 1000)
    of_level = data.index[data[column] == level]
    data.loc[of_level, "part"] = ["early"] * early_rows + ["late"] * (len(of_level) - early_rows)
    return data


def counts(results, check, table, key, sample="all"):
    return {row[key]: row["n"] for row in result(results, check, sample).tables[table]}


@pytest.mark.parametrize(("early_rows", "pooled"), [(0, False), (1, True), (4, True), (5, False)])
def test_a_segment_is_pooled_in_the_wider_sample_only(early_rows, pooled):
    data = parted("region", "east", early_rows)
    results = review(data, samples=SAMPLES, segments="region")
    assert ("east" not in counts(results, "segments", "segments", "level")) == pooled
    late = data[data.part == "late"].region.value_counts().to_dict()
    assert counts(results, "segments", "segments", "level", "late") == late


def test_a_grade_joins_its_neighbour_and_the_report_says_why():
    data = parted("grade", "F", 2)
    results = review(data, samples=SAMPLES, **GRADED)
    assert counts(results, "grade_backtest", "grades", "grade")["E to F"] == data.grade.isin(["E", "F"]).sum()
    assert any("also merged: “E to F”" in line and "another published group" in line for line in results.scope)
    assert "F" in counts(review(data, samples=SAMPLES, **GRADED, **EXACT), "grade_backtest", "grades", "grade")


def test_the_curves_of_a_rating_system_do_not_part_that_grade_again():
    data = parted("grade", "F", 2)
    data["pd"] = data.groupby("grade").pd.transform("mean")
    results = review(data, samples=SAMPLES)
    flagged = {
        sample: np.round(np.array(result(results, "ks", sample).charts[0].series[0].x) * size)
        for sample, size in [("all", len(data)), ("late", (data.part == "late").sum())]
    }
    in_f = (data.grade == "F").sum()
    assert (in_f in flagged["all"], in_f - 2 in flagged["late"]) == (False, True)


def test_one_borrower_s_many_rows_are_few():
    data = pd.concat([parted("region", "east", 1)] * 6)
    assert "east" not in counts(
        review(data, samples=SAMPLES, segments="region", id="id"), "segments", "segments", "level"
    )


def test_a_sample_less_two_others():
    data = parted("region", "east", 20)
    data.loc[data[data.part == "early"].groupby("region").head(10).index, "part"] = "first"
    data.loc[data[(data.part == "early") & (data.region == "east")].index[2:], "part"] = "first"
    results = review(data, samples=SAMPLES | {"first": {"where": {"part": "first"}}}, segments="region")
    assert "east" not in counts(results, "segments", "segments", "level")


def test_a_sample_that_overlaps_those_two_changes_nothing():
    data = book(2000).assign(part=["first", "late"] * 1000)
    data.loc[data.groupby("region").head(12).index, "part"] = "neither"
    data.loc[data[(data.part == "neither") & (data.region == "east")].index[1:], "part"] = "late"
    samples = {"owners": {"where": {"housing": "own"}}, "first": {"where": {"part": "first"}}} | SAMPLES
    assert "east" not in counts(review(data, samples=samples, segments="region"), "segments", "segments", "level")


@pytest.fixture(scope="module")
def all_but_twelve():
    """The cut-off declines two of the twelve."""
    data = book(5000).assign(part=["early"] * 12 + ["late"] * 4988)
    fairness = {"cutoff": round(data.pd[:12].nlargest(3)[1:].mean(), 3), "attributes": {"housing": "own"}}
    return review(data, samples=SAMPLES, fairness=fairness, segments="month", challenger="rival", cutoffs=[0.1])


def test_a_thin_remainder_is_a_limitation(all_but_twelve):
    assert any("all shares rows with late" in line for line in all_but_twelve.limitations)


def test_groups_are_judged_but_not_shown_at_a_cut_off_that_is_off_the_grid(all_but_twelve):
    wide, narrow = (result(all_but_twelve, "adverse_impact", sample) for sample in SAMPLES)
    assert (wide.status, narrow.status) == ("pass", "pass")
    assert "differs from another" in wide.summary and wide.tables == {}


def test_one_large_value_does_not_lift_the_protection_of_the_others():
    data = parted("region", "east", 1)
    data["pd"] = 1000 * data.pd
    data["y"] = data.pd * np.random.default_rng(0).uniform(0.5, 1.5, len(data))
    data.loc[data[(data.part == "early") & (data.region == "north")].index[0], ["y", "pd"]] = 1e5
    found = result(review(data, samples=SAMPLES, segments="region", model={"type": "amount"}), "segments", "all")
    assert "east" not in [row["level"] for row in found.tables.get("segments", [])]


def test_samples_that_share_no_rows_leave_each_other_alone():
    data = parted("region", "east", 6)
    samples = {"early": {"where": {"part": "early"}}, "late": SAMPLES["late"]}
    assert (
        counts(review(data, samples=samples, segments="region"), "segments", "segments", "level", "early")["east"] == 6
    )


def sizes_of_named_rows(results, sample):
    """Of the tables that have outcomes or amounts."""
    counts_only = ("grade_migration", "psi", "grade_stability")
    for check in results.checks:
        for name, rows in check.tables.items() if check.sample == sample and check.id not in counts_only else ():
            for row in rows:
                words = tuple(cell for key, cell in row.items() if isinstance(cell, str) and "status" not in key)
                if words and row.get("n"):
                    yield (check.id, name, words), row["n"]


@pytest.mark.parametrize("seed", range(6))
def test_no_row_of_any_table_differs_by_a_few(seed):
    data = book(600, seed)
    data["part"] = np.where(np.random.default_rng(seed).random(600) < 0.02 * (seed + 1), "early", "late")
    config = FULL | {"samples": SAMPLES, "exposure": "balance", "fairness": {"attributes": {"housing": "own"}}}
    results = review(data.assign(balance=100 + data.index), **config)
    wide, narrow = (dict(sizes_of_named_rows(results, sample)) for sample in SAMPLES)
    assert wide.keys() & narrow.keys()
    assert {
        place: wide[place] - narrow[place]
        for place in wide.keys() & narrow.keys()
        if 0 < wide[place] - narrow[place] < 5
    } == {}


@pytest.mark.parametrize("seed", range(5))
def test_each_line_is_given_its_own_samples(seed):
    masks = dict(zip("abcd", np.random.default_rng(seed).random((4, 50)) < 0.4, strict=True))
    labels = membership_of(masks)
    for line, code in enumerate(labels.codes):
        assert set(labels.levels[code].split(BETWEEN_SAMPLES)) - {""} == {
            name for name, mask in masks.items() if mask[line]
        }


FILES = {"dev": {"role": "development"}, "val": {}}


def files(dev, val, **config):
    return review({"dev": dev, "val": val}, samples=FILES, **config)


def grades(results, sample):
    return {grade: n for grade, n in counts(results, "grade_backtest", "grades", "grade", sample).items() if n}


def segments(results, sample):
    return counts(results, "segments", "segments", "level", sample)


def graded(**sizes):
    return book(sum(sizes.values())).assign(grade=np.repeat(list(sizes), list(sizes.values())))


@pytest.mark.parametrize("identifier", [None, "id"])
def test_a_development_file_gives_way_to_the_file_that_extends_it(identifier):
    """It lacks 0, 1, 30 and 30 rows of the four grades."""
    val = graded(A=100, B=100, C=100, D=100)
    results = files(val.drop([100, *range(200, 230), *range(300, 330)]), val, id=identifier, **GRADED)
    assert grades(results, "dev") == {"A": 100, "B to C": 169, "D": 70}
    assert grades(results, "val") == dict.fromkeys("ABCD", 100)


def test_a_grade_that_only_the_other_file_has_is_allowed_for():
    """Or else "B to C" less C would be the one row in B."""
    val = graded(A=100, B=1, C=100, D=100)
    results = files(val.drop([*range(4), 100, *range(201, 231)]), val, **GRADED)
    assert grades(results, "val") == {"A": 100, "B to C": 101, "D": 100}
    assert grades(results, "dev") == {"A to C": 196, "D": 70}


def test_the_segment_that_hides_a_rare_one_in_the_other_file_is_not_shown_alone():
    """Or else the other file's "(other)" less east would be the two rare rows."""
    val = book(552).assign(region=np.repeat(["rare", "east", "north", "south", "west"], [2, 100, 150, 150, 150]))
    results = files(val.drop([0, *range(102, 106), *range(252, 282)]), val, segments="region")
    assert segments(results, "val")["(other)"] == 102
    assert segments(results, "dev") == {"south": 120, "west": 150, "(other)": 247}


def test_loans_that_are_scored_again_are_the_same_loans():
    val = book(400).assign(region=np.repeat(["east", "north", "south", "west"], 100))
    dev = val.drop([0, *range(100, 130)]).assign(pd=lambda data: data.rival)
    assert segments(files(dev, val, id="id", segments="region"), "dev") == {"south": 100, "west": 100, "(other)": 169}


def test_one_large_balance_among_the_rows_that_differ_is_not_left():
    val = book(400).assign(region=np.repeat(["east", "north", "south", "west"], 100), owed=1000.0)
    val.loc[:9, "owed"] = [2000, *[1] * 9]
    results = files(val.drop([*range(10), *range(100, 130)]), val, segments="region", exposure="owed")
    shown = {
        sample: [
            row["exposure"]
            for check in results.checks
            for rows in check.tables.values()
            for row in rows
            if check.sample == sample and row.get("level") == "east" and "exposure" in row
        ]
        for sample in FILES
    }
    assert shown == {"dev": [None], "val": [92_009]}


def test_the_regression_gives_way_to_no_sample():
    val, config = book(600), {"score": None, "features": ["x1", "housing"]}
    alone, extended = review(val[:-1], **config), files(val[:-1], val, **config)
    assert result(extended, "wald").tables == result(alone, "wald").tables


def test_files_with_the_same_rows_need_nothing():
    results = files(book(600), book(600), **GRADED)
    assert grades(results, "dev") == book(600).grade.value_counts().to_dict()
    assert result(results, "ks", "dev").charts[0].series[0].x == result(results, "ks", "val").charts[0].series[0].x


def test_no_cut_is_kept_where_the_other_sample_s_may_lie_a_row_away():
    """The files differ only in 20 of the 40 riskiest rows, so a cut among the others has the same rows below it."""
    val = book(1000).sort_values("pd", ascending=False)
    depths = np.array(result(files(val.drop(val.index[:40:2]), val), "ks", "dev").charts[0].series[0].x) * 980
    assert 5 <= depths[(depths > 0) & (depths < 980)].max().round() <= 15


def test_two_blank_dates_cost_only_the_sample_that_holds_them():
    data = book(2000)
    data.loc[:1, "month"] = None
    early, late = {"month": {"to": "2025-03"}}, {"month": {"from": "2025-04"}}
    samples = {"dev": {"where": early, "role": "development"}, "oot": {"where": late}, "all": {}}
    results = review(data, samples=samples, date="month", **GRADED)
    assert list(grades(results, "dev")) == list(grades(results, "oot")) == GRADES
    assert list(counts(results, "periods", "periods", "period", "dev").values()) == [
        (data.month == f"2025-0{month}-01").sum() for month in (1, 2, 3)
    ]
    assert grades(results, "all") == {"A to F": 2000}


@pytest.mark.parametrize(("lacks", "shown"), [(0, True), (1, False), (30, True)])
def test_the_losses_of_nearly_the_same_loans_are_withheld(lacks, shown):
    val = book(300).assign(y=lambda data: data.rival)
    results = files(val[lacks:], val, model={"type": "lgd"})
    assert (results.samples[0].mean_actual is not None) == shown


@pytest.mark.parametrize("steps", [7, 60, 400])
def test_rows_that_only_look_alike_cost_no_pass(steps, monkeypatch):
    """Eight files are read no more often than the same rows in one file, whose samples are known to be disjoint."""
    passes, run = [], LocalEngine.run
    monkeypatch.setattr(LocalEngine, "run", lambda *given: passes.append(given[2]) or run(*given))
    data = book(8000).assign(pd=lambda data: np.ceil(data.pd * steps) / (steps + 1), part=list("abcdefgh") * 1000)
    review(data, samples={part: {"where": {"part": part}} for part in "abcdefgh"})
    in_one_file = passes.copy()
    passes.clear()
    review(dict(iter(data.groupby("part"))), samples={part: {} for part in "abcdefgh"})
    assert passes == in_one_file


def rows_of_published_groups(results, sample, data):
    """For each group that is shown with its events or its exposure: its column, and its rows' identifiers."""
    tables = [rows for check in results.checks if check.sample == sample for rows in check.tables.values()]
    shown = [row for rows in tables for row in rows if row.get("events") is not None or row.get("exposure")]
    regions = {row.get("level") for row in shown if row.get("column") == "region"}
    for region in regions:
        yield "region", set(data.id[~data.region.isin(regions) if region == "(other)" else data.region == region])
    for ends in {tuple(row["grade"].split(" to ")) for row in shown if "grade" in row}:
        yield "grade", set(data.id[data.grade.between(ends[0], ends[-1])])


@pytest.mark.parametrize("seed", range(12))
def test_no_group_of_one_file_is_a_group_of_the_other_but_for_a_few(seed):
    rng = np.random.default_rng(seed)
    data = book(500, seed).assign(owed=rng.integers(1000, 9000, 500))
    data.loc[rng.choice(500, 2), "region"] = "rare"
    data.loc[data[data.grade == rng.choice(GRADES)].index[rng.integers(1, 8) :], "grade"] = "C"
    chances = {level: rng.choice([0, 0.01, 0.03, 0.3]) for level in sorted({*data.region, *data.grade})}
    chance = data[["region", "grade"][seed % 2]].map(chances)
    parts = {"dev": data[rng.random(500) >= chance], "val": data[rng.random(500) >= chance * (seed % 3 == 0)]}
    results = files(**parts, id="id" if seed % 4 < 2 else None, segments="region", exposure="owed", **GRADED)
    dev, val = (list(rows_of_published_groups(results, sample, rows)) for sample, rows in parts.items())
    assert {column for column, _ in val} == {"region", "grade"}
    differing = {len(ours ^ theirs) for (one, ours), (other, theirs) in product(dev, val) if one == other}
    assert differing.isdisjoint([1, 2, 3, 4])
