"""Opens the model that a job names, and completes the config from it: the features, and the score if there is none.

A model's format is told by its content. Nothing in a file is ever run as code.
"""

import hashlib
import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from typing import Any

from validator.batches.scale import ScoreScale
from validator.config.files import WORKBOOKS, public_name
from validator.config.model import MOST_FEATURES, Challenger, Config, Job
from validator.config.roles import ReadAs, columns_read_as
from validator.config.score import Feature, Regression, Score
from validator.config.spelling import name_key, quoted
from validator.errors import ConfigError
from validator.models.given.boosters import Booster, LightGBMModel, XGBoostModel
from validator.models.given.coefficients import read_coefficients
from validator.models.given.evaluator import Evaluator, ModelFault, event_class, explaining
from validator.models.given.model import GivenModel, scenarios_of
from validator.models.given.onnx_graph import OnnxModel
from validator.models.given.python_object import PythonModel
from validator.models.given.scorecard import TOAD_HEADER, Scorecard, read_card
from validator.models.given.tables import MOST_CELLS, TOO_LARGE, ModelTable, sheet_tables, text_tables
from validator.results import InputRecord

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


def with_model(job: Job, python_model: Any = None, data: Any = None) -> Job:
    """`python_model` takes the place of model.file, and `data` that of the dataset. Raises ConfigError."""
    config = job.config
    name = "The model" if python_model is not None else public_name(config.model.file or "")
    try:
        with explaining("it cannot be read as a model", ModelFault):
            evaluator, content = _from_file(job) if python_model is None else _from_python(python_model, config, data)
        _refuse_misfits(evaluator, config)
        own, score = _ranks(evaluator, config) if _only_ranks(config) else _scores(evaluator, config)
    except ModelFault as fault:
        raise ConfigError(f"{name}: {fault}") from fault.__cause__

    # A column that is broken down by its own values keeps them as a feature too, so that both pool small ones alike.
    labelled = set(map(name_key, columns_read_as(config, ReadAs.LABEL, ReadAs.GRADE)))
    characteristics = evaluator.characteristics if isinstance(evaluator, Scorecard) else {}
    binned = tuple(one for one in characteristics if name_key(one) not in labelled)
    record = _record("Python" if python_model is not None else name, evaluator, content)
    model = GivenModel(evaluator, ScoreScale(own), ScoreScale(score), record, binned)
    if _only_ranks(config):  # it is replicated and probed in its own units, and no more is made of them
        score = score.model_copy(update={"kind": "rank", "scaling": None})

    changes = {"model": config.model.with_opened(model), "score": score, "features": _features(model, config)}
    if characteristics and "regression" not in config.model_fields_set:
        changes["regression"] = Regression(selection="none")
    return job.model_copy(update={"config": config.model_copy(update=changes)})


def with_challengers(job: Job) -> Job:
    """Those that are given as files are opened too. Their inputs do not become features."""
    challengers = [_opened(challenger, job) if challenger.file else challenger for challenger in job.config.challenger]
    return job.model_copy(update={"config": job.config.model_copy(update={"challenger": challengers})})


def _opened(challenger: Challenger, job: Job) -> Challenger:
    """As if it were the model under review, with no score or cut-off to match."""
    alone: dict[str, Any] = {"model": challenger.as_model(), "score": None, "cutoffs": [], "fairness": None}
    try:
        config = with_model(job.model_copy(update={"config": job.config.model_copy(update=alone)})).config
    except ConfigError as error:
        raise ConfigError(challenger.blamed(str(error))) from error.__cause__
    units = {name: getattr(config.score, name) for name in ("kind", "higher", "scaling")}
    return challenger.model_copy(update=units).with_opened(config.model.opened)


def _from_file(job: Job) -> tuple[Evaluator, bytes]:
    path = job.folder / (job.config.model.file or "")
    with path.open("rb") as file:
        refuse_oversized(file.read(HEAD_BYTES), path.stat().st_size)
    content = path.read_bytes()
    return read_model(content, path.suffix.lower(), job.config), content


def _from_python(model: Any, config: Config, data: Any) -> tuple[Evaluator, bytes | None]:
    content = saved_booster(model)
    if content is None:
        return PythonModel(model, config, data), None
    # A booster's file holds neither its code for a missing value nor its classes.
    evaluator = read_model(content, "", config)
    if isinstance(evaluator, XGBoostModel) and evaluator.missing is None:
        evaluator.missing = getattr(model, "missing", None)
    if isinstance(evaluator, LightGBMModel):
        evaluator.event = event_class(getattr(model, "classes_", [0, 1]), config.target)
    return evaluator, content


def _record(name: str, evaluator: Evaluator, content: bytes | None) -> InputRecord:
    notes = [f"Scored by {evaluator.library}"] if evaluator.library else []
    return InputRecord(
        name=name,
        format=evaluator.format,
        samples=[],
        identified_by="SHA-256 of the model's bytes" if content else "Nothing: Python code has no bytes to hash",
        sha256=hashlib.sha256(content).hexdigest() if content else None,
        size=len(content) if content else None,
        notes=notes,
    )


