"""A provision and its losses, by stage and cause, and in each segment, period and grade."""

from dataclasses import dataclass, replace

import numpy as np

from validator.batches.groupings import (
    EVERYONE,
    GRADE,
    STAGE,
    Grouping,
    SumsByLevel,
    natural_order,
    with_everyone,
)
from validator.batches.reshape import placed, take, variance_weights_of, weights_of
from validator.batches.rows import MISSING, WHOLE, Batch, Floats, Labels, Rows
from validator.errors import Undefined
from validator.provisions.stats import LossBands, LossSums
from validator.stats.sums import Sums
from validator.summaries.base import Gathering, summary
from validator.summaries.cells import CountedCells, size_groups
from validator.summaries.levels import levels_in
from validator.summaries.regression import exact_passes
from validator.summaries.scores import design_effects
from validator.text import listing

STAGES = ("1", "2", "POCI", MISSING)
PLACES = list(map(str, range(5)))  # of the cells of those stages, and of any other
FEW_LOSSES = "its losses would identify a few borrowers"


@dataclass(frozen=True)
class GapByCause(Sums):
    """Losses less the provision, by cause. The rest is the part of the provision that is not PD × LGD × exposure."""

    n: Floats
    defaults: Floats
    provision: Floats
    losses: Floats
    pd_effect: Floats
    ead_effect: Floats
    lgd_effect: Floats

    @property
    def other_effect(self) -> Floats:
        return self.losses - self.provision - self.pd_effect - self.ead_effect - self.lgd_effect


@dataclass(frozen=True)
class StageLosses:
    """An amount that would tell of a few borrowers is NaN."""

    stages: dict[str, GapByCause]  # small ones are joined
    tested_stages: list[str]  # those of its keys that are tested
    tested: GapByCause
    lifetime: GapByCause  # the stages whose provision is for longer than the window
    whole: GapByCause
    has_withheld: bool


def _splits(rows: Rows) -> GapByCause:
    """Of each row. One that lacks a PD, an LGD or an exposure has its whole gap in the rest."""
    assert rows.score is not None
    loss, default = rows.outcome["loss"], rows.outcome["default"]
    effects = [np.zeros(len(rows))] * 3
    if rows.provision_pd is not None and rows.provision_lgd is not None and rows.exposure is not None:
        pd, lgd, exposure = rows.provision_pd, rows.provision_lgd, np.maximum(rows.exposure, 0)
        ead = np.where(np.isnan(rows.outcome["ead"]), exposure, rows.outcome["ead"])
        effects = [(default - pd) * lgd * exposure, default * lgd * (ead - exposure), default * (loss - lgd * ead)]
        effects = [np.where(np.isnan(effects[0]), 0, effect) for effect in effects]
    each = GapByCause(np.ones(len(rows)), default, rows.score, loss, *effects)
    return each if rows.weight is None else each.each(lambda values: values * rows.weight)


def _stage_cells(rows: Rows) -> dict[str, Labels]:
    """Without stages, all rows are in the first cell."""
    return {"": Labels.numbered(np.zeros(len(rows), np.uint8), 5) if rows.stage is None else placed(rows.stage, STAGES)}


def _losses(rows: Rows) -> Floats:
    return rows.outcome["loss"]


def _provisions(rows: Rows) -> Floats:
    assert rows.score is not None
    return rows.score


def _defaulted(rows: Rows) -> Floats:
    """What the split tells of the defaults, beyond their losses."""
    return np.zeros(len(rows)) if rows.exposure is None else np.nan_to_num(rows.exposure) * rows.outcome["default"]


