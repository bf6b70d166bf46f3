"""Rows as life tables, and as events and non-events at one horizon."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from validator.batches.groupings import EVERYONE, Grouping, groupings
from validator.batches.reshape import one_group, positions, take, variance_weights_of, weights_of
from validator.batches.rows import Floats, Labels, Rows
from validator.outcomes.binary.measures import class_counts
from validator.outcomes.lifetime.decoding import TICKS
from validator.stats.lifetime.incidence import RISK_BANDS, BandedTable, Exit, LifeTable
from validator.stats.sums import ClassCounts

MOST_COUNTED = 2**20  # larger keys are sorted, not counted in an array


def with_everyone(rows: Rows) -> dict[Grouping, Labels]:
    return {EVERYONE: one_group(rows), **groupings(rows)}


def events_seen(rows: Rows, labels: Labels, sampling: bool) -> ClassCounts:
    """The events seen by the longest horizon, and all other rows however briefly they were followed."""
    return class_counts(replace(rows, outcome=rows.outcome["exit"] == Exit.EVENT), labels, sampling)


def life_tables(rows: Rows, risk_bands: np.ndarray, sampling: bool) -> dict[Grouping, dict[str, BandedTable]]:
    """For the whole, and for each level of each breakdown that has rows."""
    keys, key_of_row = _distinct(rows.outcome["ticks"].astype(np.intp) * RISK_BANDS + risk_bands)

    def by_level(labels: Labels) -> dict[str, BandedTable]:
        pairs, pair_of_row = _distinct(labels.codes.astype(np.intp) * len(keys) + key_of_row)
        cells = pair_of_row * len(Exit) + rows.outcome["exit"]

        def summed(weights: Floats | None) -> Floats:
            return np.bincount(cells, weights, len(pairs) * len(Exit)).astype(float).reshape(-1, len(Exit))

        exits = summed(rows.weight)
        squares = summed(variance_weights_of(rows, sampling)) if sampling else exits
        bounds = np.searchsorted(pairs, np.arange(len(labels.levels) + 1) * len(keys))
        parts = zip(labels.levels, map(slice, bounds, bounds[1:]), strict=True)
        return {
            level: BandedTable(keys[pairs[part] % len(keys)], exits[part], squares[part], TICKS)
            for level, part in parts
            if len(pairs[part])
        }

    return {grouping: by_level(labels) for grouping, labels in with_everyone(rows).items()}


def _distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys in order, and each key's place among them."""
    if keys.max(initial=0) > MOST_COUNTED:
        return np.unique(keys, return_inverse=True)
    held = np.bincount(keys) > 0
    return np.flatnonzero(held), (held.cumsum() - 1).take(keys)


@dataclass(frozen=True)
class HorizonView:
    """Turns rows into events and non-events at a horizon, so that all that serves a plain PD serves them.

    A row that was censored earlier is dropped, and the others in its level are weighted up to stand for it.
    """

    column: int  # of `Rows.term_structure`
    last_tick: int
    grouping: Grouping
    levels: list[str]  # those that reach the horizon
    keys: np.ndarray  # a level's place and a tick, as one ascending number
    weights: Floats | None  # for each key. None where nothing is censored before the horizon
    sampling: bool

    @classmethod
    def of(
        cls, column: int, horizon: int, grouping: Grouping, tables: Mapping[str, LifeTable], sampling: bool
    ) -> "HorizonView":
        last_tick = horizon * TICKS
        keys, weights = [np.zeros(0, np.intp)], [np.zeros(0)]
        for place, table in enumerate(tables.values()):
            times = np.append(table.times[table.times < horizon], horizon)
            keys.append(place * (last_tick + 1) + np.rint(times * TICKS).astype(np.intp))
            weights.append(table.censoring_weights(times))
        is_censored = any(table.censored_before(horizon) for table in tables.values())
        by_key = np.concatenate(weights) if is_censored else None
        return cls(column, last_tick, grouping, list(tables), np.concatenate(keys), by_key, sampling)

    def __call__(self, rows: Rows) -> Rows:
        assert rows.term_structure is not None
        ticks, exits = rows.outcome["ticks"], rows.outcome["exit"]
        level = positions(with_everyone(rows)[self.grouping], self.levels)
        known = (level < len(self.levels)) & ((exits != Exit.CENSORED) | (ticks >= self.last_tick))
        event = (exits == Exit.EVENT) & (ticks <= self.last_tick)
        score = np.ascontiguousarray(rows.term_structure[:, self.column])
        viewed = replace(rows, outcome=event, score=score, term_structure=None, features={})
        if not known.all():
            kept = np.flatnonzero(known)
            viewed, level, ticks = take(viewed, kept), level[kept], ticks[kept]
        if self.weights is None:
            return viewed
        keys = level.astype(np.intp) * (self.last_tick + 1) + np.minimum(ticks, self.last_tick)
        stands_for = self.weights[np.searchsorted(self.keys, keys)]
        return replace(
            viewed,
            weight=weights_of(viewed) * stands_for,
            variance_weight=variance_weights_of(viewed, self.sampling) * stands_for**2,
        )
