import os
import pty
import subprocess
import sys
from dataclasses import replace

import pytest
from cli.helpers import COMMAND, FAILS, WARNS, cli, contents, names, portfolio, process, run, stored

import validator
from validator.checks import catalogue
from validator.cli import console


@pytest.fixture
def config(tmp_path):
    return portfolio(tmp_path)


@pytest.mark.parametrize(
    ("settings", "verdict", "codes"), [([], "pass", (0, 0, 0)), (WARNS, "warn", (0, 1, 0)), (FAILS, "fail", (1, 1, 0))]
)
def test_the_exit_code_follows_the_verdict(config, tmp_path, settings, verdict, codes):
    out = tmp_path / "out"
    levels = [[], ["--fail-on", "warn"], ["--fail-on", "never"]]
    assert tuple(run(config, out, *settings, *level) for level in levels) == codes
    assert stored(out)["verdict"] == verdict
    assert names(out) == ["manifest.json", "results.json"]


def test_a_review_that_judged_nothing_does_not_exit_0(tmp_path):
    config = portfolio(tmp_path, skip={check: "Not wanted" for check in catalogue() if check != "classification"})
    assert run(config, tmp_path / "out") == 1
    assert stored(tmp_path / "out")["verdict"] == "not_assessed"


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["--set", "scor=pd"], "scor"),
        (["--set", "score=absent"], "absent"),
        (["--set", "dataset=absent.csv"], "absent.csv"),
        (["--format", "pptx"], "pptx"),
        (["--previous", "absent"], "absent"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(config, tmp_path, capsys, arguments, word):
    assert run(config, tmp_path / "out", *arguments) == 2
    message = capsys.readouterr().err
    assert word in message and "Traceback" not in message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("kind", [ZeroDivisionError, SystemExit])
def test_a_crash_exits_3_with_a_traceback_only_on_request(config, tmp_path, monkeypatch, capsys, kind):
    def crash(*arguments):
        raise kind(1)

    monkeypatch.setattr("validator.review.assess.assess", crash)
    assert run(config, tmp_path / "out") == 3
    assert "Traceback" not in capsys.readouterr().err
    assert run(config, tmp_path / "out", "--debug") == 3
    assert "Traceback" in capsys.readouterr().err


def test_a_crashed_check_exits_3_after_the_whole_report(config, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(catalogue(), "brier", replace(catalogue()["brier"], run=lambda case: 1 / 0))
    assert run(config, tmp_path / "out", *FAILS, formats="html") == 3
    statuses = {check["id"]: check["status"] for check in stored(tmp_path / "out")["checks"]}
    assert (statuses["brier"], statuses["auc"]) == ("error", "fail")
    shown = capsys.readouterr().err
    assert "brier crashed" in shown and "Traceback" not in shown
    assert cli("verify", tmp_path / "out") == 0
    assert run(config, tmp_path / "out", "--debug") == 3
    assert "Traceback" in capsys.readouterr().err


def test_whatever_stops_the_pdf_the_rest_is_written(config, tmp_path, monkeypatch, capsys):
    def full(*arguments):
        raise OSError("No space left on device")

    monkeypatch.setattr("validator.render.pdf.render_pdf", full)
    assert run(config, tmp_path / "out", formats="pdf,xlsx") == 3
    assert "No space left on device" in capsys.readouterr().err
    assert names(tmp_path / "out") == ["evidence.xlsx", "manifest.json", "results.json"]


@pytest.mark.parametrize("command", ["run", "batch"])
def test_a_pdf_leaves_no_temporary_file(config, tmp_path, command):
    (scratch := tmp_path / "scratch").mkdir()
    process(command, config, "--format", "pdf", "--set", "report.length=brief", cwd=tmp_path, TMPDIR=str(scratch))
    assert len(list(tmp_path.rglob("report.pdf"))) == 1
    assert names(scratch) == []


def test_without_pango_the_rest_is_written(config, tmp_path):
    (tmp_path / "weasyprint.py").write_text("raise OSError('cannot load library libpango-1.0-0')")
    done = process("run", config, cwd=tmp_path, PYTHONPATH=str(tmp_path))
    assert done.returncode == 3
    assert "install" in done.stderr and "pango" in done.stderr.lower() and "Traceback" not in done.stderr
    assert sorted(contents(tmp_path / "report")) == ["manifest.json", "report.html", "results.json"]
    assert cli("verify", tmp_path / "report") == 0


def loaded_by(*arguments):
    done = process(*arguments, PYTHONPROFILEIMPORTTIME="1")
    return done, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_and_a_config_error_load_no_numerical_library(config):
    done, modules = loaded_by("--help")
    assert done.returncode == 0 and "argparse" in modules
    assert not modules & {"pydantic", "numpy", "yaml", "rich"}
    done, modules = loaded_by("run", config, "--set", "scor=pd")
    assert done.returncode == 2 and "pydantic" in modules
    assert not modules & {"numpy", "polars", "pandas", "matplotlib", "weasyprint", "rich"}


def test_a_log_gets_plain_lines_in_which_labels_stay_text(tmp_path, capsys):
    config = portfolio(tmp_path, model={"name": "[bold]東京\x1b[2J"})
    assert run(config, tmp_path / "out") == 0
    out, err = capsys.readouterr()
    assert "[bold]東京\\x1b[2J" in out and "Discrimination" in out and "Verdict" in out
    assert "Writing the pack" in err
    assert "\x1b" not in out + err and "\r" not in out + err


def test_each_stage_says_how_far_the_run_is(config):
    lines = []
    results = validator.validate(config, progress=lines.append).results
    count = len(results.samples)
    assert lines[0] == "Reading data set 1 of 1"
    assert f"Summarising {results.samples[-1].name}, sample {count} of {count}" in lines


def test_a_terminal_gets_colour_and_labels_stay_text(monkeypatch):
    reader, writer = pty.openpty()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    with os.fdopen(writer, "w") as terminal, os.fdopen(reader, "rb", 0) as screen, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", terminal)
        patch.setattr(sys, "stderr", terminal)
        with console.progress() as progress:
            progress("[/reading] :smile:")
        console.table([("pass", "[/name]", "[red]remark\x1b[2J")])
        terminal.write("end\n")
        shown = b""
        while not shown.endswith(b"end\r\n"):
            shown += screen.read(65536)
    for text in (b"0:00:0", b"[/reading] :smile:", b"\x1b[32mPass", b"[/name]", b"[red]remark\\x1b[2J"):
        assert text in shown


def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "schema"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_small_commands(config, capsys):
    for arguments, word in [
        (["explain"], "hosmer_lemeshow"),
        (["explain", "auc"], "0.7"),
        (["schema"], '"properties"'),
        (["init", config.with_suffix(".csv")], "target:"),
    ]:
        assert cli(*arguments) == 0
        assert word in capsys.readouterr().out
    assert cli("explain", "aux") == 2
    with pytest.raises(SystemExit, match="0"):
        cli("--version")
    assert validator.__version__ in capsys.readouterr().out


def test_the_demo_verifies_and_spares_an_edited_config(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    demo = tmp_path / "demo"
    assert cli("demo", "--format", "json") == 0
    assert names(demo) == ["config.yaml", "loans.csv", "manifest.json", "results.json", "scorecard.csv"]
    assert cli("demo", "--type", "ccf", "--format", "json") == 0
    assert cli("verify", "demo") == cli("verify", "demo-ccf") == 0
    assert cli("demo", "--format", "json") == 0
    with (demo / "config.yaml").open("a") as file:
        file.write("# mine\n")
    before = contents(demo)
    assert cli("demo", "--format", "json") == 3
    assert "validator run demo/config.yaml" in capsys.readouterr().err
    assert contents(demo) == before
