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
from validator.text import capital, change, count, p_is, percent, plural, with_article

QUOTED_SHARE = 0.05  # the size of the slice for which the search's reach is stated
RULE = Rule(
    [
        warns(Measure("ratio", "a slice's observed over expected {}").outside("pass"), ADJUSTED_P.under("alpha")),
        passes(),
    ],
    thresholds={"pass": {"at_least": 0.8, "at_most": 1.25}, "alpha": 0.01},
    strict={"alpha": 0.05},
)


@check(
    "weak_slices",
    "Weak slices",
    area="segments",
    order=6,
    needs=["probability", "features"],
    summaries=[slice_search],
    scope="deciding",
    never_fails=True,
    method=f"""The {{probability}} is first refitted to the sample's own level and slope, so that a general miss is
    no slice. Numbers are cut into fifths. A slice is a run of neighbouring fifths, the blanks, or one level of a
    category, alone or in a pair of features, with 1% to 50% of the observations and at least five expected
    {{events}}. Each is tested by the signed root of its binomial deviance, and its p-value is multiplied by the number
    of slices. Up to {MOST_FEATURES} features are searched. The strongest slice is shown, and up to two more that
    barely overlap it. Being picked as the worst overstates a slice's miss.""",
    rule=RULE,
    scale=(0, 100),
)
def weak_slices(case: Case) -> Result:
    search = case.sample[slice_search]
    weak = [pocket for pocket in search.slices if broken(_status(case, pocket))]
    least_visible = _least_visible(case, search)
    if math.isnan(least_visible) and not weak:
        raise Undefined("there are too few {events} for a search of slices to see anything")
    searched = f"{plural(search.searched, 'slice')} of {plural(search.features, 'input')}"
    if weak:
        summary = f"Among {searched}, the {case.words.probability} is most clearly wrong {_described(case, weak[0])}."
        brief = f"the {direction(case, weak[0].events - weak[0].expected)} where {weak[0].words}"
    else:
        summary = f"None of {searched} has {with_article(case.words.probability)} that is clearly wrong."
        brief = ""
    return Result(
        _status(case, weak[0]) if weak else RULE.status(case, ratio=1, p=1),
        f"{summary} {_reach(case, least_visible)}",
        brief=brief,
        figure=Figure(label="Weak slices", value=len(weak), style="count", threshold="0"),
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
    typical = f"a slice of {QUOTED_SHARE:.0%} of the observations, of average risk"
    if math.isnan(least_visible):
        return f"There are too few {case.words.events} to see any miss in {typical}."
    ratio = max(least_visible, case.limits["pass"].high or 1)
    return f"In {typical}, the search would usually see {ratio:.2f} times the expected {case.words.events}, or more."


def _described(case: Case, pocket: Slice) -> str:
    counts = f"{case.events(pocket.events)} against {count(pocket.expected)} expected"
    gap = f"{change(pocket.events / pocket.expected - 1)}, {p_is(pocket.p_value)}"
    return f"where {pocket.words}: {percent(pocket.n / case.sample.n)} of observations, with {counts} ({gap})"


def _concern(case: Case, pocket: Slice) -> Concern:
    """It names no place, so the finding keeps its identifier if the next search draws the slice differently."""
    return Concern(
        Cause.SLICE,
        capital(f"{direction(case, pocket.events - pocket.expected)} where {pocket.words}"),
        "Confirm it on another period, as it was found by a search. If it holds, add the missing term to the model.",
        evidence=f"{capital(_described(case, pocket))}.",
        subjects=[Subject(kind="feature", name=name, level=level) for name, level in pocket.levels.items()],
        understated=pocket.events > pocket.expected,
    )


def _table(case: Case, weak: Sequence[Slice]) -> Listing:
    return table(
        "slices",
        "Weak slices, strongest first",
        column("slice", "Slice", [pocket.words for pocket in weak]),
        column("n", "Count", [pocket.n for pocket in weak], "count"),
        column("events", capital(case.words.events), [pocket.events for pocket in weak], "count"),
        column("expected", "Expected", [pocket.expected for pocket in weak], "decimal1"),
        column("ratio", "Observed ÷ expected", [pocket.events / pocket.expected for pocket in weak], "decimal2"),
        column("z", "", [pocket.z for pocket in weak]),
        column("p_value", "Adjusted p", [pocket.p_value for pocket in weak], "p"),
        note="Expected is after refitting the whole sample's level and slope.",
    )
