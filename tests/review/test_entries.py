"""The validator's opinion and findings, from one review to the next."""

import io
import re
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from cli.helpers import cli, portfolio, run, stored
from hypothesis import given, settings, strategies
from pypdf import PdfReader
from render import sample
from render.test_html import words
from reviews import book

import validator
from validator.config.days import readings
from validator.results import Branding, Opinion

FIXTURES = Path(__file__).parents[1] / "pack/fixtures"
UNDERSTATED, SOUND = book(6000, risk=1.7), book(6000)
OWN = {"title": "No reject inference", "severity": "high", "evidence": "Booked loans *only*.", "action": "Infer."}
OVERRIDE = {"check": "calibration_level", "status": "warn", "reason": "An overlay covers it.", "approver": "Committee"}


@pytest.fixture
def on(tmp_path, monkeypatch):
    """Review a book on a day, after the review before. Its period is the year, unless given."""
    out = tmp_path / "pack"

    def on(day, data=UNDERSTATED, skip=(), **review):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp())))
        config = {"target": "y", "score": "pd", "skip": ["ks", *skip], "review": {"period": day[:4], **review}}
        report = validator.validate(config, data, previous=out if out.exists() else None)
        report.write(out, "json", overwrite=True)
        return report

    return on


def found(report):
    return {finding.id: finding for finding in report.results.findings}


def text(report):
    return words(sample.html(report.results))


def test_a_regraded_and_reworded_finding_shows_both_and_moves_no_verdict(on):
    computed = found(on("2026-01-10"))["LEVEL"]
    entry = {"severity": "low", "title": "Overlay in use", "reason": "An overlay covers it"}
    report = on("2026-01-10", findings={"LEVEL": entry}, opinion="Approved")
    level = found(report)["LEVEL"]
    assert (level.severity, level.computed_severity, level.computed_title) == ("low", "high", computed.title)
    assert report.verdict == "fail" and "Low Overlay in use" in text(report)
    assert "Low severity · Regraded from High by the validator" in text(report)
    assert f"Original wording {computed.title}" in text(report) and "An overlay covers it." in text(report)


def test_an_own_finding_stays_until_it_is_closed_and_then_stays_away(on):
    first = on("2026-01-10", SOUND, findings={"MV-1": OWN})
    assert first.verdict == "pass" and "one finding, of high severity: “No reject" in first.results.conclusion
    assert "<em>only</em>" in sample.html(first.results)
    second = on("2027-01-10", SOUND)
    assert (found(second)["MV-1"].raised, found(second)["MV-1"].age_days) == ("2026-01-10", 365)
    assert second.results.changes.recurring == ["MV-1"] and "No reject inference" in second.results.conclusion
    closing = {"MV-1": OWN | {"status": "Closed", "reason": "Rejects are now inferred."}}
    third = on("2028-01-10", SOUND, findings=closing)
    assert found(third) == {} and [one.id for one in third.results.changes.closed] == ["MV-1"]
    assert "Rejects are now inferred." in text(third)
    for year in (2029, 2030):  # the entry was left in the config
        later = on(f"{year}-01-10", SOUND, findings=closing)
        assert found(later) == {} and later.results.changes.closed == [] and later.notes == []


def test_owner_due_date_and_response_carry_over_and_fall_overdue(on):
    entry = {
        "owner": "Finance",
        "due": "2026-06-30",
        "response": "We will refit.",
        "severity": "low",
        "reason": "Small.",
    }
    assert not found(on("2026-06-30", findings={"LEVEL": entry}))["LEVEL"].overdue
    report = on("2026-07-01", period="Q3")
    level = found(report)["LEVEL"]
    assert (level.owner, level.response, level.overdue, level.age_days) == ("Finance", "We will refit.", True, 1)
    assert (level.severity, level.reason) == ("high", "")
    assert "No longer regraded: LEVEL." in report.results.changes.summary
    assert "Due 30 June 2026 · Overdue Management response (2026 review) We will refit." in text(report)
    assert report.notes == ["1 finding is overdue: LEVEL."]
    level = found(on("2027-01-01", findings={"LEVEL": {"due": "2027-Q2", "owner": ""}}))["LEVEL"]
    assert (level.owner, level.due_date, level.overdue, level.response) == ("", "2027-06-30", False, "We will refit.")


def test_a_due_date_in_free_words_is_kept_and_never_overdue(on):
    report = on("2026-01-10", findings={"LEVEL": {"due": "At the next refit"}})
    assert "Due At the next refit" in text(report) and not found(report)["LEVEL"].overdue
    assert "`due` is not a date for LEVEL" in report.notes[0]


