from collections.abc import Iterator, Sequence
from functools import partial

from validator.batches.rows import MISSING
from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import LEVELS, RANKING, Cause
from validator.checks.shared.breakdown import (
    BREAKDOWN,
    BREAKDOWN_RULE,
    Breakdown,
    auc_guides,
    breakdown,
    development_auc,
)
from validator.checks.shared.dated import periods_of
from validator.checks.shared.level import against_expected, broken, direction, worst
from validator.checks.tables import column, series, table
from validator.results import Axis, Chart, Subject
from validator.summaries.breakdowns import period_groups
from validator.summaries.scores import score_tally
from validator.text import capital, listing

SHOWN = 24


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
            follows=() if alone else RANKING,
            subjects=[Subject(kind="period", name=names[k]) for k in rows],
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
                follows=(*(() if alone else LEVELS), *([Cause.IMMATURE] if sign < 0 else [])),
                subjects=[Subject(kind="period", name=names[k]) for k in rows],
                leads=alone and found.rest_is_level(every),
            )


def _charts(found: Breakdown) -> list[Chart]:
    case, w = found.case, found.case.words
    rows = [k for k, name in enumerate(found.groups.levels) if name != MISSING]
    if len(rows) < 2:
        return []
    bands, at = found.groups.bands[rows], range(len(rows))
    chart = partial(Chart, x=Axis(label="Period"), categories=[found.groups.levels[k] for k in rows], overlay=True)
    rates = [series(at, bands.rate, *bands.rate_interval())]
    if case.sample.tally.scale.has_probability:
        rates.append(series(at, bands.mean_probability, label=f"Mean {w.probability}", kind="reference"))
    rate_axis = Axis(label=f"{capital(w.event)} rate", percent=True, low=0)
    aucs, guides = [series(at, *found.aucs()[:, rows])], auc_guides(case)
    return [
        chart(name="period_auc", title="AUC by period, with 95% band", y=Axis(label="AUC"), series=aucs, guides=guides),
        chart(name="period_rate", title=f"{rate_axis.label} by period, with 95% band", y=rate_axis, series=rates),
    ]


@check(
    "periods",
    "Performance by period",
    area="segments",
    order=2,
    needs=["date"],
    summaries=[score_tally, period_groups],
    method="""Rows are grouped by the month, quarter or year of their date. Each period gets its own AUC and its own
    test of observed against expected {events}, as the whole sample does.""",
    rule=BREAKDOWN_RULE,
    thresholds=BREAKDOWN,
)
def periods(case: Case) -> Result:
    found = breakdown(case, periods_of(case))
    names = found.groups.levels
    long = len(names) > SHOWN
    rows = table(
        "periods",
        "Performance by period, latest first" if long else "Performance by period",
        column("period", "Period", names),
        *found.columns(),
        order=reversed(range(len(names))) if long else None,
        most_rows=SHOWN,
        note=found.note(),
    )
    return found.result("period", names, tables=[rows], charts=_charts(found), concerns=list(_concerns(found)))
