"""PPO for bets, learned after play.

While play is still poor every bet loses, and a bettor that learns alongside it settles on the
minimum. So a second net chooses bets, one step a round, and the finished player plays the hands.
"""

from dataclasses import replace

import numpy as np

from bj_agents.budget import BudgetedEnv
from bj_agents.learner import PLAYS_A_ROUND
from bj_agents.networks import NetLearner
from bj_agents.ppo import PPOLearner, actor_probs, new_model
from bj_agents.settings import PPOSettings
from bj_gym._compiled.records import Array
from bj_gym.actions import PLAYS, STAND
from bj_gym.config import read_config
from bj_gym.envs.batch import Outcome
from bj_gym.observation.encoding import encoding_of
from bj_gym.policy.protocol import State

_NO_CLIPPING = 100.0
"""A bet's luck is a hundred times its edge, so clipping acts on luck, and against large bets."""


class BetsOnly(BudgetedEnv):
    """The betting env with a round to a step. Its observations begin with the player's."""

    def __init__(self, settings: PPOSettings, player: PPOLearner) -> None:
        super().__init__(settings, bets=True)
        self._player = player
        self.play_size = encoding_of(read_config(settings.play_arguments)).size

    def _play(self, actions: Array) -> Outcome:
        outcome = super()._play(actions)
        rewards, done = outcome.rewards, outcome.done
        while (playing := ~done & (outcome.info["action_mask"][:, STAND] > 0)).any():
            hands = outcome.observations[playing, : self.play_size]
            probs, _ = self._player.action_probs(hands, None, True)
            outcome = self._play_some(probs.argmax(axis=1), playing)
            rewards += outcome.rewards
            done = done | playing & outcome.done
        return outcome._replace(rewards=rewards, done=done)


class BetLearner(NetLearner):
    file_name = "bettor.zip"

    def __init__(self, settings: PPOSettings, player: PPOLearner) -> None:
        env = BetsOnly(settings, player)
        own = replace(settings, learning_rate=settings.bet_learning_rate)
        model = new_model(own, env, mask=True, gamma=0, clip_range=_NO_CLIPPING)
        super().__init__(model, settings, settings.bet_steps)
        self.settings, self._player, self._play_size = settings, player, env.play_size
        self._encoding = env.encoding

    @property
    def env_steps(self) -> int:
        own = self.steps if self.settings.task else round(self.steps * (1 + PLAYS_A_ROUND))
        return self._player.env_steps + own

    def before_update(self, share_left: float) -> None:
        self.model.ent_coef = self.settings.bet_ent_coef * share_left  # type: ignore[attr-defined]

    def action_probs(
        self, observations: Array, state: State, deterministic: bool
    ) -> tuple[Array, State]:
        """For the betting env: bets from this net, and plays from the player's."""
        legal = self._encoding.masks_in(observations).astype(np.float32)
        betting = legal[:, STAND] == 0
        probs = np.zeros(legal.shape)
        probs[betting] = actor_probs(
            self.model, observations[betting], legal[betting], deterministic
        )
        hands = observations[~betting, : self._play_size]
        probs[~betting, :PLAYS] = self._player.action_probs(hands, None, deterministic)[0]
        return probs, None
