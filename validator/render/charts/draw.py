"""One of the document's figures as a matplotlib Figure, and that as SVG or PNG.

Each of matplotlib's own ticks is five artists, and measures its label twice. A report has hundreds of them.
So the grid is one line, the tick marks another, and each label one Text. Their gids say which.
"""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from PIL import Image

from validator.document.fonts import Typeface
from validator.document.nodes import NumberedFigure
from validator.document.style import GREY, INK
from validator.render.charts.layout import SWATCH, ChartLayout, LegendEntry
from validator.render.charts.marks import Marks, bar_style, draw_heat_map, line_style, marker_style, marks_its_points
from validator.render.charts.settings import chart_settings, lettering
from validator.render.charts.svg import light_elements

POINTS_PER_INCH = 72
Place = tuple[float, float]  # in points, from the top left corner
Stroke = tuple[Place, Place]

GRID = "#e4e7eb"
TICK = 2.5  # a mark's length
SLANT = {"rotation": 35, "rotation_mode": "anchor", "ha": "right"}
LENGTH = SWATCH - 3  # of a swatch's line, in points
BAR_WIDTH, BAR_HEIGHT = 10, 5


def chart_svg(figure: NumberedFigure, face: Typeface) -> str:
    """The elements for an `<svg>` whose view box is the figure's size in points, and which names the font."""
    file = io.BytesIO()
    with drawn(figure, face) as drawing:
        drawing.savefig(file, format="svg", facecolor="none", metadata={"Date": None})
    return light_elements(file.getvalue())


def chart_png(figure: NumberedFigure, face: Typeface, dpi: int = 300) -> bytes:
    """With a palette, which is ample for a chart's few colours and takes a third of the room."""
    with drawn(figure, face) as drawing:
        drawing.set_dpi(dpi)
        pixels, size = FigureCanvasAgg(drawing).print_to_buffer()
    picture = Image.frombytes("RGBA", size, pixels).convert("RGB")
    file = io.BytesIO()
    picture.quantize(method=Image.Quantize.MAXCOVERAGE).save(file, "PNG", dpi=(dpi, dpi))  # the method keeps white
    return file.getvalue()


@contextmanager
def drawn(figure: NumberedFigure, face: Typeface) -> Iterator[Figure]:
    """The Figure. Save it inside the block, where the user's own settings for matplotlib do not apply."""
    with chart_settings(salt=figure.label.anchor):
        layout = ChartLayout(figure, face)
        drawing = Figure(figsize=(layout.width / POINTS_PER_INCH, layout.height / POINTS_PER_INCH))
        axes = _add_axes(drawing, layout)
        Marks(axes, layout).draw(figure.traces)
        for trace in figure.traces:
            if trace.series.kind == "cells":
                draw_heat_map(axes, layout, trace)
        _guide_labels(drawing, layout)
        _add_legend(drawing, layout)
        yield drawing


def _guide_labels(drawing: Figure, layout: ChartLayout) -> None:
    """They stand outside the plot, clear of the data."""
    for centre, label in layout.upright_labels():
        _add_text(drawing, layout, (centre, layout.top - 3), label, gid="guide", color=GREY, ha="center")
    for centre, label in layout.level_labels():
        _add_text(drawing, layout, (layout.right + 3, centre + 2.5), label, gid="guide", color=GREY)


def _add_axes(drawing: Figure, layout: ChartLayout) -> Axes:
    left, bottom = layout.shares(layout.left, layout.bottom)
    right, top = layout.shares(layout.right, layout.top)
    axes = drawing.add_axes((left, bottom, right - left, max(top - bottom, 0.01)))
    axes.xaxis.set_visible(False)
    axes.yaxis.set_visible(False)
    if layout.across.log:
        axes.set_xscale("log")
    if layout.down.log:
        axes.set_yscale("log")
    axes.set_xlim(layout.across.low, layout.across.high)
    if layout.runs_down:
        axes.set_ylim(layout.down.high, layout.down.low)
    else:
        axes.set_ylim(layout.down.low, layout.down.high)
    if layout.chart.rows:
        axes.spines[:].set_visible(False)
    else:
        _grid_and_marks(drawing, layout)
    _tick_labels(drawing, layout)
    _titles(drawing, layout)
    return axes


