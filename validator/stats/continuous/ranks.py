"""How well estimates rank, from a table of rows by estimate (down) and by realised value (across), both ascending."""

from dataclasses import dataclass

import numpy as np

from validator.errors import Undefined
from validator.stats.basics import Floats
from validator.stats.discrimination import Auc, effective_size


@dataclass(frozen=True)
class RankTable:
    counts: Floats
    squares: Floats  # summed squared sampling weights. For counts they equal the counts.

    def __add__(self, other: "RankTable") -> "RankTable":
        return RankTable(self.counts + other.counts, self.squares + other.squares)

    @property
    def has_pairs(self) -> bool:
        return bool(np.count_nonzero(self.counts.sum(0)) > 1)


def _net_partners(counts: Floats) -> Floats:
    """For a row in each cell, the rows that are concordant with it less those that are discordant."""
    lower_less_higher = 2 * counts.cumsum(0) - counts - counts.sum(0)
    places = np.arange(counts.shape[1], dtype=float)
    return lower_less_higher @ np.sign(places - places[:, None])


def concordance_influence(counts: Floats) -> Floats:
    """For a row in each cell, (c − D u) / Σu, with c its net partners, u those in other columns and D = Σc / Σu."""
    columns = counts.sum(0)
    partners = columns.sum() - columns
    all_partners = columns @ partners
    if not all_partners:
        return np.zeros_like(counts)
    net = _net_partners(counts)
    somers_d = (counts * net).sum() / all_partners
    return (net - somers_d * partners) / all_partners


def concordance(table: RankTable) -> Auc:
    """Among pairs in different columns, the share that the estimates order rightly, with ties counting half.

    Its variance is the sum of the rows' squared influences. With two columns, it is the AUC.
    """
    if not table.has_pairs:
        raise Undefined("all the realised values lie in one band")
    counts = table.counts
    columns = counts.sum(0)
    pairs = columns @ (columns.sum() - columns) / 2
    tied = (counts * (counts.sum(1, keepdims=True) - counts)).sum() / 2
    net = (counts * _net_partners(counts)).sum() / 2
    apart = np.arange(len(columns)) != columns.argmax()  # the rows outside the fullest column make the pairs
    return Auc(
        concordant=float(pairs - tied + net) / 2,
        discordant=float(pairs - tied - net) / 2,
        tied=float(tied),
        variance=float((table.squares * concordance_influence(counts) ** 2).sum()),
        n=float(columns.sum()),
        effective_events=effective_size(float(columns[apart].sum()), float(table.squares[:, apart].sum())),
    )


def generalised_auc(table: RankTable) -> Auc:
    """The same, turned about: pairs tied on the estimate are dropped, and those tied on the outcome count half.

    Source: ECB, Instructions for reporting the validation results of internal models, 2019, Annex 2.
    """
    turned = RankTable(table.counts.T, table.squares.T)
    if not turned.has_pairs:
        raise Undefined("all the estimates lie in one pool or band")
    return concordance(turned)


def implied_concordance(own: Floats, whole: Floats) -> float:
    """What a group with these counts by estimate would give, if outcomes followed them as in the `whole` table."""
    expected = own[:, None] * whole / np.maximum(whole.sum(1, keepdims=True), 1e-300)
    table = RankTable(expected, expected)
    return concordance(table).value if table.has_pairs else np.nan


def clar(counts: Floats) -> float:
    """The cumulative LGD accuracy ratio, of a table with the same bands on both sides.

    From the top band down, the share with both values in it or above is plotted against the share with the estimate
    there. CLAR is twice the area. Source: Kazianka, Morgenbesser and Nowak, 2022.
    """
    from_top = counts[::-1, ::-1].cumsum(0).cumsum(1) / counts.sum()
    estimated, both = np.r_[0, from_top[:, -1]], np.r_[0, from_top.diagonal()]
    return float(np.diff(estimated) @ (both[1:] + both[:-1]))
