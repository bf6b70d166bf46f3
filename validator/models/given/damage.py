"""Refuses a damaged booster before its library sees it. Both follow a file's indices unchecked, and so would crash,
hang or give a wrong score."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from validator.models.given.evaluator import ModelFault

MOST_CODES = 1 << 24  # of a category, in XGBoost
NO_PARENT = 2**31 - 1
BY_NODE = ("left_children", "right_children", "parents", "split_indices", "split_conditions", "default_left")
LIGHTGBM_INDICES = (
    *("num_leaves", "left_child", "right_child", "split_feature", "decision_type"),
    *("num_cat", "cat_boundaries", "num_features", "leaf_features"),
)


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
