"""A pass runs only when a check needs it, and every check names all that it reads."""

import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest
from reviews import FULL, book, pair, result, review, run
from threadpoolctl import threadpool_info

from validator import checks
from validator.checks import discovery
from validator.review import runner
from validator.summaries.base import Gathering
from validator.threads import one_blas_thread

DATA = pair(book(800, seed=1), book(800, seed=2, risk=1.6, shift=0.5))
EVERYTHING = {**FULL, "id": "id", "regression": "forward_lr"}
BUILT_IN = list(checks.catalogue())


def only(*kept):
    return [name for name in BUILT_IN if name not in kept]


@pytest.fixture(scope="module")
def whole_review():
    return review(DATA, **EVERYTHING)


@pytest.fixture
def passes_run(monkeypatch):
    """The module of each summary that was gathered."""
    modules, real = [], Gathering.need
    monkeypatch.setattr(Gathering, "need", lambda *args: modules.append(args[1].gather.__module__) or real(*args))
    return modules


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_check_alone_gives_what_it_gives_among_the_others(name, whole_review):
    alone = review(DATA, **EVERYTHING, skip=only(name))
    assert alone.checks == [one for one in whole_review.checks if one.id == name]


def test_the_auc_alone_needs_no_breakdown_and_no_regression(passes_run):
    review(DATA, **FULL, skip=only("auc"))
    assert {module.rpartition(".")[2] for module in passes_run}.isdisjoint(
        {"regression", "breakdowns", "features", "challengers"}
    )


def test_the_regression_is_fitted_for_one_of_its_checks_or_to_stand_in_for_the_score(passes_run):
    for config in ({"skip": only("wald")}, {"skip": only("auc"), "score": None}):
        passes_run.clear()
        review(DATA, **FULL, **config)
        assert "validator.summaries.regression" in passes_run


def test_a_summary_that_was_not_named_cannot_be_read(monkeypatch):
    forgetful = checks.check("auc", "AUC", method="", summaries=[])(lambda case: case.sample.cuts)
    monkeypatch.setattr(runner, "catalogue", lambda: {"auc": forgetful})
    assert "List it in the check's `summaries`" in result(run(DATA), "auc").summary


def test_two_built_in_checks_cannot_share_an_id(monkeypatch):
    twins = [checks.check("twin", "Twin", method="")(lambda case: None) for _ in range(2)]
    monkeypatch.setattr(discovery, "_built_in", lambda: twins)
    with pytest.raises(ValueError, match="Two checks have the id twin"):
        discovery.catalogue.__wrapped__()


def test_the_manual_s_check_by_a_new_column_works_as_written_and_is_safe(tmp_path):
    root = Path(__file__).parents[2]
    for package in ("validator", "templates"):
        shutil.copytree(root / package, tmp_path / package)
    manual = (root / "docs/architecture.md").read_text(encoding="utf-8")
    for path, code in re.findall(r"(?s)`(validator/\S+)`[^`]*```python\n(.*?)```", manual):
        (tmp_path / path).write_text(code, encoding="utf-8")
    for path, line in re.findall(r"(?m)^\| `(\S+\.py)` \| `(.*branch.*)` \|$", manual):
        source = tmp_path / "validator" / path
        beside_stage = re.compile(r'(?m)^(?=    (stage: |"stage": |ColumnRole\("stage"))')
        line = line.replace("\\|", "|")
        source.write_text(beside_stage.sub(f"    {line}\n", source.read_text("utf-8"), count=1), "utf-8")
    lines = [("north", 1, 40), ("north", 0, 960), ("south", 1, 30), ("south", 0, 470), ("Qqhill", 1, 1)]
    rows = [f"{branch},{y},{0.01 + row / 1e5}" for branch, y, count in lines for row in range(count)]
    (tmp_path / "loans.csv").write_text("\n".join(["office,y,pd", *rows]))
    (tmp_path / "config.yaml").write_text("{dataset: loans.csv, target: y, score: pd, branch: office}")
    command = [sys.executable, "-m", "validator", "run", "config.yaml", "--out", "pack", "--format", "json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    text = (tmp_path / "pack/results.json").read_text(encoding="utf-8")
    (found,) = [one for one in json.loads(text)["checks"] if one["id"] == "branches"]
    assert found["tables"]["branches"] == [
        {"branch": "(other)", "n": 501, "rate": 31 / 501},
        {"branch": "north", "n": 1000, "rate": 0.04},
    ]
    assert found["status"] == "warn"  # for the one row, which is judged by itself
    assert "Qqhill" not in text + done.stdout


def test_overlapping_reviews_leave_blas_as_they_found_it():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    started, first_ended = Event(), Event()

    def second_review():
        with one_blas_thread():
            started.set()
            first_ended.wait()
            return threads()

    before = threads()
    with ThreadPoolExecutor(1) as pool:
        with one_blas_thread():
            second = pool.submit(second_review)
            started.wait()
        first_ended.set()
        assert (second.result(), threads()) == ({1}, before)
