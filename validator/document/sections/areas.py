"""An area's section: its results, its charts and its tables. `full` has the rest in an appendix."""

from collections.abc import Sequence
from dataclasses import dataclass

from validator.document.compose import (
    COMPARED,
    cell,
    heading,
    joined,
    override_note,
    paragraph,
    quiet,
    row_name,
    standing,
    status_columns,
)
from validator.document.figures import MANY_CATEGORIES, arranged_figures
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
    TextGrid,
)
from validator.document.prose import comment
from validator.document.sections.findings import linked
from validator.document.sections.samples import comparison_table
from validator.document.selection import NO_PASS, TROUBLE, Telling, key_drawings, leading_results, rest_of
from validator.document.tables import check_tables, rows_shown
from validator.results import Area, CheckResult, Status, gravest_samples
from validator.text import listing, sentences, styled

SUPPORT = "support"  # the anchor of the appendix for what the sections leave out
BRIEF_CHARTS, BRIEF_SAMPLES = 4, 10  # at most
MOST_CITED = 4  # findings, beside one result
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
    content = list(comment(own_words, manuscript))
    blocks, entry = _evidence(area, manuscript.body[area.id], manuscript, in_body=True)
    return manuscript.section(area_anchor(area.id), content + blocks, source=entry)


def support_section(manuscript: Manuscript) -> DocumentSection:
    return manuscript.section(SUPPORT, _support(manuscript, with_charts=True))


def folded_section(manuscript: Manuscript) -> DocumentSection | None:
    """The same for a screen, but for the charts, which are slow to draw."""
    content = _support(manuscript, with_charts=False)
    return DocumentSection(SUPPORT, "", "Supporting results", tuple(content)) if content[1:] else None


def _support(manuscript: Manuscript, with_charts: bool) -> list[Block]:
    results = manuscript.results
    content: list[Block] = [paragraph("These are the results that the body leaves out.", style="introduction")]
    for area in results.areas:
        rest = rest_of(area.id, results, manuscript.body.get(area.id, []))
        rest = [telling if with_charts else telling._replace(drawings=[]) for telling in rest]
        if blocks := _evidence(area, rest, manuscript, in_body=False)[0]:
            content += [heading(area.title), *blocks]
    return content


def brief_evidence(manuscript: Manuscript) -> DocumentSection:
    """A brief's one section for all areas: the charts of the gravest results."""
    compact = [
        drawing
        for drawing in key_drawings(manuscript.body)
        if drawing.key not in manuscript.drawn and not (drawing.chart.wide or drawing.chart.rows)
        if len(drawing.chart.categories) <= MANY_CATEGORIES
    ]
    figures = arranged_figures(compact[: BRIEF_CHARTS // 2 if manuscript.many_samples else BRIEF_CHARTS], manuscript)
    content: list[Block] = [Gallery(figures)] if figures else []
    if manuscript.many_samples:
        samples = gravest_samples(manuscript.results.samples, manuscript.results.checks)
        content.append(comparison_table(manuscript, samples[: rows_shown(len(samples), BRIEF_SAMPLES)]))
    return manuscript.section("evidence", content or [paragraph("There are no further charts.")])


def _evidence(
    area: Area, tellings: Sequence[Telling], manuscript: Manuscript, in_body: bool
) -> tuple[list[Block], AreaEntry]:
    """A row for each result that is told here, then the charts, then the tables."""
    figures = arranged_figures([drawing for telling in tellings for drawing in telling.drawings], manuscript)
    checks, rows, tables = [], [], []
    for telling in tellings:
        own_tables = check_tables(telling.tables, manuscript, whole=not in_body)
        tables += own_tables
        if telling.told:
            labels = sorted((manuscript.drawn[one.key] for one in telling.drawings), key=lambda label: label.number)
            labels += [table.label for table in own_tables]
            checks.append(CheckEntry(telling.group[0].title, tuple(telling.told), tuple(labels)))
            rows.append(_check_rows(checks[-1], leading_results(telling.group), in_body, manuscript))
    blocks: list[Block] = (
        [TextGrid(status_columns("Check", "Status", "Result"), tuple(rows), "results")] if rows else []
    )
    blocks += [Gallery(figures)] if figures else []
    own_words = manuscript.results.narrative.comments.get(area.id, "")
    return [*blocks, *tables], AreaEntry(area, own_words, tuple(checks), figures, tuple(tables))


def _check_rows(entry: CheckEntry, leading: Sequence[CheckResult], in_body: bool, manuscript: Manuscript) -> RowGroup:
    others = [check for check in leading if check not in entry.results] if in_body else []
    rows = []
    for check in entry.results:
        first = check is entry.results[0]
        name: list[Inline] = [entry.title] if first else []
        if len(entry.results) > 1 or len(leading) > 1 or not check.decides:
            name += [LineBreak(), quiet(check.sample)] if first else [quiet(check.sample)]
        notes = [*check.notes] if check.decides else [*check.notes, COMPARED]
        is_routine = {one.status for one in leading} <= {"pass", "info"} and not (
            check.figure and check.figure.headline
        )
        if first and others and not is_routine:
            notes.insert(0, _other_samples(others))
        account = _account(check, notes, entry.exhibits if first else (), manuscript)
        rows.append((row_name(*name), cell(standing(check)), account))
    return RowGroup(tuple(rows), source=entry)


def _other_samples(others: Sequence[CheckResult]) -> str:
    """A second sample's figure and status. Of many, those in trouble are named and the rest counted."""
    if len(others) == 1:
        (check,) = others
        figure = f" ({check.figure.label}: {styled(check.figure.value, check.figure.style)})" if check.figure else ""
        return f"In {check.sample} it {OUTCOMES.get(check.status, 'has no verdict')}{figure}."
    clauses = []
    for status, verb in OUTCOMES.items():
        if names := [check.sample for check in others if check.status == status]:
            clauses.append(f"{verb} in {listing(names) if status in TROUBLE else len(names)}")
    return f"Of the other {len(others)} samples, it {listing(clauses)}."


def _account(
    check: CheckResult, notes: Sequence[str], exhibits: tuple[ExhibitLabel, ...], manuscript: Manuscript
) -> GridCell:
    """After its first sentence, it leaves to a finding what that says in the same words."""
    findings = [one for one in manuscript.results.findings if check.id in one.checks and check.status in NO_PASS]
    first, *rest = sentences(check.summary)
    runs: list[Inline] = [" ".join([first, *(one for one in rest if all(one not in f.evidence for f in findings))])]
    if check.decided_by and check.status in NO_PASS:
        runs += [" ", quiet(f"Rule applied: “{check.decided_by}”")]
    references: list[Inline] = [label.reference for label in exhibits]
    for finding in findings[:MOST_CITED]:
        kind = "finding " if finding.checks[0] == check.id else "related finding "
        references.append(quiet(kind, linked(finding, manuscript)))
    if references:
        runs += [" ", quiet("(", *joined(references, ", "), ")")]
    below = [paragraph(note, style="note") for note in notes]
    return GridCell(tuple(runs), (*below, *override_note(check)))
