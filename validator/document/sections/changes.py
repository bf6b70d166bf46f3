"""Changes since the last review: thresholds, the headline figures over all reviews, and the findings' fate."""

from validator.document.compose import cell, grid, heading, paragraph, quiet, severity_cell, strong
from validator.document.figures import numbered_figure
from validator.document.manuscript import Manuscript, day
from validator.document.nodes import (
    Block,
    DocumentSection,
    Gallery,
    GridColumn,
    LineBreak,
    Look,
    NumberedFigure,
    NumberedTable,
    Panel,
    Runs,
    StatusMark,
)
from validator.document.sections.findings import OVERDUE
from validator.document.sections.opinion import earlier_opinion
from validator.document.sections.samples import periods_note
from validator.document.tables import numbered_table
from validator.results import (
    Axis,
    Cell,
    Changes,
    Chart,
    Column,
    Figure,
    Finding,
    PastFigure,
    PastReview,
    Results,
    Series,
)
from validator.text import BLANK, age, plural, sentence

MOST_CHARTS = 6
LEAST_POINTS = 3  # of a trend: the table shows two as well as a chart does


def changes_section(changes: Changes, manuscript: Manuscript) -> DocumentSection:
    results = manuscript.results
    content: list[Block] = [paragraph(changes.summary, f" {earlier_opinion(results)}" if results.opinion else "")]
    content += [*_thresholds(changes), *_lapsed_overrides(changes, results)]
    if figures := _trend_figures(changes.reviews, manuscript):
        content.append(Gallery(figures))
    content.append(_trend_table(changes.reviews, manuscript))
    content += _findings(changes, results)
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
    titles = {"Check": 23, "Sample": 14, "Computed": 15, "Set to": 11, "Approver": 22, "Check now": 15}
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
        grid([GridColumn(title, width) for title, width in titles.items()], rows, least=40),
    )
    return [Panel("alert", content)]


def _findings(changes: Changes, results: Results) -> list[Block]:
    states = {
        "New": [finding for finding in results.findings if finding.id in changes.new],
        "Recurring": [finding for finding in results.findings if finding.id in changes.recurring],
        "Closed": changes.closed,
        "Merged": changes.merged,
        "Still open": changes.untested,
    }
    if not any(states.values()):
        return []
    titles = {"State": 14, "Finding": 18, "Severity": 11, "Title": 46, "Age": 11}
    rows = [
        (
            cell(state),
            cell(finding.id),
            severity_cell(finding.severity, results),
            cell(finding.title, *_follow_up(finding)),
            cell(age(finding.age_days) if finding.age_days else BLANK),
        )
        for state, findings in states.items()
        for finding in findings
    ]
    columns = [GridColumn(title, width) for title, width in titles.items()]
    return [heading("Findings since the last review"), grid(columns, rows, least=36)]


def _follow_up(finding: Finding) -> Runs:
    """Why it is closed or stays open. The findings' own section says who answers for it."""
    why = finding.reason if finding.status == "closed" else finding.why_open
    return *((" · ", OVERDUE) if finding.overdue else ()), *((LineBreak(), quiet(sentence(why))) if why else ())


def _trend_table(reviews: list[PastReview], manuscript: Manuscript) -> NumberedTable:
    columns = [Column(key="review date", title="Review", style="text")]
    if any(review.period for review in reviews):
        columns.append(Column(key="review period", title="Period", style="text"))
    columns.append(Column(key="review verdict", title="Verdict", style="status"))
    columns += [Column(key=key, title=figure.label, style=figure.style) for key, figure in _measures(reviews).items()]
    rows: list[dict[str, Cell]] = [
        {
            "review date": day(review.created),
            "review period": review.period or None,
            "review verdict": review.verdict,
            **_values(review),
        }
        for review in reviews
    ]
    note = periods_note((review.name, past.figure) for review in reviews for past in review.figures)
    return numbered_table(manuscript, "Headline figures at each review", columns, rows, note)


def _trend_figures(reviews: list[PastReview], manuscript: Manuscript) -> tuple[NumberedFigure, ...]:
    charts = [_trend_chart(key, figure, reviews) for key, figure in _measures(reviews).items()]
    shown = [chart for chart in charts if chart][:MOST_CHARTS]
    looks = {"all reviews": Look(manuscript.accent)}
    return tuple(numbered_figure(manuscript, chart.title, {"all reviews": chart}, looks, "third") for chart in shown)


def _trend_chart(key: str, figure: Figure, reviews: list[PastReview]) -> Chart | None:
    line = [_values(review).get(key) for review in reviews]
    known = [value for value in line if value is not None]
    if len(known) < LEAST_POINTS:
        return None
    # Room around the values, so that a slight change does not fill the chart.
    least, most = min(known), max(known)
    margin = max(most - least, 0.1 * max(abs(least), abs(most))) / 2 or 0.1
    low = max(least - margin, 0) if least >= 0 else least - margin
    return Chart(
        name=key,
        title=f"{figure.label} by review",
        x=Axis(label="Review"),
        y=Axis(label=figure.label, percent=figure.style in ("percent", "change"), low=low, high=most + margin),
        series=[Series(x=list(range(len(reviews))), y=line)],
        categories=[review.name.rpartition(" to ")[2] for review in reviews],
    )


def _measures(reviews: list[PastReview]) -> dict[str, Figure]:
    """Every headline figure that any review had, the latest review's first."""
    return {_key(past): past.figure for review in reversed(reviews) for past in review.figures}


def _values(review: PastReview) -> dict[str, float]:
    return {_key(past): past.figure.value for past in review.figures}


def _key(past: PastFigure) -> str:
    """A figure whose label has changed is another measure, and starts a line of its own."""
    return f"{past.check}: {past.figure.label}"
