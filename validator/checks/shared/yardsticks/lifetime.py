"""A lifetime PD at its shortest horizon, where it is judged as a plain PD is."""

from collections.abc import Mapping

from validator.checks.base import CheckTexts
from validator.checks.shared.level import CYCLE_RULE
from validator.checks.shared.yardsticks.binary import BinaryYardstick
from validator.config.thresholds import Band

AT_SHORTEST = " The outcome is that at the shortest horizon, with weights that allow for the rows censored before it."


class LifetimeYardstick(BinaryYardstick):
    breakdown = CheckTexts(
        BinaryYardstick.breakdown.method + AT_SHORTEST, BinaryYardstick.breakdown.rule.replace(CYCLE_RULE, "")
    )
    comparison = BinaryYardstick.comparison + AT_SHORTEST

    @property
    def ranking_lines(self) -> Mapping[str, Band]:
        return self.case.limits_of("lifetime_auc")
