"""How well a score ranks: pairs, AUC with DeLong's variance, and KS."""

import math
from dataclasses import dataclass, replace

import numpy as np

from validator.errors import Undefined
from validator.stats.basics import Z95, Floats, expit, logit, normal_above, two_sided


def effective_size(total: float, squares: float) -> float:
    """Kish's effective number of rows, which for counts is the count."""
    return total**2 / squares if squares else 0.0


def bessel(size: float) -> float:
    """The factor that makes a variance about a sample's own mean unbiased."""
    return size / (size - 1) if size > 1 + 1e-9 else math.nan


def need_both_classes(events: float, others: float) -> None:
    if not events or not others:
        raise Undefined("there are no {non_events}" if events else "there are no {events}")


@dataclass(frozen=True)
class Runs:
    """Cells of score, safest first. A cell with events is one score; one without may span many.

    The `_sq` arrays hold summed squared sampling weights. For counts they equal the counts.
    """

    score: Floats  # the lowest in the cell
    events: Floats
    others: Floats
    events_sq: Floats
    others_sq: Floats

    def classes(self) -> tuple[float, float]:
        n1, n0 = float(self.events.sum()), float(self.others.sum())
        need_both_classes(n1, n0)
        return n1, n0

    def sizes(self) -> tuple[float, float]:
        """The effective numbers of events and of non-events."""
        n1, n0 = self.classes()
        return effective_size(n1, self.events_sq.sum()), effective_size(n0, self.others_sq.sum())

    def placements(self) -> tuple[Floats, Floats]:
        """For an event in each cell, the share of non-events ranked safer; for a non-event, of events riskier."""
        n1, n0 = self.classes()
        return (self.others.cumsum() - self.others / 2) / n0, 1 - (self.events.cumsum() - self.events / 2) / n1


@dataclass(frozen=True)
class Auc:
    concordant: float
    discordant: float
    tied: float
    variance: float  # NaN with fewer than two rows of a class
    n: float
    effective_events: float  # of the rarer class, after weights and clustering

    def inflated(self, design_effect: float) -> "Auc":
        return replace(
            self, variance=self.variance * design_effect, effective_events=self.effective_events / design_effect
        )

    @property
    def pairs(self) -> float:
        return self.concordant + self.discordant + self.tied

    @property
    def value(self) -> float:
        return (self.concordant + self.tied / 2) / self.pairs

    @property
    def gini(self) -> float:
        """Somers' D of the score given the outcome."""
        return (self.concordant - self.discordant) / self.pairs

    @property
    def rounding_bound(self) -> float:
        """The most that the AUC would move if rounding had made every one of the ties."""
        return self.tied / self.pairs / 2

    @property
    def gamma(self) -> float:
        untied = self.concordant + self.discordant
        return (self.concordant - self.discordant) / untied if untied else math.nan

    @property
    def tau_a(self) -> float:
        return (self.concordant - self.discordant) / (self.n * (self.n - 1) / 2) if self.n > 1 else math.nan

    @property
    def _logit_se(self) -> float:
        spread = self.value * (1 - self.value)
        return math.sqrt(self.variance) / spread if self.variance > 0 and spread > 0 else math.nan

    @property
    def interval(self) -> tuple[float, float]:
        """95% limits, formed on the logit scale so that they stay within 0 and 1. NaN without a variance."""
        low, high = expit(logit(self.value) + np.array([-Z95, Z95]) * self._logit_se)
        return float(low), float(high)

    def p_below(self, line: float) -> float:
        """The one-sided p-value for a true AUC under `line`."""
        if self.variance == 0:
            return float(self.value >= line)
        return normal_above(float(logit(line) - logit(self.value)) / self._logit_se)


def auc(runs: Runs) -> Auc:
    n1, n0 = runs.classes()
    tied = float(runs.events @ runs.others)
    concordant = float(runs.events @ (runs.others.cumsum() - runs.others))
    discordant = float(runs.others @ (runs.events.cumsum() - runs.events))
    value = (concordant + tied / 2) / (n1 * n0)
    sizes = runs.sizes()
    classes = zip(runs.placements(), (n1, n0), (runs.events_sq, runs.others_sq), sizes, strict=True)
    variance = sum(sq @ (place - value) ** 2 / n**2 * bessel(size) for place, n, sq, size in classes)
    return Auc(concordant, discordant, tied, float(variance), n1 + n0, float(min(sizes)))


@dataclass(frozen=True)
class Difference:
    value: float
    variance: float

    @property
    def z(self) -> float:
        if self.variance > 1e-18:
            return self.value / math.sqrt(self.variance)
        if math.isnan(self.variance):
            raise Undefined("it needs at least two {events} and two {non_events}")
        return 0.0 if abs(self.value) < 1e-12 else math.copysign(math.inf, self.value)

    @property
    def p_value(self) -> float:
        return two_sided(self.z)

    @property
    def interval(self) -> tuple[float, float]:
        half = Z95 * math.sqrt(max(self.variance, 0))
        return self.value - half, self.value + half


@dataclass(frozen=True)
class Ks:
    value: float  # 0 to 100; signed, so a reversed score gives about 0
    margin: float  # a 95% allowance for chance that holds for any distribution
    score: float  # at the peak; NaN where the gap is never positive
    depth: float  # the share of observations at or beyond that score

    @property
    def decile(self) -> int | None:
        return max(1, math.ceil(10 * self.depth - 1e-9)) if self.value > 0 else None


def beyond(runs: Runs) -> tuple[Floats, Floats, Floats]:
    """Each cell's score, riskiest first, with the events and non-events at or beyond it."""
    return runs.score[::-1], runs.events[::-1].cumsum(), runs.others[::-1].cumsum()


def first_maximum(values: Floats, scale: float) -> int:
    """Rounding must not choose between equal maxima."""
    return int(np.argmax(values >= values.max() - 1e-12 * scale))


def ks(runs: Runs, design_effect: float = 1.0) -> Ks:
    n1, n0 = runs.classes()
    score, events, others = beyond(runs)
    peak = first_maximum(events / n1 - others / n0, 1)
    sizes = runs.sizes()
    margin = 136 * math.sqrt(design_effect * (1 / sizes[0] + 1 / sizes[1]))
    gap = 100 * (events[peak] * n0 - others[peak] * n1) / (n1 * n0)
    if gap < 1e-9:
        return Ks(0.0, margin, math.nan, math.nan)
    depth = (events[peak] + others[peak]) / (n1 + n0)
    return Ks(float(gap), margin, float(score[peak]), float(depth))
