"""Two distributions over the same bins: PSI, and weight of evidence, which is the same sum between classes."""

from dataclasses import dataclass

import numpy as np
import scipy

from validator.errors import Undefined
from validator.stats.basics import Floats, chi2_above


@dataclass(frozen=True)
class Divergence:
    first: Floats  # shares
    second: Floats
    log_ratio: Floats  # ln(second / first); 0 for a bin empty in both
    bins: int  # those occupied in either
    patched: int  # cells that were empty and given half a row
    noise: float  # 1/n + 1/m: without a true shift, value / noise is chi-square

    @property
    def terms(self) -> Floats:
        return (self.second - self.first) * self.log_ratio

    @property
    def value(self) -> float:
        return float(self.terms.sum())

    @property
    def p_value(self) -> float:
        return chi2_above(self.value / self.noise, self.bins - 1) if self.bins > 1 else np.nan

    def chance_limit(self, alpha: float) -> float:
        return float(scipy.special.chdtri(self.bins - 1, alpha)) * self.noise if self.bins > 1 else 0.0


def divergence(first: Floats, second: Floats, sizes: tuple[float, float]) -> Divergence:
    """`sizes` are the effective numbers of rows behind the two sets of counts."""
    if not (first.sum() and second.sum() and all(sizes)):
        raise Undefined("one side of the comparison has no rows")
    occupied = (first > 0) | (second > 0)
    a, b = (
        np.where(occupied & (counts == 0), 0.5 / size, counts / counts.sum())
        for counts, size in zip((first, second), sizes, strict=True)
    )
    a, b = a / a.sum(), b / b.sum()
    log_ratio = np.log(np.divide(b, a, out=np.ones(len(a)), where=occupied))
    patched = np.count_nonzero(occupied & ((first == 0) | (second == 0)))
    return Divergence(a, b, log_ratio, int(occupied.sum()), int(patched), 1 / sizes[0] + 1 / sizes[1])
