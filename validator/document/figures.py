"""A numbered figure: the samples' charts as one, each series with its name and its look."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle

from validator.document.manuscript import Manuscript
from validator.document.nodes import FigureSize, Gallery, Look, NumberedFigure, Trace
from validator.document.selection import Drawing
from validator.document.style import GREY
from validator.results import Chart, SampleRecord, Series, gravest_samples
from validator.text import listing, sentence

SIZES = {"third": (156, 112), "half": (236, 148), "wide": (480, 148)}  # in points, as printed on A4
ABREAST = {"third": 3, "half": 2, "wide": 1}
TALLEST = 300
FEW_CATEGORIES, MANY_CATEGORIES = 6, 18  # along a chart's foot: few always fit half the page, and many never do
LONE_SAMPLE = "Observed"  # in a legend
REFERENCES = [Look(GREY, (2, 2)), Look(GREY), Look(GREY, (6, 2))]
DEVELOPMENT = [Look("#8b97a6", (4, 2), 4, hollow=True), Look("#b59f7b", (1, 1.5), 3, hollow=True)]
BEHIND = Look("#c3cad3", faint=True)  # the many samples behind the one in front
OTHER_SAMPLES = "Other samples"
FURTHER_SAMPLES = [Look("#2a9d8f", (6, 2, 1, 2), 3), Look("#9b6bb3", (1.5, 1.5), 4), Look("#a8862a", (8, 2), 5)]
FURTHER_SERIES = [
    Look("#d1813a", (5, 2), 4),
    Look("#5a9bc9", (1.3, 1.5), 3),
    Look("#6b7a3a", (6, 2, 1, 2), 5, hollow=True),
    Look("#b0668a", (9, 2), 6, hollow=True),
    Look("#444444", (3, 1, 1, 1, 1, 1), 3, hollow=True),
]


def sample_looks(samples: Sequence[SampleRecord], accent: str) -> dict[str, Look]:
    """The accent goes to the first sample that decides."""
    validation, development = cycle([Look(accent), *FURTHER_SAMPLES]), cycle(DEVELOPMENT)
    compared = any(sample.role != "development" for sample in samples)
    return {s.name: next(development if compared and s.role == "development" else validation) for s in samples}


def among_many(
    charts: Mapping[str, Chart], samples: Sequence[SampleRecord], accent: str
) -> tuple[dict[str, Chart], dict[str, Look]]:
    """The charts and looks that set the last sample against development, with the others' lines pale behind them."""
    *_, front = charts
    development = [sample.name for sample in samples if sample.role == "development"]
    looks = {sample.name: DEVELOPMENT[0] if sample.name in development else Look(accent) for sample in samples}
    behind = {}
    for sample, chart in charts.items():
        main = [series for series in chart.series if not series.label and series.kind == "line"]
        if main and sample not in (front, *development):
            line = main[0].model_copy(update={"label": OTHER_SAMPLES, "low": [], "high": []})
            behind[sample] = chart.model_copy(update={"series": [line]})
    in_front = {sample: chart for sample, chart in charts.items() if sample in (front, *development)}
    return behind | in_front, looks | {OTHER_SAMPLES: BEHIND}


def overlay(charts: Mapping[str, Chart], looks: Mapping[str, Look]) -> tuple[Chart, list[Trace]]:
    """Several samples' charts as one. The last is drawn on top, and gives the title and the guides."""
    top = list(charts.values())[-1]
    categories = _joined([chart.categories for chart in charts.values()])
    alone = len(charts) == 1
    further = cycle(FURTHER_SERIES)
    references: dict[str, Look] = {}
    traces = []
    for sample, chart in charts.items():
        covered_by_top = chart is not top and (not categories or set(chart.categories) & set(top.categories))
        for series in chart.series:
            name = series.label
            if series.kind == "reference":
                if covered_by_top:
                    continue
                look = references.setdefault(name, REFERENCES[len(references) % len(REFERENCES)])
            elif name in looks:
                look = looks[name]
            else:
                if series is _main_series(chart):
                    look = replace(looks[sample], dashes=()) if alone else looks[sample]
                else:
                    look = next(further) if name else looks[sample]
                name = f"{name}, {sample}" if name and not alone else name or sample
            traces.append(Trace(name, _moved(series, chart.categories, categories), look))
    return top.model_copy(update={"categories": categories}), traces


