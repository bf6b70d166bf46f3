"""Segments, periods and cells: the implied AUC, and what is filed under which finding."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from reviews import SAMPLES, book, causes, cells, checked, keyed, pair, result, review
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

POINTS = {"column": "pd", "kind": "points", "higher": "riskier"}
READINGS = {
    "as it is": (lambda p: p, "pd"),
    "level off": (lambda p: p / 3, "pd"),
    "too steep": (lambda p: expit(2 * logit(p)), "pd"),
    "too flat": (lambda p: expit(logit(p) / 3), "pd"),
    "points": (lambda p: 600 + 40 * logit(p), POINTS),
    "skewed points": (lambda p: 1000 * p, POINTS),
    "ranks": (lambda p: p.rank(), POINTS),
}


def redrawn(data, p):
    return data.assign(y=(np.random.default_rng(9).random(len(data)) < p).astype(int))


def weak_book():
    """Calibrated, with an AUC near 0.66."""
    data = book(30_000)
    p = expit(-2.3 + 0.6 * data.x1)
    return redrawn(data, p).assign(pd=p)


def finding(results, cause):
    return next(one for one in results.findings if one.id.startswith(cause))


def test_the_implied_auc_is_that_of_outcomes_which_follow_the_recalibrated_score():
    data = book(8000, risk=0.7).assign(band=lambda data: np.where(data.x1 > 1, "high", "low"))
    data["p"] = sm.Logit(data.y, sm.add_constant(logit(data.pd))).fit(disp=0).predict()
    rows = keyed(checked("segments", data, segments="band"), "segments", "level")
    for level, own in data.groupby("band"):
        outcomes = np.repeat([1, 0], len(own))
        expected = roc_auc_score(outcomes, np.tile(own.pd, 2), sample_weight=np.r_[own.p, 1 - own.p])
        assert rows[level]["implied_auc"] == approx(expected, abs=0.002)


@pytest.mark.parametrize("reading", READINGS)
def test_bands_of_risk_pass_and_a_segment_scored_at_random_fails(reading):
    change, score = READINGS[reading]
    data = book(30_000).assign(pd=lambda data: change(data.pd))
    bands = checked("segments", data, score=score, segments="grade")
    assert set(cells(bands, "segments", "auc_status")) == {"pass"}
    assert min(cells(bands, "segments", "auc")) < 0.6

    west = data.region == "west"
    data.loc[west, "pd"] = np.random.default_rng(0).permutation(data.pd[west])
    results = review(data, score=score, segments="region")
    assert cells(result(results, "segments"), "segments", "auc_status") == ["pass", "pass", "pass", "fail"]
    assert results.findings[0].title == "Discrimination is weak for region = west"


def test_a_band_of_risk_that_is_scored_at_random_within_itself_is_caught():
    data = book(30_000).assign(band=lambda data: np.where(data.pd > 0.15, "high", "low"))
    high = data.band == "high"
    data.loc[high, "pd"] = np.random.default_rng(0).permutation(data.pd[high])
    assert cells(checked("segments", data, segments="band"), "segments", "auc_status") == ["fail", "pass"]


def test_segments_as_weak_as_a_weak_model_raise_nothing_of_their_own():
    data = weak_book().assign(band=lambda data: np.where(data.x1 > 0, "high", "low"))
    results = review(data, segments=["region", "band"])
    assert cells(result(results, "segments"), "segments", "auc_status") == ["pass"] * 6
    assert causes(results) == ["WEAK"]


def test_a_miss_in_one_segment_s_level_does_not_make_weak_ranking_grave():
    data = weak_book()
    results = review(redrawn(data, data.pd.mask(data.region == "west", data.pd * 1.5)), segments="region", date="month")
    assert (finding(results, "WEAK").severity, finding(results, "SEG-LEVEL").severity) == ("medium", "high")
    assert "segments" not in finding(results, "WEAK").checks


def test_a_failing_fit_is_not_filed_under_a_warning_on_ranking():
    data = weak_book()
    results = review(data.assign(pd=expit(-2.7 + 1.5 * data.x1)))
    assert (result(results, "auc").status, result(results, "hosmer_lemeshow").status) == ("warn", "fail")
    assert finding(results, "WEAK").severity == "medium"
    assert [one.severity for one in results.findings if "hosmer_lemeshow" in one.checks] == ["high"]


def test_a_segment_with_both_faults_gives_both_findings():
    data = book(20_000)
    results = review(redrawn(data, data.pd.mask(data.region == "west", 0.3)), segments="region")
    titles = [one.title for one in results.findings if one.id.startswith("SEG-")]
    assert titles == ["Discrimination is weak for region = west", "PD understates defaults for region = west"]
    assert "AUC" not in finding(results, "SEG-LEVEL").evidence


def test_segments_that_miss_in_opposite_ways_have_findings_beside_the_whole_book_s():
    data = book(20_000, base=-3)
    west, east = data.region == "west", data.region == "east"
    results = review(redrawn(data, data.pd.mask(west, 0.1 * data.pd).mask(east, 1.35 * data.pd)), segments="region")
    (holder,) = [one for one in results.findings if "calibration_level" in one.checks]
    assert holder.title == "PD overstates defaults overall"
    actions = {one.title: one.action for one in results.findings}
    assert "margin" not in actions["PD overstates defaults for region = west"]
    assert "margin" in actions["PD understates defaults for region = east"]


def test_no_cell_fails_in_a_grid_that_warns():
    data = book(20_000, base=-3)
    cell = (data.region == "west") & (data.month == "2025-03-01")
    results = review(redrawn(data, data.pd.mask(cell, 2 * data.pd)), segments="region", date="month")
    grid = result(results, "segment_grid")
    assert (grid.status, set(cells(grid, "cells", "status"))) == ("warn", {"pass", "inconclusive", "warn"})
    assert keyed(grid, "grid", "level")["west"]["2025-03"] == "warn"

    alone = review(
        redrawn(data, data.pd.mask(cell, 2 * data.pd)), segments="region", date="month", skip=["segments", "periods"]
    )
    subjects = [(one.kind, one.name, one.level) for one in finding(alone, "CELL").subjects]
    assert subjects == [("segment", "region", "west"), ("period", "2025-03", "")]


def test_every_segment_that_is_off_is_the_subject_of_a_finding():
    data = book(30_000, base=-1).assign(shop=np.arange(30_000) % 50)
    results = review(redrawn(data, data.pd / 3), segments="shop", skip=["calibration_level", "hosmer_lemeshow"])
    assert len({subject for one in results.findings for subject in one.subjects}) == 50
    assert finding(results, "SEG-LEVEL-MORE").title.endswith("and 44 similar")
    assert result(results, "segments").summary.startswith(
        "PD overstates defaults in 50 of 50 segments. The worst cases"
    )


def test_a_sample_without_outcomes_has_its_own_largest_loans():
    """100 loans of 900 hold as much as 900 of 100."""
    data = book(1000).assign(owed=np.where(np.arange(1000) < 100, 900, 100))
    samples = SAMPLES | {"oot": SAMPLES["oot"] | {"role": "monitoring"}}
    results = review(pair(data, data), samples=samples, exposure="owed", grade="grade")
    tables = result(results, "exposure", "oot").tables.values()
    rows = [row for table in tables for row in table if row.get("level") in ("largest", "the rest")]
    assert {row["level"]: row["exposure"] for row in rows} == {"largest": 90_000, "the rest": 90_000}


def test_a_few_certain_pds_do_not_lower_the_expected_auc():
    def expected(data):
        return [row["implied_auc"] for row in result(review(data, segments=["region"]), "segments").tables["segments"]]

    data = book(8000)
    certain = data.assign(pd=data.pd.mask(data.index.isin(data.index[data.y == 0][:6]), 1))
    assert expected(certain) == pytest.approx(expected(data), abs=0.015)


def test_years_that_are_joined_keep_their_place_and_open_ones_do_not_date_the_sample():
    data = book(3003).assign(year=np.repeat(["2019", "2020", "2021", "2022"], [3, 1000, 1000, 1000]))
    target = {"column": "y", "window": 12, "as_of": "2022-12-31"}
    results = review(data, target=target, date={"column": "year", "period": "year"})
    assert [row["period"] for row in result(results, "periods").tables["periods"]] == ["2019 to 2020", "2021"]
    assert results.samples[0].period == "2019 to 2022" and "dated 2019 to 2021." in results.conclusion
