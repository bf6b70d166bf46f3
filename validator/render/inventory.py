"""The inventory of a batch, as a page and as a workbook."""

from collections.abc import Sequence
from datetime import date

from validator.document.inventory import TITLE, change, finding_status, inventory_sections, type_in_words
from validator.inventory import Entry, Inventory, OpenFinding
from validator.render.sheets import SheetBook, SheetCell, open_book, texts
from validator.render.templating import fill
from validator.render.variables import PlainData
from validator.results import Branding, ReviewedModel


def render_inventory(inventory: Inventory, workbook: str) -> str:
    sections = PlainData().of(inventory_sections(inventory, workbook))
    return fill("inventory.html", {"sections": sections, "accent": Branding().colour})


def render_register(inventory: Inventory) -> bytes:
    models = inventory.gravest_first()
    note = f"As at {inventory.created[:10]}"
    with open_book(TITLE, inventory.created, Branding()) as book:
        book.records("Models", TITLE, [_model(model, inventory.created) for model in models], note)
        book.records("Findings", "Register of open findings", [_finding(*pair) for pair in inventory.register()], note)
        figures_sheet(book, models, note)
    return book.file.getvalue()


def figures_sheet(book: SheetBook, models: Sequence[ReviewedModel], note: str) -> None:
    heads = ["Model", "Identifier", "Figure", "Value", "Status", "Last review"]
    rows = [
        [
            *texts(model.name, model.id, f"{one.label} in {one.period}" if one.period else one.label),
            (one.value, one.style),
            (one.status, "status"),
            (one.previous, one.style),
        ]
        for model in models
        for one in model.figures
    ]
    book.sheet("Figures", "Headline figures", heads, rows, note)


def _model(model: Entry, today: str) -> dict[str, SheetCell]:
    opinion = model.opinion
    return {
        "Model": (model.name or model.config, "text"),
        "Identifier": (model.id, "text"),
        "Type": (type_in_words(model), "text"),
        "Model owner": (model.owner, "text"),
        "Tier": (model.tier, "text"),
        "Period": (model.period, "text"),
        "Verdict": (model.status, "status"),
        "Before overrides": (model.computed_verdict, "status"),
        "Change": (change(model), "text"),
        "Opinion": (opinion.rating if opinion else None, "text"),
        "Given in": (model.opinion_review or model.period if opinion else None, "text"),
        "Valid until": (_day(opinion.valid_until) if opinion else None, "text"),
        "Expired": (opinion.expired(today) if opinion else None, "text"),
        "Next review": (_day(model.next_review), "text"),
        "Open findings": (len(model.findings), "count"),
        "Overdue": (model.overdue, "count"),
        "Signed off": (model.signed_off, "text"),
        "Digest": (model.digest, "text"),
        "Conditions": ("\n".join(opinion.conditions) if opinion else None, "text"),
        "Error": (model.error, "text"),
    }


def _finding(model: Entry, finding: OpenFinding) -> dict[str, SheetCell]:
    return {
        "Model": (model.name or model.config, "text"),
        "Identifier": (model.id, "text"),
        "Finding": (finding.id, "text"),
        "Severity": (finding.severity_name, "text"),
        "Regraded from": (finding.regraded_from, "text"),
        "Title": (finding.title, "text"),
        "Status": (finding_status(finding), "text"),
        "Raised by": (finding.source.capitalize(), "text"),
        "Raised": (_day(finding.raised), "text"),
        "Age in days": (finding.age_days, "count"),
        "Owner": (finding.owner, "text"),
        "Due": (_day(finding.due_date) or finding.due, "text"),
        "Overdue": (finding.overdue, "text"),
        "Expected loss change": (finding.expected_loss_change, "money_change"),
        "RWA change": (finding.rwa_change, "money_change"),
        "Action": (finding.action, "text"),
        "Response": (finding.response, "text"),
    }


def _day(iso: str | None) -> date | None:
    return date.fromisoformat(iso) if iso else None
