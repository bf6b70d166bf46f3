"""Observed against expected events in each decile of the probability."""

import math

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import LEVELS, Cause
from validator.checks.rule import Measure, P, Rule, conservative, fails, inconclusive, passes, warns
from validator.checks.shared.cycle import moved_note
from validator.checks.shared.level import (
    CAUTION,
    FEW,
    against_expected,
    independent_events,
    need_probability,
    probability_axis,
)
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, column, series, table
from validator.errors import Undefined
from validator.results import Chart, Figure, Status
from validator.stats.bands import Bands
from validator.stats.calibration import HosmerLemeshow, merge_sparse, tolerance_p
from validator.summaries.cuts import score_cuts
from validator.summaries.cycle import moved_scores
from validator.summaries.evidence import SampleSummaries
from validator.summaries.scores import score_tally
from validator.text import capital, count, decimal, p_is, percent, plural

GROUPS = 10
REGROUPED = (
    "For confidentiality, the groups shown differ from those tested, and may not add up to the statistic. "
    f"{SHOWN_WITHOUT_PRIVACY}"
)
RULE = Rule(
    [
        inconclusive(P.within("pass"), FEW),
        passes(P.within("pass")),
        fails(Measure("tolerance_p", "the tolerance test's p {}").under("fail_alpha")),
        warns(),
    ],
    caps=[warns(FEW)],
    declared_caps=[warns(CAUTION, only=conservative)],
    thresholds={"pass": {"above": 0.05}, "tolerance": 0.25, "fail_alpha": 0.01},
    reads=["conservative", "calibration.philosophy", "calibration.correlation"],
)


@check(
    "hosmer_lemeshow",
    "Hosmer-Lemeshow test",
    area="calibration",
    order=2,
    needs=["probability"],
    summaries=[score_tally, score_cuts, moved_scores],
    method="""Observations are grouped by decile of the {probability} (type 7 quantiles, upper edges included, ties kept
    together). The statistic is Σ (O − E)² ÷ (E × (1 − E ÷ N)), with degrees of freedom equal to the number of groups,
    less 2 on the development sample. As any small error is significant in a large sample, a tolerance test separates
    warn from fail: it asks whether the statistic exceeds what the tolerated relative error in every group would cause
    (non-central chi-square, on groups merged to five expected {events}). With an asset correlation, a rejection is
    retested given each year's most likely systematic factor, and the better fit decides; the overall level is then
    tested only by observed against expected.""",
    rule=RULE,
)
def hosmer_lemeshow(case: Case) -> Result:
    need_probability(case)
    limits = case.limits
    groups, shown_groups = _groups(case.sample)
    regrouped = shown_groups is not groups
    test = independent = HosmerLemeshow(groups, fitted=case.sample.development)
    moved = case.sample[moved_scores]
    if moved and test.p_value not in limits["pass"]:
        given_years = HosmerLemeshow(moved.applied(groups), test.fitted)
        if given_years.statistic < test.statistic:
            test = given_years
            groups = test.groups
            shown_groups = moved.applied(shown_groups)
    cycle = "" if test is independent else f"{moved_note(case)} Without that, {p_is(independent.p_value)}."
    shown = HosmerLemeshow(shown_groups, fitted=case.sample.development)
    if test.df < 1:
        raise Undefined(f"ties leave {plural(len(groups), 'group')}, and a development sample needs three")
    beyond_tolerance_p = tolerance_p(groups, limits["tolerance"], test.parameters)
    large_miss = beyond_tolerance_p < limits["fail_alpha"]
    status = RULE.status(
        case,
        p=test.p_value,
        tolerance_p=beyond_tolerance_p,
        size=independent_events(case),
        cautious=conservative(case) and _errs_on_the_safe_side(case, groups),
    )
    threshold = str(limits["pass"])
    return Result(
        status,
        _summary(case, test, shown, status, large_miss),
        brief=f"{_finding(case, status, large_miss)} (Hosmer-Lemeshow {p_is(test.p_value)})",
        figure=Figure(label="Hosmer-Lemeshow p", value=test.p_value, style="p", threshold=threshold, headline=True),
        values={
            "statistic": test.statistic,
            "groups": len(groups),
            "df": test.df,
            "p_value": test.p_value,
            "p_value_fitted": HosmerLemeshow(groups, fitted=True).p_value,
            "p_value_external": HosmerLemeshow(groups, fitted=False).p_value,
            "tolerance_p": beyond_tolerance_p,
            **({"p_value_independent": independent.p_value} if moved else {}),
        },
        notes=[cycle, _freedom_note(test), _ties_note(case.sample, groups), _sparse_note(test)],
        tables=[_table(case, shown, regrouped, moved=bool(cycle))],
        charts=[_chart(case, shown_groups, moved=bool(cycle))],
        concerns=[_concern(case, test)],
    )


def _groups(sample: SampleSummaries) -> tuple[Bands, Bands]:
    """The groups that are tested, and the nearest ones that may be shown."""
    scores = sample.tally.pooled
    cuts = np.unique(scores.quantiles(GROUPS))
    edges = cuts[1:-1]
    if len(sample.bands(edges, expected=False)) <= 2:
        edges = cuts  # the lowest score keeps a group of its own
    floors = scores.floors_above(edges)
    tested = sample.bands(edges)
    if all(map(sample.cuts.allows, floors)):
        return tested, tested
    return tested, sample.bands(sample.cuts.floors_near(floors)[1:], closed="left")


