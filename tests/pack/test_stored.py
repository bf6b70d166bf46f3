"""Packs of each format version, which every later release must open. They are never remade."""

from pathlib import Path

import pytest
from cli.helpers import INPUTS, cli, drifting, portfolio, run, stored

from validator import Report
from validator.results import SCHEMA_VERSION

FIXTURES = Path(__file__).parent / "fixtures"
# The review Q2 of `drifting`, without the input f0 and with a lower threshold. Its certificate lacks non-repudiation.
SIGNED = FIXTURES / "version-1-signed"


@pytest.fixture(params=range(1, SCHEMA_VERSION + 1))
def pack(request):
    return FIXTURES / f"version-{request.param}"


def test_a_stored_pack_verifies_and_can_be_written_again(pack, tmp_path):
    assert cli("verify", pack) == 0
    report = Report.open(pack)
    auc = next(check for check in report.checks if check.id == "auc")
    assert (report.results.computed_verdict, auc.status, auc.override.status) == ("fail", "fail", "warn")
    report.write(tmp_path, "html,xlsx")
    assert "The scorecard will be redeveloped." in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_stored_pack_can_be_the_previous_review(pack, tmp_path):
    assert run(portfolio(tmp_path, review={"period": "Q3"}), tmp_path / "out", "--previous", pack) == 0
    changes = stored(tmp_path / "out")["changes"]
    assert [review["period"] for review in changes["reviews"]] == ["Q1", "Q2", "Q3"]
    assert [finding["id"] for finding in changes["closed"]] == ["WEAK"]


def holds(new, old):
    """Whether all that `old` has is in `new`, unchanged."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize(
    "folder", sorted(path.parent for path in FIXTURES.glob("*/manifest.json")), ids=lambda p: p.name
)
def test_a_stored_pack_opens_whole_and_stays_signed_off(folder, tmp_path):
    report = Report.open(folder)
    report.write(tmp_path, "json")
    assert holds(stored(tmp_path), stored(folder) | {"schema_version": SCHEMA_VERSION})
    assert stored(tmp_path, "manifest.json")["signed_off"] is True
    assert Report.open(tmp_path).results == report.results


def test_version_1_findings_get_the_subjects_that_they_would_have_now(tmp_path):
    results = Report.open(SIGNED).results
    subjects = {
        one.id: [(s.name, s.level) for s in one.subjects] for one in results.findings + results.changes.untested
    }
    assert subjects["SEG-RANK-A946"] == [("channel", "broker")]
    assert subjects["DRIFT-3F52"] == [("f1", "")]
    assert subjects["DRIFT-MORE"] == [("f6", ""), ("f7", "")]
    assert subjects["DRIFT-865A"] == [("f0", "")]  # which none of its tables has


def test_a_version_1_finding_is_closed_only_by_a_retest(tmp_path):
    run(drifting(tmp_path, "Q3", drifted=[], features=INPUTS[1:7]), tmp_path / "out", "--previous", SIGNED)
    changes = stored(tmp_path / "out")["changes"]
    assert [finding["id"] for finding in changes["untested"]] == ["DRIFT-MORE", "DRIFT-865A"]
    assert len(changes["closed"]) == 5
    assert "made by release 1.0.0" in changes["summary"]


def test_a_version_1_review_can_be_redone_in_its_place(tmp_path):
    config = drifting(tmp_path, "Q2", features=INPUTS[1:], thresholds={"auc": {"pass": {"at_least": 0.65}}})
    run(config, tmp_path / "out", "--previous", SIGNED)
    changes, before = stored(tmp_path / "out")["changes"], stored(SIGNED)["changes"]
    assert [review["period"] for review in changes["reviews"]] == ["Q1", "Q2"]
    assert [name for name in changes["new"] if name.startswith("DRIFT")] == before["new"]
    assert holds(changes["untested"], before["untested"])
    assert before["thresholds"][0] in changes["thresholds"]


def test_a_version_1_signature_holds_and_its_certificates_fault_is_named(capsys):
    assert cli("verify", SIGNED) == 0
    assert cli("verify", SIGNED, "--trust", FIXTURES / "version-1-signer.pem") == 1
    shown = capsys.readouterr().out
    assert "does not allow non-repudiation" in shown and "does not lead to" not in shown
