"""The Word file against the Open XML schema, and as LibreOffice lays it out. Needs `soffice` and `pdftotext`."""

import re
import subprocess

import pytest
from openxml_audit import OpenXmlValidator
from render import sample, word

from validator.document.nodes import DocumentSection
from validator.render.edition import Edition

CASES = ["plain", "house", "german", "crowded", "bank"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("word")
    many = [sample.check(f"check_{number}", "segments") for number in range(70)]
    contents = {
        "plain": word.write(word.rich()),
        "house": word.write(word.rich().model_copy(update={"checks": many}), word.HOUSE),
        "german": word.write(word.rich("R&D <\x13> 東京"), word.german_template(folder)),
        "bank": word.write(word.rich(), word.bank_template(folder)),
        "crowded": word.write(sample.crowded("Wholesale brokers")),
    }
    for name, content in contents.items():
        (folder / f"{name}.docx").write_bytes(content)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", *(f"{name}.docx" for name in CASES)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder


def pages(folder, name):
    text = subprocess.check_output(["pdftotext", "-layout", folder / f"{name}.pdf", "-"], text=True)
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]


@pytest.mark.parametrize("name", CASES)
def test_the_file_is_valid_open_xml(folder, name):
    errors = {error.description for error in OpenXmlValidator().validate(folder / f"{name}.docx").errors}
    assert errors <= {"Numbering definition '0' referenced but not found"}  # 0 is the standard's own for no number


def test_pages_are_marked_and_numbered(folder):
    cover, *rest = pages(folder, "plain")
    assert "Internal" in cover and "Page" not in cover
    for number, page in enumerate(rest, 2):
        assert "Internal" in page and f"Page {number} of {len(rest) + 1}" in page
    assert all("EXAMPLE BANK" in page and "Internal" in page for page in pages(folder, "house"))


@pytest.mark.parametrize(("name", "before"), [("plain", 1), ("house", 2), ("crowded", 2)])
def test_the_summary_follows_the_cover_and_the_contents(folder, name, before):
    """They share a page, unless the cover is a template's or there are very many sections."""
    written = pages(folder, name)
    assert "Draft until signed off" in written[0] and "Contents 1 Summary 2 Findings" in " ".join(written[:before])
    assert "1 Summary" in written[before] and "Key figures" in written[before]


def test_libreoffice_counts_as_the_document_does(folder):
    """It works out headings' numbers, captions and references afresh."""
    text = " ".join(pages(folder, "plain"))
    for part in Edition(word.rich()).document.body:
        if isinstance(part, DocumentSection):
            assert text.count(f" {part.number} {part.title} ") >= 2  # in the contents, and as a heading
    written = " ".join(" ".join(word.lines((folder / "plain.docx").read_bytes())).split())
    reference = re.compile(r"\b(?:Table|Figure|[Ss]ection|[Aa]ppendix) (?:\d+|[A-Z])\b")
    assert sorted(reference.findall(text)) == sorted(reference.findall(written))
    assert "3. Third • inner 4. Fourth" in text
    assert re.search(r"1 ?By the manual\. DRAFT", text)


def test_libreoffice_counts_on_from_a_templates_headings(folder):
    text = " ".join(pages(folder, "bank"))
    written = word.lines((folder / "bank.docx").read_bytes())
    assert "Table of contents 1 Mandate 2 Model" in text
    last = next(line for line in written if line.endswith("Distribution")).removesuffix("Distribution")
    for heading in ("1. Mandate", "3. Summary", "4. Findings", f"{last}. Distribution"):
        assert f" {heading} " in text
    reference = re.compile(r"\b[Ss]ection \d+")
    assert sorted(reference.findall(text)) == sorted(reference.findall(" ".join(written)))


def test_a_long_table_repeats_its_header(folder):
    assert sum("Check Measure dev oot Threshold Status" in page for page in pages(folder, "house")) >= 2
