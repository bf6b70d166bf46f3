"""Basel's risk weights under the internal ratings-based approach.

Source: Basel Committee on Banking Supervision, The Basel Framework, CRE31.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from validator.stats.basics import CLIP, Floats, expit, logit

PD_FLOOR = 0.0005
USUAL_MATURITY = 2.5  # years
STEPS = 1024  # to a unit of log-odds in the tables, which are then right to about seven digits


class AssetClass(NamedTuple):
    """The asset correlation falls from `highest` to `lowest` as the PD rises."""

    lowest: float
    highest: float
    decay: float = 1
    has_maturity: bool = False


ASSET_CLASSES = {
    "corporate": AssetClass(0.12, 0.24, 50, has_maturity=True),
    "mortgage": AssetClass(0.15, 0.15),
    "revolving": AssetClass(0.04, 0.04),
    "other_retail": AssetClass(0.03, 0.16, 35),
}


def _weight(pd: Floats, kind: AssetClass, maturity: float) -> Floats:
    """12.5 K, for an LGD of 100%."""
    share = np.expm1(-kind.decay * pd) / np.expm1(-kind.decay)
    correlation = kind.lowest * share + kind.highest * (1 - share)
    ndtr, ndtri = scipy.special.ndtr, scipy.special.ndtri
    stressed = ndtr((ndtri(pd) + np.sqrt(correlation) * ndtri(0.999)) / np.sqrt(1 - correlation))
    b = (0.11852 - 0.05478 * np.log(pd)) ** 2
    adjustment = (1 + (maturity - USUAL_MATURITY) * b) / (1 - 1.5 * b) if kind.has_maturity else 1
    return 12.5 * (stressed - pd) * adjustment


@cache
def _table(maturity: float) -> Floats:
    """A row for each class, and a column for each step of log-odds from the floor."""
    pd = expit(np.arange(float(logit(PD_FLOOR)), float(logit(1 - CLIP)), 1 / STEPS))
    return np.array([_weight(pd, kind, maturity) for kind in ASSET_CLASSES.values()])


def risk_weights(log_odds: Floats, classes: ArrayLike, maturity: Floats | float = USUAL_MATURITY) -> Floats:
    """For an LGD of 100%. `classes` are places in ASSET_CLASSES, and a maturity counts as one to five years.

    To interpolate in a table is several times quicker than the formula, which is linear in the maturity.
    """
    width = _table(1).shape[1]
    position = np.clip((log_odds - logit(PD_FLOOR)) * STEPS, 0, width - 2)
    below = np.fmax(position, 0).astype(np.intp)  # NaN stays so, through its fraction
    fraction = position - below
    below += np.asarray(classes, np.intp) * width

    def at(years: float) -> Floats:
        lower = _table(years).take(below)
        return lower + fraction * (_table(years).take(below + 1) - lower)

    maturity = np.clip(maturity, 1, 5)
    if not np.ndim(maturity):
        return at(float(maturity))
    shortest = at(1)
    return shortest + (maturity - 1) / 4 * (at(5) - shortest)
