"""XGBoost and LightGBM, scored by their own libraries. This module matches names, and turns levels into codes."""

import json
import re
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from types import ModuleType
from typing import Any

import numpy as np

from validator.batches.rows import Floats, Labels
from validator.config.model import Config
from validator.config.spelling import name_key, quoted
from validator.models.given import ubjson
from validator.models.given.damage import check_lightgbm, check_xgboost
from validator.models.given.evaluator import (
    Evaluator,
    Inputs,
    Mistake,
    ModelFault,
    ModelInput,
    Units,
    explaining,
    given_levels,
    import_extra,
    input_names,
    length,
    level_codes,
    respelled,
)
from validator.models.given.tables import written_number
from validator.text import listing

XGBOOST_OBJECTIVES: dict[str, Units] = {
    "binary:logistic": "probability",
    "reg:logistic": "probability",
    "binary:logitraw": "log_odds",
}
LIGHTGBM_OBJECTIVES = ("binary", "cross_entropy")
# The usual codes for a missing number, which are tried as the cause of a gap: 0, ±9, ±99 and so on, -1, -11, -888.
MISSING_CODES = [
    0,
    *(int(digits + digits[-1] * more) for digits in ("-9", "9", "-1", "-7", "-8") for more in range(10)),
]


class Booster(Evaluator):
    precision: type[np.floating]
    unknown_is_missing: bool
    missing: float | None  # the code for a missing value, which no file holds

    @abstractmethod
    def predict(self, matrix: np.ndarray) -> Floats: ...

    def score(self, inputs: Inputs) -> Floats:
        with explaining(f"{self.format} could not score the rows"):
            scores = self.predict(self.matrix(inputs))
        if not self.unknown_is_missing:
            for unknown in self.unknown(inputs).values():
                scores[unknown] = np.nan
        return scores

    def matrix(self, inputs: Inputs, sort_levels: bool = False) -> np.ndarray:
        """A column for each input, in the model's order. A level is its code, and NaN if it has none."""
        matrix = np.empty((length(inputs[self.inputs[0].name]), len(self.inputs)), self.precision, order="F")
        for place, one in enumerate(self.inputs):
            column = inputs[one.name]
            if isinstance(column, Labels):
                codes = level_codes(column, sorted(one.levels) if sort_levels else one.levels)
                column = np.where(codes < 0, np.nan, codes)
            matrix[:, place] = column
        if self.missing is not None:
            matrix[matrix == self.missing] = np.nan
        return matrix

    def mistakes(self, inputs: Inputs) -> Iterator[tuple[Mistake, Floats]]:
        if any(one.levels for one in self.inputs):
            mistake = Mistake("codes categories in sorted order, not in the order that the model was fitted with")
            yield mistake, self.predict(self.matrix(inputs, sort_levels=True))
        matrix = self.matrix(inputs)
        for code in MISSING_CODES:
            if (coded := matrix == code).any():
                habit = f"takes {code} as missing" if code else "takes zero as missing, as a sparse matrix does"
                yield Mistake(habit, f"model.missing to {code}"), self.predict(np.where(coded, np.nan, matrix))


