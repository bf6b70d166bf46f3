"""Adds up a source's batches, for the faults that only all of them together show."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl

from validator.batches.cohorts import BETWEEN_SNAPSHOTS
from validator.batches.rows import MISSING, Batch
from validator.config.model import Config
from validator.config.roles import ColumnRole, ReadAs
from validator.config.score import Score
from validator.config.spelling import quoted
from validator.config.target import Target
from validator.outcomes.decoding import AWAITED, MISSING_OUTCOME
from validator.sources.cells import encode, simplified
from validator.sources.columns import label_fields, refuse_many_levels
from validator.sources.lines import Plan
from validator.sources.numbers import count_numbers
from validator.sources.summary_rows import ends_in_average
from validator.text import listing, plural

NO_RATE = 2  # most rates that are not zero lie within this, and some in per cent lie beyond it
LEAST_VALUES = 30  # fewer that are not zero may lie on either side by chance

NO_OUTCOMES_YET = "If no outcome is known yet, give the sample `role: monitoring`, or set target.window and as_of."
FEW = 50  # a column with more values than this could hold identifiers, so a message lists none


@dataclass
class SampleTotals:
    lines: int = 0
    excluded: Counter[str] = field(default_factory=Counter)  # lines, by reason
    outcomes: Any = None  # the decoder's totals
    score_sums: Any = None  # of ones, scores and their squares
    last_scores: tuple[float, ...] = ()  # of each part
    not_zero: Counter[str] = field(default_factory=Counter)  # rates, by column
    large: Counter[str] = field(default_factory=Counter)  # those that are written beyond NO_RATE

    @classmethod
    def of(cls, plan: Plan, batch: Batch) -> Self:
        config = plan.config
        totals = cls(batch.rows_read, batch.excluded_rows, plan.decoder.totals(batch.rows))
        if (scores := batch.rows.score) is not None and len(scores):
            totals.score_sums = np.array([len(scores), scores.sum(), np.square(scores).sum()])
            totals.last_scores = (float(scores[-1]),)
        for rows in filter(None, (batch.rows, batch.population_only)):
            for column, (key, settings) in _rate_columns(config).items():
                score = rows.score if config.best_estimate in (None, column) else rows.final_score
                values = {"target": rows.outcome, "score": score}.get(key, rows.challengers.get(column))
                if values is not None:
                    sizes = np.abs(values) * (100 if settings.percent else 1)
                    totals.not_zero[column] += int(np.count_nonzero(sizes > 0))
                    totals.large[column] += int(np.count_nonzero(sizes > NO_RATE))
        return totals

    def __iadd__(self, other: Self) -> Self:
        for name, theirs in vars(other).items():
            if theirs is not None:
                own = getattr(self, name)
                setattr(self, name, theirs if own is None else own + theirs)
        return self

    @property
    def usable(self) -> int:
        return self.lines - self.excluded.total()


def _are_mostly_large(column: str, *samples: SampleTotals) -> bool:
    return sum(sample.large[column] for sample in samples) > sum(sample.not_zero[column] for sample in samples) / 2


def unit_faults(config: Config, samples: Mapping[str, SampleTotals]) -> Iterator[str]:
    columns = _rate_columns(config)
    as_fractions = {column: key for column, (key, settings) in columns.items() if not settings.percent}
    large = {column: key for column, key in as_fractions.items() if _are_mostly_large(column, *samples.values())}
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
            elif not settings.percent and _are_mostly_large(column, counts):
                yield (
                    f"in sample {quoted(sample)}, most values of {quoted(column)} are beyond {NO_RATE}, so they are "
                    "not rates. Give the column in the same units in every sample."
                )


def _rate_columns(config: Config) -> dict[str, tuple[str, Target | Score]]:
    """Each with the key that names it, and its settings."""
    if config.model_type.score_kind != "rate":
        return {}
    named: list[tuple[str, Target | Score | None]] = [("target", config.target), ("score", config.score)]
    named += [("score", config.score and config.score.tested), *(("challenger", one) for one in config.challenger)]
    return {settings.column: (key, settings) for key, settings in named if settings and settings.column}


class SourceTotals:
    lock = threading.Lock()  # shared, so that the totals can be sent to another process

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.lines = 0  # in a sample or not
        self.samples = {name: SampleTotals() for name in plan.samples}
        self.levels: dict[tuple[ColumnRole, str], set[str]] = defaultdict(set)  # by role and column
        # The values that `where` asks for and has not yet met, by column and key; and some that it has met instead.
        self.unmet: dict[str, dict[str, str]] = defaultdict(dict)
        self.met: dict[str, set[str]] = defaultdict(set)
        for name in plan.samples:
            for column, values in plan.config.samples[name].values.items():
                self.unmet[column] |= {plan.key(column, value): value for value in values}

    @property
    def lines_in_samples(self) -> int:
        return sum(sample.lines for sample in self.samples.values())

    def add(self, raw: pl.DataFrame, batches: Mapping[str, Batch]) -> None:
        """Takes in one part, from any thread."""
        batches = {name: batches[name] for name in self.samples}  # and not a panel's history
        met = {column: encode(simplified(raw[column]))[1] for column, unmet in self.unmet.items() if unmet}
        samples = {name: SampleTotals.of(self.plan, batch) for name, batch in batches.items()}
        with self.lock:
            self.lines += raw.height
            for column, texts in met.items():
                self._meet(column, texts)
            for name, batch in batches.items():
                self.samples[name] += samples[name]
                for rows in filter(None, (batch.rows, batch.population_only)):
                    for role, column, labels in label_fields(self.plan.config, rows):
                        self._add_levels(role, column, labels.levels)

    def __iadd__(self, other: Self) -> Self:
        """Takes in the totals of other parts of the same source."""
        self.lines += other.lines
        for name, sample in other.samples.items():
            self.samples[name] += sample
        for (role, column), levels in other.levels.items():
            self._add_levels(role, column, levels)
        for column, unmet in other.unmet.items():
            self.unmet[column] = {key: value for key, value in unmet.items() if key in self.unmet[column]}
            self.met[column] = set(sorted(self.met[column] | other.met[column])[: FEW + 1])
        return self

    def _meet(self, column: str, texts: list[str]) -> None:
        self.met[column].update(self.plan.shown(column, text) for text in texts[: FEW + 1])
        for text in texts:
            for key in self.plan.keys(column, text):
                self.unmet[column].pop(key, None)

    def _add_levels(self, role: ColumnRole, column: str, levels: Iterable[str]) -> None:
        self.levels[role, column].update(levels)
        refuse_many_levels(role, column, len(self.levels[role, column]))

    def faults(self) -> Iterator[str]:
        if not self.lines:
            yield "there are no rows of data, only the column names."
            return
        for name, sample in self.samples.items():
            if not sample.lines:
                yield f"sample {quoted(name)} has no rows: none matches its `where`.{self._met_instead(name)}"
            elif not (sample.usable or any(sample.excluded[reason] for reason in AWAITED)):
                reasons = listing(f"{reason} ({count:,})" for reason, count in sample.excluded.items())
                fix = NO_OUTCOMES_YET if sample.excluded[MISSING_OUTCOME] == sample.lines else "Check those columns."
                if sample.excluded[BETWEEN_SNAPSHOTS] == sample.lines:
                    fix = "None is in a snapshot's month: set target.snapshots or target.year_end."
                yield f"sample {quoted(name)} has no usable rows. All are excluded: {reasons}. {fix}"
            elif sample.last_scores and ends_in_average(sample.score_sums, sample.last_scores):
                yield (
                    f"the score in the last row is the mean of the other {sample.score_sums[0] - 1:,.0f}. "
                    "That row is a summary, which would count as a borrower: delete it. If it is none, move it up."
                )
        judged = filter(self.plan.config.reads_outcomes, self.samples)
        outcomes = {name: self.samples[name].outcomes for name in judged if self.samples[name].usable}
        excluded = sum((sample.excluded for sample in self.samples.values()), Counter[str]())
        yield from self.plan.decoder.faults(outcomes, excluded)
        yield from unit_faults(self.plan.config, self.samples)
        yield from self._numbers_taken_for_categories()

    def _numbers_taken_for_categories(self) -> Iterator[str]:
        undeclared = {feature.column for feature in self.plan.config.features if not feature.kind}
        undeclared -= self.plan.value_labels.keys()
        for (role, column), levels in self.levels.items():
            if role.read_as == ReadAs.FEATURE and column in undeclared:
                held = count_numbers(pl.Series(list(levels - {MISSING}), dtype=pl.String))
                if held.numbers > held.words > 0:
                    yield (
                        f"feature {quoted(column)} starts with words but holds mostly numbers. "
                        "Give its kind: numeric to have the words pointed out, or category."
                    )

    def _met_instead(self, sample: str) -> str:
        """The values that the sample's `where` columns do hold, unless they could be identifiers."""
        return "".join(
            f" Column {quoted(column)} holds {listing(map(quoted, sorted(self.met[column])), 12)}."
            for column in self.plan.config.samples[sample].values
            if len(self.met[column]) <= FEW and column != self.plan.config.id
        )

    def notes(self) -> Iterator[str]:
        if self.lines_in_samples < self.lines:
            yield f"The samples take {self.lines_in_samples:,} of its {plural(self.lines, 'row')}"
        for column, unmet in self.unmet.items():
            if unmet:
                yield f"No row has {column} {listing(map(quoted, unmet.values()))}, which a sample asks for"
