"""The most prudent probability of each grade, where events are too few for a back-test."""

import numpy as np

from validator.batches.groupings import GRADE
from validator.checks.base import Case, NotNeeded, Result, check
from validator.checks.rule import FEW_EVENTS
from validator.checks.shared.cycle import correlation_in_words, correlation_of, grades_of, loadings_of
from validator.checks.shared.ranking import MANY_EVENTS
from validator.checks.tables import Listing, column, table
from validator.errors import Undefined
from validator.outcomes.groups import Groups
from validator.stats import grades as measures
from validator.stats.basics import Floats
from validator.stats.cycle import Shocks, sensitivity
from validator.summaries.breakdowns import grade_groups
from validator.summaries.scores import score_tally
from validator.text import capital, percent, sentence

CONFIDENCE = 0.9


@check(
    "pluto_tasche",
    "Upper bounds for a low-default portfolio",
    area="grades",
    order=-1,
    needs=["grade"],
    scope="deciding",
    summaries=[score_tally, grade_groups],
    method="""Pluto and Tasche's most prudent estimate pools each grade with all riskier ones, and takes the highest
    {probability} that the pooled {events} allow at 90% confidence. With an asset correlation,
    each year is a draw of its own. The bound is a cautious estimate,
    not a test: a {probability} under the bound is not thereby wrong. From 100 {events}, the pooled
    bound says nothing about a safe grade, and the back-test serves instead.""",
)
def pluto_tasche(case: Case) -> Result:
    grades = grades_of(case)
    whole = grades.bands.joined()
    if not whole.n[0]:
        raise Undefined("no row has a grade")
    if whole.effective_events[0] >= MANY_EVENTS:
        raise NotNeeded(f"there are {MANY_EVENTS} {case.words.events} or more, enough for a back-test")
    inflation = whole.inflation(whole.rate)
    shocks = _pooled_shocks(case, grades) if correlation_of(case) else None
    bounds = measures.pluto_tasche(grades.bands.events / inflation, grades.bands.n / inflation, CONFIDENCE, shocks)
    events = f"only {case.events(whole.events[0])}" if whole.events[0] else f"no {case.words.events}"
    power = f"With {events}, a back-test has little power."
    return Result(
        "info",
        f"{power} {sentence(_bounds_clause(case, grades, bounds))}",
        brief=f"{events} occurred; {_bounds_clause(case, grades, bounds)}",
        values={"confidence": CONFIDENCE},
        notes=[f"The bounds allow for {correlation_in_words(case)}." if shocks else ""],
        appendix=whole.effective_events[0] >= FEW_EVENTS,
        tables=[_table(case, grades, bounds)],
    )


def _pooled_shocks(case: Case, grades: Groups) -> Shocks:
    """A pool is taken to have one probability, so each grade counts by its rows and not by its own probability."""
    bands = grades.bands
    p = bands.mean_probability if case.sample.tally.scale.has_probability else np.full(len(bands), 0.5)
    loadings = np.nan_to_num(loadings_of(case, GRADE, grades.levels) / sensitivity(p)[:, None])
    return Shocks.of(measures.with_all_riskier(loadings), measures.with_all_riskier(bands.n))


def _bounds_clause(case: Case, grades: Groups, bounds: Floats) -> str:
    occupied = np.flatnonzero(grades.bands.n)
    safest, riskiest = (f"{percent(bounds[row])} in grade {grades.levels[row]}" for row in occupied[[0, -1]])
    return f"at {CONFIDENCE:.0%} confidence the most prudent {case.words.probability} runs from {safest} to {riskiest}"


def _table(case: Case, grades: Groups, bounds: Floats) -> Listing:
    bands = grades.bands
    mean = bands.mean_probability if case.sample.tally.scale.has_probability else np.full(len(bands), np.nan)
    return table(
        "bounds",
        f"Most prudent {case.words.probability} by grade",
        column("grade", "Grade", grades.levels),
        column("n", "Count", bands.n, "count"),
        column("events", capital(case.words.events), bands.events, "count"),
        column("mean_pd", f"Mean {case.words.probability}", mean, "percent"),
        column("bound", "Upper bound", bounds, "percent"),
        note="Each bound pools the grade with all riskier ones.",
        most_rows=30,
    )
