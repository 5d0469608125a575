"""Deliberately weak strategies, for use as baselines."""

from dataclasses import replace

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.charts.cells import ORDERS, plays_of
from bj_gym.charts.table import PolicyTable
from bj_gym.game.actions import HIT, PLAYS, STAND
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.rules import Rules
from bj_gym.game.situations import ROWS, row_of
from bj_gym.game.view import legal_masks
from bj_gym.observation.encoding import Encoding, Observation
from bj_gym.policy.bound import BoundPolicy
from bj_gym.strategy.base import Strategy, TableStrategy


def mimic_dealer(rules: Rules) -> TableStrategy:
    """The strategy that copies the dealer's rule for drawing."""
    return _hit_below("mimic", rules, hard=17, soft=17 + rules.hit_soft_17)


def never_bust(rules: Rules) -> TableStrategy:
    """The strategy that hits only when it cannot bust, and stands on soft 18 or more."""
    return _hit_below("never-bust", rules, hard=12, soft=18)


def _hit_below(name: str, rules: Rules, hard: int, soft: int) -> TableStrategy:
    rows = [row_of(total, False, 0) for total in range(4, hard)]
    rows += [row_of(total, True, 0) for total in range(12, soft)]
    rows += [row_of(0, False, value) for value in range(1, 11) if 2 * value < hard]
    orders = np.full((ROWS, 10), ORDERS.index((STAND,)))
    orders[rows] = ORDERS.index((HIT,))
    return TableStrategy(name, rules, PolicyTable(plays_of(orders)[None]))


class RandomPlay(Strategy):
    """Chooses uniformly at random among the legal plays."""

    name = "random"

    def __init__(self, rules: Rules) -> None:
        self.rules = rules

    def bound_to(self, config: EnvConfig, deterministic: bool = True) -> BoundPolicy:
        return replace(super().bound_to(config), always_samples=True)

    def label(self, observations: Observation, encoding: Encoding) -> Array:
        views = encoding.decode(observations).hands
        views["legal"] |= 1 << STAND  # When a bet is due, a stand places the smallest bet.
        return self.decide(views)

    def decide(self, views: Array) -> Array:
        legal = legal_masks(views["legal"], PLAYS)
        return np.asarray(legal / legal.sum(axis=1, keepdims=True))
