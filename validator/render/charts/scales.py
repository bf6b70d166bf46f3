"""An axis: its range, its ticks and their labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.ticker import MaxNLocator

from validator import text
from validator.results import Axis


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
    return Scale(low, high, [(tick, _label(tick, step, axis.percent)) for tick in ticks])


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


def _label(value: float, step: float, percent: bool) -> str:
    unit, factor = ("%", 100) if percent else ("", 1)
    places = max(0, -math.floor(math.log10(step * factor) + 1e-6))
    if places > 5 or step >= 1e9:
        return f"{value * factor:.3g}".replace("-", "−") + unit
    return text.decimal(value * factor, places) + unit
