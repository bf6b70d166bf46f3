"""Refuses LGDs and CCFs that are in other units than the config says, whether realised or estimated."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from validator.batches.rows import Batch
from validator.config.model import Config
from validator.config.score import Score
from validator.config.spelling import quoted
from validator.config.target import Target
from validator.text import listing

NO_RATE = 2  # most rates that are not zero lie within this, and some in per cent lie beyond it
LEAST_VALUES = 30  # fewer that are not zero may lie on either side by chance


@dataclass
class RateCounts:
    """Of a sample's values as they are written, by column."""

    not_zero: Counter[str] = field(default_factory=Counter)
    large: Counter[str] = field(default_factory=Counter)  # beyond NO_RATE

    @classmethod
    def of(cls, config: Config, batch: Batch) -> Self:
        counts = cls()
        for rows in filter(None, (batch.rows, batch.population_only)):
            for column, (key, settings) in _rate_columns(config).items():
                values = {"target": rows.outcome, "score": rows.score}.get(key, rows.challengers.get(column))
                if values is not None:
                    sizes = np.abs(values) * (100 if settings.percent else 1)
                    counts.not_zero[column] += int(np.count_nonzero(sizes > 0))
                    counts.large[column] += int(np.count_nonzero(sizes > NO_RATE))
        return counts

    def __add__(self, other: "RateCounts") -> "RateCounts":
        return RateCounts(self.not_zero + other.not_zero, self.large + other.large)

    def are_mostly_large(self, column: str) -> bool:
        return self.large[column] > self.not_zero[column] / 2


def unit_faults(config: Config, samples: Mapping[str, RateCounts]) -> Iterator[str]:
    columns = _rate_columns(config)
    whole = sum(samples.values(), RateCounts())
    large = {name: key for name, (key, rate) in columns.items() if not rate.percent and whole.are_mostly_large(name)}
    if large:
        yield (
            f"most values of {listing(map(quoted, large))} are beyond {NO_RATE}, so they are not rates. If 45 means "
            f"45%, add `percent: true` to {listing(dict.fromkeys(large.values()))}, as in "
            "{column: NAME, percent: true}. If they are amounts, set model.type to amount."
        )
        return
    for sample, counts in samples.items():
        for column, (key, settings) in columns.items():
            if counts.not_zero[column] < LEAST_VALUES:
                continue
            if settings.percent and not counts.large[column]:
                yield (
                    f"in sample {quoted(sample)}, no value of {quoted(column)} is beyond {NO_RATE}, so they are not in "
                    f"per cent: a cell that Excel shows as 45% holds 0.45. Remove `percent: true` from {key}, or give "
                    "the column in the same units in every sample."
                )
            elif not settings.percent and counts.are_mostly_large(column):
                yield (
                    f"in sample {quoted(sample)}, most values of {quoted(column)} are beyond {NO_RATE}, so they are "
                    "not rates. Give the column in the same units in every sample."
                )


def _rate_columns(config: Config) -> dict[str, tuple[str, Target | Score]]:
    """Each with the key that names it, and its settings."""
    if config.model_type.score_kind != "rate":
        return {}
    named: list[tuple[str, Target | Score | None]] = [("target", config.target), ("score", config.score)]
    named += [("challenger", challenger) for challenger in config.challenger]
    return {settings.column: (key, settings) for key, settings in named if settings and settings.column}
