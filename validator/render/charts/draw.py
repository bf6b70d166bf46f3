"""One of the document's figures as a matplotlib Figure, and that as SVG or PNG."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.legend_handler import HandlerPatch
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, FixedLocator, NullLocator

from validator.document.fonts import Typeface
from validator.document.nodes import NumberedFigure
from validator.document.style import GREY, INK
from validator.render.charts.heat_map import draw_heat_map
from validator.render.charts.layout import LEGEND_GAP, LINE, SWATCH, ChartLayout
from validator.render.charts.marks import Marks
from validator.render.charts.settings import SIZE, chart_settings, lettering
from validator.render.charts.svg import light_elements

POINTS_PER_INCH = 72


def chart_svg(figure: NumberedFigure, face: Typeface) -> str:
    """The elements for an `<svg>` whose view box is the figure's size in points, and which names the font."""
    file = io.BytesIO()
    with drawn(figure, face) as drawing:
        drawing.savefig(file, format="svg", facecolor="none", metadata={"Date": None})
    return light_elements(file.getvalue())


def chart_png(figure: NumberedFigure, face: Typeface, dpi: int = 300) -> bytes:
    file = io.BytesIO()
    with drawn(figure, face) as drawing:
        drawing.savefig(file, format="png", dpi=dpi, metadata={"Software": None})
    return file.getvalue()


@contextmanager
def drawn(figure: NumberedFigure, face: Typeface) -> Iterator[Figure]:
    """The Figure. Save it inside the block, where the user's own settings for matplotlib do not apply."""
    with chart_settings(salt=figure.label.anchor):
        layout = ChartLayout(figure, face)
        drawing = Figure(figsize=(layout.width / POINTS_PER_INCH, layout.height / POINTS_PER_INCH))
        axes = _axes(drawing, layout)
        marks = Marks(axes, layout)
        marks.draw(figure.traces)
        for trace in figure.traces:
            if trace.series.kind == "cells":
                draw_heat_map(axes, layout, trace)
        _titles(drawing, axes, layout)
        _guide_labels(drawing, layout)
        _legend(drawing, marks, layout)
        yield drawing


def _axes(drawing: Figure, layout: ChartLayout) -> Axes:
    left, bottom = _place(layout, layout.left, layout.bottom)
    right, top = _place(layout, layout.right, layout.top)
    axes = drawing.add_axes((left, bottom, right - left, max(top - bottom, 0.01)))
    if layout.across.log:
        axes.set_xscale("log")
    if layout.down.log:
        axes.set_yscale("log")
    axes.set_xlim(layout.across.low, layout.across.high)
    if layout.chart.horizontal:  # the first category is at the top
        axes.set_ylim(layout.down.high, layout.down.low)
        axes.tick_params("y", labelcolor=INK)
        axes.xaxis.grid(True)
    elif layout.chart.rows:
        axes.set_ylim(layout.down.high, layout.down.low)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0, labelcolor=INK)
    else:
        axes.set_ylim(layout.down.low, layout.down.high)
        axes.yaxis.grid(True)

    if layout.slanted:
        axes.tick_params("x", pad=6.5)
    for label in _ticks(axes.xaxis, layout.across_ticks, layout.face):
        label.set_verticalalignment("baseline")
        if layout.slanted:
            label.set(rotation=35, rotation_mode="anchor", horizontalalignment="right")
    _ticks(axes.yaxis, layout.down_ticks, layout.face)
    return axes


def _ticks(axis: Axis, ticks: list[tuple[float, str]], face: Typeface) -> list[Text]:
    """Sets an axis's ticks, and returns their labels."""
    labels = [label for _, label in ticks]
    axis.set_major_locator(FixedLocator([value for value, _ in ticks]))
    axis.set_major_formatter(FixedFormatter(labels))
    axis.set_minor_locator(NullLocator())
    texts = [tick.label1 for tick in axis.get_major_ticks()]
    for text, label in zip(texts, labels, strict=True):
        text.update(lettering(label, face))
    return texts


def _titles(drawing: Figure, axes: Axes, layout: ChartLayout) -> None:
    centre = (layout.left + layout.right) / 2
    across = layout.fit(layout.across_title, 2 * min(centre, layout.width - centre))
    axes.set_xlabel(across, verticalalignment="baseline", **lettering(across, layout.face))
    axes.xaxis.set_label_coords(*_place(layout, centre, layout.height - 3), transform=drawing.transFigure)

    middle = (layout.top + layout.bottom) / 2
    down = layout.fit(layout.down_title, 2 * min(middle, layout.height - middle))
    axes.set_ylabel(down, verticalalignment="baseline", **lettering(down, layout.face))
    axes.yaxis.set_label_coords(*_place(layout, 7, middle), transform=drawing.transFigure)


def _guide_labels(drawing: Figure, layout: ChartLayout) -> None:
    """They stand outside the plot, clear of the data."""
    for centre, label in layout.upright_labels():
        x, y = _place(layout, centre, layout.top - 3)
        drawing.text(x, y, label, horizontalalignment="center", color=GREY, **lettering(label, layout.face))
    for centre, label in layout.level_labels():
        x, y = _place(layout, layout.right + 3, centre + 2.5)
        drawing.text(x, y, label, color=GREY, **lettering(label, layout.face))


def _legend(drawing: Figure, marks: Marks, layout: ChartLayout) -> None:
    """One legend for each row, so that entries flow like words and do not stand in columns."""
    for number, row in enumerate(layout.legend_rows):
        legend = drawing.legend(
            [marks.swatch(entry.trace) for entry in row],
            [entry.label for entry in row],
            ncols=len(row),
            loc="center left",
            bbox_to_anchor=_place(layout, layout.legend_left, (number + 0.5) * LINE),
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            handlelength=(SWATCH - 3) / SIZE,
            handletextpad=3 / SIZE,
            columnspacing=LEGEND_GAP / SIZE,
            handler_map={Patch: HandlerPatch(xpad=5 / SIZE)},
        )
        for text in legend.get_texts():
            text.update(lettering(text.get_text(), layout.face))


def _place(layout: ChartLayout, x: float, y: float) -> tuple[float, float]:
    """Points from the top left corner as shares of the figure, from its bottom left."""
    return x / layout.width, 1 - y / layout.height
