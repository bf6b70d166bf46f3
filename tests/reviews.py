"""Synthetic portfolios, and short ways to run a review and read its results."""

import numpy as np
import pandas as pd
from scipy.special import expit

import validator

EXACT = {"privacy": {"least_rows": 1}}  # for tests against an oracle on few rows, or at exact cuts
GRADES = list("ABCDEF")
SAMPLES = {"dev": {"where": {"sample": "dev"}, "role": "development"}, "oot": {"where": {"sample": "oot"}}}
FULL = {
    "samples": SAMPLES,
    "features": ["x1", "x2", "housing"],
    "grade": {"column": "grade", "order": GRADES, "previous": "previous"},
    "segments": ["region"],
    "date": "month",
    "challenger": ["rival"],
    "costs": {"false_negative": 5, "false_positive": 1},
    "initial_auc": 0.8,
}


def book(n=3000, seed=1, base=-2.2, risk=1.0, shift=0.0):
    """A synthetic portfolio with an AUC near 0.8, whose defaults are `risk` times those that its PD implies."""
    rng = np.random.default_rng(seed)
    x1, x2, housing = rng.normal(size=n) + shift, rng.normal(size=n), rng.integers(3, size=n)
    eta = base + 1.1 * x1 - 0.7 * x2 + 0.4 * (housing - 1)
    grade = np.digitize(eta - base, [-1.4, -0.6, 0, 0.6, 1.4])
    return pd.DataFrame(
        {
            "y": (rng.random(n) < risk * expit(eta)).astype(int),
            "pd": expit(eta),
            "rival": expit(eta + rng.normal(scale=0.7, size=n)),
            "x1": x1,
            "x2": x2,
            "housing": np.array(["free", "own", "rent"])[housing],
            "grade": np.array(GRADES)[grade],
            "previous": np.array(GRADES)[np.clip(grade + rng.choice([-2, -1, 0, 0, 0, 1, 2], n), 0, 5)],
            "region": rng.choice(["east", "north", "south", "west"], n),
            "month": rng.choice([f"2025-{month:02}-01" for month in range(1, 7)], n),
            "id": [f"{seed}-{k}" for k in range(n)],
        }
    )


def pair(dev, oot):
    return pd.concat([dev.assign(sample="dev"), oot.assign(sample="oot")], ignore_index=True)


def frame(**columns):
    return pd.DataFrame(columns)


def from_counts(lines):
    """Rows from (score, events, observations) triples."""
    return pd.DataFrame([{"pd": p, "y": int(k < d)} for p, d, n in lines for k in range(n)])


def run(data, **config):
    """A key set to None is left out, as `score=None` is for a model fitted from the features."""
    config = {key: value for key, value in ({"target": "y", "score": "pd"} | config).items() if value is not None}
    return validator.validate(config, data=data).results


def review(data, **config):
    """As `run`, and no check may crash."""
    results = run(data, **config)
    assert [(one.id, one.summary) for one in results.checks if one.status == "error"] == []
    return results


def result(results, check, sample=None):
    """A check's result on the named sample, or else on the last."""
    return [one for one in results.checks if one.id == check and sample in (None, one.sample)][-1]


def checked(check, data, **config):
    return result(review(data, **config), check)


def cells(one, table, key):
    return [row[key] for row in one.tables[table]]


def keyed(one, table, key):
    return {row[key]: row for row in one.tables[table]}


def causes(results):
    return [finding.id for finding in results.findings]


def sentences(node):
    """Every text in the results, except the config's own and the lines to add to it."""
    if hasattr(node, "model_dump"):
        node = node.model_dump(exclude={"config", "sign_off_lines"})
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list):
        for item in node.values() if isinstance(node, dict) else node:
            yield from sentences(item)
