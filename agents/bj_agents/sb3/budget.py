"""The VecEnv that PPO and DQN learn in, which takes no step past the budget."""

import numpy as np
from gymnasium.spaces import Discrete
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from bj_agents.sb3.vec_env import BlackjackVecEnv
from bj_gym._compiled.records import Array
from bj_gym.actions import PLAYS, STAND
from bj_gym.config import EnvConfig
from bj_gym.envs.batch import Outcome
from bj_gym.observation.encoding import encoding_of


class BudgetedEnv(BlackjackVecEnv):
    """Counts every step at every table, including those that a subclass takes for the learner.

    From the first step that does not fit in the budget, it is exhausted and its tables stand still.
    """

    def __init__(self, config: EnvConfig, count: int) -> None:
        super().__init__(config, count, infos=False)
        self.steps, self.budget, self.is_exhausted = 0, 0, False

    def _play(self, actions: Array) -> Outcome:
        return self._play_some(actions, np.full(self.num_envs, True))

    def _play_some(self, actions: Array, which: Array) -> Outcome:
        self.is_exhausted |= self.steps + len(actions) > self.budget
        if self.is_exhausted:
            actions, which = actions[:0], np.zeros_like(which)
        self.steps += len(actions)
        return self.batch.step_some(actions, which)


class PlaysOnly(BudgetedEnv):
    """The betting env as the player of the hands meets it: the smallest bet is placed for it."""

    def __init__(self, config: EnvConfig, count: int, without_bets: EnvConfig) -> None:
        super().__init__(config, count)
        plays = encoding_of(without_bets)
        self.observation_space, self.action_space = plays.space(), Discrete(PLAYS)
        self._size, self._smallest = plays.size, PLAYS + int(np.argmin(self.config.bets))

    def reset(self) -> Array:
        super().reset()
        return self._bet()[0]

    def step_wait(self) -> VecEnvStepReturn:
        _, rewards, _, infos = super().step_wait()
        hands, round_ended = self._bet()
        return hands, rewards, round_ended, infos

    def _bet(self) -> tuple[Array, Array]:
        betting = self.batch.masks()[:, STAND] == 0
        after = self._play_some(np.full(betting.sum(), self._smallest), betting)
        return after.observations[:, : self._size], betting
