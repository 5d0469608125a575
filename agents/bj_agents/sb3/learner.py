"""The base of the PPO and DQN learners: shared settings, and training and saving an SB3 model."""

import io
import json
import zipfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure

from bj_agents.base.learner import StepCallback
from bj_agents.base.settings import RATE, Settings, SizeError, count_setting, read_widths, tuned
from bj_agents.base.torch_tools import MeanWeights, check_finite, seeded, torch_threads
from bj_agents.networks import CentredShares
from bj_agents.sb3.budget import BudgetedEnv
from bj_gym._inputs.values import as_bool, number, one_of, setting, whole
from bj_gym.game.env_config import read_config
from bj_gym.observation.encoding import encoding_of

MAX_STORED_STEPS = 2**23
MAX_ACTIVATIONS = 2**28
"""The limit on one batch's activations. With their gradients, they take a few gigabytes."""


@dataclass(frozen=True, kw_only=True)
class NetSettings(Settings):
    """The settings that PPO and DQN share, under SB3's names."""

    takes_several_casinos = True

    count: str | tuple[float, ...] | None = count_setting("hi-lo")
    composition: bool = setting(False, as_bool, "observe each card value's unseen share")
    observe_rules: bool = setting(False, as_bool, "observe the table's rules")
    shuffle: str = setting(
        "cut-card", one_of("cut-card", "round"), "shuffle at the `cut-card`, or after every `round`"
    )
    threads: int = setting(1, whole(1, 256), "the number of torch threads; affects the result")
    n_envs: int = tuned(whole(1, 65_536), "the number of tables that are played at once")
    batch_size: int = tuned(whole(2, 2**20), "the number of steps in a minibatch")
    net_arch: tuple[int, ...] = tuned(read_widths, "the widths of the hidden ReLU layers")
    learning_rate: float = tuned(RATE, "the initial learning rate, which decays to 0")
    rate_power: float = tuned(number(0, 10), "the exponent of the learning rate's decay")
    average_fraction: float = tuned(number(0, 1), "the final share of steps with weight averaging")

    @property
    def policy_kwargs(self) -> dict[str, Any]:
        """The `policy_kwargs` argument of the SB3 model."""
        arguments = {"net_arch": list(self.net_arch), "activation_fn": torch.nn.ReLU}
        if self.composition:
            start = encoding_of(read_config(self.play_kwargs)).columns("composition").start
            arguments["features_extractor_class"] = CentredShares
            arguments["features_extractor_kwargs"] = {"start": start}
        return arguments

    def _check_memory(self, **batches: int) -> None:
        for name, size in batches.items():
            if size * sum(self.net_arch) > MAX_ACTIVATIONS:
                limit = f"may be at most {MAX_ACTIVATIONS:,}"
                raise SizeError(f"{name} x the widths in net_arch {limit}; lower one", name)


class _NoOptimizer:
    """Stands in for the optimiser of a model that only plays.

    Constructing a real one imports torch's compiler, which takes as long as torch itself.
    """

    def __init__(self, *_: Any, **__: Any) -> None: ...

    def load_state_dict(self, *_: Any, **__: Any) -> None: ...


def optimizer_arguments(trains: bool, **adam: Any) -> dict[str, Any]:
    """The entries of SB3's `policy_kwargs` that select the optimiser."""
    if trains:
        return {"optimizer_kwargs": adam | {"fused": True}}
    return {"optimizer_class": _NoOptimizer}


class SkipsInfos:
    def _update_info_buffer(self, infos: Any, dones: Any = None) -> None:
        """Do nothing: the infos are empty, and scanning them takes a tenth of SB3's time."""


class _WithinBudget(BaseCallback):
    """Copies the env's step count to the model, and stops training when the budget is spent."""

    def __init__(self, env: BudgetedEnv, between_updates: Callable[[], None]) -> None:
        super().__init__()
        self._env, self._between_updates = env, between_updates

    def _on_rollout_start(self) -> None:
        self._between_updates()

    def _on_step(self) -> bool:
        self.model.num_timesteps = self._env.steps
        return not self._env.is_exhausted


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

    @steps.setter
    def steps(self, steps: int) -> None:
        self.model.num_timesteps = steps

    def learn(self, callback: StepCallback, log_folder: Path) -> None:
        start = (1 - self._settings.average_fraction) * self.total_steps
        mean = MeanWeights(self.model.policy, start, self.steps)

        def between_updates() -> None:
            self.before_update(1 - self.steps / self.total_steps)
            mean.swap_in(self.steps)
            callback()
            mean.swap_out()

        env = self.model.env
        assert isinstance(env, BudgetedEnv)
        env.steps, env.budget = self.steps, self.total_steps
        # The seed includes the step count, so that a resumed run does not replay its first cards.
        stream = [self._settings.seed, self.steps, *self.file_name.encode()]
        seed = int(np.random.SeedSequence(stream).generate_state(1)[0])
        env.seed(seed)
        logger = configure(str(log_folder), ["tensorboard"])
        self.model.set_logger(logger)
        torch.set_flush_denormal(True)  # Arithmetic on denormal probabilities is slow.
        try:
            with closing(logger), seeded(seed), torch_threads(self._settings.threads):
                self.model.learn(
                    self.total_steps - self.steps,
                    _WithinBudget(env, between_updates),
                    log_interval=self.log_interval,  # type: ignore[arg-type]
                    reset_num_timesteps=False,
                )
        finally:
            torch.set_flush_denormal(False)
        mean.swap_in(self.steps)

    def before_update(self, progress_remaining: float) -> None:
        """A hook for updating hyperparameters that SB3 cannot schedule."""

    def save(self) -> bytes:
        check_finite(self.model.policy)
        file = io.BytesIO()
        self.model.save(file, exclude=["_last_obs", "_last_original_obs", "_last_episode_starts"])
        return file.getvalue()

    def restore(self, file: BinaryIO) -> None:
        """Load only the weights and step count, so no pickled code runs and no class is needed."""
        with zipfile.ZipFile(file) as archive:
            self.steps = int(json.loads(archive.read("data"))["num_timesteps"])
        self.model.set_parameters(file, device="cpu")  # type: ignore[arg-type]
        check_finite(self.model.policy)
