"""The pieces of a line of text, with the bookmarks and footnotes that they point to."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import count
from typing import assert_never

from docx.document import Document
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.part import XmlPart
from docx.oxml.ns import qn

from validator.document.nodes import (
    CrossReference,
    ExhibitLabel,
    Footnote,
    Inline,
    LineBreak,
    Link,
    Runs,
    Standing,
    StatusMark,
    TextSpan,
)
from validator.document.style import GREY, INK, STATUS_COLOURS
from validator.render.docx.markup import PLAIN, Element, Lettering, field, paragraph, text_runs, w
from validator.render.docx.package import xml_part
from validator.render.docx.styles import WordStyles

SEVERITY_COLOURS = {"high": STATUS_COLOURS["fail"], "medium": STATUS_COLOURS["warn"], "low": GREY}
# What each style of a span, and each tone of a cell, changes in the lettering.
EMPHASES: dict[str, dict] = {
    "": {},
    "strong": {"bold": True},
    "emphasis": {"italic": True},
    "code": {"bold": True},
    "small": {"bold": False, "colour": GREY, "size": 8.5},
    "quiet": {"bold": False, "colour": GREY},
    "draft": {"bold": True, "colour": INK, "size": 10, "boxed": True},
    "beside": {},  # its paragraph's style is smaller
    **{status: {"colour": colour} for status, colour in STATUS_COLOURS.items()},
    **{severity: {"bold": True, "colour": colour} for severity, colour in SEVERITY_COLOURS.items()},
}


def emphasised(lettering: Lettering, emphasis: str) -> Lettering:
    return replace(lettering, **EMPHASES[emphasis])


class Bookmarks:
    """Names for the document's anchors, of the kind that Word hides, and none that the template has."""

    def __init__(self, word: Document) -> None:
        taken = set(word.element.xpath("//w:bookmarkStart/@w:name"))
        free = (name for index in count(900_000_001) if (name := f"_Ref{index}") not in taken)
        self.names: dict[str, str] = defaultdict(lambda: next(free))
        self._ids = count(max(map(int, word.element.xpath("//w:bookmarkStart/@w:id")), default=0) + 1)

    def around(self, anchor: str, *content: Element) -> list[Element]:
        key = next(self._ids)
        return [w("bookmarkStart", id=key, name=self.names[anchor]), *content, w("bookmarkEnd", id=key)]

    def link(self, anchor: str, *content: Element) -> Element:
        return w("hyperlink", *content, anchor=self.names[anchor])


class InlineWriter:
    def __init__(self, word: Document, styles: WordStyles, section_anchors: Collection[str]) -> None:
        self.bookmarks = Bookmarks(word)
        self._word = word
        self._styles = styles
        self._section_anchors = section_anchors
        self._part: XmlPart = word.part  # the one being written, which must list its own links
        self._footnotes_set: set[int] = set()

    def runs(self, runs: Runs, lettering: Lettering = PLAIN) -> list[Element]:
        return [element for run in runs for element in self._run(run, lettering)]

    def caption(self, label: ExhibitLabel, title: str) -> Element:
        counter = field(rf"SEQ {label.kind} \* ARABIC", str(label.number))
        name = text_runs(label.reference.prefix) + self.bookmarks.around(label.anchor, *counter)
        return paragraph(self._styles.id("caption"), *name, *text_runs(f". {title}"))

    def _run(self, run: Inline, lettering: Lettering) -> list[Element]:
        match run:
            case str():
                return text_runs(run, lettering)
            case TextSpan():
                return self.runs(run.runs, emphasised(lettering, run.style))
            case StatusMark():
                return text_runs(run.text, replace(emphasised(lettering, run.status), bold=True))
            case Standing():
                return self.runs(run.runs, lettering)
            case CrossReference():
                return self._reference(run, lettering)
            case Link():
                return [self._link(run, lettering)]
            case LineBreak():
                return [w("r", w("br"))]
            case Footnote():
                return self._footnote(run)
            case _:
                assert_never(run)

    def _reference(self, reference: CrossReference, lettering: Lettering) -> list[Element]:
        """The field holds the number alone: LibreOffice can lose the end of a longer one at a line's break."""
        name = self.bookmarks.names[reference.anchor]
        switch = r"\r" if reference.anchor in self._section_anchors else r"\* MERGEFORMAT"  # \r: a heading's number
        return text_runs(reference.prefix, lettering) + field(rf"REF {name} {switch} \h", reference.number, lettering)

    def _link(self, link: Link, lettering: Lettering) -> Element:
        if link.target.startswith("#"):
            return self.bookmarks.link(link.target[1:], *self.runs(link.runs, lettering))
        element = w("hyperlink", *self.runs(link.runs, replace(lettering, style=self._styles.id("Hyperlink"))))
        element.set(qn("r:id"), self._part.relate_to(link.target, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
        return element

    def _footnote(self, footnote: Footnote) -> list[Element]:
        raised = Lettering(style=self._styles.id("footnote reference"))
        anchor = f"footnote {footnote.number}"
        if footnote.number in self._footnotes_set:
            return field(rf"NOTEREF {self.bookmarks.names[anchor]} \f \h", str(footnote.number), raised)
        self._footnotes_set.add(footnote.number)

        outer, self._part = self._part, _footnotes_part(self._word)
        own_number = w("r", raised.properties(), w("footnoteRef"))
        text = paragraph(self._styles.id("footnote text"), own_number, *self.runs((" ", *footnote.runs)))
        key = max(int(note.get(qn("w:id"))) for note in self._part.element.iter(qn("w:footnote"))) + 1
        self._part.element.append(w("footnote", text, id=key))
        self._part = outer
        return self.bookmarks.around(anchor, w("r", raised.properties(), w("footnoteReference", id=key)))


def _footnotes_part(word: Document) -> XmlPart:
    """Word keeps the rules above a page's notes as two footnotes, which the settings name."""
    part = xml_part(word, "footnotes")
    if not len(part.element):
        for key, rule in enumerate(("separator", "continuationSeparator"), -1):
            part.element.append(w("footnote", w("p", w("r", w(rule))), type=rule, id=key))
        for compatibility in xml_part(word, "settings").element.xpath(
            "w:compat[not(../w:footnotePr | ../w:endnotePr)]"
        ):
            compatibility.addprevious(w("footnotePr", w("footnote", id=-1), w("footnote", id=0)))
    return part
