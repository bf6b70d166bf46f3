"""Changes since the last review: thresholds, the headline figures over all reviews, and the findings' fate."""

from validator.document.compose import cell, grid, heading, paragraph, quiet, severity_cell, strong
from validator.document.manuscript import Manuscript
from validator.document.nodes import Block, DocumentSection, GridColumn, LineBreak, Panel, Runs, StatusMark
from validator.document.sections.findings import OVERDUE
from validator.document.sections.opinion import earlier_opinion
from validator.document.sections.samples import trends
from validator.results import Changes, Finding, Results
from validator.text import BLANK, age, plural, sentence


def changes_section(changes: Changes, manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    content: list[Block] = [paragraph(changes.summary, f" {earlier_opinion(results)}" if results.opinion else "")]
    content += [*_thresholds(changes), *_lapsed_overrides(changes, results)]
    content += [*trends(manuscript), *_findings(changes, results)]
    return manuscript.section("changes", content)


def _thresholds(changes: Changes) -> list[Block]:
    if not changes.thresholds:
        return []
    columns = [GridColumn("Setting", 50), GridColumn("Last review", 25), GridColumn("This review", 25)]
    alike: dict[tuple[str, str], list[str]] = {}  # a release may move one default in many checks
    for change in changes.thresholds:
        alike.setdefault((change.before, change.after), []).append(change.key)
    rows = [(cell(", ".join(keys)), cell(before), cell(strong(after))) for (before, after), keys in alike.items()]
    content = (
        heading(f"{plural(len(changes.thresholds), 'threshold')} changed since the last review"),
        paragraph("Results under a changed threshold cannot be compared with the last review’s.", style="small"),
        grid(columns, rows),
    )
    return [Panel("alert", content)]


def _lapsed_overrides(changes: Changes, results: Results) -> list[Block]:
    if not changes.lapsed_overrides:
        return []
    now = {(check.id, check.sample): check.status for check in results.checks}
    titles = {"Check": 21, "Sample": 14, "Computed": 15, "Overridden to": 13, "Approver": 22, "Status now": 15}
    rows = [
        (
            cell(override.name),
            cell(override.sample),
            cell(StatusMark(override.computed)),
            cell(StatusMark(override.status)),
            cell(override.approver),
            cell(StatusMark(now.get((override.check, override.sample), "not_assessed"))),
        )
        for override in changes.lapsed_overrides
    ]
    content = (
        heading(f"{plural(len(rows), 'override')} of the last review lapsed"),
        paragraph("An override is valid for one review only, so the computed status applies again.", style="small"),
        grid([GridColumn(title, width) for title, width in titles.items()], rows, least=40),
    )
    return [Panel("alert", content)]


def _findings(changes: Changes, results: Results) -> list[Block]:
    states = {
        "New": [finding for finding in results.findings if finding.id in changes.new],
        "Recurring": [finding for finding in results.findings if finding.id in changes.recurring],
        "Closed": changes.closed,
        "Merged": changes.merged,
        "Still open": changes.untested,
    }
    if not any(states.values()):
        return []
    titles = {"State": 14, "Finding": 18, "Severity": 11, "Title": 46, "Age": 11}
    rows = [
        (
            cell(state),
            cell(finding.id),
            severity_cell(finding.severity, results),
            cell(finding.title, *_follow_up(finding)),
            cell(age(finding.age_days) if finding.age_days else BLANK),
        )
        for state, findings in states.items()
        for finding in findings
    ]
    columns = [GridColumn(title, width) for title, width in titles.items()]
    return [heading("Findings since the last review"), grid(columns, rows, least=36)]


def _follow_up(finding: Finding) -> Runs:
    """Why it is closed or stays open. The findings' own section says who answers for it."""
    why = finding.reason if finding.status == "closed" else finding.why_open
    return *((" · ", OVERDUE) if finding.overdue else ()), *((LineBreak(), quiet(sentence(why))) if why else ())
