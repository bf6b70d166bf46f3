"""Scope and limitations: the samples, the inputs, the validator's own account, and what was not tested."""

from validator.document.compose import bullets, heading, paragraph, quiet
from validator.document.manuscript import Manuscript
from validator.document.nodes import Block, DocumentSection, NumberedTable, Paragraph
from validator.document.prose import comment, prose
from validator.document.selection import by_check, file_name
from validator.document.tables import numbered_table, rows_shown
from validator.model_types import TYPES
from validator.results import Cell, Column, InputRecord, SampleRecord, gravest_samples
from validator.text import Style, capital, listing, plural, sentence

BRIEF_SAMPLES, BRIEF_LIMITATIONS = 4, 4  # at most
WHERE_THE_REST_IS = "The workbook and results.json hold every table of every sample."


def scope_section(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    narrative = results.narrative
    content: list[Block] = [bullets([*results.scope, WHERE_THE_REST_IS])]
    content += [*comment(narrative.comments.get("scope", ""), manuscript), _samples(results.samples, manuscript)]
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
        runs = [run for one in results.omissions for run in (f"{one.what}. ", quiet(sentence(one.reason)), " ")]
        content += [heading("Not tested"), paragraph(*runs, style="small")]
    return manuscript.section("scope", content)


def brief_scope(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    opening = (
        f"This brief rests on {plural(len(by_check(results.checks)), 'check')}. The standard report adds each check's "
        f"result, the methods, the responses and the validator’s other text. {WHERE_THE_REST_IS}"
    )
    samples = results.samples
    if rows_shown(len(samples), BRIEF_SAMPLES) < len(samples):
        samples = gravest_samples(samples, results.checks)[:BRIEF_SAMPLES]
    content: list[Block] = [paragraph(opening)]
    if results.limitations:
        content.append(bullets(results.limitations[:BRIEF_LIMITATIONS]))
    if more := len(results.limitations[BRIEF_LIMITATIONS:]):
        content.append(paragraph(f"The standard report has {plural(more, 'more limitation')}.", style="note"))
    return manuscript.section("scope", [*content, _samples(samples, manuscript)])


def _samples(samples: list[SampleRecord], manuscript: Manuscript) -> NumberedTable:
    """Without the columns that no sample fills."""
    results = manuscript.results
    words = results.config.get("words", {})
    model_type = TYPES[results.model.type]
    event, events = words.get("event", "event"), words.get("events", "events")
    titles: dict[str, tuple[str, Style]] = {
        "name": ("Sample", "text"),
        "role": ("Role", "text"),
        "period": ("Period", "text"),
        "rows_read": ("Rows read", "count"),
        "rows_used": ("Rows used", "count"),
        "observations": ("Observations", "count"),
        "events": (events, "count"),
        "rate": (f"{event} rate", "percent"),
        "mean_actual": (f"Realised {event}", model_type.style),
        "mean_predicted": (words.get("probability", ""), model_type.style),
        "population_only": ("For stability only", "count"),
        "exposure": ("Exposure", "money"),
    }
    if model_type.outcome == "lifetime":  # rows are followed for different times, so they share no one rate
        titles["events"] = f"{events} so far", "count"
        del titles["rate"]
    if not manuscript.several_samples:
        del titles["name"]
    if all(sample.rows_used == sample.observations for sample in samples):
        del titles["rows_used"]
    rows = [_sample_row(sample) for sample in samples]
    columns = [Column(key=key, title=capital(title), style=style) for key, (title, style) in titles.items()]
    filled = [column for column in columns if any(row[column.key] is not None for row in rows)]
    title = "Samples" if manuscript.several_samples else "The sample"
    return numbered_table(manuscript, title, filled, rows, more=len(results.samples) - len(samples))


def _sample_row(sample: SampleRecord) -> dict[str, Cell]:
    row = sample.model_dump() | {"period": sample.period or None, "population_only": sample.population_only or None}
    if sample.population_only and not sample.observations:
        row |= {"observations": None, "events": None}
    return row | {
        "rate": sample.events / sample.observations if sample.events is not None and sample.observations else None
    }


def _input_note(source: InputRecord, manuscript: Manuscript) -> Paragraph:
    name = file_name(source, manuscript.results)
    origin = f"{'Read' if source.samples else 'The model is read'} from {name} ({source.format})"
    if manuscript.several_samples and source.samples:
        origin += f": {listing(source.samples)}"
    return paragraph(" ".join([f"{origin}.", *map(sentence, source.notes)]), style="note")
