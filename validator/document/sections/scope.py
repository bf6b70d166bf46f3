"""Scope and limitations: the samples, the inputs, the validator's own account, and what was not tested."""

from dataclasses import replace

from validator.document.compose import bullets, cell, grid, heading, paragraph
from validator.document.manuscript import Manuscript
from validator.document.nodes import Block, DocumentSection, GridColumn, NumberedTable, Paragraph
from validator.document.prose import comment, prose
from validator.document.sections.samples import size_columns, size_row
from validator.document.selection import file_name
from validator.document.tables import numbered_table
from validator.results import Column, InputRecord
from validator.text import listing, sentence


def scope_section(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    narrative = results.narrative
    content: list[Block] = [bullets(results.scope), *comment(narrative.comments.get("scope", ""), manuscript)]
    content.append(_samples(manuscript))
    content += [_input_note(source, manuscript) for source in results.inputs]
    if narrative.purpose:
        content += [heading("Purpose"), *prose(narrative.purpose, manuscript)]
    if narrative.conceptual_soundness:
        content += [heading("Conceptual soundness"), *prose(narrative.conceptual_soundness, manuscript)]
    if results.limitations or narrative.limitations:
        content += [heading("Limitations"), bullets(results.limitations), *prose(narrative.limitations, manuscript)]
    if hints := [f"{finding.id}: {finding.hint}" for finding in results.findings if finding.hint]:
        content += [heading("Settings that bear on the findings"), bullets(hints)]
    if results.omissions:
        rows = [(cell(omission.what), cell(sentence(omission.reason))) for omission in results.omissions]
        omitted = grid([GridColumn("Subject", 55), GridColumn("Reason", 45)], rows)
        content.append(replace(omitted, label=manuscript.next_label("Table"), title="Not tested"))
    return manuscript.section("scope", content)


def _samples(manuscript: Manuscript) -> NumberedTable:
    results = manuscript.results
    columns = [
        *([Column(key="name", title="Sample", style="text")] if manuscript.several_samples else []),
        Column(key="role", title="Role", style="text"),
        *size_columns(results),
        Column(key="rows_read", title="Rows read", style="count"),
        Column(key="rows_used", title="Rows used", style="count"),
    ]
    rows = [sample.model_dump() | size_row([sample]) for sample in results.samples]
    return numbered_table(manuscript, "Samples" if manuscript.several_samples else "The sample", columns, rows)


def _input_note(source: InputRecord, manuscript: Manuscript) -> Paragraph:
    name = file_name(source, manuscript.results)
    origin = f"{'Read' if source.samples else 'The model is read'} from {name} ({source.format})"
    if manuscript.several_samples and source.samples:
        origin += f": {listing(source.samples)}"
    return paragraph(" ".join([f"{origin}.", *map(sentence, source.notes)]), style="note")
