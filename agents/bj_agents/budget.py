"""The VecEnv that our nets learn in. On a task, it takes no step past the budget."""

import math

import numpy as np
from gymnasium.spaces import Discrete
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from bj_agents.settings import NetSettings
from bj_agents.vec_env import BlackjackVecEnv
from bj_gym._compiled.records import Array
from bj_gym.actions import PLAYS, STAND
from bj_gym.config import read_config
from bj_gym.envs.batch import Outcome
from bj_gym.observation.encoding import encoding_of


class OutOfStepsError(Exception):
    """Ends the training."""


class BudgetedEnv(BlackjackVecEnv):
    """It counts every step at every table, also those that a subclass takes for the learner."""

    def __init__(self, settings: NetSettings, *, bets: bool) -> None:
        arguments = settings.env_kwargs if bets else settings.play_arguments
        config = read_config(arguments | {"reward": settings.reward})
        super().__init__(config, settings.n_envs, infos=False)
        self.steps, self.budget = 0, math.inf

    def _play(self, actions: Array) -> Outcome:
        self._spend(len(actions))
        return self.batch.step(actions)

    def _play_some(self, actions: Array, which: Array) -> Outcome:
        self._spend(len(actions))
        return self.batch.step_some(actions, which)

    def _spend(self, steps: int) -> None:
        if self.steps + steps > self.budget:
            raise OutOfStepsError
        self.steps += steps


class PlaysOnly(BudgetedEnv):
    """The betting env as the player of the hands meets it: the smallest bet is placed for it."""

    def __init__(self, settings: NetSettings) -> None:
        super().__init__(settings, bets=True)
        plays = encoding_of(read_config(settings.play_arguments | {"reward": settings.reward}))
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
