"""The confusion matrix at a cut-off, and the cut-off that costs least."""

import math
from dataclasses import dataclass

import numpy as np

from validator.stats.basics import Z95, Floats, ratio
from validator.stats.discrimination import Runs, beyond, first_maximum


@dataclass(frozen=True)
class Confusion:
    """One entry for each cut-off. A rate with a zero denominator is NaN."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats
    weight1: float = 1.0  # how much sampling weights and clustering inflate the variance among events
    weight0: float = 1.0

    def rates(self) -> dict[str, Floats]:
        tp, fp, fn, tn = self.tp, self.fp, self.fn, self.tn
        return {
            "accuracy": ratio(tp + tn, tp + fp + fn + tn),
            "sensitivity": ratio(tp, tp + fn),
            "specificity": ratio(tn, tn + fp),
            "precision": ratio(tp, tp + fp),
            "f1": ratio(2 * tp, 2 * tp + fp + fn),
        }

    def ratios(self) -> dict[str, Floats]:
        """The odds ratio and the risk ratio (sensitivity over the false-positive rate), with Wald limits."""
        tp, fp, fn, tn = self.tp, self.fp, self.fn, self.tn
        odds = self.weight1 * (ratio(1, tp) + ratio(1, fn)) + self.weight0 * (ratio(1, fp) + ratio(1, tn))
        risk = self.weight1 * ratio(fn, tp * (tp + fn)) + self.weight0 * ratio(tn, fp * (fp + tn))
        return {
            **_with_limits("odds_ratio", ratio(tp * tn, fp * fn), odds),
            **_with_limits("risk_ratio", ratio(tp * (fp + tn), fp * (tp + fn)), risk),
        }


@np.errstate(over="ignore")
def _with_limits(name: str, value: Floats, log_variance: Floats) -> dict[str, Floats]:
    log = np.log(np.where(value > 0, value, np.nan))
    low, high = log - Z95 * np.sqrt(log_variance), log + Z95 * np.sqrt(log_variance)
    return {
        name: value,
        f"{name}_low": np.exp(low),
        f"{name}_high": np.exp(high),
        f"log_{name}": log,
        f"log_{name}_low": low,
        f"log_{name}_high": high,
    }


def cheapest_cutoff(runs: Runs, false_negative: float, false_positive: float) -> float:
    """The score to flag from at the least total cost; infinite when flagging nobody costs least."""
    score, events, others = beyond(runs)
    saving = false_negative * events - false_positive * others
    best = first_maximum(saving, false_negative * events[-1])
    return float(score[best]) if saving[best] > 0 else math.inf
