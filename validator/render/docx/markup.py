"""Word's XML elements. The order of an element's children is fixed by the schema, and Word refuses any other."""

import re
from dataclasses import dataclass
from typing import Any

from docx.document import Document
from docx.oxml.ns import nsmap, qn
from docx.oxml.parser import oxml_parser

from validator.document.style import SHAPES, printable

Element = Any  # lxml's, which has no type annotations
NAMESPACE = {"w": nsmap["w"]}
SHAPE = re.compile(f"([{''.join(SHAPES.values())}])")
SHAPE_FONT = "Arial"  # few text faces have the shapes, and Word's own choice for them can be twice as tall


def w(tag: str, *children: Element | None, **attributes: object) -> Element:
    """An element of Word's namespace. A child or attribute that is None is left out."""
    named = {qn(f"w:{name}"): str(value) for name, value in attributes.items() if value is not None}
    element = oxml_parser.makeelement(qn(f"w:{tag}"), named, NAMESPACE)
    element.extend(child for child in children if child is not None)
    return element


def setting(tag: str, value: object) -> Element | None:
    """A property with one value, or None to leave it to the style."""
    if value is None:
        return None
    return w(tag, val=int(value) if isinstance(value, bool) else value)


def twips(points: float) -> int:
    return round(20 * points)


def border(side: str, colour: str, points: float, space: int = 0) -> Element:
    return w(side, val="single", sz=round(8 * points), space=space, color=colour.lstrip("#"))


def text_of(element: Element) -> str:
    """Joined, since Word splits a text into runs wherever it was edited."""
    return "".join(piece.text or "" for piece in element.iter(qn("w:t")))


def page_setups(word: Document) -> list[Element]:
    """Of every section. python-docx passes over one that ends in a content control, as a cover page may."""
    return list(word.element.body.iter(qn("w:sectPr")))


def is_blank(element: Element) -> bool:
    """Whether it holds nothing but empty paragraphs."""
    marks = map(qn, ("w:drawing", "w:pict", "w:object", "w:tbl", "w:sectPr", "w:br", "w:fldChar", "w:fldSimple"))
    return not text_of(element).strip() and next(element.iter(*marks), None) is None


@dataclass(frozen=True)
class Lettering:
    """How a run differs from its paragraph."""

    style: str | None = None  # a character style's id
    bold: bool | None = None
    italic: bool | None = None
    colour: str | None = None
    size: float | None = None  # in points
    boxed: bool = False

    def properties(self, font: str | None = None) -> Element | None:
        properties = w(
            "rPr",
            setting("rStyle", self.style),
            w("rFonts", ascii=font, hAnsi=font, cs=font) if font else None,
            setting("b", self.bold),
            setting("i", self.italic),
            setting("color", self.colour and self.colour.lstrip("#")),
            setting("sz", self.size and round(2 * self.size)),
            w("bdr", val="single", sz=6, space=1, color="auto") if self.boxed else None,
        )
        return properties if len(properties) else None


PLAIN = Lettering()


def text_runs(text: str, lettering: Lettering = PLAIN) -> list[Element]:
    """All text comes this way, and so is never markup or a field's code."""
    pieces = SHAPE.split(re.sub("[\t\r\n]+", " ", printable(text)))
    return [
        w("r", lettering.properties(SHAPE_FONT if SHAPE.match(piece) else None), _spaced("t", piece))
        for piece in pieces
        if piece
    ]


def field_start(code: str, lettering: Lettering = PLAIN) -> list[Element]:
    steps = w("fldChar", fldCharType="begin"), _spaced("instrText", f" {code} "), w("fldChar", fldCharType="separate")
    return [w("r", lettering.properties(), step) for step in steps]


def field_end() -> Element:
    return w("r", w("fldChar", fldCharType="end"))


def field(code: str, result: str, lettering: Lettering = PLAIN) -> list[Element]:
    """With its result, so that it shows without a refresh."""
    return [*field_start(code, lettering), *text_runs(result, lettering), field_end()]


def tab() -> Element:
    return w("r", w("tab"))


def paragraph(style: str, *content: Element) -> Element:
    return w("p", w("pPr", w("pStyle", val=style)), *content)


def keep_with_next(*elements: Element) -> None:
    for element in elements:
        for one in element.iter(qn("w:p")):
            one.get_or_add_pPr().keepNext_val = True


def _spaced(tag: str, text: str) -> Element:
    element = w(tag)
    element.set(qn("xml:space"), "preserve")
    element.text = text
    return element
