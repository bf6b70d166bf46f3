from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.tables import column, table
from validator.results import Figure
from validator.text import count, listing, percent, plural

INTENDED = ("indeterminate outcome", "zero weight")  # left out by the config's choice, not for a fault


@check(
    "data_quality",
    "Data quality",
    area="data",
    order=1,
    method="""Every row read is either used or excluded for one stated reason. A missing outcome is never taken as a
    {non_event}. Rows with an indeterminate outcome or a weight of zero are excluded by intent and do not count as
    unusable. The unusable share is taken by rows or, if that is larger, by weight.""",
    rule="""Pass: the unusable share is {pass:%}, with at least {least_events:g} {events} and as many {non_events}.
    Fail: it is not {warn:%}, or there is one class only.""",
    thresholds={"pass": {"below": 0.01}, "warn": {"below": 0.1}, "least_events": 20},
)
def data_quality(case: Case) -> Result:
    sample, limits, w = case.sample, case.limits, case.words
    faulty = {why: amounts for why, amounts in sample.excluded.items() if why not in INTENDED}
    rows, weight = (sum(amounts[k] for amounts in faulty.values()) for k in (0, 1))
    unusable = max(rows / sample.rows_read, weight / (sample.n + weight) if weight else 0)
    fewest = min(sample.effective_classes)
    thin = fewest < limits["least_events"] - 1e-9
    excluded = listing(f"{n:,} for {why}" for why, (n, _) in sample.excluded.items())
    summary = f"Of {plural(sample.rows_read, 'row')} read, " + (
        f"{sample.rows_used:,} are used; excluded are {excluded}." if excluded else "all are used."
    )
    held = f"{case.events(sample.events)} and {plural(sample.n - sample.events, w.non_event, w.non_events)}"
    summary += f" The rows used hold {held}" + (
        f", a {w.event} rate of {percent(sample.events / sample.n)}." if sample.n else "."
    )
    if fewest < 0.9 * min(sample.sums[:2]):
        summary += f" Weights and repeats leave the rarer class worth {count(fewest)} independent rows."
    concerns = []
    if unusable not in limits["pass"]:
        title = f"{percent(unusable)} of the data cannot be used"
        action = "Trace the excluded rows to their source. If they differ from the rest, every figure here is biased."
        concerns.append(
            Concern(Cause.UNUSABLE, title, action, status=case.judge(False, unusable not in limits["warn"]))
        )
    if thin:
        title = "The sample is too small to support firm conclusions" if fewest else "The sample holds one class only"
        action = (
            f"Widen the period or pool portfolios to reach {limits['least_events']:g} of each class, "
            "and check the target."
        )
        concerns.append(
            Concern(Cause.THIN if fewest else Cause.UNUSABLE, title, action, status=case.judge(False, not fewest))
        )
    amounts = [(sample.rows_read, sample.n + sum(a[1] for a in sample.excluded.values())), *sample.excluded.values()]
    amounts.append((sample.rows_used, sample.n))
    used = f"{sample.rows_used:,} of" if sample.excluded else "all"
    figure = Figure(label="Unusable rows", value=unusable, style="percent", threshold=f"{limits['pass']:%}")
    if thin:
        figure = Figure(
            label="Rarer class", value=fewest, style="count", threshold=f"at least {limits['least_events']:g}"
        )
    weighted = any(n != total for n, total in amounts)
    return Result(
        case.judge(not concerns, not fewest or unusable not in limits["warn"]),
        summary,
        brief=f"there are {'only ' if fewest else ''}{held}"
        if thin
        else f"{used} {plural(sample.rows_read, 'row')} are used",
        figure=figure,
        values={"rows_read": sample.rows_read, "rows_used": sample.rows_used, "unusable_share": unusable},
        tables=[
            table(
                "exclusions",
                "Rows read, excluded and used",
                column("reason", "Rows", ["read", *sample.excluded, "used"]),
                column("rows", "Count", [n for n, _ in amounts], "count"),
                column("share", "Share", [n / sample.rows_read for n, _ in amounts], "percent"),
                column("weight", "Weight" if weighted else "", [total for _, total in amounts], "count"),
                most_rows=25 if sample.excluded else 0,
                every_sample=True,
            )
        ],
        limitation=(
            f"The sample{f' {sample.name}' if len(case.evidence.samples) > 1 else ''} holds {held}: "
            "tests have little power, and a pass is weak evidence."
        )
        if 0 < fewest < 100
        else "",
        concerns=concerns,
    )
