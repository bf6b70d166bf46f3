"""The people behind rows: how many each row stands for, and where each one's begin once they are sorted."""

import numpy as np

from validator.batches.reshape import weights_of
from validator.batches.rows import Floats, Labels, Rows


def is_first_row(rows: Rows) -> np.ndarray:
    """A row without an identifier is a borrower of its own."""
    assert rows.borrower is not None
    first = rows.borrower == 0
    first[:1] = True
    first[1:] |= rows.borrower[1:] != rows.borrower[:-1]
    return first


def first_rows(rows: Rows) -> np.ndarray:
    return np.flatnonzero(is_first_row(rows))


def by_borrower_and_level(rows: Rows, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """The rows' order by borrower and level, and where in that order each pair of the two begins."""
    keys = is_first_row(rows).cumsum() * len(labels.levels) + labels.codes
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return order, starts


def heads_in_each_row(rows: Rows, sampling: bool, repeats: bool) -> Floats | None:
    """None for one each. Borrowers who may repeat count for nothing here, and are counted by their hashes."""
    if rows.weight is None and not repeats:
        return None
    weights = weights_of(rows)
    # A frequency weight counts people only if it is a whole number, and the row is not one known borrower.
    one_each = sampling or rows.variance_weight is not None
    heads = np.ones(len(rows)) if one_each else np.where(weights % 1 == 0, weights, 1)
    return heads if rows.borrower is None else np.where(rows.borrower == 0, heads, float(not repeats))