@summary()
def stage_losses(gathering: Gathering, sample: str) -> StageLosses:
    """From the real stages, since the tested ones must never be joined with the others."""
    config, passes = gathering.config, exact_passes(gathering)
    splits = passes.run(lambda batch: _splits(batch.rows).regrouped(_stage_cells(batch.rows)[""].codes, 5), sample)

    sized = size_groups(gathering, passes, sample, _stage_cells, amounts=[_losses, _provisions])[""]
    cells = defaults = CountedCells.of(gathering, sized, PLACES, splits.n)
    provided = CountedCells.of_amounts(gathering, sized, PLACES, 2)[:, 1]
    if config.splits_provision:
        sized = size_groups(gathering, passes, sample, _stage_cells, amounts=[_defaulted])[""]
        defaults = CountedCells.of(gathering, sized, PLACES, splits.n)
    tested = [place for place, stage in enumerate(STAGES) if stage in config.tested_stages or not config.stage]
    sides = [tested, [place for place in range(len(STAGES)) if place not in tested]]
    lines = {}  # of the table, each with its places
    for side in sides:
        pool = [side[place] for place in sorted(cells[side].pooled())]
        for places in [*([place] for place in side if place not in pool), pool]:
            if held := [STAGES[place] for place in places if splits.n[place]]:
                lines[listing(held)] = places

    def shown(places: list[int], with_others: list[list[int]]) -> GapByCause:
        """`with_others` are all the parts that it could be set beside, of which none may be worked out."""
        n, events, provision, losses, *effects = vars(splits[places].total()).values()
        own_sides = [side for side in sides if set(side) & set(places)]
        if any(provided[side].are_small for side in own_sides):
            provision = np.nan
        if any(cells[side].are_small for side in own_sides):
            return replace(GapByCause(n, *np.full(6, np.nan)), provision=provision)
        has_causes = config.splits_provision and not any(defaults[part].are_small for part in with_others)
        return GapByCause(n, events, provision, losses, *(effects if has_causes else np.full(3, np.nan)))

    # Stage 2's line, unless it is tested.
    longer = [place for places in lines.values() if 1 in places and 1 not in tested for place in places]
    return StageLosses(
        stages={name: shown(lines[name], [*lines.values()]) for name in sorted(lines, key=lambda name: lines[name])},
        tested_stages=[name for name, places in lines.items() if places[0] in tested],
        tested=shown(tested, [tested]),
        lifetime=shown(longer, sides),
        whole=shown([*sides[0], *sides[1]], sides),
        has_withheld=any(cells[side].are_small for side in sides),
    )


def _loss_sums(rows: Rows, sampling: bool) -> LossSums:
    """Of each row. Where no exposure is known, the provision stands for its size."""
    assert rows.score is not None
    provision, loss, default = rows.score, rows.outcome["loss"], rows.outcome["default"]
    size = provision if rows.exposure is None else np.fmax(rows.exposure, provision)
    weight, second = weights_of(rows), variance_weights_of(rows, sampling)
    of_second, of_third, of_losses = second * provision, second**2 / weight * provision, weight * np.abs(loss)
    return LossSums(
        n=weight,
        events=weight * default,
        events_sq=second * default,
        losses=weight * loss,
        provision=weight * provision,
        e_size=of_second * size,
        e2=of_second * provision,
        e_size2=of_third * size**2,
        e2_size=of_third * provision * size,
        e3=of_third * provision**2,
        loss2=of_losses * np.abs(loss),
        loss_size=of_losses * size,
        loss3=of_losses * loss**2,
        loss_size2=of_losses * size**2,
    )


@summary(by=["segment", "period", "grade"])
def tested_losses(gathering: Gathering, sample: str) -> dict[Grouping, SumsByLevel[str, LossBands]]:
    """Of the rows in the tested stages: as a whole, and by each column, with the levels in order."""
    stages, sampling = gathering.need(stage_losses, sample), gathering.sampling
    if not stages.tested.n:
        raise Undefined("no row is in a stage whose provision covers the same period as the outcome window")
    if np.isnan(stages.tested.losses):
        raise Undefined(FEW_LOSSES)

    def task(batch: Batch) -> dict[Grouping, SumsByLevel[str, LossSums]]:
        rows = take(batch.rows, batch.rows.outcome["tested"])
        each = _loss_sums(rows, sampling)
        return {by: SumsByLevel.of(labels, each) for by, labels in with_everyone(rows).items() if by != STAGE}

    summed, effects = gathering.passes.run(task, sample), gathering.need(design_effects, sample)
    tables = {}
    for grouping, sums in summed.items():
        sums = sums.where(sums.sums.n > 0)
        levels = sorted(sums, key=natural_order)
        if grouping == GRADE:
            scale = dict.fromkeys([*levels_in(gathering, sample).published_scale(), MISSING])
            levels = [grade for grade in scale if grade in sums]
        bands = sums.renamed(str, levels).sums.bands(summed[EVERYONE][WHOLE], bool(gathering.config.exposure))
        clustered = bands.with_design_effect([effects.of_level(grouping, level) for level in levels])
        tables[grouping] = SumsByLevel(levels, clustered)
    return tables