def _main_series(chart: Chart) -> Series:
    """The one that takes its sample's look: the first without a label, or else the first."""
    data = [series for series in chart.series if series.kind != "reference"]
    return next((series for series in data if not series.label), data[0])


def _moved(series: Series, own: list[str], joined: list[str]) -> Series:
    """From its places among its own chart's categories to those among all."""
    if own == joined:
        return series
    places = [joined.index(own[round(x)]) + x - round(x) for x in series.x]
    return series.model_copy(update={"x": places})


def _joined(lists: list[list[str]]) -> list[str]:
    """Every category once, in an order that keeps each list's own."""
    joined = list(lists[0])
    for names in lists[1:]:
        place = len(joined)
        for name in reversed(names):
            if name in joined:
                place = joined.index(name)
            else:
                joined.insert(place, name)
    return joined


def numbered_figure(
    manuscript: Manuscript, title: str, charts: Mapping[str, Chart], looks: Mapping[str, Look], size: FigureSize
) -> NumberedFigure:
    chart, traces = overlay(charts, looks)
    width, height = SIZES[size]
    if chart.horizontal:
        least = height if size == "half" else 0
        height = min(max(50 + 12 * len(chart.categories), least), TALLEST)
    if chart.rows:
        height = min(max(50 + 16 * len(chart.rows), height), TALLEST)
    shown = listing(dict.fromkeys(trace.name for trace in traces if trace.name))
    against = " against ".join(filter(None, [chart.y.label, chart.x.label]))
    return NumberedFigure(
        label=manuscript.next_label("Figure"),
        title=title,
        caption=sentence(title),
        description=f"{chart.title}. {against}: {shown}.",
        size=size,
        width=width,
        height=height,
        chart=chart,
        traces=tuple(traces),
    )


def drawn_figure(drawing: Drawing, size: FigureSize, manuscript: Manuscript) -> NumberedFigure:
    samples = manuscript.results.samples
    deciding = gravest_samples(samples, manuscript.results.checks)
    in_order = [*deciding, *(sample for sample in samples if sample not in deciding)]
    charts, looks = drawing.charts, sample_looks(in_order, manuscript.accent)
    if manuscript.many_samples:
        charts, looks = among_many(charts, samples, manuscript.accent)
    title = drawing.chart.title
    if len(charts) == 1 and not any(series.label in looks for series in drawing.chart.series):
        title = manuscript.titled(title, drawing.result.sample)
    if not manuscript.several_samples:  # its name would tell a reader nothing
        charts, looks = {LONE_SAMPLE: drawing.chart}, looks | {LONE_SAMPLE: looks[drawing.result.sample]}
    figure = numbered_figure(manuscript, title, charts, looks, size)
    manuscript.drawn[drawing.key] = figure.label
    return figure


def galleries(drawings: Sequence[Drawing], manuscript: Manuscript) -> list[Gallery]:
    """Of those that are not drawn yet, in the order of the page."""
    drawings = [drawing for drawing in drawings if drawing.key not in manuscript.drawn]
    rows = []
    for row in _rows([drawing.chart for drawing in drawings]):
        chart = drawings[row[0]].chart
        is_wide = len(row) == 1 and (chart.wide or chart.categories)  # stretching a curve would flatten it
        abreast = [drawn_figure(drawings[index], "wide" if is_wide else "half", manuscript) for index in row]
        height = max(figure.height for figure in abreast)
        rows.append(Gallery(tuple(replace(figure, height=height) for figure in abreast)))
    return rows


def fits_half(chart: Chart) -> bool:
    if chart.horizontal or chart.rows or not chart.categories:
        return not chart.wide
    return len(chart.categories) <= (FEW_CATEGORIES if chart.wide else MANY_CATEGORIES)


def _rows(charts: list[Chart]) -> list[tuple[int, ...]]:
    """Half-width charts go in pairs; of an odd number, one stands alone."""
    halves = [index for index, chart in enumerate(charts) if fits_half(chart)]
    if len(halves) % 2:
        halves.remove(max(halves, key=lambda index: (len(charts[index].categories), index)))
    rows: list[tuple[int, ...]] = list(zip(halves[::2], halves[1::2], strict=True))
    return sorted(rows + [(index,) for index in range(len(charts)) if index not in halves])
