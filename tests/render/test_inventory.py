"""The inventory's page and workbook."""

import io
from datetime import datetime

import openpyxl
import pytest
from cli.helpers import cli, portfolio, stored
from render import sample
from render.test_html import words

from validator.errors import OutputError
from validator.pack.inventory import write_inventory
from validator.render.inventory import render_inventory, render_register


def test_the_page_has_a_line_for_each_model_and_then_the_register():
    page = render_inventory(sample.inventory(), "index.xlsx")
    assert "1 finding is overdue. 1 verdict is worse. 1 opinion has expired. 2 models have no opinion." in words(page)
    assert "broken: exit code 2. The column 'pd' is missing." in words(page)
    models = words(page, '<section id="models">', "</section>")
    assert models.index("broken") < models.index("Cards <b>") < models.index("Mortgages")
    assert "■ Fail Worse: was pass No opinion 2 open, 1 High 1 overdue Draft" in models
    assert "● Pass Better: was warn Approved (2025) Expired on 14 January 2027 None open" in models
    register = words(page, '<section id="register">', "</section>")
    assert "MV-1 Low =Brokers Open 13 months Retail Risk 2026-Q2 Overdue Cards <b> SEG-1 High" in register
    assert 'href="cards%20%231/report.html"' in page


def test_the_workbook_has_dates_and_numbers_and_no_formula():
    book = openpyxl.load_workbook(io.BytesIO(render_register(sample.inventory())))
    heads, first, second = book["Findings"].iter_rows(min_row=3, values_only=True)
    late = dict(zip(heads, first, strict=True))
    assert (late["Finding"], late["Due"], late["Age in days"], late["Overdue"]) == (
        "MV-1",
        datetime(2026, 6, 30),
        400,
        "yes",
    )
    assert "Soon" in second and book["Models"].max_row == 6 and book["Figures"]["D4"].value == 0.7812
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]


def test_a_workbook_that_someone_wrote_in_is_kept(tmp_path):
    write_inventory(tmp_path, sample.inventory())
    write_inventory(tmp_path, sample.inventory())
    (tmp_path / "index.xlsx").write_bytes(b"with my notes")
    with pytest.raises(OutputError, match="not as the last batch wrote it"):
        write_inventory(tmp_path, sample.inventory())


def test_a_model_keeps_its_last_opinion_and_its_findings_age_while_it_fails_to_run(tmp_path, monkeypatch):
    def batch(year, **review):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(datetime.fromisoformat(f"{year}-01-01T12:00Z").timestamp())))
        config = portfolio(tmp_path, review={"period": str(year), **review})
        cli("batch", config, "--out", tmp_path / "out", "--previous", tmp_path / "out", "--format", "json")
        return stored(tmp_path / "out", "index.json")["models"][0]

    (tmp_path / "out").mkdir()
    batch(2025, opinion="Approved", findings={"MV-1": {"title": "T", "severity": "low", "due": "2026-06-30"}})
    for year, review, overdue in ((2026, {}, False), (2027, {"no_such_key": 1}, True)):
        model = batch(year, **review)
        assert (model["opinion"]["rating"], model["opinion_review"]) == ("Approved", "2025")
        (own,) = [finding for finding in model["findings"] if finding["id"] == "MV-1"]
        assert (own["overdue"], own["age_days"]) == (overdue, 365 * (year - 2025))
    assert model["verdict"] is None and model["previous_verdict"] is not None


def test_the_owner_tier_and_next_review_reach_the_cover_and_the_inventory(tmp_path):
    config = portfolio(tmp_path, model={"name": "Cards", "owner": "Retail", "tier": 1, "next_review": "31 March 2020"})
    cli("batch", config, "--out", tmp_path / "out", "--format", "html")
    report = words((tmp_path / "out" / config.stem / "report.html").read_text())
    assert "Tier 1 Model owner Retail" in report and "Next review 31 March 2020" in report
    page = words((tmp_path / "out" / "index.html").read_text())
    assert "1 review is overdue." in page and "PD 1 Retail" in page and "2020-03-31 Overdue" in page
    heads, row = openpyxl.load_workbook(tmp_path / "out" / "index.xlsx")["Models"].iter_rows(3, values_only=True)
    assert [row[heads.index(name)] for name in ("Tier", "Next review")] == ["1", datetime(2020, 3, 31)]
