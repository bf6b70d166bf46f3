"""How well a score ranks: pairs, AUC with DeLong's variance, one AUC against another, KS and the gains table."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from validator.errors import Undefined
from validator.stats.bands import Bands, rate_above_p
from validator.stats.basics import CLIP, Z90, Z95, Floats, expit, holm, normal_above, ratio, two_sided
from validator.stats.sums import ClassCounts, Spans

FEW_PLACEMENTS = 20  # of the rarer class: fewer may lie close together by chance, and so understate the variance


def effective_size(total: float, squares: float) -> float:
    """Kish's effective number of rows: (Σw)² / Σw². For counts it is the count."""
    return total**2 / squares if squares else 0.0


def bessel(size: float) -> float:
    """n / (n - 1), which makes a variance about a sample's own mean unbiased."""
    return size / (size - 1) if size > 1 + 1e-9 else math.nan


def _log_odds(share: float) -> float:
    """`logit` of one number, which is many times quicker for each of 100,000 segments."""
    inside = min(max(share, CLIP), 1 - CLIP)
    return math.log(inside / (1 - inside))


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

    @classmethod
    def of(cls, counts: ClassCounts, scores: Floats | None = None) -> Self:
        """Of grades or bins, safest first. Without scores, each has its rank."""
        scores = np.arange(len(counts), dtype=float) if scores is None else scores
        return cls(scores, counts.events, counts.others, counts.events_sq, counts.others_sq)

    def classes(self) -> tuple[float, float]:
        """The numbers of events and of non-events."""
        n_events = float(self.events.sum())
        n_others = float(self.others.sum())
        need_both_classes(n_events, n_others)
        return n_events, n_others

    def sizes(self) -> tuple[float, float]:
        """The effective numbers of events and of non-events."""
        n_events, n_others = self.classes()
        return effective_size(n_events, self.events_sq.sum()), effective_size(n_others, self.others_sq.sum())

    def placements(self, groups: Spans | None = None) -> tuple[Floats, Floats]:
        """For an event in each cell, the share of non-events ranked safer; for a non-event, of events riskier.

        A tie counts as half. With `groups`, it is within each, and NaN in one that lacks a class. Source: ECB, Annex 1.
        """

        def share_below(counts: Floats) -> Floats:
            spans = groups or Spans([0, len(counts)])
            with np.errstate(invalid="ignore"):
                return (spans.running_sums(counts) - counts / 2) / spans.spread(spans.sums(counts))

        if groups is None:
            self.classes()
        return share_below(self.others), 1 - share_below(self.events)


@dataclass(frozen=True)
class Auc:
    """Every pair of one event and one non-event: concordant where the event has the riskier score."""

    concordant: float
    discordant: float
    tied: float
    variance: float  # NaN with fewer than two rows of a class
    n: float
    effective_events: float  # of the rarer class, after weights and clustering

    def inflated(self, design_effect: float) -> "Auc":
        """With the variance multiplied, as repeated borrowers require."""
        return replace(
            self, variance=self.variance * design_effect, effective_events=self.effective_events / design_effect
        )

    @property
    def pairs(self) -> float:
        return self.concordant + self.discordant + self.tied

    @property
    def value(self) -> float:
        """AUC = (concordant + tied / 2) / pairs."""
        return (self.concordant + self.tied / 2) / self.pairs

    @property
    def gini(self) -> float:
        """Somers' D of the score given the outcome: (concordant - discordant) / pairs, which is 2 AUC - 1."""
        return (self.concordant - self.discordant) / self.pairs

    @property
    def rounding_bound(self) -> float:
        """The most that the AUC would move if rounding had made every one of the ties."""
        return self.tied / self.pairs / 2

    @property
    def gamma(self) -> float:
        """Goodman and Kruskal's gamma: (concordant - discordant) / (concordant + discordant)."""
        untied = self.concordant + self.discordant
        return (self.concordant - self.discordant) / untied if untied else math.nan

    @property
    def tau_a(self) -> float:
        """Kendall's tau-a: (concordant - discordant) / (n (n - 1) / 2)."""
        all_pairs = self.n * (self.n - 1) / 2
        return (self.concordant - self.discordant) / all_pairs if self.n > 1 else math.nan

    @property
    def _logit_se(self) -> float:
        """The standard error of logit(AUC), by the delta method: se / (AUC (1 - AUC))."""
        spread = self.value * (1 - self.value)
        return math.sqrt(self.variance) / spread if self.variance > 0 and spread > 0 else math.nan

    @property
    def _trials(self) -> float:
        """For m and n of the two classes, 3mn / (m + n + 1). A share of so many varies as a random score's AUC does."""
        rarer = self.effective_events
        commoner = max(self.n - rarer, rarer)
        return 3 * rarer * commoner / (rarer + commoner + 1)

    @property
    def interval(self) -> tuple[float, float]:
        """95% limits, from logit(AUC) ± 1.96 se so that they stay within 0 and 1. NaN without a variance.

        With few of a class, they are at least as wide as Wilson's limits for a share of `_trials`.
        """
        centre = _log_odds(self.value)
        margin = Z95 * self._logit_se
        low, high = expit([centre - margin, centre + margin]).tolist()
        if self.effective_events >= FEW_PLACEMENTS:
            return low, high
        pull = Z95**2 / self._trials
        middle = (self.value + pull / 2) / (1 + pull)
        reach = math.sqrt(pull * self.value * (1 - self.value) + pull**2 / 4) / (1 + pull)
        return float(np.fmin(low, max(middle - reach, 0))), float(np.fmax(high, min(middle + reach, 1)))

    def p_below(self, line: float) -> float:
        """The one-sided p-value for a true AUC under `line`: 1 - Φ((logit(line) - logit(AUC)) / se).

        With few of a class, it is at least that of the test behind Wilson's limits.
        """
        shortfall = _log_odds(line) - _log_odds(self.value)
        p_value = float(self.value >= line) if self.variance == 0 else normal_above(shortfall / self._logit_se)
        if self.effective_events >= FEW_PLACEMENTS or not 0 < line < 1:
            return p_value
        z = (line - self.value) / math.sqrt(line * (1 - line) / self._trials)
        return float(np.fmax(p_value, normal_above(z)))


