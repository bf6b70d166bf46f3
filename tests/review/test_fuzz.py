"""Awkward small data must end in results or in a plain refusal: never a crash, a warning or a raw figure."""

import json
import re

import numpy as np
import pytest
from reviews import FULL, GRADES, book, pair, run, sentences

from validator.errors import DataError

RAW = re.compile(r"\b(nan|inf|NaN)\b|\bNone\b(?! (of|is) )|[{}]|np\.float|e−3\d\d")
POINTS = {"column": "pd", "kind": "points", "higher": "safer"}
COLUMNS = ["pd", "rival", "x1", "x2", "housing", "grade", "previous", "region", "month", "id"]


def awkward_sample(rng):
    n = int(rng.choice([1, 2, 3, 4, 6, 10, 25, 60, 60]))
    data = book(n, seed=int(rng.integers(4)), base=rng.choice([-2.5, 0, 0])).sample(frac=1, random_state=rng)
    data["w"] = rng.choice([[1, 2, 7], [0.1, 0.3, 2.7], [0, 1, 1], [1e-3, 1, 1e4]][rng.integers(4)], n)
    if rng.random() < 0.15:
        data["y"] = rng.integers(2)
    scores = [data.pd.round(1), data.pd.round(), data.y * 1.0, 1.0 - data.y, 0.5, 0.0, 1.0, 0.2 + 0.6 * data.y]
    if rng.random() < 0.5:
        data["pd"] = scores[rng.integers(len(scores))]
    if rng.random() < 0.3:
        data["x2"] = [data.x1 * 2, data.y * 1.0, data.x2.round()][rng.integers(3)]
    if rng.random() < 0.15:
        data["rival"] = data.pd
    for name in COLUMNS:
        luck = rng.random()
        if luck < 0.12:
            data[name] = data[name].iloc[0]
        elif luck < 0.25:
            data[name] = data[name].mask(rng.random(n) < (1 if luck < 0.17 else 0.4))
    if rng.random() < 0.15:
        data["y"] = data.y.mask(rng.random(n) < 0.3, 2)
    return data


def awkward(seed):
    rng = np.random.default_rng(seed)
    data = pair(awkward_sample(rng), awkward_sample(rng))
    choices = {
        "privacy": [1, 1, 2, 5],
        "samples": [FULL["samples"], FULL["samples"], None],
        "score": ["pd", "pd", "pd", None, POINTS, POINTS | {"scaling": {"base_score": 0, "base_odds": 2, "pdo": 0.1}}],
        "weight": [None, None, {"column": "w", "kind": "frequency"}, {"column": "w", "kind": "sampling"}],
        "grade": [FULL["grade"], {"column": "grade", "previous": "previous"}, {"column": "grade", "order": GRADES}],
        "regression": ["enter", "forward_lr"],
        "id": ["id", None],
        "cutoffs": [None, [0, 0.5, 1]],
        "policy": ["standard", "strict"],
        "conservative": [False, True],
    }
    config = FULL | {key: options[rng.integers(len(options))] for key, options in choices.items()}
    return data, config | {"target": {"column": "y", "event": "1", "non_event": "0", "indeterminate": "2"}}


def faults(seed):
    """What is wrong with the results, or None if the data are refused."""
    data, config = awkward(seed)
    try:
        results = run(data, **config)
    except DataError:
        return None
    found = [f"{one.id}: {one.summary}" for one in results.checks if one.status == "error"]
    found += [text for text in sentences(results) if RAW.search(text) and "crashed" not in text]
    json.dumps(results.model_dump(), allow_nan=False)
    if results.verdict in ("warn", "fail") and not results.findings:
        found.append("a verdict with no finding")
    return found


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("first", [0, 20, 40, 180, 880])
def test_awkward_data_give_whole_and_readable_results(first):
    found = {seed: faults(seed) for seed in range(first, first + 20)}
    assert {seed: texts for seed, texts in found.items() if texts} == {}
    assert list(found.values()).count(None) < 10
