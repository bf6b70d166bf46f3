"""One of the document's figures as a matplotlib Figure, and that as SVG or PNG.

Each of matplotlib's own ticks is five artists, and measures its label twice. A report has hundreds of them.
So the grid is one line, the tick marks another, and each label one Text. Each artist's gid says what it is.
"""

import io
import math
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import groupby, zip_longest
from typing import Any

import matplotlib
from matplotlib import font_manager, patheffects
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import Collection, LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from PIL import Image

from validator.document.fonts import Typeface
from validator.document.nodes import Look, NumberedFigure, Trace
from validator.document.style import CHART_TEXT_SIZE, GREY, INK
from validator.render.charts.layout import SWATCH, ChartLayout, LegendEntry
from validator.render.charts.svg import light_elements
from validator.results import Chart
from validator.text import BLANK

POINTS_PER_INCH = 72
Place = tuple[float, float]  # in points, from the top left corner
Stroke = tuple[Place, Place]

GRID = "#e4e7eb"
TICK = 2.5  # a mark's length
SLANT = {"rotation": 35, "rotation_mode": "anchor", "ha": "right"}
LENGTH = SWATCH - 3  # of a swatch's line, in points
BAR_WIDTH, BAR_HEIGHT = 10, 5
Point = tuple[float, float]

GAP = (math.nan, math.nan)
MOST_MARKERS = 30  # a line over more categories has none
BARS_ROOM, POINTS_ROOM = 0.76, 0.45  # shares of a category's width, for all its series side by side
HALF = 0.48  # of a cell's side, which leaves a hairline between cells
DEEPEST = 0.5  # tint of a cell, on which its figure can still be read
ROOM_FOR_TENTHS = 24  # points of width
SETTINGS: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.facecolor": "none",
    "axes.linewidth": 0.5,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titley": 1,  # a fixed place spares a measurement of every label
    "font.size": CHART_TEXT_SIZE,
    "lines.scale_dashes": False,
    "lines.solid_capstyle": "butt",
    "path.simplify_threshold": 0.05,
    "svg.fonttype": "none",
    "text.color": INK,
    "text.hinting": "no_hinting",
    "text.parse_math": False,
}
PREFERRED_FALLBACKS = ("Noto Sans CJK JP", "DejaVu Sans")
# Scripts whose letters join or run from right to left: Hebrew and Arabic to Myanmar, Khmer, and presentation forms.
SHAPED = re.compile("[\u0590-\u109f\u1780-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]")

_turn = threading.RLock()  # matplotlib has one set of settings for the whole process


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


