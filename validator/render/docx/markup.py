"""Word's XML elements. The order of an element's children is fixed by the schema, and Word refuses any other."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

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


def substitute(paragraph: Element, pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str]) -> None:
    """Across its runs, but not in a text box within it. The new text has the look of the first character replaced."""
    pieces = [one for one in paragraph.iter(qn("w:t")) if next(one.iterancestors(qn("w:p"))) is paragraph]
    starts = list(accumulate((len(piece.text or "") for piece in pieces), initial=0))
    for match in reversed(list(pattern.finditer("".join(piece.text or "" for piece in pieces)))):
        new = replacement(match)
        for piece, (start, end) in zip(pieces, pairwise(starts), strict=True):
            if max(start, match.start()) < min(end, match.end()):
                piece.text = piece.text[: max(match.start() - start, 0)] + new + piece.text[match.end() - start :]
                piece.set(qn("xml:space"), "preserve")
                new = ""


def fields_in(story: Element) -> Iterator[tuple[str, Element, Element]]:
    """Each field's code, and the elements with which it begins and ends. Fields may be nested."""
    begun: list[list[Element]] = []
    for mark in story.iter(qn("w:fldSimple"), qn("w:fldChar"), qn("w:instrText")):
        if mark.tag == qn("w:fldSimple"):
            yield mark.get(qn("w:instr"), "").strip(), mark, mark
        elif mark.get(qn("w:fldCharType")) == "begin":
            begun.append([mark])
        elif begun and mark.get(qn("w:fldCharType")) == "end":
            first, *code = begun.pop()
            yield "".join(piece.text or "" for piece in code).strip(), first.getparent(), mark.getparent()
        elif begun:
            begun[-1].append(mark)


def remove(*elements: Element) -> None:
    for element in elements:
        element.getparent().remove(element)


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


def field(code: str, result: str, lettering: Lettering = PLAIN) -> list[Element]:
    """With its result, so that it shows without a refresh."""
    steps = w("fldChar", fldCharType="begin"), _spaced("instrText", f" {code} "), w("fldChar", fldCharType="separate")
    start = [w("r", lettering.properties(), step) for step in steps]
    return [*start, *text_runs(result, lettering), w("r", w("fldChar", fldCharType="end"))]


def tab() -> Element:
    return w("r", w("tab"))


def paragraph(style: str, *content: Element) -> Element:
    return w("p", w("pPr", w("pStyle", val=style)), *content)


def number(paragraph: Element, sequence: int) -> None:
    """It takes the place of any numbering in the paragraph's style."""
    numbering = paragraph.get_or_add_pPr().get_or_add_numPr()
    numbering.get_or_add_ilvl().val = 0
    numbering.get_or_add_numId().val = sequence


def keep_with_next(*elements: Element) -> None:
    for element in elements:
        for one in element.iter(qn("w:p")):
            one.get_or_add_pPr().keepNext_val = True


def _spaced(tag: str, text: str) -> Element:
    element = w(tag)
    element.set(qn("xml:space"), "preserve")
    element.text = text
    return element
