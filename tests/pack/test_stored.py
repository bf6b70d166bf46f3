"""Packs of each format version, which every later release must open. They are never remade."""

from pathlib import Path

import pytest
from cli.helpers import INPUTS, cli, drifting, portfolio, run, stored

from validator import Report
from validator.checks import rules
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
    (weak,) = changes["untested"]
    assert weak["id"] == "WEAK" and "auc.pass.at_least from 0.99 to 0.7" in weak["why_open"]
    keys = {change["key"] for change in changes["thresholds"]}
    assert keys >= {"auc.pass.at_least", "auc.warn.at_least"} and len(keys) <= 5 and "initial_auc" not in keys


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("from_file", [True, False])
def test_an_old_pack_is_rerun_whatever_thresholds_it_names(version, from_file, tmp_path, monkeypatch, capsys):
    report = Report.open(FIXTURES / f"version-{version}")
    for thresholds in (report.results.thresholds, report.results.config["thresholds"]):
        thresholds["auc"]["long_gone"] = 7
        thresholds["a_check_long_gone"] = {"pass": {"below": 40}}
    report.results.checks[[check.id for check in report.checks].index("auc")].values["auc"] = 0.5
    report.write(tmp_path / "pack", "json")
    config = portfolio(tmp_path, thresholds=report.results.config["thresholds"])
    if not from_file:
        config.unlink()
    monkeypatch.chdir(tmp_path)
    assert cli("verify", "pack", "--rerun") == 1
    (line,) = [line for line in capsys.readouterr().out.splitlines() if "auc was 0.5" in line]
    assert from_file or (line.startswith("rule changed") and "thresholds changed" in line)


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
    old = stored(folder) | {"schema_version": SCHEMA_VERSION}
    samples = old["changes"].get("baseline", {}).pop("samples", {})  # now on each finding
    assert holds(stored(tmp_path), old)
    for finding in report.results.changes.baseline.findings:
        assert finding.id not in samples or finding.raised_by[0].beside == samples[finding.id]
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


def test_a_version_1_finding_is_closed_only_by_a_retest_on_other_data(tmp_path):
    then = stored(SIGNED)["thresholds"]["feature_stability"]
    unmoved = {"feature_stability": {key: then[key] for key in then if key in rules()["feature_stability"].defaults}}
    config = drifting(tmp_path, "Q3", drifted=[], features=INPUTS[1:7], thresholds=unmoved)
    run(config, tmp_path / "same", "--previous", SIGNED)
    changes = stored(tmp_path / "same")["changes"]
    assert changes["closed"] == []
    assert "same data under a new release" in changes["untested"][0]["why_open"]

    data = tmp_path / "drifting.csv"
    data.write_text("".join(data.read_text().splitlines(keepends=True)[:-40]))
    run(config, tmp_path / "out", "--previous", SIGNED)
    changes = stored(tmp_path / "out")["changes"]
    assert [finding["id"] for finding in changes["untested"]] == ["DRIFT-MORE", "DRIFT-865A"]
    assert len(changes["closed"]) == 5
    assert "made by release 1.0.0" in changes["summary"]


def test_a_version_1_draft_can_be_redone_in_its_place(tmp_path):
    report = Report.open(SIGNED)
    Report(report.results.model_copy(update={"signed_off": False}), report.origin).write(tmp_path / "draft", "json")
    config = drifting(tmp_path, "Q2", features=INPUTS[1:], thresholds={"auc": {"pass": {"at_least": 0.65}}})
    run(config, tmp_path / "out", "--previous", tmp_path / "draft")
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
