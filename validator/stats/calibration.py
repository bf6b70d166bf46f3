"""Calibration on rows: intercept and slope, Spiegelhalter's test, the Brier score and the isotonic curve."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add

import numpy as np

from validator.errors import Undefined
from validator.stats.basics import CLIP, Floats, blocks, expit, logit
from validator.stats.discrimination import need_both_classes
from validator.stats.logistic import Derivatives, derivatives, fit_one


@dataclass(frozen=True)
class Forecasts:
    """The probabilities given to one class, ascending. Weights of None are all one."""

    event: bool
    p: Floats
    weights: Floats | None
    squares: Floats | None

    @cached_property
    def log_odds(self) -> Floats:
        return np.concatenate([logit(self.p[part]) for part in blocks(len(self.p))] or [self.p])

    def parts(self, squared: bool = False) -> Iterator[tuple[slice, Floats | None]]:
        weights = self.squares if squared else self.weights
        return ((part, None if weights is None else weights[part]) for part in blocks(len(self.p)))

    def total(self, of: Callable[[Floats], Floats], squared: bool = False) -> float:
        return math.fsum(
            of(self.p[part]).sum() if w is None else of(self.p[part]) @ w for part, w in self.parts(squared)
        )


Classes = tuple[Forecasts, Forecasts]  # events, then non-events


@dataclass(frozen=True)
class Recalibration:
    intercept: float
    slope: float
    slope_variance: float


def _line_derivatives(classes: Classes, line: Floats, free: int) -> Derivatives:
    """At logit P = line[0] + line[1] * logit p, for the first `free` of the two coefficients."""

    def at(one: Forecasts, part: slice, weights: Floats | None) -> Derivatives:
        x = np.ones((free, len(one.p[part])))
        x[1:] = one.log_odds[part]
        return derivatives(x, line[0] + line[1] * one.log_odds[part], one.event, weights)

    return reduce(add, (at(one, *part) for one in classes for part in one.parts()))


def _thinned(one: Forecasts) -> Forecasts:
    """Neighbouring probabilities pooled. A fit to these starts the exact fit within one step of its end."""
    starts = np.unique(np.searchsorted(one.log_odds, np.arange(one.log_odds[0], one.log_odds[-1] + 1e-9, 0.001)))
    starts = starts[starts < len(one.p)]
    sizes = np.diff(starts, append=len(one.p)).astype(float)
    weights = sizes if one.weights is None else np.add.reduceat(one.weights, starts)
    return replace(one, p=expit(np.add.reduceat(one.log_odds, starts) / sizes), weights=weights, squares=None)


def _fit_line(classes: Classes, free: int) -> tuple[Floats, Floats]:
    need_both_classes(len(classes[0].p), len(classes[1].p))
    line = np.array([0.0, 1.0])
    large = sum(len(one.p) for one in classes) > 50_000
    for data in [(_thinned(classes[0]), _thinned(classes[1])), classes] if large else [classes]:
        fit = fit_one(lambda beta, data=data: _line_derivatives(data, np.r_[beta, 1.0][:2], free), line[:free])  # type: ignore[misc]
        line[:free] = fit.beta
    if fit.ending != "converged":
        raise Undefined(f"the fit ends in {fit.ending}")
    return line, fit.covariance


def intercept(classes: Classes) -> float:
    """Calibration in the large: the shift in log-odds, with the slope held at one."""
    return float(_fit_line(classes, free=1)[0][0])


def recalibration(classes: Classes, sampling: bool = False) -> Recalibration:
    events, others = (one.p for one in classes)
    if len(events) and len(others):
        if events[0] == events[-1] == others[0] == others[-1]:
            raise Undefined("every row has the same probability")
        if others[-1] <= events[0] or events[-1] <= others[0]:
            raise Undefined("there is separation: one cut-off divides {events} from {non_events}")
    line, covariance = _fit_line(classes, free=2)
    variance = covariance[1, 1]
    if sampling:  # the sandwich estimate

        def influence(p: Floats, event: bool) -> Floats:
            x = logit(p)
            return ((event - expit(line[0] + line[1] * x)) * (covariance[1, 0] + covariance[1, 1] * x)) ** 2

        variance = sum(one.total(lambda p, y=one.event: influence(p, y), squared=True) for one in classes)  # type: ignore[misc]
    return Recalibration(float(line[0]), float(line[1]), float(variance))


def spiegelhalter_z(classes: Classes, weight1: float = 1.0, weight0: float = 1.0) -> float:
    """`weight1` and `weight0` inflate the variance among events and non-events."""
    events, others = classes
    excess = events.total(lambda p: (1 - p) * (1 - 2 * p)) - others.total(lambda p: p * (1 - 2 * p))
    variance = sum(
        one.total(lambda p: (1 - 2 * p) ** 2 * p * (1 - p) * (weight1 + (weight0 - weight1) * p)) for one in classes
    )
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
        return 1 - self.score / self.uncertainty if self.uncertainty else math.nan


def brier_score(classes: Classes, n: float) -> float:
    return (classes[0].total(lambda p: (1 - p) ** 2) + classes[1].total(np.square)) / n


def brier(classes: Classes, n: float, rate: float) -> Brier:
    events, others = classes
    score = brier_score(classes, n)
    loss = events.total(lambda p: np.log(np.maximum(p, CLIP))) + others.total(lambda p: np.log(np.maximum(1 - p, CLIP)))
    uncertainty = rate * (1 - rate)
    spread = events.total(lambda p: ((1 - p) ** 2 - (1 - rate) ** 2 - score + uncertainty) ** 2, squared=True)
    spread += others.total(lambda p: (p**2 - rate**2 - score + uncertainty) ** 2, squared=True)
    return Brier(score, -loss / n, uncertainty, spread / n**2)


def isotonic_starts(events: Floats, n: Floats) -> list[int]:
    """Where the level steps of the isotonic regression begin: the lower hull of the cumulative counts."""
    x, y = np.r_[0, n.cumsum()], np.r_[0, events.cumsum()]
    starts, spans = [], [(0, len(n))]
    while spans:
        left, right = spans.pop()
        inner = slice(left + 1, right)
        sag = (x[inner] - x[left]) * ((y[right] - y[left]) / (x[right] - x[left])) - (y[inner] - y[left])
        if len(sag) and sag.max() > 1e-12 * y[-1]:
            corner = left + 1 + int(sag.argmax())
            spans += [(corner, right), (left, corner)]
        else:
            starts.append(left)
    return starts
