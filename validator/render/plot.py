"""Draws one chart: legend, axes, series and guides."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from validator.render import fit
from validator.render.canvas import Canvas, Point
from validator.render.scales import Scale, category_scale, number_scale
from validator.render.style import GREY, INK
from validator.render.traces import Look, Trace
from validator.results import Chart, Guide

SIZE = 7.5  # of all text, in points
LINE = 10
GRID = "#e4e7eb"
SWATCH = 18
GUIDE_LABEL = 7  # ems, beside the plot
MOST_MARKERS = 30


def draw(chart: Chart, traces: Sequence[Trace], width: float, height: float) -> str:
    """The chart's SVG elements."""
    plot = _Plot(chart, traces, width, height)
    plot.axes()
    bars = [trace for trace in traces if trace.series.kind == "bars"]
    dots = [trace for trace in traces if trace.series.kind == "points" and chart.categories]
    for trace in traces:
        if trace.series.low and trace.series.kind in ("line", "step"):
            plot.band(trace)
    for trace, shift in _side_by_side(bars, 0.76):
        plot.bars(trace, shift, 0.76 / len(bars))
    plot.guides()
    for trace in traces:
        if trace.series.kind in ("line", "step", "reference"):
            plot.line(trace)
        elif trace.series.kind == "points" and not chart.categories:
            plot.points(trace, 0)
    for trace, shift in _side_by_side(dots, 0.45):
        plot.points(trace, shift)
    return plot.canvas.elements()


def _side_by_side(traces: list[Trace], room: float) -> Iterator[tuple[Trace, float]]:
    for index, trace in enumerate(traces):
        yield trace, room * ((index + 0.5) / len(traces) - 0.5)


