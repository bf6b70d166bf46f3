"""How far the mix of grades has moved, in the whole sample and period by period."""

import numpy as np

from validator.checks.base import NO_OUTCOME, Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.shared.shift import (
    PERIODS_SHOWN,
    SHIFT_METHOD,
    SHIFT_RULE,
    Trend,
    by_period,
    compared,
    is_monitored,
    judge_drifts,
    latest_first,
)
from validator.checks.tables import Listing, column, series, table
from validator.results import Axis, Chart
from validator.summaries.population.grades import GradeMix, grade_mix
from validator.text import capital, named


@check(
    "grade_stability",
    "Stability of the {grade} mix",
    area="stability",
    order=4,
    needs=["grade", "baseline"],
    scope="deciding",
    outcomes=NO_OUTCOME,
    summaries=[grade_mix],
    method="The population stability index, with a bin for each {grade} and one for rows without a {grade}. "
    + SHIFT_METHOD,
    rule=SHIFT_RULE,
    scale=(0, 5),
)
def grade_stability(case: Case) -> Result:
    grade = case.config.model_type.grade
    mix = compared(case.sample[grade_mix])
    drift = mix.drift
    (trend,) = judge_drifts(SHIFT_RULE, case, [drift])
    tables = [] if drift.baseline.periods else [_grade_table(case, mix)]
    charts = []
    if len(drift.periods) > 1:
        tables.insert(0, _period_table(case, mix, trend))
        charts.append(_chart(case, mix))
    summary = f"The {grade}s' stability index against {trend.baseline} is {drift.index.value:.3f}."
    action = (
        f"Find whether the population, the score or the {grade}s' boundaries changed, and what that does to limits."
    )
    title = f"The mix of {grade}s " + ("shifted for a time" if trend.has_ended else f"has shifted{trend.when}")
    return Result(
        trend.status,
        f"{summary} {trend.periods_sentence()}".rstrip(),
        brief=f"the {grade}s' stability index is {trend.deciding_index:.3f}{trend.where}",
        figure=trend.figure(case, f"{_noun(case)} PSI"),
        values={
            "psi": drift.index.value,
            "p_value": drift.index.p_value,
            "since": None if trend.since is None else drift.periods[trend.since],
        },
        tables=tables,
        charts=charts,
        concerns=[Concern(Cause.POPULATION, title, action, minor=trend.has_ended)],
        appendix=not is_monitored(case),
    )


def _noun(case: Case) -> str:
    return capital(case.config.model_type.grade)


def _grade_table(case: Case, mix: GradeMix) -> Listing:
    drift = mix.drift
    return table(
        "grades",
        f"Share of all rows by {case.config.model_type.grade}",
        column("grade", _noun(case), mix.labels),
        column("development_share", named(drift.baseline.name), drift.before / drift.before.sum(), "percent"),
        column("n", "", drift.now, "count"),
        column("share", named(case.sample.name), drift.now / drift.now.sum(), "percent"),
        column("psi", "Contribution", drift.index.terms, "decimal4"),
        order=np.flatnonzero(drift.before + drift.now),
        appendix=case.sample.has_outcomes,
    )


def _period_table(case: Case, mix: GradeMix, trend: Trend) -> Listing:
    periods = mix.drift.periods
    return table(
        "periods",
        f"{_noun(case)} mix by period",
        column("period", "Period", periods),
        *(column(f"share {band}", band, shares, "percent") for band, shares in _bands(mix)),
        *trend.columns("psi", "PSI"),
        order=latest_first(periods),
        most_rows=PERIODS_SHOWN,
        appendix=case.sample.has_outcomes,
    )


def _bands(mix: GradeMix) -> list[tuple[str, np.ndarray]]:
    return list(zip(mix.bands, mix.shares.T, strict=True))


def _chart(case: Case, mix: GradeMix) -> Chart:
    periods = mix.drift.periods
    lines = [series(range(len(periods)), shares, label=band) for band, shares in _bands(mix)]
    return by_period(
        "grade_mix", f"{_noun(case)} mix by period", periods, Axis(label="Share", percent=True, low=0), lines, wide=True
    )
