from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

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
from validator.checks.tables import column, series, table
from validator.config.spelling import name_key
from validator.outcomes.groups import Groups
from validator.results import Axis, Chart, Guide, Subject
from validator.summaries.breakdowns import segment_groups
from validator.summaries.scores import score_tally
from validator.text import capital

SHOWN, DRAWN = 25, 14
MOST_CONCERNS = 40


def _rankable(case: Case, name: str, groups: Groups) -> Groups:
    """Without AUCs where the levels are cut from the score itself, which leaves it nothing to rank within them."""
    graded = case.config.grade is not None and name_key(case.config.grade.column) == name_key(name)
    tied = len(groups.levels) > 1 and all(one.tied == one.pairs for one in groups.aucs if one)
    return replace(groups, aucs=[None] * len(groups.levels)) if graded or tied else groups


def _concern(found: Breakdown, columns: Sequence[str], k: int) -> Concern:
    case, name, level = found.case, columns[k], found.groups.levels[k]
    among = [j for j, other in enumerate(columns) if other == name]
    if broken(found.ranking[k]):
        sound = [found.groups.levels[j] for j in among if not broken(found.ranking[j])]
        development = case.evidence.development
        before = development_auc(case, development.segments[name].select(sound) if development else None)
        cause, general, fault = Cause.SEGMENT_RANKING, RANKING, "the score ranks poorly"
        alone, rest_sound = found.ranking_stands_out([k], among), found.rest_ranks_well(among, before)
        action = "Check the inputs for this segment. Restrict the model's use there, or build it a model of its own."
    else:
        cause, general, fault = Cause.SEGMENT_LEVEL, LEVELS, direction(case, found.groups.bands.gap[k])
        alone, rest_sound = found.level_stands_out([k], among), found.rest_is_level(among)
        action = "Put the segment under watch, and recalibrate it or add a margin if the gap persists."
    return Concern(
        cause,
        capital(f"{fault} for {name} = {level}"),
        action,
        where=f"{name}={level}",
        evidence=f"The segment {name} = {level} has {found.describe(k)}.",
        status=found.statuses[k],
        follows=() if alone else general,
        subjects=[Subject(kind="segment", name=name, level=level)],
        leads=alone and rest_sound,
    )


def _charts(found: Breakdown, names: Sequence[str], rows: Sequence[int]) -> Iterator[Chart]:
    case = found.case
    chart = partial(Chart, x=Axis(label=""), categories=[names[k] for k in rows], horizontal=True)
    at = range(len(rows))
    yield chart(
        name="segment_auc",
        title="AUC by segment, with 95% intervals",
        y=Axis(label="AUC"),
        series=[series(at, *found.aucs()[:, rows], kind="points")],
        guides=auc_guides(case),
    )
    if case.sample.tally.scale.has_probability:
        yield chart(
            name="segment_level",
            title="Observed ÷ expected by segment, with 95% intervals",
            y=Axis(label="Observed ÷ expected"),
            series=[
                series(
                    at, 1 + found.groups.bands.gap[rows], found.level.low[rows], found.level.high[rows], kind="points"
                )
            ],
            guides=[Guide(axis="y", value=1, label="As expected")],
        )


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
    by = {name: _rankable(case, name, groups) for name, groups in case.sample.segments.items()}
    found = breakdown(case, Groups.chain(list(by.values())))
    columns, levels = [name for name, groups in by.items() for _ in groups.levels], found.groups.levels
    names = [f"{name} = {level}" for name, level in zip(columns, levels, strict=True)]
    long, several = len(names) > SHOWN, len(by) > 1
    rows = table(
        "segments",
        "Performance by segment, worst first" if long else "Performance by segment",
        column("column", "Column" if several else "", columns),
        column("level", "Level" if several else columns[0], levels),
        *found.columns(),
        order=found.gravest() if long else None,
        most_rows=SHOWN,
        note=found.note(),
    )
    return found.result(
        "segment",
        names,
        tables=[rows],
        charts=list(_charts(found, names if several else levels, sorted(found.gravest()[:DRAWN]))),
        concerns=[_concern(found, columns, k) for k in found.off()[:MOST_CONCERNS]],
    )
