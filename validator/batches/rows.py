"""Normalised rows: what every source is turned into, and all that a pass ever sees."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from validator.stats.basics import Floats

WHOLE = ""  # the one level of rows that are not split
MISSING = "(missing)"
OTHER = "(other)"  # the levels that are too small or too rare to stand alone
STAND_IN = "(a name: "  # begins a label that takes the place of what may be a borrower's name
# Where a panel's account can be at the end of its window, other than in a grade.
DEFAULTED, CLOSED, VANISHED = "(default)", "(closed)", "(vanished)"
NEVER = -1  # as a number of months
BETWEEN_SAMPLES = "\x1f"  # in a level of `Rows.membership`


@lru_cache
def _numerals(size: int) -> tuple[str, ...]:
    return tuple(map(str, range(size)))


@dataclass(frozen=True)
class Labels:
    """A text column. `levels` are distinct, in any order, may go unused and differ from batch to batch."""

    codes: NDArray[np.unsignedinteger]  # the narrowest type that holds them
    levels: tuple[str, ...]  # a blank cell is MISSING

    @classmethod
    def numbered(cls, codes: np.ndarray, size: int) -> "Labels":
        """Bins or cells, which are known by their number."""
        return cls(codes, _numerals(size))

    def at(self, index: np.ndarray) -> "Labels":
        """The rows at these positions, or where this mask is true."""
        return Labels(self.codes[index], self.levels)

    def sums(self, values: Floats | None = None) -> Floats:
        """For each level, the sum of its rows' values, or else the number of its rows."""
        # `bincount` would widen the codes itself, but keeps other threads waiting meanwhile.
        return np.bincount(self.codes.astype(np.intp, copy=False), values, len(self.levels)).astype(float)

    def totals(self, values: Floats | None = None) -> dict[str, float]:
        """Those sums, by level."""
        return dict(zip(self.levels, self.sums(values).tolist(), strict=True))

    def is_missing(self) -> NDArray[np.bool_]:
        return np.array([level == MISSING for level in self.levels], bool).take(self.codes)


@dataclass(frozen=True)
class Rows:
    """Some rows of one batch of one sample. Arrays are contiguous, equally long and never written to."""

    size: int
    outcome: Any = None  # an array whose type the kind of outcome decides, or None where no outcome is known
    score: Floats | None = None  # finite, in the score's own units, negated when higher is safer
    final_score: Floats | None = None  # with its margin, where `score` is the best estimate
    weight: Floats | None = None  # above zero; a line of counts becomes two weighted rows
    variance_weight: Floats | None = None  # in a variance, where that does not follow from `weight`
    term_structure: Floats | None = None  # of a lifetime PD: a column for each horizon, the first being `score`
    challengers: Mapping[str, Floats] = field(default_factory=dict)  # by column, as `score`; NaN where missing
    features: Mapping[str, Floats | Labels] = field(default_factory=dict)  # NaN where missing; one kind in all samples
    inputs: Mapping[str, Floats | Labels] = field(default_factory=dict)  # the given model's, as the data holds them
    model_score: Floats | None = None  # what that model gives, as `score`; NaN where it cannot
    segments: Mapping[str, Labels] = field(default_factory=dict)
    attributes: Mapping[str, Labels] = field(default_factory=dict)  # whose groups are compared, such as sex
    attribute_numbers: Mapping[str, Floats] = field(default_factory=dict)  # ages, and groups' probabilities
    period: Labels | None = None  # "2025-03", "2025-Q1" or "2025"
    grade: Labels | None = None
    previous_grade: Labels | None = None
    model_grade: Labels | None = None  # before any override
    stage: Labels | None = None  # "1", "2" or "POCI"
    next_stage: Labels | None = None  # at the window's end: the same or "3", or MISSING where the account has left
    provision_pd: Floats | None = None  # these two where the score is a provision, and is split by cause
    provision_lgd: Floats | None = None
    month: NDArray[np.int32] | None = None  # in a panel, counted from the year 0
    destination: Labels | None = None  # in a panel, at the window's end: a grade, DEFAULTED, CLOSED or VANISHED
    default_age: NDArray[np.int16] | None = None  # months to a default that is seen in the window, or else NEVER
    follow_up: NDArray[np.int16] | None = None  # whole months so far, if only its open window leaves it out; or NEVER
    is_open: NDArray[np.bool_] | None = None  # the workout, which then has no outcome
    exposure: Floats | None = None  # of each observation that the row stands for; it may be NaN or negative
    lgd: Floats | None = None  # these three where `impact` gives them as columns
    maturity: Floats | None = None  # in years; NaN where blank
    asset_class: np.ndarray | None = None  # places among Basel's, and not labels, which would be pooled
    borrower: NDArray[np.uint64] | None = None  # a hash of the identifier; 0 where it is blank
    exclusion: NDArray[np.uint8] | None = None  # of a row that is set aside: its reason's place in the config
    has_outcome: NDArray[np.bool_] | None = None  # of such a row, whose `outcome` otherwise means nothing
    membership: Labels | None = None  # all the samples that the row is in, where its data set feeds several

    def __len__(self) -> int:
        return self.size


@dataclass(frozen=True)
class Batch:
    """One sample's share of one part of a source."""

    rows: Rows  # those with a score and an outcome, on which performance is measured
    rows_read: int  # the sample's lines, used or not; empty lines do not count
    # Lines left out and their weight, by reason. A line has the first that applies of: "missing outcome",
    # "indeterminate outcome", "missing score", "no-score code", "missing weight", "zero weight", "missing date",
    # "open outcome window", "open workout". A sample that reads no outcomes has no `rows`, yet leaves none out.
    excluded_rows: Counter[str] = field(default_factory=Counter)
    excluded_weight: Mapping[str, float] = field(default_factory=dict)
    # The rest of the population: rows that lack an outcome or a score. `outcome` is None, and `score` may be NaN.
    population_only: Rows | None = None
    every_line: Rows | None = None  # with a given model: each line's two scores, inputs and borrower, used or not
    set_aside: Rows | None = None  # the lines that the config's `exclusions` leave out. `score` may be NaN.
    blank_outcomes: Rows | None = None  # the period and weight of each line whose outcome is missing, if dated
    past_as_of: int = 0  # lines dated after target.as_of; in a panel, snapshots whose windows it alone keeps open
