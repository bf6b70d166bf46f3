"""The report on a bank's Word template."""

import hashlib
import io
import json
import runpy
import shutil

import docx
import pytest
from docx.enum.text import WD_BREAK
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt
from render import sample, word
from render.word import find, lines

from validator import Report, validate
from validator.errors import ConfigError
from validator.pictures import content_of

FEW = sample.results(checks=[], areas=[], changes=None)  # no charts to draw
TRANSITIONAL = b"schemas.openxmlformats.org/officeDocument/2006"
STRICT = b"purl.oclc.org/ooxml/officeDocument"


def document(*texts):
    made = docx.Document()
    for text in texts:
        made.add_paragraph(text)
    return made


def test_the_house_template_is_what_its_script_makes():
    made = runpy.run_path(str(word.HOUSE.with_name("make_house.py")))["house_template"]()
    assert word.files(made) == word.files(word.HOUSE.read_bytes())


def test_a_translated_dotx_keeps_its_text_styles_and_page_setup(tmp_path):
    report = word.write(FEW, word.german_template(tmp_path))
    read = docx.Document(io.BytesIO(report))  # which refuses a template's content type
    assert [lines(report)[0], lines(report)[-1]] == ["Deckblatt", "Anlagen"]
    assert "{" not in "".join(lines(report))
    assert find(report, "//w:p[w:r/w:t='Findings'][w:bookmarkStart]/w:pPr/w:pStyle/@w:val") == ["berschrift1"]
    assert [style.font.size for style in read.styles if style.name == "Heading 1"] == [Pt(21)]
    assert set(find(report, "//w:pStyle/@w:val")) <= set(find(report, "//@w:styleId", "word/styles.xml"))
    assert [section.page_width.inches for section in read.sections] == [8.5, 8.5, 11]
    widest = max(map(int, find(report, "//w:tblW/@w:w")))
    assert widest == pytest.approx(8.5 * 1440 - 2 * Mm(30).twips, abs=5)
    assert word.margins(report, "header") == ["Musterbank|Internal"]
    assert word.margins(report, "footer") == ["DRAFT · Run 3f9a1c0b72de · 15 January 2027Page 1 of 1"]


def test_a_templates_own_page_numbers_and_mark_are_not_repeated(tmp_path):
    (footer,) = word.margins(word.write(FEW, word.HOUSE), "footer")
    assert footer == "Independent validation  |  Page 1|DRAFT · Run 3f9a1c0b72de · 15 January 2027"
    marked = document()
    marked.sections[0].header.paragraphs[0].text = "INTERNAL"
    assert word.margins(word.write(FEW, word.save(marked, tmp_path / "t.docx")), "header") == ["INTERNAL"]


def test_first_and_even_pages_are_marked_too(tmp_path):
    made = document()
    made.settings.odd_and_even_pages_header_footer = True
    made.sections[0].different_first_page_header_footer = True
    headers = word.margins(word.write(FEW, word.save(made, tmp_path / "t.docx")), "header")
    assert [header.endswith("Internal") for header in headers] == [True] * 3


@pytest.mark.parametrize(("texts", "new_page"), [(["Preface", "", ""], True), ([""], False)])
def test_with_no_marker_the_report_follows_the_template(tmp_path, texts, new_page):
    report = word.write(FEW, word.save(document(*texts), tmp_path / "t.docx"))
    assert lines(report)[: new_page + 2] == ["Preface"] * new_page + ["", "Model validation report DRAFT"]
    assert bool(find(report, "//w:p[w:pPr/w:pStyle/@w:val='ReportLogo']//w:pageBreakBefore")) == new_page


def test_a_templates_numbered_headings_are_not_numbered_twice(tmp_path):
    made = document()
    made.styles["Heading 2"].base_style = made.styles["List Number"]
    report = word.write(FEW, word.save(made, tmp_path / "t.docx"))
    assert set(find(report, "//w:pPr[w:pStyle/@w:val='Heading2']/w:numPr/w:numId/@w:val")) == {"0"}


