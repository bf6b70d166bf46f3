"""Events and non-events summed and measured by group."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from validator.batches.levels import natural_order
from validator.batches.reshape import crossed, variance_weights_of
from validator.batches.rows import Labels, Rows
from validator.batches.scale import ScoreScale
from validator.outcomes.binary.implied import ScoreSketch, implied_aucs
from validator.outcomes.binary.tally import StackedScores, Tally, TallyCollector, bands_between, runs_of
from validator.outcomes.groups import Groups
from validator.outcomes.kind import ErrorShares, GroupPass
from validator.stats.bands import Bands
from validator.stats.basics import logit
from validator.stats.discrimination import Auc, aucs
from validator.stats.sums import ClassCounts
from validator.threads import is_large, threaded

STACK_SIZE = 100_000  # groups are measured together until they hold so many scores


def class_counts(rows: Rows, labels: Labels, sampling: bool) -> ClassCounts:
    classes = Labels.numbered(rows.outcome.view(np.uint8), 2)
    cells = crossed(labels, classes)  # one count serves both classes
    others, events = cells.sums(rows.weight).reshape(-1, 2).T
    if not sampling:
        return ClassCounts(events, others, events, others)
    others_sq, events_sq = cells.sums(variance_weights_of(rows, sampling)).reshape(-1, 2).T
    return ClassCounts(events, others, events_sq, others_sq)


def group_pass(tally: Tally, sampling: bool) -> GroupPass:
    return GroupPass(partial(TallyCollector.of, sampling=sampling), partial(measure_groups, scale=tally.scale))


def measure_groups(collector: TallyCollector, scale: ScoreScale) -> Groups:
    tallies = collector.by_level(scale)
    levels = sorted(tallies, key=natural_order)

    large = is_large(len(levels), collector.size)
    bands, rankings, sketches, total_risks = [Bands.empty(0)], [], [], []
    # Each tally is popped, so that its memory goes as soon as it is measured.
    for stack in (threaded if large else map)(_measure_stack, _stacks(map(tallies.pop, levels))):
        bands.append(stack.bands)
        rankings += stack.aucs
        sketches += stack.sketches
        total_risks += stack.total_risks
    joined = Bands.chain(bands)
    mean_risks = np.array(total_risks) / joined.n
    return Groups(levels, joined, rankings, implied_aucs(sketches, scale), mean_risks, collector.bits)


def _stacks(tallies: Iterator[Tally]) -> Iterator[list[Tally]]:
    stack: list[Tally] = []
    size = 0
    for tally in tallies:
        own_size = len(tally.events) + len(tally.others)
        if stack and size + own_size > STACK_SIZE:
            yield stack
            stack, size = [], 0
        stack.append(tally)
        size += own_size
    if stack:
        yield stack


class _MeasuredStack(NamedTuple):
    bands: Bands
    aucs: list[Auc | None]
    sketches: list[ScoreSketch]
    total_risks: list[float]


def _measure_stack(tallies: list[Tally]) -> _MeasuredStack:
    events = StackedScores.of([tally.events for tally in tallies])
    others = StackedScores.of([tally.others for tally in tallies])
    return _MeasuredStack(
        bands=bands_between(events.scores, events.groups.bounds, others.scores, others.groups.bounds, tallies[0].scale),
        aucs=aucs(*runs_of(events, others)),
        sketches=list(map(ScoreSketch.of, tallies)),
        total_risks=(events.weighted_sums() + others.weighted_sums()).tolist(),
    )


def error_shares(tally: Tally) -> Callable[[Rows], ErrorShares]:
    influence, scale = tally.auc_influence(), tally.scale
    rate = tally.events.total / (tally.events.total + tally.others.total or 1)

    def shares(rows: Rows) -> ErrorShares:
        assert rows.score is not None
        p = scale.probability(rows.score) if scale.has_probability else np.full(len(rows), rate)
        residual = rows.outcome - p
        return ErrorShares(
            auc=influence.of(rows.score, rows.outcome), level=residual, slope=residual * (logit(p) - logit(rate))
        )

    return shares
