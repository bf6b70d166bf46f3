"""The time to an event, with prepayment and censoring: how it is read and worded, as life tables and at a horizon."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from validator.batches.groupings import Grouping, with_everyone
from validator.batches.reshape import positions, take, variance_weights_of, weights_of
from validator.batches.rows import Floats, Labels, Rows
from validator.config.model import Config
from validator.config.spelling import label_key, quoted
from validator.config.target import Target
from validator.outcomes.binary import EventDecoder, Meaning, events_in_words, values_in_words
from validator.outcomes.decoding import MISSING_OUTCOME, Cells, CellValue, DecodedLines
from validator.outcomes.tally import class_counts
from validator.stats.lifetime import RISK_BANDS, BandedTable, Exit, LifeTable
from validator.stats.sums import ClassCounts
from validator.text import listing, named, plural

TICKS = 1000  # to a unit of time. Finer times are rounded, so that a life table stays small however many rows it has
FOLLOW_UP = np.dtype([("ticks", np.int32), ("exit", np.uint8)])
MISSING_TIME = "missing time"


class LifetimeDecoder(EventDecoder):
    """A non-event is censored. So is whatever happens after the longest horizon, and a prepayment that is ignored."""

    def __init__(self, target: Target, longest_horizon: int, allows_for_prepayment: bool) -> None:
        super().__init__(target)
        assert target.time
        self.time_column = target.time
        self.longest_horizon = longest_horizon
        self.allows_for_prepayment = allows_for_prepayment

    def number_columns(self) -> list[str]:
        return [self.time_column]

    def is_prepaid(self, value: CellValue) -> bool:
        return not value.keys.isdisjoint(map(label_key, self.target.prepaid))

    def meaning(self, value: CellValue) -> Meaning:
        return Meaning.NON_EVENT if self.is_prepaid(value) else super().meaning(value)

    def decode(self, cells: Cells, weight: Floats | None) -> DecodedLines:
        decoded = super().decode(cells, weight)
        time = cells.numbers(self.time_column)
        cells.refuse(self.time_column, time < 0, "is a negative time. Count it from the day of the prediction.")
        exits = decoded.outcome.astype(np.uint8)
        if self.target.prepaid and self.allows_for_prepayment:
            codes, values = cells.values(self.column)
            exits[np.array([self.is_prepaid(value) for value in values]).take(codes)] = Exit.PREPAID
        ticks = np.rint(np.fmin(time, self.longest_horizon + 1) * TICKS)
        last = self.longest_horizon * TICKS
        follow_up = np.empty(len(time), FOLLOW_UP)
        follow_up["ticks"] = np.minimum(ticks, last)
        follow_up["exit"] = exits * (ticks <= last)
        return DecodedLines(follow_up, weight, {**decoded.excluded, MISSING_TIME: np.isnan(time)})

    def _why_unknown(self, meanings: Mapping[CellValue, Meaning]) -> str:
        return f"{super()._why_unknown(meanings)} A value that means repaid goes under target.prepaid."

    def totals(self, rows: Rows) -> int:
        """The rows that end otherwise than in an event."""
        return int(np.count_nonzero(rows.outcome["exit"] != Exit.EVENT))

    def faults(self, totals: Mapping[str, int], excluded: Counter[str]) -> Iterator[str]:
        yield from super().faults(totals, excluded)
        if excluded[MISSING_TIME] and totals and not any(totals.values()) and not excluded[MISSING_OUTCOME]:
            yield (
                f"column {quoted(self.time_column)} gives a time only for events. "
                "Every other row needs the time for which it has been followed."
            )


def horizons_in_words(config: Config, horizons: Sequence[int]) -> str:
    """'12 and 24 months', or 'horizons 12 and 24' where the unit is not known."""
    assert config.target is not None
    unit = config.target.time_unit
    if unit is None:
        return f"{'horizon' if len(horizons) == 1 else 'horizons'} {listing(horizons)}"
    return plural(horizons[0], unit[:-1]) if len(horizons) == 1 else f"{listing(horizons)} {unit}"


def describe_lifetime(config: Config) -> Iterator[str]:
    target, score, words = config.target, config.score, config.words
    assert target is not None and score is not None
    events = events_in_words(target)
    prepaid = values_in_words(target.prepaid)
    meanings = f"{events} for {words.events}" + (f" and {prepaid} for repayment" if prepaid else "")
    horizons = list(score.horizons)
    yield (
        f"The outcome is the column {named(str(target.column))}, with {meanings}, at the time in the column "
        f"{named(str(target.time))}. Other rows are censored then, and all are at "
        f"{horizons_in_words(config, horizons[-1:])}."
    )
    if target.indeterminate:
        treatment = "excluded" if target.indeterminate_as == "excluded" else "censored"
        yield f"Indeterminate outcomes ({listing(target.indeterminate)}) are {treatment}."
    if prepaid and score.prepayment == "allowed_for":
        yield f"The {words.probability} allows for prepayment, so a repaid row stays among the {words.non_events}."
    elif prepaid:
        yield f"The {words.probability} ignores prepayment, so a repaid row is censored."
    yield (
        f"The cumulative {words.probability} at {horizons_in_words(config, horizons)} is read from "
        f"{listing(map(named, score.horizons.values()))}. A check that names no horizon uses the shortest."
    )


MOST_COUNTED = 2**20  # larger keys are sorted, not counted in an array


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
