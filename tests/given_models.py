"""A synthetic book with a scorecard, scored by hand, for tests of the model itself."""

import numpy as np
import pandas as pd
from scipy.special import expit

SCALING = {"base_score": 600, "base_odds": 50, "pdo": 20}
POINTS = {"column": "points", "kind": "points", "higher": "safer", "scaling": SCALING}
CARD = """\
variable,bin,points
base points,,500
age,<30,0
age,"[30, 45)",15
age,45+,35
ratio,<0.25,30
ratio,"[0.25, 0.6)",10
ratio,>=0.6,-15
ratio,missing,5
home,own,20
home,"rent, free",0
"""


def points_of(data):
    age = np.select([data.age < 30, data.age < 45], [0, 15], 35)
    ratio = np.select([data.ratio.isna(), data.ratio < 0.25, data.ratio < 0.6], [5, 30, 10], -15)
    return pd.DataFrame({"age": age, "ratio": ratio, "home": np.where(data.home == "own", 20, 0)})


def probability_of(points):
    return expit(-np.log(50) - (points - 600) * np.log(2) / 20)


def applicants(n=2000, seed=1, older=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "age": rng.integers(18, 70, n) + older,
            "ratio": np.where(rng.random(n) < 0.08, np.nan, rng.random(n).round(4)),
            "home": rng.choice(["own", "rent", "free"], n),
        }
    )
    data["points"] = 500 + points_of(data).sum(axis=1)
    data["pd"] = probability_of(data.points)
    return data.assign(y=(rng.random(n) < data.pd).astype(int))


def saved(folder, content=CARD, name="card.csv", **settings):
    """The config's `model` for a file with this content."""
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return {"file": str(path), **settings}


def opened(model, **config):
    """The model as a review would have it."""
    from validator import checks
    from validator.config.load import load
    from validator.models.given.opening import with_model

    job = load({"target": "y", "model": model, **config}, checks.rules(), has_data=True)
    return with_model(job).config.model.opened
