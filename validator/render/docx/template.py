"""The Word file that the report goes into, a bank's template or a blank one: its parts, its fields and its page."""

import io
import posixpath
import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from urllib.parse import unquote

import docx
from docx.document import Document
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.oxml import serialize_part_xml
from docx.opc.packuri import PackURI
from docx.opc.part import Part, PartFactory, XmlPart
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml
from docx.package import Package

from validator.document.style import INK, printable
from validator.errors import ConfigError
from validator.render.docx.markup import Element, Lettering, is_blank, remove, substitute, text_of, twips, w

PARTS = {
    "styles": (RELATIONSHIP_TYPE.STYLES, CONTENT_TYPE.WML_STYLES),
    "settings": (RELATIONSHIP_TYPE.SETTINGS, CONTENT_TYPE.WML_SETTINGS),
    "numbering": (RELATIONSHIP_TYPE.NUMBERING, CONTENT_TYPE.WML_NUMBERING),
    "footnotes": (RELATIONSHIP_TYPE.FOOTNOTES, CONTENT_TYPE.WML_FOOTNOTES),
}
ESSENTIAL = {RELATIONSHIP_TYPE.OFFICE_DOCUMENT, RELATIONSHIP_TYPE.THEME, RELATIONSHIP_TYPE.FONT_TABLE}
MOST_MEGABYTES = 100  # of a template, unpacked
MOST_MEGABYTES_OF_XML = 10  # which takes some thirty times its size in memory
MARKER = re.compile(r"\{\{\s*report\s*\}\}", re.IGNORECASE)
FIELD = re.compile(r"\{\{([^{}]*)(\}\})?")  # it is matched without its end, so as to be refused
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
        files = _unzipped(self.content)
        if b"macroEnabled" in files[CONTENT_TYPES]:
            raise ConfigError("can hold macros, which a report must not. Save it as a .docx or .dotx.")
        if STRICT in files["_rels/.rels"]:
            raise ConfigError("is in Strict Open XML. In Word, save it with the type Word Document or Word Template.")
        _mend_links(files)
        # A .dotx differs from a .docx in this alone.
        files[CONTENT_TYPES] = files[CONTENT_TYPES].replace(b".template.main+xml", b".document.main+xml")
        word = docx.Document(io.BytesIO(_zipped(files)))
        # A path to the template's own template would name its author's folders, and Word would try to fetch it.
        settings = xml_part(word, "settings")
        for attached in settings.element.findall(qn("w:attachedTemplate")):
            settings.rels.pop(attached.get(qn("r:id")), None)
            settings.element.remove(attached)
        _drop_related(word.part.package, RELATIONSHIP_TYPE.THUMBNAIL)
        return word


def blank_document() -> Document:
    """python-docx's own, less its 160 styles and a part that fails validation."""
    word = docx.Document()
    del word.element.body[:]
    for owner in (word.part, word.part.package):
        for relationship in {related.reltype for related in owner.rels.values()} - ESSENTIAL:
            _drop_related(owner, relationship)
    lettering = Lettering(colour=INK, size=10).properties(FONT)
    assert lettering is not None
    lettering.append(w("lang", val="en-GB"))
    xml_part(word, "styles").element.append(w("docDefaults", w("rPrDefault", lettering)))
    mode = w("compatSetting", name="compatibilityMode", uri="http://schemas.microsoft.com/office/word", val=15)
    xml_part(word, "settings").element.append(w("compat", mode))
    word.element.body.append(w("sectPr", w("titlePg")))
    return word


def xml_part(word: Document, name: str) -> XmlPart:
    """One of PARTS, open for editing. It is added if the document lacks it."""
    relationship, content_type = PARTS[name]
    package = word.part.package
    try:
        stored = word.part.part_related_by(relationship)
    except KeyError:
        kind = PartFactory.part_type_for.get(content_type, XmlPart)
        part = kind(PackURI(f"/word/{name}.xml"), content_type, w(name), package)
    else:
        if isinstance(stored, XmlPart):
            return stored
        part = XmlPart(stored.partname, content_type, parse_xml(stored.blob), package)  # python-docx left it as bytes
        part.rels.update(stored.rels)
        _drop_related(word.part, relationship)
    word.part.relate_to(part, relationship)
    assert isinstance(part, XmlPart)
    return part


def _drop_related(owner: Part | Package, relationship: str) -> None:
    for key in [key for key, related in owner.rels.items() if related.reltype == relationship]:
        del owner.rels[key]


def _zipped(files: Mapping[str, bytes]) -> bytes:
    """With no trace of the clock or the system, so that the same files give the same bytes."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 0
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _unzipped(content: bytes) -> dict[str, bytes]:
    """No file is read past the size that it states."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = archive.infolist()
        return {entry.filename.replace("\\", "/"): archive.open(entry).read(entry.file_size) for entry in entries}


def check_size(path: Path) -> None:
    """From the zip's directory alone."""
    with zipfile.ZipFile(path) as archive:
        sizes = [(entry.filename, entry.file_size / 1e6) for entry in archive.infolist()]
    if sum(size for name, size in sizes if name.endswith((".xml", ".rels"))) > MOST_MEGABYTES_OF_XML:
        raise ConfigError(f"unpacks to more than {MOST_MEGABYTES_OF_XML} MB of text and styles. Shorten it in Word.")
    if sum(size for _, size in sizes) > MOST_MEGABYTES:
        raise ConfigError(f"unpacks to more than {MOST_MEGABYTES} MB. Compress its pictures in Word.")


