"""The confusion matrix at a cut-off, and the cut-off that costs least."""

import math
from dataclasses import dataclass

import numpy as np

from validator.stats.bands import two_rates_p
from validator.stats.basics import Z90, Z95, Floats, ratio
from validator.stats.discrimination import Runs, beyond, first_maximum


@dataclass(frozen=True)
class Confusion:
    """One entry for each cut-off. A rate with a zero denominator is NaN."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats
    event_weight: float = 1.0  # how much sampling weights and clustering inflate the variance among events
    other_weight: float = 1.0  # and among non-events

    @property
    def effective_events(self) -> Floats:
        return (self.tp + self.fn) / self.event_weight

    def rates(self) -> dict[str, Floats]:
        tp, fp, fn, tn = self.tp, self.fp, self.fn, self.tn
        return {
            "accuracy": ratio(tp + tn, tp + fp + fn + tn),
            "sensitivity": ratio(tp, tp + fn),
            "specificity": ratio(tn, tn + fp),
            "precision": ratio(tp, tp + fp),
            "f1": ratio(2 * tp, 2 * tp + fp + fn),
        }

    @property
    def false_per_event(self) -> Floats:
        """The false alerts for each event that is caught."""
        return ratio(self.fp, self.tp)

    def ratios(self) -> dict[str, Floats]:
        """The odds ratio and the risk ratio, with Wald limits.

        Odds ratio = TP TN / (FP FN). Its logarithm has variance 1/TP + 1/FN + 1/FP + 1/TN.
        Risk ratio = sensitivity / (1 - specificity), as statsmodels' Table2x2 gives it with the actual class in rows.
        Its logarithm has variance 1/TP - 1/(TP + FN) + 1/FP - 1/(FP + TN).
        """
        tp, fp, fn, tn = self.tp, self.fp, self.fn, self.tn
        events = tp + fn
        others = fp + tn
        odds_ratio = ratio(tp * tn, fp * fn)
        odds_variance = self.event_weight * (ratio(1, tp) + ratio(1, fn))
        odds_variance += self.other_weight * (ratio(1, fp) + ratio(1, tn))
        risk_ratio = ratio(tp * others, fp * events)
        risk_variance = self.event_weight * ratio(fn, tp * events) + self.other_weight * ratio(tn, fp * others)
        return {
            **_with_limits("odds_ratio", odds_ratio, odds_variance),
            **_with_limits("risk_ratio", risk_ratio, risk_variance),
        }


@np.errstate(over="ignore")
def _with_limits(name: str, value: Floats, log_variance: Floats) -> dict[str, Floats]:
    """A ratio and its logarithm, each with 95% limits from ln(value) ± 1.96 √variance."""
    log = np.log(np.where(value > 0, value, np.nan))
    margin = Z95 * np.sqrt(log_variance)
    low = log - margin
    high = log + margin
    return {
        name: value,
        f"{name}_low": np.exp(low),
        f"{name}_high": np.exp(high),
        f"log_{name}": log,
        f"log_{name}_low": low,
        f"log_{name}_high": high,
    }


def cheapest_cutoff(runs: Runs, false_negative: float, false_positive: float) -> float:
    """The score to flag from at the least total cost; infinite when flagging nobody costs least.

    Against flagging nobody, a cut-off saves false_negative · TP - false_positive · FP.
    """
    score, tp, fp = beyond(runs)
    saving = false_negative * tp - false_positive * fp
    cost_of_flagging_nobody = false_negative * runs.events.sum()
    best = first_maximum(saving, scale=cost_of_flagging_nobody)
    return float(score[best]) if saving[best] > 0 else math.inf


def average_precision(runs: Runs) -> float:
    """Σ (the rise in recall) × precision, over the distinct scores from the riskiest down."""
    events, others = runs.events[::-1], runs.others[::-1]
    precision = events.cumsum() / (events + others).cumsum()
    return float(events @ precision) / runs.classes()[0]


@dataclass(frozen=True)
class RateRatio:
    value: float
    low: float
    high: float
    p_value: float

    def limit(self, end: float) -> float:
        """The one-sided 95% limit on the side of `low` or of `high`. Where a rate is zero, it is that end itself."""
        return self.value * (end / self.value) ** (Z90 / Z95) if 0 < self.value < math.inf else end


def rate_ratio(rate: float, n: float, reference_rate: float, reference_n: float) -> RateRatio:
    """One rate over another, with 95% limits ln ratio ± 1.96 √((1 - a) / (n a) + (1 - a₀) / (n₀ a₀)).

    The p-value is two-sided: the pooled z test, or Fisher's exact test where a cell expects fewer than five.
    """
    higher = two_rates_p(rate * n, n, reference_rate * reference_n, reference_n)
    lower = two_rates_p(reference_rate * reference_n, reference_n, rate * n, n)
    p_value = min(1.0, 2 * min(higher, lower))
    value = float(ratio(rate, reference_rate)) if reference_rate or not rate else math.inf
    if not (rate and reference_rate):  # limits need some of each, so each side is given half a row
        rate, reference_rate = (rate * n + 0.5) / (n + 0.5), (reference_rate * reference_n + 0.5) / (reference_n + 0.5)
    margin = Z95 * math.sqrt(max(0, (1 - rate) / (n * rate) + (1 - reference_rate) / (reference_n * reference_rate)))
    centre = rate / reference_rate
    return RateRatio(value, centre * math.exp(-margin) if value else 0, max(centre * math.exp(margin), value), p_value)


def capture_falls(before: Confusion, now: Confusion) -> Floats:
    """Three rows: the share of each cut-off's sensitivity that is lost, its one-sided 95% limit, and p for a fall."""
    falls = np.full((3, len(now.tp)), np.nan)
    rates, earlier_rates = now.rates()["sensitivity"], before.rates()["sensitivity"]
    for cut in np.flatnonzero(before.tp):
        n, earlier_n = now.effective_events[cut], before.effective_events[cut]
        kept = rate_ratio(rates[cut], n, earlier_rates[cut], earlier_n)
        p_value = two_rates_p(earlier_rates[cut] * earlier_n, earlier_n, rates[cut] * n, n)
        falls[:, cut] = 1 - kept.value, 1 - kept.limit(kept.low), p_value
    return falls
