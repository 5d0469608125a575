"""What every env has, whichever library it is for."""

from typing import Any

import gymnasium
import numpy as np

from bj_gym._inputs.errors import ReadOnlyError
from bj_gym.config import RENDER_MODES, EnvConfig
from bj_gym.engine.redeal import redeal
from bj_gym.observation.encoding import encoding_of
from bj_gym.rules import Rules

METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 1}


class HasConfig:
    """An env. Its rules are compiled into its tables, so they can be read and not set."""

    config: EnvConfig

    @property
    def rules(self) -> Rules | tuple[Rules, ...]:
        return self.config.casinos if len(self.config.casinos) > 1 else self.config.rules

    @rules.setter
    def rules(self, _: object) -> None:
        raise ReadOnlyError("an env keeps its rules; make another, with rules=...")

    @property
    def bj_gym_config(self) -> EnvConfig:
        """`config`, under a name that no wrapper's own attribute hides."""
        return self.config

    @property
    def layout(self) -> dict[str, slice]:
        """Where each feature is: `observation[layout["up_card"]]`. A dict's parts are whole."""
        return encoding_of(self.config).layout

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """What `grade` and `simulate` need to know of the env that a model holds."""
        return self.config.kwargs


class DealsFromGenerator:
    """An env whose cards follow from `np_random`, though its tables have generators of their own.

    When it is given a generator, the cards not yet seen are dealt anew from that, and the next
    reset begins a shoe from it.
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
        for place in np.flatnonzero(tables["rng"].any(axis=1)):  # those that were ever dealt
            redeal(tables[place], int(generator.integers(2**63)))


def shoe_seed(env: gymnasium.Env[Any, Any] | gymnasium.vector.VectorEnv[Any, Any, Any]) -> int:
    """The seed that Gymnasium reports for an env, which has none if it was given a generator."""
    seed = env.np_random_seed
    return int(env.np_random.integers(2**63)) if seed is None or seed < 0 else seed
