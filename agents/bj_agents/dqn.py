"""SB3's DQN, restricted to legal actions and trained with a squared loss."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork

from bj_agents.base.learner import StepCallback
from bj_agents.base.settings import STEPS_OR_SHARE, check_budget, tuned
from bj_agents.base.torch_tools import seeded, torch_threads
from bj_agents.networks import ILLEGAL, LEGAL_PLAYS, DecaySchedule, gumbel_like, one_hot_best
from bj_agents.sb3.budget import BudgetedEnv
from bj_agents.sb3.learner import (
    MAX_STORED_STEPS,
    NetLearner,
    NetSettings,
    SkipsInfos,
    optimizer_arguments,
)
from bj_agents.sb3.replay import pack_replay, unpack_replay
from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_bool, number, whole
from bj_gym.game.actions import PLAYS, STAND
from bj_gym.game.cards import TEN
from bj_gym.policy.protocol import State

_LOG_EVERY = 500
_REPLAY_FILE = "replay.npz"
_SLOPE_SCALE = 0.3
"""Makes the slopes learn more slowly than the values, since they are much smaller."""


@dataclass(frozen=True, kw_only=True)
class DQNSettings(NetSettings):
    algorithm = "dqn"

    buffer_size: int = tuned(whole(1, MAX_STORED_STEPS), "the replay buffer's size in steps")
    target_update_interval: int = tuned(
        STEPS_OR_SHARE, "the lag of the target network, in env steps"
    )
    exploration_fraction: float = tuned(number(1e-9, 1), "the share of steps for epsilon decay")
    exploration_final_eps: float = tuned(number(0, 1), "the value of epsilon after its decay")
    exploration_temperature: float = tuned(number(0, 10), "the temperature of softmax exploration")
    linear_in_shoe: bool = tuned(as_bool, "with `composition`, make Q linear in the card shares")

    def check_trainable(self) -> None:
        super().check_trainable()
        if self.linear_in_shoe and not self.composition:
            raise InputError("linear_in_shoe needs the shares of the cards; set composition=true")
        check_budget(self.steps, self.n_envs, "one step at each of n_envs tables", "n_envs")
        self._check_memory(batch_size=self.batch_size, n_envs=self.n_envs)


class LegalQNetwork(QNetwork):
    """A Q-network that masks illegal actions, using the mask inside the observation."""

    def forward(self, obs: Any) -> torch.Tensor:
        return super().forward(obs) + ILLEGAL * (1 - obs[:, LEGAL_PLAYS])  # type: ignore[no-any-return]


class LegalPolicy(DQNPolicy):
    def make_q_net(self) -> QNetwork:
        arguments = self._update_features_extractor(self.net_args, features_extractor=None)
        return LegalQNetwork(**arguments).to(self.device)


class LinearInShoeQNetwork(QNetwork):
    """Q-values that are linear in the card shares, with coefficients computed from the rest.

    The shares change a value only slightly, so a plain network mostly fits their noise. The count
    is a function of the shares, so it is left out. Illegal actions are masked.
    """

    def __init__(self, shoe_start: int, **arguments: Any) -> None:
        super().__init__(**arguments)
        shares = arguments["features_extractor"].start
        self._shoe, self._shares = slice(shoe_start, shares + TEN), slice(shares, shares + TEN)
        inputs = self.features_dim - (self._shoe.stop - self._shoe.start)
        layers = create_mlp(inputs, PLAYS * (1 + TEN), self.net_arch, self.activation_fn)
        self.q_net = torch.nn.Sequential(*layers)

    def forward(self, obs: Any) -> torch.Tensor:
        features = self.extract_features(obs, self.features_extractor)
        hand = torch.cat([features[:, : self._shoe.start], features[:, self._shoe.stop :]], dim=1)
        outputs = self.q_net(hand)
        slopes = outputs[:, PLAYS:].reshape(-1, PLAYS, TEN)
        shift = (slopes * features[:, None, self._shares]).sum(dim=2)
        return outputs[:, :PLAYS] + _SLOPE_SCALE * shift + ILLEGAL * (1 - obs[:, LEGAL_PLAYS])  # type: ignore[no-any-return]


class LinearInShoePolicy(DQNPolicy):
    def __init__(self, *args: Any, shoe_start: int, **kwargs: Any) -> None:
        """`shoe_start` is the first column of the count, or of the shares if there is no count."""
        self._shoe_start = shoe_start
        super().__init__(*args, **kwargs)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"shoe_start": self._shoe_start}

    def make_q_net(self) -> QNetwork:
        arguments = self._update_features_extractor(self.net_args, features_extractor=None)
        return LinearInShoeQNetwork(self._shoe_start, **arguments).to(self.device)


class LegalDQN(SkipsInfos, DQN):
    """DQN with per-env exploration and a faster training step, for thousands of envs."""

    exploration_temperature = 0.0

    def _sample_action(
        self, learning_starts: int, action_noise: Any = None, n_envs: int = 1
    ) -> Any:
        """Sample legal actions, deciding per env whether to act at random (SB3 decides for all).

        The other envs sample a softmax of the Q-values, so near-best actions are tried most.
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
        """Store a step. Episodes are never truncated, so terminal observations are not needed."""
        replay_buffer.add(self._last_obs, new_obs, buffer_action, reward, dones, infos)
        self._last_obs = new_obs

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        """Fit with a squared loss, since SB3's Huber loss pulls values toward the median return."""
        buffer: Any = self.replay_buffer
        self._update_learning_rate(self.policy.optimizer)
        for _ in range(gradient_steps):
            # `buffer.sample` draws the same transitions, but gathers them much more slowly.
            rows = np.random.randint(buffer.size(), size=batch_size) * buffer.n_envs  # noqa: NPY002
            rows += np.random.randint(buffer.n_envs, size=batch_size)  # noqa: NPY002
            targets, not_done = _take(buffer.rewards, rows), _take(buffer.dones, rows) == 0
            with torch.no_grad():
                next_obs = _take(buffer.next_observations, rows[not_done.numpy()])
                targets[not_done] += self.gamma * self.q_net_target(next_obs).amax(dim=1)
            values = self.q_net(_take(buffer.observations, rows))
            values = values.gather(1, _take(buffer.actions, rows).long())[:, 0]
            loss = torch.nn.functional.mse_loss(values, targets)
            self.policy.optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            self.policy.optimizer.step()
            self._n_updates += 1
            if self._n_updates % _LOG_EVERY == 0:
                self.logger.record("train/loss", loss.item())
                self.dump_logs()


