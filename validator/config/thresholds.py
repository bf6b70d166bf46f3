"""Thresholds: what a check declares, and how a policy and a config change it."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

BOUNDS = {"at_least": operator.ge, "above": operator.gt, "at_most": operator.le, "below": operator.lt}
OPPOSITE = {"at_least": "below", "above": "at_most", "at_most": "above", "below": "at_least"}


@dataclass(frozen=True)
class Rules:
    """A check's thresholds. `pass` and `warn` hold bands, whose keys are those of BOUNDS."""

    defaults: Mapping[str, Any] = field(default_factory=dict)
    strict: Mapping[str, Any] = field(default_factory=dict)  # what the strict policy changes
    scale: tuple[float, float] = (0, 1)  # the range of the figure that the bands apply to
    unserved: tuple[str, ...] = ()  # the types of model for which the check never runs


@dataclass(frozen=True)
class Band:
    bounds: Mapping[str, float]

    def __contains__(self, value: float) -> bool:
        """False for NaN, so that a missing figure never passes."""
        return value == value and all(BOUNDS[name](value, bound) for name, bound in self.bounds.items())

    @property
    def low(self) -> float | None:
        return self.bounds.get("at_least", self.bounds.get("above"))

    @property
    def high(self) -> float | None:
        return self.bounds.get("at_most", self.bounds.get("below"))

    def opposite(self, style: str = "") -> str:
        """What lies outside it, in words."""
        return " or ".join(format(Band({OPPOSITE[name]: bound}), style) for name, bound in self.bounds.items())

    def __str__(self) -> str:
        return format(self)

    def __format__(self, style: str) -> str:
        """In words. The style "%" gives the bounds in per cent."""
        shown = {name: f"{100 * bound:g}%" if style == "%" else f"{bound:g}" for name, bound in self.bounds.items()}
        if self.bounds.keys() == {"at_least", "at_most"}:
            return f"{shown['at_least']} to {shown['at_most']}"
        words = [f"{name.replace('_', ' ')} {shown[name]}" for name in BOUNDS if name in self.bounds]
        return " and ".join(words) or "any value"