def test_an_accepted_risk_is_not_overdue_and_is_open_again_when_it_grows(on):
    entry = {"status": "accepted", "reason": "Within appetite.", "due": "2020"}
    on("2026-01-10", findings={"LEVEL": entry | {"due": "2020-01-01"}}, overrides=[OVERRIDE])
    earlier = found(on("2027-01-10", overrides=[OVERRIDE]))["LEVEL"]
    assert (earlier.status, earlier.reason, earlier.overdue) == ("accepted", "Within appetite.", False)
    mild = book(30000, risk=1.17)
    assert found(on("2028-01-10", mild))["LEVEL"].computed_severity == "medium"
    graver = found(on("2029-01-10"))["LEVEL"]
    assert (graver.status, graver.reason, graver.overdue) == ("open", "", True)


def test_a_finding_that_was_not_retested_keeps_its_owner_and_can_be_closed(on):
    on("2026-01-10", findings={"LEVEL": {"owner": "Finance", "due": "June 2026"}})
    skipped = on("2027-01-10", SOUND, skip=["calibration_level"])
    assert [(one.id, one.overdue) for one in skipped.results.open_findings] == [("LEVEL", True)]
    assert re.search("Overdue [^·]*Switched off in the config. Finance Due June 2026", text(skipped))
    closing = {"LEVEL": {"status": "closed", "reason": "The PD is no longer used."}}
    closed = on("2028-01-10", SOUND, skip=["calibration_level"], findings=closing).results
    assert closed.open_findings == [] and closed.changes.closed[0].reason == "The PD is no longer used."


def test_to_close_a_finding_that_the_checks_raise_hides_nothing(on):
    report = on("2026-01-10", findings={"LEVEL": {"status": "closed", "reason": "Replaced since."}})
    assert report.verdict == "fail" and "Closed by the validator, although the checks still find the problem" in text(
        report
    )


def test_a_finding_that_the_validator_closed_stays_so_until_it_is_graver_or_has_been_mended(on):
    mild, closing = book(30000, risk=1.17), {"LEVEL": {"status": "closed", "reason": "An overlay covers it."}}
    on("2026-01-10", mild, findings=closing)
    on("2027-01-10", mild, skip=["calibration_level"])
    again = on("2028-01-10", mild)
    assert (found(again)["LEVEL"].status, found(again)["LEVEL"].reason) == ("closed", "An overlay covers it.")
    changes = again.results.changes
    assert "LEVEL" not in [*changes.new, *changes.recurring, *(one.id for one in changes.closed)]
    graver = on("2029-01-10")
    assert (found(graver)["LEVEL"].status, found(graver)["LEVEL"].raised) == ("open", "2026-01-10")
    assert "LEVEL" in graver.results.changes.recurring
    assert "LEVEL" in [one.id for one in on("2030-01-10", findings=closing).results.changes.closed]
    assert "LEVEL" not in [one.id for one in on("2031-01-10", SOUND).results.changes.closed]
    assert "LEVEL" in on("2032-01-10").results.changes.new


def test_a_lapsed_override_is_named(on):
    on("2026-01-10", overrides=[OVERRIDE])
    assert on("2027-01-10", overrides=[OVERRIDE]).results.changes.lapsed_overrides == []
    report = on("2028-01-10")
    (lapsed,) = report.results.changes.lapsed_overrides
    assert f"The override of {lapsed.title} (fail to warn) has lapsed." in report.results.changes.summary
    assert "■ Fail ▲ Warn Committee ■ Fail" in text(report)
    assert f"Newly overridden: {lapsed.title}." in on("2029-01-10", overrides=[OVERRIDE]).results.changes.summary


def test_the_digest_outlasts_a_due_date_and_an_edit_keeps_the_date_raised(on):
    on("2025-01-10", findings={"MV-1": OWN | {"due": "2026-01-15"}})
    review = {"opinion": {"rating": "Approved", "valid_until": "2026-01-15"}, "findings": {"MV-2": OWN}}
    draft = on("2026-01-10", **review)
    entry = {"role": "Validator", "name": "Validation", "date": "2026-01-20", "digest": draft.results.digest}
    signed = on("2026-01-20", **review, sign_off=[entry | {"comment": "With <reservations>."}])
    assert signed.results.signed_off and found(signed)["MV-1"].overdue and not found(draft)["MV-1"].overdue
    assert (found(signed)["MV-2"].raised, found(signed)["MV-2"].age_days) == ("2026-01-10", 10)
    assert "Comment of Validation (Validator). With <reservations>." in text(signed)
    assert "Expired on 15 January 2026" in text(signed)
    assert not on("2026-01-20", **review | {"opinion": "Rejected"}, sign_off=[entry]).results.signed_off


def test_a_hint_is_on_the_console_and_in_the_scope_and_not_on_the_finding(on):
    report = on("2026-01-10", book(6000, risk=0.5))
    hint = found(report)["LEVEL"].hint
    assert "conservative" in hint and f"LEVEL: {hint}" in report.notes
    assert text(report).count(hint) == 1 and hint in words(sample.html(report.results), 'id="scope"', "</section>")


