"""Discrimination and calibration in each segment."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from validator.batches.groupings import Grouping
from validator.batches.rows import OTHER
from validator.checks.base import Case, CheckTexts, Concern, Result, check
from validator.checks.causes import LEVELS, RANKING, Cause
from validator.checks.shared.breakdown import BREAKDOWN, Breakdown, breakdown, development_auc, need_groups_apart
from validator.checks.shared.chance import STRICT_ALPHA
from validator.checks.shared.level import direction, with_those_apart
from validator.checks.shared.yardsticks import Yardstick, for_every_kind, yardstick
from validator.checks.shared.yardsticks.binary import BinaryYardstick
from validator.checks.statuses import broken, worst
from validator.checks.tables import Listing, column, series, table
from validator.outcomes.groups import Groups
from validator.results import Axis, Cell, Chart, Guide, Status, Subject
from validator.stats.cycle import Shocks
from validator.summaries.breakdowns import segment_groups
from validator.summaries.cycle import moved_segments
from validator.summaries.scores import score_tally
from validator.text import capital, listing, named, plural

SHOWN = 25
DRAWN = 14
IN_FULL = 5_000  # rows of the table, gravest first. Beyond them, one that breaks no rule has only these:
CHIEF_KEYS = ("column", "level", "n", "events", "expected", "mean_actual", "mean_predicted", "auc", "status")
SHORT_ROWS = f" Beyond the first {IN_FULL:,} rows, one that breaks no rule has only its chief figures."
APART_METHOD = """ A row that an asset correlation excuses still warns if it misses both as it stands and given each
year's likeliest factor."""
APART = (
    "A good or bad year moves all segments together. So one that still misses, given the year that the whole sample "
    "had, warns, with the p-value of that miss. The intervals drawn leave the cycle out."
)
MOST_TRACED = 40  # segments with one kind of fault that are each compared with the rest


def _texts(stick: type[Yardstick]) -> CheckTexts:
    method = f"Each level of each segment column gets {stick.breakdown.method} Blanks form a level. "
    method += "Errors in opposite directions can cancel in the total and show only here."
    if stick is BinaryYardstick:
        method += APART_METHOD
    return CheckTexts(method, stick.breakdown.rule)


@check(
    "segments",
    "Performance by segment",
    area="segments",
    order=1,
    needs=["segments"],
    summaries=[score_tally, segment_groups, moved_segments],
    thresholds=BREAKDOWN,
    strict=STRICT_ALPHA,
    **for_every_kind(_texts),
)
def segments(case: Case) -> Result:
    by_column = case.sample.segments
    need_groups_apart(case, *(Grouping("segment", name) for name in by_column))
    shocks = [yardstick(case).shocks(Grouping("segment", name), groups) for name, groups in by_column.items()]
    known = [one for one in shocks if one is not None]
    judged = breakdown(case, Groups.chain(list(by_column.values())), Shocks.chain(known) if known else None)
    judged = _with_those_apart_from_the_cycle(judged)
    subjects = [
        Subject(kind="segment", name=name, level=level) for name, groups in by_column.items() for level in groups.levels
    ]
    names = [_name(segment) for segment in subjects]
    return judged.result(
        "segment",
        names,
        tables=[_table(judged, subjects)],
        charts=_charts(judged, names if len(by_column) > 1 else judged.groups.levels),
        concerns=list(_concerns(judged, subjects)),
        more_notes=[APART if judged.level.apart else "", *(_other_note(case, name) for name in by_column)],
    )


def _with_those_apart_from_the_cycle(judged: Breakdown) -> Breakdown:
    sample = judged.case.sample
    moved = sample[moved_segments]
    if moved is None:
        return judged
    expected = np.array([moved[column][level] for column, groups in sample.segments.items() for level in groups.levels])
    return replace(judged, level=with_those_apart(judged.case, judged.groups.bands, judged.level, expected))


def _other_note(case: Case, column: str) -> str:
    pooling = case.sample.published_levels.poolings[Grouping("segment", column)]
    if OTHER not in pooling.names.values():
        return ""
    held = listing(pooling.taken_in, 4)
    if len(pooling.taken_in) == len(pooling.names):
        return f"For {named(column)}, {OTHER} holds {held}, which apart would tell of a few borrowers."
    small = "the levels that are too small to show"
    return f"For {named(column)}, {OTHER} holds {f'{held} together with {small}' if held else small}."


def _name(segment: Subject) -> str:
    return f"{named(segment.name)} = {segment.level}"


def _table(judged: Breakdown, subjects: Sequence[Subject]) -> Listing:
    too_long = len(subjects) > SHOWN
    several_columns = len(judged.case.sample.segments) > 1
    full = table(
        "segments",
        "Performance by segment, worst first" if too_long else "Performance by segment",
        column("column", "Column" if several_columns else "", [named(segment.name) for segment in subjects]),
        column("level", "Level" if several_columns else named(subjects[0].name), judged.groups.levels),
        *judged.columns(),
        order=judged.gravest() if too_long else None,
        most_rows=SHOWN,
        note=judged.note() + (SHORT_ROWS if len(subjects) > IN_FULL else ""),
    )
    return replace(full, rows=[*full.rows[:IN_FULL], *map(_shortened, full.rows[IN_FULL:])])


