"""The sign-off."""

from validator.document.compose import cell, grid, paragraph, strong
from validator.document.manuscript import Manuscript
from validator.document.nodes import Block, DocumentSection, GridColumn, Preformatted
from validator.document.sections.opinion import opinion_in_full
from validator.text import sentence

COLUMNS = [GridColumn("Role", 26), GridColumn("Name", 27), GridColumn("Date", 16), GridColumn("Signature", 31)]


def sign_off_section(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    state = "The report is signed off." if results.signed_off else "Until they do, the report is a draft."
    proposal = paragraph(
        "The checks propose: " if results.opinion else "Proposed outcome: ",
        strong(sentence(results.outcome)),
        " The outcome follows from the checks and thresholds in this report; the decision rests with those who sign. ",
        state,
    )
    rows = [(cell(person.role), cell(person.name), cell(person.date), cell()) for person in results.signatories]
    content: list[Block] = [*opinion_in_full(results), proposal, grid(COLUMNS, rows)]
    content += [
        paragraph(strong(f"Comment of {person.name} ({person.role}). "), person.comment)
        for person in results.signatories
        if person.comment
    ]
    if results.system:
        told = f"This model is a part of {results.system}, and is signed off with it. That sign-off covers the digest "
        content.append(paragraph(told, strong(results.digest), "."))
    elif results.digest:
        content.append(
            paragraph("A sign-off holds for this result alone, whose digest is ", strong(results.digest), ".")
        )
    content += [paragraph(remark, style="override") for remark in results.sign_off_remarks]
    if results.sign_off_lines:
        content.append(
            paragraph("To sign this result off, complete under review.sign_off in the config:", style="introduction")
        )
        content.append(Preformatted("\n".join(results.sign_off_lines)))
    return manuscript.section("sign-off", content)
