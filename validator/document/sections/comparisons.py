"""Results side by side: those of many samples, or of this review and the ones before it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from validator.document.compose import cell, columns_of, grid, heading, paragraph, strong
from validator.document.figures import ABREAST, MANY_CATEGORIES, numbered_figure
from validator.document.manuscript import Manuscript, day
from validator.document.nodes import (
    Block,
    DocumentSection,
    FigureSize,
    Gallery,
    GridColumn,
    Look,
    NumberedTable,
    Panel,
    StatusMark,
)
from validator.document.sections.findings import ended_findings
from validator.document.sections.opinion import earlier_opinion
from validator.document.selection import NO_PASS, TROUBLE, headline_checks, worst_status
from validator.document.tables import numbered_table
from validator.results import (
    GRAVITY,
    Axis,
    Cell,
    Changes,
    Chart,
    Column,
    Figure,
    PastFigure,
    PastReview,
    Results,
    SampleRecord,
    Series,
    Status,
)
from validator.text import listing, plural, styled

COMPARISON = "samples"  # the section's anchor
SAMPLE_CHARTS, REVIEW_CHARTS = 2, 6  # at most
LEAST_POINTS = 3  # of a trend: the table shows two as well as a chart does


class Line(NamedTuple):
    """A sample or a review."""

    name: str
    verdict: Status | None  # None for a development sample
    figures: dict[str, PastFigure]  # by measure


def sample_statuses(results: Results) -> dict[str, Status]:
    """Each sample's gravest result that counts toward the verdict, after overrides."""
    found: dict[str, list[Status]] = {sample.name: [] for sample in results.samples if sample.role != "development"}
    for check in results.checks:
        if check.decides and check.sample in found:
            found[check.sample].append((check.override or check).status)
    return {name: worst_status(statuses) for name, statuses in found.items()}


def comparison_section(manuscript: Manuscript) -> DocumentSection:
    statuses = sample_statuses(manuscript.results)
    lead = paragraph(
        f"Verdicts in the {len(statuses)} samples: {tally(statuses)}. ",
        "The following sections show each check on the sample where it does worst.",
        style="lead",
    )
    table = comparison_table(manuscript, manuscript.results.samples)
    return manuscript.section(COMPARISON, [lead, *_sample_charts(manuscript), table])


def tally(statuses: Mapping[str, Status]) -> str:
    """Of samples, by name. Those in trouble are named, and the rest counted."""
    clauses = []
    for status in sorted(set(statuses.values()), key=lambda status: (-GRAVITY[status], status)):
        names = [name for name in statuses if statuses[name] == status]
        clauses.append(f"{styled(status, 'status')} in {listing(names, 8) if status in TROUBLE else len(names)}")
    return "; ".join(clauses)


def comparison_table(manuscript: Manuscript, samples: Sequence[SampleRecord]) -> NumberedTable:
    more = len(manuscript.results.samples) - len(samples)
    return _table("sample", _sample_lines(manuscript.results, samples), manuscript, more)


def _trends(reviews: Sequence[PastReview], manuscript: Manuscript) -> list[Block]:
    """A figure whose label has changed is another measure, and starts a line of its own."""
    lines = [
        Line(one.name, one.verdict, {f"{past.check}: {past.figure.label}": past for past in one.figures})
        for one in reviews
    ]
    followed = [key for key in _measures(lines) if sum(key in line.figures for line in lines) >= LEAST_POINTS]
    charts = [_chart("review", key, lines) for key in followed[:REVIEW_CHARTS]]
    dated = [
        line._replace(name=", ".join(filter(None, [one.period, day(one.created)])))
        for line, one in zip(lines, reviews, strict=True)
    ]
    return [*_galleries(charts, "third", manuscript), _table("review", dated, manuscript)]


def _sample_lines(results: Results, samples: Sequence[SampleRecord]) -> list[Line]:
    statuses = sample_statuses(results)
    lines = {sample.name: Line(sample.name, statuses.get(sample.name), {}) for sample in samples}
    for group in headline_checks(results).values():
        for name, check in group.items():
            if check.figure and name in lines:
                lines[name].figures[check.id] = PastFigure(check=check.id, figure=check.figure, status=check.status)
    return list(lines.values())


def _sample_charts(manuscript: Manuscript) -> list[Gallery]:
    """The first headline figure of each area, those that break a rule before the others."""
    results, groups = manuscript.results, headline_checks(manuscript.results)
    by_area: dict[str, str] = {}
    for key, group in groups.items():
        by_area.setdefault(next(iter(group.values())).area, key)
    keys = sorted(by_area.values(), key=lambda key: -max(GRAVITY[one.status] for one in groups[key].values()))
    lines = _sample_lines(results, results.samples)
    charts = [_chart("sample", key, [line for line in lines if key in line.figures]) for key in keys[:SAMPLE_CHARTS]]
    return _galleries(charts, "wide" if len(charts) == 1 or len(lines) > MANY_CATEGORIES else "half", manuscript)


def _measures(lines: Sequence[Line]) -> dict[str, Figure]:
    """Every figure that any line has, the last line's first."""
    return {key: past.figure for line in reversed(lines) for key, past in line.figures.items()}


