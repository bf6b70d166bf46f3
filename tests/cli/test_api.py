import html

import pandas as pd
import pytest
from cli.helpers import contents, portfolio

import validator
from validator.pack.store import read_manifest

CONFIG = {"target": "default", "score": "pd"}


@pytest.fixture
def frame(tmp_path):
    return pd.read_csv(portfolio(tmp_path).with_suffix(".csv"))


def test_a_frame_and_a_file_give_the_same_table(frame, tmp_path):
    report = validator.validate(CONFIG, frame)
    table = report.to_frame()
    pd.testing.assert_frame_equal(table, validator.validate(tmp_path / "retail.yaml").to_frame())
    auc = next(check for check in report.checks if check.id == "auc")
    assert table.set_index("id").loc["auc", ["status", "value"]].tolist() == ["pass", auc.values["auc"]]
    assert report.verdict == "pass"


@pytest.mark.parametrize(
    ("samples", "roles"),
    [
        ({}, ["development", "validation"]),
        ({"samples": {"train": {}, "later": {"role": "development"}}}, ["validation", "development"]),
    ],
)
def test_a_mapping_names_the_samples(frame, samples, roles):
    report = validator.validate(CONFIG | samples, {"train": frame[:1000], "later": frame[1000:]})
    found = {sample.name: (sample.role, sample.rows_read) for sample in report.results.samples}
    assert found == {"train": (roles[0], 1000), "later": (roles[1], 500)}


def test_faults_raise_the_public_errors(frame):
    with pytest.raises(validator.ConfigError, match="scor"):
        validator.validate({"target": "default", "scor": "pd"}, frame)
    with pytest.raises(validator.DataError, match="pd"):
        validator.validate(CONFIG, frame.assign(pd=-frame.pd))
    for samples in ({}, {"dev": frame, "train": frame}):
        with pytest.raises(validator.ConfigError, match="samples"):
            validator.validate(CONFIG, samples)
    with pytest.raises(validator.ConfigError, match="local or spark"):
        validator.validate(CONFIG, frame, engine="dask")


def test_a_stored_report_opens_as_it_was_written(frame, tmp_path):
    report = validator.validate(CONFIG, frame)
    files = report.write(tmp_path / "first", ["html"])
    assert [path.name for path in files] == ["report.html", "results.json", "manifest.json"]
    opened = validator.Report.open(tmp_path / "first")
    assert opened.results == report.results
    opened.write(tmp_path / "second", "html")
    assert contents(tmp_path / "first") == contents(tmp_path / "second")
    assert f'srcdoc="{html.escape(files[0].read_bytes().decode())}"></iframe>' in opened._repr_html_()


def test_a_pack_from_a_later_release_is_refused(frame, tmp_path):
    validator.validate(CONFIG, frame).write(tmp_path, "json")
    later = read_manifest(tmp_path).model_copy(update={"schema_version": 99})
    (tmp_path / "manifest.json").write_bytes(later.to_bytes())
    with pytest.raises(validator.DataError, match=r"version 99.*Upgrade"):
        validator.Report.open(tmp_path)
