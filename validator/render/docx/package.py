"""The zip file and its parts."""

import io
import posixpath
import zipfile
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

import docx
from docx.document import Document
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.oxml import serialize_part_xml
from docx.opc.packuri import PackURI
from docx.opc.part import Part, PartFactory, XmlPart
from docx.oxml.parser import parse_xml
from docx.package import Package

from validator.errors import ConfigError
from validator.render.docx.markup import w

PARTS = {
    "styles": (RELATIONSHIP_TYPE.STYLES, CONTENT_TYPE.WML_STYLES),
    "settings": (RELATIONSHIP_TYPE.SETTINGS, CONTENT_TYPE.WML_SETTINGS),
    "numbering": (RELATIONSHIP_TYPE.NUMBERING, CONTENT_TYPE.WML_NUMBERING),
    "footnotes": (RELATIONSHIP_TYPE.FOOTNOTES, CONTENT_TYPE.WML_FOOTNOTES),
}
ESSENTIAL = {RELATIONSHIP_TYPE.OFFICE_DOCUMENT, RELATIONSHIP_TYPE.THEME, RELATIONSHIP_TYPE.FONT_TABLE}
MOST_MEGABYTES = 100  # of a template, unpacked
MOST_MEGABYTES_OF_XML = 10  # which takes some thirty times its size in memory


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


def mend_links(files: dict[str, bytes]) -> None:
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
    return zipped(unzipped(file.getvalue()))
