"""The native Gymnasium vector envs."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_choice, as_seed
from bj_gym.envs.batch import Batch
from bj_gym.envs.observation import Observation, row_of_batch
from bj_gym.envs.setup import METADATA, BettingSetup, Setup
from bj_gym.records import Array

_MODES = {"next-step": AutoresetMode.NEXT_STEP, "same-step": AutoresetMode.SAME_STEP}


class BlackjackVectorEnv(VectorEnv[Observation, Array, Array]):
    """`num_envs` tables of `CasinoBlackjack-v0`, stepped by one compiled call.

    It takes that env's arguments, and `autoreset_mode`: "next-step" or "same-step".
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    _setup_type: ClassVar[type[Setup]] = Setup

    def __init__(
        self, num_envs: int = 1, autoreset_mode: AutoresetMode | str = "next-step", **arguments: Any
    ) -> None:
        name = getattr(autoreset_mode, "value", autoreset_mode)
        mode = _MODES[as_choice("autoreset_mode", name, tuple(_MODES))]
        setup = self._setup_type.of(arguments)
        self._batch = Batch(setup, num_envs)
        self._same_step = mode == AutoresetMode.SAME_STEP
        self.metadata = self.metadata | {"autoreset_mode": mode}
        self.rules, self.render_mode = setup.rules, setup.render_mode
        self.num_envs = len(self._batch.tables)
        self.single_observation_space = setup.encoding.space()
        self.single_action_space = spaces.Discrete(setup.encoding.actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended, self._everywhere = np.zeros(self.num_envs, bool), np.ones(self.num_envs, bool)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        options = options or {}
        if seed is not None and np.ndim(seed) == 0:
            super().reset(seed=as_seed(seed))
        which = options.get("reset_mask")
        if which is not None:
            which = np.asarray(which)
            if which.dtype != bool or which.shape != (self.num_envs,):
                raise InputError(f"reset_mask must be {self.num_envs} booleans, one for each table")
        observations, _, _, info = self._batch.reset(seed, options.get("cards"), which)
        self._ended = self._ended & (which is not None and ~which)
        return observations, self._finish(info)

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        observations, rewards, done, info = self._batch.step(actions, self._ended)
        extra: dict[str, Any] = {}
        if not self._same_step:
            self._ended = done.copy()
        elif done.any():
            extra = {
                "final_obs": _final_observations(observations, done),
                "_final_obs": done.copy(),
                "final_info": info | {f"_{key}": done.copy() for key in info},
                "_final_info": done.copy(),
            }
            last = info
            observations, _, _, info = self._batch.restart(done)
            for key in ("action", "illegal_action", "payout"):
                info[key] = np.where(done, info[key], last[key])
        return (
            observations,
            rewards,
            done,
            np.zeros(self.num_envs, bool),
            self._finish(info) | extra,
        )

    def action_masks(self) -> Array:
        """[table, action]: which actions are legal."""
        return self._batch.masks()

    def render(self) -> Any:
        frames = tuple(self._batch.render())
        return None if self.render_mode in (None, "human") else frames

    def _finish(self, info: dict[str, Array]) -> dict[str, Any]:
        """Add the `_key` masks by which Gymnasium tells which envs gave a key."""
        if self.render_mode == "human":
            self.render()
        everywhere = self._everywhere.copy()
        for key in tuple(info):
            info["_" + key] = everywhere
        return info


class BettingVectorEnv(BlackjackVectorEnv):
    """`num_envs` tables of `CasinoBlackjackBetting-v0`."""

    _setup_type = BettingSetup


def _final_observations(observations: Observation, done: Array) -> Array:
    final = np.full(len(done), None, object)
    for place in np.flatnonzero(done).tolist():
        final[place] = row_of_batch(observations, place)
    return final
