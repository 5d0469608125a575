"""An SB3 callback that logs the regret, and the lead over basic strategy."""

import statistics
from collections.abc import Mapping
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from bj_gym._inputs.values import as_int
from bj_gym.evaluation.learning_curve import LeadTracker, quick_grade
from bj_gym.evaluation.shoes.limits import check_solvable
from bj_gym.game.rule_loading import RulesSource
from bj_gym.loading.binding import bind_as_trained, bind_in_casinos
from bj_gym.loading.options import PolicyOptions
from bj_gym.policy.bound import BoundPolicy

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
    For a model without bets, `grade/lead` is its lead over basic strategy at its own table.

    Arguments:
        rules: a casino, or a list of casinos to average over. None uses the model's own rules.
        every: the number of steps between grades. One more is taken when training ends.
        env_kwargs: the env arguments that shape the model's observations; its own env's if None.
        shoes: the number of shoes to play for a sampled grade.

    Attributes:
        history: a (steps, regret) pair for each grade.
        leads: a (steps, lead, standard error) triple for each grade, unless the model bets.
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
        self.leads: list[tuple[int, float, float]] = []
        self._options = PolicyOptions(rules, env_kwargs)
        self._every = as_int("every", every, 1, 10**15)
        self._shoes = as_int("shoes", shoes, 1, 10**9)

    def _on_training_start(self) -> None:
        self._last_step = self.model.num_timesteps
        for player in self._players():  # Reject an ungradable model before it trains.
            if player.remembers or len(player.bets) > 1:
                check_solvable(player.config)
        self._tracker = LeadTracker()

    def _players(self) -> list[BoundPolicy]:
        return bind_in_casinos(self.model, self._options)

    def _on_step(self) -> bool:
        if self.num_timesteps // self._every > self._last_step // self._every:
            self._grade()
        self._last_step = self.num_timesteps
        return True

    def _on_training_end(self) -> None:
        if self.history and self.history[-1][0] == self.num_timesteps:
            self.history.pop()  # That grade came before the last update.
            del self.leads[-1:]
        self._grade()
        self.logger.dump(self.num_timesteps)

    def _grade(self) -> None:
        players = self._players()
        grades = [quick_grade(player, self._shoes, with_bets=True) for player in players]
        self.history.append((self.num_timesteps, statistics.fmean(g.regret for g in grades)))
        for name in _METRICS:
            per_casino: list[Any] = [getattr(grade, name, None) for grade in grades]
            if None not in per_casino:
                self.logger.record(f"grade/{name}", statistics.fmean(per_casino))
        if not players[0].config.bets:
            lead = self._tracker.lead(bind_as_trained(self.model, self._options))
            self.leads.append((self.num_timesteps, lead.ev, lead.stderr))
            self.logger.record("grade/lead", lead.ev)
