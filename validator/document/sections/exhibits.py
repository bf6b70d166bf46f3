"""Which of the checks' charts and tables a section shows, under what titles and in what order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from validator.document.figures import numbered_figure
from validator.document.manuscript import Manuscript
from validator.document.nodes import FigureSize, NumberedFigure, NumberedTable
from validator.document.selection import by_check, is_troubled, leading_results, told_in_full
from validator.document.tables import numbered_table, rows_shown
from validator.document.traces import among_many, sample_looks
from validator.results import GRAVITY, Chart, CheckResult, Column, Results, Table

MANY_CATEGORIES = 18  # a chart with more along its foot takes the page's width
LETTERS_ACROSS = 90  # of labels side by side, along the foot of a wide chart
FEW_ROWS = 4  # samples' tables of this many rows at most are stacked as one
LONE_SAMPLE = "Observed"  # in a legend


class Drawing(NamedTuple):
    """What one figure shows."""

    result: CheckResult  # whose chart is on top
    charts: dict[str, Chart]  # by sample, from back to front

    @property
    def chart(self) -> Chart:
        return self.charts[self.result.sample]


def drawings(group: Sequence[CheckResult]) -> list[Drawing]:
    """A check's figures."""
    found: dict[tuple[str, str], Drawing] = {}
    for check in told_in_full(group):
        for chart in check.charts:
            behind = {
                one.sample: other
                for one in group
                for other in one.charts
                if chart.overlay and other.name == chart.name and one is not check
            }
            found[chart.name, "" if chart.overlay else check.sample] = Drawing(check, behind | {check.sample: chart})
    return list(found.values())


def key_drawings(groups: Mapping[str, list[CheckResult]]) -> list[Drawing]:
    """The charts that bear on the verdict: the gravest result's first, and of equals the headline ones."""
    candidates = [drawing for group in groups.values() for drawing in drawings(group)]
    in_body = [drawing for drawing in candidates if not _is_background(drawing)]
    return sorted(in_body, key=lambda drawing: (-GRAVITY[drawing.result.status], not drawing.chart.headline))


def _is_background(drawing: Drawing) -> bool:
    return (drawing.chart.appendix or drawing.result.appendix) and not is_troubled([drawing.result])


def arranged_figures(shown: Sequence[Drawing], manuscript: Manuscript) -> list[tuple[str, NumberedFigure]]:
    """The figures in the order of the page, each with its check's id."""
    figures = []
    for size, row in _rows([drawing.chart for drawing in shown]):
        drawn = [(shown[index].result.id, drawn_figure(shown[index], size, manuscript)) for index in row]
        height = max(figure.height for _, figure in drawn)
        figures += [(check_id, replace(figure, height=height)) for check_id, figure in drawn]
    return figures


def drawn_figure(drawing: Drawing, size: FigureSize, manuscript: Manuscript) -> NumberedFigure:
    samples = manuscript.results.samples
    charts, looks = drawing.charts, sample_looks(samples, manuscript.accent)
    if manuscript.many_samples:
        charts, looks = among_many(charts, samples, manuscript.accent)
    title = drawing.chart.title
    if len(charts) == 1 and not any(series.label in looks for series in drawing.chart.series):
        title = _titled(title, drawing.result.sample, manuscript)
    if not manuscript.several_samples:  # its name would tell a reader nothing
        charts, looks = {LONE_SAMPLE: drawing.chart}, looks | {LONE_SAMPLE: looks[drawing.result.sample]}
    return numbered_figure(manuscript, title, charts, looks, size)


def briefly_captioned(figure: NumberedFigure, manuscript: Manuscript) -> NumberedFigure:
    """For a page whose height is counted: no note, and a caption no longer than the page is wide."""
    return replace(figure, note="", caption=manuscript.fonts.bold.shorten(figure.caption, 48))


