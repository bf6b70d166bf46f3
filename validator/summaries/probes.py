"""How the model answers when its inputs are shuffled, fixed or shocked, on rows of the reference sample.

The rows are chosen by a hash of their values, so their order cannot matter. Equal rows have one hash, and are kept as
one row with their total weight. So that a large block of them is neither missed nor overcounted, this is priority
sampling: a first pass weighs buckets of hashes, a row's chance of being chosen is in proportion to its bucket's
weight, and it then stands for its own weight over that chance.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from validator.batches.groupings import commonest
from validator.batches.reshape import Hashes, concat, heads_in_each_row, population, row_hashes, take, weights_of
from validator.batches.rows import MISSING, Batch, Floats, Labels, Rows
from validator.errors import DataError, Undefined
from validator.models.given.evaluator import Column
from validator.models.given.model import GivenModel, Shock, model_of, scenarios_of
from validator.stats.basics import logit
from validator.stats.probes import weighted_auc, weighted_mean, weighted_quantiles
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import rows_of_enough_people
from validator.summaries.cuts import round_number_between
from validator.summaries.replication import grade_of
from validator.summaries.totals import most_rows_in_population

ROWS_OF_A_CLASS = 1000  # events are chosen apart from non-events, since they are few
BUCKETS = 1 << 15


@dataclass(frozen=True)
class ProbeRows:
    rows: Rows  # their inputs, their outcomes if known, and the weight of the sample that each stands for
    heads: Floats  # how many of the sample's rows are equal to each


@dataclass(frozen=True)
class _Candidates:
    """Distinct rows of one class in order of priority: all that may be chosen, and the first that is not."""

    rows: Rows
    heads: Floats
    hashes: Hashes
    sizes: Floats  # their buckets' weights

    def __add__(self, other: Self) -> Self:
        arrays = (np.r_[self.heads, other.heads], np.r_[self.hashes, other.hashes], np.r_[self.sizes, other.sizes])
        return type(self)(concat([self.rows, other.rows]), *arrays).foremost()

    @property
    def ranks(self) -> Floats:
        """A number between 0 and 1 from the hash, over the bucket's weight. The lowest are chosen."""
        return self.hashes / 2.0**64 / self.sizes

    def foremost(self) -> Self:
        ranks = self.ranks
        distinct = np.unique(ranks)
        within = np.flatnonzero(ranks <= distinct[: ROWS_OF_A_CLASS + 1].max(initial=0))
        _, firsts, groups = np.unique(ranks[within], return_index=True, return_inverse=True)
        kept = within[firsts]
        weights = np.bincount(groups, weights_of(self.rows)[within]).astype(float)
        heads = np.bincount(groups, self.heads[within]).astype(float)
        return type(self)(replace(take(self.rows, kept), weight=weights), heads, self.hashes[kept], self.sizes[kept])

    def chosen(self) -> ProbeRows:
        if len(self.rows) <= ROWS_OF_A_CLASS:
            return ProbeRows(self.rows, self.heads)
        chances = np.minimum(1, self.sizes * self.ranks[-1])
        weighted = replace(self.rows, weight=weights_of(self.rows) / chances)
        return ProbeRows(take(weighted, np.arange(ROWS_OF_A_CLASS)), self.heads[:-1])


def choose_probe_rows(gathering: Gathering, sample: str) -> ProbeRows:
    """Of the rows that the model can score. Only a summary's own function may see them."""
    has_outcomes, sampling = gathering.config.reads_outcomes(sample), gathering.sampling

    def classes(batch: Batch) -> dict[bool, tuple[Rows, Hashes]]:
        held = batch.rows if has_outcomes else population(batch)
        assert held.model_score is not None
        rows = Rows(len(held), held.outcome, weight=held.weight, inputs=held.inputs)
        scored = ~np.isnan(held.model_score)
        is_event = held.outcome if has_outcomes else np.zeros(len(held), bool)
        parts = {event: take(rows, np.flatnonzero(scored & (is_event == event))) for event in (False, True)}
        return {event: (part, row_hashes(part.inputs.values(), len(part))) for event, part in parts.items()}

    def weigh(batch: Batch) -> dict[bool, Floats]:
        return {
            event: np.bincount(_buckets(hashes), weights_of(rows), BUCKETS).astype(float)
            for event, (rows, hashes) in classes(batch).items()
        }

    weights = gathering.unscored.run(weigh, sample)

    def choose(batch: Batch) -> dict[bool, _Candidates]:
        candidates = {}
        for event, (rows, hashes) in classes(batch).items():
            heads = heads_in_each_row(rows, sampling, repeats=False)
            heads = np.ones(len(rows)) if heads is None else heads
            candidates[event] = _Candidates(rows, heads, hashes, weights[event][_buckets(hashes)]).foremost()
        return candidates

    merged = gathering.unscored.run(choose, sample)
    parts = [merged[event].chosen() for event in (False, True)]
    return ProbeRows(concat([part.rows for part in parts]), np.concatenate([part.heads for part in parts]))


