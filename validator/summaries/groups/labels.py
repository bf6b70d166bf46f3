"""Each row's group, for an attribute whose groups are known."""

from itertools import pairwise

import numpy as np

from validator.batches.rows import MISSING, Labels, Rows


def band_names(bands: list[float]) -> list[str]:
    between = [f"{low:g} to under {high:g}" for low, high in pairwise(bands)]
    return [f"under {bands[0]:g}", *between, f"{bands[-1]:g} or over"]


def attribute_labels(column: str, bands: list[float], rows: Rows) -> Labels:
    if not bands:
        return rows.attributes[column]
    values = rows.attribute_numbers[column]
    codes = np.where(np.isnan(values), len(bands) + 1, np.searchsorted(bands, values, side="right"))
    return Labels(codes.astype(np.uint16), (*band_names(bands), MISSING))
