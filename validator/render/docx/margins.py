"""The running header and footer. A template keeps its own, and gains only what they lack."""

import re

from docx.document import Document
from docx.oxml.ns import qn
from docx.section import Section
from docx.shared import Emu

from validator.document.nodes import ReportDocument
from validator.document.style import INK
from validator.errors import ConfigError
from validator.render.docx.markup import (
    Element,
    Lettering,
    field,
    is_blank,
    page_setups,
    paragraph,
    tab,
    text_of,
    text_runs,
    twips,
    w,
)

COLUMN_GAP = 36  # points; Word's default
LEAST_WIDTH = 72  # points


def text_width(section: Element) -> float:
    """In points: between the margins, or of one column if the section has several."""
    columns = section.find(qn("w:cols"))
    count = 1 if columns is None else max(int(columns.get(qn("w:num"), 1)), 1)
    width = (_between_margins(section) - COLUMN_GAP * (count - 1)) / count
    if width < LEAST_WIDTH:
        raise ConfigError("leaves the report less than an inch of the page's width. Check its margins and columns.")
    return width


def write_margins(word: Document, document: ReportDocument, style_id: str) -> None:
    done: set[Element] = set()  # sections may share a header or a footer
    for index, section in enumerate(page_setups(word)):
        width = _between_margins(section)
        for header, footer, first_page in _stories(word, Section(section, word.part)):
            on_cover = first_page and index == 0
            if header not in done:
                title = document.header if is_blank(header) and not on_cover else ""
                marked = text_of(header).strip().casefold() == document.classification.casefold()
                mark = text_runs("" if marked else document.classification, Lettering(bold=True, colour=INK))
                _add_line(header, text_runs(title), mark, width, style_id)
            if on_cover:
                _add_line(footer, [], [], width, style_id)
            elif footer not in done:
                pages = [] if _counts_pages(header) or _counts_pages(footer) else _page_numbers()
                _add_line(footer, text_runs(document.footer), pages, width, style_id)
            done |= {header, footer}


def _between_margins(section: Element) -> float:
    return Emu(section.page_width - section.left_margin - section.right_margin - section.gutter).pt


def _stories(word: Document, section: Section) -> list[tuple[Element, Element, bool]]:
    """The section's headers and footers in use, and whether they are for its first page."""
    kinds = [(section.header, section.footer, False)]
    if word.settings.odd_and_even_pages_header_footer:
        kinds.append((section.even_page_header, section.even_page_footer, False))
    if section.different_first_page_header_footer:
        kinds.append((section.first_page_header, section.first_page_footer, True))
    return [(header.part.element, footer.part.element, first_page) for header, footer, first_page in kinds]


def _counts_pages(story: Element) -> bool:
    codes = story.xpath(".//w:instrText/text() | .//w:fldSimple/@w:instr")
    return any(re.match(r"\s*PAGE\b", code, re.IGNORECASE) for code in codes)


def _page_numbers() -> list[Element]:
    return [*text_runs("Page "), *field("PAGE", "1"), *text_runs(" of "), *field("NUMPAGES", "1")]


def _add_line(story: Element, left: list[Element], right: list[Element], width: float, style_id: str) -> None:
    if is_blank(story):
        del story[:]  # its paragraphs may name a style that the document lacks
    elif not left and not right:
        return
    line = paragraph(style_id, *left, tab(), *right)
    line.pPr.append(w("tabs", w("tab", val="right", pos=twips(width))))
    story.append(line)
