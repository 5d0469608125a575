"""Stores an env's config on its observation space, so that a saved model identifies its env."""

import json
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from gymnasium import spaces

from bj_gym._inputs.errors import InputError
from bj_gym.game.env_config import EnvConfig, read_config

_FORMAT, _ATTRIBUTE = 1, "bj_gym_env"


def stamped(space: spaces.Space[Any], config: EnvConfig) -> spaces.Space[Any]:
    """Attach the config to the space as JSON text, which does not affect the space's equality."""
    setattr(space, _ATTRIBUTE, _stamp(config))
    return space


@lru_cache(maxsize=64)
def _stamp(config: EnvConfig) -> str:
    return json.dumps({"format": _FORMAT, "env_kwargs": config.all_kwargs}, default=asdict)


def config_on(space: spaces.Space[Any]) -> EnvConfig | None:
    """Read the env config that is stamped on a space, or return None if it has no stamp."""
    if not hasattr(space, _ATTRIBUTE):
        return None
    try:
        stamp = json.loads(getattr(space, _ATTRIBUTE))
        if stamp["format"] > _FORMAT:
            raise InputError("it was saved by a later bj-gym, so upgrade")
        return read_config(stamp["env_kwargs"])
    except (ValueError, TypeError, LookupError) as error:
        raise InputError(f"cannot read which env this model was trained in: {error}") from None
