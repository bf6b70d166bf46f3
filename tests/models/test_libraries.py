"""Models fitted with the real libraries, whose own predictions are the oracle."""

import json
import os
import pickle
import sys

import lightgbm
import numpy as np
import onnx
import pandas as pd
import pytest
import xgboost
from given_models import applicants, opened, saved
from reviews import checked, result, review
from scipy import sparse
from skl2onnx import to_onnx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import validator
from validator.errors import ConfigError, DataError

INPUTS = ["age", "ratio", "home"]
ORDER = ["rent", "own", "free"]  # not sorted


@pytest.fixture(scope="module")
def data():
    return applicants(900)


def typed(data, order=ORDER):
    return data[INPUTS].assign(home=pd.Categorical(data.home, order))


def fitted_xgboost(x, y, **settings):
    model = xgboost.XGBClassifier(
        n_estimators=40, learning_rate=0.5, early_stopping_rounds=5, enable_categorical=True, n_jobs=1, **settings
    )
    return model.fit(x[:600], y[:600], eval_set=[(x[600:], y[600:])], verbose=False)


def fitted_lightgbm(x, y):
    model = lightgbm.LGBMClassifier(n_estimators=40, learning_rate=0.4, min_data_per_group=10, n_jobs=1, verbose=-1)
    stop = lightgbm.early_stopping(5, verbose=False)
    return model.fit(x[:600], y[:600], eval_X=x[600:], eval_y=y[600:], callbacks=[stop])


def fitted_pipeline(x, y):
    steps = make_column_transformer((SimpleImputer(), ["age", "ratio"]), (OneHotEncoder(), ["home"]))
    return make_pipeline(steps, LogisticRegression(max_iter=500)).fit(x, y)


def replicated(data, scores, model, **config):
    """With the columns in another order than the model's."""
    return checked("replication", data.assign(pd=scores).iloc[:, ::-1], model=model, **config)


def in_python(data, model, **config):
    return validator.validate({"target": "y", **config}, data, model=model).results


@pytest.mark.parametrize("name", ["model.json", "model.ubj"])
def test_xgboost_stops_early_and_keeps_its_codes(data, tmp_path, name):
    model = fitted_xgboost(typed(data), data.y)
    model.save_model(tmp_path / name)
    found = replicated(data, model.predict_proba(typed(data))[:, 1], {"file": tmp_path / name})
    assert (found.status, found.values["compared"]) == ("pass", 900)
    assert f"first {model.best_iteration + 1} of its {model.best_iteration + 6} rounds" in found.notes[0]


def test_the_usual_mistakes_with_a_booster_are_named(data, tmp_path):
    model = fitted_xgboost(typed(data), data.y)
    file = saved(tmp_path, bytes(model.get_booster().save_raw("json")), "model.json")
    resorted = data.home.map(dict(zip(sorted(ORDER), ORDER, strict=True)))
    mistakes = {
        "uses all": model.get_booster().inplace_predict(typed(data)),
        "fills missing numbers with zero": model.predict_proba(typed(data.fillna({"ratio": 0})))[:, 1],
        "sorted order": model.predict_proba(typed(data.assign(home=resorted)))[:, 1],
    }
    for words, scores in mistakes.items():
        assert words in replicated(data, scores, file).summary


@pytest.mark.parametrize(("code", "words"), [(-999, "takes -999 as"), (99999, "takes 99999 as"), (0, "takes zero as")])
def test_a_code_for_missing_is_named_and_can_be_declared(data, tmp_path, code, words):
    coded = data.assign(ratio=data.ratio.fillna(code).mask((data.y == 1) & (data.index % 2 == 0), code))
    x = coded[["age", "ratio"]].to_numpy()
    matrix = xgboost.DMatrix(x, data.y, missing=code) if code else xgboost.DMatrix(sparse.csr_matrix(x), data.y)
    booster = xgboost.train({"objective": "binary:logistic", "nthread": 1}, matrix, 10)
    file = saved(tmp_path, bytes(booster.save_raw("ubj")), "model.ubj", inputs=["age", "ratio"])
    results = review(coded.assign(pd=booster.predict(matrix)), model=file)
    assert words in result(results, "replication").summary
    assert f"model.missing to {code}." in results.model_dump_json()
    assert replicated(coded, booster.predict(matrix), file | {"missing": code}).status == "pass"


