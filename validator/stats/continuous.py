"""A continuous outcome y against its estimate p: the t-test of their means, the fit and the ranking.

The error d is y − p. Source: ECB, sections 2.6 to 2.9.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from validator.errors import Undefined
from validator.stats.basics import Floats, ratio
from validator.stats.discrimination import Auc, Difference, effective_size
from validator.stats.sums import LevelSums, LevelTest, Sums, Weights

LEAST_ROWS = 30  # with fewer, skewed values make a t limit too sure
NOISE = 1e-12  # a variance so small a part of the squares that it comes from is their rounding


@dataclass(frozen=True)
class MeanBands(Weights, LevelSums):
    """With w a row's weight in a total and v its weight in a variance, which is w² for a sampling weight."""

    actual: Floats  # Σ w y
    expected: Floats  # Σ w p
    errors: Floats  # Σ v d
    squared_errors: Floats  # Σ v d²
    spread: Floats  # Σ v s(p), where s is in proportion to the variance that an estimate leaves room for
    design_effect: Floats

    @property
    def independent_n(self) -> Floats:
        return self.effective_n / self.design_effect

    @property
    def mean_actual(self) -> Floats:
        return ratio(self.actual, self.n)

    @property
    def mean_predicted(self) -> Floats:
        return ratio(self.expected, self.n)

    @property
    def mean_error(self) -> Floats:
        return ratio(self.actual - self.expected, self.n)

    @property
    def gap(self) -> Floats:
        """Realised less estimated, as a share of the estimated."""
        excess = self.actual - self.expected
        return np.where(
            (self.expected == 0) & (excess != 0), np.copysign(np.inf, excess), ratio(excess, abs(self.expected))
        )

    @property
    def factor(self) -> Floats:
        """On the estimates, that makes them match. NaN where no positive one can."""
        return np.where((self.actual > 0) & (self.expected > 0), ratio(self.actual, self.expected), np.nan)

    @property
    def variance(self) -> Floats:
        """s², the variance of d on n − 1."""
        mean = self.mean_error
        centred = self.squared_errors - 2 * mean * self.errors + mean**2 * self.n_sq
        centred = np.where(centred > NOISE * self.squared_errors, centred, 0)
        size = self.effective_n
        return np.where(size > 1 + 1e-9, ratio(centred, self.n_sq) * ratio(size, size - 1), np.nan)

    def levelled(self) -> Self:
        """With each band's errors moved as if all estimates were scaled to match the realised total."""
        return self._moved_to(self.expected * self.actual.sum() / (self.expected.sum() or 1))

    def expecting(self, mean: float | Floats) -> Self:
        """As if each band's estimates were all moved alike, to this mean."""
        return self._moved_to(self.n * mean)

    def _moved_to(self, expected: Floats) -> Self:
        move = np.nan_to_num(ratio(expected - self.expected, self.n))
        squared_errors = self.squared_errors - 2 * move * self.errors + move**2 * self.n_sq
        return replace(self, expected=expected, errors=self.errors - move * self.n_sq, squared_errors=squared_errors)

    def floored_variance(self, whole: "MeanBands") -> Floats:
        """At least the whole sample's s², scaled to each band's spread.

        Losses pile up at both ends, so the s² of a small band can collapse by chance.
        """
        scale = ratio(whole.variance * whole.n_sq, whole.spread)
        return np.fmax(self.variance, scale * ratio(self.spread, self.n_sq))

    def standard_error(self, variance: Floats) -> Floats:
        return np.sqrt(ratio(variance, self.independent_n))

    def t(self, variance: Floats) -> Floats:
        """T = √n · mean(d) / s. NaN where s is zero."""
        return ratio(self.mean_error, self.standard_error(variance))

    def p_above(self, t: Floats) -> Floats:
        """The upper tail of Student's t on n − 1 degrees of freedom."""
        return scipy.special.stdtr(self.independent_n - 1, -t)

    def margin(self, variance: Floats) -> Floats:
        """Half the width of the mean error's 95% interval."""
        return scipy.special.stdtrit(self.independent_n - 1, 0.975) * self.standard_error(variance)

    def level_test(self, whole: Self, correlation: Floats) -> LevelTest:
        """On the floored variance. With none at all, any gap is certain."""
        return self._t_test(self.standard_error(self.floored_variance(whole)), self.independent_n - 1)

    def test_over_years(self, whole: Self, actual: Floats, expected: Floats) -> LevelTest:
        """Where each year scales all outcomes by a shock of its own. `actual` and `expected` are the years' totals.

        The variance of realised ÷ estimated is clustered by year, with each residual corrected for its year's share.
        What it has beyond that of independent rows is added to each band's. The degrees of freedom are
        Satterthwaite's: for the whole sample, its effective number of years less one.
        """
        shares = ratio(np.abs(expected), np.abs(expected).sum())
        residuals = ratio(actual - expected * ratio(actual.sum(), expected.sum()), expected.sum())
        independent = ratio(whole.standard_error(whole.variance), whole.mean_predicted) ** 2
        clustered = np.fmax(ratio(residuals**2, 1 - shares).sum(), independent)
        scale = self.mean_predicted**2
        variance = self.standard_error(self.floored_variance(whole)) ** 2 + (clustered - independent) * scale
        degrees = np.fmax(1 / (shares @ shares) - 1, 1) * ratio(variance, clustered * scale) ** 2
        return self._t_test(np.sqrt(variance), np.fmin(degrees, self.independent_n - 1))

    def _t_test(self, error: Floats, degrees: Floats) -> LevelTest:
        mean, margin = self.mean_actual, scipy.special.stdtrit(degrees, 0.975) * error
        p_value = 2 * scipy.special.stdtr(degrees, -np.abs(ratio(self.mean_error, error)))
        is_large = self.independent_n >= LEAST_ROWS - 1e-9
        return LevelTest(
            observed=mean,
            predicted=self.mean_predicted,
            gap=self.gap,
            p_value=np.where(error == 0, self.gap == 0, p_value),
            low=mean - margin,
            high=mean + margin,
            ceiling=np.where(is_large, mean + scipy.special.stdtrit(degrees, 0.95) * error, np.nan),
            events=self.effective_n,
            size=self.independent_n,
        )


