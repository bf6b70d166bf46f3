"""The summary page."""

from validator.document.compose import cell, grid, heading, paragraph, row_name, severity_cell, strong
from validator.document.manuscript import Manuscript, area_anchor, finding_anchor
from validator.document.nodes import (
    Block,
    DocumentSection,
    Gallery,
    GridCell,
    GridColumn,
    GridRow,
    Heading,
    Inline,
    ItemList,
    LineBreak,
    Link,
    ListItem,
    Paragraph,
    Runs,
    StatusMark,
    TextGrid,
    TextSpan,
)
from validator.document.prose import comment
from validator.document.sections.exhibits import briefly_captioned, drawn_figure, summary_drawing, upright
from validator.document.sections.extract import TEXT, HeadlineRow, SummaryExtract
from validator.document.sections.findings import remarks
from validator.document.sections.opinion import condition_list, opinion_box
from validator.document.sections.samples import COMPARISON, book_rows, size_columns
from validator.document.standing import COMPARED, standing
from validator.document.style import PAGE_WIDTH
from validator.results import Column
from validator.text import BLANK, plural, styled


def summary_section(extract: SummaryExtract, manuscript: Manuscript) -> DocumentSection:
    content = [*_lead(extract, manuscript), paragraph(extract.conclusion)]
    if extract.overrides:
        content.append(_overrides(extract.overrides, manuscript))
    if extract.changes:
        content.append(paragraph(*_opening("Changes", "changes", manuscript), *_overdue(manuscript), extract.changes))
    content += comment(extract.comment, manuscript)
    if extract.long_comment:
        content.append(paragraph("The validator’s comment on this summary ", *_place_of_comment(manuscript), "."))
    content.append(_book(manuscript))
    drawing = summary_drawing(manuscript.results)
    if drawing and extract.chart:
        content.append(Gallery((briefly_captioned(drawn_figure(upright(drawing), "low", manuscript), manuscript),)))
    content += _findings(extract, manuscript)
    content += _areas(extract, manuscript)
    content += _headline_figures(extract, manuscript)
    content += _limitations(extract, manuscript)
    return manuscript.section("summary", content, source=extract)


def _lead(extract: SummaryExtract, manuscript: Manuscript) -> list[Block]:
    results = manuscript.results
    if results.opinion is None:
        return [paragraph(StatusMark(results.verdict), f" {extract.outcome}", style="verdict")]
    box = opinion_box(results.opinion, results, manuscript.fonts, room=39)
    return [box, *condition_list(extract.conditions)]


def _overrides(count: int, manuscript: Manuscript) -> Paragraph:
    results = manuscript.results
    runs = _opening(f"{plural(count, 'result')} overridden", "checks", manuscript)
    if results.verdict == results.computed_verdict:
        return paragraph(*runs, "The verdict is the same without overrides.")
    return paragraph(*runs, "Overrides changed the verdict from ", StatusMark(results.computed_verdict), ".")


def _opening(words: str, anchor: str, manuscript: Manuscript) -> Runs:
    """A paragraph's first words in bold, and the section that says more, if this document has it."""
    if manuscript.brief:
        return strong(f"{words}."), " "
    return strong(words), " (", manuscript.see(anchor), "). "


def _overdue(manuscript: Manuscript) -> Runs:
    count = sum(finding.overdue for finding in manuscript.results.open_findings)
    return (TextSpan("high", (f"{plural(count, 'finding')} overdue.",)), " ") if count else ()


def _place_of_comment(manuscript: Manuscript) -> Runs:
    return ("is in the full report",) if manuscript.brief else ("opens ", manuscript.see("findings"))


def _book(manuscript: Manuscript) -> TextGrid:
    results = manuscript.results
    columns = size_columns(results)
    if manuscript.several_samples:
        columns.insert(0, Column(key="name", title="Sample", style="text"))
    room = PAGE_WIDTH / TEXT / len(columns)
    rows = [
        tuple(cell(manuscript.fonts.regular.abridge(styled(row[one.key], one.style), room)) for one in columns)
        for row in book_rows(results)
    ]
    return grid([GridColumn(manuscript.fonts.bold.abridge(column.title, room)) for column in columns], rows, least=36)


