"""The rating scale, as the checks on grades see it."""

from collections import defaultdict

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
    risks = _mean_risks(case)
    return sorted(risks, key=lambda grade: float(f"{risks[grade]:.10g}"))  # rounding noise must not break a tie


def _mean_risks(case: Case) -> dict[str, float]:
    risk_sums: dict[str, float] = defaultdict(float)
    sizes: dict[str, float] = defaultdict(float)
    for sample in case.evidence.samples:
        try:
            grades = sample.grades
        except Undefined:  # a sample that has no scores
            continue
        assert grades is not None
        for grade, risk, n in zip(grades.levels, grades.mean_risk, grades.bands.n, strict=True):
            risk_sums[grade] += risk * n
            sizes[grade] += n
    return {grade: risk_sums[grade] / sizes[grade] for grade in sizes if grade != MISSING}


def grades_of(case: Case, sample: SampleSummaries | None = None, ungraded: bool = False) -> Groups:
    """A sample on the whole scale, empty grades included. With `ungraded`, any rows that have no grade come last."""
    grades = (sample or case.sample).grades
    assert grades is not None
    blank = [MISSING] if ungraded and MISSING in grades.levels else []
    return grades.select([*scale_of(case), *blank])
