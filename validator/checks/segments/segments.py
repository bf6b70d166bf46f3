"""Discrimination and calibration in each segment."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import numpy as np

from validator.batches.groupings import Grouping
from validator.batches.rows import OTHER
from validator.checks.base import EVERY_OUTCOME, Case, Concern, Result, check
from validator.checks.causes import Cause
from validator.checks.rule import Measure, broken, warns
from validator.checks.shared.backtest import (
    LEVEL_RULE,
    PARTS_METHOD,
    RANKING_METHOD,
    RANKING_RULE,
    Backtest,
    Part,
    backtest,
    need_groups_apart,
    with_ranking,
)
from validator.checks.shared.cycle import correlation_of, cycle_note, shocks_of
from validator.checks.shared.level import CORRELATION, PART_IS_OFF, gap_rule
from validator.checks.shared.presenter import BY_SEGMENT, Presenter
from validator.checks.tables import column, series
from validator.config.thresholds import Limit
from validator.errors import Undefined
from validator.outcomes.kind import Groups
from validator.results import Axis, Cell, Chart, Guide, Status
from validator.stats.bands import Bands
from validator.stats.basics import Z95, holm, ratio
from validator.stats.cycle import Shocks
from validator.stats.discrimination import mean_auc
from validator.summaries.breakdowns import segment_groups
from validator.summaries.cycle import moved_segments, year_sums
from validator.summaries.exposure.largest import LARGEST
from validator.summaries.scores import score_tally
from validator.text import capital, listing, named

DRAWN = 14
IN_FULL = 5_000  # rows of the table, gravest first. Beyond them, one that breaks no rule has only these:
CHIEF_KEYS = ("column", "level", "n", "events", "expected", "mean_actual", "mean_predicted", "auc", "status")
SHORT_ROWS = f"Beyond the first {IN_FULL:,} rows, segments within tolerance have only their main figures."
GIVEN_THE_YEAR = (
    "The economy moves all segments together, so each is also tested after allowing for the year's economy."
)
OFF_GIVEN_THE_YEAR = warns(
    Measure("own_gap", "deviation net of the year's economy {}", "%").at_least("tolerance"),
    Measure("own_p", "its adjusted p {}").under("alpha"),
    only=lambda case: case.config.calibration.assumed_correlation and correlation_of(case),
)
# They hold half of the money, so their miss is the book's, and is not one chance among many.
LARGEST_ARE_SHORT = warns(
    Measure("largest_excess", "understatement in the largest loans {}", "%").at_least("fail_tolerance"),
    Measure("plain_p", "unadjusted p {}").under(0.05),
    only=lambda case: case.config.exposure,
)
RULE = replace(LEVEL_RULE, clauses=gap_rule(PART_IS_OFF, OFF_GIVEN_THE_YEAR, LARGEST_ARE_SHORT, of_parts=True).clauses)


@check(
    "segments",
    "Performance by segment",
    area="segments",
    order=1,
    needs=["parts"],
    outcomes=EVERY_OUTCOME,
    summaries=[score_tally, segment_groups, moved_segments, year_sums],
    method=f"""Each segment is tested separately, as opposite errors can cancel in the total. Missing values form a
    segment. With exposures, so do the largest loans, which make up half of the exposure. {PARTS_METHOD}
    {RANKING_METHOD}""",
    rule=[RULE, RANKING_RULE],
    thresholds=CORRELATION,
)
def segments(case: Case) -> Result:
    by_column = case.sample.segments
    need_groups_apart(case, *(Grouping("segment", name) for name in by_column))
    groups = Groups.chain(list(by_column.values()))
    parts = [Part(level, name) for name, own in by_column.items() for level in own.levels]
    shocks = [shocks_of(case, Grouping("segment", name), own.levels, own.bands) for name, own in by_column.items()]
    given_year = _given_the_year(case, parts, groups.bands)
    are_largest = [part == Part(LARGEST, case.config.size_segment) for part in parts]
    figures = {**given_year, "largest_excess": np.where(are_largest, groups.bands.gap, np.nan)}
    tested = with_ranking(backtest(case, RULE, parts, groups.bands, Shocks.chain(shocks), **figures), groups)
    shown = Presenter(tested, BY_SEGMENT)
    own = [column("p_given_year", "p net of economy", given_year["own_p"], "p")] if case.sample[moved_segments] else []
    full = shown.table("segments", "Performance by segment", *own, most_rows=25, note=GIVEN_THE_YEAR if own else "")
    return shown.result(
        tables=[replace(full, rows=[*full.rows[:IN_FULL], *map(_shortened, full.rows[IN_FULL:])])],
        charts=list(_charts(shown)),
        concerns=[_placed(tested, concern) for concern in shown.concerns()],
        notes=[cycle_note(case), *(_other_note(case, name) for name in by_column), SHORT_ROWS * (len(parts) > IN_FULL)],
    )


def _given_the_year(case: Case, parts: Sequence[Part], bands: Bands) -> dict[str, Any]:
    """The test again, with each PD moved to its year's likeliest economy. A gap counts as far as both tests show it."""
    moved = case.sample[moved_segments]
    if moved is None:
        return {"own_gap": np.nan, "own_p": np.nan}
    expected = [moved[part.column][part.level] for part in parts]
    test = bands.expecting(ratio(expected, bands.n)).level_test(case.sample.whole, np.zeros(len(bands)))
    return {"own_gap": np.minimum(np.abs(bands.gap), test.gap * np.sign(bands.gap)), "own_p": holm(test.p_value)}


