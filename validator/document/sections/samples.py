"""The samples: their sizes and, where there are many, their headline figures side by side."""

from collections.abc import Sequence
from statistics import fmean

from validator.document.compose import paragraph
from validator.document.figures import numbered_figure
from validator.document.manuscript import Manuscript
from validator.document.nodes import Block, DocumentSection, Gallery, NumberedFigure, NumberedTable, StatusMark
from validator.document.sections.exhibits import MANY_CATEGORIES
from validator.document.selection import (
    NO_PASS,
    TROUBLE,
    gravest,
    has_many_samples,
    headline_checks,
    headline_figure,
    worst_status,
)
from validator.document.tables import numbered_table
from validator.document.traces import Look
from validator.model_types import TYPES
from validator.results import GRAVITY, Axis, Cell, Chart, CheckResult, Column, Results, SampleRecord, Series, Status
from validator.text import capital, listing

COMPARISON = "samples"  # the section's anchor
MOST_CHARTS = 2


def size_columns(results: Results) -> list[Column]:
    """How large a sample is. The keys are those of `size_row`."""
    words = results.config.get("words", {})
    model_type = TYPES[results.model.type]
    columns = [
        Column(key="period", title="Period", style="text"),
        Column(key="observations", title="Observations", style="count"),
        Column(key="events", title=capital(words.get("events", "events")), style="count"),
        Column(key="rate", title=capital(f"{words.get('event', 'event')} rate"), style="percent"),
        Column(key="mean_actual", title=f"Realised {words.get('event')}", style=model_type.style),
        Column(key="mean_predicted", title=capital(words.get("probability", "")), style=model_type.style),
        Column(key="population_only", title="For stability only", style="count"),
        Column(key="exposure", title="Exposure", style="count"),
    ]
    if model_type.outcome == "lifetime":  # rows are followed for different times, so they share no one rate
        columns[2:4] = [Column(key="events", title=f"{columns[2].title} so far", style="count")]
    rows = [size_row([sample]) for sample in results.samples]
    return [column for column in columns if any(row[column.key] is not None for row in rows)]


def size_row(samples: Sequence[SampleRecord]) -> dict[str, Cell]:
    """The size of these samples together."""
    observations = sum(sample.observations for sample in samples)
    with_outcomes = [sample for sample in samples if sample.observations or not sample.population_only]
    events = [sample.events for sample in with_outcomes if sample.events is not None]
    exposures = [sample.exposure for sample in samples if sample.exposure is not None]
    same_period = len({sample.period for sample in samples}) == 1  # or they may be one book at several dates
    ends = sorted({end for sample in samples for end in sample.period.split(" to ") if end})
    return {
        "period": " to ".join(dict.fromkeys(ends[:1] + ends[-1:])) or None,
        "observations": observations if with_outcomes else None,
        "events": sum(events) if events else None,
        "rate": sum(events) / observations if events and observations else None,
        "mean_actual": _mean(samples, "mean_actual"),
        "mean_predicted": _mean(samples, "mean_predicted"),
        "population_only": sum(sample.population_only for sample in samples) or None,
        "exposure": sum(exposures) if exposures and same_period else None,
    }


def _mean(samples: Sequence[SampleRecord], field: str) -> float | None:
    known = [sample for sample in samples if getattr(sample, field) is not None]
    if not known:
        return None
    return fmean([getattr(sample, field) for sample in known], [sample.observations for sample in known])


def book_rows(results: Results) -> list[dict[str, Cell]]:
    """The size of what the verdict rests on: a row for each such sample, or one for them all if they are many."""
    judged = [sample for sample in results.samples if sample.role != "development"] or results.samples
    if has_many_samples(results):
        return [{"name": f"{len(judged)} samples", **size_row(judged)}]
    return [{"name": sample.name, **size_row([sample])} for sample in judged]


def sample_statuses(results: Results) -> dict[str, Status]:
    """Each sample's gravest result that counts toward the verdict, after overrides."""
    found: dict[str, list[Status]] = {sample.name: [] for sample in results.samples if sample.role != "development"}
    for check in results.checks:
        if check.decides and check.sample in found:
            found[check.sample].append(check.override.status if check.override else check.status)
    return {name: worst_status(statuses) for name, statuses in found.items()}


