"""Whom a challenger would approve and decline in the score's place."""

from collections.abc import Mapping

from validator.batches.scale import score_scale
from validator.checks.base import Case, Result, check
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, column, table
from validator.errors import Undefined
from validator.stats.sums import ClassCounts
from validator.summaries.challengers import BOTH_APPROVE, BOTH_DECLINE, SWAPPED_IN, SWAPPED_OUT, swap_sets
from validator.text import capital, count, listing, named, number, percent

DECISIONS = {
    BOTH_APPROVE: "Both approve",
    SWAPPED_IN: "Only the challenger approves",
    SWAPPED_OUT: "Only the score approves",
    BOTH_DECLINE: "Both decline",
}


@check(
    "swap_set",
    "Swap set",
    area="challenger",
    order=110,
    needs=["challenger", "cutoffs"],
    summaries=[swap_sets],
    scope="deciding",
    method="""The model declines observations at or beyond the first cut-off, and each challenger declines the same
    share, as nearly as ties allow. The swap set is the observations on which they disagree. A challenger gains if those
    it swaps in have a lower {event} rate than those it swaps out.""",
)
def swap_set(case: Case) -> Result:
    swaps = case.sample[swap_sets]
    shown = {name: counts for name, counts in swaps.counts.items() if counts is not None}
    if not shown:
        raise Undefined("the swap set is too small to show without identifying borrowers")
    withheld = [named(name) for name in swaps.counts if name not in shown]
    best = min(shown, key=lambda name: shown[name].events[SWAPPED_IN] - shown[name].events[SWAPPED_OUT])
    cutoff = float(score_scale(case.config).turn(swaps.cutoff))
    gained, lost = shown[best][SWAPPED_IN], shown[best][SWAPPED_OUT]
    return Result(
        "info",
        f"At a cut-off of {number(cutoff)}, {_sentence(case, best, gained, lost)}",
        values={"cutoff": cutoff, "challenger": best, "events_saved": lost.events - gained.events},
        tables=[_table(case, shown)],
        notes=[
            f"The swap set of {listing(withheld)} is suppressed, as it is too small. {SHOWN_WITHOUT_PRIVACY}"
            if withheld
            else ""
        ],
    )


def _sentence(case: Case, challenger: str, gained: ClassCounts, lost: ClassCounts) -> str:
    if not (gained.n or lost.n):
        return f"{named(challenger)} makes the same decisions as the model."

    def described(rows: ClassCounts) -> str:
        return f"{count(float(rows.n))} with {case.events(float(rows.events))}" + (
            f" ({percent(float(rows.rate))})" if rows.n else ""
        )

    return f"{named(challenger)} would approve {described(gained)} in place of {described(lost)}."


def _table(case: Case, shown: Mapping[str, ClassCounts]) -> Listing:
    counts = ClassCounts.chain([cells[list(DECISIONS)] for cells in shown.values()])
    return table(
        "swaps",
        "Decisions of the model and of each challenger, at the same approval rate",
        column("challenger", "Challenger", [named(name) for name in shown for _ in DECISIONS]),
        column("decision", "Decision", [*DECISIONS.values()] * len(shown)),
        column("n", "Count", counts.n, "count"),
        column("events", capital(case.words.events), counts.events, "count"),
        column("rate", f"{capital(case.words.event)} rate", counts.rate, "percent"),
        most_rows=12,
    )
