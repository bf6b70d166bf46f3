"""The whole report as a Word file. Its headings, contents, headers and footers join those of the template."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from zipfile import BadZipFile

from docx.document import Document
from docx.oxml.ns import qn
from docx.section import Section
from docx.shared import Emu, Pt

from validator.document.fonts import Typeface
from validator.document.nodes import Contents, DocumentSection, Footnote, Paragraph, ReportDocument
from validator.document.sections.cover import FACTS
from validator.document.style import INK, PAGE_WIDTH, printable
from validator.errors import ConfigError
from validator.render.docx import markup, template
from validator.render.docx.blocks import BlockWriter, Surround
from validator.render.docx.markup import Element, Lettering, field, is_blank, tab, text_of, text_runs, twips, w
from validator.render.docx.styles import GAP, WordStyles
from validator.render.docx.template import WordTemplate
from validator.render.edition import Edition
from validator.render.templating import load_fonts

TYPED_NUMBER = re.compile(r"^\d\d?(?=(\.)|\s|[A-Z][a-z])")  # a tab after it is no part of the text
CONTENTS = re.compile(r"TOC\b(?!.*\\[ac]\b)", re.IGNORECASE)  # with \a or \c, it lists figures or tables
ROMAN = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
COLUMN_GAP = 36  # points; Word's default
LEAST_WIDTH = 72  # points
NUMBER_ROOM = 24  # points, before a section's title
SIGNATURE_ROW = 28  # points
UNKNOWN_FACE = 0.9  # tables are set smaller in a template's face, which may be as wide as Arial
LONGEST_PROPERTY = 255
# A report that uses every part of a template.
TRIAL_SECTION = DocumentSection("trial", "1", "Trial", (Paragraph((Footnote(1, ()),)),))
TRIAL = ReportDocument("", "2000-01-01", header="Trial", footer="Trial", classification="Trial", body=(TRIAL_SECTION,))


def read_template(path: Path) -> WordTemplate:
    """Writes a trial report into it, so that whatever would stop the real one raises ConfigError now."""
    try:
        template.check_size(path)
        house = WordTemplate(path.name, path.read_bytes())
        _written(TRIAL, dict.fromkeys(FACTS, ""), load_fonts(None).regular, house)
        return house
    except ConfigError as error:
        problem = str(error)
    except BadZipFile:
        problem = "cannot be read as a Word file. Open it in Word, and save it as a .docx or .dotx with no password."
    except Exception as error:  # a damaged file fails in many ways
        problem = f"cannot be read as a Word file ({error}). Open it in Word, and save it again as a .docx or .dotx."
    raise ConfigError(f"report.word_template: {path.name} {problem}")


def render_docx(edition: Edition, house: WordTemplate | None = None) -> bytes:
    fields = {name: read(edition.labelled) for name, (_, read) in FACTS.items()}
    return _written(edition.document, fields, edition.fonts.regular, house)


def _written(document: ReportDocument, fields: Mapping[str, str], face: Typeface, house: WordTemplate | None) -> bytes:
    word = house.open() if house else template.blank_document()
    template.complete_page_setup(word, document.page_size)
    place = template.find_place(word)
    template.fill_fields(word, fields)
    if "".join(place.xpath("preceding::w:t/text()")).strip():  # the template has a cover
        document = replace(document, cover=())
    if _contents_fields(word):
        document = replace(document, body=tuple(part for part in document.body if not isinstance(part, Contents)))
    width = _text_width(place.xpath("(.//w:sectPr | following::w:sectPr)[1]")[0])  # a section's setup is at its end
    cell_scale = min(width / PAGE_WIDTH * (UNKNOWN_FACE if house else 1), 1)
    writer = BlockWriter(word, document, WordStyles(word, document.accent, max(cell_scale, 0.7)), face)

    titles = _write_body(document, place, writer, Surround(width))
    numbers = _heading_numbers(word.element.body, writer.styles)
    for anchor, text in writer.section_references:
        text.text = numbers[titles[anchor]]
    for code, first, last in _contents_fields(word):
        _replace_field(first, last, _contents(code, numbers, writer))
    _write_margins(word, document, writer.styles.id("Report Margin"))
    _describe(word, document)
    return template.saved(word)


def _write_body(document: ReportDocument, place: Element, writer: BlockWriter, page: Surround) -> dict[str, Element]:
    """Gives each section's title by its anchor."""
    count = sum(isinstance(part, DocumentSection) and part.number.isdigit() for part in document.body)
    sections, appendices = _sequences(place, count, writer)
    written = writer.blocks(document.cover, page)
    titles: dict[str, Element] = {}
    first = next(part for part in document.body if isinstance(part, DocumentSection))
    for part in document.body:
        if isinstance(part, Contents):
            title = writer.heading("TOC Heading", *text_runs(part.title))
            content = [writer.paragraph("toc 1", *field(r'TOC \o "1-1" \h \z \u', ""))]
        else:
            sequence = sections if part.number.isdigit() else appendices
            title = writer.paragraph("heading 1", *writer.bookmark(part.anchor, *text_runs(part.title)))
            markup.number(title, sequence)
            row_height = SIGNATURE_ROW if part.anchor == "sign-off" else 0
            content = writer.blocks(part.content, replace(page, row_height=row_height, sequence=sequence))
        if written and written[-1].style == writer.styles.id(GAP):  # it could spill onto an empty page
            written.pop()
        if written and part is first:  # it follows the cover and the contents
            title.pPr.pageBreakBefore_val = True
            title.pPr.spacing_before = Pt(0)
        written += [title, *content]
        titles[part.anchor] = title
    template.put_in_place(written, place)
    return titles


