"""A sample's periods, as the checks over time see them."""

from validator.batches.rows import MISSING
from validator.checks.base import Case
from validator.outcomes.groups import Groups


def periods_of(case: Case) -> Groups:
    assert case.sample.periods is not None
    return case.sample.periods


def dated(case: Case) -> Groups:
    """The sample's periods in order, without the rows that have no date."""
    periods = periods_of(case)
    return periods.select([period for period in periods.levels if period != MISSING])
