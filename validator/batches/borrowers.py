"""Where each borrower's rows begin, in rows that are sorted by borrower."""

import numpy as np

from validator.batches.rows import Labels, Rows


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
