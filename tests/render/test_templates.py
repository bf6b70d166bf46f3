import hashlib
import re
from pathlib import Path

import pytest
from render import sample

from validator.errors import OutputError
from validator.render.html import render_html, template_hashes
from validator.render.pdf import render_pdf
from validator.render.templating import BUILT_IN

EXTENDS = '{% extends "builtin/report.html" %}\n'
BLOCKS = re.findall(r"{% block (\w+)", (BUILT_IN / "report.html").read_text(encoding="utf-8"))
MANUAL = (Path(__file__).parents[2] / "docs" / "templates.md").read_text(encoding="utf-8")


def bank(folder, text):
    (folder / "report.html").write_text(text, encoding="utf-8")
    return folder


def test_every_block_can_be_overridden_and_is_documented(tmp_path):
    blocks = "".join(f"{{% block {name} %}}{{{{ super() }}}}[own {name}]{{% endblock %}}" for name in BLOCKS)
    results = sample.results()
    page = render_html(results, bank(tmp_path, EXTENDS + blocks))
    assert set(re.findall(r"\[own (\w+)]", page)) == set(BLOCKS)
    assert page.count("[own figure]") == page.count("<figure")
    assert page.count("[own table]") == page.count('id="table-')
    assert re.sub(r"\[own \w+]", "", page) == render_html(results)
    assert [name for name in BLOCKS if f"`{name}`" not in MANUAL] == []


def test_the_manuals_example_works(tmp_path):
    example = re.search(r"```jinja\n(.*?)```", MANUAL, re.DOTALL)[1]
    (tmp_path / "seal.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    page = render_html(sample.results(), bank(tmp_path, example))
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
        render_html(sample.results(), folder)
    assert str(tmp_path) not in str(caught.value)


def test_a_missing_folder_is_not_passed_over(tmp_path):
    with pytest.raises(OutputError, match="'house' does not exist"):
        render_html(sample.results(), tmp_path / "house")


@pytest.mark.parametrize("markup", ['<img src="{url}">', '<img src="seal.svg">', "<style>@import '{url}';</style>"])
def test_the_pdf_loads_nothing_from_outside(tmp_path, markup):
    (seal := tmp_path / "seal.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    with pytest.raises(OutputError, match="loads nothing from outside"):
        render_pdf(sample.results(), {}, bank(tmp_path, markup.format(url=seal.as_uri())))


def test_hashes_cover_built_in_and_custom_files(tmp_path):
    hashes = template_hashes(bank(tmp_path, EXTENDS))
    assert hashes["custom/report.html"] == hashlib.sha256((tmp_path / "report.html").read_bytes()).hexdigest()
    assert {"builtin/report.html", "builtin/print.css", "builtin/fonts/regular.ttf"} < set(template_hashes(None))
