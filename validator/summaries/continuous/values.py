"""Realised values as they were read: the floor and the cap, and how many values lie outside the usual range."""

from dataclasses import replace

import numpy as np

from validator.batches.rows import Labels, Rows
from validator.engines.passes import ChangedPasses, Passes
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import cells_in, size_groups, summands_of_means
from validator.summaries.totals import sample_totals


def within_bounds(gathering: Gathering) -> Passes:
    """The passes as read, with the config's floor and cap on the outcomes."""
    target = gathering.config.target
    if target is None or (target.floor is None and target.cap is None):
        return gathering.as_read
    floor, cap = target.floor, target.cap

    def bounded(rows: Rows, _: str) -> Rows:
        return rows if rows.outcome is None else replace(rows, outcome=np.clip(rows.outcome, floor, cap))

    return ChangedPasses.of_rows(gathering.as_read, bounded)


@summary()
def unusual_values(gathering: Gathering, sample: str) -> dict[str, float]:
    """The weight of the rows of each kind. It is NaN where they, or all the others, are too few to tell of."""
    config = gathering.config
    assert config.target is not None
    floor, cap = config.target.floor, config.target.cap
    is_rate = config.model_type.score_kind == "rate"

    def kinds_of(rows: Rows) -> dict[str, Labels]:
        assert rows.score is not None
        masks = {"below_zero": rows.outcome < 0}
        if is_rate:
            masks |= {"above_one": rows.outcome > 1, "estimates_outside": (rows.score < 0) | (rows.score > 1)}
        if floor is not None:
            masks["floored"] = rows.outcome < floor
        if cap is not None:
            masks["capped"] = rows.outcome > cap
        return {kind: Labels(mask.view(np.uint8), ("no", "yes")) for kind, mask in masks.items()}

    weights = {}
    for kind, sizes in size_groups(gathering, gathering.as_read, sample, kinds_of).items():
        too_few = len(sizes) > 1 and any(one.is_small for one in sizes.values())
        weights[kind] = np.nan if too_few else sizes["yes"].weight if "yes" in sizes else 0.0
    return weights


@summary()
def has_telling_amounts(gathering: Gathering, sample: str) -> bool:
    """Whether its outcomes are amounts or rates of loss, and it holds, or differs from another by, a few borrowers."""
    if not gathering.config.model_type.is_continuous:
        return False
    counts = {"": np.array([gathering.need(sample_totals, sample).counts.n])}
    return cells_in(gathering, gathering.unscored, sample, _one_cell, counts)[""].are_small


def _one_cell(rows: Rows) -> dict[str, Labels]:
    return {"": Labels.numbered(np.zeros(len(rows), np.uint8), 1)}


@summary()
def is_outweighed(gathering: Gathering, sample: str) -> bool:
    """Whether one borrower outweighs the whole sample."""
    sizes = size_groups(gathering, gathering.passes, sample, _one_cell, summands_of=summands_of_means(gathering))
    return any(size.headcount.is_dominated for size in sizes[""].values())
