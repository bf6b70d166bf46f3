"""Outcomes against estimates in the whole sample: for a probability, and for a rate or an amount."""

import math
from dataclasses import replace
from typing import cast

from validator.checks.base import Case, Result, check
from validator.checks.rule import broken
from validator.checks.shared.backtest import Part, backtest, long_run_backtest
from validator.checks.shared.cycle import cycle_note, full_years, long_run_table, years_spanned
from validator.checks.shared.level import (
    BY_CONSTRUCTION,
    CORRELATION,
    DEVIATION_METHOD,
    WHOLE_RULE,
    need_probability,
    through_the_cycle,
)
from validator.checks.shared.presenter import whole_result
from validator.errors import Undefined
from validator.stats import calibration
from validator.stats.continuous import MeanBands
from validator.summaries.cycle import grade_years, year_sums
from validator.summaries.scores import score_tally
from validator.text import count, decimal, listing, p_is, percent, plural

SHORTEST_CYCLE = 5  # years


@check(
    "calibration_level",
    "Observed against expected",
    area="calibration",
    order=1,
    needs=["probability"],
    summaries=[score_tally, grade_years],
    method=f"""Expected {{events}} are the sum of the probabilities. {{level_test}} The interval is Jeffreys', and the
    upper bound exact. {DEVIATION_METHOD} Overstated risk can fail too, unless the model is declared conservative. With
    an asset correlation, the binomial tail is averaged over a normal systematic factor, with the correlation scaled so
    that one draw has the variance of all the sample's years. Through the cycle, the simple averages of the annual rates
    and annual probabilities are compared.""",
    rule=WHOLE_RULE,
    thresholds=CORRELATION,
)
def calibration_level(case: Case) -> Result:
    need_probability(case)
    whole = case.sample.whole
    values = {"observed": whole.events, "expected": whole.expected, "intercept": _intercept(case)}
    if years := long_run_table(case):
        tested = long_run_backtest(case, WHOLE_RULE, [Part()], years.overall(), whole)
        values |= {"long_run_rate": tested.test.observed, "long_run_pd": tested.test.predicted}
        more = f" The averages are of {plural(years.is_year.sum(), 'year')}."
    else:
        tested = backtest(case, WHOLE_RULE, [Part()], whole)
        mean = f"mean {case.words.probability} of {percent(whole.mean_probability.item())}"
        more = f" The {case.words.event} rate is {percent(whole.rate.item())}, against a {mean}."
    if through_the_cycle(case) and (thin := [year for year, is_full in full_years(case).items() if not is_full]):
        more += f" The small cohorts of {listing(thin, 4)} are weighted by their size, not as full years."
    result = whole_result(tested, more=more, values=values, notes=[cycle_note(case)], limitation=_short_history(case))
    if case.own_fit:
        return replace(result, status="info", brief="", notes=[BY_CONSTRUCTION])
    return result if years else _of_one_year(case, result)


def _of_one_year(case: Case, result: Result) -> Result:
    if through_the_cycle(case) and broken(result.status):
        action = "One year says little of a long-run average. Test it on a whole cycle before recalibrating."
        return replace(result, concerns=[replace(concern, action=action) for concern in result.concerns])
    return result


def _intercept(case: Case) -> float:
    """The level is judged even where the intercept has no estimate."""
    try:
        return calibration.intercept(case.sample.tally.forecasts)
    except Undefined:
        return math.nan


def _short_history(case: Case) -> str:
    years = years_spanned(case)
    if not through_the_cycle(case) or years >= SHORTEST_CYCLE:
        return ""
    span = f"spans {plural(years, 'year')}" if years else "has no dates and counts as one year"
    return (
        f"The {case.words.probability} is meant to hold through the cycle, but the sample {span}: "
        "too short to confirm a long-run average."
    )


@check(
    "mean_test",
    "Realised against estimated",
    area="calibration",
    order=1,
    outcomes=["continuous"],
    summaries=[score_tally, year_sums],
    method=f"""The ECB's t-test: with d the realised minus the estimated {{event}}, t = √n × mean(d) ÷ s, on n − 1
    degrees of freedom. The status uses the two-sided p-value; the ECB's is one-sided, for underestimation.
    {DEVIATION_METHOD} That bound needs an effective sample size of 30. With exposures, the test is still unweighted,
    and the largest loans are tested as a segment. With open workouts, the upper bound counts those of the tested
    periods as total losses. Through the cycle, the variance is clustered by year, to allow for a shock common to each
    year's defaults.""",
    rule=WHOLE_RULE,
    thresholds={"two_sided": False},
)
def mean_test(case: Case) -> Result:
    whole = cast(MeanBands, case.sample.whole)
    t = whole.t(whole.variance)
    p_understated = whole.p_above(t).item()
    more = ""
    if math.isfinite(p_understated):
        more += (
            f" The ECB's one-sided test for underestimation gives {p_is(p_understated)} (t = {decimal(t.item(), 2)})."
        )
    if case.type.score_kind == "amount":
        more += f" In all, {count(whole.actual.item())} is realised and {count(whole.expected.item())} estimated."
    values = {
        "n": whole.n,
        "mean_actual": whole.mean_actual,
        "mean_predicted": whole.mean_predicted,
        "variance": whole.variance,
        "t": t,
        "p_understated": p_understated,
    }
    tested = backtest(case, WHOLE_RULE, [Part()], whole)
    limitation = f"{case.type.limitation} {_short_history(case)}".strip()
    result = whole_result(tested, more=more, values=values, notes=[cycle_note(case)], limitation=limitation)
    return result if years_spanned(case) > 1 else _of_one_year(case, result)