def gravest_samples(results: Results, most: int) -> list[str]:
    """In the config's order. Of equals, the last are taken."""
    statuses = sample_statuses(results)
    chosen = sorted(statuses, key=lambda name: GRAVITY[statuses[name]])[-most:]
    return [name for name in statuses if name in chosen]


def comparison_section(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    statuses = sample_statuses(results)
    content: list[Block] = [
        paragraph(StatusMark(worst_status(statuses.values())), f" {_conclusion(statuses)}", style="lead")
    ]
    if figures := _figures(manuscript):
        content.append(Gallery(figures))
    content.append(comparison_table(manuscript, [sample.name for sample in results.samples]))
    return manuscript.section(COMPARISON, content)


def _conclusion(statuses: dict[str, Status]) -> str:
    failing = [name for name, status in statuses.items() if status == "fail"]
    warning = [name for name, status in statuses.items() if status in ("warn", "error")]
    sentences = [] if failing or warning else [f"None of the {len(statuses)} samples breaks a rule."]
    for names, what in ((failing, "A rule fails"), (warning, "There are warnings, and no failure,")):
        if len(names) == len(statuses):
            sentences.append(f"{what} in all {len(statuses)} samples.")
        elif names:
            sentences.append(f"{what} in {len(names)} of {len(statuses)} samples: {listing(names, 8)}.")
    sentences.append("The sections that follow show each check on the sample where it does worst, or else on the last.")
    return " ".join(sentences)


def comparison_table(manuscript: Manuscript, samples: Sequence[str]) -> NumberedTable:
    results = manuscript.results
    groups = headline_checks(results)
    statuses = sample_statuses(results)
    columns = [Column(key="sample", title="Sample", style="text")]
    for place, measure in enumerate(map(headline_figure, groups)):
        columns.append(Column(key=str(place), title=measure.label, style=measure.style))
    columns.append(Column(key="status", title="All checks", style="status"))
    rows: list[dict[str, Cell]] = []
    marks: list[dict[str, Status]] = []
    for name in samples:
        own = {str(place): group[name] for place, group in enumerate(groups) if name in group}
        figures = {key: check.figure.value for key, check in own.items() if check.figure}
        rows.append({"sample": manuscript.fonts.regular.abridge(name, 10), **figures, "status": statuses.get(name)})
        marks.append({key: check.status for key, check in own.items() if check.decides and check.status in NO_PASS})
    more = len(results.samples) - len(samples)
    return numbered_table(manuscript, "Headline figures of each sample", columns, rows, more=more, marks=marks)


def _figures(manuscript: Manuscript) -> tuple[NumberedFigure, ...]:
    """The first headline figure of each area, those that break a rule before the others."""
    by_area: dict[str, dict[str, CheckResult]] = {}
    for group in headline_checks(manuscript.results):
        by_area.setdefault(next(iter(group.values())).area, group)
    groups = sorted(by_area.values(), key=lambda group: -GRAVITY[gravest(list(group.values())).status])[:MOST_CHARTS]
    wide = len(groups) == 1 or len(manuscript.results.samples) > MANY_CATEGORIES
    looks = {"": Look(manuscript.accent)}
    charts = [_chart(group, manuscript.results) for group in groups]
    return tuple(numbered_figure(manuscript, one.title, {"": one}, looks, "wide" if wide else "half") for one in charts)


def _chart(group: dict[str, CheckResult], results: Results) -> Chart:
    measure = headline_figure(group)
    names = [sample.name for sample in results.samples if sample.name in group]
    points: dict[str, dict[float, float]] = {"Within the rule": {}, "Breaks the rule": {}}
    for place, name in enumerate(names):
        if figure := group[name].figure:
            points["Breaks the rule" if group[name].status in TROUBLE else "Within the rule"][place] = figure.value
    return Chart(
        name=measure.label,
        title=f"{measure.label} by sample",
        x=Axis(label=""),
        y=Axis(label=measure.label, percent=measure.style in ("percent", "change")),
        series=[Series(label=label, kind="points", x=list(at), y=list(at.values())) for label, at in points.items()],
        categories=names,
        note=f"To pass: {measure.threshold}." if measure.threshold else "",
    )
