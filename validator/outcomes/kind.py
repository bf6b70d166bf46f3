"""What a kind of outcome provides, so that every summary by group is written once for all kinds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from validator.batches.rows import Floats, Labels, Rows
from validator.batches.scale import ScoreScale
from validator.batches.values import WeightedValues
from validator.config.target import Target, Words
from validator.outcomes.decoding import Decoder
from validator.stats.discrimination import Auc


@dataclass(frozen=True)
class Groups:
    """A sample broken down by one column, or by two crossed. Each field but `bits` has an entry for each level."""

    levels: Sequence[str]
    bands: Any  # the kind of outcome's own `LevelSums`, with `n`, `effective_n`, `expected` and `gap`
    aucs: Sequence[Auc | None]  # or what stands for the AUC in this kind; None where a level has too few to rank
    implied_aucs: Floats  # what each level's own scores lead one to expect
    mean_risk: Floats
    bits: int  # the scores' precision

    @classmethod
    def chain(cls, parts: Sequence["Groups"]) -> "Groups":
        """Several breakdowns as one list of levels."""
        return cls(
            levels=[level for part in parts for level in part.levels],
            bands=parts[0].bands.chain([part.bands for part in parts]),
            aucs=[auc for part in parts for auc in part.aucs],
            implied_aucs=np.concatenate([part.implied_aucs for part in parts]),
            mean_risk=np.concatenate([part.mean_risk for part in parts]),
            bits=min(part.bits for part in parts),
        )

    def select(self, levels: Sequence[str]) -> "Groups":
        """These levels in this order. One without rows is kept, empty."""
        places = {level: place for place, level in enumerate(self.levels)}
        empty = len(self.levels)
        chosen = np.array([places.get(level, empty) for level in levels], dtype=int)
        aucs = [*self.aucs, None]
        return Groups(
            levels=levels,
            bands=self.bands.chain([self.bands, self.bands.empty(1)])[chosen],
            aucs=[aucs[place] for place in chosen],
            implied_aucs=np.r_[self.implied_aucs, np.nan][chosen],
            mean_risk=np.r_[self.mean_risk, np.nan][chosen],
            bits=self.bits,
        )

    def largest(self, most: int) -> list[str]:
        """So many of the levels, in their own order."""
        return [self.levels[place] for place in sorted(np.argsort(-self.bands.n, kind="stable")[:most])]

    def clustered(self, level_effects: Sequence[float], auc_effects: Sequence[float]) -> "Groups":
        """With each level's design effects from repeated borrowers."""
        aucs = [auc and auc.inflated(effect) for auc, effect in zip(self.aucs, auc_effects, strict=True)]
        return replace(self, bands=self.bands.with_design_effect(level_effects), aucs=aucs)


class ErrorShares(NamedTuple):
    """Each row's share in the error of three statistics. Summed by borrower, they give the design effects."""

    auc: Floats  # how well the score ranks
    level: Floats  # observed against expected
    slope: Floats  # the calibration slope


class GroupPass(NamedTuple):
    collect: Callable[[Rows, Labels], Any]  # one batch, split by a column; these merge with `+=`
    measure: Callable[[Any], Groups]  # what was collected, as the measures of each level


@dataclass(frozen=True)
class OutcomeKind:
    """The functions run on executors too. Each `bool` says whether the weights are sampling weights."""

    # The type of `Rows.outcome`.
    dtype: DTypeLike
    # A new decoder, for one data set's outcomes.
    decoder: Callable[[Target], Decoder]
    # The outcomes summed by label, as `Sums` that have `n` and `effective_n`.
    sum_by_label: Callable[[Rows, Labels, bool], Any]
    # One batch's scores with their outcomes, split by a column or whole. These merge with `+=`.
    collect: Callable[[Rows, Labels | None, bool], Any]
    # What was collected whole, as the sample's `ScoreTally`.
    tally: Callable[[Any, ScoreScale], Any]
    # From that tally, how the sample's segments, periods and grades are collected and measured.
    group_pass: Callable[[Any, bool], GroupPass]
    # From the whole sample's tally, the function that gives any of its rows' shares in the errors.
    error_shares: Callable[[Any], Callable[[Rows], ErrorShares]]
    # The sentences that say how the outcome was read.
    describe: Callable[[Target, Words], Iterator[str]]
    # Scores at which its tables cut the rows, and which the grid of cuts must therefore hold.
    floors: tuple[float, ...] = ()
    # What each row adds to sums that are published by group, where many rows add nothing.
    sparse_sums: tuple[Callable[[Rows], Floats], ...] = ()
    # Where something is to be frozen on the reference sample: the kind to use, from that sample's scores.
    settle: Callable[[WeightedValues], "OutcomeKind"] | None = None
