"""The document's blocks and runs as Word's paragraphs, tables, pictures, fields and footnotes."""

import io
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import count
from typing import assert_never

from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.part import XmlPart
from docx.oxml.ns import qn
from docx.oxml.shape import CT_Inline
from docx.shared import Pt

from validator.document import nodes
from validator.document.figures import ABREAST
from validator.document.fonts import Typeface
from validator.document.style import GREY, INK, STATUS_COLOURS, printable
from validator.pictures import content_of, upright
from validator.render.charts.draw import chart_png
from validator.render.docx import markup, tables
from validator.render.docx.markup import PLAIN, Element, Lettering, field, keep_with_next, number, text_runs, w
from validator.render.docx.styles import BODY, GAP, NO_NUMBER, TABLE, WordStyles
from validator.render.docx.template import xml_part

PARAGRAPH_STYLES = {
    "lead": "Report Lead",
    "small": "Report Small",
    "introduction": "Report Introduction",
    "note": "Report Note",
    "verdict": "Report Verdict",
    "override": "Report Override",
    "kind": "Report Kind",
    "purpose": "Subtitle",
}
SEVERITY_COLOURS = {"high": STATUS_COLOURS["fail"], "medium": STATUS_COLOURS["warn"], "low": GREY}
# What each style of a span, and each tone of a cell, changes in the lettering.
EMPHASES: dict[str, dict] = {
    "": {},
    "strong": {"bold": True},
    "emphasis": {"italic": True},
    "code": {"bold": True},
    "small": {"bold": False, "colour": GREY, "size": 8.5},
    "quiet": {"bold": False, "colour": GREY},
    "draft": {"bold": True, "colour": INK, "size": 10, "boxed": True},
    "beside": {},  # its paragraph's style is smaller
    **{status: {"colour": colour} for status, colour in STATUS_COLOURS.items()},
    **{severity: {"bold": True, "colour": colour} for severity, colour in SEVERITY_COLOURS.items()},
}
HEADING_STYLES = {1: "Title", 3: "heading 2", 4: "heading 3"}
ALIGNMENTS = {"centre": WD_ALIGN_PARAGRAPH.CENTER, "right": WD_ALIGN_PARAGRAPH.RIGHT}
INDENT = 16  # points, for each depth of a list
APART = 9  # points
AFTER_LIST = 7  # points
LOGO_ROOM = (200, 50)  # in points, as in report.css
POINTS_PER_PIXEL = 0.75


@dataclass(frozen=True)
class Surround:
    """What a block takes from the place where it stands."""

    width: float  # in points
    style: str = BODY
    indent: float = 0
    row_height: float = 0  # the least, for the rows of a table
    sequence: int = NO_NUMBER  # that numbers its section


