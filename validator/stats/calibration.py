"""Calibration: intercept and slope, Spiegelhalter's test, the Brier score, Hosmer-Lemeshow and other tests of fit."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from operator import add

import numpy as np
import scipy

from validator.errors import Undefined
from validator.stats.bands import Bands
from validator.stats.basics import CLIP, Floats, blocks, chi2_above, expit, logit, normal_above, starts_of_enough
from validator.stats.discrimination import Runs, need_both_classes
from validator.stats.logistic import Derivatives, Fit, derivatives, fit_one

THIN_ABOVE = 50_000  # rows, beyond which a fit to pooled probabilities comes first
THIN_STEP = 0.001  # of log-odds


@dataclass(frozen=True)
class Forecasts:
    """The probabilities given to one class, ascending. Weights of None are all one."""

    event: bool
    p: Floats
    weights: Floats | None
    squares: Floats | None  # squared sampling weights

    @cached_property
    def log_odds(self) -> Floats:
        return np.concatenate([logit(self.p[part]) for part in blocks(len(self.p))] or [self.p])

    def parts(self, squared: bool = False) -> Iterator[tuple[slice, Floats | None]]:
        """Blocks of rows, each with its weights."""
        weights = self.squares if squared else self.weights
        return ((part, None if weights is None else weights[part]) for part in blocks(len(self.p)))

    def total(self, of: Callable[[Floats], Floats], squared: bool = False) -> float:
        """Σ weight · of(p), or with the squared weights."""
        subtotals = []
        for part, weights in self.parts(squared):
            terms = of(self.p[part])
            subtotals.append(terms.sum() if weights is None else terms @ weights)
        return math.fsum(subtotals)


Classes = tuple[Forecasts, Forecasts]  # events, then non-events


@dataclass(frozen=True)
class Recalibration:
    intercept: float
    slope: float
    slope_variance: float


def _line_derivatives(classes: Classes, beta: Floats) -> Derivatives:
    """At logit P(event) = intercept + slope · logit(p). `beta` is both, or the intercept alone for a slope of one."""
    shift, slope = beta if len(beta) == 2 else (*beta, 1.0)

    def in_block(forecasts: Forecasts, part: slice, weights: Floats | None) -> Derivatives:
        log_odds = forecasts.log_odds[part]
        design = np.ones((len(beta), len(log_odds)))
        design[1:] = log_odds  # the slope's row, if it has one
        return derivatives(design, shift + slope * log_odds, forecasts.event, weights)

    return reduce(
        add, (in_block(forecasts, part, weights) for forecasts in classes for part, weights in forecasts.parts())
    )


def _thinned(forecasts: Forecasts) -> Forecasts:
    """Neighbouring probabilities pooled. A fit to these starts the exact fit within one step of its end."""
    log_odds = forecasts.log_odds
    grid = np.arange(log_odds[0], log_odds[-1] + 1e-9, THIN_STEP)
    starts = np.unique(np.searchsorted(log_odds, grid))
    starts = starts[starts < len(log_odds)]
    sizes = np.diff(starts, append=len(log_odds)).astype(float)
    mean_log_odds = np.add.reduceat(log_odds, starts) / sizes
    weights = sizes if forecasts.weights is None else np.add.reduceat(forecasts.weights, starts)
    return replace(forecasts, p=expit(mean_log_odds), weights=weights, squares=None)


def _fit_line(classes: Classes, start: Floats) -> Fit:
    events, others = classes
    need_both_classes(len(events.p), len(others.p))
    if len(events.p) + len(others.p) > THIN_ABOVE:
        thinned = _thinned(events), _thinned(others)
        start = fit_one(partial(_line_derivatives, thinned), start).beta
    fit = fit_one(partial(_line_derivatives, classes), start)
    if fit.ending != "converged":
        raise Undefined(f"the fit ends in {fit.ending}")
    return fit


def intercept(classes: Classes) -> float:
    """Calibration in the large: a in logit P(event) = a + logit(p). Above 0, risk is understated."""
    (shift,) = _fit_line(classes, start=np.array([0.0])).beta
    return float(shift)


def recalibration(classes: Classes, sampling: bool = False) -> Recalibration:
    """a and b in logit P(event) = a + b logit(p), as in rms. With b under 1, the probabilities are spread too widely.

    The slope's variance is from the inverse information or, under `sampling` weights, the sandwich estimate.
    """
    _need_overlap(classes)
    fit = _fit_line(classes, start=np.array([0.0, 1.0]))
    shift, slope = fit.beta
    _, variance = np.diag(fit.covariance)
    if sampling:
        variance = sum(_squared_influence_on_slope(forecasts, fit) for forecasts in classes)
    return Recalibration(intercept=float(shift), slope=float(slope), slope_variance=float(variance))


def _need_overlap(classes: Classes) -> None:
    """A slope has a finite estimate only where the two classes' probabilities overlap."""
    events, others = classes
    need_both_classes(len(events.p), len(others.p))
    lowest_event, highest_event = events.p[0], events.p[-1]
    lowest_other, highest_other = others.p[0], others.p[-1]
    if lowest_event == highest_event == lowest_other == highest_other:
        raise Undefined("every row has the same probability")
    if highest_other <= lowest_event or highest_event <= lowest_other:
        raise Undefined("there is separation: one cut-off divides {events} from {non_events}")


