import multiprocessing
import os
import shutil
import threading
import zipfile

import pytest
from cli.helpers import cli, contents, names, portfolio, run, stored

from validator.pack.inventory import latest_packs

ALWAYS_FAILS = {"auc": {"pass": {"at_least": 0.99}, "warn": {"at_least": 0.98}}}


def batch(configs, out, *arguments):
    return cli("batch", *configs, "--out", out, "--format", "json", *arguments)


def inventory(out):
    return {model["config"]: model for model in stored(out, "index.json")["models"]}


def test_a_pattern_that_no_shell_expanded(tmp_path):
    folder = tmp_path / "models [2026]"
    for name in ("loans", "cards"):
        portfolio(folder, name)
    assert batch([folder / "*.yaml", folder / "old-?.yaml"], tmp_path / "out", "--jobs", 1) == 2
    codes = [(name, model["exit_code"]) for name, model in inventory(tmp_path / "out").items()]
    assert codes == [("cards", 0), ("loans", 0), ("old-?", 2)]


def test_bad_configs_and_data_spare_the_other_models(tmp_path, capsys):
    out = tmp_path / "out"
    configs = [
        portfolio(tmp_path, "sound"),
        portfolio(tmp_path, "typo", scor="pd"),
        tmp_path / "absent.yaml",
        portfolio(tmp_path, "shifted", score="loan"),
        portfolio(tmp_path, "weak", thresholds=ALWAYS_FAILS),
    ]
    assert batch(configs, out) == 2
    models = inventory(out)
    assert [(name, model["exit_code"], model["verdict"]) for name, model in models.items()] == [
        ("sound", 0, "pass"),
        ("typo", 2, None),
        ("absent", 2, None),
        ("shifted", 2, None),
        ("weak", 1, "fail"),
    ]
    assert "scor" in models["typo"]["error"]
    assert models["weak"]["findings"][0]["id"] == stored(out / "weak")["findings"][0]["id"]
    assert "auc" in [figure["check"] for figure in models["sound"]["figures"]]
    assert models["sound"]["files"]["results.json"] == "sound/results.json"
    assert cli("verify", out / "sound") == 0
    assert "BORROWER" in capsys.readouterr().err
    files = contents(out)
    with zipfile.ZipFile(out / "index.xlsx") as workbook:
        files["index.xlsx"] = workbook.read("xl/sharedStrings.xml")
    for content in files.values():
        assert b"Retail PD" in content
        assert b"BORROWER" not in content and os.fsencode(tmp_path) not in content


def test_a_killed_worker_is_replaced(tmp_path):
    """The first config is a named pipe, so its worker waits there to be killed."""
    os.mkfifo(pipe := tmp_path / "stuck.yaml")
    out = tmp_path / "out"

    def kill_the_reader():
        with pipe.open("w"):
            (worker,) = multiprocessing.active_children()
            worker.kill()

    threading.Thread(target=kill_the_reader, daemon=True).start()
    assert batch([pipe, portfolio(tmp_path)], out, "--jobs", "1") == 3
    models = inventory(out)
    assert "killed" in models["stuck"]["error"]
    assert models["retail"]["verdict"] == "pass"


def test_each_model_is_compared_with_its_own_last_review(tmp_path, capsys):
    old, new, out = portfolio(tmp_path, "old"), portfolio(tmp_path, "new"), tmp_path / "out"
    assert cli("run", old, "--out", out / "old", "--format", "json") == 0
    assert batch([old, new], out, "--previous", out, "--set", "review.period=Second", "--jobs", "1") == 0
    assert [review["period"] for review in stored(out / "old")["changes"]["reviews"]][-1:] == ["Second"]
    assert stored(out / "new")["changes"] is None
    assert "first review" in capsys.readouterr().err


def test_clashing_stems_are_refused(tmp_path, capsys):
    assert batch([portfolio(tmp_path / "a", "pd"), portfolio(tmp_path / "b", "PD")], tmp_path / "out") == 2
    assert "would both write" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_the_users_own_index_is_kept(tmp_path):
    config = portfolio(tmp_path)
    (tmp_path / "index.html").write_text("mine")
    before = contents(tmp_path)
    assert batch([config], tmp_path) == 3
    assert contents(tmp_path) == before


def test_the_inventory_hides_neither_an_override_nor_a_finding_that_was_not_retested(tmp_path):
    old, out = tmp_path / "old", tmp_path / "out"
    run(portfolio(tmp_path, "skipped", thresholds=ALWAYS_FAILS), old / "skipped")
    override = {"check": "auc", "status": "pass", "reason": "Agreed", "approver": "Committee"}
    configs = [
        portfolio(tmp_path, "skipped", skip=["auc"]),
        portfolio(tmp_path, "excused", thresholds=ALWAYS_FAILS, review={"overrides": [override]}),
    ]
    assert batch(configs, out, "--previous", old, "--set", "review.period=Second", "--jobs", "1") == 0
    models, page = inventory(out), (out / "index.html").read_text(encoding="utf-8")
    assert [(finding["id"], finding["retested"]) for finding in models["skipped"]["findings"]] == [("WEAK", False)]
    assert (models["excused"]["verdict"], models["excused"]["computed_verdict"]) == ("pass", "fail")
    assert "Open, not shown to be resolved" in page and page.count("Overridden from") == 1


def test_a_model_that_misses_batches_keeps_its_history_and_open_findings(tmp_path):
    late, other = portfolio(tmp_path, "late", thresholds=ALWAYS_FAILS), tmp_path / "other.yaml"
    run(late, tmp_path / "Q1/late", "--set", "review.period=Q1")

    def quarter(number, *configs):
        last, out = tmp_path / f"Q{number - 1}", tmp_path / f"Q{number}"
        batch(configs, out, "--previous", last, "--set", f"review.period=Q{number}")
        shutil.rmtree(last)  # only the last batch is needed
        return out

    (tmp_path / "late.csv").unlink()
    model = inventory(quarter(2, late))["late"]
    assert (model["exit_code"], model["verdict"], model["id"]) == (2, None, "PD-1")
    assert [(finding["id"], finding["retested"]) for finding in model["findings"]] == [("WEAK", False)]
    assert cli("verify", quarter(3, other) / "_earlier/late") == 0
    out = quarter(4, portfolio(tmp_path, "late", thresholds=ALWAYS_FAILS))
    changes = stored(out / "late")["changes"]
    assert [review["period"] for review in changes["reviews"]] == ["Q1", "Q4"] and changes["recurring"] == ["WEAK"]
    assert names(out) == ["index.html", "index.json", "index.xlsx", "late"]


def test_an_altered_pack_is_still_refused_a_batch_later(tmp_path):
    config = portfolio(tmp_path)
    run(config, tmp_path / "Q1/retail")
    (tmp_path / "Q1/retail/manifest.json").write_text("{}")
    assert batch([config], tmp_path / "Q2", "--previous", tmp_path / "Q1") == 2
    assert batch([config], tmp_path / "Q3", "--previous", tmp_path / "Q2") == 2


@pytest.mark.parametrize(("own", "carried", "latest"), [(1, 2, "_earlier/retail"), (2, 1, "retail"), (1, 1, "retail")])
def test_of_a_pack_and_a_carried_one_the_later_is_followed(tmp_path, monkeypatch, own, carried, latest):
    for folder, time in (("retail", own), ("_earlier/retail", carried)):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(time))
        run(portfolio(tmp_path), tmp_path / "out" / folder)
    assert latest_packs(tmp_path / "out") == {"retail": tmp_path / "out" / latest}
