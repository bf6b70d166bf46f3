from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from validator.checks.base import Case, Concern, Result, check
from validator.checks.breakdown import BREAKDOWN, BREAKDOWN_RULE, Breakdown, auc_guides, breakdown, development_auc
from validator.checks.causes import LEVELS, MISREAD, RANKING, Cause
from validator.checks.level import RANK, broken, direction, worst
from validator.checks.tables import column, series, table
from validator.config.spelling import name_key
from validator.data.groups import Groups
from validator.results import Axis, Chart, Figure, Guide
from validator.text import capital, listing, plural

SHOWN, DRAWN = 25, 14
MOST_CONCERNS = 40


def _rankable(case: Case, name: str, groups: Groups) -> Groups:
    """Without AUCs where the levels are cut from the score itself, which leaves it nothing to rank within them."""
    graded = case.config.grade is not None and name_key(case.config.grade.column) == name_key(name)
    tied = len(groups.levels) > 1 and all(one.tied == one.pairs for one in groups.aucs if one)
    return replace(groups, aucs=[None] * len(groups.levels)) if graded or tied else groups


def _concerns(found: Breakdown, columns: Sequence[str], names: Sequence[str], off: Sequence[int]) -> Iterator[Concern]:
    case, development = found.case, found.case.evidence.development
    for k in off[:MOST_CONCERNS]:
        among = [j for j, name in enumerate(columns) if name == columns[k]]
        evidence = f"The segment {names[k]} has {found.describe(k)}."
        if broken(found.ranking[k]):
            sound = [found.groups.levels[j] for j in among if not broken(found.ranking[j])]
            before = development_auc(case, development.segments[columns[k]].select(sound) if development else None)
            cause, alone, general = Cause.SEGMENT_RANKING, found.ranking_stands_out([k], among), RANKING
            leads, title = alone and found.rest_ranks_well(among, before), f"The score ranks poorly for {names[k]}"
            action = (
                "Check the inputs for this segment. Restrict the model's use there, or build it a model of its own."
            )
        else:
            cause, alone, general = Cause.SEGMENT_LEVEL, found.level_stands_out([k], among), LEVELS
            leads, title = (
                alone and found.rest_is_level(among),
                capital(f"{direction(case, found.groups.bands.gap[k])} for {names[k]}"),
            )
            action = "Put the segment under watch, and recalibrate it or add a margin if the gap persists."
        yield Concern(
            cause,
            title,
            action,
            f"{columns[k]}={found.groups.levels[k]}",
            evidence,
            found.statuses[k],
            MISREAD if alone else general,
            leads,
        )


def _charts(found: Breakdown, names: Sequence[str], rows: Sequence[int]) -> Iterator[Chart]:
    case, chart = found.case, partial(Chart, x=Axis(label=""), categories=[names[k] for k in rows], horizontal=True)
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
    method="""Each level of each segment column gets its own AUC and its own test of observed against expected
    {events}, as the whole sample does. Blanks form a level. Errors in opposite directions can cancel in the total and
    show only here. A segment's narrower range of risk often lowers its AUC without any fault in the model.""",
    rule=BREAKDOWN_RULE,
    thresholds=BREAKDOWN,
)
def segments(case: Case) -> Result:
    assert case.sample.tally
    by = {name: _rankable(case, name, groups) for name, groups in case.sample.segments.items()}
    found = breakdown(case, Groups.chain(list(by.values())))
    columns, levels, statuses = (
        [name for name, groups in by.items() for _ in groups.levels],
        found.groups.levels,
        found.statuses,
    )
    names = [f"{name} = {level}" for name, level in zip(columns, levels, strict=True)]
    gravest = sorted(range(len(names)), key=lambda k: (-max(RANK[statuses[k]], RANK["pass"]), -found.groups.bands.n[k]))
    off, aucs = [k for k in gravest if broken(statuses[k])], found.aucs()[0]
    brief = f"no rule is broken in {plural(len(names), 'segment')}"
    summary = capital(brief) + (
        f"; AUC runs from {np.nanmin(aucs):.3f} to {np.nanmax(aucs):.3f}." if np.isfinite(aucs).any() else "."
    )
    if off:
        brief = (
            f"{len(off)} of {plural(len(names), 'segment')} {'breaks' if len(off) == 1 else 'break'} a rule: "
            f"{listing((names[k] for k in off), 2)}"
        )
        details = listing((f"{names[k]} has {found.describe(k)}" for k in off), 4)
        summary = (
            f"{len(off)} of {plural(len(names), 'segment')} {'breaks' if len(off) == 1 else 'break'} a rule: {details}."
        )
    elif worst(statuses) == "not_assessed":
        summary = f"No segment has the {case.events(case.limits['least_events'])} needed to judge it."
    return Result(
        worst(statuses),
        summary,
        brief=brief,
        figure=Figure(label="Segments off", value=len(off), style="count", threshold="0"),
        values={"segments": len(names), "off": len(off)},
        notes=[found.rounding()],
        tables=[
            table(
                "segments",
                "Performance by segment" + (", worst first" if len(names) > SHOWN else ""),
                column("column", "Column" if len(by) > 1 else "", columns),
                column("level", "Level" if len(by) > 1 else columns[0], levels),
                *found.columns(),
                order=gravest if len(names) > SHOWN else None,
                most_rows=SHOWN,
                note=found.note(),
            )
        ],
        charts=list(_charts(found, names if len(by) > 1 else levels, sorted(gravest[:DRAWN]))),
        concerns=list(_concerns(found, columns, names, off)),
    )
