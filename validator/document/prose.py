"""The validator's own Markdown as blocks: no raw HTML, no images, and links to the web or to mail only."""

from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from validator.document.compose import grid
from validator.document.nodes import (
    Align,
    Block,
    Blocks,
    Divider,
    GridCell,
    GridColumn,
    Heading,
    Inline,
    ItemList,
    LineBreak,
    Link,
    ListItem,
    Panel,
    Paragraph,
    Preformatted,
    Runs,
    TextGrid,
    TextSpan,
)

COMMENT_TITLE = "Validator’s comment"
ALIGNMENTS: dict[object, Align] = {"text-align:center": "centre", "text-align:right": "right"}


class _MarkdownParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:"))


def prose(markdown: str) -> Blocks:
    content = markdown_blocks(markdown)
    return (Panel("prose", content),) if content else ()


def comment(markdown: str) -> Blocks:
    content = markdown_blocks(markdown)
    return (Panel("comment", (Heading((COMMENT_TITLE,), level=4), *content)),) if content else ()


def markdown_blocks(markdown: str) -> Blocks:
    if not markdown.strip():
        return ()
    tokens = _MarkdownParser("commonmark", {"html": False}).enable("table").parse(markdown)
    return _blocks(SyntaxTreeNode(tokens).children)


def _blocks(nodes: Sequence[SyntaxTreeNode]) -> Blocks:
    return tuple(map(_block, nodes))


def _block(node: SyntaxTreeNode) -> Block:
    match node.type:
        case "paragraph":
            return Paragraph(_line(node))
        case "heading":
            return Heading(_line(node), level=4)  # below the document's own headings
        case "bullet_list":
            return ItemList(tuple(map(_item, node.children)))
        case "ordered_list":
            return ItemList(tuple(map(_item, node.children)), start=int(node.attrs.get("start", 1)))
        case "blockquote":
            return Panel("quote", _blocks(node.children))
        case "table":
            return _table(node)
        case "hr":
            return Divider()
        case _:  # code, fenced or indented
            return Preformatted(node.content)


def _item(node: SyntaxTreeNode) -> ListItem:
    """In a list with no blank lines, an item's text is not a paragraph of its own."""
    if node.children and node.children[0].hidden:
        return ListItem(_line(node.children[0]), _blocks(node.children[1:]))
    return ListItem((), _blocks(node.children))


def _table(node: SyntaxTreeNode) -> TextGrid:
    head, *rows = (row for part in node.children for row in part.children)
    columns = [GridColumn(_words(cell), align=_alignment(cell)) for cell in head.children]
    cells = [tuple(GridCell(_line(cell), align=_alignment(cell)) for cell in row.children) for row in rows]
    return grid(columns, cells)


def _alignment(cell: SyntaxTreeNode) -> Align:
    return ALIGNMENTS.get(cell.attrs.get("style"), "left")


def _words(node: SyntaxTreeNode) -> str:
    return "".join(part.content for part in node.walk() if part.type in ("text", "code_inline"))


def _line(node: SyntaxTreeNode) -> Runs:
    """The text of a paragraph, heading or cell."""
    return _runs(node.children[0])


def _runs(node: SyntaxTreeNode) -> Runs:
    return tuple(map(_run, node.children))


def _run(node: SyntaxTreeNode) -> Inline:
    match node.type:
        case "strong":
            return TextSpan("strong", _runs(node))
        case "em":
            return TextSpan("emphasis", _runs(node))
        case "code_inline":
            return TextSpan("code", (node.content,))
        case "link":
            return Link(str(node.attrs["href"]), _runs(node))
        case "hardbreak":
            return LineBreak()
        case "softbreak":
            return " "
        case _:  # text, or an image's description
            return node.content