def _linked(anchor: str, text: str, manuscript: Manuscript) -> Inline:
    """A brief has no section or finding to link to."""
    return text if manuscript.brief else Link(f"#{anchor}", (text,))


def _areas(extract: SummaryExtract, manuscript: Manuscript) -> list[Block]:
    rows = []
    for area in extract.areas:
        link = _linked(area_anchor(area.id), area.title, manuscript)
        rows.append((row_name(link), cell(StatusMark(area.status)), cell(area.brief)))
    return [heading("Assessment by area"), grid([], rows, "areas")]


def _headline_figures(extract: SummaryExtract, manuscript: Manuscript) -> list[Block]:
    if not extract.figures:
        return []
    title = heading("Headline figures")
    if extract.more_figures:
        rest = COMPARISON if manuscript.many_samples else "checks"
        title = heading("Headline figures ", TextSpan("small", ("All are in ", manuscript.see(rest))))
    measure_share, threshold_share = extract.shares
    names = [manuscript.fonts.bold.abridge(name, 15 - 2 * len(extract.samples)) for name in extract.samples]
    if not manuscript.several_samples:
        names = ["Result"]
    columns = [
        GridColumn("Measure", measure_share),
        *(GridColumn(name, align="centre", span=2) for name in names),
        GridColumn("Threshold to pass", threshold_share),
    ]
    content: list[Block] = [title, grid(columns, map(_headline_row, extract.figures), "headline", least=46)]
    if extract.compared:
        content.append(paragraph(COMPARED, style="note"))
    return content


def _headline_row(row: HeadlineRow) -> GridRow:
    cells = [row_name(row.label)]
    for check in row.results:
        status = (standing(check),) if check and (check.figure or check.status == "error") else ()
        value = styled(check.figure.value, check.figure.style) if check and check.figure else BLANK
        if check and check.status == "inconclusive":  # too long a word for half of the sample's width
            cells.append(GridCell((value, " ", TextSpan("small", status)), align="centre", column_span=2))
        else:
            cells += [GridCell((value,), align="right"), GridCell(status, tone="beside")]
    return *cells, cell(row.threshold or BLANK)


def _findings(extract: SummaryExtract, manuscript: Manuscript) -> list[Block]:
    total = len(manuscript.results.findings)
    title = _selection_heading("Main findings", len(extract.findings), total, manuscript.see("findings"))
    carried = [paragraph(extract.carried, style="small")] if extract.carried else []
    if not extract.findings:
        return [title, *(carried or [paragraph("The checks raised no findings.", style="small")])]
    rows = []
    for rank, finding in enumerate(extract.findings, 1):
        link = _linked(finding_anchor(rank), manuscript.fonts.bold.abridge(finding.id, 10), manuscript)
        evidence = (LineBreak(), finding.evidence) if finding.evidence else ()
        rows.append(
            (
                row_name(link),
                severity_cell(finding.severity, manuscript.results),
                cell(strong(finding.title), *remarks(finding, manuscript.results), *evidence),
            )
        )
    return [title, grid([], rows, "areas"), *carried]


def _limitations(extract: SummaryExtract, manuscript: Manuscript) -> list[Block]:
    scope = manuscript.see("scope")
    items = [ListItem((text,)) for text in extract.limitations]
    if manuscript.results.narrative.limitations:
        items.append(
            ListItem(("The validator’s own limitations are in ", "the full report" if manuscript.brief else scope, "."))
        )
    if not items:
        return []
    total = len(manuscript.results.limitations)
    title = _selection_heading("Main limitations", len(extract.limitations), total, scope)
    return [title, ItemList(tuple(items), small=True)]


def _selection_heading(title: str, shown: int, total: int, rest: Inline) -> Heading:
    if shown == total:
        return heading(title)
    return heading(f"{title} ", TextSpan("small", (f"{shown} of {total}; see ", rest)))
