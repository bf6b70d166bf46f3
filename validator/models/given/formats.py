"""Tells a model's format by its content, and chooses the evaluator. Nothing in a file is ever run as code."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from typing import Any

from validator.config.files import WORKBOOKS
from validator.config.model import Config
from validator.models.given.boosters import LightGBMModel, XGBoostModel
from validator.models.given.coefficients import read_coefficients
from validator.models.given.evaluator import Evaluator, ModelFault
from validator.models.given.onnx_graph import OnnxModel
from validator.models.given.tables import MOST_CELLS, TOO_LARGE, ModelTable, sheet_tables, text_tables
from validator.models.scorecard.reading import read_card, read_toad_json

PICKLES = (".pkl", ".pickle", ".joblib", ".dill", ".sav", ".pt", ".pth")
MOST_BYTES = 1 << 30
MOST_TABLE_BYTES = 1 << 24
HEAD_BYTES = 1000
# How each library's file begins. An ONNX graph begins with its version.
XGBOOST = re.compile(rb'\{L\0|\s*\{[^{]*"learner"\s*:\s*\{')
LIGHTGBM = re.compile(rb"tree\r?\n")
ONNX = re.compile(rb"\x08")
PICKLE = re.compile(rb"\x80[\x02-\x05]")
IN_PYTHON = "Export it as a table, XGBoost JSON, LightGBM text or ONNX, or pass it to validate(..., model=...)."


def refuse_oversized(head: bytes, size: int) -> None:
    """Before a file is read, since it may be the data."""
    if size > MOST_BYTES:
        raise ModelFault("it is larger than 1 GiB, which is the limit. Is it the data?")
    head = head.removeprefix(BOM_UTF8)
    if size > MOST_TABLE_BYTES and not any(start.match(head) for start in (XGBOOST, LIGHTGBM, ONNX)):
        raise ModelFault(f"it is no booster or ONNX graph, and a table may have 16 MiB. Is it the data? {IN_PYTHON}")


def read_model(content: bytes, suffix: str, config: Config) -> Evaluator:
    if suffix in PICKLES or PICKLE.match(content):
        raise ModelFault(f"a pickle runs code when it is loaded, so it is never opened. {IN_PYTHON}")
    if suffix in WORKBOOKS:
        return _from_tables(sheet_tables(content), config)
    content = content.removeprefix(BOM_UTF8)
    if ONNX.match(content):
        return OnnxModel(content, config)
    if XGBOOST.match(content):
        return XGBoostModel(content, config)
    if LIGHTGBM.match(content):
        return LightGBMModel(content.decode(), config)
    try:
        text = content.decode()
    except UnicodeDecodeError:
        raise ModelFault(f"it is not UTF-8 text. If it is a table, save it as CSV UTF-8. If not: {IN_PYTHON}") from None
    if text.lstrip().startswith("<"):
        raise ModelFault(f"PMML and other XML are not read. {IN_PYTHON}")
    if re.match(r'\s*(\{|\[\s*[{"])', text):
        return _from_json(text, config)
    return _from_tables(text_tables(text), config)


def _from_json(text: str, config: Config) -> Evaluator:
    if text.count(",") > MOST_CELLS:
        raise ModelFault(TOO_LARGE)
    tree = json.loads(text, parse_float=str, parse_int=str)  # numbers keep the digits that they were written with
    if not isinstance(tree, dict) or "tree_info" in tree:
        raise ModelFault("it is a dump of trees or of rows, which no library can load. Save the model with save_model.")
    if not all(isinstance(bins, dict) for bins in tree.values()):
        raise ModelFault("it is JSON, but neither an XGBoost model nor a scorecard of {variable: {bin: points}}.")
    return read_toad_json(tree, config)


def _from_tables(tables: Iterable[ModelTable], config: Config) -> Evaluator:
    found = [model for table in tables if (model := read_card(table, config) or read_coefficients(table, config))]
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
