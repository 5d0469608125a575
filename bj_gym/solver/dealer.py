"""The probabilities of the dealer's final totals, for many shoes at once."""

from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.jit import entry, inlined, kernel
from bj_gym._compiled.records import Array
from bj_gym.game.rules import Rules
from bj_gym.solver.hands import VALUES

NATURAL = 5
"""Outcomes 0 to 4 are the totals 17 to 21, and 5 is a natural. The remainder is a bust."""
_BLOCK = 128
_MAX_LENGTH = 14
_LEFT, _WAYS, _SCALE, _ODDS = 0, 10, 10 + _MAX_LENGTH, 10 + 2 * _MAX_LENGTH
"""Row offsets in the scratch array.

The sections hold the cards left; the number of ways to draw the cards so far, by depth; the
reciprocal of the number of ways to draw that many cards; and the probability of each outcome.
"""


class Cases(NamedTuple):
    """A batch of (shoe, up card) pairs. The up card is still counted in its shoe."""

    shoes: Array  # [case, value - 1]; the counts may be fractions
    ups: Array

    @staticmethod
    def of(shoe: Array) -> "Cases":
        return Cases(np.tile(np.asarray(shoe, float), (10, 1)), VALUES)


def _final_total(cards: tuple[int, ...], hit_soft_17: bool) -> int | None:
    """The total on which the dealer stops, or None if the dealer draws."""
    hard = sum(cards)
    if 1 in cards and hard <= 11:
        return hard + 10 if hard + 10 >= 17 + hit_soft_17 else None
    return hard if hard >= 17 else None


@cache
def _tree(up: int, hit_soft_17: bool) -> Array:
    """The dealer's finished sets of cards, as a depth-first tree of their sorted prefixes.

    A row holds the depth, the value - 1, the copies of that value already drawn, the outcome, and
    the number of draw orders that end at this set.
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


@cache
def _forest(hit_soft_17: bool) -> tuple[Array, Array]:
    """The trees of all ten up cards, end to end, and where each starts."""
    trees = [_tree(up, hit_soft_17) for up in range(1, 11)]
    return np.concatenate(trees), np.cumsum([0, *map(len, trees)])


@inlined
def _at_least_0(count: float) -> float:
    """Clip at 0. `max` would also check for NaN, which would dominate the running time."""
    return count if count > 0 else 0.0


@kernel
def _walk(tree: Array, removal: float, width: int, work: Array) -> None:
    """Sum over a dealer tree for a block of shoes, one per column of `work`, using SIMD loops."""
    cards = work[_WAYS + 1]  # until the walk needs that row
    for i in range(width):
        cards[i], work[_WAYS, i], work[_SCALE, i] = -removal, 1.0, 1.0
    for value in range(10):
        for i in range(width):
            cards[i] += work[_LEFT + value, i]
    for depth in range(1, _MAX_LENGTH):
        shorter, scale = work[_SCALE + depth - 1], work[_SCALE + depth]
        for i in range(width):
            scale[i] = shorter[i] / (1 + _at_least_0(cards[i] - removal * (depth - 1) - 1))
    for outcome in range(NATURAL + 1):
        for i in range(width):
            work[_ODDS + outcome, i] = 0.0
    for row in range(len(tree)):
        depth, taken, orders = tree[row, 0], removal * tree[row, 2], float(tree[row, 4])
        before = work[_WAYS + depth - 1]
        ways = work[_WAYS + depth]
        left = work[_LEFT + tree[row, 1]]
        scale, sums = work[_SCALE + depth], work[_ODDS + tree[row, 3]]
        if row + 1 < len(tree) and tree[row + 1, 0] > depth:  # Longer sets go on from this one.
            for i in range(width):
                ways[i] = before[i] * _at_least_0(left[i] - taken)
        if orders:
            for i in range(width):
                sums[i] += orders * scale[i] * before[i] * _at_least_0(left[i] - taken)


@entry
def _fill_odds(
    forest: tuple[Array, Array], listed: tuple[Array, ...], removal: float, work: Array, odds: Array
) -> None:
    (trees, starts), (shoes, ups, counts, hand, case), first = forest, listed, 0
    while first < len(hand):
        up, width = ups[case[first]], 0
        while width < _BLOCK and first + width < len(hand) and ups[case[first + width]] == up:
            shoe, held = shoes[case[first + width]], counts[hand[first + width]]
            for value in range(10):
                work[_LEFT + value, width] = _at_least_0(shoe[value] - removal * held[value])
            width += 1
        _walk(trees[starts[up - 1] : starts[up]], removal, width, work)
        for outcome in range(NATURAL + 1):
            for i in range(width):
                odds[outcome, first + i] = work[_ODDS + outcome, i]
        first += width


def dealer_odds(cases: Cases, counts: Array, hand: Array, case: Array, rules: Rules) -> Array:
    """The dealer's outcome probabilities, [outcome, i], for pairs of a hand and a case.

    Column `i` is for the case `case[i]` with the cards `counts[hand[i]]` removed. The computation
    is fastest when equal up cards are adjacent.
    """
    odds, work = np.empty((NATURAL + 1, len(hand))), np.empty((_ODDS + NATURAL + 1, _BLOCK))
    listed = *cases, counts, np.ascontiguousarray(hand), np.ascontiguousarray(case)
    _fill_odds(_forest(rules.hit_soft_17), listed, removal_of(rules), work, odds)
    return odds


def removal_of(rules: Rules) -> float:
    """The number of cards that a draw removes from the shoe: 0 for infinite decks, else 1."""
    return 0.0 if rules.infinite else 1.0