def _add_text(drawing: Figure, layout: ChartLayout, place: Place, label: str, **style: Any) -> None:
    x, y = layout.shares(*place)
    drawing.text(x, y, label, **style, **lettering(label, layout.face))


def _grid_and_marks(drawing: Figure, layout: ChartLayout) -> None:
    across = [layout.across_at(value) for value, _ in layout.across_ticks]
    down = [layout.down_at(value) for value, _ in layout.down_ticks]
    grid: list[Stroke]
    if layout.chart.horizontal:
        grid = [((x, layout.bottom), (x, layout.top)) for x in across]
    else:
        grid = [((layout.left, y), (layout.right, y)) for y in down]
    marks = [((x, layout.bottom), (x, layout.bottom + TICK)) for x in across]
    _add_strokes(drawing, layout, grid, gid="grid", color=GRID)
    _add_strokes(drawing, layout, marks, gid="marks", color=GREY)


def _add_strokes(drawing: Figure, layout: ChartLayout, strokes: list[Stroke], **style: Any) -> None:
    """As one line with gaps, behind the plot."""
    points = [layout.shares(*place) for stroke in strokes for place in (*stroke, (math.nan, math.nan))]
    drawing.add_artist(Line2D([x for x, _ in points], [y for _, y in points], linewidth=0.5, zorder=-1, **style))


def _tick_labels(drawing: Figure, layout: ChartLayout) -> None:
    heat_map = bool(layout.chart.rows)
    baseline = layout.bottom + (0 if heat_map else TICK) + (6.5 if layout.slanted else 8)
    style: dict[str, Any] = {"gid": "across", "color": INK if heat_map else GREY, "ha": "center"}
    if layout.slanted:
        style |= SLANT
    for value, label in layout.across_ticks:
        _add_text(drawing, layout, (layout.across_at(value), baseline), label, **style)
    style = {"gid": "down", "color": INK if layout.runs_down else GREY, "ha": "right", "va": "center_baseline"}
    for value, label in layout.down_ticks:
        _add_text(drawing, layout, (layout.left - 4, layout.down_at(value)), label, **style)


def _titles(drawing: Figure, layout: ChartLayout) -> None:
    centre = (layout.left + layout.right) / 2
    across = layout.fit(layout.across_title, 2 * min(centre, layout.width - centre))
    _add_text(drawing, layout, (centre, layout.height - 3), across, gid="across title", ha="center")

    middle = (layout.top + layout.bottom) / 2
    down = layout.fit(layout.down_title, 2 * min(middle, layout.height - middle))
    _add_text(drawing, layout, (7, middle), down, gid="down title", ha="center", rotation=90, rotation_mode="anchor")


def _add_legend(drawing: Figure, layout: ChartLayout) -> None:
    """Its entries flow like words, where matplotlib's would stand in columns."""
    for entry in layout.legend:
        drawing.add_artist(_swatch(entry, layout))
        _add_text(drawing, layout, (entry.left + SWATCH, entry.middle + 2.5), entry.label, gid="legend")


def _swatch(entry: LegendEntry, layout: ChartLayout) -> Line2D | Polygon:
    trace, end = entry.trace, entry.left + LENGTH
    if trace.series.kind == "bars":
        start, top, bottom = end - BAR_WIDTH, entry.middle - BAR_HEIGHT / 2, entry.middle + BAR_HEIGHT / 2
        corners = [(start, top), (end, top), (end, bottom), (start, bottom)]
        return Polygon([layout.shares(*corner) for corner in corners], gid="swatch", **bar_style(trace.look))
    if trace.series.kind == "points":
        style = {"linestyle": "none", **marker_style(trace.look)}
    elif marks_its_points(trace, layout.chart):
        style = line_style(trace) | marker_style(trace.look)
    else:
        style = line_style(trace)
    across, up = zip(*(layout.shares(x, entry.middle) for x in (entry.left, end - LENGTH / 2, end)), strict=True)
    return Line2D(across, up, markevery=[1], gid="swatch", **style)
