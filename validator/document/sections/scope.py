"""Scope and limitations: the samples, the inputs, the validator's own account, and what was not tested."""

from validator.document.compose import bullets, cell, grid, heading, paragraph
from validator.document.manuscript import Manuscript
from validator.document.nodes import Block, Blocks, DocumentSection, GridColumn, NumberedTable, Paragraph, TextSpan
from validator.document.prose import comment, prose
from validator.document.selection import by_check, file_name
from validator.document.tables import numbered_table, rows_shown
from validator.model_types import TYPES
from validator.results import Cell, Column, InputRecord, SampleRecord, gravest_samples
from validator.text import Style, capital, listing, plural, sentence

BRIEF_SAMPLES, BRIEF_LIMITATIONS = 4, 5  # at most
MAIN_LIMITATIONS = 2  # which the summary gives
WHERE_THE_REST_IS = "The workbook (evidence.xlsx) and results.json hold every table of every sample."


def scope_section(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    narrative = results.narrative
    content: list[Block] = [bullets([*results.scope, WHERE_THE_REST_IS])]
    content += [*comment(narrative.comments.get("scope", ""), manuscript), _samples(results.samples, manuscript)]
    content += [_input_note(source, manuscript) for source in results.inputs]
    for title, text in (("Purpose", narrative.purpose), ("Conceptual soundness", narrative.conceptual_soundness)):
        if text:
            content += [heading(title), *prose(text, manuscript)]
    content += _limitations(results.limitations, prose(narrative.limitations, manuscript), manuscript)
    hinted: dict[str, list[str]] = {}
    for finding in results.findings:
        hinted.setdefault(finding.hint, []).append(finding.id)
    if hints := [f"{listing(names)}: {hint}" for hint, names in hinted.items() if hint]:
        content += [heading("Notes for whoever reruns the tests"), bullets(hints)]
    omissions = [one for one in results.omissions if not one.minor or results.branding.length == "full"]
    if rows := [(cell(one.what), cell(sentence(one.reason))) for one in omissions]:
        content += [heading("Not tested"), grid([GridColumn("Test", 50), GridColumn("Reason", 50)], rows)]
    return manuscript.section("scope", content)


def _limitations(limitations: list[str], own: Blocks, manuscript: Manuscript) -> list[Block]:
    """Those that the summary has not given. A bank's own summary may have given none."""
    further = limitations[0 if manuscript.results.branding.template_hashes else MAIN_LIMITATIONS :]
    besides = [TextSpan("small", ("besides those in ", manuscript.see("summary")))] if further != limitations else []
    return [heading("Limitations ", *besides), bullets(further), *own] if further or own else []


def brief_scope(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    opening = (
        f"This brief sums up {plural(len(by_check(results.checks)), 'check')}. The standard report gives their results "
        f"and methods, and the validator’s full commentary. {WHERE_THE_REST_IS}"
    )
    samples = results.samples
    if rows_shown(len(samples), BRIEF_SAMPLES) < len(samples):
        samples = gravest_samples(samples, results.checks)[:BRIEF_SAMPLES]
    content: list[Block] = [paragraph(opening), _samples(samples, manuscript)]
    content += _limitations(results.limitations[:BRIEF_LIMITATIONS], (), manuscript)
    if more := len(results.limitations[BRIEF_LIMITATIONS:]):
        content.append(paragraph(f"The standard report has {plural(more, 'more limitation')}.", style="note"))
    return manuscript.section("scope", content)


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
        "population_only": ("Used for stability only", "count"),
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
    row["role"] = capital(sample.role)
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