class _Plot:
    def __init__(self, chart: Chart, traces: Sequence[Trace], width: float, height: float) -> None:
        self.chart, self.width, self.height = chart, width, height
        self.canvas = Canvas(width, height)

        xs = [x for trace in traces for x in trace.series.x]
        ys = [y for t in traces for y in (*t.series.y, *t.series.low, *t.series.high) if y is not None]
        for guide in chart.guides:
            (xs if guide.axis == "x" else ys).append(guide.value)
        bar_places = sorted({x for trace in traces if trace.series.kind == "bars" for x in trace.series.x})
        self.pitch = min((b - a for a, b in pairwise(bar_places)), default=1)
        if bar_places:
            xs += [bar_places[0] - self.pitch / 2, bar_places[-1] + self.pitch / 2]
            ys.append(0)
        across = min(round(width / 42), 10)
        self.x = category_scale(chart.categories) if chart.categories else number_scale(chart.x, xs, across)
        self.y = number_scale(chart.y, ys, across - 1 if chart.horizontal else 6 if height > 140 else 4)
        self.across, self.down = (self.y, self.x) if chart.horizontal else (self.x, self.y)
        self.titles = (chart.y.label, "") if chart.horizontal else (chart.x.label, chart.y.label)

        self.down_labels = [fit.abridge(label, 0.36 * width / SIZE) for _, label in self.down.ticks]
        self.left = SIZE * max(map(fit.width, self.down_labels), default=0) + (18 if self.titles[1] else 5)
        shown = [g for g in chart.guides if 0 <= (self.x if g.axis == "x" else self.y).share(g.value) <= 1]
        self.upright = [guide for guide in shown if (guide.axis == "x") != chart.horizontal]
        self.level = [guide for guide in shown if guide not in self.upright]
        self.right = width - max([11, *(SIZE * min(fit.width(g.label), GUIDE_LABEL) + 8 for g in self.level)])
        self.across_labels, self.turned = self._across_labels()
        depth = 0.6 * SIZE * max(map(fit.width, self.across_labels)) + 11 if self.turned else 14
        self.bottom = height - depth - (LINE + 1 if self.titles[0] else 0)
        self.top = max(self._legend(traces) + 6 + 6 * bool(self.upright), 16 if height > 140 else 10)

    def _across_labels(self) -> tuple[list[str], bool]:
        """The labels under the chart, thinned if they are crowded, and whether they must slant."""
        labels = [label for _, label in self.across.ticks]
        if not self.chart.categories or self.chart.horizontal:
            return labels, False
        room = (self.right - self.left) / len(labels) / SIZE
        widest = max(map(fit.width, labels)) + 0.4
        if widest <= room or room > 7:
            return [fit.abridge(label, room - 0.4) for label in labels], False
        turned = widest > 4.5 or (widest > 2 * room and len(labels) < 15)
        every = math.ceil((1.7 if turned else widest + 0.3) / room)
        return [fit.abridge(label, 7) if i % every == 0 else "" for i, label in enumerate(labels)], turned

    def _legend(self, traces: Sequence[Trace]) -> float:
        """Draws the legend in rows above the chart, and returns where it ends."""
        named = {trace.name: trace for trace in traces if trace.name}
        if len(named) < 2:
            return 0
        needed = sum(SWATCH + SIZE * fit.width(name) + 4 for name in named)
        start = min(self.left, 40) if needed + 40 < self.width else 0
        x, y = start, 5.0
        for name, trace in named.items():
            label = fit.abridge(name, (self.width - start) / SIZE / (1 if len(named) < 5 else 2) - 4)
            size = SWATCH + SIZE * fit.width(label)
            if x > start and x + size > self.width:
                x, y = start, y + LINE
            if trace.series.kind == "bars":
                self._fill([[(x + 5, y - 3), (x + 15, y - 3), (x + 15, y + 3), (x + 5, y + 3)]], trace.look)
            elif trace.series.kind != "points":
                self.canvas.lines([[(x, y), (x + 15, y)]], trace.look.colour, _weight(trace), trace.look.dashes)
            if self._has_markers(trace):
                self._markers([(x + (12 if trace.series.kind == "points" else 8), y)], trace.look)
            self.canvas.text(x + SWATCH, y + 2.5, label)
            x += size + 4
        return y + 5

    def at(self, x: float, y: float, clamp: bool = True) -> Point:
        along, up = self.x.share(x), self.y.share(y)
        if clamp:
            along, up = min(max(along, 0), 1), min(max(up, 0), 1)
        if self.chart.horizontal:
            along, up = up, 1 - along
        return self.left + along * (self.right - self.left), self.bottom - up * (self.bottom - self.top)

    def axes(self) -> None:
        canvas, flat = self.canvas, self.chart.horizontal
        grid = [[self.at(self.x.low, tick), self.at(self.x.high, tick)] for tick, _ in self.y.ticks]
        canvas.lines(grid, GRID, 0.5)
        frame = [[(self.left, self.top), (self.left, self.bottom), (self.right, self.bottom)]]
        for (tick, _), label in zip(self.across.ticks, self.across_labels, strict=True):
            x = self.left + self.across.share(tick) * (self.right - self.left)
            if label:
                frame.append([(x, self.bottom), (x, self.bottom + 2.5)])
            if self.turned:
                canvas.text(x + 2, self.bottom + 9, label, "end", GREY, turn=35)
            else:
                canvas.text(x, self.bottom + 10.5, label, "middle", GREY)
        every = math.ceil(len(self.down_labels) * SIZE / (self.bottom - self.top)) or 1
        for (tick, _), label in list(zip(self.down.ticks, self.down_labels, strict=True))[::every]:
            _, y = self.at(tick, self.y.low) if flat else self.at(self.x.low, tick)
            canvas.text(self.left - 4, y + 2.5, label, "end", INK if flat else GREY)
        canvas.lines(frame, GREY, 0.5)
        middle, centre = (self.top + self.bottom) / 2, (self.left + self.right) / 2
        canvas.text(
            centre, self.height - 3, fit.abridge(self.titles[0], 2 * min(centre, self.width - centre) / SIZE), "middle"
        )
        canvas.text(
            7, middle, fit.abridge(self.titles[1], 2 * min(middle, self.height - middle) / SIZE), "middle", turn=90
        )

    def line(self, trace: Trace) -> None:
        series = trace.series
        runs = [_stepped(run) if series.kind == "step" else run for run in _runs(series.x, series.y)]
        lines = [[self.at(x, y, clamp=False) for x, y in run if _on(self.x, x) and _on(self.y, y)] for run in runs]
        box = (self.left, self.top, self.right, self.bottom)
        self.canvas.lines(
            [line for line in lines if len(line) > 1], trace.look.colour, _weight(trace), trace.look.dashes, box
        )
        marked = runs if self._has_markers(trace) else [run for run in runs if len(run) == 1]
        self._markers([self.at(x, y) for run in marked for x, y in run if self._shows(x, y)], trace.look, 0.8)

    def band(self, trace: Trace) -> None:
        series = trace.series
        shapes = []
        for low, high in zip(_runs(series.x, series.low), _runs(series.x, series.high), strict=False):
            if series.kind == "step":
                low, high = _stepped(low), _stepped(high)
            if len(low) == 1:
                self.canvas.lines([[self.at(*low[0]), self.at(*high[0])]], trace.look.colour, 0.6)
            shapes.append([self.at(x, y) for x, y in (*low, *reversed(high))])
        self.canvas.shapes(shapes, trace.look.colour, opacity=0.15)

    def bars(self, trace: Trace, shift: float, size: float) -> None:
        near, far = (shift - 0.46 * size) * self.pitch, (shift + 0.46 * size) * self.pitch
        corners = [
            [self.at(x + near, 0), self.at(x + near, y), self.at(x + far, y), self.at(x + far, 0)]
            for run in _runs(trace.series.x, trace.series.y)
            for x, y in run
        ]
        self._fill(corners, trace.look)
        self._whiskers(trace, shift * self.pitch, INK)

    def points(self, trace: Trace, shift: float) -> None:
        self._whiskers(trace, shift, trace.look.colour)
        runs = _runs(trace.series.x, trace.series.y)
        self._markers([self.at(x + shift, y) for run in runs for x, y in run if self._shows(x, y)], trace.look)

    def guides(self) -> None:
        """Labels stand outside the plot, clear of the data: above upright guides, and to the right of level ones."""
        ends = [self._ends(guide) for guide in [*self.upright, *self.level]]
        self.canvas.lines(ends, GREY, 0.6, (1, 1.5))
        labels = sorted((self._ends(g)[0][0], fit.abridge(g.label, 0.3 * self.width / SIZE)) for g in self.upright)
        sizes = [SIZE * fit.width(label) + 4 for _, label in labels]
        for x, (_, label) in zip(_spread([x for x, _ in labels], sizes, self.width), labels, strict=True):
            self.canvas.text(x, self.top - 3, label, "middle", GREY)
        labels = sorted((self._ends(g)[0][1], fit.abridge(g.label, GUIDE_LABEL)) for g in self.level)
        places = _spread([y for y, _ in labels], [SIZE + 1] * len(labels), self.height)
        for y, (_, label) in zip(places, labels, strict=True):
            self.canvas.text(self.right + 3, y + 2.5, label, "start", GREY)

    def _ends(self, guide: Guide) -> list[Point]:
        if guide.axis == "x":
            return [self.at(guide.value, self.y.low), self.at(guide.value, self.y.high)]
        return [self.at(self.x.low, guide.value), self.at(self.x.high, guide.value)]

    def _shows(self, x: float, y: float) -> bool:
        return -0.001 <= self.x.share(x) <= 1.001 and -0.001 <= self.y.share(y) <= 1.001

    def _has_markers(self, trace: Trace) -> bool:
        kind = trace.series.kind
        return kind == "points" or (kind == "line" and 0 < len(self.chart.categories) <= MOST_MARKERS)

    def _whiskers(self, trace: Trace, shift: float, colour: str) -> None:
        series = trace.series
        spans = [
            [self.at(x + shift, low), self.at(x + shift, high)]
            for x, low, high in zip(series.x, series.low, series.high, strict=False)
            if low is not None and high is not None and self._shows(x, self.y.low)
        ]
        self.canvas.lines(spans, colour, 0.7)

    def _fill(self, shapes: list[list[Point]], look: Look) -> None:
        self.canvas.shapes(shapes, look.colour, opacity=0.5 if look.hollow else 0.8)

    def _markers(self, centres: list[Point], look: Look, size: float = 1) -> None:
        radius = size * (2.2 if look.corners > 5 else 2.7)
        turns = [math.tau * corner / look.corners for corner in range(look.corners)]
        shapes = [[(x + radius * math.sin(t), y - radius * math.cos(t)) for t in turns] for x, y in centres]
        self.canvas.shapes(
            shapes, "#ffffff" if look.hollow else look.colour, outline=look.colour if look.hollow else None
        )


