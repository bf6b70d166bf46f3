"""Rating overrides: how many there are, how the upgraded and the downgraded did, and what they add to the ranking."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import LEVELS, Cause
from validator.checks.rule import (
    Measure,
    P,
    Rule,
    broken,
    inconclusive,
    informs,
    is_judged,
    of_table,
    passes,
    warns,
    worst,
)
from validator.checks.shared.backtest import Backtest, Part, backtest
from validator.checks.shared.level import CORRELATION, PART_RULE, caution_hint, direction
from validator.checks.shared.presenter import backtest_columns, backtest_note
from validator.checks.tables import SHOWN_WITHOUT_PRIVACY, Listing, column, table
from validator.results import Figure
from validator.summaries.grades import KEPT, Overrides, grade_auc, overrides
from validator.summaries.scores import score_tally
from validator.text import capital, count, p_is, percent, plural

NAMES = ("upgraded", "downgraded", "unchanged")
DIRECTION_RULE = replace(PART_RULE, name="Calibration of upgrades and of downgrades")
RANKING_RULE = Rule(
    [
        warns(Measure("loss", "the AUC lost by overriding {}").at_least(0.01), P.under(0.05)),
        passes(Measure("limit", "that loss's 95% upper bound {}").under(0.025)),
        inconclusive(),
    ],
    name="AUC",
)
RATE_RULE = Rule(
    [warns(Measure("rate", "the share overridden {}", "%").outside("pass")), informs()],
    thresholds={"pass": {"at_most": 1.0}},
    name="Override rate",
    only=lambda case: 1 not in case.limits["pass"],  # no regulator gives a limit, so it is the bank's to set
)
ACTION = (
    "Review the reasons for overrides and who may approve them, and restrict those that the outcomes do not support."
)


@check(
    "rating_overrides",
    "Rating overrides",
    area="grades",
    order=5,
    needs=["overrides"],
    summaries=[score_tally, grade_auc, overrides],
    method="""An override is a final grade that differs from the model's. Upgrades and downgrades are each back-tested
    against their final {probability}. {level_test} The AUCs of the final grades and of the model's are compared by
    DeLong's paired test (two-sided). Upper bounds are one-sided.""",
    rule=[DIRECTION_RULE, RANKING_RULE, RATE_RULE],
    thresholds=CORRELATION,
)
def rating_overrides(case: Case) -> Result:
    found = case.sample[overrides]
    upgraded, downgraded, _ = found.directions.n
    if not upgraded + downgraded:
        return replace(_rate_result(case, found), values={"rate": 0, **_ranking_result(case, found).values})
    parts = [_rate_result(case, found), _directions_result(case, found), _ranking_result(case, found)]
    return Result(
        worst(part.status for part in parts),
        " ".join(part.summary for part in parts if part.summary),
        brief="; ".join(part.brief for part in parts if part.brief),
        figure=parts[0].figure,
        values={key: value for part in parts for key, value in part.values.items()},
        tables=[*parts[1].tables, _notches_table(found)],
        notes=parts[0].notes,
        concerns=[concern for part in parts if broken(part.status) for concern in part.concerns],
    )


def _rate_result(case: Case, found: Overrides) -> Result:
    upgraded, downgraded, _ = found.directions.n
    graded = found.counts.sum()
    rate = (upgraded + downgraded) / graded
    status = RATE_RULE.status(case, rate=rate)
    brief = f"{percent(rate)} of ratings are overridden" if rate else "no rating is overridden"
    moves = f": {count(upgraded)} upgraded and {count(downgraded)} downgraded" if rate else ""
    limit = f"{case.limits['pass']:%}" if RATE_RULE.only(case) else ""
    action = "Find what information the overrides use that the model lacks, and add it to the model."
    evidence = f"{capital(brief)}. Threshold to pass: {limit}."
    blank = f"A missing model grade counts as no override ({plural(found.blank, 'row')})."
    return Result(
        status,
        f"{capital(brief)}{moves}.",
        brief=brief,
        figure=Figure(label="Ratings overridden", value=rate, style="percent", threshold=limit),
        values={"rate": rate, "overridden": upgraded + downgraded, "upgraded": upgraded, "downgraded": downgraded},
        notes=[blank if found.blank else ""],
        concerns=[
            Concern(Cause.OVERRIDE_RATE, "Too many ratings are overridden", action, evidence=evidence, status=status)
        ],
    )


