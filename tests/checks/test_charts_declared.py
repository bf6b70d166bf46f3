"""No chart goes untested: one named `roc` needs a `test_roc_chart...` in a `test_charts_*.py` file."""

import ast
import re
from pathlib import Path

from reviews import FULL, book, pair, review

import validator


def names_in_source():
    """The name in each call of `Chart`, or of a helper whose own name ends in `chart`."""
    for path in (Path(validator.__file__).parent / "checks").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func).lower().endswith("chart"):
                names = [keyword.value for keyword in node.keywords if keyword.arg == "name"]
                yield from (name.value for name in names if isinstance(name, ast.Constant))


def test_every_chart_has_a_test():
    results = review(pair(book(600), book(600, seed=2)), **FULL)
    drawn = {chart.name for one in results.checks for chart in one.charts}
    declared = set(names_in_source())
    assert "roc" in drawn & declared

    files = Path(__file__).parents[1].rglob("test_charts_*.py")
    tests = "\n".join(path.read_text(encoding="utf-8") for path in files)
    tested = set(re.findall(r"^def test_(\w+?)_chart", tests, re.MULTILINE))
    assert (drawn | declared) - tested == set()
