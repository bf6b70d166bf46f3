"""The test of a total loss against its provision.

Most rows lose nothing and a few lose much, so the total is skewed, and a t-test finds sound provisions too high.
A row with a provision e and an exposure E loses E times a loss rate with moments m₁, m₂ and m₃, or else nothing.
If e is right, the total has the cumulants κ₂ = Σ (e E m₂/m₁ − e²) and κ₃ = Σ (e E² m₃/m₁ − 3 e² E m₂/m₁ + 2 e³).
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy

from validator.stats.basics import Floats, ratio
from validator.stats.sums import LevelSums, LevelTest, Sums


@dataclass(frozen=True)
class LossBands(LevelSums):
    n: Floats
    events: Floats  # the defaults
    events_sq: Floats  # their weight in a variance
    losses: Floats
    provision: Floats
    variance: Floats  # κ₂ and κ₃ of the losses, if the provision is right
    third: Floats
    design_effect: Floats

    def scaled(self, factor: Any) -> Self:
        """With so many times the defaults expected."""
        return replace(self, **{name: getattr(self, name) * factor for name in ("provision", "variance", "third")})

    def levelled(self) -> Self:
        return self.scaled(ratio(self.losses.sum(), self.provision.sum()))

    def tails(self) -> tuple[Floats, Floats]:
        """The chances of losses so low, and so high.

        Where one exposure outweighs the rest, Pearson's type III is nearly a spike, and far too sure of itself.
        So each tail is at least that of the gamma distribution with the same mean and variance.
        """
        variance = np.where(self.variance > 0, self.variance * self.design_effect, np.nan)
        gamma_third = ratio(2 * variance**2, self.provision)
        below, above = [], []
        for third in (gamma_third, np.maximum(gamma_third, self.third * self.design_effect**2)):
            scale = third / (2 * variance)
            shape = variance / scale**2
            point = np.maximum(shape + (self.losses - self.provision) / scale, 0)
            below.append(scipy.special.gammainc(shape, point))
            above.append(scipy.special.gammaincc(shape, point))
        none_lost = np.exp(-(self.provision**2) / variance)  # about; a continuous curve gives it no chance at all
        return np.max([*below, none_lost], axis=0), np.where(self.losses > 0, np.max(above, axis=0), 1)

    def limit(self, tail: float, upper: bool) -> Floats:
        """The provision under which losses so low (for an upper limit) or so high have this chance."""
        low, high = np.full(len(self), -20.0), np.full(len(self), 20.0)  # logarithms of its multiple
        for _ in range(36):
            middle = (low + high) / 2
            below, above = self.scaled(np.exp(middle)).tails()
            is_higher = below > tail if upper else above < tail
            low, high = np.where(is_higher, middle, low), np.where(is_higher, high, middle)
        return np.where(np.isnan(below), np.nan, self.provision * np.exp(low))

    def level_test(self, whole: Any, correlation: Floats) -> LevelTest:
        """Of totals, and not of means. Losses against no provision at all are a certain miss."""
        is_unprovided = (self.provision == 0) & (self.losses > 0)
        return LevelTest(
            observed=self.losses,
            predicted=self.provision,
            gap=np.where(is_unprovided, np.inf, ratio(self.losses, self.provision) - 1),
            p_value=np.where(is_unprovided, 0, np.minimum(1, 2 * np.minimum(*self.tails()))),
            low=self.limit(0.025, upper=False),
            high=self.limit(0.025, upper=True),
            ceiling=self.limit(0.05, upper=True),
            events=self.events,
            size=np.nan_to_num(ratio(self.events**2, self.events_sq)) / self.design_effect,
        )


@dataclass(frozen=True)
class LossSums(Sums):
    """What the test is made from, with L a row's loss. The sums for κ₂ and κ₃ have the weights that those need."""

    n: Floats
    events: Floats
    events_sq: Floats
    losses: Floats
    provision: Floats
    e_size: Floats  # Σ e E
    e2: Floats  # Σ e²
    e_size2: Floats  # Σ e E²
    e2_size: Floats  # Σ e² E
    e3: Floats  # Σ e³
    loss2: Floats  # Σ L²
    loss_size: Floats  # Σ L E
    loss3: Floats  # Σ L³
    loss_size2: Floats  # Σ L E²

    def moments(self) -> Floats:
        """m₂/m₁ and m₃/m₁, with each loss weighed as it is in the cumulant. NaN where nothing was lost."""
        return np.array([ratio(self.loss2, self.loss_size), ratio(self.loss3, self.loss_size2)])

    def bands(self, whole: Self, has_exposure: bool) -> LossBands:
        """A few mild losses would make a group's test too sure, so its moments are at least those of the whole."""
        second, third = np.nan_to_num(np.fmax(self.moments(), whole.moments().reshape(2, 1)), nan=1)
        if not has_exposure and whole.loss3:
            # The moments then rest on the few largest losses, and are given room for one more like those.
            room = 1 + whole.loss3**2 / whole.loss2**3
            second, third = second * room, third * room**2
        return LossBands(
            n=self.n,
            events=self.events,
            events_sq=self.events_sq,
            losses=self.losses,
            provision=self.provision,
            variance=second * self.e_size - self.e2,
            third=third * self.e_size2 - 3 * second * self.e2_size + 2 * self.e3,
            design_effect=np.ones(len(self)),
        )
