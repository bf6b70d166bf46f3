"""Outcomes against estimates in each grade, or in each pool."""

import numpy as np

from validator.batches.groupings import GRADE
from validator.checks.base import Case, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.backtest import PARTS_METHOD, Part, backtest, long_run_backtest, need_groups_apart
from validator.checks.shared.cycle import cycle_note, grades_of, long_run_table, shocks_of
from validator.checks.shared.level import CORRELATION, PART_RULE, need_probability, probability_axis
from validator.checks.shared.presenter import BY_GRADE, By, Presenter
from validator.checks.tables import column
from validator.results import Axis, Chart
from validator.stats.bands import binomial_p, jeffreys_p
from validator.stats.continuous.means import MeanBands
from validator.summaries.breakdowns import grade_groups
from validator.summaries.continuous.tables import MOST_POOLS, estimate_bands
from validator.summaries.scores import score_tally
from validator.summaries.years import grade_years
from validator.text import capital

BY_POOL = By("pool", "grade", ("pool",), Cause.POOL)


@check(
    "grade_backtest",
    "Back-test by grade",
    area="grades",
    order=1,
    needs=["probability", "grade"],
    summaries=[score_tally, grade_groups, grade_years],
    method=f"""Each grade's {{events}} are set against its mean {{probability}}. Through the cycle, the plain mean of
    its yearly rates is. {PARTS_METHOD} With an asset correlation, the test widens as it does for the whole sample.
    results.json and the workbook also hold the one-sided, unadjusted Jeffreys and binomial p-values.""",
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
    shown = Presenter(tested, BY_GRADE)
    rate = capital(case.in_words(tested.terms.observed))
    return shown.result(
        values={"portfolio_jeffreys_p": jeffreys_p(*case.sample.whole.effective_counts())},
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
    summaries=[grade_groups, estimate_bands],
    method=f"""Each pool's realised {{event}} is set against its estimate. Without pools, or with more than
    {MOST_POOLS}, each band of the estimate's is, as the ECB asks. {PARTS_METHOD} The ECB's plain, one-sided t-test
    is given for reference.""",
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
        column("grade", "", names),
    ]
    axis = Axis(label=capital(case.words.event), percent=case.type.style == "percent")
    return shown.result(
        values={"pools": len(names)},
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
