"""The zip file and its parts."""

import io
import zipfile
from collections.abc import Mapping

import docx
from docx.document import Document
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part, PartFactory, XmlPart
from docx.oxml.parser import parse_xml
from docx.package import Package

from validator.render.docx.markup import w

PARTS = {
    "styles": (RELATIONSHIP_TYPE.STYLES, CONTENT_TYPE.WML_STYLES),
    "settings": (RELATIONSHIP_TYPE.SETTINGS, CONTENT_TYPE.WML_SETTINGS),
    "numbering": (RELATIONSHIP_TYPE.NUMBERING, CONTENT_TYPE.WML_NUMBERING),
    "footnotes": (RELATIONSHIP_TYPE.FOOTNOTES, CONTENT_TYPE.WML_FOOTNOTES),
}
ESSENTIAL = {RELATIONSHIP_TYPE.OFFICE_DOCUMENT, RELATIONSHIP_TYPE.THEME, RELATIONSHIP_TYPE.FONT_TABLE}


def empty_document() -> Document:
    """python-docx's own, less its 160 styles and a part that fails validation."""
    word = docx.Document()
    del word.element.body[:]
    for owner in (word.part, word.part.package):
        for relationship in {related.reltype for related in owner.rels.values()} - ESSENTIAL:
            drop_related(owner, relationship)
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
        drop_related(word.part, relationship)
    word.part.relate_to(part, relationship)
    assert isinstance(part, XmlPart)
    return part


def drop_related(owner: Part | Package, relationship: str) -> None:
    for key in [key for key, related in owner.rels.items() if related.reltype == relationship]:
        del owner.rels[key]


def zipped(files: Mapping[str, bytes]) -> bytes:
    """With no trace of the clock or the system, so that the same files give the same bytes."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 0
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def unzipped(content: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def saved(word: Document) -> bytes:
    file = io.BytesIO()
    word.save(file)
    return zipped(unzipped(file.getvalue()))
