"""The validator's own Markdown as blocks: no raw HTML, and links to the web or to mail only."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal

from markdown_it.tree import SyntaxTreeNode
from PIL import Image

from validator.document.compose import grid
from validator.document.manuscript import Manuscript
from validator.document.nodes import (
    Align,
    Block,
    Blocks,
    Divider,
    ExhibitLabel,
    Footnote,
    GridCell,
    GridColumn,
    Heading,
    Inline,
    ItemList,
    LineBreak,
    Link,
    ListItem,
    NumberedPicture,
    NumberedTable,
    Panel,
    Paragraph,
    Preformatted,
    Runs,
    TextGrid,
    TextSpan,
)
from validator.document.style import PAGE_WIDTH
from validator.markdown import is_on_the_web, parse_markdown, picture_name, words_of
from validator.pictures import content_of, data_url, upright
from validator.text import sentence

COMMENT_TITLE = "Validator’s comment"
ALIGNMENTS: dict[object, Align] = {"text-align:center": "centre", "text-align:right": "right"}
TABLE_TITLE = "Table:"  # opens a paragraph that numbers and names the table below it
INDENTED = 0.75  # of the page: the width of a finding's particulars
POINTS_PER_PIXEL = 0.75  # a screenshot is set at its own size, and never larger
MOST_HEIGHT = 480  # points, which leaves room on the page for a heading and the caption


def prose(markdown: str, manuscript: Manuscript, title: str = "") -> Blocks:
    """Text below one of the document's headings, or with `title` a whole section, which does not show it twice."""
    writer = ProseWriter(manuscript, manuscript.results.narrative.pictures, top_level=3 if title else 4)
    return _panel(writer.write(markdown, title))


def finding_prose(markdown: str, pictures: Mapping[str, str], manuscript: Manuscript) -> Blocks:
    return _panel(ProseWriter(manuscript, pictures, room=INDENTED * PAGE_WIDTH).write(markdown))


def comment(markdown: str, manuscript: Manuscript) -> Blocks:
    content = ProseWriter(manuscript, manuscript.results.narrative.pictures, room=PAGE_WIDTH - 10).write(markdown)
    return (Panel("comment", (Heading((COMMENT_TITLE,), level=4), *content)),) if content else ()


def markdown_blocks(markdown: str) -> Blocks:
    """For a bank's template, outside the document's numbering: a picture is its description."""
    return ProseWriter(None, {}).write(markdown)


def _panel(content: Blocks) -> Blocks:
    return (Panel("prose", content),) if content else ()


