import json

import docx
import numpy as np
import pytest
import yaml
from cli.helpers import FAILS, cli, drifting, portfolio, run, signed_off, stored

import validator
from validator.results import Results
from validator.review.digest import digest_of

OVERRIDE = {"check": "auc", "status": "pass", "reason": "Agreed", "approver": "Risk Committee"}


def results_of(config, *settings, **options):
    return validator.validate(config, settings=settings, **options).results


def test_the_printed_line_signs_once_it_has_a_name_and_a_date(tmp_path, capsys):
    run(portfolio(tmp_path), tmp_path / "out")
    digest = stored(tmp_path / "out")["digest"]
    (line,) = [line for line in capsys.readouterr().out.splitlines() if "role:" in line]
    (entry,) = yaml.safe_load(line)
    pasted = results_of(portfolio(tmp_path, review={"sign_off": [entry]}))
    assert not pasted.signed_off and "no name or date" in pasted.sign_off_remarks[0]
    entry |= {"name": "Validation unit", "date": "2026-10-01", "digest": digest.upper()}
    signed = results_of(portfolio(tmp_path, review={"sign_off": [entry]}))
    assert (signed.signed_off, signed.digest, signed.sign_off_lines, signed.sign_off_remarks) == (True, digest, [], [])
    waiting = results_of(portfolio(tmp_path, review={"sign_off": [entry, "Approver"]}))
    assert not waiting.signed_off and [yaml.safe_load(line)[0]["role"] for line in waiting.sign_off_lines] == [
        "Approver"
    ]


@pytest.mark.parametrize(
    ("digest", "why"), [("", "quotes no digest"), ("123456e78901", "signs the result 123456e78901")]
)
def test_another_digest_or_none_leaves_a_draft_that_shows_no_date(tmp_path, capsys, digest, why):
    results = signed_off(portfolio(tmp_path), tmp_path / "out", digest=digest)
    assert not results["signed_off"] and results["signatories"][0]["date"] == ""
    assert why in capsys.readouterr().out


def test_last_quarters_sign_off_does_not_sign_this_quarters_pack(tmp_path):
    entry = signed_off(portfolio(tmp_path, review={"period": "Q1"}), tmp_path / "Q1")["signatories"]
    config = portfolio(tmp_path, seed=4, review={"period": "Q2", "sign_off": entry})
    results = results_of(config, previous=tmp_path / "Q1")
    assert not results.signed_off
    assert results.sign_off_remarks == [
        "The sign-off as Validator does not count: its digest is that of an earlier review (Q1)."
    ]


def test_a_draft_is_signed_in_place_years_later_with_its_history(tmp_path, monkeypatch):
    out = tmp_path / "out"
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    run(portfolio(tmp_path, review={"period": "Q1"}), out, *FAILS)
    config = portfolio(tmp_path, review={"period": "Q2", "findings": {"WEAK": {"due": "2025-06-30"}}})
    run(config, out, *FAILS, "--previous", out)
    entry = {"role": "Validator", "name": "Validation unit", "date": "2026-10-01", "digest": stored(out)["digest"]}
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1900000000")
    run(config, out, *FAILS, "--previous", out, "--set", f"review.sign_off={json.dumps([entry])}", formats="xlsx")
    assert stored(out)["signed_off"] and stored(out)["changes"]["recurring"] == ["WEAK"]


def test_the_digest_is_the_same_wherever_the_data_lies_and_however_the_report_looks(tmp_path):
    config = portfolio(tmp_path)
    digest = results_of(config).digest
    moved = (tmp_path / "retail.csv").rename(tmp_path / "copy.csv")
    assert results_of(config, f"dataset={moved}", "report.page_size=Letter", "report.length=brief").digest == digest


