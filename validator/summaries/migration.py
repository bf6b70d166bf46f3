"""Rows by previous and present grade."""

from collections.abc import Mapping

import numpy as np

from validator.batches.levels import SumsByLevel
from validator.batches.rows import Batch, Labels
from validator.stats.sums import ClassCounts
from validator.summaries.base import Gathering, summary
from validator.summaries.regression import scored_passes


@summary()
def grade_moves(gathering: Gathering, sample: str) -> Mapping[tuple[str, str], ClassCounts]:
    grade = gathering.config.grade
    if not (grade and grade.previous):
        return {}
    sum_by_label, sampling = gathering.kind.sum_by_label, gathering.sampling

    def task(batch: Batch) -> SumsByLevel[tuple[str, str], ClassCounts]:
        before, now = batch.rows.previous_grade, batch.rows.grade
        assert before is not None and now is not None
        moves = [(previous, present) for previous in before.levels for present in now.levels]
        codes = before.codes.astype(np.uint32) * len(now.levels) + now.codes
        counts = sum_by_label(batch.rows, Labels(codes, tuple(map(str, range(len(moves))))), sampling)
        return SumsByLevel(moves, counts).where(counts.n > 0)

    return scored_passes(gathering).run(task, sample)
