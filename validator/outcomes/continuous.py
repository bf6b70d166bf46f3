"""An outcome that is a number, such as a realised LGD, CCF or amount: how it is read, banded, tallied and measured."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from validator.batches.groupings import SumsByLevel, natural_order
from validator.batches.reshape import one_group, variance_weights_of, weights_by_label, weights_of
from validator.batches.rows import Floats, Labels, Rows
from validator.batches.scale import ScoreScale
from validator.batches.values import EXACT, NO_VALUES, ValueCollector, WeightedValues, sort_together, weighted
from validator.config.target import Target, Words
from validator.outcomes.decoding import MISSING_OUTCOME, Cells, DecodedLines, Decoder, Mask
from validator.outcomes.kind import ErrorShares, GroupPass, Groups, OutcomeKind
from validator.stats.continuous import (
    MeanBands,
    RankTable,
    amount_spread,
    concordance,
    concordance_influence,
    implied_concordance,
    rate_spread,
)
from validator.stats.discrimination import Auc
from validator.text import named

# Numbers that stand for no value, with either sign: 999, 9999, 99999.99 and the like.
NINES = [float(f"{'9' * digits}.{decimals}") for digits in range(3, 13) for decimals in ("0", "9", "99")]


def is_amount_code(written: Floats) -> Mask:
    return np.isin(-written, NINES)  # 999 is a usual amount


def is_rate_code(written: Floats, percent: bool) -> Mask:
    nines = np.isin(np.abs(written), NINES)
    return nines if percent else nines | (written == -99)


class AmountDecoder(Decoder):
    """Reads values as they are. A floor or a cap is applied later, so that what it changes can be counted."""

    def __init__(self, target: Target) -> None:
        assert target.column is not None
        self.column = target.column
        self.percent = target.percent

    def number_columns(self) -> list[str]:
        return [self.column]

    def decode(self, cells: Cells, weight: Floats | None) -> DecodedLines:
        """A code is refused here, as a floor or a cap would turn it into a plausible value."""
        values = cells.numbers(self.column, in_percent=self.percent)
        is_code = self._codes(values)
        cells.refuse(self.column, is_code, "looks like a code for no value. Correct or blank it.")
        values = np.where(is_code, np.nan, values)  # where it is lenient
        realised = values / 100 if self.percent else values + 0.0  # neither gives a negative zero
        return DecodedLines(realised, weight, {MISSING_OUTCOME: np.isnan(values)})

    def _codes(self, written: Floats) -> Mask:
        return is_amount_code(written)


class RateDecoder(AmountDecoder):
    def _codes(self, written: Floats) -> Mask:
        return is_rate_code(written, self.percent)


ECB_EDGES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)  # as literals, since 3 × 0.1 exceeds 0.3


@dataclass(frozen=True)
class Banding:
    edges: tuple[float, ...]  # each is the lowest value of a band. The first band has all that is lower.
    spread: Callable[[Floats], Floats]

    @property
    def size(self) -> int:
        return len(self.edges) + 1

    def of(self, values: Floats) -> np.ndarray:
        bands = np.zeros(len(values), np.uint8)
        for edge in self.edges:  # for so few edges, faster than a search
            bands += (values >= edge).view(np.uint8)
        return bands

    def sums(self, rows: Rows, labels: Labels, sampling: bool) -> MeanBands:
        assert rows.score is not None
        sizes = weights_by_label(rows, labels, sampling)
        variance_weights = None if rows.weight is None else variance_weights_of(rows, sampling)
        codes = labels.codes.astype(np.intp)

        def total(values: Floats, weights: Floats | None) -> Floats:
            return np.bincount(codes, values if weights is None else values * weights, len(sizes)).astype(float)

        errors = rows.outcome - rows.score
        return MeanBands(
            n=sizes.n,
            n_sq=sizes.n_sq,
            actual=total(rows.outcome, rows.weight),
            expected=total(rows.score, rows.weight),
            errors=total(errors, variance_weights),
            squared_errors=total(errors * errors, variance_weights),
            spread=total(self.spread(rows.score), variance_weights),
            design_effect=np.zeros(len(sizes)),  # which is set once all the batches are added
        )


RATE_BANDS = Banding(ECB_EDGES, rate_spread)


def rank_table(rows: Rows, cells: np.ndarray, shape: tuple[int, ...], sampling: bool) -> RankTable:
    """`cells` number the places of a table of this shape."""
    size = int(np.prod(shape))
    counts = np.bincount(cells, rows.weight, size).astype(float).reshape(shape)
    if not sampling:
        return RankTable(counts, counts)
    return RankTable(counts, np.bincount(cells, variance_weights_of(rows, sampling), size).astype(float).reshape(shape))


def cell_floors(values: WeightedValues, most: int) -> Floats:
    """Each value, or where there are more than `most`, the lowest of about so many cells of equal weight."""
    if values.distinct() <= most:
        return values.collapsed().values
    floors, repeats = np.unique(values.at_depths(np.arange(1, most + 1) / most), return_counts=True)
    return np.union1d(floors, values.floors_above(floors[repeats > 1]))  # a common value has a cell to itself


def cells_of(values: Floats, floors: Floats) -> np.ndarray:
    return np.searchsorted(floors[1:], values, side="right")


EXACT_RANKS = 50_000  # more distinct values than this are ranked in so many cells


@dataclass(frozen=True)
class ConcordanceInfluence:
    floors: Floats
    banding: Banding
    by_cell: Floats

    def of(self, score: Floats, outcome: Floats) -> Floats:
        return self.by_cell[cells_of(score, self.floors), self.banding.of(outcome)]

    def correction(self, outcome: Floats) -> float:
        return 1.0


@dataclass(frozen=True)
class EstimateTally:
    """The sorted estimates of the rows in each band of realised values."""

    by_band: list[WeightedValues]
    banding: Banding
    whole: MeanBands
    squared_error: float
    scale: ScoreScale

    @staticmethod
    def collect(banding: Banding, rows: Rows, sampling: bool) -> dict[str, Any]:
        assert rows.score is not None
        realised = Labels.numbered(banding.of(rows.outcome), banding.size)
        return {
            "estimates": ValueCollector.of_scores(weighted(rows.score, rows, sampling), realised),
            "whole": banding.sums(rows, one_group(rows), sampling),
            "squared_error": float(weights_of(rows) @ (rows.outcome - rows.score) ** 2),
        }

    @classmethod
    def of(cls, banding: Banding, collected: dict[str, Any], scale: ScoreScale) -> Self:
        by_band = collected["estimates"].sorted_by_level()
        estimates = [by_band.get(str(band), NO_VALUES) for band in range(banding.size)]
        return cls(estimates, banding, collected["whole"].with_design_effect(1.0), collected["squared_error"], scale)

    @cached_property
    def pooled(self) -> WeightedValues:
        return sort_together(self.by_band)

    @cached_property
    def floors(self) -> Floats:
        return cell_floors(self.pooled, EXACT_RANKS)

    def table(self, edges: ArrayLike) -> RankTable:
        """By estimate and realised band. An estimate on an edge goes to the higher side."""
        cut = [(estimates, estimates.cut_at(edges, closed="left")) for estimates in self.by_band]
        counts = np.column_stack([estimates.between(positions) for estimates, positions in cut])
        squares = np.column_stack([estimates.between(positions, squared=True) for estimates, positions in cut])
        return RankTable(counts, squares)

    @cached_property
    def finest_table(self) -> RankTable:
        return self.table(self.floors[1:])

    def bands(self) -> MeanBands:
        return self.whole

    def ranking(self) -> Auc:
        return concordance(self.finest_table)

    def auc_influence(self) -> ConcordanceInfluence:
        return ConcordanceInfluence(self.floors, self.banding, concordance_influence(self.finest_table.counts))

    def mean_squared_error(self) -> float:
        return self.squared_error / self.whole.n.item()


GROUP_CELLS = 50  # of the sample's estimates, in which a group's rows are ranked


def group_pass(tally: EstimateTally, sampling: bool) -> GroupPass:
    banding = tally.banding
    floors = cell_floors(tally.pooled, GROUP_CELLS)
    whole = tally.table(floors[1:]).counts

    def collect(rows: Rows, labels: Labels) -> dict[str, Any]:
        assert rows.score is not None
        sums = banding.sums(rows, labels, sampling)
        lines = labels.codes.astype(np.intp) * len(floors) + cells_of(rows.score, floors)
        tables = rank_table(rows, lines * banding.size + banding.of(rows.outcome), (len(sums), *whole.shape), sampling)
        filled = np.flatnonzero(sums.n)
        return {
            "sums": SumsByLevel(labels.levels, sums).where(sums.n > 0),
            "tables": {labels.levels[code]: tables[code] for code in filled},
        }

    def measure(collected: dict[str, Any]) -> Groups:
        levels = sorted(collected["tables"], key=natural_order)
        bands = collected["sums"].renamed(str, levels).sums.with_design_effect(1.0)
        tables = [collected["tables"][level] for level in levels]
        return Groups(
            levels=levels,
            bands=bands,
            aucs=[concordance(table) if table.has_pairs else None for table in tables],
            implied_aucs=np.array([implied_concordance(table.counts.sum(1), whole) for table in tables]),
            mean_risk=bands.mean_predicted,
            bits=EXACT,
        )

    return GroupPass(collect, measure)


def error_shares(tally: EstimateTally) -> Callable[[Rows], ErrorShares]:
    influence = tally.auc_influence()
    mean_error, mean_estimate = tally.whole.mean_error.item(), tally.whole.mean_predicted.item()

    def shares(rows: Rows) -> ErrorShares:
        assert rows.score is not None
        residual = rows.outcome - rows.score - mean_error
        ranking = influence.of(rows.score, rows.outcome)
        return ErrorShares(auc=ranking, level=residual, slope=residual * (rows.score - mean_estimate))

    return shares


def _describe(target: Target, words: Words) -> Iterator[str]:
    units = ", in per cent" if target.percent else ""
    bounds = {"floored": target.floor, "capped": target.cap}
    applied = " and ".join(f"{how} at {bound:g}" for how, bound in bounds.items() if bound is not None)
    treatment = applied or "neither floored nor capped"
    yield f"The realised {words.event} is the column {named(str(target.column))}{units}, {treatment}."


def _kind(banding: Banding, decoder: Callable[[Target], Decoder]) -> OutcomeKind:
    return OutcomeKind(
        dtype=float,
        decoder=decoder,
        sum_by_label=weights_by_label,
        collect=lambda rows, _, sampling: EstimateTally.collect(banding, rows, sampling),
        tally=lambda collected, scale: EstimateTally.of(banding, collected, scale),
        group_pass=group_pass,
        error_shares=error_shares,
        describe=_describe,
        floors=banding.edges,
    )


def _on_frozen_deciles(estimates: WeightedValues) -> OutcomeKind:
    """The bands' edges have two digits, so that none is a row's own value."""
    deciles = estimates.quantiles(10)[1:-1] if len(estimates) else ()
    edges = sorted({float(f"{decile:.2g}") for decile in deciles})
    return _kind(Banding(tuple(edges), amount_spread), AmountDecoder)


RATE = _kind(RATE_BANDS, RateDecoder)
AMOUNT = replace(_kind(RATE_BANDS, AmountDecoder), settle=_on_frozen_deciles)  # amounts have no bands until then