class XGBoostModel(Booster):
    format = "XGBoost"
    precision = np.float32

    def __init__(self, content: bytes, config: Config) -> None:
        self.content = content
        self.missing = config.model.missing
        self.unknown_is_missing = config.model.no_bin == "missing"
        saved = ubjson.loads(content) if content.startswith(b"{L") else json.loads(content)
        self.version = [int(part) for part in saved["version"]]
        self.library = f"xgboost {self._runtime().__version__}"
        learner = saved["learner"]
        objective = learner["objective"]["name"]
        if objective not in XGBOOST_OBJECTIVES or int(learner["learner_model_param"].get("num_target", 1)) != 1:
            raise _not_binary(objective)
        if learner["gradient_booster"]["name"] == "gblinear":
            raise ModelFault("it is a linear booster. Give its coefficients as a table.")
        self.gives = XGBOOST_OBJECTIVES[objective]
        forest = learner["gradient_booster"].get("gbtree", learner["gradient_booster"])["model"]
        check_xgboost(learner, forest)

        self.all_rounds = self.loaded.num_boosted_rounds()
        self.rounds = int(learner["attributes"].get("best_iteration", self.all_rounds - 1)) + 1
        if self.rounds < self.all_rounds:
            self.notes = [
                f"Early stopping chose the first {self.rounds} of its {self.all_rounds} rounds, which are used"
            ]

        names = input_names(learner.get("feature_names", []), self.loaded.num_features(), config)
        stored = dict(zip(names, map(_xgboost_levels, forest.get("cats", {}).get("enc", [])), strict=False))
        kinds = dict(zip(names, learner.get("feature_types", []), strict=False))
        levels = {name: stored.get(name, []) for name in names if kinds.get(name) == "c"}
        self.inputs = _inputs(names, levels, config)

    def _runtime(self) -> ModuleType:
        """An older XGBoost than the file's passes over what it does not know, such as the base score, in silence."""
        xgboost = import_extra("xgboost", "xgboost")
        major, minor, *_ = self.version
        if [major, minor] > [int(part) for part in xgboost.__version__.split(".")[:2]]:
            raise ModelFault(
                f"XGBoost {major}.{minor} saved it, and {xgboost.__version__}, which is installed, may score it "
                f"wrongly. Install XGBoost {major}.{minor} or later, which may need a newer Python."
            )
        return xgboost

    @cached_property
    def loaded(self) -> Any:
        booster = self._runtime().Booster(model_file=bytearray(self.content))
        booster.set_param({"nthread": 1, "device": "cpu"})  # the batches have threads of their own
        return booster

    def predict(self, matrix: np.ndarray, rounds: int = 0) -> Floats:
        used = (0, rounds or self.rounds)
        by_row = np.ascontiguousarray(matrix)
        return self.loaded.inplace_predict(by_row, iteration_range=used, validate_features=False).astype(float)

    def mistakes(self, inputs: Inputs) -> Iterator[tuple[Mistake, Floats]]:
        yield from super().mistakes(inputs)
        if self.rounds < self.all_rounds:
            mistake = Mistake(f"uses all {self.all_rounds} rounds, and not the {self.rounds} that early stopping chose")
            yield mistake, self.predict(self.matrix(inputs), self.all_rounds)


def _xgboost_levels(stored: Mapping[str, list[int]]) -> list[str]:
    """Whole numbers, or text as bytes with offsets. XGBoost cuts text short if it is not ASCII: then none."""
    if "offsets" not in stored:
        return [str(value) for value in stored["values"]]
    if not all(0 <= byte < 128 for byte in stored["values"]):
        return []
    text = bytes(stored["values"]).decode()
    return [text[start:stop] for start, stop in pairwise(stored["offsets"])]


