"""The styles and numbering that the report uses. A template's own are kept, and what it lacks is added."""

from dataclasses import dataclass

from docx.document import Document
from docx.oxml.ns import qn

from validator.document.style import GREY, RULE
from validator.render.docx.markup import Element, Lettering, border, setting, twips, w
from validator.render.docx.template import xml_part

BODY = "Body Text"
TABLE = "Report Table"
GAP = "Report Gap"  # the empty paragraph below a table; without it, Word joins two tables into one
NO_NUMBER = 0  # the sequence of a paragraph that has none


@dataclass(frozen=True)
class ParagraphLook:
    """Lengths are in points."""

    size: float | None = None
    colour: str | None = None
    bold: bool | None = None
    before: float = 0
    after: float = 0
    keep: bool = False  # with the next paragraph
    outline: int | None = None
    rule: tuple[str, str, float, int] | None = None  # side, colour, thickness and distance
    shade: str | None = None
    indent: float = 0
    height: float | None = None  # of a line, exactly

    def properties(self) -> list[Element | None]:
        line = {"line": twips(self.height), "lineRule": "exact"} if self.height else {"line": 240, "lineRule": "auto"}
        borders = [border(*self.rule)] if self.rule else []
        if self.shade:  # borders of the same colour pad it
            borders = [border(side, self.shade, 0.5, 5) for side in ("top", "left", "bottom", "right")]
        layout = w(
            "pPr",
            setting("keepNext", self.keep or None),
            w("widowControl"),
            w("pBdr", *borders) if borders else None,
            w("shd", val="clear", color="auto", fill=self.shade.lstrip("#")) if self.shade else None,
            w("spacing", before=twips(self.before), after=twips(self.after), **line),
            w("ind", left=twips(self.indent), right=twips(self.indent if self.shade else 0), firstLine=0),
            w("jc", val="left"),
            setting("outlineLvl", self.outline),
        )
        return [layout, Lettering(bold=self.bold, colour=self.colour, size=self.size).properties()]


def paragraph_looks(accent: str, cell_scale: float) -> dict[str, ParagraphLook]:
    """By name. Those that do not start with 'Report' are Word's own."""
    return {
        BODY: ParagraphLook(after=6),
        "Title": ParagraphLook(30, accent, bold=True, before=6, after=6),
        "Subtitle": ParagraphLook(13, GREY, after=18),
        "heading 1": ParagraphLook(15, accent, True, 20, 8, keep=True, outline=0, rule=("bottom", accent, 0.75, 3)),
        "heading 2": ParagraphLook(11, accent, True, 9, 3, keep=True, outline=1),
        "heading 3": ParagraphLook(10, accent, True, 6, 2, keep=True, outline=2),
        "TOC Heading": ParagraphLook(15, accent, True, 20, 8, keep=True, rule=("bottom", accent, 0.75, 3)),
        "toc 1": ParagraphLook(after=3),
        "caption": ParagraphLook(8.5, bold=True, before=2, after=3),
        "List Bullet": ParagraphLook(after=3),
        "List Number": ParagraphLook(after=3),
        "List Continue": ParagraphLook(after=3),
        "Quote": ParagraphLook(after=6, rule=("left", RULE, 1, 6), indent=8),
        "footnote text": ParagraphLook(8, GREY, after=2),
        "Report Logo": ParagraphLook(rule=("top", accent, 5, 16)),
        "Report Kind": ParagraphLook(14, GREY, after=4),
        "Report Verdict": ParagraphLook(12, bold=True, before=10, after=10, shade="#f2f4f6", indent=5.5),
        "Report Lead": ParagraphLook(after=6, keep=True),
        "Report Small": ParagraphLook(8.5, after=5),
        "Report Introduction": ParagraphLook(8.5, after=6, keep=True),
        "Report Note": ParagraphLook(8, GREY, before=2, after=2),
        "Report Override": ParagraphLook(9 * cell_scale, before=3, after=3, rule=("left", accent, 2, 6), indent=8),
        "Report Code": ParagraphLook(8.5, after=6),
        "Report Rule": ParagraphLook(after=6, rule=("bottom", RULE, 0.5, 1), height=4),
        "Report Picture": ParagraphLook(before=6, after=2, keep=True),
        "Report Cell": ParagraphLook(9 * cell_scale),
        "Report Cell Tight": ParagraphLook(7.7 * cell_scale),
        "Report Cell Grid": ParagraphLook(6.7 * cell_scale),
        "Report Margin": ParagraphLook(8, GREY),
        GAP: ParagraphLook(2, height=5),
    }


