import pytest
from cli.helpers import WARNS, cli, portfolio, run, signed_off

import validator
from validator.results import Results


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
    report.results.checks[place] = check.model_copy(update={"figure": check.figure.model_copy(update={"value": 0.9})})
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


def rerun_edited(tmp_path, capsys, edit, release=None, **now):
    """Write a pack whose results.json was edited, perhaps as another release's, and rerun it."""
    report = validator.validate(portfolio(tmp_path, segments=["product"]))
    content = report.results.model_dump()
    edit(content, {check["id"]: check for check in content["checks"]})
    if release:
        content["run"]["versions"]["model-validator"] = release
    validator.Report(Results.model_validate(content), report.origin).write(tmp_path / "out", "json")
    portfolio(tmp_path, segments=["product"], **now)
    return cli("verify", tmp_path / "out", "--rerun"), capsys.readouterr().out


def test_a_forged_sentence_is_found(tmp_path, capsys):
    code, shown = rerun_edited(tmp_path, capsys, lambda content, checks: content.update(conclusion="Flawless."))
    assert code == 1 and "differs: the text or charts of conclusion" in shown


def test_a_forged_sign_off_is_found(tmp_path, capsys):
    code, shown = rerun_edited(tmp_path, capsys, lambda content, checks: content.update(signed_off=True))
    assert code == 1 and "differs: the digest or the sign-off" in shown


def other_rules(content, checks):
    next(method for method in content["methods"] if method["id"] == "ks")["method"] += " Its decile is interpolated."
    checks["ks"]["values"]["decile"] = 11
    content["thresholds"]["auc"] = {"pass": {"at_least": 0.9}}
    checks["auc"]["status"] = content["verdict"] = "warn"


def test_an_older_releases_differences_are_put_down_to_the_rules_that_changed(tmp_path, capsys):
    code, shown = rerun_edited(tmp_path, capsys, other_rules, "0.9.0")
    reasons = {
        line.split()[2]: line.rpartition("(")[2] for line in shown.splitlines() if line.startswith("rule changed")
    }
    assert reasons == {
        "auc": "its thresholds changed)",
        "ks": "its method changed)",
        "the": "it follows from checks that changed or are new)",
    }
    assert code == 1 and "account for 3 of 3" in shown and "rerun it with release 0.9.0" in shown


def test_no_rule_excuses_a_figure_whose_method_is_the_same(tmp_path, capsys):
    def forged(content, checks):
        other_rules(content, checks)
        checks["brier"]["values"]["brier"] = 0.001

    code, shown = rerun_edited(tmp_path, capsys, forged, "0.9.0")
    assert code == 1 and "differs: brier on validation" in shown and "differs: the review" in shown


@pytest.mark.parametrize(("release", "now"), [(None, {}), ("0.9.0", {"seed": 4})])
def test_nor_any_difference_within_one_release_or_on_other_data(tmp_path, capsys, release, now):
    code, shown = rerun_edited(tmp_path, capsys, other_rules, release, **now)
    assert code == 1 and "rule changed" not in shown


def test_data_that_an_older_release_hashed_otherwise_is_not_called_changed(tmp_path, capsys):
    def by_rows(content, checks):
        content["inputs"][0] |= {"identified_by": "SHA-256 of its rows", "sha256": "0" * 64}

    code, shown = rerun_edited(tmp_path, capsys, by_rows, "0.9.0")
    assert code == 1 and "rule changed: input retail.csv cannot be compared" in shown


def test_what_a_release_merely_adds_is_no_difference(tmp_path, capsys):
    def fewer(content, checks):
        content["checks"].remove(checks["brier"])
        del content["thresholds"]["brier"], checks["auc"]["values"]["auc"]

    assert rerun_edited(tmp_path, capsys, fewer, "0.9.0")[0] == 0
    assert rerun_edited(tmp_path, capsys, fewer)[0] == 1


def test_a_pack_with_a_history_and_a_sign_off_is_rerun(tmp_path):
    run(portfolio(tmp_path, seed=4), tmp_path / "last", *WARNS)
    assert signed_off(portfolio(tmp_path), tmp_path / "out", "--previous", tmp_path / "last")["signed_off"]
    assert cli("verify", tmp_path / "out", "--rerun") == 0
