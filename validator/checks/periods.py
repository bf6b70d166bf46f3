from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.breakdown import BREAKDOWN, BREAKDOWN_RULE, Breakdown, auc_guides, breakdown, development_auc
from validator.checks.causes import LEVELS, MISREAD, RANKING, Cause
from validator.checks.level import against_expected, broken, direction, worst
from validator.checks.tables import column, series, table
from validator.data.groups import Groups
from validator.data.rows import MISSING
from validator.results import Axis, Chart, Figure
from validator.text import capital, listing, plural

SHOWN = 24


def dated(case: Case) -> Groups:
    """The sample's periods in order, without the rows that have no date."""
    assert case.sample.tally and case.sample.periods is not None
    return case.sample.periods.select([level for level in case.sample.periods.levels if level != MISSING])


def _when(names: Sequence[str], rows: Sequence[int]) -> str:
    """'since 2025-07' for a run that reaches the latest period, or else the periods themselves."""
    last = max(k for k, name in enumerate(names) if name != MISSING or len(names) == 1)
    running = len(rows) > 1 and rows[-1] == last and len(rows) >= 0.75 * (last - rows[0] + 1)
    return f"since {names[rows[0]]}" if running else f"in {listing((names[k] for k in rows), 3)}"


def _concerns(found: Breakdown) -> Iterator[Concern]:
    case, names, bands = found.case, found.groups.levels, found.groups.bands
    every = range(len(names))
    if rows := [k for k in every if broken(found.ranking[k])]:
        alone = found.ranking_stands_out(rows, every)
        yield Concern(
            Cause.PERIOD_RANKING,
            f"The score ranks poorly {_when(names, rows)}",
            "Check for a change in the data feed, the product or the lending policy at that time.",
            evidence=f"By period, {listing((f'{names[k]} has {found.describe(k)}' for k in rows), 3)}.",
            status=worst(found.ranking),
            follows=MISREAD if alone else RANKING,
            leads=alone and found.rest_ranks_well(every, development_auc(case)),
        )
    for sign, where in ((1, "understated"), (-1, "overstated")):
        if rows := [k for k in every if broken(found.level.statuses[k]) and sign * bands.gap[k] > 0]:
            alone = found.level_stands_out(rows, every)
            yield Concern(
                Cause.PERIOD_LEVEL,
                capital(f"{direction(case, sign)} {_when(names, rows)}"),
                "Find what changed at that time, and recalibrate if the gap is still open.",
                where,
                f"In {listing(names[k] for k in rows)} there are {against_expected(case, bands[rows])}.",
                worst(found.level.statuses[k] for k in rows),
                follows=(*(MISREAD if alone else LEVELS), *([Cause.IMMATURE] if sign < 0 else [])),
                leads=alone and found.rest_is_level(every),
            )


def _charts(found: Breakdown) -> list[Chart]:
    case, w = found.case, found.case.words
    rows = [k for k, name in enumerate(found.groups.levels) if name != MISSING]
    bands, at = found.groups.bands[rows], range(len(rows))
    chart = partial(Chart, x=Axis(label="Period"), categories=[found.groups.levels[k] for k in rows], overlay=True)
    rates = [series(at, bands.rate, *bands.rate_interval())]
    if case.sample.tally.scale.has_probability:
        rates.append(series(at, bands.mean_probability, label=f"Mean {w.probability}", kind="reference"))
    rate_axis, aucs = Axis(label=f"{capital(w.event)} rate", percent=True, low=0), [series(at, *found.aucs()[:, rows])]
    return (
        [
            chart(
                name="period_auc",
                title="AUC by period, with 95% band",
                y=Axis(label="AUC"),
                series=aucs,
                guides=auc_guides(case),
            ),
            chart(
                name="period_rate", title=f"{capital(w.event)} rate by period, with 95% band", y=rate_axis, series=rates
            ),
        ]
        if len(rows) > 1
        else []
    )


@check(
    "periods",
    "Performance by period",
    area="segments",
    order=2,
    needs=["date"],
    method="""Rows are grouped by the month, quarter or year of their date. Each period gets its own AUC and its own
    test of observed against expected {events}, as the whole sample does.""",
    rule=BREAKDOWN_RULE,
    thresholds=BREAKDOWN,
)
def periods(case: Case) -> Result:
    assert case.sample.tally and case.sample.periods is not None
    found = breakdown(case, case.sample.periods)
    names, statuses, aucs = found.groups.levels, found.statuses, found.aucs()[0]
    off = [k for k, status in enumerate(statuses) if broken(status)]
    brief = f"no rule is broken in {plural(len(names), 'period')}"
    summary = capital(brief) + (
        f"; AUC runs from {np.nanmin(aucs):.3f} to {np.nanmax(aucs):.3f}." if np.isfinite(aucs).any() else "."
    )
    if off:
        brief = f"{len(off)} of {plural(len(names), 'period')} {'breaks' if len(off) == 1 else 'break'} a rule"
        summary = f"{brief}: {listing((f'{names[k]} has {found.describe(k)}' for k in off), 4)}."
    elif worst(statuses) == "not_assessed":
        summary = f"No period has the {case.events(case.limits['least_events'])} needed to judge it."
    return Result(
        worst(statuses),
        summary,
        brief=brief,
        figure=Figure(label="Periods off", value=len(off), style="count", threshold="0"),
        values={"periods": len(names), "off": len(off)},
        notes=[found.rounding()],
        tables=[
            table(
                "periods",
                "Performance by period" + (", latest first" if len(names) > SHOWN else ""),
                column("period", "Period", names),
                *found.columns(),
                order=range(len(names))[:: -1 if len(names) > SHOWN else 1],
                most_rows=SHOWN,
                note=found.note(),
            )
        ],
        charts=_charts(found),
        concerns=list(_concerns(found)),
    )
