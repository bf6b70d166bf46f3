"""The rating scale, as the checks on grades see it."""

from validator.batches.rows import MISSING
from validator.checks.base import Case
from validator.errors import Undefined
from validator.outcomes.groups import Groups


def grades_of(case: Case, ungraded: bool = False) -> Groups:
    """The sample on the whole scale, empty grades included. With `ungraded`, any rows that have no grade come last."""
    grades = case.sample.grades
    assert grades is not None
    if list(grades.levels) == [MISSING]:
        raise Undefined("no row has a grade")
    blank = [MISSING] if ungraded and MISSING in grades.levels else []
    return grades.select([*case.sample.published_levels.published_scale(), *blank])