def _buckets(hashes: Hashes) -> np.ndarray:
    return (hashes & np.uint64(BUCKETS - 1)).view(np.int64)


SHUFFLES = 5
MANY_INPUTS = 50  # with more, each is shuffled once
MOST_PROBED = 20  # the most important inputs get a curve and shocks, as does any with a declared direction
POINTS = 10  # on a curve


@dataclass(frozen=True)
class Importance:
    auc_lost: float  # NaN without both outcomes
    mean_move: float  # of the log-odds, up or down


@dataclass(frozen=True)
class Curve:
    """The mean log-odds with one input fixed. Where the score states no probability, they are its own risk units."""

    values: list[float] | list[str]  # numbers in ascending order, or levels
    means: Floats
    if_missing: float  # NaN where the model then gives no score


@dataclass(frozen=True)
class ShockEffect:
    """On the rows that are still scored. The means are probabilities, or else risks in the score's own units."""

    before: float
    after: float
    regraded: float  # the share whose grade changes; NaN unless grades are bands of the score
    unscored: float  # the share that loses its score


@dataclass(frozen=True)
class Probes:
    rows: int
    auc: float
    importance: Mapping[str, Importance]  # most important first
    curves: Mapping[str, Curve]
    shocks: Mapping[str, Mapping[str, ShockEffect]]  # by input, then by shock
    scenarios: Mapping[str, ShockEffect]


@summary("once")
def model_probes(gathering: Gathering, reference: str) -> Probes:
    config, model = gathering.config, model_of(gathering.config)
    chosen = choose_probe_rows(gathering, reference)
    enough = rows_of_enough_people(gathering, most_rows_in_population(gathering, reference))
    if chosen.heads.sum() < 2 * enough:
        raise Undefined("too few rows can be scored for sensitivity tests")
    gathering.progress("Probing the model")
    prober = _Prober(model, chosen, enough, grade_of(gathering, reference))

    measured = {name: prober.importance(name) for name in model.names}
    ranked = sorted(measured, key=lambda name: _rank(measured[name]))
    declared = [feature.column for feature in config.features if feature.risk and feature.column in measured]
    probed = dict.fromkeys([*ranked[:MOST_PROBED], *declared])
    scenarios = scenarios_of(config, model.evaluator.inputs)
    return Probes(
        rows=len(chosen.rows),
        auc=prober.auc(prober.risks),
        importance={name: measured[name] for name in ranked},
        curves={} if model.card else {name: prober.curve(name) for name in probed},
        shocks={name: prober.shocks(name) for name in probed},
        scenarios={name: prober.effect(shocks) for name, shocks in scenarios.items()},
    )


def _rank(importance: Importance) -> tuple[float, float]:
    return -round(np.nan_to_num(importance.auc_lost), 9), -round(np.nan_to_num(importance.mean_move), 9)


