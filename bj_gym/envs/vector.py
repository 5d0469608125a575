"""The native Gymnasium vector envs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from bj_gym._compiled.records import Array, copy_records
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_choice, as_int, as_seed
from bj_gym.envs.batch import INFO_KEYS, Batch, Outcome
from bj_gym.envs.mixins import METADATA, DealsFromGenerator, HasConfig, shoe_seed
from bj_gym.envs.stepping import NO_ACTION
from bj_gym.game.env_config import read_config
from bj_gym.observation.encoding import Observation, encoding_of, rows_of_batch

_MASK_KEYS = ["_" + key for key in INFO_KEYS]
_MODES = {
    "next-step": AutoresetMode.NEXT_STEP,
    "same-step": AutoresetMode.SAME_STEP,
    "disabled": AutoresetMode.DISABLED,
}


class BlackjackVectorEnv(HasConfig, DealsFromGenerator, VectorEnv[Observation, Array, Array]):
    """`num_envs` tables of `CasinoBlackjack-v0`, stepped by one compiled call.

    Observations, actions and rewards are the same as in the single env, with one row for each
    table. This env takes every argument of the single env, and also the following.

    Arguments:
        num_envs: the number of tables, up to 262,144.
        autoreset_mode: "next-step", "same-step" or "disabled", as in Gymnasium.
        max_episode_steps: the number of steps after which an episode is truncated, or None.
        threads: the number of threads that share each step. More threads help only with a few
            thousand tables for each thread, and they never change the results.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    _betting = False

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = "next-step",
        max_episode_steps: int | None = None,
        threads: int = 1,
        **arguments: Any,
    ) -> None:
        name = getattr(autoreset_mode, "value", autoreset_mode)
        self.autoreset_mode = _MODES[as_choice("autoreset_mode", name, tuple(_MODES))]
        self._same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        self._disabled = self.autoreset_mode is AutoresetMode.DISABLED
        self._limit = 0
        if max_episode_steps not in (None, -1):
            self._limit = as_int("max_episode_steps", max_episode_steps, 1, 10**12)
        self.config = config = read_config(arguments, betting=self._betting)
        self.encoding = encoding_of(config)
        self._batch = Batch(config, num_envs, threads)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.render_mode, self.num_envs = config.render_mode, len(self._batch.tables)
        self.single_observation_space = self.encoding.space()
        self.single_action_space = spaces.Discrete(self.encoding.actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended, self._everywhere = np.zeros(self.num_envs, bool), np.ones(self.num_envs, bool)
        self._steps = np.zeros(self.num_envs, int)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Observation, dict[str, Any]]:
        """Reset the tables. `options` is one dict for all tables, or a list with one for each."""
        per_table: Sequence[Any] = ()
        which = self._everywhere
        if isinstance(options, Sequence):
            per_table = options
            if len(per_table) != self.num_envs:
                raise InputError(f"got {len(per_table)} sets of options for {self.num_envs} tables")
        elif options:
            per_table = [options] * self.num_envs
            if options.get("reset_mask") is not None:
                which = np.asarray(options["reset_mask"])
        if which.dtype != bool or which.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be {self.num_envs} booleans, one for each table")
        if seed is not None and np.ndim(seed) == 0:
            super().reset(seed=as_seed(seed))
        elif seed is None and (not self._batch.seeded or self._has_new_generator):
            seed = shoe_seed(self)
        self._has_new_generator = False
        outcome = self._batch.reset(seed, per_table, which)
        self._ended, self._steps[which] = self._ended & ~which, 0
        return self._observed(outcome), self._finish(outcome.info, which, {})

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        if self._disabled and self._ended.any():
            raise ResetNeeded("some episodes have ended; call reset(options={'reset_mask': ended})")
        outcome = self._batch.step(actions, self._ended)
        observations, (_, rewards, done, info) = self._observed(outcome), outcome
        truncated, ended = np.zeros(self.num_envs, bool), done.copy()
        if self._limit:
            self._steps += ~self._ended
            truncated = self._steps >= self._limit
            ended |= truncated
            self._steps[ended] = 0
        extra: dict[str, Any] = {}
        if not self._same_step:
            self._ended = ended
        elif ended.any():
            extra = {
                "final_obs": _final_observations(observations, ended),
                "_final_obs": ended.copy(),
                "final_info": self._with_masks(dict(info), ended),
                "_final_info": ended.copy(),
            }
            last, outcome = info, self._batch.restart(ended)
            observations, info = self._observed(outcome), outcome.info
            going_on = ~ended  # Arithmetic is much faster than `np.where` on a random mask.
            info["action"] = (last["action"] - NO_ACTION) * going_on + NO_ACTION
            info["illegal_action"] = last["illegal_action"] & going_on
            info["payout"] += last["payout"] * going_on
        return observations, rewards, done, truncated, self._finish(info, self._everywhere, extra)

    def action_masks(self) -> Array:
        """A boolean mask of the legal actions, with one row for each table."""
        return self._batch.masks()

    def views(self) -> Array:
        """A copy of each table's `View` record; see `BlackjackEnv.views`."""
        return copy_records(self._batch.views)

    def tables(self) -> tuple[Array, Array]:
        """The engine's tables and their views; see `BlackjackEnv.tables`."""
        return self._batch.tables, self._batch.views

    def render(self) -> Any:
        frames = tuple(self._batch.render(self.render_mode))
        return None if self.render_mode in (None, "human") else frames

    def close_extras(self, **_: Any) -> None:
        # Gymnasium 1.1 also closes an env whose constructor raised an error.
        if hasattr(self, "_batch"):
            self._batch.close()

    def _observed(self, outcome: Outcome) -> Observation:
        return outcome.observations

    def _with_masks(self, info: dict[str, Array], given: Array) -> dict[str, Any]:
        """Add Gymnasium's `_key` masks, which mark the envs that supplied each key of `info`."""
        given = given.copy()
        for key in _MASK_KEYS:
            info[key] = given
        return info

    def _finish(
        self, info: dict[str, Array], given: Array, extra: dict[str, Any]
    ) -> dict[str, Any]:
        if self.render_mode == "human":
            self.render()
        info = self._with_masks(info, given)
        return info | extra if extra else info


class BettingVectorEnv(BlackjackVectorEnv):
    """`num_envs` tables of `CasinoBlackjackBetting-v0`."""

    _betting = True


def _final_observations(observations: Observation, ended: Array) -> Array:
    final, rows = np.empty(len(ended), object), ended.nonzero()[0]
    final[rows] = np.fromiter(rows_of_batch(observations, rows), object, len(rows))
    return final
