"""One paper for a rating system."""

import json
import shutil

import docx
import openpyxl
import pandas as pd
import pytest
import yaml
from cli.helpers import certificate, cli, portfolio, run, signed_off, stored
from pypdf import PdfReader
from render.test_html import words

import validator
from validator.errors import ConfigError
from validator.pack.store import file_sha256, read_manifest
from validator.render.edition import Edition, render_html


def understated(folder, factor, name="loans"):
    data = pd.read_csv(folder / f"{name}.csv")
    data.assign(pd=data.pd * factor).to_csv(folder / f"{name}.csv", index=False)


def system(folder, factor=0.5, parts=("Loans", "Cards"), **settings):
    """Of a sound model for cards, and one for loans whose PDs are multiplied by the factor."""
    portfolio(folder, "cards", model={"name": "Cards PD", "id": "PD-2"})
    portfolio(folder, "loans", model={"name": "Loans PD", "id": "PD-1"})
    understated(folder, factor)
    config = {"model": "Retail system", "parts": {name: f"{name.lower()}.yaml" for name in parts}} | settings
    (folder / "system.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return folder / "system.yaml"


def tree(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def findings(out):
    return {finding["id"]: finding for finding in stored(out)["findings"]}


def test_the_paper_has_one_opinion_each_parts_figures_and_one_register(tmp_path):
    own = {"title": "No joint test", "severity": "low", "evidence": "Never *done*."}
    entries = {"Loans/LEVEL": {"owner": "Retail Risk", "due": "2030-06-30"}, "MV-1": own}
    review = {"period": "2026", "opinion": "Approved with conditions", "findings": entries}
    config, out = system(tmp_path, review=review, report={"classification": "Internal"}), tmp_path / "out"
    assert run(config, out, formats="html,pdf,docx,xlsx") == 1
    results, alone = stored(out), validator.validate(tmp_path / "loans.yaml").results
    assert [(part["config"], part["verdict"]) for part in results["parts"]] == [("Loans", "fail"), ("Cards", "pass")]
    assert (results["verdict"], results["outcome"]) == ("fail", f"Loans: {alone.outcome}")
    assert list(findings(out)) == [*(f"Loans/{finding.id}" for finding in alone.findings), "MV-1"]

    part = stored(out / "Loans")
    assert (part["period"], part["branding"]["classification"]) == ("2026", "Internal")
    assert findings(out / "Loans")["LEVEL"]["owner"] == "Retail Risk"
    data = pd.read_csv(tmp_path / "loans.csv")
    ratio = f"{data.default.sum() / data.pd.sum():.2f}"
    pages = PdfReader(out / "report.pdf").pages
    texts = [
        words((out / "report.html").read_text()),
        " ".join(" ".join(page.extract_text() for page in pages).split()),
        " ".join(docx.Document(out / "report.docx").element.xpath("//w:t/text()")),
    ]
    for text in texts:
        for expected in ("Approved with conditions", "Loans fails; Cards passes.", ratio, "Loans/LEVEL", "Never"):
            assert expected in text
        assert part["digest"] in text
    assert len(pages) <= 5
    assert openpyxl.load_workbook(out / "evidence.xlsx").sheetnames == ["Summary", "Findings", "Figures"]
    assert not [name for name, content in tree(out).items() if str(tmp_path).encode() in content]


def test_the_register_gives_each_findings_cost_and_no_total(tmp_path):
    results = validator.validate(system(tmp_path)).results
    costed = results.findings[0].model_copy(update={"expected_loss_change": 1_250_000, "rwa_change": -48_300})
    page = words(render_html(Edition(results.model_copy(update={"findings": [costed]}))))
    assert "Expected loss +1.25m · RWA −48,300" in page and "do not sum their costs" in page


def test_a_part_that_could_not_be_judged_bars_a_pass(tmp_path):
    config = system(tmp_path, factor=1)
    assert validator.validate(config).verdict == "pass"
    skipped = json.dumps([check.id for check in validator.validate(tmp_path / "cards.yaml").checks])
    assert validator.validate(config, settings=[f"Cards/skip={skipped}"]).verdict == "not_assessed"


def test_one_sign_off_covers_the_parts_and_lapses_when_any_changes(tmp_path):
    config, out = system(tmp_path), tmp_path / "out"
    results = signed_off(config, out)
    assert results["signed_off"] and "no owner or due date: Loans/" in results["sign_off_remarks"][0]
    assert [stored(out / "Cards")[key] for key in ("signed_off", "system")] == [True, "Retail system"]
    assert cli("verify", out, "--rerun") == cli("verify", out / "Cards", "--rerun", tmp_path / "cards.yaml") == 0
    assert run(config, out) == run(tmp_path / "cards.yaml", out / "Cards") == 3

    signing = [f"review.sign_off={json.dumps(results['signatories'])}"]
    moved = shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name}-moved"))
    assert validator.validate(moved / "system.yaml", settings=signing).results.signed_off
    understated(moved, 0.99, "cards")
    report = validator.validate(moved / "system.yaml", settings=signing)
    assert not report.results.signed_off and not report.parts["Loans"].results.signed_off


def test_it_verifies_as_a_whole(tmp_path, capsys):
    out = tmp_path / "out"
    run(system(tmp_path), out)
    understated(tmp_path, 0.9, "cards")
    assert cli("verify", out) == 0 and cli("verify", out, "--rerun") == 1
    assert "changed: input cards.csv, in the part Cards" in capsys.readouterr().out
    run(tmp_path / "cards.yaml", out / "Cards")
    (out / "Loans" / "notes.txt").touch()
    assert cli("verify", out) == 1
    shown = capsys.readouterr().out
    assert "changed: Cards/results.json" in shown and "added: Loans/notes.txt" in shown


def test_a_signature_covers_the_parts(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("SIGNING_PASSPHRASE", "open sesame")
    out, signature = tmp_path / "out", certificate(tmp_path)
    run(system(tmp_path, parts=["Cards"], signature=signature), out, formats="pdf")
    assert cli("verify", out, "--trust", tmp_path / "signer.pem") == 0
    edited = (out / "Cards/results.json").read_text().replace("Cards PD", "Other PD")
    (out / "Cards/results.json").write_text(edited)
    manifest = read_manifest(out)
    manifest.outputs["Cards/results.json"] = file_sha256(out / "Cards/results.json")
    (out / "manifest.json").write_bytes(manifest.to_bytes())
    assert cli("verify", out) == 1
    assert "Cards: signature: results.json is not the one attached" in capsys.readouterr().out


def test_findings_carry_close_and_outlive_their_part(tmp_path):
    out = tmp_path / "out"

    def review(period, entries=None, **options):
        config = system(tmp_path, review={"period": period, "findings": entries or {}}, **options)
        assert run(config, out, *(["--previous", out] if out.exists() else []), formats="html") in (0, 1)
        assert cli("verify", out, "--rerun") == 0
        return stored(out)

    review("1", {"Loans/LEVEL": {"owner": "Retail Risk"}})
    second = review("2", factor=0.55)
    assert "Loans/LEVEL" in second["changes"]["recurring"] and findings(out)["Loans/LEVEL"]["owner"] == "Retail Risk"
    (level,) = [figure for figure in second["parts"][0]["figures"] if figure["check"] == "calibration_level"]
    assert level["previous"] == pytest.approx(level["value"] * 0.55 / 0.5)
    assert review("2", factor=0.55)["digest"] == second["digest"]  # a retry takes its place

    mended = validator.validate(system(tmp_path, factor=1, review={"period": "3"}), previous=out).results
    assert "Loans/LEVEL" in [finding.id for finding in mended.changes.closed] and not mended.open_findings
    assert mended.changes.summary.startswith("The verdict has gone from fail in the last review (2) to pass.")

    review("3", parts=["Cards"])
    assert "has left the rating system" in findings(out)["Loans/LEVEL"]["why_open"] and not (out / "Loans").exists()
    last = review("4", {"Loans/LEVEL": {"status": "closed", "reason": "Retired."}}, parts=["Cards"])
    assert [finding["id"] for finding in last["changes"]["closed"]] == ["Loans/LEVEL"]


def test_a_signed_review_keeps_its_parts_findings_when_its_period_is_run_again(tmp_path):
    out = tmp_path / "out"
    signed_off(system(tmp_path, review={"period": "1"}), out)
    report = validator.validate(tmp_path / "system.yaml", previous=out, settings=["Loans/skip=calibration_level"])
    assert len(report.results.changes.reviews) == len(report.parts["Loans"].results.changes.reviews) == 2
    (level,) = [finding for finding in report.results.open_findings if finding.id == "Loans/LEVEL"]
    assert level.why_open


def test_it_takes_up_a_batchs_history_and_is_one_line_of_the_next(tmp_path):
    config, first, second = system(tmp_path, review={"period": "2"}), tmp_path / "1", tmp_path / "2"
    cli("batch", tmp_path / "loans.yaml", "--out", first, "--format", "json", "--set", "review.period=1")
    report = validator.validate(config, previous=first)
    assert [part.previous_verdict for part in report.results.parts] == ["fail", None]
    assert cli("batch", config, "--out", second, "--format", "html") == 1
    (line,) = stored(second, "index.json")["models"]
    assert (line["type"], line["files"]["report.html"]) == ("system", "system/report.html")
    assert "Loans/LEVEL" in words((second / "index.html").read_text())


def test_a_part_that_breaks_leaves_the_last_pack_whole(tmp_path, monkeypatch, capsys):
    config, out = system(tmp_path), tmp_path / "out"
    run(config, out)
    before = tree(out)
    monkeypatch.setattr("validator.render.edition.render_html", lambda edition: {"PD-1": ""}[edition.results.model.id])
    assert run(config, out, "--set", "review.period=2", formats="html") == 3
    (tmp_path / "cards.csv").write_text("default,pd\n1,high\n")
    assert run(config, out, "--set", "review.period=2") == 2
    assert "Part Cards: " in capsys.readouterr().err and tree(out) == before


def test_a_linked_folder_is_not_written_through(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "out" / "Cards").symlink_to(tmp_path / "elsewhere")
    assert run(system(tmp_path), tmp_path / "out") == 3 and tree(tmp_path / "elsewhere") == {}


def test_python_gives_data_by_part_and_opens_the_whole(tmp_path):
    config = system(tmp_path)
    report = validator.validate(config, {"Loans": pd.read_csv(tmp_path / "cards.csv")})
    assert report.verdict == "pass" and set(report.to_frame().part) == {"Loans", "Cards"}
    report.write(tmp_path / "out", "json")
    assert validator.Report.open(tmp_path / "out").parts["Loans"].results == report.parts["Loans"].results
    with pytest.raises(ConfigError, match="mappings by the part's name"):
        validator.validate(config, pd.DataFrame())
    with pytest.raises(ConfigError, match="only one of them is a rating system"):
        validator.validate(tmp_path / "cards.yaml", previous=tmp_path / "out")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("target=default", "target: belongs in the config of a part"),
        ("review.overrides={check: auc, status: pass, reason: R, approver: A}", "overrides: belongs in the config"),
        ("parts.Cards=system.yaml", "Part Cards: A part cannot have parts"),
        ("parts.Cards=gone.yaml", "Part Cards: cannot read"),
        ("parts={a/b: cards.yaml}", "names a folder"),
        ("parts.cards=cards.yaml", "must be unique"),
        ("parts={}", "parts: cannot be empty"),
        ("Card/score=pd", "There is no part 'Card'. The config has Loans and Cards."),
        ("Cards/scor=pd", "Part Cards: .*scor: unknown key"),
    ],
)
def test_a_fault_in_any_config_is_found_before_data_is_read(tmp_path, setting, message):
    config = system(tmp_path)
    (tmp_path / "loans.csv").write_text("not data")
    with pytest.raises(ConfigError, match=message):
        validator.validate(config, settings=[setting])