def _refuse_misfits(evaluator: Evaluator, config: Config) -> None:
    """Inputs that may not be features, and settings that this model would ignore."""
    names = [one.name for one in evaluator.inputs]
    if not names:
        raise ModelFault("it has no inputs.")
    if len(names) > MOST_FEATURES:
        raise ModelFault(f"it has {len(names):,} inputs, and the limit is {MOST_FEATURES:,}.")
    if len(set(map(name_key, names))) < len(names):
        raise ModelFault("two of its inputs differ only in letter case or spacing. Write each one way.")
    barred = {name_key(name): key for name, key in columns_read_as(config, ReadAs.OUTCOME, ReadAs.IDENTIFIER).items()}
    for name in names:
        if name_key(name) in barred:
            raise ModelFault(
                f"its input {quoted(name)} is the config's `{barred[name_key(name)]}`, which cannot be one."
            )
    settings = config.model
    is_card, is_booster = isinstance(evaluator, Scorecard), isinstance(evaluator, Booster)
    applies = {
        "special": is_card,
        "base_points": is_card,
        "levels": is_booster or isinstance(evaluator, PythonModel),
        "missing": is_booster,
        "no_bin": is_card or (is_booster and settings.no_bin in ("unscored", "missing")),
        "missing_text": evaluator.format == "ONNX",
    }
    for key, fits in applies.items():
        if getattr(settings, key) is not None and not fits:
            raise ModelFault(f"model.{key}, as it is set, does not apply to this format ({evaluator.format}).")
    scenarios_of(config, evaluator.inputs)


def _scores(evaluator: Evaluator, config: Config) -> tuple[Score, Score]:
    """The units of the model's output, and of the score to validate. With no column, that is the output itself."""
    settings, score = config.model, config.score
    usual_kind = score.kind if score else "probability"
    kind = settings.kind or evaluator.gives or ("points" if settings.scaling else usual_kind)
    if settings.scaling and kind != "points":
        raise ModelFault("model.scaling applies only to a model that gives points.")
    higher, scaling = settings.higher, settings.scaling
    if score and (score.kind == "points") == (kind == "points"):
        higher = higher or score.higher
        scaling = scaling or score.scaling
        score = score.model_copy(update={"scaling": score.scaling or scaling})
    higher = higher or ("safer" if kind == "points" else "riskier")
    own = Score.model_construct(column="", kind=kind, higher=higher, scaling=scaling)
    if not score:
        if own.ceiling and not all(0 <= cutoff <= own.ceiling for cutoff in config.cutoff_scores):
            raise ModelFault(f"it gives a {kind}, so cut-offs must lie between 0 and {own.ceiling}.")
        return own, own
    if (kind, higher) != (score.kind, score.higher):
        for key, side in (("model", own), ("score", score)):
            if not ScoreScale(side).has_probability:
                raise ModelFault(
                    f"it gives {kind} where higher is {higher}, and the score is read as {score.kind} where higher is "
                    f"{score.higher}. To compare them, set {key}.scaling, or correct score.kind."
                )
    return own, score


def _only_ranks(config: Config) -> bool:
    return config.only_ranks or config.model.kind == "rank"


def _ranks(evaluator: Evaluator, config: Config) -> tuple[Score, Score]:
    """As `_scores`, where the score's column holds the model's output as it is."""
    if config.score and not config.only_ranks:
        raise ModelFault("model.kind is rank, so give the score `kind: rank` too.")
    kind = config.model.kind if config.model.kind != "rank" else None
    settings = config.model.model_copy(update={"kind": kind or evaluator.gives or "rank"})
    own, _ = _scores(evaluator, config.model_copy(update={"model": settings, "score": None}))
    if not config.score:
        return own, own
    own = own.model_copy(update={"higher": settings.higher or config.score.higher})
    return own, config.score.model_copy(update={"kind": own.kind, "scaling": own.scaling})


def _features(model: GivenModel, config: Config) -> list[Feature]:
    """Every input, with any settings that the config gives it, and then the config's other features."""
    listed = {name_key(feature.column): feature for feature in config.features}
    features = []
    for one in model.evaluator.inputs:
        feature = listed.pop(name_key(one.name), None) or Feature(column=one.name)
        kind = feature.kind or one.kind
        if model.card:
            kind = one.kind if one.name in model.binned else "category"
        features.append(feature.model_copy(update={"column": one.name, "kind": kind}))
    return [*features, *listed.values()]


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
        return _from_tables([_toad_table(text)], config)
    return _from_tables(text_tables(text), config)


def _toad_table(text: str) -> ModelTable:
    if text.count(",") > MOST_CELLS:
        raise ModelFault(TOO_LARGE)
    tree = json.loads(text, parse_float=str, parse_int=str)  # numbers keep the digits that they were written with
    if not isinstance(tree, dict) or "tree_info" in tree:
        raise ModelFault("it is a dump of trees or of rows, which no library can load. Save the model with save_model.")
    if not all(isinstance(bins, dict) for bins in tree.values()):
        raise ModelFault("it is JSON, but neither an XGBoost model nor a scorecard of {variable: {bin: points}}.")
    lines = [[name, label, str(points)] for name, bins in tree.items() for label, points in bins.items()]
    return ModelTable([TOAD_HEADER, *lines], decimal_comma=False)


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
