"""A function from a batch of observations to actions, or to rows of chances."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bj_gym._inputs.errors import InputError
from bj_gym.config import EnvConfig
from bj_gym.observation.encoding import Observation
from bj_gym.policy.bound import BoundPolicy, name_of
from bj_gym.policy.observing import from_observations
from bj_gym.policy.protocol import State


def from_function(function: Callable[[Observation], object], config: EnvConfig) -> BoundPolicy:
    return from_observations(partial(_call, function), name_of(function), config, True)


def _call(function: Callable[[Observation], object], observations: Observation, *_: object) -> Any:
    actions, state = with_state(function(observations))
    if state is not None:
        raise InputError(
            f"{name_of(function)} returns a state, which a function is never given back; "
            "pass the object whose predict takes it"
        )
    return actions, None


def with_state(found: Any) -> tuple[Any, State]:
    """Actions may come alone, or with a state as from SB3."""
    if isinstance(found, tuple) and len(found) == 2 and np.ndim(found[0]) > 0:
        return found
    return found, None
