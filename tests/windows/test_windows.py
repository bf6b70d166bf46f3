"""Faults that only Windows has. .ci/windows runs these."""

import subprocess

from cli.helpers import COMMAND, contents, portfolio, run


def test_an_open_file_is_named_and_its_pack_stays(tmp_path, capsys):
    out = tmp_path / "out"
    run(portfolio(tmp_path), out, formats="xlsx")
    before = contents(out)
    with (out / "results.json").open():
        assert run(portfolio(tmp_path, seed=3), out, formats="xlsx") == 3
    assert "results.json is open in another program" in capsys.readouterr().err
    assert contents(out) == before


def test_a_closed_pipe_changes_no_exit_code():
    with subprocess.Popen([*COMMAND, "explain"], stdout=subprocess.PIPE) as command:
        command.stdout.close()
    assert command.returncode == 0