class WordStyles:
    """Finds styles by name, since Word translates their ids: a German 'heading 1' has the id 'berschrift1'."""

    def __init__(self, word: Document, accent: str, cell_scale: float) -> None:
        self._root: Element = xml_part(word, "styles").element
        self._numbering: Element = xml_part(word, "numbering").element
        self._last_id = max(map(int, self._numbering.xpath("w:abstractNum/@w:abstractNumId | */@w:numId")), default=0)
        self._by_name = {
            (style.name_val or "").lower(): style for style in self._root.findall(qn("w:style")) if style.styleId
        }
        defaults = self._root.xpath("w:style[@w:type='paragraph'][@w:default='1' or @w:default='true']")
        if defaults:
            self._by_name["normal"] = defaults[-1]
        self._ensure("Normal", "paragraph", w("qFormat")).set(qn("w:default"), "1")

        for name, look in paragraph_looks(accent, cell_scale).items():
            if look.outline is not None:  # some programs translate the names too
                for same_level in self._root.xpath(f"w:style[w:pPr/w:outlineLvl/@w:val={look.outline}]"):
                    self._by_name.setdefault(name, same_level)
            following = setting("next", self.id(BODY) if look.keep else None)
            self._ensure(
                name, "paragraph", w("basedOn", val=self.id("Normal")), following, w("qFormat"), *look.properties()
            )
        self._ensure("Hyperlink", "character", w("rPr", w("color", val=accent[1:]), w("u", val="single")))
        self._ensure("footnote reference", "character", w("rPr", w("vertAlign", val="superscript")))
        self._ensure(TABLE, "table", *_table_look(accent))

    def id(self, name: str) -> str:
        return str(self._by_name[name.lower()].styleId)

    def inherited(self, paragraph: Element, path: str) -> str | None:
        """A paragraph's property: its own, else its style's, else that of a style on which that is based."""
        chain = [paragraph]
        style = self._root.get_by_id(paragraph.style) if paragraph.style else None
        while style is not None and style not in chain:
            chain.append(style)
            style = style.base_style
        return next((value for holder in chain for value in holder.xpath(f"w:pPr/{path}/@w:val")), None)

    def sequence_of(self, paragraph: Element) -> int:
        return int(self.inherited(paragraph, "w:numPr/w:numId") or NO_NUMBER)

    def first_level(self, sequence: int) -> dict[str, str]:
        """How a sequence counts. Those with the same `id` count on from one another."""
        key = self._numbering.xpath(f"string(w:num[@w:numId={sequence}]/w:abstractNumId/@w:val)")
        level = self._numbering.xpath(f"w:abstractNum[@w:abstractNumId='{key}']/w:lvl[@w:ilvl=0]/*[@w:val]")
        given = {one.tag.partition("}")[2]: one.get(qn("w:val")) for one in level}
        return {"id": key, "start": "1", "numFmt": "decimal", "lvlText": "%1" if key else ""} | given

    def add_sequence(self, form: str, label: str, left: float, hanging: float, start: int = 1) -> int:
        """A new sequence, and its id. In `label`, %1 stands for the number."""
        self._last_id += 1
        counting = w("start", val=start), w("numFmt", val=form), w("lvlText", val=label), w("lvlJc", val="left")
        level = w("lvl", *counting, w("pPr", w("ind", left=twips(left), hanging=twips(hanging))), ilvl=0)
        definition = w("abstractNum", w("multiLevelType", val="singleLevel"), level, abstractNumId=self._last_id)
        self._numbering.insert_element_before(definition, "w:num", "w:numIdMacAtCleanup")
        use = w("num", w("abstractNumId", val=self._last_id), numId=self._last_id)
        self._numbering.insert_element_before(use, "w:numIdMacAtCleanup")
        return self._last_id

    def _ensure(self, name: str, kind: str, *definition: Element | None) -> Element:
        if name.lower() not in self._by_name:
            style_id = name.title().replace(" ", "")
            while self._root.get_by_id(style_id) is not None:
                style_id += "0"
            custom = 1 if name.startswith("Report") else None
            style = w("style", w("name", val=name), *definition, type=kind, customStyle=custom, styleId=style_id)
            self._root.append(style)
            self._by_name[name.lower()] = style
        return self._by_name[name.lower()]


def _table_look(accent: str) -> list[Element]:
    rules = w("tblBorders", border("bottom", RULE, 0.5), border("insideH", RULE, 0.5))
    head = w(
        "tblStylePr",
        Lettering(bold=True, colour=accent).properties(),
        w("tcPr", w("tcBorders", border("bottom", accent, 0.75))),
        type="firstRow",
    )
    return [w("tblPr", rules), head]