def _squared_influence_on_slope(forecasts: Forecasts, fit: Fit) -> float:
    """One class's part of the sandwich variance: Σ weight² ((y - fitted) (cov(a, b) + var(b) logit(p)))²."""
    shift, slope = fit.beta
    _, (covariance, slope_variance) = fit.covariance

    def squared_influence(p: Floats) -> Floats:
        log_odds = logit(p)
        residual = forecasts.event - expit(shift + slope * log_odds)
        return (residual * (covariance + slope_variance * log_odds)) ** 2

    return forecasts.total(squared_influence, squared=True)


def spiegelhalter_z(classes: Classes, event_weight: float = 1.0, other_weight: float = 1.0) -> float:
    """z = Σ (y - p) (1 - 2p) / √(Σ (1 - 2p)² p (1 - p)), as in rms.

    The weights inflate the variance among events and non-events: a row's by (1 - p) event_weight + p other_weight.
    """

    def row_variance(p: Floats) -> Floats:
        return (1 - 2 * p) ** 2 * p * (1 - p) * (event_weight + (other_weight - event_weight) * p)

    events, others = classes
    excess = events.total(lambda p: (1 - p) * (1 - 2 * p)) - others.total(lambda p: p * (1 - 2 * p))
    variance = events.total(row_variance) + others.total(row_variance)
    if variance <= 0:
        raise Undefined("every probability is 0, 0.5 or 1")
    return excess / math.sqrt(variance)


@dataclass(frozen=True)
class Brier:
    score: float
    log_loss: float
    uncertainty: float  # the score of always forecasting the sample's own rate
    variance: float  # of score minus uncertainty

    @property
    def skill(self) -> float:
        """1 - score / uncertainty."""
        return 1 - self.score / self.uncertainty if self.uncertainty else math.nan


def brier_score(classes: Classes, n: float) -> float:
    """The mean of (y - p)²."""
    events, others = classes
    return (events.total(lambda p: (1 - p) ** 2) + others.total(np.square)) / n


def brier(classes: Classes, n: float, rate: float) -> Brier:
    """The Brier score beside that of a constant forecast, rate (1 - rate), as in reliabilitydiag.

    Each row's (y - p)² - (y - rate)² gives the variance of their difference. Log loss is the mean of -ln(the
    probability given to what happened).
    """
    events, others = classes
    score = brier_score(classes, n)
    uncertainty = rate * (1 - rate)

    loglik = events.total(lambda p: np.log(np.maximum(p, CLIP)))
    loglik += others.total(lambda p: np.log(np.maximum(1 - p, CLIP)))

    mean_excess = score - uncertainty
    spread = events.total(lambda p: ((1 - p) ** 2 - (1 - rate) ** 2 - mean_excess) ** 2, squared=True)
    spread += others.total(lambda p: (p**2 - rate**2 - mean_excess) ** 2, squared=True)
    return Brier(score=score, log_loss=-loglik / n, uncertainty=uncertainty, variance=spread / n**2)