def _mend_links(files: dict[str, bytes]) -> None:
    """Word opens a file with links to parts that it lacks, or spells otherwise. python-docx does not."""
    names = {unquote(name).lower(): name for name in files}
    for listing in [name for name in files if name.endswith(".rels")]:
        folder, _, source = listing.removesuffix(".rels").rpartition("_rels/")
        links = parse_xml(files[listing])
        for link in links.xpath("*[not(@TargetMode='External')]"):
            target = posixpath.normpath(posixpath.join("/", folder, link.get("Target")))[1:]
            if name := names.get(unquote(target).lower()):
                link.set("Target", f"/{name}")
            elif f'"{link.get("Id")}"'.encode() not in files.get(folder + source, b""):
                links.remove(link)
            elif link.get("Type") in (RELATIONSHIP_TYPE.IMAGE, RELATIONSHIP_TYPE.HYPERLINK):
                link.set("TargetMode", "External")  # it stays a broken link, as in the template
            else:
                raise ConfigError(f"is damaged: it lacks its part {target}. Open it in Word, and save it again.")
        files[listing] = serialize_part_xml(links)


def saved(word: Document) -> bytes:
    file = io.BytesIO()
    word.save(file)
    return _zipped(_unzipped(file.getvalue()))


def fill_fields(word: Document, values: Mapping[str, str]) -> None:
    """Every {{ name }}, in the body, its tables and text boxes, the headers, the footers and the footnotes."""

    def value(match: re.Match[str]) -> str:
        name = match[1].strip().lower()
        if name == "report":
            raise ConfigError("must have {{ report }} alone in its paragraph, outside any table, text box or margin.")
        if name not in values or not match[2]:
            advice = "".join(f" Did you mean {{{{ {close} }}}}?" for close in get_close_matches(name, values, 1))
            raise ConfigError(f"has the unknown field {match[0][:60]}.{advice} The fields are {', '.join(values)}.")
        return " ".join(printable(values[name]).split())

    related = [(link.reltype, link) for link in word.part.rels.values()]
    parts = [link.target_part for kind, link in related if kind in (RELATIONSHIP_TYPE.HEADER, RELATIONSHIP_TYPE.FOOTER)]
    parts += [xml_part(word, "footnotes") for kind, _ in related if kind == RELATIONSHIP_TYPE.FOOTNOTES]
    for part in (word.part, *parts):
        for control in part.element.iter(qn("w:sdt")):
            if "{{" in text_of(control):  # Word would put back the text to which it is bound
                remove(*control.findall(f"*/{qn('w:dataBinding')}"), *control.findall(f"*/{qn('w:showingPlcHdr')}"))
        for paragraph in part.element.iter(qn("w:p")):
            substitute(paragraph, FIELD, value)


def page_setups(word: Document) -> list[Element]:
    """Of every section. python-docx passes over one that ends in a content control, as a cover page may."""
    return list(word.element.body.iter(qn("w:sectPr")))


def complete_page_setup(word: Document, page_size: str) -> None:
    """The PDF's paper and margins, for any section that states none. Measures become whole, as the schema asks."""
    word.element.body.get_or_add_sectPr()
    width, height = map(twips, PAPER[page_size])
    margins = {"top": 66, "right": 56.5, "bottom": 60, "left": 56.5, "header": 30, "footer": 28, "gutter": 0}
    remove(*word.element.xpath("//w:sectPrChange"))  # the setup before a tracked change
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


def find_place(word: Document) -> Element:
    """The paragraph that the report is to replace, left empty: {{ report }}, or else a new page at the end."""
    body = word.element.body
    markers = [one for one in body.iter(qn("w:p")) if MARKER.fullmatch(text_of(one).strip())]
    markers = [one for one in markers if not one.xpath("ancestor::w:tc | ancestor::w:p | .//w:drawing | .//w:pict")]
    if len(markers) > 1:
        raise ConfigError(f"has {{{{ report }}}} {len(markers)} times. Keep one.")
    if markers:
        (place,) = markers
        for control in place.xpath("ancestor::w:sdt"):  # Word would take the whole report for the control's value
            for element in list(control.find(qn("w:sdtContent"))):
                control.addprevious(element)
            remove(control)
        new_page = place.xpath(".//w:br[@w:type='page'] | .//w:pageBreakBefore")
        remove(*place.xpath(".//w:r | w:pPr/w:pStyle | w:pPr/w:numPr"))
    else:
        content = body.xpath("w:p | w:tbl | w:sdt")
        while content and is_blank(content[-1]):
            remove(content.pop())
        ends_page = body.xpath("(.//w:p[not(ancestor::w:p)])[last()][.//w:sectPr or .//w:br[@w:type='page']]")
        new_page = content and not ends_page
        place = body.add_p()
    place.get_or_add_pPr().pageBreakBefore_val = True if new_page else None
    return place


def put_in_place(content: list[Element], place: Element) -> None:
    if place.pPr.pageBreakBefore_val:
        content[0].get_or_add_pPr().pageBreakBefore_val = True
        place.pPr.pageBreakBefore_val = None
    for element in content:
        place.addprevious(element)
    if not place.xpath(".//w:sectPr | .//w:bookmarkStart | .//w:bookmarkEnd"):  # which must stay
        remove(place)
