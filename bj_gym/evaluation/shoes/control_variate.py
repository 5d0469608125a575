"""How much more than usual a shuffled shoe has to give, whoever plays it.

It is a control variate. It follows a shoe's ceiling closely, and is made of a count with whole tags
at fixed depths, whose chances are known exactly. So its mean is exactly 0.
"""

from functools import lru_cache

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.cards import TEN, full_shoe
from bj_gym.rules import Rules
from bj_gym.strategy.estimates import ValueModel
from bj_gym.strategy.perfect import best_bets

_DEPTHS, _LARGEST_TAG = 24, 7


class ControlVariate:
    def __init__(self, rules: Rules, model: ValueModel, bets: tuple[float, ...]) -> None:
        self._burned, self._bets = rules.burn_cards, bets
        self._full = np.array(full_shoe(rules.deck_count))
        deepest = max(int(rules.penetration * self._full.sum()) - self._burned, 0)
        self._depths = np.zeros(0, int)
        if deepest and not rules.infinite:
            self._depths = np.unique(np.linspace(1, deepest, _DEPTHS).astype(int))
        middle = self._full * (1 - rules.penetration / 2)
        self._usual = model(middle[None])[0]
        effects = (model(middle - np.eye(10) / 2) - model(middle + np.eye(10) / 2)) * middle.sum()
        self._unit = max(np.abs(effects).max(), 1e-9) / _LARGEST_TAG
        self._tags = np.rint(effects / self._unit).astype(int)
        counts, probs = _count_probs(tuple(self._full), tuple(self._tags), deepest)
        self._mean = (self._worth(counts[:, None]) * probs[self._depths].T).sum()

    def __call__(self, cards: Array) -> Array:
        """For each row of shuffled cards."""
        dealt = cards[:, self._burned : self._burned + self._depths.max(initial=0)]
        counts = self._tags[np.minimum(dealt // 4, TEN - 1)].cumsum(axis=1)[:, self._depths - 1]
        return np.asarray(self._worth(counts).sum(axis=1) - self._mean)

    def _worth(self, counts: Array) -> Array:
        """[shoe, depth]: about what the best bet wins at these counts."""
        cards = self._full.sum()
        balanced = counts - self._depths * (self._tags @ self._full) / cards
        values = self._usual + self._unit * balanced / np.maximum(cards - self._depths, 8)
        return np.asarray(best_bets(values, self._bets) * values)


@lru_cache(maxsize=8)
def _count_probs(full: tuple[int, ...], tags: tuple[int, ...], deepest: int) -> tuple[Array, ...]:
    """Every count; and [cards dealt, count], its chance."""
    steps = np.multiply(full, tags)
    counts = np.arange(steps[steps < 0].sum(), steps[steps > 0].sum() + 1)
    ways = np.zeros((deepest + 1, len(counts)))
    ways[0, counts == 0] = 1
    for tag in np.repeat(tags, full):  # Each card is among those dealt, or is not.
        ways[1:] += np.roll(ways[:-1], tag, axis=1)
    return counts, ways / ways.sum(axis=1, keepdims=True)
