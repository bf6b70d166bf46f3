"""One finding for each cause, and what the validator can attach to it."""

import numpy as np
import pandas as pd
import pytest
from reviews import EXACT, FULL, SAMPLES, book, causes, cells, pair, result, review

CONFIG = FULL | {"challenger": None, "initial_auc": None}
OVERRIDE = {"reason": "Known and provided for", "approver": "A. Approver"}


def sound(seed=2, base=-3.7, **changes):
    return book(20_000, seed, base, **changes)


def scrambled(data, rows):
    data.loc[rows, "y"] = np.random.default_rng(0).permutation(data.y[rows])
    return data


def weakened(seed=3):
    return scrambled(sound(seed), np.arange(20_000) % 3 == 0)


def one_segment_at_random(seed=2):
    data = sound(seed)
    return scrambled(data, data.region == "west")


def understated(where):
    data = sound()
    return data.assign(y=data.y.mask(data.eval(where), sound(risk=1.9).y))


def immature():
    data = sound()
    return data.assign(y=data.y * ((data.month < "2025-05") | (np.arange(20_000) % 5 == 0)))


@pytest.fixture(scope="module")
def development():
    return sound(seed=1)


def test_a_sound_model_raises_nothing_of_weight(development):
    results = review(pair(development, sound()), **CONFIG)
    assert results.verdict != "fail"
    assert {finding.severity for finding in results.findings} <= {"low"}


@pytest.mark.parametrize(
    ("make", "cause", "word"),
    [
        (lambda: sound(risk=1.4), "LEVEL", "understates"),
        (lambda: sound(risk=0.6), "LEVEL", "overstates"),
        (one_segment_at_random, "SEG-RANK", "west"),
        (weakened, "DECLINE", "fallen"),
        (lambda: sound(shift=0.5), "DRIFT", "x1"),
        (immature, "IMMATURE", "2025-05"),
    ],
    ids=["understated", "overstated", "segment ranking", "decline", "drift", "immature"],
)
def test_one_fault_is_one_finding_that_names_it(development, make, cause, word):
    first, *others = review(pair(development, make()), **CONFIG).findings
    assert (first.id.startswith(cause), word in first.title) == (True, True), first.title
    assert [finding.id for finding in others if finding.severity != "low"] == []


@pytest.mark.parametrize(
    ("where", "title"),
    [("region == 'north'", "for region = north"), ("month > '2025-05'", "since 2025-05")],
    ids=["segment", "since May"],
)
def test_a_part_that_moves_the_whole_book_has_a_finding_beside_it(development, where, title):
    """A quarter or a third of the book has 90% too many defaults, and so the whole has over 20% too many."""
    findings = review(pair(development, understated(where)), **CONFIG).findings
    titles = {finding.title for finding in findings if finding.severity != "low"}
    assert titles == {"PD understates defaults overall", f"PD understates defaults {title}"}


def by_region(**excess):
    """A table of counts with 1,000 defaults expected in each region, and these multiples of them observed."""
    lines = [(0.01, 20_000), (0.05, 4_000), (0.2, 3_000)]
    rows = [(region, p, round(times * p * n), n) for region, times in excess.items() for p, n in lines]
    return pd.DataFrame(rows, columns=["region", "pd", "d", "n"])


def regions_reviewed(**excess):
    return review(by_region(**excess), target={"events": "d", "trials": "n"}, segments="region", skip=["ks"])


def test_a_miss_of_the_whole_book_leads_and_holds_the_parts_that_share_it():
    results = regions_reviewed(east=1.35, north=1.4, south=1.4, west=1.45)
    assert cells(result(results, "segments"), "segments", "status") == ["fail"] * 4
    assert (causes(results), results.outcome) == (["LEVEL"], "Not fit for use as it stands")
    assert "Performance by segment: fail" in results.findings[0].related


