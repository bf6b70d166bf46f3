"""The findings, the gravest first."""

from collections.abc import Sequence

from validator.document.compose import (
    bullets,
    cell,
    fact,
    facts,
    grid,
    heading,
    joined,
    paragraph,
    quiet,
    row_name,
    severity_cell,
    strong,
)
from validator.document.manuscript import Manuscript, area_anchor, day, finding_anchor
from validator.document.nodes import (
    Block,
    Blocks,
    DocumentSection,
    Fact,
    GridCell,
    GridColumn,
    Inline,
    LineBreak,
    Link,
    Panel,
    Runs,
    TextSpan,
)
from validator.document.prose import comment, finding_prose
from validator.document.tables import rows_shown
from validator.markdown import opening_words
from validator.results import Finding, Results
from validator.text import age, listing, money_change, sentence

CARRIED = "Still open from earlier reviews"
OVERDUE = TextSpan("high", ("Overdue",))
MOST_EXPLAINED = 4  # findings in a brief
STATUSES = {"open": "Open", "disputed": "Disputed", "accepted": "Risk accepted", "closed": "Closed"}


def findings_section(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    content: list[Block] = [*comment(results.narrative.comments.get("findings", ""), manuscript)]
    content += [finding_panel(rank, finding, manuscript) for rank, finding in enumerate(results.findings, 1)]
    if carried := results.carried_findings:
        content += [heading(CARRIED), register(carried, manuscript, [one for one in carried if one.why_open])]
    elif not results.findings:
        scope = manuscript.see("scope", capital=True)
        content.append(paragraph("There are no findings. ", scope, " says what the checks did not cover."))
    return manuscript.section("findings", content)


def brief_findings(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    findings = [*results.findings, *results.carried_findings]
    findings.sort(key=lambda finding: (finding.status == "closed", *finding.priority))
    explained = findings[: rows_shown(len(findings), MOST_EXPLAINED)] + [one for one in findings if one.why_open]
    return manuscript.section("findings", [register(findings, manuscript, explained), *ended_findings(results)])


def ended_findings(results: Results) -> list[Block]:
    """Those of the last review that are closed, or now part of another."""
    ended = [*results.changes.closed, *results.changes.merged] if results.changes else []
    items = [
        f"{one.id} ({results.severity_name(one.severity)}), “{one.title}”. "
        + (f"Closed. {one.reason}".strip() if one.status == "closed" else one.why_open)
        for one in ended
    ]
    return [heading("Closed or merged since the last review"), bullets(items)] if items else []


def register(findings: Sequence[Finding], manuscript: Manuscript, explained: Sequence[Finding] = ()) -> Block:
    """Who is to do what by when. Those `explained` have their particulars nowhere else in the document."""
    results = manuscript.results
    is_assigned = bool(explained) or any(finding.owner or finding.due for finding in findings)
    rows = []
    for finding in findings:
        plain = as_plain_text(finding)
        title = strong(plain.title) if explained else plain.title
        about = GridCell((title, *remarks(finding, results)), _in_short(plain) if finding in explained else ())
        due = (LineBreak(), quiet(f"Due {due_in_words(finding)}")) if finding.due else ()
        old = (LineBreak(), quiet(f"{age(finding.age_days)} old")) if finding.age_days else ()
        owner = [cell(finding.owner or "Not yet assigned", *due)] if is_assigned else []
        name = row_name(linked(finding, manuscript), *old)
        rows.append((name, severity_cell(finding.severity, results), about, *owner))
    columns = [GridColumn("Identifier", 16), GridColumn("Severity", 10), GridColumn("Finding")]
    columns += [GridColumn("Owner", 20)] if is_assigned else []
    return grid(columns, rows, least=36) if rows else paragraph("There are no open findings.")


def _in_short(finding: Finding) -> Blocks:
    if finding.why_open:  # its evidence is in an earlier report
        return (paragraph(finding.why_open),)
    told = {"": finding.evidence, "Action. ": finding.action, "Response. ": opening_words(finding.response)}
    return tuple(paragraph(strong(label), text) for label, text in told.items() if text)


def linked(finding: Finding, manuscript: Manuscript) -> Inline:
    """Its identifier, as a link if the document has its particulars."""
    names = [] if manuscript.brief or finding.part else [one.id for one in manuscript.results.findings]
    return Link(f"#{finding_anchor(names.index(finding.id) + 1)}", (finding.id,)) if finding.id in names else finding.id


def due_in_words(finding: Finding) -> str:
    """As typed, unless it was typed as a plain ISO date."""
    return day(finding.due) if finding.due and finding.due == finding.due_date else finding.due


def remarks(finding: Finding, results: Results) -> Runs:
    """What follows a finding's title: its history and cost, and any status but open."""
    parts: list[Inline] = [*_history(finding, results), *([OVERDUE] if finding.overdue else [])]
    if finding.status != "open":
        parts.append(STATUSES[finding.status])
    parts += [*_origin(finding, results), *costs_in_words(finding.expected_loss_change, finding.rwa_change)]
    return (quiet(" · ", *joined(parts, " · ")),) if parts else ()


def as_plain_text(finding: Finding) -> Finding:
    """For a table's cell, with only the opening of what the validator typed in Markdown."""
    typed = [field for field in ("evidence", "action") if _is_typed(finding, field)]
    return finding.model_copy(update={field: opening_words(getattr(finding, field)) for field in typed})


def _is_typed(finding: Finding, field: str) -> bool:
    return finding.source == "validator" or bool(getattr(finding, f"computed_{field}"))


def _history(finding: Finding, results: Results) -> list[Inline]:
    changes = results.changes
    if changes is None or finding.status == "closed":
        return []
    if finding.id in changes.new:
        return [strong("New")]
    if finding.id in changes.recurring:
        return ["Carried forward" if finding.source == "validator" else "Recurring"]
    return ["Still open from an earlier review"]


def costs_in_words(expected_loss: float | None, rwa: float | None) -> list[str]:
    changes = {"Expected loss": expected_loss, "RWA": rwa}
    return [f"{name} {money_change(change)}" for name, change in changes.items() if change is not None]


def _origin(finding: Finding, results: Results) -> list[str]:
    if finding.regraded and finding.computed_severity:
        return [f"Regraded from {results.severity_name(finding.computed_severity)} by the validator"]
    return ["Raised by the validator"] if finding.source == "validator" else []


def finding_panel(rank: int, finding: Finding, manuscript: Manuscript) -> Panel:
    def text(label: str, words: str, typed: bool) -> Fact:
        return Fact(label, (), finding_prose(words, finding.pictures, manuscript)) if typed else fact(label, words)

    particulars = facts(
        Fact("Finding", _about(finding, manuscript)),
        fact("Status", _status(finding)),
        fact("Validator’s reason", finding.reason and sentence(finding.reason)),
        text("Evidence", finding.evidence, _is_typed(finding, "evidence")),
        fact("Related results", "; ".join(finding.related)),
        fact("Indicative cost", " · ".join(costs_in_words(finding.expected_loss_change, finding.rwa_change))),
        text("Recommended action", finding.action, _is_typed(finding, "action")),
        fact("Original wording", _as_computed(finding)),
        fact("Owner", finding.owner or "Not yet assigned"),
        Fact("Due", _due(finding)),
        text(_response_label(finding, manuscript.results), finding.response, typed=True),
    )
    return Panel("finding", (heading(finding.title), particulars), finding_anchor(rank), source=finding)


def _about(finding: Finding, manuscript: Manuscript) -> Runs:
    results = manuscript.results
    name = results.severity_name(finding.severity)
    bank_names_it = finding.severity in results.severity_names
    about: list[Inline] = [finding.id, TextSpan(finding.severity, (name if bank_names_it else f"{name} severity",))]
    about += [*_origin(finding, results), *_history(finding, results)]
    if manuscript.several_samples and finding.samples:
        about.append(listing(finding.samples))
    if area_anchor(finding.area) in manuscript.outline:
        about.append(manuscript.see(area_anchor(finding.area), capital=True))
    return joined(about, " · ")


def _status(finding: Finding) -> str:
    status = STATUSES[finding.status]
    if finding.status == "closed" and finding.source == "checks":
        status += " by the validator, although the checks still find the problem"
    since = f", {age(finding.age_days)} ago" if finding.age_days else ""
    return f"{status} · Raised on {day(finding.raised)}{since}" if finding.raised else status


def _as_computed(finding: Finding) -> str:
    replaced = (finding.computed_title, finding.computed_evidence, finding.computed_action)
    return " ".join(sentence(words) for words in replaced if words)


def _due(finding: Finding) -> Runs:
    if finding.overdue:
        return due_in_words(finding), " · ", OVERDUE
    return (due_in_words(finding),) if finding.due else ()


def _response_label(finding: Finding, results: Results) -> str:
    if finding.response_review in ("", results.period):
        return "Management response"
    return f"Management response ({finding.response_review} review)"
