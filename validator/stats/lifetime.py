"""The time to an event, where some rows are not followed to the end: life tables, incidence and censoring weights.

Events and prepayments come before censoring at the same time. So an event at a horizon is within it, and a row that
is censored at a horizon has survived it.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from validator.errors import Undefined
from validator.stats.bands import Bands
from validator.stats.basics import Floats, places_of, ratio, starts_of_enough
from validator.stats.discrimination import Auc, Runs, auc, bessel, effective_size

RISK_BANDS = 10
LEAST_FOLLOWED = 20  # in a band, beyond the last censoring. A few rows that stood for many would make it jump.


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

    @property
    def n(self) -> float:
        return float(self.exits.sum())

    def followed_to(self, time: float) -> float:
        return float(self.exits[self.times >= time].sum())

    def censored_before(self, time: float) -> float:
        return float(self.exits[self.times < time, Exit.CENSORED].sum())

    def incidence(self, horizon: float) -> Incidence:
        """The plain estimate, from all the rows together."""
        if self.times[-1] < horizon and self.exits[-1, Exit.CENSORED]:
            raise Undefined("no loan has been followed that long")
        return _incidence(self.times, self.exits[:, None], self.squares[:, None], 0, horizon)

    def censoring_weights(self, times: Floats) -> Floats:
        """1 / G₋ at each time, where G₋ is the Kaplan-Meier share that has not been censored before it.

        With these weights, the rows whose outcome is known stand for those that were censored.
        """
        censored_share = np.nan_to_num(ratio(self.exits[:, Exit.CENSORED], _staying(self.exits)))
        uncensored = np.append(1, (1 - censored_share).cumprod())
        return ratio(np.ones(len(times)), uncensored[np.searchsorted(self.times, times)])


@dataclass(frozen=True)
class BandedTable:
    """A life table for each band of predicted risk. It has a line only for a time and band that some row has."""

    keys: np.ndarray  # distinct and ascending: the time in ticks, times RISK_BANDS, plus the band
    exits: Floats
    squares: Floats
    ticks: int  # to a unit of time

    def __add__(self, other: "BandedTable") -> "BandedTable":
        keys = np.union1d(self.keys, other.keys)
        exits, squares = np.zeros((2, len(keys), len(Exit)))
        for table in (self, other):
            places = np.searchsorted(keys, table.keys)
            exits[places] += table.exits
            squares[places] += table.squares
        return BandedTable(keys, exits, squares, self.ticks)

    @cached_property
    def pooled(self) -> LifeTable:
        ticks, starts = np.unique(self.keys // RISK_BANDS, return_index=True)
        return LifeTable(ticks / self.ticks, np.add.reduceat(self.exits, starts), np.add.reduceat(self.squares, starts))

    def incidence(self, horizon: float, start: float = 0) -> Incidence:
        """From `start` to the horizon, within each band, averaged by the bands' sizes.

        Young or repaid loans differ in risk from those still followed, so the plain estimate is that of another mix.
        """
        times = self.pooled.times
        ticks, band = np.divmod(self.keys, RISK_BANDS)
        time = np.searchsorted(times, ticks / self.ticks)
        censored = np.flatnonzero((times < horizon) & (self.pooled.exits[:, Exit.CENSORED] > 0))
        followed = time > censored.max(initial=-1)
        sizes = (np.bincount(band, sums.sum(axis=1) * followed, RISK_BANDS) for sums in (self.exits, self.squares))
        joined = _joined_bands(*sizes)[band]
        exits, squares = np.zeros((2, len(times), joined.max() + 1, len(Exit)))
        np.add.at(exits, (time, joined), self.exits)
        np.add.at(squares, (time, joined), self.squares)
        return _incidence(times, exits, squares, start, horizon)


def _joined_bands(followed: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Each band's place, once those with too few rows to stand for their censored ones have joined a neighbour."""

    def is_enough(bands: slice) -> bool:
        return effective_size(followed[bands].sum(), squares[bands].sum()) >= LEAST_FOLLOWED

    return places_of(starts_of_enough(RISK_BANDS, is_enough), RISK_BANDS)


