"""Everything that the passes found. This is all that a check can see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from validator.batches.rows import Floats
from validator.data.borrowers import Census, Effects
from validator.data.contest import Contest
from validator.data.features import Binned, Profile, rows_behind
from validator.data.groups import Grid, Groups
from validator.data.refit import Refit
from validator.data.tally import Tally
from validator.errors import Undefined
from validator.stats import discrimination
from validator.stats.bands import Bands


@dataclass(eq=False)
class Sample:
    name: str
    development: bool  # the model was built on these rows
    rows_read: int
    excluded: Mapping[str, tuple[int, float]]  # reason: rows and weight
    sums: Floats  # events, non-events, and the same by squared weight
    scores: Tally | str  # or the reason why there are none
    drawn: Floats | None = None  # with sampling weights: the events and the rows that were really observed
    indeterminate: Tally | None = None
    segments: Mapping[str, Groups] = field(default_factory=dict)
    periods: Groups | None = None
    grades: Groups | None = None
    grid: Grid | None = None
    migration: Mapping[tuple[str, str], Floats] = field(default_factory=dict)  # previous and present grade: as `sums`
    features: Mapping[str, Binned] = field(default_factory=dict)
    contest: Contest | None = None
    census: Census | None = None
    effects: Effects = field(default_factory=lambda: Effects({}))

    @property
    def rows_used(self) -> int:
        return self.rows_read - sum(rows for rows, _ in self.excluded.values())

    @property
    def events(self) -> float:
        return float(self.sums[0])

    @property
    def n(self) -> float:
        return float(self.sums[:2].sum())

    @property
    def effective_n(self) -> float:
        return rows_behind(self.sums) / self.effects("size")

    @property
    def effective_classes(self) -> tuple[float, float]:
        """How many independent events and non-events the sample is worth."""
        events, others = (discrimination.effective_size(*self.sums[[k, k + 2]]) / self.effects("level") for k in (0, 1))
        return events, others

    def need_both_classes(self) -> None:
        discrimination.need_both_classes(*self.sums[:2])

    def need_scores(self) -> Tally:
        if isinstance(self.scores, str):
            raise Undefined(self.scores)
        return self.scores

    @property
    def tally(self) -> Tally:
        return self.need_scores()

    @cached_property
    def auc(self) -> discrimination.Auc:
        return discrimination.auc(self.tally.runs).inflated(self.effects("auc"))

    @cached_property
    def ks(self) -> discrimination.Ks:
        return discrimination.ks(self.tally.runs, self.effects("auc"))

    @cached_property
    def whole(self) -> Bands:
        """The sample as one band."""
        return Bands(self.tally.bands().sums, self.effects("level"))

    def bands(self, edges: Floats, closed: Literal["left", "right"] = "right", expected: bool = True) -> Bands:
        """The occupied bands between these scores, safest first."""
        bands = Bands(self.tally.bands(edges, closed, expected).sums, self.effects("level"))
        return bands[np.flatnonzero(bands.n > 0)]


@dataclass(frozen=True)
class Evidence:
    samples: Sequence[Sample]
    reference: Sample  # where the regression is fitted and bins are frozen: development, or else the first
    profile: Profile
    fitted: Refit | str  # or the reason why there is none

    @property
    def development(self) -> Sample | None:
        return self.reference if self.reference.development else None

    def decides(self, sample: Sample) -> bool:
        """Development results decide only when there is nothing else."""
        return not sample.development or len(self.samples) == 1
