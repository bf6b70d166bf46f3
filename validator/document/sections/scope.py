"""Scope and limitations: the samples, the inputs, the validator's own account, and what was not tested."""

from validator.document.compose import bullets, cell, grid, heading, paragraph
from validator.document.manuscript import Manuscript
from validator.document.nodes import Block, DocumentSection, GridColumn, NumberedTable, Paragraph
from validator.document.prose import comment, prose
from validator.document.tables import numbered_table
from validator.results import Column, InputRecord
from validator.text import capital, listing, sentence


def scope_section(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    narrative = results.narrative
    content: list[Block] = [bullets(results.scope), *comment(narrative.comments.get("scope", ""))]
    content.append(_samples(manuscript))
    content += [_input_note(source, manuscript.several_samples) for source in results.inputs]
    if narrative.purpose:
        content += [heading("Purpose"), *prose(narrative.purpose)]
    if narrative.conceptual_soundness:
        content += [heading("Conceptual soundness"), *prose(narrative.conceptual_soundness)]
    if results.limitations or narrative.limitations:
        content += [heading("Limitations"), bullets(results.limitations), *prose(narrative.limitations)]
    if results.omissions:
        rows = [(cell(omission.what), cell(sentence(omission.reason))) for omission in results.omissions]
        content += [heading("Not tested"), grid([GridColumn("Subject", 55), GridColumn("Reason", 45)], rows)]
    return manuscript.section("scope", content)


def _samples(manuscript: Manuscript) -> NumberedTable:
    results = manuscript.results
    events = results.config.get("words", {}).get("events", "events")
    columns = [Column(key="name", title="Sample", style="text"), Column(key="role", title="Role", style="text")]
    if any(sample.period for sample in results.samples):
        columns.append(Column(key="period", title="Period", style="text"))
    columns += [
        Column(key="rows_read", title="Rows read", style="count"),
        Column(key="rows_used", title="Rows used", style="count"),
        Column(key="observations", title="Observations", style="count"),
        Column(key="events", title=capital(events), style="count"),
    ]
    if any(sample.exposure is not None for sample in results.samples):
        columns.append(Column(key="exposure", title="Exposure", style="count"))
    return numbered_table(manuscript, "Samples", columns, [sample.model_dump() for sample in results.samples])


def _input_note(source: InputRecord, name_samples: bool) -> Paragraph:
    origin = f"Read from {source.name} ({source.format})"
    if name_samples:
        origin += f": {listing(source.samples)}"
    return paragraph(" ".join([f"{origin}.", *map(sentence, source.notes)]), style="note")