def mean_gap_against_rest(bands: MeanBands, chosen: np.ndarray, has_cycle: bool) -> tuple[float, float]:
    """The chosen bands' realised-to-estimated ratio over that of the others, less one, and its z.

    With a cycle, z allows for a shock as large as those by which the others differ.
    """
    sides = MeanBands.chain([bands[chosen].joined(), bands[~chosen].joined()])
    own, rest = ratio(sides.actual, sides.expected)
    errors = ratio(sides.standard_error(sides.floored_variance(bands.joined())), sides.mean_predicted)
    shock = np.nanstd(ratio(bands.actual, bands.expected)[~chosen], ddof=1) if has_cycle else 0
    return float(ratio(own, rest) - 1) if rest > 0 else np.nan, float(
        ratio(own - rest, np.sqrt(errors @ errors + shock**2))
    )


def rate_spread(estimates: Floats) -> Floats:
    """p(1 − p), and for an estimate outside 0 to 1 the most that this can be."""
    spread = estimates * (1 - estimates)
    return np.where(spread < 0, 0.25, spread)


def amount_spread(estimates: Floats) -> Floats:
    """The error of an amount grows in proportion to it."""
    return estimates**2


@dataclass(frozen=True)
class FitSums(Sums):
    """Weighted sums in which x is p less its mean, and e is d less its mean."""

    n: float
    absolute_errors: float
    squared_errors: float
    realised_squares: float  # of y less its mean
    estimate_squares: float  # of p itself, to tell a spread from rounding
    xx: float
    xe: float
    # These three have the weights of a variance.
    xxee: float
    xxxe: float
    xxxx: float

    @classmethod
    def of(cls, y: Floats, p: Floats, means: tuple[float, float], weights: Floats, variance_weights: Floats) -> Self:
        """`means` are the whole sample's, of y and of p."""
        d, centred, x = y - p, y - means[0], p - means[1]
        xx, xe = x * x, x * (centred - x)
        terms = np.abs(d), d * d, centred * centred, p * p, xx, xe
        variance_terms = xe * xe, xx * xe, xx * xx
        sums = [weights @ term for term in terms] + [variance_weights @ term for term in variance_terms]
        return cls(weights.sum(), *map(float, sums))

    @property
    def rmse(self) -> float:
        return math.sqrt(self.squared_errors / self.n)

    @property
    def mae(self) -> float:
        return self.absolute_errors / self.n

    @property
    def r2(self) -> float:
        """1 − Σd² / Σ(y − ȳ)². Unlike a squared correlation it sees bias, and can be negative."""
        varies = self.realised_squares > NOISE**2 * (self.estimate_squares + self.squared_errors)
        return 1 - self.squared_errors / self.realised_squares if varies else math.nan

    @property
    def slope(self) -> Difference:
        """Of y on p by least squares, with White's variance (HC0): Σ x² residual² / (Σx²)²."""
        if self.xx <= NOISE**2 * self.estimate_squares:
            raise Undefined("the estimates are all the same")
        excess = self.xe / self.xx
        residual_squares = self.xxee - 2 * excess * self.xxxe + excess**2 * self.xxxx
        return Difference(1 + excess, max(residual_squares, 0) / self.xx**2)