def test_xgboost_without_the_names_of_its_levels(data, tmp_path):
    accents = data.replace({"home": {"own": "propriété"}})
    order = ["rent", "propriété", "free"]
    model = fitted_xgboost(typed(accents, order), data.y)
    tree = json.loads(model.get_booster().save_raw("json"))
    cut_short = saved(tmp_path, json.dumps(tree), "new.json")
    del tree["learner"]["gradient_booster"]["model"]["cats"]
    for file in (cut_short, saved(tmp_path, json.dumps(tree), "old.json")):
        with pytest.raises(ConfigError, match=r"under model\.levels"):
            opened(file)
        scores = model.predict_proba(typed(accents, order))[:, 1]
        assert replicated(accents, scores, file | {"levels": {"home": order}}).status == "pass"


def test_a_margin_is_turned_into_a_probability(data, tmp_path):
    model = fitted_xgboost(typed(data), data.y, objective="binary:logitraw")
    file = saved(tmp_path, bytes(model.get_booster().save_raw("json")), "model.json")
    margin = model.predict(typed(data), output_margin=True).astype(float)
    assert replicated(data, 1 / (1 + np.exp(-margin)), file).status == "pass"


def test_lightgbm_stops_early_and_keeps_its_codes(data, tmp_path):
    model = fitted_lightgbm(typed(data), data.y)
    assert model.best_iteration_ < 40
    file = saved(tmp_path, model.booster_.model_to_string().replace("\n", "\r\n"), "model.txt")
    new = data.assign(home=data.home.mask(data.index < 20, "Rent"))
    known = new.assign(home=new.home.where(new.home.isin(ORDER)))
    found = replicated(new, model.predict_proba(typed(known))[:, 1], file)
    assert (found.status, found.values["largest_gap"]) == ("pass", 0)
    assert found.notes == [
        "Values that fit no bin or level of the model are scored as missing: home (20 rows: “Rent”)."
    ]


def test_lightgbm_with_an_ordered_category_and_a_space_in_a_name(data, tmp_path):
    x = data[INPUTS].assign(home=pd.Categorical(data.home, ORDER, ordered=True)).rename(columns={"age": "the age"})
    model = fitted_lightgbm(x, data.y)
    file = saved(tmp_path, model.booster_.model_to_string(), "model.txt")
    with pytest.raises(ConfigError, match=r"levels 'rent', 'own' and 'free'.*model\.levels"):
        opened(file)
    features = ["the age", {"column": "home", "kind": "category"}]
    renamed = data.rename(columns={"age": "the age"})
    assert replicated(renamed, model.predict_proba(x)[:, 1], file, features=features).status == "pass"


@pytest.mark.parametrize("order", [["native", "ordered"], ["ordered", "native"]])
def test_lightgbm_with_ordered_levels_beside_a_column_of_codes(data, tmp_path, order):
    book = data.assign(native=data.home.map(ORDER.index), ordered=np.select([data.age < 30, data.age < 45], [3, 2], 1))
    x = book[order].assign(ordered=pd.Categorical(book.ordered, [3, 2, 1], ordered=True))
    model = lightgbm.LGBMClassifier(n_estimators=10, n_jobs=1, verbose=-1).fit(
        x, data.y, categorical_feature=["native"]
    )
    file = saved(tmp_path, model.booster_.model_to_string(), "model.txt")
    with pytest.raises(ConfigError, match=r"which input has the levels '3', '2' and '1'.*model\.levels"):
        opened(file)
    assert replicated(book, model.predict_proba(x)[:, 1], file | {"levels": {"ordered": [3, 2, 1]}}).status == "pass"


