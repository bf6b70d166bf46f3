"""One AUC against another: an earlier one of the same model, or those of other models on the same rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from validator.errors import Undefined
from validator.stats.basics import holm, normal_above
from validator.stats.discrimination import Auc, Difference

PairedDifference = Callable[[int, int], Difference]  # the first model's value less the second's


@dataclass(frozen=True)
class GiniFall:
    initial_auc: float
    initial_gini: float
    share: float  # of the initial Gini that is lost
    most_share: float  # the one-sided 95% upper limit of that
    z: float
    p_value: float


def gini_fall(initial_auc: float, now: Auc, initial_variance: float = 0.0) -> GiniFall:
    """z = (initial AUC - AUC now) / √(initial variance + variance now), and p = 1 - Φ(z).

    With no initial variance this is the ECB's test (2.5.4.1). As Gini = 2 AUC - 1, the share of it that is lost is
    (initial AUC - AUC now) / (initial AUC - ½).
    """
    if initial_auc <= 0.5:
        raise Undefined("the initial AUC is no better than chance, so there is nothing to fall from")
    drop = Difference(initial_auc - now.value, initial_variance + now.variance)
    above_chance = initial_auc - 0.5
    return GiniFall(
        initial_auc=initial_auc,
        initial_gini=2 * initial_auc - 1,
        share=drop.value / above_chance,
        most_share=(drop.value + drop.one_sided_margin) / above_chance,
        z=drop.z,
        p_value=normal_above(drop.z),
    )


@dataclass(frozen=True)
class PairedTest:
    """Each difference is the value of the model under review less a challenger's."""

    auc: Difference
    adjusted_p: float  # of the AUCs, with Holm's adjustment across the challengers
    brier: Difference  # NaN where either model states no probability

    @property
    def has_brier(self) -> bool:
        return math.isfinite(self.brier.value)

    @property
    def brier_p(self) -> float:
        return self.brier.p_value if self.has_brier else math.nan


def paired_tests(models: int, auc: PairedDifference, brier: PairedDifference) -> dict[int, PairedTest]:
    """Model 0 against each of the others, two-sided. For the AUCs this is DeLong's paired test."""
    challengers = range(1, models)
    adjusted = holm([auc(0, challenger).p_value for challenger in challengers])
    return {
        challenger: PairedTest(auc(0, challenger), adjusted_p, brier(0, challenger))
        for challenger, adjusted_p in zip(challengers, adjusted, strict=True)
    }


def level_with_best(ranking: Sequence[int], auc: PairedDifference, alpha: float) -> list[int]:
    """The models that the first in `ranking` does not beat significantly, after Holm's adjustment."""
    best, *others = ranking
    adjusted = holm([auc(best, other).p_value for other in others])
    return [other for other, adjusted_p in zip(others, adjusted, strict=True) if adjusted_p >= alpha]
