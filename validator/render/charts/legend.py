"""The legend, at the places that the layout gives its entries.

They flow like words. matplotlib's own legend would set them in columns, and take a quarter of a chart's time to do it.
"""

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from validator.render.charts.axes import add_text
from validator.render.charts.layout import SWATCH, ChartLayout, LegendEntry
from validator.render.charts.marks import bar_style, line_style, marker_style, marks_its_points

LENGTH = SWATCH - 3  # of a swatch's line, in points
BAR_WIDTH, BAR_HEIGHT = 10, 5


def add_legend(drawing: Figure, layout: ChartLayout) -> None:
    for entry in layout.legend:
        drawing.add_artist(_swatch(entry, layout))
        add_text(drawing, layout, (entry.left + SWATCH, entry.middle + 2.5), entry.label, gid="legend")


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
