"""Which of the checks' charts and tables an area shows, under what titles and in what order."""

from collections.abc import Mapping

from validator.document.figures import numbered_figure
from validator.document.manuscript import Manuscript
from validator.document.nodes import FigureSize, NumberedFigure, NumberedTable
from validator.document.tables import numbered_table
from validator.document.traces import sample_looks
from validator.results import Chart, CheckResult, Column, Table

MANY_CATEGORIES = 18  # a chart with more along its foot takes the page's width
FEW_ROWS = 4  # samples' tables of this many rows at most are stacked as one


def leading_results(group: list[CheckResult]) -> list[CheckResult]:
    """Those of a check's results that decide, or else all."""
    return [check for check in group if check.decides] or group


def area_figures(groups: Mapping[str, list[CheckResult]], manuscript: Manuscript) -> list[tuple[str, NumberedFigure]]:
    """The figures in the order of the page, each with its check's id."""
    looks = sample_looks(manuscript.results.samples, manuscript.accent)
    drawings = [(check_id, charts) for check_id, group in groups.items() for charts in _drawings(group)]
    on_top = [list(charts.values())[-1] for _, charts in drawings]
    figures = []
    for index, size in _arranged(on_top):
        check_id, charts = drawings[index]
        chart = on_top[index]
        compares_samples = len(charts) > 1 or any(series.label in looks for series in chart.series)
        title = chart.title if compares_samples else _titled(chart.title, next(iter(charts)), manuscript)
        figures.append((check_id, numbered_figure(manuscript, title, charts, looks, size)))
    return figures


def _drawings(group: list[CheckResult]) -> list[dict[str, Chart]]:
    """A check's figures, each as the charts by sample that it overlays."""
    drawings: dict[tuple[str, str], dict[str, Chart]] = {}
    for check in leading_results(group):
        for chart in check.charts:
            if chart.overlay:
                namesakes = {one.sample: other for one in group for other in one.charts if other.name == chart.name}
                drawings[chart.name, ""] = namesakes
            else:
                drawings[chart.name, check.sample] = {check.sample: chart}
    return list(drawings.values())


def _arranged(charts: list[Chart]) -> list[tuple[int, FigureSize]]:
    """The charts' order and sizes. Half-width ones go in pairs; of an odd number, one is widened."""
    halves = [index for index, chart in enumerate(charts) if not chart.wide and not _crowded(chart)]
    if len(halves) % 2:
        halves.remove(max(halves, key=lambda index: (len(charts[index].categories), index)))
    rows: list[list[tuple[int, FigureSize]]] = []
    rows += [[(first, "half"), (second, "half")] for first, second in zip(halves[::2], halves[1::2], strict=True)]
    rows += [[(index, "wide")] for index in range(len(charts)) if index not in halves]
    return [place for row in sorted(rows) for place in row]


def _crowded(chart: Chart) -> bool:
    return len(chart.categories) > MANY_CATEGORIES and not chart.horizontal


def check_tables(group: list[CheckResult], manuscript: Manuscript) -> list[NumberedTable]:
    leading = leading_results(group)
    by_name: dict[str, list[tuple[CheckResult, Table]]] = {}
    for check in group:
        for layout in check.layouts:
            if layout.most_rows and check.tables.get(layout.name) and (layout.every_sample or check in leading):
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
    shown = rows[: layout.most_rows]
    return numbered_table(manuscript, title, layout.columns, shown, layout.note, more=len(rows) - len(shown))


def _titled(title: str, sample: str, manuscript: Manuscript) -> str:
    return f"{title} ({manuscript.fonts.bold.abridge(sample, 20)})" if manuscript.several_samples else title