def _staying(exits: Floats) -> Floats:
    """At each time, those at risk less that time's events and prepayments."""
    at_risk = exits.sum(axis=-1)[::-1].cumsum(axis=0)[::-1]
    return np.concatenate([at_risk[1:], np.zeros_like(at_risk[:1])]) + exits[..., Exit.CENSORED]


def _incidence(times: Floats, exits: Floats, squares: Floats, start: float, horizon: float) -> Incidence:
    """`exits` are by time, band and `Exit`. The variance sums each row's squared influence.

    For counts that is the delta method's, or Greenwood's, and it serves sampling weights as well.
    """
    by_band, influence = _aalen_johansen(exits, times <= horizon)
    if start:
        earlier, earlier_influence = _aalen_johansen(exits, times <= start)
        by_band, influence = by_band - earlier, influence - earlier_influence
    shares = exits.sum(axis=(0, 2)) / exits.sum()
    value = min(float(shares @ by_band), 1.0)
    variance = float(shares**2 @ (squares * influence**2).sum(axis=(0, 2)))
    # F (1 - F) / variance, up to the rows there are. With no variance, the rows whose outcome is known.
    if 0 < value < 1 - 1e-12 and variance > 0:
        return Incidence(
            value, variance, min(effective_size(exits.sum(), squares.sum()), value * (1 - value) / variance)
        )
    known = np.ones(exits.shape, bool)
    known[times < horizon, :, Exit.CENSORED] = False
    return Incidence(value, variance, effective_size(exits[known].sum(), squares[known].sum()))


def _aalen_johansen(exits: Floats, is_within: np.ndarray) -> tuple[Floats, Floats]:
    """Each band's F = Σ S₋ d / r over the times within a horizon, and the influence on it of a row in each cell.

    S₋ is the share with no event or prepayment so far. With no prepayments it is Kaplan-Meier.
    """
    within = is_within[:, None]
    staying = _staying(exits)
    per_row = np.nan_to_num(ratio(1, staying + exits[..., Exit.EVENT] + exits[..., Exit.PREPAID]))
    event_hazard = exits[..., Exit.EVENT] * per_row * within
    prepaid_hazard = exits[..., Exit.PREPAID] * per_row * within
    survival = staying * per_row
    survived_before = np.concatenate([np.ones_like(survival[:1]), survival.cumprod(axis=0)[:-1]])
    curve = (survived_before * event_hazard).cumsum(axis=0)
    # How F moves with each time's two hazards: whoever leaves is not there for the events still to come.
    by_prepaid = -np.nan_to_num(ratio(curve[-1] - curve, survival))
    by_event = (survived_before + by_prepaid) * within
    of_being_at_risk = -((by_event * event_hazard + by_prepaid * prepaid_hazard) * per_row).cumsum(axis=0)
    influence = np.repeat(of_being_at_risk[..., None], len(Exit), axis=-1)
    influence[..., Exit.EVENT] += by_event * per_row
    influence[..., Exit.PREPAID] += by_prepaid * per_row
    return curve[-1], influence


def effective_bands(observed: Floats, predicted: Floats, effective_n: Floats) -> Bands:
    """Each incidence as N rows with N F events, so that the binomial test serves, and is exact with no censoring."""
    events, others = effective_n * observed, effective_n * (1 - observed)
    powers = [effective_n * predicted**power for power in (1, 2, 3)]
    return Bands(events, others, events, others, *powers, design_effect=np.ones(len(observed)))  # type: ignore[misc]


def censored_auc(runs: Runs, n: float) -> Auc:
    """The AUC of `runs` that carry censoring weights, out of `n` rows in all.

    Its variance is n / (n - 1) Σ (weight (placement - AUC) / class total)², which takes the weights as known.
    """
    area = auc(runs)
    n_events, n_others = runs.classes()
    of_events, of_others = runs.placements()
    among_events = runs.events_sq @ (of_events - area.value) ** 2 / n_events**2
    among_others = runs.others_sq @ (of_others - area.value) ** 2 / n_others**2
    if np.isnan(area.variance):  # one row of a class says nothing of its spread
        return area
    return replace(area, variance=float(among_events + among_others) * bessel(n))
