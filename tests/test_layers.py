"""Imports point one way."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest

from validator.checks.causes import CAUSES, Cause

PACKAGE = Path(__file__).parents[1] / "validator"
BASE = {
    "errors",
    "model_types",
    "text",
    "markdown",
    "pictures",
    "results",
    "labels",
    "inventory",
    "threads",
    "worker",
    "version",
}
MAY_IMPORT = {
    "errors": set(),
    "version": set(),
    "text": set(),
    "markdown": set(),
    "pictures": {"errors"},
    "threads": set(),
    "worker": set(),
    "model_types": {"text"},
    "results": {"text", "model_types"},
    "labels": {"text", "results"},
    "inventory": {"text", "results"},
    "config": BASE,
    "stats": {"errors"},
    "batches": BASE | {"config", "stats"},
    "outcomes": BASE | {"config", "stats", "batches"},
    "sources": BASE | {"config", "batches", "outcomes"},
    "engines": BASE | {"config", "batches", "outcomes", "sources"},
    "models": BASE | {"config", "stats", "batches", "outcomes", "engines"},
    "summaries": BASE | {"config", "stats", "batches", "outcomes", "engines", "models"},
    "checks": BASE | {"config", "stats", "batches", "outcomes", "models", "summaries"},
    "review": BASE | {"config", "batches", "outcomes", "engines", "summaries", "checks"},
    "document": BASE,
    "render": BASE | {"document", "templates"},
    "pack": BASE | {"config", "review", "render"},
    "report": BASE | {"document", "render", "pack"},
    "demo": {"stats"},
    "api": BASE | {"config", "sources", "engines", "models", "checks", "review", "render", "pack", "report"},
    "cli": BASE | {"config", "sources", "checks", "review", "render", "pack", "report", "api", "demo"},
    "__init__": BASE | {"api", "report"},
    "__main__": {"cli"},
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def modules(layer):
    return [
        path for path in PACKAGE.rglob("*.py") if layer_of(path.relative_to(PACKAGE).with_suffix("").parts) == layer
    ]


def layer_of(parts):
    """In the folder of a model type, each module is in the layer of its name."""
    return parts[1] if parts[0] == "provisions" else parts[0]


def test_every_module_is_in_a_layer():
    assert {path for layer in MAY_IMPORT for path in modules(layer)} == set(PACKAGE.rglob("*.py"))


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below_it(layer):
    names = [name for path in modules(layer) for name in imports(path) if name.startswith("validator.")]
    used = {layer_of(name.split(".")[1:]) for name in names}
    assert used - {layer} <= MAY_IMPORT[layer]
    assert MAY_IMPORT[layer] - {"templates"} <= set(list(MAY_IMPORT)[: list(MAY_IMPORT).index(layer)])


@pytest.mark.parametrize("layer", ["stats", "batches", "outcomes", "models", "summaries", "checks", "review", "render"])
def test_only_the_readers_know_data_frames_and_only_tests_know_the_oracles(layer):
    paths = [path for path in modules(layer) if path.name != "python_object.py"]  # a user's function takes a frame
    used = {name.split(".")[0] for path in paths for name in imports(path)}
    assert not used & {"pandas", "polars", "pyarrow", "pyspark", "sklearn", "statsmodels"}


def test_no_check_imports_another():
    areas = [path for path in (PACKAGE / "checks").glob("*/*.py") if path.parent.name != "shared"]
    checks = tuple(
        f"validator.checks.{path.parent.name}.{path.stem}." for path in areas if "@check(" in path.read_text()
    )
    assert len(checks) > 30
    assert [name for path in PACKAGE.rglob("*.py") for name in imports(path) if f"{name}.".startswith(checks)] == []


def test_every_cause_is_in_the_table_of_causes():
    assert sorted(CAUSES) == sorted(Cause)


def test_no_function_among_the_checks_has_more_than_sixty_lines():
    """From `def` to the last line: a check's declaration above it is prose, and does not count."""
    lengths = {
        f"{path.relative_to(PACKAGE)}: {node.name}": node.end_lineno - node.lineno + 1
        for path in modules("checks")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.FunctionDef)
    }
    assert len(lengths) > 100
    assert {name: length for name, length in lengths.items() if length > 60} == {}


def test_each_class_name_is_used_once():
    names = Counter(
        node.name
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


def modules_that_say(pattern):
    texts = {path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}
    return {name for name, text in texts.items() if re.search(pattern, text)}


def test_few_modules_know_the_rules_of_privacy_and_no_check_does():
    knowing = modules_that_say(r"least_rows|disclosure|\.privacy\b") | {
        path.relative_to(PACKAGE).as_posix() for path in (PACKAGE / "summaries/disclosure").glob("*.py")
    }
    assert len(knowing) <= 20
    assert [name for name in knowing if name.startswith("checks/")] == []
