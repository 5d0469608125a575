"""SB3's DQN, held to legal actions and given a squared loss."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork

from bj_agents.base.settings import STEPS, check_budget, tuned
from bj_agents.base.torch_tools import seeded, torch_threads
from bj_agents.networks import ILLEGAL, LEGAL_PLAYS, DecaySchedule, gumbel_like, one_hot_best
from bj_agents.sb3.budget import BudgetedEnv
from bj_agents.sb3.learner import MAX_STORED_STEPS, NetLearner, NetSettings, SkipsInfos
from bj_gym._compiled.records import Array
from bj_gym._inputs.values import number, whole
from bj_gym.actions import STAND
from bj_gym.policy.protocol import State

_LOG_EVERY = 500


@dataclass(frozen=True, kw_only=True)
class DQNSettings(NetSettings):
    algorithm = "dqn"

    buffer_size: int = tuned(whole(1, MAX_STORED_STEPS), "the steps in the replay buffer")
    target_update_interval: int = tuned(STEPS, "the steps by which the target network lags")
    exploration_fraction: float = tuned(number(1e-9, 1), "the share of steps where epsilon falls")
    exploration_final_eps: float = tuned(number(0, 1), "epsilon from then on")
    exploration_temperature: float = tuned(number(0, 10), "the temperature of softmax exploration")

    def check_trainable(self) -> None:
        super().check_trainable()
        check_budget(self.steps, self.n_envs, "one step at each of n_envs tables", "n_envs")
        self._check_memory(batch_size=self.batch_size, n_envs=self.n_envs)


class LegalQNetwork(QNetwork):
    """Reads the legal actions off the observation, so that no maximum falls on an illegal one."""

    def forward(self, obs: Any) -> torch.Tensor:
        return super().forward(obs) + ILLEGAL * (1 - obs[:, LEGAL_PLAYS])  # type: ignore[no-any-return]


class LegalPolicy(DQNPolicy):
    def make_q_net(self) -> QNetwork:
        arguments = self._update_features_extractor(self.net_args, features_extractor=None)
        return LegalQNetwork(**arguments).to(self.device)


class LegalDQN(SkipsInfos, DQN):
    """DQN for many tables at once."""

    exploration_temperature = 0.0

    def _sample_action(
        self, learning_starts: int, action_noise: Any = None, n_envs: int = 1
    ) -> Any:
        """Each table explores for itself, among its legal actions. In SB3, all or none do.

        The others draw from a softmax of the values, so that close plays get most of the trials.
        """
        observations = torch.as_tensor(self._last_obs)
        with torch.no_grad():
            values = self.q_net(observations.to(self.device)).cpu()
        noise, explores = gumbel_like(values), torch.rand(n_envs, 1) < self.exploration_rate
        at_random = noise + ILLEGAL * (1 - observations[:, LEGAL_PLAYS])
        by_value = values + self.exploration_temperature * noise
        actions = torch.where(explores, at_random, by_value).numpy().argmax(axis=1)
        return actions, actions

    def _store_transition(
        self,
        replay_buffer: Any,
        buffer_action: Any,
        new_obs: Any,
        reward: Any,
        dones: Any,
        infos: Any,
    ) -> None:
        """Episodes are never truncated, so their last observations need not be looked up."""
        replay_buffer.add(self._last_obs, new_obs, buffer_action, reward, dones, infos)
        self._last_obs = new_obs

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        """SB3's Huber loss pulls values toward the median return; a player needs the mean."""
        buffer: Any = self.replay_buffer
        self._update_learning_rate(self.policy.optimizer)
        for _ in range(gradient_steps):
            # The buffer's own `sample` draws the same steps, but gathers them much more slowly.
            steps = np.random.randint(buffer.size(), size=batch_size) * buffer.n_envs  # noqa: NPY002
            steps += np.random.randint(buffer.n_envs, size=batch_size)  # noqa: NPY002
            targets, going_on = _take(buffer.rewards, steps), _take(buffer.dones, steps) == 0
            with torch.no_grad():
                following = _take(buffer.next_observations, steps[going_on.numpy()])
                targets[going_on] += self.gamma * self.q_net_target(following).amax(dim=1)
            values = self.q_net(_take(buffer.observations, steps))
            values = values.gather(1, _take(buffer.actions, steps).long())[:, 0]
            loss = torch.nn.functional.mse_loss(values, targets)
            self.policy.optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            self.policy.optimizer.step()
            self._n_updates += 1
            if self._n_updates % _LOG_EVERY == 0:
                self.logger.record("train/loss", loss.item())
                self.dump_logs()


def _take(column: Array, steps: Array) -> torch.Tensor:
    return torch.from_numpy(column.reshape(-1, *column.shape[2:]).take(steps, axis=0))


class DQNLearner(NetLearner):
    model: LegalDQN
    log_interval = None  # SB3 counts episodes here, of which every step ends hundreds.

    def __init__(self, settings: DQNSettings) -> None:
        env = BudgetedEnv(settings.env_config, settings.n_envs)
        interval = max(settings.target_update_interval, settings.n_envs)
        # The maximum of a noisy target is too high, so under an average it follows by degrees.
        lag = interval // settings.n_envs if settings.average_fraction else 1
        with seeded(settings.seed):
            model = LegalDQN(
                LegalPolicy,
                env,
                learning_rate=DecaySchedule(settings.learning_rate, settings.rate_power),
                buffer_size=settings.buffer_size,
                learning_starts=0,
                batch_size=settings.batch_size,
                gamma=1,
                train_freq=1,
                replay_buffer_kwargs={"handle_timeout_termination": False},
                target_update_interval=interval // lag,
                tau=1 / lag,
                exploration_fraction=settings.exploration_fraction,
                exploration_final_eps=settings.exploration_final_eps,
                policy_kwargs=settings.policy_kwargs | {"optimizer_kwargs": {"fused": True}},
                device="cpu",
            )
        model.exploration_temperature = settings.exploration_temperature
        super().__init__(model, settings, settings.steps)

    def save(self) -> bytes:
        """A plain `DQN.load` would go on exploring at the stored rate."""
        rate, self.model.exploration_rate = self.model.exploration_rate, 0.0
        try:
            return super().save()
        finally:
            self.model.exploration_rate = rate

    @torch.no_grad()
    @torch_threads(1)
    def values(self, observations: Array) -> Array:
        q = self.model.q_net(torch.tensor(observations)).numpy()
        return np.asarray(np.where(observations[:, LEGAL_PLAYS] > 0, q, q[:, [STAND]]))

    @torch.no_grad()
    @torch_threads(1)
    def action_probs(
        self, observations: Array, state: State, deterministic: bool
    ) -> tuple[Array, State]:
        return one_hot_best(self.model.q_net(torch.tensor(observations))), None
