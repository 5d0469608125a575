"""Composition-dependent advice: the best play for the very cards in the hand."""

from collections.abc import Sequence

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.actions import INSURANCE, STAND
from bj_gym.rules import Rules, RulesSource, load_rules
from bj_gym.solver.hands import places_of
from bj_gym.solver.solution import game_of, read_shoe
from bj_gym.solver.values import best_plays
from bj_gym.strategy.base import Strategy


class CompositionStrategy(Strategy):
    """The play behind `solve().ev`. It never insures."""

    name = "composition"

    def __init__(self, rules: Rules, shoe: tuple[int, ...]) -> None:
        self.rules = rules
        self._values = game_of(rules, shoe).values

    def decide(self, views: Array) -> Array:
        values = self._values[places_of(views["key"]), views["up"] - 1]
        return np.where(views["legal"] >> INSURANCE & 1, STAND, best_plays(values, views["legal"]))


def composition_strategy(
    rules: RulesSource = "stardust", shoe: Sequence[int] | None = None
) -> CompositionStrategy:
    """The best play for each hand of a round dealt from `shoe` (a fresh one if None)."""
    loaded = load_rules(rules)
    return CompositionStrategy(loaded, read_shoe(shoe, loaded))