class BlockWriter:
    def __init__(self, word: Document, document: nodes.ReportDocument, styles: WordStyles, face: Typeface) -> None:
        self.styles = styles
        self.section_references: list[tuple[str, Element]] = []  # each one's anchor, and the text of its number
        self._word = word
        self._accent = document.accent
        self._section_anchors = {part.anchor for part in document.body}
        self._face = face
        self._part: XmlPart = word.part  # the one being written, which must list its own links
        self._footnotes_set: set[int] = set()
        self._picture_ids = count(word.part.next_id + 1000)  # clear of the pictures in a template's headers
        self._bookmark_ids = count(max(map(int, word.element.xpath("//w:bookmarkStart/@w:id")), default=0) + 1)
        # Bookmarks have names of the kind that Word hides, and none that the template has.
        taken = set(word.element.xpath("//w:bookmarkStart/@w:name"))
        free = (name for index in count(900_000_001) if (name := f"_Ref{index}") not in taken)
        self.bookmarks: dict[str, str] = defaultdict(lambda: next(free))

    def paragraph(self, style: str, *content: Element) -> Element:
        return markup.paragraph(self.styles.id(style), *content)

    def heading(self, style: str, *content: Element, sequence: int = NO_NUMBER) -> Element:
        """It keeps a number that its style gives it only if that follows its section's, as 3.1 does 3."""
        heading = self.paragraph(style, *content)
        if self.styles.sequence_of(heading) not in (NO_NUMBER, sequence):
            number(heading, NO_NUMBER)
        return heading

    def bookmark(self, anchor: str, *content: Element) -> list[Element]:
        key = next(self._bookmark_ids)
        return [w("bookmarkStart", id=key, name=self.bookmarks[anchor]), *content, w("bookmarkEnd", id=key)]

    def link(self, anchor: str, *content: Element) -> Element:
        return w("hyperlink", *content, anchor=self.bookmarks[anchor])

    def blocks(self, blocks: nodes.Blocks, surround: Surround) -> list[Element]:
        written = []
        for block in blocks:
            written += self._block(block, surround)
            if written and written[-1].tag == qn("w:tbl"):
                written.append(self.paragraph(GAP))
        return written

    def _block(self, block: nodes.Block, surround: Surround) -> list[Element]:
        match block:
            case nodes.Paragraph():
                style = PARAGRAPH_STYLES[block.style] if block.style else surround.style
                return [self._indented(self.paragraph(style, *self._runs(block.runs)), surround)]
            case nodes.Heading():
                return [self.heading(HEADING_STYLES[block.level], *self._runs(block.runs), sequence=surround.sequence)]
            case nodes.Preformatted():
                return [self._indented(self._code(block.text), surround)]
            case nodes.Divider():
                return [self.paragraph("Report Rule")]
            case nodes.Logo():
                return [self._logo(block)]
            case nodes.ItemList():
                return self._list(block, surround)
            case nodes.FactList():
                return self._grid(tables.facts_as_grid(block), surround, whole=True)
            case nodes.TextGrid():
                return self._grid(block, surround)
            case nodes.NumberedTable():
                return self._numbered_table(block, surround)
            case nodes.NumberedPicture():
                return self._exhibit(block, content_of(block.url), block.caption, surround.width)
            case nodes.Gallery():
                return self._gallery(block, surround.width)
            case nodes.Panel():
                return self._panel(block, surround)
            case _:
                assert_never(block)

    def _indented(self, paragraph: Element, surround: Surround) -> Element:
        if surround.indent:
            paragraph.pPr.ind_left = Pt(surround.indent)
        return paragraph

    def _code(self, text: str) -> Element:
        content: list[Element] = []
        for line in text.rstrip("\n").expandtabs(4).split("\n"):
            content += [w("r", w("br")), *text_runs(line)]
        return self.paragraph("Report Code", *content[1:])

    def _logo(self, logo: nodes.Logo) -> Element:
        """As a plain PNG, which python-docx and every Word can read."""
        paragraph = self.paragraph("Report Logo")
        paragraph.pPr.spacing_after = Pt(12)
        if logo.url:
            picture = upright(content_of(logo.url), svg=logo.url.startswith("data:image/svg"))
            file = io.BytesIO()
            picture.save(file, "PNG", icc_profile=None)
            width, height = picture.size
            scale = min(LOGO_ROOM[0] / width, LOGO_ROOM[1] / height, POINTS_PER_PIXEL)
            paragraph.append(self._picture(file.getvalue(), scale * width, scale * height, "Logo", "Logo"))
        return paragraph

    def _list(self, items: nodes.ItemList, surround: Surround) -> list[Element]:
        left = surround.indent + INDENT
        if items.start is None:
            style, sequence = "List Bullet", self.styles.add_sequence("bullet", "•", left, INDENT)
        else:
            style, sequence = "List Number", self.styles.add_sequence("decimal", "%1.", left, INDENT, items.start)
        inside = replace(surround, style="List Continue", indent=left)
        if items.small or surround.style not in (BODY, "List Continue"):
            style = "Report Small" if items.small else surround.style
            inside = replace(inside, style=style)

        written = []
        for item in items.items:
            runs, below = item.runs, item.below
            if not runs and below and isinstance(below[0], nodes.Paragraph):
                runs, below = below[0].runs, below[1:]
            first = self.paragraph(style, *self._runs(runs))
            number(first, sequence)
            first.pPr.ind_left, first.pPr.first_line_indent = Pt(left), Pt(-INDENT)
            written += [first, *self.blocks(below, inside)]
        if written and surround.style == BODY and written[-1].tag == qn("w:p"):
            written[-1].pPr.spacing_after = Pt(AFTER_LIST)
        return written

    def _panel(self, panel: nodes.Panel, surround: Surround) -> list[Element]:
        match panel.role:
            case "notes" | "screen":  # notes are real footnotes here
                return []
            case "finding" | "prose":
                written = self.blocks(panel.content, surround)
            case "quote":
                written = self.blocks(panel.content, replace(surround, style="Quote"))
            case "override":
                written = self.blocks(panel.content, replace(surround, style="Report Override"))
            case "comment":
                written = self._barred(panel.content, self._accent, surround)
            case "alert":
                written = self._barred(panel.content, STATUS_COLOURS["warn"], surround)
            case _:
                assert_never(panel.role)
        if panel.anchor:
            first = next(written[0].iter(qn("w:p")))
            first[1:1] = self.bookmark(panel.anchor)
        return written

    def _barred(self, blocks: nodes.Blocks, colour: str, surround: Surround) -> list[Element]:
        """One cell with a bar at its left. A paragraph's own border would step in and out with its lists."""
        padding = 8
        table = tables.empty_table([surround.width], None, 0, padding, headed=False)
        content = self.blocks(blocks, Surround(surround.width - 2 * padding, surround.style))
        content[0].get_or_add_pPr().spacing_before = Pt(0)
        for paragraph in content:  # or the whole cell would be held to what follows it
            if paragraph.tag == qn("w:p"):
                paragraph.pPr.keepNext_val = False
        cell = tables.table_cell(surround.width, content, w("tcBorders", markup.border("left", colour, 2)))
        table.append(tables.table_row([cell], unbroken=not tables.is_tall(cell, surround.width)))
        return [table]

    def _grid(self, grid: nodes.TextGrid, surround: Surround, whole: bool = False) -> list[Element]:
        if not grid.columns and not any(group.rows for group in grid.groups):
            return []
        style, _, _ = tables.CELL_LOOKS[grid.style]

        def write_cell(cell: nodes.GridCell, width: float) -> list[Element]:
            bold = cell.names_row and grid.style != "headline"
            inside = Surround(width, "Report Cell Tight" if cell.tone == "beside" else style)
            return self._cell(cell, Lettering(bold=True) if bold else PLAIN, inside)

        table = tables.grid_table(grid, surround.width, self.styles.id(TABLE), write_cell, whole)
        if surround.row_height:
            tables.heighten(table, surround.row_height)
        return [table]

    def _cell(self, cell: nodes.GridCell, lettering: Lettering, surround: Surround) -> list[Element]:
        first = self.paragraph(surround.style, *self._runs(cell.runs, _emphasised(lettering, cell.tone)))
        if cell.apart:
            first.pPr.ind_left = Pt(APART)
        if cell.align != "left":
            first.pPr.jc_val = ALIGNMENTS[cell.align]
        below = self.blocks(cell.below, surround)
        for paragraph in below[:-1]:  # a cell's style leaves no room between paragraphs
            if paragraph.tag == qn("w:p"):
                paragraph.pPr.spacing_after = Pt(3)
        return [first, *below] if cell.runs or not below else below

    def _numbered_table(self, table: nodes.NumberedTable, surround: Surround) -> list[Element]:
        caption = self._caption(table.label, table.title)
        caption.pPr.spacing_before = Pt(10)
        keep_with_next(caption)
        written = [caption]
        for part in table.parts:
            written += [*self._grid(part, surround, whole=table.short), self.paragraph(GAP)]
        if table.footnote:
            if table.short:
                keep_with_next(written[-2].tr_lst[-1])
            written[-1] = self.paragraph("Report Note", *self._runs(table.footnote))
        return written

    def _gallery(self, gallery: nodes.Gallery, room: float) -> list[Element]:
        """The figures are the cells of a table with no rules."""
        width = room / ABREAST[gallery.figures[0].size]
        cells = [tables.table_cell(width, self._figure(figure, width - 4)) for figure in gallery.figures]
        table = tables.empty_table([width] * len(cells), None, 0, 2, headed=False)
        table.append(tables.table_row(cells, unbroken=True))
        return [table]

    def _figure(self, figure: nodes.NumberedFigure, room: float) -> list[Element]:
        written = self._exhibit(figure, chart_png(figure, self._face), figure.description, room)
        written[0].pPr.keepNext_val = False  # in a cell, it would hold the row to the next
        if figure.chart.note:
            written.append(self.paragraph("Report Note", *text_runs(figure.chart.note)))
        return written

    def _exhibit(
        self, exhibit: nodes.NumberedFigure | nodes.NumberedPicture, content: bytes, description: str, room: float
    ) -> list[Element]:
        scale = min(room / exhibit.width, 1)
        run = self._picture(content, scale * exhibit.width, scale * exhibit.height, exhibit.label.name, description)
        return [self.paragraph("Report Picture", run), self._caption(exhibit.label, exhibit.caption)]

    def _picture(self, content: bytes, width: float, height: float, name: str, description: str) -> Element:
        relationship, _ = self._word.part.get_or_add_image(io.BytesIO(content))
        inline = CT_Inline.new_pic_inline(next(self._picture_ids), relationship, name, Pt(width), Pt(height))
        inline.docPr.set("name", name)
        inline.docPr.set("descr", printable(description))
        for side in "TBLR":  # or LibreOffice leaves room round it
            inline.set(f"dist{side}", "0")
        return w("r", w("drawing", inline))

    def _runs(self, runs: nodes.Runs, lettering: Lettering = PLAIN) -> list[Element]:
        return [element for run in runs for element in self._run(run, lettering)]

    def _caption(self, label: nodes.ExhibitLabel, title: str) -> Element:
        counter = field(rf"SEQ {label.kind} \* ARABIC", str(label.number))
        name = text_runs(label.reference.prefix) + self.bookmark(label.anchor, *counter)
        return self.paragraph("caption", *name, *text_runs(f". {title}"))

    def _run(self, run: nodes.Inline, lettering: Lettering) -> list[Element]:
        match run:
            case str():
                return text_runs(run, lettering)
            case nodes.TextSpan():
                return self._runs(run.runs, _emphasised(lettering, run.style))
            case nodes.StatusMark():
                return text_runs(run.text, replace(_emphasised(lettering, run.status), bold=True))
            case nodes.Standing():
                return self._runs(run.runs, lettering)
            case nodes.CrossReference():
                return self._reference(run, lettering)
            case nodes.Link():
                return [self._link(run, lettering)]
            case nodes.LineBreak():
                return [w("r", w("br"))]
            case nodes.Footnote():
                return self._footnote(run)
            case _:
                assert_never(run)

    def _reference(self, reference: nodes.CrossReference, lettering: Lettering) -> list[Element]:
        """The field holds the number alone: LibreOffice can lose the end of a longer one at a line's break."""
        is_section = reference.anchor in self._section_anchors
        switches = r"\r \t" if is_section else r"\* MERGEFORMAT"  # a heading's number, less any word in it
        content = field(rf"REF {self.bookmarks[reference.anchor]} {switches} \h", reference.number, lettering)
        if is_section:
            self.section_references.append((reference.anchor, content[-2].find(qn("w:t"))))
        return text_runs(reference.prefix, lettering) + content

    def _link(self, link: nodes.Link, lettering: Lettering) -> Element:
        if link.target.startswith("#"):
            return self.link(link.target[1:], *self._runs(link.runs, lettering))
        element = w("hyperlink", *self._runs(link.runs, replace(lettering, style=self.styles.id("Hyperlink"))))
        element.set(qn("r:id"), self._part.relate_to(link.target, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
        return element

    def _footnote(self, footnote: nodes.Footnote) -> list[Element]:
        raised = Lettering(style=self.styles.id("footnote reference"))
        anchor = f"footnote {footnote.number}"
        if footnote.number in self._footnotes_set:
            return field(rf"NOTEREF {self.bookmarks[anchor]} \f \h", str(footnote.number), raised)
        self._footnotes_set.add(footnote.number)

        outer, self._part = self._part, _footnotes_part(self._word)
        own_number = w("r", raised.properties(), w("footnoteRef"))
        text = self.paragraph("footnote text", own_number, *self._runs((" ", *footnote.runs)))
        key = max(int(note.get(qn("w:id"))) for note in self._part.element.iter(qn("w:footnote"))) + 1
        self._part.element.append(w("footnote", text, id=key))
        self._part = outer
        return self.bookmark(anchor, w("r", raised.properties(), w("footnoteReference", id=key)))


def _emphasised(lettering: Lettering, emphasis: str) -> Lettering:
    return replace(lettering, **EMPHASES[emphasis])


def _footnotes_part(word: Document) -> XmlPart:
    """Word keeps the rules above a page's notes as two footnotes, which the settings name."""
    part = xml_part(word, "footnotes")
    if not len(part.element):
        for key, rule in enumerate(("separator", "continuationSeparator"), -1):
            part.element.append(w("footnote", w("p", w("r", w(rule))), type=rule, id=key))
        settings = xml_part(word, "settings").element
        for compatibility in settings.xpath("w:compat[not(../w:footnotePr | ../w:endnotePr)]"):
            compatibility.addprevious(w("footnotePr", w("footnote", id=-1), w("footnote", id=0)))
    return part
