"""A series of cells as a heat map. The squares' gid is `cells`, and each figure's is `share`."""

import math
from itertools import zip_longest

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb

from validator.document.nodes import Trace
from validator.document.style import GREY, INK
from validator.render.charts.layout import ChartLayout
from validator.render.charts.settings import lettering
from validator.text import BLANK

HALF = 0.48  # of a cell's side, which leaves a hairline between cells
DARK = 0.65  # a deeper cell takes white figures
ROOM_FOR_TENTHS = 24  # points of width


def draw_heat_map(axes: Axes, layout: ChartLayout, trace: Trace) -> None:
    series = trace.series
    tenths = (layout.right - layout.left) / len(layout.chart.categories) >= ROOM_FOR_TENTHS
    squares, colours = [], []
    for x, y, share, low in zip_longest(series.x, series.y, series.shares, series.low):
        assert y is not None
        if low is not None:  # an approximate share, from a pack of version 2, must not pass for an exact one
            share = None
        depth = math.sqrt(share or 0)  # so that the few who move far can be seen
        squares.append([(x - HALF, y - HALF), (x + HALF, y - HALF), (x + HALF, y + HALF), (x - HALF, y + HALF)])
        colours.append([1 - depth * (1 - channel) for channel in to_rgb(trace.look.colour)])
        label = _per_cent(share, tenths)
        ink = GREY if share is None else "white" if depth > DARK else INK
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
