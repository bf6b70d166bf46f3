"""A pass runs only when a check needs it, and every check names all that it reads."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import numpy as np
import pytest
from reviews import FULL, book, pair, result, review, run
from threadpoolctl import threadpool_info

from validator import checks
from validator.checks import discovery
from validator.engines.blas import one_blas_thread
from validator.review import runner
from validator.summaries.base import Gathering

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


def test_the_manual_s_new_summary_and_check_work_as_written(monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8")
    source = "\n".join(re.findall(r"(?s)```python\n(.*?)```", manual))
    names = {}
    exec(source.replace("from validator.summaries.unscored import unscored_by_challenger", ""), names)
    with_it = checks.catalogue() | {"challenger_coverage": names["challenger_coverage"]}
    for module in (runner, discovery):
        monkeypatch.setattr(module, "catalogue", lambda: with_it)
    data = book(1000).assign(rival=lambda rows: np.where(rows.index < 80, np.nan, rows.rival))
    coverage = result(review(data, challenger="rival"), "challenger_coverage")
    assert (coverage.status, coverage.summary) == ("warn", "rival leaves 8.00% of observations unscored.")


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
