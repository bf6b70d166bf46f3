"""A challenger that is run from its file gives what the column of its scores gives."""

import lightgbm
import numpy as np
import pytest
from given_models import SCALING, applicants, saved
from reviews import result, review
from scipy.special import expit

import validator
from validator.errors import ConfigError, DataError
from validator.review.digest import covered

REGRESSION = "term,coefficient\n(Intercept),-1\nage,-0.02\n"


def compared(results):
    rows = result(results, "challenger").tables["models"]
    return [(row["auc"], row["brier"], row["p_value"]) for row in rows]


@pytest.fixture
def data():
    data = applicants()
    return data.assign(pd=expit(-1 - data.age / 100 + data.ratio.fillna(0.5)))


def test_a_scorecard_keeps_its_direction_and_its_inputs_are_no_features(data, tmp_path):
    from_file = review(data, challenger=saved(tmp_path, scaling=SCALING), cutoffs="top 10%")
    column = {"column": "points", "kind": "points", "higher": "safer", "scaling": SCALING}
    from_column = review(data, challenger=column, cutoffs="top 10%")
    assert compared(from_file) == compared(from_column)
    assert (
        result(from_file, "swap_set").values["events_saved"] == result(from_column, "swap_set").values["events_saved"]
    )
    assert [one.id for one in from_file.checks] == [one.id for one in from_column.checks]
    assert "A challenger is the output of card.csv, read as points where higher is safer" in " ".join(from_file.scope)
    assert from_file.inputs[-1].name == "card.csv" and from_file.inputs[-1].sha256
    assert str(tmp_path) not in from_file.model_dump_json()


def test_files_and_columns_keep_their_order_beside_a_model_under_review(data, tmp_path):
    inputs = data[["age", "ratio"]]
    booster = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(inputs, data.y), 5)
    data = data.assign(gbm=booster.predict(inputs), glm=expit(-1 - 0.02 * data.age), ratio=data.ratio.fillna(-999))
    files = [
        saved(tmp_path, booster.model_to_string(), "gbm.txt", missing=-999),
        "pd",
        saved(tmp_path, REGRESSION, "glm.csv") | {"name": "Plain logit"},
    ]
    own = {"score": None, "model": saved(tmp_path, scaling=SCALING)}
    from_files = review(data, challenger=files, **own)
    from_columns = review(data, challenger=["gbm", "pd", "glm"], **own)
    assert np.allclose(np.array(compared(from_files), float), np.array(compared(from_columns), float), equal_nan=True)
    names = {row["model"] for row in result(from_files, "challenger").tables["models"]}
    assert names == {"the model", "gbm.txt", "pd", "Plain logit"}


def test_its_inputs_are_read_as_people_save_them_and_the_recorded_config_runs_again(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data.rename(columns=str.upper).to_csv("book.csv", sep=";", decimal=",", index=False)
    config = {"dataset": "book.csv", "target": "y", "score": "pd", "challenger": saved(tmp_path), "features": "AGE"}
    first = validator.validate(config).results
    assert compared(first) == compared(review(data, challenger=saved(tmp_path)))
    assert covered(validator.validate(first.config).results) == covered(first)


def test_a_row_that_it_cannot_score_is_left_out_of_the_comparison(data, tmp_path):
    data.loc[:49, "home"] = "boat"
    assert result(review(data, challenger=saved(tmp_path)), "challenger").values["observations"] == len(data) - 50
    with_zero = review(data, challenger=saved(tmp_path, no_bin="zero"))
    assert result(with_zero, "challenger").values["observations"] == len(data)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"column": "pd"}, "takes column or file, not both"),
        ({"file": "absent.txt"}, "there is no file"),
        ({"file": None}, "needs column, or else file"),
        ({"file": None, "column": "points", "no_bin": "zero"}, "no_bin needs file too"),
        ({"missing": [1, 2]}, "the one code"),
        ({"missing": 1}, r"challenger\.missing, as it is set, does not apply.*the challenger card\.csv"),
    ],
)
def test_a_bad_setting_is_refused(data, tmp_path, settings, message):
    with pytest.raises(ConfigError, match=message):
        review(data, challenger=[saved(tmp_path) | settings])


def test_it_may_not_read_the_outcome_nor_serve_a_loss_model(data, tmp_path):
    with pytest.raises(ConfigError, match="its input 'y' is the config's `target`"):
        review(data, challenger=saved(tmp_path, "term,coefficient\n(Intercept),-1\ny,1\n"))
    with pytest.raises(ConfigError, match="give its estimates as a column"):
        review(data, challenger=saved(tmp_path), model={"type": "lgd"})


def test_a_bad_or_absent_input_is_refused(data, tmp_path):
    with pytest.raises(DataError, match=r"challenger\.file.*\n(.*\n)*.*challenger\.inputs"):
        review(data.drop(columns="age"), challenger=saved(tmp_path))
    with pytest.raises(DataError, match=r"row 4, column 'age': 'old' is not a number.*the challenger card\.csv"):
        review(data.assign(age=data.age.astype(str).mask(data.index == 3, "old")), challenger=saved(tmp_path))
