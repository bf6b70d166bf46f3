"""What a kind of outcome provides, so that every summary by group is written once for all kinds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import DTypeLike

from validator.batches.rows import Floats, Labels, Rows
from validator.batches.scale import ScoreScale
from validator.config.target import Target, Words
from validator.outcomes.decoding import Decoder
from validator.outcomes.groups import Groups


class ErrorShares(NamedTuple):
    """Each row's share in the error of three statistics. Summed by borrower, they give the design effects."""

    auc: Floats  # how well the score ranks
    level: Floats  # observed against expected
    slope: Floats  # the calibration slope


@dataclass(frozen=True)
class OutcomeKind:
    """The functions run on executors too. Each `bool` says whether the weights are sampling weights."""

    name: str
    # The type of `Rows.outcome`.
    dtype: DTypeLike
    # A new decoder, for one data set's outcomes.
    decoder: Callable[[Target], Decoder]
    # The outcomes summed by label, as `Sums` that have `n` and `effective_n`.
    sum_by_label: Callable[[Rows, Labels, bool], Any]
    # One batch's scores with their outcomes, split by a column or whole. These merge with `+=`.
    collect: Callable[[Rows, Labels | None, bool], Any]
    # What was collected, as the whole sample's tally or as the measures of each level.
    tally: Callable[[Any, ScoreScale], Any]
    measure_groups: Callable[[Any, ScoreScale], Groups]
    # From the whole sample's tally, the function that gives any of its rows' shares in the errors.
    error_shares: Callable[[Any], Callable[[Rows], ErrorShares]]
    # The sentences that say how the outcome was read.
    describe: Callable[[Target, Words], Iterator[str]]
