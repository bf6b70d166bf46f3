"""Which samples each row is in, where several are drawn from one data set."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from validator.batches.rows import Labels

BETWEEN_NAMES = "\x1f"


def membership_of(masks: Mapping[str, np.ndarray]) -> Labels | None:
    """Each level names some of the samples. It is empty where no line is in two."""
    if len(masks) == 1:
        return None
    lines = len(next(iter(masks.values())))
    if sum(map(np.count_nonzero, masks.values())) == np.count_nonzero(np.logical_or.reduce([*masks.values()])):
        return Labels(np.zeros(lines, np.uint8), ("",))
    _, firsts, codes = np.unique(pl.DataFrame(masks).hash_rows().to_numpy(), return_index=True, return_inverse=True)
    levels = tuple(BETWEEN_NAMES.join(name for name, mask in masks.items() if mask[line]) for line in firsts)
    return Labels(codes.astype(np.min_scalar_type(len(levels))), levels)


def samples_in(level: str) -> set[str]:
    return set(level.split(BETWEEN_NAMES))
