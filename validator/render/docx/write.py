"""The whole report as a Word file."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from zipfile import BadZipFile

from docx.document import Document
from docx.shared import Pt

from validator.document.fonts import Typeface
from validator.document.nodes import Contents, DocumentSection, Footnote, Paragraph, ReportDocument
from validator.document.style import INK, PAGE_WIDTH, printable
from validator.errors import ConfigError
from validator.render.docx.blocks import BlockWriter, Surround
from validator.render.docx.margins import text_width, write_margins
from validator.render.docx.markup import Element, field_end, field_start, tab, text_runs, twips, w
from validator.render.docx.numbering import number
from validator.render.docx.package import check_size, saved
from validator.render.docx.styles import GAP, WordStyles
from validator.render.docx.template import WordTemplate, blank_document, complete_page_setup, find_opening
from validator.render.edition import Edition
from validator.render.templating import load_fonts

NUMBER_ROOM = 24  # points, before a section's title
COVER_ROW = 17  # points
SIGNATURE_ROW = 28
UNKNOWN_FACE = 0.9  # tables are set smaller in a template's face, which may be as wide as Arial
LONGEST_PROPERTY = 255
# A report that uses every part of a template.
TRIAL = ReportDocument(
    title="",
    author="",
    description="",
    created="2000-01-01",
    page_size="A4",
    accent=INK,
    header="Trial",
    footer="Trial",
    classification="Trial",
    cover=(),
    body=(DocumentSection("trial", "1", "Trial", (Paragraph((Footnote(1, ()),)),)),),
)


def read_template(path: Path) -> WordTemplate:
    """Writes a trial report into it, so that whatever would stop the real one raises ConfigError now."""
    try:
        check_size(path)
        template = WordTemplate(path.name, path.read_bytes())
        _written(TRIAL, load_fonts(None).regular, template)
        return template
    except ConfigError as error:
        problem = str(error)
    except BadZipFile:
        problem = "cannot be read as a Word file. Open it in Word, and save it as a .docx or .dotx with no password."
    except Exception as error:  # a damaged file fails in many ways
        problem = f"cannot be read as a Word file ({error}). Open it in Word, and save it again as a .docx or .dotx."
    raise ConfigError(f"report.word_template: {path.name} {problem}")


def render_docx(edition: Edition, template: WordTemplate | None = None) -> bytes:
    return _written(edition.document, edition.fonts.regular, template)


def _written(document: ReportDocument, face: Typeface, template: WordTemplate | None) -> bytes:
    word = template.open() if template else blank_document()
    complete_page_setup(word, document.page_size)
    opening = find_opening(word)
    width = text_width(opening.section)
    cell_scale = min(width / PAGE_WIDTH * (UNKNOWN_FACE if template else 1), 1)
    styles = WordStyles(word, document.accent, max(cell_scale, 0.7))
    writer = BlockWriter(word, document, styles, face)

    opening.fill(_body(document, writer, styles.id(GAP), Surround(width)))
    write_margins(word, document, styles.id("Report Margin"))
    _describe(word, document)
    return saved(word)


def _body(document: ReportDocument, writer: BlockWriter, gap_id: str, page: Surround) -> list[Element]:
    sections = writer.numbering.add("decimal", "%1", NUMBER_ROOM, NUMBER_ROOM)
    appendices = writer.numbering.add("upperLetter", "%1", NUMBER_ROOM, NUMBER_ROOM)
    written = writer.blocks(document.cover, replace(page, row_height=COVER_ROW))
    new_page = bool(written)
    for part in document.body:
        if isinstance(part, Contents):
            title, *content = _contents(part, writer)
        else:
            title, *content = _section(part, writer, page)
            number(title, sections if part.number.isdigit() else appendices)
        if written and written[-1].style == gap_id:  # the title parts them, and a gap could spill onto an empty page
            written.pop()
        if new_page:
            title.pPr.pageBreakBefore_val = True
            title.pPr.spacing_before = Pt(0)
        written += [title, *content]
        new_page = part.anchor == "summary"
    return written


def _section(section: DocumentSection, writer: BlockWriter, page: Surround) -> list[Element]:
    if section.anchor == "sign-off":
        page = replace(page, row_height=SIGNATURE_ROW)
    title = writer.inlines.bookmarks.around(section.anchor, *text_runs(section.title))
    return [writer.paragraph("heading 1", *title), *writer.blocks(section.content, page)]


def _contents(contents: Contents, writer: BlockWriter) -> list[Element]:
    """Word's own table of contents, filled in. Only Word can know the page numbers: it adds them when updated.

    It is not marked for updating on opening, as Word would then greet every reader with a warning about fields.
    """
    lines = []
    for entry in contents.entries:
        link = writer.inlines.bookmarks.link(entry.anchor, *text_runs(entry.number), tab(), *text_runs(entry.title))
        line = writer.paragraph("toc 1", link)
        line.pPr.append(w("tabs", w("tab", val="left", pos=twips(NUMBER_ROOM))))
        lines.append(line)
    lines[0][1:1] = field_start(r'TOC \o "1-1" \h \z \u')
    lines[-1].append(field_end())
    return [writer.heading("TOC Heading", *text_runs(contents.title)), *lines]


def _describe(word: Document, document: ReportDocument) -> None:
    properties = word.core_properties
    properties.title = printable(document.title)[:LONGEST_PROPERTY]
    properties.author = properties.last_modified_by = printable(document.author)[:LONGEST_PROPERTY]
    properties.comments = printable(document.description)[:LONGEST_PROPERTY]
    properties.created = properties.modified = datetime.fromisoformat(document.created)
    properties.revision = 1
