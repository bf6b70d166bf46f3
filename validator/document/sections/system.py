"""The paper on a rating system: one summary, each part in brief, and one register of findings."""

from validator.document.compose import bullets, cell, columns_of, grid, heading, paragraph, quiet, row_name, strong
from validator.document.inventory import verdict_cells
from validator.document.manuscript import Manuscript
from validator.document.nodes import Block, DocumentSection, GridCell, GridColumn, GridRow, LineBreak, StatusMark
from validator.document.prose import comment, prose
from validator.document.sections.findings import ended_findings, finding_panel, register
from validator.document.sections.opinion import condition_list, verdict_box
from validator.document.selection import file_name
from validator.results import Headline, Results, SystemPart
from validator.text import BLANK, listing, sentence, styled

MOST_LIMITATIONS = 2  # of each part
COSTS = (
    "Each cost is the change that recalibrating would bring, for that finding alone. Findings can concern the same "
    "loans, so do not sum their costs."
)


def overview_section(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    content: list[Block] = [verdict_box(results), *condition_list(results)]
    titles = {"Part": 9, "Model": 27, "Verdict": 13, "Change": 15, "Proposed outcome": 26, "Open findings": 10}
    rows = [_part_row(part, results) for part in results.parts]
    content += [paragraph(results.conclusion), grid(columns_of(titles), rows, least=44)]
    if results.changes:
        content += [heading("Changes since the last review"), paragraph(results.changes.summary)]
    content += comment(results.narrative.comments.get("summary", ""), manuscript)
    return manuscript.section("overview", content)


def parts_section(manuscript: Manuscript) -> DocumentSection:
    content: list[Block] = []
    for part in manuscript.results.parts:
        content += [heading(f"{part.config}: {part.name}"), paragraph(part.conclusion, style="lead")]
        if part.changes:
            content.append(paragraph(strong("Changes. "), part.changes, style="introduction"))
        if part.figures:
            content.append(_figures(part.figures))
        for one in part.overrides:
            told = f"{one.name} is overridden from {one.computed} to {one.status}. "
            grounds = f"{sentence(one.reason)} Approved by {sentence(one.approver)}"
            content.append(paragraph(strong(told), grounds, style="override"))
    return manuscript.section("parts", content)


def register_section(manuscript: Manuscript) -> DocumentSection:
    """Those on the system as a whole are in no part's report, and so are given in full."""
    results = manuscript.results
    findings = results.open_findings
    content: list[Block] = [*comment(results.narrative.comments.get("findings", ""), manuscript)]
    content.append(register(findings, manuscript, [finding for finding in findings if finding.part]))
    if any(one.expected_loss_change is not None or one.rwa_change is not None for one in findings):
        content.append(paragraph(COSTS, style="note"))
    content += ended_findings(results)
    content += [finding_panel(rank, one, manuscript) for rank, one in enumerate(results.findings, 1) if not one.part]
    return manuscript.section("register", content)


def system_scope(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    narrative = results.narrative
    opening = (
        "Each part was validated separately, on its own data, so errors that offset or compound one another were not "
        "tested. Each has a full report in the folder of its name. The sign-off of this paper covers their digests."
    )
    rows = [
        (
            row_name(part.config),
            cell(part.owner or BLANK),
            cell(part.period or BLANK),
            cell(listing(file_name(source, results) for source in results.inputs if part.config in source.samples)),
            cell(part.digest),
        )
        for part in results.parts
    ]
    titles = {"Part": 9, "Owner": 21, "Period": 21, "Data": 34, "Digest": 15}
    content: list[Block] = [paragraph(opening, style="lead"), grid(columns_of(titles), rows, least=44)]
    content += comment(narrative.comments.get("scope", ""), manuscript)
    for title, text in (("Purpose", narrative.purpose), ("Conceptual soundness", narrative.conceptual_soundness)):
        if text:
            content += [heading(title), *prose(text, manuscript)]
    if results.branding.annex:
        content.append(paragraph("A part that is a PD, LGD or CCF has an annex of figures in the ECB's order."))
    limited: dict[str, list[str]] = {}
    for part in results.parts:
        for text in part.limitations[:MOST_LIMITATIONS]:
            limited.setdefault(text, []).append(part.config)
    if limited or narrative.limitations:
        limitations = bullets(f"{listing(names)}: {text}" for text, names in limited.items())
        content += [heading("Main limitations"), limitations, *prose(narrative.limitations, manuscript)]
    return manuscript.section("coverage", content)


def _part_row(part: SystemPart, results: Results) -> GridRow:
    findings = [finding for finding in results.open_findings if finding.part == part.config]
    overdue = sum(finding.overdue for finding in findings)
    count = cell(str(len(findings)), *((LineBreak(), quiet(f"{overdue} overdue")) if overdue else ()))
    model = cell(part.name, *((LineBreak(), quiet(part.id)) if part.id not in ("", part.name) else ()))
    return row_name(part.config), model, *verdict_cells(part), cell(part.outcome), count


def _figures(figures: list[Headline]) -> Block:
    before = [GridColumn("Last review", 13, "right")] if any(one.previous is not None for one in figures) else []
    now = GridColumn("This review" if before else "Result", 13, "right")
    columns = [GridColumn("Measure", 28), *before, now, GridColumn("Status", 17, apart=True)]
    rows = [
        (
            row_name(one.label, *((quiet(f" in {one.period}"),) if one.period else ())),
            *(GridCell((styled(one.previous, one.style),), align="right") for _ in before),
            GridCell((styled(one.value, one.style),), align="right"),
            GridCell((StatusMark(one.status),), apart=True),
            cell(one.threshold or BLANK),
        )
        for one in figures
    ]
    return grid([*columns, GridColumn("Threshold to pass")], rows, "headline", least=44)
