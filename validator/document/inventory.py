"""The inventory's page: what needs attention, a line for each model, and the register of findings."""

from collections import Counter
from urllib.parse import quote

from validator.document.compose import cell, grid, joined, paragraph, quiet, row_name, strong
from validator.document.manuscript import day
from validator.document.nodes import (
    Block,
    DocumentSection,
    GridCell,
    GridColumn,
    GridRow,
    Inline,
    LineBreak,
    Link,
    Runs,
    StatusMark,
    TextSpan,
)
from validator.document.sections.findings import OVERDUE, STATUSES, costs_in_words
from validator.document.sections.opinion import validity
from validator.inventory import GRAVEST_FIRST, Entry, Inventory, OpenFinding
from validator.model_types import TYPES
from validator.results import ReviewedModel
from validator.text import BLANK, age, plural, styled

TITLE = "Model inventory"
FILES = {"report.html": "Report", "report.pdf": "PDF", "report.docx": "Word", "evidence.xlsx": "Excel"}
VERDICTS = ("pass", "warn", "fail")  # that can be compared, from the best
MODEL_COLUMNS = [
    *["Model", "Identifier", "Type", "Tier", "Owner", "Period", "Verdict", "Change"],
    *["Opinion", "Validity", "Next review", "Findings", "Overdue", "State", "Files"],
]
FINDING_COLUMNS = ["Model", "Finding", "Severity", "Title", "Status", "Age", "Owner", "Due"]


def inventory_sections(inventory: Inventory, workbook: str) -> tuple[DocumentSection, ...]:
    """The first has the page's title. `workbook` is the name of the file beside the page."""
    models = inventory.gravest_first()
    parts: list[tuple[str, str, list[Block]]] = [("overview", TITLE, _overview(inventory, workbook))]
    if broken := [model for model in models if model.error or model.exit_code > 1]:
        parts.append(("errors", "Runs that went wrong", [_error(model) for model in broken]))
    columns = [GridColumn(title) for title in MODEL_COLUMNS]
    parts.append(
        ("models", "Models", [grid(columns, (_model(model, inventory.created) for model in models), least=96)])
    )
    parts.append(("register", "Register of open findings", _register(inventory)))
    return tuple(DocumentSection(anchor, "", title, tuple(content)) for anchor, title, content in parts)


def change(model: ReviewedModel) -> str:
    """Of the verdict, since the review before."""
    if model.previous_verdict is None:
        return "First review" if model.verdict else ""
    if model.verdict == model.previous_verdict:
        return "Same"
    was = styled(model.previous_verdict, "status").lower()
    if model.verdict not in VERDICTS or model.previous_verdict not in VERDICTS:
        return f"Was {was}"
    return f"Worse: was {was}" if _is_worse(model) else f"Better: was {was}"


def type_in_words(model: Entry) -> str:
    """Empty for a config that could not be run."""
    return TYPES[model.type].name if model.type in TYPES else "Rating system" if model.type else ""


def finding_status(finding: OpenFinding) -> str:
    untested = not finding.retested and finding.source == "checks"
    return STATUSES[finding.status] + (", not shown to be resolved" if untested else "")


def verdict_cells(model: ReviewedModel) -> GridRow:
    """The verdict, and the change in it."""
    verdict: list[Inline] = [StatusMark(model.status)]
    if model.computed_verdict and model.computed_verdict != model.verdict:
        verdict.append(quiet(f" Overridden from {styled(model.computed_verdict, 'status').lower()}"))
    return cell(*verdict), cell(TextSpan("high", (change(model),)) if _is_worse(model) else quiet(change(model)))


def _is_worse(model: ReviewedModel) -> bool:
    now, before = model.verdict, model.previous_verdict
    return now in VERDICTS and before in VERDICTS and VERDICTS.index(now) > VERDICTS.index(before)


