"""An area's section: its conclusion, its charts, its results and its tables. What is background goes to an appendix."""

from collections.abc import Sequence
from dataclasses import dataclass

from validator.document.compose import cell, heading, joined, paragraph, quiet, row_name
from validator.document.manuscript import Manuscript, area_anchor
from validator.document.nodes import (
    Block,
    DocumentSection,
    ExhibitLabel,
    Gallery,
    GridCell,
    Inline,
    LineBreak,
    NumberedFigure,
    NumberedTable,
    RowGroup,
    StatusMark,
    TextGrid,
)
from validator.document.prose import comment
from validator.document.sections.exhibits import arranged_figures, check_tables, drawings, shown_layouts
from validator.document.sections.placement import Groups, Placement, placed
from validator.document.selection import NO_PASS, TROUBLE, leading_results, told_in_full
from validator.document.standing import COMPARED, override_note, standing
from validator.results import Area, CheckResult, Results, Status
from validator.text import count, listing, sentence

SUPPORT = "support"  # the anchor of the appendix for what the sections leave out
OUTCOMES: dict[Status, str] = {
    "fail": "fails",
    "error": "crashed",
    "warn": "warns",
    "inconclusive": "is inconclusive",
    "pass": "passes",
    "not_assessed": "is not assessed",
}


@dataclass(frozen=True)
class CheckEntry:
    """Templates get this as `check`."""

    title: str
    results: tuple[CheckResult, ...]
    exhibits: tuple[ExhibitLabel, ...]


@dataclass(frozen=True)
class AreaEntry:
    """Templates get this as `section`, with the area's own fields."""

    area: Area
    comment: str
    checks: tuple[CheckEntry, ...]
    figures: tuple[NumberedFigure, ...]
    tables: tuple[NumberedTable, ...]


def area_section(area: Area, manuscript: Manuscript) -> DocumentSection:
    own_words = manuscript.results.narrative.comments.get(area.id, "")
    content: list[Block] = [paragraph(StatusMark(area.status), f" {area.conclusion}", style="lead")]
    content += comment(own_words, manuscript)
    placement = placed(area, manuscript.results)
    blocks, entry = _evidence(area, placement.body, list(placement.body), manuscript, own_words)
    content += [*blocks, *_where_the_rest_is(placement, manuscript)]
    return manuscript.section(area_anchor(area.id), content, source=entry)


def needs_support(results: Results) -> bool:
    return any(placed(area, results).appendix for area in results.areas)


def support_section(manuscript: Manuscript) -> DocumentSection:
    content: list[Block] = [paragraph("These results give background. None changes the verdict.", style="introduction")]
    for area in manuscript.results.areas:
        placement = placed(area, manuscript.results)
        if placement.appendix:
            untold = [check_id for check_id in placement.appendix if check_id not in placement.body]
            blocks, _ = _evidence(area, placement.appendix, untold, manuscript)
            content += [heading(area.title), *blocks]
    return manuscript.section(SUPPORT, content)


def _where_the_rest_is(placement: Placement, manuscript: Manuscript) -> list[Block]:
    runs: list[Inline] = []
    if placement.appendix:
        runs += [manuscript.see(SUPPORT, capital=True), f" adds: {_quoted(_appendix_titles(placement))}. "]
    if placement.clean_tables:
        titles = _quoted(placement.clean_tables)
        runs.append(f"results.json and the workbook add {titles}, in which no row breaks a rule.")
    return [paragraph(*runs, style="note")] if runs else []


def _appendix_titles(placement: Placement) -> list[str]:
    titles = []
    for check_id, group in placement.appendix.items():
        if check_id in placement.body:
            titles += [drawing.chart.title for drawing in drawings(group)]
            titles += [layout.title for _, layout in shown_layouts(group)]
        else:
            titles.append(group[0].title)
    return titles


def _quoted(titles: Sequence[str]) -> str:
    """Each up to its first comma."""
    return listing(dict.fromkeys(f"“{title.partition(', ')[0]}”" for title in titles), 6)


def _evidence(
    area: Area, groups: Groups, told: Sequence[str], manuscript: Manuscript, own_words: str = ""
) -> tuple[list[Block], AreaEntry]:
    """The charts, then a row of results for each check that is `told` here, then the tables."""
    owned = arranged_figures([drawing for group in groups.values() for drawing in drawings(group)], manuscript)
    figures = tuple(figure for _, figure in owned)
    label = manuscript.next_label("Table") if told else None
    checks, rows, tables = [], [], []
    for check_id, group in groups.items():
        own_tables = check_tables(group, manuscript)
        tables += own_tables
        if check_id in told:
            labels = [figure.label for owner, figure in owned if owner == check_id]
            labels += [table.label for table in own_tables]
            checks.append(CheckEntry(group[0].title, _with_rows(group), tuple(labels)))
            rows.append(_check_rows(checks[-1], group))
    blocks: list[Block] = [Gallery(figures)] if figures else []
    if rows:
        blocks.append(TextGrid((), tuple(rows), "results", label=label, title=f"{area.title}: results of the checks"))
    return [*blocks, *tables], AreaEntry(area, own_words, tuple(checks), figures, tuple(tables))


def _with_rows(group: list[CheckResult]) -> tuple[CheckResult, ...]:
    """A result that is only for comparison gets a row if it was overridden or crashed."""
    told = told_in_full(group)
    unusual = [check for check in group if not check.decides and (check.override or check.status == "error")]
    return tuple(check for check in group if check in told or check in unusual)


def _check_rows(entry: CheckEntry, group: list[CheckResult]) -> RowGroup:
    leading = leading_results(group)
    among_others = any(check not in entry.results for check in leading)
    rows = []
    for check in entry.results:
        first, last = check is entry.results[0], check is entry.results[-1]
        name: list[Inline] = [entry.title] if first else []
        if len(entry.results) > 1 or not check.decides or among_others:
            name += [LineBreak(), quiet(check.sample)] if first else [quiet(check.sample)]
        notes = list(check.notes) if check.decides else [*check.notes, COMPARED]
        if last and among_others:
            notes.insert(0, _across_samples(leading))
        account = _account(check, notes, entry.exhibits if last else ())
        rows.append((row_name(*name), cell(standing(check)), account))
    return RowGroup(tuple(rows), source=entry)


def _across_samples(checks: Sequence[CheckResult]) -> str:
    """'Of 10 samples, it fails in a and b, and passes in 8.'"""
    statuses = {check.status for check in checks}
    if statuses == {"info"}:
        return f"results.json and the workbook give all {len(checks)} samples."
    clauses = []
    for status, verb in OUTCOMES.items():
        names = [check.sample for check in checks if check.status == status]
        if len(names) == len(checks):
            return f"It {verb} in all {len(checks)} samples."
        if names:
            clauses.append(f"{verb} in {listing(names) if status in TROUBLE else count(len(names))}")
    return sentence(f"of {len(checks)} samples, it {'; '.join(clauses)}")


def _account(check: CheckResult, notes: Sequence[str], exhibits: tuple[ExhibitLabel, ...]) -> GridCell:
    runs: list[Inline] = [check.summary]
    if check.decided_by and check.status in NO_PASS:
        runs += [" ", quiet(f"By the rule “{check.decided_by}”")]
    if exhibits:
        references = joined((label.reference for label in exhibits), ", ")
        runs += [" ", quiet("(", *references, ")")]
    below = [paragraph(note, style="note") for note in notes]
    return GridCell(tuple(runs), (*below, *override_note(check)))
