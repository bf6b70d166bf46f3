"""report.docx, read back as XML."""

import base64
import dataclasses
import io
import re
import time
from typing import get_args

import docx
import pytest
from PIL import Image
from render import sample, word
from render.word import NAMESPACES, find, lines, text

from validator.document import nodes
from validator.render.docx import blocks, tables
from validator.render.docx.write import render_docx
from validator.render.edition import Edition
from validator.results import Branding


@pytest.fixture(scope="module")
def edition():
    return Edition(word.rich())


@pytest.fixture(scope="module")
def report(edition):
    return render_docx(edition)


def walk(node):
    """Every node and text below this one that Word shows."""
    yield node
    if isinstance(node, tuple):
        for item in node:
            yield from walk(item)
    elif type(node).__module__ == nodes.__name__ and getattr(node, "role", "") != "notes":
        for field in dataclasses.fields(node):
            if field.name not in ("source", "traces"):
                yield from walk(getattr(node, field.name))


def with_body(*content, **changes):
    """The file of a document that holds only these blocks."""
    edition = Edition(sample.results())
    section = nodes.DocumentSection("only", "1", "Only", content)
    vars(edition)["document"] = dataclasses.replace(edition.document, **{"cover": (), "body": (section,)} | changes)
    return render_docx(edition)


def test_the_sample_has_every_kind_of_node(edition):
    kinds = {type(node) for node in walk(edition.document)}
    assert set(get_args(nodes.Block)) | set(get_args(nodes.Inline)) <= kinds


def test_every_style_of_node_has_a_look():
    def literals(annotation):
        return {annotation} if isinstance(annotation, str) else set().union(*map(literals, get_args(annotation)))

    def choices(node, field):
        return literals(eval(node.__annotations__[field], vars(nodes)))

    assert literals(nodes.ParagraphStyle) - {""} == set(blocks.PARAGRAPH_STYLES)
    assert literals(nodes.FigureSize) == set(blocks.ABREAST)
    assert literals(nodes.GridStyle) == set(tables.CELL_LOOKS)
    assert choices(nodes.TextSpan, "style") | choices(nodes.GridCell, "tone") == set(blocks.EMPHASES)
    panels = [nodes.Panel(role, (nodes.Paragraph((role,)),)) for role in sorted(choices(nodes.Panel, "role"))]
    assert [line for line in lines(with_body(*panels))[1:] if line] == [
        p.role for p in panels if p.role not in ("notes", "screen")
    ]


@pytest.mark.parametrize("block", [3.5, nodes.Paragraph((3.5,)), nodes.Panel("sidebar", ())])
def test_an_unknown_node_is_an_error(block):
    with pytest.raises(AssertionError, match="unreachable"):
        with_body(block)


def test_every_text_of_the_document_is_there(edition, report):
    written = " ".join(" ".join(lines(report) + lines(report, "word/footnotes.xml")).split())
    texts = []
    for node in walk((edition.document.cover, edition.document.body)):
        texts += [run for run in getattr(node, "runs", ()) if isinstance(run, str)]
        texts += [getattr(node, name, None) for name in ("label", "caption", "note")]
        if isinstance(node, nodes.StatusMark | nodes.CrossReference):
            texts.append(node.text)
        if isinstance(node, nodes.GridColumn | nodes.NumberedTable | nodes.DocumentSection):
            texts.append(node.title)
    texts = [" ".join(one.split()) for one in texts if isinstance(one, str)]
    assert len(texts) > 300
    assert [one for one in texts if one not in written] == []


def test_sections_are_headings_and_the_contents_link_to_them(edition, report):
    sections = [part for part in edition.document.body if isinstance(part, nodes.DocumentSection)]
    read = docx.Document(io.BytesIO(report))
    assert [p.text for p in read.paragraphs if p.style.name == "Heading 1"] == [part.title for part in sections]
    entries = [p for p in read.paragraphs if p.style.name == "toc 1"]
    assert [p.text for p in entries] == [f"{part.number}\t{part.title}" for part in sections]
    for entry, section in zip(entries, sections, strict=True):
        (heading,) = find(report, f"//w:p[w:bookmarkStart/@w:name='{entry.hyperlinks[0].fragment}']")
        assert text(heading) == section.title
    assert not find(report, "//w:updateFields", "word/settings.xml")  # it makes Word ask a question


