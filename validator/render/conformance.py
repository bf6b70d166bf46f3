"""What WeasyPrint's file lacks to be both PDF/A-3a and PDF/UA-1."""

import re
from typing import Any

# WeasyPrint declares one standard. PDF/A asks that the declaration of another comes with its schema.
PDF_UA = b"""<rdf:Description rdf:about="" xmlns:pdfuaid="http://www.aiim.org/pdfua/ns/id/" pdfuaid:part="1"/>
<rdf:Description rdf:about="" xmlns:pdfaExtension="http://www.aiim.org/pdfa/ns/extension/"
 xmlns:pdfaSchema="http://www.aiim.org/pdfa/ns/schema#" xmlns:pdfaProperty="http://www.aiim.org/pdfa/ns/property#">
<pdfaExtension:schemas><rdf:Bag><rdf:li rdf:parseType="Resource">
<pdfaSchema:schema>PDF/UA identification</pdfaSchema:schema>
<pdfaSchema:namespaceURI>http://www.aiim.org/pdfua/ns/id/</pdfaSchema:namespaceURI>
<pdfaSchema:prefix>pdfuaid</pdfaSchema:prefix>
<pdfaSchema:property><rdf:Seq><rdf:li rdf:parseType="Resource">
<pdfaProperty:name>part</pdfaProperty:name>
<pdfaProperty:valueType>Integer</pdfaProperty:valueType>
<pdfaProperty:category>internal</pdfaProperty:category>
<pdfaProperty:description>The part of ISO 14289 that the file conforms to</pdfaProperty:description>
</rdf:li></rdf:Seq></pdfaSchema:property>
</rdf:li></rdf:Bag></pdfaExtension:schemas>
</rdf:Description>"""
HEADING = re.compile(r"/H(\d)")


def conform(pdf: Any) -> None:
    """Changes the file's objects, before they are written."""
    tags = _objects(pdf, "/StructElem")
    _close_up_headings(tags)
    _tag_links(tags, pdf)
    for part in pdf.objects:
        extra = getattr(part, "extra", {})
        extra.pop("Interpolate", None)  # it asks viewers to smooth an image, which PDF/A forbids
        if extra.get("Type") == "/Metadata":
            part.stream = [piece.replace(b"</rdf:RDF>", PDF_UA + b"</rdf:RDF>") for piece in part.stream]


def _objects(pdf: Any, kind: str) -> list[Any]:
    return [part for part in pdf.objects if isinstance(part, dict) and part.get("Type") == kind]


def _close_up_headings(tags: list[Any]) -> None:
    """A heading may be one level below the one before at most, whatever size a template or a comment gave it."""
    open_levels: list[int] = []
    for tag in tags:
        if heading := HEADING.fullmatch(tag["S"]):
            level = int(heading[1])
            open_levels = [*(above for above in open_levels if above < level), level]
            tag["S"] = f"/H{len(open_levels)}"


def _tag_links(tags: list[Any], pdf: Any) -> None:
    """Whatever holds a link's annotation must be tagged as a link. WeasyPrint tags only the outermost so."""
    annotations = {part.reference for part in _objects(pdf, "/OBJR")}
    for tag in tags:
        if annotations.intersection(tag["K"]):
            tag["S"] = "/Link"
