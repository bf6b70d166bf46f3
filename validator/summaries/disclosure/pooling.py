"""The names under which a column's levels are published, where some are too small to stand alone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from validator.batches.levels import natural_order
from validator.batches.rows import MISSING, OTHER, Labels
from validator.summaries.disclosure import rules
from validator.summaries.disclosure.headcounts import EMPTY, GroupSize

Sized = Mapping[str, GroupSize]  # by level


@dataclass(frozen=True)
class Pooling:
    names: Mapping[str, str] = field(default_factory=dict)  # of the levels that were pooled or joined
    taken_in: tuple[str, ...] = ()  # the levels in "(other)" that have enough people to be named

    def name(self, level: str) -> str:
        return self.names.get(level, level)

    def published(self, levels: Sequence[str]) -> list[str]:
        """Each name once, in the levels' order."""
        return list(dict.fromkeys(map(self.name, levels)))

    def apply(self, labels: Labels) -> Labels:
        if self.names.keys().isdisjoint(labels.levels):
            return labels
        codes = {name: code for code, name in enumerate(self.published(labels.levels))}
        new_codes = np.array([codes[self.name(level)] for level in labels.levels], labels.codes.dtype)
        return Labels(new_codes.take(labels.codes), tuple(codes))

    def with_joined(self, levels: Sequence[str], order: Sequence[str]) -> "Pooling":
        """With these published levels in "(other)". In an `order`, the two and all between become one."""
        if not order:
            taken_in = set(levels) - {OTHER}
            return Pooling({**self.names, **dict.fromkeys(taken_in, OTHER)}, tuple(sorted({*self.taken_in, *taken_in})))
        published = self.published(order)
        start, stop = sorted(map(published.index, levels))
        joined = published[start : stop + 1]
        label = rules.range_label([end for name in joined for end in name.split(" to ")])
        return Pooling({**self.names, **{level: label for level in order if self.name(level) in joined}})


def total_weights(samples: Sequence[Sized]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for sized in samples:
        totals.update({level: size.weight for level, size in held(sized).items()})
    return totals


def held(sized: Sized) -> dict[str, GroupSize]:
    """Without the levels that only other samples have."""
    return {level: size for level, size in sized.items() if size.weight}


def pool_unordered(sized: Sized, weights: Mapping[str, float], least: int) -> Pooling:
    """Small levels become "(other)". `weights` are of all samples, so that each gives up the same level to fill it."""
    pooled = rules.levels_to_pool({level: size.headcount for level, size in sized.items()}, weights, least)
    taken_in = tuple(sorted(level for level in pooled if sized[level].headcount.size >= least))
    return Pooling(dict.fromkeys(pooled, OTHER), taken_in)


def join_ordered(sized: Sized, order: Sequence[str], least: int, name_small: bool = True) -> Pooling:
    """Small levels join a neighbour in this order. Without `name_small`, the joint name leaves theirs out."""
    levels = [*order, MISSING]
    headcounts = [sized.get(level, EMPTY).headcount for level in levels]
    starts = rules.neighbours_to_join_before_blanks(headcounts, least)
    names: dict[str, str] = {}
    for number, (start, stop) in enumerate(pairwise([*starts, len(levels)]), 1):
        joined, cells = levels[start:stop], headcounts[start:stop]
        if not any(cell.size for cell in cells) or not any(rules.is_small([cell], least) for cell in cells):
            continue
        large = [level for level in joined if sized.get(level, EMPTY).headcount.size >= least]
        members = [level for level in joined if level != MISSING or headcounts[-1].size]
        unnamed = f"{rules.range_label(large)} and others" if large else f"(other {number})"
        names |= dict.fromkeys(joined, rules.range_label(members) if name_small or members == large else unnamed)
    return Pooling(names)


def in_natural_order(sized: Sized) -> list[str]:
    return sorted(sized.keys() - {MISSING}, key=natural_order)