class Marks:
    """Series and guides on the Axes, in the data's own units. An artist's label is its series' name."""

    def __init__(self, axes: Axes, layout: ChartLayout) -> None:
        self.axes, self.layout, self.chart = axes, layout, layout.chart

    def draw(self, traces: Sequence[Trace]) -> None:
        """From back to front: bands, bars, guides, lines and points."""
        lines = [trace for trace in traces if trace.series.kind in ("line", "step", "reference")]
        bars = [trace for trace in traces if trace.series.kind == "bars"]
        points = [trace for trace in traces if trace.series.kind == "points"]
        for trace in lines:
            if trace.series.low and trace.series.kind != "reference":
                self._band(trace)
        for trace, shift in _side_by_side(bars, BARS_ROOM):
            self._bars(trace, shift, BARS_ROOM / len(bars))
        self._guides()
        for trace in lines:
            self._line(trace)
        would_overlap = self.chart.categories and sum(bool(trace.series.low) for trace in points) > 1
        for trace, shift in _side_by_side(points, POINTS_ROOM if would_overlap else 0):
            self._whiskers(trace, shift, trace.look.colour)
            self._markers(trace, [(x + shift, y) for run in _runs(trace, trace.series.y) for x, y in run])

    def _line(self, trace: Trace) -> None:
        x_scale, y_scale = self.layout.x, self.layout.y
        runs = _runs(trace, trace.series.y)
        path: list[Point] = []
        for run in runs:
            path += [(x, y) for x, y in run if (x > 0 or not x_scale.log) and (y > 0 or not y_scale.log)]
            path.append(GAP)
        strays = not all(self._shows(point) for run in runs for point in run)
        self._add_line(path[:-1], "line", trace.name, clip_on=strays, **line_style(trace))
        marked = runs if marks_its_points(trace, self.chart) else [run for run in runs if len(run) == 1]
        self._markers(trace, [point for run in marked for point in run], scale=0.8)

    def _band(self, trace: Trace) -> None:
        outlines, lone = [], []
        for low, high in zip(_runs(trace, trace.series.low), _runs(trace, trace.series.high), strict=False):
            outline = self._placed([*low, *reversed(high)])
            if len(low) == 1:
                lone.append(outline)
            else:
                outlines.append(outline)
        colour = trace.look.colour
        self._add(PolyCollection(outlines, facecolors=colour, alpha=0.15, linewidths=0), "interval", trace.name)
        if lone:
            self._add(LineCollection(lone, colors=colour, linewidths=0.6), "interval", trace.name)

    def _bars(self, trace: Trace, shift: float, share: float) -> None:
        pitch = self.layout.bar_pitch
        near, far = (shift - 0.46 * share) * pitch, (shift + 0.46 * share) * pitch
        outlines = [
            self._placed([(x + near, 0), (x + near, y), (x + far, y), (x + far, 0)])
            for run in _runs(trace, trace.series.y)
            for x, y in run
        ]
        self._add(PolyCollection(outlines, **bar_style(trace.look)), "bars", trace.name)
        self._whiskers(trace, shift * pitch, INK)

    def _whiskers(self, trace: Trace, shift: float, colour: str) -> None:
        series = trace.series
        spans = [
            self._placed([(x + shift, low), (x + shift, high)])
            for x, low, high in zip(series.x, series.low, series.high, strict=False)
            if low is not None and high is not None and self.layout.x.shows(x)
        ]
        if spans:
            self._add(LineCollection(spans, colors=colour, linewidths=0.7), "interval", trace.name)

    def _markers(self, trace: Trace, points: list[Point], scale: float = 1) -> None:
        shown = [point for point in points if self._shows(point)]
        if shown:
            style = marker_style(trace.look, scale)
            self._add_line(shown, "points", trace.name, clip_on=False, linestyle="none", **style)

    def _guides(self) -> None:
        x, y = self.layout.x, self.layout.y
        for guide in [*self.layout.upright_guides, *self.layout.level_guides]:
            if guide.axis == "x":
                ends = [(guide.value, y.low), (guide.value, y.high)]
            else:
                ends = [(x.low, guide.value), (x.high, guide.value)]
            self._add_line(ends, "guide", guide.label, clip_on=False, color=GREY, linewidth=0.6, dashes=(1, 1.5))

    def _shows(self, point: Point) -> bool:
        x, y = point
        return self.layout.x.shows(x) and self.layout.y.shows(y)

    def _turned(self, points: list[Point]) -> list[Point]:
        return [(y, x) for x, y in points] if self.chart.horizontal else points

    def _placed(self, points: list[Point]) -> list[Point]:
        """A shape's corners, held within the plot. That is far cheaper in a PDF than clipping."""
        return self._turned([(self.layout.x.clamp(x), self.layout.y.clamp(y)) for x, y in points])

    def _add_line(self, points: list[Point], role: str, name: str, **style: Any) -> None:
        turned = self._turned(points)
        across = [x for x, _ in turned]
        up = [y for _, y in turned]
        self.axes.add_line(Line2D(across, up, gid=role, label=name, zorder=3, **style))

    def _add(self, shapes: Collection, role: str, name: str) -> None:
        shapes.set(gid=role, label=name, zorder=3, clip_on=False)
        self.axes.add_collection(shapes, autolim=False)


def _side_by_side(traces: list[Trace], room: float) -> Iterator[tuple[Trace, float]]:
    for index, trace in enumerate(traces):
        yield trace, room * ((index + 0.5) / len(traces) - 0.5)


def _runs(trace: Trace, values: Sequence[float | None]) -> list[list[Point]]:
    """The stretches between a series' gaps."""
    stretches = groupby(zip(trace.series.x, values, strict=False), key=lambda pair: pair[1] is None)
    runs = [[(x, y) for x, y in stretch if y is not None] for is_gap, stretch in stretches if not is_gap]
    return [_stepped(run) for run in runs] if trace.series.kind == "step" else runs


