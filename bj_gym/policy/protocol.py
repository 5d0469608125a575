"""What a policy is to users."""

from typing import Any, Protocol, TypeAlias, runtime_checkable

from bj_gym._compiled.records import Array
from bj_gym.observation.encoding import Observation

State: TypeAlias = tuple[Array, ...] | None
"""What a policy remembers. As in SB3, the tables run along the second axis of each array."""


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
