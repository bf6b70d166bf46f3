"""Events and non-events summed and measured by group."""

from collections.abc import Callable
from functools import partial

import numpy as np

from validator.batches.levels import natural_order
from validator.batches.reshape import variance_weights_of
from validator.batches.rows import Labels, Rows
from validator.batches.scale import ScoreScale
from validator.outcomes.binary.implied import ScoreSketch, implied_aucs
from validator.outcomes.binary.tally import Tally, TallyCollector
from validator.outcomes.groups import Groups
from validator.outcomes.kind import ErrorShares, GroupPass
from validator.stats.bands import Bands
from validator.stats.basics import logit
from validator.stats.discrimination import Auc, auc
from validator.stats.sums import ClassCounts
from validator.threads import threaded_if_large


def class_counts(rows: Rows, labels: Labels, sampling: bool) -> ClassCounts:
    size = len(labels.levels)
    cells = labels.codes.astype(np.min_scalar_type(2 * size)) * 2 + rows.outcome  # one count serves both classes
    others, events = np.bincount(cells, rows.weight, 2 * size).astype(float).reshape(size, 2).T
    if not sampling:
        return ClassCounts(events, others, events, others)
    squares = np.bincount(cells, variance_weights_of(rows, sampling), 2 * size).astype(float)
    others_sq, events_sq = squares.reshape(size, 2).T
    return ClassCounts(events, others, events_sq, others_sq)


def group_pass(tally: Tally, sampling: bool) -> GroupPass:
    return GroupPass(partial(TallyCollector.of, sampling=sampling), partial(measure_groups, scale=tally.scale))


def measure_groups(collector: TallyCollector, scale: ScoreScale) -> Groups:
    tallies = collector.by_level(scale)
    levels = sorted(tallies, key=natural_order)

    def measure(level: str) -> tuple[Bands, Auc | None, ScoreSketch, float]:
        tally = tallies.pop(level)  # so that its memory goes as soon as it is measured
        ranking = auc(tally.runs) if len(tally.events) and len(tally.others) else None
        return tally.bands(), ranking, ScoreSketch.of(tally), tally.events.weighted_sum + tally.others.weighted_sum

    size = sum(len(tally.events) + len(tally.others) for tally in tallies.values())
    bands, aucs, sketches, total_risks = [Bands.empty(0)], [], [], []
    for band, ranking, sketch, total_risk in threaded_if_large(measure, levels, size):
        bands.append(band)
        aucs.append(ranking)
        sketches.append(sketch)
        total_risks.append(total_risk)
    joined = Bands.chain(bands)
    return Groups(levels, joined, aucs, implied_aucs(sketches, scale), np.array(total_risks) / joined.n, collector.bits)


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
