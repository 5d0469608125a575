"""The dealer's final totals, for many shoes at once."""

from collections import Counter
from functools import cache

import numpy as np

from bj_gym._compiled.jit import entry
from bj_gym._compiled.records import Array

NATURAL = 5
"""Outcomes 0 to 4 are the totals 17 to 21. What the six leave over is a bust."""
_BLOCK = 128
_LONGEST = 14


def _final_total(cards: tuple[int, ...], hit_soft_17: bool) -> int | None:
    """The total on which the dealer stops, or None if the dealer draws."""
    hard = sum(cards)
    if 1 in cards and hard <= 11:
        return hard + 10 if hard + 10 >= 17 + hit_soft_17 else None
    return hard if hard >= 17 else None


@cache
def _tree(up: int, hit_soft_17: bool) -> Array:
    """The dealer's finished sets of cards, as a tree of their sorted prefixes, depth first.

    A row is: depth, value - 1, copies of it already taken, outcome, orders that end so.
    """
    ends: Counter[tuple[int, ...]] = Counter()
    drawing: Counter[tuple[int, ...]] = Counter({(): 1})
    while drawing:
        longer: Counter[tuple[int, ...]] = Counter()
        for cards, orders in drawing.items():
            for value in range(1, 11):
                drawn = tuple(sorted((*cards, value), reverse=True))
                total = _final_total((up, *drawn), hit_soft_17)
                if total is None or total <= 21:
                    (longer if total is None else ends)[drawn] += orders
        drawing = longer
    rows = []
    for cards in sorted({end[:depth] for end in ends for depth in range(1, len(end) + 1)}):
        total = _final_total((up, *cards), hit_soft_17) or 17
        outcome = NATURAL if total == 21 and len(cards) == 1 else total - 17
        taken = (up, *cards[:-1]).count(cards[-1])
        rows.append((len(cards), cards[-1] - 1, taken, outcome, ends[cards]))
    return np.array(rows)


@entry
def _walk(tree: Array, shoes: Array, work: Array, odds: Array) -> None:
    """Add up the tree for each shoe, a block of shoes at a time so that the inner loops are SIMD.

    `work` has a row per depth for the ways to draw the cards so far, and a row per depth for one
    over the ways to draw that many.
    """
    for start in range(0, shoes.shape[1], _BLOCK):
        width = min(_BLOCK, shoes.shape[1] - start)
        for i in range(width):
            cards = shoes[:, start + i].sum() - 1
            work[0, i] = work[_LONGEST, i] = 1.0
            for depth in range(1, _LONGEST):
                work[_LONGEST + depth, i] = work[_LONGEST + depth - 1, i] / max(cards, 1.0)
                cards -= 1
        for row in range(len(tree)):
            depth, taken, orders = tree[row, 0], tree[row, 2], tree[row, 4]
            before, ways, left = work[depth - 1], work[depth], shoes[tree[row, 1], start:]
            for i in range(width):
                ways[i] = before[i] * max(left[i] - taken, 0.0)
            if orders:
                scale, sums = work[_LONGEST + depth], odds[tree[row, 3], start:]
                for i in range(width):
                    sums[i] += orders * ways[i] * scale[i]


def dealer_odds(shoes: Array, up: int, hit_soft_17: bool) -> Array:
    """[outcome, shoe] for shoes given as [shoe, value - 1], which still include the up card."""
    odds = np.zeros((6, len(shoes)))
    columns = np.ascontiguousarray(shoes.T, float)
    _walk(_tree(up, hit_soft_17), columns, np.empty((2 * _LONGEST, _BLOCK)), odds)
    return odds
