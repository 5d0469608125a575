"""Effects of removal, and how well a system's tags track them."""

from functools import lru_cache

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.game.cards import DECK, PER_DECK, full_shoe
from bj_gym.game.rules import Rules
from bj_gym.solver.game import Game

STANDARD_GAME = Rules(decks=1, double_after_split=False, surrender="none")
"""The game for which effects of removal and betting correlations are usually published."""
SHARES = np.array(PER_DECK) / DECK
INSURANCE_EFFECTS = np.array([1.0] * 9 + [0.0])
"""Insurance gains equally from the removal of any card that is not a ten."""


@lru_cache(maxsize=32)
def effects_of_removal(rules: Rules) -> tuple[float, ...]:
    """The change in the edge from removing one card of each value per deck, ace to ten."""
    shoe = np.array(full_shoe(rules.deck_count))
    fresh = Game(rules, shoe).ev
    per_deck = (shoe.sum() - 1) / (DECK - 1)
    return tuple(float((Game(rules, shoe - card).ev - fresh) * per_deck) for card in np.eye(10))


def correlation(tags: tuple[float, ...], effects: Array | tuple[float, ...]) -> float:
    """Pearson's correlation over the 52 cards of a deck."""
    return float(np.corrcoef(np.repeat(tags, PER_DECK), np.repeat(effects, PER_DECK))[0, 1])
