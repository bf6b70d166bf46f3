"""Exposure adds amounts beside the counts, and makes the largest loans a segment."""

import numpy as np
import pandas as pd
import pytest
from alone import alone
from pytest import approx
from reviews import EXACT, FULL, GRADES, book, cells, checked, frame, keyed, pair, result, review

from validator.errors import DataError

GRADED = {"grade": {"column": "grade", "order": GRADES}, "exposure": "balance"}


def owing(n=3000, seed=1):
    return book(n, seed).assign(balance=np.random.default_rng(seed).lognormal(9, 1, n).round(2))


def test_a_hand_calculation_with_a_missing_and_a_negative_amount():
    data = frame(y=[1, 0, 0, 1, 0], pd=[0.5, 0.1, 0.2, 0.4, 0.3], balance=[300, 700, None, -50, 0])
    results = review(data, exposure="balance", **EXACT)
    found = result(results, "exposure")
    assert (results.samples[0].exposure, results.samples[0].observations) == (1000, 5)
    expected = {"weighted_rate": 0.3, "rate": 0.4, "weighted_probability": 0.22, "missing": 1, "negative": 1}
    assert {name: found.values[name] for name in expected} == approx(expected)
    assert "The default rate is 30.0% by exposure and 40.0% by count." in found.summary
    assert found.notes[1] == "The exposure is negative in 1 observation (20.0%), and counts as zero there."


def test_it_changes_no_result_but_those_of_segments():
    data = pair(owing(800), owing(800, seed=2))
    data.loc[::7, "balance"] = np.nan
    plain, owed = review(data, **FULL), review(data, **FULL, exposure="balance")
    before, after = (
        [
            check
            for check in results.checks
            if check.id not in ("exposure", "segments", "segment_grid", "classification", "recalibration")
        ]
        for results in (plain, owed)
    )
    assert before == after
    assert (owed.verdict, plain.samples[0].exposure) == (plain.verdict, None)


@pytest.mark.parametrize(("table", "by"), [("grades", "grade"), ("segment region", "region"), ("periods", "month")])
def test_amounts_by_level_match_pandas(table, by):
    data = owing().assign(w=lambda rows: 1 + rows.index % 3, month=lambda rows: rows.month.str[:7])
    weight = {"column": "w", "kind": "sampling"}
    found = alone("exposure", data, segments="region", date="month", weight=weight, **GRADED, **EXACT)
    for level, rows in data.groupby(by):
        row, amounts = keyed(found, table, "level")[level], rows.balance * rows.w
        assert row["exposure"] == approx(amounts.sum())
        assert row["weighted_rate"] == approx(np.average(rows.y, weights=amounts))
        assert row["weighted_probability"] == approx(np.average(rows.pd, weights=amounts))
        assert row["rate"] == approx(np.average(rows.y, weights=rows.w))


def test_exposure_chart_and_concentration():
    data = owing().assign(balance=lambda rows: rows.balance * np.where(rows.grade == "B", 9, 1))
    found = alone("exposure", data, **GRADED)
    shares = (data.groupby("grade").balance.sum() / data.balance.sum()).to_numpy()
    assert found.values["concentration_index"] == approx(1 + np.log((shares**2).sum()) / np.log(6))
    (chart,) = found.charts
    assert chart.categories == GRADES
    assert chart.series[0].y == approx(shares, rel=1e-5)
    assert chart.series[1].y == approx(data.groupby("grade").size().to_numpy() / len(data), rel=1e-5)


def test_a_sample_without_outcomes_has_amounts_and_no_rates():
    new = owing(900, seed=2).drop(columns="y")
    new.loc[0, "region"] = "LONE"
    samples = {"dev": {"role": "development"}, "new": {"role": "monitoring"}}
    results = review({"dev": owing(), "new": new}, samples=samples, segments="region", **GRADED)
    found = result(results, "exposure", "new")
    assert results.samples[1].exposure == approx(new.balance.sum())
    assert cells(found, "grades", "exposure") == approx(new.groupby("grade").balance.sum().tolist())
    assert "default rate" not in found.summary and "rate" not in found.values | found.tables["grades"][0]
    assert "LONE" not in results.model_dump_json()


