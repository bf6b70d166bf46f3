"""Tells a model's format by its content, and chooses the evaluator. Nothing in a file is ever run as code."""

import json
import re
from collections.abc import Iterable
from typing import Any

from validator.config.files import WORKBOOKS
from validator.config.model import Config
from validator.models.given.boosters import LightGBMModel, XGBoostModel
from validator.models.given.coefficients import read_coefficients
from validator.models.given.evaluator import Evaluator, ModelFault
from validator.models.given.onnx_graph import OnnxModel
from validator.models.given.tables import ModelTable, sheet_tables, text_tables
from validator.models.scorecard.reading import read_card, read_toad_json

PICKLES = (".pkl", ".pickle", ".joblib", ".dill", ".sav", ".pt", ".pth")
MOST_TABLE_BYTES = 1 << 24
IN_PYTHON = "Export it as a table, XGBoost JSON, LightGBM text or ONNX, or pass it to validate(..., model=...)."


def read_model(content: bytes, suffix: str, config: Config) -> Evaluator:
    if suffix in PICKLES or re.match(rb"\x80[\x02-\x05]", content):
        raise ModelFault(f"a pickle runs code when it is loaded, so it is never opened. {IN_PYTHON}")
    if suffix in (*WORKBOOKS, ".csv", ".tsv") and len(content) > MOST_TABLE_BYTES:
        raise ModelFault("it is larger than 16 MiB, which is the limit for a table. Is it the data?")
    if suffix in WORKBOOKS:
        return _from_tables(sheet_tables(content), config)
    if suffix == ".onnx" or content.startswith(b"\x08"):  # a graph begins with its version
        return OnnxModel(content, config)
    if content.startswith(b"{L"):  # XGBoost's binary JSON
        return XGBoostModel(content, config)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ModelFault(f"it is not UTF-8 text. If it is a table, save it as CSV UTF-8. If not: {IN_PYTHON}") from None
    if re.match(r"tree\r?\n", text):
        return LightGBMModel(text, config)
    if text.lstrip().startswith("<"):
        raise ModelFault(f"PMML and other XML are not read. {IN_PYTHON}")
    if re.match(r'\s*(\{|\[\s*[{"])', text):
        return _from_json(text, config)
    return _from_tables(text_tables(text), config)


def _from_json(text: str, config: Config) -> Evaluator:
    tree = json.loads(text, parse_float=str, parse_int=str)  # numbers keep the digits that they were written with
    if not isinstance(tree, dict) or "tree_info" in tree:
        raise ModelFault("it is a dump of trees, which their library cannot load. Save the model with save_model.")
    if "learner" in tree:
        return XGBoostModel(text.encode(), config)
    if not all(isinstance(bins, dict) for bins in tree.values()):
        raise ModelFault("it is JSON, but neither an XGBoost model nor a scorecard of {variable: {bin: points}}.")
    return read_toad_json(tree, config)


def _from_tables(tables: Iterable[ModelTable], config: Config) -> Evaluator:
    found = [model for table in tables if (model := read_card(table, config) or read_coefficients(table))]
    if len(found) > 1:
        raise ModelFault(f"{len(found)} of its sheets hold a model. Keep one.")
    if not found:
        raise ModelFault(
            "it has no header that a model's table has. A scorecard needs the columns variable, bin and points, "
            "and a regression the columns term and coefficient."
        )
    return found[0]


def saved_booster(model: Any) -> bytes | None:
    """A booster given in Python, as its library would save it. It is then scored and hashed as its file would be."""
    library = type(model).__module__.partition(".")[0]
    if library == "xgboost":
        return bytes((model.get_booster() if hasattr(model, "get_booster") else model).save_raw("json"))
    if library == "lightgbm":
        return getattr(model, "booster_", model).model_to_string().encode()
    return None
