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


def test_a_forged_headline_is_found_though_the_values_are_true(tmp_path, capsys):
    report = validator.validate(portfolio(tmp_path))
    place, check = next((place, check) for place, check in enumerate(report.checks) if check.id == "auc")
    report.checks[place] = check.model_copy(update={"figure": check.figure.model_copy(update={"value": 0.9})})
    report.write(tmp_path / "out", "json")
    assert cli("verify", tmp_path / "out", "--rerun") == 1
    assert "leading figure was 0.9" in capsys.readouterr().out


def test_the_option_may_come_before_the_folder(tmp_path, capsys):
    run(portfolio(tmp_path), tmp_path / "out")
    assert cli("verify", "--rerun", tmp_path / "out") == 0
    assert "same figures" in capsys.readouterr().out
    assert cli("verify", "--rerun") == 2


def test_a_rerun_asks_for_no_path_that_the_figures_do_not_need(tmp_path):
    run(portfolio(tmp_path), tmp_path / "out", "--set", f"report.templates={tmp_path}")
    assert cli("verify", tmp_path / "out", "--rerun") == 0


def test_a_rerun_takes_the_packs_engine_unless_told(tmp_path, capsys):
    report = validator.validate(portfolio(tmp_path))
    results = report.results.model_copy(update={"run": report.results.run.model_copy(update={"engine": "other"})})
    validator.Report(results, report.origin).write(tmp_path / "out", "json")
    assert cli("verify", tmp_path / "out", "--rerun") == 2
    assert "no engine 'other'" in capsys.readouterr().err
    assert cli("verify", tmp_path / "out", "--rerun", "--engine", "local") == 0
