"""Discrimination and calibration in each period."""

from collections.abc import Iterator, Sequence

from validator.batches.groupings import PERIOD
from validator.batches.rows import MISSING
from validator.checks.base import Case, CheckTexts, Concern, Result, check
from validator.checks.causes import LEVELS, RANKING, Cause
from validator.checks.shared.breakdown import BREAKDOWN, Breakdown, breakdown, development_auc, need_groups_apart
from validator.checks.shared.chance import STRICT_ALPHA
from validator.checks.shared.dated import periods_of
from validator.checks.shared.level import direction
from validator.checks.shared.yardsticks import Yardstick, for_every_kind, yardstick
from validator.checks.statuses import broken, worst
from validator.checks.tables import Listing, column, series, table
from validator.results import Axis, Chart, Subject
from validator.summaries.breakdowns import period_groups
from validator.summaries.scores import score_tally
from validator.text import capital, listing

SHOWN = 24


def _texts(stick: type[Yardstick]) -> CheckTexts:
    method = f"Rows are grouped by the month, quarter or year of their date. Each period gets {stick.breakdown.method}"
    return CheckTexts(method, stick.breakdown.rule)


@check(
    "periods",
    "Performance by period",
    area="segments",
    order=2,
    needs=["date"],
    summaries=[score_tally, period_groups],
    thresholds=BREAKDOWN,
    strict=STRICT_ALPHA,
    **for_every_kind(_texts),
)
def periods(case: Case) -> Result:
    need_groups_apart(case, PERIOD)
    judged = breakdown(case, periods_of(case), yardstick(case).shocks(PERIOD, periods_of(case)), dated=True)
    return judged.result(
        "period",
        judged.groups.levels,
        tables=[_table(judged)],
        charts=_charts(judged),
        concerns=list(_concerns(judged)),
    )


def _table(judged: Breakdown) -> Listing:
    names = judged.groups.levels
    too_long = len(names) > SHOWN
    return table(
        "periods",
        "Performance by period, latest first" if too_long else "Performance by period",
        column("period", "Period", names),
        *judged.columns(),
        order=reversed(range(len(names))) if too_long else None,
        most_rows=SHOWN,
        appendix=True,
        note=judged.note(),
    )


def _charts(judged: Breakdown) -> list[Chart]:
    rows = [row for row, name in enumerate(judged.groups.levels) if name != MISSING]
    if len(rows) < 2:
        return []
    return [_auc_chart(judged, rows), _rate_chart(judged, rows)]


def _auc_chart(judged: Breakdown, rows: list[int]) -> Chart:
    return Chart(
        name="period_auc",
        title=f"{capital(judged.stick.ranking)} by period, with 95% band",
        x=Axis(label="Period"),
        y=Axis(label=capital(judged.stick.ranking)),
        categories=_names(judged, rows),
        series=[judged.auc_series(rows), judged.implied_series(rows, kind="reference")],
        overlay=True,
    )


def _rate_chart(judged: Breakdown, rows: list[int]) -> Chart:
    stick = judged.stick
    observed, predicted = stick.means(judged.groups.bands[rows])
    positions = range(len(rows))
    lines = [series(positions, observed.value, observed.low, observed.high)]
    if stick.has_level:
        lines.append(series(positions, predicted, label=f"Mean {judged.case.words.probability}", kind="reference"))
    rate_label = capital(stick.observed)
    return Chart(
        name="period_rate",
        headline=True,
        title=f"{rate_label} by period, with 95% band",
        x=Axis(label="Period"),
        y=Axis(label=rate_label, percent=stick.style == "percent", low=None if (observed.value < 0).any() else 0),
        categories=_names(judged, rows),
        series=lines,
        overlay=True,
    )


def _concerns(judged: Breakdown) -> Iterator[Concern]:
    # Periods that fall short of their own scores are named apart from any that only share the model's weakness.
    poorly_ranked = [row for row, short in enumerate(judged.short) if short] or sorted(judged.off(judged.ranking))
    if poorly_ranked:
        yield _ranking_concern(judged, poorly_ranked)
    gaps = judged.groups.bands.gap
    off_level = [row for row, status in enumerate(judged.level.statuses) if broken(status)]
    for sign in (1, -1):
        rows = [row for row in off_level if sign * gaps[row] > 0]
        if rows:
            yield _level_concern(judged, rows, sign)


def _ranking_concern(judged: Breakdown, rows: Sequence[int]) -> Concern:
    every_row = range(len(judged.groups.levels))
    stands_out = judged.ranking_stands_out(rows, every_row)
    faults = [f"{judged.groups.levels[row]} has {judged.describe_ranking(row)}" for row in rows]
    return Concern(
        Cause.PERIOD_RANKING,
        f"The score ranks poorly {_when(judged, rows)}",
        "Check for a change in the data feed, the product or the lending policy at that time.",
        evidence=f"By period, {listing(faults, 3)}.",
        status=worst(judged.ranking),
        follows=() if stands_out else RANKING,
        subjects=[Subject(kind="period", name=name) for name in _names(judged, rows)],
        leads=stands_out and judged.rest_ranks_well(rows, every_row, development_auc(judged.case)),
    )


def _level_concern(judged: Breakdown, rows: Sequence[int], sign: int) -> Concern:
    """`sign` is 1 for periods with too many events, and -1 for those with too few."""
    every_row = range(len(judged.groups.levels))
    stands_out = judged.level_stands_out(rows, every_row)
    follows = () if stands_out else LEVELS
    if sign < 0:
        follows = (*follows, Cause.IMMATURE)
    names = _names(judged, rows)
    figures = judged.stick.against_expected(judged.groups.bands[rows])
    return Concern(
        Cause.PERIOD_LEVEL,
        capital(f"{direction(judged.case, sign)} {_when(judged, rows)}"),
        "Find what changed at that time, and recalibrate if the gap is still open.",
        where="understated" if sign > 0 else "overstated",
        evidence=f"In {listing(names)} {judged.stick.there_is} {figures}.",
        status=worst(judged.level.statuses[row] for row in rows),
        follows=follows,
        subjects=[Subject(kind="period", name=name) for name in names],
        leads=stands_out and judged.misses_as_the_whole_does(rows[0]) and judged.rest_is_level(every_row),
    )


def _names(judged: Breakdown, rows: Sequence[int]) -> list[str]:
    return [judged.groups.levels[row] for row in rows]


def _when(judged: Breakdown, rows: Sequence[int]) -> str:
    """'since 2025-07' for a run that reaches the latest period, or else the periods themselves."""
    names = _names(judged, rows)
    latest = max((row for row, name in enumerate(judged.groups.levels) if name != MISSING), default=0)
    reaches_latest = len(rows) > 1 and rows[-1] == latest
    nearly_unbroken = len(rows) >= 0.75 * (latest - rows[0] + 1)
    return f"since {names[0]}" if reaches_latest and nearly_unbroken else f"in {listing(names, 3)}"