def _sequences(place: Element, count: int, writer: BlockWriter) -> tuple[int, int]:
    """For the report's `count` sections, and for its appendices. Each continues the template's, if that has one."""
    styles = writer.styles
    before = [one for one in place.xpath("preceding::w:p") if _level(one, styles) == 0]
    after = [one for one in place.xpath("following::w:p") if _level(one, styles) is not None]
    nearest = [*reversed(before), writer.paragraph("heading 1"), *(one for one in after if _level(one, styles) == 0)]
    used = list(filter(None, map(styles.sequence_of, nearest)))
    lettered = [one for one in used if styles.first_level(one)["numFmt"] == "upperLetter"]
    numbered = [one for one in used if styles.first_level(one)["numFmt"] in ("decimal", "upperRoman")]
    if not numbered:  # but its author may have typed numbers
        typed = list(filter(None, (TYPED_NUMBER.match(text_of(one)) for one in before)))
        last, stop = (int(typed[-1][0]), typed[-1][1] or "") if typed else (0, "")
        numbered = [styles.add_sequence("decimal", f"%1{stop}", NUMBER_ROOM, NUMBER_ROOM, last + 1)]
        for heading in after:
            markup.substitute(heading, TYPED_NUMBER, lambda match: str(int(match[0]) + count))
    return numbered[0], lettered[0] if lettered else styles.add_sequence("upperLetter", "%1", NUMBER_ROOM, NUMBER_ROOM)


def _level(paragraph: Element, styles: WordStyles) -> int | None:
    """Of a heading, from 0. Word gives plain text the level 9."""
    level = styles.inherited(paragraph, "w:outlineLvl") or ("0" if paragraph.style == styles.id("heading 1") else "9")
    return int(level) if level != "9" and text_of(paragraph).strip() else None


