"""Synthetic books with a provision."""

import numpy as np

from validator.demo.provisions import year_of_provisions

ECL = {
    "model": {"type": "ecl"},
    "target": {"column": "loss", "default": "default", "exposure": "ead_at_default"},
    "score": {"column": "ecl", "pd": "pd", "lgd": "lgd"},
    "exposure": "ead",
    "stage": {"column": "stage", "next": "stage_at_end"},
}
PARTS = {"segments": ["product"], "date": {"column": "reporting_date", "period": "year"}}


def provided(rows=4000, year=2023, seed=1, **excess):
    return year_of_provisions(np.random.RandomState(seed), rows, year, **excess).to_pandas()