def test_a_heading_with_a_translated_name_is_known_by_its_level(tmp_path):
    path = word.save(document(), tmp_path / "t.docx", (b'"heading 1"', b'"Titre 1"'), (b'"Heading1"', b'"Titre1"'))
    assert find(word.write(FEW, path), "//w:p[w:r/w:t='Findings'][w:bookmarkStart]//w:pStyle/@w:val") == ["Titre1"]


def test_a_templates_footnotes_and_bookmarks_are_kept_apart_from_the_reports(tmp_path):
    results = FEW.model_copy(update={"narrative": word.rich().narrative})
    (tmp_path / "earlier.docx").write_bytes(word.write(results))
    report = word.write(results, tmp_path / "earlier.docx")
    for path in ("//w:footnoteReference/@w:id", "//w:bookmarkStart/@w:id", "//@w:name", "//wp:docPr/@id"):
        assert len(set(find(report, path))) == len(find(report, path)) > 1
    assert lines(report, "word/footnotes.xml").count(" By the manual.") == 2


def test_the_path_to_a_templates_own_template_is_left_out(tmp_path):
    made = document()
    settings = made.part.part_related_by(RELATIONSHIP_TYPE.SETTINGS)
    key = settings.relate_to("file:///C:/Users/author/Bank.dotx", "attachedTemplate", is_external=True)
    settings.element.append(OxmlElement("w:attachedTemplate", {qn("r:id"): key}))
    report = word.write(FEW, word.save(made, tmp_path / "t.docx"))
    assert [name for name, content in word.files(report).items() if b"attachedTemplate" in content] == []


def in_a_control(paragraph):
    control, content = OxmlElement("w:sdt"), OxmlElement("w:sdtContent")
    paragraph.addprevious(control)
    control.append(content)
    content.append(paragraph)


def headed():
    made = document()
    made.sections[0].header.paragraphs[0].text = "Example Bank"
    return made


@pytest.mark.parametrize(("left", "twips"), [("1133.8582677165355", 1134), ("1.1338E3", 1134), ("2cm", 1134)])
def test_measures_as_other_programs_write_them(tmp_path, left, twips):
    changes = {'w:left="1800"': f'w:left="{left}"', '"12240"': '"11905.511"', "<w:cols ": '<w:cols w:num="1.0" '}
    path = word.save(document(), tmp_path / "t.docx", *((old.encode(), new.encode()) for old, new in changes.items()))
    widths = find(word.write(FEW, path), "//w:tblW/@w:w")
    assert max(map(int, widths)) == pytest.approx(11906 - twips - 1800, abs=5)


@pytest.mark.parametrize("ends_page", [False, True])
def test_the_report_follows_a_closing_content_control_on_a_new_page(tmp_path, ends_page):
    made = document("Cover")
    if ends_page:
        made.paragraphs[0].add_run().add_break(WD_BREAK.PAGE)
    in_a_control(made.element.body[0])
    report = word.write(FEW, word.save(made, tmp_path / "t.docx"))
    assert find(report, "//w:sdt//w:t/text()") == ["Cover"]
    assert bool(find(report, "//w:p[w:pPr/w:pStyle/@w:val='ReportLogo']//w:pageBreakBefore")) != ends_page


def test_a_marker_in_a_content_control_takes_the_control_with_it(tmp_path):
    made = document("{{ report }}", "End")
    in_a_control(made.element.body[0])
    report = word.write(FEW, word.save(made, tmp_path / "t.docx"))
    assert (find(report, "//w:sdt"), lines(report)[-1]) == ([], "End")


def test_a_section_that_ends_in_a_content_control_is_marked_too(tmp_path):
    made = headed()
    made.add_section().header.is_linked_to_previous = False
    in_a_control(made.element.body[0])
    headers = word.margins(word.write(FEW, word.save(made, tmp_path / "t.docx")), "header")
    assert [header.endswith("Internal") for header in headers] == [True, True]