def test_a_bank_names_its_severities(on):
    names = {"high": "Critical", "medium": "High", "low": "Minor"}
    report = on("2026-01-10", severities=names, findings={"MV-1": OWN | {"severity": "High"}})
    assert [found(report)[name].severity for name in ("LEVEL", "MV-1")] == ["high", "medium"]
    assert "LEVEL · Critical" in text(report) and "(Critical)" in report.results.conclusion


@pytest.mark.parametrize(
    ("review", "message"),
    [
        ({"findings": {"LEVEL": {"severity": "low"}}}, "needs a reason to change the severity"),
        ({"findings": {"SEG-RANK-A946": OWN}}, "choose another identifier"),
        ({"findings": {"LEVEL": {"status": "closed"}}}, "needs a reason"),
        ({"findings": {"MV-1": {"title": "T"}}}, "needs a severity"),
        ({"findings": {"MV-1": OWN | {"severity": "grave"}}}, "The severities are high, medium and low"),
        ({"severities": {"high": "Medium"}}, "the same name"),
        ({"opinion": {"rating": "Fine", "scale": ["Approved", "Rejected"]}}, "not on the scale"),
        ({"opinion": {"rating": "A", "valid_until": "03/04/2027"}}, "could be 2027-03-04 or 2027-04-03"),
        ({"opinion": {"rating": "A", "valid_until": "soon"}}, "must be a date"),
    ],
)
def test_an_entry_that_cannot_be_meant_is_refused(on, review, message):
    with pytest.raises(validator.ConfigError, match=message):
        on("2026-01-10", **review)


def test_a_rewording_left_in_the_config_raises_nothing(on):
    report = on("2026-01-10", SOUND, findings={"LEVEL": OWN | {"reason": "Clearer."}})
    assert found(report) == {} and report.notes == [
        "Response to LEVEL: This review has no finding with that identifier."
    ]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(strategies.dates(date(2000, 1, 1), date(2099, 12, 31)))
def test_a_day_is_read_as_people_type_it(day):
    for form in ("%Y-%m-%d", "%d %B %Y", "%d-%b-%Y", "%B %d, %Y", "%Y/%m/%d", "%Y-%m-%d 00:00:00"):
        assert readings(day.strftime(form)) == [day]
    assert day in readings(day.strftime("%d.%m.%Y")) and day in readings(day.strftime("%m/%d/%Y"))


def test_a_month_or_a_quarter_is_its_last_day():
    assert readings("2028-02") == readings("Feb 2028") == [date(2028, 2, 29)]
    assert readings("Q3 2027") == readings("2027-q3") == readings("2027Q3") == [date(2027, 9, 30)]


def test_a_version_1_pack_hands_on_its_response_and_names_its_override(tmp_path):
    old = stored(FIXTURES / "version-1")
    config = portfolio(
        tmp_path, review={"period": "Q3"}, thresholds={"auc": {"pass": old["thresholds"]["auc"]["pass"]}}
    )
    run(config, tmp_path / "out", "--previous", FIXTURES / "version-1")
    results = stored(tmp_path / "out")
    (weak,) = results["findings"]
    assert weak["response"] == old["findings"][0]["response"] != "" and weak["raised"] <= old["run"]["created"]
    assert [one["check"] for one in results["changes"]["lapsed_overrides"]] == ["auc"]
    assert cli("verify", tmp_path / "out", "--rerun", config) == 0


def test_the_opinion_leads_the_cover_and_the_summary_beside_the_computed_verdict(on):
    opinion = {"rating": "Approved <in part>", "conditions": ["refit by June"], "valid_until": "31 Dec 2027"}
    page = sample.html(on("2026-01-10", opinion=opinion, overrides=[OVERRIDE], findings={"MV-1": OWN}).results)
    lead = "Validator’s opinion · Valid until 31 December 2027 Approved <in part> The tests alone give: ■ Fail"
    assert lead in words(page, '<header class="cover">', "</header>")
    summary = words(page, '<h2 id="summary">', "</section>")
    assert summary.startswith(f"1 Summary {lead}") and "Refit by June." in summary
    assert "No reject inference · Raised by the validator" in summary and "*only*" not in summary


@pytest.mark.parametrize("page_size", ["A4", "Letter"])
def test_the_longest_opinion_leaves_the_cover_one_page_and_is_whole_in_the_summary(page_size):
    opinion = Opinion(rating="W" * 80, conditions=["A long condition. " * 30] * 12, valid_until="2027-12-31")
    results = sample.results("A long name " * 9, opinion=opinion, branding=Branding(page_size=page_size))
    pages = [page.extract_text() for page in PdfReader(io.BytesIO(sample.pdf(results))).pages[:4]]
    assert pages[1].split()[:2] in (["Contents", "1"], ["1", "Summary"])
    assert " ".join(" ".join(pages[1:]).partition("The model ranks well")[0].split()).count("condition.") == 360
