"""The Stable-Baselines3 VecEnv."""

from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import ReadOnlyError
from bj_gym._inputs.values import as_int
from bj_gym.config import BETTING_ARGUMENTS, PLAY_ARGUMENTS, EnvConfig, read_config
from bj_gym.envs.base import METADATA, HasConfig
from bj_gym.envs.batch import Batch, Outcome
from bj_gym.observation.encoding import Observation, encoding_of, row_of_batch


def make_vec_env(
    n: int, *, seed: int | None = None, infos: bool = True, **env_arguments: Any
) -> "BlackjackVecEnv":
    """Make many tables for Stable-Baselines3, which one compiled call steps.

    Arguments:
        n: the number of tables.
        seed: of the first reset.
        infos: False leaves the info dicts empty, which is many times faster. No learner needs them,
            as episodes are never truncated.
        **env_arguments: those of `CasinoBlackjack-v0`; with `bets`, those of the betting env.

    Returns:
        An SB3 `VecEnv`.
    """
    env = BlackjackVecEnv(read_config(env_arguments), n, infos)
    if seed is not None:
        env.seed(seed)
    return env


class BlackjackVecEnv(HasConfig, VecEnv):
    def __init__(self, config: EnvConfig, count: int, infos: bool) -> None:
        self.config, self.encoding, self.batch = config, encoding_of(config), Batch(config, count)
        self.render_mode, self.num_envs = config.render_mode, len(self.batch.tables)
        self._attributes: dict[tuple[str, int], Any] = {}  # by name and table
        actions: gymnasium.Space[Any] = gymnasium.spaces.Discrete(self.encoding.actions)
        super().__init__(self.num_envs, self.encoding.space(), actions)
        self.metadata = METADATA
        self._with_infos = infos
        self._actions: Array = np.zeros(self.num_envs, int)

    def reset(self) -> Observation:
        # SB3 numbers the envs' seeds seed + i, which would share shoes between neighbouring runs.
        as_int("the number of options", len(self._options), self.num_envs, self.num_envs)
        outcome = self.batch.reset(self._seeds[0], self._options)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = self._infos(outcome)
        self._draw()
        return outcome.observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        last = self._play(self._actions)
        self._draw()
        fresh = self.batch.restart(last.done)
        # As in SB3, an ended env's info is that of its last step; `action_masks()` is current.
        infos = self._infos(last)
        if self._with_infos:
            ended = np.flatnonzero(last.done)
            for place, info in zip(ended.tolist(), self._infos(fresh, ended), strict=True):
                infos[place]["terminal_observation"] = row_of_batch(last.observations, place)
                self.reset_infos[place] = info
        if last.done.any():
            self._draw()
        return fresh.observations, last.rewards.astype(np.float32), last.done, infos

    def action_masks(self) -> Array:
        return self.batch.masks()

    def views(self) -> Array:
        """As in `BlackjackEnv`."""
        return self.batch.views.copy()

    def tables(self) -> tuple[Array, Array]:
        """As in `BlackjackEnv`."""
        return self.batch.tables, self.batch.views

    def get_images(self) -> list[Any]:
        return self.batch.render(self.render_mode)

    def close(self) -> None:
        pass

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        keys = [(attr_name, range(self.num_envs)[place]) for place in self._get_indices(indices)]
        own = self._attributes
        return [own[key] if key in own else getattr(self, attr_name) for key in keys]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        places = {range(self.num_envs)[place] for place in self._get_indices(indices)}
        if attr_name in PLAY_ARGUMENTS + BETTING_ARGUMENTS and attr_name != "render_mode":
            raise ReadOnlyError(f"an env keeps its {attr_name}; make another, with {attr_name}=...")
        if len(places) == self.num_envs:
            setattr(self, attr_name, value)
        self._attributes |= {(attr_name, place): value for place in places}

    def env_method(
        self, method_name: str, *_: Any, indices: VecEnvIndices = None, **__: Any
    ) -> Any:
        methods: dict[str, Any] = {"action_masks": self.action_masks, "render": self.get_images}
        if method_name not in methods:
            raise AttributeError(
                f"the tables have the methods {list(methods)}, not {method_name!r}"
            )
        results = methods[method_name]()
        return results if indices is None else [results[i] for i in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _play(self, actions: Array) -> Outcome:
        return self.batch.step(actions)

    def _draw(self) -> None:
        if self.render_mode == "human":
            self.get_images()

    def _infos(self, outcome: Outcome, which: Array | slice = slice(None)) -> list[dict[str, Any]]:
        if not self._with_infos:
            return [{} for _ in range(self.num_envs)]
        names = [*outcome.info, "TimeLimit.truncated"]
        columns = [
            list(c[which]) if c.ndim > 1 else c[which].tolist() for c in outcome.info.values()
        ]
        return [dict(zip(names, (*row, False), strict=True)) for row in zip(*columns, strict=True)]