def test_the_config_that_the_results_record_gives_their_digest(tmp_path, monkeypatch):
    results = results_of(portfolio(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert results_of(results.config).digest == results.digest


def test_the_digest_covers_the_classification_and_the_content_of_every_template(tmp_path):
    config, house = portfolio(tmp_path), tmp_path / "house"
    digests = [results_of(config).digest, results_of(config, "report.classification=Public").digest]
    house.mkdir()
    page = '{% extends "builtin/report.html" %}{% block summary %}{% include "summary.txt" %}{% endblock %}'
    (house / "report.html").write_text(page)
    for summary in ("Rejected.", "Approved."):
        (house / "summary.txt").write_text(summary)
        digests.append(results_of(config, "report.templates=house").digest)
        word = docx.Document()
        word.add_paragraph(summary)
        word.add_paragraph("{{ report }}")
        word.save(tmp_path / "house.docx")
        digests.append(results_of(config, "report.word_template=house.docx").digest)
    assert len(set(digests)) == 6
    house.rename(tmp_path / "moved")
    run(config, tmp_path / "moved/pack", formats="html")
    assert results_of(config, "report.templates=moved").digest == digests[-2]


def test_a_signed_pack_with_templates_is_rerun_without_them(tmp_path):
    (tmp_path / "house").mkdir()
    (tmp_path / "house/screen.css").write_text("p { color: navy }")
    config = portfolio(tmp_path, report={"templates": "house", "classification": "Internal"})
    assert signed_off(config, tmp_path / "out")["signed_off"]
    assert cli("verify", tmp_path / "out", "--rerun") == 0


def test_the_digest_covers_the_data_the_rules_and_what_people_wrote(tmp_path):
    config = portfolio(tmp_path, thresholds={"auc": {"pass": {"at_least": 0.9}}})
    edits = [
        "thresholds.auc.pass.at_least=0.9000001",
        "skip=[ks]",
        "model.version=2",
        "review.purpose=Covers 2025",
        "review.purpose=Covers 2026",
        "review.findings.WEAK.due=2027-06-30",
        "review.findings.WEAK.due=2027-06-29",
        f"review.overrides={json.dumps([OVERRIDE])}",
        f"review.overrides={json.dumps([OVERRIDE | {'reason': 'Agreed twice'}])}",
    ]
    digests = [results_of(config).digest, *(results_of(config, edit).digest for edit in edits)]
    data = tmp_path / "retail.csv"
    data.write_text(data.read_text().replace("BORROWER00007", "BORROWER99999"))  # which moves no figure
    digests.append(results_of(config).digest)
    assert len(set(digests)) == len(digests)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return results_of(drifting(tmp_path_factory.mktemp("digest"), "Q1"))


def with_checks(results, change):
    """The results with `change` applied to each value of their checks."""

    def changed(node):
        if isinstance(node, dict):
            return {key: value if key == "layouts" else changed(value) for key, value in node.items()}
        return [changed(item) for item in node] if isinstance(node, list) else change(node)

    content = results.model_dump()
    return Results.model_validate(content | {"checks": changed(content["checks"])})


def test_the_last_bits_of_a_figure_do_not_count(results):
    random = np.random.default_rng(1)

    def noisy(value):
        return value * (1 + 1e-13 * random.normal()) + 1e-16 * random.normal() if type(value) in (int, float) else value

    assert {digest_of(with_checks(results, noisy)) for _ in range(10)} == {results.digest}


@pytest.mark.parametrize("tie", [0.125, 0.00125, 0.012345, 0.1234565, 2.5, 1000.5, 0])
def test_no_edge_lies_on_a_round_number(results, tie):
    def near(side):
        figure = tie + side * max(tie, 0.001) * 1e-12
        summary = f"The rate is {figure:z.2f}, or {figure:z.2%}, in {figure:z.0f} cases."
        check = results.checks[0].model_copy(update={"values": {"rate": figure}, "summary": summary})
        return digest_of(results.model_copy(update={"checks": [check]}))

    assert near(-1) == near(1) != near(1e9)


def test_figures_words_and_new_fields_count(results):
    class Later(Results):
        addition: str

    auc = next(check for check in results.checks if check.id == "auc").values["auc"]
    variants = [
        results,
        with_checks(results, lambda value: auc + 0.0002 if value == auc else value),
        with_checks(results, lambda value: value.replace("drifted", "moved") if isinstance(value, str) else value),
        results.model_copy(update={"findings": results.findings[1:]}),
        Later(**dict(results), addition="Approved"),
        Later(**dict(results), addition="Rejected"),
    ]
    assert len(set(map(digest_of, variants))) == len(variants)


def remarks(tmp_path, *sign_off, owner="Retail Risk", **review):
    entries = [{"role": role, "name": name} for role, name in sign_off]
    config = portfolio(tmp_path, model={"owner": owner}, review={"sign_off": entries, **review})
    return results_of(config, *FAILS[1::2]).sign_off_remarks


def test_one_name_in_two_roles_is_remarked_on(tmp_path):
    assert remarks(tmp_path, ("Validator", "Unit A"), ("Approver", "Unit B"), ("Model owner", "Retail Risk")) == []
    assert remarks(tmp_path, ("Validator", ""), ("Approver", "")) == []
    assert remarks(tmp_path, ("Validator", "Unit A"), ("Approver", "unit  a.")) == [
        "Unit A is named in more than one role: Validator and Approver."
    ]
    assert remarks(tmp_path, ("Validator", "Retail risk")) == [
        "Retail risk is named as Validator, and also owns the model."
    ]


def test_signing_with_findings_that_nobody_answers_for_is_remarked_on(tmp_path):
    own = {"title": "T", "severity": "low"}
    findings = {
        "MV-1": own,
        "MV-2": own | {"owner": "Retail Risk"},
        "MV-3": own | {"owner": "Retail Risk", "due": "2030"},
        "MV-4": own | {"status": "accepted"},
        "MV-5": own | {"status": "closed"},
    }
    draft = results_of(portfolio(tmp_path, review={"findings": findings}))
    entry = {"role": "Validator", "name": "Unit A", "date": "2026-10-01", "digest": draft.digest}
    signed = results_of(portfolio(tmp_path, review={"findings": findings, "sign_off": [entry]}))
    assert signed.signed_off and not draft.sign_off_remarks
    assert signed.sign_off_remarks == [
        "The report was signed with 1 open finding that has no owner or due date: MV-1.",
        "The report was signed with 1 open finding that has no due date: MV-2.",
    ]


def test_an_approver_of_their_own_override_is_remarked_on(tmp_path):
    assert remarks(tmp_path, ("Validator", "Unit A"), overrides=[OVERRIDE], prepared_by="Unit A") == []
    (remark,) = remarks(tmp_path, ("Validator", "risk committee"), overrides=[OVERRIDE], prepared_by="Risk Committee")
    assert remark.startswith("Risk Committee approved the override of ")
    assert remark.endswith("and also prepared this report and is named in the sign-off as Validator.")


def test_a_digit_counts_in_a_finding_that_the_validator_raised_in_an_earlier_review(tmp_path):
    digests = set()
    for share in ("15%", "75%"):
        own = {"title": "Overrides", "severity": "low", "evidence": f"{share} of ratings are overridden."}
        run(portfolio(tmp_path, review={"period": "Q1", "findings": {"MV-1": own}}), tmp_path / "Q1")
        digests.add(results_of(portfolio(tmp_path, review={"period": "Q2"}), previous=tmp_path / "Q1").digest)
    assert len(digests) == 2