class LightGBMModel(Booster):
    format = "LightGBM"
    precision = np.float64
    event = 1  # which of its two classes. The file does not hold their names

    def __init__(self, text: str, config: Config) -> None:
        self.text = text.replace("\r\n", "\n")
        self.missing = config.model.missing
        self.unknown_is_missing = config.model.no_bin != "unscored"  # the library's own rule
        self.library = f"lightgbm {import_extra('lightgbm', 'lightgbm').__version__}"
        objective = self._field("objective=").partition(" ")[0] or "custom"
        if objective not in LIGHTGBM_OBJECTIVES:
            raise _not_binary(objective)
        check_lightgbm(self.text)

        own = self.loaded.feature_name()
        unnamed = own == [f"Column_{place}" for place in range(len(own))]
        own = respelled(own, [feature.column for feature in config.features])
        names = input_names([] if unnamed else own, len(own), config)
        self.inputs = _inputs(names, self._levels(names, config), config)

    def _field(self, start: str) -> str:
        match = re.search(rf"(?m)^{re.escape(start)}(.*)$", self.text)
        return match[1] if match else ""

    def _levels(self, names: Sequence[str], config: Config) -> dict[str, list[str]]:
        """The file lists each pandas category's levels, in the inputs' order, but not which inputs those are.
        An ordered category is fitted as a number, and a column of codes can be a category without any list."""
        lists = [list(map(str, levels)) for levels in json.loads(self._field("pandas_categorical:") or "[]") or []]
        seen = dict(zip(names, self._field("feature_infos=").split(), strict=True))  # [0:4], or codes, or none
        categories = {names[int(place)] for place in re.findall(r"\d+", self._field("[categorical_feature: "))}
        categories |= {name for name in names if seen[name] != "none" and not seen[name].startswith("[")}
        if len(categories) < len(lists):
            declared = {name_key(feature.column) for feature in config.features if feature.kind == "category"}
            categories |= {name for name in names if name_key(name) in declared}
        given = {name_key(name): levels for name, levels in (config.model.levels or {}).items()}

        def may_have(name: str, levels: list[str]) -> bool:
            if given.get(name_key(name)) == levels:
                return True
            if name in categories:
                return all(int(code) < len(levels) for code in re.findall(r"(?<![-\d])\d+", seen[name]))
            return seen[name] == f"[0:{len(levels) - 1}]" and _pass_for_codes(levels)

        # An input has a list for certain if it takes it whether they are matched from the first or from the last.
        from_first = _matched(lists, names, may_have)
        from_last = _matched(lists[::-1], names[::-1], may_have)[::-1]
        found, unclaimed = {}, list(given.values())
        for levels, first, last in zip(lists, from_first, from_last, strict=True):
            if first == last and first in categories:
                found[first] = levels
            elif levels in unclaimed:
                unclaimed.remove(levels)
            else:
                raise ModelFault(
                    f"it does not say which input has the levels {listing(map(quoted, levels))}. "
                    "List them in that order under model.levels, by that input's name."
                )
        return found

    @cached_property
    def loaded(self) -> Any:
        # A fault in the trees' sizes, or in the parameters below the trees, would end the process. It needs neither.
        trees, end, _ = self.text.partition("\nend of trees\n")
        return import_extra("lightgbm", "lightgbm").Booster(model_str=re.sub(r"(?m)^tree_sizes=.*\n", "", trees) + end)

    def predict(self, matrix: np.ndarray) -> Floats:
        scores = self.loaded.predict(matrix, num_threads=1, verbosity=-1)
        return scores if self.event else 1 - scores


def _pass_for_codes(levels: list[str]) -> bool:
    """Whether the model would take these levels for other codes. Words in their place are refused as no numbers."""
    return None not in map(written_number, levels) and levels != [str(code) for code in range(len(levels))]


def _matched(lists: list[list[str]], names: Sequence[str], may_have: Callable[[str, list[str]], bool]) -> list[str]:
    """For each list in turn, the next input that may have it, or "" if none is left."""
    left = iter(names)
    return [next((name for name in left if may_have(name, levels)), "") for levels in lists]


def _not_binary(objective: str) -> ModelFault:
    return ModelFault(f"its objective is {objective}, and only a model of one event's probability is validated.")


def _inputs(names: Sequence[str], stored: Mapping[str, list[str]], config: Config) -> list[ModelInput]:
    """`stored` has the inputs known to be categories, with such levels as the file holds."""
    levels = {**stored, **given_levels(names, config)}
    for name, known in levels.items():
        if not known:
            raise ModelFault(
                f"it holds the codes of the category {quoted(name)}, but not the names of its levels. "
                "List them under model.levels, in the order of their codes."
            )
    return [
        ModelInput(name, "category", tuple(levels[name])) if name in levels else ModelInput(name, "numeric")
        for name in names
    ]
