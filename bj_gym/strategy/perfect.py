"""The player who remembers every card."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._system.threads import cores
from bj_gym.game.actions import PLAYS, STAND
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.rules import Rules
from bj_gym.policy.bound import SOLVER_COST, BoundPolicy
from bj_gym.solver.decision import decision_values
from bj_gym.strategy.base import Strategy
from bj_gym.strategy.estimates import FITTED_SHOES, best_values, value_model

_ERROR_MARGIN = 6
"""An estimate this many typical errors from 0 is assumed to have the right sign."""


def best_bets(values: Array, bets: Sequence[float]) -> Array:
    return np.where(values > 0, max(bets), min(bets))


class PerfectPlayer(Strategy):
    """Bets, insures and plays each round optimally, given exactly which cards are unseen."""

    name = "perfect"

    def __init__(self, rules: Rules, bets: Sequence[float] | None = None) -> None:
        self.rules, self._bets = rules, tuple(bets or (1.0,))

    @property
    def bets(self) -> tuple[float, ...]:
        return self._bets

    def bound_to(self, config: EnvConfig, deterministic: bool = True) -> BoundPolicy:
        """Bind to an env, solving for the env's rules instead of this strategy's own."""
        here = PerfectPlayer(config.rules, self._bets)
        return replace(Strategy.bound_to(here, config), cost=SOLVER_COST)

    def decide(self, views: Array) -> Array:
        actions, betting = np.zeros(len(views), np.int64), views["total"] == 0
        choosing = ~betting & (views["legal"] != 1 << STAND)
        actions[choosing] = np.nanargmax(
            decision_values(self.rules, views[choosing], cores()), axis=1
        )
        actions[betting] = PLAYS + self._bet_indices(views["unseen"][betting])
        return actions

    def _bet_indices(self, shoes: Array) -> Array:
        values, in_doubt = np.zeros(len(shoes)), np.full(len(shoes), len(self._bets) > 1)
        if in_doubt.sum() > FITTED_SHOES // 10:
            model = value_model(self.rules, cores())
            values = model(shoes)
            in_doubt = np.abs(values) < _ERROR_MARGIN * model.error * model.spread(shoes)
        values[in_doubt] = best_values(self.rules, shoes[in_doubt], cores())
        return np.where(values > 0, np.argmax(self._bets), np.argmin(self._bets))
