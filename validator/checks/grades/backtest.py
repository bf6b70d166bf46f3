"""Outcomes against estimates in each grade or pool, and upper bounds where events are too few for that."""

import numpy as np

from validator.batches.groupings import GRADE
from validator.checks.base import Case, NotNeeded, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import FEW_EVENTS
from validator.checks.shared.backtest import PARTS_METHOD, Part, backtest, long_run_backtest, need_groups_apart
from validator.checks.shared.cycle import (
    correlation_in_words,
    correlation_of,
    cycle_note,
    grades_of,
    loadings_of,
    long_run_table,
    shocks_of,
)
from validator.checks.shared.level import CORRELATION, PART_RULE, need_probability, probability_axis
from validator.checks.shared.presenter import BY_GRADE, By, Presenter
from validator.checks.shared.ranking import MANY_EVENTS
from validator.checks.tables import Listing, column, table
from validator.errors import Undefined
from validator.outcomes.kind import Groups
from validator.results import Axis, Chart
from validator.stats import grades as measures
from validator.stats.bands import binomial_p, jeffreys_p
from validator.stats.basics import Floats
from validator.stats.continuous import MeanBands
from validator.stats.cycle import Shocks, sensitivity
from validator.summaries.breakdowns import grade_groups
from validator.summaries.continuous import MOST_POOLS, estimate_bands
from validator.summaries.cycle import grade_years, year_sums
from validator.summaries.scores import score_tally
from validator.text import capital, percent, sentence

BY_POOL = By("pool", "grade", ("pool",), Cause.POOL)


@check(
    "grade_backtest",
    "Back-test by grade",
    area="grades",
    order=1,
    needs=["probability", "grade"],
    summaries=[score_tally, grade_groups, grade_years],
    method=f"""Each grade's {{event}} rate is compared with its mean {{probability}}. Through the cycle, the simple
    average of its annual rates is used. {PARTS_METHOD} With an asset correlation, the test allows for it as the whole
    sample's does. results.json and the workbook also hold the one-sided, unadjusted Jeffreys and binomial p-values.""",
    rule=PART_RULE,
    thresholds=CORRELATION,
)
def grade_backtest(case: Case) -> Result:
    need_probability(case)
    grades = grades_of(case, ungraded=True)
    parts, bands = list(map(Part, grades.levels)), grades.bands
    own = [column("jeffreys_p", "", jeffreys_p(*bands.effective_counts()))]
    if years := long_run_table(case):
        tested = long_run_backtest(case, PART_RULE, parts, years, bands)
        own += [
            column("long_run_rate", "Long-run rate", tested.test.observed, "percent"),
            column("years", "Years", ((years.n > 0) & years.is_year).sum(axis=1), "count"),
            column("events", capital(case.words.events), bands.events, "count"),
            column("expected", "", bands.expected),
            column("rate", "", bands.rate),
            column("mean_pd", "", bands.mean_probability),
        ]
    else:
        tested = backtest(case, PART_RULE, parts, bands, shocks_of(case, GRADE, grades.levels, bands))
    events, n, p = tested.sums.effective_counts()
    own.append(column("binomial_p", "", binomial_p(events, n, p, tested.correlation)))
    shown, whole = Presenter(tested, BY_GRADE), case.sample.whole
    rate = capital(case.in_words(tested.terms.observed))
    return shown.result(
        values={
            "portfolio_n": whole.n,
            "portfolio_events": whole.events,
            "portfolio_mean_pd": whole.mean_probability,
            "portfolio_jeffreys_p": jeffreys_p(*whole.effective_counts()),
        },
        notes=[cycle_note(case)],
        tables=[shown.table("grades", "Back-test by grade", *own, most_rows=30)],
        charts=[_chart(shown, "grades", "Grade, safest first", probability_axis(rate, tested.test.predicted))],
    )


@check(
    "pool_backtest",
    "Back-test by pool",
    area="calibration",
    order=2,
    outcomes=["continuous"],
    summaries=[grade_groups, estimate_bands, year_sums],
    method=f"""Each pool's realised {{event}} is compared with its estimate. Without pools, or with more than
    {MOST_POOLS}, bands of the estimate are used, as the ECB specifies. {PARTS_METHOD} The ECB's unadjusted, one-sided
    t-test is given for reference.""",
    rule=PART_RULE,
)
def pool_backtest(case: Case) -> Result:
    by_band = case.sample[estimate_bands]
    names, sums = by_band or _pools(case)
    shown = Presenter(
        backtest(case, PART_RULE, list(map(Part, names)), sums), BY_POOL._replace(noun="band") if by_band else BY_POOL
    )
    t = sums.t(sums.variance)
    own = [
        column("t", "t", t, "decimal2"),
        column("p_understated", "ECB p", sums.p_above(t), "p"),
        column("variance", "", sums.variance),
        column("grade", "", names),
    ]
    axis = Axis(label=capital(case.words.event), percent=case.type.style == "percent")
    return shown.result(
        values={"pools": len(names)},
        notes=[cycle_note(case)],
        tables=[shown.table("pools", f"Realised against {case.words.probability} by {shown.by.noun}", *own)],
        charts=[_chart(shown, "pools", "Band of the estimate" if by_band else "Pool", axis, wide=True)],
    )


def _pools(case: Case) -> tuple[list[str], MeanBands]:
    need_groups_apart(case, GRADE)
    pools = grades_of(case, ungraded=True)
    occupied = np.flatnonzero(pools.bands.n).tolist()
    return [pools.levels[row] for row in occupied], pools.bands[occupied]


def _chart(shown: Presenter, name: str, label: str, axis: Axis, wide: bool = False) -> Chart:
    rows = range(len(shown.tested.parts))
    return Chart(
        name=name,
        title=f"{capital(shown.case.in_words(shown.tested.terms.observed))} by {shown.by.noun}, with 95% intervals",
        x=Axis(label=label),
        y=axis,
        categories=list(map(shown.name, rows)),
        series=shown.mean_series(rows, label="Observed", kind="points"),
        wide=wide,
        headline=True,
    )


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
    {probability} that the pooled {events} allow at 90% confidence. With an asset correlation, each year is an
    independent draw of the economy. The bound is a conservative estimate, not a test: a {probability} below it is not
    necessarily wrong. With 100 {events} or more, the bound is uninformative for safe grades, and only the back-test is
    used.""",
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
        tables=[_bounds_table(case, grades, bounds)],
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
    return (
        f"at {CONFIDENCE:.0%} confidence the most prudent {case.words.probability} ranges from {safest} to {riskiest}"
    )


def _bounds_table(case: Case, grades: Groups, bounds: Floats) -> Listing:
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
