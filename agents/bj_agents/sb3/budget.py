"""The VecEnvs in which PPO and DQN train. They never step past the run's budget."""

import numpy as np
from gymnasium.spaces import Discrete
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from bj_agents.sb3.vec_env import BlackjackVecEnv
from bj_gym._compiled.records import Array
from bj_gym.envs.batch import Outcome
from bj_gym.game.actions import PLAYS, STAND
from bj_gym.game.env_config import EnvConfig
from bj_gym.observation.encoding import encoding_of


class BudgetedEnv(BlackjackVecEnv):
    """A VecEnv that counts every step at every table, including those that a subclass takes.

    Once a step would exceed the budget, `is_exhausted` is set and the tables stop advancing.
    """

    def __init__(self, config: EnvConfig, count: int) -> None:
        super().__init__(config, count, infos=False)
        self.steps, self.budget, self.is_exhausted = 0, 0, False

    def _play(self, actions: Array) -> Outcome:
        return self._play_some(actions, np.full(self.num_envs, True))

    def _play_some(self, actions: Array, selected: Array) -> Outcome:
        self.is_exhausted |= self.steps + len(actions) > self.budget
        if self.is_exhausted:
            actions, selected = actions[:0], np.zeros_like(selected)
        self.steps += len(actions)
        return self.batch.step_some(actions, selected)


class PlaysOnly(BudgetedEnv):
    """The betting env with only the playing decisions: the smallest bet is placed automatically."""

    def __init__(self, config: EnvConfig, count: int, without_bets: EnvConfig) -> None:
        super().__init__(config, count)
        self.play_encoding = play_encoding = encoding_of(without_bets)
        self.observation_space, self.action_space = play_encoding.space(), Discrete(PLAYS)
        self._columns = self.encoding.columns_of(play_encoding)
        self._smallest = PLAYS + int(np.argmin(self.config.bets))

    def reset(self) -> Array:
        super().reset()
        return self._bet()[0]

    def step_wait(self) -> VecEnvStepReturn:
        _, rewards, _, infos = super().step_wait()
        hands, round_ended = self._bet()
        return hands, rewards, round_ended, infos

    def _bet(self) -> tuple[Array, Array]:
        betting = self.batch.masks()[:, STAND] == 0
        outcome = self._play_some(np.full(betting.sum(), self._smallest), betting)
        return outcome.observations.take(self._columns, 1), betting
