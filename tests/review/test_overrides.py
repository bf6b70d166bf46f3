"""An override of one segment, grade or period."""

import numpy as np
import pytest
from reviews import GRADES, book, cells, result, review

from validator.errors import ConfigError

GROUNDS = {"reason": "The book is in run-off", "approver": "Model Risk Committee"}
# With these off, only the breakdown under test can break a rule.
GENERAL = ["calibration_level", "hosmer_lemeshow", "calibration_slope", "brier", "ks", "rank_order", "grade_order"]


def understated(where):
    data = book(12_000, base=-3)
    p = data.pd.mask(data.eval(where), 2 * data.pd)
    return data.assign(y=(np.random.default_rng(4).random(len(data)) < p).astype(int))


def overridden(data, *entries, **config):
    return review(data, skip=[*GENERAL, "maturity"], review={"overrides": [GROUNDS | one for one in entries]}, **config)


@pytest.mark.parametrize(("status", "severity"), [("pass", "low"), ("warn", "medium")])
@pytest.mark.parametrize(
    ("where", "config", "entry", "part"),
    [
        (
            "region == 'west'",
            {"segments": "region"},
            {"check": "segments", "segment": {"Region": "west"}},
            "region = west",
        ),
        ("month == '2025-03-01'", {"date": "month"}, {"check": "periods", "period": "2025-03"}, "period 2025-03"),
        (
            "grade == 'E'",
            {"grade": {"column": "grade", "order": GRADES}},
            {"check": "grade_backtest", "grade": "E"},
            "grade E",
        ),
    ],
)
def test_the_check_the_verdict_and_the_finding_follow_the_row(where, config, entry, part, status, severity):
    results = overridden(understated(where), entry | {"status": status}, **config)
    check = result(results, entry["check"])
    assert (results.computed_verdict, results.verdict) == ("fail", status)
    assert (check.status, check.override.status) == ("fail", status)
    assert [(one.part, one.computed, one.status) for one in check.part_overrides] == [(part, "fail", status)]
    rows = [row for rows in check.tables.values() for row in rows if row.get("override")]
    assert [(row["status"], row["override"]) for row in rows] == [("fail", status)]
    (finding,) = results.findings
    remark = f"The result for {part} is overridden from fail to {status} by Model Risk Committee."
    assert (finding.severity, remark in finding.evidence) == (severity, True)
    assert check.notes[0] == f"{remark} The book is in run-off."


def test_another_segment_that_fails_still_fails():
    entry = {"check": "segments", "segment": {"region": "west"}, "status": "pass"}
    results = overridden(understated("region in ['west', 'east']"), entry, segments="region")
    check = result(results, "segments")
    assert (results.verdict, check.override) == ("fail", None)
    assert cells(check, "segments", "override") == [None, None, None, "pass"]
    assert [(one.subjects[0].level, one.severity) for one in results.findings] == [("east", "high"), ("west", "low")]
    assert not [one for one in results.omissions if one.what.startswith("Override")]


def test_an_override_is_told_only_on_the_finding_of_its_own_row():
    entries = [
        {"check": "segments", "segment": {"region": "west"}, "status": "warn"},
        {"check": "segments", "segment": {"region": "east"}, "status": "warn", "approver": "The board"},
    ]
    results = overridden(understated("region in ['west', 'east']"), *entries, segments="region")
    assert result(results, "segments").override.status == "warn"
    told = {one.subjects[0].level: one.evidence for one in results.findings}
    assert "Model Risk Committee" in told["west"] and "The board" not in told["west"]
    assert "The board" in told["east"] and "Model Risk Committee" not in told["east"]


def test_an_override_of_the_whole_check_is_told_on_each_of_its_findings():
    entry = {"check": "segments", "status": "warn"}
    results = overridden(understated("region in ['west', 'east']"), entry, segments="region")
    remark = "Performance by segment is overridden from fail to warn by Model Risk Committee."
    assert [one.evidence.count(remark) for one in results.findings] == [1, 1]


def test_an_inconclusive_row_can_be_overridden_either_way():
    data = book(3000).assign(shop=(np.arange(3000) < 150).astype(int))
    for status, severities in (("pass", []), ("warn", ["medium"])):
        results = overridden(data, {"check": "segments", "segment": {"shop": 1}, "status": status}, segments="shop")
        assert [one.computed for one in result(results, "segments").part_overrides] == ["inconclusive"]
        assert [one.severity for one in results.findings] == severities


def test_a_row_that_passed_can_be_held_at_fault():
    entry = {"check": "segments", "segment": {"shop": 2}, "status": "fail"}
    results = overridden(book(3000).assign(shop=np.arange(3000) % 3), entry, segments="shop")
    assert (results.computed_verdict, results.verdict) == ("pass", "fail")
    assert [(one.severity, one.subjects[0].level) for one in results.findings] == [("high", "2")]


def test_a_segment_s_override_reaches_all_its_cells_in_the_grid():
    entries = [
        {"check": check, "segment": {"region": "west"}, "status": "pass"} for check in ("segments", "segment_grid")
    ]
    results = overridden(understated("region == 'west'"), *entries, segments="region", date="month")
    grid = result(results, "segment_grid")
    assert (grid.status, grid.override.status, len(grid.part_overrides) > 1) == ("warn", "pass", True)


@pytest.mark.parametrize("place", [{"segment": {"region": "wets"}}, {"grade": "B"}])
def test_an_override_of_no_row_changes_nothing_and_is_named(place):
    entry = {"check": "segments", "status": "pass", **place}
    results = overridden(understated("region == 'west'"), entry, segments="region")
    assert results.verdict == "fail"
    assert [one for one in results.omissions if one.what.startswith("Override of segments for ")]


def test_an_override_s_column_must_be_a_segment():
    with pytest.raises(ConfigError, match="not listed under segments"):
        overridden(book(100), {"check": "segments", "segment": {"regoin": "west"}, "status": "pass"}, segments="region")
