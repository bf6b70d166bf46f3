"""A chart's scales, and where its parts go, in points from its top left corner.

The margins follow from the labels' widths. matplotlib's own ticks, legend and constrained layout take four times as
long, and neither thin nor abridge crowded labels.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from matplotlib.ticker import MaxNLocator

from validator import text
from validator.document.fonts import Typeface
from validator.document.nodes import NumberedFigure, Trace
from validator.document.style import CHART_TEXT_SIZE, printable
from validator.results import Axis

SIZE = CHART_TEXT_SIZE
LINE = 10
SWATCH = 18  # a legend entry's room for its line or marker
LEGEND_GAP = 4
OTHER_FONT = 1.15  # room for a label that is set in a fallback font, which may be wider
GUIDE_LABEL = 7  # ems, beside the plot


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: list[tuple[float, str]]
    log: bool = False

    def share(self, value: float) -> float:
        """How far along the axis a value lies: 0 to 1 when it is in range."""
        if not self.log:
            return (value - self.low) / (self.high - self.low)
        return math.log(value / self.low) / math.log(self.high / self.low) if value > 0 else -1

    def shows(self, value: float) -> bool:
        return -0.001 <= self.share(value) <= 1.001

    def clamp(self, value: float) -> float:
        return min(max(value, self.low), self.high)


def category_scale(categories: Sequence[str]) -> Scale:
    return Scale(-0.5, len(categories) - 0.5, list(enumerate(categories)))


def number_scale(axis: Axis, values: Sequence[float], most_ticks: int) -> Scale:
    """The range that the axis asks for, or else one that holds the values."""
    positive = [value for value in values if value > 0]
    if axis.log and positive:
        return _log_scale(axis, positive, most_ticks)
    low = min(values, default=0) if axis.low is None else axis.low
    high = max(values, default=1) if axis.high is None else axis.high
    if high - low <= 1e-9 * abs(low):
        high = low + (abs(low) / 10 or 1)
    margin = 0.04 * (high - low)
    low -= margin if axis.low is None and low != 0 else 0
    high += margin if axis.high is None else 0
    whole = not axis.percent and high - low > 2 and all(value == round(value) for value in values)
    located = MaxNLocator(most_ticks, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    step = located[1] - located[0]
    ticks = [float(tick) for tick in located if low - step / 1e6 <= tick <= high + step / 1e6]
    labels = [_money_label(tick) if axis.money else _label(tick, step, axis.percent) for tick in ticks]
    return Scale(low, high, list(zip(ticks, labels, strict=True)))


def _log_scale(axis: Axis, values: list[float], most_ticks: int) -> Scale:
    low = axis.low or min(values) / 1.25
    high = max(axis.high or max(values) * 1.25, 1.5 * low)
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for multiples in (range(1, 10), (1, 2, 5), (1, 3), (1,)):
        ticks = [tick for power in decades for m in multiples if low <= (tick := float(f"{m}e{power}")) <= high]
        if len(ticks) <= most_ticks + 1:
            break
    ticks = ticks[:: math.ceil(len(ticks) / (most_ticks + 1)) or 1]
    return Scale(low, high, [(tick, _label(tick, tick, axis.percent)) for tick in ticks], log=True)


def _money_label(value: float) -> str:
    """Without the zeros that end its decimals: 1.5m."""
    return re.sub(r"\.?0*(?=[a-z]+$)", "", text.money(value))


def _label(value: float, step: float, percent: bool) -> str:
    unit, factor = ("%", 100) if percent else ("", 1)
    places = max(0, -math.floor(math.log10(step * factor) + 1e-6))
    if places > 5 or step >= 1e9:
        return f"{value * factor:.3g}".replace("-", "−") + unit
    return text.decimal(value * factor, places) + unit


@dataclass(frozen=True)
class LegendEntry:
    label: str
    trace: Trace
    left: float
    middle: float  # of its line


class ChartLayout:
    """`x` and `y` are the chart's own axes. On the page they run `across` and `down`, swapped if it is horizontal."""

    def __init__(self, figure: NumberedFigure, face: Typeface) -> None:
        chart = figure.chart
        self.chart, self.face = chart, face
        self.width, self.height = figure.width, figure.height
        tall = self.height > 140

        bar_places = sorted({x for trace in figure.traces if trace.series.kind == "bars" for x in trace.series.x})
        self.bar_pitch = min((after - before for before, after in pairwise(bar_places)), default=1)
        self.x, self.y = self._scales(figure.traces, bar_places, tall)
        self.across, self.down = (self.y, self.x) if chart.horizontal else (self.x, self.y)
        self.runs_down = chart.horizontal or bool(chart.rows)  # the first category is at the top
        self.across_title = chart.y.label if chart.horizontal else chart.x.label
        self.down_title = "" if chart.horizontal else chart.y.label

        guides = [guide for guide in chart.guides if (self.x if guide.axis == "x" else self.y).shows(guide.value)]
        self.upright_guides = [guide for guide in guides if (guide.axis == "x") != chart.horizontal]
        self.level_guides = [guide for guide in guides if guide not in self.upright_guides]

        down_ticks = [(tick, self.fit(label, 0.36 * self.width)) for tick, label in self.down.ticks]
        self.left = self._widest([label for _, label in down_ticks]) + (18 if self.down_title else 5)
        beside = self._widest([guide.label for guide in self.level_guides])
        self.right = self.width - max(11, min(beside, GUIDE_LABEL * SIZE) + 8)

        self.across_ticks, self.slanted = self._across_ticks()
        depth = 0.6 * self._widest([label for _, label in self.across_ticks]) + 11 if self.slanted else 14
        self.bottom = self.height - depth - (LINE + 1 if self.across_title else 0)

        self.legend = self._legend(figure.traces)
        above = LINE * len({entry.middle for entry in self.legend}) + (12 if self.upright_guides else 6)
        self.top = max(above, 16 if tall else 10)
        every = max(math.ceil(len(down_ticks) * SIZE / max(self.bottom - self.top, 1)), 1)
        self.down_ticks = down_ticks[::every]

    def across_at(self, value: float) -> float:
        return self.left + self.across.share(value) * (self.right - self.left)

    def down_at(self, value: float) -> float:
        share = self.down.share(value)
        return self.top + (share if self.runs_down else 1 - share) * (self.bottom - self.top)

    def shares(self, x: float, y: float) -> tuple[float, float]:
        """A place as matplotlib gives it: in shares of the figure, from its bottom left."""
        return x / self.width, 1 - y / self.height

    def fit(self, label: str, points: float) -> str:
        """A label, abridged to a width."""
        return self.face.abridge(printable(label), points / SIZE)

    def upright_labels(self) -> list[tuple[float, str]]:
        """The labels above the upright guides, each with its centre."""
        guides = sorted(self.upright_guides, key=lambda guide: (guide.value, guide.label))
        labels = [self.fit(guide.label, 0.3 * self.width) for guide in guides]
        centres = [self.across_at(guide.value) for guide in guides]
        sizes = [SIZE * self.face.width(label) + 4 for label in labels]
        return list(zip(_spread(centres, sizes, self.width), labels, strict=True))

    def level_labels(self) -> list[tuple[float, str]]:
        """The labels to the right of the level guides, each with its centre."""
        guides = sorted(self.level_guides, key=lambda guide: (self.down_at(guide.value), guide.label))
        labels = [self.fit(guide.label, GUIDE_LABEL * SIZE) for guide in guides]
        centres = _spread([self.down_at(guide.value) for guide in guides], [SIZE + 1] * len(guides), self.height)
        return list(zip(centres, labels, strict=True))

    def _widest(self, labels: Sequence[str]) -> float:
        widths = [self.face.width(label) * (OTHER_FONT if self.face.lacks(label) else 1) for label in labels]
        return SIZE * max(widths, default=0)

    def _scales(self, traces: Sequence[Trace], bar_places: list[float], tall: bool) -> tuple[Scale, Scale]:
        chart = self.chart
        series = [trace.series for trace in traces]
        xs = [x for one in series for x in one.x]
        ys = [y for one in series for y in (*one.y, *one.low, *one.high) if y is not None]
        xs += [guide.value for guide in chart.guides if guide.axis == "x"]
        ys += [guide.value for guide in chart.guides if guide.axis == "y"]
        if bar_places:
            xs += [bar_places[0] - self.bar_pitch / 2, bar_places[-1] + self.bar_pitch / 2]
            ys.append(0)
        ticks_across = min(round(self.width / 42), 10)
        ticks_down = 6 if tall else 4
        x = category_scale(chart.categories) if chart.categories else number_scale(chart.x, xs, ticks_across)
        if chart.rows:
            return x, category_scale(chart.rows)
        return x, number_scale(chart.y, ys, ticks_across - 1 if chart.horizontal else ticks_down)

    def _across_ticks(self) -> tuple[list[tuple[float, str]], bool]:
        """The ticks under the chart, thinned if they are crowded, and whether their labels must slant."""
        ticks = self.across.ticks
        if not self.chart.categories or self.chart.horizontal:
            return ticks, False
        room = (self.right - self.left) / len(ticks) / SIZE  # for each, in ems
        widest = max(self.face.width(label) for _, label in ticks) + 0.4
        if widest <= room or room > 7:
            return [(tick, self.fit(label, (room - 0.4) * SIZE)) for tick, label in ticks], False
        slanted = widest > 4.5 or (widest > 2 * room and len(ticks) < 15)
        every = math.ceil((1.7 if slanted else widest + 0.3) / room)
        return [(tick, self.fit(label, 7 * SIZE)) for tick, label in ticks[::every]], slanted

    def _legend(self, traces: Sequence[Trace]) -> list[LegendEntry]:
        """A single series needs none."""
        named = {trace.name: trace for trace in traces if trace.name}
        if len(named) < 2:
            return []
        needed = sum(SWATCH + SIZE * self.face.width(name) + LEGEND_GAP for name in named)
        margin = min(self.left, 40) if needed + 40 < self.width else 0
        columns = 1 if len(named) < 5 else 2
        entries = []
        left, middle = margin, LINE / 2
        for name, trace in named.items():
            label = self.fit(name, (self.width - margin) / columns - 4 * SIZE)
            size = SWATCH + self._widest([label])
            if left > margin and left + size > self.width:
                left, middle = margin, middle + LINE
            entries.append(LegendEntry(label, trace, left, middle))
            left += size + LEGEND_GAP
        return entries


def _spread(centres: list[float], sizes: Sequence[float], end: float) -> list[float]:
    """Moves labels apart, as little as keeps them from overlapping and between 0 and `end`."""
    if not centres:
        return []
    placed, edge = [], 0.0
    for centre, size in zip(centres, sizes, strict=True):
        placed.append(max(centre, edge + size / 2))
        edge = placed[-1] + size / 2
    mean_push = (sum(placed) - sum(centres)) / len(placed)
    room_before = placed[0] - sizes[0] / 2
    shift = max(min(mean_push, room_before), edge - end)
    return [centre - shift for centre in placed]
