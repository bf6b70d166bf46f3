"""Two distributions over the same bins: PSI, and weight of evidence, which is the same sum between classes."""

from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from validator.errors import Undefined
from validator.stats.basics import Floats, chi2_above


@dataclass(frozen=True)
class Divergence:
    """Σ (second - first) ln(second / first), over the bins' shares.

    With no true shift, that over (1/n + 1/m) is chi-square on bins - 1 degrees of freedom, for samples of n and m rows.
    Source: Yurdakul and Naranjo, as in PDtoolkit.
    """

    first: Floats  # shares
    second: Floats
    log_ratio: Floats  # ln(second / first); 0 for a bin empty in both
    terms: Floats  # each bin's part of the sum
    bins: int  # those occupied in either
    patched: int  # cells that were empty and given half a row
    noise: float  # 1/n + 1/m

    def regrouped(self, places: ArrayLike, size: int) -> "Divergence":
        """The same value, told by `size` larger bins. `places` gives the one that each present bin falls in."""
        first, second, terms = (
            np.bincount(places, part, size).astype(float) for part in (self.first, self.second, self.terms)
        )
        return replace(self, first=first, second=second, log_ratio=_log_ratio(first, second), terms=terms)

    @property
    def value(self) -> float:
        return float(self.terms.sum())

    @property
    def p_value(self) -> float:
        return chi2_above(self.value / self.noise, self.bins - 1) if self.bins > 1 else np.nan

    def chance_limit(self, alpha: float) -> float:
        """The value that chance alone exceeds with probability `alpha`."""
        return float(scipy.special.chdtri(self.bins - 1, alpha)) * self.noise if self.bins > 1 else 0.0


def divergence(first: Floats, second: Floats, sizes: tuple[float, float]) -> Divergence:
    """`sizes` are the effective numbers of rows behind the two sets of counts."""
    if not (first.sum() and second.sum() and all(sizes)):
        raise Undefined("one side of the comparison has no rows")
    first_size, second_size = sizes
    occupied = (first > 0) | (second > 0)
    first_empty = occupied & (first == 0)
    second_empty = occupied & (second == 0)
    first_shares = _shares(first, first_empty, first_size)
    second_shares = _shares(second, second_empty, second_size)
    log_ratio = _log_ratio(first_shares, second_shares)
    return Divergence(
        first=first_shares,
        second=second_shares,
        log_ratio=log_ratio,
        terms=(second_shares - first_shares) * log_ratio,
        bins=int(occupied.sum()),
        patched=int(first_empty.sum() + second_empty.sum()),
        noise=1 / first_size + 1 / second_size,
    )


def homogeneity_p(first: Floats, second: Floats, sizes: tuple[float, float]) -> float:
    """The likelihood-ratio test that two sets of counts share one distribution: G = 2 Σ observed ln(observed / pooled).

    An empty bin needs no patch here, so with few rows it is surer than the index's own chi-square.
    """
    occupied = (first > 0) | (second > 0)
    observed = np.array([counts[occupied] / counts.sum() for counts in (first, second)]) * np.array(sizes)[:, None]
    pooled = np.outer(sizes, observed.sum(0)) / sum(sizes)
    statistic = 2 * float(scipy.special.rel_entr(observed, pooled).sum())
    return chi2_above(max(statistic, 0), int(occupied.sum()) - 1) if occupied.sum() > 1 else np.nan


def _log_ratio(first: Floats, second: Floats) -> Floats:
    return np.log(np.divide(second, first, out=np.ones(len(first)), where=first > 0))


def _shares(counts: Floats, empty: NDArray[np.bool_], size: float) -> Floats:
    """Each `empty` bin is given half a row, which keeps the logarithm finite."""
    shares = np.where(empty, 0.5 / size, counts / counts.sum())
    return shares / shares.sum()