class _Prober:
    def __init__(
        self, model: GivenModel, chosen: ProbeRows, enough: int, grade: Callable[[Floats], np.ndarray] | None
    ) -> None:
        """A value is printed only if `enough` rows share it, or lie around it."""
        self.model = model
        self.inputs = chosen.rows.inputs
        self.outcome = chosen.rows.outcome
        self.weights = weights_of(chosen.rows)
        self.heads = chosen.heads
        self.enough = enough
        self.grade = grade
        self.risks = model.risks(self.inputs)

    def with_changed(self, changed: Mapping[str, Column]) -> Floats:
        try:
            return self.model.risks({**self.inputs, **changed})
        except DataError:  # a model may refuse what it was never built for, such as a missing value
            return np.full(len(self.weights), np.nan)

    def log_odds(self, risks: Floats) -> Floats:
        scale = self.model.scale
        return logit(scale.probability(risks)) if scale.has_probability else risks

    def auc(self, risks: Floats) -> float:
        if self.outcome is None or min(self.heads[self.outcome].sum(), self.heads[~self.outcome].sum()) < self.enough:
            return np.nan
        return weighted_auc(risks, self.outcome, self.weights)

    def importance(self, name: str) -> Importance:
        """Each row takes the value of another, drawn by weight, so that the input keeps its spread in the sample."""
        column = self.inputs[name]
        shares = self.weights.cumsum() / self.weights.sum()
        draws = np.random.RandomState(0)  # whose stream is the same in every numpy release
        aucs, moves = [], []
        for _ in range(SHUFFLES if len(self.inputs) <= MANY_INPUTS else 1):
            donors = np.searchsorted(shares[:-1], draws.random_sample(len(shares)))
            shuffled = column.at(donors) if isinstance(column, Labels) else column[donors]
            risks = self.with_changed({name: shuffled})
            aucs.append(self.auc(risks))
            moves.append(weighted_mean(np.abs(self.log_odds(risks) - self.log_odds(self.risks)), self.weights))
        return Importance(self.auc(self.risks) - float(np.mean(aucs)), float(np.mean(moves)))

    def curve(self, name: str) -> Curve:
        column = self.inputs[name]

        def mean_at(value: float | str) -> float:
            risks = self.with_changed({name: Shock(value=value).apply(column)})
            return weighted_mean(self.log_odds(risks), self.weights)

        values = self._levels(column) if isinstance(column, Labels) else self._grid(column)
        return Curve(values, np.array([mean_at(value) for value in values]), mean_at(MISSING))

    def _levels(self, column: Labels) -> list[str]:
        """The commonest."""
        weights, heads = column.sums(self.weights), column.sums(self.heads)
        sizes = {
            level: float(f"{weight:.9g}")
            for level, weight, count in zip(column.levels, weights, heads, strict=True)
            if count >= self.enough and level != MISSING
        }
        return commonest(sizes, POINTS)

    def _grid(self, column: Floats) -> list[float]:
        """Round numbers at the 5th, 15th, ... 95th percentiles, or each value where there are few."""
        lows = highs = np.unique(column[~np.isnan(column)])
        if len(lows) > POINTS:
            middles = (np.arange(POINTS) + 0.5) / POINTS
            lows, highs = (weighted_quantiles(column, self.weights, middles + side) for side in (-0.025, 0.025))
        grid = {
            low if low == high else round_number_between(low, high)
            for low, high in zip(lows.tolist(), highs.tolist(), strict=True)
            if self.heads[(column >= low) & (column <= high)].sum() >= self.enough
        }
        return sorted(grid)

    def shocks(self, name: str) -> dict[str, ShockEffect]:
        column = self.inputs[name]
        shocks = {"missing": Shock(value=MISSING)}
        if not isinstance(column, Labels):
            spread = np.sqrt(weighted_mean((column - weighted_mean(column, self.weights)) ** 2, self.weights))
            shocks |= {"down_10": Shock(factor=0.9), "up_10": Shock(factor=1.1)}
            shocks |= {"down_sd": Shock(shift=-spread), "up_sd": Shock(shift=spread)}
        return {label: self.effect({name: shock}) for label, shock in shocks.items()}

    def effect(self, shocks: Mapping[str, Shock]) -> ShockEffect:
        risks = self.with_changed({name: shock.apply(self.inputs[name]) for name, shock in shocks.items()})
        scored = ~np.isnan(risks)
        unscored = weighted_mean(1.0 - scored, self.weights)
        if self.heads[scored].sum() < self.enough:
            return ShockEffect(np.nan, np.nan, np.nan, unscored)
        scale, weights = self.model.scale, self.weights[scored]
        pair = self.risks[scored], risks[scored]
        before, after = (
            weighted_mean(scale.probability(one) if scale.has_probability else one, weights) for one in pair
        )
        regraded = weighted_mean(1.0 * (self.grade(pair[0]) != self.grade(pair[1])), weights) if self.grade else np.nan
        return ShockEffect(before, after, regraded, unscored)
