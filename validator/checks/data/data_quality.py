from collections.abc import Mapping

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.tables import Listing, column, table
from validator.results import Figure
from validator.summaries.evidence import SampleSummaries
from validator.text import capital, count, listing, percent, plural

INTENDED = ("indeterminate outcome", "zero weight")  # left out by the config's choice, not for a fault


def _amounts(
    sample: SampleSummaries, name: str, title: str, amounts: Mapping[str, tuple[int, float]], shown: bool
) -> Listing:
    rows, weights = [n for n, _ in amounts.values()], [weight for _, weight in amounts.values()]
    return table(
        name,
        title,
        column("reason", "Rows", amounts),
        column("rows", "Count", rows, "count"),
        column("share", "Share", [n / sample.rows_read for n in rows], "percent"),
        column("weight", "" if weights == rows else "Weight", weights, "count"),
        most_rows=25 if shown else 0,
        every_sample=True,
    )


@check(
    "data_quality",
    "Data quality",
    area="data",
    order=1,
    summaries=[],
    method="""Every row read is either used or excluded for one stated reason. A missing outcome is never taken as a
    {non_event}. Rows with an indeterminate outcome or a weight of zero are excluded by intent and do not count as
    unusable. The unusable share is taken by rows or, if that is larger, by weight.""",
    rule="""Pass: the unusable share is {pass:%}, with at least {least_events:g} {events} and as many {non_events}.
    Fail: it is not {warn:%}, or there is one class only.""",
    thresholds={"pass": {"below": 0.01}, "warn": {"below": 0.1}, "least_events": 20},
)
def data_quality(case: Case) -> Result:
    sample, limits, w = case.sample, case.limits, case.words
    faulty = [amounts for why, amounts in sample.excluded.items() if why not in INTENDED]
    rows = sum(excluded.rows for excluded in faulty)
    weight = sum(excluded.weight for excluded in faulty)
    unusable = max(rows / sample.rows_read, weight / (sample.n + weight) if weight else 0)
    fewest, least = min(sample.effective_classes), limits["least_events"]
    held = f"{case.events(sample.events)} and {plural(sample.n - sample.events, w.non_event, w.non_events)}"
    brief = f"{f'{sample.rows_used:,} of' if sample.excluded else 'all'} {plural(sample.rows_read, 'row')} are used"
    summary = f"{capital(brief)}. They {'hold' if sample.totals.drawn is None else 'stand for'} {held}"
    summary += f", a {w.event} rate of {percent(sample.events / sample.n)}." if sample.n else "."
    if sample.excluded:
        summary += f" Excluded are {listing(f'{n:,} for {why}' for why, (n, _) in sample.excluded.items())}."
    if fewest < 0.9 * min(sample.events, sample.non_events):
        summary += f" Weights and repeats leave the rarer class worth {count(fewest)} independent rows."
    figure = Figure(label="Unusable rows", value=unusable, style="percent", threshold=f"{limits['pass']:%}")
    concerns, limitation = [], ""
    if unusable not in limits["pass"]:
        title = f"{percent(unusable)} of the data cannot be used"
        action = "Trace the excluded rows to their source. If they differ from the rest, every figure here is biased."
        status = case.judge(False, unusable not in limits["warn"])
        concerns.append(Concern(Cause.UNUSABLE, title, action, status=status))
    if not fewest or fewest < least - 1e-9:
        brief = f"there are {'only ' if fewest else ''}{held}"
        figure = Figure(label="Rarer class", value=fewest, style="count", threshold=f"at least {least:g}")
        title = "The sample is too small to support firm conclusions" if fewest else "The sample holds one class only"
        action = f"Widen the period or pool portfolios to reach {least:g} of each class, and check the target."
        cause = Cause.THIN if fewest else Cause.UNUSABLE
        concerns.append(Concern(cause, title, action, status=case.judge(False, not fewest)))
    if 0 < fewest < 100:
        named = f" {sample.name}" if len(case.evidence.samples) > 1 else ""
        limitation = (
            f"The sample{named} has {count(fewest)} independent rows of its rarer class: tests have little power, "
            "and a pass is weak evidence."
        )
    read = sample.rows_read, sample.n + sum(total for _, total in sample.excluded.values())
    waterfall = {"read": read, **sample.excluded, "used": (sample.rows_used, sample.n)}
    return Result(
        case.judge(not concerns, any(concern.status == "fail" for concern in concerns)),
        summary,
        brief=brief,
        figure=figure,
        values={"rows_read": sample.rows_read, "rows_used": sample.rows_used, "unusable_share": unusable},
        tables=[
            _amounts(sample, "waterfall", "Rows read, excluded and used", waterfall, shown=bool(sample.excluded)),
            _amounts(sample, "exclusions", "Rows excluded, by reason", sample.excluded, shown=False),
        ],
        limitation=limitation,
        concerns=concerns,
    )
