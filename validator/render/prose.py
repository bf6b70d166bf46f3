"""The validator's own Markdown as HTML: no raw HTML, no images, and links to the web or to mail only."""

from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return url.lower().startswith(("https://", "http://", "mailto:"))

    parser = Parser("commonmark", {"html": False}).enable("table")
    parser.add_render_rule("image", lambda _, tokens, index, *rest: str(escape(tokens[index].content)))
    return parser


def prose(markdown: str) -> Markup:
    if not markdown.strip():
        return Markup()
    parser = _parser()
    tokens = parser.parse(markdown)
    for token in tokens:
        if token.type.startswith("heading"):
            token.tag = "h4"  # below the document's own headings
    return Markup(parser.renderer.render(tokens, parser.options, {}))
