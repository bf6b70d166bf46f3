"""Finds the levels of one column that hold the same rows as some levels of another, but for a few.

Levels are the nodes of a graph, and the people whom two share are the link between them. The few are then a cut.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from validator.summaries.disclosure.rules import Headcount, is_small

Cell = tuple[str, str]  # a level of the first column, and one of the second
Node = tuple[int, str]  # a column, 0 or 1, and one of its levels
Links = dict[Node, dict[Node, Headcount]]
Block = tuple[np.ndarray, np.ndarray]  # a mask of each column's levels

MOST_BLOCKS = 32
MANY_CELLS = 500
CORE_ROWS = 2  # to a level, with which most of a random table's levels hang together


def blocks_of(
    first: np.ndarray, second: np.ndarray, sizes: tuple[int, int], least: int, most: int = MOST_BLOCKS
) -> list[Block]:
    """Sets of levels that no small cut can part, as each is reached by steps that rest on enough rows.

    `first` and `second` number each row's levels. Beyond `most` blocks, some levels are in none.
    """
    blocks: list[Block] = []
    left = np.ones(sizes[0], bool)
    cells = sizes[0] * sizes[1]
    is_sparse = cells > MANY_CELLS and len(first) < least * cells  # so that no one step may rest on enough rows
    cores = _cores(first, second, sizes, least) if is_sparse else np.arange(sizes[0])
    while left.any() and len(blocks) < most:
        ours, reached = np.zeros(sizes[0], bool), cores == np.bincount(cores[left]).argmax()
        while (reached != ours).any():
            ours = reached
            theirs = np.bincount(second[ours.take(first)], minlength=sizes[1]) >= least
            if not ours.all():
                reached = ours | (np.bincount(first[theirs.take(second)], minlength=sizes[0]) >= least)
        blocks.append((ours, theirs))
        left &= ~ours
    return blocks


def _cores(first: np.ndarray, second: np.ndarray, sizes: tuple[int, int], least: int) -> np.ndarray:
    """Numbers the first column's levels, alike where they hang together in each of `least` separate sets of rows.

    A cut between two of them goes through a row of each set, and so is not small.
    """
    from scipy.sparse import coo_array, csgraph

    step = max(1, len(first) // (least * CORE_ROWS * max(sizes)))
    first, second = first[::step], second[::step]
    nodes = sum(sizes)  # in each set's copy of the graph
    copy = np.arange(len(first)) % least * nodes
    links = coo_array((np.ones(len(first)), (copy + first, copy + sizes[0] + second)), shape=(least * nodes,) * 2)
    _, components = csgraph.connected_components(links, directed=False)
    cores = np.zeros(sizes[0], np.intp)
    for in_one_set in components.reshape(least, nodes)[:, : sizes[0]]:
        _, cores = np.unique(cores * len(components) + in_one_set, return_inverse=True)
    return cores


def is_one_block(blocks: list[Block]) -> bool:
    return all(levels.all() for levels in blocks[0])


def small_cuts(table: Mapping[Cell, Headcount], least: int) -> list[set[Node]]:
    """One side of each of some cuts through too few people. It is empty only where there is no such cut."""
    groups: dict[Node, set[Node]] = {node: {node} for cell in table for node in enumerate(cell)}
    while links := _links(table, groups):
        if sides := [groups[node] for node, own in links.items() if is_small(own.values(), least)]:
            return sides
        for pair in _inseparable(links, least):
            smaller, larger = sorted((groups[node] for node in pair), key=len)
            if smaller is not larger:
                larger |= smaller
                groups.update(dict.fromkeys(smaller, larger))
    return []


def _links(table: Mapping[Cell, Headcount], groups: Mapping[Node, set[Node]]) -> Links:
    """Between the groups, each of which goes by its first node."""
    firsts: dict[int, Node] = {}
    name = {node: firsts.setdefault(id(group), node) for node, group in groups.items()}
    links: Links = defaultdict(lambda: defaultdict(Headcount))
    for cell, headcount in table.items():
        one, other = (name[node] for node in enumerate(cell))
        if one != other:
            links[one][other] += headcount
            links[other][one] += headcount
    return links


def _inseparable(links: Links, least: int) -> Iterator[tuple[Node, Node]]:
    """Visits next the node most linked to those visited. A link that brings it to the least size is in no small cut."""
    attached: dict[Node, Headcount] = defaultdict(Headcount)
    waiting = dict.fromkeys(links, 0.0)
    while waiting:
        node = max(waiting, key=waiting.__getitem__)
        del waiting[node]
        for neighbour, headcount in links[node].items():
            if neighbour in waiting:
                attached[neighbour] += headcount
                waiting[neighbour] = attached[neighbour].size
                if waiting[neighbour] >= least:
                    yield node, neighbour