@pytest.mark.parametrize(
    ("target", "shown", "kept"),
    [
        ("NULL", False, []),
        ("../NULL", True, ["../NULL External"]),
        ("Media/IMAGE%31.png", True, ["media/image1.png "]),
    ],
)
def test_a_dangling_or_misspelt_link(tmp_path, target, shown, kept):
    made = document()
    made.add_picture(io.BytesIO(content_of(word.picture())))
    if not shown:
        del made.element.body[0]
    path = word.save(made, tmp_path / "t.docx", (b'"media/image1.png"', f'"{target}"'.encode()))
    links = find(word.write(FEW, path), "*[contains(@Type, '/image')]", "word/_rels/document.xml.rels")
    assert [f"{link.get('Target')} {link.get('TargetMode', '')}" for link in links] == kept


def in_a_table():
    made = document()
    made.add_table(1, 1).cell(0, 0).text = "{{ report }}"
    return made


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_bytes(b""), "cannot be read as a Word file"),
        (lambda path: path.write_bytes(word.HOUSE.read_bytes()[:2000]), "cannot be read as a Word file"),
        (lambda path: word.save(document(), path, (b"</w:styles>", b"")), "cannot be read as a Word file"),
        (lambda path: word.save(document(), path, (b"document.main", b"sheet.main")), "cannot be read as a Word file"),
        (lambda path: word.save(document(), path, (b"document.main", b"macroEnabled.main")), "can hold macros"),
        (lambda path: word.save(document("{{report}}", "{{ Report }}"), path), "has {{ report }} 2 times"),
        (lambda path: word.save(document("See {{ report }}"), path), "must have {{ report }} alone"),
        (lambda path: word.save(in_a_table(), path), "must have {{ report }} alone"),
        (lambda path: word.save(document(), path, (TRANSITIONAL, STRICT)), "is in Strict Open XML"),
        (lambda path: word.save(document(), path, (b'w:left="1800"', b'w:left="auto"')), "cannot be read.*'auto'"),
        (lambda path: word.save(document(), path, (b'w:left="1800"', b'w:left="9500"')), "leaves the report less"),
        (lambda path: word.save(document(), path, (b'w:numId="1"', b'w:numId="a"')), "cannot be read as a Word file"),
        (lambda path: word.save(headed(), path, (b'"header1.xml"', b'"gone.xml"')), "is damaged.*word/gone.xml"),
    ],
)
def test_an_unfit_template_is_refused_before_the_data_is_read(tmp_path, make, message):
    make(tmp_path / "t.docx")
    config = {"target": "y", "score": "pd", "report": {"word_template": str(tmp_path / "t.docx")}}
    with pytest.raises(ConfigError, match=f"report.word_template: t.docx {message}"):
        validate(config, data="never read")


def test_the_file_and_its_template_are_in_the_manifest(tmp_path):
    shutil.copy(word.HOUSE, tmp_path)
    (tmp_path / "d.csv").write_text("y,pd\n" + "".join(f"{n % 5 == 0:d},0.{n % 7 + 1}\n" for n in range(300)))
    (tmp_path / "c.yaml").write_text("dataset: d.csv\ntarget: y\nscore: pd\nreport: {word_template: house.docx}")
    validate(tmp_path / "c.yaml").write(tmp_path / "out", "docx")
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_text())
    report = (tmp_path / "out" / "report.docx").read_bytes()
    assert manifest["outputs"]["report.docx"] == hashlib.sha256(report).hexdigest()
    assert manifest["templates"]["word/house.docx"] == hashlib.sha256(word.HOUSE.read_bytes()).hexdigest()
    assert word.margins(report, "header")[0].startswith("EXAMPLE BANK")
    assert Report.open(tmp_path / "out").results.inputs[0].name == "d.csv"
