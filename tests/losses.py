"""A synthetic book of finished recoveries, and a short way to review it."""

import numpy as np
import pandas as pd
from reviews import SAMPLES, review
from scipy.special import expit

POOLS = ["P1", "P2", "P3", "P4"]
FULL_LGD = {
    "samples": SAMPLES,
    "features": ["x", "region"],
    "grade": {"column": "pool", "order": POOLS},
    "segments": ["region"],
    "date": {"column": "month", "period": "quarter"},
    "challenger": ["rival"],
    "exposure": "ead",
    "initial_gauc": 0.65,
    "id": "id",
}


def recoveries(n=2000, seed=1, loss=1.0):
    """U-shaped losses, which average `loss` times their estimates."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    estimate = 0.02 + 0.66 * expit(x)
    mean = np.minimum(loss * estimate, 0.99)
    return pd.DataFrame(
        {
            "y": rng.beta(0.7 * mean, 0.7 * (1 - mean)).round(3),
            "p": estimate,
            "rival": 0.02 + 0.66 * expit(x + rng.normal(size=n)),
            "x": x,
            "pool": np.array(POOLS)[np.digitize(x, [-0.7, 0, 0.7])],
            "region": rng.choice(["east", "north", "south"], n),
            "month": rng.choice([f"2025-{month:02}-01" for month in range(1, 13)], n),
            "ead": rng.lognormal(9, 0.7, n).round(),
            "id": [f"{seed}-{k}" for k in range(n)],
        }
    )


def review_lgd(data, type="lgd", **config):
    return review(data, **{"model": {"type": type}, "score": "p"} | config)


def in_workout(n=4000, seed=1, loss=1.0):
    """Eight years of defaults in mid-2026. Cures close within months and total losses take years, with `y` blank."""
    rng = np.random.default_rng(seed + 100)
    data = recoveries(n, seed, loss).assign(year=rng.integers(2019, 2027, n))
    is_open = 0.3 + 3.2 * data.y * rng.uniform(0.7, 1.3, n) > 2026.5 - data.year
    return data.assign(open=is_open.astype(int), y=data.y.where(~is_open))


def over_a_cycle(loss=1.0):
    """Eight years of 500 defaults, whose losses average `loss` times their estimates."""
    shocks = dict(zip(range(2015, 2023), [0.85, 0.95, 1.3, 1.2, 0.9, 0.85, 0.95, 1], strict=True))
    years = [recoveries(500, year, loss * shock).assign(year=year) for year, shock in shocks.items()]
    return pd.concat(years, ignore_index=True)
