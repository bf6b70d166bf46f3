"""The rating scale, as the checks on grades see it."""

from collections import defaultdict

import numpy as np

from validator.batches.rows import MISSING
from validator.checks.base import Case
from validator.errors import Undefined
from validator.outcomes.groups import Groups
from validator.summaries.evidence import SampleSummaries


def scale_of(case: Case) -> list[str]:
    """Every grade, safest first: as the config orders them, or else by mean score over all samples."""
    assert case.config.grade is not None
    if case.config.grade.order:
        return case.config.grade.order
    sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
    for sample in case.evidence.samples:
        try:
            grades = sample.grades
        except Undefined:  # a sample that has no scores
            continue
        assert grades is not None
        for level, risk, n in zip(grades.levels, grades.mean_risk, grades.bands.n, strict=True):
            sums[level] += [risk * n, n]
    return sorted(
        (level for level in sums if level != MISSING), key=lambda level: float(f"{np.divide(*sums[level]):.10g}")
    )


def grades_of(case: Case, sample: SampleSummaries | None = None, ungraded: bool = False) -> Groups:
    """A sample on the whole scale, empty grades included."""
    sample = sample or case.sample
    assert sample.grades is not None
    blank = [MISSING] if ungraded and MISSING in sample.grades.levels else []
    return sample.grades.select([*scale_of(case), *blank])
