"""A sample broken down by one column: a segment, the period, the grade, or a cell of segment and period."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from validator.stats.basics import Floats
from validator.stats.discrimination import Auc


@dataclass(frozen=True)
class Groups:
    """Each field but `bits` has an entry for each level."""

    levels: Sequence[str]
    bands: Any  # the kind of outcome's own `LevelSums`, with `n`, `effective_n`, `expected` and `gap`
    aucs: Sequence[Auc | None]  # or what stands for the AUC in this kind; None where a level has too few to rank
    implied_aucs: Floats  # what each level's own scores lead one to expect
    mean_risk: Floats
    bits: int  # the scores' precision

    @classmethod
    def chain(cls, parts: Sequence["Groups"]) -> "Groups":
        """Several breakdowns as one list of levels."""
        return cls(
            levels=[level for part in parts for level in part.levels],
            bands=parts[0].bands.chain([part.bands for part in parts]),
            aucs=[auc for part in parts for auc in part.aucs],
            implied_aucs=np.concatenate([part.implied_aucs for part in parts]),
            mean_risk=np.concatenate([part.mean_risk for part in parts]),
            bits=min(part.bits for part in parts),
        )

    def select(self, levels: Sequence[str]) -> "Groups":
        """These levels in this order. One without rows is kept, empty."""
        places = {level: place for place, level in enumerate(self.levels)}
        empty = len(self.levels)
        chosen = np.array([places.get(level, empty) for level in levels], dtype=int)
        aucs = [*self.aucs, None]
        return Groups(
            levels=levels,
            bands=self.bands.chain([self.bands, self.bands.empty(1)])[chosen],
            aucs=[aucs[place] for place in chosen],
            implied_aucs=np.r_[self.implied_aucs, np.nan][chosen],
            mean_risk=np.r_[self.mean_risk, np.nan][chosen],
            bits=self.bits,
        )

    def clustered(self, level_effects: Sequence[float], auc_effects: Sequence[float]) -> "Groups":
        """With each level's design effects from repeated borrowers."""
        aucs = [auc and auc.inflated(effect) for auc, effect in zip(self.aucs, auc_effects, strict=True)]
        return replace(self, bands=self.bands.with_design_effect(level_effects), aucs=aucs)
