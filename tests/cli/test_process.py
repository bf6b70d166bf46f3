"""The command as a process: its streams, Ctrl-C and its cores."""

import gc
import logging
import os
import signal
import subprocess
import sys
import threading
from importlib import import_module

import pytest
from cli.helpers import COMMAND, cli, portfolio, process, run

from validator.threads import MANY_VALUES, cpu_quotas, threaded_if_large, usable_cores


@pytest.mark.parametrize("redirection", [">&- 2>&- <&-", "1</dev/null 2>/dev/full"])
def test_closed_streams_change_neither_the_pack_nor_the_exit_code(tmp_path, redirection):
    command = [*COMMAND, "run", portfolio(tmp_path), "--format", "json"]
    assert subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", *command], cwd=tmp_path).returncode == 0
    assert cli("verify", tmp_path / "report") == 0


def test_output_lost_to_a_full_disk_is_an_error():
    done = subprocess.run(["sh", "-c", '"$@" >/dev/full', "sh", *COMMAND, "schema"], capture_output=True, text=True)
    assert done.returncode == 3 and "Cannot write to standard output" in done.stderr


def test_a_notebooks_chart_backend_is_not_needed(tmp_path):
    done = process("run", portfolio(tmp_path), "--format", "html", cwd=tmp_path, MPLBACKEND="no_such_backend")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("reaction", ["pass", "raise ImportError from None"])
def test_ctrl_c_stops_the_run_though_a_library_catches_it(tmp_path, reaction):
    script = f"""if True:
        import signal, sys
        import validator.render.pdf
        from validator.cli import main
        def render(*arguments):
            try:
                signal.raise_signal(signal.SIGINT)
            except BaseException:
                {reaction}
            return b"a PDF that lacks a chart"
        validator.render.pdf.render_pdf = render
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.exit(main())
    """
    command = [sys.executable, "-c", script, "run", portfolio(tmp_path), "--format", "pdf"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 130 and done.stderr.endswith("Interrupted.\n")
    assert not (tmp_path / "report").exists()


def test_a_call_from_python_leaves_the_process_as_it_was(tmp_path):
    def state():
        logger = logging.getLogger("validator")
        return gc.get_threshold(), signal.getsignal(signal.SIGINT), dict(os.environ), logger.level, logger.handlers[:]

    for library in ("polars", "threadpoolctl"):  # each sets a variable of its own when it is first imported
        import_module(library)
    before = state()
    assert run(portfolio(tmp_path), tmp_path / "out", "--debug") == 0
    assert state() == before


def test_only_the_cores_that_the_process_may_use_count():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert usable_cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize(
    ("membership", "files", "quotas"),
    [
        ("0::/jobs/7", {"jobs/7/cpu.max": "max 100000", "jobs/cpu.max": "250000 100000"}, [3]),
        ("0::/", {"cpu.max": "50000 100000"}, [1]),
        # A container sees its own group at the mount point, under whatever path the host knows it.
        ("4:cpu,cpuacct:/pod", {"cpu,cpuacct/cpu.cfs_quota_us": "400", "cpu,cpuacct/cpu.cfs_period_us": "100"}, [4]),
        ("4:cpu:/\n3:memory:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, []),
    ],
)
def test_a_control_groups_quota_is_read(tmp_path, membership, files, quotas):
    for name, text in {"cgroup": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert list(cpu_quotas(tmp_path / "cgroup", tmp_path)) == quotas


@pytest.mark.parametrize(("values", "in_threads"), [(3 * MANY_VALUES, True), (3 * MANY_VALUES - 1, False)])
def test_only_large_items_go_to_threads_and_all_come_back_in_order(values, in_threads):
    answers = threaded_if_large(lambda item: (item, threading.get_ident()), "abc", values)
    items, threads = zip(*answers, strict=True)
    assert items == ("a", "b", "c")
    assert (threading.get_ident() not in threads) == in_threads
