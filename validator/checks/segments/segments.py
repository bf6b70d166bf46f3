"""Discrimination and calibration in each segment."""

from collections.abc import Sequence
from dataclasses import replace

from validator.batches.groupings import Grouping
from validator.batches.rows import OTHER
from validator.checks.base import Case, Concern, Result, check
from validator.checks.causes import LEVELS, RANKING, Cause
from validator.checks.shared.breakdown import (
    BREAKDOWN,
    BREAKDOWN_RULE,
    Breakdown,
    auc_guides,
    breakdown,
    development_auc,
)
from validator.checks.shared.level import broken, direction
from validator.checks.tables import Listing, column, series, table
from validator.config.spelling import name_key
from validator.outcomes.groups import Groups
from validator.results import Axis, Chart, Guide, Subject
from validator.summaries.breakdowns import segment_groups
from validator.summaries.scores import score_tally
from validator.text import capital

SHOWN = 25
DRAWN = 14
MOST_CONCERNS = 40


@check(
    "segments",
    "Performance by segment",
    area="segments",
    order=1,
    needs=["segments"],
    summaries=[score_tally, segment_groups],
    method="""Each level of each segment column gets its own AUC and its own test of observed against expected
    {events}, as the whole sample does. Blanks form a level. Errors in opposite directions can cancel in the total and
    show only here. A segment's narrower range of risk often lowers its AUC without any fault in the model.""",
    rule=BREAKDOWN_RULE,
    thresholds=BREAKDOWN,
)
def segments(case: Case) -> Result:
    by_column = {name: _rankable(case, name, groups) for name, groups in case.sample.segments.items()}
    judged = breakdown(case, Groups.chain(list(by_column.values())))
    subjects = [
        Subject(kind="segment", name=name, level=level) for name, groups in by_column.items() for level in groups.levels
    ]
    names = [_name(segment) for segment in subjects]
    return judged.result(
        "segment",
        names,
        tables=[_table(judged, subjects)],
        charts=_charts(judged, names if len(by_column) > 1 else judged.groups.levels),
        concerns=[_concern(judged, subjects, row) for row in judged.off()[:MOST_CONCERNS]],
        more_notes=[_other_note(case, name) for name in by_column],
    )


def _rankable(case: Case, name: str, groups: Groups) -> Groups:
    """Without AUCs where the levels are cut from the score itself, which leaves it nothing to rank within them."""
    is_grade = case.config.grade is not None and name_key(case.config.grade.column) == name_key(name)
    all_tied = len(groups.levels) > 1 and all(auc.tied == auc.pairs for auc in groups.aucs if auc)
    if is_grade or all_tied:
        return replace(groups, aucs=[None] * len(groups.levels))
    return groups


def _other_note(case: Case, column: str) -> str:
    pooling = case.sample.published_levels.poolings[Grouping("segment", column)]
    if OTHER not in pooling.names.values():
        return ""
    small = "the levels that are too small to show"
    held = f"{pooling.taken_in} together with {small}" if pooling.taken_in else small
    return f"For {column}, {OTHER} holds {held}."


def _name(segment: Subject) -> str:
    return f"{segment.name} = {segment.level}"


def _table(judged: Breakdown, subjects: Sequence[Subject]) -> Listing:
    too_long = len(subjects) > SHOWN
    several_columns = len(judged.case.sample.segments) > 1
    return table(
        "segments",
        "Performance by segment, worst first" if too_long else "Performance by segment",
        column("column", "Column" if several_columns else "", [segment.name for segment in subjects]),
        column("level", "Level" if several_columns else subjects[0].name, judged.groups.levels),
        *judged.columns(),
        order=judged.gravest() if too_long else None,
        most_rows=SHOWN,
        note=judged.note(),
    )


def _charts(judged: Breakdown, labels: Sequence[str]) -> list[Chart]:
    rows = sorted(judged.gravest()[:DRAWN])
    categories = [labels[row] for row in rows]
    charts = [_auc_chart(judged, rows, categories)]
    if judged.case.sample.tally.scale.has_probability:
        charts.append(_level_chart(judged, rows, categories))
    return charts


def _auc_chart(judged: Breakdown, rows: list[int], categories: list[str]) -> Chart:
    return Chart(
        name="segment_auc",
        title="AUC by segment, with 95% intervals",
        x=Axis(label=""),
        y=Axis(label="AUC"),
        categories=categories,
        series=[judged.auc_series(rows, kind="points")],
        guides=auc_guides(judged.case),
        horizontal=True,
    )


def _level_chart(judged: Breakdown, rows: list[int], categories: list[str]) -> Chart:
    ratios = 1 + judged.groups.bands.gap[rows]
    return Chart(
        name="segment_level",
        title="Observed ÷ expected by segment, with 95% intervals",
        x=Axis(label=""),
        y=Axis(label="Observed ÷ expected"),
        categories=categories,
        series=[series(range(len(rows)), ratios, judged.level.low[rows], judged.level.high[rows], kind="points")],
        guides=[Guide(axis="y", value=1, label="As expected")],
        horizontal=True,
    )


def _concern(judged: Breakdown, subjects: Sequence[Subject], row: int) -> Concern:
    """About its ranking if that is poor, and otherwise about its level."""
    segment = subjects[row]
    same_column = [other for other, subject in enumerate(subjects) if subject.name == segment.name]
    make = _ranking_concern if broken(judged.ranking[row]) else _level_concern
    pool = _other_note(judged.case, segment.name) if segment.level == OTHER else ""
    return replace(
        make(judged, segment, row, same_column),
        where=f"{segment.name}={segment.level}",
        evidence=f"The segment {_name(segment)} has {judged.describe(row)}. {pool}".strip(),
        status=judged.statuses[row],
        subjects=[segment],
    )


def _ranking_concern(judged: Breakdown, segment: Subject, row: int, same_column: Sequence[int]) -> Concern:
    development = judged.case.evidence.development
    sound_levels = [judged.groups.levels[other] for other in same_column if not broken(judged.ranking[other])]
    sound_in_development = development.segments[segment.name].select(sound_levels) if development else None
    auc_before = development_auc(judged.case, sound_in_development)
    stands_out = judged.ranking_stands_out([row], same_column)
    return Concern(
        Cause.SEGMENT_RANKING,
        f"The score ranks poorly for {_name(segment)}",
        "Check the inputs for this segment. Restrict the model's use there, or build it a model of its own.",
        follows=() if stands_out else RANKING,
        leads=stands_out and judged.rest_ranks_well(same_column, auc_before),
    )


def _level_concern(judged: Breakdown, segment: Subject, row: int, same_column: Sequence[int]) -> Concern:
    fault = direction(judged.case, judged.groups.bands.gap[row])
    stands_out = judged.level_stands_out([row], same_column)
    return Concern(
        Cause.SEGMENT_LEVEL,
        capital(f"{fault} for {_name(segment)}"),
        "Put the segment under watch, and recalibrate it or add a margin if the gap persists.",
        follows=() if stands_out else LEVELS,
        leads=stands_out and judged.rest_is_level(same_column),
    )