def test_every_reference_has_its_bookmark_and_shows_its_number(report):
    names = find(report, "//w:bookmarkStart/@w:name")
    assert len(names) == len(set(names))
    assert set(find(report, "//w:hyperlink/@w:anchor")) <= set(names)
    assert len(find(report, "//w:fldChar[@w:fldCharType='begin']")) == len(find(report, "//*[@w:fldCharType='end']"))
    exhibits = 0
    for code in find(report, "//w:r[starts-with(w:instrText, ' REF')]"):
        (target,) = find(report, f"//w:p[w:bookmarkStart/@w:name='{code[-1].text.split()[1]}']")
        if "\\r" not in code[-1].text:
            exhibits += 1
            kind = text(code.getprevious().getprevious()).split()[-1]
            assert text(target).startswith(f"{kind}\N{NO-BREAK SPACE}{text(code.getnext().getnext())}. ")
    assert exhibits >= 3


@pytest.mark.parametrize("kind", ["Table", "Figure"])
def test_captions_hold_the_numbers_that_word_would_count(report, kind):
    shown = find(report, f"//w:r[contains(w:instrText, 'SEQ {kind} ')]/following-sibling::w:r[2]/w:t/text()")
    assert len(shown) > 2
    assert shown == [str(number) for number in range(1, len(shown) + 1)]


def test_header_rows_repeat_and_every_row_fills_its_table(edition, report):
    headed = [node for node in walk(edition.document) if isinstance(node, nodes.TextGrid) and node.columns]
    heads = find(report, "//w:tr[w:trPr/w:tblHeader]")
    assert [text(row) for row in heads] == ["".join(column.title for column in grid.columns) for grid in headed]
    for table in find(report, "//w:tbl"):
        (width,) = table.xpath("w:tblPr/w:tblW/@w:w", namespaces=NAMESPACES)
        assert int(width) <= 20 * 483
        for row in table.xpath("w:tr", namespaces=NAMESPACES):
            assert row.xpath("sum(w:tc/w:tcPr/w:tcW/@w:w)", namespaces=NAMESPACES) == pytest.approx(int(width), abs=9)
    assert not find(report, "//w:tbl[following-sibling::*[1][self::w:tbl]] | //w:tc[*[last()][not(self::w:p)]]")


def test_a_tables_rows_are_held_together_all_or_none(report):
    """With only some held, LibreOffice can lose the rows after a page break."""
    held = set()
    for table in find(report, "//w:tbl"):
        rows = table.xpath("w:tr[not(w:trPr/w:tblHeader)]", namespaces=NAMESPACES)[:-1]
        held.add(frozenset(bool(row.xpath(".//w:keepNext", namespaces=NAMESPACES)) for row in rows))
    assert held - {frozenset()} == {frozenset([True]), frozenset([False])}


def test_merged_cells_and_a_row_too_tall_for_a_page():
    first = (nodes.GridCell(("a",)), nodes.GridCell(("b",)), nodes.GridCell(("c",)))
    second = (nodes.GridCell(("d",)), nodes.GridCell(("long " * 2000,), column_span=2))
    report = with_body(nodes.TextGrid(tuple(map(nodes.GridColumn, "xyz")), (nodes.RowGroup((first, second)),)))
    (table,) = docx.Document(io.BytesIO(report)).tables
    assert [[cell.text[:4] for cell in row.cells] for row in table.rows[1:]] == [["a", "b", "c"], ["d", "long", "long"]]
    assert [text(row) for row in find(report, "//w:tr[w:trPr/w:cantSplit]")] == ["xyz", "abc"]


def test_a_status_is_a_shape_a_word_and_a_colour():
    report = with_body(nodes.Paragraph((nodes.StatusMark("fail"),)))
    assert [text(run) for run in find(report, "//w:r[w:rPr/w:color/@w:val='b3261e']")] == ["■", "\xa0Fail"]


def test_charts_are_sharp_and_described(edition, report):
    figures = [node for node in walk(edition.document) if isinstance(node, nodes.NumberedFigure)]
    read = docx.Document(io.BytesIO(report))
    shapes = {shape._inline.docPr.get("name"): shape for shape in read.inline_shapes}
    assert len(figures) > 2
    for figure in figures:
        shape = shapes[figure.label.name]
        assert shape._inline.docPr.get("descr") == figure.description
        image = read.part.related_parts[shape._inline.graphic.graphicData.pic.blipFill.blip.embed].image
        assert image.px_width / shape.width.inches > 295
        assert shape.width / shape.height == pytest.approx(figure.width / figure.height, rel=0.01)
    assert "Vintage curves." in find(report, "//wp:docPr/@descr")


