"""The second process: it gives the same bytes, its death costs only time, and it outlives nobody."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from render import sample

from validator import Report
from validator.cli.process import PREPARE_HTML, PREPARE_PDF
from validator.pack.store import Origin
from validator.render.charts import draw
from validator.worker import Worker

AT_ONCE = "os:getpid"
# Its worker says that it is busy, on a pipe that then closes only when the worker ends.
CALLER = """
import sys
from contextlib import closing
from validator.worker import Worker
with closing(Worker("os:getpid")) as worker:
    busy = f"pipe = open({sys.argv[1]!r}, 'w'); print('busy', file=pipe, flush=True)\\nwhile True: pass"
    worker.start("builtins:exec", busy)
    worker.result()
"""


@pytest.fixture(scope="module")
def report():
    return Report(sample.results(), Origin(name="", files={}, settings=[]))


@pytest.fixture(scope="module")
def alone(report):
    return report.render("html,pdf").files


def test_a_call_is_made_elsewhere_and_can_wait_for_more():
    with closing(Worker(AT_ONCE)) as first, closing(Worker(AT_ONCE)) as second:
        first.start("os:getpid")
        second.start("validator.worker:receive")
        second.send({"rows": 3})
        assert first.result() not in (None, os.getpid())
        assert second.result() == {"rows": 3}


def test_nothing_waits_on_the_workers_standard_input():
    """On Windows, loading a library would hang behind such a read."""
    with closing(Worker(AT_ONCE)) as worker:
        worker.start("os:fstat", 0)
        assert os.path.samestat(worker.result(), Path(os.devnull).stat())


@pytest.mark.parametrize("call", [("builtins:int", "x"), ("os:_exit", 9), ("builtins:print", "not an answer")])
def test_a_failure_gives_no_result_and_prints_nothing(call, capfd):
    with closing(Worker(AT_ONCE)) as worker:
        worker.start(*call)
        assert worker.result() is None
    assert capfd.readouterr() == ("", "")


def test_the_worker_prints_the_same_bytes(report, alone, monkeypatch):
    monkeypatch.setattr("validator.render.pdf.print_page", None)  # so this process cannot
    with closing(Worker(PREPARE_PDF)) as worker:
        assert report.render("html,pdf", worker).files == alone


def test_with_no_pdf_it_makes_the_same_page(report, alone, monkeypatch):
    monkeypatch.setattr(draw, "chart_svg", None)  # so this process cannot
    with closing(Worker(PREPARE_HTML)) as worker:
        assert report.render("html", worker).files["report.html"] == alone["report.html"]


@pytest.mark.parametrize("format", ["html", "pdf"])
def test_without_a_living_worker_the_file_is_the_same(report, alone, format):
    with closing(Worker("os:no_such_function")) as worker:
        assert report.render(format, worker).files[f"report.{format}"] == alone[f"report.{format}"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_busy_worker_ends_with_its_caller_and_leaves_no_file(tmp_path, stop):
    os.mkfifo(tmp_path / "pipe")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    command = [sys.executable, "-c", CALLER, str(tmp_path / "pipe")]
    with (
        subprocess.Popen(
            command,
            env=os.environ | {"TMPDIR": str(scratch)},
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a job in the background ignores it
        ) as caller,
        (tmp_path / "pipe").open() as pipe,
    ):
        assert pipe.readline() == "busy\n" and list(scratch.iterdir())
        os.killpg(caller.pid, stop)
        assert pipe.read() == ""
    assert list(scratch.iterdir()) == []