def isotonic_starts(events: Floats, n: Floats) -> list[int]:
    """Where the level steps of the isotonic regression begin, for cells given safest first.

    The steps are the sides of the lower convex hull of cumulative events against cumulative rows. A span is split at
    the point that sags furthest under its chord, until none does. The curve is the reliability diagram of
    Dimitriadis, Gneiting and Jordan (2021), as in reliabilitydiag.
    """
    rows_before = np.r_[0, n.cumsum()]
    events_before = np.r_[0, events.cumsum()]
    rounding = 1e-12 * events_before[-1]
    starts = []
    spans = [(0, len(n))]
    while spans:
        left, right = spans.pop()
        inner = slice(left + 1, right)
        rate = (events_before[right] - events_before[left]) / (rows_before[right] - rows_before[left])
        sag = (rows_before[inner] - rows_before[left]) * rate - (events_before[inner] - events_before[left])
        if len(sag) and sag.max() > rounding:
            corner = inner.start + int(sag.argmax())
            spans += [(corner, right), (left, corner)]  # the left one is taken next, so the starts come in order
        else:
            starts.append(left)
    return starts


@dataclass(frozen=True)
class BrierDecomposition:
    miscalibration: float
    discrimination: float


def decompose_brier(brier: Brier, runs: Runs, n: float) -> BrierDecomposition:
    """Brier score = miscalibration - discrimination + uncertainty.

    With q the isotonic regression of the outcome on p, miscalibration = Brier(p) - Brier(q) and
    discrimination = uncertainty - Brier(q). Source: Dimitriadis, Gneiting and Jordan (2021), as in reliabilitydiag.
    """
    starts, rates = isotonic_steps(runs)
    recalibrated = float(np.add.reduceat(runs.events, starts) @ (1 - rates)) / n
    return BrierDecomposition(
        miscalibration=brier.score - recalibrated, discrimination=brier.uncertainty - recalibrated
    )


def isotonic_steps(runs: Runs) -> tuple[list[int], Floats]:
    """The cell at which each step of the isotonic regression begins, safest first, and each step's event rate."""
    rows = runs.events + runs.others
    starts = isotonic_starts(runs.events, rows)
    return starts, np.add.reduceat(runs.events, starts) / np.add.reduceat(rows, starts)


def worse_than_constant_p(brier: Brier, design_effect: float) -> float:
    """1 - Φ((score - uncertainty) / se): one-sided, for a score worse than that of the sample's own rate."""
    standard_error = math.sqrt(brier.variance * design_effect)
    if not standard_error:
        return float(brier.skill >= 0)
    return normal_above((brier.score - brier.uncertainty) / standard_error)


@dataclass(frozen=True)
class HosmerLemeshow:
    """The sum of the groups' terms is chi-square.

    With g groups it has g - 2 degrees of freedom on the rows that a logistic model was fitted to, and g on any others.
    Source: WP14, p. 52.
    """

    groups: Bands
    fitted: bool  # whether the model was built on these rows

    @property
    def terms(self) -> Floats:
        return hosmer_lemeshow_terms(self.groups)

    @property
    def statistic(self) -> float:
        return float(self.terms.sum())

    @property
    def parameters(self) -> int:
        return 2 if self.fitted else 0

    @property
    def df(self) -> int:
        return len(self.groups) - self.parameters

    @property
    def p_value(self) -> float:
        return chi2_above(self.statistic, self.df) if self.df > 0 else math.nan

    @property
    def sparse_groups(self) -> int:
        """How many expect fewer than five of a class, which makes the chi-square approximate."""
        expected_others = self.groups.n - self.groups.expected
        return int((np.minimum(self.groups.expected, expected_others) < 5).sum())