def test_footnotes_and_lists_are_words_own(report):
    keys = find(report, "//w:footnoteReference/@w:id")
    notes = [text(find(report, f"//w:footnote[@w:id={key}]", "word/footnotes.xml")[0]) for key in keys]
    assert notes == [" By the manual.", " Since March."]
    assert "Since March" not in "".join(lines(report))
    assert b"https://example.com/manual" in word.files(report)["word/_rels/footnotes.xml.rels"]

    def level(item):
        (key,) = find(report, f"//w:p[w:r/w:t='{item}']//w:numId/@w:val")
        path = f"//w:abstractNum[@w:abstractNumId=//w:num[@w:numId={key}]/w:abstractNumId/@w:val]/w:lvl"
        return key, find(report, f"{path}/*[position() < 3]/@w:val", "word/numbering.xml")

    assert level("Third") == level("Fourth")
    assert [level(item)[1] for item in ("Third", "inner")] == [["3", "decimal"], ["1", "bullet"]]


def test_a_footnote_cited_twice_is_set_once():
    note = nodes.Footnote(1, ("Once.",))
    report = with_body(nodes.Paragraph(("a", note, "b", note)))
    assert lines(report, "word/footnotes.xml").count(" Once.") == 1
    (name,) = find(report, "//w:r[w:footnoteReference]/preceding-sibling::w:bookmarkStart/@w:name")
    assert find(report, "//w:instrText/text()") == [f" NOTEREF {name} \\f \\h "]


def test_every_page_is_marked_and_all_but_the_cover_numbered(report):
    assert word.margins(report, "header") == ["Retail PD Brokers · Model validation reportInternal", "Internal"]
    assert word.margins(report, "footer") == ["DRAFT · Run 3f9a1c0b72de · 15 January 2027Page 1 of 1", ""]
    assert find(report, "//w:instrText/text()", "word/footer1.xml") == [" PAGE ", " NUMPAGES "]


def test_users_text_stays_text():
    label = "R&D <w:br/> \x13 DATE \x15 {{ report }} \x00\x0b\u202e"
    report = word.write(sample.results(label, prepared_by=label * 20, branding=Branding(classification=label[:14])))
    assert any("R&D <w:br/> □ DATE □ {{ report }} □□□" in line for line in lines(report))
    assert {code.split()[0] for code in find(report, "//w:instrText/text()")} == {"SEQ", "REF", "TOC"}
    assert docx.Document(io.BytesIO(report)).core_properties.author.startswith("R&D <w:br/> □")


def test_the_same_results_give_the_same_bytes_on_another_day(report, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert word.write(word.rich()) == report
    dates = re.findall(rb"\d{4}-\d\d-\d\dT[\d:]+Z", word.files(report)["docProps/core.xml"])
    assert dates == [b"2027-01-15T23:30:00Z"] * 2


def svg(content):
    return "data:image/svg+xml;base64," + base64.b64encode(content.encode()).decode()


TEAL = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 3 2"><rect width="3" height="2" fill="teal"/></svg>'


@pytest.mark.parametrize("url", [word.picture(), word.picture("JPEG"), word.picture("JPEG", keep_rgb=True), svg(TEAL)])
def test_a_logo_keeps_its_colour_and_shape(url):
    report = with_body(nodes.Logo(url))
    (content,) = (content for name, content in word.files(report).items() if "media" in name)
    assert Image.open(io.BytesIO(content)).convert("RGB").getpixel((9, 9)) == pytest.approx((0, 128, 128), abs=3)
    assert find(report, "//wp:extent/@*") == [str(75 * 12700), str(50 * 12700)]


def test_a_list_leaves_room_below_its_last_item():
    items = nodes.ItemList((nodes.ListItem(("first",)), nodes.ListItem(("last",))))
    spaced = find(with_body(items), "//w:p[w:pPr/w:numPr][w:pPr/w:spacing/@w:after='140']")
    assert [text(paragraph) for paragraph in spaced] == ["last"]