def test_a_line_of_counts_gives_the_total_of_its_observations():
    data = frame(pd=[0.1, 0.3], d=[10, 60], n=[100, 200], balance=[5000, 1000])
    found = checked("exposure", data, target={"events": "d", "trials": "n"}, exposure="balance")
    assert (found.values["exposure"], found.values["event_exposure"]) == approx((6000, 800))


def test_a_finding_says_how_much_of_the_book_it_touches():
    data = owing(20000)
    data.loc[data.region == "east", "pd"] /= 3
    findings = review(data, segments="region", exposure="balance").findings
    (finding,) = [one for one in findings if [subject.level for subject in one.subjects] == ["east"]]
    east = data.balance[data.region == "east"].sum()
    assert (finding.exposure, finding.exposure_share) == approx((east, east / data.balance.sum()))
    assert f"This affects {east / data.balance.sum():.1%} of exposure: {east / 1e6:.1f}m of" in finding.evidence


def test_a_finding_about_a_cell_is_not_given_its_whole_segment_s_exposure():
    data = owing(30000).assign(month=lambda rows: rows.month.str[:7])
    data.loc[(data.region == "east") & (data.month == "2025-02"), "pd"] /= 2
    data.loc[(data.region == "west") & (data.month == "2025-02"), "pd"] **= 0.75
    data.loc[(data.region == "east") & (data.month == "2025-04"), "pd"] **= 0.75
    findings = review(data, segments="region", date="month", exposure="balance").findings
    assert [finding.exposure for finding in findings if finding.id == "CELL"] == [None]


def test_one_default_s_amount_is_neither_shown_nor_left_as_a_remainder():
    data = owing()
    data.loc[data.region == "east", "y"] = 0
    data.loc[data.index[data.region == "east"][0], "y"] = 1
    found = alone("exposure", data, segments="region", exposure="balance")
    rows = keyed(found, "segment region", "level")
    assert (rows["east"]["weighted_rate"], rows["east"]["event_exposure"]) == (None, None)
    assert cells(found, "segment region", "weighted_rate").count(None) == 2
    assert None not in cells(found, "segment region", "exposure")


def test_rows_that_owe_nothing_hide_nobody():
    data = owing()
    data.loc[data.index[data.region == "east"][1:], "balance"] = 0
    found = alone("exposure", data, segments="region", exposure="balance")
    assert keyed(found, "segment region", "level")["east"]["exposure"] is None
    assert cells(found, "segment region", "exposure").count(None) == 2


def test_one_borrower_s_many_defaults_are_one_borrower_s():
    data = owing(300).assign(y=0)
    data = pd.concat([data, *[data.head(1).assign(y=1)] * 8])
    assert checked("exposure", data, id="id", exposure="balance").values["event_exposure"] is None


@pytest.mark.parametrize(("name", "places", "kind"), [("LoanAmt", 0, "sampling"), ("w", 2, "frequency")])
def test_money_is_refused_as_a_weight(name, places, kind):
    data = book(600).assign(**{name: owing(600).balance.round(places)})
    with pytest.raises(DataError, match=f"looks like money.*`exposure: {name}`"):
        review(data, weight={"column": name, "kind": kind})


def test_huge_whole_weights_are_questioned_and_those_of_a_short_table_are_not():
    data = book(600).assign(w=owing(600).balance.round())
    weight = {"column": "w", "kind": "frequency"}
    assert "name it under exposure" in review(data, weight=weight).limitations[0]
    assert "exposure" not in " ".join(review(data.head(40), weight=weight).limitations)


@pytest.mark.parametrize(
    ("balance", "withheld"), [(3e5, set()), (4e6, {"event_exposure"}), (1e7, {"exposure", "event_exposure"})]
)
def test_a_sum_that_is_nearly_all_one_borrower_s_is_withheld(balance, withheld):
    data = owing().assign(balance=1e3)
    data.loc[data.query("region == 'east' and y == 1").index[0], "balance"] = balance
    rows = keyed(alone("exposure", data, exposure="balance", segments="region"), "segment region", "level")
    assert {key for key in ("exposure", "event_exposure") if rows["east"][key] is None} == withheld
    for key in withheld:  # and one more, or the whole less the others would give it
        assert sum(row[key] is None for row in rows.values()) >= 2