def auc(runs: Runs) -> Auc:
    runs.classes()
    (whole,) = aucs(runs, Spans([0, len(runs.score)]))
    assert whole is not None
    return whole


def aucs(runs: Runs, groups: Spans) -> list[Auc | None]:
    """Each group's AUC, or None where it lacks a class. Source: ECB, Annex 1.

    The AUC is the mean placement in either class. DeLong's variance is var(events' placements) / events +
    var(non-events' placements) / non-events, which sampling weights enter squared.
    """
    n_events, n_others = groups.sums(runs.events), groups.sums(runs.others)
    concordant = groups.sums(runs.events * (groups.running_sums(runs.others) - runs.others))
    discordant = groups.sums(runs.others * (groups.running_sums(runs.events) - runs.events))
    tied = groups.sums(runs.events * runs.others)
    area = groups.spread(ratio(concordant + tied / 2, n_events * n_others))

    def among_class(n: Floats, squares: Floats, placements: Floats) -> tuple[Floats, Floats]:
        """Its part of the variance, and its effective size."""
        size = ratio(n**2, groups.sums(squares))
        spread = ratio(groups.sums(squares * (placements - area) ** 2), n**2)
        return spread * [bessel(one) for one in size.tolist()], size

    event_placements, other_placements = runs.placements(groups)
    among_events, effective_events = among_class(n_events, runs.events_sq, event_placements)
    among_others, effective_others = among_class(n_others, runs.others_sq, other_placements)
    variance = among_events + among_others
    rarer = np.minimum(effective_events, effective_others)
    by_group = np.column_stack([concordant, discordant, tied, variance, n_events + n_others, rarer])
    return [None if math.isnan(fields[-1]) else Auc(*fields) for fields in by_group.tolist()]


@dataclass(frozen=True)
class Difference:
    """A normally distributed estimate: z = value / √variance, and the 95% limits are value ± 1.96 √variance."""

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

    def p_against(self, expected: float) -> float:
        """The two-sided p-value for a true value of `expected`. NaN without a variance."""
        return two_sided(float(ratio(self.value - expected, math.sqrt(self.variance))))

    @property
    def interval(self) -> tuple[float, float]:
        margin = Z95 * math.sqrt(max(self.variance, 0))
        return self.value - margin, self.value + margin

    @property
    def one_sided_margin(self) -> float:
        """From the value to a one-sided 95% limit."""
        return Z90 * math.sqrt(max(self.variance, 0))


@dataclass(frozen=True)
class Ks:
    value: float  # 0 to 100; signed, so a reversed score gives about 0
    margin: float  # a 95% allowance for chance that holds for any distribution
    score: float  # at the peak; NaN where the gap is never positive
    depth: float  # the share of observations at or beyond that score


def beyond(runs: Runs) -> tuple[Floats, Floats, Floats]:
    """Each cell's score, riskiest first, with the events and non-events at or beyond it."""
    return runs.score[::-1], runs.events[::-1].cumsum(), runs.others[::-1].cumsum()


