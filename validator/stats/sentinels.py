"""Scores that look like codes for "no score", such as 0, -1 or 9999. The rules are this project's own."""

import re

import numpy as np

from validator.stats.basics import Floats

CODE = re.compile(r"0|-[1-9]|-?9+[6-9]")  # 0, -1, 99, 998, -9999
MOST_CODES = 3  # at each end
LEAST_REAL_SCORES = 3


def sentinels(scores: Floats, repeated: np.ndarray) -> list[float]:
    """The codes at either end of these distinct, ascending scores. `repeated` marks those that several rows hold."""
    return sorted(_leading_codes(scores, repeated) + _leading_codes(scores[::-1], repeated[::-1]))


def _leading_codes(scores: Floats, repeated: np.ndarray) -> list[float]:
    most = min(MOST_CODES, len(scores) - LEAST_REAL_SCORES)
    for size in range(most, 0, -1):
        if _are_codes(scores[:size], scores[size:], repeated=bool(repeated[:size].all())):
            return scores[:size].tolist()
    return []


def _are_codes(ends: Floats, rest: Floats, repeated: bool) -> bool:
    """Values spelt like codes need only stand apart. Any others must be repeated, and very far off."""
    far_codes = min(MOST_CODES, len(rest) // 4)  # the far end may hold codes too
    core = rest[: len(rest) - far_codes]
    span = abs(core[-1] - core[0])
    gap = abs(ends[-1] - rest[0])
    widest_nearby_step = np.abs(np.diff(core[:6])).max()
    apart = gap > 0.05 * span and gap > 4 * widest_nearby_step

    like_points = 0 <= rest[0] <= rest[-1] and rest[0] == round(rest[0]) and span >= 50
    negative_among_points = ends[-1] < 0 and like_points
    spelt_like_codes = all(CODE.fullmatch(f"{value:z.15g}") for value in ends)
    if spelt_like_codes and (apart or negative_among_points):
        return True
    return bool(repeated and apart and gap > 2 * span)