def _take(column: Array, rows: Array) -> torch.Tensor:
    return torch.from_numpy(column.reshape(-1, *column.shape[2:]).take(rows, axis=0))


class DQNLearner(NetLearner):
    model: LegalDQN
    log_interval = None  # SB3 counts this in episodes, and each step ends hundreds of them.

    def __init__(self, settings: DQNSettings, trains: bool = True) -> None:
        env = BudgetedEnv(settings.env_config, settings.n_envs)
        interval = max(settings.target_update_interval, settings.n_envs)
        # A noisy target's maximum is biased upward, so weight averaging also uses soft updates.
        lag = interval // settings.n_envs if settings.average_fraction else 1
        policy_kwargs = settings.policy_kwargs | optimizer_arguments(trains)
        if settings.linear_in_shoe:
            first = "depletion" if settings.env_config.count else "composition"
            policy_kwargs["shoe_start"] = env.encoding.columns(first).start
        with seeded(settings.seed):
            model = LegalDQN(
                LinearInShoePolicy if settings.linear_in_shoe else LegalPolicy,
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
                policy_kwargs=policy_kwargs,
                device="cpu",
            )
        model.exploration_temperature = settings.exploration_temperature
        super().__init__(model, settings, settings.steps)
        self._stored_replay, self._is_learning = b"", False

    def learn(self, callback: StepCallback, log_folder: Path) -> None:
        assert self.model.replay_buffer
        if self._stored_replay:
            unpack_replay(self._stored_replay, self.model.replay_buffer)
        self._stored_replay, self._is_learning = b"", True
        super().learn(callback, log_folder)
        self._is_learning = False

    def save(self) -> bytes:
        """Save the model and, until training ends, its replay buffer.

        The saved exploration rate is 0, so that a plain `DQN.load` does not explore.
        """
        rate, self.model.exploration_rate = self.model.exploration_rate, 0.0
        try:
            file = io.BytesIO(super().save())
        finally:
            self.model.exploration_rate = rate
        if self._is_learning and self.model.replay_buffer:
            with zipfile.ZipFile(file, "a") as archive:
                archive.writestr(_REPLAY_FILE, pack_replay(self.model.replay_buffer))
        return file.getvalue()

    def restore(self, file: BinaryIO) -> None:
        super().restore(file)
        with zipfile.ZipFile(file) as archive:
            if _REPLAY_FILE in archive.namelist():
                self._stored_replay = archive.read(_REPLAY_FILE)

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
