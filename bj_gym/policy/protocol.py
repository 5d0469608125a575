"""The `Policy` protocol: the interface that a user's policy object must have."""

from typing import Any, Protocol, TypeAlias, runtime_checkable

from bj_gym._compiled.records import Array
from bj_gym.observation.encoding import Observation

State: TypeAlias = tuple[Array, ...] | None
"""A policy's recurrent state. As in SB3, the second axis of each array is the batch of envs."""


@runtime_checkable
class Policy(Protocol):
    """Anything with Stable-Baselines3's `predict`: it returns the actions and the next state."""

    def predict(
        self,
        observation: Observation,
        state: State = None,
        episode_start: Array | None = None,
        deterministic: bool = True,
    ) -> tuple[Any, State]: ...
