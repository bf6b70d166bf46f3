"""A yardstick for each kind of outcome. A kind that is listed here has segments, periods, the grid and challengers."""

from collections.abc import Callable
from typing import Any

from validator.checks.base import Case, CheckTexts
from validator.checks.shared.yardsticks.base import Yardstick
from validator.checks.shared.yardsticks.binary import BinaryYardstick
from validator.checks.shared.yardsticks.continuous import ContinuousYardstick
from validator.checks.shared.yardsticks.lifetime import LifetimeYardstick
from validator.outcomes.kinds import kind_of

YARDSTICKS: dict[str, type[Yardstick]] = {
    "binary": BinaryYardstick,
    "continuous": ContinuousYardstick,
    "lifetime": LifetimeYardstick,
}


def yardstick(case: Case) -> Yardstick:
    return YARDSTICKS[kind_of(case.config).name](case)


def for_every_kind(texts: Callable[[type[Yardstick]], CheckTexts]) -> dict[str, Any]:
    """The arguments of `check` that make it serve each kind, with a method and a rule in that kind's terms."""
    by_kind = {kind: texts(stick) for kind, stick in YARDSTICKS.items()}
    usual = by_kind["binary"]
    return {"method": usual.method, "rule": usual.rule, "outcomes": list(by_kind), "by_kind": by_kind}
