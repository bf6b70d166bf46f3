"""The document that the report goes into: a bank's template, or a blank one."""

import io
import re
from dataclasses import dataclass

import docx
from docx.document import Document
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn

from validator.document.style import INK
from validator.errors import ConfigError
from validator.render.docx.markup import Element, Lettering, is_blank, page_setups, text_of, twips, w
from validator.render.docx.package import drop_related, empty_document, mend_links, unzipped, xml_part, zipped

MARKER = re.compile(r"\{\{\s*report\s*\}\}", re.IGNORECASE)
CONTENT_TYPES = "[Content_Types].xml"
STRICT = b"purl.oclc.org/ooxml"  # in the namespaces of Strict Open XML
FRACTION = re.compile(r"-?\d*\.\d+(E-?\d+)?", re.IGNORECASE)
PAPER = {"A4": (595.3, 841.9), "Letter": (612, 792)}  # in points
FONT = "Calibri"  # comes with Word, and is no wider than the face that the columns were measured in


@dataclass(frozen=True)
class WordTemplate:
    name: str
    content: bytes

    def open(self) -> Document:
        files = unzipped(self.content)
        if b"macroEnabled" in files[CONTENT_TYPES]:
            raise ConfigError("can hold macros, which a report must not. Save it as a .docx or .dotx.")
        if STRICT in files["_rels/.rels"]:
            raise ConfigError("is in Strict Open XML. In Word, save it with the type Word Document or Word Template.")
        mend_links(files)
        # A .dotx differs from a .docx in this alone.
        files[CONTENT_TYPES] = files[CONTENT_TYPES].replace(b".template.main+xml", b".document.main+xml")
        word = docx.Document(io.BytesIO(zipped(files)))
        _forget_origin(word)
        return word


def _forget_origin(word: Document) -> None:
    """A path to the template's own template would name its author's folders, and Word would try to fetch it."""
    settings = xml_part(word, "settings")
    for attached in settings.element.findall(qn("w:attachedTemplate")):
        settings.rels.pop(attached.get(qn("r:id")), None)
        settings.element.remove(attached)
    drop_related(word.part.package, RELATIONSHIP_TYPE.THUMBNAIL)


def blank_document() -> Document:
    word = empty_document()
    lettering = Lettering(colour=INK, size=10).properties(FONT)
    assert lettering is not None
    lettering.append(w("lang", val="en-GB"))
    xml_part(word, "styles").element.append(w("docDefaults", w("rPrDefault", lettering)))
    mode = w("compatSetting", name="compatibilityMode", uri="http://schemas.microsoft.com/office/word", val=15)
    xml_part(word, "settings").element.append(w("compat", mode))
    word.element.body.append(w("sectPr", w("titlePg")))
    return word


def complete_page_setup(word: Document, page_size: str) -> None:
    """The PDF's paper and margins, for any section that states none. Measures become whole, as the schema asks."""
    word.element.body.get_or_add_sectPr()
    width, height = map(twips, PAPER[page_size])
    margins = {"top": 66, "right": 56.5, "bottom": 60, "left": 56.5, "header": 30, "footer": 28, "gutter": 0}
    for earlier in word.element.xpath("//w:sectPrChange"):  # the setup before a tracked change
        earlier.getparent().remove(earlier)
    for section in page_setups(word):
        for measure in section.xpath(".//@w:*"):
            if FRACTION.fullmatch(measure):  # as Google Docs writes them
                measure.getparent().set(measure.attrname, str(round(float(measure))))
        for element, defaults in (
            (section.get_or_add_pgSz(), {"w": width, "h": height}),
            (section.get_or_add_pgMar(), {side: twips(points) for side, points in margins.items()}),
        ):
            for name, value in defaults.items():
                element.set(qn(f"w:{name}"), element.get(qn(f"w:{name}"), str(value)))


@dataclass(frozen=True)
class Opening:
    """Where the report goes."""

    placeholder: Element  # a paragraph, which the report replaces
    new_page: bool

    @property
    def section(self) -> Element:
        """The page setup that holds there. A section's stands at its end."""
        return self.placeholder.xpath("(.//w:sectPr | following::w:sectPr)[1]")[0]

    def fill(self, content: list[Element]) -> None:
        if self.new_page:
            content[0].get_or_add_pPr().pageBreakBefore_val = True
        for element in content:
            self.placeholder.addprevious(element)
        # The paragraph stays if a section ends in it, or a bookmark starts or ends there.
        if self.placeholder.xpath(".//w:sectPr | .//w:bookmarkStart | .//w:bookmarkEnd"):
            for run in self.placeholder.xpath(".//w:r"):
                run.getparent().remove(run)
        else:
            self.placeholder.getparent().remove(self.placeholder)


def find_opening(word: Document) -> Opening:
    """The paragraph {{ report }}, or else a new page at the end."""
    marker = _marker(word)
    if marker is not None:
        for control in marker.xpath("ancestor::w:sdt"):  # Word would take the whole report for the control's value
            for element in list(control.find(qn("w:sdtContent"))):
                control.addprevious(element)
            control.getparent().remove(control)
        return Opening(marker, new_page=bool(marker.xpath(".//w:br[@w:type='page'] | .//w:pageBreakBefore")))
    body = word.element.body
    content = body.xpath("w:p | w:tbl | w:sdt")
    while content and is_blank(content[-1]):
        body.remove(content.pop())
    ends_page = body.xpath("(.//w:p[not(ancestor::w:p)])[last()][.//w:sectPr or .//w:br[@w:type='page']]")
    return Opening(body.add_p(), new_page=bool(content) and not ends_page)


def _marker(word: Document) -> Element | None:
    markers = [one for one in word.element.body.iter(qn("w:p")) if MARKER.search(text_of(one))]
    for marker in markers:
        enclosed = marker.xpath("ancestor::w:tc | ancestor::w:txbxContent | .//w:drawing | .//w:pict")
        if enclosed or not MARKER.fullmatch(text_of(marker).strip()):
            raise ConfigError("must have {{ report }} alone in its paragraph, outside any table or text box.")
    if len(markers) > 1:
        raise ConfigError(f"has {{{{ report }}}} {len(markers)} times. Keep one.")
    return markers[0] if markers else None