@dataclass
class ProseWriter:
    """Writes one text."""

    manuscript: Manuscript | None
    pictures: Mapping[str, str]
    top_level: Literal[3, 4] = 4  # of its headings
    room: float = PAGE_WIDTH
    _top_tag: str = ""  # of its highest heading
    _definitions: dict[int, SyntaxTreeNode] = field(default_factory=dict)
    _footnotes: list[Footnote] = field(default_factory=list)

    def write(self, markdown: str, title: str = "") -> Blocks:
        if not markdown.strip():
            return ()
        nodes = parse_markdown(markdown).children
        if nodes and nodes[-1].type == "footnote_block":
            self._definitions = {node.meta["id"]: node for node in nodes.pop().children}
        if nodes and nodes[0].type == "heading" and words_of(nodes[0]).casefold() == title.casefold():
            del nodes[0]
        self._top_tag = next((node.tag for node in nodes if node.type == "heading"), "")
        content = self._blocks(nodes)
        if not self._footnotes:
            return content
        notes = ItemList(tuple(ListItem(note.runs) for note in self._footnotes), self._footnotes[0].number, small=True)
        return *content, Panel("notes", (notes,))

    def _blocks(self, nodes: Sequence[SyntaxTreeNode]) -> Blocks:
        blocks: list[Block] = []
        title = ""
        for node in nodes:
            if self.manuscript and _is_table_title(node):
                title = words_of(node).removeprefix(TABLE_TITLE).strip()
            elif node.type == "table":
                blocks.append(self._table(node, title))
                title = ""
            elif node.type == "paragraph":
                blocks += self._paragraphs(node)
            else:
                blocks.append(self._block(node))
        return tuple(blocks)

    def _block(self, node: SyntaxTreeNode) -> Block:
        match node.type:
            case "heading":
                return Heading(self._line(node), level=self.top_level if node.tag <= self._top_tag else 4)
            case "bullet_list":
                return ItemList(tuple(map(self._item, node.children)))
            case "ordered_list":
                return ItemList(tuple(map(self._item, node.children)), start=int(node.attrs.get("start", 1)))
            case "blockquote":
                return Panel("quote", self._blocks(node.children))
            case "hr":
                return Divider()
            case _:  # code, fenced or indented
                return Preformatted(node.content)

    def _paragraphs(self, node: SyntaxTreeNode) -> Iterator[Block]:
        """A picture stands by itself, so it parts the text around it."""
        for is_picture, parts in groupby(node.children[0].children, self._is_picture):
            if is_picture:
                yield from map(self._picture, parts)
                continue
            runs = self._runs(list(parts))
            if any(run not in (" ", LineBreak()) for run in runs):
                yield Paragraph(runs)

    def _is_picture(self, node: SyntaxTreeNode) -> bool:
        return node.type == "image" and picture_name(node) in self.pictures

    def _picture(self, node: SyntaxTreeNode) -> Block:
        assert self.manuscript
        caption = sentence(words_of(node) or str(node.attrs.get("title") or "The validator’s picture"))
        label = self.manuscript.next_label("Figure")
        return numbered_picture(label, caption, self.pictures[picture_name(node)], self.room)

    def _has_picture(self, node: SyntaxTreeNode) -> bool:
        return any(map(self._is_picture, node.children[0].children))

    def _item(self, node: SyntaxTreeNode) -> ListItem:
        """In a list with no blank lines, an item's text is not a paragraph of its own."""
        if node.children and node.children[0].hidden and not self._has_picture(node.children[0]):
            return ListItem(self._line(node.children[0]), self._blocks(node.children[1:]))
        return ListItem((), self._blocks(node.children))

    def _table(self, node: SyntaxTreeNode, title: str) -> TextGrid | NumberedTable:
        head, *rows = (row for part in node.children for row in part.children)
        widths = _widths([head, *rows])
        columns = [
            GridColumn(words_of(cell), width, _alignment(cell))
            for cell, width in zip(head.children, widths, strict=True)
        ]
        cells = [tuple(GridCell(self._line(cell), align=_alignment(cell)) for cell in row.children) for row in rows]
        table = grid(columns, cells)
        if not (title and self.manuscript):
            return table
        return NumberedTable(self.manuscript.next_label("Table"), title, (replace(table, least=5 * len(columns)),))

    def _line(self, node: SyntaxTreeNode) -> Runs:
        """The text of a paragraph, heading or cell."""
        return self._runs(node.children[0].children)

    def _runs(self, nodes: Sequence[SyntaxTreeNode]) -> Runs:
        return tuple(map(self._run, nodes))

    def _run(self, node: SyntaxTreeNode) -> Inline:
        match node.type:
            case "strong":
                return TextSpan("strong", self._runs(node.children))
            case "em":
                return TextSpan("emphasis", self._runs(node.children))
            case "code_inline":
                return TextSpan("code", (node.content,))
            case "link" if is_on_the_web(address := str(node.attrs["href"])):
                return Link(address, self._runs(node.children))
            case "link":
                return f"{words_of(node)} ({node.attrs['href']})"
            case "image" if is_on_the_web(address := str(node.attrs["src"])):
                return Link(address, (words_of(node) or address,))
            case "footnote_ref":
                return self._footnote(node.meta["id"])
            case "hardbreak":
                return LineBreak()
            case "softbreak":
                return " "
            case _:  # text, or the description of a picture where none can stand
                return node.content

    def _footnote(self, key: int) -> Inline:
        """Each mention is a note of its own, so that its text is on the page. A note holds no further notes."""
        if key not in self._definitions:
            return ""
        inner = ProseWriter(None, {})
        lines = [inner._runs(part.children) for part in self._definitions[key].walk() if part.type == "inline"]
        number = self.manuscript.next_footnote() if self.manuscript else len(self._footnotes) + 1
        self._footnotes.append(Footnote(number, tuple(run for line in lines for run in (" ", *line))[1:]))
        return self._footnotes[-1]


def _is_table_title(node: SyntaxTreeNode) -> bool:
    below = node.next_sibling
    return node.type == "paragraph" and words_of(node).startswith(TABLE_TITLE) and bool(below and below.type == "table")


def _widths(rows: Sequence[SyntaxTreeNode]) -> list[float]:
    """In percent, by each column's longest text. Long texts wrap, so they count only up to a point."""
    columns = zip(*(row.children for row in rows), strict=True)
    lengths = [4 + min(max(len(words_of(cell)) for cell in column), 45) for column in columns]
    return [round(100 * length / sum(lengths), 1) for length in lengths]


def _alignment(cell: SyntaxTreeNode) -> Align:
    return ALIGNMENTS.get(cell.attrs.get("style"), "left")


def numbered_picture(label: ExhibitLabel, caption: str, url: str, room: float) -> NumberedPicture:
    """Upright, in plain RGB and without its metadata. `room` is the width of the text in points."""
    picture = upright(content_of(url))
    flat = Image.new("RGB", picture.size, "white")
    flat.paste(picture, mask=picture)

    file = io.BytesIO()
    flat.save(file, "PNG" if url.startswith("data:image/png") else "JPEG", quality=92)
    scale = min(POINTS_PER_PIXEL, room / flat.width, MOST_HEIGHT / flat.height)
    url = data_url(file.getvalue())
    return NumberedPicture(label, caption, url, round(scale * flat.width, 1), round(scale * flat.height, 1))
