"""An area's section: its conclusion, its results, then its figures, then its tables."""

from dataclasses import dataclass

from validator.document.compose import cell, joined, paragraph, quiet, row_name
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
from validator.document.sections.exhibits import area_figures, check_tables, leading_results
from validator.document.standing import COMPARED, by_check, override_note, standing
from validator.results import Area, CheckResult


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
    entry = _area_entry(area, manuscript)
    content: list[Block] = [
        paragraph(StatusMark(area.status), f" {area.conclusion}", style="lead"),
        *comment(entry.comment),
        TextGrid((), tuple(map(_check_rows, entry.checks)), "results"),
    ]
    if entry.figures:
        content.append(Gallery(entry.figures))
    content += entry.tables
    return manuscript.section(area_anchor(area.id), content, source=entry)


def _area_entry(area: Area, manuscript: Manuscript) -> AreaEntry:
    results = manuscript.results
    groups = by_check([check for check in results.checks if check.area == area.id])
    figures = area_figures(groups, manuscript)
    checks = []
    tables = []
    for check_id, group in groups.items():
        own_tables = check_tables(group, manuscript)
        labels = [figure.label for owner, figure in figures if owner == check_id]
        labels += [table.label for table in own_tables]
        checks.append(CheckEntry(group[0].title, _told(group), tuple(labels)))
        tables += own_tables
    own_words = results.narrative.comments.get(area.id, "")
    return AreaEntry(area, own_words, tuple(checks), tuple(figure for _, figure in figures), tuple(tables))


def _told(group: list[CheckResult]) -> tuple[CheckResult, ...]:
    """A result that is only for comparison gets a row if it was overridden or crashed."""
    leading = leading_results(group)
    return tuple(check for check in group if check in leading or check.override or check.status == "error")


def _check_rows(entry: CheckEntry) -> RowGroup:
    rows = []
    for check in entry.results:
        first, last = check is entry.results[0], check is entry.results[-1]
        name: list[Inline] = [entry.title] if first else []
        if len(entry.results) > 1 or not check.decides:
            name += [LineBreak(), quiet(check.sample)] if first else [quiet(check.sample)]
        account = _account(check, entry.exhibits if last else ())
        rows.append((row_name(*name), cell(standing(check)), account))
    return RowGroup(tuple(rows), source=entry)


def _account(check: CheckResult, exhibits: tuple[ExhibitLabel, ...]) -> GridCell:
    runs: list[Inline] = [check.summary]
    if exhibits:
        references = joined((label.reference for label in exhibits), ", ")
        runs += [" ", quiet("(", *references, ")")]
    notes = check.notes if check.decides else [*check.notes, COMPARED]
    below = [paragraph(note, style="note") for note in notes]
    return GridCell(tuple(runs), (*below, *override_note(check)))
