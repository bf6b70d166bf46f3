"""The demos of an LGD, a CCF and an amount, from `init` to a verified pack and the inventory."""

import json
from pathlib import Path

import pandas as pd
import pytest
import yaml

from validator import validate
from validator.checks.explain import explain
from validator.cli import main
from validator.demo import write_demo
from validator.sources.proposal import propose

CCF_PARTS = ["the large-loan segment", "product = overdraft"]  # the largest hold overdrafts, and chance adds to that


@pytest.mark.parametrize(
    ("model_type", "titles"),
    [
        ("lgd", ["Estimated LGD understates losses for collateral = vehicle"]),
        ("ccf", [f"Estimated CCF understates drawdowns for {part}" for part in CCF_PARTS]),
        ("amount", []),
    ],
)
def test_each_demo_tells_its_story_and_its_pack_reruns(tmp_path, model_type, titles):
    assert main(["demo", "--type", model_type, "--out", str(tmp_path), "--format", "json"]) == 0
    results = json.loads((tmp_path / "results.json").read_bytes())
    assert [finding["title"] for finding in results["findings"]] == titles
    assert main(["verify", str(tmp_path), "--rerun", str(tmp_path / "config.yaml")]) == 0


def test_the_shipped_config_runs_and_the_next_review_follows_it(tmp_path):
    config = Path(__file__).parents[2] / "configs" / "lgd.yaml"
    data = f"dataset={write_demo(tmp_path, 'lgd').with_name('recoveries.csv')}"
    validate(config, settings=[data, "review.period=first"]).write(tmp_path / "first", "json")
    second = validate(config, settings=[data, "review.period=second"], previous=tmp_path / "first").results
    assert second.changes.recurring == [finding.id for finding in second.findings] != []
    assert "Generalised AUC" in [past.figure.label for past in second.changes.reviews[0].figures]


def test_the_inventory_gives_the_type(tmp_path):
    main(["batch", str(write_demo(tmp_path, "ccf")), "--out", str(tmp_path / "all"), "--format", "json", "--jobs", "1"])
    assert json.loads((tmp_path / "all" / "index.json").read_bytes())["models"][0]["type"] == "ccf"
    assert ">CCF<" in (tmp_path / "all" / "index.html").read_text(encoding="utf-8")


RATES = [k / 50 for k in range(50)]
AMOUNTS = [100 * rate for rate in RATES]
FLAGS = [k % 7 == 0 for k in range(50)]


@pytest.mark.parametrize(
    ("columns", "model_type", "target", "score"),
    [
        ({"LGD_Realized": RATES, "LGD": RATES}, "lgd", "LGD_Realized", "LGD"),
        ({"ccf": RATES, "ccf_pred": RATES}, "ccf", "ccf", "ccf_pred"),
        ({"lgd": RATES, "predicted": RATES}, "lgd", "lgd", "predicted"),
        ({"lgd": RATES, "score": RATES}, "lgd", "lgd", "score"),
        ({"loss_rate": RATES, "predicted_lgd": RATES}, "lgd", "loss_rate", "predicted_lgd"),
        ({"actual": RATES, "predicted": RATES}, "lgd", "actual", "predicted"),
        ({"actual": AMOUNTS, "forecast": AMOUNTS}, "amount", "actual", "forecast"),
        ({"obs_lgd": AMOUNTS, "est_lgd": RATES}, "lgd", {"column": "obs_lgd", "percent": True}, "est_lgd"),
        ({"default": FLAGS, "pd": RATES, "lgd": RATES, "lgd_realised": RATES}, None, "default", "pd"),
        ({"default": FLAGS, "predicted": RATES, "actual_income": AMOUNTS}, None, "default", "predicted"),
    ],
)
def test_init_recognises_a_realised_value_and_its_estimate(tmp_path, columns, model_type, target, score):
    pd.DataFrame(columns).to_csv(tmp_path / "book.csv", index=False)
    config = yaml.safe_load(propose(tmp_path / "book.csv"))
    assert (config["model"].get("type"), config["target"], config["score"]) == (model_type, target, score)


def test_explain_says_which_types_a_check_serves():
    assert "Types of model: lgd, ccf and amount." in explain("gauc")
    assert "Types of model: pd." in explain("adverse_impact")
    assert "t-test" in explain("segments").split("For lgd, ccf and amount: ")[1]
