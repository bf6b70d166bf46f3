import hashlib
import re
import shutil
from html import unescape
from pathlib import Path

import pytest
from cli.helpers import cli, names, portfolio, run
from render import sample

from validator import validate
from validator.errors import ConfigError, OutputError
from validator.render.proofing import check_templates
from validator.render.templating import BUILT_IN, template_hashes

EXTENDS = '{% extends "builtin/report.html" %}\n'
BLOCKS = re.findall(r"{% block (\w+)", (BUILT_IN / "report.html").read_text(encoding="utf-8"))
MANUAL = (Path(__file__).parents[2] / "docs" / "templates.md").read_text(encoding="utf-8")


def bank(folder, text):
    (folder / "report.html").write_text(text, encoding="utf-8")
    return folder


def test_every_block_can_be_overridden_and_is_documented(tmp_path):
    blocks = "".join(f"{{% block {name} %}}{{{{ super() }}}}[own {name}]{{% endblock %}}" for name in BLOCKS)
    results = sample.results()
    page = sample.html(results, bank(tmp_path, EXTENDS + blocks))
    assert set(re.findall(r"\[own (\w+)]", page)) == set(BLOCKS)
    assert page.count("[own figure]") == page.count("<figure")
    assert page.count("[own table]") == page.count('<div class="exhibit')
    assert re.sub(r"\[own \w+]", "", page) == sample.html(results)
    assert [name for name in BLOCKS if f"`{name}`" not in MANUAL] == []


# Each variable's fields in the first release, which a bank's templates may rely on.
RESULT = "id sample status summary title area decides figure notes override"
FIELDS = {
    "finding": {"finding": "id severity title area samples checks evidence related action owner due response"},
    "section": {
        "section": "id title status brief conclusion comment checks figures tables",
        "section.checks[0]": "title results exhibits",
    },
    "check": {"check": "title results exhibits", "check.results[0]": RESULT},
    "figure": {"figure": "title note description size width height font_size elements name anchor"},
    "table": {
        "table": "title note more form short legend parts name anchor",
        "table.parts[0]": "width least columns rows",
    },
    "summary": {
        "summary": "outcome conclusion comment long_comment overrides changes areas samples shares figures compared "
        "more_figures findings limitations",
        "summary.areas[0]": "id title status brief conclusion",
        "summary.figures[0]": "label threshold results",
        "summary.figures[0].results[0]": RESULT,
        "summary.findings[0]": "id severity title evidence action",
        "sections[0].figures[0]": "name anchor elements",
        "sections[0].tables[0]": "name anchor parts",
    },
}
USES = {
    "cover": "{{ results.checks[0]['values'].auc|styled('decimal3') }} {{ results.run.created|day }} {{ accent }} "
    "{{ medium }} {{ contents['scope']|join(' ') }} {{ summary.samples|listing }} {{ '*a*'|markdown|trim }} "
    "{{ parts.status('pass') }} {{ parts.facts([('Unit', 'Retail')])|striptags|replace(' ', '') }}",
    "check": "{% for name, anchor in check.exhibits %}{{ name }}@{{ anchor }} {% endfor %}",
    "table": "{{ table.parts[0].columns[0][:2]|join('/') }} {{ table.parts[0].rows[0][-1]|join('/') }}",
}


def test_an_override_written_for_the_first_release_has_every_block_and_field(tmp_path):
    names = "title styles header footer cover summary contents findings changes scope finding section check figure "
    names += "table sign_off checks methods reproducibility"
    template = EXTENDS
    for block in names.split():
        reads = [f"{name}.{field}" for name, fields in FIELDS.get(block, {}).items() for field in fields.split()]
        probe = "".join(f"{{% set _ = {read}|string %}}" for read in reads)  # an unknown field is an error
        template += f"{{% block {block} %}}{probe}[{block}: {USES.get(block, '')}]{{{{ super() }}}}{{% endblock %}}"
    check_templates(bank(tmp_path, template))
    page = sample.html(sample.results(changes=None), tmp_path)
    assert [block for block in names.split() if f"[{block}: " not in page] == []
    assert (
        "[cover: 0.812 15 January 2027 #1f3a5f html 3 Scope and limitations dev and oot <p><em>a</em></p> "
        '<span class="status pass">●\N{NO-BREAK SPACE}Pass</span> UnitRetail]'
    ) in page
    assert "[check: Figure 1@figure-1 Table 2@table-2 ]" in page
    assert "[table: Level/left ▲/centre warn]" in page


def test_a_copy_of_the_first_releases_parts_still_sets_every_part(tmp_path):
    def shown(page):
        return unescape(re.sub(r"<[^>]*>", " ", page)).split()

    parts = (Path(__file__).parent / "fixtures" / "parts.html").read_text(encoding="utf-8")
    (tmp_path / "parts.html").write_text(parts, encoding="utf-8")
    assert shown(sample.html(sample.results(), tmp_path)) == shown(sample.html(sample.results()))
    (tmp_path / "parts.html").write_text(re.sub(r"({% macro (\w+)\(.*?%})", r"\1[own \2]", parts), encoding="utf-8")
    used = set(re.findall(r"\[own (\w+)]", sample.html(sample.results(), tmp_path)))
    assert used == {"status", "standing", "override", "comment", "facts", "head", "figure", "table"}