def first_maximum(values: Floats, scale: float) -> int:
    """Rounding must not choose between equal maxima."""
    return int(np.argmax(values >= values.max() - 1e-12 * scale))


def ks(runs: Runs, design_effect: float = 1.0) -> Ks:
    """Kolmogorov-Smirnov: 100 max(share of events - share of non-events at or beyond a score).

    The peak is the first maximum from the risky end. The margin is the two-sample test's 5% critical value,
    100 · 1.36 √(1 / events + 1 / non-events).
    """
    n_events, n_others = runs.classes()
    effective_events, effective_others = runs.sizes()
    margin = 136 * math.sqrt(design_effect * (1 / effective_events + 1 / effective_others))

    score, events, others = beyond(runs)
    peak = first_maximum(events / n_events - others / n_others, scale=1)
    # On one denominator, so that a gap of exactly 40 does not round to just under it.
    gap = 100 * (events[peak] * n_others - others[peak] * n_events) / (n_events * n_others)
    if gap < 1e-9:
        return Ks(value=0.0, margin=margin, score=math.nan, depth=math.nan)
    depth = (events[peak] + others[peak]) / (n_events + n_others)
    return Ks(value=float(gap), margin=margin, score=float(score[peak]), depth=float(depth))


def mean_auc(aucs: Sequence[Auc | None]) -> Difference:
    """With s each group's share of the events: Σ s AUC, whose variance is Σ s² Var(AUC).

    A group with no AUC or no variance is left out. With none left, both are NaN.
    """
    known = [group for group in aucs if group and group.variance >= 0]
    if not known:
        return Difference(math.nan, math.nan)
    events = np.array([group.effective_events for group in known])
    values = np.array([group.value for group in known])
    variances = np.array([group.variance for group in known])
    shares = events / events.sum()
    return Difference(float(shares @ values), float(shares**2 @ variances))


def auc_of_bins(bins: ClassCounts, weights_of_evidence: Floats) -> Auc:
    """The AUC of a score that ranks the bins by their weight of evidence, the highest being the safest."""
    return auc(Runs.of(bins[np.argsort(-weights_of_evidence, kind="stable")]))


PairedDifference = Callable[[int, int], Difference]  # the first model's value less the second's


@dataclass(frozen=True)
class GiniFall:
    initial_auc: float
    initial_gini: float
    share: float  # of the initial Gini that is lost
    most_share: float  # the one-sided 95% upper limit of that
    z: float
    p_value: float


def gini_fall(initial_auc: float, now: Auc, initial_variance: float = 0.0) -> GiniFall:
    """z = (initial AUC - AUC now) / √(initial variance + variance now), and p = 1 - Φ(z).

    With no initial variance this is the ECB's test (2.5.4.1). As Gini = 2 AUC - 1, the share of it that is lost is
    (initial AUC - AUC now) / (initial AUC - ½).
    """
    if initial_auc <= 0.5:
        raise Undefined("the initial AUC is no better than random, so a fall cannot be measured")
    drop = Difference(initial_auc - now.value, initial_variance + now.variance)
    above_chance = initial_auc - 0.5
    return GiniFall(
        initial_auc=initial_auc,
        initial_gini=2 * initial_auc - 1,
        share=drop.value / above_chance,
        most_share=(drop.value + drop.one_sided_margin) / above_chance,
        z=drop.z,
        p_value=normal_above(drop.z),
    )


@dataclass(frozen=True)
class PairedTest:
    """Each difference is the value of the model under review less a challenger's."""

    auc: Difference
    adjusted_p: float  # of the AUCs, with Holm's adjustment across the challengers
    brier: Difference  # NaN where either model states no probability

    @property
    def has_brier(self) -> bool:
        return math.isfinite(self.brier.value)

    @property
    def brier_p(self) -> float:
        return self.brier.p_value if self.has_brier else math.nan


def paired_tests(models: int, auc: PairedDifference, brier: PairedDifference) -> dict[int, PairedTest]:
    """Model 0 against each of the others, two-sided. For the AUCs this is DeLong's paired test."""
    challengers = range(1, models)
    adjusted = holm([auc(0, challenger).p_value for challenger in challengers])
    return {
        challenger: PairedTest(auc(0, challenger), adjusted_p, brier(0, challenger))
        for challenger, adjusted_p in zip(challengers, adjusted, strict=True)
    }


def level_with_best(ranking: Sequence[int], auc: PairedDifference, alpha: float) -> list[int]:
    """The models that the first in `ranking` does not beat significantly, after Holm's adjustment."""
    best, *others = ranking
    adjusted = holm([auc(best, other).p_value for other in others])
    return [other for other, adjusted_p in zip(others, adjusted, strict=True) if adjusted_p >= alpha]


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
