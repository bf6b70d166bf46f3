"""The Markdown that a validator may write: CommonMark with tables and footnotes, and no raw HTML."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import unquote

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

WEB = ("https://", "http://", "mailto:")  # the only addresses that become links


def parse_markdown(text: str) -> SyntaxTreeNode:
    from markdown_it import MarkdownIt  # most configs hold no Markdown to wait for
    from markdown_it.tree import SyntaxTreeNode
    from mdit_py_plugins.footnote import footnote_plugin

    parser = MarkdownIt("commonmark", {"html": False}).enable("table").use(footnote_plugin)
    return SyntaxTreeNode(parser.parse(text))


def words_of(node: SyntaxTreeNode) -> str:
    parts = (part for part in node.walk() if part.type in ("text", "code_inline", "softbreak"))
    return "".join(" " if part.type == "softbreak" else part.content for part in parts)


def opening_words(text: str) -> str:
    """The first paragraph without its markup, for where there is room for no more."""
    return next((words_of(node) for node in parse_markdown(text).walk() if node.type == "paragraph"), "")


def is_on_the_web(address: str) -> bool:
    return address.lower().startswith(WEB)


def picture_name(image: SyntaxTreeNode) -> str:
    return unquote(str(image.attrs["src"]))


def picture_names(text: str) -> list[str]:
    """The files that a text shows. A picture on the web is never fetched, so it is not among them."""
    if "![" not in text:
        return []
    names = [picture_name(node) for node in parse_markdown(text).walk() if node.type == "image"]
    return [name for name in names if not is_on_the_web(name)]