def test_a_part_has_a_finding_only_for_how_it_differs_from_the_whole():
    """The whole is at 1.6. West is 37% above that, and the others, though they fail too, are under it."""
    results = regions_reviewed(east=1.4, north=1.4, south=1.4, west=2.2)
    assert cells(result(results, "segments"), "segments", "status") == ["fail"] * 4
    titles = [finding.title for finding in results.findings]
    assert titles == ["PD understates defaults overall", "PD understates defaults for region = west"]


def test_a_failure_in_a_part_is_worded_as_such():
    results = regions_reviewed(east=0.95, north=0.95, south=0.95, west=1.3)
    assert (results.verdict, result(results, "calibration_level").status) == ("fail", "pass")
    assert [finding.title for finding in results.findings] == ["PD understates defaults for region = west"]
    assert results.outcome == "Fails in part of the book; correct it or restrict its use there"
    assert results.conclusion.startswith("The model fails validation in part of the book")


def test_a_failing_part_that_only_shares_the_whole_books_miss_is_not_to_be_mended_alone():
    results = regions_reviewed(east=1.2, north=1.2, south=1.2, west=1.28)
    assert (result(results, "calibration_level").status, result(results, "segments").status) == ("warn", "fail")
    assert causes(results) == ["LEVEL"]
    assert results.outcome == "Fails in part of the book, and is miscalibrated overall"


@pytest.mark.parametrize("base", [-2, -3.7, -5])
@pytest.mark.parametrize("column", ["pd", "y"])
def test_a_reversed_score_or_event_is_the_first_finding_at_any_default_rate(base, column):
    data = sound(base=base)
    results = review(data.assign(**{column: 1 - data[column]}), segments="region", date="month")
    assert (results.verdict, causes(results)) == ("fail", ["REVERSED"])


def test_an_areas_line_does_not_repeat_a_segment_for_its_cells():
    results = review(understated("region == 'north'"), segments="region", date="month")
    (area,) = [area for area in results.areas if area.id == "segments"]
    assert result(results, "segment_grid").status == "warn"
    assert "region = north" in area.brief and "north in 2025" not in area.conclusion


def test_weak_ranking_is_one_finding_for_auc_somers_d_and_ks():
    (finding,) = [one for one in review(scrambled(sound(), np.arange(20_000) % 2 == 0)).findings if "auc" in one.checks]
    assert (finding.id, {"somers_d", "ks"} <= set(finding.checks)) == ("WEAK", True)


def test_maturity_claims_no_allowance_for_a_score_without_probabilities():
    found = result(
        review(immature(), date="month", score={"column": "pd", "kind": "points", "higher": "riskier"}), "maturity"
    )
    assert (found.status, found.values["first"], "allowing for" in found.summary) == ("warn", "2025-05", False)


def test_every_broken_rule_is_in_a_finding_and_the_gravest_come_first(development):
    data = one_segment_at_random().assign(pd=lambda data: data.pd / 2, x2=lambda data: data.x2 + 1, id="same")
    results = review(pair(development, data), **FULL)
    broken = {one.id for one in results.checks if one.decides and one.status in ("warn", "fail")}
    assert {check for finding in results.findings for check in finding.checks} == broken
    severities = [finding.severity for finding in results.findings]
    assert severities == sorted(severities, key=["high", "medium", "low"].index)
    assert {"LEVEL", "SEG", "DRIFT"} <= {name.split("-")[0] for name in causes(results)}


def test_a_finding_keeps_its_identifier_and_takes_its_response():
    name = review(one_segment_at_random(), segments="region").findings[0].id
    response = {"owner": "Retail Risk", "due": "2026-06-30", "response": "Agreed."}
    later = one_segment_at_random(seed=3).replace({"region": {"east": "central"}})
    results = review(later, segments=["housing", "region"], review={"findings": {name: response, "GONE": response}})
    assert results.findings[0].model_dump(include={"id", *response}) == {"id": name, **response}
    assert any("GONE" in omission.what for omission in results.omissions)


