"""An area's section: its results, its charts and its tables. `full` has the rest in an appendix."""

from collections.abc import Sequence
from dataclasses import dataclass

from validator.document.compose import (
    COMPARED,
    cell,
    columns_of,
    heading,
    joined,
    override_note,
    paragraph,
    quiet,
    row_name,
    standing,
)
from validator.document.figures import MANY_CATEGORIES, fits_half, galleries
from validator.document.manuscript import Manuscript, area_anchor
from validator.document.nodes import (
    Block,
    DocumentSection,
    ExhibitLabel,
    GridCell,
    Inline,
    LineBreak,
    NumberedFigure,
    NumberedTable,
    RowGroup,
    Runs,
    TextGrid,
)
from validator.document.prose import comment
from validator.document.sections.comparisons import comparison_table, tally
from validator.document.sections.findings import linked
from validator.document.selection import NO_PASS, Telling, key_drawings, leading_results, rest_of
from validator.document.tables import check_tables, rows_shown
from validator.results import Area, CheckResult, gravest_samples
from validator.text import sentences, styled

SUPPORT = "support"  # the anchor of the appendix for what the sections leave out
BRIEF_CHARTS, BRIEF_SAMPLES = 4, 10  # at most
MANY_FINDINGS = 10  # with more, or with many samples, a brief has half the charts
MOST_CITED = 4  # findings, beside one result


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
    return manuscript.section(SUPPORT, support(manuscript, with_charts=True))


def support(manuscript: Manuscript, with_charts: bool) -> list[Block]:
    """What the areas' sections leave out."""
    content: list[Block] = []
    for area in manuscript.results.areas:
        rest = rest_of(area.id, manuscript.results, manuscript.body.get(area.id, []))
        rest = [telling if with_charts else telling._replace(drawings=[]) for telling in rest]
        if blocks := _evidence(area, rest, manuscript, in_body=False)[0]:
            content += [heading(area.title), *blocks]
    return content or [paragraph("The sections above hold every result.")]


def brief_evidence(manuscript: Manuscript) -> DocumentSection:
    """A brief's one section for all areas: the charts of the gravest results, and one wide set of curves."""
    results = manuscript.results
    drawings = [drawing for drawing in key_drawings(manuscript.body) if drawing.key not in manuscript.drawn]
    small = [one for one in drawings if fits_half(one.chart) and not one.chart.rows]
    small = [one for one in small if len(one.chart.categories) <= MANY_CATEGORIES]
    curves = [one for one in drawings if one.chart.wide and one.chart.headline and not one.chart.categories]
    is_crowded = manuscript.many_samples or len(results.open_findings) > MANY_FINDINGS
    shown = small[: BRIEF_CHARTS // 2 if is_crowded else BRIEF_CHARTS] + curves[:1]
    content: list[Block] = [*galleries(shown, manuscript)]
    if manuscript.many_samples:
        samples = gravest_samples(results.samples, results.checks)
        content.append(comparison_table(manuscript, samples[: rows_shown(len(samples), BRIEF_SAMPLES)]))
    return manuscript.section("evidence", content or [paragraph("There are no further charts.")])


def _evidence(
    area: Area, tellings: Sequence[Telling], manuscript: Manuscript, in_body: bool
) -> tuple[list[Block], AreaEntry]:
    """A row for each result that is told here, then the charts, then the tables."""
    charts = galleries([drawing for telling in tellings for drawing in telling.drawings], manuscript)
    checks, rows, tables = [], [], []
    for telling in tellings:
        own_tables = check_tables(telling.tables, manuscript, whole=not in_body)
        tables += own_tables
        if telling.told:
            labels = sorted((manuscript.drawn[one.key] for one in telling.drawings), key=lambda label: label.number)
            labels += [table.label for table in own_tables]
            checks.append(CheckEntry(telling.group[0].title, tuple(telling.told), tuple(labels)))
            rows.append(_check_rows(checks[-1], leading_results(telling.group), in_body, manuscript))
    told = [TextGrid(columns_of({"Check": 19, "Status": 14.5, "Result": None}), tuple(rows), "results")] if rows else []
    own_words = manuscript.results.narrative.comments.get(area.id, "")
    figures = tuple(figure for gallery in charts for figure in gallery.figures)
    return [*told, *charts, *tables], AreaEntry(area, own_words, tuple(checks), figures, tuple(tables))


def _check_rows(entry: CheckEntry, leading: Sequence[CheckResult], in_body: bool, manuscript: Manuscript) -> RowGroup:
    others = [check for check in leading if check not in entry.results] if in_body else []
    is_routine = all(one.status in ("pass", "info") and not (one.figure and one.figure.headline) for one in leading)
    several_decide = sum(sample.role != "development" for sample in manuscript.results.samples) > 1
    rows = []
    for check in entry.results:
        first = check is entry.results[0]
        name: list[Inline] = [entry.title] if first else []
        if len(entry.results) > 1 or len(leading) > 1 or several_decide or not check.decides:
            name += [LineBreak(), quiet(check.sample)] if first else [quiet(check.sample)]
        notes = [*check.notes] if check.decides else [*check.notes, COMPARED]
        if check.decided_by and check.status in NO_PASS and (first or check.decided_by != entry.results[0].decided_by):
            notes.append(f"Rule applied: “{check.decided_by}”")
        notes += [_other_samples(others)] if first and others and not is_routine else []
        below = [paragraph(" ".join(notes), style="note")] if notes else []
        account = _account(check, entry.exhibits if first else (), manuscript)
        rows.append((row_name(*name), cell(standing(check)), GridCell(account, (*below, *override_note(check)))))
    return RowGroup(tuple(rows), source=entry)


def _other_samples(others: Sequence[CheckResult]) -> str:
    """A second sample's figure and status. Of many, those in trouble are named and the rest counted."""
    if len(others) == 1:
        (check,) = others
        figure = f" ({check.figure.label}: {styled(check.figure.value, check.figure.style)})" if check.figure else ""
        return f"Result in {check.sample}: {styled(check.status, 'status')}{figure}."
    return f"Results in the other {len(others)} samples: {tally({check.sample: check.status for check in others})}."


def _account(check: CheckResult, exhibits: tuple[ExhibitLabel, ...], manuscript: Manuscript) -> Runs:
    """After its first sentence, it leaves to a finding what that says in the same words."""
    findings = [one for one in manuscript.results.findings if check.id in one.checks and check.sample in one.samples]
    findings = findings if check.status in NO_PASS else []
    first, *rest = sentences(check.summary)
    told = " ".join([first, *(one for one in rest if all(one not in finding.evidence for finding in findings))])
    references: list[Inline] = [label.reference for label in exhibits]
    if cited := [linked(finding, manuscript) for finding in findings[:MOST_CITED]]:
        references.append(quiet("findings " if cited[1:] else "finding ", *joined(cited, ", ")))
    return (told, " ", quiet("(", *joined(references, ", "), ")")) if references else (told,)
