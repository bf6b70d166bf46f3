"""Damaged boosters, and files that are too large to be a model."""

import json
import re
import tracemalloc

import lightgbm
import openpyxl
import pandas as pd
import pytest
import xgboost
from given_models import CARD, applicants, opened, saved
from reviews import checked

from validator.errors import ConfigError

DATA = applicants(600)
X = DATA[["age", "ratio"]].assign(home=pd.Categorical(DATA.home))


def xgboost_of(x=X, **settings):
    matrix = xgboost.DMatrix(x, DATA.y, enable_categorical=True)
    return xgboost.train({"objective": "binary:logistic", "max_depth": 4, "nthread": 1, **settings}, matrix, 6)


def lightgbm_of(**settings):
    settings = {"objective": "binary", "min_data_per_group": 5, "num_threads": 1, "verbose": -1, **settings}
    return lightgbm.train(settings, lightgbm.Dataset(X, DATA.y), 6)


@pytest.mark.parametrize("form", ["json", "ubj"])
@pytest.mark.parametrize(
    "settings",
    [
        {"tree_method": "exact", "gamma": 3},
        {"booster": "dart", "rate_drop": 0.5},
        {"num_parallel_tree": 3},
        {"gamma": 1e9},
    ],
)
def test_no_sound_xgboost_is_taken_for_damaged(tmp_path, form, settings):
    x = X[["age", "ratio"]]
    booster = xgboost_of(x, **settings)
    file = saved(tmp_path, bytes(booster.save_raw(form)), "model")
    assert checked("replication", DATA.assign(pd=booster.predict(xgboost.DMatrix(x))), model=file).status == "pass"


@pytest.mark.parametrize(
    "settings",
    [
        {"linear_tree": True},
        {"boosting": "dart"},
        {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.5},
        {"min_gain_to_split": 1e9},
    ],
)
def test_no_sound_lightgbm_is_taken_for_damaged(tmp_path, settings):
    booster = lightgbm_of(**settings)
    file = saved(tmp_path, booster.model_to_string(), "model")
    assert checked("replication", DATA.assign(pd=booster.predict(X)), model=file).status == "pass"


@pytest.mark.parametrize(
    ("key", "place", "value"),
    [
        ("left_children", 0, 10**8),
        ("left_children", 1, 0),
        ("right_children", 0, -1),
        ("parents", 1, 10**8),
        ("split_indices", 0, 3),
        ("categories_segments", 0, 10**8),
        ("categories", 0, 2**31 - 1),
    ],
)
def test_a_damaged_xgboost_tree(tmp_path, key, place, value):
    model = json.loads(xgboost_of().save_raw("json"))
    trees = model["learner"]["gradient_booster"]["model"]["trees"]
    next(tree for tree in trees if tree[key])[key][place] = value
    with pytest.raises(ConfigError, match=r"tree \d is damaged"):
        opened(saved(tmp_path, json.dumps(model), "model.json"))


def test_damaged_binary_json(tmp_path):
    whole = bytes(xgboost_of().save_raw("ubj"))
    count = whole.index(b"left_children[$l#L") + len(b"left_children[$l#L")
    damaged = {
        whole[: count + 8] + b"\x7f" + whole[count + 9 :]: "tree 0 is damaged",
        whole[:count] + b"\x00\x00\x01" + whole[count + 3 :]: "cannot be read as a model",
        whole[: len(whole) // 2]: "cannot be read as a model",
    }
    for content, message in damaged.items():
        with pytest.raises(ConfigError, match=message):
            opened(saved(tmp_path, content, "model.ubj"))


@pytest.mark.parametrize(
    ("pattern", "value"),
    [
        (r"(?<=\nleft_child=)-?\d+", "0"),
        (r"(?<=\nright_child=)-?\d+", "-99999999"),
        (r"(?<=\nsplit_feature=)\d+", "99999999"),
        (r"(?<=\nnum_leaves=)\d+", "2000000000"),
        (r"(?<=\nnum_tree_per_iteration=)1", "0"),
        (r"(?<=\ncat_boundaries=0 )\d+", "99999999"),
        (r"(?s)Tree=2\n.*?(?=Tree=3)", ""),
    ],
)
def test_a_damaged_lightgbm_tree(tmp_path, pattern, value):
    text = re.sub(pattern, value, lightgbm_of().model_to_string(), count=1)
    with pytest.raises(ConfigError, match="is damaged"):
        opened(saved(tmp_path, text, "model.txt"))


def test_lightgbm_is_not_given_its_damaged_parameters(tmp_path):
    booster = lightgbm_of()
    file = saved(tmp_path, booster.model_to_string().replace("[num_leaves: 31]", "[num"), "model.txt")
    assert checked("replication", DATA.assign(pd=booster.predict(X)), model=file).status == "pass"


def card_with_a_cell_at(folder, place):
    book = openpyxl.Workbook()
    for line in CARD.replace(", ", "; ").replace('"', "").splitlines():
        book.active.append(line.split(","))
    book.active[place] = "checked"
    book.save(folder / "card.xlsx")
    return {"file": folder / "card.xlsx"}


def test_a_sheet_with_one_far_cell(tmp_path):
    assert opened(card_with_a_cell_at(tmp_path, "Z5000")).names == ["age", "ratio", "home"]
    with pytest.raises(ConfigError, match="Cell limit exceeded"):
        opened(card_with_a_cell_at(tmp_path, "XFD1048576"))


@pytest.mark.parametrize("name", ["loans.txt", "loans.json", "loans.onnx", "loans.parquet"])
def test_a_large_data_file_is_refused_unread(tmp_path, name):
    file = saved(tmp_path, "age,ratio,y\n" + "45,0.25,0\n" * 2_000_000, name)
    opened(saved(tmp_path))  # so that no import is measured
    tracemalloc.start()
    with pytest.raises(ConfigError, match="Is it the data"):
        opened(file)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5_000_000


@pytest.mark.parametrize(
    "text", ["name,value,score\n" + "a,1,2\n" * 200_000, "[" + '{"a": 1},' * 600_000 + "{}]"], ids=len
)
def test_a_smaller_data_file_is_refused_too(tmp_path, text):
    with pytest.raises(ConfigError, match="Is it the data"):
        opened(saved(tmp_path, text, "loans.txt"))
