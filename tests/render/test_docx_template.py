"""The report on a bank's Word template."""

import hashlib
import io
import itertools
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
from validator.render.docx.markup import substitute
from validator.render.docx.template import FIELD
from validator.results import ModelRecord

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
    assert lines(report)[:2] == (["Preface", "Contents"] if new_page else ["", "Model validation report DRAFT"])
    assert bool(find(report, "(//w:p[w:pPr/w:pStyle])[1]//w:pageBreakBefore")) == new_page


MODEL = ModelRecord(name="R&D {{ period }}\nloans", id="PD-7", tier="1", next_review="2028-03-31")
NAMED = FEW.model_copy(update={"model": MODEL, "period": "2026-Q4"})


def contents(report):
    return [one.text for one in docx.Document(io.BytesIO(report)).element.xpath("//w:p[w:pPr/w:pStyle/@w:val='Toc1']")]


def cited(report):
    return find(report, "//w:r[contains(w:instrText, '\\r')]/following-sibling::w:r[2]/w:t/text()")


def test_fields_are_filled_wherever_they_stand_and_however_they_are_split(tmp_path):
    report = word.write(NAMED, word.bank_template(tmp_path))
    box = "Draft until signed off"
    assert lines(report)[:5] == ["Review of R&D {{ period }} loans (PD-7)", f"2026-Q4 {box}", box, "Tier", "1"]
    assert word.margins(report, "header") == ["PD-7 | Internal"]
    assert word.margins(report, "footer")[0].startswith("Next review: 31 March 2028|")


def test_a_field_cut_at_any_two_places_is_filled_and_its_neighbours_keep_their_runs():
    text = "a {{ period }}{{ model.id }} z"
    for first, second in itertools.combinations(range(len(text) + 1), 2):
        pieces = text[:first], text[first:second], text[second:]
        paragraph = word.xml("<w:p>" + "".join(f"<w:r><w:t>{piece}</w:t></w:r>" for piece in pieces) + "</w:p>")
        substitute(paragraph, FIELD, lambda match: {"period": "Q4", "model.id": "a much longer id"}[match[1].strip()])
        assert paragraph.text == "a Q4a much longer id z"
        assert paragraph[2].text.endswith("z") == (second < len(text))


def test_a_filled_control_is_no_longer_bound_to_its_old_text(tmp_path):
    made = document("{{ model.id }}")
    in_a_control(made.element.body[0])
    made.element.body[0].insert(0, word.xml('<w:sdtPr><w:dataBinding w:xpath="/a" w:storeItemID="b"/></w:sdtPr>'))
    report = word.write(NAMED, word.save(made, tmp_path / "t.docx"))
    assert (lines(report)[0], find(report, "//w:dataBinding")) == ("PD-7", [])


@pytest.mark.parametrize(("form", "numbers"), [("decimal", "1 2 3 4"), ("upperRoman", "I II III IV")])
def test_the_templates_cover_and_contents_are_the_only_ones(tmp_path, form, numbers):
    report = word.write(NAMED, word.bank_template(tmp_path, form))
    assert len(find(report, "//w:pStyle[@w:val='Title']")) == len(find(report, "//w:pStyle[@w:val='TOCHeading']")) == 1
    assert find(report, "//w:instrText[contains(., 'TOC')]/text()") == [r' TOC \o "1-2" \h ']
    titles = ["Mandate", "Model PD-7", "Summary", "Findings"]
    assert contents(report)[:4] == [f"{n}\t{title}" for n, title in zip(numbers.split(), titles, strict=True)]
    assert "Stale" not in "".join(lines(report))
    assert len(find(report, "//w:fldChar[@w:fldCharType='begin']")) == len(find(report, "//*[@w:fldCharType='end']"))


def test_headings_and_references_continue_the_templates_numbers(tmp_path):
    alone, report = word.write(word.rich()), word.write(word.rich(), word.bank_template(tmp_path))
    assert any(map(str.isdigit, cited(alone)))
    assert cited(report) == [str(int(number) + 2) if number.isdigit() else number for number in cited(alone)]
    own = find(report, "//w:style[@w:styleId='Heading1']//w:numId/@w:val", "word/styles.xml")
    assert find(report, "//w:p[w:r/w:t='Findings'][w:bookmarkStart]//w:numId/@w:val") == own
    assert contents(report)[-1] == f"{sum(line[0].isdigit() for line in contents(alone)) + 3}\tDistribution"


@pytest.mark.parametrize("gap", [" ", ". ", "\t"])
def test_numbers_that_were_typed_are_continued_too(tmp_path, gap):
    made = document()
    made.add_heading(f"1{gap}Mandate", 1)
    made.add_heading(f"2{gap}Model", 1)
    made.add_paragraph("{{ report }}")
    made.add_heading(f"3{gap}Approval", 1)
    made.add_heading("3.1 Committee", 2)
    made.add_heading("2026 in brief", 2)
    report = word.write(FEW, word.save(made, tmp_path / "t.docx"))
    following = 3 + sum(line[0].isdigit() for line in contents(word.write(FEW)))
    assert contents(report)[2] == "3\tSummary" and contents(report)[-1] == f"{following}{gap}Approval"
    assert lines(report)[-2:] == [f"{following}.1 Committee", "2026 in brief"]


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
    assert bool(find(report, "(//w:p[w:pPr/w:pStyle])[1]//w:pageBreakBefore")) != ends_page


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
        (lambda path: word.save(document("{{ model.nmae }}"), path), "has the unknown.*nmae.*mean {{ model.name }}"),
        (lambda path: word.save(document("{{ period }"), path), "has the unknown field {{ period"),
        (lambda path: word.save(headed(), path, (b"Example Bank", b"{{ bank }}")), "has the unknown field {{ bank }}"),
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