def _overview(inventory: Inventory, workbook: str) -> list[Block]:
    models, findings = inventory.models, [finding for _, finding in inventory.register()]
    verdicts = Counter(model.status for model in models)
    counts = [strong(StatusMark(status), f" {verdicts[status]}") for status in GRAVEST_FIRST if verdicts[status]]
    expired = sum(bool(model.opinion and model.opinion.expired(inventory.created)) for model in models)
    attention = {
        ("finding is overdue", "findings are overdue"): sum(finding.overdue for finding in findings),
        ("verdict is worse", "verdicts are worse"): sum(map(_is_worse, models)),
        ("opinion has expired", "opinions have expired"): expired,
        ("review is overdue", "reviews are overdue"): sum(model.is_late(inventory.created) for model in models),
        ("model has no opinion", "models have no opinion"): sum(model.opinion is None for model in models),
    }
    sentences = " ".join(f"{plural(count, *words)}." for words, count in attention.items() if count)
    opening = f"{plural(len(models), 'model')}, run on {day(inventory.created)}, with "
    register = Link("#register", (plural(len(findings), "open finding"),))
    return [
        paragraph(*joined(counts, "\N{EM SPACE}"), style="verdict"),
        paragraph(
            opening, register, ". ", strong(sentences), " All of it is in ", Link(workbook, ("a workbook",)), "."
        ),
    ]


def _error(model: Entry) -> Block:
    name = f"{model.name} ({model.config})" if model.name else model.config
    return paragraph(strong(f"{name}: exit code {model.exit_code}."), f" {model.error}", style="override")


def _model(model: Entry, today: str) -> GridRow:
    links = [Link(quote(model.files[name]), (word,)) for name, word in FILES.items() if name in model.files]
    links = links or [Link(quote(path), (name,)) for name, path in model.files.items()][:1]
    return (
        row_name(model.name or model.config),
        cell(model.id),
        cell(type_in_words(model)),
        cell(model.tier),
        cell(model.owner),
        cell(model.period),
        *verdict_cells(model),
        cell(*_opinion(model)),
        cell(*_validity(model, today)),
        cell(model.next_review or "", *((LineBreak(), OVERDUE) if model.is_late(today) else ())),
        cell(*_findings(model)),
        cell(TextSpan("high", (f"{model.overdue} overdue",)) if model.overdue else ""),
        cell(("Signed off" if model.signed_off else quiet("Draft")) if model.verdict else ""),
        cell(*joined(links, " · ")),
    )


def _opinion(model: Entry) -> Runs:
    if model.opinion is None:
        return (quiet("No opinion"),)
    return (
        (model.opinion.rating, quiet(f" ({model.opinion_review})")) if model.opinion_review else (model.opinion.rating,)
    )


def _validity(model: Entry, today: str) -> Runs:
    words = validity(model.opinion, today) if model.opinion else ""
    return (TextSpan("high", (words,)) if model.opinion and model.opinion.expired(today) else words,)


def _findings(model: Entry) -> Runs:
    if not model.findings:
        return (quiet("None open" if model.verdict or model.previous_verdict else "Not known"),)
    high = [finding.severity_name for finding in model.findings if finding.severity == "high"]
    return (f"{len(model.findings)} open" + (f", {len(high)} {high[0]}" if high else ""),)


def _register(inventory: Inventory) -> list[Block]:
    rows = [_finding(model, finding) for model, finding in inventory.register()]
    if not rows:
        return [paragraph("No model has an open finding.")]
    order = paragraph(
        "Overdue findings come first, then by severity, cost and age. Costs are indicative.", style="note"
    )
    return [order, grid([GridColumn(title) for title in FINDING_COLUMNS], rows, least=70)]


def _finding(model: Entry, finding: OpenFinding) -> GridRow:
    name: Inline = model.name or model.config
    if "report.html" in model.files:
        name = Link(quote(model.files["report.html"]) + "#findings", (name,))
    regraded = (quiet(f" from {finding.regraded_from}"),) if finding.regraded_from else ()
    costs = " · ".join(costs_in_words(finding.expected_loss_change, finding.rwa_change))
    return (
        row_name(name),
        cell(finding.id),
        GridCell((finding.severity_name, *regraded), tone=finding.severity),
        cell(finding.title, *([quiet(f" · {costs}")] if costs else [])),
        cell(finding_status(finding)),
        cell(age(finding.age_days) if finding.age_days else "New"),
        cell(finding.owner or quiet("Not assigned")),
        cell(finding.due or BLANK, *((" ", OVERDUE) if finding.overdue else ())),
    )
