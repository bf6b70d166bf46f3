"""Packs of each format version, which every later release must open. They are never remade."""

from pathlib import Path

import pytest
from cli.helpers import cli, portfolio, run, stored

from validator import Report


@pytest.fixture(params=[1])
def pack(request):
    return Path(__file__).parent / "fixtures" / f"version-{request.param}"


def test_a_stored_pack_verifies_and_can_be_written_again(pack, tmp_path):
    assert cli("verify", pack) == 0
    report = Report.open(pack)
    auc = next(check for check in report.checks if check.id == "auc")
    assert (report.verdict, auc.status, auc.override.status) == ("fail", "fail", "warn")
    report.write(tmp_path, "html,xlsx")
    assert "The scorecard will be redeveloped." in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_stored_pack_can_be_the_previous_review(pack, tmp_path):
    assert run(portfolio(tmp_path, review={"period": "Q3"}), tmp_path / "out", "--previous", pack) == 0
    changes = stored(tmp_path / "out")["changes"]
    assert [review["period"] for review in changes["reviews"]] == ["Q1", "Q2", "Q3"]
    assert [finding["id"] for finding in changes["closed"]] == ["WEAK"]
