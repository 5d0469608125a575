"""The value of a split, computed as a weighted sum over single hands.

When a hand's play depends only on its own cards, the cards that other hands draw do not change its
expected value. Only their *second* cards matter, because those decide how many hands there are. Let
P be the event "this second card matched and was resplit", so that 1 - P is any other second card.
The probability of playing a hand is then a polynomial in P. Its term in P^m is valued on a shoe
with m more pair cards removed.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.game.actions import SPLIT
from bj_gym.game.cards import ACE, TEN
from bj_gym.game.rules import Rules
from bj_gym.solver.dealer import Cases, removal_of
from bj_gym.solver.hands import VALUES, legal_sets, split_hands
from bj_gym.solver.values import HandValues

MAX_SPLIT_HANDS = 16
"""Resplits are followed to this many hands."""
_NEGLIGIBLE = 1e-14


class Turn(NamedTuple):
    """A stage of a split: the number of hands that the seat holds, and how many are waiting."""

    held: int
    waiting: int


FIRST_TURN = Turn(2, 1)


class Split:
    """The hands split from a pair of `value`."""

    def __init__(self, value: int, cases: Cases, rules: Rules) -> None:
        self.value, self._rules, self._ups = value, rules, cases.ups
        self.hands = split_hands(value, value != ACE or rules.hit_split_aces)
        self.pair = int(np.flatnonzero(self.hands.pair == value)[0])
        self.limit = min(rules.max_hands or MAX_SPLIT_HANDS, MAX_SPLIT_HANDS)
        if value == ACE and not rules.resplit_aces:
            self.limit = 2
        self._removal = removal_of(rules)
        self._one = self._removal * (value == VALUES)
        self._shoes = cases.shoes - self._one  # the other card of the pair is out
        self._dealt = self._shoes - self._one - self._removal * (cases.ups[:, None] == VALUES)
        self._hand_values: dict[tuple[int, ...], HandValues] = {}

    def legal(self, turn: Turn) -> Array:
        legal = legal_sets(self.hands, self._rules, self.value, turn.held)[:, self._ups - 1]
        return legal if turn.held < self.limit else legal & ~(1 << SPLIT)

    def alike(self, turn: Turn) -> Turn:
        """The representative of all turns that have the same legal plays as `turn`."""
        return Turn(2, 1) if turn.held < self.limit else Turn(self.limit, 0)

    def within_stake(self, value: Array) -> Array:
        """Clip a value to the largest possible stake. This matters only if the shoe can run out."""
        return np.clip(value, -2 * self.limit, 2 * self.limit)

    def hand_values(self, *removed: int) -> HandValues:
        """The hand values with `removed` more pair cards out. Several counts stack their cases."""
        if removed not in self._hand_values:
            shoes = np.vstack([self._shoes - count * self._one for count in removed])
            cases = Cases(shoes, np.tile(self._ups, len(removed)))
            self._hand_values[removed] = HandValues(self.hands, cases, self._rules)
        return self._hand_values[removed]

    def start(self, removed: int) -> Array:
        """[hand, case]: each two-card hand's probability, with `removed` more pair cards out."""
        left = np.maximum(self._dealt - removed * self._one, 0)
        second = (left / np.maximum(left.sum(axis=1, keepdims=True), 1)).T
        start, two = np.zeros((len(self.hands), len(left))), np.flatnonzero(self.hands.length == 2)
        start[two] = second[self.hands.counts[two] @ VALUES - self.value - 1]
        if self.value == TEN:
            alike = same_rank_prob(self._rules, 2 + removed)
            start[self.pair] *= alike
            start[-1] *= 1 - alike
        return start

    def terms(
        self,
        resplits: Callable[[Turn], Array],
        group: Callable[[Turn], Turn],
        first: Turn = FIRST_TURN,
    ) -> Iterator[tuple[Turn, int, Array]]:
        """Yield the terms of the split's sum, as (turn, pair cards removed, weight by case).

        `resplits` gives the probability, by case, that a pair is split again. Turns that `group`
        maps to the same turn are added up. Hands played before the turn `first` are left out.
        """
        powers = 2 * self.limit
        sums: dict[Turn, Array] = defaultdict(lambda: np.zeros((powers, len(self._ups))))
        for turn, polynomial in self.polynomials(resplits, first).items():
            sums[group(turn)] += polynomial
        runs = self.run_probs(powers)
        for turn, polynomial in sums.items():
            weights = polynomial * runs
            for removed in np.flatnonzero(np.abs(weights).max(axis=1) > _NEGLIGIBLE).tolist():
                yield turn, removed, weights[removed]

    def polynomials(
        self, resplits: Callable[[Turn], Array], first: Turn = FIRST_TURN
    ) -> dict[Turn, Array]:
        """The probability of each reachable turn, as a polynomial in P: [power, case]."""
        shape, reachable = (2 * self.limit, len(self._ups)), {}
        polynomials: dict[Turn, Array] = defaultdict(lambda: np.zeros(shape))
        polynomials[first][0] = 1
        for held in range(2, self.limit + 1):
            for waiting in range(held - 1, -1, -1):
                turn = Turn(held, waiting)
                polynomial = polynomials[turn]
                if not polynomial.any():
                    continue
                reachable[turn] = polynomial
                again = np.zeros_like(polynomial)
                again[1:] = polynomial[:-1] * (held < self.limit and resplits(turn))
                polynomials[Turn(held + 1, waiting + 1)] += again
                polynomials[Turn(held, waiting - 1)] += polynomial - again
        return reachable

    def run_probs(self, longest: int) -> Array:
        """[m, case]: the probability that m given cards all match the pair."""
        taken = self._removal * np.arange(longest - 1)[:, None]
        matching = np.maximum(self._dealt[:, self.value - 1] - taken, 0)
        probs = matching / np.maximum(self._dealt.sum(axis=1) - taken, np.maximum(matching, 1))
        if self.value == TEN:
            probs *= [[same_rank_prob(self._rules, 2 + m)] for m in range(longest - 1)]
        return np.vstack([np.ones(len(self._ups)), np.cumprod(probs, axis=0)])


def same_rank_prob(rules: Rules, held: int) -> float:
    """The probability that a ten-valued card pairs with `held` tens of one rank."""
    if rules.split_by == "value":
        return 1.0
    if rules.infinite:
        return 0.25
    return max(4 * rules.deck_count - held, 0) / max(16 * rules.deck_count - held, 1)
