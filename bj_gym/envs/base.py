"""What every env has, whichever library it is for."""

from typing import Any

import gymnasium

from bj_gym._inputs.errors import ReadOnlyError
from bj_gym.config import RENDER_MODES, EnvConfig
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
    def env_kwargs(self) -> dict[str, Any]:
        """What `grade` and `simulate` need to know of the env that a model holds."""
        return self.config.kwargs


def shoe_seed(env: gymnasium.Env[Any, Any] | gymnasium.vector.VectorEnv[Any, Any, Any]) -> int:
    """The seed that Gymnasium reports for an env, which has none if it was given a generator."""
    seed = env.np_random_seed
    return int(env.np_random.integers(2**63)) if seed is None or seed < 0 else seed