def test_lightgbm_with_ordered_words_beside_a_column_of_codes(data, tmp_path):
    book = data.assign(band=data.age // 25)
    x = book[["band"]].assign(home=pd.Categorical(data.home, ORDER, ordered=True))
    model = lightgbm.LGBMClassifier(n_estimators=10, n_jobs=1, verbose=-1).fit(x, data.y, categorical_feature=["band"])
    file = saved(tmp_path, model.booster_.model_to_string(), "model.txt")
    with pytest.raises(DataError, match=r"'home'.*model\.levels"):
        replicated(book, model.predict_proba(x)[:, 1], file)
    assert replicated(book, model.predict_proba(x)[:, 1], file | {"levels": {"home": ORDER}}).status == "pass"


def test_names_that_a_library_changed(data, tmp_path):
    book = data.rename(columns={"age": "the age", "ratio": "12m debt/income"}).fillna(0)
    x = book[["the age", "12m debt/income"]].astype(np.float32)
    booster = fitted_lightgbm(x.astype(float), data.y)
    linear = make_pipeline(make_column_transformer(("passthrough", list(x))), LogisticRegression()).fit(x, data.y)
    files = {booster: booster.booster_.model_to_string(), linear: to_onnx(linear, x[:1]).SerializeToString()}
    for model, content in files.items():
        file, scores = saved(tmp_path, content, "model"), model.predict_proba(book[list(x)])[:, 1]
        with pytest.raises(DataError, match=r"(?s)no column 'the_age'.*model\.inputs") as refusal:
            replicated(book, scores, file)
        assert "features" not in str(refusal.value)
        assert replicated(book, scores, file | {"inputs": list(x)[::-1]}).status == "pass"


def test_true_and_false_in_a_text_file(data, tmp_path):
    x = pd.get_dummies(data[["age", "home"]])
    booster, linear = fitted_xgboost(x, data.y), LogisticRegression(max_iter=500).fit(x, data.y)
    booster.save_model(tmp_path / "model.json")
    scores = {"boosted": booster.predict_proba(x)[:, 1], "linear": linear.predict_proba(x)[:, 1]}
    x.assign(y=data.y, **scores).to_csv(tmp_path / "loans.csv", index=False)
    config = {"dataset": str(tmp_path / "loans.csv"), "target": "y"}
    by_file = validator.validate(config | {"score": "boosted", "model": {"file": str(tmp_path / "model.json")}})
    by_object = validator.validate(config | {"score": "linear"}, model=linear)
    assert [result(one.results, "replication").status for one in (by_file, by_object)] == ["pass", "pass"]


@pytest.mark.parametrize("form", ["json", "ubj"])
def test_a_file_from_a_newer_xgboost_is_refused(data, tmp_path, monkeypatch, form):
    content = bytes(fitted_xgboost(typed(data), data.y).get_booster().save_raw(form))
    monkeypatch.setattr(xgboost, "__version__", "2.1.4")
    with pytest.raises(ConfigError, match=r"saved it, and 2\.1\.4, which is installed, may score it wrongly"):
        opened(saved(tmp_path, content, "model"))


@pytest.mark.parametrize(("bad", "good"), [("bad", "good"), ("default", "current"), (1, 2)])
def test_the_events_class_is_scored(data, tmp_path, bad, good):
    book = data.assign(y=data.y.map({1: bad, 0: good})).fillna(0)
    x = book[["age", "ratio"]].to_numpy(np.float32)
    config = {"target": {"column": "y", "event": bad}}
    event = sorted([bad, good]).index(bad)
    for model, zipmap in ((LogisticRegression(), False), (GaussianNB(), False), (LogisticRegression(), "columns")):
        graph = to_onnx(model.fit(x, book.y), x[:1], options={"zipmap": zipmap}).SerializeToString()
        file = saved(tmp_path, graph, "model.onnx", inputs=["age", "ratio"], tolerance=1e-5)
        assert replicated(book, model.predict_proba(x)[:, event], file, **config).status == "pass"
    booster = lightgbm.LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1).fit(book[["age", "ratio"]], book.y)
    scores = booster.predict_proba(book[["age", "ratio"]])[:, event]
    assert result(in_python(book.assign(pd=scores), booster, score="pd", **config), "replication").status == "pass"
    file = saved(tmp_path, booster.booster_.model_to_string(), "model.txt", higher="riskier" if event else "safer")
    assert replicated(book, scores, file, **config).status == "pass"


