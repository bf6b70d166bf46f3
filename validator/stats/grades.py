"""Measures of a rating scale: its AUC, concentration, migration and bounds for grades with few defaults."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from validator.errors import Undefined
from validator.stats.bands import Bands, binomial_p, gap_against_rest
from validator.stats.basics import Z90, Floats, normal_above, ratio, two_sided
from validator.stats.cycle import Shocks, solve_rising
from validator.stats.discrimination import Difference, Runs, auc, bessel
from validator.stats.sums import ClassCounts


def auc_gain(moves: ClassCounts, grades: int, design_effect: float) -> Difference:
    """The AUC of the columns' grades less that of the rows', in a square table that is given line by line.

    DeLong's paired variance is that of the change in each row's placement, over the size of its class.
    """
    if not (moves.events.any() and moves.others.any()):
        return Difference(math.nan, math.nan)
    before, after = np.divmod(np.arange(grades**2), grades)
    first, second = (Runs.of(moves.regrouped(places, grades)) for places in (before, after))
    gain = auc(second).value - auc(first).value
    variance = 0.0
    by_class = (
        (moves.events_sq, moves.others_sq),
        first.placements(),
        second.placements(),
        first.classes(),
        first.sizes(),
    )
    for squares, old, new, total, size in zip(*by_class, strict=True):
        variance += float(squares @ (new[after] - old[before] - gain) ** 2) / total**2 * bessel(size)
    return Difference(gain, variance * design_effect)


@dataclass(frozen=True)
class Concentration:
    """How far rows crowd into few grades. Source: ECB, 2.5.5.3."""

    grades: int  # K, empty ones included
    herfindahl: float  # H, the sum of squared shares

    @property
    def cv(self) -> float:
        """The coefficient of variation: √(K Σ (share - 1 / K)²), which is √(K H - 1)."""
        return math.sqrt(max(0, self.grades * self.herfindahl - 1))

    @property
    def index(self) -> float:
        """1 + ln H / ln K: 0 for even shares, 1 for a single grade."""
        return 1 + math.log(self.herfindahl) / math.log(self.grades)

    def rise_p(self, initial: "Concentration") -> float:
        """The p-value for a rise: 1 - Φ(√(K - 1) (CV - initial CV) / (CV √(½ + CV²)))."""
        if not self.cv:
            return math.nan
        rise = self.cv - initial.cv
        spread = self.cv * math.sqrt(0.5 + self.cv**2)
        return normal_above(math.sqrt(self.grades - 1) * rise / spread)


def concentration(counts: Floats) -> Concentration:
    if len(counts) < 2 or not counts.sum():
        raise Undefined("there are fewer than two grades")
    shares = counts / counts.sum()
    return Concentration(grades=len(counts), herfindahl=float((shares**2).sum()))


def bandwidths(matrix: Floats) -> tuple[float, float]:
    """How far movers go, as a share of how far they could: towards riskier grades, then towards safer ones.

    With N moving from grade i to j of K, safest first: Σ |i - j| N / Σ max(K - i, i - 1) N, over j > i and over j < i.
    Source: ECB, 2.5.5.1-2.
    """
    before, after = np.indices(matrix.shape)
    riskiest = len(matrix) - 1
    moved = matrix * np.abs(after - before)
    furthest = matrix * np.maximum(riskiest - before, before)
    downgrades = after > before
    upgrades = after < before
    upper = ratio(moved[downgrades].sum(), furthest[downgrades].sum())
    lower = ratio(moved[upgrades].sum(), furthest[upgrades].sum())
    return float(upper), float(lower)


def migration_z(matrix: Floats, totals: Floats) -> Floats:
    """For each off-diagonal cell: its neighbour nearer the diagonal less itself, in standard errors.

    z = (nearer - cell) / √(nearer + cell - (nearer - cell)² / row total). Source: ECB, 2.5.5.1-2, rewritten in counts.
    """
    before, after = np.indices(matrix.shape)
    towards_diagonal = np.sign(before - after)
    nearer = matrix[before, after + towards_diagonal]
    excess = nearer - matrix
    variance = nearer + matrix - ratio(excess**2, totals[:, None])
    z = ratio(excess, np.sqrt(np.maximum(variance, 0)))
    return np.where(before == after, np.nan, z)


def pluto_tasche(events: Floats, n: Floats, confidence: float, shocks: Shocks | None = None) -> Floats:
    """Pluto and Tasche's upper bounds for grades given safest first, each pooled with all riskier ones.

    The bound is the probability at which more than the pool's events have a chance of `confidence`. With independence
    it is that quantile of Beta(events + 1, non-events). As in LDPD. It is 1 with no non-events, and NaN for an empty
    grade. `shocks` are those of the pools.
    """
    pooled_events = with_all_riskier(events)
    pooled_n = with_all_riskier(n)
    pooled_others = pooled_n - pooled_events
    bounded = pooled_others > 0
    if shocks is None:
        bound = scipy.special.betaincinv(pooled_events + 1, np.where(bounded, pooled_others, 1), confidence)
    else:

        def excess(log_p: Floats) -> Floats:
            p = np.exp(log_p)
            return binomial_p(pooled_events + 1, pooled_n, p, shocks.as_one_draw(p)) - confidence

        bound = np.exp(solve_rising(excess, np.full(len(n), -25.0), np.zeros(len(n))))
    return np.where(n > 0, np.where(bounded, bound, 1.0), np.nan)


def with_all_riskier(counts: Floats) -> Floats:
    return counts[::-1].cumsum(axis=0)[::-1]


def unexplained_gaps(own: Bands, rest: Bands) -> tuple[Floats, Floats, Floats]:
    """Band by band: how far the higher rate is above the lower, beyond what their probabilities explain.

    With it come its one-sided 95% limit, and the two-sided p-value of the gap in observed ÷ expected,
    which is NaN where nothing is expected.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        plain = np.log(own.rate / rest.rate)
        beyond = plain - np.log(own.mean_probability / rest.mean_probability)
        variance = sum(side.inflation(side.rate) * (1 - side.rate) / side.events for side in (own, rest))
        gap = np.expm1(np.maximum(0, np.fmin(np.abs(plain), beyond * np.sign(plain))))
    z = [gap_against_rest(Bands.chain([own[[row]], rest[[row]]]), [True, False])[1] for row in range(len(own))]
    return gap, (1 + gap) * np.exp(Z90 * np.sqrt(variance)) - 1, np.array([two_sided(one) for one in z])


@dataclass(frozen=True)
class MigrationShares:
    unchanged: float
    riskier: float
    safer: float


def migration_shares(matrix: Floats, totals: Floats) -> MigrationShares:
    """The counts on, above and below the diagonal, over all who began in a grade. Grades stand safest first.

    `totals` are the whole starting rows, with those who have since left the scale, as in ECB, 2.5.5.1-2.
    """
    everyone = totals.sum()
    return MigrationShares(
        unchanged=np.diag(matrix).sum() / everyone,
        riskier=np.triu(matrix, 1).sum() / everyone,
        safer=np.tril(matrix, -1).sum() / everyone,
    )
