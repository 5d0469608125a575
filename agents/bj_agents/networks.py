"""What the PPO and DQN learners share: their inputs, and how an SB3 model is run and stored."""

import io
import json
import zipfile
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from bj_agents.budget import BudgetedEnv, OutOfStepsError
from bj_agents.learner import Tick
from bj_agents.settings import NetSettings
from bj_agents.torch_tools import MeanWeights, check_finite, seeded, torch_threads
from bj_gym._compiled.records import Array
from bj_gym.cards import DECK, PER_DECK
from bj_gym.config import read_config
from bj_gym.observation.encoding import encoding_of

LEGAL_PLAYS = encoding_of(read_config({})).columns("legal_plays")
ILLEGAL = -1e8
"""Stands in for the logit or value of an illegal action."""
_SHARE_SCALE = 30.0


class CentredShares(BaseFeaturesExtractor):
    """Magnifies each share's distance from a fresh shoe's, which is about 0.01."""

    _centre: torch.Tensor
    _scale: torch.Tensor

    def __init__(self, observation_space: spaces.Box, start: int) -> None:
        super().__init__(observation_space, observation_space.shape[0])
        centre, scale = torch.zeros(self.features_dim), torch.ones(self.features_dim)
        centre[start : start + 10] = torch.tensor(PER_DECK) / DECK
        scale[start : start + 10] = _SHARE_SCALE
        # Buffers follow `.to(device)`. Stored weights have no place for them.
        self.register_buffer("_centre", centre, persistent=False)
        self.register_buffer("_scale", scale, persistent=False)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return (observations - self._centre) * self._scale


def net_arguments(settings: NetSettings) -> dict[str, Any]:
    """SB3's `policy_kwargs`."""
    arguments: dict[str, Any] = {
        "net_arch": list(settings.net_arch),
        "activation_fn": torch.nn.ReLU,
    }
    if settings.composition:
        start = encoding_of(read_config(settings.play_arguments)).columns("composition").start
        arguments["features_extractor_class"] = CentredShares
        arguments["features_extractor_kwargs"] = {"start": start}
    return arguments


@dataclass(frozen=True)
class DecaySchedule:
    """An SB3 schedule down to 0."""

    start: float
    power: float = 1

    def __call__(self, share_left: float) -> float:
        return float(self.start * max(share_left, 0) ** self.power)


def gumbel_like(scores: torch.Tensor) -> torch.Tensor:
    """Noise under which the highest of some scores is a draw from their softmax."""
    return -(-torch.rand_like(scores).clamp_min(1e-30).log()).log()


def one_hot_best(scores: torch.Tensor) -> Array:
    return np.asarray(np.eye(scores.shape[1])[scores.numpy().argmax(axis=1)])


class SkipsInfos:
    def _update_info_buffer(self, infos: Any, dones: Any = None) -> None:
        """Our infos are empty, and SB3's look through them takes a tenth of the time."""


class _BetweenUpdates(BaseCallback):
    def __init__(self, call: Callable[[], None], each_step: Callable[[], None]) -> None:
        super().__init__()
        self._call, self._each_step = call, each_step

    def _on_rollout_start(self) -> None:
        self._call()

    def _on_step(self) -> bool:
        self._each_step()
        return True


class NetLearner:
    """A `Learner` around an SB3 model."""

    file_name = "model.zip"
    policy_table = None
    log_interval: int | None = 10

    def __init__(self, model: BaseAlgorithm, settings: NetSettings, total_steps: int) -> None:
        self.model, self.total_steps = model, total_steps
        self._settings = settings

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    @property
    def env_steps(self) -> int:
        return self.steps

    def learn(self, tick: Tick, log_folder: Path) -> None:
        start = (1 - self._settings.average_fraction) * self.total_steps
        mean = MeanWeights(self.model.policy, start, self.steps)

        def between_updates() -> None:
            self.before_update(max(1 - self.steps / self.total_steps, 0))
            mean.swap_in(self.steps)
            tick()
            mean.swap_out()

        env = self.model.env
        assert isinstance(env, BudgetedEnv)
        if self._settings.task:
            env.steps, env.budget = self.steps, self.total_steps

        def count_steps() -> None:
            """On a task, steps are the env's own, which may be more than the learner's."""
            if self._settings.task:
                self.model.num_timesteps = env.steps

        # A resumed run must not be dealt the cards that it began with.
        stream = [self._settings.seed, self.steps, *self.file_name.encode()]
        seed = int(np.random.SeedSequence(stream).generate_state(1)[0])
        env.seed(seed)
        logger = configure(str(log_folder), ["tensorboard"])
        self.model.set_logger(logger)
        torch.set_flush_denormal(True)  # Arithmetic on chances that have all but vanished is slow.
        try:
            with (
                closing(logger),
                seeded(seed),
                torch_threads(self._settings.threads),
                suppress(OutOfStepsError),
            ):
                self.model.learn(
                    self.total_steps - self.steps,
                    _BetweenUpdates(between_updates, count_steps),
                    log_interval=self.log_interval,  # type: ignore[arg-type]
                    reset_num_timesteps=False,
                )
        finally:
            torch.set_flush_denormal(False)
        count_steps()
        mean.swap_in(self.steps)

    def before_update(self, share_left: float) -> None:
        """A place to follow schedules that SB3 lacks."""

    def save(self) -> bytes:
        check_finite(self.model.policy)
        file = io.BytesIO()
        self.model.save(file, exclude=["_last_obs", "_last_original_obs", "_last_episode_starts"])
        return file.getvalue()

    def restore(self, file: BinaryIO) -> None:
        """Reads weights and the step count alone: no pickled code runs, and no class is pinned."""
        with zipfile.ZipFile(file) as archive:
            self.model.num_timesteps = int(json.loads(archive.read("data"))["num_timesteps"])
        self.model.set_parameters(file, device="cpu")  # type: ignore[arg-type]
        check_finite(self.model.policy)


Falling = DecaySchedule
"""The name under which stored models pickled it."""
