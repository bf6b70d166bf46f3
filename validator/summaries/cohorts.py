"""How the outcome windows of a panel's cohort ended."""

from dataclasses import dataclass

import numpy as np

from validator.batches.levels import SumsByLevel
from validator.batches.reshape import positions, weights_of
from validator.batches.rows import CLOSED, DEFAULTED, VANISHED, Batch, Floats
from validator.stats.basics import ratio
from validator.stats.sums import Sums
from validator.summaries.base import Gathering, summary


@dataclass(frozen=True)
class WindowEnds(Sums):
    defaulted: Floats
    closed: Floats
    vanished: Floats
    performing: Floats

    @property
    def n(self) -> Floats:
        return self.defaulted + self.closed + self.vanished + self.performing

    @property
    def rate(self) -> Floats:
        return ratio(self.defaulted, self.n)


@summary(by=["period"])
def window_ends(gathering: Gathering, sample: str) -> SumsByLevel[str, WindowEnds]:
    """By period, in order."""

    def task(batch: Batch) -> SumsByLevel[str, WindowEnds]:
        rows = batch.rows
        assert rows.destination is not None and rows.period is not None
        ends = positions(rows.destination, [DEFAULTED, CLOSED, VANISHED])
        each = WindowEnds(*(weights_of(rows) * (ends == end) for end in np.arange(4)))
        return SumsByLevel(rows.period.levels, each.regrouped(rows.period.codes, len(rows.period.levels)))

    ends = gathering.passes.run(task, sample)
    ends = ends.where(ends.sums.n > 0)
    return ends.renamed(str, sorted(ends))
