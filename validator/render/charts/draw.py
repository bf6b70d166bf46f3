"""One of the document's figures as a matplotlib Figure, and that as SVG or PNG."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from validator.document.fonts import Typeface
from validator.document.nodes import NumberedFigure
from validator.document.style import GREY
from validator.render.charts.axes import add_axes, add_text
from validator.render.charts.heat_map import draw_heat_map
from validator.render.charts.layout import ChartLayout
from validator.render.charts.legend import add_legend
from validator.render.charts.marks import Marks
from validator.render.charts.settings import chart_settings
from validator.render.charts.svg import light_elements

POINTS_PER_INCH = 72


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
        axes = add_axes(drawing, layout)
        Marks(axes, layout).draw(figure.traces)
        for trace in figure.traces:
            if trace.series.kind == "cells":
                draw_heat_map(axes, layout, trace)
        _guide_labels(drawing, layout)
        add_legend(drawing, layout)
        yield drawing


def _guide_labels(drawing: Figure, layout: ChartLayout) -> None:
    """They stand outside the plot, clear of the data."""
    for centre, label in layout.upright_labels():
        add_text(drawing, layout, (centre, layout.top - 3), label, gid="guide", color=GREY, ha="center")
    for centre, label in layout.level_labels():
        add_text(drawing, layout, (layout.right + 3, centre + 2.5), label, gid="guide", color=GREY)
