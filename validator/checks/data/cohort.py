"""How a monthly panel became a cohort, and whether its accounts can be followed to the end of their windows."""

import math
from collections.abc import Iterator

from validator.batches.cohorts import ALREADY_CLOSED, ALREADY_IN_DEFAULT, BETWEEN_SNAPSHOTS, IMPAIRED
from validator.batches.groupings import SumsByLevel
from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import limit_rule
from validator.checks.tables import Listing, column, table
from validator.errors import Undefined
from validator.outcomes.decoding import OPEN_WINDOW
from validator.results import Figure
from validator.summaries.breakdowns import WindowEnds, window_ends
from validator.text import capital, count, percent, plural

STEPS = {
    BETWEEN_SNAPSHOTS: "Between snapshots",
    ALREADY_IN_DEFAULT: "In default at the snapshot",
    ALREADY_CLOSED: "Closed by the snapshot",
    IMPAIRED: "In stage 3 at the snapshot",
    OPEN_WINDOW: "Window still open",
}
RULE = limit_rule("the share of accounts that vanish {}", {"at_most": 0.01}, "%")


@check(
    "cohort",
    "Cohort from the panel",
    area="data",
    order=0,
    needs=["panel"],
    summaries=[window_ends],
    method="""The cohort is the accounts that are performing at a snapshot whose outcome window has ended. An account
    counts once as a {event} if it is in default in any month of the window, even if it cures. One that closes first
    counts as a {non_event}. So does one that vanishes (neither closed, nor seen at or after the window's end). Windows
    are in calendar months, including gaps. The long-run rate is the simple average of the periods' rates.""",
    rule=RULE,
)
def cohort(case: Case) -> Result:
    by_period = case.sample[window_ends]
    ends = by_period.sums.total()
    if not ends.n:
        raise Undefined("no snapshot's window has ended")
    rule = case.limits["pass"]
    share = float(ends.vanished / ends.n)
    mean_rate = float(by_period.sums.rate.mean())
    vanished = f"{count(float(ends.vanished))} ({percent(share)}) vanished without being closed"
    size = plural(float(ends.n), "observation")
    summary = (
        f"Of {size} in the cohort, {count(float(ends.defaulted))} defaulted within "
        f"the window, {count(float(ends.closed))} closed and {vanished if ends.vanished else 'none vanished'}."
    )
    evidence = f"{summary} Those that vanished count as {case.words.non_events}."
    if len(by_period) > 1:
        summary += (
            f" The mean of the {len(by_period)} periods' {case.words.event} rates is {percent(mean_rate)}, "
            f"and the pooled rate {percent(float(ends.rate))}."
        )
    passed = share in rule
    return Result(
        RULE.status(case, value=share),
        summary,
        brief=f"the panel gives a cohort of {size}" if passed else f"{percent(share)} of the cohort vanished",
        figure=Figure(label="Vanished accounts", value=share, style="percent", threshold=f"{rule:%}"),
        values={"closed": ends.closed, "vanished": ends.vanished, "vanished_share": share, "mean_rate": mean_rate},
        tables=[_steps_table(case), _ends_table(case, by_period)],
        notes=list(_notes(case)),
        concerns=[_concern(case, evidence)],
    )


def _concern(case: Case, evidence: str) -> Concern:
    assert case.config.target is not None
    action = "Trace these accounts: any that left with a loss is a missed default."
    hint = "If the panel's last months are incomplete, set target.as_of to the last complete one."
    if not case.config.target.closed:
        action = "Mark closures in a column, and a closure with a loss as a default."
        hint = "target.closed names the column that marks closures."
    return Concern(Cause.VANISHED, "Accounts vanish from the panel", action, hint=hint, evidence=evidence)


def _notes(case: Case) -> Iterator[str]:
    target = case.config.target
    assert target and target.window
    if (overlaps := math.ceil(target.window * len(target.snapshot_months) / 12)) > 1:
        yield (
            f"Windows overlap, so one {case.words.event} can count at up to {overlaps} snapshots (fewer near the "
            "ends of the panel). Standard errors are clustered by account."
        )


def _steps_table(case: Case) -> Listing:
    sample = case.sample
    reasons = [reason for reason in dict.fromkeys([*STEPS, *sample.excluded]) if reason in sample.excluded]
    left_out = {STEPS.get(reason, capital(reason)): sample.excluded[reason].rows for reason in reasons}
    steps = {"Read": sample.rows_read, **left_out, "In the cohort": sample.rows_used}
    return table(
        "steps",
        "Account-months read, excluded and kept",
        column("step", "Account-months", steps),
        column("rows", "Count", steps.values(), "count"),
        column("share", "Share", [rows / sample.rows_read for rows in steps.values()], "percent"),
        every_sample=True,
    )


def _ends_table(case: Case, by_period: SumsByLevel[str, WindowEnds]) -> Listing:
    ends = by_period.sums
    is_yearly = case.config.target and case.config.target.snapshots == "year"
    return table(
        "windows",
        "How the windows ended",
        column("period", "Year" if is_yearly else "Snapshot", by_period),
        column("n", "Cohort", ends.n, "count"),
        column("performing", "Still performing", ends.performing, "count"),
        column("closed", "Closed", ends.closed, "count"),
        column("vanished", "Vanished", ends.vanished, "count"),
        column("events", capital(case.words.events), ends.defaulted, "count"),
        column("rate", f"{capital(case.words.event)} rate", ends.rate, "percent"),
    )
