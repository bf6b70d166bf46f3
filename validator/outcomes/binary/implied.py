"""The AUC that each group's own scores imply: what it would be if the score worked there as it does on the whole.

A band of risk has a low AUC by construction, and so a low implied one. The scores are first recalibrated on all the
groups together, so that a level or slope that is off everywhere is not laid at any one group's door.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from statistics import NormalDist
from typing import Self

import numpy as np
import scipy

from validator.batches.scale import ScoreScale
from validator.batches.values import WeightedValues
from validator.outcomes.binary.tally import Tally
from validator.stats.basics import CLIP, Floats, blocks, expit, logit
from validator.stats.discrimination import Runs
from validator.stats.logistic import Derivatives, Fit, derivatives, fit_one
from validator.stats.sums import Spans

POINTS = 128  # that stand for one class of one group
# Finest in the tails, where most events are expected.
SLICE_EDGES = np.r_[0, [NormalDist().cdf(z) for z in np.linspace(-4, 4, POINTS - 1)], 1]
SLICE_MIDDLES = (SLICE_EDGES[:-1] + SLICE_EDGES[1:]) / 2
SLICE_SHARES = np.diff(SLICE_EDGES)
MANY_POINTS, ROUGH_STEP = 50_000, 17  # with more, a fit to every so many saves half of the steps


@dataclass(frozen=True)
class ScoreSketch:
    """A group's rows as a few weighted points, safest first."""

    risks: Floats
    weights: Floats
    is_event: np.ndarray

    @classmethod
    def of(cls, tally: Tally) -> Self:
        event_risks, event_weights = _points(tally.events)
        other_risks, other_weights = _points(tally.others)
        risks, weights = np.concatenate([event_risks, other_risks]), np.concatenate([event_weights, other_weights])
        order = risks.argsort(kind="stable")
        return cls(risks[order], weights[order], order < len(event_risks))


def _points(scores: WeightedValues) -> tuple[Floats, Floats]:
    """Each distinct score with its weight or, where there are many, the middle of each slice of them."""
    if len(scores) <= POINTS or scores.distinct() <= POINTS:
        bounds = scores.distinct_bounds()
        return scores.values[bounds[:-1]], scores.between(bounds)
    total = scores.total
    return scores.ranked(SLICE_MIDDLES * total / scores.unit), SLICE_SHARES * total


def implied_aucs(groups: Sequence[ScoreSketch], scale: ScoreScale) -> Floats:
    """One for each group. They are NaN where the groups together lack a class."""
    if not groups:
        return np.empty(0)
    everyone = ScoreSketch(
        risks=np.concatenate([group.risks for group in groups]),
        weights=np.concatenate([group.weights for group in groups]),
        is_event=np.concatenate([group.is_event for group in groups]),
    )
    if everyone.is_event.all() or not everyone.is_event.any():
        return np.full(len(groups), np.nan)
    spans = Spans(np.cumsum([0, *(len(group.risks) for group in groups)]))
    return _expected_aucs(everyone, spans, _recalibrated(everyone, scale))


def _recalibrated(everyone: ScoreSketch, scale: ScoreScale) -> Floats:
    """Each point's probability, from a logistic line on the score's log-odds.

    Points with no scaling state none, so the line is on the points or on their normal scores, whichever fits better.
    """
    if scale.has_probability:
        readings = [logit(scale.probability(everyone.risks))]
    else:
        readings = [everyone.risks, _normal_scores(everyone)]
    fit, design = max((_line(reading, everyone) for reading in readings), key=lambda line: line[0].loglik)
    return np.clip(expit(fit.beta @ design), CLIP, 1 - CLIP)


def _normal_scores(everyone: ScoreSketch) -> Floats:
    _, place = np.unique(everyone.risks, return_inverse=True)
    weights = np.bincount(place, everyone.weights)
    middle_ranks = (weights.cumsum() - weights / 2) / weights.sum()
    return scipy.special.ndtri(np.clip(middle_ranks, CLIP, 1 - CLIP))[place]


def _line(reading: Floats, everyone: ScoreSketch) -> tuple[Fit, Floats]:
    """The fit, and the design matrix that it is on."""
    weights, is_event = everyone.weights, everyone.is_event
    centred = reading - np.average(reading, weights=weights)
    spread = np.sqrt(np.average(centred**2, weights=weights))
    design = np.array([np.ones(len(reading)), centred / (spread or 1)])
    start = np.array([logit(np.average(is_event, weights=weights)), 0.0])

    def fitted(points: slice, start: Floats) -> Fit:
        x, outcomes, sizes = design[:, points], is_event[points], weights[points]

        def in_block(beta: Floats, part: slice) -> Derivatives:
            block = np.ascontiguousarray(x[:, part])
            return derivatives(block, beta.dot(block), outcomes[part], sizes[part])

        return fit_one(lambda beta: reduce(add, (in_block(beta, part) for part in blocks(len(sizes)))), start)

    if len(reading) > MANY_POINTS:
        rough = fitted(slice(None, None, ROUGH_STEP), start)
        start = rough.beta if rough.ending == "converged" else start
    return fitted(slice(None), start), design


def _expected_aucs(everyone: ScoreSketch, groups: Spans, p: Floats) -> Floats:
    """Each group's AUC where each point counts as p of an event and 1 - p of a non-event."""
    ties = Spans(WeightedValues(everyone.risks).distinct_bounds(breaks=groups.bounds))
    events = ties.sums(everyone.weights * p)
    others = ties.sums(everyone.weights * (1 - p))
    cells = groups.among(ties.bounds)
    of_events, _ = Runs(everyone.risks[ties.starts], events, others, events, others).placements(cells)
    return cells.sums(events * of_events) / cells.sums(events)
