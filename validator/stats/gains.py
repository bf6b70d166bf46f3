"""The gains table, and whether the event rate falls from each band to the next. Bands are given riskiest first."""

from dataclasses import dataclass

import numpy as np

from validator.stats.bands import Bands, rate_above_p
from validator.stats.basics import Floats, holm, ratio


@dataclass(frozen=True)
class Gains:
    capture: Floats  # the share of all events that lie in this band or a riskier one
    lift: Floats  # the band's event rate / the sample's
    cumulative_lift: Floats  # capture / the same share of rows
    gap: Floats  # 100 (capture - the same share of non-events); its largest is the decile KS


def gains(bands: Bands, events: float, n: float) -> Gains:
    """For a sample of `n` rows with this many `events`."""
    capture = bands.events.cumsum() / events
    share_of_others = bands.others.cumsum() / (n - events)
    share_of_rows = bands.n.cumsum() / n
    return Gains(
        capture=capture,
        lift=bands.rate / (events / n),
        cumulative_lift=ratio(capture, share_of_rows),
        gap=100 * (capture - share_of_others),
    )


@dataclass(frozen=True)
class Inversions:
    """A step leads from a band to the next safer one, and has the position of the riskier."""

    steps: list[int]  # those at which the rate rises
    p_values: Floats  # for every step, with Holm's adjustment
    riskier_half_rate: float
    safer_half_rate: float
    halves_p: float

    def significant(self, alpha: float) -> list[int]:
        return [step for step in self.steps if self.p_values[step] < alpha]

    @property
    def least_p(self) -> float:
        return float(min([self.halves_p, *self.p_values[self.steps]]))


def inversions(bands: Bands) -> Inversions:
    """One-sided tests that the safer of two neighbours has the higher rate, and the same test of the two halves.

    The halves catch a steady rise whose steps are each too small to tell. Their p is multiplied by the number of tests.
    """
    riskier = bands[:-1]
    safer = bands[1:]
    rises = safer.rate > riskier.rate * (1 + 1e-12)
    halves = bands.joined([0, len(bands) // 2])
    riskier_half_rate, safer_half_rate = halves.rate
    (halves_p,) = rate_above_p(halves[1:], halves[:1])
    return Inversions(
        steps=np.flatnonzero(rises).tolist(),
        p_values=holm(rate_above_p(safer, riskier)),
        riskier_half_rate=riskier_half_rate,
        safer_half_rate=safer_half_rate,
        halves_p=min(1, len(bands) * halves_p),
    )
