"""Synthetic loans with a lifetime PD, and short ways to review them."""

import numpy as np
from reviews import result, review
from statsmodels.duration.survfunc import CumIncidenceRight

from validator.demo import lifetime as demo

TARGET = {"column": "status", "event": "default", "non_event": "open", "prepaid": "repaid", "time": "months"}
SCORE = {"horizons": {12: "pd_12", 24: "pd_24", 36: "pd_36"}, "prepayment": "allowed_for"}
LIFETIME = {"model": {"type": "lifetime_pd"}, "target": TARGET, "score": SCORE}
GROUPS = {"grade": "grade", "segments": ["channel"], "date": {"column": "opened", "period": "year"}}


def loans(rows=4000, year=2022, seed=1, **excess):
    return demo.vintages(np.random.RandomState(seed), rows, year, **excess).to_pandas()


def lifetime(data, **config):
    return review(data, **LIFETIME | config)


def horizons(results, check="lifetime_level"):
    return result(results, check).tables["horizons"]


def incidence(data, horizon):
    with np.errstate(all="ignore"):  # its variance divides by zero at the last time
        fit = CumIncidenceRight(data.months, data.status.map({"open": 0, "default": 1, "repaid": 2}))
    return fit.cinc[0][np.searchsorted(fit.times, horizon, side="right") - 1]
