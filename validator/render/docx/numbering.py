"""The numbers and bullets that Word itself counts, for lists and section headings."""

from docx.document import Document

from validator.render.docx.markup import Element, twips, w
from validator.render.docx.package import xml_part

NO_NUMBER = 0


class WordNumbering:
    def __init__(self, word: Document) -> None:
        self._root: Element = xml_part(word, "numbering").element
        taken = self._root.xpath("w:abstractNum/@w:abstractNumId | w:num/@w:numId")
        self._last_id = max(map(int, taken), default=0)

    def add(self, form: str, label: str, left: float, hanging: float, start: int = 1) -> int:
        """A new sequence, and its id. In `label`, %1 stands for the number."""
        self._last_id += 1
        level = w(
            "lvl",
            w("start", val=start),
            w("numFmt", val=form),
            w("lvlText", val=label),
            w("lvlJc", val="left"),
            w("pPr", w("ind", left=twips(left), hanging=twips(hanging))),
            ilvl=0,
        )
        definition = w("abstractNum", w("multiLevelType", val="singleLevel"), level, abstractNumId=self._last_id)
        self._root.insert_element_before(definition, "w:num", "w:numIdMacAtCleanup")
        use = w("num", w("abstractNumId", val=self._last_id), numId=self._last_id)
        self._root.insert_element_before(use, "w:numIdMacAtCleanup")
        return self._last_id


def number(paragraph: Element, sequence: int) -> None:
    """It takes the place of any numbering in the paragraph's style."""
    numbering = paragraph.get_or_add_pPr().get_or_add_numPr()
    numbering.get_or_add_ilvl().val = 0
    numbering.get_or_add_numId().val = sequence