def _errs_on_the_safe_side(case: Case, groups: Bands) -> bool:
    """Whether the groups that understate the risk, if there are any, do so within the tolerance."""
    merged = merge_sparse(groups)
    understated = merged[np.flatnonzero(merged.gap > 0)]
    if not len(understated):
        return True
    return tolerance_p(understated, case.limits["tolerance"]) >= case.limits["fail_alpha"]


def _summary(case: Case, test: HosmerLemeshow, shown: HosmerLemeshow, status: Status, large_miss: bool) -> str:
    freedom = f"{plural(test.df, 'degree')} of freedom"
    opening = f"The Hosmer-Lemeshow statistic is {decimal(test.statistic, 2)} on {freedom}, {p_is(test.p_value)}"
    if status == "pass":
        return f"{opening}: the test finds no evidence of miscalibration."
    if status == "inconclusive":
        return f"{opening}. With so few {case.words.events} the test is inconclusive."
    worst = int(shown.terms.argmax())
    counts = against_expected(case, shown.groups[[worst]])
    size = "clearly exceed" if large_miss else "are significant, but may be within"
    mean = f"a mean {case.words.probability} of {percent(shown.groups.mean_probability[worst])}"
    return (
        f"{opening}. The worst fit is in the group with {mean}: {counts}. Overall, the errors {size} the "
        f"tolerance of {case.limits['tolerance']:.0%}."
    )


def _finding(case: Case, status: Status, large_miss: bool) -> str:
    if status == "pass":
        return "no miscalibration is found across risk bands"
    if status == "inconclusive":
        return f"there are too few {case.words.events} to test calibration by risk band"
    if status == "fail" and large_miss:
        return f"the {case.words.probability} is materially miscalibrated"
    return f"the {case.words.probability} is miscalibrated in some risk bands"


def _freedom_note(test: HosmerLemeshow) -> str:
    other = HosmerLemeshow(test.groups, fitted=not test.fitted)
    if math.isnan(other.p_value):
        return ""
    basis = "in sample" if test.fitted else "out of sample"
    note = f"The test is {basis}, so it has {test.df} degrees of freedom."
    return note if p_is(other.p_value) == p_is(test.p_value) else f"{note} With {other.df}, {p_is(other.p_value)}."


def _ties_note(sample: SampleSummaries, groups: Bands) -> str:
    if len(groups) >= GROUPS:
        return ""
    scores = plural(sample.tally.pooled.distinct(), "distinct score")
    return (
        f"There are {len(groups)} groups, not {GROUPS}: equal scores stay together, "
        f"and the {count(sample.n)} observations have {scores}."
    )


def _sparse_note(test: HosmerLemeshow) -> str:
    if not test.sparse_groups:
        return ""
    return f"In {plural(test.sparse_groups, 'group')} an expected count is under five, so p is approximate."


def _concern(case: Case, test: HosmerLemeshow) -> Concern:
    tolerance = case.limits_of("calibration_level")["tolerance"]

    def miss_is_slight(groups: Bands) -> bool:
        return tolerance_p(groups, tolerance, test.parameters) >= case.limits["fail_alpha"]

    follows = LEVELS if miss_is_slight(test.groups.levelled()) else ()
    bands = f"{case.words.probability} bands"
    if miss_is_slight(test.groups):
        title = f"There are signs of miscalibration across {bands}"
        action = "The miscalibration is small or uncertain. Recalibrate if the next review finds it in the same bands."
        return Concern(Cause.FIT, title, action, follows=follows, minor=True)
    action = "Recalibrate by risk band, or re-specify the model."
    return Concern(Cause.FIT, f"The model is miscalibrated across {bands}", action, follows=follows)


def _mean_label(case: Case, moved: bool) -> str:
    return f"{case.words.probability} given the year" if moved else f"Mean {case.words.probability}"


def _table(case: Case, test: HosmerLemeshow, regrouped: bool, moved: bool) -> Listing:
    words = case.words
    groups = test.groups
    return table(
        "groups",
        "Hosmer-Lemeshow groups, safest first",
        column("group", "Group", range(1, len(groups) + 1)),
        column("n", "Count", groups.n, "count"),
        column("mean_pd", _mean_label(case, moved), groups.mean_probability, "percent"),
        column("rate", f"{capital(words.event)} rate", groups.rate, "percent"),
        column("observed", capital(words.events), groups.events, "count"),
        column("expected", f"Expected {words.events}", groups.expected, "decimal1"),
        column("observed_non_events", capital(words.non_events), groups.others, "count"),
        column("expected_non_events", f"Expected {words.non_events}", groups.n - groups.expected, "decimal1"),
        column("chi2", "Chi-square", test.terms, "decimal2"),
        note=REGROUPED if regrouped else "",
    )


def _chart(case: Case, groups: Bands, moved: bool) -> Chart:
    low, high = groups.rate_interval()
    means = groups.mean_probability
    ends = [means.min(), means.max()]
    return Chart(
        name="calibration",
        headline=True,
        title="Calibration by group, with 95% intervals",
        x=probability_axis(_mean_label(case, moved), means),
        y=probability_axis(f"Observed {case.words.event} rate", means),
        series=[
            series(means, groups.rate, low, high, kind="points"),
            series(ends, ends, label="Perfect", kind="reference"),
        ],
    )