def _shortened(row: dict[str, Cell]) -> dict[str, Cell]:
    """A test's own status stays where it is not the row's, so that a later review knows what was judged."""
    if broken(cast(Status, row["status"])):
        return row
    kept = [*CHIEF_KEYS, *(key for key in ("auc_status", "level_status") if row[key] != row["status"])]
    return {key: row[key] for key in kept if key in row}


def _charts(judged: Breakdown, labels: Sequence[str]) -> list[Chart]:
    rows = sorted(judged.gravest()[:DRAWN])
    categories = [labels[row] for row in rows]
    charts = [_auc_chart(judged, rows, categories)]
    if judged.stick.has_level:
        charts.append(_level_chart(judged, rows, categories))
    return charts


def _auc_chart(judged: Breakdown, rows: list[int], categories: list[str]) -> Chart:
    return Chart(
        name="segment_auc",
        title=f"{capital(judged.stick.ranking)} by segment, with 95% intervals",
        x=Axis(label=""),
        y=Axis(label=capital(judged.stick.ranking)),
        categories=categories,
        series=[judged.auc_series(rows, kind="points"), judged.implied_series(rows, kind="points")],
        horizontal=True,
        headline=any(map(broken, judged.ranking)),
    )


def _level_chart(judged: Breakdown, rows: list[int], categories: list[str]) -> Chart:
    ratios = 1 + judged.groups.bands.gap[rows]
    return Chart(
        name="segment_level",
        title=f"{judged.stick.level_ratio} by segment, with 95% intervals",
        x=Axis(label=""),
        y=Axis(label=judged.stick.level_ratio),
        categories=categories,
        series=[series(range(len(rows)), ratios, judged.level.low[rows], judged.level.high[rows], kind="points")],
        guides=[Guide(axis="y", value=1, label="As expected")],
        horizontal=True,
        headline=any(map(broken, judged.level.statuses)),
    )


def _concerns(judged: Breakdown, subjects: Sequence[Subject]) -> Iterator[Concern]:
    """A segment that is off in both ranking and level gives one of each."""
    tests = [
        (judged.ranking, _ranking_concern, "The score ranks poorly"),
        (judged.level.statuses, _level_concern, f"The {judged.case.words.probability} is off"),
    ]
    for statuses, concern_of, fault in tests:
        off = judged.off(statuses)
        yield from (concern_of(judged, subjects, row) for row in off[:MOST_TRACED])
        if further := off[MOST_TRACED:]:
            yield replace(
                concern_of(judged, subjects, further[0]),
                title=f"{fault} in {plural(len(further), 'further segment')}",
                where=plural(len(further), "further segment"),
                status=worst(statuses[row] for row in further),
                subjects=[subjects[row] for row in further],
                leads=False,
            )


def _same_column(subjects: Sequence[Subject], row: int) -> list[int]:
    return [other for other, subject in enumerate(subjects) if subject.name == subjects[row].name]


def _place(segment: Subject) -> str:
    return f"{named(segment.name)}={segment.level}"


def _evidence(case: Case, segment: Subject, fault: str) -> str:
    pool = _other_note(case, segment.name) if segment.level == OTHER else ""
    return f"The segment {_name(segment)} has {fault}. {pool}".strip()


def _ranking_concern(judged: Breakdown, subjects: Sequence[Subject], row: int) -> Concern:
    segment = subjects[row]
    same_column = _same_column(subjects, row)
    at_fault = {row, *(other for other in same_column if judged.short[other])}
    development = judged.case.evidence.development
    sound_levels = [judged.groups.levels[other] for other in same_column if other not in at_fault]
    sound_in_development = development.segments[segment.name].select(sound_levels) if development else None
    auc_before = development_auc(judged.case, sound_in_development)
    stands_out = judged.ranking_stands_out([row], same_column)
    return Concern(
        Cause.SEGMENT_RANKING,
        f"The score ranks poorly for {_name(segment)}",
        "Check the inputs for this segment. Restrict the model's use there, or build it a model of its own.",
        where=_place(segment),
        evidence=_evidence(judged.case, segment, judged.describe_ranking(row)),
        status=judged.ranking[row],
        follows=() if stands_out else RANKING,
        leads=stands_out and judged.rest_ranks_well(at_fault, same_column, auc_before),
        subjects=[segment],
    )


def _level_concern(judged: Breakdown, subjects: Sequence[Subject], row: int) -> Concern:
    segment = subjects[row]
    same_column = _same_column(subjects, row)
    gap = judged.groups.bands.gap[row]
    stands_out = judged.level_stands_out([row], same_column)
    remedy = "recalibrate it or add a margin" if gap > 0 else "recalibrate it or record the overstatement as intended"
    return Concern(
        Cause.SEGMENT_LEVEL,
        capital(f"{direction(judged.case, gap)} for {_name(segment)}"),
        f"Put the segment under watch, and {remedy} if the gap persists.",
        where=_place(segment),
        evidence=_evidence(judged.case, segment, judged.describe_level(row)),
        status=judged.level.statuses[row],
        follows=() if stands_out else LEVELS,
        leads=stands_out and judged.misses_as_the_whole_does(row) and judged.rest_is_level(same_column),
        subjects=[segment],
        understated=bool(gap > 0),
    )