def test_many_places_with_one_cause_share_a_finding():
    names = [f"f{k}" for k in range(9)]
    dev, oot = (data.assign(**dict.fromkeys(names, data.x1)) for data in (book(1000), book(1000, shift=1)))
    results = review(pair(dev, oot), samples=SAMPLES, features=names, regression="none")
    drift = [finding for finding in results.findings if finding.id.startswith("DRIFT")]
    assert len(drift) < 9
    assert all(name in " ".join(finding.evidence for finding in drift) for name in names)


def test_an_override_changes_the_verdict_and_hides_nothing():
    data = book(risk=1.5)
    failed = [one.id for one in review(data).checks if one.status == "fail"]
    results = review(data, review={"overrides": [{"check": check, "status": "warn", **OVERRIDE} for check in failed]})
    level = result(results, "calibration_level")
    assert (results.verdict, results.computed_verdict, level.status, level.override.status) == (
        "warn",
        "fail",
        "fail",
        "warn",
    )
    assert "A. Approver" in results.findings[0].evidence


@pytest.mark.parametrize(("risk", "status"), [(1, "fail"), (1.2, "pass")])
def test_a_conclusion_that_rests_on_an_override_says_so(risk, status):
    overrides = [{"check": check, "status": status, **OVERRIDE} for check in ("calibration_level", "hosmer_lemeshow")]
    results = review(book(risk=risk), skip=["ks", "calibration_slope"], review={"overrides": overrides})
    assert results.computed_verdict != results.verdict == status
    assert "overrid" in results.conclusion.lower()


def test_what_was_not_assessed_cannot_be_declared_passed():
    results = review(book(100).assign(y=0), review={"overrides": {"check": "auc", "status": "pass", **OVERRIDE}})
    assert result(results, "auc").override is None
    assert any("auc" in omission.what for omission in results.omissions)


def test_an_overridden_rule_is_not_counted_as_met():
    override = {"check": "ks", "status": "pass", "reason": "Adequate for the product", "approver": "Committee"}
    results = review(book(), thresholds={"ks": {"pass": {"at_least": 65}}}, review={"overrides": [override]})
    area = next(area for area in results.areas if area.id == "discrimination")
    assert area.status == "pass" and "overridden" in area.brief
    assert "overridden to pass. See finding KS." in area.conclusion


def test_the_conclusion_names_the_sample_that_fails():
    data = {"sound": book(seed=1), "risky": book(seed=2, risk=1.6)}
    conclusion = review(data).conclusion
    assert conclusion.startswith("The model fails validation. The verdict rests on the risky sample: 3,000 obs")
    assert "In risky, AUC is" in conclusion and "The model passes on sound." in conclusion


def test_segments_cut_from_the_score_are_not_blamed_for_ranking_nothing():
    data = book(6000)
    data["pd"] = data.groupby("grade").pd.transform("mean")
    found = result(review(data, segments=["grade"]), "segments")
    assert set(cells(found, "segments", "auc")) == set(cells(found, "segments", "implied_auc")) == {0.5}
    assert cells(found, "segments", "auc_status") == ["inconclusive"] + ["pass"] * 5  # the safest has 14 defaults


def test_a_cell_with_a_few_rows_is_neither_judged_nor_listed():
    data = book(600)
    data.loc[:1, "region"] = "isle"
    found = result(review(data, segments=["region"], date="month", **EXACT), "segment_grid")
    assert "isle" not in {row["level"] for row in found.tables["cells"]}
    assert set(next(row for row in found.tables["grid"] if row["level"] == "isle").values()) == {"isle", "not_assessed"}


def test_what_was_not_tested_is_told_in_a_few_words():
    untested = {omission.reason: omission.what for omission in review(book()).omissions}
    assert untested["No inputs are listed."] == "Input analysis, weak sub-segments and regression diagnostics"
    assert untested["No challenger is given."] == "Challenger models; Swap set"