def test_the_manuals_example_works(tmp_path):
    example = re.search(r"```jinja\n(.*?)```", MANUAL, re.DOTALL)[1]
    (tmp_path / "seal.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    check_templates(bank(tmp_path, example))
    page = sample.html(sample.results(), tmp_path)
    assert "Record SEG-1 in the issue register" in page
    assert 'src="data:image/svg+xml;base64,' in page


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("{% if %}", "Expected an expression"),
        ("{{ results.modle }}", "modle"),
        ("{{ parts.table(nothing) }}", "nothing"),
        ("{{ asset.__globals__ }}", "unsafe"),
        ("{{ results.findings.clear() }}", "unsafe"),
        ("{% include '../secret.html' %}", "no template named"),
        ("{{ asset('../secret.svg') }}", "no font or image"),
    ],
)
def test_a_bad_template_is_named_with_its_line(tmp_path, fault, cause):
    for name in ("secret.html", "secret.svg"):
        (tmp_path / name).write_text("secret")
    (folder := tmp_path / "bank").mkdir()
    bank(folder, f"{EXTENDS}{{% block cover %}}\n{fault}\n{{% endblock %}}")
    with pytest.raises(OutputError, match=rf"report\.html, line 3: .*{cause}") as caught:
        sample.html(sample.results(), folder)
    assert str(tmp_path) not in str(caught.value)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("{% if %}", "line 3: Expected an expression"),
        ("{{ nothing }}", "line 3: 'nothing' is undefined"),
        ("{{ results.modle }}", "line 3: results.modle is undefined"),
        ("{% if results.changes %}{{ results.model.nmae }}{% endif %}", "line 3: results.model.nmae is"),
        ("{{ accent|shout }}", "line 3: .*[Nn]o filter named 'shout'"),
        ("{% block cover %}{% endblock %}", "line 3: block 'cover' defined twice"),
        ("{% include 'absent.html' %}", "line 3: .*no template named"),
        ("{% include 'broken.html' %}", "broken.html, line 1"),
        ("{% include 'ansi.css' %}", "ansi.css is not UTF-8"),
        ("{{ asset('absent.png') }}", "line 3: .*no font or image"),
        ("{{ asset('cut.png') }}", "cut.png is not a whole PNG"),
        ("{{ asset('cut.ttf') }}", "cut.ttf.*cannot be read"),
        ('<img alt="Seal" src="seal.png">', "Embed seal.png with asset"),
        ("<style>@import 'house.css';</style>", "Embed house.css with asset"),
    ],
)
def test_a_bad_template_is_refused_before_the_data_is_read(tmp_path, fault, cause):
    others = {"broken.html": b"{{", "ansi.css": b"/* S\xfcd */", "cut.png": b"\x89PNG", "cut.ttf": b"OTTO"}
    for name, content in others.items():
        (tmp_path / name).write_bytes(content)
    bank(tmp_path, f"{EXTENDS}{{% block cover %}}\n{fault}\n{{% endblock %}}")
    with pytest.raises(ConfigError, match=f"report.templates: .*{cause}"):
        validate({"target": "y", "score": "pd", "report": {"templates": str(tmp_path)}}, data="never read")


def test_sound_templates_are_not_refused(tmp_path):
    folder = shutil.copytree(BUILT_IN, tmp_path / "bank")
    (folder / "unused.html").write_text("{{")
    (folder / "unit.html").write_text("[{{ unit }} {{ results.get('tier', 1) }} {{ results.tier|default(2) }}]")
    cover = """{% set unit = "Retail" %}{% include "unit.html" %}{% include "absent.html" ignore missing %}
        {% if extra is defined %}{{ extra }}{% endif %}<!-- <img src="old.png"> --><a href="https://example.com">A</a>
        {% for results in [{"own": 1}] %}{{ results.own }}{% endfor %}"""
    check_templates(bank(folder, f"\ufeff{EXTENDS}{{% block cover %}}{cover}{{% endblock %}}"))
    page = sample.html(sample.results(), folder)
    assert page.lstrip().startswith("<!DOCTYPE") and "[Retail 1 2]" in page


def test_a_fault_that_only_the_results_show_costs_only_its_document(tmp_path, capsys):
    (folder := tmp_path / "bank").mkdir()
    bank(folder, EXTENDS + "{% block cover %}{{ results.samples[5].name }}{% endblock %}")
    config = portfolio(tmp_path, report={"templates": "bank", "length": "brief"})
    assert run(config, tmp_path / "out", formats="html,docx,xlsx") == 3
    assert "report.html, line 2" in capsys.readouterr().err
    assert names(tmp_path / "out") == ["evidence.xlsx", "manifest.json", "report.docx", "results.json"]
    assert cli("verify", tmp_path / "out") == 0


def test_a_missing_folder_is_not_passed_over(tmp_path):
    with pytest.raises(OutputError, match="'house' does not exist"):
        sample.html(sample.results(), tmp_path / "house")


@pytest.mark.parametrize("markup", ['<img src="{url}">', '<img src="seal.svg">', "<style>@import '{url}';</style>"])
def test_the_pdf_loads_nothing_from_outside(tmp_path, markup):
    (seal := tmp_path / "seal.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    with pytest.raises(OutputError, match="loads nothing from outside"):
        sample.pdf(sample.results(), {}, bank(tmp_path, markup.format(url=seal.as_uri())))


def test_hashes_cover_built_in_and_custom_files(tmp_path):
    hashes = template_hashes(bank(tmp_path, EXTENDS))
    assert hashes["custom/report.html"] == hashlib.sha256((tmp_path / "report.html").read_bytes()).hexdigest()
    assert {"builtin/report.html", "builtin/print.css", "builtin/fonts/regular.ttf"} < set(template_hashes(None))