def _variances(groups: Bands) -> Floats:
    """Of each group's count of events: N p (1 - p), inflated for sampling weights and repeated borrowers."""
    p = np.clip(groups.mean_probability, CLIP, 1 - CLIP)
    return groups.n * p * (1 - p) * groups.inflation(p)


def hosmer_lemeshow_terms(groups: Bands) -> Floats:
    """Each group's share of the Hosmer-Lemeshow statistic: (O - E)² / (E (1 - E / N)).

    O is the observed events, E the expected and N the rows. Source: WP14, p. 52.
    """
    return (groups.events - groups.expected) ** 2 / _variances(groups)


def merge_sparse(groups: Bands) -> Bands:
    """Neighbours joined until each expects five of both outcomes. Observed counts play no part."""
    event_weight, other_weight = groups.class_weights()
    expected_events = groups.expected / event_weight / groups.design_effect
    expected_others = (groups.n - groups.expected) / other_weight / groups.design_effect
    starts = starts_of_enough(len(groups), lambda run: min(sum(expected_events[run]), sum(expected_others[run])) >= 5)
    return groups.joined(starts)


def tolerance_p(groups: Bands, tolerance: float, parameters: int = 0) -> float:
    """The p-value for a miss larger than a relative error of `tolerance` in every group would cause.

    Under that error the Hosmer-Lemeshow statistic is non-central chi-square, with λ = Σ (tolerance · E)² / variance.
    This is the large-sample test of Nattino, Pennell and Lemeshow (2020), with λ derived here from a relative error.
    """
    merged = merge_sparse(groups)
    statistic = float(hosmer_lemeshow_terms(merged).sum())
    tolerated_miss = tolerance * merged.expected
    noncentrality = float((tolerated_miss**2 / _variances(merged)).sum())
    if np.sqrt(statistic) > np.sqrt(noncentrality) + 40:  # far past the reach of the series
        return 0.0
    df = max(1, len(merged) - parameters)
    return float(1 - scipy.special.chndtr(statistic, df, noncentrality))


@dataclass(frozen=True)
class PatternFit:
    deviance: float
    pearson: float
    well_filled: float  # the share of expected cells of five or more
    smallest: float  # the smallest expected cell


def pattern_fit(events: Floats, n: Floats, p: Floats) -> PatternFit:
    """Deviance = 2 Σ O ln(O / E) and Pearson = Σ (O - E)² / E, over each pattern's events and its non-events."""
    inside = np.clip(p, CLIP, 1 - CLIP)
    observed = np.stack([events, n - events])
    expected = np.stack([n * inside, n * (1 - inside)])
    return PatternFit(
        deviance=float(2 * scipy.special.xlogy(observed, observed / expected).sum()),
        pearson=float(((observed - expected) ** 2 / expected).sum()),
        well_filled=float((expected >= 5).mean()),
        smallest=float(expected.min()),
    )


def normal_test(errors: Floats) -> tuple[float, float, float]:
    """The multi-period test on each period's rate minus forecast: z, its normal p-value and its Student p-value.

    Over T periods, z = Σ error / (√T sd(error)), and p = 1 - Φ(z). Source: WP14, pp. 53-54.
    Student's distribution on T - 1 degrees of freedom is added, as it holds its size with few periods.
    """
    periods = len(errors)
    if periods < 3:
        raise Undefined("it needs at least three periods with enough outcomes to report")
    spread = errors.std(ddof=1)
    if spread < 1e-15:
        raise Undefined("the forecast error is the same in every period")
    z = float(errors.sum() / (np.sqrt(periods) * spread))
    student_p = float(scipy.special.stdtr(periods - 1, -z))
    return z, normal_above(z), student_p
