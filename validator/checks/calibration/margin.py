"""What an estimate holds beyond its best estimate: the margin of conservatism, and the downturn."""

from dataclasses import replace

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import Measure, P, Rule, broken, inconclusive, passes, warns
from validator.checks.shared.backtest import Backtest, Part, backtest, long_run_backtest
from validator.checks.shared.cycle import long_run_table
from validator.checks.shared.level import CORRELATION, EXCESS, FAR_ABOVE, LIMIT, UNPROVABLE, WHOLE_RULE
from validator.checks.tables import column, series, table
from validator.errors import Undefined
from validator.results import Axis, Chart, Figure, Guide
from validator.stats.basics import ratio
from validator.summaries.cycle import YearSums, grade_years, year_sums
from validator.summaries.scores import score_tally
from validator.text import capital, change, listing, percent, plural, styled

DOWNTURN_YEARS = 2
RULE = Rule(
    [
        warns(Measure("margin", "the margin {}").under(0)),
        warns(EXCESS.at_least("tolerance"), P.under("alpha")),
        FAR_ABOVE,
        *UNPROVABLE,
        passes(LIMIT.under("fail_tolerance")),
        inconclusive(),
    ],
    thresholds={key: WHOLE_RULE.thresholds[key] for key in ("tolerance", "alpha", "fail_tolerance")},
    reads=WHOLE_RULE.reads,
)


@check(
    "margin",
    "Margin of conservatism",
    area="calibration",
    order=5,
    needs=["best_estimate", "probability"],
    outcomes=["binary", "continuous"],
    scope="deciding",
    summaries=[score_tally, year_sums, grade_years],
    method="""The margin is Σ final estimates ÷ Σ best estimates − 1. Overall calibration is retested at the mean final
    estimate, and only understatement counts. With several years, the estimation error of the long-run average is the
    standard error of the annual means. It is given for comparison: no size of margin is prescribed.""",
    rule=RULE,
    thresholds=CORRELATION,
)
def margin(case: Case) -> Result:
    years = case.sample[year_sums]
    assert years is not None
    book, estimate = years.sums.total(), case.words.probability
    best, final = book.expected / book.n, book.final / book.n
    size = float(ratio(final - best, abs(best)))
    if np.isnan(size):
        raise Undefined("the best estimates average zero, or are not probabilities")
    tested = _at_the_final_estimate(case, size)
    status = tested.level[0]
    means = f"from {styled(best, case.type.style)} to {styled(final, case.type.style)}"
    summary = f"The margin is {change(size)}, which moves the mean {estimate} {means}."
    summary += f" With the margin, the sample has {tested.describe_level([0])}."
    values = {"margin": size, "mean_best": best, "mean_final": final, "ratio": 1 + tested.test.gap[0]}
    yearly = years.full.sums.mean
    if len(yearly) > 1:
        error = values["estimation_error"] = yearly.std(ddof=1) / np.sqrt(len(yearly))
        summary += f" The estimation error of the average over {plural(len(yearly), 'year')}"
        summary += f" is {percent(error / abs(best))} of the best estimate."
    concern = Concern(
        Cause.MARGIN,
        "The final estimate is below the best estimate"
        if size < 0
        else f"The margin does not cover the {case.words.events}",
        "Correct the best estimate first, and then add a margin that covers the remaining uncertainty.",
        hint="score.column is the final estimate, and score.best_estimate the one before any margin." * (size < 0),
    )
    return Result(
        status,
        summary,
        brief=f"the margin is {change(size)}" + ", which is insufficient" * broken(status),
        figure=Figure(
            label="Margin of conservatism", value=size, style="change", threshold="covers the risk", headline=True
        ),
        values=values | {"p_value": tested.p_values[0]},
        concerns=[concern],
    )


def _at_the_final_estimate(case: Case, size: float) -> Backtest:
    years, whole = case.sample[year_sums], case.sample.whole
    assert years is not None
    if by_grade := long_run_table(case):
        overall = by_grade.overall()
        finals = years.renamed(str, overall.years).sums
        overall = replace(overall, cells=overall.cells.expecting(np.nan_to_num(ratio(finals.final, finals.n))))
        return long_run_backtest(case, RULE, [Part()], overall, whole, margin=size)
    return backtest(case, RULE, [Part()], whole.expecting(years.sums.final.sum() / whole.n), margin=size)


@check(
    "downturn",
    "Downturn reference value",
    area="calibration",
    order=6,
    needs=["through_the_cycle", "date"],
    outcomes=["continuous"],
    scope="deciding",
    summaries=[year_sums],
    method="""The reference value is the simple average of the mean realised {event} in the two default years with the
    highest {events} ÷ exposure (EBA guidelines on downturn LGD, paragraph 37). Without exposure amounts, defaults are
    weighted equally. The long-run average is the mean over all defaults. The value is a benchmark for a downturn
    estimate, and has no verdict.""",
)
def downturn(case: Case) -> Result:
    case.sample.need_mature()
    found = case.sample[year_sums]
    assert found is not None
    names, years, book = found.full.levels, found.full.sums, found.sums.total()
    if len(names) <= DOWNTURN_YEARS:
        raise Undefined(f"it needs more than {DOWNTURN_YEARS} years of defaults")
    severity = np.where(years.exposure > 0, ratio(years.losses, years.exposure), years.mean)
    worst = np.sort(np.argsort(-severity.round(12), kind="stable")[:DOWNTURN_YEARS])
    reference, average, estimate = years.mean[worst].mean(), float(book.mean), float(book.final / book.n)
    when = listing(names[row] for row in worst)
    name = "final estimate" if case.config.best_estimate else case.words.probability
    summary = (
        f"The downturn reference value is {percent(reference)}, from the defaults of {when}. "
        f"The long-run average is {percent(average)}, over {plural(len(names), 'year')}. "
        f"The mean {name} is {percent(estimate)}"
    )
    summary += ", which is below the reference value." if estimate < reference else "."
    if case.sample.workouts and not case.sample.workouts.is_mature.all():
        summary += " Periods with many open workouts are left out, and a worse downturn may lie in them."
    by_year = table(
        "years",
        f"Realised {case.words.event} by year of default",
        column("year", "Year", names),
        column("n", "Count", years.n, "count"),
        column("mean_actual", "Realised", years.mean, "percent"),
        column("mean_final", "Estimated", years.final / years.n, "percent"),
        column("downturn", "Downturn", ["yes" if row in worst else "no" for row in range(len(names))]),
        most_rows=0,
    )
    return Result(
        "info",
        summary,
        figure=Figure(label="Downturn reference value", value=reference, style="percent", headline=True),
        values={
            "reference_value": reference,
            "long_run_average": average,
            "mean_estimate": estimate,
            "years": len(names),
        },
        tables=[by_year],
        charts=[_chart(case, names, years, name, {"Downturn": reference, "Long run": average})],
    )


def _chart(case: Case, names: list[str], years: YearSums, estimate: str, guides: dict[str, float]) -> Chart:
    places, realised = range(len(names)), capital(case.in_words(case.type.observed))
    return Chart(
        name="downturn",
        title=f"{realised} by year of default, and the downturn reference value",
        x=Axis(label="Year of default"),
        y=Axis(label=realised, percent=True),
        categories=names,
        series=[
            series(places, years.mean, label="Realised", kind="points"),
            series(places, years.final / years.n, label=capital(estimate)),
        ],
        guides=[Guide(axis="y", value=value, label=label) for label, value in guides.items()],
        wide=True,
    )
