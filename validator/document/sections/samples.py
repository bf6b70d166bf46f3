"""Many samples, with their headline figures side by side."""

from collections.abc import Iterable, Sequence

from validator.document.compose import paragraph
from validator.document.figures import MANY_CATEGORIES, numbered_figure
from validator.document.manuscript import Manuscript
from validator.document.nodes import Block, DocumentSection, Gallery, Look, NumberedFigure, NumberedTable, StatusMark
from validator.document.selection import (
    NO_PASS,
    TROUBLE,
    headline_checks,
    worst_status,
)
from validator.document.tables import numbered_table
from validator.results import (
    GRAVITY,
    Axis,
    Cell,
    Chart,
    CheckResult,
    Column,
    Figure,
    Results,
    SampleRecord,
    Series,
    Status,
)
from validator.text import listing

COMPARISON = "samples"  # the section's anchor
MOST_CHARTS = 2


def headline_figure(group: dict[str, CheckResult]) -> Figure:
    """The one that names and styles a check's figures in all samples."""
    return [check.figure for check in group.values() if check.figure][-1]


def periods_note(figures: Iterable[tuple[str, Figure]]) -> str:
    """For a table with a figure on each named row."""
    told = [f"{figure.label} in the row {row} is for {figure.period} alone" for row, figure in figures if figure.period]
    return f"{listing(told)}." if told else ""


def sample_statuses(results: Results) -> dict[str, Status]:
    """Each sample's gravest result that counts toward the verdict, after overrides."""
    found: dict[str, list[Status]] = {sample.name: [] for sample in results.samples if sample.role != "development"}
    for check in results.checks:
        if check.decides and check.sample in found:
            found[check.sample].append((check.override or check).status)
    return {name: worst_status(statuses) for name, statuses in found.items()}


def comparison_section(manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    statuses = sample_statuses(results)
    content: list[Block] = [
        paragraph(StatusMark(worst_status(statuses.values())), f" {_conclusion(statuses)}", style="lead")
    ]
    if figures := _figures(manuscript):
        content.append(Gallery(figures))
    content.append(comparison_table(manuscript, results.samples))
    return manuscript.section(COMPARISON, content)


def _conclusion(statuses: dict[str, Status]) -> str:
    failing = [name for name, status in statuses.items() if status == "fail"]
    warning = [name for name, status in statuses.items() if status in ("warn", "error")]
    sentences = [] if failing or warning else [f"None of the {len(statuses)} samples breaks a rule."]
    for names, what in ((failing, "The model fails"), (warning, "The model passes with warnings")):
        if len(names) == len(statuses):
            sentences.append(f"{what} in all {len(statuses)} samples.")
        elif names:
            sentences.append(f"{what} in {len(names)} of {len(statuses)} samples: {listing(names, 8)}.")
    sentences.append("The following sections show each check on the sample where it does worst.")
    return " ".join(sentences)


def comparison_table(manuscript: Manuscript, samples: Sequence[SampleRecord]) -> NumberedTable:
    results = manuscript.results
    groups = headline_checks(results).values()
    statuses = sample_statuses(results)
    columns = [Column(key="sample", title="Sample", style="text")]
    for place, measure in enumerate(map(headline_figure, groups)):
        columns.append(Column(key=str(place), title=measure.label, style=measure.style))
    columns.append(Column(key="status", title="All checks", style="status"))
    rows: list[dict[str, Cell]] = []
    marks: list[dict[str, Status]] = []
    for name in (sample.name for sample in samples):
        own = {str(place): group[name] for place, group in enumerate(groups) if name in group}
        figures = {key: check.figure.value for key, check in own.items() if check.figure}
        rows.append({"sample": manuscript.fonts.regular.abridge(name, 10), **figures, "status": statuses.get(name)})
        marks.append({key: check.status for key, check in own.items() if check.decides and check.status in NO_PASS})
    more = len(results.samples) - len(samples)
    note = periods_note((name, check.figure) for group in groups for name, check in group.items() if check.figure)
    return numbered_table(manuscript, "Headline figures of each sample", columns, rows, note, more, marks)


def _figures(manuscript: Manuscript) -> tuple[NumberedFigure, ...]:
    """The first headline figure of each area, those that break a rule before the others."""
    by_area: dict[str, dict[str, CheckResult]] = {}
    for group in headline_checks(manuscript.results).values():
        by_area.setdefault(next(iter(group.values())).area, group)
    groups = sorted(by_area.values(), key=lambda group: -max(GRAVITY[one.status] for one in group.values()))[
        :MOST_CHARTS
    ]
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
