"""Pockets of the book, picked out by one input or two, in which the probability is wrong."""

import math
from collections.abc import Sequence

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import ADJUSTED_P, Measure, Rule, broken, passes, warns
from validator.checks.shared.level import direction
from validator.checks.tables import Listing, column, table
from validator.errors import Undefined
from validator.results import Figure, Status, Subject
from validator.stats.bands import least_visible_ratio
from validator.summaries.slices import MOST_FEATURES, Slice, SliceSearch, slice_search
from validator.text import capital, change, count, p_is, percent, plural

QUOTED_SHARE = 0.05  # the size of the slice for which the search's reach is stated
RULE = Rule(
    [
        warns(Measure("ratio", "a sub-segment's observed ÷ expected {}").outside("pass"), ADJUSTED_P.under("alpha")),
        passes(),
    ],
    thresholds={"pass": {"at_least": 0.8, "at_most": 1.25}, "alpha": 0.01},
    strict={"alpha": 0.05},
)


@check(
    "weak_slices",
    "Search for weak sub-segments",
    area="segments",
    order=6,
    needs=["probability", "features"],
    summaries=[slice_search],
    scope="deciding",
    never_fails=True,
    method=f"""The {{probability}} is first recalibrated to the sample (intercept and slope), to remove portfolio-wide
    bias. A sub-segment is defined on one or two of up to {MOST_FEATURES} inputs, by adjacent quintiles, a category or
    missing values. It must hold 1% to 50% of the observations and five expected {{events}}. Each has a binomial
    likelihood-ratio test, Bonferroni-adjusted. The most significant is shown, with up to two more that barely overlap
    it. Selection bias inflates the deviations shown.""",
    rule=RULE,
    scale=(0, 100),
)
def weak_slices(case: Case) -> Result:
    search = case.sample[slice_search]
    weak = [pocket for pocket in search.slices if broken(_status(case, pocket))]
    least_visible = _least_visible(case, search)
    if math.isnan(least_visible) and not weak:
        raise Undefined("there are too few {events} to search for weak sub-segments")
    searched = f"{plural(search.searched, 'sub-segment')} of {plural(search.features, 'input')}"
    if weak:
        summary = f"Of {searched}, the most significant deviation is {_described(case, weak[0])}."
        brief = f"the {_fault(case, weak[0])}"
    else:
        summary = f"None of {searched} is significantly miscalibrated."
        brief = ""
    return Result(
        _status(case, weak[0]) if weak else RULE.status(case, ratio=1, p=1),
        f"{summary} {_reach(case, least_visible)}",
        brief=brief,
        figure=Figure(label="Weak sub-segments", value=len(weak), style="count", threshold="0"),
        values={"searched": search.searched, "weak": len(weak), "least_visible_ratio": least_visible},
        tables=[_table(case, weak)],
        concerns=[_concern(case, pocket) for pocket in weak],
    )


def _status(case: Case, pocket: Slice) -> Status:
    return RULE.status(case, ratio=pocket.events / pocket.expected, p=pocket.p_value)


def _least_visible(case: Case, search: SliceSearch) -> float:
    expected, variance = QUOTED_SHARE * search.expected, QUOTED_SHARE * search.variance
    return least_visible_ratio(expected, variance, search.searched, case.limits["alpha"])


def _reach(case: Case, least_visible: float) -> str:
    typical = f"a sub-segment of average risk with {QUOTED_SHARE:.0%} of the observations"
    if math.isnan(least_visible):
        return f"There are too few {case.words.events} to detect miscalibration in {typical}."
    ratio = max(least_visible, case.limits["pass"].high or 1)
    return f"In {typical}, the search may miss an excess of under {ratio - 1:.0%}."


def _described(case: Case, pocket: Slice) -> str:
    counts = f"{case.events(pocket.events)} against {count(pocket.expected)} expected after recalibration"
    gap = f"{change(pocket.events / pocket.expected - 1)}, {p_is(pocket.p_value)}"
    return f"where {pocket.words}: {percent(pocket.n / case.sample.n)} of observations, with {counts} ({gap})"


def _fault(case: Case, pocket: Slice) -> str:
    return f"{direction(case, pocket.events - pocket.expected)} where {pocket.words}"


def _concern(case: Case, pocket: Slice) -> Concern:
    """It names no place, so the finding keeps its identifier if the next search draws the slice differently."""
    return Concern(
        Cause.SLICE,
        capital(_fault(case, pocket)),
        "Confirm this out of time, as it was found by data mining. If it holds, add the missing effect to the model.",
        evidence=f"{capital(_described(case, pocket))}.",
        subjects=[Subject(kind="feature", name=name, level=level) for name, level in pocket.levels.items()],
        understated=pocket.events > pocket.expected,
    )


def _table(case: Case, weak: Sequence[Slice]) -> Listing:
    return table(
        "slices",
        "Weak sub-segments, most significant first",
        column("slice", "Sub-segment", [pocket.words for pocket in weak]),
        column("n", "Count", [pocket.n for pocket in weak], "count"),
        column("events", capital(case.words.events), [pocket.events for pocket in weak], "count"),
        column("expected", "Expected", [pocket.expected for pocket in weak], "decimal1"),
        column("ratio", "Observed ÷ expected", [pocket.events / pocket.expected for pocket in weak], "decimal2"),
        column("z", "", [pocket.z for pocket in weak]),
        column("p_value", "Adjusted p", [pocket.p_value for pocket in weak], "p"),
        note=f"Expected {case.words.events} are after recalibrating the whole sample (intercept and slope).",
    )