def _table(noun: str, lines: Sequence[Line], manuscript: Manuscript, more: int = 0) -> NumberedTable:
    columns = [Column(key="", title=noun.capitalize(), style="text")]
    columns += [Column(key=key, title=figure.label, style=figure.style) for key, figure in _measures(lines).items()]
    columns.append(Column(key="the verdict", title="Verdict", style="status"))
    rows: list[dict[str, Cell]] = []
    marks: list[dict[str, Status]] = []
    periods = []
    for name, verdict, figures in lines:
        values = {key: past.figure.value for key, past in figures.items()}
        rows.append({"": manuscript.fonts.regular.abridge(name, 20), **values, "the verdict": verdict})
        marks.append({key: past.status for key, past in figures.items() if verdict and past.status in NO_PASS})
        of_periods = [past.figure for past in figures.values() if past.figure.period]
        periods += [f"{figure.label} in the row {name} is for {figure.period} alone" for figure in of_periods]
    note = f"{listing(periods)}." if periods else ""
    return numbered_table(manuscript, f"Headline figures of each {noun}", columns, rows, note, more, marks)


def _chart(noun: str, key: str, lines: Sequence[Line]) -> Chart:
    """Reviews follow one another, and make a line. Samples are points."""
    measure = _measures(lines)[key]
    known = {place: line.figures[key] for place, line in enumerate(lines) if key in line.figures}
    values = [known[place].figure.value if place in known else None for place in range(len(lines))]
    series = [Series(x=list(range(len(lines))), y=values)]
    if noun == "sample":
        broken = [place for place, past in known.items() if past.status in TROUBLE]
        points = {"Within the threshold": [place for place in known if place not in broken], "In breach": broken}
        series = [Series(label=name, kind="points", x=[*at], y=[values[x] for x in at]) for name, at in points.items()]
    # Room around the values, so that a slight change does not fill the chart.
    least, most = (end(past.figure.value for past in known.values()) for end in (min, max))
    margin = max(most - least, 0.1 * max(abs(least), abs(most))) / 2 or 0.1
    low = max(least - margin, 0) if least >= 0 else least - margin
    return Chart(
        name=key,
        title=f"{measure.label} by {noun}",
        x=Axis(label=noun.capitalize()),
        y=Axis(label=measure.label, percent=measure.style in ("percent", "change"), low=low, high=most + margin),
        series=series,
        categories=[line.name.rpartition(" to ")[2] if noun == "review" else line.name for line in lines],
        note=f"To pass: {measure.threshold}." if measure.threshold else "",
    )


def _galleries(charts: Sequence[Chart], size: FigureSize, manuscript: Manuscript) -> list[Gallery]:
    looks = {"": Look(manuscript.accent)}
    figures = tuple(numbered_figure(manuscript, chart.title, {"": chart}, looks, size) for chart in charts)
    return [Gallery(figures[start : start + ABREAST[size]]) for start in range(0, len(figures), ABREAST[size])]


def changes_section(changes: Changes, manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    content: list[Block] = [paragraph(changes.summary, f" {earlier_opinion(results)}" if results.opinion else "")]
    content += [*_thresholds(changes), *_lapsed_overrides(changes, results)]
    content += [*_trends(changes.reviews, manuscript), *ended_findings(results)]
    return manuscript.section("changes", content)


def _thresholds(changes: Changes) -> list[Block]:
    if not changes.thresholds:
        return []
    columns = [GridColumn("Setting", 50), GridColumn("Last review", 25), GridColumn("This review", 25)]
    alike: dict[tuple[str, str], list[str]] = {}  # a release may move one default in many checks
    for change in changes.thresholds:
        alike.setdefault((change.before, change.after), []).append(change.key)
    rows = [(cell(", ".join(keys)), cell(before), cell(strong(after))) for (before, after), keys in alike.items()]
    content = (
        heading(f"{plural(len(changes.thresholds), 'threshold')} changed since the last review"),
        paragraph("Results under a changed threshold cannot be compared with the last review’s.", style="small"),
        grid(columns, rows),
    )
    return [Panel("alert", content)]


def _lapsed_overrides(changes: Changes, results: Results) -> list[Block]:
    if not changes.lapsed_overrides:
        return []
    now = {(check.id, check.sample): check.status for check in results.checks}
    titles = {"Check": 21, "Sample": 14, "Computed": 15, "Overridden to": 13, "Approver": 22, "Status now": 15}
    rows = [
        (
            cell(override.name),
            cell(override.sample),
            cell(StatusMark(override.computed)),
            cell(StatusMark(override.status)),
            cell(override.approver),
            cell(StatusMark(now.get((override.check, override.sample), "not_assessed"))),
        )
        for override in changes.lapsed_overrides
    ]
    content = (
        heading(f"{plural(len(rows), 'override')} of the last review lapsed"),
        paragraph("An override is valid for one review only, so the computed status applies again.", style="small"),
        grid(columns_of(titles), rows, least=40),
    )
    return [Panel("alert", content)]
