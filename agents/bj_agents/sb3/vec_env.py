"""The Stable-Baselines3 VecEnv."""

from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from bj_gym._compiled.records import Array, copy_records
from bj_gym._inputs.errors import ReadOnlyError
from bj_gym._inputs.values import as_int
from bj_gym.envs.batch import INFO_KEYS, Batch, Outcome
from bj_gym.envs.mixins import METADATA, HasConfig
from bj_gym.game.env_config import BETTING_ARGUMENTS, PLAY_ARGUMENTS, EnvConfig, read_config
from bj_gym.observation.encoding import Observation, encoding_of, rows_of_batch


def make_vec_env(
    n: int, *, seed: int | None = None, infos: bool = True, **env_arguments: Any
) -> "BlackjackVecEnv":
    """Make a Stable-Baselines3 `VecEnv` of many tables, all stepped by one compiled call.

    Arguments:
        n: the number of tables.
        seed: the seed of the first reset.
        infos: False leaves the info dicts empty, which is many times faster. No learner needs them,
            as episodes are never truncated.
        **env_arguments: the arguments of `CasinoBlackjack-v0` or, with `bets`, of the betting env.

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

    @property
    def reset_infos(self) -> list[dict[str, Any]]:
        """The info of each table's latest reset. Few callers read it, so it is built on request."""
        if len(rows := np.flatnonzero(self._has_new_reset)):
            infos = self._infos({key: column[rows] for key, column in self._reset_info.items()})
            for row, info in zip(rows.tolist(), infos, strict=False):
                self._reset_infos[row] = info
            self._has_new_reset[:] = False
        return self._reset_infos

    @reset_infos.setter
    def reset_infos(self, infos: list[dict[str, Any]]) -> None:
        self._reset_infos, self._has_new_reset = infos, np.zeros(self.num_envs, bool)

    def reset(self) -> Observation:
        # Use only the first seed: SB3's seed + i would share shoes between neighbouring runs.
        as_int("the number of options", len(self._options), self.num_envs, self.num_envs)
        outcome = self.batch.reset(self._seeds[0], self._options)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos, self._reset_info = [{}] * self.num_envs, outcome.info
        self._has_new_reset[:] = True
        self._render_if_human()
        return outcome.observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        last = self._play(self._actions)
        self._render_if_human()
        restarted = self.batch.restart(last.done)
        # As in SB3, an ended env's info is that of its last step; `action_masks()` is current.
        infos = self._infos(last.info)
        if self._with_infos:
            ended = np.flatnonzero(last.done)
            terminal = rows_of_batch(last.observations, ended)
            for index, observation in zip(ended.tolist(), terminal, strict=True):
                infos[index]["terminal_observation"] = observation
            for key, column in self._reset_info.items():
                column[ended] = restarted.info[key][ended]
            self._has_new_reset |= last.done
        if last.done.any():
            self._render_if_human()
        return restarted.observations, last.rewards.astype(np.float32), last.done, infos

    def action_masks(self) -> Array:
        return self.batch.masks()

    def views(self) -> Array:
        """Return a copy of the `View` record of each table, as `BlackjackEnv.views` does."""
        return copy_records(self.batch.views)

    def tables(self) -> tuple[Array, Array]:
        """Return the engine's table records and their views, as `BlackjackEnv.tables` does."""
        return self.batch.tables, self.batch.views

    def get_images(self) -> list[Any]:
        return self.batch.render(self.render_mode)

    def close(self) -> None:
        pass

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        keys = [(attr_name, range(self.num_envs)[index]) for index in self._get_indices(indices)]
        overrides = self._attributes
        return [overrides[key] if key in overrides else getattr(self, attr_name) for key in keys]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        selected = {range(self.num_envs)[index] for index in self._get_indices(indices)}
        if attr_name in PLAY_ARGUMENTS + BETTING_ARGUMENTS and attr_name != "render_mode":
            raise ReadOnlyError(f"an env keeps its {attr_name}; make another, with {attr_name}=...")
        if len(selected) == self.num_envs:
            setattr(self, attr_name, value)
        self._attributes |= {(attr_name, index): value for index in selected}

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

    def _render_if_human(self) -> None:
        if self.render_mode == "human":
            self.get_images()

    def _infos(self, info: dict[str, Array]) -> list[dict[str, Any]]:
        if not self._with_infos:
            return [{} for _ in range(self.num_envs)]
        columns = (info[key] if info[key].ndim > 1 else info[key].tolist() for key in INFO_KEYS)
        return [  # A literal is several times faster than `dict(zip(...))`.
            {
                "action_mask": mask,
                "action": action,
                "illegal_action": is_illegal,
                "payout": payout,
                "running_count": running,
                "true_count": true,
                "depletion": depletion,
                "TimeLimit.truncated": False,
            }
            for mask, action, is_illegal, payout, running, true, depletion in zip(
                *columns, strict=True
            )
        ]
