"""What follows the summary in a brief: findings, evidence, then scope and sign-off.

Each of the three is cut to fit a page by itself, so that with the cover and the summary there are at most five.
"""

from collections.abc import Sequence
from dataclasses import replace

from validator.document.compose import bullets, cell, grid, paragraph, quiet, row_name, severity_cell, strong
from validator.document.manuscript import Manuscript
from validator.document.nodes import Block, DocumentSection, Gallery, GridColumn, GridRow, Inline, LineBreak
from validator.document.sections.exhibits import arranged_figures, briefly_captioned, key_drawings, summary_drawing
from validator.document.sections.extract import LINE, SMALL
from validator.document.sections.findings import CARRIED, as_plain_text, remarks
from validator.document.sections.samples import comparison_table, gravest_samples
from validator.document.sections.sign_off import COLUMNS as SIGN_OFF_COLUMNS
from validator.document.selection import by_check
from validator.document.style import PAGE_WIDTH
from validator.document.tables import rows_shown
from validator.results import SEVERITIES, Chart, Finding
from validator.text import listing, plural, sentence

FINDING_COLUMNS = [
    GridColumn("Identifier", 16),
    GridColumn("Severity", 10),
    GridColumn("Finding", 56),
    GridColumn("Owner", 18),
]
FINDING_LINES = 44  # that a page has room for, counting a line for the space between two findings
DETAIL = [(4, 3), (2, 2), (2, 0), (0, 0)]  # lines of each finding's evidence and action, from the fullest
MOST_CATEGORIES = 12  # of a chart
MOST_SAMPLES, MOST_LIMITATIONS, MOST_SIGNATORIES = 10, 4, 6


def brief_findings(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    carried = [_as_carried(finding) for finding in results.carried_findings]
    findings = [*results.findings, *carried]
    findings.sort(key=lambda finding: (finding.status == "closed", SEVERITIES.index(finding.severity)))
    if not findings:
        return manuscript.section("findings", [paragraph("The checks raised no findings.")])
    for detail in DETAIL:
        rows = _fitting_rows(findings, detail, manuscript)
        if len(rows) == len(findings):
            break
    title = "Findings, the gravest first"
    content: list[Block] = [replace(grid(FINDING_COLUMNS, rows), label=manuscript.next_label("Table"), title=title)]
    if more := len(findings) - len(rows):
        content.append(paragraph(f"results.json and the workbook hold {plural(more, 'more finding')}.", style="note"))
    return manuscript.section("findings", content)


def _as_carried(finding: Finding) -> Finding:
    """Its evidence is an earlier review's, so the reason why it stays open takes that place."""
    title = f"{CARRIED}: {finding.title}"
    return finding.model_copy(update={"title": title, "evidence": finding.why_open, "computed_evidence": ""})


def _fitting_rows(findings: Sequence[Finding], detail: tuple[int, int], manuscript: Manuscript) -> list[GridRow]:
    regular, bold = manuscript.fonts.regular, manuscript.fonts.bold
    room = 0.56 * PAGE_WIDTH / SMALL - 1.5
    evidence_lines, action_lines = detail
    rows: list[GridRow] = []
    used = 0.0
    for finding in map(as_plain_text, findings):
        title = bold.shorten(finding.title, room, 2)
        texts = {finding.evidence: evidence_lines, f"Action: {finding.action}": action_lines if finding.action else 0}
        told = [regular.shorten(text, room, lines) for text, lines in texts.items() if text and lines]
        used += max(bold.lines(title, room) + sum(regular.lines(text, room) for text in told), 2) + 5 / LINE
        remark = remarks(finding, manuscript.results)
        used += bool(remark)
        if used > FINDING_LINES:
            break
        account = [run for text in told for run in (LineBreak(), text)]
        owner: list[Inline] = [regular.abridge(finding.owner or "Not yet assigned", 9)]
        if finding.due:
            owner += [LineBreak(), quiet(regular.abridge(f"Due {finding.due_date or finding.due}", 9))]
        name = row_name(bold.abridge(finding.id, 14))
        rows.append(
            (
                name,
                severity_cell(finding.severity, manuscript.results),
                cell(strong(title), *remark, *account),
                cell(*owner),
            )
        )
    return rows


def brief_evidence(manuscript: Manuscript) -> DocumentSection:
    """The charts of the gravest results, less the one on the summary page."""
    results = manuscript.results
    groups = by_check(results.checks)
    on_summary = summary_drawing(results)
    candidates = [drawing for drawing in key_drawings(groups) if drawing != on_summary]
    compact = [drawing for drawing in candidates if _is_compact(drawing.chart)]
    shown = compact[: 2 if manuscript.many_samples else 4]
    content: list[Block] = []
    if shown:
        figures = [briefly_captioned(figure, manuscript) for _, figure in arranged_figures(shown, manuscript)]
        content.append(Gallery(tuple(figures)))
    if manuscript.many_samples:
        names = [sample.name for sample in results.samples]
        if rows_shown(len(names), MOST_SAMPLES) < len(names):
            names = gravest_samples(results, MOST_SAMPLES)
        table = comparison_table(manuscript, names)
        content.append(replace(table, parts=table.parts[:1]))
    return manuscript.section("evidence", content or [paragraph("The checks gave no further chart.")])


def _is_compact(chart: Chart) -> bool:
    """One that is tall, or that cannot share its row, would break the page's budget."""
    return not (chart.wide or chart.rows) and len(chart.categories) <= MOST_CATEGORIES


def brief_scope(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    face = manuscript.fonts.regular
    checks = plural(len(by_check(results.checks)), "check")
    opening = (
        f"This brief rests on {checks}, run on {plural(len(results.samples), 'sample')}. The full report adds every "
        "result, the methods, the responses to the findings and the validator’s own text; results.json holds them all."
    )
    content: list[Block] = [paragraph(opening)]
    if results.limitations:
        content.append(bullets(face.shorten(text, 48, 2) for text in results.limitations[:MOST_LIMITATIONS]))
    if more := len(results.limitations[MOST_LIMITATIONS:]):
        content.append(paragraph(f"The full report has {plural(more, 'more limitation')}.", style="note"))
    return manuscript.section("scope", content)


def brief_sign_off(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    face = manuscript.fonts.regular
    state = "The report is signed off." if results.signed_off else "The report is a draft until it is signed off."
    if results.digest:
        state += f" A sign-off holds for this result alone, whose digest is {results.digest}."
    rows = [
        (cell(face.abridge(person.role, 26)), cell(face.abridge(person.name, 26)), cell(person.date), cell())
        for person in results.signatories[:MOST_SIGNATORIES]
    ]
    content: list[Block] = [paragraph(state), grid(SIGN_OFF_COLUMNS, rows)]
    if commenting := [person.role for person in results.signatories if person.comment]:
        content.append(paragraph(f"The full report has the comment of: {listing(commenting, 3)}.", style="note"))
    if more := len(results.signatories[MOST_SIGNATORIES:]):
        others = plural(more, "more signatory", "more signatories")
        content.append(paragraph(sentence(f"the full report lists {others}"), style="note"))
    return manuscript.section("sign-off", content)