def _heading_numbers(body: Element, styles: WordStyles) -> dict[Element, str]:
    """The headings of the first level, each with the number that Word will give it, if any."""
    seen: Counter[str] = Counter()
    numbers = {}
    for heading in [one for one in body.xpath("w:p | w:sdt/*/w:p") if _level(one, styles) == 0]:
        level = styles.first_level(styles.sequence_of(heading))
        n = int(level["start"]) + seen[level["id"]]
        seen[level["id"]] += 1
        forms = {"upperLetter": chr(ord("A") + (n - 1) % 26), "upperRoman": "X" * (n // 10) + ROMAN[n % 10]}
        numbers[heading] = forms.get(level["numFmt"], str(n)) if "%1" in level["lvlText"] else ""
    return numbers


def _contents_fields(word: Document) -> list[tuple[str, Element, Element]]:
    return [found for found in markup.fields_in(word.element.body) if CONTENTS.match(found[0])]


def _contents(code: str, numbers: Mapping[Element, str], writer: BlockWriter) -> list[Element]:
    """Word's own table of contents, filled in. Only Word can know the page numbers: it adds them when updated.

    It is not marked for updating on opening, as Word would then greet every reader with a warning about fields.
    """
    lines = []
    for heading, number in numbers.items():
        anchor = f"contents {len(writer.bookmarks)}"
        heading.extend(writer.bookmark(anchor))
        pieces = f"{number}\t{heading.text}".strip().split("\t")
        runs = [run for piece in pieces for run in (tab(), *text_runs(piece))]
        lines.append(writer.paragraph("toc 1", writer.link(anchor, *runs[1:])))
        lines[-1].pPr.append(w("tabs", w("tab", val="left", pos=twips(NUMBER_ROOM))))
    *start, end = field(code, "")
    lines[0][1:1] = start
    lines[-1].append(end)
    return lines


def _replace_field(first: Element, last: Element, lines: list[Element]) -> None:
    """Whatever shares a paragraph with the field stays, such as a title before it or a break after it."""
    following = first.xpath("self::* | following::*") if first.tag == qn("w:r") else [first]
    inside = following[: following.index(last) + 1]
    home = next(first.iterancestors(qn("w:p")))
    markup.remove(*(one for one in inside if one.tag in (qn("w:r"), qn("w:fldSimple"))))
    position = home.getparent().index(home) + bool(text_of(home))
    home.getparent()[position:position] = lines
    markup.remove(*(one for one in (home, *inside) if one.tag == qn("w:p") and is_blank(one)))


def _text_width(section: Element) -> float:
    """In points: between the margins, or of one column if the section has several."""
    columns = section.find(qn("w:cols"))
    count = 1 if columns is None else max(int(columns.get(qn("w:num"), 1)), 1)
    width = (_between_margins(section) - COLUMN_GAP * (count - 1)) / count
    if width < LEAST_WIDTH:
        raise ConfigError("leaves the report less than an inch of the page's width. Check its margins and columns.")
    return width


def _write_margins(word: Document, document: ReportDocument, style_id: str) -> None:
    """A template keeps its own headers and footers, which gain only what they lack."""
    done: set[Element] = set()  # sections may share a header or a footer
    for index, section in enumerate(template.page_setups(word)):
        width = _between_margins(section)
        for header, footer, first_page in _stories(word, Section(section, word.part)):
            on_cover = first_page and index == 0
            if header not in done:
                title = document.header if is_blank(header) and not on_cover else ""
                phrases = re.split(r"[|·•–\t\n]", "\n".join(one.text for one in header.iter(qn("w:p"))))
                marked = document.classification.casefold() in [phrase.strip().casefold() for phrase in phrases]
                mark = text_runs("" if marked else document.classification, Lettering(bold=True, colour=INK))
                _add_line(header, text_runs(title), mark, width, style_id)
            if on_cover:
                _add_line(footer, [], [], width, style_id)
            elif footer not in done:
                codes = [code for story in (header, footer) for code, _, _ in markup.fields_in(story)]
                counted = any(re.match(r"PAGE\b", code, re.IGNORECASE) for code in codes)
                pages = [*text_runs("Page "), *field("PAGE", "1"), *text_runs(" of "), *field("NUMPAGES", "1")]
                _add_line(footer, text_runs(document.footer), [] if counted else pages, width, style_id)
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


def _add_line(story: Element, left: list[Element], right: list[Element], width: float, style_id: str) -> None:
    if is_blank(story):
        del story[:]  # its paragraphs may name a style that the document lacks
    elif not left and not right:
        return
    line = markup.paragraph(style_id, *left, tab(), *right)
    line.pPr.append(w("tabs", w("tab", val="right", pos=twips(width))))
    story.append(line)


def _describe(word: Document, document: ReportDocument) -> None:
    properties = word.core_properties
    properties.title = printable(document.title)[:LONGEST_PROPERTY]
    properties.author = properties.last_modified_by = printable(document.author)[:LONGEST_PROPERTY]
    properties.comments = printable(document.description)[:LONGEST_PROPERTY]
    properties.created = properties.modified = datetime.fromisoformat(document.created)
    properties.revision = 1
