"""When a miss is taken for more than chance.

A review has about a dozen tests that chance alone can break. At 5% each, they would warn of a sound model one time in
seven. Under the standard policy they share about 5% instead, and the strict policy gives each the whole of it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validator.checks.base import Case
from validator.results import Status
from validator.text import or_not_significant

WHOLE_LEVEL_ALPHAS = {"alpha": 0.02, "fail_alpha": 0.0025}  # the whole sample's level, on which most rests
WARN_ALPHA = 0.005  # each of the other tests
FAIL_ALPHA = 0.0005  # well under that, or a few more events would turn a pass into a failure
STRICT_ALPHA = {"alpha": 0.05}


class Breach(NamedTuple):
    """For one miss, or for each of an array."""

    off: Any  # it breaks the rule
    far_off: Any  # and by enough to fail


def breach(case: Case, miss: ArrayLike, p_value: ArrayLike, tolerance: str = "tolerance") -> Breach:
    """A miss must be both large and significant. `tolerance` is the name of the threshold for its size."""
    limits = case.limits
    far_off = np.less(p_value, limits["fail_alpha"]) & np.greater_equal(miss, limits[f"fail_{tolerance}"])
    significant = np.less(p_value, limits["alpha"]) | far_off  # a config may set `fail_alpha` above `alpha`
    return Breach(significant & np.greater_equal(miss, limits[tolerance]), far_off)


def band_or_chance(case: Case) -> str:
    """A figure's threshold, for a check whose `allow_chance` says whether chance excuses a miss."""
    band = case.limits["pass"]
    return or_not_significant(band) if case.limits["allow_chance"] else str(band)


def chance_remark(case: Case, status: Status, is_large: object) -> str:
    """To end the summary of a large miss that passes, whose 95% interval may well leave the expected value out."""
    if status != "pass" or not is_large:
        return ""
    return f" The rule takes that for chance, as p is not under {case.limits['alpha']:g}."
