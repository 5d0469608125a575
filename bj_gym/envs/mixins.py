"""Mixins shared by the Gymnasium, PettingZoo and SB3 envs."""

from typing import Any

import gymnasium
import numpy as np

from bj_gym._inputs.errors import ReadOnlyError
from bj_gym.engine.redeal import redeal
from bj_gym.game.env_config import RENDER_MODES, EnvConfig
from bj_gym.game.rules import Rules
from bj_gym.observation.encoding import encoding_of

METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 1}


class HasConfig:
    """Exposes an env's config. The rules are built into its tables, so they are read-only."""

    config: EnvConfig

    @property
    def rules(self) -> Rules | tuple[Rules, ...]:
        return self.config.casinos if len(self.config.casinos) > 1 else self.config.rules

    @rules.setter
    def rules(self, _: object) -> None:
        raise ReadOnlyError("an env keeps its rules for life; make a new env with rules=...")

    @property
    def bj_gym_config(self) -> EnvConfig:
        """An alias of `config` that a wrapper's own `config` attribute cannot shadow."""
        return self.config

    @property
    def layout(self) -> dict[str, slice]:
        """The slice of the observation that holds each feature, by name.

        Use it as in `observation[layout["up_card"]]`. In a dict observation, each feature is a
        whole entry, so its slice is `slice(None)`.
        """
        return encoding_of(self.config).layout

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """The env arguments that `grade` and `simulate` need to evaluate a model trained here."""
        return self.config.kwargs


class DealsFromGenerator:
    """Makes an env's cards depend on `np_random`, although each table has its own generator.

    Assigning a generator to `np_random` resamples the unseen cards from it, and the next reset
    seeds a new shoe from it.
    """

    _has_new_generator = False

    @property
    def np_random(self) -> np.random.Generator:
        return super().np_random  # type: ignore[misc, no-any-return]

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random: np.random.Generator | None = generator
        self._np_random_seed: int | None = -1
        self._has_new_generator = True
        tables, _ = self.tables()  # type: ignore[attr-defined]
        for place in np.flatnonzero(tables["rng"].any(axis=1)):  # tables that have been seeded
            redeal(tables[place], int(generator.integers(2**63)))


def shoe_seed(env: gymnasium.Env[Any, Any] | gymnasium.vector.VectorEnv[Any, Any, Any]) -> int:
    """The env's Gymnasium seed, or a draw from `np_random` if it was given a generator instead."""
    seed = env.np_random_seed
    return int(env.np_random.integers(2**63)) if seed is None or seed < 0 else seed
