"""XGBoost and LightGBM, scored by their own libraries. This module matches names, and turns levels into codes.

It refuses a damaged booster before its library sees it. Both follow a file's indices unchecked, and so would crash,
hang or give a wrong score.
"""

import io
import json
import math
import re
import struct
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from types import ModuleType
from typing import Any

import numpy as np

from validator.batches.rows import Floats, Labels
from validator.config.model import Config
from validator.config.spelling import name_key, quoted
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

MOST_CODES = 1 << 24  # of a category, in XGBoost
NO_PARENT = 2**31 - 1
BY_NODE = ("left_children", "right_children", "parents", "split_indices", "split_conditions", "default_left")
LIGHTGBM_INDICES = (
    *("num_leaves", "left_child", "right_child", "split_feature", "decision_type"),
    *("num_cat", "cat_boundaries", "num_features", "leaf_features"),
)

UBJSON_NUMBERS = {b"i": "b", b"U": "B", b"I": "h", b"l": "i", b"L": "q", b"d": "f", b"D": "d"}  # in struct
UBJSON_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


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
        saved = _from_ubjson(content) if content.startswith(b"{L") else json.loads(content)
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
        given = given_levels(names, config)

        def may_have(name: str, levels: list[str]) -> bool:
            if given.get(name) == levels:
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


def check_xgboost(learner: Mapping[str, Any], forest: Mapping[str, Any]) -> None:
    trees = forest["trees"]
    inputs = int(learner["learner_model_param"]["num_feature"])
    ends_of_rounds = forest.get("iteration_indptr", [0, len(trees)])
    _require(
        "its list of trees",
        sorted(tree["id"] for tree in trees) == list(range(len(trees))),
        forest["tree_info"] == [0] * len(trees),
        ends_of_rounds == sorted({0, *ends_of_rounds}) and ends_of_rounds[-1] == len(trees),
        len(learner["gradient_booster"].get("weight_drop", trees)) == len(trees),
        int(learner["learner_model_param"]["num_class"]) in (0, 1),
    )
    for number, tree in enumerate(trees):
        nodes = int(tree["tree_param"]["num_nodes"])
        _require(f"tree {number}", all(len(tree[key]) == nodes for key in BY_NODE))
        splits = [node for node, child in enumerate(tree["left_children"]) if child != -1]
        children = [tree[side][node] for side in ("left_children", "right_children") for node in splits]
        codes = tree.get("categories", [])
        starts, sizes = tree.get("categories_segments", []), tree.get("categories_sizes", [])
        _require(
            f"tree {number}",
            len(set(children)) == len(children) and _within(children, 1, nodes),  # so no path returns to a node
            all(tree["right_children"][node] == tree["left_children"][node] + 1 for node in splits),
            tree["parents"][0] in (NO_PARENT, -1) and _within(tree["parents"][1:], 0, nodes),
            _within((tree["split_indices"][node] for node in splits), 0, inputs),
            int(tree["tree_param"]["size_leaf_vector"]) in (0, 1),
            len(tree.get("split_type", tree["parents"])) == nodes,
            tree.get("categories_nodes", []) == [node for node, kind in enumerate(tree.get("split_type", [])) if kind],
            len(starts) == len(sizes) == len(tree.get("categories_nodes", [])),
            _within([*starts, *sizes, *map(sum, zip(starts, sizes, strict=False))], 0, len(codes) + 1),
            _within(codes, 0, MOST_CODES),
        )


def check_lightgbm(text: str) -> None:
    if "\nend of trees" not in text or ("\nparameters:" in text and "\nend of parameters" not in text):
        raise ModelFault("it is cut short. Save the model again.")
    head, *trees = map(_fields, re.split(r"\nTree=\d+\n", text.partition("\nend of trees")[0]))
    inputs = len(head["feature_names"])
    _require(
        "its list of trees",
        head["num_class"] == head["num_tree_per_iteration"] == ["1"],
        len(head.get("tree_sizes", trees)) == len(trees),
    )
    for number, tree in enumerate(trees):
        whole = {key: [int(cell) for cell in tree.get(key, [])] for key in LIGHTGBM_INDICES}
        leaves = len(tree["leaf_value"])
        children = whole["left_child"] + whole["right_child"]  # leaf k is -1 - k
        bounds = whole["cat_boundaries"] or [0]
        kinds = zip(tree["threshold"], whole["decision_type"], strict=False)
        _require(
            f"tree {number}",
            whole["num_leaves"] == [leaves] and all(math.isfinite(float(value)) for value in tree["leaf_value"]),
            all(len(tree[key]) == leaves - 1 for key in ("left_child", "split_feature", "threshold", "decision_type")),
            leaves == 1 or sorted(children) == [*range(-leaves, 0), *range(1, leaves - 1)],  # so no path returns
            _within(whole["split_feature"] + whole["leaf_features"], 0, inputs),
            whole["num_cat"] == [len(bounds) - 1],
            bounds == sorted({0, *bounds}) and bounds[-1] == len(tree.get("cat_threshold", [])),
            _within((float(threshold) for threshold, kind in kinds if kind & 1), 0, len(bounds) - 1),
            _within(whole["num_features"], 0, inputs + 1),
            sum(whole["num_features"]) == len(whole["leaf_features"]) == len(tree.get("leaf_coeff", [])),
        )


def _fields(block: str) -> dict[str, list[str]]:
    """LightGBM's lines of `key=values`."""
    lines = (line.partition("=") for line in block.split("\n"))
    return {key: [value for value in values.split(" ") if value] for key, _, values in lines}


def _within(values: Iterable[float], start: int, stop: int) -> bool:
    return all(start <= value < stop for value in values)


def _require(part: str, *conditions: bool) -> None:
    if not all(conditions):
        raise ModelFault(f"{part} is damaged. Save the model again.")


def _from_ubjson(content: bytes) -> Any:
    """Universal Binary JSON (ubjson.org), as far as XGBoost writes it. Damage raises ValueError or struct.error."""
    stream = io.BytesIO(content)

    def numbers(marker: bytes, count: int) -> list[Any]:
        if marker not in UBJSON_NUMBERS:
            raise ValueError(f"no value starts at byte {stream.tell():,}")
        layout = struct.Struct(f">{count}{UBJSON_NUMBERS[marker]}")
        return list(layout.unpack(stream.read(layout.size)))

    def size(marker: bytes) -> int:
        return numbers(marker, 1)[0]

    def text(marker: bytes) -> str:
        return stream.read(size(marker)).decode()

    def array() -> list[Any]:
        if stream.read(1) == b"$":  # numbers of one type: [$d#, and then their count
            marker = stream.read(2)[:1]
            return numbers(marker, size(stream.read(1)))
        return [value(stream.read(1)) for _ in range(size(stream.read(1)))]

    def value(marker: bytes) -> Any:
        if marker == b"{":
            return {text(start): value(stream.read(1)) for start in iter(lambda: stream.read(1), b"}")}
        if marker == b"[":
            return array()
        if marker == b"S":
            return text(stream.read(1))
        return UBJSON_CONSTANTS[marker] if marker in UBJSON_CONSTANTS else numbers(marker, 1)[0]

    return value(stream.read(1))