def _stepped(run: list[Point]) -> list[Point]:
    """Each value holds until the next x."""
    corners = run[:1]
    for x, y in run[1:]:
        _, held = corners[-1]
        corners += [(x, held), (x, y)]
    return corners


def marks_its_points(trace: Trace, chart: Chart) -> bool:
    return trace.series.kind == "line" and not trace.look.faint and 0 < len(chart.categories) <= MOST_MARKERS


def line_style(trace: Trace) -> dict[str, Any]:
    return {
        "color": trace.look.colour,
        "linewidth": 0.6 if trace.series.kind == "reference" or trace.look.faint else 1.3,
        "linestyle": (0, trace.look.dashes) if trace.look.dashes else "solid",
    }


def bar_style(look: Look) -> dict[str, Any]:
    return {"facecolor": look.colour, "alpha": 0.5 if look.hollow else 0.8, "linewidth": 0}


def marker_style(look: Look, scale: float = 1) -> dict[str, Any]:
    return {
        "marker": (look.corners, 0, 0),  # a regular polygon
        "markersize": scale * (4.4 if look.corners > 5 else 5.4),
        "markerfacecolor": "white" if look.hollow else look.colour,
        "markeredgecolor": look.colour,
        "markeredgewidth": 0.8 if look.hollow else 0,
    }


def draw_heat_map(axes: Axes, layout: ChartLayout, trace: Trace) -> None:
    series = trace.series
    tenths = (layout.right - layout.left) / len(layout.chart.categories) >= ROOM_FOR_TENTHS
    squares, colours = [], []
    for x, y, share, low in zip_longest(series.x, series.y, series.shares, series.low):
        assert y is not None
        if low is not None:  # an approximate share, from a pack of version 2, must not pass for an exact one
            share = None
        depth = DEEPEST * math.sqrt(share or 0)  # so that the few who move far can be seen
        squares.append([(x - HALF, y - HALF), (x + HALF, y - HALF), (x + HALF, y + HALF), (x - HALF, y + HALF)])
        colours.append([1 - depth * (1 - channel) for channel in to_rgb(trace.look.colour)])
        label = _per_cent(share, tenths)
        ink = GREY if share is None else INK
        axes.text(
            x, y, label, color=ink, ha="center", va="center_baseline", gid="share", **lettering(label, layout.face)
        )
    axes.add_collection(
        PolyCollection(squares, facecolors=colours, linewidths=0, gid="cells", clip_on=False), autolim=False
    )


def _per_cent(share: float | None, tenths: bool) -> str:
    if share is None:
        return BLANK
    places, least = (1, 0.1) if tenths else (0, 1)
    return f"{100 * share:.{places}f}" if 100 * share >= least / 2 else f"<{least}"


@contextmanager
def chart_settings(salt: str = "") -> Iterator[None]:
    """Ours in place of the user's, for as long as a chart is made and saved. `salt` keeps its SVG ids its own."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with _turn, matplotlib.rc_context(defaults | SETTINGS | {"svg.hashsalt": salt}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # the PDF names such characters itself
        yield


def lettering(label: str, face: Typeface) -> dict[str, Any]:
    """The properties of a Text that shows this label: the report's font, or else an installed one that has it."""
    lacking = face.lacks(label)
    family = _family_with(lacking) if lacking else None
    if family is None:
        return {"fontproperties": font_manager.FontProperties(fname=face.path, size=CHART_TEXT_SIZE)}
    font = font_manager.FontProperties(family=[family, "DejaVu Sans"], size=CHART_TEXT_SIZE)
    if SHAPED.search(label):  # drawn as outlines, since WeasyPrint would set such text a letter at a time
        return {"fontproperties": font, "path_effects": [patheffects.Normal()]}
    return {"fontproperties": font}


@cache
def _family_with(letters: frozenset[str]) -> str | None:
    regular = [font for font in font_manager.fontManager.ttflist if font.style == "normal" and font.weight == 400]
    regular.sort(key=lambda font: (font.name not in PREFERRED_FALLBACKS, font.name, font.fname))
    for font in regular:
        if font.name.startswith("Last Resort"):  # it has a box for every character
            continue
        file = FT2Font(font.fname)
        if all(file.get_char_index(ord(letter)) for letter in letters):
            return font.name
    return None
