"""The document's blocks as paragraphs and tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import assert_never

from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import qn
from docx.shared import Pt

from validator.document import nodes
from validator.document.fonts import Typeface
from validator.document.style import STATUS_COLOURS
from validator.pictures import content_of
from validator.render.charts.draw import chart_png
from validator.render.docx import markup, tables
from validator.render.docx.inlines import InlineWriter, emphasised
from validator.render.docx.markup import PLAIN, Element, Lettering, keep_with_next, text_runs, w
from validator.render.docx.numbering import NO_NUMBER, WordNumbering, number
from validator.render.docx.pictures import PictureWriter
from validator.render.docx.styles import BODY, GAP, TABLE, WordStyles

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
HEADING_STYLES = {1: "Title", 3: "heading 2", 4: "heading 3"}
ALIGNMENTS = {"centre": WD_ALIGN_PARAGRAPH.CENTER, "right": WD_ALIGN_PARAGRAPH.RIGHT}
FIGURES_ABREAST = {"wide": 1, "low": 1, "half": 2, "third": 3}
INDENT = 16  # points, for each depth of a list
APART = 9  # points
AFTER_LIST = 7  # points


@dataclass(frozen=True)
class Surround:
    """What a block takes from the place where it stands."""

    width: float  # in points
    style: str = BODY
    indent: float = 0
    row_height: float = 0  # the least, for the rows of a table


class BlockWriter:
    def __init__(self, word: Document, document: nodes.ReportDocument, styles: WordStyles, face: Typeface) -> None:
        anchors = {part.anchor for part in document.body}
        self.inlines = InlineWriter(word, styles, anchors)
        self.numbering = WordNumbering(word)
        self._pictures = PictureWriter(word)
        self._styles = styles
        self._accent = document.accent
        self._face = face

    def paragraph(self, style: str, *content: Element) -> Element:
        return markup.paragraph(self._styles.id(style), *content)

    def heading(self, style: str, *content: Element) -> Element:
        """With no number: a template's 1.1 would not follow the report's sections."""
        heading = self.paragraph(style, *content)
        if self._styles.is_numbered(style):
            number(heading, NO_NUMBER)
        return heading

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
                return [self._indented(self.paragraph(style, *self.inlines.runs(block.runs)), surround)]
            case nodes.Heading():
                return [self.heading(HEADING_STYLES[block.level], *self.inlines.runs(block.runs))]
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
                caption = [self._table_caption(block.label, block.title)] if block.label else []
                return caption + self._grid(block, surround)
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
        picture = [self._pictures.logo(logo.url, logo.description)] if logo.url else []
        paragraph = self.paragraph("Report Logo", *picture)
        paragraph.pPr.spacing_after = Pt(40 if logo.low else 80)
        return paragraph

    def _list(self, items: nodes.ItemList, surround: Surround) -> list[Element]:
        left = surround.indent + INDENT
        if items.start is None:
            style, sequence = "List Bullet", self.numbering.add("bullet", "•", left, INDENT)
        else:
            style, sequence = "List Number", self.numbering.add("decimal", "%1.", left, INDENT, items.start)
        inside = replace(surround, style="List Continue", indent=left)
        if items.small or surround.style not in (BODY, "List Continue"):
            style = "Report Small" if items.small else surround.style
            inside = replace(inside, style=style)

        written = []
        for item in items.items:
            runs, below = item.runs, item.below
            if not runs and below and isinstance(below[0], nodes.Paragraph):
                runs, below = below[0].runs, below[1:]
            first = self.paragraph(style, *self.inlines.runs(runs))
            number(first, sequence)
            first.pPr.ind_left, first.pPr.first_line_indent = Pt(left), Pt(-INDENT)
            written += [first, *self.blocks(below, inside)]
        if written and surround.style == BODY and written[-1].tag == qn("w:p"):
            written[-1].pPr.spacing_after = Pt(AFTER_LIST)
        return written

    def _panel(self, panel: nodes.Panel, surround: Surround) -> list[Element]:
        match panel.role:
            case "notes":  # they are real footnotes here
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
            first[1:1] = self.inlines.bookmarks.around(panel.anchor)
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

        table = tables.grid_table(grid, surround.width, self._styles.id(TABLE), write_cell, whole)
        if surround.row_height:
            tables.heighten(table, surround.row_height)
        return [table]

    def _cell(self, cell: nodes.GridCell, lettering: Lettering, surround: Surround) -> list[Element]:
        first = self.paragraph(surround.style, *self.inlines.runs(cell.runs, emphasised(lettering, cell.tone)))
        if cell.apart:
            first.pPr.ind_left = Pt(APART)
        if cell.align != "left":
            first.pPr.jc_val = ALIGNMENTS[cell.align]
        below = self.blocks(cell.below, surround)
        for paragraph in below[:-1]:  # a cell's style leaves no room between paragraphs
            if paragraph.tag == qn("w:p"):
                paragraph.pPr.spacing_after = Pt(3)
        return [first, *below] if cell.runs or not below else below

    def _table_caption(self, label: nodes.ExhibitLabel, title: str) -> Element:
        caption = self.inlines.caption(label, title)
        caption.pPr.spacing_before = Pt(10)
        keep_with_next(caption)
        return caption

    def _numbered_table(self, table: nodes.NumberedTable, surround: Surround) -> list[Element]:
        written = [self._table_caption(table.label, table.title)]
        for part in table.parts:
            written += [*self._grid(part, surround, whole=table.short), self.paragraph(GAP)]
        if table.footnote:
            if table.short:
                keep_with_next(written[-2].tr_lst[-1])
            written[-1] = self.paragraph("Report Note", *self.inlines.runs(table.footnote))
        return written

    def _gallery(self, gallery: nodes.Gallery, room: float) -> list[Element]:
        """Figures that stand side by side are the cells of a table with no rules."""
        written = []
        for row in _abreast(gallery.figures):
            widths = [room / FIGURES_ABREAST[figure.size] for figure in row]
            if len(row) == 1:
                content = self._figure(row[0], widths[0])
                keep_with_next(*content[:-1])
                written += content
                continue
            cells = [
                tables.table_cell(width, self._figure(figure, width - 4))
                for figure, width in zip(row, widths, strict=True)
            ]
            table = tables.empty_table(widths, None, 0, 2, headed=False)
            table.append(tables.table_row(cells, unbroken=True))
            written += [table, self.paragraph(GAP)]
        return written

    def _figure(self, figure: nodes.NumberedFigure, room: float) -> list[Element]:
        written = self._exhibit(figure, chart_png(figure, self._face), figure.description, room)
        written[0].pPr.keepNext_val = False  # in a cell, it would hold the row to the next
        if figure.note:
            written.append(self.paragraph("Report Note", *text_runs(figure.note)))
        return written

    def _exhibit(
        self, exhibit: nodes.NumberedFigure | nodes.NumberedPicture, content: bytes, description: str, room: float
    ) -> list[Element]:
        scale = min(room / exhibit.width, 1)
        run = self._pictures.run(
            content, scale * exhibit.width, scale * exhibit.height, exhibit.label.name, description
        )
        return [self.paragraph("Report Picture", run), self.inlines.caption(exhibit.label, exhibit.caption)]


def _abreast(figures: Sequence[nodes.NumberedFigure]) -> Iterator[list[nodes.NumberedFigure]]:
    """The figures in rows that fit across the page."""
    row: list[nodes.NumberedFigure] = []
    for figure in figures:
        if sum(1 / FIGURES_ABREAST[one.size] for one in [*row, figure]) > 1:
            yield row
            row = []
        row.append(figure)
    if row:
        yield row
