"""The manual's links lead somewhere, and its examples and those of the docstrings work."""

import doctest
import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import jsonschema
import pytest
import yaml

from validator import Report, validate
from validator.checks import Case, Concern, Result, check, discovery, table
from validator.checks.rule import limit_rule
from validator.config.load import load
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


def examples(page, language):
    return [node.content for node in nodes(page, "fence") if node.info == language]


def test_the_reference_s_settings_are_ones_that_a_config_takes():
    editor = jsonschema.Draft202012Validator(json.loads((ROOT / "configs/schema.json").read_bytes()))
    blocks = [block for page in ROOT.glob("docs/*.md") for block in examples(page, "yaml") if "runs-on" not in block]
    assert len(blocks) > 30
    as_json = [json.loads(json.dumps(yaml.safe_load(block), default=str)) for block in blocks]  # dates become text
    faults = [(config, fault.message) for config in as_json for fault in editor.iter_errors(config)]
    assert faults == []


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """What the docstrings take for granted: a config, a pack, and the case that the manual's plug-in is given."""
    folder = tmp_path_factory.mktemp("desk")
    (folder / "grades.csv").write_text("pd,loans,bad\n0.01,6000,90\n0.04,2000,120\n0.2,1000,300\n")
    (folder / "model.yaml").write_text("{dataset: grades.csv, target: {events: bad, trials: loans}, score: pd}")
    names, cases = {}, []
    exec(examples(ROOT / "docs/plugins.md", "python")[0], names)
    plug_in = names["house_rate"]
    watched = replace(plug_in, run=lambda case: cases.append(case) or plug_in.run(case))
    built_in = list(discovery.catalogue().values())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(discovery, "_built_in", lambda: [*built_in, watched])
        discovery.catalogue.cache_clear()
        try:
            validate(folder / "model.yaml").write(folder / "last-year", "json")
        finally:
            discovery.catalogue.cache_clear()
    return folder, cases[0]


def test_the_manual_s_plug_in_works(desk):
    folder, _ = desk
    (found,) = [one for one in Report.open(folder / "last-year").checks if one.id == "house_rate"]
    assert (found.status, found.values) == ("pass", {"rate": 510 / 9000})


@pytest.mark.parametrize("public", [validate, Report, load, check, Case, Result, Concern, table, limit_rule])
def test_a_docstring_s_examples_run(public, desk, monkeypatch):
    folder, case = desk
    monkeypatch.chdir(folder)
    runner = doctest.DocTestRunner()
    for docstring in doctest.DocTestFinder().find(public, extraglobs={"case": case}):
        runner.run(docstring)
    assert runner.tries > 0
    assert runner.failures == 0
