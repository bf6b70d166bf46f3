"""The plot's frame: its scales, grid, ticks and titles.

Each of matplotlib's own ticks is five artists, and measures its label twice. A report has hundreds of them.
So the grid is one line, the tick marks another, and each label one Text. Their gids say which.
"""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from validator.document.style import GREY, INK
from validator.render.charts.layout import ChartLayout
from validator.render.charts.settings import lettering

Place = tuple[float, float]  # in points, from the top left corner
Stroke = tuple[Place, Place]

GRID = "#e4e7eb"
TICK = 2.5  # a mark's length
SLANT = {"rotation": 35, "rotation_mode": "anchor", "ha": "right"}


def add_axes(drawing: Figure, layout: ChartLayout) -> Axes:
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


def add_text(drawing: Figure, layout: ChartLayout, place: Place, label: str, **style: Any) -> None:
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
        add_text(drawing, layout, (layout.across_at(value), baseline), label, **style)
    style = {"gid": "down", "color": INK if layout.runs_down else GREY, "ha": "right", "va": "center_baseline"}
    for value, label in layout.down_ticks:
        add_text(drawing, layout, (layout.left - 4, layout.down_at(value)), label, **style)


def _titles(drawing: Figure, layout: ChartLayout) -> None:
    centre = (layout.left + layout.right) / 2
    across = layout.fit(layout.across_title, 2 * min(centre, layout.width - centre))
    add_text(drawing, layout, (centre, layout.height - 3), across, gid="across title", ha="center")

    middle = (layout.top + layout.bottom) / 2
    down = layout.fit(layout.down_title, 2 * min(middle, layout.height - middle))
    add_text(drawing, layout, (7, middle), down, gid="down title", ha="center", rotation=90, rotation_mode="anchor")