def summary_drawing(results: Results) -> Drawing | None:
    """The chart for the summary page, which is low and wide: a headline one, of the gravest result."""
    fitting = [drawing for drawing in key_drawings(by_check(results.checks)) if _fits_summary(drawing.chart)]
    headline = [drawing for drawing in fitting if drawing.chart.headline]
    if not headline:
        return fitting[0] if fitting else None
    of_first_finding = [check for finding in results.findings[:1] for check in finding.checks[:1]]

    def weight(drawing: Drawing) -> tuple[int, bool]:
        return GRAVITY[drawing.result.status], drawing.result.id in of_first_finding

    # Of equals the last: an area that comes later shows more, such as the level of each grade or period.
    return max(reversed(headline), key=weight)


def _fits_summary(chart: Chart) -> bool:
    if not chart.horizontal:
        return True
    widest = max(map(len, chart.categories), default=0)
    return chart.headline and widest * len(chart.categories) <= LETTERS_ACROSS


def upright(drawing: Drawing) -> Drawing:
    charts = {sample: chart.model_copy(update={"horizontal": False}) for sample, chart in drawing.charts.items()}
    return drawing._replace(charts=charts)


def _rows(charts: list[Chart]) -> list[tuple[FigureSize, tuple[int, ...]]]:
    """Each row's size and charts. Half-width ones go in pairs; of an odd number, one is widened."""
    halves = [index for index, chart in enumerate(charts) if not chart.wide and not _crowded(chart)]
    if len(halves) % 2:
        halves.remove(max(halves, key=lambda index: (len(charts[index].categories), index)))
    rows: list[tuple[int, ...]] = list(zip(halves[::2], halves[1::2], strict=True))
    rows += [(index,) for index in range(len(charts)) if index not in halves]
    return [("half" if len(row) == 2 else "wide", row) for row in sorted(rows)]


def _crowded(chart: Chart) -> bool:
    return len(chart.categories) > MANY_CATEGORIES and not chart.horizontal


def shown_layouts(group: Sequence[CheckResult]) -> list[tuple[CheckResult, Table]]:
    """A check's tables, each with the result that holds its rows."""
    told, leading = told_in_full(group), leading_results(group)
    return [
        (check, layout)
        for check in group
        for layout in check.layouts
        if layout.most_rows and check.tables.get(layout.name)
        if check in told or (layout.every_sample and check not in leading)
    ]


def check_tables(group: Sequence[CheckResult], manuscript: Manuscript) -> list[NumberedTable]:
    by_name: dict[str, list[tuple[CheckResult, Table]]] = {}
    for check, layout in shown_layouts(group):
        by_name.setdefault(layout.name, []).append((check, layout))
    tables = []
    for namesakes in by_name.values():
        if _can_stack(namesakes):
            tables.append(_stacked(namesakes, manuscript))
        else:
            tables += [_single(check, layout, manuscript) for check, layout in namesakes]
    return tables


def _can_stack(namesakes: list[tuple[CheckResult, Table]]) -> bool:
    _, last = namesakes[-1]
    few = min(FEW_ROWS, last.most_rows)
    alike = all(layout.columns == last.columns for _, layout in namesakes)
    short = all(len(check.tables[last.name]) <= few for check, _ in namesakes)
    return len(namesakes) > 1 and alike and short


def _stacked(namesakes: list[tuple[CheckResult, Table]], manuscript: Manuscript) -> NumberedTable:
    _, last = namesakes[-1]
    columns = [Column(key="", title="Sample", style="text"), *last.columns]
    rows = [{**row, "": check.sample} for check, _ in namesakes for row in check.tables[last.name]]
    note = " ".join(dict.fromkeys(layout.note for _, layout in namesakes))
    return numbered_table(manuscript, last.title, columns, rows, note)


def _single(check: CheckResult, layout: Table, manuscript: Manuscript) -> NumberedTable:
    title = _titled(layout.title, check.sample, manuscript)
    if not check.decides and any(column.style == "status" for column in layout.columns):
        title += ", for comparison only"
    rows = check.tables[layout.name]
    shown = rows[: rows_shown(len(rows), layout.most_rows)]
    return numbered_table(manuscript, title, layout.columns, shown, layout.note, more=len(rows) - len(shown))


def _titled(title: str, sample: str, manuscript: Manuscript) -> str:
    return f"{title} ({manuscript.fonts.bold.abridge(sample, 20)})" if manuscript.several_samples else title
