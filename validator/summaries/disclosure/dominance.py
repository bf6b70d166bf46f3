"""A sum that is nearly all one borrower's tells that borrower's amount, however many others are in it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from validator.batches.rows import Floats, Labels, Rows
from validator.stats.sums import Sums
from validator.summaries.base import Gathering

DOMINANT = 0.8  # both measures below pass it when one borrower holds nine tenths of a sum
USUAL_RATE = 2  # any row could have a rate within this, so it singles out nobody
SIGNS = np.where(np.arange(256)[:, None] >> np.arange(8) & 1, 1.0, -1.0)  # for each bit of each byte


class Summand(NamedTuple):
    """What each row adds to a published sum, before its weight. None is negative."""

    values: Floats
    telling: np.ndarray | bool = True  # the rows whose own value would show, if it outweighed the rest


SummandsOf = Callable[[Rows], list[Summand]]


@dataclass(frozen=True)
class Dominance(Sums):
    """How far each of some sums is one borrower's. Unlike a borrower's own total, these add over batches and groups."""

    amount: Floats
    squares: Floats  # near the amount's square where one row holds it
    # Eight sums in which a borrower's rows are added or subtracted, as the bits of their hash say. Many borrowers
    # cancel, so all eight are near the amount only where one holds it. Zero where no borrower repeats.
    signed: Floats

    @classmethod
    def by_level(cls, rows: Rows, labels: Labels, summands: list[Summand], sampling: bool, repeats: bool) -> Self:
        size, codes = len(labels.levels), labels.codes.astype(np.intp)
        shape = size, len(summands)
        found = cls(np.zeros(shape), np.zeros(shape), np.zeros((*shape, 8)))
        for place, (values, telling) in enumerate(summands):
            amounts = values if rows.weight is None else values * rows.weight
            own = amounts * telling
            found.amount[:, place] = np.bincount(codes, amounts, size)
            found.squares[:, place] = np.bincount(codes, own * (amounts if sampling else values), size)
            if repeats and rows.borrower is not None:
                cells = codes * 256 + rows.borrower.astype(np.uint8)
                by_byte = np.bincount(cells, own * (rows.borrower != 0), size * 256)
                found.signed[:, place] = by_byte.reshape(size, 256) @ SIGNS
        return found

    @property
    def is_dominated(self) -> bool:
        by_a_row = self.squares > DOMINANT * self.amount**2
        by_a_borrower = np.abs(self.signed).min(axis=-1) > DOMINANT * self.amount
        return bool((by_a_row | by_a_borrower).any())


def summands_of_means(gathering: Gathering) -> SummandsOf | None:
    """What a group's means and t-test are made of. None where outcomes are events, of which no row has more."""
    if not gathering.config.model_type.is_continuous:
        return None
    usual = USUAL_RATE if gathering.config.model_type.score_kind == "rate" else 0

    def summands(rows: Rows) -> list[Summand]:
        assert rows.score is not None
        outcome = rows.score if rows.outcome is None else rows.outcome
        realised, estimated, errors = np.abs(outcome), np.abs(rows.score), np.abs(outcome - rows.score)
        is_about_the_value = errors > np.maximum(usual, 3 * np.minimum(realised, estimated))
        return [
            Summand(realised, realised > usual),
            Summand(estimated, estimated > usual),
            Summand(errors**2, is_about_the_value),
        ]

    return summands
