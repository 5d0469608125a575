"""Composition-dependent strategy: the best play for the exact cards in the hand."""

from collections.abc import Sequence

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.game.actions import INSURANCE, STAND, SURRENDER
from bj_gym.game.rule_loading import RulesSource, load_rules
from bj_gym.game.rules import Rules, read_shoe
from bj_gym.solver.hands import EARLY_OFFER, hand_indices
from bj_gym.solver.solution import game_of
from bj_gym.solver.values import best_plays
from bj_gym.strategy.base import Strategy


class CompositionStrategy(Strategy):
    """The composition-dependent strategy whose value is `solve().ev`. It never insures."""

    name = "composition"

    def __init__(self, rules: Rules, shoe: tuple[int, ...]) -> None:
        self.rules = rules
        self._game = game_of(rules, shoe)

    def decide(self, views: Array) -> Array:
        cells, legal = (hand_indices(views["key"]), views["up"] - 1), views["legal"]
        plays = best_plays(self._game.values[cells], legal)
        # Before the peek, surrender is weighed against the best of all plays.
        declines = (legal == EARLY_OFFER) & (self._game.best[cells] != SURRENDER)
        return np.where(declines | (legal >> INSURANCE & 1 == 1), STAND, plays)


def composition_strategy(
    rules: RulesSource = "stardust", shoe: Sequence[int] | None = None
) -> CompositionStrategy:
    """Compute the best play for the exact cards of each hand, rather than for their total.

    Arguments:
        rules: a casino's name, a rules file, a mapping or a `Rules`.
        shoe: the number of cards of each value before the deal, ace to ten. None is a fresh shoe.

    Returns:
        A strategy, which is a policy and has `advise`.
    """
    loaded = load_rules(rules)
    return CompositionStrategy(loaded, read_shoe(shoe, loaded))
