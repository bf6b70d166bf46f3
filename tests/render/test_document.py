"""The typed document, read as a second renderer would read it."""

import re
import shutil
from dataclasses import FrozenInstanceError
from html import unescape
from pathlib import Path

import matplotlib
import pytest
from render import sample

from validator.checks import catalogue
from validator.checks.explain import explain
from validator.document import nodes
from validator.document.prose import markdown_blocks
from validator.errors import OutputError
from validator.render.edition import Edition
from validator.render.templating import load_fonts
from validator.results import Narrative

TEXT_FIELDS = ("number", "title", "label", "text")
CONTAINERS = ("runs", "below", "content", "items", "facts", "columns", "groups", "rows", "figures", "entries")


def texts(node):
    """Every word of a node, found with no look at the results or at a node's source."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, tuple):
        for item in node:
            yield from texts(item)
    elif isinstance(node, nodes.CrossReference):
        yield node.text
    elif isinstance(node, nodes.NumberedFigure):
        yield f"{node.label.name}. {node.caption} {node.chart.note}"
    elif isinstance(node, nodes.NumberedTable):
        yield from texts((f"{node.label.name}. {node.title}", node.parts, node.footnote))
    else:
        yield from texts(tuple(getattr(node, name, ()) for name in (*TEXT_FIELDS, *CONTAINERS)))


@pytest.mark.parametrize(
    "results",
    [
        sample.results(narrative=Narrative(purpose="# A\n\n3. *b* `c`\n\n> d\n\n| e |\n|-|\n| f |\n\n    g")),
        sample.results(findings=[], changes=None, signed_off=True),
        sample.crowded("Cards"),
    ],
)
def test_the_page_has_the_documents_words_in_its_order_and_no_others(results):
    document = Edition(results).document
    main = sample.html(results).partition("<main>")[2]
    shown = unescape(re.sub(r"<svg.*?</svg>|<[^>]*>", "", main, flags=re.DOTALL))
    folded = ("Show the results and tables that the printed report leaves out", document.folded)
    assert "".join(shown.split()) == "".join("".join(texts((document.cover, document.body, folded))).split())


def test_the_document_is_frozen():
    with pytest.raises(FrozenInstanceError):
        Edition(sample.results()).document.body[0].title = "Other"


def test_markdown_becomes_nodes():
    item = nodes.ListItem(("a ", nodes.TextSpan("strong", ("b",)), " ", nodes.Link("https://example.org", ("c",))))
    assert markdown_blocks("2. a **b** [c](https://example.org)\n\n---") == (
        nodes.ItemList((item,), 2),
        nodes.Divider(),
    )


def test_widths_come_from_a_banks_own_font(tmp_path):
    (tmp_path / "fonts").mkdir()
    shutil.copy(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSansMono.ttf"), tmp_path / "fonts/regular.ttf")
    face = load_fonts(tmp_path).regular
    assert face.width("iiii") == face.width("WWWW") == 4 * 1233 / 2048  # that font's one advance
    results = sample.results("little titles " * 3)
    assert "…" in Edition(results, tmp_path).document.header
    assert "…" not in Edition(results).document.header


def test_a_damaged_font_is_named(tmp_path):
    (tmp_path / "fonts").mkdir()
    (tmp_path / "fonts/bold.ttf").write_text("not a font")
    with pytest.raises(OutputError, match=r"bold\.ttf.*cannot be read"):
        sample.html(sample.results(), tmp_path)


def test_the_reports_own_font_has_every_character_of_the_checks_methods():
    """Another would make the PDF depend on the machine's fonts, and slower to print."""
    texts = [explain(name) for name in catalogue()]
    assert len(texts) > 50
    assert load_fonts(None).regular.lacks(" ".join(" ".join(texts).split())) == set()
