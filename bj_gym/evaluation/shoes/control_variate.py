"""A control variate for a shoe's richness: how favourable its order of cards is to any player.

The richness is closely correlated with the shoe's ceiling. It is computed from a count with integer
tags at fixed depths. The distribution of that count is known exactly, so the richness has a mean of
exactly 0.
"""

from functools import lru_cache

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.game.cards import TEN, full_shoe
from bj_gym.game.rules import Rules
from bj_gym.strategy.estimates import ValueModel
from bj_gym.strategy.perfect import best_bets

_DEPTHS, _LARGEST_TAG = 24, 7


class ControlVariate:
    def __init__(self, rules: Rules, model: ValueModel, bets: tuple[float, ...]) -> None:
        self._burned, self._bets = rules.burn_cards, bets
        self._full = np.array(full_shoe(rules.deck_count))
        max_depth = max(int(rules.penetration * self._full.sum()) - self._burned, 0)
        self._depths = np.zeros(0, int)
        if max_depth and not rules.infinite:
            self._depths = np.unique(np.linspace(1, max_depth, _DEPTHS).astype(int))
        middle = self._full * (1 - rules.penetration / 2)
        self._base_value = model(middle[None])[0]
        effects = (model(middle - np.eye(10) / 2) - model(middle + np.eye(10) / 2)) * middle.sum()
        self._unit = max(np.abs(effects).max(), 1e-9) / _LARGEST_TAG
        self._tags = np.rint(effects / self._unit).astype(int)
        counts, probs = _count_probs(tuple(self._full), tuple(self._tags), max_depth)
        self._mean = (self._best_bet_values(counts[:, None]) * probs[self._depths].T).sum()

    def __call__(self, cards: Array) -> Array:
        """Return the richness of each shoe, given one row of shuffled cards per shoe."""
        dealt = cards[:, self._burned : self._burned + self._depths.max(initial=0)]
        counts = self._tags[np.minimum(dealt // 4, TEN - 1)].cumsum(axis=1)[:, self._depths - 1]
        return np.asarray(self._best_bet_values(counts).sum(axis=1) - self._mean)

    def _best_bet_values(self, counts: Array) -> Array:
        """Estimate the profit of the best bet at these counts, [shoe, depth]."""
        cards = self._full.sum()
        balanced = counts - self._depths * (self._tags @ self._full) / cards
        values = self._base_value + self._unit * balanced / np.maximum(cards - self._depths, 8)
        return np.asarray(best_bets(values, self._bets) * values)


@lru_cache(maxsize=8)
def _count_probs(full: tuple[int, ...], tags: tuple[int, ...], max_depth: int) -> tuple[Array, ...]:
    """Return every possible count, and its probability at each depth, [cards dealt, count]."""
    steps = np.multiply(full, tags)
    counts = np.arange(steps[steps < 0].sum(), steps[steps > 0].sum() + 1)
    ways = np.zeros((max_depth + 1, len(counts)))
    ways[0, counts == 0] = 1
    for tag in np.repeat(tags, full):  # Each card is among those dealt, or is not.
        ways[1:] += np.roll(ways[:-1], tag, axis=1)
    return counts, ways / ways.sum(axis=1, keepdims=True)
