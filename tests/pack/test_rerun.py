import pytest
from cli.helpers import WARNS, cli, portfolio, run

import validator


def test_a_rerun_repeats_the_settings_and_finds_changed_data(tmp_path, capsys):
    out = tmp_path / "out"
    run(portfolio(tmp_path), out, *WARNS)
    assert cli("verify", out, "--rerun") == 0
    assert "same figures" in capsys.readouterr().out
    portfolio(tmp_path, seed=4)
    assert cli("verify", out) == 0
    assert cli("verify", out, "--rerun") == 1
    shown = capsys.readouterr().out
    assert "changed: input retail.csv" in shown and "differs: auc on validation: auc was" in shown


def test_a_config_elsewhere_is_named_and_compared(tmp_path, capsys):
    config, out = portfolio(tmp_path / "configs"), tmp_path / "packs/q3"
    run(config, out)
    assert cli("verify", out, "--rerun") == 2
    assert "--rerun CONFIG" in capsys.readouterr().err
    assert cli("verify", out, "--rerun", config) == 0
    config.write_text(config.read_text() + "# edited\n")
    assert cli("verify", out, "--rerun", config) == 1
    assert "changed: config file retail.yaml" in capsys.readouterr().out


def test_an_absolute_path_must_be_given_again(tmp_path, capsys):
    config, out = portfolio(tmp_path), tmp_path / "out"
    setting = ["--set", f"dataset={portfolio(tmp_path / 'q3', seed=4).with_suffix('.csv')}"]
    run(config, out, *setting)
    assert cli("verify", out, "--rerun") == 2
    assert "--set dataset=" in capsys.readouterr().err
    assert cli("verify", out, "--rerun", *setting) == 0


def test_without_its_config_file_a_pack_is_rerun_from_its_own_record(tmp_path, monkeypatch):
    config = portfolio(tmp_path, segments=["product"])
    run(config, tmp_path / "out", *WARNS)
    config.unlink()
    monkeypatch.chdir(tmp_path)
    assert cli("verify", "out", "--rerun") == 0


@pytest.mark.parametrize(("shift", "code"), [(1e-13, 0), (1e-6, 1)])
def test_a_forged_figure_passes_the_hashes_but_not_the_rerun(tmp_path, shift, code):
    report = validator.validate(portfolio(tmp_path))
    next(check for check in report.checks if check.id == "auc").values["auc"] += shift
    report.write(tmp_path / "out", "json")
    assert cli("verify", tmp_path / "out") == 0
    assert cli("verify", tmp_path / "out", "--rerun") == code
