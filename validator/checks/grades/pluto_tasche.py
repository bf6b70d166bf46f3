import numpy as np

from validator.checks.base import Case, NotNeeded, Result, check
from validator.checks.shared.rating import grades_of
from validator.checks.tables import column, table
from validator.stats import grades as measures
from validator.summaries.breakdowns import grade_groups
from validator.summaries.scores import score_tally
from validator.text import capital, percent


@check(
    "pluto_tasche",
    "Upper bounds for a low-default portfolio",
    area="grades",
    order=5,
    needs=["grade"],
    scope="deciding",
    summaries=[score_tally, grade_groups],
    method="""Pluto and Tasche's most prudent estimate pools each grade with all riskier ones, and takes the highest
    {probability} that the pooled {events} allow at the stated confidence, assuming independence. It is a cautious
    estimate, not a test: a {probability} under the bound is not thereby wrong. Where {events} are many, the pooled
    bound says nothing about a safe grade, and the back-test serves instead.""",
    rule="No verdict. Shown at {confidence:.0%} confidence for a sample with fewer than {few_events:g} {events}.",
    thresholds={"confidence": 0.9, "few_events": 100},
)
def pluto_tasche(case: Case) -> Result:
    grades, limits, w = grades_of(case), case.limits, case.words
    bands, whole = grades.bands, grades.bands.joined()
    if whole.effective_events[0] >= limits["few_events"]:
        raise NotNeeded(f"there are {limits['few_events']:g} {w.events} or more, enough for a back-test")
    scale = whole.inflation(whole.rate)
    bounds = measures.pluto_tasche(bands.events / scale, bands.n / scale, limits["confidence"])
    mean = bands.mean_probability if case.sample.tally.scale.has_probability else np.full(len(bands), np.nan)
    return Result(
        "info",
        f"With only {case.events(whole.events[0])}, a back-test has little power. At {limits['confidence']:.0%} "
        f"confidence the most prudent {w.probability} runs from {percent(bounds[0])} in grade {grades.levels[0]} "
        f"to {percent(bounds[-1])} in grade {grades.levels[-1]}.",
        values={"confidence": limits["confidence"]},
        tables=[
            table(
                "bounds",
                f"Most prudent {w.probability} by grade",
                column("grade", "Grade", grades.levels),
                column("n", "Count", bands.n, "count"),
                column("events", capital(w.events), bands.events, "count"),
                column("mean_pd", f"Mean {w.probability}", mean, "percent"),
                column("bound", "Upper bound", bounds, "percent"),
                note="Each bound pools the grade with all riskier ones.",
                most_rows=30,
            )
        ],
    )
