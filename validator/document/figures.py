"""A numbered figure from the charts of one or more samples."""

from collections.abc import Mapping

from validator.document.manuscript import Manuscript
from validator.document.nodes import FigureSize, NumberedFigure
from validator.document.traces import Look, overlay
from validator.results import Chart
from validator.text import listing, sentence

SIZES = {"third": (156, 112), "half": (236, 148), "wide": (480, 136), "low": (480, 108)}  # in points, as printed on A4
TALLEST = 300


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
        note=chart.note,
        description=f"{chart.title}. {against}: {shown}.",
        size=size,
        width=width,
        height=height,
        chart=chart,
        traces=tuple(traces),
    )
