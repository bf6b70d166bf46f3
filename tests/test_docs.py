"""The manual's links lead somewhere."""

import re
from functools import cache
from pathlib import Path

import pytest

from validator.markdown import is_on_the_web, parse_markdown, words_of

ROOT = Path(__file__).parents[1]
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]


def nodes(page, kind):
    return [node for node in parse_markdown(page.read_text(encoding="utf-8")).walk() if node.type == kind]


@cache
def anchors(page):
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", words_of(heading).lower()).replace(" ", "-") for heading in nodes(page, "heading")}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target.resolve()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_and_anchors_resolve(page):
    links = {link.attrs["href"] for link in nodes(page, "link")}
    assert [link for link in links if not is_on_the_web(link) and not resolves(link, page)] == []


def test_the_readme_lists_every_page():
    listed = {link.attrs["href"] for link in nodes(ROOT / "README.md", "link")}
    assert {page.relative_to(ROOT).as_posix() for page in MANUAL} <= listed
