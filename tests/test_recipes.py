"""Each recipe is followed as its page prints it, and what the page says to read must be there."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from validator import Report
from validator.cli import main
from validator.results import AREAS

ROOT = Path(__file__).parents[1]
RECIPES = sorted(ROOT.glob("docs/recipes/*.md"))
BLOCK_OR_PROSE = re.compile(r"(?s)```(\w+)\n(.*?)```|(.+?)(?=```|\Z)")
STATUSES = {"passes": "pass", "warns": "warn", "fails": "fail", "is inconclusive": "inconclusive", "shows": "info"}
READING = re.compile(rf"In ([A-Z][a-z ]+), `(\w+)` ({'|'.join(STATUSES)})(.*)")
FIGURE = re.compile(r"\b\d+(?:[.,]\d+)*%?")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "sample_reports")
        runpy.run_path(str(ROOT / "sample_reports/recipe_data.py"))["write"](folder)
    return folder


def run_command(line):
    """The report that the command writes or verifies. The PDF, which is slow, is tested elsewhere."""
    program, command, *arguments = shlex.split(line)
    assert program == "validator"
    if command == "verify":
        assert main([command, *arguments]) == 0
        return Report.open(arguments[0])
    code = main([command, *arguments, "--format", "html"])
    report = Report.open(arguments[arguments.index("--out") + 1] if "--out" in arguments else "report")
    assert code == (report.verdict == "fail")
    assert [one.id for one in report.checks if one.status == "error"] == []
    return report


def confirm(prose, report):
    for area, check, verb, rest in READING.findall(prose):
        result = [one for one in report.checks if one.id == check][-1]
        assert (check, AREAS[result.area], result.status) == (check, area, STATUSES[verb])
        assert set(FIGURE.findall(rest)) <= set(FIGURE.findall(result.summary)), result.summary
    assert set(re.findall(r"The verdict is (\w+)", prose)) <= {report.verdict}
    assert set(re.findall(r"`([A-Z]{2}[A-Z0-9/-]+)`", prose)) <= {one.id for one in report.results.findings}


def follow(page, data):
    """Do what the page says, in its order, and return the last report."""
    report = config = named_file = None
    for language, block, prose in BLOCK_OR_PROSE.findall(page.read_text(encoding="utf-8")):
        if prose:
            named_file = next(iter(re.findall(r"`(\w+\.csv)`", prose)), None)
            if report:
                confirm(prose, report)
        elif language == "csv":
            shutil.copy(data / named_file, named_file)
            assert Path(named_file).read_text().splitlines()[0] == block.splitlines()[0]
        elif language == "yaml" and block.startswith("# "):
            config = Path(block.splitlines()[0].removeprefix("# "))
            config.write_text(block)
        elif language == "yaml":
            config.write_text(config.read_text() + block.replace("THE DIGEST", report.results.digest))
        else:
            for line in block.splitlines():
                report = run_command(line)
    return report


@pytest.mark.parametrize("page", RECIPES, ids=lambda page: page.stem)
def test_a_recipe_gives_what_its_page_says(page, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    assert len(READING.findall(text)) == text.count("\n- **")  # no question goes unchecked
    assert "The verdict is " in text

    results = follow(page, data).results

    assert results.signed_off == ("sign_off:" in text)
    assert (results.changes is not None) == bool(re.search(r"(?m)^validator .*--previous", text))
