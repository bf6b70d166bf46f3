"""The findings, the gravest first."""

from validator.document.compose import fact, facts, heading, joined, paragraph
from validator.document.manuscript import Manuscript, area_anchor, finding_anchor
from validator.document.nodes import Block, DocumentSection, Fact, Inline, Panel, Runs, TextSpan
from validator.document.prose import comment, prose
from validator.results import Finding
from validator.text import listing


def findings_section(summary_comment: str, manuscript: Manuscript) -> DocumentSection:
    """It opens with the comment on the summary, if that page had no room for it."""
    results = manuscript.results
    content: list[Block] = [*comment(summary_comment), *comment(results.narrative.comments.get("findings", ""))]
    content += [_finding(rank, finding, manuscript) for rank, finding in enumerate(results.findings, 1)]
    if not results.findings:
        scope = manuscript.see("scope")
        content.append(paragraph("The checks raised no findings. What they did not cover is in ", scope, "."))
    return manuscript.section("findings", content)


def _finding(rank: int, finding: Finding, manuscript: Manuscript) -> Panel:
    particulars = facts(
        Fact("Finding", _about(finding, manuscript)),
        fact("Evidence", finding.evidence),
        fact("Related results", "; ".join(finding.related)),
        fact("Recommended action", finding.action),
        fact("Owner", finding.owner or "Not yet assigned"),
        fact("Due", finding.due),
        Fact("Management response", (), below=prose(finding.response)),
    )
    return Panel("finding", (heading(finding.title), particulars), finding_anchor(rank), source=finding)


def _about(finding: Finding, manuscript: Manuscript) -> Runs:
    changes = manuscript.results.changes
    about: list[Inline] = [finding.id, TextSpan(finding.severity, (f"{finding.severity.capitalize()} severity",))]
    if changes and finding.id in changes.new:
        about.append("New")
    elif changes and finding.id in changes.recurring:
        about.append("Recurring")
    if manuscript.several_samples and finding.samples:
        about.append(listing(finding.samples))
    if area_anchor(finding.area) in manuscript.outline:
        about.append(manuscript.see(area_anchor(finding.area), capital=True))
    return joined(about, " · ")