@dataclass(frozen=True)
class RankSums(Sums):
    """Weighted sums of products of mid-ranks, each a share of the sample less a half."""

    both: float
    estimated: float
    realised: float
    captured: float  # y less its mean, times the rank of p
    capturable: float  # and times its own rank

    @classmethod
    def of(cls, centred_y: Floats, rank_y: Floats, rank_p: Floats, weights: Floats) -> Self:
        by_p, by_y = weights * rank_p, weights * rank_y
        sums = by_p @ rank_y, by_p @ rank_p, by_y @ rank_y, by_p @ centred_y, by_y @ centred_y
        return cls(*map(float, sums))

    @property
    def spearman(self) -> float:
        return float(ratio(self.both, math.sqrt(self.estimated * self.realised)))

    @property
    def loss_capture(self) -> float:
        """The area between the capture curve and the diagonal, over that area when rows are sorted by y itself.

        With ties pooled, each area is in proportion to the covariance of y with the mid-ranks that sort it.
        """
        return float(ratio(self.captured, self.capturable))


@dataclass(frozen=True)
class RankTable(Sums):
    """Rows by estimate (down) and by realised value (across), both ascending."""

    counts: Floats
    squares: Floats  # summed squared sampling weights. For counts they equal the counts.

    @property
    def has_pairs(self) -> bool:
        return bool(np.count_nonzero(self.counts.sum(0)) > 1)


def _net_partners(counts: Floats) -> Floats:
    """For a row in each cell, the rows that are concordant with it less those that are discordant."""
    lower_less_higher = 2 * counts.cumsum(0) - counts - counts.sum(0)
    places = np.arange(counts.shape[1], dtype=float)
    return lower_less_higher @ np.sign(places - places[:, None])


def concordance_influence(counts: Floats) -> Floats:
    """For a row in each cell, (c − D u) / Σu, with c its net partners, u those in other columns and D = Σc / Σu."""
    columns = counts.sum(0)
    partners = columns.sum() - columns
    all_partners = columns @ partners
    if not all_partners:
        return np.zeros_like(counts)
    net = _net_partners(counts)
    somers_d = (counts * net).sum() / all_partners
    return (net - somers_d * partners) / all_partners


def concordance(table: RankTable) -> Auc:
    """Among pairs in different columns, the share that the estimates order rightly, with ties counting half.

    Its variance is the sum of the rows' squared influences. With two columns, it is the AUC.
    """
    if not table.has_pairs:
        raise Undefined("all the realised values lie in one band")
    counts = table.counts
    columns = counts.sum(0)
    pairs = columns @ (columns.sum() - columns) / 2
    tied = (counts * (counts.sum(1, keepdims=True) - counts)).sum() / 2
    net = (counts * _net_partners(counts)).sum() / 2
    apart = np.arange(len(columns)) != columns.argmax()  # the rows outside the fullest column make the pairs
    return Auc(
        concordant=float(pairs - tied + net) / 2,
        discordant=float(pairs - tied - net) / 2,
        tied=float(tied),
        variance=float((table.squares * concordance_influence(counts) ** 2).sum()),
        n=float(columns.sum()),
        effective_events=effective_size(float(columns[apart].sum()), float(table.squares[:, apart].sum())),
    )


def generalised_auc(table: RankTable) -> Auc:
    """The same, turned about: pairs tied on the estimate are dropped, and those tied on the outcome count half.

    Source: ECB, Instructions for reporting the validation results of internal models, 2019, Annex 2.
    """
    turned = table.each(np.transpose)
    if not turned.has_pairs:
        raise Undefined("all the estimates lie in one pool or band")
    return concordance(turned)


def implied_concordance(own: Floats, whole: Floats) -> float:
    """What a group with these counts by estimate would give, if outcomes followed them as in the `whole` table."""
    expected = own[:, None] * whole / np.maximum(whole.sum(1, keepdims=True), 1e-300)
    table = RankTable(expected, expected)
    return concordance(table).value if table.has_pairs else np.nan


def clar(counts: Floats) -> float:
    """The cumulative LGD accuracy ratio, of a table with the same bands on both sides.

    From the top band down, the share with both values in it or above is plotted against the share with the estimate
    there. CLAR is twice the area. Source: Kazianka, Morgenbesser and Nowak, 2022.
    """
    from_top = counts[::-1, ::-1].cumsum(0).cumsum(1) / counts.sum()
    estimated, both = np.r_[0, from_top[:, -1]], np.r_[0, from_top.diagonal()]
    return float(np.diff(estimated) @ (both[1:] + both[:-1]))