def _spread(centres: list[float], sizes: list[float], end: float) -> list[float]:
    """Moves labels apart, as little as keeps them from overlapping and between 0 and `end`."""
    placed, edge = [], 0.0
    for centre, size in zip(centres, sizes, strict=True):
        placed.append(max(centre, edge + size / 2))
        edge = placed[-1] + size / 2
    if not placed:
        return []
    shift = max(min((sum(placed) - sum(centres)) / len(placed), placed[0] - sizes[0] / 2), edge - end)
    return [centre - shift for centre in placed]


def _weight(trace: Trace) -> float:
    return 0.6 if trace.series.kind == "reference" else 1.3


def _on(scale: Scale, value: float) -> bool:
    return value > 0 or not scale.log


def _runs(xs: Sequence[float], ys: Sequence[float | None]) -> list[list[Point]]:
    """The stretches between a series' gaps."""
    pairs = groupby(zip(xs, ys, strict=False), key=lambda pair: pair[1] is None)
    return [[(x, y) for x, y in run if y is not None] for gap, run in pairs if not gap]


def _stepped(run: list[Point]) -> list[Point]:
    """Each value holds until the next x."""
    return [point for (x, y), (end, _) in zip(run, [*run[1:], run[-1]], strict=True) for point in ((x, y), (end, y))]
