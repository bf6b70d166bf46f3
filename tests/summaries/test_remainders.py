"""A sample's table less that of a sample within it leaves no few rows."""

import numpy as np
import pandas as pd
import pytest
from reviews import EXACT, FULL, GRADES, book, result, review

from validator.sources.filters import membership_of
from validator.summaries.disclosure.remainders import samples_in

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
    assert any("joined too: “E to F”" in line and "sample's groups" in line for line in results.scope)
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
    assert any("all has only 12 rows besides those of late" in line for line in all_but_twelve.limitations)


def test_groups_are_not_compared_at_a_cut_off_far_from_the_config_s(all_but_twelve):
    wide, narrow = (result(all_but_twelve, "adverse_impact", sample) for sample in SAMPLES)
    assert (wide.status, narrow.status) == ("not_assessed", "pass")
    assert "exceeds another" in wide.summary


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
    for check in results.checks:
        for name, rows in check.tables.items() if check.sample == sample and check.id != "grade_migration" else ():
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
        assert samples_in(labels.levels[code]) - {""} == {name for name, mask in masks.items() if mask[line]}
