import pytest

from validator.config.load import load
from validator.config.thresholds import Rules
from validator.errors import ConfigError

BASE = "dataset: loans.csv\ntarget: default\nscore: pd\n"


@pytest.fixture
def rules():
    return {
        "auc": Rules({"pass": {"at_least": 0.7}, "warn": {"at_least": 0.6}}),
        "ks": Rules({"pass": {"at_least": 40, "at_most": 70}, "top_deciles": 3}, scale=(0, 100)),
        "grades": Rules(
            {"alpha": 0.05, "correlation": None, "tolerance": 0.25, "literal": False},
            strict={"tolerance": 0.0, "literal": True},
        ),
        "brier": Rules(),
    }


@pytest.fixture
def job(tmp_path, rules):
    """Loads these lines from a file. Unless `base` is changed they start on line 4."""

    def write_and_load(text="", *settings, base=BASE, **options):
        (tmp_path / "model.yaml").write_text(base + text, encoding="utf-8")
        return load(tmp_path / "model.yaml", rules, settings, **options)

    return write_and_load


@pytest.fixture
def fault(job):
    def message(*arguments, **options):
        with pytest.raises(ConfigError) as caught:
            job(*arguments, **options)
        return str(caught.value)

    return message
