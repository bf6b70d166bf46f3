"""The commented config, the schema and the reference page stay in step with the settings."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from validator import checks, validate
from validator.config import model
from validator.config.load import load, public
from validator.config.schema import schema
from validator.demo import write_demo

ROOT = Path(__file__).parents[2]
COMMENTED = ROOT / "configs" / "commented.yaml"
KEYS = {
    field.alias or key
    for settings in [*model.Settings.__subclasses__(), *model.ModelFile.__subclasses__()]
    if settings is not model.Job
    for key, field in settings.model_fields.items()
}


def test_the_schema_file_is_current():
    shipped = json.loads((ROOT / "configs" / "schema.json").read_text(encoding="utf-8"))
    assert shipped == schema(checks.rules()), "Run: validator schema > configs/schema.json"


def test_the_schema_takes_short_and_long_forms():
    editor = jsonschema.Draft202012Validator(schema(checks.rules()))
    editor.validate(yaml.safe_load(COMMENTED.read_text(encoding="utf-8")))
    editor.validate(public(load(COMMENTED, checks.rules())))
    short = {"dataset": "a.csv", "target": "y", "score": "pd", "features": "x", "skip": ["ks"], "samples": {"a": "a"}}
    editor.validate(short)
    for wrong in ({"scor": "pd"}, {"date": {"column": "d", "period": "week"}}, {"thresholds": {"auc": {"pas": {}}}}):
        assert not editor.is_valid(short | wrong)


@pytest.mark.parametrize("policy", ["standard", "strict"])
def test_the_built_in_thresholds_are_ones_that_a_user_could_type(policy):
    job = load(COMMENTED, checks.rules(), [f"policy={policy}"])
    assert load(public(job), checks.rules()).thresholds == job.thresholds


def test_every_key_is_in_the_commented_config_and_the_reference():
    assert KEYS - set(re.findall(r"(\w+):", COMMENTED.read_text(encoding="utf-8"))) == set()
    reference = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    code = " ".join(re.findall(r"`+([^`]+)`+", reference))
    assert KEYS - set(re.findall(r"\w+", code)) == set()


def test_the_commented_config_runs_on_the_demos_data(tmp_path):
    data = write_demo(tmp_path).with_name("loans.csv")
    report = validate(COMMENTED, settings=[f"dataset.path={data}"])
    assert "broker" in report.results.findings[0].title
    assert "error" not in {check.status for check in report.checks}


def test_the_filed_review_answers_findings_that_the_demo_has_and_the_next_carries_them(tmp_path):
    data = [f"dataset={write_demo(tmp_path).with_name('loans.csv')}"]
    first = validate(ROOT / "configs/filed/review.yaml", settings=data)
    assert all(finding.owner for finding in first.results.findings) and len(first.results.findings) == 3
    first.write(tmp_path / "first", "json")
    second = validate(ROOT / "configs/filed/next-year.yaml", settings=data, previous=tmp_path / "first")
    assert {finding.owner for finding in second.results.findings} == {"Retail Credit Risk"}