def _directions_result(case: Case, found: Overrides) -> Result:
    shown = found.directions.each(lambda sums: np.where(found.withheld, 0, sums[:KEPT]))
    sums = shown.with_design_effect(case.sample.effects.level)
    tested = backtest(case, DIRECTION_RULE, list(map(Part, NAMES[:KEPT])), sums)
    judged = [row for row, status in enumerate(tested.level) if is_judged(status)]
    status = of_table(tested.level)
    doubt = "the data cannot confirm their {probability}" if status == "inconclusive" else ""
    return Result(
        status,
        " ".join(_outcomes(tested, row) for row in judged),
        brief="; ".join(_fault(tested, row) for row in tested.off()) or case.in_words(doubt),
        tables=[_directions_table(found, tested)],
        concerns=list(_level_concerns(found, tested)),
    )


def _ranking_result(case: Case, found: Overrides) -> Result:
    gain = found.auc_gain
    if np.isnan(gain.variance):
        return Result("not_assessed", "")
    after = case.sample[grade_auc].value
    before = after - gain.value
    status = RANKING_RULE.status(case, loss=-gain.value, p=gain.p_value, limit=gain.one_sided_margin - gain.value)
    summary = f"Overrides move the AUC of the grades from {before:.3f} to {after:.3f}, {p_is(gain.p_value)}."
    return Result(
        status,
        summary,
        brief="overrides weaken discrimination" if broken(status) else "",
        values={"auc_before": before, "auc_after": after, "auc_p": gain.p_value},
        concerns=[Concern(Cause.OVERRIDES, "Overrides weaken discrimination", ACTION, evidence=summary, status=status)],
    )


def _outcomes(tested: Backtest, row: int) -> str:
    return f"The {NAMES[row]} have {tested.describe_level([row])}."


def _fault(tested: Backtest, row: int) -> str:
    return f"{direction(tested.case, tested.test.gap[row])} among the {NAMES[row]}"


def _level_concerns(found: Overrides, tested: Backtest) -> Iterator[Concern]:
    """A direction that only shares a miss of the whole book is filed under it."""
    case = tested.case
    with_the_rest = replace(tested, parts=list(map(Part, NAMES)), sums=found.directions)
    for row in tested.off():
        gap, differs = tested.test.gap[row], with_the_rest.differs_from_the_whole([row])
        yield Concern(
            Cause.OVERRIDES,
            capital(_fault(tested, row)),
            ACTION,
            evidence=_outcomes(tested, row),
            status=tested.level[row],
            hint=caution_hint(case, gap),
            follows=() if differs else LEVELS,
            leads=differs,
            minor=bool(gap < 0 and case.config.conservative),
        )


def _directions_table(found: Overrides, tested: Backtest) -> Listing:
    own = [column("n", "Count", found.directions.n[:KEPT], "count")]
    if found.has_withheld:
        events, expected = np.where(found.withheld, np.nan, [tested.sums.events, tested.sums.expected])
        own.append(column("events", capital(tested.case.words.events), events, "count"))
        own.append(column("expected", "Expected" if np.isfinite(expected).any() else "", expected, "decimal1"))
    withheld = (
        f" A dash marks outcomes suppressed for confidentiality. {SHOWN_WITHOUT_PRIVACY}" if found.has_withheld else ""
    )
    return table(
        "directions",
        f"Back-test of overridden ratings, against the final {tested.case.words.probability}",
        column("direction", "Override", NAMES[:KEPT]),
        *backtest_columns(tested, *own),
        note=(backtest_note(tested) + withheld).strip(),
    )


def _notches_table(found: Overrides) -> Listing:
    counts = found.counts
    notches = [step for step in range(1, len(counts)) if counts.trace(step) + counts.trace(-step)]
    return table(
        "notches",
        "Overrides by the number of grades moved",
        column("notches", "Notches", notches, "count"),
        column("upgraded", "Upgraded", [counts.trace(-step) for step in notches], "count"),
        column("downgraded", "Downgraded", [counts.trace(step) for step in notches], "count"),
        column(
            "share",
            "Share of ratings",
            [(counts.trace(step) + counts.trace(-step)) / counts.sum() for step in notches],
            "percent",
        ),
    )