def test_a_calibrated_lightgbm_keeps_its_categories(data):
    x = typed(data).assign(band=pd.Categorical(data.age // 10))
    booster = lightgbm.LGBMClassifier(n_estimators=10, min_data_per_group=10, n_jobs=1, verbose=-1)
    model = CalibratedClassifierCV(booster, cv=2).fit(x, data.y)
    book = x.assign(y=data.y, pd=model.predict_proba(x)[:, 1])
    assert result(in_python(book, model, score="pd"), "replication").status == "pass"

    as_text = book.astype({"home": str, "band": int})
    with pytest.raises(DataError, match=r"model\.levels"):
        in_python(as_text, model, score="pd")
    config = {"target": "y", "score": "pd", "model": {"levels": {"home": ORDER, "band": [1, 2, 3, 4, 5, 6]}}}
    assert result(validator.validate(config, as_text, model=model).results, "replication").status == "pass"


def test_a_model_without_names_needs_their_order(data, tmp_path):
    matrix = data[["ratio", "age"]].to_numpy()
    booster = fitted_lightgbm(matrix, data.y)
    linear = make_pipeline(SimpleImputer(), LogisticRegression()).fit(matrix, data.y)
    graph = to_onnx(linear, matrix[:1].astype(np.float32), options={"zipmap": False}).SerializeToString()
    for model, content in ((booster, booster.booster_.model_to_string()), (linear, graph)):
        file = saved(tmp_path, content, "model.bin")
        with pytest.raises(ConfigError, match="takes 2 inputs by position"):
            opened(file, features=["age", "ratio"])
        assert replicated(data, model.predict_proba(matrix)[:, 1], file | {"inputs": ["ratio", "age"]}).status == "pass"


def test_other_objectives_and_damaged_boosters_are_refused(data, tmp_path):
    x, classes = data[["age", "ratio"]], data.age % 3
    text = fitted_lightgbm(x, data.y).booster_.model_to_string()
    refused = {
        bytes(xgboost.XGBClassifier(n_estimators=2).fit(x, classes).get_booster().save_raw("json")): "multi:softprob",
        lightgbm.LGBMRegressor(n_estimators=2, verbose=-1).fit(x, classes).booster_.model_to_string(): "regression",
        text[: len(text) // 3]: "cut short",
        text.replace("leaf_value=", "leaf_valve=", 1): "cannot be read as a model",
    }
    for content, message in refused.items():
        with pytest.raises(ConfigError, match=message):
            opened(saved(tmp_path, content, "model"))


def test_a_missing_library_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(ConfigError, match=r"\.\[xgboost\]"):
        opened(saved(tmp_path, '{"learner": {}, "version": [1, 0, 0]}', "model.json"))


@pytest.mark.parametrize("filler", ["", "unknown"])
def test_onnx_with_missing_text_and_words_for_classes(data, tmp_path, monkeypatch, filler):
    data = data.assign(home=data.home.mask(data.index % 9 == 0), y=data.y.map({1: "bad", 0: "good"}))
    x = data[INPUTS].fillna({"home": filler}).astype({"age": np.float32, "ratio": np.float32, "home": object})
    model = fitted_pipeline(x, data.y)
    file = saved(tmp_path, to_onnx(model, x[:1]).SerializeToString(), "model.onnx", missing_text=filler or None)
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "true")
    found = replicated(data, model.predict_proba(x)[:, 0], file, target={"column": "y", "event": "bad"})
    assert (found.status, found.values["compared"]) == ("pass", 900)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_onnx_reads_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    helper = onnx.helper
    weights = onnx.numpy_helper.from_array(np.ones((1, 1), np.float32), "weights")
    ends = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, 1])] for name in ("age", "score")]
    graph = helper.make_graph([helper.make_node("MatMul", ["age", "weights"], ["score"])], "line", *ends, [weights])
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    assert opened(saved(tmp_path, model.SerializeToString(), "whole.onnx")).names == ["age"]
    onnx.save(model, "split.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)
    with pytest.raises(ConfigError, match="cannot be read as a model"):
        opened({"file": "split.onnx"})


def test_estimators_in_python(data):
    pipeline = fitted_pipeline(data[INPUTS], data.y)
    for model in (pipeline, fitted_xgboost(typed(data), data.y), fitted_lightgbm(typed(data), data.y)):
        scores = model.predict_proba(typed(data))[:, 1]
        results = in_python(data.assign(pd=scores), model, score="pd")
        assert result(results, "replication").status == "pass"
        assert (results.inputs[-1].sha256 is None) == (model is pipeline)
        alone = in_python(data, model)
        assert result(alone, "auc").values["auc"] == pytest.approx(roc_auc_score(data.y, scores))


def test_a_function_gets_its_inputs_as_the_data_holds_them(data):
    data = data.assign(
        home=data.home.mask(data.index < 2, "OWN ").mask(data.index == 2, "castle").mask(data.index == 3)
    )

    def model(frame):
        return 0.1 + 0.01 * frame.home.str.len().fillna(9) + 0.2 * (frame.home == "own")

    results = in_python(data.assign(pd=model(data)), model, score="pd", features=["home"])
    assert result(results, "replication").values["differing"] == 0


@pytest.mark.parametrize(
    ("model", "error", "message"),
    [
        (lambda frame: frame.income, DataError, "could not score the rows: AttributeError"),
        (lambda frame: [0.5], DataError, "one score a row"),
        (lambda frame: frame.age, DataError, "Set model.kind"),
        ("model.pkl", ConfigError, "must be a function"),
    ],
)
def test_a_function_that_gives_no_scores(data, model, error, message):
    with pytest.raises(error, match=message):
        in_python(data, model, features=["age"])


def test_a_booster_travels_to_an_executor_without_its_library_object(data, tmp_path):
    x = data[["age", "ratio"]]
    model = fitted_xgboost(x, data.y)
    given = opened(saved(tmp_path, bytes(model.get_booster().save_raw("json")), "model.json"))
    arrived = pickle.loads(pickle.dumps(given))
    assert "loaded" not in vars(arrived.evaluator)
    risks = arrived.risks({name: x[name].to_numpy(float) for name in x})
    assert risks.tolist() == model.predict_proba(x)[:, 1].tolist()
