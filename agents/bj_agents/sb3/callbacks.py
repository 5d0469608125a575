"""An SB3 callback that logs regret."""

import statistics
from collections.abc import Mapping
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from bj_gym._inputs.values import as_int
from bj_gym.evaluation.learning_curve import quick_grade
from bj_gym.evaluation.shoes.limits import check_solvable
from bj_gym.loading.binding import bind_in_casinos
from bj_gym.loading.options import PolicyOptions
from bj_gym.policy.bound import BoundPolicy
from bj_gym.rules import RulesSource

_METRICS = (
    "regret",
    "ev",
    "agreement",
    "weighted_agreement",
    "share",
    "betting_loss",
    "playing_loss",
)


class RegretCallback(BaseCallback):
    """An SB3 callback that grades the model as it learns, and logs the result under `grade/`.

    A recurrent or betting model is graded by sampling whole shoes. Any other is graded exactly.

    Arguments:
        rules: a casino, or a list of casinos to average over. None uses the model's own rules.
        every: the number of steps between grades. One more is taken when training ends.
        env_kwargs: the env arguments that shape the model's observations; its own env's if None.
        shoes: the number of shoes to play for a sampled grade.

    Attributes:
        history: a (steps, regret) pair for each grade.
    """

    def __init__(
        self,
        rules: RulesSource | None = None,
        every: int = 100_000,
        env_kwargs: Mapping[str, Any] | None = None,
        shoes: int = 256,
    ) -> None:
        super().__init__()
        self.history: list[tuple[int, float]] = []
        self._rules, self._env_kwargs = rules, env_kwargs
        self._every = as_int("every", every, 1, 10**15)
        self._shoes = as_int("shoes", shoes, 1, 10**9)

    def _on_training_start(self) -> None:
        self._last_step = self.model.num_timesteps
        for player in self._players():  # Reject an ungradable model before it trains.
            if player.remembers or len(player.bets) > 1:
                check_solvable(player.config)

    def _players(self) -> list[BoundPolicy]:
        return bind_in_casinos(self.model, PolicyOptions(self._rules, self._env_kwargs))

    def _on_step(self) -> bool:
        if self.num_timesteps // self._every > self._last_step // self._every:
            self._grade()
        self._last_step = self.num_timesteps
        return True

    def _on_training_end(self) -> None:
        if self.history and self.history[-1][0] == self.num_timesteps:
            self.history.pop()  # That grade came before the last update.
        self._grade()
        self.logger.dump(self.num_timesteps)

    def _grade(self) -> None:
        grades = [quick_grade(player, self._shoes, with_bets=True) for player in self._players()]
        self.history.append((self.num_timesteps, statistics.fmean(g.regret for g in grades)))
        for name in _METRICS:
            per_casino: list[Any] = [getattr(grade, name, None) for grade in grades]
            if None not in per_casino:
                self.logger.record(f"grade/{name}", statistics.fmean(per_casino))