def _other_note(case: Case, column: str) -> str:
    pooling = case.sample.published_levels.poolings[Grouping("segment", column)]
    if OTHER not in pooling.names.values():
        return ""
    held = listing(pooling.taken_in, 4)
    if len(pooling.taken_in) == len(pooling.names):
        return f"For {named(column)}, {OTHER} holds {held}, merged for confidentiality."
    small = "the segments that are too small to show"
    return f"For {named(column)}, {OTHER} holds {f'{held} together with {small}' if held else small}."


def _shortened(row: dict[str, Cell]) -> dict[str, Cell]:
    """A test's own status stays where it is not the row's, so that a later review knows what was judged."""
    if broken(cast(Status, row["status"])):
        return row
    kept = [*CHIEF_KEYS, *(key for key in ("auc_status", "level_status") if row[key] != row["status"])]
    return {key: row[key] for key in kept if key in row}


def _charts(shown: Presenter) -> Iterator[Chart]:
    tested, test = shown.tested, shown.tested.test
    rows = sorted(tested.gravest()[:DRAWN])
    several_columns = len(shown.case.sample.segments) > 1
    categories = [shown.name(row) if several_columns else tested.parts[row].level for row in rows]

    def chart(name: str, label: str, statuses: Sequence[Status], **content: Any) -> Chart:
        return Chart(
            name=name,
            title=f"{label} by segment, with 95% intervals",
            x=Axis(label=""),
            y=Axis(label=label),
            categories=categories,
            horizontal=True,
            headline=any(map(broken, statuses)),
            **content,
        )

    yield chart(
        "segment_auc", capital(tested.terms.ranking), tested.ranking, series=shown.auc_series(rows, "points", "points")
    )
    if np.isfinite(test.predicted).any():
        ratios = (1 + test.over_predicted(mean)[rows] for mean in (test.observed, test.low, test.high))
        points = series(range(len(rows)), *ratios, kind="points")
        guide = Guide(axis="y", value=1, label="As expected")
        yield chart("segment_level", tested.terms.ratio, tested.level, series=[points], guides=[guide])


def _placed(tested: Backtest, concern: Concern) -> Concern:
    """A pool says what it holds. Poor ranking accounts for the whole sample's only if the other segments rank well."""
    segment = concern.subjects[0]
    if segment.level == OTHER:
        concern = replace(concern, evidence=f"{concern.evidence} {_other_note(tested.case, segment.name)}")
    if concern.cause == Cause.SEGMENT_RANKING:
        return replace(concern, leads=_rest_ranks_well(tested, segment.name))
    return concern


def _rest_ranks_well(tested: Backtest, column: str) -> bool:
    """Whether the column's other segments meet the whole sample's line, and have kept their AUC of development."""
    case, development = tested.case, tested.case.evidence.development
    statuses = zip(tested.parts, tested.ranking, strict=True)
    sound = [part.level for part, status in statuses if part.column == column and not broken(status)]
    now = mean_auc(case.sample.segments[column].select(sound).aucs)
    line = case.limits_of(case.type.ranking_check).get("pass", Limit({"above": 0.5}))
    before = math.nan
    if development:
        with suppress(Undefined):
            before = mean_auc(development.segments[column].select(sound).aucs).value
    fall = before - now.value
    has_fallen = fall > 0.1 * (before - 0.5) and fall > Z95 * math.sqrt(now.variance)
    return now.value in line and not has_fallen
