"""The life table, and the cumulative incidence and censoring weights that follow from it.

Events and prepayments come before censoring at the same time. So an event at a horizon is within it, and a row that
is censored at a horizon has survived it.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from validator.errors import Undefined
from validator.stats.basics import Floats, ratio
from validator.stats.discrimination import effective_size


class Exit(IntEnum):
    """How a row's follow-up ends."""

    CENSORED = 0
    EVENT = 1
    PREPAID = 2


@dataclass(frozen=True)
class Incidence:
    """The share of rows with an event by some time."""

    value: float
    variance: float
    effective_n: float  # so many rows, all followed to that time, would give this variance


@dataclass(frozen=True)
class LifeTable:
    times: Floats  # distinct and ascending
    exits: Floats  # a row for each time and a column for each `Exit`
    squares: Floats  # the same in squared sampling weights; for counts, the counts

    def __add__(self, other: "LifeTable") -> "LifeTable":
        times = np.union1d(self.times, other.times)
        exits, squares = np.zeros((2, len(times), len(Exit)))
        for table in (self, other):
            places = np.searchsorted(times, table.times)
            exits[places] += table.exits
            squares[places] += table.squares
        return LifeTable(times, exits, squares)

    @property
    def n(self) -> float:
        return float(self.exits.sum())

    @cached_property
    def at_risk(self) -> Floats:
        """At each time, those that leave then or later."""
        return self.exits.sum(axis=1)[::-1].cumsum()[::-1]

    @cached_property
    def _staying(self) -> Floats:
        """Those at risk, less that time's events and prepayments."""
        return np.append(self.at_risk[1:], 0) + self.exits[:, Exit.CENSORED]

    def followed_to(self, time: float) -> float:
        return float(self.exits[self.times >= time].sum())

    def censored_before(self, time: float) -> float:
        return float(self.exits[self.times < time, Exit.CENSORED].sum())

    def incidence(self, horizon: float) -> Incidence:
        """Aalen-Johansen: F = Σ S₋ d / r up to the horizon, where S₋ is the share with no event or prepayment so far.

        With no prepayments it is Kaplan-Meier. The variance sums each row's squared influence on F. For counts that
        is the delta method's, or Greenwood's, and it serves sampling weights as well.
        """
        if self.times[-1] < horizon and self.exits[-1, Exit.CENSORED]:
            raise Undefined("no row is followed so far")
        within = self.times <= horizon
        event_hazard = self.exits[:, Exit.EVENT] / self.at_risk * within
        prepaid_hazard = self.exits[:, Exit.PREPAID] / self.at_risk * within
        survival = self._staying / self.at_risk
        survived_before = np.append(1, survival.cumprod()[:-1])
        curve = (survived_before * event_hazard).cumsum()
        value = min(float(curve[-1]), 1.0)

        # How F moves with each time's two hazards: whoever leaves is not there for the events still to come.
        by_prepaid = -np.nan_to_num(ratio(curve[-1] - curve, survival))
        by_event = (survived_before + by_prepaid) * within
        of_being_at_risk = -((by_event * event_hazard + by_prepaid * prepaid_hazard) / self.at_risk).cumsum()
        influence = np.tile(of_being_at_risk[:, None], len(Exit))
        influence[:, Exit.EVENT] += by_event / self.at_risk
        influence[:, Exit.PREPAID] += by_prepaid / self.at_risk
        variance = float((self.squares * influence**2).sum())
        return Incidence(value, variance, self._effective_n(horizon, value, variance))

    def _effective_n(self, horizon: float, value: float, variance: float) -> float:
        """F (1 - F) / variance, up to the rows there are. With no variance, the rows whose outcome is known."""
        if 0 < value < 1 - 1e-12 and variance > 0:
            return min(effective_size(self.n, float(self.squares.sum())), value * (1 - value) / variance)
        known = np.ones(self.exits.shape, bool)
        known[self.times < horizon, Exit.CENSORED] = False
        return effective_size(float(self.exits[known].sum()), float(self.squares[known].sum()))

    def censoring_weights(self, times: Floats) -> Floats:
        """1 / G₋ at each time, where G₋ is the Kaplan-Meier share that has not been censored before it.

        With these weights, the rows whose outcome is known stand for those that were censored.
        """
        censored_share = np.nan_to_num(ratio(self.exits[:, Exit.CENSORED], self._staying))
        uncensored = np.append(1, (1 - censored_share).cumprod())
        return ratio(np.ones(len(times)), uncensored[np.searchsorted(self.times, times)])
