"""Sums by group, under their names. Groups, batches and samples all combine by adding them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from validator.stats.basics import Floats, ratio


class Spans:
    """Groups that lie end to end in an array, so that one call serves them all. A group may be empty."""

    def __init__(self, bounds: ArrayLike) -> None:
        """Where each group begins, and then where the last ends, which is the array's end."""
        self.bounds = np.asarray(bounds)
        self.starts = self.bounds[:-1]
        self.sizes = self.bounds[1:] - self.starts

    def slices(self) -> list[slice]:
        return [slice(start, stop) for start, stop in pairwise(self.bounds.tolist())]

    def sums(self, values: Floats) -> Floats:
        sums = np.zeros(len(self.sizes))
        if (filled := self.sizes > 0).any():
            sums[filled] = np.add.reduceat(values, self.starts[filled])
        return sums

    def running_sums(self, values: Floats) -> Floats:
        """Afresh in each group."""
        running = np.empty(len(values))
        for part in self.slices():
            np.add.accumulate(values[part], out=running[part])
        return running

    def spread(self, by_group: np.ndarray) -> np.ndarray:
        """For arithmetic with the array: each group's number at each of its places."""
        return by_group if len(by_group) == 1 else by_group.repeat(self.sizes)

    def among(self, kept: np.ndarray) -> "Spans":
        """The same groups, once the array is cut down to these ascending positions."""
        return Spans(kept.searchsorted(self.bounds))


@dataclass(frozen=True)
class Sums:
    """Each field of a subclass is an array with an entry for each group, or one number for a single group."""

    def _fields(self) -> list[Any]:
        return [getattr(self, field.name) for field in fields(self)]

    def each(self, change: Callable[[Any], Any]) -> Self:
        """With one change made to every field."""
        return type(self)(*map(change, self._fields()))

    def __len__(self) -> int:
        return len(self._fields()[0])

    def __getitem__(self, index: ArrayLike | slice) -> Self:
        return self.each(lambda sums: sums[index])

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(np.add, self._fields(), other._fields()))

    def total(self) -> Self:
        """All the groups as one, with a number in each field."""
        return self.each(lambda sums: float(sums.sum()))

    def regrouped(self, places: ArrayLike, size: int) -> Self:
        """As `size` new groups, with each present group added into the one that `places` gives it."""
        places = np.asarray(places, dtype=np.intp)
        return self.each(lambda sums: np.bincount(places, sums, size).astype(float))

    @classmethod
    def chain(cls, parts: Sequence[Self]) -> Self:
        """The groups of each part in turn."""
        by_field = zip(*(part._fields() for part in parts), strict=True)
        return cls(*map(np.hstack, by_field))


@dataclass(frozen=True)
class LevelTest:
    """Each band's mean outcome against its mean estimate, in the same terms for every kind of outcome."""

    observed: Floats
    predicted: Floats
    gap: Floats  # observed less predicted, as a share of predicted
    p_value: Floats  # two-sided
    low: Floats  # 95% limits of the true mean
    high: Floats
    ceiling: Floats  # its one-sided 95% upper limit
    events: Floats  # as they were counted. For a continuous outcome, the rows.
    size: Floats  # the independent events, observed or else expected if those are more

    def over_predicted(self, mean: Floats) -> Floats:
        """As a gap."""
        return ratio(mean - self.predicted, np.abs(self.predicted))


class LevelSums(Sums):
    """What was observed and expected in bands of rows, for any kind of outcome. A subclass is a dataclass."""

    design_effect: Floats  # from repeated borrowers; the one field that does not add

    @classmethod
    def empty(cls, size: int) -> Self:
        return cls(*np.zeros((len(fields(cls)), size))).with_design_effect(1.0)

    def with_design_effect(self, design_effect: ArrayLike) -> Self:
        """One for all the bands, or one for each."""
        return replace(self, design_effect=np.broadcast_to(design_effect, len(self)))  # type: ignore[call-arg]

    def joined(self, starts: ArrayLike = (0,)) -> Self:
        """Neighbouring bands added together, each new band beginning at one of `starts`."""
        added = self.each(lambda sums: np.add.reduceat(sums, np.asarray(starts)))
        return added.with_design_effect(self.design_effect.max())


@dataclass(frozen=True)
class ClassCounts(Sums):
    """Events and non-events. The `_sq` fields sum squared sampling weights; for counts they equal the counts."""

    events: Floats
    others: Floats
    events_sq: Floats
    others_sq: Floats

    @property
    def n(self) -> Floats:
        return self.events + self.others

    @property
    def n_sq(self) -> Floats:
        return self.events_sq + self.others_sq

    @property
    def rate(self) -> Floats:
        return ratio(self.events, self.n)

    @property
    def effective_n(self) -> Floats:
        """Kish's effective number of rows, (Σw)² ÷ Σw², which for counts is the count."""
        return np.nan_to_num(ratio(self.n**2, self.n_sq))


@dataclass(frozen=True)
class Weights(Sums):
    """Rows, whatever their outcomes. The fields mean what they do in `ClassCounts`."""

    n: Floats
    n_sq: Floats

    @property
    def effective_n(self) -> Floats:
        return np.nan_to_num(ratio(self.n**2, self.n_sq))
