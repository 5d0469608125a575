"""Tabular Q-learning: the classroom baseline.

A state is the hand's total, softness and pair, the dealer's up card, the legal actions and, if the
agent observes a count, the true count rounded down.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bj_agents.base.q_learning import VALUE, VISITS, QLearner, QSettings
from bj_agents.base.settings import count_setting
from bj_gym._compiled.records import Array
from bj_gym.charts.table import PolicyTable
from bj_gym.game.actions import INSURANCE, PLAYS, STAND
from bj_gym.game.situations import INSURANCE_SITUATION, LEGAL_SETS, SITUATIONS
from bj_gym.game.view import legal_masks
from bj_gym.policy.protocol import State


@dataclass(frozen=True, kw_only=True)
class TabularSettings(QSettings):
    algorithm = "tabular"
    fixed_env: ClassVar[dict[str, Any]] = {"observation": "discrete"}

    count: str | tuple[float, ...] | None = count_setting(None)


class TabularLearner(QLearner):
    _cached_table: tuple[int, PolicyTable] | None = None

    @property
    def policy_table(self) -> PolicyTable:
        """The greedy policy among the actions that were tried."""
        if self._cached_table is None or self._cached_table[0] != self.steps:
            legal = np.arange(SITUATIONS) % LEGAL_SETS << 1 | 1 << STAND
            legal[INSURANCE_SITUATION] |= 1 << INSURANCE
            cells = self._plays.reshape(2, -1, SITUATIONS, PLAYS, 2)[0]
            plays = _best_tried(cells, legal_masks(legal, PLAYS)).astype(np.int8)
            ramp = _best_tried(self._wagers, np.array(True))
            table = PolicyTable(plays, self._config.count, self._bets, ramp)
            self._cached_table = self.steps, table
        return self._cached_table[1]

    def action_probs(
        self, observations: Array, state: State, deterministic: bool
    ) -> tuple[Array, State]:
        actions = self.policy_table.read(observations, self._encoding)
        return np.eye(self._encoding.actions)[actions], None


def _best_tried(cells: Array, legal: Array) -> Array:
    return np.asarray(
        np.where(legal & (cells[..., VISITS] > 0), cells[..., VALUE], -np.inf).argmax(axis=-1)
    )
