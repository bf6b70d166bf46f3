"""Realised values and their estimates, measured by group."""

from collections.abc import Callable
from typing import Any

import numpy as np

from validator.batches.levels import SumsByLevel, natural_order
from validator.batches.rows import Labels, Rows
from validator.batches.values import EXACT
from validator.outcomes.continuous.bands import cell_floors, cells_of, rank_table
from validator.outcomes.continuous.tally import EstimateTally
from validator.outcomes.groups import Groups
from validator.outcomes.kind import ErrorShares, GroupPass
from validator.stats.continuous.ranks import RankTable, concordance, implied_concordance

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
            "tables": {labels.levels[code]: RankTable(tables.counts[code], tables.squares[code]) for code in filled},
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
